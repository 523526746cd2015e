//! The subcommands and their flags. A released name is never changed.

mod annotate;
mod cleanup;
mod paths;
mod reviewing;
mod settings;

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Parser, Subcommand};
use repobs_core::{Provider, SessionId};
use strum::VariantArray;

pub use annotate::{Annotate, Annotated};
pub use cleanup::CanRemove;
pub use reviewing::{MarkSeen, ShowChanges, WriteComment};
pub use settings::{HookFlag, SettingChanges};

use crate::platform::shell::Shell;
use crate::window::Renderer;
use paths::path;
use reviewing::COMMENT_USAGE;

/// Observe your Git worktrees and coding agents, locally. With no command, opens the window.
#[derive(Parser)]
#[command(name = "repobs", version, args_conflicts_with_subcommands = true, after_help = environment_help())]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Draw the window with this renderer only [default: glow, then wgpu if that fails]
    #[arg(long)]
    pub renderer: Option<Renderer>,
    /// Start minimised, or in the tray if that is on; do nothing if a window is open
    #[arg(long)]
    pub background: bool,
}

/// Lists the environment variables that repobs reads, for the end of the help.
fn environment_help() -> String {
    let mut text = "Environment:
  REPOBS_DATA_DIR    Where repobs keeps your notes, their backups and its cache"
        .to_owned();
    for agent in Provider::VARIANTS {
        let spec = agent.spec();
        text += &format!(
            "\n  {:17}  {}'s folder [default: {} in your home folder]",
            spec.home_variable, spec.product_name, spec.default_home
        );
    }
    text
}

fn session_id_help() -> String {
    format!("{}, as `status` prints it", SessionId::forms())
}

fn hook_help() -> String {
    let names: Vec<_> = Provider::with_hooks().map(|(agent, _)| agent.product_name()).collect();
    let names = names.join(" or ");
    format!("Note a {names} hook event from standard input; prints nothing and always succeeds")
}

fn hook_usage() -> String {
    let ids: Vec<_> = Provider::with_hooks().map(|(agent, _)| agent.id()).collect();
    format!("repobs hook {} [--data-dir PATH]", ids.join("|"))
}

#[derive(Subcommand)]
pub enum Command {
    /// Scan once and print repositories, sessions and what needs attention
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Leave out merge, removal and overlap verdicts, changes and pull requests
        #[arg(long)]
        quick: bool,
    },
    /// Print the state as a line of JSON, then a line for each change
    Watch {
        /// Use no file watcher
        #[arg(long)]
        poll: bool,
    },
    /// List what a worktree has changed since its start, committed or not
    Changes(ShowChanges),
    /// Print a task's open comments as one Markdown message, to paste to its agent
    Feedback {
        /// A folder in an observed worktree
        #[arg(value_parser = path())]
        path: PathBuf,
        /// Print the comments on this branch of the repository at PATH
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
    },
    /// List the sessions, tasks and repositories that hold all the words; never searches transcripts
    Find {
        #[arg(required = true, value_name = "WORD")]
        words: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    #[command(flatten)]
    Edit(EditCommand),
    /// Print what happened: finished turns, commits, landings and new worktrees
    Log(super::log::Log),
    /// Write the present state as a self-contained .html or .md page
    Report {
        #[arg(value_parser = path())]
        file: PathBuf,
        /// Include your private notes
        #[arg(long)]
        notes: bool,
    },
    /// Print an order in which the most unmerged branches land cleanly
    Plan {
        /// A folder in an observed repository
        #[arg(value_parser = path())]
        path: PathBuf,
        /// Leave this branch out, with those stacked on it
        #[arg(long, value_name = "BRANCH")]
        without: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a script that removes the merged worktrees and branches that can go with no loss
    Cleanup {
        /// A folder in an observed repository [default: every observed repository]
        #[arg(value_parser = path())]
        path: Option<PathBuf>,
        /// The shell to write it for [default: sh, or powershell on Windows]
        #[arg(long)]
        shell: Option<Shell>,
    },
    /// Print `safe` if a worktree or branch can be removed now with no loss; otherwise fail
    CanRemove(CanRemove),
    /// Print the folders in use, the health of each source and skipped records
    Doctor,
    /// Print a script that completes repobs's subcommands and flags in a shell
    Completions { shell: clap_complete::Shell },
    /// Print a session's turns, with their outcomes, tools and edited files
    Story {
        #[arg(help = session_id_help())]
        session_id: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    #[command(about = hook_help(), override_usage = hook_usage())]
    Hook,
}

#[derive(Subcommand)]
pub enum EditCommand {
    /// Observe the repository that holds each path
    Add {
        #[arg(required = true, value_name = "PATH", value_parser = path())]
        paths: Vec<PathBuf>,
    },
    /// Stop observing a repository; no file is touched and every note is kept
    Remove {
        #[arg(value_parser = path())]
        path: PathBuf,
    },
    /// Say where a moved repository is now
    Locate {
        #[arg(value_parser = path())]
        old_path: PathBuf,
        #[arg(value_parser = path())]
        new_path: PathBuf,
    },
    /// Choose a repository's base, what a task is compared with, or whether to ask for pull requests
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Configure {
        #[arg(value_parser = path())]
        path: PathBuf,
        /// The branch that others are judged against; empty for the automatic choice
        #[arg(long, value_name = "BRANCH", group = "change")]
        base: Option<String>,
        /// The branch that the task at PATH is compared with; empty for the automatic choice
        #[arg(long, value_name = "BRANCH", group = "change")]
        compare_with: Option<String>,
        /// With --compare-with: the task of this branch, in place of the worktree at PATH
        #[arg(long, value_name = "NAME", requires = "compare_with")]
        branch: Option<String>,
        /// Ask GitHub for open pull requests, through your signed-in gh
        #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), group = "change")]
        pull_requests: Option<bool>,
    },
    /// Write your own review state, tags, note or checklist for a session, task or repository
    Annotate(Annotate),
    /// Mark a worktree's changed files as seen
    Seen(MarkSeen),
    /// Comment on a working file, or change a comment
    #[command(override_usage = COMMENT_USAGE)]
    Comment(WriteComment),
    /// Delete the former notes of a branch or worktree that is gone
    Forget {
        /// former:<id>, as `status --json` and `find` print it
        id: String,
    },
    /// Dismiss a subject's attention items until their evidence changes
    Dismiss {
        /// A subject from `status --json`, or `notices`
        subject: String,
        /// With a repository as the subject: the items about this branch
        #[arg(long, value_name = "NAME")]
        branch: Option<String>,
    },
    /// Print the settings, after any changes given
    Settings(SettingChanges),
    /// Write all annotations as versioned JSON
    Export {
        #[arg(value_parser = path())]
        file: PathBuf,
    },
    /// Merge annotations from an export; nothing of yours is replaced
    Import {
        #[arg(value_parser = path())]
        file: PathBuf,
    },
}
