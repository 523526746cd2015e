//! Typing notes, and getting every edit safely to disk.

mod drafts;
mod editor;

pub use drafts::{Drafts, SaveState, Slot};
pub use editor::Editor;
