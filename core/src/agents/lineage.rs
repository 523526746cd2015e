//! Which session goes on from which. `/clear` starts a new one, and neither log names the other.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::Evidence;
use crate::model::SessionId;

/// How far apart two logs may time the same `/clear`.
const SLACK: SignedDuration = SignedDuration::from_secs(2);

impl Evidence {
    /// The latest of `others` that its process worked on before it.
    pub fn predecessor<'a>(&self, others: &'a [Arc<Self>]) -> Option<&'a SessionId> {
        let began = |session: &Self| session.details.first_activity_at.unwrap_or(Timestamp::MAX);
        let earlier = others.iter().filter(|other| began(other) < began(self));
        let last = earlier.filter(|other| self.follows(other)).max_by_key(|other| began(other));
        last.map(|other| &other.id)
    }

    fn follows(&self, earlier: &Self) -> bool {
        let (own, other) = (&self.lineage, &earlier.lineage);
        let is_same_moment = (own.cleared_at.zip(other.left_at))
            .is_some_and(|(cleared, left)| cleared.duration_since(left).abs() <= SLACK);
        other.continued_in.as_ref() == Some(&self.id)
            || own.processes.iter().any(|process| other.processes.contains(process))
            || (is_same_moment && self.details.cwd == earlier.details.cwd)
    }
}
