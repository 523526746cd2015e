//! The attributes that a merge goes by, which are those of the side that is merged into.

use gix::ObjectId;
use gix::bstr::{BString, ByteVec};
use gix::index::State;
use gix::index::entry::{Flags, Mode};
use gix::worktree::stack::state::attributes::Source;

use crate::error::JobResult;

/// Loads the attributes for a merge, which come from the side that is merged into. Only folders in
/// which the two trees differ are searched.
pub(super) fn where_trees_differ(
    repo: &gix::Repository,
    ours: ObjectId,
    theirs: ObjectId,
) -> JobResult<gix::worktree::Stack> {
    let mut files = State::new(repo.object_hash());
    let mut folders = vec![(BString::default(), ours, Some(theirs))];
    while let Some((folder, ours, theirs)) = folders.pop() {
        let ours = repo.find_tree(ours)?;
        let theirs = theirs.map(|id| repo.find_tree(id)).transpose()?;
        let theirs = theirs.as_ref().map(|tree| tree.decode()).transpose()?;
        for entry in ours.decode()?.entries {
            let path = || {
                let mut path = folder.clone();
                path.push_str(entry.filename);
                path
            };
            if entry.mode.is_tree() {
                let twin = theirs.as_ref().and_then(|tree| tree.bisect_entry(entry.filename, true));
                if twin.is_none_or(|twin| twin.oid != entry.oid) {
                    let mut inner = path();
                    inner.push_byte(b'/');
                    folders.push((inner, entry.oid.into(), twin.map(|twin| twin.oid.into())));
                }
            } else if entry.mode.is_blob() && entry.filename == ".gitattributes" {
                let (stat, id) = (Default::default(), entry.oid.into());
                files.dangerously_push_entry(stat, id, Flags::empty(), Mode::FILE, path().as_ref());
            }
        }
    }
    files.sort_entries();
    Ok(repo.attributes_only(&files, Source::IdMapping)?.detach())
}
