//! Builds the [`ChangedFile`] that the user is shown, with the seen state of each line.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use gix::bstr::{BStr, ByteSlice};

use super::committed::{CommittedOnly, mark_path};
use super::comparison::{Comparison, PLAIN, counts};
use super::content::Content;
use super::lines;
use super::memo::key_of;
use super::seen;
use crate::git::display_path;
use crate::git::line_diff::{self, Run};
use crate::model::{
    ChangedFile, DiffLine, FileChange, FileDiff, FileMode, FileText, Fingerprint, LineKind, Mark,
    Markable, Seen,
};

/// The lock files of package managers whose names end in neither `.lock` nor `.lockfile`.
const LOCK_FILES: [&str; 9] = [
    ".terraform.lock.hcl",
    "Manifest.toml",
    "Package.resolved",
    "go.sum",
    "go.work.sum",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "packages.lock.json",
    "pnpm-lock.yaml",
];

/// The stored marks that may apply to one file, still encoded.
#[derive(Clone, Copy, Default, Hash)]
pub(super) struct StoredMarks<'a> {
    pub own: Option<&'a Arc<[u8]>>,
    /// The mark under the path that the file had at the task's start.
    pub former: Option<&'a Arc<[u8]>>,
    pub committed: Option<&'a Arc<[u8]>>,
    pub moved: Option<&'a MovedMarks>,
}

impl StoredMarks<'_> {
    pub fn read(self, file: &Comparison) -> Option<Mark> {
        match self.own.or(self.former) {
            Some(bytes) => Mark::from_bytes(bytes),
            None => self.moved?.of(file),
        }
    }
}

/// Marks whose path is no longer in the change, by fingerprint. This happens when the task moves a
/// file that it added, or the base renames one. Git sees no rename there, but both sides of the
/// change are the same as before.
#[derive(Default)]
pub(super) struct MovedMarks {
    by_change: foldhash::HashMap<Fingerprint, Mark>,
    digest: u64,
}

impl MovedMarks {
    pub fn new(marks: impl Iterator<Item = Mark>) -> Self {
        let mut moved = Self::default();
        for mark in marks {
            moved.digest = key_of(&(moved.digest, mark.fingerprint, &mark.seen));
            moved.by_change.insert(mark.fingerprint, mark);
        }
        moved
    }

    /// The moved mark that fits this file. Its lines stay seen, but the new name counts as unseen.
    fn of(&self, file: &Comparison) -> Option<Mark> {
        if self.by_change.is_empty() {
            return None;
        }
        let mark = self.by_change.get(&file.fingerprint())?;
        Some(Mark { outline: !mark.outline, ..mark.clone() })
    }
}

impl Hash for MovedMarks {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

/// One file as a scope shows it, with all that is needed to build its [`ChangedFile`].
pub(super) struct FileView<'a> {
    pub path: &'a BStr,
    /// The file's present path, under which its mark is stored. In an earlier commit `path` may
    /// differ.
    pub mark_path: &'a BStr,
    pub shown: &'a Comparison,
    /// The file's change since the task's start, if `shown` is only a part of that.
    pub whole: Option<&'a Comparison>,
    pub marks: StoredMarks<'a>,
    pub is_conflicted: bool,
    pub ignores_whitespace: bool,
    pub has_lines: bool,
}

