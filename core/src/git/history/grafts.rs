//! `info/grafts`, which gives commits other parents than they were made with. gix ignores it.

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::hashtable::HashMap;

/// Reads `info/grafts`, which gives commits other parents and which gix ignores. Like Git, it skips
/// a line that it cannot parse, and uses the first line for each commit.
pub(in crate::git) fn read(repo: &gix::Repository) -> HashMap<ObjectId, Vec<ObjectId>> {
    let file = repo.common_dir().join("info/grafts");
    let text = crate::git::stamps::read_plain_file(&file).unwrap_or_default();
    let mut grafts = HashMap::default();
    for line in text.lines() {
        let ids: Result<Vec<_>, _> = line.fields().map(ObjectId::from_hex).collect();
        if let Ok([commit, parents @ ..]) = ids.as_deref() {
            grafts.entry(*commit).or_insert_with(|| parents.to_vec());
        }
    }
    grafts
}
