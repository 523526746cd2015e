//! The subcommands and their flags. A released name is never changed.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::builder::{
    BoolishValueParser, OsStringValueParser, PossibleValuesParser, TypedValueParser,
};
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Parser, Subcommand};
use repobs_core::{
    AuthorFilter, Error, FlagKind, HookSpec, LossDigest, Pace, Provider, Review, SessionId,
};
use strum::VariantArray;

use crate::platform::folders::{absolute, typed_path};
use crate::platform::shell::Shell;
use crate::window::Renderer;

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
        let (name, home) = (spec.product_name, spec.default_home);
        let meaning = match spec.home_in_variable {
            Some(inside) => {
                format!("Holds {name}'s folder, {inside} [default: {home} in your home folder]")
            }
            None => format!("{name}'s folder [default: {home} in your home folder]"),
        };
        text += &format!("\n  {:17}  {meaning}", spec.home_variable);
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
        /// Leave out merge, removal and overlap verdicts, parents, changes, tests and pull requests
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
    /// List the tests, linters and builds that agents ran in a worktree, and how they ended
    Checks {
        /// A folder in an observed worktree
        #[arg(value_parser = path())]
        path: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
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
    /// Print a script that removes the merged worktrees and branches that are safe to delete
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
    /// Choose a repository's base, its flags, what a task is compared with, or whether to ask for pull requests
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
        /// Turn a kind of flag off or on for the repository
        #[arg(long, value_name = "KIND=on|off", value_parser = flag_switch, group = "change")]
        flag: Vec<(FlagKind, bool)>,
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
pub struct Annotate {
    #[arg(
        value_name = "SESSION_ID|PATH",
        value_parser = annotated(),
        help = format!("{}, or a folder in a task's worktree", session_id_help())
    )]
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

/// Parses the subject of `annotate`. Text that cannot be a folder is taken as a session id, so that
/// the error for a mistyped id speaks of sessions.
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
    /// Compare each file with the version that was last marked as seen
    #[arg(long, conflicts_with_all = ["uncommitted", "turn"])]
    pub since_seen: bool,
    /// Show only what one turn changed
    #[arg(long, value_name = "last|SESSION_ID:N", value_parser = turn, conflicts_with = "uncommitted")]
    pub turn: Option<AuthorFilter>,
}

fn turn(text: &str) -> Result<AuthorFilter, Error> {
    if text.trim() == "last" {
        Ok(AuthorFilter::LastTurn)
    } else {
        text.parse().map(AuthorFilter::Turn)
    }
}

fn flag_switch(text: &str) -> Result<(FlagKind, bool), String> {
    let parsed = text.split_once('=').and_then(|(kind, state)| {
        Some((kind.parse().ok()?, ["on", "off"].contains(&state).then_some(state == "on")?))
    });
    parsed.ok_or_else(|| {
        let kinds: Vec<_> = FlagKind::VARIANTS.iter().map(ToString::to_string).collect();
        format!("give one of {}, then `=on` or `=off`", kinds.join(", "))
    })
}

#[derive(Args)]
pub struct MarkSeen {
    /// A folder in an observed worktree
    #[arg(value_parser = path())]
    pub path: PathBuf,
    /// The files, relative to the top of the worktree [default: every changed file]
    #[arg(value_name = "FILE")]
    pub files: Vec<String>,
    /// Take the marks back
    #[arg(long)]
    pub undo: bool,
    /// Refuse unless the one FILE's whole change still has this fingerprint
    #[arg(long = "as", value_name = "FINGERPRINT")]
    pub fingerprint: Option<String>,
}

pub(super) const COMMENT_USAGE: &str = "repobs comment <PATH> <FILE> <LINE> <TEXT> [--old]
       repobs comment <PATH> <--resolve <ID>|--reopen <ID>|--delete <ID>|--edit <ID> <TEXT>>";

#[derive(Args)]
#[command(group = clap::ArgGroup::new("change").required(true))]
pub struct WriteComment {
    /// A folder in an observed worktree
    #[arg(value_parser = path())]
    pub path: PathBuf,
    /// The file, relative to the top of the worktree
    #[arg(group = "change", requires_all = ["line", "text"])]
    pub file: Option<String>,
    /// A line such as 12, a range such as 12-20, or `all` for the whole file
    #[arg(value_parser = comment_lines, allow_negative_numbers = true)]
    pub line: Option<CommentLines>,
    /// What you have to say
    #[arg(allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Comment on a deleted line, numbered as in the file at the task's start
    #[arg(long, requires = "file")]
    pub old: bool,
    /// Leave a comment out of the feedback; `changes` lists the ids
    #[arg(long, value_name = "ID", group = "change")]
    pub resolve: Option<String>,
    /// Open a resolved comment again
    #[arg(long, value_name = "ID", group = "change")]
    pub reopen: Option<String>,
    /// Delete a comment
    #[arg(long, value_name = "ID", group = "change")]
    pub delete: Option<String>,
    /// Replace a comment's text
    #[arg(long, num_args = 2, value_names = ["ID", "TEXT"], allow_hyphen_values = true, group = "change", action = clap::ArgAction::Set)]
    pub edit: Option<Vec<String>>,
}