impl FileView<'_> {
    pub fn file(&self) -> ChangedFile {
        let (shown, whole) = (self.shown, self.whole.unwrap_or(self.shown));
        let squeezed = self
            .ignores_whitespace
            .then(|| lines::runs_ignoring_whitespace(&shown.old, &shown.new))
            .flatten();
        let runs = squeezed.as_ref().unwrap_or(&shown.runs);
        let stored = self.marks.read(whole);
        let (mark, seen) = seen::judge(whole, stored.as_ref());
        let ties = Ties::new(shown, whole);
        let hunks: Vec<Vec<_>> = lines::groups(runs)
            .map(|group| group.iter().flat_map(lines::changed_lines))
            .map(|changed| changed.filter_map(|line| ties.place_of(&line)).collect())
            .collect();
        let unseen_lines =
            hunks.iter().flatten().filter(|line| !mark.seen[**line as usize]).count();
        let diff = (self.has_lines && shown.not_shown.is_none()).then(|| {
            let is_seen = |line: &DiffLine| Some(mark.seen[ties.place_of(line)? as usize]);
            let hunks = lines::groups(runs)
                .map(|group| lines::hunk(group, shown.old.line_count(), is_seen));
            let (old, new) = (shown.old.clone(), shown.new.clone());
            Arc::new(FileDiff { old, new, hunks: hunks.collect() })
        });
        let (insertions, deletions) = counts(runs);
        let former_path = shown.old_path.as_ref().map_or(self.path, |path| path.as_bstr());
        let mut file = ChangedFile {
            path: display_path(self.path),
            old_path: shown.old_path.as_ref().map(|path| display_path(path.as_bstr())),
            change: self.change(),
            old_mode: shown.modes[0],
            new_mode: shown.modes[1],
            insertions,
            deletions,
            not_shown: shown.not_shown.clone(),
            starts_folded: shown.is_generated.unwrap_or_else(|| is_lock_file(self.path)),
            fingerprint: shown.fingerprint(),
            seen,
            unseen_lines,
            unseen_elsewhere: mark.unseen_lines() - unseen_lines,
            sessions: Vec::new(),
            diff,
            committed_only: None,
            is_committed_only: false,
            raw_paths: [former_path, self.path].map(|path| path.as_bytes().into()),
            markable: Markable {
                path: display_path(self.mark_path),
                shows_outline: mark.outline == PLAIN || mark.outline == shown.outline(),
                whole: Arc::new(mark),
                stored: self.marks.own.cloned(),
                hunks,
                could_inherit: self.marks.former.is_some()
                    || stored.is_some() && self.marks.own.is_none(),
                committed: None,
            },
        };
        if self.whole.is_some() && is_seen_in_this_scope(&file) {
            file.seen = Seen::Seen;
        }
        file
    }

    fn change(&self) -> FileChange {
        match self.shown.modes {
            _ if self.is_conflicted => FileChange::Conflicted,
            [_, None] => FileChange::Deleted,
            [None, _] => FileChange::Added,
            _ if self.shown.old_path.is_some() => FileChange::Renamed,
            _ => FileChange::Modified,
        }
    }
}

/// Builds a separate [`ChangedFile`] for the committed lines that a working file lacks.
pub(super) fn committed_file(
    path: &BStr,
    committed: CommittedOnly,
    marks: StoredMarks,
) -> ChangedFile {
    let view = FileView {
        path,
        mark_path: path,
        shown: &committed.change,
        whole: None,
        marks: StoredMarks::default(),
        is_conflicted: false,
        ignores_whitespace: false,
        has_lines: false,
    };
    let (diff, hunks) = committed.diff();
    let count =
        |kind| diff.hunks.iter().flat_map(|it| &it.lines).filter(|it| it.kind == kind).count();
    let whole = view.file();
    ChangedFile {
        insertions: count(LineKind::Added),
        deletions: count(LineKind::Deleted),
        seen: if committed.is_seen() { Seen::Seen } else { Seen::Unseen },
        unseen_lines: committed.unseen_lines(),
        unseen_elsewhere: 0,
        is_committed_only: true,
        diff: whole.not_shown.is_none().then(|| Arc::new(diff)),
        markable: Markable {
            path: mark_path(&whole.path),
            whole: Arc::new(committed.mark),
            stored: marks.committed.cloned(),
            hunks,
            shows_outline: true,
            could_inherit: false,
            committed: None,
        },
        ..whole
    }
}

