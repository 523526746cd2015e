//! The list of tasks with tick boxes that the Plan tab and the Clean up page share.

pub mod draw;
pub mod draw_row;
pub mod draw_tabs;
pub mod state;
