//! Counts each reply's tokens once, although it may be in several transcripts.
//!
//! Older versions of Claude Code copy replies into a fork or a resumed session without marking
//! them. Such a reply counts for the oldest transcript that has it.

use std::path::Path;
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::{Transcript, TranscriptDecoder};
use crate::agents::source::LogPath;
use crate::agents::source::log_files::LogFile;
use crate::model::Tokens;

/// The number of a log, which is its index in [`UsageDedup::logs`]. It takes a quarter of the
/// memory of a path.
type LogNumber = u32;

/// Knows which transcripts hold each reply.
#[derive(Default)]
pub(super) struct UsageDedup {
    logs: Vec<IndexedLog>,
    numbers: HashMap<LogPath, LogNumber>,
    index: ReplyIndex,
}

/// What is kept about one transcript that has, or once had, replies.
struct IndexedLog {
    path: LogPath,
    age: Age,
    /// The tokens of all the transcript's replies, including any that are copies.
    total: Tokens,
    /// Whether the transcript has ever had a reply in common with another transcript.
    is_shared: bool,
}

/// Orders transcripts from the original to its copies. The fields are compared in turn.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Age {
    first_record_at: Option<Timestamp>,
    looks_forked: bool,
    file_created: Option<SystemTime>,
    replies: usize,
}

/// How one transcript's replies divide between its own and the copied ones.
#[derive(Default)]
pub(super) struct OwnUsage {
    /// The tokens of the replies that count for this transcript, or none if it has no replies at
    /// all.
    pub tokens: Option<Tokens>,
    /// The ids of the replies that count for another transcript, sorted.
    pub copies: Vec<u64>,
}

impl UsageDedup {
    /// Updates the index from the logs that changed. A log that is gone or must not be counted is
    /// given as none. Returns the other logs whose own usage may have changed as a result.
    pub fn update<'a>(
        &mut self,
        changed: impl Iterator<Item = (&'a LogPath, Option<&'a LogFile<TranscriptDecoder>>)>,
    ) -> Vec<LogPath> {
        let mut affected = HashSet::default();
        // The logs that lost a reply, each with the sorted ids of those that it still has.
        let mut shrunk = HashMap::<LogNumber, Vec<u64>>::default();
        for (path, log) in changed {
            let transcript = log.and_then(LogFile::decoded);
            let replies = transcript.map(|own| own.summary.usage.replies()).unwrap_or_default();
            if replies.is_empty() && !self.numbers.contains_key(path) {
                continue;
            }
            let age = Age {
                first_record_at: transcript.and_then(|own| own.summary.activity.first()),
                looks_forked: transcript.is_some_and(|own| own.decoder.looks_forked),
                file_created: log.and_then(|log| log.stamp.created),
                replies: replies.len(),
            };
            let number = self.number(path);
            if self.update_log(number, age, &replies, &mut affected) {
                shrunk.insert(number, replies.iter().map(|(id, _)| *id).collect());
            }
        }
        if !shrunk.is_empty() {
            let is_lost = |reply, log| {
                shrunk.get(&log).is_some_and(|kept| kept.binary_search(&reply).is_err())
            };
            affected.extend(self.index.remove_where(is_lost));
        }
        affected.into_iter().map(|number| self.logs[number as usize].path.clone()).collect()
    }

    /// Divides a transcript's replies between its own and the copied ones.
    pub fn own_usage(&self, path: &Path, transcript: &Transcript) -> OwnUsage {
        let Some(&number) = self.numbers.get(path) else { return OwnUsage::default() };
        let log = &self.logs[number as usize];
        if log.age.replies == 0 {
            return OwnUsage::default();
        }
        if !log.is_shared {
            return OwnUsage { tokens: Some(log.total), copies: Vec::new() };
        }
        let (mut total, mut copies) = (Tokens::default(), Vec::new());
        for (reply, tokens) in transcript.summary.usage.replies() {
            if self.index.holders(reply).any(|other| self.logs[other as usize].rank() < log.rank())
            {
                copies.push(reply);
            } else {
                total += tokens;
            }
        }
        OwnUsage { tokens: Some(total), copies }
    }

    /// Adds a log's new replies to the index, and the logs that this affects to `affected`.
    /// Returns whether the index still has replies that the log has lost.
    fn update_log(
        &mut self,
        number: LogNumber,
        age: Age,
        replies: &[(u64, Tokens)],
        affected: &mut HashSet<LogNumber>,
    ) -> bool {
        let path = self.logs[number as usize].path.clone();
        let old_age = self.logs[number as usize].age;
        let (mut total, mut kept, mut is_shared) = (Tokens::default(), 0, false);
        for &(reply, tokens) in replies {
            total += tokens;
            let is_new = self.index.insert(reply, number);
            kept += usize::from(!is_new);
            for other_number in self.index.holders(reply).filter(|other| *other != number) {
                let other = &mut self.logs[other_number as usize];
                other.is_shared = true;
                is_shared = true;
                let is_older = |age: Age| (age, &path) < other.rank();
                if is_new || is_older(age) != is_older(old_age) {
                    affected.insert(other_number);
                }
            }
        }
        self.logs[number as usize] = IndexedLog { path, age, total, is_shared };
        kept < old_age.replies
    }

    fn number(&mut self, path: &LogPath) -> LogNumber {
        *self.numbers.entry(path.clone()).or_insert_with(|| {
            self.logs.push(IndexedLog {
                path: path.clone(),
                age: Age::default(),
                total: Tokens::default(),
                is_shared: false,
            });
            self.logs.len() as LogNumber - 1
        })
    }
}

