//! Words for a review: what is left to read, withdrawn lines, and what became of comments.

use repobs_core::{ChangedFile, Changes, CommentSince, FileGroup, PlacedComment, counted};

use super::{number, some_of};

/// Says how much of a change is left to read, as in `202 lines to read of 4,723`. Returns None if
/// all of it is left.
pub fn left_to_read(changes: &Changes) -> Option<String> {
    let (totals, left) = (changes.totals(), changes.lines_to_read());
    let (all, lines) =
        (totals.insertions + totals.deletions, if left == 1 { "line" } else { "lines" });
    (left < all).then(|| format!("{} {lines} to read of {}", number(left), number(all)))
}

pub fn file_group(group: FileGroup) -> &'static str {
    match group {
        FileGroup::Flagged => "Flagged",
        FileGroup::Source => "Source",
        FileGroup::Tests => "Other tests",
        FileGroup::Docs => "Docs",
        FileGroup::Generated => "Snapshots and generated",
    }
}

/// Says which seen lines are gone from a file, as in `1 line removed since you looked, at line 12`.
pub fn withdrawn(file: &ChangedFile) -> Option<String> {
    let count = Some(file.withdrawn_lines().count()).filter(|count| *count > 0)?;
    let mut places: Vec<_> = file.withdrawn_lines().flatten().collect();
    places.sort_unstable();
    places.dedup();
    let numbers: Vec<_> = places.iter().map(|line| (line + 1).to_string()).collect();
    let place = match numbers.len() {
        _ if file.new_mode.is_none() => String::new(),
        0 => String::new(),
        1 => format!(", at line {}", numbers[0]),
        _ => format!(", at lines {}", some_of(&numbers, 6)),
    };
    Some(format!("{} removed since you looked{place}", counted(count, "line")))
}

/// Says what has become of the lines that a comment was written on, such as `changed nearby`.
/// Returns None for a comment on a whole file.
pub fn comment_since(placed: &PlacedComment) -> Option<&'static str> {
    let Some(since) = placed.since else { return placed.line_then.map(|_| "file cannot be read") };
    Some(match since {
        CommentSince::Changed if placed.is_on_deleted => "back in the file",
        _ if placed.is_on_deleted => "still deleted",
        CommentSince::Untouched => "untouched",
        CommentSince::ChangedNearby => "changed nearby",
        CommentSince::Changed => "changed since",
        CommentSince::Gone => "removed since",
    })
}
