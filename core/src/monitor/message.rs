//! What the driver's loop is told, from any thread.

use std::collections::BTreeSet;

use super::Request;
use super::any_job::{AnyJob, Completion};
use super::job::Key;
use super::schedule::Run;
use super::watch::WatchEvent;
use crate::store::UserData;

#[expect(clippy::large_enum_variant, reason = "nearly every message is an event")]
pub(super) enum Message {
    Event(Event),
    /// The watcher has marks to collect.
    Touched,
    Stop,
}

pub(super) enum Event {
    User(UserData),
    StoreError(Option<String>),
    Finished(Run, Completion),
    /// No thread could be had for it.
    Unstarted(Run, String),
    Touched(BTreeSet<WatchEvent>),
    Request(Request),
    PendingQuery(PendingQuery),
    Withdrawn(u64),
}

/// A question as the planner holds it.
pub(super) struct PendingQuery {
    pub any_job: Box<dyn AnyJob>,
    pub rereads: Vec<Key>,
}
