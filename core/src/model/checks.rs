//! The tests, linters and builds that agents ran, and what they say about a task now.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::SessionId;

/// The kind of command that a check ran, such as tests or a linter.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[strum(serialize_all = "snake_case")]
pub enum CheckKind {
    Test,
    Lint,
    Typecheck,
    Format,
    Build,
}

/// How a check ended according to the agent's log, or that it is still running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum CheckOutcome {
    Running,
    Passed,
    Failed,
    Unknown,
}

/// The numbers of tests that a runner's summary gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub passed: u32,
    pub failed: u32,
}

/// One run of tests, a linter, a type checker, a formatter or a build, as a log tells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub kind: CheckKind,
    /// The runner's name from repobs's own table, such as `cargo test` or `npm lint`.
    pub runner: String,
    pub outcome: CheckOutcome,
    /// Whether the command's arguments select only some of the tests, files or packages.
    pub is_narrowed: bool,
    pub counts: Option<TestCounts>,
    pub started_at: Timestamp,
    /// When the check ended, or none while it is running.
    pub ended_at: Option<Timestamp>,
    /// A hash of the command's arguments, by which a second run of the same command is recognised.
    pub(crate) digest: u64,
    /// The folder that the check ran in, as the log spells it, if that can be told from the
    /// command.
    pub(crate) folder: Option<Arc<Path>>,
}

/// A check that ran in a task's worktree, and what has changed there since.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckRun {
    pub check: Check,
    pub session: SessionId,
    /// The turn in which the check began, counted from 1. It is filled in only by the query that
    /// returns [`TaskChecks`].
    pub turn: Option<usize>,
    /// The folder that the check ran in, from the top of the worktree. It is empty for the top
    /// itself.
    pub subfolder: String,
    /// Whether any file other than Markdown or reStructuredText has changed since the check ran.
    pub is_stale: bool,
    /// The number of files that have changed since the check ran.
    pub changed_files: usize,
}

/// When a file of a worktree was last written or deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FileWrite {
    pub path: String,
    /// The time of the write according to the file system, in milliseconds since the Unix epoch.
    pub written_ms: i64,
    /// The time of the last edit that a log shows, in milliseconds.
    pub logged_ms: Option<i64>,
}

impl FileWrite {
    /// Whether the file changed after the check read it: it was written after the check ended, or a
    /// logged edit came after the check began. Files that the check itself wrote do not count.
    pub fn is_after(&self, check: &Check) -> bool {
        check.ended_at.is_some_and(|end| self.written_ms > end.as_millisecond())
            || self.logged_ms > Some(check.started_at.as_millisecond())
    }

    pub fn is_prose(&self) -> bool {
        let extension = self.path.rsplit_once('.').map_or("", |(_, extension)| extension);
        ["md", "markdown", "rst"].iter().any(|prose| extension.eq_ignore_ascii_case(prose))
    }
}

/// All the checks of a task.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TaskChecks {
    pub tests: Tests,
    /// The runs, oldest first.
    pub runs: Vec<CheckRun>,
    /// The files that were written since the oldest run, sorted by path.
    pub(crate) writes: Vec<FileWrite>,
}

impl TaskChecks {
    /// The paths of the files that have changed since a run, sorted.
    pub fn changed_since<'a>(&'a self, run: &'a CheckRun) -> impl Iterator<Item = &'a str> {
        self.writes.iter().filter(|write| write.is_after(&run.check)).map(|write| &*write.path)
    }
}

/// The overall result of a task's test runs, with the run that decided it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tests {
    pub state: TestState,
    /// The newest of the runs that decided `state`. None if there is no run.
    pub run: Option<CheckRun>,
}

/// The overall state of a task's tests, judged from the runs in the agents' logs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum TestState {
    Running,
    Failed,
    /// A run of all the tests passed, and nothing has changed since.
    Passed,
    /// Some tests passed, but not all were run, or another runner last failed.
    Partial,
    Unknown,
    /// Files have changed since every run.
    Stale,
    /// No log shows a test run.
    #[default]
    None,
}

