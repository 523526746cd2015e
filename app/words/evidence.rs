//! Words for the evidence on a task: its checks, its flags, and its edits outside the worktree.

use std::collections::BTreeMap;

use repobs_core::{
    Check, CheckKind, CheckOutcome, CheckRun, Flag, FlagKind, OutsideEdit, Repository, Snapshot,
    TaskId, TaskTurn, TestState, Tests, WorktreeId, counted, one_line,
};

use super::{joined, some_of};

pub const UNEXPLAINED: &str = "No log explains this";

/// Sums up a task's tests, as in `Tests passed · 3 files changed since`.
pub fn tests(tests: &Tests) -> String {
    let Some(run) = &tests.run else { return "No test run seen".into() };
    let outcome = if tests.state == TestState::Partial {
        "Some tests passed".into()
    } else {
        run.check.words()
    };
    joined([Some(outcome), changed_since(run)], " · ")
}

/// Says how many files have changed since a check ran. Returns None unless the result is stale.
pub fn changed_since(run: &CheckRun) -> Option<String> {
    run.is_stale.then(|| match run.changed_files {
        0 => "may be out of date".into(),
        files => format!("{} changed since", counted(files, "file")),
    })
}

/// Names a check's runner and what it was limited to, as in `pytest in api, partial run`.
pub fn runner(check: &Check, subfolder: &str) -> String {
    let place = if subfolder.is_empty() { String::new() } else { format!(" in {subfolder}") };
    let partial = if check.is_narrowed { ", partial run" } else { "" };
    one_line(&format!("{}{place}{partial}", check.runner))
}

/// Says how a check ended, with the number of tests that passed if the runner gave it.
pub fn outcome(check: &Check) -> String {
    match (check.kind, check.outcome, check.counts) {
        (CheckKind::Test, CheckOutcome::Passed, Some(counts)) => {
            format!("{}: {}", check.words(), counts.passed)
        }
        _ => check.words(),
    }
}

/// Writes the message that tells an agent about a failed test run.
pub fn failure_message(run: &CheckRun) -> String {
    let counts = run.check.counts.filter(|counts| counts.failed > 0);
    let failed =
        counts.map(|counts| format!(", with {}", counted(counts.failed as usize, "failing test")));
    let since = changed_since(run).map(|since| format!(" It was not run again ({since})."));
    format!(
        "The last test run that I can see failed ({}{}).{} Please run the tests again and fix \
         the cause, without skipping or removing any test.\n",
        runner(&run.check, &run.subfolder),
        failed.unwrap_or_default(),
        since.unwrap_or_default(),
    )
}

/// The name of a kind of flag, for the menu that turns it off.
pub fn flag_kind(kind: FlagKind) -> &'static str {
    match kind {
        FlagKind::Secret => "Secrets",
        FlagKind::ConflictMarker => "Conflict markers",
        FlagKind::HiddenText => "Hidden text",
        FlagKind::TestRemoved => "Removed tests",
        FlagKind::TestSkipped => "Skipped tests",
        FlagKind::Automation => "Workflows, hooks and install scripts",
        FlagKind::AgentRules => "Agent rules",
        FlagKind::Dependency => "New dependencies",
    }
}

/// Counts flags by kind, the most serious first, as in `1 test skipped`.
pub fn flag_counts<'a>(flags: impl Iterator<Item = &'a Flag>) -> Vec<(FlagKind, String)> {
    let mut counts = BTreeMap::new();
    flags.for_each(|flag| *counts.entry(flag.kind).or_default() += 1);
    let words = |kind, count| match kind {
        FlagKind::Secret => counted(count, "secret"),
        FlagKind::ConflictMarker => counted(count, "conflict marker"),
        FlagKind::HiddenText => "hidden text".into(),
        FlagKind::TestRemoved => "fewer tests".into(),
        FlagKind::TestSkipped => format!("{} skipped", counted(count, "test")),
        FlagKind::Automation => "automation changed".into(),
        FlagKind::AgentRules => "agent rules changed".into(),
        FlagKind::Dependency if count == 1 => "1 new dependency".into(),
        FlagKind::Dependency => format!("{count} new dependencies"),
    };
    counts.into_iter().map(|(kind, count)| (kind, words(kind, count))).collect()
}

/// Names the observed worktree that holds the file which a session edited outside its own worktree,
/// if there is one.
pub fn edited_worktree(snapshot: &Snapshot, edit: &OutsideEdit) -> Option<String> {
    let (repo, worktree) = snapshot.worktree(edit.into.as_ref()?)?;
    Some(one_line(repo.task_name(&TaskId::Worktree(worktree.checkout.id.clone()))))
}

/// Says what a worktree's sessions edited outside it, as in `Edited main's checkout`.
pub fn edits_outside(snapshot: &Snapshot, id: &WorktreeId) -> Option<String> {
    let edits: Vec<_> = snapshot.edits_outside(id).collect();
    let mut hit: Vec<_> = edits.iter().filter_map(|edit| edited_worktree(snapshot, edit)).collect();
    hit.sort();
    hit.dedup();
    match &hit[..] {
        [] if edits.is_empty() => None,
        [] => Some(format!("Edited {} outside the worktree", counted(edits.len(), "file"))),
        [only] => Some(format!("Edited {only}'s checkout")),
        _ => Some(format!("Edited the checkouts of {}", some_of(&hit, 2))),
    }
}

/// Says that lines which a turn wrote are gone, if any are.
pub fn vanished(turn: &TaskTurn) -> Option<String> {
    (!turn.vanished_files.is_empty()).then(|| {
        format!("Its lines are gone from {}, and no log says why", some_of(&turn.vanished_files, 3))
    })
}

/// Lists phrases for a task's test result, if a log shows one, and for its unseen flags.
pub fn tests_and_flags(repo: &Repository, task: &TaskId) -> Vec<String> {
    let tested = repo.tests(task).filter(|tests| tests.run.is_some()).map(tests);
    let flags = flag_counts(repo.unseen_flags(task)).into_iter().map(|(_, words)| words);
    tested.into_iter().chain(flags).collect()
}

/// Sums up a worktree's test result, its unseen flags and its sessions' edits outside it, in one
/// line. The line is empty if there are none.
pub fn summary(snapshot: &Snapshot, repo: &Repository, id: &WorktreeId) -> String {
    let own = tests_and_flags(repo, &TaskId::Worktree(id.clone())).into_iter().map(Some);
    joined(own.chain([edits_outside(snapshot, id)]), " · ")
}
