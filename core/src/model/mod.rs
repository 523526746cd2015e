//! Plain data shared by the monitor and its clients. Nothing here does I/O or reads a clock.

mod annotation;
mod attention;
mod edit;
mod fact;
mod git;
mod health;
mod ids;
mod pulls;
mod repository;
mod session;
mod settings;
mod snapshot;
mod task;
mod text;
mod verdict;

pub use annotation::*;
pub use attention::*;
pub use edit::*;
pub use fact::*;
pub use git::*;
pub use health::*;
pub use ids::*;
pub use pulls::*;
pub use repository::*;
pub use session::*;
pub use settings::*;
pub use snapshot::*;
pub use task::*;
pub use text::*;
pub use verdict::*;
