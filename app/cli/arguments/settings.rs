//! The flags of `settings`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use repobs_core::Pace;

use super::paths::path;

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
