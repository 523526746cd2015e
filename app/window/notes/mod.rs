//! The editor for the user's notes, tags and checklists, and the tracking of unsaved edits.

pub mod checklist;
pub mod drafts;
pub mod draw;
pub mod fields;
pub mod state;
pub mod task_notes;
pub mod unsaved;
