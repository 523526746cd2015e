//! Builds the content of a report from a snapshot, in a form that is the same for every format.

use std::cmp::Reverse;

use jiff::Timestamp;
use repobs_core::{Branch, Repository, Snapshot, TaskId, counted};

use super::{Block, Page, Section, notes};
use crate::diagnostics::failures;
use crate::words::{self, joined};

/// The number of days for which a session counts as recent. A report lists a session that has been
/// inactive for longer only if it is open or annotated.
const RECENT_DAYS: i64 = 7;

pub(super) fn page(snapshot: &Snapshot, with_notes: bool, now: Timestamp) -> Page {
    let privacy =
        if with_notes { "Private notes are included." } else { "Private notes are left out." };
    let mut sections = vec![attention(snapshot, now)];
    sections.extend(snapshot.repositories.iter().map(|repo| repository(snapshot, repo)));
    sections.push(sessions(snapshot, now));
    sections.extend(notes::section(snapshot, with_notes));
    let summary = format!(
        "{} · {}. {privacy}",
        words::local_time(now, "%Y-%m-%d %H:%M %Z"),
        words::totals(snapshot)
    );
    Page { summary, sections }
}

fn table(
    headers: &'static [&'static str],
    rows: impl Iterator<Item = Vec<String>>,
    when_empty: &str,
) -> Block {
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() { Block::Sentence(when_empty.into()) } else { Block::Table(headers, rows) }
}

fn attention(snapshot: &Snapshot, now: Timestamp) -> Section {
    let rows = snapshot.attention.iter().map(|item| {
        let (name, repo) = words::attention_subject(snapshot, item);
        vec![item.reason.clone(), name, repo, words::ago(item.since, now)]
    });
    let blocks =
        vec![table(&["Reason", "Item", "Repository", "Since"], rows, "Nothing needs attention.")];
    let unfinished = (!snapshot.is_settled)
        .then(|| "repobs was still reading, so this report is incomplete.".to_owned());
    Section {
        title: "Needs attention".into(),
        notices: snapshot.notices.iter().cloned().chain(unfinished).collect(),
        blocks,
    }
}

fn repository(snapshot: &Snapshot, repo: &Repository) -> Section {
    let rows = repo.worktrees.iter().map(|worktree| {
        let branch = repo.branch_of(worktree);
        let about_branch = |words: &dyn Fn(&Branch) -> Option<String>| branch.and_then(words);
        let branch_words = [
            Some(words::checked_out(&worktree.checkout)),
            about_branch(&|branch| Some(words::tracking(branch))),
            about_branch(&|branch| repo.pull_request(branch).map(words::pull_request)),
        ];
        let merge = repo.task_merge(&TaskId::Worktree(worktree.checkout.id.clone()));
        let size = merge.and_then(|merge| merge.size).filter(|size| size.commits > 0);
        let state = branch.map(|branch| words::merge_of(repo, branch));
        let state = state.or(merge.map(|merge| words::merge_state(merge.state)));
        let merge = [state.map(Into::into), size.map(words::size)];
        let removal = worktree.removal.as_ref();
        let removal =
            [Some(words::removal_verdict(removal).into()), removal.map(words::removal_reason)];
        vec![
            worktree.checkout.name.clone(),
            joined(branch_words, " · "),
            words::status(worktree),
            words::evidence::summary(snapshot, repo, &worktree.checkout.id),
            joined(merge, ": "),
            joined(removal, ": "),
        ]
    });
    let mut blocks = vec![table(
        &["Worktree", "Branch", "Status", "Tests and flags", "Merge", "Removal"],
        rows,
        "No worktrees could be listed.",
    )];
    for overlap in repo.overlaps.iter() {
        let [one, other] = overlap
            .worktrees
            .each_ref()
            .map(|id| repo.worktree(id).map(|side| side.checkout.name.clone()).unwrap_or_default());
        let outcome = match repo.conflicts(overlap) {
            Some([]) => "They would merge cleanly.".into(),
            Some(paths) => format!("They would conflict in {}.", words::some_of(paths, 10)),
            None => "Whether they would conflict is not known.".into(),
        };
        blocks.push(Block::Sentence(format!(
            "{one} and {other} both change {}. {outcome}",
            words::some_of(&overlap.paths, 10)
        )));
    }
    let notices = failures(repo).into_iter().map(|(what, error)| format!("{what}: {error}"));
    let stale = repo
        .refs
        .stale_since()
        .map(|at| format!("These values are as of {}.", words::date_time(at)));
    Section { title: repo.name.clone(), notices: notices.chain(stale).collect(), blocks }
}

fn sessions(snapshot: &Snapshot, now: Timestamp) -> Section {
    let is_recent = |at| now.duration_since(at).as_hours() < RECENT_DAYS * 24;
    let (mut listed, older): (Vec<_>, Vec<_>) = snapshot.sessions.iter().partition(|session| {
        session.is_current()
            || session.annotation.updated_at.is_some()
            || session.details.last_activity_at.is_some_and(is_recent)
    });
    listed.sort_by_key(|session| (session.state.kind, Reverse(session.details.last_activity_at)));
    let rows = listed.into_iter().map(|session| {
        vec![
            session.name().to_owned(),
            session.id.provider().name().into(),
            words::place(snapshot, session),
            words::qualified_state(session.state),
            session.details.last_activity_at.map(|at| words::ago(at, now)).unwrap_or_default(),
            session.details.tokens.map(|tokens| words::amount(tokens.total())).unwrap_or_default(),
            notes::marks(&session.annotation),
        ]
    });
    let headers = &["Session", "Agent", "Worktree", "State", "Active", "Tokens", "Review"];
    let mut blocks = vec![table(headers, rows, "No open, recent or annotated sessions.")];
    if !older.is_empty() {
        blocks.push(Block::Sentence(format!(
            "Not listed: {} older than {RECENT_DAYS} days.",
            counted(older.len(), "session")
        )));
    }
    let errors = snapshot.agents.iter().flat_map(|agent| &agent.errors);
    Section {
        title: "Sessions".into(),
        notices: errors.map(|error| format!("Cannot read {error}")).collect(),
        blocks,
    }
}
