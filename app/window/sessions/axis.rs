//! A time axis that folds away the long pauses, so that a week's few busy minutes still show.

use std::cmp::Reverse;
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use crate::words;

const MIN_FOLDED: SignedDuration = SignedDuration::from_mins(20);
/// Or a turn of a few seconds, alone on the axis, would be drawn as long as any other.
const MIN_STRETCH: SignedDuration = SignedDuration::from_mins(1);
const MAX_FOLDS: usize = 11;
/// The share of the width that a fold takes, and the least that a stretch between folds does.
const FOLD_SHARE: f32 = 0.02;
const MIN_SHARE: f32 = 0.04;
/// A narrower stretch has no room for both its day and its time.
const DATED_SHARE: f32 = 0.22;
const TICK_MINUTES: [i64; 10] = [1, 2, 5, 10, 15, 30, 60, 180, 360, 1_440];
/// About this many ticks would fill the whole width.
const TICKS: f32 = 7.0;

/// Places on it run from 0 to 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Axis {
    stretches: Vec<(Range<Timestamp>, Range<f32>)>,
    /// From left to right.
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

    /// A time within a fold or beyond an end gets the nearest place before it, if there is one.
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

    /// Each stretch's start, with its day unless that is today, and round times within a wide one.
    fn label(&self, now: Timestamp) -> Vec<(f32, String)> {
        let mut ticks = Vec::new();
        for (time, room) in &self.stretches {
            let day = words::local_date(time.start);
            let start = match day != words::local_date(now) && room.end - room.start < DATED_SHARE {
                true => words::local_time(time.start, "%b %-d"),
                false => words::activity::moment(time.start, now),
            };
            ticks.push((room.start, start));
            let least = seconds(time) / (TICKS * (room.end - room.start));
            let mut steps = TICK_MINUTES.into_iter().map(|minutes| minutes * 60);
            let step = steps
                .find(|step| *step as f32 >= least)
                .unwrap_or((least as i64 / 86_400 + 1) * 86_400);
            let first = (time.start.as_second().div_euclid(step) + 1) * step;
            let times = (0..).map_while(|count| Timestamp::from_second(first + count * step).ok());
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

/// Never zero, since it divides.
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
}
