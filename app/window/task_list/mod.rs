//! The list of tasks with tick boxes that the Merge order tab and the Clean up page share.

pub mod draw;
pub mod state;
