//! Builds the [`ChangedFile`] that the user is shown, with the seen state of each line.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use gix::bstr::{BStr, ByteSlice};

use super::committed::{CommittedOnly, mark_path};
use super::comparison::{FileComparison, NO_METADATA, counts};
use super::content::Content;
use super::read_state::key_of;
use crate::git::display_path;
use crate::git::line_diff::Run;
use crate::model::{
    ChangedFile, DiffLine, FileChange, FileDiff, FileMode, Fingerprint, LineKind, Mark, Markable,
    Seen, SeenVersion, Withdrawal, WithdrawnCover,
};
use crate::review::line_map::LineMap;
use crate::review::narrowing::Narrowed;
use crate::review::{hunks, previews, seen};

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
    pub fn read(self, file: &FileComparison) -> Option<Mark> {
        match self.own.or(self.former) {
            Some(bytes) => Mark::from_bytes(bytes),
            None => self.moved?.of(file),
        }
    }
}

/// The marks whose paths are no longer in the task's change, by the fingerprint of the marked
/// change. A path drops out when the task moves a file that it added, or the base renames a file.
/// Git sees no rename then, but the fingerprint still finds the mark, since both sides are as
/// before.
#[derive(Default)]
pub(super) struct MovedMarks {
    by_change: foldhash::HashMap<Fingerprint, MovedMark>,
    digest: u64,
}

/// A mark whose path is no longer in the task's change, and which may belong to a file that has
/// moved.
struct MovedMark {
    mark: Mark,
    /// The path that the mark is stored under, and the mark's encoded form.
    stored: (String, Arc<[u8]>),
}

impl MovedMarks {
    pub fn new<'a>(marks: impl Iterator<Item = (&'a String, &'a Arc<[u8]>)>) -> Self {
        let mut moved = Self::default();
        for (path, bytes) in marks {
            let Some(mark) = Mark::from_bytes(bytes) else { continue };
            moved.digest = key_of(&(moved.digest, mark.fingerprint, &mark.seen));
            moved.by_change.insert(
                mark.fingerprint,
                MovedMark { mark, stored: (path.clone(), bytes.clone()) },
            );
        }
        moved
    }

    /// Finds the mark that was made on this same change under another path. The marked lines stay
    /// seen, but the file's new name counts as unseen.
    fn of(&self, file: &FileComparison) -> Option<Mark> {
        let mark = &self.find(file)?.mark;
        Some(Mark { metadata: !mark.metadata, ..mark.clone() })
    }

    fn find(&self, file: &FileComparison) -> Option<&MovedMark> {
        if self.by_change.is_empty() { None } else { self.by_change.get(&file.fingerprint()) }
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
    pub shown: &'a FileComparison,
    /// The file's whole change since the task's start, if `shown` is only a part of that change.
    pub whole: Option<&'a FileComparison>,
    /// Which lines of `whole` were kept, if `shown` was made by leaving some of its changed lines
    /// out.
    pub narrowed: Option<&'a Narrowed>,
    /// Whether the version that the user last saw was found. It is set only for
    /// [`Scope::SinceSeen`](crate::model::Scope::SinceSeen).
    pub seen_version: Option<SeenVersion>,
    pub marks: StoredMarks<'a>,
    pub is_conflicted: bool,
    pub ignores_whitespace: bool,
    pub has_lines: bool,
}

