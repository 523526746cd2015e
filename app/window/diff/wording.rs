//! What the viewer says about a file, and about the change as a whole.

use std::ops::RangeInclusive;

use repobs_core::{FileChange, FileMode, Hunk, Seen, counted, one_line};

use super::action::Narrowing;
use super::comments::ShownComment;
use super::glyphs::spelled_out;
use super::search::{MAX_MATCHES, Search};
use super::section::{FileSeen, HunkSeen, Section};
use super::state::ReviewPane;
use crate::window::shell::data::World;

impl Section {
    /// Sentences between the heading and the hunks.
    pub(super) fn notes(&self) -> Vec<String> {
        let mut notes: Vec<_> = self.reason.iter().map(|reason| sentence(reason)).collect();
        let Some(file) = &self.file else { return notes };
        if file.is_committed_only {
            notes.push(
                "This is committed and would land, but the working file does not have it.".into(),
            );
        }
        if file.change == FileChange::Conflicted {
            notes.push("It has conflicts, and is shown as it is on disk.".into());
        }
        match file.mode_change() {
            Some((old, new)) => {
                notes.push(format!("It was {} and is now {}.", mode(old), mode(new)))
            }
            None if file.new_mode == Some(FileMode::Link) => {
                notes.push("It is a symbolic link. Its line is where it points.".into());
            }
            None => {}
        }
        if self.awaits_lines() {
            notes.push("The change is very large, so this file is read when you go to it.".into());
        } else if let Some(diff) = self.diff.as_ref().filter(|diff| diff.hunks.is_empty()) {
            notes.extend(match file.change {
                _ if diff.old != diff.new => Some("Only whitespace changed.".into()),
                FileChange::Added | FileChange::Deleted => Some("It is empty.".into()),
                _ => notes.is_empty().then(|| "Its content is the same.".into()),
            });
        }
        if file.unseen_elsewhere > 0 {
            notes.push(format!(
                "This view leaves out {}.",
                counted(file.unseen_elsewhere, "unseen line")
            ));
        } else if file.seen == Seen::Changed && file.unseen_lines == 0 && !self.hunks().is_empty() {
            notes.push("No line is new, but the change differs from the one that you saw.".into());
        }
        notes
    }

    pub fn title(&self) -> String {
        spelled_out(&self.path)
    }

    /// What stands after the path, the most telling first.
    pub fn remarks(&self, world: &World) -> Vec<String> {
        let mut remarks = Vec::new();
        if let Some(file) = &self.file {
            remarks.extend(match file.change {
                FileChange::Added if file.new_mode == Some(FileMode::Executable) => {
                    Some("new, executable".into())
                }
                FileChange::Added => Some("new".into()),
                FileChange::Deleted => Some("deleted".into()),
                FileChange::Conflicted => Some("conflicted".into()),
                _ => file.old_path.as_ref().map(|path| format!("was {}", spelled_out(path))),
            });
            remarks.extend(self.is_generated().then(|| "generated".into()));
            remarks.extend(file.is_binary().then(|| "binary".into()));
            remarks.extend(
                (self.seen() == Some(FileSeen::Changed)).then(|| "changed since seen".into()),
            );
        }
        let open = self.open_comments();
        remarks.extend((open > 0).then(|| counted(open, "comment")));
        let sessions = self.file.iter().flat_map(|file| &file.sessions);
        let mut editors = sessions.filter_map(|id| world.snapshot.session(id));
        if let Some(first) = editors.next() {
            let others = Some(editors.count()).filter(|others| *others > 0);
            let others = others.map(|others| format!(" and {}", counted(others, "other")));
            remarks.push(format!(
                "edited by “{}”{}",
                one_line(first.name()),
                others.unwrap_or_default()
            ));
        }
        remarks
    }

    /// The lines of the new text that a hunk spans.
    pub fn hunk_place(&self, hunk: usize) -> String {
        let Hunk { old, new, .. } = &self.hunks()[hunk];
        let lines = if new.is_empty() { old } else { new };
        span(lines.start as u32..=lines.end.saturating_sub(1) as u32)
    }

    /// For a screen reader.
    pub fn hunk_description(&self, hunk: usize) -> String {
        let state = match self.hunk_seen(hunk) {
            HunkSeen::Unmarkable => None,
            HunkSeen::No => Some("unseen".into()),
            HunkSeen::Partly(unseen) => Some(counted(unseen, "unseen line")),
            HunkSeen::Yes => Some("seen".into()),
        };
        let name = format!("Hunk {} of {}", hunk + 1, self.hunks().len());
        let folded = self.is_hunk_folded(hunk).then(|| "folded".into());
        crate::words::joined([Some(name), state, folded, self.hunk_title(hunk)], ", ")
    }

