//! Picks the base branch, which other branches are compared with, without using the network.

use crate::git::object_id;
use crate::git::ref_store::RefStore;
use crate::git::reflog::Action;
use crate::model::{Branch, CommitId, RefName, Refs};

const CUSTOMARY: [&str; 4] = ["main", "master", "develop", "trunk"];

/// Chooses the base, and returns each branch that is a copy of it: the local branch first, then its
/// upstream, the branch of that name on the primary remote, and that on a remote named `upstream`.
/// Any of the copies may be the most up to date.
///
/// If the user chose a base that no longer exists, the list is empty, so that nothing is judged
/// against the wrong branch.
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
    let on_remotes = [on_primary_remote(refs, name), on_remote(refs, "upstream", name)];
    for copy in [local, Some(base), upstream].into_iter().chain(on_remotes).flatten() {
        let copy = (copy.name.clone(), copy.tip.clone());
        if !bases.contains(&copy) {
            bases.push(copy);
        }
    }
    bases
}

fn remote_head<'a>(repo: &gix::Repository, refs: &'a Refs) -> Option<&'a Branch> {
    let head = format!("refs/remotes/{}/HEAD", refs.remotes.first()?.name);
    let named = refs.branch(&RefStore::of(repo).symbolic_target(&head)?)?;
    Some(successor(repo, refs, named).unwrap_or(named))
}

/// The branch that the remote's default branch was renamed to, if it was. A fetch neither moves the
/// remote's `HEAD` nor deletes the old name, which then falls behind the new one.
fn successor<'a>(repo: &gix::Repository, refs: &'a Refs, named: &Branch) -> Option<&'a Branch> {
    let old_name = refs.plain_name(&named.name);
    let was_renamed_here = |branch: &Branch| {
        let (log, old) = (RefStore::of(repo).log(&branch.name), RefName::local(old_name));
        log.is_ok_and(|log| {
            log.iter().any(|entry| entry.action() == Action::Rename(old.full().as_bytes()))
        })
    };
    let mut others = ["main", "trunk", "master"].into_iter().filter(|name| *name != old_name);
    others.find_map(|name| {
        let new = on_primary_remote(refs, name)?;
        let is_likely = local(refs, name).is_some_and(was_renamed_here)
            || (old_name == "master" && new.tip != named.tip);
        let (old_tip, new_tip) = (object_id(&named.tip).ok()?, object_id(&new.tip).ok()?);
        (is_likely && repo.merge_base(old_tip, new_tip).ok()?.is_some_and(|base| base == old_tip))
            .then_some(new)
    })
}

/// The branch that a bare repository's HEAD names. Nothing is checked out there, so it stays on the
/// default branch.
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
    refs.branch(&RefName::local(name))
}

fn on_primary_remote<'a>(refs: &'a Refs, name: &str) -> Option<&'a Branch> {
    on_remote(refs, &refs.remotes.first()?.name, name)
}

fn on_remote<'a>(refs: &'a Refs, remote: &str, name: &str) -> Option<&'a Branch> {
    refs.branch(&RefName::new(format!("refs/remotes/{remote}/{name}")))
}

/// A branch's upstream, if that is on a remote. A local upstream is other work and not a copy of
/// the base.
fn remote_upstream<'a>(refs: &'a Refs, local: &Branch) -> Option<&'a Branch> {
    refs.branch(&local.upstream.as_ref()?.name).filter(|upstream| !upstream.name.is_local())
}
