//! Lays out the timeline. Each row (a lane) shows one thread: a session, and the sessions that
//! continued it in the same process.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use repobs_core::{Session, SessionId, StoryTurn, TurnOutcome, counted, one_line};

use super::turns;
use super::turns::{Stories, TurnKey};
use crate::window::widgets::content::Mark;
use crate::words;

const MIN_FOLDED: SignedDuration = SignedDuration::from_mins(20);
/// The shortest time that a part of the axis between two collapsed gaps covers, so that a turn of a
/// few seconds looks short.
const MIN_STRETCH: SignedDuration = SignedDuration::from_mins(1);
const MAX_FOLDS: usize = 11;
/// The share of the axis's width that a collapsed idle gap takes.
const FOLD_SHARE: f32 = 0.02;
/// The least share of the axis's width that a part between two collapsed gaps takes.
const MIN_SHARE: f32 = 0.04;
/// The least share of the width at which a stretch of the axis is labelled with both day and time.
const DATED_SHARE: f32 = 0.22;
const TICK_MINUTES: [i64; 10] = [1, 2, 5, 10, 15, 30, 60, 180, 360, 1_440];
/// The approximate number of ticks across the whole width of the axis.
const TICKS: f32 = 7.0;

/// One row of the timeline: a session and those that continued it, with a bar for each turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Lane {
    /// The lane's selected session, or else its newest.
    pub session: SessionId,
    pub title: String,
    pub mark: Mark,
    /// The lane's name for a screen reader.
    pub accessible_name: String,
    pub is_selected: bool,
    /// The part of the axis from the lane's first turn to its last, or to the end of the axis while
    /// its newest session is open.
    pub life: Option<Range<f32>>,
    pub bars: Vec<Bar>,
    /// The points on the axis at which one of the lane's sessions was continued by the next.
    pub breaks: Vec<f32>,
}

/// The bar that stands for one turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub turn: TurnKey,
    pub place: Range<f32>,
    pub waits: Vec<Range<f32>>,
    pub outcome: TurnOutcome,
    pub words: String,
}

/// Groups sessions that continue one another. The input, the groups and their members are newest
/// first.
pub fn threads(sessions: &[Arc<Session>], stories: &Stories) -> Vec<Vec<Arc<Session>>> {
    let mut threads = Vec::<Vec<Arc<Session>>>::new();
    for session in sessions {
        let goes_on_from_it = |later: &Arc<Session>| {
            stories
                .get(&later.id)
                .is_some_and(|story| story.continues.as_ref() == Some(&session.id))
        };
        // A session that another process has resumed runs beside its successor, so it gets its own
        // lane.
        let thread = threads.iter_mut().find(|thread| thread.last().is_some_and(goes_on_from_it));
        match thread.filter(|_| !session.is_current()) {
            Some(thread) => thread.push(session.clone()),
            None => threads.push(vec![session.clone()]),
        }
    }
    threads
}

pub fn lay_out(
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
    let accessible_name = [
        Some(one_line(session.name())),
        Some(words::qualified_state(session.state)),
        (thread.len() > 1).then(|| format!("{} of one process", counted(thread.len(), "session"))),
        stories.contains_key(&session.id).then(|| counted(bars.len(), "turn")),
    ];
    Lane {
        session: session.id.clone(),
        title: one_line(session.name()),
        mark: Mark::of(session.state),
        accessible_name: words::joined(accessible_name, ", "),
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
    let is_waiting = session.state.kind.is_waiting();
    let since =
        session.state.observed_at.filter(|_| is_waiting && turn.outcome == TurnOutcome::Open);
    let waits =
        turn.waits.iter().cloned().chain(since.map(|since| since.max(span.start)..span.end));
    Some(Bar {
        turn: TurnKey { session: session.id.clone(), number },
        place: axis.places(&span),
        waits: waits.map(|wait| axis.places(&wait)).collect(),
        outcome: turn.outcome,
        words: turns::summary(turn, session.state.kind, now),
    })
}

/// The timeline's time axis, with long idle gaps collapsed. Positions on it run from 0 to 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Axis {
    stretches: Vec<(Range<Timestamp>, Range<f32>)>,
    /// The labelled points on the axis, from left to right.
    pub ticks: Vec<(f32, String)>,
}

impl Axis {
    pub fn new(mut busy: Vec<Range<Timestamp>>, now: Timestamp) -> Self {
        busy.sort_by_key(|span| span.start);
        let Some(first) = busy.first() else { return Self::default() };
        let (mut pauses, mut end) = (Vec::new(), first.end);
        for span in &busy {
            if span.start.duration_since(end) >= MIN_FOLDED {
                pauses.push(end..span.start);
            }
            end = end.max(span.end);
        }
        pauses.sort_by_key(|pause| Reverse(pause.end.duration_since(pause.start)));
        pauses.truncate(MAX_FOLDS);
        pauses.sort_by_key(|pause| pause.start);

        let starts = [first.start].into_iter().chain(pauses.iter().map(|pause| pause.end));
        let ends = pauses.iter().map(|pause| pause.start).chain([end]);
        let stretch = |(start, end): (Timestamp, Timestamp)| {
            start..end.max(start.checked_add(MIN_STRETCH).unwrap_or(start))
        };
        let times: Vec<_> = starts.zip(ends).map(stretch).collect();
        let total: f32 = times.iter().map(seconds).sum();
        let spare = 1.0 - FOLD_SHARE * pauses.len() as f32 - MIN_SHARE * times.len() as f32;
        let (mut axis, mut left) = (Self::default(), 0.0);
        for time in times {
            let right = left + MIN_SHARE + spare * seconds(&time) / total;
            axis.stretches.push((time, left..right));
            left = right + FOLD_SHARE;
        }
        axis.ticks = axis.label(now);
        axis
    }

