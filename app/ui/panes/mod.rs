//! The parts of the window. Each reads the model and pushes actions.

pub mod board;
pub mod centre;
mod checklist;
pub mod dialogs;
pub mod inspector;
mod menu;
mod notes;
mod settings;
mod sheets;
pub mod status_bar;
pub mod toolbar;
pub mod tree;
mod tree_row;
mod unsaved;

pub use notes::{field_id, new_field_id};
