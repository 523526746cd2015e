//! The command palette, which searches commands, tasks, sessions and changed files.

pub mod draw;
pub mod state;
