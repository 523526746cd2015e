//! Anchors review comments to lines, and finds out after edits what has become of those lines.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use jiff::Timestamp;

use super::anchor::{Anchor, Lines, Origin};
use super::feedback::printable;
use super::hunks::{self, CONTEXT};
use crate::Error;
use crate::model::{Blob, CodeQuote, Comment, CommentSince, FileText, PlacedComment, counted};

const ADDED_PATHS_TRIED: usize = 100;
const MAX_QUOTED_LINES: usize = 30;
const MAX_QUOTED_LINE_BYTES: usize = 500;

/// Gives access to the versions of a task's files that are needed to find where its comments
/// belong.
pub(crate) trait CommentedFiles {
    /// The text of the file at `path` as it is now, or None if it is missing or cannot be read.
    fn present(&mut self, path: &str) -> Option<Arc<FileText>>;

    /// Whether there may be a file at `path` whose text cannot be read, for example because it is
    /// too large.
    fn is_unreadable(&mut self, path: &str) -> bool;

    /// The file that is now at `path`, as it was at the task's start.
    fn at_start(&mut self, path: &str) -> Option<Arc<FileText>>;

    /// The text of the earlier version of a file that has one of these blob ids. `present` is the
    /// file's content now.
    fn version(&mut self, path: &str, present: &[u8], ids: &[Blob]) -> Option<Arc<FileText>>;

    /// The present path of a file that was renamed.
    fn renamed(&self, path: &str) -> Option<String>;

    /// The paths that the task added. Git sees no rename when the task adds a file and then moves
    /// it, so a missing file is looked for among these.
    fn added_paths(&self) -> Vec<String>;
}

impl Comment {
    /// A new comment with no text yet. `content` is the whole file, and lines count from 1.
    pub fn on_lines(
        path: &str,
        content: &[u8],
        lines: RangeInclusive<usize>,
        now: Timestamp,
    ) -> Result<Self, Error> {
        let (file, (first, last)) = (Lines::of(content), lines.into_inner());
        if first == 0 || first > last || last > file.count() {
            let asked = if first == last {
                format!("line {first}")
            } else {
                format!("lines {first}-{last}")
            };
            let has = counted(file.count(), "line");
            return Err(Error::Refused(format!("{path} has {has}, and so no {asked}")));
        }
        let mut anchor = Anchor::new(&file, first - 1..=last - 1);
        anchor.origin = Origin { ids: Blob::of(content), is_deleted: false };
        Ok(Self { anchor: Some(anchor.to_bytes().into()), ..Self::on_file(path, now) })
    }

    /// Like [`Self::on_lines`], but for lines of an older `content` that the task has deleted.
    pub fn on_deleted_lines(
        path: &str,
        content: &[u8],
        lines: RangeInclusive<usize>,
        now: Timestamp,
    ) -> Result<Self, Error> {
        let comment = Self::on_lines(path, content, lines, now)?;
        let anchor = comment.decoded_anchor().map(|mut anchor| {
            anchor.origin.is_deleted = true;
            anchor.to_bytes().into()
        });
        Ok(Self { anchor, ..comment })
    }

    fn decoded_anchor(&self) -> Option<Anchor> {
        Anchor::from_bytes(self.anchor.as_ref()?)
    }

    pub fn is_on_deleted_lines(&self) -> bool {
        self.decoded_anchor().is_some_and(|anchor| anchor.origin.is_deleted)
    }

    /// Finds the comment's lines in the file's present `content`. Returns None if the first was
    /// rewritten or is gone.
    pub fn locate(&self, content: &[u8]) -> Option<RangeInclusive<usize>> {
        self.decoded_anchor()?.locate(&Lines::of(content)).map(from_one)
    }
}

fn from_one(lines: RangeInclusive<usize>) -> RangeInclusive<usize> {
    lines.start() + 1..=lines.end() + 1
}

/// Finds the present path and lines of each comment, and sorts them by those.
pub(crate) fn place_comments(
    comments: &[Comment],
    files: &mut impl CommentedFiles,
) -> Vec<PlacedComment> {
    let mut by_path = BTreeMap::<String, Vec<&Comment>>::new();
    let mut names = BTreeMap::new();
    for comment in comments {
        let name = names.entry((&comment.path, &comment.start_path)).or_insert_with(|| {
            files.renamed(&comment.path).or_else(|| {
                // The file may have been renamed again, or back to its first name.
                let start = comment
                    .start_path
                    .as_ref()
                    .filter(|_| files.present(&comment.path).is_none())?;
                Some(files.renamed(start).unwrap_or_else(|| start.clone()))
                    .filter(|now| files.present(now).is_some())
            })
        });
        let path = name.as_ref().unwrap_or(&comment.path).clone();
        by_path.entry(path).or_default().push(comment);
    }
    let mut placed = Vec::new();
    for (mut path, comments) in by_path {
        let anchor = comments.iter().rev().find_map(|comment| comment.anchor.as_ref());
        let mut content = anchor.and_then(|_| files.present(&path));
        let has_text = content.as_ref().is_some_and(|text| text.line_count() > 0);
        if anchor.is_some() && !has_text && files.is_unreadable(&path) {
            placed.extend(comments.into_iter().map(|comment| without_lines(comment, &path)));
            continue;
        }
        if content.is_none()
            && let Some(anchor) = anchor.and_then(|anchor| Anchor::from_bytes(anchor))
        {
            let added = files.added_paths().into_iter().take(ADDED_PATHS_TRIED);
            let readable = added.filter_map(|path| Some((files.present(&path)?, path)));
            let mut alike =
                readable.filter(|(content, _)| anchor.is_from(&Lines::of(content.bytes())));
            if let (Some((moved, moved_to)), None) = (alike.next(), alike.next()) {
                path = moved_to;
                content = Some(moved);
            }
        }
        let file = content.as_deref().map(|text| (text, Lines::of(text.bytes())));
        for comment in comments {
            placed.push(place(comment, &path, file.as_ref(), files));
        }
    }
    let first_line =
        |one: &PlacedComment| one.near_line.or(one.lines.as_ref().map(|lines| *lines.start()));
    placed.sort_by(|a, b| (&a.path, first_line(a)).cmp(&(&b.path, first_line(b))));
    placed
}

