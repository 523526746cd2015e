//! The tokens that one log's replies spent, and the account's usage limits as the log last saw
//! them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::is_future;
use crate::model::{Provider, Tokens, UsageLimit};

const MAX_LIMITS: usize = 32;
/// The most bytes that one packed reply can take: an id, and four numbers of up to ten bytes.
const MAX_PACKED_BYTES: usize = 48;

/// The tokens spent in one log.
///
/// The tokens of each reply that has an id are kept separately, because a fork may prove to share
/// the reply and it must then count only once. A history can hold millions, so they are packed at
/// about 16 bytes each.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Usage {
    /// The sum of the token reports that give no reply's id, or none if there was no such report.
    pub unnamed: Option<Tokens>,
    /// The id and tokens of each reply before `last`, in the log's order, serialised with postcard.
    packed: Vec<u8>,
    /// The id and tokens of the newest reply, which the next report of tokens is likely to repeat.
    last: Option<(u64, Tokens)>,
    /// How many replies `packed` and `last` hold together.
    count: u64,
}

impl Usage {
    /// Counts the replies that have an id. One that is reported again after another reply counts
    /// again.
    pub fn reply_count(&self) -> u64 {
        self.count
    }

    /// Returns the id and tokens of each reply that has an id, once each and sorted by id.
    pub fn replies(&self) -> Vec<(u64, Tokens)> {
        let mut replies = Vec::with_capacity(self.count as usize);
        let mut rest = &self.packed[..];
        while let Ok(((id, tokens), after)) = postcard::take_from_bytes(rest) {
            replies.push((u64::from_le_bytes(id), tokens));
            rest = after;
        }
        replies.extend(self.last);
        replies.sort_unstable_by_key(|(id, _)| *id);
        replies.dedup_by(|(id, tokens), (kept_id, kept)| {
            if id == kept_id {
                *kept = Tokens::combine(*kept, *tokens, u64::max);
            }
            id == kept_id
        });
        replies
    }

    pub(super) fn add(&mut self, reply: Option<u64>, tokens: Tokens) {
        let Some(id) = reply else {
            *self.unnamed.get_or_insert_default() += tokens;
            return;
        };
        if let Some((last_id, last)) = &mut self.last
            && *last_id == id
        {
            *last = last.combine(tokens, u64::max);
            return;
        }
        self.count += 1;
        if let Some((id, tokens)) = self.last.replace((id, tokens)) {
            self.pack(id, tokens);
        }
    }

    fn pack(&mut self, id: u64, tokens: Tokens) {
        let mut buffer = [0; MAX_PACKED_BYTES];
        let bytes = postcard::to_slice(&(id.to_le_bytes(), tokens), &mut buffer)
            .expect("the buffer holds the largest reply");
        // Growing by an eighth, where `Vec` would double, leaves little unused.
        if self.packed.capacity() - self.packed.len() < bytes.len() {
            self.packed.reserve_exact(self.packed.len() / 8 + 2 * MAX_PACKED_BYTES);
        }
        self.packed.extend_from_slice(bytes);
    }
}

/// How much of one usage limit was spent at one time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct LimitReading {
    /// The agent's name for the limit. Together with `window_minutes` it identifies the limit.
    pub name: String,
    pub window_minutes: Option<u64>,
    pub used_percent: f64,
    pub resets_at: Option<Timestamp>,
    pub observed_at: Timestamp,
}

/// The last reading of each usage limit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Limits(Vec<LimitReading>);

impl Limits {
    /// Takes the readings of another log that are newer. It skips those dated in the future,
    /// which no true reading would ever replace.
    pub fn merge(&mut self, other: &Self, now: Timestamp) {
        for reading in &other.0 {
            let known = self.position(reading).map(|index| self.0[index].observed_at);
            if !is_future(reading.observed_at, now) && known <= Some(reading.observed_at) {
                self.add(reading.clone());
            }
        }
    }

    /// Returns the limits sorted by name, with the shortest window first.
    pub fn sorted(&self, provider: Provider) -> Vec<UsageLimit> {
        let limit = |reading: &LimitReading| UsageLimit {
            provider,
            name: reading.name.clone(),
            window_minutes: reading.window_minutes,
            used_percent: reading.used_percent,
            resets_at: reading.resets_at,
            observed_at: reading.observed_at,
        };
        let mut limits: Vec<_> = self.0.iter().map(limit).collect();
        limits.sort_by(|a, b| (&a.name, a.window_minutes).cmp(&(&b.name, b.window_minutes)));
        limits
    }

    pub(super) fn add(&mut self, reading: LimitReading) {
        if let Some(index) = self.position(&reading) {
            self.0[index] = reading;
        } else if self.0.len() < MAX_LIMITS {
            self.0.push(reading);
        }
    }

    fn position(&self, reading: &LimitReading) -> Option<usize> {
        self.0.iter().position(|known| {
            known.name == reading.name && known.window_minutes == reading.window_minutes
        })
    }
}
