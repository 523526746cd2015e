//! Works out from the reflogs which commits were made on which branch or detached worktree.

use gix::ObjectId;

use gix::hashtable::HashMap;
use jiff::Timestamp;

use super::LineOfWork;
use super::logs::Reflogs;
use crate::git::ref_store::LogEntry;
use crate::git::reflog::Action;

/// A commit, with when and where it was made.
pub(super) struct MadeCommit {
    pub id: ObjectId,
    pub at: Timestamp,
    pub line: LineOfWork,
}

/// The commits that the reflogs show being made.
#[derive(Default)]
pub(super) struct CommitRecord {
    /// The commits that were made and not later amended or reset away. After a rebase these are the
    /// originals, not the copies.
    pub surviving: Vec<MadeCommit>,
    /// Where each commit was made, including the new tip that each rebase produced.
    pub owners: HashMap<ObjectId, LineOfWork>,
}

impl CommitRecord {
    pub fn of(repo: &gix::Repository, logs: &Reflogs) -> Self {
        let mut record = Self::default();
        for (line, log) in logs.own.iter().chain(&logs.recovered) {
            // A copy of a branch starts with the log of its original.
            let copied = log.iter().rposition(|entry| entry.action() == Action::Copy);
            record.replay(repo, line, &log[copied.unwrap_or(0)..]);
        }
        record
    }

    fn replay(&mut self, repo: &gix::Repository, line: &LineOfWork, log: &[LogEntry]) {
        // Each commit with the index of the one made before it, so that a reset can move back and
        // forth along them.
        let mut chain: Vec<(&LogEntry, Option<usize>)> = Vec::new();
        let mut newest: Option<usize> = None;
        let mut newest_by_tip = HashMap::<ObjectId, Option<usize>>::default();
        for entry in log {
            let action = entry.action();
            if makes_commit(repo, entry) && !self.owners.contains_key(&entry.new) {
                let mut before = newest;
                if action == Action::Amend
                    && let Some((amended, earlier)) = newest.map(|place| chain[place])
                    && is_same_work(repo, amended.new, entry.old)
                {
                    before = earlier;
                }
                newest = Some(chain.len());
                chain.push((entry, before));
                self.owners.insert(entry.new, line.clone());
            } else if let Action::Reset(_) = action {
                newest = newest_by_tip.get(&entry.new).copied().unwrap_or(newest);
            } else if let Action::Rebased(onto) = action
                && onto != Some(entry.new)
            {
                // A rebase that replayed no commit ends on the commit that it rebased onto, which
                // was not made on this branch.
                self.owners.entry(entry.new).or_insert_with(|| line.clone());
            }
            newest_by_tip.insert(entry.new, newest);
        }
        let start = self.surviving.len();
        for place in std::iter::successors(newest, |place| chain[*place].1) {
            let entry = chain[place].0;
            self.surviving.push(MadeCommit { id: entry.new, at: entry.at, line: line.clone() });
        }
        self.surviving[start..].reverse();
    }
}

/// Whether the entry moved its ref to a commit that it created. Unlike [`LogEntry::makes_commit`],
/// this leaves out a rebase's copies and includes commits made by plumbing commands.
pub(super) fn makes_commit(repo: &gix::Repository, entry: &LogEntry) -> bool {
    match entry.action() {
        Action::InitialCommit | Action::Commit | Action::Amend => true,
        // A plumbing command logs no message, so check that the commit's parent and time fit the
        // entry.
        Action::Unnamed => repo.find_commit(entry.new).is_ok_and(|commit| {
            commit.parent_ids().next().is_some_and(|parent| parent == entry.old)
                && commit.time().is_ok_and(|time| time.seconds.abs_diff(entry.at.as_second()) < 60)
        }),
        _ => false,
    }
}

/// Whether two commits are the same, or one is a rebased copy of the other.
fn is_same_work(repo: &gix::Repository, one: ObjectId, other: ObjectId) -> bool {
    let origin = |id: ObjectId| {
        let commit = repo.find_commit(id).ok()?;
        Some((commit.author().ok()?.seconds(), commit.message_raw_sloppy().to_owned()))
    };
    one == other || origin(one).is_some_and(|found| Some(found) == origin(other))
}
