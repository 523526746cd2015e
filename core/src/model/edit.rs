//! Everything that can be written to the user's database.

use super::*;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edit {
    Register(Location),
    /// Stops observing. Touches no file and keeps every note.
    Unregister(RepoId),
    Relocate(RepoId, Location),
    Reorder(Vec<RepoId>),
    /// None returns to the automatic choice.
    ChooseBase(RepoId, Option<RefName>),
    PullRequests(RepoId, bool),
    /// An empty alias removes it.
    AliasBranch(RepoId, RefName, String),
    Annotate(Target, Change),
    DeleteAnnotation(SessionId),
    Dismiss(Attention),
    RestoreDismissed,
    DismissNotices,
    Settings(Settings),
    /// The window's own state, opaque to the monitor.
    SaveView(String),
}

/// The session that a change is for, as the writer saw it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub id: SessionId,
    pub(crate) last_known: LastKnown,
    pub(crate) head: Option<CommitId>,
}

impl Snapshot {
    pub fn target(&self, session: &Session) -> Target {
        let worktree = session.worktree.as_ref().and_then(|id| self.worktree(id));
        let head = worktree.and_then(|(_, worktree)| worktree.checkout.head.clone());
        Target { id: session.id.clone(), last_known: LastKnown::of(session), head }
    }
}