/// A comment at `path`, with only what is known without reading that file.
fn without_lines(comment: &Comment, path: &str) -> PlacedComment {
    PlacedComment {
        comment: comment.clone(),
        path: path.to_owned(),
        lines: None,
        is_on_deleted: comment.is_on_deleted_lines(),
        near_line: None,
        since: None,
        line_then: comment.decoded_anchor().map(|anchor| anchor.lines_then().start() + 1),
        then: None,
        now: None,
    }
}

/// Finds out what has become of one comment's lines. `file` is the commented file as it is now, or
/// None if it no longer exists.
fn place(
    comment: &Comment,
    path: &str,
    file: Option<&(&FileText, Lines)>,
    files: &mut impl CommentedFiles,
) -> PlacedComment {
    let mut placed = without_lines(comment, path);
    let Some(anchor) = comment.decoded_anchor() else { return placed };
    let mut present = file.and_then(|(_, lines)| anchor.locate(lines));
    let replacement = file
        .filter(|(_, it)| present.is_none() && it.count() > 0)
        .map(|(_, it)| anchor.replacement(it));
    let mut near = replacement.as_ref().map(|it| it.line);

    // `holder` is the text in which the comment's lines were found. It is quoted if the version
    // that the comment was written on is lost.
    let (start, mut holder) =
        (anchor.origin.is_deleted.then(|| files.at_start(path)).flatten(), None);
    let since = if anchor.origin.is_deleted {
        if let Some(start) = &start
            && let Some(lines) = anchor.locate(&Lines::of(start.bytes()))
        {
            if let Some((text, _)) = file
                && let Some(runs) = hunks::runs(start, text)
            {
                let first = *lines.start() as u32;
                present = hunks::follow(&runs, first).map(|line| line as usize..=line as usize);
                let run = runs.iter().find(|run| run.before.contains(&first));
                near = run
                    .zip(text.line_count().checked_sub(1))
                    .map(|(run, last)| last.min(run.after.start as usize));
            }
            placed.lines = Some(from_one(lines.clone()));
            holder = Some((&**start, lines));
        }
        near = present.as_ref().map(|lines| *lines.start()).or(near);
        if present.is_some() { CommentSince::Changed } else { CommentSince::Untouched }
    } else if let Some(((text, file), lines)) = file.zip(present.clone()) {
        placed.lines = Some(from_one(lines.clone()));
        let has_changed = anchor.has_changed_nearby(file, &lines);
        holder = anchor.is_unchanged(file, &lines, 0).then_some((*text, lines));
        if has_changed { CommentSince::ChangedNearby } else { CommentSince::Untouched }
    } else if replacement.is_some_and(|it| it.has_other_lines) {
        CommentSince::Changed
    } else {
        CommentSince::Gone
    };

    let bytes = file.map_or(&[][..], |(text, _)| text.bytes());
    let version =
        (!comment.is_resolved()).then(|| files.version(path, bytes, &anchor.origin.ids)).flatten();
    let context = if since == CommentSince::ChangedNearby { 0 } else { CONTEXT as usize };
    let then = version.map(|text| quote(&text, anchor.lines_then(), CONTEXT as usize));
    let now = file.filter(|_| since != CommentSince::Untouched).and_then(|(text, _)| {
        let mut quoted = quote(text, present.or(near.map(|line| line..=line))?, CONTEXT as usize);
        if since == CommentSince::Gone {
            quoted.own = 0..0;
        }
        Some(quoted)
    });
    PlacedComment {
        near_line: near.map(|line| line + 1),
        since: Some(since),
        then: then.or_else(|| holder.map(|(text, lines)| quote(text, lines, context))),
        now,
        ..placed
    }
}

/// Quotes `lines`, counted from 0, with `context` lines on each side.
fn quote(text: &FileText, lines: RangeInclusive<usize>, context: usize) -> CodeQuote {
    let end = (lines.end() + 1).min(text.line_count());
    let start = (*lines.start()).min(end);
    let shown_end = end.min(start + MAX_QUOTED_LINES);
    let first = start.saturating_sub(context);
    let last = if shown_end < end { shown_end } else { (end + context).min(text.line_count()) };
    let line = |index| {
        let line = text.line(index);
        let kept = line.floor_char_boundary(MAX_QUOTED_LINE_BYTES);
        printable(&line[..kept]) + if kept < line.len() { "…" } else { "" }
    };
    CodeQuote {
        first_line: first + 1,
        lines: (first..last).map(line).collect(),
        own: start - first..shown_end - first,
        omitted: end - shown_end,
    }
}
