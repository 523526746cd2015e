//! Where an agent's records come from.
//!
//! A log is the series of records of one session or subagent. A [`Source`] keeps a summary of every
//! log up to date, and a [`Replay`] sends one log's events to a sink on demand. Neither assumes a
//! format. [`log_files`] implements both for logs that are files. An agent that keeps a
//! database implements them itself, and reads it through [`sqlite`].

pub(super) mod files;
pub(super) mod json;
pub(super) mod jsonl;
mod line_buffer;
pub(super) mod log_files;
mod scanning;
pub(super) mod sqlite;
mod zstd;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::events::EventSink;
use super::{Reading, ScanRequest};
use crate::cache::CacheFile;

/// The shortest time between two writes of a cache, while the unsaved changes could be read from
/// the logs again.
pub(super) const SAVE_INTERVAL: std::time::Duration = std::time::Duration::from_secs(60);

/// The path of a file that holds a log.
pub(super) type LogPath = Arc<Path>;

/// All the logs of one agent, each with its summary. The agent's module reads the summaries
/// through the methods of the implementing type.
pub(super) trait Source: Send {
    /// Starts from what the cache holds, without reading any log.
    fn open(cache: CacheFile) -> Self;

    /// Finds the logs that changed and decodes what is new in them. It may stop once `out_of_time`
    /// returns true, and the next call then goes on with the rest.
    fn refresh(
        &mut self,
        request: &ScanRequest,
        focus: &Focus,
        out_of_time: &dyn Fn() -> bool,
    ) -> OtherChanges;

    /// Fills in the reading's errors, progress and health. `is_live` is as in [`Focus`].
    fn describe(&self, is_live: &dyn Fn(&Path) -> bool, reading: &mut Reading);

    /// Writes the summaries to the cache, if enough has changed since it last did.
    fn save_if_due(&mut self, now: Timestamp);
}

/// Tells a source where changes are most likely, so that it need not look everywhere.
pub(super) struct Focus<'a> {
    /// The logs of open sessions, which are checked in every scan.
    pub followed: &'a [&'a LogPath],
    /// Whether a process appeared for a session that has no known log yet.
    pub expects_new_log: bool,
    /// Tells whether a process may have a log open. Such logs are read first.
    pub is_live: &'a dyn Fn(&Path) -> bool,
}

/// The changes that a source noticed in files other than logs, which the agent's module handles.
#[derive(Default)]
pub(super) struct OtherChanges {
    /// Files that the watcher reported and that are not logs.
    pub paths: Vec<PathBuf>,
    /// Whether this scan checked every log, so that the other files should all be checked too.
    pub was_thorough: bool,
}

/// A position in one log, from which its further events can be sent to a sink.
pub(super) trait Replay: Send {
    /// Sends the events that the sink has not had yet. If earlier records changed, it resets the
    /// sink and sends them all. It may stop early once `is_cancelled` returns true.
    fn advance(
        &mut self,
        sink: &mut (dyn EventSink + 'static),
        is_cancelled: &dyn Fn() -> bool,
    ) -> io::Result<()>;

    /// Returns how many bytes of the log have been read. They would have to be read again if this
    /// replay were dropped.
    fn bytes_read(&self) -> u64;

    /// Estimates the memory that the replay holds.
    fn memory_bytes(&self) -> usize;
}

/// Estimates a value's memory. Maps and strings take about twice their serialised size.
pub(super) fn heap_bytes_of(value: &impl serde::Serialize) -> usize {
    2 * postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).unwrap_or(0)
}
