//! The only parser of reflog messages. It also tells which entries belong to a branch's present
//! task when its name has been reused.

use std::cell::OnceCell;

use foldhash::HashMap;
use gix::ObjectId;
use gix::bstr::ByteSlice;

use super::object_id;
use super::ref_store::{LogEntry, RefStore};
use crate::error::JobResult;
use crate::model::{Branch, RefName, Refs};

/// The command that wrote a reflog entry. Revisions are as the user typed them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action<'a> {
    /// `git branch`, `switch -c` or `worktree add -b`, from this revision.
    Create(&'a [u8]),
    /// `git branch -f`, `switch -C` or `worktree add -B` on an existing branch, to this revision.
    Recreate(&'a [u8]),
    Clone,
    /// `git fetch` into the branch itself.
    Fetch,
    Copy,
    /// `git branch -m`, with the full name that the branch had before.
    Rename(&'a [u8]),
    /// The first commit on an unborn branch.
    InitialCommit,
    /// A pull into an unborn branch.
    InitialPull,
    /// Any other command that makes a new commit, a merge commit included.
    Commit,
    Amend,
    /// A fast-forward to this revision. A pull or a cherry-pick does not name one.
    FastForward(Option<&'a [u8]>),
    /// `git reset`, to this revision.
    Reset(&'a [u8]),
    Checkout {
        from: &'a [u8],
        to: &'a [u8],
    },
    RebaseStart,
    /// A commit that a rebase copied.
    RebaseStep,
    /// The end of a rebase in the branch's log, with the commit that it was rebased onto.
    Rebased(Option<ObjectId>),
    /// The end of a rebase in the log of HEAD, with the full name of the branch.
    RebaseReturn(&'a [u8]),
    /// `git rebase --abort`, with the branch that HEAD returns to, or None if it was detached.
    RebaseAbort(Option<&'a [u8]>),
    /// A move by a plumbing command, which logs no message.
    Unnamed,
    Other,
}

impl LogEntry {
    /// Splits the message into the command that Git names before the colon and the rest.
    fn command_and_detail(&self) -> (&[u8], &[u8]) {
        let message = &self.message[..];
        let colon = message.windows(2).position(|pair| pair == b": ");
        colon.map_or((message, b""), |colon| (&message[..colon], &message[colon + 2..]))
    }

    /// The revision that a merge brought in: the argument of `git merge`, or for a merge that was
    /// committed after a conflict, the branch that its subject names.
    pub fn merged_revision(&self) -> Option<&[u8]> {
        match self.command_and_detail() {
            (b"commit (merge)", subject) => {
                Some(subject.strip_prefix(b"Merge branch '")?.split_once_str("'")?.0)
            }
            (command, _) => command.strip_prefix(b"merge "),
        }
    }

    /// Parses the message to tell which command wrote this entry.
    pub fn action(&self) -> Action<'_> {
        let (command, detail) = self.command_and_detail();
        let after = |prefix: &str| detail.strip_prefix(prefix.as_bytes());
        let returns_to = after("returning to ").filter(|name| name.starts_with(b"refs/"));
        let onto = || ObjectId::from_hex(detail.rsplit_str(" ").next()?).ok();
        // A rebase starts each message with the command that began it, as in `pull --rebase
        // (start)`.
        let stage = command.strip_suffix(b")").and_then(|command| command.rsplit_once_str(" ("));
        let (verb, rest) = command.split_at(command.find_byte(b' ').unwrap_or(command.len()));
        let argument = rest.get(1..).unwrap_or_default();
        match (verb, stage.map(|(_, stage)| stage)) {
            (b"", _) => Action::Unnamed,
            (b"commit", Some(b"amend")) => Action::Amend,
            (b"commit", Some(b"initial")) => Action::InitialCommit,
            (b"initial", _) => Action::InitialPull,
            (b"am", _) if argument == b"--abort" => Action::Reset(b"ORIG_HEAD"),
            (b"commit" | b"revert" | b"am", _) => Action::Commit,
            (_, Some(b"start")) => Action::RebaseStart,
            (_, Some(b"abort")) => Action::RebaseAbort(returns_to),
            (_, Some(b"finish")) => {
                returns_to.map_or_else(|| Action::Rebased(onto()), Action::RebaseReturn)
            }
            (_, Some(b"pick" | b"reword" | b"edit" | b"squash" | b"fixup" | b"continue")) => {
                Action::RebaseStep
            }
            (b"rebase", _) if argument == b"finished" => Action::Rebased(onto()),
            // A rebase with nothing to do only switches, and does not say from where.
            (b"rebase", _) if let Some(to) = after("checkout ") => {
                Action::Checkout { from: b"", to }
            }
            (b"rebase", _) => Action::RebaseStep,
            (b"branch", _) if let Some(from) = after("Created from ") => Action::Create(from),
            (b"branch", _) if let Some(to) = after("Reset to ") => Action::Recreate(to),
            (b"Branch", _) if detail.starts_with(b"copied ") => Action::Copy,
            (b"Branch", _) if let Some(names) = after("renamed ") => {
                Action::Rename(names.fields().next().unwrap_or_default())
            }
            (b"clone", _) => Action::Clone,
            (b"fetch", _) => Action::Fetch,
            (b"reset", _) => Action::Reset(after("moving to ").unwrap_or_default()),
            (b"checkout", _) => after("moving from ")
                .and_then(|names| names.split_once_str(" to "))
                .map_or(Action::Other, |(from, to)| Action::Checkout { from, to }),
            (b"cherry-pick", _) if detail == b"fast-forward" => Action::FastForward(None),
            (b"cherry-pick", _) => Action::Commit,
            (b"merge" | b"pull", _) if detail.starts_with(b"Merge made") => Action::Commit,
            (b"merge", _) => Action::FastForward(Some(argument)),
            (b"pull", _) => Action::FastForward(None),
            _ => Action::Other,
        }
    }

    /// Whether this is a checkout from a detached HEAD, which Git spells as its full commit id.
    pub fn leaves_detached_head(&self) -> bool {
        matches!(self.action(), Action::Checkout { from, .. } if from == self.old.to_string().as_bytes())
    }

    /// Whether the entry's new commit was created on this ref, as opposed to the ref moving to a
    /// commit from elsewhere.
    pub fn makes_commit(&self) -> bool {
        match self.action() {
            Action::InitialCommit
            | Action::InitialPull
            | Action::Commit
            | Action::Amend
            | Action::RebaseStep => true,
            Action::Rebased(onto) => onto != Some(self.new),
            _ => false,
        }
    }
}

/// Reads branches' reflogs, and interprets them with the help of where the other branches are and
/// have been.
pub(super) struct BranchLogs<'a> {
    pub store: &'a RefStore<'a>,
    refs: &'a Refs,
    /// For each commit, the branches that are at it or whose reflogs show that they were.
    branches_at: OnceCell<HashMap<ObjectId, Vec<&'a RefName>>>,
}

impl<'a> BranchLogs<'a> {
    pub fn new(store: &'a RefStore<'a>, refs: &'a Refs) -> Self {
        Self { store, refs, branches_at: OnceCell::new() }
    }

    /// The entries of the branch's present task, oldest first.
    pub fn of_task(&self, name: &RefName) -> JobResult<Vec<LogEntry>> {
        let mut log = self.store.log(name)?;
        log.drain(..self.task_start(name, &log));
        Ok(log)
    }

    /// The index of the entry at which the branch's present task begins. A copied branch starts
    /// with the reflog of its original, and a branch that was reset onto another with `-B` keeps
    /// the reflog of its earlier task.
    pub fn task_start(&self, name: &RefName, log: &[LogEntry]) -> usize {
        let begins_task = |entry: &LogEntry| match entry.action() {
            Action::Copy => true,
            Action::Recreate(revision) => match self.refs.named(revision) {
                Some(target) => !self.refs.is_copy_of(&target.name, name),
                None => self.is_from_another_branch(entry.new, name),
            },
            _ => false,
        };
        log.iter().rposition(begins_task).unwrap_or(0)
    }

    /// Whether a branch other than `own` and its remote copies is or was at the commit.
    pub fn is_from_another_branch(&self, commit: ObjectId, own: &RefName) -> bool {
        self.branches_at(commit).iter().any(|other| !self.refs.is_copy_of(other, own))
    }

    /// Whether the entry only brought the branch up to date with the base.
    pub fn catches_up(&self, entry: &LogEntry) -> bool {
        let revision = match entry.action() {
            Action::Rebased(onto) => return onto == Some(entry.new),
            Action::Reset(revision) | Action::Recreate(revision) => Some(revision),
            Action::FastForward(revision) => revision,
            _ => return entry.old == entry.new,
        };
        match revision.and_then(|revision| self.refs.named(revision)) {
            Some(target) => self.refs.is_base(&target.name),
            None => self.branches_at(entry.new).iter().any(|other| self.refs.is_base(other)),
        }
    }

    fn branches_at(&self, commit: ObjectId) -> &[&'a RefName] {
        let all = self.branches_at.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::default();
            for Branch { name, tip, .. } in &self.refs.branches {
                let is_logged = name.is_local() || self.refs.is_base(name);
                let log = is_logged.then(|| self.store.log(name).ok()).flatten();
                let logged = log.into_iter().flatten().flat_map(|entry| [entry.old, entry.new]);
                for commit in logged.chain(object_id(tip)) {
                    all.entry(commit).or_default().push(name);
                }
            }
            all
        });
        all.get(&commit).map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(message: &[u8]) -> LogEntry {
        let id = gix::hash::Kind::Sha1.null();
        LogEntry { old: id, new: id, at: Default::default(), message: message.into() }
    }

    #[test]
    fn gits_messages_are_told_apart_whatever_the_subject_says() {
        let onto = "1".repeat(40);
        let finish = format!("pull --rebase (finish): refs/heads/a onto {onto}");
        let cases: [(&str, Action); 13] = [
            ("branch: Created from origin/dev", Action::Create(b"origin/dev")),
            ("branch: Reset to main", Action::Recreate(b"main")),
            ("Branch: renamed refs/heads/a to refs/heads/b", Action::Rename(b"refs/heads/a")),
            ("commit: reset: moving to HEAD (finish)", Action::Commit),
            ("commit (merge): Merge branch 'main'", Action::Commit),
            ("commit (amend): x", Action::Amend),
            ("merge main: Fast-forward", Action::FastForward(Some(b"main"))),
            ("pull --no-rebase: Merge made by the 'ort' strategy.", Action::Commit),
            ("checkout: moving from a to b", Action::Checkout { from: b"a", to: b"b" }),
            ("rebase (finish): returning to refs/heads/a", Action::RebaseReturn(b"refs/heads/a")),
            (&finish, Action::Rebased(onto.parse().ok())),
            ("am --abort", Action::Reset(b"ORIG_HEAD")),
            ("", Action::Unnamed),
        ];
        for (message, right) in cases {
            assert_eq!(entry(message.as_bytes()).action(), right, "{message}");
        }
    }

    #[test]
    fn no_subject_changes_what_a_commit_is() {
        let mut rng = fastrand::Rng::with_seed(5);
        let words = [": ", " (", ")", "finish", "reset", "Reset to ", "branch", " ", "é"];
        for _ in 0..2_000 {
            let subject: String = (0..6).map(|_| words[rng.usize(..words.len())]).collect();
            assert_eq!(entry(format!("commit: {subject}").as_bytes()).action(), Action::Commit);
        }
    }
}
