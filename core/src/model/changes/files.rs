//! What a task has changed since its start.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{
    AuthorFilter, ChangeTotals, Commit, CommitId, Edit, FileAuthors, FileDiff, Fingerprint, Flag,
    Foldable, MarkChange, Markable, OrderedFile, PlacedComment, Preview, RefName, Revision, Seen,
    SeenVersion, SessionId, TaskId, TaskKey, TaskTurn, TurnId, WithdrawnCover, counted,
};

/// Which part of a task's changes is shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scope {
    #[default]
    All,
    /// Each file compared with the last version of it that the user saw in full. A file that has no
    /// such version, or has not changed since, shows its whole change.
    SinceSeen,
    /// The working files against `HEAD`.
    Uncommitted,
    /// One commit against its first parent.
    Commit(CommitId),
    /// Some of the lines of the whole change, chosen by who wrote them.
    Authored(AuthorFilter),
}

impl Scope {
    /// Whether this scope shows every change that the user has yet to see.
    pub fn is_whole(&self) -> bool {
        matches!(self, Self::All | Self::SinceSeen)
    }
}

/// A task's changed files in one scope, with its commits and comments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Changes {
    pub task: TaskId,
    pub scope: Scope,
    /// The commit that the files are compared with. None is the empty tree.
    pub start: Option<CommitId>,
    /// The branch whose merge base with the task is `start`.
    pub start_ref: Option<RefName>,
    /// The files, sorted by path. A file that has not changed since the previous answer is the same
    /// `Arc`.
    pub files: Vec<Arc<ChangedFile>>,
    /// The files in the order that repobs suggests for reviewing them.
    pub order: Vec<OrderedFile>,
    /// The flags on these files, sorted by path and line.
    pub flags: Vec<Flag>,
    /// The turns that changed something in the task, whatever the scope, oldest first. None if the
    /// logs were not asked for, or have not been read yet.
    pub turns: Option<Vec<TaskTurn>>,
    /// A sentence for each agent log that cannot be read, which explains why some authors may be
    /// missing.
    pub log_errors: Vec<String>,
    /// Whether the lines' authors are still being read. If so, the query answers again at once with
    /// the authors.
    pub(crate) awaits_authors: bool,
    /// The task's commits, whatever the scope: newest first, and at most a thousand.
    pub commits: Vec<TaskCommit>,
    /// All the task's comments, whatever the scope, located in the working files or at the branch's
    /// tip.
    pub comments: Vec<PlacedComment>,
    /// The revision of the user's data that the seen marks and comments are from.
    pub revision: Revision,
    pub(crate) key: TaskKey,
}

/// One of a task's commits, with the rest of its message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskCommit {
    pub commit: Commit,
    /// The lines of the commit message after its subject, without control characters.
    pub body: Arc<str>,
}

impl Changes {
    /// The turn whose lines are shown, if the scope selects a single turn and that turn changed
    /// something.
    pub fn shown_turn(&self) -> Option<&TaskTurn> {
        let mut turns = self.turns.iter().flatten();
        match &self.scope {
            Scope::Authored(AuthorFilter::LastTurn) => turns.rfind(|turn| turn.has_changes()),
            Scope::Authored(AuthorFilter::Turn(id)) => self.turn(id),
            Scope::Authored(_)
            | Scope::All
            | Scope::SinceSeen
            | Scope::Uncommitted
            | Scope::Commit(_) => None,
        }
    }

    pub fn turn(&self, id: &TurnId) -> Option<&TaskTurn> {
        self.turns.iter().flatten().find(|turn| turn.id == *id)
    }

    /// The size limit for a diff, in bytes. A file that is larger on either side is listed without
    /// its lines.
    pub const FILE_BYTES: u64 = 16 << 20;
    /// The most lines that may change their order in one file. A file with more is listed without
    /// its lines.
    pub const REORDERED_LINES: usize = 100_000;
    pub(crate) const LISTED_COMMITS: usize = 1_000;

    pub fn file(&self, path: &str) -> Option<&Arc<ChangedFile>> {
        let found = self.files.binary_search_by(|file| file.path.as_str().cmp(path));
        found.ok().map(|index| &self.files[index])
    }

    /// Returns the edit that stores seen marks which were made on these files. The edit finds the
    /// task even if the task has been renamed since.
    pub fn edit(&self, marks: Vec<MarkChange>) -> Edit {
        Edit::Mark(self.key.clone(), marks)
    }

