//! The subcommands and their flags. A released name is never changed.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::builder::{
    BoolishValueParser, OsStringValueParser, PossibleValuesParser, TypedValueParser,
};
use clap::{Args, Parser, Subcommand};
use repobs_core::{Error, Pace, Review, SessionId};

use crate::platform::folders::{absolute, typed_path};
use crate::window::Renderer;

/// Observe your Git worktrees and coding agents, locally. With no command, opens the window.
#[derive(Parser)]
#[command(name = "repobs", version, args_conflicts_with_subcommands = true, after_help = ENVIRONMENT)]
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

const ENVIRONMENT: &str = "Environment:
  REPOBS_DATA_DIR    Where repobs keeps your notes, their backups and its cache
  CLAUDE_CONFIG_DIR  Claude Code's folder [default: .claude in your home folder]
  CODEX_HOME         Codex's folder [default: .codex in your home folder]";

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
    /// Print the folders in use, the health of each source and skipped records
    Doctor,
    /// Print a script that completes repobs's subcommands and flags in a shell
    Completions { shell: clap_complete::Shell },
    /// Print a session's turns, with their outcomes, tools and edited files
    Story {
        /// claude:<id> or codex:<id>, as `status` prints it
        session_id: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Note a Codex hook event from standard input; prints nothing and always succeeds
    #[command(override_usage = "repobs hook codex [--data-dir PATH]")]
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
    /// Choose a repository's base branch, or turn its pull requests on or off
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Configure {
        #[arg(value_parser = path())]
        path: PathBuf,
        /// The branch that others are judged against; empty for the automatic choice
        #[arg(long, value_name = "BRANCH", group = "change")]
        base: Option<String>,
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

#[derive(Args)]
pub struct MarkSeen {
    /// A folder in an observed worktree
    #[arg(value_parser = path())]
    pub path: PathBuf,
    /// From the top of the worktree [default: every changed file]
    #[arg(value_name = "FILE")]
    pub files: Vec<String>,
    /// Take the marks back
    #[arg(long)]
    pub undo: bool,
    /// Refuse unless the one FILE's whole change still has this fingerprint
    #[arg(long = "as", value_name = "FINGERPRINT")]
    pub fingerprint: Option<String>,
}

#[derive(Args)]
pub struct ShowChanges {
    /// A folder in an observed worktree
    #[arg(value_parser = path())]
    pub path: PathBuf,
    /// Print JSON
    #[arg(long, conflicts_with = "patch")]
    pub json: bool,
    /// Print a patch that `git apply` takes
    #[arg(long)]
    pub patch: bool,
    /// Start at HEAD
    #[arg(long)]
    pub uncommitted: bool,
    /// Leave out the files that are marked as seen
    #[arg(long)]
    pub unseen: bool,
}

const COMMENT_USAGE: &str = "repobs comment <PATH> <FILE> <LINE> <TEXT>
       repobs comment <PATH> <--resolve <ID>|--reopen <ID>|--delete <ID>|--edit <ID> <TEXT>>";

#[derive(Args)]
#[command(group = clap::ArgGroup::new("deed").required(true))]
pub struct WriteComment {
    /// A folder in an observed worktree
    #[arg(value_parser = path())]
    pub path: PathBuf,
    /// From the top of the worktree
    #[arg(group = "deed", requires_all = ["line", "text"])]
    pub file: Option<String>,
    /// A line such as 12, a range such as 12-20, or `all` for the whole file
    #[arg(value_parser = comment_lines, allow_negative_numbers = true)]
    pub line: Option<CommentLines>,
    /// What you have to say
    #[arg(allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Leave a comment out of the feedback; `changes` lists the ids
    #[arg(long, value_name = "ID", group = "deed")]
    pub resolve: Option<String>,
    /// Open a resolved comment again
    #[arg(long, value_name = "ID", group = "deed")]
    pub reopen: Option<String>,
    /// Delete a comment
    #[arg(long, value_name = "ID", group = "deed")]
    pub delete: Option<String>,
    /// Replace a comment's text
    #[arg(long, num_args = 2, value_names = ["ID", "TEXT"], allow_hyphen_values = true, group = "deed", action = clap::ArgAction::Set)]
    pub edit: Option<Vec<String>>,
}

/// None for the whole file.
#[derive(Clone)]
pub struct CommentLines(pub Option<RangeInclusive<usize>>);

fn comment_lines(text: &str) -> Result<CommentLines, &'static str> {
    if text.trim() == "all" {
        return Ok(CommentLines(None));
    }
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let [first, last] = [first, last].map(|number| number.trim().parse());
    match (first, last) {
        (Ok(first), Ok(last)) => Ok(CommentLines(Some(first..=last))),
        _ => Err("give a line such as 12, a range such as 12-20, or `all`"),
    }
}

#[derive(Args)]
pub struct Annotate {
    /// claude:<id> or codex:<id>, as `status` prints it, or a folder in a task's worktree
    #[arg(value_name = "SESSION_ID|PATH", value_parser = annotated())]
    pub subject: Annotated,
    /// Annotate this branch of the repository at PATH
    #[arg(long, value_name = "NAME", conflicts_with = "repository")]
    pub branch: Option<String>,
    /// Annotate the repository at PATH itself
    #[arg(long)]
    pub repository: bool,
    #[command(flatten)]
    pub changes: AnnotationChanges,
}

#[derive(Clone)]
pub enum Annotated {
    Session(String),
    Folder(PathBuf),
}

#[derive(Args)]
#[group(required = true, multiple = true)]
pub struct AnnotationChanges {
    /// Set the review state
    #[arg(long, value_name = "STATE", value_parser = review())]
    pub review: Option<Review>,
    /// Add a tag
    #[arg(long, allow_hyphen_values = true)]
    pub tag: Vec<String>,
    /// Remove a tag
    #[arg(long, value_name = "TAG", allow_hyphen_values = true)]
    pub untag: Vec<String>,
    /// Replace the note
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub note: Option<String>,
    /// Set the name shown in place of the title; empty to remove it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub alias: Option<String>,
    /// Add a checklist item
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub item: Vec<String>,
    /// Tick the checklist item with this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub check: Vec<String>,
    /// Untick the checklist item with this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub uncheck: Vec<String>,
}

#[derive(Args)]
pub struct SettingChanges {
    /// Read Claude Code's sessions
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new())]
    pub claude: Option<bool>,
    /// Read Codex's sessions
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new())]
    pub codex: Option<bool>,
    /// Also read this Claude Code folder
    #[arg(long, value_name = "PATH", value_parser = path())]
    pub add_claude_root: Vec<PathBuf>,
    /// Also read this Codex folder
    #[arg(long, value_name = "PATH", value_parser = path())]
    pub add_codex_root: Vec<PathBuf>,
    /// Stop reading an added folder
    #[arg(long, value_name = "PATH", value_parser = path())]
    pub remove_root: Vec<PathBuf>,
    /// The program that opens files, with any arguments, {file} and {line}; empty for none
    #[arg(long, value_name = "COMMAND")]
    pub editor: Option<String>,
    /// Hold no file watch
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new())]
    pub poll_only: Option<bool>,
    /// How often to poll
    #[arg(long, value_parser = PossibleValuesParser::new(["relaxed", "normal", "eager"]).try_map(|pace| pace.parse::<Pace>()))]
    pub pace: Option<Pace>,
    /// Let the window show short pieces of prompts, replies and pending commands
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new())]
    pub excerpts: Option<bool>,
    /// Print the entry to paste into Codex's hooks.json, and nothing else
    #[arg(long, exclusive = true)]
    pub codex_hook: bool,
}

/// Absolute, since repobs leaves the folder it was started in.
fn path() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().try_map(given_path)
}

fn given_path(given: OsString) -> Result<PathBuf, Error> {
    let given = PathBuf::from(given);
    absolute(&given.to_str().filter(|_| !given.exists()).map_or_else(|| given.clone(), typed_path))
}

/// What cannot be a folder is taken for a session, so that a mistyped id is refused as one.
fn annotated() -> impl TypedValueParser<Value = Annotated> {
    OsStringValueParser::new().map(|given: OsString| {
        let text = given.to_string_lossy().into_owned();
        let is_id = text.parse::<SessionId>().is_ok();
        let path =
            given_path(given).ok().filter(|path| path.exists() || text.contains(['/', '\\']));
        path.filter(|_| !is_id).map_or(Annotated::Session(text), Annotated::Folder)
    })
}

fn review() -> impl TypedValueParser<Value = Review> {
    PossibleValuesParser::new(["unreviewed", "needs_review", "reviewed", "complete", "flagged"])
        .try_map(|state| state.parse::<Review>())
}
