//! Replays logs into a sink on demand, for what is too large or too private to keep in a summary.
//!
//! The sinks are cached in memory, so a log that was replayed before costs only its new records.

use std::io;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::LogId;
use super::events::EventSink;
use super::source::Replay;
use crate::model::Provider;

/// The most memory that one cache holds, apart from the log that it read last.
const MAX_BYTES: usize = 8 << 20;
/// How long a cached log must go unused before it is among the first to be dropped.
const IDLE_AFTER: Duration = Duration::from_mins(30);

/// A sink of type `S` for each log that was recently replayed, within a bound on their memory.
pub(super) struct ReplayCache<S> {
    logs: HashMap<LogId, CachedReplay<S>>,
    /// The sum of the `bytes` of all the logs.
    bytes: usize,
    max_bytes: usize,
    new_sink: fn() -> S,
}

/// One log's entry in a `ReplayCache`: how far the log has been replayed, and the sink that
/// received its events.
struct CachedReplay<S> {
    replay: Box<dyn Replay>,
    sink: S,
    /// An estimate of the memory that this entry holds.
    bytes: usize,
    used_at: Instant,
}

impl<S: EventSink + Default + 'static> Default for ReplayCache<S> {
    fn default() -> Self {
        Self::new(S::default)
    }
}

impl<S: EventSink + 'static> ReplayCache<S> {
    pub fn new(new_sink: fn() -> S) -> Self {
        Self { logs: HashMap::default(), bytes: 0, max_bytes: MAX_BYTES, new_sink }
    }

    /// Brings a log's sink up to date and returns it. If reading fails, the sink still has all the
    /// events before the failure.
    pub fn replay(
        &mut self,
        provider: Provider,
        log: &LogId,
        is_cancelled: &dyn Fn() -> bool,
    ) -> (&S, io::Result<()>) {
        let now = Instant::now();
        let entry = self.logs.entry(log.clone()).or_insert_with(|| CachedReplay {
            replay: (provider.spec().open_replay)(log),
            sink: (self.new_sink)(),
            bytes: 0,
            used_at: now,
        });
        let outcome = entry.replay.advance(&mut entry.sink, is_cancelled);
        self.bytes -= entry.bytes;
        entry.bytes = size_of_val(entry) + entry.replay.memory_bytes() + entry.sink.heap_bytes();
        entry.used_at = now;
        self.bytes += entry.bytes;
        if self.bytes > self.max_bytes {
            self.evict_all_but(log, now);
        }
        (&self.logs[log].sink, outcome)
    }

    /// Drops logs until a quarter of the room is free: idle ones first, and then those that are
    /// quickest to read again for their size. Callers go through the same logs in the same order
    /// each time, so dropping the least recently used would drop each just before it is needed.
    fn evict_all_but(&mut self, kept: &LogId, now: Instant) {
        let mut others: Vec<_> = self.logs.keys().filter(|log| *log != kept).cloned().collect();
        others.sort_by_cached_key(|log| {
            let entry = &self.logs[log];
            (now - entry.used_at < IDLE_AFTER, entry.replay.bytes_read() / entry.bytes as u64)
        });
        for log in others {
            if self.bytes <= self.max_bytes / 4 * 3 {
                break;
            }
            self.bytes -= self.logs.remove(&log).map_or(0, |entry| entry.bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use repobs_fixtures::{Sandbox, claude::ClaudeLog};

    use super::*;
    use crate::agents::events::Event;
    use crate::agents::reducer::Summary;

    #[derive(Default)]
    struct TurnCount(usize);

    impl EventSink for TurnCount {
        fn accept(&mut self, _: Option<Timestamp>, event: &Event, _: &Summary) {
            self.0 += usize::from(matches!(event, Event::TurnStarted));
        }

        fn reset(&mut self) {
            self.0 = 0;
        }

        fn heap_bytes(&self) -> usize {
            10_000
        }
    }

    #[test]
    fn the_cache_stays_within_its_bytes_and_a_dropped_log_is_read_again() {
        let sandbox = Sandbox::new();
        let logs: Vec<_> = (0..30).map(|_| ClaudeLog::new(&sandbox, "/code")).collect();
        let mut cache = ReplayCache::<TurnCount> { max_bytes: 100_000, ..Default::default() };
        for turns in 1..4 {
            for log in &logs {
                let id = LogId::of_file(log.turn().path.as_path().into());
                let (count, outcome) = cache.replay(Provider::Claude, &id, &|| false);
                assert_eq!((count.0, outcome.ok()), (turns, Some(())));
                assert!(cache.bytes <= 100_000 && cache.logs.len() < 10);
            }
        }
        assert!(cache.logs.len() > 3);
    }
}
