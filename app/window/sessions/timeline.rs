//! One lane for each thread of work: a session, and any that its process went on with.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use repobs_core::{Session, SessionId, StateKind, StoryTurn, TurnOutcome, counted, one_line};

use super::axis::Axis;
use super::state::Stories;
use super::turns;
use crate::window::shell::pane_actions::TurnKey;
use crate::window::widgets::content::Mark;
use crate::words;

#[derive(Clone, Debug, PartialEq)]
pub struct Lane {
    /// The selected one of its sessions, or else the newest.
    pub session: SessionId,
    pub title: String,
    pub mark: Mark,
    /// For a screen reader.
    pub spoken: String,
    pub is_selected: bool,
    /// From its first turn to its last, or to the end while it is open.
    pub life: Option<Range<f32>>,
    pub bars: Vec<Bar>,
    /// Where one of its sessions gave way to the next.
    pub breaks: Vec<f32>,
}

/// A turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub turn: TurnKey,
    pub place: Range<f32>,
    pub waits: Vec<Range<f32>>,
    pub outcome: TurnOutcome,
    pub words: String,
}

/// `sessions` are newest first, and so are the threads and the sessions in each.
pub(super) fn threads(sessions: &[Arc<Session>], stories: &Stories) -> Vec<Vec<Arc<Session>>> {
    let mut threads = Vec::<Vec<Arc<Session>>>::new();
    for session in sessions {
        let goes_on_from_it = |later: &Arc<Session>| {
            stories
                .get(&later.id)
                .is_some_and(|story| story.continues.as_ref() == Some(&session.id))
        };
        // One that another process has taken up again is at work beside its successor.
        let thread = threads.iter_mut().find(|thread| thread.last().is_some_and(goes_on_from_it));
        match thread.filter(|_| !session.is_current()) {
            Some(thread) => thread.push(session.clone()),
            None => threads.push(vec![session.clone()]),
        }
    }
    threads
}

pub(super) fn draw(
    threads: &[Vec<Arc<Session>>],
    selected: Option<&SessionId>,
    stories: &Stories,
    now: Timestamp,
) -> (Vec<Lane>, Axis) {
    let turns = threads.iter().flatten().flat_map(|session| turns_of(session, stories));
    let axis = Axis::new(turns.filter_map(|turn| turn.span(now)).collect(), now);
    let lanes = threads.iter().map(|thread| lane(thread, selected, stories, &axis, now)).collect();
    (lanes, axis)
}

fn turns_of<'a>(session: &Session, stories: &'a Stories) -> &'a [StoryTurn] {
    stories.get(&session.id).map_or(&[], |story| &story.turns)
}

fn lane(
    thread: &[Arc<Session>],
    selected: Option<&SessionId>,
    stories: &Stories,
    axis: &Axis,
    now: Timestamp,
) -> Lane {
    let (mut bars, mut breaks) = (Vec::<Bar>::new(), Vec::new());
    for session in thread.iter().rev() {
        let own = turns_of(session, stories).iter().enumerate();
        let own: Vec<_> =
            own.filter_map(|(number, turn)| bar(session, number, turn, axis, now)).collect();
        if let Some(before) = bars.last() {
            breaks
                .push((before.place.end + own.first().map_or(1.0, |next| next.place.start)) / 2.0);
        }
        bars.extend(own);
    }
    let chosen = thread.iter().find(|session| Some(&session.id) == selected);
    let (session, is_open) = (chosen.unwrap_or(&thread[0]), thread[0].is_current());
    let ends = bars.first().zip(bars.last());
    let spoken = [
        Some(one_line(session.name())),
        Some(words::qualified_state(session.state)),
        (thread.len() > 1).then(|| format!("{} of one process", counted(thread.len(), "session"))),
        stories.contains_key(&session.id).then(|| counted(bars.len(), "turn")),
    ];
    Lane {
        session: session.id.clone(),
        title: one_line(session.name()),
        mark: Mark::of(session.state),
        spoken: words::joined(spoken, ", "),
        is_selected: chosen.is_some(),
        life: ends
            .map(|(first, last)| first.place.start..if is_open { 1.0 } else { last.place.end }),
        bars,
        breaks,
    }
}

fn bar(
    session: &Session,
    number: usize,
    turn: &StoryTurn,
    axis: &Axis,
    now: Timestamp,
) -> Option<Bar> {
    let span = turn.span(now)?;
    // The log times a wait only once it is over.
    let is_waiting =
        matches!(session.state.kind, StateKind::WaitingApproval | StateKind::WaitingUser);
    let since =
        session.state.observed_at.filter(|_| is_waiting && turn.outcome == TurnOutcome::Open);
    let waits =
        turn.waits.iter().cloned().chain(since.map(|since| since.max(span.start)..span.end));
    Some(Bar {
        turn: TurnKey { session: session.id.clone(), number },
        place: axis.places(&span),
        waits: waits.map(|wait| axis.places(&wait)).collect(),
        outcome: turn.outcome,
        words: turns::summary(turn, now),
    })
}
