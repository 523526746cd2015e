//! Picks the branch that others are judged against, without asking the network.

use crate::git::ref_store::RefStore;
use crate::model::{Branch, CommitId, RefName, Refs};

const CUSTOMARY: [&str; 4] = ["main", "master", "develop", "trunk"];

/// Every copy of the base that exists: the local branch first, then its upstream and the primary
/// remote's. Any of them may be the one that is up to date.
///
/// A chosen base that is gone gives none, rather than verdicts against another branch.
pub(super) fn choose(
    repo: &gix::Repository,
    refs: &Refs,
    chosen: Option<&RefName>,
) -> Vec<(RefName, CommitId)> {
    let base = match chosen {
        Some(name) => refs.branch(name),
        None => remote_head(repo, refs)
            .or_else(|| bare_head(repo, refs))
            .or_else(|| by_convention(repo, refs)),
    };
    let Some(base) = base else { return Vec::new() };
    let name = refs.on_remote(&base.name).map_or(base.name.short(), |(_, name)| name);
    let local = local(refs, name);
    let upstream = local.and_then(|local| remote_upstream(refs, local));
    let mut bases = Vec::new();
    for copy in [local, Some(base), upstream, on_primary_remote(refs, name)].into_iter().flatten() {
        let copy = (copy.name.clone(), copy.tip.clone());
        if !bases.contains(&copy) {
            bases.push(copy);
        }
    }
    bases
}

fn remote_head<'a>(repo: &gix::Repository, refs: &'a Refs) -> Option<&'a Branch> {
    let head = format!("refs/remotes/{}/HEAD", refs.remotes.first()?.name);
    refs.branch(&RefStore::of(repo).symbolic_target(&head)?)
}

/// Nothing is checked out in a bare repository, so its HEAD stays on the default branch.
fn bare_head<'a>(repo: &gix::Repository, refs: &'a Refs) -> Option<&'a Branch> {
    if !repo.is_bare() {
        return None;
    }
    refs.branch(&RefStore::of(repo).head(repo.common_dir()).branch?)
}

fn by_convention<'a>(repo: &gix::Repository, refs: &'a Refs) -> Option<&'a Branch> {
    let configured =
        repo.config_snapshot().string("init.defaultBranch").map(|name| name.to_string());
    let mut names = configured.as_deref().into_iter().chain(CUSTOMARY);
    names.find_map(|name| local(refs, name).or_else(|| on_primary_remote(refs, name)))
}

fn local<'a>(refs: &'a Refs, name: &str) -> Option<&'a Branch> {
    refs.branch(&RefName::new(format!("refs/heads/{name}")))
}

fn on_primary_remote<'a>(refs: &'a Refs, name: &str) -> Option<&'a Branch> {
    refs.branch(&RefName::new(format!("refs/remotes/{}/{name}", refs.remotes.first()?.name)))
}

/// A local upstream is another line of work, not a copy of the base.
fn remote_upstream<'a>(refs: &'a Refs, local: &Branch) -> Option<&'a Branch> {
    refs.branch(&local.upstream.as_ref()?.name).filter(|upstream| !upstream.name.is_local())
}
