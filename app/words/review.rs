//! Words for the second round of a review: withdrawn lines, and what became of comments.

use repobs_core::{ChangedFile, CommentSince, PlacedComment, counted};

use super::some_of;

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

/// Says what has become of a comment's lines. A comment on a whole file has none.
pub fn comment_since(placed: &PlacedComment) -> Option<&'static str> {
    Some(match placed.since? {
        CommentSince::Changed if placed.is_on_deleted => "back in the file",
        _ if placed.is_on_deleted => "still deleted",
        CommentSince::Untouched => "untouched",
        CommentSince::ChangedNearby => "changed nearby",
        CommentSince::Changed => "changed since",
        CommentSince::Gone => "removed since",
    })
}
