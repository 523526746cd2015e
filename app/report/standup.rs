//! Events of the journal as a stand-up summary in Markdown, by repository and task.

use std::collections::HashMap;
use std::hash::Hash;

use repobs_core::{JournalEntry, JournalKind, Snapshot, counted};

use super::markdown::escaped;
use crate::words::{self, joined};

/// Renders the summary. `entries` must be oldest first.
pub fn render(title: &str, entries: &[JournalEntry], snapshot: &Snapshot) -> String {
    let mut text = format!("# {}\n", escaped(title));
    if entries.is_empty() {
        text += "\nNothing happened.\n";
    }
    let mut repositories = grouped(entries, |entry| entry.repository);
    let place = |id| snapshot.repositories.iter().position(|repo| Some(repo.id) == id);
    repositories.sort_by_key(|group| place(group[0].repository).unwrap_or(usize::MAX));
    for group in repositories {
        let repo = group[0].repository.and_then(|id| snapshot.repository(id));
        let name = repo.map_or("Outside your repositories", |repo| &repo.name);
        text += &format!("\n## {}\n\n", escaped(name));
        for events in grouped(group, |entry| words::journal::task(entry, snapshot)) {
            text += &task(&events, snapshot);
        }
    }
    text
}

fn task(events: &[&JournalEntry], snapshot: &Snapshot) -> String {
    let of_kind = |kind| events.iter().copied().filter(move |entry| entry.kind == kind);
    let name = words::journal::task(events[0], snapshot).unwrap_or_else(|| "No branch".into());
    let started = of_kind(JournalKind::WorktreeAdded).next().map(|_| "Started".to_owned());
    let landed = of_kind(JournalKind::Landed).next_back().map(|entry| escaped(&entry.text));
    let mut text = match joined([started, landed], ". ").as_str() {
        "" => format!("- **{}**\n", escaped(&name)),
        news => format!("- **{}**: {news}.\n", escaped(&name)),
    };
    if let Some(evidence) = present_evidence(events[0], snapshot) {
        text += &format!("  - Now: {}\n", escaped(&evidence));
    }
    for commit in of_kind(JournalKind::Commit) {
        let id = commit.commit.as_ref().map_or("", |id| id.short());
        text += &format!("  - {} (`{id}`)\n", escaped(&commit.text));
    }
    let turns = events.iter().copied().filter(|entry| entry.session.is_some());
    for turns in grouped(turns, |entry| entry.session.clone()) {
        let failed = turns.iter().filter(|turn| turn.kind == JournalKind::SessionError).count();
        let counts =
            [Some(counted(turns.len(), "turn")), (failed > 0).then(|| format!("{failed} failed"))];
        text += &format!("  - Session: {} ({})\n", escaped(&turns[0].text), joined(counts, ", "));
    }
    text
}

/// The tests, flags and outside edits of the entry's task, if it still has a worktree and any.
fn present_evidence(entry: &JournalEntry, snapshot: &Snapshot) -> Option<String> {
    let repo = snapshot.repository(entry.repository?)?;
    let task = repo.task_of(entry.branch.as_ref()?);
    Some(words::evidence::summary(snapshot, repo, task.worktree()?)).filter(|it| !it.is_empty())
}

/// Groups entries by key. The groups are in the order of their first entries.
fn grouped<'a, K: Hash + Eq>(
    entries: impl IntoIterator<Item = &'a JournalEntry>,
    key: impl Fn(&JournalEntry) -> K,
) -> Vec<Vec<&'a JournalEntry>> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for entry in entries {
        let place = *places.entry(key(entry)).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(entry);
    }
    groups
}
