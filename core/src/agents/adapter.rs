//! What the reader asks of each agent's adapter.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Reading;
use super::listing::Layout;
use super::logs::{Logs, Summary};
use super::roster::Assembled;
use crate::model::SessionId;

/// An adapter remembers which sessions a change has outdated, until it is asked to assemble them.
pub(super) trait Adapter: Send {
    type Log: Summary + Send;

    const LAYOUT: Layout;

    /// Looks at whatever tells which sessions are open.
    fn probe(&mut self, roots: &[PathBuf]) -> Probed;

    /// Takes note of a change to a file that is no log.
    fn notice(&mut self, _path: &Path) {}

    /// Looks at the small files beside the logs that no probe covers.
    fn poll_everything(&mut self) {}

    /// Whether the log belongs to a session that a process may have open.
    fn is_live(&self, log: &Path) -> bool;

    /// Each session that is outdated, with none for one that is no more.
    fn assemble(
        &mut self,
        logs: &mut Logs<Self::Log>,
        now: Timestamp,
    ) -> Vec<(SessionId, Option<Assembled>)>;

    fn describe(&self, logs: &Logs<Self::Log>, reading: &mut Reading);
}

pub(super) struct Probed {
    /// A process changed that has no known log, so one may have appeared.
    pub expects_new_log: bool,
}

/// What a probe found to have changed.
#[derive(Default)]
pub(super) struct Changes {
    pub sessions: Vec<SessionId>,
    pub touches_everything: bool,
}

/// The entries of either map that the other lacks, or has another value for.
pub(super) fn differing<'a, K: Ord, V: PartialEq>(
    one: &'a BTreeMap<K, V>,
    other: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, &'a V)> {
    [(one, other), (other, one)].into_iter().flat_map(|(one, other)| {
        one.iter().filter(move |(key, value)| other.get(key) != Some(value))
    })
}
