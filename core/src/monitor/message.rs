//! What the driver's loop is told, from any thread.

use std::collections::BTreeSet;

use super::Request;
use super::assignment::{Assignment, Filing};
use super::job::Key;
use super::schedule::Run;
use super::watch::Touch;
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
    Finished(Run, Filing),
    /// No thread could be had for it.
    Unstarted(Run, String),
    Touched(BTreeSet<Touch>),
    Request(Request),
    Asked(Asked),
    Withdrawn(u64),
}

/// A question as the planner holds it.
pub(super) struct Asked {
    pub assignment: Box<dyn Assignment>,
    pub rereads: Vec<Key>,
}
