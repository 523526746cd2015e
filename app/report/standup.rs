//! Writes a stand-up summary in Markdown: one line for each task in the journal, grouped by the
//! task's present progress.

use std::collections::{BTreeMap, HashMap};

use repobs_core::{AttentionKind, JournalEntry, JournalKind, Snapshot, Subject, TaskId, counted};

use super::markdown::escaped_if_needed;
use crate::words::{self, joined};

/// A heading of the stand-up summary, which groups tasks by their progress. The variants are in the
/// order in which they are printed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Section {
    Landed,
    #[strum(to_string = "In review")]
    InReview,
    #[strum(to_string = "In progress")]
    InProgress,
    Blocked,
}

/// Renders the summary. `entries` must be oldest first.
pub fn render(title: &str, entries: &[JournalEntry], snapshot: &Snapshot) -> String {
    let (mut tasks, mut places) = (Vec::<Vec<_>>::new(), HashMap::new());
    for entry in entries.iter().filter(|entry| entry.repository.is_some()) {
        let key = (entry.repository, words::journal::task(entry, snapshot));
        let place = *places.entry(key).or_insert(tasks.len());
        tasks.resize_with(tasks.len().max(place + 1), Vec::new);
        tasks[place].push(entry);
    }
    // The commit in which a branch landed is reported for that branch, and not again for the base.
    let landings: Vec<_> =
        entries.iter().filter(|it| it.kind == JournalKind::Landed).map(|it| &it.commit).collect();
    for events in &mut tasks {
        let has_landed = events.iter().any(|entry| entry.kind == JournalKind::Landed);
        events.retain(|it| {
            has_landed || it.kind != JournalKind::Commit || !landings.contains(&&it.commit)
        });
    }
    let mut lines = BTreeMap::<_, String>::new();
    for (progress, line) in tasks.iter().filter_map(|events| task(events, snapshot)) {
        *lines.entry(progress).or_default() += &format!("- {}\n", escaped_if_needed(&line));
    }
    // A task that was blocked for the whole period has no journal entry, so it is added here.
    for repo in &snapshot.repositories {
        for id in repo.worktrees.iter().map(|it| TaskId::Worktree(it.checkout.id.clone())) {
            let is_listed = tasks.iter().flatten().any(|entry| entry.task.as_ref() == Some(&id));
            if let Some(why) = obstacle(&id, snapshot).filter(|why| !is_listed && !why.is_empty()) {
                let line = format!("{} · {}: {why}", repo.name, repo.task_name(&id));
                *lines.entry(Section::Blocked).or_default() +=
                    &format!("- {}\n", escaped_if_needed(&line));
            }
        }
    }
    let mut text = format!("# {}\n", escaped_if_needed(title));
    if lines.is_empty() {
        text += "\nNothing to report.\n";
    }
    for (progress, lines) in lines {
        text += &format!("\n## {progress}\n\n{lines}");
    }
    text
}

/// Returns the section and the line for one task, from its journal entries. Returns None if they
/// led to no work, as when the agent only answered a question.
fn task(events: &[&JournalEntry], snapshot: &Snapshot) -> Option<(Section, String)> {
    let of_kind = |kind| events.iter().copied().filter(move |entry| entry.kind == kind);
    let newest = events.last()?;
    let repo = snapshot.repository(newest.repository?)?;
    let id = newest.task.as_ref();
    let commits = of_kind(JournalKind::Commit).count();
    let has_changes = id.and_then(|id| repo.changes(id.worktree()?)).is_some_and(|it| it.files > 0);
    let base = repo.refs.last_known().and_then(|refs| refs.base());
    let is_base = base.is_some() && newest.branch.as_ref() == base;
    let is_merged = of_kind(JournalKind::Landed).next().is_some() && !has_changes;
    let obstacle = id.and_then(|id| obstacle(id, snapshot)).filter(|_| !is_merged);
    let has_landed = is_merged || is_base && commits > 0 && obstacle.is_none();
    if !has_landed && !has_changes && commits == 0 && obstacle.is_none() {
        return None;
    }
    let worktree = id.and_then(TaskId::worktree);
    let mut running = snapshot.sessions.iter().filter(|session| session.state.kind.is_running());
    let is_running = worktree.is_some() && running.any(|it| it.worktree.as_ref() == worktree);
    let progress = match obstacle {
        _ if has_landed => Section::Landed,
        Some(_) => Section::Blocked,
        None if is_running => Section::InProgress,
        None => Section::InReview,
    };

    // The title of the session that did the editing says more than any one commit.
    let edited = events.iter().rfind(|entry| entry.session.is_some() && entry.edited_files > 0);
    let headline = edited.copied().or(of_kind(JournalKind::Commit).next_back()).map(|it| &it.text);
    let place = words::journal::place(newest, snapshot)?;
    let headline = headline.map_or(place.clone(), |text| format!("{text} ({place})"));
    let evidence = worktree.filter(|_| !has_landed);
    let remarks = [
        obstacle,
        evidence.map(|id| words::evidence::summary(snapshot, repo, id)),
        (is_base && commits > 1).then(|| counted(commits, "commit")),
    ];
    let remarks = Some(joined(remarks, " · ")).filter(|it| !it.is_empty());
    Some((progress, joined([Some(headline), remarks], ": ")))
}

/// The reason why a task is blocked, if it is. For failed tests the reason is an empty string,
/// because the summary already gives the test result.
fn obstacle(task: &TaskId, snapshot: &Snapshot) -> Option<String> {
    use AttentionKind::*;
    let is_own = |subject: &Subject| match subject {
        Subject::Worktree(id) => task.worktree() == Some(id),
        Subject::Session(id) => {
            let worktree = snapshot.session(id).and_then(|session| session.worktree.as_ref());
            worktree.is_some() && worktree == task.worktree()
        }
        Subject::Repository(_) | Subject::Agent(_) => false,
    };
    snapshot.attention.iter().filter(|item| is_own(&item.subject)).find_map(|item| {
        match item.kind {
            SessionError | CutOff | WaitingApproval | WaitingUser | Conflicts | Operation => {
                Some(item.reason.clone())
            }
            TestsFailed => Some(String::new()),
            _ => None,
        }
    })
}
