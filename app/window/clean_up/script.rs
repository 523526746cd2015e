//! Copies the clean-up script, after checking again that each task can be removed.

use repobs_core::{Query, Removable, TaskId, Unremovable, counted};

use crate::cleanup_script::Script;
use crate::window::shell::action::Effect;
use crate::window::shell::data::ViewData;
use crate::window::shell::loader::Loader;
use crate::window::shell::services::Services;
use crate::words;

/// Whether the script removes only a task's worktree, or its branch too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RemovalScope {
    Worktree,
    WithBranch,
}

/// A running check that some tasks can still be removed, after which their script is copied.
pub struct RemovalCheck {
    tasks: Vec<ShownTask>,
    scope: RemovalScope,
    verdicts: Loader<(), Vec<Result<Removable, Unremovable>>>,
}

/// A task as it was shown when the user asked for the script.
struct ShownTask {
    name: String,
    /// The paths of the files and folders that Git ignores in the task's worktree, sorted.
    ignored: Vec<String>,
}

impl RemovalCheck {
    pub fn begin(
        tasks: Vec<TaskId>,
        scope: RemovalScope,
        data: &ViewData,
        services: &mut Services,
    ) -> Self {
        services.show_message("Checking that nothing would be lost");
        let asked = tasks.iter().map(|task| {
            let repo = data.snapshot.repository(task.repo());
            let removal = repo.and_then(|repo| repo.task_worktree(task)?.removal.as_ref());
            ShownTask {
                name: repo.map_or("", |repo| repo.task_name(task)).to_owned(),
                ignored: removal.map(|removal| removal.ignored.clone()).unwrap_or_default(),
            }
        });
        Self {
            tasks: asked.collect(),
            scope,
            verdicts: Loader::new((), Query::removals_of(tasks), services),
        }
    }

    /// Copies the script if the verdicts have arrived, and returns whether the check is over.
    pub fn finish(&mut self, data: &ViewData, services: &mut Services) -> bool {
        self.verdicts.receive();
        let Some(answers) = self.verdicts.result() else { return false };
        let program = data.program.as_ref().map_err(ToString::to_string);
        let both = answers.map_err(str::to_owned).and_then(|answers| Ok((answers, program?)));
        let (answers, program) = match both {
            Ok(both) => both,
            Err(error) => {
                services.show_message(format!("Not copied: {error}"));
                return true;
            }
        };
        let mut script = Script::new(data.state.shell, program, &data.config);
        let mut refusals = Vec::new();
        for (asked, answer) in self.tasks.iter().zip(answers) {
            if let Err(why) = self.accepted(asked, answer).and_then(|task| script.add(&task)) {
                refusals.push((&asked.name, why));
            }
        }
        let copied = format!("Copied a script for {}", counted(script.tasks(), "task"));
        let left = refusals.iter().map(|(name, why)| format!("{name} ({why})"));
        let left = words::some_of(&left.collect::<Vec<_>>(), 2);
        services.show_message(match (script.tasks(), &refusals[..], self.scope) {
            (0, [(_, why)], _) => format!("Not copied: {why}"),
            (0, ..) => format!("Not copied: {left}"),
            (_, [], RemovalScope::Worktree) => "Copied the remove command".into(),
            (_, [], RemovalScope::WithBranch) => copied,
            _ => format!("{copied}, without {left}"),
        });
        if script.tasks() > 0 {
            services.effects.push(Effect::Copy(script.text()));
        }
        true
    }

    /// Returns the task if it can be removed, or else the reason why not. A task is also refused if
    /// its removal would delete an ignored file or folder that the window had not shown.
    fn accepted(
        &self,
        asked: &ShownTask,
        answer: &Result<Removable, Unremovable>,
    ) -> Result<Removable, String> {
        let mut task = answer.as_ref().map_err(words::unremovable)?.clone();
        if let Some(new) =
            task.losses.iter().find(|path| asked.ignored.binary_search(path).is_err())
        {
            return Err(format!("it has just gained the ignored {new}"));
        }
        task.branch.take_if(|_| self.scope == RemovalScope::Worktree);
        Ok(task)
    }
}
