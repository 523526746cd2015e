//! Corrects a reftable repository after gix has opened it. gix reads refs while it opens a
//! repository, and cannot read reftable.

use gix::ObjectId;
use gix::config::file::{includes, init};
use gix::config::path::interpolate;
use gix::refs::FullName;

use super::{RefStore, blank_index};
use crate::error::JobResult;
use crate::git::open::format::RefFormat;

const REPLACEMENTS: &str = "refs/replace/";

/// Applies the corrections, or does nothing if the refs are files. Call it before programs are
/// removed from the configuration, as it may include further files. `reopen` opens the same
/// repository with one more setting.
pub(in crate::git) fn mend_opened(
    mut repo: gix::Repository,
    reopen: impl FnOnce(String) -> gix::Result<gix::Repository>,
) -> JobResult<gix::Repository> {
    if RefFormat::of(&repo) == RefFormat::Files {
        return Ok(repo);
    }
    // If no empty index can be made, only diffs and merges fail, each with its own error.
    if !repo.index_path().try_exists()?
        && let Ok(blank) = blank_index::path(repo.object_hash())
    {
        repo = reopen(format!("gitoxide.core.indexFile={}", blank.display()))?;
    }
    include_by_branch(&mut repo)?;
    replace_objects(repo)
}

/// Resolves `includeIf "onbranch:..."` again with the real branch. gix matched it against the
/// placeholder `HEAD` file of a reftable repository.
fn include_by_branch(repo: &mut gix::Repository) -> JobResult<()> {
    let asks_for_branch = {
        let config = repo.config_snapshot();
        let mut sections = config.sections_by_name("includeIf").into_iter().flatten();
        sections.any(|section| {
            section.header().subsection_name().is_some_and(|test| test.starts_with(b"onbranch:"))
        })
    };
    if !asks_for_branch {
        return Ok(());
    }
    let branch = RefStore::of(repo).head(repo.git_dir()).branch;
    let branch = branch.and_then(|branch| FullName::try_from(branch.full()).ok());
    let (common_dir, home) = (repo.common_dir().to_owned(), gix::path::env::home_dir());

    let mut config = repo.config_snapshot_mut();
    let included = config.sections_and_ids().filter(|(section, _)| section.meta().level > 0);
    for id in included.map(|(_, id)| id).collect::<Vec<_>>() {
        config.remove_section_by_id(id);
    }
    let includes = includes::Options::follow(
        interpolate::Context { home_dir: home.as_deref(), ..Default::default() },
        includes::conditional::Context {
            git_dir: Some(&common_dir),
            branch_name: branch.as_ref().map(AsRef::as_ref),
        },
    );
    config.resolve_includes(init::Options { includes, ..Default::default() })?;
    config.commit()?;
    Ok(())
}

/// Applies `refs/replace/`. An object store takes its replacements when it is created, so it is
/// created again.
fn replace_objects(repo: gix::Repository) -> JobResult<gix::Repository> {
    if repo.config_snapshot().boolean("core.useReplaceRefs") == Some(false) {
        return Ok(repo);
    }
    let listed = RefStore::of(&repo).list(REPLACEMENTS)?;
    if listed.is_empty() {
        return Ok(repo);
    }
    let mut pairs = listed.into_iter().flatten().filter_map(|(name, replacement)| {
        let original = ObjectId::from_hex(name.full().strip_prefix(REPLACEMENTS)?.as_bytes());
        Some((original.ok()?, replacement))
    });
    let (folder, hash) = (repo.objects.store_ref().path().to_owned(), repo.object_hash());
    let mut repo = repo.into_sync();
    repo.objects = gix::odb::Store::at_opts(folder, hash, &mut pairs, Default::default())?.into();
    Ok(repo.into())
}
