//! The journal's wording, shared by the window, `log` and the stand-up summary.

use jiff::SignedDuration;
use jiff::civil::Date;
use repobs_core::{JournalEntry, JournalKind, Snapshot, counted, one_line};

use crate::words::joined;

pub fn kind(kind: JournalKind) -> &'static str {
    match kind {
        JournalKind::WorktreeAdded => "Worktree",
        JournalKind::Commit => "Commit",
        JournalKind::TurnFinished => "Finished",
        JournalKind::SessionError => "Failed",
        JournalKind::Landed => "Landed",
        _ => "Event",
    }
}

/// `Friday 6 March 2026`.
pub fn date(day: Date) -> String {
    day.strftime("%A %-d %B %Y").to_string()
}

/// The task's present name, or the name of a branch that is gone.
pub fn task(entry: &JournalEntry, snapshot: &Snapshot) -> Option<String> {
    let repo = entry.repository.and_then(|id| snapshot.repository(id));
    match repo.zip(entry.task.as_ref()) {
        Some((repo, task)) => Some(one_line(repo.task_name(task))),
        None => entry.branch.as_ref().map(|branch| one_line(branch.short())),
    }
}

/// `storefront · feat/coupons`.
pub fn place(entry: &JournalEntry, snapshot: &Snapshot) -> Option<String> {
    let repo = entry.repository.and_then(|id| snapshot.repository(id));
    let parts = [repo.map(|repo| one_line(&repo.name)), task(entry, snapshot)];
    Some(joined(parts, " · ")).filter(|place| !place.is_empty())
}

/// A commit's id, why a turn failed, or its length and edits.
pub fn detail(entry: &JournalEntry) -> Option<String> {
    if let Some(commit) = &entry.commit {
        return Some(commit.short().to_owned());
    }
    if let Some(failure) = entry.failure {
        return Some(failure.to_owned());
    }
    let edits = (entry.edited_files > 0).then(|| counted(entry.edited_files, "file"));
    Some(joined([entry.took.and_then(length), edits], ", ")).filter(|detail| !detail.is_empty())
}

/// None for less than a second.
pub fn length(took: SignedDuration) -> Option<String> {
    match took.as_secs() {
        ..1 => None,
        seconds @ ..60 => Some(format!("{seconds}s")),
        seconds @ ..3_600 => Some(format!("{}m", seconds / 60)),
        seconds => Some(format!("{}h {}m", seconds / 3_600, seconds % 3_600 / 60)),
    }
}
