//! Compares the two sides of one file, and computes the hashes that identify that change.

use std::ops::Range;
use std::sync::Arc;

use gix::ObjectId;
use gix::bstr::BString;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::content::{Content, InnerEdits, Loader};
use super::pairs::FilePair;
use crate::git::commit_id;
use crate::git::line_diff::Run;
use crate::git::stamps::Digest;
use crate::model::{FileDigest, FileMode, FileText, Fingerprint, NotShown, Preview};
use crate::review::narrowing::Narrowed;
use crate::review::{FileDelta, hunks, previews};

/// The metadata hash of a text file in which only lines have changed.
pub(super) const NO_METADATA: u64 = 0;

/// Both sides of one changed file, and the runs of lines in which they differ.
pub(super) struct FileComparison {
    pub old_path: Option<BString>,
    pub modes: [Option<FileMode>; 2],
    ids: [Option<ObjectId>; 2],
    inner_edits: Option<InnerEdits>,
    /// The text of each side. Both are empty if the file's lines are not shown.
    pub old: Arc<FileText>,
    pub new: Arc<FileText>,
    pub runs: Vec<Run>,
    pub not_shown: Option<NotShown>,
    pub is_generated: Option<bool>,
    pub sizes: [Option<u64>; 2],
    /// The content of each side that exists, if the file is binary.
    binary: [Option<Arc<FileText>>; 2],
    /// The lines of the file at the task's start that this comparison says nothing about. There are
    /// some only when the old side is the version that the user saw, and a later change of the base
    /// could not be applied to that version.
    pub left_out: Vec<Range<u32>>,
}

impl FileComparison {
    /// Loads and compares both sides. Returns None if the file turns out to be unchanged.
    pub fn load(loader: &mut Loader, pair: &FilePair) -> Option<Self> {
        let (path, attributes) = (pair.path.as_ref(), loader.attributes(pair.path.as_ref()));
        let old = loader.load(pair.former_path(), pair.old, &attributes);
        let new = if pair.is_working {
            loader.load_working(path, pair.new, &attributes)
        } else {
            loader.load(path, pair.new, &attributes)
        };
        let [before, after] =
            [&old, &new].map(|side| side.as_ref().map(|one| (one.mode, one.id, one.inner_edits)));
        if before == after && pair.old_path.is_none() && !pair.new.is_conflicted() {
            return None;
        }
        Some(Self {
            old_path: pair.old_path.clone(),
            is_generated: attributes.is_generated,
            ..Self::of(old, new)
        })
    }

    pub fn of(old: Option<Content>, new: Option<Content>) -> Self {
        let sides = [&old, &new].map(Option::as_ref);
        let mut not_shown = why_not_shown(sides);
        let texts = sides.map(|side| side.map(|one| one.text.clone()).unwrap_or_default());
        let runs = if not_shown.is_none() { hunks::runs(&texts[0], &texts[1]) } else { None };
        if runs.is_none() {
            not_shown.get_or_insert(NotShown::Reordered);
        }
        let runs = runs.unwrap_or_default();
        let is_binary = not_shown == Some(NotShown::Binary);
        let binary = sides.map(|side| {
            let is_whole = |one: &&Content| one.size == Some(one.text.bytes().len() as u64);
            side.filter(|one| is_binary && is_whole(one)).map(|one| one.text.clone())
        });
        let ([old, new], runs) =
            if not_shown.is_none() { (texts, runs) } else { Default::default() };
        Self {
            old_path: None,
            modes: sides.map(|side| side.map(|one| one.mode)),
            ids: sides.map(|side| side.map(|one| one.id)),
            inner_edits: sides[1].and_then(|new| new.inner_edits),
            old,
            new,
            runs,
            not_shown,
            is_generated: None,
            sizes: sides.map(|side| side?.size),
            binary,
            left_out: Vec::new(),
        }
    }

    /// Builds a comparison that has only the changed lines of `narrowed`, which must have been made
    /// from `self`.
    pub fn narrowed_to(&self, narrowed: &Narrowed) -> Self {
        let old = narrowed.old_side();
        let kind = self.ids[0].or(self.ids[1]).map_or(gix::hash::Kind::Sha1, |id| id.kind());
        Self {
            old_path: self.old_path.clone(),
            modes: [self.modes[0].or(self.modes[1]), self.modes[1]],
            ids: [
                gix::objs::compute_hash(kind, gix::objs::Kind::Blob, old.bytes()).ok(),
                self.ids[1],
            ],
            inner_edits: None,
            old: Arc::new(old),
            new: self.new.clone(),
            runs: narrowed.runs.clone(),
            not_shown: None,
            is_generated: self.is_generated,
            sizes: self.sizes,
            binary: [None, None],
            left_out: Vec::new(),
        }
    }

