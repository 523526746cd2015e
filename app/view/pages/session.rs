//! What is known of a session, and the page of one that belongs to no task.

use repobs_core::*;

use crate::view::commands::add_its_repository;
use crate::view::{Block, Cell, Mark, Page, Property, Tone, World};
use crate::words;

pub fn page(session: &Session, world: &World) -> Page {
    Page {
        title: one_line(session.name()),
        summary: Cell::muted(basis(session, world.now)),
        blocks: vec![
            Block::Alert(Tone::Accent, why_unassigned(session), add_its_repository(session)),
            Block::Properties("Evidence", evidence(session, world.now)),
        ],
    }
}

/// `Turn completed · inferred from the log · 4m ago`.
fn basis(session: &Session, now: jiff::Timestamp) -> String {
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
        (Some(repo), _) => {
            format!("It worked in {}, which is not observed.", words::short_path(repo))
        }
        (None, Some(cwd)) => format!(
            "Its last known place is {}, which is gone or in no observed worktree.",
            words::short_path(cwd)
        ),
        (None, None) => "Its log names no folder.".into(),
    }
}

pub fn evidence(session: &Session, now: jiff::Timestamp) -> Vec<Property> {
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
        Some(Property::text("Basis", basis(session, now))),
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
