//! The Clean up page, where the user ticks merged tasks and copies a script that removes them.

pub mod draw;
pub mod script;
pub mod state;
