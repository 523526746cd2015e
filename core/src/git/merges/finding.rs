//! How one commit stands to another. It holds no name, so it is true wherever the two are met.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::twins::SEARCHED_COMMITS;
use crate::model::{ChangeSize, Commit, CommitId, Merge, MergeState, RefName};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Finding {
    pub ground: Ground,
    pub fork_point: Option<CommitId>,
    pub size: Option<Size>,
    /// The commits that only the base has.
    pub behind: Option<usize>,
    pub commits: Vec<Listed>,
}

/// [`ChangeSize`] as it is cached, apart from the public type.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Size {
    pub commits: usize,
    pub files: usize,
    pub insertions: usize,
    pub deletions: usize,
}

/// [`Commit`] as it is cached.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Listed {
    id: CommitId,
    subject: String,
    author: String,
    at: Timestamp,
}

impl From<Commit> for Listed {
    fn from(Commit { id, subject, author, at }: Commit) -> Self {
        Self { id, subject, author, at }
    }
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
    TakesBack {
        landed_as: CommitId,
        conflicts: bool,
    },
    Clean,
    Conflicts,
    Unrelated,
    TooFar,
    TooLong,
    Shallow,
    Partial,
    Unreadable(String),
    /// A graft can claim a merge that never was, or hide one.
    Grafted,
}

impl Finding {
    pub fn bare(ground: Ground) -> Self {
        Self { ground, fork_point: None, size: None, behind: None, commits: Vec::new() }
    }

    pub fn to_merge(&self, base: &RefName, tip: &CommitId) -> Merge {
        let mut merge =
            Merge::bare(base, tip, self.ground.state(), &self.ground.words(base.short()));
        merge.fork_point = self.fork_point.clone();
        merge.landed_as = self.ground.twin().cloned();
        merge.size = self.size.map(|Size { commits, files, insertions, deletions }| ChangeSize {
            commits,
            files,
            insertions,
            deletions,
        });
        merge.commits = self
            .commits
            .iter()
            .cloned()
            .map(|Listed { id, subject, author, at }| Commit { id, subject, author, at })
            .collect();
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
            Self::TakesBack { conflicts: false, .. } | Self::Clean | Self::Unrelated => {
                MergeState::Unmerged
            }
            Self::TakesBack { conflicts: true, .. } | Self::Conflicts => MergeState::Conflicts,
            Self::TooFar
            | Self::TooLong
            | Self::Shallow
            | Self::Grafted
            | Self::Partial
            | Self::Unreadable(_) => MergeState::Unknown,
        }
    }

    /// The commit of the base in which the changes landed, where the commits themselves did not.
    pub fn twin(&self) -> Option<&CommitId> {
        match self {
            Self::Squashed(twin) | Self::Replayed(twin) | Self::Absorbed(twin) => Some(twin),
            _ => None,
        }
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
            Self::TakesBack { landed_as, .. } => {
                format!("It takes back work that landed in {base} as {}", landed_as.short())
            }
            Self::Clean => format!("It would merge into {base} cleanly"),
            Self::Conflicts => format!("It and {base} change the same lines or files"),
            Self::Unrelated => format!("It shares no history with {base}"),
            Self::TooFar => {
                format!(
                    "{base} is over {SEARCHED_COMMITS} commits on, too far to search for a squash"
                )
            }
            Self::TooLong => {
                format!("It has over {SEARCHED_COMMITS} commits, too many to search for a revert")
            }
            Self::Shallow => "The shallow clone lacks the history to compare".into(),
            Self::Grafted => format!("info/grafts rewrites the history between it and {base}"),
            Self::Partial => "The partial clone lacks the files to compare".into(),
            Self::Unreadable(cause) => cause.clone(),
        }
    }
}
