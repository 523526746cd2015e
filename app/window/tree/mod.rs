//! The tree of repositories, tasks and sessions at the left of the window.

pub mod build;
pub mod draw;
pub mod state;
