//! What `checks --json` prints.

use jiff::Timestamp;
use repobs_core as model;
use serde::Serialize;

use super::values;

/// A task's test state and the checks that ran in its worktree, as `checks --json` prints them.
#[derive(Serialize)]
pub struct Checks<'a> {
    tests: &'static str,
    runs: Vec<Run<'a>>,
}

/// One run of a check, with the session that ran it and the files that have changed since.
#[derive(Serialize)]
struct Run<'a> {
    #[serde(flatten)]
    check: Check<'a>,
    passed: Option<u32>,
    failed: Option<u32>,
    started_at: Timestamp,
    session_id: String,
    turn: Option<usize>,
    folder: &'a str,
    stale: bool,
    changed_since: Vec<&'a str>,
}

/// The JSON fields of a check that `checks` and `story` both print.
#[derive(Serialize)]
pub(super) struct Check<'a> {
    kind: &'static str,
    runner: &'a str,
    outcome: &'static str,
    narrowed: bool,
}

impl<'a> Check<'a> {
    pub fn of(check: &'a model::Check) -> Self {
        Self {
            kind: values::check_kind(check.kind),
            runner: &check.runner,
            outcome: values::check_outcome(check.outcome),
            narrowed: check.is_narrowed,
        }
    }
}

impl<'a> Checks<'a> {
    pub fn of(checks: &'a model::TaskChecks) -> Self {
        let run = |run: &'a model::CheckRun| Run {
            check: Check::of(&run.check),
            passed: run.check.counts.map(|counts| counts.passed),
            failed: run.check.counts.map(|counts| counts.failed),
            started_at: run.check.started_at,
            session_id: run.session.to_string(),
            turn: run.turn,
            folder: &run.subfolder,
            stale: run.is_stale,
            changed_since: checks.changed_since(run).collect(),
        };
        Self {
            tests: values::test_state(checks.tests.state),
            runs: checks.runs.iter().map(run).collect(),
        }
    }
}
