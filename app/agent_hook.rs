//! An agent's optional hook: the entry that the user pastes, and what runs when the agent calls it.
//!
//! An agent can take a failing exit status as a refusal, and can pass the hook's output on to its
//! model. So the hook runs before any argument is parsed, never prints, and always succeeds.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use repobs_core::{Error, HookSpec, Provider};
use serde_json::{Value, json};

use crate::ascii_json;
use crate::platform::{console, folders};

pub const SUBCOMMAND: &str = "hook";
const DATA_DIR: &str = "--data-dir";
/// The longest that the hook may hold the agent up, if input never comes or a disk hangs.
const MAX_WAIT: Duration = Duration::from_secs(1);
/// How long the agent waits for the hook's command, on systems other than Windows.
const TIMEOUT_SECONDS: u64 = 3;
/// How long the agent waits for the hook's command on Windows, where starting PowerShell can take
/// several seconds.
const WINDOWS_TIMEOUT_SECONDS: u64 = 15;

/// Runs the hook, which records the event that the agent writes to standard input. `arguments` are
/// the words after `hook`, and unknown ones are ignored.
pub fn run(arguments: Vec<OsString>) {
    std::panic::set_hook(Box::new(|_| {}));
    let is_named = |agent: Provider| arguments.first().is_some_and(|first| first == agent.id());
    let Some((_, hook)) = Provider::with_hooks().find(|(agent, _)| is_named(*agent)) else {
        return;
    };
    let (done, finished) = crossbeam_channel::bounded::<()>(0);
    let note = move || {
        let given = arguments.windows(2).find(|pair| pair[0] == DATA_DIR);
        let given = given.map(|pair| PathBuf::from(&pair[1])).filter(|path| path.is_absolute());
        if let Some(data_dir) = given.or_else(|| folders::data_dir().ok()) {
            // A hook must not print, so an error is dropped. Diagnostics shows when the hook last
            // reported.
            _ = (hook.record_event)(&data_dir, &mut std::io::stdin().lock());
        }
        drop(done);
    };
    if std::thread::Builder::new().name(SUBCOMMAND.into()).spawn(note).is_ok() {
        _ = finished.recv_timeout(MAX_WAIT);
    }
}

/// Returns the JSON that the user pastes into the agent's configuration to install the hook.
pub fn entry(agent: Provider, spec: &HookSpec, data_dir: &Path) -> Result<String, Error> {
    let program = console::program()
        .map_err(|error| Error::Refused(format!("repobs cannot find its own file: {error}")))?;
    // The agent may run without the variable that moved the data folder.
    let moved = (Some(data_dir) != folders::usual_data_dir().as_deref()).then_some(data_dir);
    entry_for(agent, spec, dunce::simplified(&program), moved, cfg!(windows))
}

/// Builds the JSON that installs the hook for `program`. The hook's command line discards output
/// and failure, in case the program has been removed or replaced by a version that has no hook.
fn entry_for(
    agent: Provider,
    spec: &HookSpec,
    program: &Path,
    data_dir: Option<&Path>,
    is_windows: bool,
) -> Result<String, Error> {
    let quoted = |path: &Path| {
        let quoted = path.to_str().and_then(|text| {
            if is_windows {
                Some(quoted_for_powershell(text))
            } else {
                shlex::try_quote(text).ok().map(Into::into)
            }
        });
        quoted.ok_or_else(|| Error::Refused(format!("{} cannot go into a command", path.display())))
    };
    let mut call = format!("{} {SUBCOMMAND} {agent}", quoted(program)?);
    if let Some(data_dir) = data_dir {
        call += &format!(" {DATA_DIR} {}", quoted(data_dir)?);
    }
    let timeout = if is_windows { WINDOWS_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
    let mut hook = json!({"type": "command", "timeout": timeout});
    if is_windows {
        hook["command"] = format!("try {{ & {call} *>&1 | Out-Null }} catch {{}}; exit 0").into();
        hook["commandWindows"] = hook["command"].clone();
    } else {
        hook["command"] = format!("{call} >/dev/null 2>&1 || true").into();
    }
    let hooks = ascii_json::to_string(&json!([{"hooks": [hook]}]));
    let events =
        spec.events.iter().filter(|&event| !(is_windows && spec.tool_call_events.contains(event)));
    let lines: Vec<_> = events.map(|&event| format!("  {}: {hooks}", Value::from(event))).collect();
    Ok(format!("{{\"hooks\": {{\n{}\n}}}}", lines.join(",\n")))
}

/// Quotes text for PowerShell, which also takes curly single quotes as quotes.
fn quoted_for_powershell(text: &str) -> String {
    let mut quoted = String::from('\'');
    for c in text.chars() {
        quoted.extend(matches!(c, '\'' | '\u{2018}'..='\u{201b}').then_some(c));
        quoted.push(c);
    }
    quoted + "'"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_word_in_powershell() {
        let spec = Provider::Codex.spec().hook.as_ref().unwrap();
        let entry =
            entry_for(Provider::Codex, spec, Path::new(r"C:\Ann's $apps\repobs.com"), None, true)
                .unwrap();
        let entry: Value = serde_json::from_str(&entry).unwrap();
        assert_eq!(
            entry["hooks"]["PermissionRequest"][0]["hooks"][0]["commandWindows"],
            r"try { & 'C:\Ann''s $apps\repobs.com' hook codex *>&1 | Out-Null } catch {}; exit 0"
        );
    }

    #[test]
    fn the_entry_is_ascii_whatever_the_path() {
        let spec = Provider::Codex.spec().hook.as_ref().unwrap();
        let program = Path::new(r"C:\José\repobs.com");
        let entry = entry_for(Provider::Codex, spec, program, None, true).unwrap();
        assert!(entry.is_ascii(), "{entry}");
        let entry: Value = serde_json::from_str(&entry).unwrap();
        assert!(
            entry["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap().contains("José")
        );
    }

    #[test]
    fn on_windows_a_tool_call_starts_no_shell() {
        let spec = Provider::Codex.spec().hook.as_ref().unwrap();
        for is_windows in [false, true] {
            let entry = entry_for(Provider::Codex, spec, Path::new("repobs"), None, is_windows);
            let entry: Value = serde_json::from_str(&entry.unwrap()).unwrap();
            let has = |event: &str| entry["hooks"].get(event).is_some();
            assert_eq!(["PreToolUse", "PostToolUse"].map(has), [!is_windows; 2]);
            assert_eq!(["UserPromptSubmit", "PermissionRequest", "Stop"].map(has), [true; 3]);
        }
    }
}
