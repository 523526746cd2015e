//! Copies the commands that remove tasks, but only once those are read again and can still go.

use std::sync::Arc;

use repobs_core::{
    Inquiry, MergeState, Question, RemovalVerdict, Repository, TaskId, Worktree, counted,
};

use super::{Effect, Link, World};
use crate::platform::shell::Shell;
use crate::words;

const UNQUOTABLE: &str = "its name cannot be quoted safely for your shell";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Worktree,
    WithBranch,
}

pub struct RemovalCheck {
    tasks: Vec<Asked>,
    extent: Extent,
    inquiry: Inquiry<Vec<Arc<Repository>>>,
}

/// A task as the user saw it when they asked.
struct Asked {
    task: TaskId,
    name: String,
    ignored: Vec<String>,
}

impl RemovalCheck {
    pub fn begin(tasks: Vec<TaskId>, extent: Extent, world: &World, link: &mut Link) -> Self {
        link.say("Checking that nothing would be lost");
        let inquiry = link.ask(Question::removals_of(tasks.clone()));
        let asked = tasks.into_iter().filter_map(|task| {
            let repo = world.snapshot.repository(task.repo())?;
            let removal = repo.task_worktree(&task).and_then(|own| own.removal.as_ref());
            let ignored = removal.map(|removal| removal.ignored.clone()).unwrap_or_default();
            Some(Asked { name: repo.task_name(&task).to_owned(), ignored, task })
        });
        Self { tasks: asked.collect(), extent, inquiry }
    }

    /// Returns whether it is done.
    pub fn finish(&self, world: &World, link: &mut Link) -> bool {
        let repositories = match self.inquiry.take() {
            None => return false,
            Some(Ok(repositories)) => repositories,
            Some(Err(error)) => {
                link.say(format!("Not copied: {error}"));
                return true;
            }
        };
        let (mut scripts, mut refusals) = (Vec::new(), Vec::new());
        for asked in &self.tasks {
            let repo = repositories.iter().find(|repo| repo.id == asked.task.repo());
            let repo = repo.ok_or_else(|| "its repository is gone".to_owned());
            match repo.and_then(|repo| self.lines(asked, repo, world.state.shell)) {
                Ok(lines) => scripts.push(lines.join("\n")),
                Err(why) => refusals.push((&asked.name, why)),
            }
        }
        let copied = format!("Copied a script for {}", counted(scripts.len(), "task"));
        let left = refusals.iter().map(|(name, why)| format!("{name} ({why})"));
        let left = words::some_of(&left.collect::<Vec<_>>(), 2);
        link.say(match (&scripts[..], &refusals[..], self.extent) {
            ([], [(_, why)], _) => format!("Not copied: {why}"),
            ([], ..) => format!("Not copied: {left}"),
            (_, [], Extent::Worktree) => "Copied the remove command".into(),
            (_, [], Extent::WithBranch) => copied,
            _ => format!("{copied}, without {left}"),
        });
        if !scripts.is_empty() {
            link.effects.push(Effect::Copy(scripts.join("\n")));
        }
        true
    }

    fn lines(&self, asked: &Asked, repo: &Repository, shell: Shell) -> Result<Vec<String>, String> {
        let (main, mut lines) = (&repo.registration.location.path, Vec::new());
        if asked.task.worktree().is_some() {
            let worktree = repo.task_worktree(&asked.task).ok_or("the worktree is gone")?;
            check(worktree, &asked.ignored)?;
            lines.push(shell.remove_worktree(main, &worktree.checkout).ok_or(UNQUOTABLE)?);
        }
        let branch = repo.task_branch(&asked.task).filter(|_| self.extent == Extent::WithBranch);
        if let Some(branch) = branch {
            let merge = repo.merge(branch).ok_or("it could not be judged")?;
            if !matches!(merge.state, MergeState::Merged | MergeState::NoCommits) {
                return Err("it has just changed, and is not merged".into());
            }
            lines.push(shell.delete_branch(main, branch).ok_or(UNQUOTABLE)?);
        }
        if lines.is_empty() { Err("the branch is gone".into()) } else { Ok(lines) }
    }
}

fn check(worktree: &Worktree, seen: &[String]) -> Result<(), String> {
    let removal = worktree.removal.as_ref().ok_or("it could not be judged")?;
    let has_more = removal.ignored.iter().any(|path| seen.binary_search(path).is_err());
    if has_more || removal.verdict == RemovalVerdict::Keep {
        return Err(format!("it has just changed, and {}", words::removal_reason(removal)));
    }
    Ok(())
}
