//! Writes the script that removes worktrees and branches. repobs prints it and never runs it.
//!
//! Each task is one line, in which every removal waits for `repobs can-remove` to print [`SAFE`].
//! The word is tested, not the exit status, because a Windows shell waits for a windowed program
//! only when it reads its output.

use std::ffi::OsString;
use std::path::Path;

use repobs_core::{Config, Provider, Removable};
use strum::VariantArray;

use crate::platform::folders::usual_agent_home;
use crate::platform::shell::Shell;

pub const SAFE: &str = "safe";

/// A shell script that removes tasks' worktrees and branches, with one line for each task.
pub struct Script<'a> {
    shell: Shell,
    program: &'a Path,
    config: &'a Config,
    lines: Vec<String>,
}

impl<'a> Script<'a> {
    /// Starts an empty script. `program` is the path of the repobs executable that the script will
    /// run.
    pub fn new(shell: Shell, program: &'a Path, config: &'a Config) -> Self {
        Self { shell, program, config, lines: Vec::new() }
    }

    /// Adds the line that removes a task. The error is a reason to show to the user.
    pub fn add(&mut self, task: &Removable) -> Result<(), String> {
        let line = self.line(task).ok_or("its name cannot be quoted safely for your shell")?;
        self.lines.push(line);
        Ok(())
    }

    pub fn tasks(&self) -> usize {
        self.lines.len()
    }

    pub fn text(&self) -> String {
        // The classic Windows console takes only a carriage return for Enter.
        let ending = if cfg!(windows) && self.shell != Shell::Posix { "\r\n" } else { "\n" };
        self.lines.iter().map(|line| format!("{line}{ending}")).collect()
    }

    /// Writes the line that removes one task, or returns None if a name cannot be quoted. The line
    /// deletes the branch only if Git has fully removed the branch's worktree.
    fn line(&self, task: &Removable) -> Option<String> {
        let quote = |path: &Path| self.shell.quote(path);
        let repository = quote(&task.repository)?;
        // Without long paths, Git for Windows stops halfway through a deep folder.
        let git = format!(
            "git {}-C {repository}",
            if cfg!(windows) { "-c core.longpaths=true " } else { "" }
        );
        let at = task.commit.as_ref().map(|commit| format!(" --at {}", commit.full()));
        let at = at.unwrap_or_default();

        let mut line = None;
        if let Some(branch) = &task.branch {
            let [full, short] = [branch.full(), branch.short()].map(Path::new);
            let check = self.check(&format!("{repository} --branch {}{at}", quote(full)?))?;
            let delete = format!("{git} branch -D -- {}", quote(short)?);
            line = Some(self.shell.if_prints(&check, SAFE, &delete));
        }
        if let Some(worktree) = &task.worktree {
            let folder = quote(worktree)?;
            let accept = task.loss_digest.map(|digest| format!(" --accept {digest}"));
            let check = self.check(&format!("{folder}{at}{}", accept.unwrap_or_default()))?;
            let mut remove = format!("{git} worktree remove {folder}");
            if let Some(then) = line {
                remove = self.shell.if_done(&remove, &then);
            }
            line = Some(self.shell.if_prints(&check, SAFE, &remove));
        }
        line
    }

    /// The `can-remove` command for these arguments. It names repobs's folders, since the shell
    /// that runs it may have other variables.
    fn check(&self, arguments: &str) -> Option<String> {
        let (program, data_dir) =
            (self.shell.quote(self.program)?, self.shell.quote(self.config.data_dir())?);
        let mut command = format!("{program} can-remove {arguments} --data-dir {data_dir}");
        for &agent in Provider::VARIANTS {
            let home = self.config.agent_home(agent)?;
            if usual_agent_home(agent).is_none_or(|usual| usual != home) {
                let mut value = OsString::from(format!("{agent}="));
                value.push(home);
                command += &format!(" --agent-dir {}", self.shell.quote(Path::new(&value))?);
            }
        }
        Some(command)
    }
}