impl FileView<'_> {
    /// The runs of changed lines that the view shows.
    pub fn runs(&self) -> Cow<'_, [Run]> {
        let FileComparison { old, new, runs, .. } = self.shown;
        let own = self.ignores_whitespace.then(|| hunks::runs_ignoring_whitespace(old, new));
        own.flatten().map_or(Cow::Borrowed(runs), Cow::Owned)
    }

    pub fn file(&self) -> ChangedFile {
        self.file_with(&self.runs())
    }

    /// Like [`Self::file`], for a caller that already has the [`Self::runs`].
    pub fn file_with(&self, runs: &[Run]) -> ChangedFile {
        let (shown, whole) = (self.shown, self.whole.unwrap_or(self.shown));
        let path = display_path(self.path);
        let stored = self.marks.read(whole);
        let (mut mark, seen) = seen::carry_over(whole.delta(), stored.as_ref());
        let line_map = self.line_map();
        let hunks: Vec<Vec<_>> = hunks::groups(runs)
            .map(|group| group.iter().flat_map(hunks::changed_lines))
            .map(|changed| changed.filter_map(|line| line_map.place_of(&line)).collect())
            .collect();
        let unseen_lines =
            hunks.iter().flatten().filter(|line| !mark.seen[**line as usize]).count();
        let is_same_change = stored.as_ref().is_some_and(|it| it.fingerprint == mark.fingerprint);
        let withdrawn = self.cover(&mut mark, runs, &hunks, is_same_change);
        let (of_hunks, unchanged) = match &withdrawn {
            WithdrawnCover::Hunks { of_hunks, unchanged } => (Some(of_hunks), unchanged.len()),
            WithdrawnCover::Nothing | WithdrawnCover::File => (None, 0),
        };
        let diff = (self.has_lines && shown.not_shown.is_none()).then(|| {
            let hunks = hunks::groups(runs).enumerate().map(|(index, group)| {
                // A line that is no part of the whole change is one that undoes a seen change.
                let is_undoing_seen = of_hunks.map(|all| all[index].is_empty());
                hunks::hunk(group, shown.old.line_count(), |line: &DiffLine| {
                    line_map
                        .place_of(line)
                        .map(|place| mark.seen[place as usize])
                        .or(is_undoing_seen)
                })
            });
            let (old, new) = (shown.old.clone(), shown.new.clone());
            Arc::new(FileDiff { old, new, hunks: hunks.collect() })
        });
        let (insertions, deletions) = counts(runs);
        let former_path = shown.old_path.as_ref().map_or(self.path, |path| path.as_bstr());
        let mut file = ChangedFile {
            starts_folded: shown.is_generated.unwrap_or_else(|| previews::is_lock_file(&path)),
            path,
            old_path: shown.old_path.as_ref().map(|path| display_path(path.as_bstr())),
            change: self.change(),
            old_mode: shown.modes[0],
            new_mode: shown.modes[1],
            insertions,
            deletions,
            not_shown: shown.not_shown.clone(),
            fingerprint: shown.fingerprint(),
            seen,
            unseen_lines,
            unseen_elsewhere: mark.unseen_lines() - unseen_lines - unchanged,
            seen_version: self.seen_version,
            sessions: Vec::new(),
            authors: None,
            diff,
            preview: None,
            foldable: None,
            sizes: shown.sizes,
            committed_only: None,
            is_committed_only: false,
            raw_paths: [former_path, self.path].map(|path| path.as_bytes().into()),
            markable: Markable {
                path: display_path(self.mark_path),
                shows_metadata: self.seen_version.is_some()
                    || mark.metadata == NO_METADATA
                    || mark.metadata == shown.metadata(),
                withdrawn,
                replaces: self
                    .marks
                    .moved
                    .filter(|_| self.marks.former.is_none())
                    .and_then(|moved| Some(moved.find(whole)?.stored.clone())),
                whole: Arc::new(mark),
                stored: self.marks.own.cloned(),
                hunks,
                could_inherit: self.marks.former.is_some()
                    || stored.is_some() && self.marks.own.is_none(),
                committed: None,
            },
        };
        if self.whole.is_some() && self.seen_version.is_none() && is_seen_in_this_scope(&file) {
            file.seen = Seen::Seen;
        }
        file
    }

    /// Works out which withdrawn lines this view shows, and so which of them are cleared when the
    /// user marks the view as seen. `places` has, for each hunk, the indices of its lines in
    /// [`Mark::seen`].
    ///
    /// A hunk may undo a seen change although `mark` records no withdrawn line near it. One is then
    /// added to `mark`, so that the hunk counts as unseen. None is added if `is_same_change`, which
    /// means that the stored mark is already for the file's present change.
    fn cover(
        &self,
        mark: &mut Mark,
        runs: &[Run],
        places: &[Vec<u32>],
        is_same_change: bool,
    ) -> WithdrawnCover {
        let whole = match (self.whole, self.seen_version) {
            (None, _) => return WithdrawnCover::File,
            (Some(_), None) => return WithdrawnCover::Nothing,
            (Some(whole), Some(_)) => whole,
        };
        let withdrawn = &mut mark.history.withdrawn;
        let mut placed: Vec<_> = withdrawn.iter().filter_map(|it| Some((it.at?, *it))).collect();
        placed.sort_by_key(|(at, _)| *at);
        let mut of_hunks = Vec::new();
        for (group, places) in hunks::groups(runs).zip(places) {
            let (first, last) = (group[0].after.start, group[group.len() - 1].after.end);
            let (added, deleted) = counts(group);
            let near = &placed[placed.partition_point(|(at, _)| at + hunks::CONTEXT < first)..];
            let near =
                near.iter().take_while(|(at, _)| *at <= last + hunks::CONTEXT).map(|(_, it)| *it);
            let mut own: Vec<_> =
                near.filter(|it| (if it.is_restored { added } else { deleted }) > 0).collect();
            if own.is_empty() && places.len() < added + deleted && !is_same_change {
                own.push(Withdrawal { at: Some(first), is_restored: true });
                withdrawn.extend(&own);
            }
            of_hunks.push(own);
        }

        let shown: foldhash::HashSet<_> = places.iter().flatten().collect();
        let is_proven = |line: &DiffLine| {
            line.old.is_none_or(|old| !self.shown.left_out.iter().any(|lines| lines.contains(&old)))
        };
        let lines = (0..).zip(whole.runs.iter().flat_map(hunks::changed_lines));
        let unchanged = lines.filter(|(place, line)| {
            !mark.seen[*place as usize] && !shown.contains(place) && is_proven(line)
        });
        let shows_every_line = runs == self.shown.runs;
        let unchanged = unchanged.map(|(place, _)| place).filter(|_| shows_every_line).collect();
        WithdrawnCover::Hunks { of_hunks, unchanged }
    }

    /// Maps the lines that are shown to those of the file's whole change.
    pub fn line_map(&self) -> LineMap<'_> {
        let whole = self.whole.unwrap_or(self.shown).delta();
        match self.narrowed {
            Some(narrowed) => LineMap::of_narrowed(narrowed, whole),
            None => LineMap::new(self.shown.delta(), whole),
        }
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
        narrowed: None,
        seen_version: None,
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
            shows_metadata: true,
            withdrawn: WithdrawnCover::File,
            replaces: None,
            could_inherit: false,
            committed: None,
        },
        ..whole
    }
}

