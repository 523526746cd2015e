//! A logged edit, reduced to hashes of its lines so that no text has to leave the log reader.

use serde::{Deserialize, Serialize};

use crate::git::line_diff;
use crate::model::{FileText, LineKind};
use crate::review::hunks;

/// The base of the polynomial hash in [`LineHash`]. Any large odd number would do.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;
/// The fewest bytes, besides white space, that make a line *distinctive*. A shorter line, such as
/// `}` or `end`, occurs too often to identify a place.
const MIN_DISTINCTIVE_BYTES: u32 = 8;

/// A hash of a line without its white space. The hash of several lines together can be computed
/// from theirs, which is how text is recognised after a formatter has moved its line breaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct LineHash {
    value: u64,
    /// The number of bytes in the line that are not white space.
    pub(super) length: u32,
}

impl LineHash {
    pub fn of(line: &[u8]) -> Self {
        let mut hash = Self::default();
        for byte in line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line) {
            if !byte.is_ascii_whitespace() {
                hash.value = hash.value.wrapping_mul(BASE).wrapping_add(u64::from(*byte) + 1);
                hash.length += 1;
            }
        }
        hash
    }

    pub fn of_lines(text: &FileText) -> Vec<Self> {
        text.raw_lines().map(Self::of).collect()
    }

    /// The hash of this text followed by `next`.
    pub(super) fn then(self, next: Self) -> Self {
        let value =
            self.value.wrapping_mul(BASE.wrapping_pow(next.length)).wrapping_add(next.value);
        Self { value, length: self.length.wrapping_add(next.length) }
    }

    pub fn is_distinctive(self) -> bool {
        self.length >= MIN_DISTINCTIVE_BYTES
    }
}

/// The runs of changed lines between two lists of line hashes. If comparing them would take too
/// long, the result is one run that replaces every line.
pub(super) fn diff(old: &[LineHash], new: &[LineHash]) -> Vec<line_diff::Run> {
    let key = |line: &LineHash| line.value.to_le_bytes();
    let runs = line_diff::runs(old.iter().map(key), new.iter().map(key));
    runs.unwrap_or_else(|| line_diff::replacement(old.len(), new.len()))
}

/// What one logged edit did to the lines of one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum LineEdit {
    Patched(Vec<EditHunk>),
    /// The edit created the file. The hunk adds all of its lines.
    Created(EditHunk),
    /// The file was written whole, and may have had some of these lines before.
    Written(EditHunk),
    /// The file was deleted, and had these lines if the log gives them.
    Deleted(Option<Vec<LineHash>>),
    /// The file was moved here from this path.
    MovedFrom(String),
}

/// One hunk of a logged edit: nearby added and deleted lines, with their context.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct EditHunk {
    /// The hunk's first line in the file as it was just after the edit, counted from zero, if the
    /// log gives it.
    pub(super) start: Option<u32>,
    pub(super) lines: Vec<(LineKind, LineHash)>,
}

impl EditHunk {
    fn adding(content: &str) -> Self {
        Self {
            start: Some(0),
            lines: hashes(content).map(|line| (LineKind::Added, line)).collect(),
        }
    }

    /// The hunk's lines without those of the kind `except`. Leaving out the added lines gives the
    /// old side, and leaving out the deleted lines gives the new side.
    pub(super) fn side(&self, except: LineKind) -> Vec<LineHash> {
        self.lines.iter().filter(|(kind, _)| *kind != except).map(|(_, line)| *line).collect()
    }
}

fn hashes(content: &str) -> impl Iterator<Item = LineHash> {
    content.lines().map(|line| LineHash::of(line.as_bytes()))
}

impl LineEdit {
    /// Reads the hunks of a unified diff.
    pub fn patched(diff: &str) -> Self {
        let mut hunks = Vec::<EditHunk>::new();
        for line in diff.lines() {
            let kind = match line.as_bytes().first() {
                Some(b'+') => LineKind::Added,
                Some(b'-') => LineKind::Deleted,
                Some(b' ') | None => LineKind::Context,
                Some(b'@') => {
                    let number =
                        line.split_once(" +").and_then(|(_, rest)| rest.split([',', ' ']).next());
                    let start = number.and_then(|number| number.parse::<u32>().ok());
                    hunks.push(EditHunk {
                        start: start.map(|it| it.saturating_sub(1)),
                        lines: Vec::new(),
                    });
                    continue;
                }
                Some(_) => continue,
            };
            if hunks.is_empty() {
                hunks.push(EditHunk::default());
            }
            let last = hunks.len() - 1;
            hunks[last]
                .lines
                .push((kind, LineHash::of(line.as_bytes().get(1..).unwrap_or_default())));
        }
        hunks.retain(|hunk| hunk.lines.iter().any(|(kind, _)| *kind != LineKind::Context));
        Self::Patched(hunks)
    }

    pub fn created(content: &str) -> Self {
        Self::Created(EditHunk::adding(content))
    }

    pub fn written(content: &str) -> Self {
        Self::Written(EditHunk::adding(content))
    }

    pub fn deleted(content: &str) -> Self {
        Self::Deleted(Some(hashes(content).collect()))
    }

    /// Builds an edit by diffing a file's whole text before the edit against its whole text
    /// afterwards.
    pub fn replaced(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|content| hashes(content).collect::<Vec<_>>());
        let runs = diff(&old, &new);
        let hunks = hunks::groups(&runs).map(|group| {
            let hunk = hunks::hunk(group, old.len(), |_| None);
            let lines = hunk.lines.iter().map(|line| match line.new {
                Some(number) => (line.kind, new[number as usize]),
                None => (line.kind, old[line.old.unwrap_or_default() as usize]),
            });
            EditHunk { start: Some(hunk.new.start as u32), lines: lines.collect() }
        });
        Self::Patched(hunks.collect())
    }

    pub(super) fn hunks(&self) -> &[EditHunk] {
        match self {
            Self::Patched(hunks) => hunks,
            Self::Created(hunk) | Self::Written(hunk) => std::slice::from_ref(hunk),
            Self::Deleted(_) | Self::MovedFrom(_) => &[],
        }
    }

    /// The hashes of the lines that the edit added.
    pub fn added(&self) -> impl Iterator<Item = LineHash> {
        let lines = self.hunks().iter().flat_map(|hunk| &hunk.lines);
        lines.filter(|(kind, _)| *kind == LineKind::Added).map(|(_, line)| *line)
    }

    pub fn memory_bytes(&self) -> usize {
        let deleted =
            if let Self::Deleted(Some(lines)) = self { size_of_val(&lines[..]) } else { 0 };
        let hunks =
            self.hunks().iter().map(|hunk| size_of_val(hunk) + size_of_val(&hunk.lines[..]));
        size_of::<Self>() + deleted + hunks.sum::<usize>()
    }
}
