//! Loads one side of a file as Git would store it, running nothing that the repository names.

use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use gix::ObjectId;
use gix::attrs::StateRef;
use gix::bstr::BStr;
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::index::State;
use gix::worktree::stack::state::attributes::Source;

use super::working_file::{self, Finder};
use crate::error::{Failure, Outcome};
use crate::git::open::{Opened, open};
use crate::git::ref_store::RefStore;
use crate::git::status::Side;
use crate::model::{Changes, FileMode, FileText, NotShown};

/// Git looks this far for a zero byte.
const SNIFFED_BYTES: usize = 8_000;

pub(in crate::git) struct Content {
    pub mode: FileMode,
    /// The blob's id. Where that cannot be worked out, something that changes with the file.
    pub id: ObjectId,
    /// Empty if there is a hindrance other than being binary.
    pub text: Arc<FileText>,
    pub hindrance: Option<NotShown>,
}

impl Content {
    pub fn of_bytes(mode: FileMode, id: ObjectId, bytes: Vec<u8>, is_text: Option<bool>) -> Self {
        let looks_like_text = || !bytes[..bytes.len().min(SNIFFED_BYTES)].contains(&0);
        let is_text = mode == FileMode::Link || is_text.unwrap_or_else(looks_like_text);
        let hindrance = (!is_text).then_some(NotShown::Binary);
        Self { mode, id, text: Arc::new(FileText::new(bytes)), hindrance }
    }

    fn hindered(mode: FileMode, id: ObjectId, hindrance: NotShown) -> Self {
        Self { mode, id, text: Arc::default(), hindrance: Some(hindrance) }
    }

    fn submodule(id: ObjectId) -> Self {
        Self { mode: FileMode::Submodule, id, text: Arc::default(), hindrance: None }
    }
}

/// What the attributes say of a path.
#[derive(Default)]
pub(in crate::git) struct Attributes {
    /// One that Git would run.
    filter: Option<String>,
    is_text: Option<bool>,
    pub is_generated: Option<bool>,
}

/// Each thread has its own.
pub(in crate::git) struct Loader<'a> {
    opened: &'a Opened,
    /// None for a branch without a worktree.
    finder: Option<Finder<'a>>,
    index: &'a State,
    attributes: gix::worktree::Stack,
    matches: gix::attrs::search::Outcome,
    conversions: gix::filter::Pipeline<'a>,
    heeds_file_mode: bool,
    has_links: bool,
}