/// Whether every unseen line of the file lies outside the scope that is shown.
fn is_seen_in_this_scope(file: &ChangedFile) -> bool {
    let Markable { whole, hunks, shows_outline, .. } = &file.markable;
    let is_marked = match file.seen {
        Seen::Seen | Seen::Unseen => !whole.is_blank(),
        Seen::Changed => file.unseen_elsewhere > 0 && hunks.iter().any(|lines| !lines.is_empty()),
    };
    is_marked && file.unseen_lines == 0 && (whole.is_outline_seen || !shows_outline)
}

fn is_lock_file(path: &BStr) -> bool {
    let name = path.rsplit_str("/").next().unwrap_or_default();
    name.ends_with(b".lock")
        || name.ends_with(b".lockfile")
        || LOCK_FILES.iter().any(|known| known.as_bytes() == name)
}

/// Maps the changed lines of one diff of a file, such as a single commit's, to the same lines in
/// the task's whole change.
pub(super) struct Ties<'a> {
    /// The runs that turn each shown side into that side of the whole change.
    old_drift: Vec<Run>,
    new_drift: Vec<Run>,
    runs: &'a [Run],
    /// The index in [`Mark::seen`] at which each run begins.
    offsets: Vec<u32>,
}

impl<'a> Ties<'a> {
    pub fn new(shown: &Comparison, whole: &'a Comparison) -> Self {
        let drift = |from: &Arc<FileText>, to: &Arc<FileText>| {
            let unrelated = || line_diff::replacement(from.line_count(), to.line_count());
            if from == to { Vec::new() } else { lines::runs(from, to).unwrap_or_else(unrelated) }
        };
        let offsets = whole.runs.iter().scan(0, |next, run| {
            Some(std::mem::replace(next, *next + (run.before.len() + run.after.len()) as u32))
        });
        Self {
            old_drift: drift(&shown.old, &whole.old),
            new_drift: drift(&shown.new, &whole.new),
            runs: &whole.runs,
            offsets: offsets.collect(),
        }
    }

    /// Whether the whole change also has this line's effect: its result contains an added line, or
    /// it deletes a deleted one.
    pub fn has(&self, changed: &DiffLine) -> bool {
        match changed.new {
            Some(added) => lines::follow(&self.new_drift, added).is_some(),
            None => self.place_of(changed).is_some(),
        }
    }

    /// The line's index in [`Mark::seen`], or None if the whole change does not delete or add it.
    fn place_of(&self, changed: &DiffLine) -> Option<u32> {
        if let Some(old) = changed.old {
            let line = lines::follow(&self.old_drift, old)?;
            let at = self.runs.partition_point(|run| run.before.end <= line);
            return Some(line.checked_sub(self.runs.get(at)?.before.start)? + self.offsets[at]);
        }
        let line = lines::follow(&self.new_drift, changed.new?)?;
        let at = self.runs.partition_point(|run| run.after.end <= line);
        let run = self.runs.get(at)?;
        Some(line.checked_sub(run.after.start)? + run.before.len() as u32 + self.offsets[at])
    }
}

/// Diffs two texts that belong to no task. None of the lines can be marked as seen.
pub(crate) fn diff_texts(path: &str, old: Vec<u8>, new: Vec<u8>) -> ChangedFile {
    let shown = Comparison::of(Some(text_content(old)), Some(text_content(new)));
    let view = FileView {
        path: path.into(),
        mark_path: path.into(),
        shown: &shown,
        whole: Some(&Comparison::of(None, None)),
        marks: StoredMarks::default(),
        is_conflicted: false,
        ignores_whitespace: false,
        has_lines: true,
    };
    view.file()
}

pub(super) fn text_content(bytes: Vec<u8>) -> Content {
    let kind = gix::hash::Kind::Sha1;
    let id = gix::objs::compute_hash(kind, gix::objs::Kind::Blob, &bytes).unwrap_or(kind.null());
    Content::of_bytes(FileMode::File, id, bytes, None)
}