    pub fn totals(&self) -> ChangeTotals {
        let mut totals = ChangeTotals::default();
        for file in &self.files {
            let (insertions, deletions) = file.working_size();
            totals.add(insertions, deletions, file.seen_with_commits());
        }
        totals
    }

    /// The number of changed lines that need reading, which leaves out folded lines and generated
    /// files.
    pub fn lines_to_read(&self) -> usize {
        self.files.iter().map(|file| file.lines_to_read()).sum()
    }

    /// Reuses the `Arc`s of the `last` answer for files and texts that have not changed, so that a
    /// viewer can compare by pointer.
    pub(crate) fn share_with(&mut self, last: &Self) {
        for file in &mut self.files {
            let Some(before) = last.file(&file.path) else { continue };
            if before == file {
                *file = before.clone();
            } else if let Some(before) = &before.diff
                && let Some(diff) = &mut Arc::make_mut(file).diff
            {
                let FileDiff { old, new, .. } = Arc::make_mut(diff);
                for (text, before) in [(old, &before.old), (new, &before.new)] {
                    if text == before {
                        *text = before.clone();
                    }
                }
            }
        }
    }
}

/// One file that a task has changed, as one scope shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    /// The path from the top of the worktree, with `/`. Bytes that are not UTF-8 are escaped.
    pub path: String,
    pub old_path: Option<String>,
    pub change: FileChange,
    /// The old mode. A side on which the file does not exist has none.
    pub old_mode: Option<FileMode>,
    pub new_mode: Option<FileMode>,
    pub insertions: usize,
    pub deletions: usize,
    pub not_shown: Option<NotShown>,
    /// Whether the viewer folds the file at first: it is a lock file, or has the attribute
    /// `linguist-generated`.
    pub starts_folded: bool,
    pub fingerprint: Fingerprint,
    pub seen: Seen,
    /// The number of unseen lines in this view of the file.
    pub unseen_lines: usize,
    /// The number of the file's unseen lines that this view hides, because of its scope or because
    /// it ignores whitespace.
    pub unseen_elsewhere: usize,
    /// What the file is compared with in [`Scope::SinceSeen`]. It is none in other scopes.
    pub seen_version: Option<SeenVersion>,
    /// The sessions whose logs show an edit of this file.
    pub sessions: Vec<SessionId>,
    /// The authors of the file's whole change. None until the logs are read, and in the scope of
    /// one commit.
    pub authors: Option<Arc<FileAuthors>>,
    /// The file's text and hunks. None if `not_shown` gives a reason, or if the query's memory
    /// budget for diffs was used up.
    pub diff: Option<Arc<FileDiff>>,
    /// The file as rendered Markdown, a list of packages or an image, if previews were asked for
    /// and the file has one.
    pub preview: Option<Arc<Preview>>,
    /// The file's moved, reformatted and repeated lines, which need no close reading. None if there
    /// are no such lines.
    pub foldable: Option<Arc<Foldable>>,
    /// The size in bytes of the old and the new side, for each that exists and can be read.
    pub sizes: [Option<u64>; 2],
    /// The lines that the task committed and that the working file no longer has, described as a
    /// separate changed file. They matter because a merge would bring them in.
    pub committed_only: Option<Arc<ChangedFile>>,
    /// Whether this is itself the `committed_only` part of a file. Such a part is listed by itself
    /// if the working file has no change at all.
    pub is_committed_only: bool,
    /// The old and the new path as Git's unescaped bytes.
    pub(crate) raw_paths: [Box<[u8]>; 2],
    pub(crate) markable: Markable,
}

impl ChangedFile {
    pub fn is_binary(&self) -> bool {
        self.not_shown == Some(NotShown::Binary)
    }

    /// Whether the file is an image. An image is decoded only when a query asks for that file
    /// alone.
    pub fn is_image(&self) -> bool {
        self.is_binary() && crate::review::previews::is_image(&self.path)
    }

    /// The number of the file's changed lines that are neither foldable nor generated.
    pub fn lines_to_read(&self) -> usize {
        let (insertions, deletions) = self.working_size();
        let folded = self.foldable.as_ref().map_or(0, |foldable| foldable.folded_lines);
        if self.starts_folded { 0 } else { (insertions + deletions).saturating_sub(folded) }
    }

    /// The numbers of inserted and deleted lines in the working file.
    pub fn working_size(&self) -> (usize, usize) {
        if self.is_committed_only { (0, 0) } else { (self.insertions, self.deletions) }
    }

