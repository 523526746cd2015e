//! Reads the files that comments hang on, changed or not.

use std::sync::Arc;

use gix::bstr::ByteSlice;

use super::pairs::{Pair, TreeFiles};
use super::workshop::Workshop;
use super::{ChangeSource, optional_id, read_working_file};
use crate::error::Outcome;
use crate::git::display_path;
use crate::git::status::Side;
use crate::model::{Comment, PlacedComment, place_comments};

/// `whole` is the task's whole change, whose renames the comments follow.
pub(super) fn place(
    comments: &[Comment],
    source: &ChangeSource,
    whole: &[Pair],
    workshop: &Workshop,
) -> Outcome<Vec<PlacedComment>> {
    if comments.is_empty() {
        return Ok(Vec::new());
    }
    let mut loader = workshop.loader()?;
    let mut tip = TreeFiles::of(&workshop.opened.repo, optional_id(&source.start.head)?)?;
    let root = source.worktree.as_ref().map(|(checkout, _)| &checkout.real_path);
    let read = |path: &str| {
        let side = if root.is_some() { Side::UNSTAMPED } else { tip.find(path.into()).ok()? };
        let attributes = loader.attributes(path.into());
        let content = loader.load(path.into(), side, &attributes)?;
        match (content.hindrance, root) {
            // A file that is not shown still has lines in an editor.
            (Some(_), Some(root)) => read_working_file(root, path).ok().map(Arc::from),
            _ => Some(content.text.bytes().into()),
        }
    };
    let renamed = |path: &str| {
        let pair = whole.iter().find(|pair| pair.old_path.as_ref().is_some_and(|old| old == path));
        Some(display_path(pair?.path.as_bstr()))
    };
    let arrivals = whole.iter().filter(|pair| pair.old_path.is_some() || pair.old == Side::Absent);
    let arrivals: Vec<_> = arrivals.map(|pair| display_path(pair.path.as_bstr())).collect();
    Ok(place_comments(comments, read, renamed, &arrivals))
}
