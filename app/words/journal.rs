//! The journal's wording, shared by the window, `log` and the stand-up summary.

use jiff::SignedDuration;
use jiff::civil::Date;
use repobs_core::{JournalEntry, JournalKind, Snapshot, counted, one_line};

use super::activity::length;
use super::joined;

pub fn kind(kind: JournalKind) -> &'static str {
    match kind {
        JournalKind::WorktreeAdded => "Worktree",
        JournalKind::Commit => "Commit",
        JournalKind::TurnFinished => "Finished",
        JournalKind::SessionError => "Failed",
        JournalKind::Landed => "Landed",
    }
}

/// Writes a date, as in `Friday 6 March 2026`.
pub fn date(day: Date) -> String {
    day.strftime("%A %-d %B %Y").to_string()
}

/// Names the task of a journal entry: by its present name, or by its branch if the task is gone.
pub fn task(entry: &JournalEntry, snapshot: &Snapshot) -> Option<String> {
    let repo = entry.repository.and_then(|id| snapshot.repository(id));
    match repo.zip(entry.task.as_ref()) {
        Some((repo, task)) => Some(one_line(repo.task_name(task))),
        None => entry.branch.as_ref().map(|branch| one_line(branch.short())),
    }
}

/// Names an entry's repository and task, as in `storefront · feat/coupons`.
pub fn place(entry: &JournalEntry, snapshot: &Snapshot) -> Option<String> {
    let repo = entry.repository.and_then(|id| snapshot.repository(id));
    let parts = [repo.map(|repo| one_line(&repo.name)), task(entry, snapshot)];
    Some(joined(parts, " · ")).filter(|place| !place.is_empty())
}

/// The detail of a journal entry: a commit's id, the reason why a turn failed, or a turn's duration
/// and edits.
pub fn detail(entry: &JournalEntry) -> Option<String> {
    if let Some(commit) = &entry.commit {
        return Some(commit.short().to_owned());
    }
    if let Some(failure) = entry.failure {
        return Some(failure.to_owned());
    }
    let edits = (entry.edited_files > 0).then(|| counted(entry.edited_files, "file"));
    let took = match entry.took.map_or(0, |took| took.as_secs()) {
        0 => None,
        seconds @ ..60 => Some(seconds),
        seconds => Some(seconds / 60 * 60),
    };
    Some(joined([took.map(SignedDuration::from_secs).map(length), edits], ", "))
        .filter(|detail| !detail.is_empty())
}

/// Names a day: `Today`, `Yesterday`, or the date, which includes the year unless it is this year.
pub fn day(day: Date, today: Date) -> String {
    match day {
        _ if day == today => "Today".into(),
        _ if today.yesterday().is_ok_and(|yesterday| yesterday == day) => "Yesterday".into(),
        _ if day.year() == today.year() => day.strftime("%A %-d %B").to_string(),
        _ => date(day),
    }
}

/// Counts entries by kind, as in `3 turns, 5 commits, 1 landed`.
pub fn tally(entries: &[JournalEntry]) -> String {
    let count = |kind| entries.iter().filter(|entry| entry.kind == kind).count();
    let some = |count: usize, words: String| (count > 0).then_some(words);
    let (turns, commits) = (count(JournalKind::TurnFinished), count(JournalKind::Commit));
    let (failed, landed) = (count(JournalKind::SessionError), count(JournalKind::Landed));
    let parts = [
        some(turns, counted(turns, "turn")),
        some(failed, format!("{failed} failed")),
        some(commits, counted(commits, "commit")),
        some(landed, format!("{landed} landed")),
    ];
    joined(parts, ", ")
}