    /// Builds a comparison of the same new side with a different old side, `old`. The former path
    /// and the old mode are kept only if `with_metadata` is true.
    pub fn against(&self, old: Option<Arc<FileText>>, with_metadata: bool) -> Self {
        let kind = self.ids[0].or(self.ids[1]).map_or(gix::hash::Kind::Sha1, |id| id.kind());
        let side = Content::of_text;
        let [old_mode, new_mode] = self.modes;
        let old_mode = old_mode.filter(|_| with_metadata).or(new_mode).or(old_mode);
        let old = old.map(|text| {
            let id = gix::objs::compute_hash(kind, gix::objs::Kind::Blob, text.bytes());
            side(old_mode.unwrap_or(FileMode::File), id.unwrap_or(kind.null()), text)
        });
        let new = new_mode.zip(self.ids[1]).map(|(mode, id)| side(mode, id, self.new.clone()));
        Self {
            old_path: self.old_path.clone().filter(|_| with_metadata),
            is_generated: self.is_generated,
            ..Self::of(old, new)
        }
    }

    /// The change in the form that the rules in `review` work on.
    pub fn delta(&self) -> FileDelta<'_> {
        FileDelta {
            old: &self.old,
            new: &self.new,
            runs: &self.runs,
            fingerprint: self.fingerprint(),
            metadata: self.metadata(),
            ids: self.ids.each_ref().map(|id| id.as_ref().map(|id| id.as_bytes())),
        }
    }

    /// Builds the file's preview, if it can have one: rendered Markdown, a lock file's changed
    /// packages, or images. Images are decoded only if `with_images` is true.
    pub fn preview(&self, path: &str, with_images: bool) -> Option<Arc<Preview>> {
        let preview = match self.not_shown {
            _ if self.modes.contains(&Some(FileMode::Link)) => None,
            None => previews::of_text(path, [&self.old, &self.new]),
            Some(NotShown::Binary) if with_images => previews::of_binary(
                path,
                self.binary.each_ref().map(|it| Some(it.as_ref()?.bytes())),
            ),
            Some(_) => None,
        };
        preview.map(Arc::new)
    }

    pub fn is_unreadable(&self) -> bool {
        matches!(self.not_shown, Some(NotShown::Unreadable(_)))
    }

    /// A hash of both sides' modes and contents and of the former path, which any edit changes.
    pub fn fingerprint(&self) -> Fingerprint {
        let mut bytes = Vec::new();
        for (mode, id) in self.modes.iter().zip(&self.ids) {
            bytes.extend(mode.map_or("000000", FileMode::octal).as_bytes());
            bytes.extend(id.iter().flat_map(|id| id.as_bytes()));
        }
        bytes.extend(self.inner_edits.iter().flat_map(|edits| edits.digest.to_le_bytes()));
        bytes.extend(self.old_path.iter().flat_map(|path| path.iter()));
        Fingerprint(xxh3_128(&bytes))
    }

    /// A hash of everything about the change except its lines: a changed mode, the former path, and
    /// the content of a file whose lines are not shown.
    pub fn metadata(&self) -> u64 {
        let mut bytes = Vec::new();
        if self.modes[0] != self.modes[1] {
            bytes.extend(
                self.modes.iter().flat_map(|mode| mode.map_or("000000", FileMode::octal).bytes()),
            );
        }
        if self.not_shown.is_some() {
            bytes.extend(self.ids[1].or(self.ids[0]).iter().flat_map(|id| id.as_bytes()));
            bytes.extend(self.inner_edits.iter().flat_map(|edits| edits.digest.to_le_bytes()));
        }
        bytes.extend(self.old_path.iter().flat_map(|path| path.iter()));
        if bytes.is_empty() { NO_METADATA } else { xxh3_64(&bytes) }
    }

    /// The hashes that a review stores for this file, to tell later whether its change is still the
    /// same.
    pub fn digest(&self) -> FileDigest {
        let mut change = Digest::default();
        change.add(&self.metadata().to_le_bytes());
        for run in &self.runs {
            change.add(self.old.span(run.before.start.saturating_sub(1)..run.before.start));
            change.add(self.old.span(run.before.clone()));
            change.add(self.new.span(run.after.clone()));
            change.add(self.old.raw_line(run.before.end as usize));
        }
        let [old, new] = self.ids.map(|id| {
            id.and_then(|id| id.as_bytes().first_chunk().copied()).map_or(0, u64::from_be_bytes)
        });
        FileDigest { change: change.finish(), old, new }
    }
}

/// The numbers of inserted and of deleted lines.
pub(super) fn counts(runs: &[Run]) -> (usize, usize) {
    (runs.iter().map(|run| run.after.len()).sum(), runs.iter().map(|run| run.before.len()).sum())
}

fn why_not_shown([old, new]: [Option<&Content>; 2]) -> Option<NotShown> {
    let submodules = [old, new].map(|side| side.filter(|one| one.mode == FileMode::Submodule));
    if submodules.iter().any(Option::is_some) {
        let edited_files = new.and_then(|new| new.inner_edits).map_or(0, |edits| edits.files);
        let [old, new] = submodules
            .map(|side| side.filter(|one| !one.id.is_null()).map(|one| commit_id(one.id)));
        return Some(NotShown::Submodule { old, new, edited_files });
    }
    [new, old].into_iter().flatten().find_map(|side| side.not_shown.clone())
}
