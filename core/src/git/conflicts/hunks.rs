//! Finds the lines in which two tasks would conflict, for showing them side by side.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

use gix::diff::blob::InternedInput;
use gix::merge::blob::builtin_driver::text::{Conflict, Merge};

use super::working_tree::TreeInMemory;
use super::{MergeSide, merge};
use crate::error::JobResult;
use crate::git::changes::diff_texts;
use crate::git::display_path;
use crate::git::patch::{Version, text};
use crate::git::trial::{open_for_merging, options};
use crate::model::{ComparedFile, Location};

/// The most bytes of text that are loaded from the conflicting files. Further files are listed
/// without their lines.
const MAX_BYTES: usize = 64 << 20;

/// Merges two tasks in memory and returns the files that conflict. With `shared`, only conflicts
/// that involve those paths are returned.
pub(crate) fn read_conflicts(
    location: &Location,
    sides: [&MergeSide; 2],
    names: [&str; 2],
    shared: Option<&[String]>,
    interrupt: &AtomicBool,
) -> JobResult<Vec<ComparedFile>> {
    let repo = &open_for_merging(location)?.repo;
    let wanted: Option<BTreeSet<_>> = shared.map(|all| all.iter().map(String::as_str).collect());
    let tree = |side| {
        let tree = TreeInMemory::build(repo, location, side, wanted.as_ref(), interrupt)?;
        shared.map_or(Ok(tree.id()), |paths| tree.valid_for(paths))
    };
    let merged = merge(repo, sides, [tree(sides[0])?, tree(sides[1])?])?;
    let involved =
        merged.involved_paths(|path| wanted.as_ref().is_none_or(|all| all.contains(path)));

    let (mut conflicts, mut bytes) = (Vec::new(), 0);
    for (path, versions) in merged.stages()? {
        let path = display_path(path.as_ref());
        // A file that is in the way of a folder is staged as `name~side`.
        let plain = path.rsplit_once('~').map_or(&*path, |(name, _)| name);
        let conflict = if !involved.contains(&path) && involved.contains(plain) {
            ComparedFile::without_lines(
                plain,
                "One has a file where the other has a folder or a link",
            )
        } else if wanted.is_some() && !involved.contains(&path) {
            continue;
        } else if bytes > MAX_BYTES {
            ComparedFile::without_lines(&path, "Too many files conflict to show them all")
        } else {
            in_file(repo, &path, versions, names)?
        };
        bytes += conflict.diff.as_ref().map_or(0, |diff| diff.new.bytes().len() * 2);
        conflicts.push(conflict);
    }
    conflicts.dedup();
    Ok(conflicts)
}

fn in_file(
    repo: &gix::Repository,
    path: &str,
    versions: [Version; 3],
    [first, second]: [&str; 2],
) -> JobResult<ComparedFile> {
    let without_lines = |reason: &str| Ok(ComparedFile::without_lines(path, reason));
    match versions.map(|version| version.is_some()) {
        [_, true, true] => {}
        [true, true, false] => {
            return without_lines(&format!("Deleted in {second}, changed in {first}"));
        }
        [true, false, true] => {
            return without_lines(&format!("Deleted in {first}, changed in {second}"));
        }
        [_, false, false] => return without_lines("Each moved it to another place"),
        [false, ..] => return without_lines("The two disagree on where it belongs"),
    }
    let [ancestor, ours, theirs] = versions.map(|version| text(repo, version));
    let (Some(ancestor), Some(ours), Some(theirs)) = (ancestor?, ours?, theirs?) else {
        return without_lines("Both changed it, and it is binary, very large or a submodule");
    };
    // Resolve the merge once for each side. The two results differ exactly where the sides
    // conflict.
    let algorithm = options(repo)?.blob_merge.text.diff_algorithm;
    let mut input = InternedInput::default();
    let merge = Merge::new(&mut input, &ours, &ancestor, &theirs, algorithm);
    let [old, new] = [Conflict::ResolveWithOurs, Conflict::ResolveWithTheirs].map(|winner| {
        let mut settled = Vec::new();
        merge.run(&mut settled, Default::default(), winner);
        settled
    });
    if old == new {
        return without_lines("Its lines agree, but Git would not merge its name, mode or kind");
    }
    let file = diff_texts(path, old, new);
    let reason = file.not_shown.map(|not_shown| not_shown.to_string());
    Ok(ComparedFile { path: path.to_owned(), reason, diff: file.diff, preview: None })
}
