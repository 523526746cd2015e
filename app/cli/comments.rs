//! `repobs comment` and `repobs feedback`: remarks on a task's files, to paste to its agent.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::Path;

use jiff::Timestamp;
use repobs_core::{
    Changes, ChangesRequest, Checkout, Comment, CommentId, Config, Depth, Edit, Error, Location,
    Query, Scan, Scope, feedback,
};

use super::arguments::WriteComment;
use super::{CliError, places, print_error};

/// Returns the edit that a `comment` command asks for, and the lines to print, which give the id of
/// a new comment.
pub fn edits(request: WriteComment, config: &Config) -> Result<(Vec<Edit>, Vec<String>), Error> {
    let mut scan = Scan::take(config, Depth::Places)?;
    let snapshot = scan.snapshot().clone();
    let (repo, task) = places::task(&snapshot, &request.path, None)?;
    let save = |comment: &Comment| {
        let edit = repo.save_comment(&task, comment);
        edit.ok_or_else(|| Error::Refused("there is no such task".into()))
    };
    let stored = |id: &str| {
        let id: CommentId = id.parse()?;
        let found = repo.comments(&task).iter().find(|comment| comment.id == id);
        found
            .ok_or_else(|| Error::Refused(format!("{} has no comment {id}", repo.task_name(&task))))
    };
    let edit = match request {
        WriteComment { resolve: Some(id), .. } => Edit::ResolveComment(stored(&id)?.id, true),
        WriteComment { reopen: Some(id), .. } => Edit::ResolveComment(stored(&id)?.id, false),
        WriteComment { delete: Some(id), .. } => Edit::DeleteComment(stored(&id)?.id),
        WriteComment { edit: Some(id_and_text), .. } => {
            let mut comment = stored(&id_and_text[0])?.clone();
            comment.text.clone_from(&id_and_text[1]);
            save(&comment)?
        }
        WriteComment { file, line, text, old, .. } => {
            let worktree = repo.task_worktree(&task);
            let worktree = worktree.ok_or_else(|| Error::Refused("it has no worktree".into()))?;
            // Only a comment on deleted lines needs the changes to be readable.
            let request = ChangesRequest::new(task.clone(), Scope::All);
            let request = if old { request.with_every_line() } else { request.without_lines() };
            let changes = scan.ask(Query::changes(request));
            let changes = if old { Some(changes?) } else { changes.ok() };
            let (location, lines) = (&repo.registration.location, line.and_then(|lines| lines.0));
            let on = |path: &str| match lines.clone() {
                Some(lines) if old => begin_on_deleted(changes.as_deref(), path, lines),
                lines => begin(location, &worktree.checkout, changes.as_deref(), path, lines),
            };
            // The file is named as `changes` lists it, or as a shell completes it.
            let [first, second] =
                places::file_names(&worktree.checkout.path, &file.unwrap_or_default());
            let mut comment = on(&first).or_else(|refusal| on(&second).map_err(|_| refusal))?;
            comment.text = text.unwrap_or_default();
            return Ok((vec![save(&comment)?], vec![format!("Added comment {}", comment.id)]));
        }
    };
    Ok((vec![edit], Vec::new()))
}

fn begin(
    location: &Location,
    checkout: &Checkout,
    changes: Option<&Changes>,
    path: &str,
    lines: Option<RangeInclusive<usize>>,
) -> Result<Comment, Error> {
    let listed = changes.and_then(|changes| changes.file(path));
    // A deleted file and a submodule have no lines to read, but can have a comment on the whole
    // file.
    let mut comment = match lines {
        None if listed.is_some() => Comment::on_file(path, Timestamp::now()),
        lines => Comment::on_working_file(location, checkout, path, lines)?,
    };
    comment.start_path = listed.and_then(|file| file.old_path.clone());
    Ok(comment)
}

fn begin_on_deleted(
    changes: Option<&Changes>,
    path: &str,
    lines: RangeInclusive<usize>,
) -> Result<Comment, Error> {
    let file = changes.and_then(|changes| changes.file(path));
    let Some((file, diff)) = file.and_then(|file| Some((file, file.diff.as_ref()?))) else {
        return Err(Error::Refused(format!("{path} has no deleted lines in this task")));
    };
    let mut changed =
        diff.hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.new.is_none());
    if !changed.any(|line| line.old.is_some_and(|old| old as usize + 1 == *lines.start())) {
        return Err(Error::Refused(format!(
            "this task did not delete line {} of {path}",
            lines.start()
        )));
    }
    let mut comment = Comment::on_deleted_lines(path, diff.old.bytes(), lines, Timestamp::now())?;
    comment.start_path.clone_from(&file.old_path);
    Ok(comment)
}

pub fn print_feedback(
    config: &Config,
    path: &Path,
    branch: Option<&str>,
    out: &mut impl Write,
) -> Result<(), CliError> {
    let mut scan = Scan::take(config, Depth::Places)?;
    let (repo, task) = places::task(scan.snapshot(), path, branch)?;
    let name =
        repo.task_branch(&task).map_or(repo.task_name(&task), |it| it.name.short()).to_owned();
    let request = ChangesRequest::new(task, Scope::All).without_lines();
    let message = feedback(&name, &scan.ask(Query::changes(request))?.comments);
    if message.is_empty() {
        print_error(&format!("{name} has no open comments"));
    }
    Ok(out.write_all(message.as_bytes())?)
}
