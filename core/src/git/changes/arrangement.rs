//! Applies the rules that need all of a change's files: their order, and which lines can fold.

use std::sync::Arc;

use crate::model::{ChangedFile, FileGroup, Flag, Foldable, OrderedFile, Scope, Seen};
use crate::review::folding::{FileToFold, HashedChange, foldable};
use crate::review::order::{FileToOrder, reading_order};

/// Sets the foldable lines of each file, and returns the order in which to read the files. `hashed`
/// has one entry for each of `files`, at the same index.
pub(super) fn arrange(
    files: &mut [Arc<ChangedFile>],
    hashed: &[Option<Arc<HashedChange>>],
    flags: &[Flag],
    scope: &Scope,
) -> Vec<OrderedFile> {
    let flagged: foldhash::HashSet<_> = flags.iter().map(|flag| &flag.path).collect();
    let to_order = files.iter().map(|file| FileToOrder {
        path: &file.path,
        is_generated: file.starts_folded,
        is_flagged: flagged.contains(&file.path),
    });
    let order = reading_order(&to_order.collect::<Vec<_>>());

    // `Scope::SinceSeen` leaves out the files that are seen, so no line may be folded as a move or
    // a repeat of a line in one of those files.
    let is_left_out = |file: &ChangedFile| *scope == Scope::SinceSeen && file.seen == Seen::Seen;
    let to_fold = order.iter().filter_map(|&OrderedFile { file: index, group, .. }| {
        let (file, change) = (&files[index], hashed[index].as_deref()?);
        let may_repeat = group != FileGroup::Flagged;
        (!is_left_out(file)).then_some((index, FileToFold { path: &file.path, change, may_repeat }))
    });
    let (indexes, to_fold): (Vec<_>, Vec<_>) = to_fold.unzip();
    for (index, found) in indexes.into_iter().zip(foldable(&to_fold)) {
        if found != Foldable::default() {
            Arc::make_mut(&mut files[index]).foldable = Some(Arc::new(found));
        }
    }
    order
}
