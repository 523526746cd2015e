//! The inbox, which lists tasks and sessions in groups by what they need from the user.

pub mod draw;
pub mod rows;
pub mod state;
pub mod triage;
pub mod waiting_bar;
