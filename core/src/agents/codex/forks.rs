//! Finds the turns that a rollout copied from its parent. A subagent or an old fork starts with a
//! copy of its parent's history, which must not count as its own work.

use serde::{Deserialize, Serialize};

use super::record::{Payload, Record};
use crate::model::Tokens;

/// Which records at the start of a Codex log are a copy of the parent thread's history.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum CopiedHistory {
    #[default]
    Nothing,
    /// The records whose `ordinal` is below this one are copies, as the log's header says.
    BeforeOrdinal(u64),
    /// The rollout may start with copied turns. Nothing marks where the copy ends, so each turn is
    /// judged by the time in its id.
    LeadingTurns(LeadingTurns),
}

/// Tracks which of a log's first turns are copies of its parent's, when the log does not mark where
/// the copy ends.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct LeadingTurns {
    /// When the thread was created, in milliseconds since 1970, as encoded in its id.
    created_at: Option<u64>,
    is_in_copy: bool,
    has_later_turn: bool,
    /// The id digest and the tokens of each turn since the last one that was certainly a copy. Only
    /// the parent's rollout can tell whether the first few of these are copies too.
    turns: Vec<(u64, Option<Tokens>)>,
}

/// The result of comparing a log's first turns with its parent's: which of them are copies, and the
/// tokens that the others spent.
#[derive(Default)]
pub(super) struct OwnTurns {
    pub tokens: Option<Tokens>,
    pub are_all_copies: bool,
    /// The sorted digests of the ids of the turns that the parent's log also has.
    pub copies: Vec<u64>,
}

impl CopiedHistory {
    pub fn after_header(header: &Payload) -> Self {
        let names_parent = header.parent.plain().or(header.forked_from.plain()).is_some();
        match header.own_history_from {
            Some(ordinal) => Self::BeforeOrdinal(ordinal),
            // The thread of a code review copies nothing, yet shares its turn's id with its parent.
            None if names_parent && !header.has_history_base && !header.is_review => {
                Self::leading_turns(header.id.plain())
            }
            None => Self::Nothing,
        }
    }

    /// Records that the rollout holds the header of another thread, which starts a copy of that
    /// thread's history.
    pub fn add_foreign_header(&mut self, thread: &str) {
        if *self == Self::Nothing {
            *self = Self::leading_turns(Some(thread));
        }
        if let Self::LeadingTurns(leading) = self {
            leading.is_in_copy |= leading.turns.is_empty();
        }
    }

    /// Records the start of a turn. Returns whether the turn is certainly a copy of a parent's
    /// turn, in which case everything before it is a copy too.
    pub fn begin_turn(&mut self, start: &Payload) -> bool {
        let Self::LeadingTurns(leading) = self else { return false };
        let began_at = start.turn.plain().and_then(millisecond_in);
        // A start is logged in whole seconds.
        let end_of_second = |second: u64| second.saturating_mul(1_000).saturating_add(999);
        let began_by = began_at.or(start.started_at.map(end_of_second));
        let is_older = began_by.zip(leading.created_at).is_some_and(|(turn, thread)| turn < thread);
        leading.is_in_copy = is_older && !leading.has_later_turn;
        if leading.is_in_copy {
            leading.turns.clear();
        } else {
            leading.has_later_turn |= began_at > leading.created_at;
            leading.turns.push((start.turn.digest(), None));
        }
        leading.is_in_copy
    }

    pub fn covers(&self, record: &Record) -> bool {
        match self {
            Self::Nothing => false,
            Self::BeforeOrdinal(first) => record.ordinal.is_some_and(|ordinal| ordinal < *first),
            Self::LeadingTurns(leading) => leading.is_in_copy,
        }
    }

    /// Returns the counter for the current turn's tokens, if that turn may yet prove to be a copy.
    pub fn unconfirmed_tokens(&mut self) -> Option<&mut Option<Tokens>> {
        let Self::LeadingTurns(leading) = self else { return None };
        leading.turns.last_mut().map(|(_, tokens)| tokens)
    }

    pub fn own_turns(&self, parent_has: impl Fn(u64) -> bool) -> OwnTurns {
        let Self::LeadingTurns(LeadingTurns { turns, .. }) = self else {
            return OwnTurns::default();
        };
        let copies = turns.iter().take_while(|(turn, _)| parent_has(*turn)).count();
        let mut own = OwnTurns {
            tokens: None,
            are_all_copies: copies > 0 && copies == turns.len(),
            copies: turns[..copies].iter().map(|(turn, _)| *turn).collect(),
        };
        own.copies.sort_unstable();
        for spent in turns[copies..].iter().filter_map(|(_, tokens)| *tokens) {
            *own.tokens.get_or_insert_default() += spent;
        }
        own
    }

    fn leading_turns(thread: Option<&str>) -> Self {
        let created_at = thread.and_then(millisecond_in);
        Self::LeadingTurns(LeadingTurns { created_at, ..LeadingTurns::default() })
    }
}

/// Returns the creation time in a UUIDv7, in milliseconds. The rest of the id is random, so whole
/// ids cannot be compared to find which is older.
fn millisecond_in(id: &str) -> Option<u64> {
    let mut groups = id.split('-');
    let (high, low, version) = (groups.next()?, groups.next()?, groups.next()?);
    if high.len() != 8 || low.len() != 4 || !version.starts_with('7') {
        return None;
    }
    Some(u64::from_str_radix(high, 16).ok()? << 16 | u64::from_str_radix(low, 16).ok()?)
}