    pub fn open_comments(&self) -> usize {
        self.comments.iter().filter(|comment| comment.is_open()).count()
    }

    /// For a screen reader.
    pub fn description(&self) -> String {
        let size =
            self.file.as_ref().map(|file| format!("+{} −{}", file.insertions, file.deletions));
        let seen = self.seen().map(|seen| seen.word().to_owned());
        crate::words::joined([Some(self.title()), seen, size], ", ")
    }
}

impl ShownComment {
    pub fn place(&self) -> String {
        match &self.lines {
            Some(lines) => span(lines.clone()),
            None if self.stored.is_on_whole_file() => "Whole file".into(),
            None => "Its line has changed, or is not shown".into(),
        }
    }
}

impl FileSeen {
    pub fn word(self) -> &'static str {
        match self {
            Self::No => "unseen",
            Self::Partly => "partly seen",
            Self::Changed => "changed since seen",
            Self::Yes => "seen",
        }
    }
}

impl Search {
    pub fn summary(&self) -> String {
        let more = if self.matches.len() >= MAX_MATCHES { "+" } else { "" };
        match (self.current, self.matches.len()) {
            _ if self.query.is_empty() => String::new(),
            (_, 0) => "No matches".into(),
            (Some(current), count) => format!("{} of {count}{more}", current + 1),
            (None, count) => format!("{count}{more} found"),
        }
    }
}

impl Narrowing {
    pub fn label(&self, world: &World) -> String {
        match self {
            Self::All => "All changes".into(),
            Self::Unseen => "Unseen".into(),
            Self::Uncommitted => "Uncommitted".into(),
            Self::Commit(id) => format!("Commit {}", id.short()),
            Self::Collision(other) => {
                format!("Conflicts with {}", world.name_of(&other.clone().into()))
            }
        }
    }
}

impl ReviewPane {
    /// What is shown, and for the whole task what it is compared with.
    pub fn scope(&self, world: &World) -> String {
        let label = self.narrowing.label(world);
        let Some(changes) = self.changes.as_ref().filter(|_| self.narrowing == Narrowing::All)
        else {
            return label;
        };
        match (&changes.start_ref, &changes.start) {
            (Some(branch), _) => format!("{label} since {}", one_line(branch.short())),
            (None, Some(commit)) => format!("{label} since {}", commit.short()),
            (None, None) => label,
        }
    }

    /// How many files are seen, out of how many.
    pub fn progress(&self) -> (usize, usize) {
        let files = self.sections.iter().filter_map(Section::seen);
        files.fold((0, 0), |(seen, all), file| (seen + usize::from(file == FileSeen::Yes), all + 1))
    }

    pub fn summary(&self) -> String {
        match self.progress() {
            _ if self.is_reading => "reading".into(),
            _ if self.sections.is_empty() => String::new(),
            _ if self.is_collision() => counted(self.sections.len(), "file"),
            (seen, all) => format!("{seen} of {} seen", counted(all, "file")),
        }
    }

    /// The subject of the commit that is shown.
    pub fn subject(&self) -> Option<&str> {
        let Narrowing::Commit(id) = &self.narrowing else { return None };
        let commit = self.changes.as_ref()?.commits.iter().find(|commit| commit.id == *id)?;
        Some(&commit.subject)
    }

    /// A title and a sentence for when there is no file.
    pub fn emptiness(&self) -> (&'static str, String) {
        let start = self.changes.as_ref().and_then(|changes| changes.start_ref.as_ref());
        match &self.narrowing {
            Narrowing::All => {
                let start = start.map_or("its last commit", |start| start.short());
                ("No changes", format!("Nothing here differs from {start}."))
            }
            Narrowing::Unseen => {
                ("Nothing unseen", "You have seen every change of this task.".into())
            }
            Narrowing::Uncommitted => {
                ("Nothing uncommitted", "All of this task's work is committed.".into())
            }
            Narrowing::Commit(_) => ("An empty commit", "It changes no file.".into()),
            Narrowing::Collision(_) => ("No conflicts", "The two tasks merge cleanly.".into()),
        }
    }
}

fn span(lines: RangeInclusive<u32>) -> String {
    match (lines.start() + 1, lines.end() + 1) {
        (first, last) if first < last => format!("Lines {first}–{last}"),
        (line, _) => format!("Line {line}"),
    }
}

fn mode(mode: FileMode) -> &'static str {
    match mode {
        FileMode::Executable => "executable",
        FileMode::Link => "a symbolic link",
        FileMode::Submodule => "a submodule",
        _ => "a plain file",
    }
}

fn sentence(text: &str) -> String {
    let text = one_line(text);
    let mut letters = text.trim_end_matches('.').chars();
    let capital = letters.next().into_iter().flat_map(char::to_uppercase);
    capital.chain(letters).chain(['.']).collect()
}
