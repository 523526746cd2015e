//! Which list is which, and how the user sorted it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TableId {
    Inbox,
    Sessions,
    Worktrees,
    Branches,
    Commits,
    Changes,
    Ignored,
    Overlaps,
    FormerNotes,
    Comments,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sort {
    pub column: usize,
    pub is_descending: bool,
}
