//! Loads one side of a file as Git would store it, without running any program that the repository
//! names.

use std::fs::Metadata;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

use gix::ObjectId;
use gix::attrs::StateRef;
use gix::bstr::BStr;
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::index::State;
use gix::worktree::stack::state::attributes::Source;

use super::working_file::{self, FileFinder};
use crate::error::{JobError, JobResult};
use crate::git::index;
use crate::git::open::{Opened, open};
use crate::git::ref_store::RefStore;
use crate::git::stamps::Digest;
use crate::git::status::{Side, read_inner};
use crate::model::{Changes, FileMode, FileText, NotShown};

/// How many bytes Git searches for a zero byte to decide that a file is binary.
const SNIFFED_BYTES: usize = 8_000;

/// The size of the largest working file that is hashed. A file that is too large to show is still
/// hashed, so that its seen mark follows its content. A file above this size is identified by its
/// size and time until it is staged.
const HASHED_BYTES: u64 = 128 << 20;

/// The uncommitted changes inside a submodule or a nested repository.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::git) struct InnerEdits {
    pub files: usize,
    /// A hash of the paths and contents of the uncommitted files.
    pub digest: u64,
}

/// One side of a file, loaded.
#[derive(Clone)]
pub(in crate::git) struct Content {
    pub mode: FileMode,
    /// The blob's id. Where that cannot be computed, it is another hash that changes with the file.
    pub id: ObjectId,
    /// The file's content. It is empty if `not_shown` is set, unless the reason is that the file is
    /// binary.
    pub text: Arc<FileText>,
    pub not_shown: Option<NotShown>,
    pub inner_edits: Option<InnerEdits>,
    /// The file's size in bytes, if the size is known.
    pub size: Option<u64>,
}

impl Content {
    pub fn of_bytes(mode: FileMode, id: ObjectId, bytes: Vec<u8>, is_text: Option<bool>) -> Self {
        let is_text = mode == FileMode::Link || is_text.unwrap_or_else(|| looks_like_text(&bytes));
        let not_shown = (!is_text).then_some(NotShown::Binary);
        Self { not_shown, ..Self::of_text(mode, id, Arc::new(FileText::new(bytes))) }
    }

    pub fn of_text(mode: FileMode, id: ObjectId, text: Arc<FileText>) -> Self {
        let size = Some(text.bytes().len() as u64);
        Self { mode, id, text, not_shown: None, inner_edits: None, size }
    }

    fn without_lines(mode: FileMode, id: ObjectId, not_shown: NotShown) -> Self {
        Self { not_shown: Some(not_shown), size: None, ..Self::of_text(mode, id, Arc::default()) }
    }

    fn too_large(mode: FileMode, id: ObjectId, size: u64) -> Self {
        Self { size: Some(size), ..Self::without_lines(mode, id, NotShown::TooLarge) }
    }

    fn submodule(id: ObjectId, inner_edits: Option<InnerEdits>) -> Self {
        Self { inner_edits, size: None, ..Self::of_text(FileMode::Submodule, id, Arc::default()) }
    }
}

/// The Git attributes of a path that affect how its diff is shown.
#[derive(Default)]
pub(in crate::git) struct Attributes {
    /// The name of the filter program that Git would run on the file, if any.
    filter: Option<String>,
    is_text: Option<bool>,
    pub is_generated: Option<bool>,
}

/// Loads the sides of files from the object database or the worktree. Each thread has its own.
pub(in crate::git) struct Loader<'a> {
    opened: &'a Opened,
    /// Finds working files. It is None for a branch without a worktree.
    finder: Option<FileFinder<'a>>,
    index: &'a State,
    attributes: gix::worktree::Stack,
    matches: gix::attrs::search::Outcome,
    conversions: gix::filter::Pipeline<'a>,
    trusts_file_mode: bool,
    has_links: bool,
}

