//! The data about agent sessions that the window and the subcommands may show.

mod activity;
mod excerpt;
mod session;
mod story;

pub use activity::*;
pub use excerpt::*;
pub use session::*;
pub use story::*;
