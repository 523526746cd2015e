//! `repobs seen`: marks files as seen, or takes the marks back.

use std::path::Path;

use repobs_core::{
    ChangedFile, Changes, ChangesRequest, Config, Depth, Edit, Error, Query, Scan, Scope, counted,
};

use super::arguments::MarkSeen;
use super::places;

/// Returns the edit that a `seen` command asks for, and a line to print that sums the edit up.
pub fn edits(request: MarkSeen, config: &Config) -> Result<(Vec<Edit>, Vec<String>), Error> {
    let MarkSeen { path, files: names, undo, fingerprint } = request;
    if fingerprint.is_some() && names.len() != 1 {
        return Err(Error::Refused("--as takes exactly one FILE".into()));
    }
    let mut scan = Scan::take(config, Depth::Places)?;
    let (repo, task) = places::task(scan.snapshot(), &path, None)?;
    let top =
        repo.task_worktree(&task).map_or(path, |worktree| worktree.checkout.path.to_path_buf());
    let changes =
        scan.ask(Query::changes(ChangesRequest::new(task, Scope::All).without_lines()))?;
    let mut files: Vec<&ChangedFile> = if names.is_empty() {
        changes.files.iter().map(AsRef::as_ref).collect()
    } else {
        names.iter().map(|name| named(&changes, &top, name)).collect::<Result<_, _>>()?
    };
    files.sort_by_key(|file| &file.path);
    files.dedup_by_key(|file| &file.path);
    if let Some(shown) = fingerprint
        && !shown.trim().eq_ignore_ascii_case(&files[0].fingerprint_with_commits().to_string())
    {
        return Err(Error::Refused(format!(
            "{shown:?} is not the fingerprint of the whole change to {}, which may have moved on",
            files[0].path
        )));
    }
    if files.is_empty() {
        return Ok((Vec::new(), vec!["There are no changes to mark".into()]));
    }
    let state = if undo { "unseen" } else { "seen" };
    let summary = format!("Marked {} as {state}", counted(files.len(), "file"));
    let parts =
        files.iter().flat_map(|file| [Some(*file), file.committed_only.as_deref()]).flatten();
    Ok((vec![changes.edit(parts.map(|part| part.mark(!undo)).collect())], vec![summary]))
}

/// Finds a changed file by its name as `changes` lists it, or as a shell completes it.
fn named<'a>(changes: &'a Changes, top: &Path, name: &str) -> Result<&'a ChangedFile, Error> {
    let plain = places::file_names(top, name);
    let found = changes.file(name).or_else(|| plain.iter().find_map(|name| changes.file(name)));
    found.map(AsRef::as_ref).ok_or_else(|| {
        Error::Refused(format!(
            "{name:?} is not among the changed files; give its path from the top of the worktree"
        ))
    })
}
