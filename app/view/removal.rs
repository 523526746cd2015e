//! Copies a worktree's remove command, but only once it has been read again and can still go.

use std::sync::Arc;

use repobs_core::{Inquiry, Question, RemovalVerdict, Repository, WorktreeId};

use super::{Link, World};
use crate::words;

pub struct RemovalCheck {
    id: WorktreeId,
    /// What the user saw when they asked.
    verdict: Option<(RemovalVerdict, Vec<String>)>,
    inquiry: Inquiry<Vec<Arc<Repository>>>,
}

impl RemovalCheck {
    pub fn begin(id: WorktreeId, world: &World, link: &mut Link) -> Self {
        link.say("Checking that nothing would be lost");
        let seen = world.snapshot.worktree(&id).and_then(|(_, worktree)| worktree.removal.clone());
        let verdict = seen.map(|removal| (removal.verdict, removal.ignored));
        Self { inquiry: link.ask(Question::removals(vec![id.clone()])), id, verdict }
    }

    /// Returns whether it is done.
    pub fn finish(&self, world: &World, link: &mut Link) -> bool {
        let Some(answer) = self.inquiry.take() else { return false };
        let repositories = answer.map_err(|error| error.to_string());
        match repositories.and_then(|repositories| self.command(&repositories, world)) {
            Ok(command) => link.copy(command),
            Err(why) => link.say(format!("Not copied: {why}")),
        }
        true
    }

    fn command(&self, repositories: &[Arc<Repository>], world: &World) -> Result<String, String> {
        let found = repositories.iter().find_map(|repo| Some((repo, repo.worktree(&self.id)?)));
        let (repo, worktree) = found.ok_or("the worktree is gone")?;
        let removal = worktree.removal.as_ref().ok_or("it could not be judged")?;
        if self.verdict != Some((removal.verdict, removal.ignored.clone()))
            || removal.verdict == RemovalVerdict::Keep
        {
            return Err(format!("it has just changed, and {}", words::removal_reason(removal)));
        }
        let paths = (&repo.registration.location.path, &worktree.checkout.path);
        let command = world.state.shell.remove_worktree(paths.0, paths.1);
        command.ok_or_else(|| "its path cannot be quoted safely for your shell".into())
    }
}
