//! What the window shows and does, without egui.
//!
//! Panes read the [`Model`] and emit [`Action`]s, which one `update` applies after drawing.
//! Rows and pages are made from the [`World`] when it changes, never for a mere frame, and reach
//! the monitor only through the [`Link`].

mod action;
mod alerts;
pub mod board;
mod centre;
pub mod commands;
mod content;
mod dialog;
mod drafts;
mod editor;
mod errands;
mod forms;
mod history;
pub mod inbox;
mod inspector;
pub mod journal;
pub mod landing;
mod link;
mod matching;
mod model;
mod navigation;
mod node;
mod outside;
pub mod pages;
pub mod palette;
mod relay;
mod removal;
pub mod review;
pub mod sessions;
mod shortcut;
mod state;
mod task_facts;
mod tray;
mod tree;
mod triage;
mod update;
mod view_memory;
mod world;

pub use action::*;
pub use centre::Centre;
pub use content::*;
pub use dialog::*;
pub use drafts::{SaveState, Slot};
pub use editor::{Addition, Editor, NoteAction};
pub use history::Way;
pub use inspector::Inspector;
pub use link::Link;
pub use matching::find_ignoring_case;
pub use model::{Model, Sight, Width};
pub use node::*;
pub use shortcut::Shortcut;
pub use state::*;
pub use tree::{Entry, Row};
pub use triage::{Snooze, Triage};
pub use world::World;