impl Tests {
    /// Sums up the test runs among `runs`, which are oldest first.
    pub(crate) fn of(runs: &[CheckRun]) -> Self {
        use CheckOutcome::{Failed, Passed, Running, Unknown};
        let current = current_test_runs(runs);
        let newest = |is_wanted: &dyn Fn(&CheckRun) -> bool| {
            current.iter().copied().find(|run| is_wanted(run))
        };
        let fresh = |outcome| newest(&|run| !run.is_stale && run.check.outcome == outcome);
        // A whole run also speaks for the same runner in the folders below its own.
        let is_contradicted = |pass: &CheckRun| {
            current.iter().any(|other| {
                let is_same = |it: &CheckRun| {
                    it.check.runner == other.check.runner && it.subfolder == other.subfolder
                };
                let is_covered = pass.check.runner == other.check.runner
                    && Path::new(&other.subfolder).starts_with(&pass.subfolder);
                other.check.outcome == Failed
                    && !is_covered
                    && newest(&|it| is_same(it) && it.has_verdict()) == Some(other)
            })
        };
        let is_whole_pass =
            |run: &CheckRun| !run.is_stale && run.check.outcome == Passed && !run.check.is_narrowed;
        let candidates = [
            (TestState::Running, newest(&|run| run.check.outcome == Running)),
            (TestState::Failed, fresh(Failed)),
            (TestState::Passed, newest(&|run| is_whole_pass(run) && !is_contradicted(run))),
            (TestState::Partial, fresh(Passed)),
            (TestState::Unknown, fresh(Unknown)),
            (TestState::Stale, newest(&CheckRun::has_verdict).or(current.first().copied())),
        ];
        let first = candidates.into_iter().find(|(_, run)| run.is_some());
        first.map(|(state, run)| Self { state, run: run.cloned() }).unwrap_or_default()
    }

    /// Returns the run that decided the state, if that run failed. The run may be stale, when the
    /// tests were never run again.
    pub fn failure(&self) -> Option<&CheckRun> {
        self.run.as_ref().filter(|run| run.check.outcome == CheckOutcome::Failed)
    }
}

impl CheckRun {
    fn has_verdict(&self) -> bool {
        matches!(self.check.outcome, CheckOutcome::Passed | CheckOutcome::Failed)
    }
}

impl Check {
    /// Says how the run ended, as in `Tests failed: 2 of 41`.
    pub fn words(&self) -> String {
        let Check { kind, outcome, counts, .. } = *self;
        let subject = match kind {
            CheckKind::Test => "Tests",
            CheckKind::Lint => "Lint",
            CheckKind::Typecheck => "Type check",
            CheckKind::Format => "Formatter",
            CheckKind::Build => "Build",
        };
        match (outcome, counts) {
            (CheckOutcome::Failed, Some(TestCounts { passed, failed })) if failed > 0 => {
                format!("{subject} failed: {failed} of {}", u64::from(passed) + u64::from(failed))
            }
            (CheckOutcome::Unknown, _) => format!("{subject} ran, outcome unknown"),
            _ => format!("{subject} {outcome}"),
        }
    }
}

/// The test runs that no later run has replaced, newest first. A run that passed or failed replaces
/// earlier runs of the same command, and a run of all tests replaces every earlier run of its
/// runner in its folder.
fn current_test_runs(runs: &[CheckRun]) -> Vec<&CheckRun> {
    // For each runner and folder, the commands that ran later. None stands for a whole run.
    let mut later = foldhash::HashSet::default();
    let mut current = Vec::new();
    for run in runs.iter().rev().filter(|run| run.check.kind == CheckKind::Test) {
        let key = |command: Option<u64>| (&run.check.runner, &run.subfolder, command);
        if !later.contains(&key(None)) && !later.contains(&key(Some(run.check.digest))) {
            current.push(run);
        }
        if run.has_verdict() {
            later.insert(key(run.check.is_narrowed.then_some(run.check.digest)));
        }
    }
    current
}
