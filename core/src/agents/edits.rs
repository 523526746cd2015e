//! The files that a log's edit tools changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::deed::{Deed, Listener};

/// A log's summary remembers no more than this. Its story lists them all.
const MOST_FILES: usize = 10_000;
const PATH_BYTES: usize = 4_096;

/// Each path, with the mark of the turn or reply that last changed it. Copied history comes first
/// in a log, so a file is the log's own work exactly if that mark is.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Edits(BTreeMap<Arc<str>, u64>);

impl Edits {
    pub fn add(&mut self, path: &str, cwd: Option<&str>, mark: u64, listener: &mut impl Listener) {
        if path.is_empty() || path.len() > PATH_BYTES {
            return;
        }
        let path = match cwd {
            Some(cwd) if !is_absolute(path) => &format!("{cwd}/{path}"),
            _ => path,
        };
        let known = self.0.get_key_value(path).map(|(known, _)| known.clone());
        let has_room = known.is_some() || self.0.len() < MOST_FILES;
        let path = known.unwrap_or_else(|| path.into());
        listener.hear(Deed::Edited(&path));
        if has_room {
            self.0.insert(path, mark);
        }
    }

    /// `copies` is sorted.
    pub fn own<'a>(&'a self, copies: &'a [u64]) -> impl Iterator<Item = &'a Arc<str>> {
        self.0.iter().filter(|(_, mark)| copies.binary_search(mark).is_err()).map(|(path, _)| path)
    }
}

/// On either system, since a log may have been written on the other.
fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}
