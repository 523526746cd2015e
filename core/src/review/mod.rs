//! The rules of reviewing a diff: which lines were seen, who wrote them, which deserve a flag,
//! which can be folded, where a comment belongs, and how a change is written as hunks and as a
//! patch.
//!
//! Everything here is a pure function of texts and stored hashes. `git::changes` loads the texts
//! and calls these rules. The only part of `git` that they use is `line_diff`, which does no I/O.

mod anchor;
pub(crate) mod authors;
pub(crate) mod comments;
mod common_lines;
mod feedback;
pub(crate) mod flags;
pub(crate) mod folding;
pub(crate) mod hunks;
pub(crate) mod line_map;
mod marking;
pub(crate) mod narrowing;
pub(crate) mod order;
mod patch;
pub(crate) mod previews;
pub(crate) mod seen;
pub(crate) mod seen_version;

pub use feedback::feedback;

use crate::git::line_diff::Run;
use crate::model::{FileText, Fingerprint};

/// One file's change: both texts, the runs of lines in which they differ, and its hashes.
#[derive(Clone, Copy)]
pub(crate) struct FileDelta<'a> {
    pub old: &'a FileText,
    pub new: &'a FileText,
    pub runs: &'a [Run],
    pub fingerprint: Fingerprint,
    /// A hash of everything about the change except its lines, such as a new mode or path.
    pub metadata: u64,
    /// The object id of each side that exists.
    pub ids: [Option<&'a [u8]>; 2],
}
