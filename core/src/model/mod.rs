//! The data that the monitor shares with the window and the subcommands. Nothing here does I/O.

mod attention;
mod changes;
mod checks;
mod edit;
mod fact;
mod git;
mod health;
mod ids;
mod journal;
mod notes;
mod repository;
mod search;
mod sessions;
mod settings;
mod snapshot;
mod task;
mod text;

pub use crate::agents::{AgentGlyph, AgentSpec, HookSpec, Provider};
pub use attention::*;
pub use changes::*;
pub use checks::*;
pub use edit::*;
pub use fact::*;
pub use git::*;
pub use health::*;
pub use ids::*;
pub use journal::*;
pub use notes::*;
pub use repository::*;
pub use search::*;
pub use sessions::*;
pub use settings::*;
pub use snapshot::*;
pub use task::*;
pub use text::*;
