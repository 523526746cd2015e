//! Everything that can be written to the user's database.

use jiff::Timestamp;

use super::{
    Attention, Change, Comment, CommentId, FlagKind, FormerId, Location, MarkChange, RefName,
    RepoId, SessionId, Setting, Target, TaskKey,
};

/// One change to the user's stored data, such as adding a repository or saving a comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Register(Location),
    /// Stops observing a repository. No file in it is touched, and its notes are kept.
    Unregister(RepoId),
    Relocate(RepoId, Location),
    Reorder(Vec<RepoId>),
    /// Sets a repository's base branch. None returns to the automatic choice.
    ChooseBase(RepoId, Option<RefName>),
    PullRequests(RepoId, bool),
    /// Turns a kind of flag on or off for a repository.
    ShowFlags(RepoId, FlagKind, bool),
    /// Gives a branch name an alias. An empty alias removes it.
    AliasBranch(RepoId, RefName, String),
    /// Changes some notes. [`Snapshot::annotate`](crate::Snapshot::annotate) makes this edit.
    Annotate(Target, Change),
    DeleteAnnotation(SessionId),
    Dismiss(Attention),
    RestoreDismissed,
    DismissNotices,

    /// Stores the window's own state, which the monitor does not look into.
    SaveView(String),
    Set(Setting),

    DeleteFormerNotes(FormerId),
    /// Hides an attention item until the given time, or until its evidence changes.
    Snooze(Attention, Timestamp),
    /// Undoes a dismissal or a snooze.
    Undismiss(Attention),
    Mark(TaskKey, Vec<MarkChange>),
    /// Sets what a task is compared with.
    /// [`Repository::compare_with`](crate::Repository::compare_with) makes this edit.
    CompareWith(TaskKey, Option<RefName>),
    /// Adds or rewords a comment. [`Repository::save_comment`](crate::Repository::save_comment)
    /// makes this edit.
    SaveComment(TaskKey, Comment),
    /// Resolves a comment, or reopens it.
    ResolveComment(CommentId, bool),
    DeleteComment(CommentId),
}

impl Edit {
    /// Whether this edit replaces an `earlier` one to the same thing, so that retrying the earlier
    /// edit would undo this one.
    pub fn supersedes(&self, earlier: &Self) -> bool {
        match self {
            Self::Annotate(target, change) => matches!(
                            earlier,
                            Self::Annotate(same, earlier) if same.has_same_owner(target) && change.supersedes(earlier)
            ),
            Self::Dismiss(item) | Self::Snooze(item, _) | Self::Undismiss(item) => matches!(
                earlier,
                Self::Dismiss(same) | Self::Snooze(same, _) | Self::Undismiss(same)
                    if same.dismissal_key() == item.dismissal_key()
            ),
            Self::SaveComment(_, Comment { id, .. }) | Self::DeleteComment(id) => matches!(
                earlier,
                Self::SaveComment(_, Comment { id: same, .. }) | Self::DeleteComment(same)
                    if same == id
            ),
            Self::ResolveComment(id, _) => {
                matches!(earlier, Self::ResolveComment(same, _) if same == id)
            }

            Self::Set(setting) => {
                matches!(earlier, Self::Set(other) if setting.concerns_same(other))
            }
            Self::CompareWith(key, _) => {
                matches!(earlier, Self::CompareWith(same, _) if same.is_same_task(key))
            }
            Self::Reorder(_) => matches!(earlier, Self::Reorder(_)),
            Self::ChooseBase(id, _) => matches!(earlier, Self::ChooseBase(same, _) if same == id),
            Self::PullRequests(id, _) => {
                matches!(earlier, Self::PullRequests(same, _) if same == id)
            }
            Self::ShowFlags(id, kind, _) => {
                matches!(earlier, Self::ShowFlags(repo, same, _) if (repo, same) == (id, kind))
            }
            Self::AliasBranch(id, branch, _) => {
                matches!(earlier, Self::AliasBranch(repo, name, _) if (repo, name) == (id, branch))
            }
            Self::Register(_)
            | Self::Unregister(_)
            | Self::Relocate(..)
            | Self::DeleteAnnotation(_)
            | Self::DeleteFormerNotes(_)
            | Self::Mark(..)
            | Self::RestoreDismissed
            | Self::DismissNotices
            | Self::SaveView(_) => false,
        }
    }
}
