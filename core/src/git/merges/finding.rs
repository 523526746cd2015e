//! How one commit stands to another. It holds no name, so it is true wherever the two are met.

use serde::{Deserialize, Serialize};

use crate::model::{ChangeSize, Commit, CommitId, Merge, MergeState, RefName};

/// A longer branch is not searched for what it took back.
pub(super) const MAX_OWN_COMMITS: usize = 500;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Finding {
    pub ground: Ground,
    pub fork_point: Option<CommitId>,
    /// Of an unmerged tip: the latest of its commits whose work is all in the base.
    pub landed_part: Option<CommitId>,
    pub size: Option<ChangeSize>,
    /// The commits that only the base has.
    pub behind: Option<usize>,
    pub commits: Vec<Commit>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Ground {
    Contained,
    /// One commit of the base makes the branch's whole change.
    Squashed(CommitId),
    /// Each commit has a twin in the base, and this is the newest one's.
    Replayed(CommitId),
    /// From this commit of the base on, merging changes nothing.
    Absorbed(CommitId),
    CancelsOut,
    /// It took in the base, and has nothing left to add.
    CaughtUp,
    OnlyEmptyCommits,
    /// It undid something that had landed as this commit, and the base has not.
    RevertsLanded {
        landed_as: CommitId,
        conflicts: bool,
    },
    Clean,
    Conflicts,
    Unrelated,
    TooLong,
    Shallow,
    Partial,
    Unreadable(String),
    /// A graft can claim a merge that never was, or hide one.
    Grafted,
}

impl Finding {
    pub fn bare(ground: Ground) -> Self {
        Self {
            ground,
            fork_point: None,
            landed_part: None,
            size: None,
            behind: None,
            commits: Vec::new(),
        }
    }

    pub fn to_merge(&self, base: &RefName, tip: &CommitId) -> Merge {
        let mut merge =
            Merge::bare(base, tip, self.ground.state(), &self.ground.words(base.short()));
        merge.fork_point = self.fork_point.clone();
        merge.landed_as = self.ground.twin().cloned();
        merge.size = self.size;
        merge.commits.clone_from(&self.commits);
        merge
    }
}

impl Ground {
    pub fn state(&self) -> MergeState {
        match self {
            Self::Contained
            | Self::Squashed(_)
            | Self::Replayed(_)
            | Self::Absorbed(_)
            | Self::CancelsOut
            | Self::CaughtUp
            | Self::OnlyEmptyCommits => MergeState::Merged,
            Self::RevertsLanded { conflicts: false, .. } | Self::Clean | Self::Unrelated => {
                MergeState::Unmerged
            }
            Self::RevertsLanded { conflicts: true, .. } | Self::Conflicts => MergeState::Conflicts,
            Self::TooLong | Self::Shallow | Self::Grafted | Self::Partial | Self::Unreadable(_) => {
                MergeState::Unknown
            }
        }
    }

    /// The commit of the base in which the changes landed, where the commits themselves did not.
    pub fn twin(&self) -> Option<&CommitId> {
        match self {
            Self::Squashed(twin) | Self::Replayed(twin) | Self::Absorbed(twin) => Some(twin),
            _ => None,
        }
    }

    /// Nothing of it is known to have landed or been taken back, and nothing is in doubt.
    pub fn is_plainly_unmerged(&self) -> bool {
        matches!(self, Self::Clean | Self::Conflicts)
    }

    /// Whether objects that arrive later could change it.
    pub fn awaits_objects(&self) -> bool {
        matches!(self, Self::Partial | Self::Unreadable(_))
    }

    fn words(&self, base: &str) -> String {
        match self {
            Self::Contained => format!("Every commit is in {base}"),
            Self::Squashed(twin) => format!("Merged as {}", twin.short()),
            Self::Replayed(twin) => {
                format!("Merged commit by commit, the last as {}", twin.short())
            }
            Self::Absorbed(since) => format!("Its changes are in {base} as of {}", since.short()),
            Self::CancelsOut => "Its commits cancel out".into(),
            Self::CaughtUp => format!("It took in {base} and adds nothing to it"),
            Self::OnlyEmptyCommits => "Its commits change no file".into(),
            Self::RevertsLanded { landed_as, .. } => {
                format!("It takes back work that landed in {base} as {}", landed_as.short())
            }
            Self::Clean => format!("It would merge into {base} cleanly"),
            Self::Conflicts => format!("It and {base} change the same lines or files"),
            Self::Unrelated => format!("It shares no history with {base}"),
            Self::TooLong => {
                format!("It has over {MAX_OWN_COMMITS} commits, too many to search for a revert")
            }
            Self::Shallow => "The shallow clone lacks the history to compare".into(),
            Self::Grafted => format!("info/grafts rewrites the history between it and {base}"),
            Self::Partial => "The partial clone lacks the files to compare".into(),
            Self::Unreadable(cause) => cause.clone(),
        }
    }
}
