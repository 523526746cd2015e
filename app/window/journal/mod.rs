//! The Activity page, which lists finished turns, commits and merges by day.

pub mod draw;
pub mod state;
