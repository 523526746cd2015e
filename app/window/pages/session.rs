//! What is known of a session, and the page of one that belongs to no task.

use std::sync::Arc;

use repobs_core::*;

use crate::window::sessions::state::SessionsPane;
use crate::window::shell::action::Command;
use crate::window::shell::commands::{add_its_repository, go_to_agent};
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::shell::services::Services;
use crate::window::shell::session_index::starting_order;
use crate::window::widgets::content::{Cell, Mark, Property, Tone};
use crate::words;

/// The page for a selected session that belongs to no task. It also lists the other sessions that
/// worked in the same folder.
#[derive(Default)]
pub struct UnassignedPage {
    pub why: String,
    pub commands: Vec<Command>,
    pub sessions: SessionsPane,
}

impl UnassignedPage {
    pub fn refresh(&mut self, data: &ViewData, services: &mut Services) {
        let Node::Session(id) = &data.state.selection else { return };
        let Some(session) = data.snapshot.session(id) else { return };
        let go = session.is_current().then(|| go_to_agent(session));
        self.commands = add_its_repository(session).into_iter().chain(go).collect();
        self.why = why_unassigned(session);
        let is_beside = |other: &&Arc<Session>| other.details.cwd == session.details.cwd;
        let mut beside: Vec<_> = data.snapshot.sessions.iter().filter(is_beside).cloned().collect();
        beside.sort_by_key(|session| starting_order(session));
        self.sessions.refresh(&beside, Some(id), data, services);
    }
}

/// Describes the evidence for a session's state, as in `Turn completed · inferred from the log · 4m
/// ago`.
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
    let context = details.context.map(words::activity::context);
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
