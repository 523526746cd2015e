//! Subcommands. They run the same monitor and store as the window.

mod arguments;
mod changes;
mod checks;
mod cleanup;
mod comments;
mod edits;
mod error;
mod find;
mod json;
mod log;
mod places;
mod plan;
mod seen;
mod since;
mod status;
mod story;
mod watch;

use std::io::{BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use repobs_core::{Config, Depth, Error, Health, Monitor, Scan, Store, Update, one_line};

use crate::platform::{console, folders, logfile};
use crate::{agent_hook, diagnostics, report};
use arguments::{Arguments, CanRemove, Command, EditCommand, HookFlag, SettingChanges};
use error::CliError;

/// Runs the command line, which without a subcommand opens the window.
pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == agent_hook::SUBCOMMAND) {
        agent_hook::run(std::env::args_os().skip(2).collect());
        return ExitCode::SUCCESS;
    }
    folders::adopt_gits_home();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    crate::platform::memory::return_when_freed();
    let parsed = Arguments::try_parse();
    // A window that was attached to a console would be ended with it.
    if !matches!(parsed, Ok(Arguments { command: None, .. })) {
        console::attach();
    }
    let Arguments { command, renderer, background } = match parsed {
        Ok(arguments) => arguments,
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => return printing(|out| Ok(write!(out, "{help}")?)),
    };
    let config = match &command {
        Some(Command::CanRemove(CanRemove { data_dir: Some(data_dir), agent_dir, .. })) => {
            folders::config_in(data_dir, agent_dir)
        }
        _ => folders::config(),
    };
    folders::leave_launch_folder();
    config.iter().for_each(|config| logfile::install(config.data_dir()));
    let Some(command) = command else {
        return crate::window::open(config, renderer, background);
    };
    printing(|out| run(command, config?, out))
}

/// Runs `work` with a buffered standard output, and reports any error on standard error. The exit
/// code is success only if `work` succeeded and all of its output was written.
fn printing(work: impl FnOnce(&mut BufWriter<Box<dyn Write>>) -> Result<(), CliError>) -> ExitCode {
    let outcome = console::output().map_err(CliError::from).and_then(|out| {
        let mut out = BufWriter::new(out);
        work(&mut out)?;
        Ok(out.flush()?)
    });
    match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(CliError::Output(error)) => print_error(&format!("cannot write the output: {error}")),
        Err(CliError::Failed(error)) => print_error(&error.to_string()),
    }
    ExitCode::FAILURE
}

fn print_error(text: &str) {
    _ = writeln!(std::io::stderr(), "repobs: {}", one_line(text));
}

fn run(command: Command, config: Config, out: &mut impl Write) -> Result<(), CliError> {
    match command {
        Command::Status { json, quick } => {
            let depth = if quick { Depth::Statuses } else { Depth::Everything };
            let scan = Scan::take(&config, depth)?;
            let snapshot = scan.snapshot();
            if json {
                json::print(out, &json::Document::whole(snapshot))?;
            } else {
                status::print(out, snapshot, !quick)?;
            }
        }
        Command::Watch { poll } => {
            watch::run(if poll { config.polling_only() } else { config }, out)?
        }
        Command::Changes(flags) => changes::run(flags, &config, out)?,
        Command::Checks { path, json } => checks::run(&config, &path, json, out)?,
        Command::Feedback { path, branch } => {
            comments::print_feedback(&config, &path, branch.as_deref(), out)?
        }
        Command::Find { words, json } => find::run(&config, &words, json, out)?,
        Command::Report { file, notes } => {
            let format = report::Format::of(&file)?;
            report::save(&file, format, Scan::take(&config, Depth::Everything)?.snapshot(), notes)?;
            writeln!(out, "Wrote {}", crate::words::path(&file))?;
        }
        Command::Plan { path, without, json } => plan::run(&config, &path, &without, json, out)?,
        Command::Cleanup { path, shell } => {
            cleanup::print_script(&config, path.as_deref(), shell.unwrap_or_default(), out)?
        }
        Command::CanRemove(request) => cleanup::can_remove(&request, &config, out)?,
        Command::Log(arguments) => log::run(arguments, &config, out)?,
        Command::Doctor => {
            let (update, health) = settled_state(&config)?;
            let mut topics = diagnostics::topics(&config, &update.snapshot, &health);
            // `topics` cannot look at the disk, because the window calls it in a frame.
            let warning = folders::redirection_warning(config.data_dir());
            topics[0].lines.extend(warning.map(|text| diagnostics::problem("Redirected", text)));
            write!(out, "{}", diagnostics::plain_text(&topics))?;
        }
        Command::Story { session_id, json } => story::run(&config, &session_id, json, out)?,
        // `hook` is a subcommand only so that the help lists it. `main` runs the hook before any
        // argument is parsed.
        Command::Hook => {}
        Command::Edit(EditCommand::Settings(SettingChanges {
            hook: HookFlag(Some((agent, hook))),
            ..
        })) => {
            writeln!(out, "{}", agent_hook::entry(agent, hook, config.data_dir())?)?;
        }
        Command::Completions { shell } => {
            // The generator panics when a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "repobs", &mut script);
            out.write_all(&script)?;
        }
        Command::Edit(command) => {
            let mut store = Store::open(config.data_dir())?;
            store.notices()?.iter().for_each(|notice| print_error(notice));
            if let Some(warning) = folders::redirection_warning(config.data_dir()) {
                print_error(&warning);
            }
            let summary = edits::run(command, &config, &mut store)?;
            // The edit is saved, so a failed backup is a warning and not a failed command.
            store
                .back_up()
                .unwrap_or_else(|error| print_error(&format!("saved, but not backed up: {error}")));
            summary.iter().try_for_each(|line| writeln!(out, "{}", one_line(line)))?;
        }
    }
    Ok(())
}

/// Starts the real monitor and waits until it has settled, so that `doctor` also tests the watcher.
fn settled_state(config: &Config) -> Result<(Update, Health), Error> {
    let monitor = Monitor::start(config.clone(), || {})?;
    let settled = monitor.updates().iter().find(|update| update.snapshot.is_settled);
    Ok((settled.ok_or_else(watch::stopped)?, monitor.health()))
}
