//! The Comments tab, which lists a task's comments with their code then and now.

pub mod draw;
pub mod state;
