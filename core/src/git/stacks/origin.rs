//! Reads from a task's reflog where its commits came from.

use gix::ObjectId;

use crate::git::ref_name;
use crate::git::ref_store::LogEntry;
use crate::git::reflog::Action;
use crate::model::{Branch, RefName, Refs};

/// What a task's reflog says about where its commits came from: which were made on the task, and
/// which existing commits the task was moved to.
#[derive(Default)]
pub(super) struct Origin {
    /// The task's moves to existing commits, oldest first. The first is the task's creation, unless
    /// that reflog entry has expired.
    pub moves: Vec<Move>,
    /// The commits that were created on the task, as opposed to existing commits that it was moved
    /// to.
    pub made: Vec<ObjectId>,
    /// The branch's present name and its former names, without `refs/heads/`.
    names: Vec<String>,
}

/// A reflog entry that put the task at an existing commit, or rebased it onto one.
pub(super) struct Move {
    pub commit: ObjectId,
    pub kind: MoveKind,
    /// The revision that the user gave to the command, such as a branch's name, if the reflog
    /// records it.
    typed: Option<Vec<u8>>,
}

/// The kind of Git command that moved a task to an existing commit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MoveKind {
    Creation,
    /// A pull, or a fetch or clone that wrote the branch.
    Fetch {
        is_creation: bool,
    },
    Rebase,
    Other,
}

impl Origin {
    /// Reads the origin from a reflog. `name` is None for a detached worktree.
    pub fn of(name: Option<&RefName>, log: &[LogEntry]) -> Self {
        let mut origin = Self {
            names: Vec::from_iter(name.map(|name| name.short().to_owned())),
            ..Self::default()
        };
        for (index, entry) in log.iter().enumerate() {
            let is_creation = index == 0 && entry.old.is_null();
            if entry.makes_commit() {
                origin.made.push(entry.new);
            }
            let (commit, kind, typed) = match entry.action() {
                Action::Create(typed) => (entry.new, MoveKind::Creation, Some(typed)),
                Action::Clone | Action::Fetch | Action::FastForward(None) => {
                    (entry.new, MoveKind::Fetch { is_creation }, None)
                }
                _ if is_creation => (entry.new, MoveKind::Creation, None),
                Action::Rebased(Some(onto)) => (onto, MoveKind::Rebase, None),
                Action::Recreate(typed)
                | Action::Reset(typed)
                | Action::FastForward(Some(typed))
                | Action::Checkout { to: typed, .. } => (entry.new, MoveKind::Other, Some(typed)),
                Action::Rename(former) => {
                    origin.names.push(ref_name(former).short().to_owned());
                    continue;
                }
                // The entries so far belong to the branch that was copied.
                Action::Copy => {
                    origin.made.clear();
                    continue;
                }
                _ => continue,
            };
            origin.moves.push(Move { commit, kind, typed: typed.map(<[u8]>::to_vec) });
        }
        origin
    }

    pub fn creation(&self) -> Option<&Move> {
        let is_creation =
            |kind| matches!(kind, MoveKind::Creation | MoveKind::Fetch { is_creation: true });
        self.moves.first().filter(|first| is_creation(first.kind))
    }

    /// Whether the branch is a remote copy of this task, under its present name or a former one.
    pub fn is_own_copy(&self, branch: &RefName, refs: &Refs) -> bool {
        !branch.is_local() && self.names.iter().any(|name| name == refs.plain_name(branch))
    }

    /// Whether the move brought the task's own commits from a remote.
    pub fn is_fetch(&self, step: &Move, refs: &Refs) -> bool {
        matches!(step.kind, MoveKind::Fetch { .. })
            || step.named(refs).is_some_and(|branch| self.is_own_copy(&branch.name, refs))
    }
}

impl Move {
    pub fn named<'r>(&self, refs: &'r Refs) -> Option<&'r Branch> {
        refs.named(self.typed.as_ref()?)
    }
}
