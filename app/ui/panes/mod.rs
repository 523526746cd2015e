//! The parts of the window. Each reads the model and pushes actions.

mod board;
pub mod centre;
mod checklist;
pub mod dialogs;
mod heading;
pub mod inbox;
mod inbox_row;
pub mod inspector;
mod journal;
mod journal_row;
mod landing;
mod menu;
mod note_fields;
mod notes;
mod palette;
mod review;
mod sessions;
mod settings;
mod sheets;
pub mod status_bar;
pub mod strip;
mod task_notes;
pub mod toolbar;
pub mod tree;
mod tree_row;
mod unsaved;

pub use note_fields::{field_id, new_field_id};
