//! What the diff says about a file and its hunks: notes, remarks, titles and accessible names.

use std::ops::RangeInclusive;

use repobs_core::{
    FileChange, FileMode, Hunk, LineKind, NotShown, Preview, Seen, SeenVersion, counted, one_line,
};

use super::glyphs::spelled_out;
use super::rows::{Note, NoteKind, Side};
use super::section::{FileSection, FileSeen, HunkSeen};
use crate::window::shell::data::ViewData;
use crate::words;

impl FileSection {
    /// The notes shown between a file's heading and its hunks, such as its flags or why it has no
    /// lines.
    pub(super) fn notes(&self) -> Vec<Note> {
        let flags = self.flags.iter().map(|flag| {
            let text = match flag.line {
                Some((LineKind::Deleted, line)) => {
                    format!("Deleted line {}: {}.", line + 1, flag.reason)
                }
                Some((_, line)) => format!("Line {}: {}.", line + 1, flag.reason),
                None => sentence(flag.reason),
            };
            Note { text, kind: NoteKind::Flag }
        });
        let hidden = self.file.as_ref().filter(|file| file.hides_withdrawn());
        let withdrawn = hidden.map(|file| {
            let text =
                words::withdrawn(file).unwrap_or("Deleted lines are back since you looked".into());
            Note { text: sentence(&text), kind: NoteKind::Warning }
        });
        let flags = flags.chain(withdrawn);
        flags
            .chain(self.plain_notes().into_iter().map(|text| Note { text, kind: NoteKind::Plain }))
            .collect()
    }

