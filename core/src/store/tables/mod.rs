//! Reads and writes the database's tables. Each function works inside its caller's transaction.

pub(super) mod annotations;
pub(super) mod comments;
pub(super) mod dismissals;
pub(super) mod landings;
pub(super) mod marks;
pub(super) mod notices;
pub(super) mod preferences;
pub(super) mod registrations;
pub(super) mod revisions;
pub(super) mod row;
pub(super) mod settings;
pub(super) mod task_notes;
pub(super) mod titles;
pub(super) mod worktree_paths;
