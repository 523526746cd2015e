//! Random ids for stored notes and comments, which stay the same when a branch is renamed.

use std::fmt::{self, Display};
use std::hash::{BuildHasher, RandomState};

use serde::{Deserialize, Serialize};

/// A 48-bit id. It is random, so that it stays unique in an export and on another machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct RandomId(pub i64);

impl RandomId {
    const DIGITS: usize = 12;

    pub fn new() -> Self {
        Self::from_hash(RandomState::new().hash_one(()))
    }

    /// Computes another id from this one and `text`. The same id and text always give the same
    /// result.
    pub fn derived(self, text: &str) -> Self {
        Self::from_hash(xxhash_rust::xxh3::xxh3_64_with_seed(
            text.as_bytes(),
            self.0.cast_unsigned(),
        ))
    }

    fn from_hash(hash: u64) -> Self {
        Self((hash >> (64 - 4 * Self::DIGITS)).cast_signed())
    }

    pub fn parse(text: &str) -> Option<Self> {
        let is_hex = text.len() == Self::DIGITS && text.bytes().all(|c| c.is_ascii_hexdigit());
        i64::from_str_radix(text, 16).ok().filter(|_| is_hex).map(Self)
    }
}

impl Display for RandomId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:01$x}", self.0, Self::DIGITS)
    }
}

/// The id of one task's stored notes. The database calls these a notebook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct TaskNotesId(pub RandomId);

impl Display for TaskNotesId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "notebook:{}", self.0)
    }
}

/// The id of the notes of a task that has been deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FormerId(pub(crate) TaskNotesId);

impl Display for FormerId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "former:{}", self.0.0)
    }
}
