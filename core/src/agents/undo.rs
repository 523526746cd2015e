//! Rebuilds an earlier version of a file by undoing the edits in the logs.
//!
//! The only text that leaves this module is one with exactly the Git blob id that was asked for,
//! which is a version that the user marked or commented on.

use std::sync::Arc;

use jiff::Timestamp;

use super::SessionLog;
use super::events::{FileChange, PrivateString};
use super::replay::ReplayCache;
use super::turns::{Detail, TurnBuilder, Work, read_turns};
use crate::model::{Blob, Provider};

/// The total size of the versions of a file that one search may try before it gives up.
const MAX_BYTES_TRIED: usize = 256 << 20;

/// The text of one logged edit.
pub(super) enum EditText {
    /// The hunks of a unified diff.
    Patch(PrivateString),
    /// The whole file before and after the edit, as far as the log gives them.
    Whole([Option<PrivateString>; 2]),
}

impl EditText {
    pub fn of(change: FileChange) -> Self {
        match change {
            FileChange::Patched(diff) => diff.read().map_or(Self::Whole([None, None]), Self::Patch),
            FileChange::Created(new) | FileChange::Written(new) => Self::Whole([None, new.read()]),
            FileChange::Replaced { old, new } => Self::Whole([old.read(), new.read()]),
            FileChange::Deleted(old) => Self::Whole([old.read(), None]),
            FileChange::Unknown | FileChange::Hashed(_) | FileChange::MovedFrom(_) => {
                Self::Whole([None, None])
            }
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Patch(diff) => diff.expose().len(),
            Self::Whole(sides) => sides.iter().flatten().map(|side| side.expose().len()).sum(),
        }
    }
}

/// A session that edited the file whose earlier version is wanted, with that file's paths as the
/// session's logs spell them.
pub(crate) struct Editor<'a> {
    pub provider: Provider,
    pub logs: &'a [SessionLog],
    pub paths: Vec<&'a str>,
}

/// Rebuilds earlier versions of files by undoing logged edits in memory, and keeps its place in the
/// logs that it has read.
pub(crate) struct EditUndoer(ReplayCache<TurnBuilder>);

impl Default for EditUndoer {
    fn default() -> Self {
        Self(ReplayCache::new(|| TurnBuilder::new(Detail::Texts)))
    }
}

impl EditUndoer {
    /// Starts from a file's `present` content and undoes the editors' logged edits, newest first.
    /// Returns the content once it is the `wanted` version, or none if it never is.
    pub fn find(
        &mut self,
        editors: &[Editor],
        present: &[u8],
        wanted: &Blob,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Option<Vec<u8>> {
        let mut edits = Vec::<(Option<Timestamp>, Arc<EditText>)>::new();
        for Editor { provider, logs, paths } in editors {
            read_turns(&mut self.0, *provider, logs, false, is_cancelled, |_, at, work| {
                if let Work::EditText { path, text } = work
                    && paths.contains(&&**path)
                {
                    edits.push((at, text.clone()));
                }
            });
        }
        edits.sort_by_key(|(at, _)| *at);
        let edits: Vec<_> = edits.iter().rev().map(|(_, text)| &**text).collect();
        // One agent logs each leading tab as two spaces.
        [false, true].into_iter().find_map(|has_tabs| search(&edits, present, has_tabs, wanted))
    }
}

fn search(
    newest_first: &[&EditText],
    present: &[u8],
    has_tabs: bool,
    wanted: &Blob,
) -> Option<Vec<u8>> {
    let (mut file, mut tried) = (Some(present.to_vec()), 0);
    let bytes = |text: &Option<PrivateString>| Some(text.as_ref()?.expose().as_bytes().to_vec());
    for edit in newest_first {
        let mut after = None;
        file = match edit {
            EditText::Patch(diff) => file.and_then(|file| undo(&file, diff.expose(), has_tabs)),
            EditText::Whole([old, new]) => {
                after = bytes(new);
                bytes(old)
            }
        };
        for text in after.iter().chain(&file) {
            if let Some(found) = with_wanted_endings(text, wanted) {
                return Some(found);
            }
            tried += text.len();
        }
        if tried > MAX_BYTES_TRIED {
            break;
        }
    }
    None
}

/// Returns `text` with the line endings that make it the `wanted` blob, if any do. Logs do not keep
/// line endings exactly, so each kind is tried, with and without a final one.
fn with_wanted_endings(text: &[u8], wanted: &Blob) -> Option<Vec<u8>> {
    let with = |ending: &'static [u8]| {
        let text = lines(text).map(|line| [without_ending(line), ending]).collect::<Vec<_>>();
        text.as_flattened().concat()
    };
    [text.to_vec(), with(b"\n"), with(b"\r\n")].into_iter().find_map(|text| {
        [&text[..], without_ending(&text)].into_iter().find(|it| wanted.is(it)).map(<[u8]>::to_vec)
    })
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

fn without_ending(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line)
}

/// One hunk of a diff: where it begins in the new text, and its lines with their signs.
struct Hunk<'a> {
    start: usize,
    lines: Vec<(u8, &'a [u8])>,
}

fn hunks(diff: &str) -> Vec<Hunk<'_>> {
    let mut hunks = Vec::new();
    for line in diff.split_inclusive('\n') {
        if line.starts_with('@') {
            let range = line
                .split_once(" +")
                .and_then(|(_, rest)| rest.split(' ').next())
                .unwrap_or_default();
            let first =
                range.split(',').next().and_then(|it| it.parse::<usize>().ok()).unwrap_or(0);
            // An empty range is numbered by the line before it.
            hunks.push(Hunk {
                start: first.saturating_sub(usize::from(!range.ends_with(",0"))),
                lines: Vec::new(),
            });
        } else if let Some(hunk) = hunks.last_mut()
            && let [sign @ (b' ' | b'+' | b'-'), text @ ..] = line.as_bytes()
        {
            hunk.lines.push((*sign, text));
        }
    }
    hunks
}

/// Applies a diff in reverse. Returns none if one of its hunks is not in the file.
fn undo(file: &[u8], diff: &str, has_tabs: bool) -> Option<Vec<u8>> {
    let (file, mut before, mut next) = (lines(file).collect::<Vec<_>>(), Vec::new(), 0);
    for Hunk { start, lines } in hunks(diff) {
        let after =
            || lines.iter().filter(|(sign, _)| *sign != b'-').map(|(_, text)| text.trim_ascii());
        let length = after().count();
        let fits =
            |at: &usize| after().eq(file[*at..at + length].iter().map(|line| line.trim_ascii()));
        let last = file.len().checked_sub(length).filter(|last| *last >= next)?;
        let start = start.clamp(next, last);
        let mut nearest_first = (0..=last)
            .flat_map(|step| [start.checked_add(step), start.checked_sub(step)])
            .flatten();
        let at = nearest_first.find(|at| (next..=last).contains(at) && fits(at))?;
        before.extend(file[next..at].concat());
        next = at;
        for (sign, text) in &lines {
            if before.last().is_some_and(|last| *last != b'\n') {
                before.push(b'\n');
            }
            match sign {
                b'-' => {
                    let tabs = if has_tabs {
                        text.iter().take_while(|it| **it == b' ').count() / 2
                    } else {
                        0
                    };
                    before.extend(std::iter::repeat_n(&b'\t', tabs).chain(&text[2 * tabs..]));
                }
                b' ' => before.extend(file[next]),
                _ => {}
            }
            next += usize::from(*sign != b'-');
        }
    }
    before.extend(file[next..].concat());
    Some(before)
}
