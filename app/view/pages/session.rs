//! A session's evidence, its worktree and its siblings.

use repobs_core::*;

use super::tables;
use crate::view::commands::add_its_repository;
use crate::view::{Block, Cell, Mark, Model, Property, Tone};
use crate::words;

pub fn page(model: &Model, session: &Session) -> (Cell, Vec<Block>) {
    let worktree = session.worktree.as_ref().and_then(|id| model.snapshot.worktree(id));
    let siblings = model
        .snapshot
        .sessions
        .iter()
        .filter(|other| other.id != session.id && other.worktree == session.worktree);
    let place = match worktree {
        Some((_, worktree)) => {
            tables::worktrees(model, "Worktree", [worktree].into_iter()).or_say("")
        }
        None => Block::Alert(Tone::Accent, why_unassigned(session), add_its_repository(session)),
    };
    let blocks = [
        model.attention_on(&Subject::Session(session.id.clone())),
        Some(Block::Properties("Evidence", properties(session, model.now))),
        Some(place),
        worktree.and_then(|_| {
            tables::sessions(model, "Other sessions here", siblings.map(|other| &**other))
                .unless_empty()
        }),
    ];
    (Cell::muted(evidence(session, model.now)), blocks.into_iter().flatten().collect())
}

/// `Turn completed · inferred from the log · 4m ago`.
pub fn evidence(session: &Session, now: jiff::Timestamp) -> String {
    let state = session.state;
    words::joined(
        [
            Some(state.reason.into()),
            Some(words::basis(state)),
            state.observed_at.map(|at| words::ago(at, now)),
        ],
        " · ",
    )
}

fn why_unassigned(session: &Session) -> String {
    match (&session.unregistered_repository, &session.details.cwd) {
        (Some(repo), _) => format!("It worked in {}, which is not observed.", words::path(repo)),
        (None, Some(cwd)) => format!(
            "Its last known place is {}, which is gone or in no observed worktree.",
            words::path(cwd)
        ),
        (None, None) => "Its log names no folder.".into(),
    }
}

fn properties(session: &Session, now: jiff::Timestamp) -> Vec<Property> {
    let details = &session.details;
    let process = match session.presence {
        Presence::Alive => "A process has the session open",
        Presence::Gone => "No process has the session open",
        Presence::Unknown => "Whether a process has it open cannot be told",
    };
    let when = |at| format!("{}, {}", words::date_time(at), words::ago(at, now));
    let context =
        details.context.map(|context| match context.window.filter(|window| *window > 0) {
            Some(window) => format!(
                "{} of {} tokens ({}%)",
                words::amount(context.used),
                words::amount(window),
                context.used.saturating_mul(100) / window
            ),
            None => format!("{} tokens", words::amount(context.used)),
        });
    let moved = session.changed_since_review.then(|| {
        session
            .drift
            .map_or("Active again".into(), |drift| format!("Active again: {}", drift.words()))
    });
    let properties = [
        Some(Property::new(
            "State",
            Cell::text(words::qualified_state(session.state)).mark(Mark::of(session.state)),
        )),
        Some(Property::text("Process", process)),
        moved.map(|moved| Property::new("Since review", Cell::text(moved).tone(Tone::Warning))),
        details.first_activity_at.map(|at| Property::text("First active", when(at))),
        details.last_activity_at.map(|at| Property::text("Last active", when(at))),
        (details.subagents > 0).then(|| Property::text("Subagents", details.subagents.to_string())),
        details.tokens.map(|tokens| Property::text("Tokens", words::tokens(tokens))),
        context.map(|context| Property::text("Context", context)),
    ];
    properties.into_iter().flatten().collect()
}
