//! Older forks and resumes copy replies without a mark. Each counts for the oldest file with it.

use std::collections::hash_map::Entry;
use std::path::Path;
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::Transcript;
use crate::agents::logs::{Log, LogPath};
use crate::model::Tokens;

/// An index into the accounts, which is a quarter the size of a path.
type Number = u32;

struct Account {
    path: LogPath,
    /// The first record, whether it looks forked, the file's creation, and its number of
    /// replies: least is oldest.
    age: (Option<Timestamp>, bool, Option<SystemTime>, usize),
    /// Sorted.
    replies: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Ledger {
    accounts: Vec<Account>,
    numbers: HashMap<LogPath, Number>,
    /// The oldest file with each reply.
    holders: HashMap<u64, Number>,
    /// The other files with it, for a reply that has any.
    copies: HashMap<u64, Vec<Number>>,
}

impl Ledger {
    /// Takes a log's present replies. Returns the logs that gained or lost one to another.
    pub fn update(&mut self, path: &LogPath, log: Option<&Log<Transcript>>) -> Vec<LogPath> {
        let transcript = log.and_then(Log::summary);
        let replies: Vec<_> = transcript.iter().flat_map(|own| own.usage.keys()).copied().collect();
        if replies.is_empty() && !self.numbers.contains_key(path) {
            return Vec::new();
        }
        let number = self.number(path);
        let account = &mut self.accounts[number as usize];
        let first = transcript.and_then(|transcript| transcript.activity.first());
        let looks_forked = transcript.is_some_and(|transcript| transcript.looks_forked);
        account.age = (first, looks_forked, log.and_then(|log| log.stamp.created), replies.len());
        let mut before = std::mem::take(&mut account.replies).into_iter().peekable();

        let mut moved = HashSet::default();
        for &reply in &replies {
            while let Some(lost) = before.next_if(|known| *known < reply) {
                self.withdraw(lost, number, &mut moved);
            }
            if before.next_if_eq(&reply).is_none() {
                match self.holders.entry(reply) {
                    Entry::Vacant(entry) => _ = entry.insert(number),
                    Entry::Occupied(_) => self.copies.entry(reply).or_default().push(number),
                }
            }
            self.choose_holder(reply, &mut moved);
        }
        for lost in before {
            self.withdraw(lost, number, &mut moved);
        }
        self.accounts[number as usize].replies = replies;
        moved.into_iter().map(|number| self.accounts[number as usize].path.clone()).collect()
    }

    /// The tokens of the replies that count for this log. None if it has no reply at all.
    pub fn spent(&self, path: &Path, transcript: &Transcript) -> Option<Tokens> {
        let number = self.numbers.get(path).filter(|_| !transcript.usage.is_empty())?;
        let mut total = Tokens::default();
        for (reply, usage) in &transcript.usage {
            if !self.copies.contains_key(reply) || self.holders.get(reply) == Some(number) {
                total += *usage;
            }
        }
        Some(total)
    }

    /// The log's replies that count for another, sorted.
    pub fn copies(&self, path: &Path, transcript: &Transcript) -> Vec<u64> {
        let number = self.numbers.get(path);
        let is_copy =
            |reply: &u64| self.copies.contains_key(reply) && self.holders.get(reply) != number;
        transcript.usage.keys().copied().filter(is_copy).collect()
    }

    fn number(&mut self, path: &LogPath) -> Number {
        *self.numbers.entry(path.clone()).or_insert_with(|| {
            let account =
                Account { path: path.clone(), age: Default::default(), replies: Vec::new() };
            self.accounts.push(account);
            self.accounts.len() as Number - 1
        })
    }

    fn withdraw(&mut self, reply: u64, number: Number, moved: &mut HashSet<Number>) {
        let mut others = self.copies.remove(&reply).unwrap_or_default();
        others.retain(|other| *other != number);
        if self.holders.get(&reply) == Some(&number) {
            self.holders.remove(&reply);
            if let Some(heir) = others.pop() {
                self.holders.insert(reply, heir);
                moved.insert(heir);
            }
        }
        if !others.is_empty() {
            self.copies.insert(reply, others);
            self.choose_holder(reply, moved);
        }
    }

    fn choose_holder(&mut self, reply: u64, moved: &mut HashSet<Number>) {
        let Some(copies) = self.copies.get_mut(&reply) else { return };
        let Some(holder) = self.holders.get_mut(&reply) else { return };
        let rank = |number: Number| {
            let account = &self.accounts[number as usize];
            (&account.age, &account.path)
        };
        for copy in copies {
            if rank(*copy) < rank(*holder) {
                moved.extend([*copy, *holder]);
                std::mem::swap(copy, holder);
            }
        }
    }
}