impl<'a> Loader<'a> {
    pub fn new(opened: &'a Opened, root: Option<&'a Path>, index: &'a State) -> JobResult<Self> {
        let repo = &opened.repo;
        let source = if root.is_some() { Source::WorktreeThenIdMapping } else { Source::IdMapping };
        let attributes = repo.attributes_only(index, source)?.detach();
        let config = repo.config_snapshot();
        Ok(Self {
            opened,
            finder: root.map(FileFinder::new),
            index,
            matches: attributes.selected_attribute_matches([
                "filter",
                "diff",
                "linguist-generated",
            ]),
            conversions: gix::filter::Pipeline::new(repo, attributes.clone())?,
            attributes,
            trusts_file_mode: config.boolean("core.fileMode").unwrap_or(true),
            has_links: config.boolean("core.symlinks").unwrap_or(true),
        })
    }

    pub fn attributes(&mut self, path: &BStr) -> Attributes {
        let Ok(place) = self.attributes.at_entry(path, None, &self.opened.repo.objects) else {
            return Attributes::default();
        };
        place.matching_attributes(&mut self.matches);
        let mut states = self.matches.iter_selected().map(|found| found.assignment.state);
        let [filter, diff, generated] =
            std::array::from_fn(|_| states.next().unwrap_or(StateRef::Unspecified));
        let switch = |state| match state {
            StateRef::Set => Some(true),
            StateRef::Unset => Some(false),
            StateRef::Value(_) | StateRef::Unspecified => None,
        };
        let filter = filter.as_bstr().filter(|name| self.opened.filters.contains(*name));
        Attributes {
            filter: filter.map(BStr::to_string),
            is_text: switch(diff),
            is_generated: switch(generated).or(generated.as_bstr().map(|value| value != "false")),
        }
    }

    /// Loads one side of a file, or returns None if that side is absent. A failure to read it is
    /// reported as [`NotShown::Unreadable`].
    pub fn load(&mut self, path: &BStr, side: Side, attributes: &Attributes) -> Option<Content> {
        let (loaded, mode, id) = match side {
            Side::Absent => return None,
            Side::Stored(mode, id) => (self.stored(mode, id, attributes).map(Some), mode, Some(id)),
            Side::OnDisk { .. } => (self.on_disk(path, attributes), FileMode::File, None),
        };
        loaded.unwrap_or_else(|JobError(cause)| {
            let id = id.unwrap_or_else(|| self.substitute_id(&format!("{side:?}")));
            Some(Content::without_lines(mode, id, NotShown::Unreadable(cause)))
        })
    }

    /// Like [`Self::load`], for a side that is a worktree's file. If a filter other than Git LFS
    /// applies, the id is made from the working content even when Git has stored the file. Such a
    /// file's blob id cannot be computed beforehand, so using it would lose the seen mark on
    /// commit.
    pub fn load_working(
        &mut self,
        path: &BStr,
        side: Side,
        attributes: &Attributes,
    ) -> Option<Content> {
        let mut content = self.load(path, side, attributes)?;
        if let (Side::Stored(..), Some(NotShown::Filtered(filter))) = (side, &content.not_shown)
            && filter != "lfs"
            && let Ok(Some(working)) = self.on_disk(path, attributes)
            && working.not_shown == content.not_shown
        {
            content.id = working.id;
        }
        Some(content)
    }

    /// Reads the bytes of a regular text file, without converting or hashing them. The result is
    /// empty for a file that is absent, binary or not regular, and an error for a file that is too
    /// large.
    pub fn raw_text(&mut self, path: &BStr, side: Side) -> JobResult<Vec<u8>> {
        let bytes = match (side, &mut self.finder) {
            (Side::OnDisk { .. }, Some(finder)) => {
                match finder.find(&gix::path::from_bstr(path)?)? {
                    Some((file, metadata)) if metadata.is_file() => {
                        working_file::read(&file, &metadata)?
                    }
                    _ => Some(Vec::new()),
                }
            }
            (Side::Stored(mode, id), _) if mode.is_regular() => {
                self.blob(id.as_bytes()).map(|text| text.bytes().to_vec())
            }
            _ => Some(Vec::new()),
        };
        let bytes = bytes.ok_or(JobError::new("it is too large, or missing"))?;
        Ok(if looks_like_text(&bytes) { bytes } else { Vec::new() })
    }

