//! Short descriptions of a task, shared by the tree, the inbox, the board and the task's page.

use repobs_core::*;

use crate::window::widgets::content::{Cell, Mark, Tone};
use crate::words::{self, evidence};

/// A task with its repository, worktree and branch in the snapshot. Its methods describe the task
/// in short phrases.
#[derive(Clone, Copy)]
pub struct TaskFacts<'a> {
    pub id: &'a TaskId,
    pub repo: &'a Repository,
    pub worktree: Option<&'a Worktree>,
    pub branch: Option<&'a Branch>,
}

impl<'a> TaskFacts<'a> {
    pub fn of(snapshot: &'a Snapshot, id: &'a TaskId) -> Option<Self> {
        Some(Self::within(snapshot.repository(id.repo())?, id))
    }

    pub fn within(repo: &'a Repository, id: &'a TaskId) -> Self {
        Self { id, repo, worktree: repo.task_worktree(id), branch: repo.task_branch(id) }
    }

    pub fn name(self) -> String {
        one_line(self.repo.task_name(self.id))
    }

    pub fn merge(self) -> Option<&'a Merge> {
        self.repo.task_merge(self.id)
    }

    /// Returns the branch that the task's commits are counted from (its parent or the base), the
    /// newest of those commits, and their total number if it is known.
    pub fn own_commits(self, merge: &'a Merge) -> (&'a RefName, &'a [Commit], Option<usize>) {
        let on_parent = || {
            let parent = &self.repo.parent(&self.branch?.name)?.branch;
            let tip = &self.repo.refs.last_known()?.branch(parent)?.tip;
            let count = merge.commits.iter().position(|commit| commit.id == *tip)?;
            Some((parent, &merge.commits[..count], Some(count)))
        };
        on_parent().unwrap_or((&merge.base, &merge.commits, merge.size.map(|size| size.commits)))
    }

    pub fn is_merged(self) -> bool {
        self.merge().is_some_and(|merge| merge.state == MergeState::Merged)
    }

    pub fn is_clean(self) -> bool {
        self.worktree.is_none_or(|worktree| worktree.counts().is_some_and(Counts::is_clean))
    }

    pub fn is_removable(self) -> bool {
        let removal = self.worktree.and_then(|worktree| worktree.removal.as_ref());
        removal.is_some_and(|removal| removal.verdict != RemovalVerdict::Keep)
    }

    /// The reasons why a task that is marked as reviewed is not ready to merge, as far as the user
    /// can fix them.
    pub fn merge_blockers(self) -> Vec<Cell> {
        let is_dirty = self.worktree.and_then(Worktree::counts).is_some_and(|it| !it.is_clean());
        let is_waiting = self.repo.is_review_current(self.id)
            && self.merge().is_some_and(|merge| {
                (is_dirty || !merge.state.is_removable()) && merge.state != MergeState::Base
            });
        if !is_waiting {
            return Vec::new();
        }
        let unseen = self.repo.unseen_files(self.id).filter(|files| *files > 0);
        let parent =
            self.repo.unready_parent(self.id).map(|name| words::branch_name(self.repo, name));
        let conflict = self.merge_warning();
        let conflicts_in_order =
            conflict.is_none() && self.repo.lands_cleanly(self.id) == Some(false);
        let texts = [
            is_dirty.then(|| "uncommitted work".into()),
            conflict.map(|status| status.text),
            conflicts_in_order.then(|| "conflicts in the merge order".into()),
            unseen.map(|files| format!("{} unseen", counted(files, "file"))),
            parent.map(|name| format!("waits for {}", words::last_part(&name))),
        ];
        let cells = texts.into_iter().flatten().map(|text| Cell::text(text).tone(Tone::Warning));
        let failure = self.tests().filter(|_| self.repo.is_held_by_tests(self.id));
        failure.into_iter().chain(self.open_comments()).chain(cells).collect()
    }

    /// The result of the agents' test runs on the task. An outdated failure is shown as prominently
    /// as a current one.
    pub fn tests(self) -> Option<Cell> {
        let tests = self.repo.tests(self.id)?;
        let (tone, outcome) = match tests.state {
            _ if tests.failure().is_some() => (Tone::Error, CheckOutcome::Failed),
            TestState::Passed => (Tone::Success, CheckOutcome::Passed),
            TestState::Running => (Tone::Text, CheckOutcome::Running),
            TestState::Partial | TestState::Stale => (Tone::Warning, CheckOutcome::Unknown),
            TestState::Failed | TestState::Unknown | TestState::None => {
                (Tone::Muted, CheckOutcome::Unknown)
            }
        };
        Some(Cell::text(evidence::tests(tests)).tone(tone).mark(Mark::Check(outcome)))
    }

    /// Like [`Self::tests`], but none if no log shows a test run.
    pub fn test_run(self) -> Option<Cell> {
        self.repo.tests(self.id)?.run.as_ref().and(self.tests())
    }

    /// Names the most serious kind among the task's unseen flags, and counts the other unseen
    /// flags.
    pub fn flags(self) -> Option<Cell> {
        let (kind, words) =
            evidence::flag_counts(self.repo.unseen_flags(self.id)).into_iter().next()?;
        let others = self.repo.unseen_flags(self.id).filter(|flag| flag.kind != kind).count();
        let others = (others > 0).then(|| counted(others, "more flag"));
        Some(
            Cell::text(words::joined([Some(words), others], ", "))
                .tone(Tone::Warning)
                .mark(Mark::Flag),
        )
    }

    /// Whether the task has open comments on work that has yet to land.
    pub fn has_changes_requested(self) -> bool {
        let has_landed = self.is_merged() && self.is_clean();
        self.repo.open_comments(self.id) > 0 && !has_landed
    }

    /// Counts the task's open comments, as in `2 open comments`.
    pub fn open_comments(self) -> Option<Cell> {
        let open = Some(self.repo.open_comments(self.id)).filter(|open| *open > 0)?;
        Some(Cell::text(counted(open, "open comment")).tone(Tone::Warning))
    }

    /// The totals of the task's changes, or none if they are not known yet or nothing has changed.
    pub fn changes(self) -> Option<ChangeTotals> {
        self.repo.changes(self.id.worktree()?).filter(|totals| totals.files > 0)
    }

    /// The numbers of lines that the task adds and deletes, as in `+26 −2`.
    pub fn size(self) -> Option<String> {
        let committed = || {
            let size = self.merge().filter(|_| !self.is_merged())?.size?;
            (self.worktree.is_none() && size.files > 0).then_some((size.insertions, size.deletions))
        };
        let lines = self.changes().map(|totals| (totals.insertions, totals.deletions));
        lines.or_else(committed).map(|(added, deleted)| words::lines(added, deleted))
    }

    pub fn has_unseen(self) -> bool {
        self.changes().is_some_and(|totals| totals.unseen_files > 0)
    }

    /// Says how many of the task's changed files are unseen, as in `2 of 4 files unseen`.
    pub fn unseen(self) -> Option<Cell> {
        let totals = self.changes()?;
        let files = counted(totals.files, "file");
        Some(Cell::muted(match totals.unseen_files {
            0 => format!("{files} seen"),
            unseen if unseen == totals.files => format!("{files} unseen"),
            unseen => format!("{unseen} of {files} unseen"),
        }))
    }

    /// What is wrong with the task's worktree or branch, if anything is.
    pub fn problem(self) -> Option<Cell> {
        let Some(Worktree { checkout, status, errors, .. }) = self.worktree else {
            return self.branch.is_none().then(|| Cell::text("damaged").tone(Tone::Error));
        };
        let conflicted = status.ready().map_or(0, |status| status.counts.conflicted);
        Some(match (status, checkout.operation) {
            _ if checkout.missing => Cell::text("missing").tone(Tone::Error),
            (Fact::Failed { .. }, _) => Cell::text("unreadable").tone(Tone::Error),
            _ if !errors.is_empty() => Cell::text("unreadable").tone(Tone::Error),
            _ if conflicted > 0 => Cell::text(counted(conflicted, "conflict")).tone(Tone::Error),
            (_, Some(operation)) => Cell::text(operation.words()).tone(Tone::Warning),
            (Fact::Pending, None) => Cell::muted("reading"),
            (Fact::Ready(_), None) => return None,
        })
    }

    /// The task's most important fact, for the end of its row in the tree: a problem, or else a
    /// needed rebase, or else a plain fact such as its size.
    pub fn headline(self) -> Cell {
        let uncommitted = || Some(words::short_counts(self.worktree?.counts()?));
        let tracking = || {
            let branch = self.branch.filter(|branch| branch.upstream.is_some())?;
            Some(words::tracking(branch))
        };
        let plain = [
            self.size(),
            uncommitted(),
            self.is_merged().then(|| "merged".into()),
            self.worktree
                .and_then(|worktree| worktree.checkout.lock.as_ref())
                .map(|_| "locked".into()),
            tracking(),
        ];
        let plain = plain.into_iter().flatten().find(|text| !text.is_empty());
        let restack = || self.restack().map(|_| Cell::text("needs rebase").tone(Tone::Warning));
        self.problem().or_else(restack).unwrap_or_else(|| Cell::muted(plain.unwrap_or_default()))
    }

    /// Names the tasks whose work would not merge with this one's, as in `conflicts with
    /// vat-rounding`.
    pub fn task_conflicts(self) -> Option<Cell> {
        let conflicting: Vec<_> = self.repo.conflicts_of(self.id.worktree()?).collect();
        let is_certain = conflicting.iter().any(|side| side.doubt.is_none());
        let named = conflicting.iter().filter(|side| side.doubt.is_none() == is_certain);
        let names: Vec<_> = named
            .map(|side| {
                let task = TaskId::Worktree(side.worktree.clone());
                words::last_part(self.repo.task_name(&task)).to_owned()
            })
            .collect();
        let verb = if is_certain { "conflicts" } else { "may conflict" };
        (!names.is_empty()).then(|| {
            Cell::text(format!("{verb} with {}", words::some_of(&names, 2))).tone(Tone::Warning)
        })
    }

    /// Says that the task's parent has new commits or has landed, so that the task needs a rebase.
    pub fn restack(self) -> Option<Cell> {
        let restack = self.repo.restack(&self.branch?.name)?;
        Some(Cell::text(restack.words()).tone(Tone::Warning))
    }

    /// Describes whether the task merges into the base, as in `Clean on main`.
    pub fn merge_status(self) -> Option<Cell> {
        let merge = self.merge()?;
        let (text, tone) = match merge.state {
            MergeState::Base => ("the base".into(), Tone::Muted),
            MergeState::NoCommits => ("no commits yet".into(), Tone::Muted),
            MergeState::Merged => ("merged".into(), Tone::Success),
            MergeState::Unmerged if merge.holds_dropped_work() => {
                ("unmerged commits were reset away".into(), Tone::Warning)
            }
            MergeState::Unmerged => (format!("Clean on {}", merge.base.short()), Tone::Muted),
            MergeState::Conflicts => {
                (format!("conflicts with {}", merge.base.short()), Tone::Warning)
            }
            MergeState::Unknown => ("merge unknown".into(), Tone::Muted),
        };
        let age = if merge.is_refreshing() { " (refreshing)" } else { "" };
        Some(Cell::text(format!("{text}{age}")).tone(tone))
    }

    /// Like [`Self::merge_status`], but none unless the task conflicts or has lost commits.
    pub fn merge_warning(self) -> Option<Cell> {
        self.merge_status().filter(|status| status.tone == Tone::Warning)
    }

    pub fn behind(self) -> Option<Cell> {
        let behind = self.repo.behind(self.id).filter(|behind| *behind > 0 && !self.is_merged())?;
        Some(Cell::muted(format!("{behind} behind")))
    }

    /// Describes the task's pull request, as in `PR #12, checks failing`.
    pub fn pull_request(self) -> Option<Cell> {
        let pull = self.repo.pull_request(self.branch?)?;
        let checks = pull
            .checks
            .map(|checks| format!("checks {}", words::checks(Some(checks)).to_lowercase()));
        let tone = if pull.checks == Some(Checks::Failing) { Tone::Error } else { Tone::Muted };
        Some(
            Cell::text(words::joined([Some(format!("PR #{}", pull.number)), checks], ", "))
                .tone(tone),
        )
    }
}
