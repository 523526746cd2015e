//! The times at which repobs first saw things that have no usable time of their own. They are
//! cached, so they outlive a restart.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::SessionId;

/// When repobs first saw each attention item, and each time in a log that lay in the future.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FirstSeen {
    /// When each attention item first appeared, by its key.
    items: BTreeMap<String, Timestamp>,
    /// For each session, the log times that lay in the future, each with when it was first read.
    future: BTreeMap<SessionId, BTreeMap<Timestamp, Timestamp>>,
}

impl FirstSeen {
    pub(super) fn item(&mut self, key: String, now: Timestamp) -> Timestamp {
        *self.items.entry(key).or_insert(now)
    }

    /// Replaces each time that lies in the future by the moment at which it was first read. A wrong
    /// clock would otherwise hide all later activity.
    pub(super) fn plausible<const N: usize>(
        &mut self,
        id: &SessionId,
        times: [Option<Timestamp>; N],
        now: Timestamp,
    ) -> [Option<Timestamp>; N] {
        let (before, mut kept) = (self.future.remove(id).unwrap_or_default(), BTreeMap::new());
        let times = times.map(|at| {
            let at = at?;
            let seen_at = before.get(&at).copied().or((at > now).then_some(now));
            kept.extend(seen_at.map(|seen_at| (at, seen_at)));
            seen_at.or(Some(at))
        });
        if !kept.is_empty() {
            self.future.insert(id.clone(), kept);
        }
        times
    }

    pub(super) fn keep_only(
        &mut self,
        is_item: impl Fn(&str) -> bool,
        is_session: impl Fn(&SessionId) -> bool,
    ) {
        self.items.retain(|key, _| is_item(key));
        self.future.retain(|id, _| is_session(id));
    }
}
