//! The tree of repositories, tasks and sessions at the left of the window.

pub mod build;
pub mod draw;
pub mod draw_row;
pub mod filter;
pub mod rows;
pub mod state;
