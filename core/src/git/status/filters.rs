//! Decides whether a file with a new timestamp has changed, without running the filter programs
//! that Git would run on it.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::{Entry, State};
use gix::status::plumbing::index_as_worktree::traits::{CompareBlobs, FastEq, ReadData};
use gix::worktree::stack::state::attributes::Source;

use crate::error::JobResult;
use crate::git::open::Opened;

/// How a working file may differ from its index entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::git) enum Difference {
    Modified,
    /// The file may be unchanged, since the index shows no other size. It is stored through Git
    /// LFS, whose output repobs can compute to find out.
    LfsFiltered,
    /// The file may be unchanged, since the index shows no other size. It is stored through a
    /// filter other than Git LFS, which repobs does not run, so this cannot be verified.
    OtherFilter,
}

/// The content comparison that gix's status calls. It does not read a file that has a filter.
#[derive(Clone)]
pub(in crate::git) struct FilterAwareComparison<'a> {
    index: &'a State,
    filters: &'a BTreeSet<BString>,
    attributes: Option<(gix::worktree::Stack, gix::attrs::search::Outcome)>,
    objects: gix::OdbHandle,
}

impl<'a> FilterAwareComparison<'a> {
    pub fn new(opened: &'a Opened, index: &'a State) -> JobResult<Self> {
        let mut attributes = None;
        if !opened.filters.is_empty() {
            let stack = opened.repo.attributes_only(index, Source::WorktreeThenIdMapping)?.detach();
            let matches = stack.selected_attribute_matches(["filter"]);
            attributes = Some((stack, matches));
        }
        Ok(Self {
            index,
            filters: &opened.filters,
            attributes,
            objects: opened.repo.objects.clone(),
        })
    }

    fn filter_of(&mut self, entry: &Entry) -> Option<&'a BString> {
        let (stack, matches) = self.attributes.as_mut()?;
        let place = stack.at_entry(entry.path(self.index), Some(entry.mode), &self.objects).ok()?;
        place.matching_attributes(matches);
        self.filters.get(matches.iter_selected().next()?.assignment.state.as_bstr()?)
    }
}

impl CompareBlobs for FilterAwareComparison<'_> {
    type Output = Difference;

    fn compare_blobs<'data, 'unused>(
        &mut self,
        entry: &Entry,
        size: u64,
        data: impl ReadData<'data>,
        buffer: &mut Vec<u8>,
    ) -> gix::Result<Option<Difference>> {
        // The index holds the low 32 bits of a size, and zero where it does not trust it.
        let may_be_same_size = entry.stat.size == 0 || entry.stat.size == size as u32;
        Ok(match self.filter_of(entry).filter(|_| may_be_same_size) {
            Some(filter) if filter == "lfs" => Some(Difference::LfsFiltered),
            Some(_) => Some(Difference::OtherFilter),
            None => FastEq.compare_blobs(entry, size, data, buffer)?.map(|()| Difference::Modified),
        })
    }
}

/// The SHA-256 sums of the Git LFS files that the last scan had to hash. repobs never refreshes the
/// index, so a file with a new timestamp would otherwise be hashed on every scan.
#[derive(Default)]
pub(crate) struct LfsMemo(Mutex<HashMap<std::path::PathBuf, LfsSum>>);

/// The SHA-256 sum of a file as it was at one size and modification time.
#[derive(Debug)]
struct LfsSum {
    size: u64,
    modified: SystemTime,
    sum: String,
    /// Whether the scan that is under way has asked about the file.
    is_used: bool,
}

impl LfsMemo {
    /// Ends a complete scan by forgetting the files that it did not ask about.
    pub(in crate::git) fn evict_unused(&self) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, file| std::mem::take(&mut file.is_used));
    }

    /// Whether the file is what the index's LFS pointer describes.
    pub(in crate::git) fn is_unchanged(
        &self,
        repo: &gix::Repository,
        entry: &Entry,
        file: &Path,
        interrupt: &AtomicBool,
    ) -> JobResult<bool> {
        let pointer = repo.find_blob(entry.id)?;
        let metadata = file.metadata()?;
        if metadata.len() == pointer.data.len() as u64 && std::fs::read(file)? == pointer.data {
            return Ok(true);
        }
        let Some(wanted) = pointer_sum(pointer.data.as_bstr()) else { return Ok(false) };
        let (size, modified) = (metadata.len(), metadata.modified()?);
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(last) = known.get_mut(file)
            && last.size == size
            && last.modified == modified
        {
            last.is_used = true;
            return Ok(last.sum == wanted);
        }
        let mut content = std::fs::File::open(file)?.take(size);
        let kind = gix::hash::Kind::Sha256;
        let sum =
            gix::hash::bytes(&mut content, size, kind, &mut gix::progress::Discard, interrupt)?;

        let sum = sum.to_string();
        let matches = sum == wanted;
        known.insert(file.to_owned(), LfsSum { size, modified, sum, is_used: true });
        Ok(matches)
    }
}

fn pointer_sum(pointer: &BStr) -> Option<&str> {
    pointer.lines().find_map(|line| line.strip_prefix(b"oid sha256:"))?.to_str().ok()
}