/// The lines that a comment is about, or none for the whole file.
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
pub struct CanRemove {
    /// The worktree's folder, or with --branch any folder of the repository
    #[arg(value_parser = path())]
    pub path: PathBuf,
    /// Judge this branch in place of a worktree
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub branch: Option<String>,
    /// Fail unless it is still at this commit
    #[arg(long, value_name = "COMMIT")]
    pub at: Option<String>,
    /// Accept the loss of its ignored files, if they are still as this digest describes them
    #[arg(long, value_name = "DIGEST")]
    pub accept: Option<LossDigest>,
    /// Use this data folder, and no folder that a variable names
    #[arg(long, value_name = "PATH", value_parser = path())]
    pub data_dir: Option<PathBuf>,
    /// With --data-dir: an agent's folder, if it is not in the usual place
    #[arg(long, value_name = "AGENT=PATH", value_parser = agent_dir, requires = "data_dir")]
    pub agent_dir: Vec<(Provider, PathBuf)>,
}

fn agent_dir(text: &str) -> Result<(Provider, PathBuf), &'static str> {
    let parts = text.split_once('=');
    let parsed =
        parts.and_then(|(agent, folder)| Some((agent.parse().ok()?, PathBuf::from(folder))));
    parsed
        .filter(|(_, folder)| folder.is_absolute())
        .ok_or("give an agent's name, `=` and a full path")
}

#[derive(Args)]
pub struct SettingChanges {
    #[command(flatten)]
    pub agents: AgentFlags,
    /// Stop reading an added folder
    #[arg(long, value_name = "PATH", value_parser = path())]
    pub remove_root: Vec<PathBuf>,
    /// The program that opens files, with any arguments, {file} and {line}; empty for none
    #[arg(long, value_name = "COMMAND")]
    pub editor: Option<String>,
    /// Watch no files, and find changes by polling
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new())]
    pub poll_only: Option<bool>,
    /// How often to poll
    #[arg(long, value_parser = PossibleValuesParser::new(["relaxed", "normal", "eager"]).try_map(|pace| pace.parse::<Pace>()))]
    pub pace: Option<Pace>,
    /// Let the window show short pieces of prompts, replies and pending commands
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new())]
    pub excerpts: Option<bool>,
    #[command(flatten)]
    pub hook: HookFlag,
}

/// The flags `--<agent>` and `--add-<agent>-root`, for every agent.
pub struct AgentFlags(pub Vec<AgentChanges>);

/// What the flags ask for one agent.
pub struct AgentChanges {
    pub provider: Provider,
    pub enabled: Option<bool>,
    pub added_roots: Vec<PathBuf>,
}

impl Args for AgentFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        let switches = Provider::VARIANTS.iter().map(|agent| {
            flag(agent.to_string())
                .value_name("on|off")
                .value_parser(BoolishValueParser::new())
                .help(format!("Read {}'s sessions", agent.product_name()))
        });
        let roots = Provider::VARIANTS.iter().map(|&agent| {
            flag(add_root_flag(agent))
                .action(ArgAction::Append)
                .value_name("PATH")
                .value_parser(path())
                .help(format!("Also read this {} folder", agent.product_name()))
        });
        command.args(switches).args(roots)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for AgentFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let changes = Provider::VARIANTS.iter().map(|&provider| {
            let roots = matches.get_many::<PathBuf>(&add_root_flag(provider));
            AgentChanges {
                provider,
                enabled: matches.get_one(provider.id()).copied(),
                added_roots: roots.into_iter().flatten().cloned().collect(),
            }
        });
        Ok(Self(changes.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// The agent whose `--<agent>-hook` flag was given, if any.
pub struct HookFlag(pub Option<(Provider, &'static HookSpec)>);

impl Args for HookFlag {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(Provider::with_hooks().map(|(agent, hook)| {
            let file = format!("{}'s {}", agent.product_name(), hook.config_file);
            flag(hook_flag(agent))
                .action(ArgAction::SetTrue)
                .exclusive(true)
                .help(format!("Print the entry to paste into {file}, and nothing else"))
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for HookFlag {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(Provider::with_hooks().find(|(agent, _)| matches.get_flag(&hook_flag(*agent)))))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn add_root_flag(agent: Provider) -> String {
    format!("add-{agent}-root")
}

fn hook_flag(agent: Provider) -> String {
    format!("{agent}-hook")
}

/// Makes the flag `--name`. The name is leaked because clap wants one that lives for the whole run.
fn flag(name: String) -> Arg {
    let name: &'static str = name.leak();
    Arg::new(name).long(name)
}

/// Parses a path and makes it absolute, since repobs leaves the folder it was started in.
pub(super) fn path() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().try_map(given_path)
}

pub(super) fn given_path(given: OsString) -> Result<PathBuf, Error> {
    let given = PathBuf::from(given);
    absolute(&given.to_str().filter(|_| !given.exists()).map_or_else(|| given.clone(), typed_path))
}
