//! The times in a log. Records are not written in order, and a wrong clock can date one far ahead.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// How far neighbouring records can be out of order before a wrong clock is assumed.
const DISORDER_MILLISECONDS: i64 = 10_000;
/// How far in the future a record's time may lie and still be believed. A record can be written
/// after the scan that reads it began, or by a clock that is a little ahead.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(10);

/// Whether `at` lies so far after `now` that only a wrong clock can have given it.
pub(crate) fn is_future(at: Timestamp, now: Timestamp) -> bool {
    at.duration_since(now) >= CLOCK_SLACK
}

/// The span of a series of record times, kept in a way that one wrong time cannot spoil.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::agents) struct Times(Option<TimeBounds>);

/// The few times that `Times` keeps of a series of records, in milliseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct TimeBounds {
    least: i64,
    greatest: i64,
    /// The latest time since the log's times last jumped far backwards.
    reached: i64,
    /// The value of `reached` before the last jump forwards that a wrong clock could have caused.
    before_jump: i64,
}

impl Times {
    pub fn include(&mut self, at: Option<Timestamp>) {
        let Some(at) = at.map(Timestamp::as_millisecond) else { return };
        let first = TimeBounds { least: at, greatest: at, reached: at, before_jump: at };
        let times = self.0.get_or_insert(first);
        times.least = times.least.min(at);
        times.greatest = times.greatest.max(at);
        if SignedDuration::from_millis(at - times.reached) >= CLOCK_SLACK {
            times.before_jump = times.reached;
        }
        if at > times.reached || times.reached - at > DISORDER_MILLISECONDS {
            times.reached = at;
        }
    }

    pub fn first(self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.0?.least).ok()
    }

    /// Returns the time of the newest record, ignoring the times before the last large jump
    /// backwards.
    pub fn last(self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.0?.reached).ok()
    }

    /// Returns the latest recorded time that does not lie in the future.
    fn last_by(self, now: Timestamp) -> Option<Timestamp> {
        let times = self.0?;
        [times.greatest, times.reached, times.before_jump, times.least]
            .into_iter()
            .filter_map(|at| Timestamp::from_millisecond(at).ok())
            .find(|at| !is_future(*at, now))
    }
}

/// Returns the times of the first and the last activity in a session's logs. The last is a future
/// time only if every record has one.
pub(in crate::agents) fn activity_span(
    logs: &[Times],
    now: Timestamp,
) -> (Option<Timestamp>, Option<Timestamp>) {
    let first = logs.iter().filter_map(|times| times.first()).min();
    let last = logs.iter().filter_map(|times| times.last_by(now)).max();
    (first, last.or_else(|| logs.iter().filter_map(|times| times.last()).max()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_clock_does_not_hold_the_time_in_the_future() {
        const DAY: i64 = 86_400;
        let at = |second| Timestamp::from_second(second).ok();
        // Each record's second, what `last` returns, and the last activity as of second 9,000.
        let cases: [(&[i64], i64, i64); 6] = [
            (&[100, 105, 103], 105, 105),
            (&[100, 8_000, 4_000], 4_000, 8_000),
            (&[100, DAY, 200], 200, 200),
            (&[DAY, 100, 200], 200, 200),
            (&[100, 200, DAY, DAY + 1], DAY + 1, 200),
            (&[DAY, DAY + 1], DAY + 1, DAY + 1),
        ];
        for (seconds, reached, last) in cases {
            let mut times = Times::default();
            for second in seconds {
                times.include(at(*second));
            }
            let found = (times.last(), activity_span(&[times], at(9_000).unwrap()).1);
            assert_eq!(found, (at(reached), at(last)), "{seconds:?}");
        }
    }
}
