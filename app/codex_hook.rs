//! The optional Codex hook: the entry that the user pastes, and what runs when Codex calls it.
//!
//! Codex takes exit status 2 as a refusal and passes output on to the model. So the hook is run
//! before any argument is parsed, has no way to print, and always reports success.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use repobs_core::{Error, note_codex_event};
use serde_json::{Value, json};

use crate::platform::{console, folders};

pub const SUBCOMMAND: &str = "hook";
const DATA_DIR: &str = "--data-dir";
const EVENTS: [&str; 5] =
    ["UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"];
/// Input that never comes, or a disk that hangs, holds Codex up no longer than this.
const PATIENCE: Duration = Duration::from_secs(1);
const TIMEOUT_SECONDS: u64 = 3;

/// `arguments` are those after `hook`. Any that it does not know are passed over.
pub fn run(arguments: Vec<OsString>) {
    std::panic::set_hook(Box::new(|_| {}));
    if arguments.first().is_none_or(|agent| agent != "codex") {
        return;
    }
    let (done, finished) = crossbeam_channel::bounded::<()>(0);
    let note = move || {
        let given = arguments.windows(2).find(|pair| pair[0] == DATA_DIR);
        let given = given.map(|pair| PathBuf::from(&pair[1])).filter(|path| path.is_absolute());
        if let Some(data_dir) = given.or_else(|| folders::data_dir().ok()) {
            // There is nobody to tell. Diagnostics shows when a report last came.
            _ = note_codex_event(&data_dir, std::io::stdin().lock());
        }
        drop(done);
    };
    if std::thread::Builder::new().name(SUBCOMMAND.into()).spawn(note).is_ok() {
        _ = finished.recv_timeout(PATIENCE);
    }
}

/// What goes into Codex's `hooks.json`.
pub fn entry(data_dir: &Path) -> Result<String, Error> {
    let program = console::program()
        .map_err(|error| Error::Refused(format!("repobs cannot find its own file: {error}")))?;
    // Codex may run without the variable that moved the data folder.
    let moved = (Some(data_dir) != folders::usual_data_dir().as_deref()).then_some(data_dir);
    entry_for(dunce::simplified(&program), moved, cfg!(windows))
}

/// The shell also hides output and failure, in case the file is gone or is a release with no hook.
fn entry_for(program: &Path, data_dir: Option<&Path>, is_windows: bool) -> Result<String, Error> {
    let quoted = |path: &Path| {
        let quoted = path.to_str().and_then(|text| match is_windows {
            true => Some(quoted_for_powershell(text)),
            false => shlex::try_quote(text).ok().map(Into::into),
        });
        quoted.ok_or_else(|| Error::Refused(format!("{} cannot go into a command", path.display())))
    };
    let mut call = format!("{} {SUBCOMMAND} codex", quoted(program)?);
    if let Some(data_dir) = data_dir {
        call += &format!(" {DATA_DIR} {}", quoted(data_dir)?);
    }
    let mut hook = json!({"type": "command", "timeout": TIMEOUT_SECONDS});
    if is_windows {
        hook["command"] = format!("try {{ & {call} *>&1 | Out-Null }} catch {{}}; exit 0").into();
        hook["commandWindows"] = hook["command"].clone();
    } else {
        hook["command"] = format!("{call} >/dev/null 2>&1 || true").into();
    }
    let hooks = json!([{"hooks": [hook]}]);
    let lines = EVENTS.map(|event| format!("  {}: {hooks}", Value::from(event)));
    Ok(format!("{{\"hooks\": {{\n{}\n}}}}", lines.join(",\n")))
}

/// PowerShell takes curly single quotes for straight ones.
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
        let entry = entry_for(Path::new(r"C:\Ann's $apps\repobs.com"), None, true).unwrap();
        let entry: Value = serde_json::from_str(&entry).unwrap();
        assert_eq!(
            entry["hooks"]["PermissionRequest"][0]["hooks"][0]["commandWindows"],
            r"try { & 'C:\Ann''s $apps\repobs.com' hook codex *>&1 | Out-Null } catch {}; exit 0"
        );
    }
}
