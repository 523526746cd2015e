//! What the window shows and does, without egui.
//!
//! Panes read the [`Model`] and emit [`Action`]s, which one `update` applies after drawing.
//! Rows and pages are rebuilt when the snapshot or a choice changes, never for a mere frame.

mod action;
mod alerts;
mod board;
mod commands;
mod content;
mod dialog;
mod drafts;
mod forms;
mod inspector;
mod model;
mod node;
mod pages;
mod shortcut;
mod state;
mod tasks;
mod tree;
mod tree_entries;
mod update;

pub use action::*;
pub use board::Card;
pub use content::*;
pub use dialog::*;
pub use drafts::{SaveState, Slot};
pub use model::Model;
pub use node::*;
pub use shortcut::Shortcut;
pub use state::*;
pub use tree::{Entry, Row, find_ignoring_case};