    /// The position of a time on the axis. A time in a collapsed gap or after the end gets the
    /// nearest earlier position, and a time before the start gets 0.
    pub fn place(&self, at: Timestamp) -> f32 {
        let begun = self.stretches.partition_point(|(time, _)| time.start <= at);
        let Some((time, room)) = begun.checked_sub(1).map(|last| &self.stretches[last]) else {
            return 0.0;
        };
        let share = at.duration_since(time.start).as_secs_f32() / seconds(time);
        room.start + share.min(1.0) * (room.end - room.start)
    }

    pub fn places(&self, time: &Range<Timestamp>) -> Range<f32> {
        self.place(time.start)..self.place(time.end)
    }

    pub fn folds(&self) -> impl Iterator<Item = Range<f32>> {
        self.stretches.windows(2).map(|pair| pair[0].1.end..pair[1].1.start)
    }

    /// Makes the axis's labels. Each part between collapsed gaps is labelled at its start, with the
    /// day unless that is today, and a wide part also gets round times.
    fn label(&self, now: Timestamp) -> Vec<(f32, String)> {
        let mut ticks = Vec::new();
        for (time, room) in &self.stretches {
            let day = words::local_date(time.start);
            let start = if day != words::local_date(now) && room.end - room.start < DATED_SHARE {
                words::local_time(time.start, "%b %-d")
            } else {
                words::activity::moment(time.start, now)
            };
            ticks.push((room.start, start));
            let least = seconds(time) / (TICKS * (room.end - room.start));
            let mut steps = TICK_MINUTES.into_iter().map(|minutes| minutes * 60);
            let step = steps
                .find(|step| *step as f32 >= least)
                .unwrap_or((least as i64 / 86_400 + 1) * 86_400);
            let first = (time.start.as_second().div_euclid(step) + 1) * step;
            let times = (0..).map_while(|count| Timestamp::from_second(first + count * step).ok());
            // The start of a stretch says most, so no round time may crowd it out.
            let times =
                times.skip_while(|at| *at < time.end && self.place(*at) < room.start + 0.8 / TICKS);
            for at in times.take_while(|at| *at < time.end) {
                let is_same_day = words::local_date(at) == day;
                ticks.push((
                    self.place(at),
                    words::activity::moment(at, if is_same_day { at } else { now }),
                ));
            }
        }
        ticks
    }
}

/// The length of a span in seconds. It is never zero, because callers divide by it.
fn seconds(time: &Range<Timestamp>) -> f32 {
    time.end.duration_since(time.start).as_secs_f32().max(0.001)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_is_never_further_left_and_a_short_turn_keeps_its_room() {
        let mut rng = fastrand::Rng::with_seed(5);
        let at = |second| Timestamp::from_second(second).unwrap();
        for _ in 0..300 {
            let horizon = 10_i64.pow(rng.u32(1..10));
            let starts: Vec<_> = (0..rng.usize(1..40)).map(|_| rng.i64(0..horizon)).collect();
            let busy = starts.iter().map(|start| at(*start)..at(start + rng.i64(0..600)));
            let axis = Axis::new(busy.collect(), at(horizon));
            let places: Vec<_> =
                (-1..=50).map(|step| axis.place(at(horizon * step / 40))).collect();
            assert!(places.is_sorted() && places[0] >= 0.0 && places[51] <= 1.001, "{axis:?}");
            assert!(
                axis.ticks.len() < 30 && axis.ticks.is_sorted_by_key(|tick| tick.0),
                "{axis:?}"
            );
        }
        let axis = Axis::new(vec![at(0)..at(60), at(900_000)..at(900_060)], at(900_060));
        assert!(axis.places(&(at(0)..at(60))).end > 0.45 && axis.folds().count() == 1);
    }

    #[test]
    fn after_a_gap_a_tick_names_the_time_that_is_drawn_there() {
        let at = |minute: i64| Timestamp::from_second(1_700_000_000 + minute * 60).unwrap();
        let (busy, now) = (vec![at(0)..at(10), at(78)..at(88)], at(88));
        let axis = Axis::new(busy.clone(), now);
        for span in busy {
            let tick = (axis.place(span.start), words::activity::moment(span.start, now));
            assert!(axis.ticks.contains(&tick), "{tick:?} in {axis:?}");
        }
    }
}