    /// The committed lines that the working file lacks, if any of them is unseen.
    pub fn unseen_commits(&self) -> Option<&Self> {
        let part = self.committed_only.as_deref().or(self.is_committed_only.then_some(self));
        part.filter(|part| part.seen != Seen::Seen)
    }

    /// Like [`Self::seen`], but unseen committed lines count too.
    pub fn seen_with_commits(&self) -> Seen {
        match self.seen {
            Seen::Seen if self.unseen_commits().is_some() => Seen::Changed,
            seen => seen,
        }
    }

    /// Like [`Self::fingerprint`], but it also covers the committed lines that the working file
    /// lacks.
    pub fn fingerprint_with_commits(&self) -> Fingerprint {
        let committed = self.committed_only.as_ref().map_or(0, |part| part.fingerprint.0);
        Fingerprint(self.fingerprint.0 ^ committed.rotate_left(1))
    }

    pub fn mode_change(&self) -> Option<(FileMode, FileMode)> {
        self.old_mode.zip(self.new_mode).filter(|(old, new)| old != new)
    }

    /// Whether marking this view of the file as seen would leave nothing of its whole change
    /// unseen.
    pub fn shows_all_unseen(&self) -> bool {
        self.markable.shows_metadata && self.unseen_elsewhere == 0
    }

    /// For each added line that the user saw and that is now gone, the number (from zero) of the
    /// line that is now in its place, if that is known.
    pub fn withdrawn_lines(&self) -> impl Iterator<Item = Option<u32>> {
        self.markable.whole.withdrawn_lines()
    }

    /// Whether the file has withdrawn lines, meaning seen changes that were later undone, which the
    /// hunks of this view do not show.
    pub fn hides_withdrawn(&self) -> bool {
        let shown = match &self.markable.withdrawn {
            WithdrawnCover::Hunks { of_hunks, .. } => of_hunks.iter().map(Vec::len).sum(),
            WithdrawnCover::Nothing | WithdrawnCover::File => 0,
        };
        self.markable.whole.history.withdrawn.len() > shown
    }

    pub fn is_partly_seen(&self) -> bool {
        let Markable { whole, hunks, .. } = &self.markable;
        let has_seen_line = if self.is_committed_only {
            hunks.iter().flatten().any(|place| whole.seen[*place as usize])
        } else {
            whole.seen.contains(&true)
        };
        self.seen != Seen::Seen && has_seen_line
    }
}

/// What a task did to a file as a whole, such as adding or renaming it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum FileChange {
    Added,
    Modified,
    Deleted,
    Renamed,
    Conflicted,
}

/// The kind of entry that a path is in a Git tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum FileMode {
    File,
    Executable,
    Link,
    Submodule,
}

impl FileMode {
    /// The mode as Git writes it in a tree or a patch.
    pub(crate) fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
    }

    pub(crate) fn is_regular(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

/// Why a file is listed without lines. It displays as a sentence without its full stop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NotShown {
    Binary,
    TooLarge,
    Reordered,
    /// Git passes the file through the filter program of this name.
    Filtered(String),
    Submodule {
        old: Option<CommitId>,
        new: Option<CommitId>,
        /// How many of the submodule's files have uncommitted changes.
        edited_files: usize,
    },
    Unreadable(String),
}

impl Display for NotShown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Binary => write!(f, "It is a binary file"),
            Self::TooLarge => write!(f, "It is larger than {} MiB", Changes::FILE_BYTES >> 20),
            Self::Reordered => {
                write!(f, "Over {},000 lines changed their order", Changes::REORDERED_LINES / 1_000)
            }
            Self::Filtered(name) => {
                write!(f, "Git stores it through the filter {name:?}, which repobs does not run")
            }
            Self::Submodule { old, new, edited_files } => {
                match (old, new) {
                    (Some(old), Some(new)) if old != new => {
                        write!(
                            f,
                            "It is a submodule, moved from {} to {}",
                            old.short(),
                            new.short()
                        )
                    }
                    (_, Some(at)) | (Some(at), _) => {
                        write!(f, "It is a submodule, at {}", at.short())
                    }
                    (None, None) => write!(f, "It is a repository of its own, with no commit"),
                }?;
                if *edited_files > 0 {
                    write!(
                        f,
                        ", and has uncommitted changes to {}",
                        counted(*edited_files, "file")
                    )?;
                }
                Ok(())
            }
            Self::Unreadable(cause) => {
                write!(f, "It cannot be read: {}", cause.trim_end_matches('.'))
            }
        }
    }
}