    fn plain_notes(&self) -> Vec<String> {
        let mut notes: Vec<_> = self.reason.iter().map(|reason| sentence(reason)).collect();
        let Some(file) = &self.file else { return notes };
        if let Some(NotShown::Binary | NotShown::TooLarge) = file.not_shown {
            let sizes = file.sizes.iter().zip(["before", "now"]);
            let sizes =
                sizes.map(|(size, when)| Some(format!("{} {when}", words::byte_size((*size)?))));
            let sizes = words::joined(sizes, ", ");
            if let Some(reason) = notes.last_mut().filter(|_| !sizes.is_empty()) {
                *reason = format!("{}: {sizes}.", reason.trim_end_matches('.'));
            }
        }
        if matches!(self.preview.as_deref(), Some(Preview::Packages(changes)) if changes.is_empty())
        {
            notes.push("No package was added or removed, or changed its version or source.".into());
        }
        if file.is_committed_only {
            notes.push(
                "This is committed and would land, but the working file does not have it.".into(),
            );
        }
        if file.seen_version == Some(SeenVersion::Lost) {
            notes.push(
                "The version that you saw cannot be found, so this is its whole change.".into(),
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
                _ if file.hides_withdrawn() || file.unseen_elsewhere > 0 => None,
                _ if file.seen_version == Some(SeenVersion::Found) && notes.is_empty() => {
                    Some("Its own lines are as you saw them. Only its base has changed.".into())
                }
                FileChange::Added | FileChange::Deleted => Some("It is empty.".into()),
                _ => notes.is_empty().then(|| "Its content is the same.".into()),
            });
        }
        if file.unseen_elsewhere > 0 {
            notes.push(format!(
                "This view leaves out {}.",
                counted(file.unseen_elsewhere, "unseen line")
            ));
        } else if file.seen == Seen::Changed
            && !self.overview().has_unseen
            && !file.hides_withdrawn()
            && !self.hunks().is_empty()
        {
            notes.push("Lines were removed or moved since you looked.".into());
        }
        notes
    }

    pub fn title(&self) -> String {
        spelled_out(&self.path)
    }

    /// The remarks shown after the path in a file's heading, the most important first.
    pub fn remarks(&self, data: &ViewData) -> Vec<String> {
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
        remarks.extend(self.is_opened.then(|| "no change in this view".into()));
        remarks.extend(self.is_unexplained.then(|| "has lines that no log explains".into()));
        let open = self.open_comments();
        remarks.extend((open > 0).then(|| counted(open, "comment")));
        let sessions = self.file.iter().flat_map(|file| &file.sessions);
        let mut editors = sessions.filter_map(|id| data.snapshot.session(id));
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

    /// Names the lines that a hunk spans, as in `Lines 3–9`. They are the new text's lines, or the
    /// old text's if the hunk has no new ones.
    pub fn hunk_place(&self, hunk: usize) -> String {
        let Hunk { old, new, .. } = &self.hunks()[hunk];
        let lines = if new.is_empty() { old } else { new };
        span(lines.start as u32..=lines.end.saturating_sub(1) as u32)
    }

    /// Describes a hunk for a screen reader.
    pub fn hunk_description(&self, hunk: usize) -> String {
        let state = match self.hunk_seen(hunk) {
            HunkSeen::Unmarkable => None,
            HunkSeen::No => Some("unseen".into()),
            HunkSeen::Partly(unseen) => Some(counted(unseen, "unseen line")),
            HunkSeen::Yes => Some("seen".into()),
        };
        let name = format!("Hunk {} of {}", hunk + 1, self.hunks().len());
        let folded = self.is_hunk_folded(hunk).then(|| "folded".into());
        words::joined([Some(name), state, folded, self.hunk_title(hunk)], ", ")
    }

    pub fn open_comments(&self) -> usize {
        self.comments.iter().filter(|comment| comment.is_open()).count()
    }

    /// Describes the file for a screen reader.
    pub fn description(&self) -> String {
        let size =
            self.file.as_ref().map(|file| format!("+{} −{}", file.insertions, file.deletions));
        let seen = self.seen().map(|seen| seen.word().to_owned());
        let change =
            self.file.as_ref().map(|file| file.change).filter(|it| *it != FileChange::Modified);
        words::joined([Some(self.title()), seen, size, change.map(|it| it.to_string())], ", ")
    }

    /// The line that opens the function or type which a hunk is in, judged by indentation.
    pub fn hunk_title(&self, hunk: usize) -> Option<String> {
        const REACH: usize = 300;
        const NO_TITLES: &str = "if else elif for foreach while loop do match switch case try catch \
                                 except finally with using return let where";
        let (text, hunk) = (self.text(Side::New)?, &self.hunks()[hunk]);
        let indent_of = |line: &[u8]| line.len() - line.trim_ascii_start().len();
        let changed = hunk.lines.iter().skip_while(|line| line.old.and(line.new).is_some());
        let mut changed = changed.filter_map(|line| Some(text.raw_line(line.new? as usize)));
        let mut indent = indent_of(changed.find(|line| !line.trim_ascii().is_empty())?);
        for index in (0..hunk.new.start + 3).rev().take(REACH) {
            let line = text.raw_line(index);
            let mut words = line.trim_ascii().split(|byte| !byte.is_ascii_alphabetic());
            let word = words.next().unwrap_or_default();
            if word.is_empty() || indent_of(line) >= indent {
                continue;
            }
            indent = indent_of(line);
            if !NO_TITLES.split(' ').any(|keyword| keyword.as_bytes() == word) {
                let title = String::from_utf8_lossy(&line[indent..line.len().min(indent + 160)]);
                let title = spelled_out(title.trim_end().trim_end_matches([' ', '{']));
                return (index < hunk.new.start).then_some(title);
            }
        }
        None
    }
}

pub fn span(lines: RangeInclusive<u32>) -> String {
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
        FileMode::File => "a plain file",
    }
}

fn sentence(text: &str) -> String {
    let text = one_line(text);
    let mut letters = text.trim_end_matches('.').chars();
    let capital = letters.next().into_iter().flat_map(char::to_uppercase);
    capital.chain(letters).chain(['.']).collect()
}
