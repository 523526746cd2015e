//! A subagent or an old fork starts with a copy of its parent's history, which is not its own work.

use serde::{Deserialize, Serialize};

use super::record::{Payload, Record};
use crate::model::Tokens;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum CopiedHistory {
    #[default]
    Nothing,
    BeforeOrdinal(u64),
    /// Nothing marks where the copy ends, so each turn is judged by its id.
    LeadingTurns(LeadingTurns),
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct LeadingTurns {
    /// The millisecond in the thread's own id.
    created_at: Option<u64>,
    is_in_copy: bool,
    has_later_turn: bool,
    /// A digest of each turn since the last sure copy, with its tokens. Only the parent's file
    /// can tell whether the first of them are copies too.
    turns: Vec<(u64, Option<Tokens>)>,
}

/// What is left of a file's turns once those that its parent has are set aside.
#[derive(Default)]
pub(super) struct OwnTurns {
    pub tokens: Option<Tokens>,
    pub are_all_copies: bool,
    /// Digests of the turns set aside, sorted.
    pub copies: Vec<u64>,
}

impl CopiedHistory {
    pub fn after_header(header: &Payload) -> Self {
        let names_parent = header.parent.plain().or(header.forked_from.plain()).is_some();
        match header.own_history_from {
            Some(ordinal) => Self::BeforeOrdinal(ordinal),
            // A review copies nothing, yet shares its turn's id with its parent.
            None if names_parent && !header.has_history_base && !header.is_review => {
                Self::leading_turns(header.id.plain())
            }
            None => Self::Nothing,
        }
    }

    /// Another thread's header opens a copy of its history.
    pub fn add_foreign_header(&mut self, thread: &str) {
        if *self == Self::Nothing {
            *self = Self::leading_turns(Some(thread));
        }
        if let Self::LeadingTurns(leading) = self {
            leading.is_in_copy |= leading.turns.is_empty();
        }
    }

    /// Returns whether the turn is surely a copy, and with it everything before it.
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

    /// Where the present turn's tokens are kept, if it may yet prove to be a copy.
    pub fn tokens_in_doubt(&mut self) -> Option<&mut Option<Tokens>> {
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

/// The time in a UUIDv7. What follows it is random, so whole ids have no order.
fn millisecond_in(id: &str) -> Option<u64> {
    let mut groups = id.split('-');
    let (high, low, version) = (groups.next()?, groups.next()?, groups.next()?);
    if high.len() != 8 || low.len() != 4 || !version.starts_with('7') {
        return None;
    }
    Some(u64::from_str_radix(high, 16).ok()? << 16 | u64::from_str_radix(low, 16).ok()?)
}
