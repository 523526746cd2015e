//! Runs `gh` with a time limit and bounded output, and says in our own words why it failed.

#![expect(clippy::disallowed_methods, reason = "the one place that starts a program")]

use std::io::{ErrorKind, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crossbeam_channel::{Receiver, bounded};
use wait_timeout::ChildExt;

use crate::error::{Failure, Outcome};

const TIME_LIMIT: Duration = Duration::from_secs(45);
const OUTPUT_BYTES: u64 = 32 << 20;
const NEEDS_SIGN_IN: i32 = 4;

/// `working_dir` is outside every repository, so that `gh` has none to run git in.
pub(super) fn run(arguments: &[&str], working_dir: &Path) -> Outcome<Vec<u8>> {
    let mut command = Command::new("gh");
    command.args(arguments).current_dir(working_dir);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.envs([("GH_PROMPT_DISABLED", "1"), ("GH_NO_UPDATE_NOTIFIER", "1"), ("NO_COLOR", "1")]);
    for forcing in ["GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG"] {
        command.env_remove(forcing);
    }
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    let mut child = command.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            Failure::new("The GitHub CLI (gh) is not installed, or not on PATH.")
        }
        _ => Failure(format!("The GitHub CLI (gh) could not be started: {error}")),
    })?;
    let (output, complaints) = (collect(child.stdout.take())?, collect(child.stderr.take())?);
    let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
        child.kill().and_then(|()| child.wait())?;
        return Err(Failure::new("GitHub did not answer in time."));
    };
    // A helper that `gh` left running could hold the pipes open.
    let [output, complaints] = [output, complaints]
        .map(|pipe| pipe.recv_timeout(Duration::from_secs(2)).unwrap_or_default());
    match status.success() {
        _ if output.len() as u64 == OUTPUT_BYTES => {
            Err(Failure::new("GitHub's answer is larger than 32 MB."))
        }
        true => Ok(output),
        false => Err(explain(status.code(), &String::from_utf8_lossy(&complaints))),
    }
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> Outcome<Receiver<Vec<u8>>> {
    let (sender, receiver) = bounded(1);
    std::thread::Builder::new().name("gh output".into()).spawn(move || {
        let mut bytes = Vec::new();
        pipe?.take(OUTPUT_BYTES).read_to_end(&mut bytes).ok()?;
        sender.send(bytes).ok()
    })?;
    Ok(receiver)
}

/// What `gh` prints may hold addresses or credentials, so none of it is passed on.
fn explain(code: Option<i32>, complaints: &str) -> Failure {
    let complaints = complaints.to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| complaints.contains(phrase));
    Failure::new(if mentions(&["rate limit", "http 429"]) {
        "GitHub's rate limit was reached."
    } else if code == Some(NEEDS_SIGN_IN)
        || mentions(&["gh auth login", "http 401", "bad credentials"])
    {
        "The GitHub CLI is signed out. Run `gh auth login`."
    } else if mentions(&["could not resolve to a repository", "http 404"]) {
        "GitHub does not show this repository to the signed-in account."
    } else if mentions(&[
        "error connecting",
        "dial ",
        "no such host",
        "timeout",
        "connection re",
        "unreachable",
    ]) {
        "GitHub cannot be reached; this computer may be offline."
    } else {
        "The GitHub CLI failed. `gh pr list` in the repository shows why."
    })
}
