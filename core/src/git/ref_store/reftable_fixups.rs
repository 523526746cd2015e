//! Corrects a reftable repository after gix has opened it. gix reads refs while it opens a
//! repository, and cannot read reftable.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix::ObjectId;
use gix::config::file::{includes, init};
use gix::config::path::interpolate;
use gix::hash::Kind;
use gix::refs::FullName;

use super::RefStore;
use crate::error::JobResult;
use crate::git::open::format::RefFormat;

const REPLACEMENTS: &str = "refs/replace/";

/// Corrects what gix got wrong in opening a reftable repository, or does nothing if the refs are
/// files. Call this before programs are removed from the configuration, since it may load further
/// configuration files. `reopen` opens the same repository with one more setting.
pub(in crate::git) fn fix_up_reftable(
    mut repo: gix::Repository,
    reopen: impl FnOnce(String) -> gix::Result<gix::Repository>,
) -> JobResult<gix::Repository> {
    if RefFormat::of(&repo) == RefFormat::Files {
        return Ok(repo);
    }
    // If no empty index can be made, only diffs and merges fail, each with its own error.
    if !repo.index_path().try_exists()?
        && let Ok(blank) = blank_index_path(repo.object_hash())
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

/// The path of an empty index, for gix to read where a repository has none.
///
/// gix's diffs and merges look up attributes in the index, and without one they read HEAD, which
/// fails with reftable. gix takes an index only by path, so each process keeps one in a temporary
/// file that the system deletes when it exits.
fn blank_index_path(hash: Kind) -> JobResult<&'static Path> {
    static KEPT: [OnceLock<(File, PathBuf)>; 2] = [const { OnceLock::new() }; 2];
    let kept = &KEPT[usize::from(hash == Kind::Sha256)];
    if let Some((_, path)) = kept.get() {
        return Ok(path);
    }
    let (mut file, path) = transient_file()?;
    let index = gix::index::File::from_state(gix::index::State::new(hash), &path);
    index.write_to(&mut file, Default::default())?;
    Ok(&kept.get_or_init(|| (file, path)).1)
}

#[cfg(unix)]
fn transient_file() -> std::io::Result<(File, PathBuf)> {
    use std::os::fd::AsRawFd;

    let file = tempfile::tempfile()?;
    let path = format!("/dev/fd/{}", file.as_raw_fd());
    Ok((file, path.into()))
}

#[cfg(windows)]
fn transient_file() -> std::io::Result<(File, PathBuf)> {
    use std::os::windows::fs::OpenOptionsExt;

    const DELETE_ON_CLOSE: u32 = 0x0400_0000;
    let mut options = File::options();
    options.read(true).write(true).create_new(true).custom_flags(DELETE_ON_CLOSE);
    let made = tempfile::Builder::new().disable_cleanup(true).make(|path| options.open(path))?;
    let path = made.path().to_owned();
    Ok((made.into_file(), path))
}