impl<'a> Loader<'a> {
    pub fn new(opened: &'a Opened, root: Option<&'a Path>, index: &'a State) -> Outcome<Self> {
        let repo = &opened.repo;
        let source = if root.is_some() { Source::WorktreeThenIdMapping } else { Source::IdMapping };
        let attributes = repo.attributes_only(index, source)?.detach();
        let config = repo.config_snapshot();
        Ok(Self {
            opened,
            finder: root.map(Finder::new),
            index,
            matches: attributes.selected_attribute_matches([
                "filter",
                "diff",
                "linguist-generated",
            ]),
            conversions: gix::filter::Pipeline::new(repo, attributes.clone())?,
            attributes,
            heeds_file_mode: config.boolean("core.fileMode").unwrap_or(true),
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

    /// None if the file is absent. One that cannot be read says so in its hindrance.
    pub fn load(&mut self, path: &BStr, side: Side, attributes: &Attributes) -> Option<Content> {
        let (loaded, mode, id) = match side {
            Side::Absent => return None,
            Side::Stored(mode, id) => (self.stored(mode, id, attributes).map(Some), mode, Some(id)),
            Side::OnDisk { .. } => (self.on_disk(path, attributes), FileMode::File, None),
        };
        loaded.unwrap_or_else(|Failure(cause)| {
            let id = id.unwrap_or_else(|| self.stand_in(&format!("{side:?}")));
            Some(Content::hindered(mode, id, NotShown::Unreadable(cause)))
        })
    }

    /// For a side that lies in the worktree. A file whose blob's id cannot be worked out before
    /// it is committed keeps its stand-in afterwards, so that its mark survives.
    pub fn load_working(
        &mut self,
        path: &BStr,
        side: Side,
        attributes: &Attributes,
    ) -> Option<Content> {
        let mut content = self.load(path, side, attributes)?;
        if let (Side::Stored(..), Some(NotShown::TooLarge | NotShown::Filtered(_))) =
            (side, &content.hindrance)
            && let Ok(Some(working)) = self.on_disk(path, attributes)
        {
            content.id = working.id;
        }
        Some(content)
    }

    fn stored(&self, mode: FileMode, id: ObjectId, attributes: &Attributes) -> Outcome<Content> {
        if mode == FileMode::Submodule {
            return Ok(Content::submodule(id));
        }
        if let Some(filter) = attributes.filter.as_ref().filter(|_| mode.is_regular()) {
            return Ok(Content::hindered(mode, id, NotShown::Filtered(filter.clone())));
        }
        let repo = &self.opened.repo;
        let header = repo.try_find_header(id)?;
        let header = header.ok_or(Failure::new("the repository lacks its content"))?;
        if header.size() > Changes::FILE_BYTES {
            return Ok(Content::hindered(mode, id, NotShown::TooLarge));
        }
        Ok(Content::of_bytes(mode, id, repo.find_blob(id)?.take_data(), attributes.is_text))
    }

    fn on_disk(&mut self, path: &BStr, attributes: &Attributes) -> Outcome<Option<Content>> {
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
            let time = metadata.modified()?.duration_since(SystemTime::UNIX_EPOCH);
            let id = self.stand_in(&format!(
                "{} {}",
                metadata.len(),
                time.unwrap_or_default().as_nanos()
            ));
            return Ok(Some(Content::hindered(mode, id, NotShown::TooLarge)));
        };
        if let Some(filter) = filter {
            let stored = if filter == "lfs" { lfs_pointer(bytes)? } else { bytes };
            let hindrance = NotShown::Filtered(filter.clone());
            return Ok(Some(Content::hindered(
                mode,
                self.filtered_id(filter, &stored)?,
                hindrance,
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

    /// Where the file system cannot hold a mode, the index's stands.
    fn mode_of(&self, path: &BStr, metadata: &Metadata) -> FileMode {
        let entry = self.index.entry_range(path).map(|range| &self.index.entries()[range.start]);
        let listed = entry.map(|entry| Side::in_index(entry.mode, entry.id));
        match (listed, working_file::is_executable(metadata).filter(|_| self.heeds_file_mode)) {
            (Some(Side::Stored(FileMode::Link, _)), _) if !self.has_links => FileMode::Link,
            (_, Some(true)) | (Some(Side::Stored(FileMode::Executable, _)), None) => {
                FileMode::Executable
            }
            _ => FileMode::File,
        }
    }

    fn repository_at(&self, folder: &Path) -> Outcome<Option<Content>> {
        if !folder.join(".git").exists() {
            return Ok(None);
        }
        let inner = open(folder)?.repo;
        let head = RefStore::of(&inner).head(inner.git_dir()).commit?;
        Ok(Some(Content::submodule(head.unwrap_or(inner.object_hash().null()))))
    }

    fn blob_id(&self, bytes: &[u8]) -> Outcome<ObjectId> {
        Ok(gix::objs::compute_hash(self.opened.repo.object_hash(), gix::objs::Kind::Blob, bytes)?)
    }

    /// What another filter would store is unknown, so its input must equal no blob.
    fn filtered_id(&self, filter: &str, bytes: &[u8]) -> Outcome<ObjectId> {
        let id = self.blob_id(bytes)?;
        Ok(if filter == "lfs" { id } else { self.stand_in(&id.to_string()) })
    }

    fn stand_in(&self, facts: &str) -> ObjectId {
        let kind = self.opened.repo.object_hash();
        gix::objs::compute_hash(kind, gix::objs::Kind::Tag, facts.as_bytes()).unwrap_or(kind.null())
    }
}

/// What Git LFS stores in a file's place. It leaves an empty file and a pointer as they are.
fn lfs_pointer(bytes: Vec<u8>) -> Outcome<Vec<u8>> {
    const FIRST_LINE: &str = "version https://git-lfs.github.com/spec/v1\n";
    if bytes.is_empty() || bytes.starts_with(FIRST_LINE.as_bytes()) {
        return Ok(bytes);
    }
    let mut hasher = gix::hash::hasher(gix::hash::Kind::Sha256);
    hasher.update(&bytes);
    let sum = hasher.try_finalize()?;
    Ok(format!("{FIRST_LINE}oid sha256:{sum}\nsize {}\n", bytes.len()).into_bytes())
}
