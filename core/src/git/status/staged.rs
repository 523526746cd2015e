//! Where the index differs from `HEAD`.

use std::ops::ControlFlow;

use gix::diff::index::ChangeRef;
use gix::status::tree_index::TrackRenames;

use super::{Scan, Side};
use crate::error::JobResult;
use crate::git::display_path;
use crate::model::{ChangeKind, Effect};

impl Scan<'_> {
    pub(super) fn compare_head(&mut self, head: Option<gix::ObjectId>) -> JobResult<()> {
        let repo = &self.opened.repo;
        let tree = match head {
            Some(head) => repo.find_commit(head)?.tree_id()?.detach(),
            None => gix::ObjectId::empty_tree(repo.object_hash()),
        };
        if self.index.tree().is_some_and(|cached| cached.num_entries.is_some() && cached.id == tree)
        {
            return Ok(());
        }
        let list = |percentage| {
            let rewrites =
                gix::diff::Rewrites { percentage, track_empty: true, ..Default::default() };
            let renames = if detects_renames(repo) {
                TrackRenames::Given(rewrites)
            } else {
                TrackRenames::Disabled
            };
            let mut changes = Vec::new();
            repo.tree_index_status(&tree, self.index, None, renames, |change, _, _| {
                changes.push(change.into_owned());
                Ok(ControlFlow::Continue(()))
            })
            .map(|_| changes)
        };
        // A partial clone may lack the blobs that similarity needs, and then only exact renames are
        // found.
        for change in list(Some(0.5)).or_else(|_| list(None))? {
            let effect = match &change {
                ChangeRef::Addition { .. } => Effect::Added,
                ChangeRef::Deletion { .. } => Effect::Deleted,
                ChangeRef::Modification { .. } => Effect::Modified,
                ChangeRef::Rewrite { source_location, .. } => {
                    self.found.touched.insert(display_path(source_location));
                    self.found.sides.entry(source_location.as_ref().into()).or_insert(Side::Absent);
                    Effect::Renamed
                }
            };
            let side = match effect {
                Effect::Deleted => Side::Absent,
                _ => Side::in_index(change.entry_mode(), change.id().to_owned()),
            };
            self.found.sides.insert(change.location().into(), side);
            self.found.add(ChangeKind::Staged, change.location(), effect);
        }
        Ok(())
    }
}

fn detects_renames(repo: &gix::Repository) -> bool {
    let config = repo.config_snapshot();
    config.boolean("status.renames").or(config.boolean("diff.renames")).unwrap_or(true)
}
