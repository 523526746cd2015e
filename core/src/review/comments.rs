//! Anchors review comments to lines, finds them again after edits, and writes them out as feedback.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use jiff::Timestamp;

use super::anchor::{Anchor, Lines};
use crate::Error;
use crate::model::{Comment, PlacedComment, counted, one_line};

const ADDED_PATHS_TRIED: usize = 100;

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
        let anchor = Anchor::new(&file, first - 1..=last - 1).to_bytes();
        Ok(Self { anchor: Some(anchor.into()), ..Self::on_file(path, now) })
    }

    /// Finds the comment's lines in the file's present `content`. Returns None if the first was
    /// rewritten or is gone.
    pub fn locate(&self, content: &[u8]) -> Option<RangeInclusive<usize>> {
        self.locate_in(&Lines::of(content))
    }

    fn locate_in(&self, file: &Lines) -> Option<RangeInclusive<usize>> {
        let (first, last) = Anchor::from_bytes(self.anchor.as_ref()?)?.locate(file)?.into_inner();
        Some(first + 1..=last + 1)
    }
}

/// Finds the present path and lines of each comment, and sorts them by those.
///
/// `read` gives a file's present content, and `renamed` its new path. Git sees no rename when the
/// task adds a file and then moves it, so a missing file is also looked for among the `added_paths`,
/// the paths that the task added.
pub(crate) fn place_comments(
    comments: &[Comment],
    mut read: impl FnMut(&str) -> Option<Arc<[u8]>>,
    renamed: impl Fn(&str) -> Option<String>,
    added_paths: &[String],
) -> Vec<PlacedComment> {
    let mut by_path = BTreeMap::<String, Vec<&Comment>>::new();
    let mut names = BTreeMap::new();
    for comment in comments {
        let name = names.entry((&comment.path, &comment.start_path)).or_insert_with(|| {
            renamed(&comment.path).or_else(|| {
                // The file may have been renamed again, or back to its first name.
                let start =
                    comment.start_path.as_ref().filter(|_| read(&comment.path).is_none())?;
                Some(renamed(start).unwrap_or_else(|| start.clone()))
                    .filter(|now| read(now).is_some())
            })
        });
        let path = name.as_ref().unwrap_or(&comment.path).clone();
        by_path.entry(path).or_default().push(comment);
    }
    let mut placed = Vec::new();
    for (mut path, comments) in by_path {
        let anchor = comments.iter().rev().find_map(|comment| comment.anchor.as_ref());
        let mut content = anchor.and_then(|_| read(&path));
        if content.is_none()
            && let Some(anchor) = anchor.and_then(|anchor| Anchor::from_bytes(anchor))
        {
            let readable =
                added_paths.iter().take(ADDED_PATHS_TRIED).filter_map(|it| Some((it, read(it)?)));
            let mut alike = readable.filter(|(_, content)| anchor.is_from(&Lines::of(content)));
            if let (Some((moved_to, moved)), None) = (alike.next(), alike.next()) {
                path = moved_to.clone();
                content = Some(moved);
            }
        }
        let file = content.as_deref().map(Lines::of);
        for comment in comments {
            let lines = file.as_ref().and_then(|file| comment.locate_in(file));
            placed.push(PlacedComment { comment: comment.clone(), path: path.clone(), lines });
        }
    }
    let first_line = |one: &PlacedComment| one.lines.as_ref().map(|lines| *lines.start());
    placed.sort_by(|a, b| (&a.path, first_line(a)).cmp(&(&b.path, first_line(b))));
    placed
}

/// Writes the open comments as one Markdown message for an agent, which is empty if none is open.
/// It is meant to be pasted into a terminal, so control characters are removed.
pub fn feedback(task_name: &str, comments: &[PlacedComment]) -> String {
    let mut message = String::new();
    for placed in comments.iter().filter(|placed| !placed.comment.is_resolved()) {
        let suffix = if placed.is_outdated() { " (the line has changed since)" } else { "" };
        message += &format!("\n- {}{suffix}\n", code_span(&placed.place()));
        for line in placed.comment.text.trim_end().lines().flat_map(|line| line.split('\r')) {
            let shown: Vec<_> = line.split('\t').map(one_line).collect();
            message += format!("  {}", shown.join("\t")).trim_end();
            message.push('\n');
        }
    }
    if message.is_empty() {
        return message;
    }
    format!("Review comments on {}:\n{message}", code_span(&one_line(task_name)))
}

fn code_span(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}
