//! The Sessions tab: a timeline of a task's sessions, and the status and turns of the selected one.

pub mod axis;
pub mod draw;
pub mod draw_status;
pub mod draw_timeline;
pub mod draw_turns;
pub mod state;
pub mod status;
pub mod timeline;
pub mod turns;
