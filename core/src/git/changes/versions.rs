//! Finds an earlier version of a file by its id: in memory, in Git, or by undoing logged edits.
//!
//! No text is stored on disk. A version that the user marked or commented on stays in memory for as
//! long as there is room.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use super::comparison::FileComparison;
use super::content::Loader;
use crate::model::{Blob, FileText, Mark, SeenVersion};
use crate::review::seen_version::rebased;

const MAX_REMEMBERED_BYTES: usize = 32 << 20;

/// The edits that agents have logged in one worktree.
pub(crate) trait LoggedEdits: Sync {
    fn last_edit_at(&self, path: &str) -> Option<Timestamp>;

    /// Undoes a file's edits, starting from its `present` text, until it is the `wanted` version.
    fn undo(&self, path: &str, present: &[u8], wanted: &Blob) -> Option<Vec<u8>>;
}

/// The file versions that are kept in memory, by blob id. The whole process shares this cache,
/// because a version is needed after the query that read it has ended.
#[derive(Default)]
struct Remembered {
    texts: foldhash::HashMap<Vec<u8>, Arc<FileText>>,
    /// The keys of `texts`, in the order in which they were added.
    order: VecDeque<Vec<u8>>,
    bytes: usize,
}

fn remembered() -> MutexGuard<'static, Remembered> {
    static ALL: std::sync::LazyLock<Mutex<Remembered>> = std::sync::LazyLock::new(Mutex::default);
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a version in memory, and drops the oldest ones to make room.
pub(super) fn remember(id: &[u8], text: &Arc<FileText>) {
    let mut all = remembered();
    if all.texts.insert(id.to_vec(), text.clone()).is_none() {
        all.order.push_back(id.to_vec());
        all.bytes += text.bytes().len();
    }
    while all.bytes > MAX_REMEMBERED_BYTES
        && let Some(oldest) = all.order.pop_front()
    {
        all.bytes -= all.texts.remove(&oldest).map_or(0, |text| text.bytes().len());
    }
}

/// Looks for the earlier versions of one file.
pub(super) struct VersionFinder<'a> {
    pub loader: &'a Loader<'a>,
    pub edits: &'a dyn LoggedEdits,
    pub path: &'a str,
    pub present: &'a [u8],
}

impl VersionFinder<'_> {
    /// Finds the text of one version of the file. `ids` are that version's blob ids, one for each
    /// hash algorithm in which it is known.
    pub fn find(&self, ids: &[Blob]) -> Option<Arc<FileText>> {
        let first = ids.first().filter(|blob| !blob.id.is_empty())?;
        let known = remembered().texts.get(&first.id).cloned();
        known.or_else(|| ids.iter().find_map(|blob| self.loader.blob(&blob.id))).or_else(|| {
            let text = if first.is(self.present) {
                self.present.to_vec()
            } else {
                self.edits.undo(self.path, self.present, first)?
            };
            let text = Arc::new(FileText::new(text));
            remember(&first.id, &text);
            Some(text)
        })
    }

    /// Compares a file with the version in which the user last saw all of its change. `whole` is
    /// the file's change since the task's start, and `mark` is the mark for `whole`.
    pub fn since_seen(
        &self,
        whole: &FileComparison,
        mark: &Mark,
    ) -> (SeenVersion, Option<FileComparison>) {
        let Some([old_then, seen]) = &mark.history.last_seen else {
            return (SeenVersion::None, None);
        };
        let text_of = |blob: &Option<Blob>| match blob {
            Some(blob) => self.find(std::slice::from_ref(blob)),
            None => Some(Arc::default()),
        };
        let has_same_start = mark.history.sides.as_ref().is_some_and(|[old, _]| old == old_then);
        let compare = || {
            let (mut text, mut left_out) = (text_of(seen)?, Vec::new());
            if !has_same_start {
                let rebased = rebased(&text, &*text_of(old_then)?, &whole.old)?;
                text = Arc::new(FileText::new(rebased.text));
                left_out = rebased.left_out;
            }
            let mut shown = whole.against(seen.as_ref().map(|_| text), !mark.is_metadata_seen);
            shown.left_out = left_out;
            shown.not_shown.is_none().then_some(shown)
        };
        match whole.not_shown.is_none().then(compare).flatten() {
            Some(shown) => (SeenVersion::Found, Some(shown)),
            None => (SeenVersion::Lost, None),
        }
    }
}
