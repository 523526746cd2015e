//! Seen marks, which record as hashes what the user has seen of a file's change. The rules for them
//! are in `review`.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Changes;

/// The version byte at the start of a stored mark. Any change to the fields of [`Mark`], or to what
/// is hashed, needs a new version.
const LAYOUT: u8 = 1;

/// A file's whole change at one moment, as hashes, and which of its lines the user had seen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub fingerprint: Fingerprint,
    /// A hash of everything about the change except its lines: creation or deletion, mode, former
    /// path, and the content of a file whose lines are not shown.
    pub metadata: u64,
    pub is_metadata_seen: bool,
    pub runs: Vec<MarkedRun>,
    /// A hash of each added line, for all runs in order.
    pub added: Vec<[u8; 8]>,
    /// Whether each changed line was seen: for each run, its deleted lines and then its added ones.
    pub seen: Vec<bool>,
    /// The versions of the file that the mark refers to, and its withdrawn lines. This is stored
    /// after the other fields, and is missing from marks that database format 2 wrote.
    #[serde(skip)]
    pub history: MarkHistory,
}

/// The versions of a file that a mark refers to, and the seen changes that have since been undone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct MarkHistory {
    /// The two sides of the change that the mark describes.
    pub sides: Option<Sides>,
    /// The two sides as they were when the file was last wholly seen.
    pub last_seen: Option<Sides>,
    /// The changes that were seen and have since been undone, and whose undoing has not been seen.
    pub withdrawn: Vec<Withdrawal>,
}

/// The old and the new side of a file. A side on which it does not exist is none.
pub(crate) type Sides = [Option<Blob>; 2];

/// Identifies one version of a file as Git would, without holding any of its text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Blob {
    /// The object id. It is empty for a version that was marked before ids were stored.
    pub id: Vec<u8>,
    pub size: usize,
}

/// One changed line that was seen, and is no longer part of the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Withdrawal {
    /// The number (from zero) of the line on the new side that is now in the withdrawn line's
    /// place, if that is known.
    pub at: Option<u32>,
    /// True for a deleted line that is back, and false for an added line that is gone.
    pub is_restored: bool,
}

/// Whether the version of a file that was last wholly seen could be found again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeenVersion {
    Found,
    Lost,
    /// The file was never wholly seen.
    None,
}

/// A stretch of changed lines with no unchanged line in it. Its position is stored as hashes and
/// not as a line number, so that it can be found again after a rebase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct MarkedRun {
    /// A hash of the three old lines on each side of where the run begins.
    pub anchor: u64,
    /// The index of this run's position among those in the file that have the same anchor. `alike`
    /// is the number of such positions.
    pub ordinal: u32,
    pub alike: u32,
    /// A hash of the deleted lines and the three lines on each side of them.
    pub old_side: u64,
    pub deleted: u32,
    pub added: u32,
}

impl Mark {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_extend(&(self, &self.history), vec![LAYOUT])
            .expect("plain data always serialises")
    }

    /// Decodes a stored mark. Returns None for bytes that [`Self::to_bytes`] cannot have written.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (mut mark, rest) =
            postcard::take_from_bytes::<Self>(bytes.strip_prefix(&[LAYOUT])?).ok()?;
        if !rest.is_empty() {
            mark.history = postcard::from_bytes(rest).ok()?;
        } else if mark.is_wholly_seen() {
            mark.history.last_seen = Some([None, Some(Blob::default())]);
        }
        let deleted: u64 = mark.runs.iter().map(|run| u64::from(run.deleted)).sum();
        let added: u64 = mark.runs.iter().map(|run| u64::from(run.added)).sum();
        let adds_up = mark.added.len() as u64 == added && mark.seen.len() as u64 == deleted + added;
        let mut places = mark.history.withdrawn.iter().filter_map(|line| line.at);
        (adds_up && places.all(|at| u64::from(at) <= Changes::FILE_BYTES)).then_some(mark)
    }

    pub fn is_blank(&self) -> bool {
        !self.is_metadata_seen && !self.seen.contains(&true)
    }

    pub fn is_wholly_seen(&self) -> bool {
        self.is_metadata_seen && !self.seen.contains(&false) && self.history.withdrawn.is_empty()
    }

    /// For each added line that was seen and is gone, the line that is now in its place, if that is
    /// known.
    pub fn withdrawn_lines(&self) -> impl Iterator<Item = Option<u32>> {
        self.history.withdrawn.iter().filter(|line| !line.is_restored).map(|line| line.at)
    }

    pub fn unseen_lines(&self) -> usize {
        self.seen.iter().filter(|is_seen| !**is_seen).count()
    }
}

/// The data needed to mark as seen exactly the lines that one view of a file shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Markable {
    pub path: String,
    /// The mark for the file's whole present change, with the lines that are still seen.
    pub whole: Arc<Mark>,
    /// The encoded mark that is stored under the file's own path, which an undo restores.
    pub stored: Option<Arc<[u8]>>,
    /// For each hunk that is shown, the indices of its lines in `whole.seen`.
    pub hunks: Vec<Vec<u32>>,
    pub shows_metadata: bool,
    /// Which of the withdrawn lines a mark from this view covers.
    pub withdrawn: WithdrawnCover,
    /// The old path and its encoded mark, if the file inherited that mark through a rename that Git
    /// does not see. The old mark is deleted when the file is marked.
    pub replaces: Option<(String, Arc<[u8]>)>,
    /// Whether the file would take the mark of its former path if it had none of its own. If so,
    /// even a blank mark has to be stored.
    pub could_inherit: bool,
    /// The mark of the committed lines that the working file lacks. It is saved with every edit,
    /// since the file's own mark forgets lines once the working file no longer has them.
    pub committed: Option<Box<Markable>>,
}

/// Which of a file's withdrawn lines become seen when the user marks one view of the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum WithdrawnCover {
    /// No withdrawn line becomes seen, because the view is narrower than the whole change.
    #[default]
    Nothing,
    /// All withdrawn lines become seen when the whole file is marked, because the view says where
    /// they were.
    File,
    /// The withdrawn lines in each marked hunk become seen, because the view is a diff from the
    /// version that was last seen.
    Hunks {
        of_hunks: Vec<Vec<Withdrawal>>,
        /// The unseen lines of the whole change that this diff shows to be the same as in the
        /// version that the user saw.
        unchanged: Vec<u32>,
    },
}

/// An edit to one file's seen mark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MarkChange {
    pub(crate) path: String,
    pub(crate) action: MarkAction,
    pub(crate) next: Option<Box<MarkChange>>,
}

/// What a [`MarkChange`] does: it restores an earlier stored mark, or sets some lines of the file's
/// change as seen or unseen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum MarkAction {
    Restore(Option<Arc<[u8]>>),
    Set {
        whole: Arc<Mark>,
        lines: Vec<u32>,
        withdrawn: Vec<Withdrawal>,
        seen: bool,
        metadata: bool,
        keeps_blank: bool,
        /// Whether marking lines as unseen still remembers which version of the file was last
        /// wholly seen. It does in a diff from that version.
        keeps_version: bool,
    },
}

impl MarkChange {
    pub fn path(&self) -> &str {
        &self.path
    }

    /// This change, followed by the changes to other marks that are stored with it.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |change| change.next.as_deref())
    }
}

/// Whether the user has seen a file's change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Seen {
    /// The file was never marked as seen, or only in part.
    Unseen,
    Seen,
    /// The file was marked as seen, but its change is no longer the one that was marked.
    Changed,
}

/// A hash of both sides of a file's change, which tells whether the change is still the one that
/// was shown. It displays in hexadecimal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(pub(crate) u128);

impl Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}
