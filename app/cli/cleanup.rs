//! `repobs cleanup`, which prints a clean-up script, and `repobs can-remove`, which that script runs.

use std::io::Write;
use std::path::Path;

use repobs_core::{Config, Depth, Error, Query, Removable, Scan, TaskId, locate};

use super::arguments::CanRemove;
use super::{CliError, places, print_error};
use crate::cleanup_script::{SAFE, Script};
use crate::platform::folders;
use crate::platform::shell::Shell;
use crate::words;

pub fn print_script(
    config: &Config,
    path: Option<&Path>,
    shell: Shell,
    out: &mut impl Write,
) -> Result<(), CliError> {
    let mut scan = Scan::take(config, Depth::Everything)?;
    let snapshot = scan.snapshot().clone();
    let repositories = match path {
        Some(path) => vec![places::readable_repository(&snapshot, path)?],
        None => snapshot.repositories.iter().map(AsRef::as_ref).collect(),
    };
    let (mut names, mut tasks) = (Vec::new(), Vec::new());
    for repo in repositories {
        repo.refs
            .error()
            .inspect(|error| print_error(&format!("{} is left out. {error}", repo.name)));
        for task in repo.removable_tasks().into_iter().filter(|task| repo.is_finished(task)) {
            names.push(repo.task_name(&task).to_owned());
            tasks.push(task);
        }
    }
    let program = folders::own_program()?;
    let mut script = Script::new(shell, &program, config);
    for (name, answer) in names.iter().zip(scan.ask(Query::removals_of(tasks))?) {
        let added = match answer {
            Ok(task) if task.losses.is_empty() => script.add(&task),
            Ok(task) => Err(would_lose(&task)),
            Err(why) => Err(words::unremovable(&why)),
        };
        added.unwrap_or_else(|why| print_error(&format!("{name} is left out: {why}")));
    }
    if script.tasks() == 0 {
        print_error("nothing can be removed with no loss");
    }
    Ok(out.write_all(script.text().as_bytes())?)
}

pub fn can_remove(
    request: &CanRemove,
    config: &Config,
    out: &mut impl Write,
) -> Result<(), CliError> {
    let name = request.branch.clone().unwrap_or_else(|| request.path.display().to_string());
    let kept = |why: String| Error::Refused(format!("kept {name}: {why}"));
    let mut scan = Scan::of_repository(config, &locate(&request.path)?)?;
    let snapshot = scan.snapshot().clone();
    let (repo, task) = match &request.branch {
        Some(name) => {
            let repo = places::readable_repository(&snapshot, &request.path)?;
            (repo, TaskId::Branch(repo.id, places::branch_named(repo, name)?.clone()))
        }
        None => places::task(&snapshot, &request.path, None)?,
    };
    let is_top =
        |top: &Path| dunce::canonicalize(top).ok() == dunce::canonicalize(&request.path).ok();
    if repo.task_worktree(&task).is_some_and(|worktree| !is_top(&worktree.checkout.path)) {
        return Err(kept("it is not the top folder of a worktree".into()).into());
    }
    for answer in scan.ask(Query::removals_of(vec![task]))? {
        let task = answer.map_err(|why| kept(words::unremovable(&why)))?;
        let is_at = |at: &String| task.commit.as_ref().is_some_and(|commit| commit.full() == at);
        if !request.at.as_ref().is_none_or(is_at) {
            let is_shortened = task.commit.as_ref().zip(request.at.as_ref());
            let why = if is_shortened.is_some_and(|(commit, at)| commit.full().starts_with(at)) {
                "--at needs the commit's full id"
            } else {
                "it has moved to another commit"
            };
            return Err(kept(why.into()).into());
        }
        if task.loss_digest.is_some_and(|digest| Some(digest) != request.accept) {
            return Err(kept(would_lose(&task)).into());
        }
        writeln!(out, "{SAFE}")?;
    }
    Ok(())
}

fn would_lose(task: &Removable) -> String {
    format!("removing it would delete the ignored {}", words::some_of(&task.losses, 3))
}