    pub fn repo(&self) -> &'a gix::Repository {
        &self.opened.repo
    }

    /// The text of a blob in the repository, if it is there and is not too large.
    pub fn blob(&self, id: &[u8]) -> Option<Arc<FileText>> {
        let id = gix::oid::try_from_bytes(id)
            .ok()
            .filter(|id| id.kind() == self.opened.repo.object_hash())?;
        let content = self.stored(FileMode::File, id.to_owned(), &Attributes::default()).ok()?;
        matches!(content.not_shown, None | Some(NotShown::Binary)).then_some(content.text)
    }

    fn stored(&self, mode: FileMode, id: ObjectId, attributes: &Attributes) -> JobResult<Content> {
        if mode == FileMode::Submodule {
            return Ok(Content::submodule(id, None));
        }
        if let Some(filter) = attributes.filter.as_ref().filter(|_| mode.is_regular()) {
            return Ok(Content::without_lines(mode, id, NotShown::Filtered(filter.clone())));
        }
        let repo = &self.opened.repo;
        let header = repo.try_find_header(id)?;
        let header = header.ok_or(JobError::new("the repository lacks its content"))?;
        if header.size() > Changes::FILE_BYTES {
            return Ok(Content::too_large(mode, id, header.size()));
        }
        Ok(Content::of_bytes(mode, id, repo.find_blob(id)?.take_data(), attributes.is_text))
    }

    fn on_disk(&mut self, path: &BStr, attributes: &Attributes) -> JobResult<Option<Content>> {
        let (Some(finder), relative) = (&mut self.finder, gix::path::from_bstr(path)?) else {
            return Ok(None);
        };
        let Some((file, metadata)) = finder.find(&relative)? else { return Ok(None) };
        if metadata.is_dir() {
            return self.repository_at(&file);
        }
        if metadata.is_symlink() {
            let target = working_file::link_target(&file)?;
            return Ok(Some(Content::of_bytes(
                FileMode::Link,
                self.blob_id(&target)?,
                target,
                None,
            )));
        }
        if !metadata.is_file() {
            return Ok(None);
        }
        let mode = self.mode_of(path, &metadata);
        let filter = attributes.filter.as_ref().filter(|_| mode.is_regular());
        let Some(mut bytes) = working_file::read(&file, &metadata)? else {
            let id = self.large_file_id(&file, &metadata, filter)?;
            return Ok(Some(Content::too_large(mode, id, metadata.len())));
        };
        if let Some(filter) = filter {
            let stored = if filter == "lfs" { lfs_pointer(bytes)? } else { bytes };
            let not_shown = NotShown::Filtered(filter.clone());
            return Ok(Some(Content::without_lines(
                mode,
                self.filtered_id(filter, &stored)?,
                not_shown,
            )));
        }
        if mode.is_regular()
            && let ToGitOutcome::Buffer(converted) = self.conversions.convert_to_git(
                std::io::Cursor::new(&bytes),
                &relative,
                self.index,
            )?
        {
            bytes = converted.to_vec();
        }
        Ok(Some(Content::of_bytes(mode, self.blob_id(&bytes)?, bytes, attributes.is_text)))
    }

    /// The mode that Git would record for a working file. Where the file system cannot store a
    /// mode, the one in the index is used.
    fn mode_of(&self, path: &BStr, metadata: &Metadata) -> FileMode {
        let entry = self.index.entry_range(path).map(|range| &self.index.entries()[range.start]);
        let listed = entry.map(|entry| Side::in_index(entry.mode, entry.id));
        match (listed, working_file::is_executable(metadata).filter(|_| self.trusts_file_mode)) {
            (Some(Side::Stored(FileMode::Link, _)), _) if !self.has_links => FileMode::Link,
            (_, Some(true)) | (Some(Side::Stored(FileMode::Executable, _)), None) => {
                FileMode::Executable
            }
            _ => FileMode::File,
        }
    }

    fn repository_at(&self, folder: &Path) -> JobResult<Option<Content>> {
        if !folder.join(".git").exists() {
            return Ok(None);
        }
        let inner = open(folder)?;
        let head = RefStore::of(&inner.repo).head(inner.repo.git_dir()).commit?;
        let (uncommitted, index) =
            (read_inner(inner.clone(), folder)?, index::load(&inner.repo, folder)?);
        let (mut loader, mut digest) =
            (Loader::new(&inner, Some(folder), &index)?, Digest::default());
        for (path, side) in &uncommitted.files {
            let attributes = loader.attributes(path.as_ref());
            digest.add(path);
            if let Some(content) = loader.load(path.as_ref(), *side, &attributes) {
                digest.add(content.mode.octal().as_bytes());
                digest.add(content.id.as_bytes());
                digest.add(&content.inner_edits.map_or(0, |edits| edits.digest).to_le_bytes());
            }
        }
        let edits = InnerEdits { files: uncommitted.files.len(), digest: digest.finish() };
        let head = head.unwrap_or(inner.repo.object_hash().null());
        Ok(Some(Content::submodule(head, (edits.files > 0).then_some(edits))))
    }

    /// The blob id of a file that is too large to show. If it is also too large to hash, or a
    /// program other than Git LFS filters it, the id is made from its size and time.
    fn large_file_id(
        &self,
        file: &Path,
        metadata: &Metadata,
        filter: Option<&String>,
    ) -> JobResult<ObjectId> {
        let size = metadata.len();
        if size > HASHED_BYTES || filter.is_some_and(|filter| filter != "lfs") {
            let time = metadata.modified()?.duration_since(SystemTime::UNIX_EPOCH);
            return Ok(
                self.substitute_id(&format!("{size} {}", time.unwrap_or_default().as_nanos()))
            );
        }
        let mut content = working_file::open(file)?.take(size);
        let (progress, never) = (&mut gix::progress::Discard, &AtomicBool::new(false));
        if filter.is_some() {
            let sum =
                gix::hash::bytes(&mut content, size, gix::hash::Kind::Sha256, progress, never)?;
            return self.blob_id(lfs_pointer_to(sum, size).as_bytes());
        }
        let (hash, blob) = (self.opened.repo.object_hash(), gix::objs::Kind::Blob);
        Ok(gix::objs::compute_stream_hash(hash, blob, &mut content, size, progress, never)?)
    }

    fn blob_id(&self, bytes: &[u8]) -> JobResult<ObjectId> {
        Ok(gix::objs::compute_hash(self.opened.repo.object_hash(), gix::objs::Kind::Blob, bytes)?)
    }

    /// The id of a working file that Git would pass through `filter`. Only the output of Git LFS
    /// can be computed, so for any other filter this is a hash that equals no blob's id.
    fn filtered_id(&self, filter: &str, bytes: &[u8]) -> JobResult<ObjectId> {
        let id = self.blob_id(bytes)?;
        Ok(if filter == "lfs" { id } else { self.substitute_id(&id.to_string()) })
    }

    fn substitute_id(&self, facts: &str) -> ObjectId {
        let kind = self.opened.repo.object_hash();
        gix::objs::compute_hash(kind, gix::objs::Kind::Tag, facts.as_bytes()).unwrap_or(kind.null())
    }
}

fn looks_like_text(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(SNIFFED_BYTES)]).is_none()
}

const LFS_FIRST_LINE: &str = "version https://git-lfs.github.com/spec/v1\n";

/// The pointer that Git LFS stores in place of a file. An empty file, and one that is already a
/// pointer, are stored unchanged.
fn lfs_pointer(bytes: Vec<u8>) -> JobResult<Vec<u8>> {
    if bytes.is_empty() || bytes.starts_with(LFS_FIRST_LINE.as_bytes()) {
        return Ok(bytes);
    }
    let mut hasher = gix::hash::hasher(gix::hash::Kind::Sha256);
    hasher.update(&bytes);
    Ok(lfs_pointer_to(hasher.try_finalize()?, bytes.len() as u64).into_bytes())
}

fn lfs_pointer_to(sha256: ObjectId, size: u64) -> String {
    format!("{LFS_FIRST_LINE}oid sha256:{sha256}\nsize {size}\n")
}
