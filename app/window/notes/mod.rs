//! The editor for the user's notes, tags and checklists, and the tracking of unsaved edits.

pub mod drafts;
pub mod draw;
pub mod state;
