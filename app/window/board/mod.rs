//! The board, which has a column for each review state and a card for each task.

pub mod draw;
pub mod state;