/// Whether the file counts as seen in the scope that is shown: the user has marked some of the
/// file, and any lines that are still unseen lie outside the scope.
fn is_seen_in_this_scope(file: &ChangedFile) -> bool {
    let Markable { whole, hunks, shows_metadata, .. } = &file.markable;
    let is_marked = match file.seen {
        Seen::Seen | Seen::Unseen => !whole.is_blank(),
        Seen::Changed => file.unseen_elsewhere > 0 && hunks.iter().any(|lines| !lines.is_empty()),
    };
    is_marked && file.unseen_lines == 0 && (whole.is_metadata_seen || !shows_metadata)
}

/// Diffs two texts that belong to no task. None of the lines can be marked as seen.
pub(crate) fn diff_texts(path: &str, old: Vec<u8>, new: Vec<u8>) -> ChangedFile {
    unmarkable_file(path, &FileComparison::of(Some(text_content(old)), Some(text_content(new))))
}

/// Builds a file from a comparison that is no part of a task's change.
pub(super) fn unmarkable_file(path: &str, shown: &FileComparison) -> ChangedFile {
    let view = FileView {
        path: path.into(),
        mark_path: path.into(),
        shown,
        whole: Some(&FileComparison::of(None, None)),
        narrowed: None,
        seen_version: None,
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
