//! What may be shown of agent sessions.

mod activity;
mod excerpt;
mod session;
mod story;

pub use activity::*;
pub use excerpt::*;
pub use session::*;
pub use story::*;
