//! Picks the branch that others are judged against, without asking the network.

use super::ref_store::RefStore;
use crate::model::{Branch, CommitId, RefName, Refs};

/// The base's local branch and its upstream, as far as each exists.
/// A chosen base that is gone gives none, rather than verdicts against another branch.
pub(super) fn choose(
    repo: &gix::Repository,
    refs: &Refs,
    chosen: Option<&RefName>,
) -> Vec<(RefName, CommitId)> {
    let base = match chosen {
        Some(name) => refs.branch(name),
        None => remote_head(repo, refs).or_else(|| by_convention(repo, refs)),
    };
    let Some(base) = base else { return Vec::new() };
    let pair = match base.name.is_local() {
        true => [Some(base), remote_upstream(base, refs)],
        false => [refs.local_twin(&base.name), Some(base)],
    };
    pair.into_iter().flatten().map(|branch| (branch.name.clone(), branch.tip.clone())).collect()
}

fn remote_head<'a>(repo: &gix::Repository, refs: &'a Refs) -> Option<&'a Branch> {
    let head = format!("refs/remotes/{}/HEAD", refs.remotes.first()?.name);
    refs.branch(&RefStore::of(repo).symbolic_target(&head)?)
}

fn by_convention<'a>(repo: &gix::Repository, refs: &'a Refs) -> Option<&'a Branch> {
    let configured =
        repo.config_snapshot().string("init.defaultBranch").map(|name| name.to_string());
    let mut names = configured.as_deref().into_iter().chain(["main", "master", "develop", "trunk"]);
    names.find_map(|name| {
        refs.branch(&RefName::new(format!("refs/heads/{name}"))).or_else(|| {
            refs.branch(&RefName::new(format!(
                "refs/remotes/{}/{name}",
                refs.remotes.first()?.name
            )))
        })
    })
}

fn remote_upstream<'a>(local: &Branch, refs: &'a Refs) -> Option<&'a Branch> {
    refs.branch(&local.upstream.as_ref()?.name).filter(|upstream| !upstream.name.is_local())
}
