//! Overlaps and conflicts between two tasks, counting their uncommitted work.

use crate::model::WorktreeId;

/// The result of a trial merge of two worktrees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TrialOutcome {
    /// The trial merge ran. The list holds the paths that conflict, among those that both worktrees
    /// change, and is empty for a clean merge.
    Conflicts(Vec<String>),
    Unknown(String),
}

/// Another worktree that a worktree conflicts with, or might.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConflictSide<'a> {
    pub worktree: &'a WorktreeId,
    /// The paths that conflict or, if that is not known, all the paths that both worktrees change.
    pub paths: &'a [String],
    /// Why it is not known whether the two worktrees conflict. None for a certain conflict.
    pub doubt: Option<&'a str>,
}

/// Two worktrees of one repository that change the same paths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlap {
    pub worktrees: [WorktreeId; 2],
    pub paths: Vec<String>,
}

impl Overlap {
    /// The other worktree of the pair, if `id` is one of the two.
    pub fn other(&self, id: &WorktreeId) -> Option<&WorktreeId> {
        let side = self.worktrees.iter().position(|side| side == id)?;
        Some(&self.worktrees[1 - side])
    }
}
