//! The flags of `settings`.

use std::path::PathBuf;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use repobs_core::{HookSpec, Pace, Provider};
use strum::VariantArray;

use super::paths::path;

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
    /// Hold no file watch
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
    fn augment_args(command: Command) -> Command {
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

    fn augment_args_for_update(command: Command) -> Command {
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
    fn augment_args(command: Command) -> Command {
        command.args(Provider::with_hooks().map(|(agent, hook)| {
            let file = format!("{}'s {}", agent.product_name(), hook.config_file);
            flag(hook_flag(agent))
                .action(ArgAction::SetTrue)
                .exclusive(true)
                .help(format!("Print the entry to paste into {file}, and nothing else"))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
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