impl IndexedLog {
    /// The log's rank. Of two logs with the same reply, the one with the lower rank counts it.
    fn rank(&self) -> (Age, &LogPath) {
        (self.age, &self.path)
    }
}

/// The set of all pairs of a reply and a log that holds it, at 12 bytes for each pair.
///
/// A hash map would take twice as much. Reply ids are digests, so their top bits spread them evenly
/// over short sorted lists.
#[derive(Default)]
struct ReplyIndex {
    /// The hash table's buckets. It is empty until the first pair is added.
    buckets: Vec<Vec<IndexedReply>>,
}

/// The fact that one log holds one reply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed(4))]
struct IndexedReply {
    reply: u64,
    log: LogNumber,
}

impl ReplyIndex {
    const BUCKET_BITS: u32 = 10;

    /// Returns whether the pair is new.
    fn insert(&mut self, reply: u64, log: LogNumber) -> bool {
        self.buckets.resize_with(1 << Self::BUCKET_BITS, Vec::new);
        let (bucket, pair) =
            (&mut self.buckets[Self::bucket_of(reply)], IndexedReply { reply, log });
        let Err(position) = bucket.binary_search(&pair) else { return false };
        // Growing by an eighth, where `Vec` would double, leaves little unused.
        if bucket.len() == bucket.capacity() {
            bucket.reserve_exact(bucket.len() / 8 + 16);
        }
        bucket.insert(position, pair);
        true
    }

    /// Lists the logs that hold a reply.
    fn holders(&self, reply: u64) -> impl Iterator<Item = LogNumber> {
        let bucket = self.buckets.get(Self::bucket_of(reply)).map_or(&[][..], Vec::as_slice);
        let first = bucket.partition_point(|pair| { pair.reply } < reply);
        bucket[first..].iter().take_while(move |pair| { pair.reply } == reply).map(|pair| pair.log)
    }

    /// Removes the pairs that `is_lost` picks, and returns the logs that still hold those replies.
    /// It passes over the whole index, which is needed only when a log is deleted or rewritten.
    fn remove_where(&mut self, is_lost: impl Fn(u64, LogNumber) -> bool) -> HashSet<LogNumber> {
        let mut lost = Vec::new();
        for bucket in &mut self.buckets {
            lost.extend(bucket.extract_if(.., |pair| is_lost(pair.reply, pair.log)));
        }
        lost.into_iter().flat_map(|pair| self.holders(pair.reply)).collect()
    }

    fn bucket_of(reply: u64) -> usize {
        (reply >> (u64::BITS - Self::BUCKET_BITS)) as usize
    }
}
