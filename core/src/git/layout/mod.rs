//! Reads a repository's branches, remotes and worktrees, without looking at any working file.

mod base;
pub(super) mod checkouts;
mod long_lived;
mod task_reflogs;
mod upstream;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::history::History;
use super::ref_store::RefStore;
use super::stamps::{self, ObjectsStamp};
use super::{commit_id, modified_at, object_id, open};
use crate::error::JobResult;
use crate::model::{
    Branch, Checkout, DamagedRef, Distance, FileStamp, Refs, Registration, TaskRef, TaskReflog,
    Upstream, WorktreeId,
};
use upstream::{Upstreams, remotes};

/// A repository's refs and worktrees at one moment. It includes stamps: values that change with the
/// index, the objects or the configuration, and so tell when other reads are out of date.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    pub refs: Arc<Refs>,
    pub checkouts: Vec<Checkout>,
    pub index_stamps: BTreeMap<WorktreeId, FileStamp>,
    pub objects: ObjectsStamp,
    /// A hash of the repository's configuration, `info/exclude` and `info/attributes`, and of each
    /// worktree's own configuration and sparse-checkout patterns.
    pub rules_stamp: u64,
    pub task_reflogs: Arc<BTreeMap<TaskRef, Arc<TaskReflog>>>,
}

pub(crate) fn read_layout(
    registration: &Registration,
    previous: Option<&Layout>,
    interrupt: &AtomicBool,
) -> JobResult<Layout> {
    let repo = open::open_registered(&registration.location)?;
    // Take the stamp first, so that objects which arrive during the read change the next one.
    let objects = ObjectsStamp::of(&repo);
    let store = RefStore::of(&repo);
    let mut refs = list_branches(&repo, &store)?;
    refs.is_bare = repo.workdir().is_none();
    refs.remotes = remotes(&repo);
    link_upstreams(&repo, &store, &mut refs);
    // A graft, a replacement or a deeper clone changes the counts between the same two commits.
    let reusable =
        previous.filter(|previous| previous.objects.history_overrides == objects.history_overrides);
    measure_distances(&repo, &mut refs.branches, reusable.map(|it| &*it.refs), interrupt)?;
    refs.bases = base::choose(&repo, &refs, registration.chosen_base.as_ref());

    let mut checkouts = checkouts::list(&repo, &store, registration.id)?;
    if repo.config_snapshot().boolean("core.ignoreCase") == Some(true) {
        for (checkout, _) in &mut checkouts {
            checkouts::match_letter_case(checkout, &refs);
        }
    }
    let rules_stamp = stamps::rules(&repo, checkouts.iter().map(|(_, git_dir)| git_dir.as_path()));
    let mut layout = Layout { objects, rules_stamp, ..Default::default() };
    layout.task_reflogs =
        Arc::new(task_reflogs::read(&store, &refs, &checkouts, &registration.noted_worktrees));
    long_lived::mark(&repo, &store, &layout.task_reflogs, &mut refs);
    for (checkout, git_dir) in checkouts {
        // Each worktree has a FETCH_HEAD of its own.
        refs.fetched_at = refs.fetched_at.max(modified_at(&git_dir.join("FETCH_HEAD")));
        let index = git_dir.join("index").metadata().ok();
        let stamp = index.and_then(|index| Some((index.len(), index.modified().ok()?)));
        layout.index_stamps.insert(checkout.id.clone(), stamp);
        layout.checkouts.push(checkout);
    }
    refs.fetched_at = refs.fetched_at.max(modified_at(&repo.common_dir().join("FETCH_HEAD")));
    layout.refs = Arc::new(refs);
    Ok(layout)
}

fn list_branches(repo: &gix::Repository, store: &RefStore) -> JobResult<Refs> {
    let mut refs = Refs::default();
    for prefix in ["refs/heads/", "refs/remotes/"] {
        for found in store.list(prefix)? {
            match found {
                Ok((name, tip)) if repo.has_object(tip) => {
                    refs.branches.push(Branch {
                        name,
                        tip: commit_id(tip),
                        upstream: None,
                        push_remote: None,
                        is_long_lived: false,
                    });
                }
                Ok((name, tip)) => {
                    let error = format!("It names commit {tip}, which the repository lacks.");
                    refs.damaged.push(DamagedRef { name, error });
                }
                Err(damaged) => refs.damaged.push(damaged),
            }
        }
    }
    refs.branches.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(refs)
}

fn link_upstreams(repo: &gix::Repository, store: &RefStore, refs: &mut Refs) {
    let mut upstreams = Upstreams::new(repo, store);
    let push_remotes = upstream::PushRemotes::new(repo);
    for index in 0..refs.branches.len() {
        refs.branches[index].push_remote = push_remotes.of(&refs.branches[index].name);
        let Some(name) = upstreams.of(&refs.branches[index].name) else { continue };
        let tip = refs
            .branch(&name)
            .map(|upstream| upstream.tip.clone())
            .or_else(|| store.resolve(name.full()).map(commit_id));
        refs.branches[index].upstream = Some(Upstream { name, tip, distance: None });
    }
}

/// Counts how far each branch is ahead of and behind its upstream. It reuses the `previous` count
/// for an unchanged pair of commits, and walks the history once for all the others.
fn measure_distances(
    repo: &gix::Repository,
    branches: &mut [Branch],
    previous: Option<&Refs>,
    interrupt: &AtomicBool,
) -> JobResult<()> {
    let mut known = HashMap::new();
    if let Some(previous) = previous {
        known.extend(previous.branches.iter().filter_map(|branch| {
            let upstream = branch.upstream.as_ref()?;
            Some(((&branch.tip, upstream.tip.as_ref()?), upstream.distance?))
        }));
    }
    let (mut pairs, mut answers) = (Vec::new(), Vec::new());
    for Branch { tip, upstream, .. } in branches {
        let Some(Upstream { tip: Some(other), distance, .. }) = upstream else { continue };
        *distance =
            known.get(&(&*tip, &*other)).copied().or((tip == other).then(Distance::default));
        if distance.is_none() {
            pairs.push((object_id(tip)?, object_id(other)?));
            answers.push(distance);
        }
    }
    if !pairs.is_empty() {
        let distances = History::new(repo, interrupt).distances(&pairs)?;
        for (answer, distance) in answers.into_iter().zip(distances) {
            *answer = distance;
        }
    }
    Ok(())
}
