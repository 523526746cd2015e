//! The pane at the right of the window, which shows the notes and details of the selection.

pub mod draw;
pub mod state;
