//! The Sessions tab: a timeline of a task's sessions, and the status and turns of the selected one.

pub mod draw;
pub mod draw_timeline;
pub mod prompt;
pub mod state;
pub mod status;
pub mod timeline;
pub mod turns;
