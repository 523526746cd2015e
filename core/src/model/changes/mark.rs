//! What the user has seen of a file's change, as hashes, and the edits that alter it.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Leads the stored bytes. Any change to the fields of [`Mark`], or to what is hashed, needs another.
const LAYOUT: u8 = 1;

/// A file's whole change at one moment, and which of it was seen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub fingerprint: Fingerprint,
    /// All that is no line: presence, mode, former path, and the content of a file without lines.
    pub outline: u64,
    pub is_outline_seen: bool,
    pub runs: Vec<MarkedRun>,
    /// The added lines of all runs.
    pub added: Vec<[u8; 8]>,
    /// For each run, its deleted lines and then its added ones.
    pub seen: Vec<bool>,
}

/// Changed lines with no unchanged one between them. Its place is named without a line number,
/// so that it can be found again in another version of the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct MarkedRun {
    /// The three old lines on each side of where it begins.
    pub anchor: u64,
    /// Which of the places with that anchor it is, and how many there are.
    pub ordinal: u32,
    pub alike: u32,
    /// The deleted lines, and three on each side.
    pub old_side: u64,
    pub deleted: u32,
    pub added: u32,
}

impl Mark {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_extend(self, vec![LAYOUT]).expect("plain data always serialises")
    }

    /// None for bytes that [`Self::to_bytes`] cannot have written.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mark: Self = postcard::from_bytes(bytes.strip_prefix(&[LAYOUT])?).ok()?;
        let deleted: u64 = mark.runs.iter().map(|run| u64::from(run.deleted)).sum();
        let added: u64 = mark.runs.iter().map(|run| u64::from(run.added)).sum();
        let adds_up = mark.added.len() as u64 == added && mark.seen.len() as u64 == deleted + added;
        adds_up.then_some(mark)
    }

    pub fn is_blank(&self) -> bool {
        !self.is_outline_seen && !self.seen.contains(&true)
    }

    pub fn unseen_lines(&self) -> usize {
        self.seen.iter().filter(|is_seen| !**is_seen).count()
    }

    fn is_of_same_change(&self, other: &Self) -> bool {
        (self.fingerprint, self.outline) == (other.fingerprint, other.outline)
            && self.runs == other.runs
    }
}

/// What a view of a file needs in order to mark exactly what it shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Markable {
    pub path: String,
    /// The file's whole change now, with what is still seen of it.
    pub whole: Arc<Mark>,
    /// What is stored under the file's own path.
    pub stored: Option<Arc<[u8]>>,
    /// For each hunk, its lines as places in `whole.seen`.
    pub hunks: Vec<Vec<u32>>,
    pub shows_outline: bool,
    /// Without a mark of its own, the file would take that of its former path.
    pub could_inherit: bool,
    /// Of the committed lines that the working file lacks. What was seen of them while the working
    /// file had them is stored there, before the file's own mark forgets it.
    pub committed: Option<Box<Markable>>,
}

/// One file's part of an edit to the seen marks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MarkChange {
    pub(super) path: String,
    pub(super) action: Action,
    pub(super) next: Option<Box<MarkChange>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Restore(Option<Arc<[u8]>>),
    Set { whole: Arc<Mark>, lines: Vec<u32>, seen: bool, outline: bool, keeps_blank: bool },
}

impl MarkChange {
    pub fn path(&self) -> &str {
        &self.path
    }

    /// This change, and those to other marks that go with it.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |change| change.next.as_deref())
    }

    /// What to store in place of `stored`. Marks of the same change add up, so that one made
    /// before the last was shown loses nothing.
    pub(crate) fn apply(&self, stored: Option<&[u8]>) -> Option<Vec<u8>> {
        match &self.action {
            Action::Restore(mark) => mark.as_deref().map(<[u8]>::to_vec),
            Action::Set { whole, lines, seen, outline, keeps_blank } => {
                let stored = stored.and_then(Mark::from_bytes);
                let same = stored.filter(|stored| stored.is_of_same_change(whole));
                let mut mark = same.unwrap_or_else(|| Mark::clone(whole));
                for line in lines {
                    mark.seen[*line as usize] = *seen;
                }
                if *seen {
                    mark.is_outline_seen |= outline;
                } else if !mark.seen.contains(&true) {
                    mark.is_outline_seen = false;
                }
                (*keeps_blank || !mark.is_blank()).then(|| mark.to_bytes())
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Seen {
    /// Never marked, or only in part.
    Unseen,
    Seen,
    /// Marked, but its change is no longer the one that was marked.
    Changed,
}

/// Names both sides of a file's change, as shown. It displays in hexadecimal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(pub(crate) u128);

impl Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}
