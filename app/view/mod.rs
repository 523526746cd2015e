//! What the window shows and does, without egui.
//!
//! Panes read the [`Model`] and emit [`Action`]s, which one `update` applies after drawing.
//! Rows and pages are made from the [`World`] when it changes, never for a mere frame, and reach
//! the monitor only through the [`Link`].

mod action;
pub mod board;
mod centre;
pub mod commands;
mod content;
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
mod notes;
mod outside;
pub mod pages;
pub mod palette;
mod relay;
mod removal;
pub mod review;
pub mod sessions;
mod sorting;
mod state;
mod task_facts;
mod tree;
mod tree_entries;
mod triage;
mod update;
mod view_memory;
mod world;

pub use action::*;
pub use centre::Centre;
pub use content::*;
pub use history::Way;
pub use inspector::Inspector;
pub use link::Link;
pub use matching::find_ignoring_case;
pub use model::{Model, Sight, Width};
pub use node::*;
pub use notes::{Editor, SaveState, Slot};
pub use sorting::{Sort, TableId};
pub use state::*;
pub use tree::{Entry, Row};
pub use world::World;
