//! Finds work that removing a worktree would destroy although `git status` does not show it.

mod folders;
mod left_commits;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use gix::ObjectId;

use super::history::History;
use super::merges::{Footprints, MergeChecker};
use super::ref_store::RefStore;
use super::{object_id, object_ids, open};
use crate::error::JobResult;
use crate::model::{Checkout, CommitId, Location, RefName};
use left_commits::HeadHistory;

/// A reason why removing a worktree would lose something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum AtRiskWork {
    LeftCommits,
    OwnRefs,
    SubmoduleRepositories,
    InnerRepository,
    Mount(PathBuf),
    Junction(PathBuf),
}

impl AtRiskWork {
    pub fn words(&self) -> String {
        match self {
            Self::LeftCommits => "only its reflog holds commits that were made there".into(),
            Self::OwnRefs => "refs of its own hold commits that nothing else does".into(),
            Self::SubmoduleRepositories => "removing it deletes a submodule's repository".into(),
            Self::InnerRepository => "another repository lies inside it".into(),
            Self::Mount(path) => format!("something is mounted inside it at {}", path.display()),
            Self::Junction(path) => {
                format!(
                    "the link {0} leads out of it; `rmdir {0}` removes only that",
                    path.display()
                )
            }
        }
    }
}

/// The result of searching one worktree for work that its removal would lose.
pub(crate) struct AtRiskReport {
    pub at_risk: Option<AtRiskWork>,
    /// Whether the worktree holds commits that HEAD does not reach. If so, creating or deleting any
    /// branch can change the answer.
    pub depends_on_branches: bool,
}

/// Searches a worktree for work that its removal would lose. `ignored` lists its ignored entries,
/// relative to the worktree, with a slash after each folder.
pub(crate) fn read_at_risk_work(
    location: &Location,
    checkout: &Checkout,
    bases: &[(RefName, CommitId)],
    ignored: &[String],
    interrupt: &AtomicBool,
) -> JobResult<AtRiskReport> {
    let repo = open::open_checkout(location, checkout)?.repo;
    let root = &checkout.real_path;
    let at_risk = if folders::holds_repository(&repo.git_dir().join("modules"), interrupt)? {
        Some(AtRiskWork::SubmoduleRepositories)
    } else if cfg!(windows) {
        folders::link_out_of(root, interrupt)?.map(AtRiskWork::Junction)
    } else {
        folders::mount_in(root)?.map(AtRiskWork::Mount)
    };
    if at_risk.is_some() {
        return Ok(AtRiskReport { at_risk, depends_on_branches: false });
    }
    let store = RefStore::of(&repo);
    let own_targets = store.own_targets(repo.git_dir())?;
    let head_history =
        HeadHistory::of(&store.head_log(repo.git_dir())?, checkout.detached, &store)?;
    let depends_on_branches = !own_targets.is_empty() || !head_history.left.is_empty();
    let mut at_risk = None;
    if depends_on_branches {
        at_risk = commits_at_risk(&repo, own_targets, head_history, checkout, bases, interrupt)?;
    }
    for folder in ignored.iter().filter_map(|entry| entry.strip_suffix('/')) {
        if at_risk.is_none()
            && folders::ignored_folder_holds_repository(&checkout.path, folder, interrupt)?
        {
            at_risk = Some(AtRiskWork::InnerRepository);
        }
    }
    Ok(AtRiskReport { at_risk, depends_on_branches })
}

fn commits_at_risk(
    repo: &gix::Repository,
    own_targets: Vec<ObjectId>,
    head_history: HeadHistory,
    checkout: &Checkout,
    bases: &[(RefName, CommitId)],
    interrupt: &AtomicBool,
) -> JobResult<Option<AtRiskWork>> {
    let store = RefStore::of(repo);
    let shared: Vec<_> = store.list("refs/")?.into_iter().flatten().collect();
    let mut kept_tips: Vec<_> = shared.iter().filter_map(|(_, id)| store.commit_of(*id)).collect();
    // Commits that HEAD reaches are covered by the worktree's merge verdict.
    kept_tips.extend(checkout.head.as_ref().map(object_id).transpose()?);
    let bases = object_ids(bases.iter().map(|(_, tip)| tip))?;
    let mut footprints = Footprints::default();
    let mut judge = MergeChecker::new(repo, History::new(repo, interrupt), &mut footprints);

    for target in own_targets {
        let Some(commit) = store.commit_of(target) else { return Ok(Some(AtRiskWork::OwnRefs)) };
        if !judge.history.is_within(commit, &kept_tips)? && !judge.has_landed(commit, &bases)? {
            return Ok(Some(AtRiskWork::OwnRefs));
        }
    }

    // A branch's reflog outlives the worktree, so the commits in it are not lost.
    let mut former = head_history.rewritten;
    for (name, _) in shared.iter().filter(|(name, _)| name.is_local()) {
        former.extend(store.log(name)?.iter().map(|entry| entry.new));
    }
    kept_tips.extend(former.into_iter().filter(|id| repo.has_object(id)));
    for commit in head_history.left.into_iter().filter(|id| repo.has_object(id)) {
        let unreachable = judge.history.sides(commit, &kept_tips)?.left;
        if unreachable.iter().any(|node| head_history.made.contains(&node.id))
            && !judge.has_landed(commit, &bases)?
        {
            return Ok(Some(AtRiskWork::LeftCommits));
        }
    }
    Ok(None)
}
