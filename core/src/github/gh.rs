//! Runs the GitHub CLI with a time limit and bounded output, and turns its failures into repobs's
//! own messages.

#![expect(clippy::disallowed_methods, reason = "the one place that starts a program")]

use std::io::{ErrorKind, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use crossbeam_channel::{Receiver, bounded};
use wait_timeout::ChildExt;

use crate::error::{JobError, JobResult};
use crate::model::HostedRepo;

const TIME_LIMIT: Duration = Duration::from_secs(45);
const OUTPUT_BYTES: u64 = 32 << 20;
const NEEDS_SIGN_IN: i32 = 4;

pub(super) const GITHUB: &str = "github.com";
const GITHUB_TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// Runs `gh` commands without prompts, colour or a console window.
pub(super) struct Gh<'a> {
    working_dir: &'a Path,
    default_host: Option<String>,
}

/// The exit status, standard output and standard error of a `gh` process that has ended.
struct Finished {
    status: ExitStatus,
    output: Vec<u8>,
    stderr: Vec<u8>,
}

impl<'a> Gh<'a> {
    /// Makes a runner of `gh`. `working_dir` must be outside every repository, so that `gh` does
    /// not run Git in one.
    pub fn new(working_dir: &'a Path) -> Self {
        let default_host = std::env::var("GH_HOST").ok().filter(|host| !host.is_empty());
        Self { working_dir, default_host }
    }

    pub fn is_default_host(&self, host: &str) -> bool {
        self.default_host.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(host))
    }

    /// Whether `gh` has a stored login for the host. This uses no network, and the token that `gh`
    /// prints is discarded. Tokens in the environment are removed, because they would make it say
    /// yes for every host.
    pub fn is_signed_in(&self, host: &str) -> JobResult<bool> {
        let mut command = self.command();
        command.args(["auth", "token", &format!("--hostname={host}")]).stdout(Stdio::null());
        for token in GITHUB_TOKENS.into_iter().chain(ENTERPRISE_TOKENS) {
            command.env_remove(token);
        }
        Ok(finish(command)?.status.success())
    }

    /// Runs `gh pr ACTION` for a repository on a trusted host, and returns its output.
    pub fn pr(&self, action: &str, repo: &HostedRepo, arguments: &[&str]) -> JobResult<Vec<u8>> {
        let mut command = self.command();
        command.args(["pr", action, &format!("--repo={repo}")]).args(arguments);
        command.stdout(Stdio::piped());
        // With `GH_HOST` set, the enterprise token belongs to that host and must not be sent to
        // another.
        if self.default_host.is_some() && !self.is_default_host(&repo.host) {
            for token in ENTERPRISE_TOKENS {
                command.env_remove(token);
            }
        }
        let Finished { status, output, stderr } = finish(command)?;
        if output.len() as u64 == OUTPUT_BYTES {
            return Err(JobError::new("GitHub's answer is larger than 32 MB."));
        }
        if !status.success() {
            return Err(describe_failure(status.code(), &String::from_utf8_lossy(&stderr)));
        }
        Ok(output)
    }

    fn command(&self) -> Command {
        let mut command = Command::new("gh");
        command.current_dir(self.working_dir).stdin(Stdio::null()).stderr(Stdio::piped());
        command.envs([
            ("GH_PROMPT_DISABLED", "1"),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
            ("GH_TELEMETRY", "false"),
            ("NO_COLOR", "1"),
        ]);
        for forcing in ["GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG"] {
            command.env_remove(forcing);
        }
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        }
        command
    }
}

pub(super) fn signed_out() -> JobError {
    JobError::new("The GitHub CLI is signed out. Run `gh auth login`.")
}

fn finish(mut command: Command) -> JobResult<Finished> {
    let mut child = command.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            JobError::new("The GitHub CLI (gh) is not installed, or not on PATH.")
        }
        _ => JobError(format!("The GitHub CLI (gh) could not be started: {error}")),
    })?;
    let (output, stderr) = (collect(child.stdout.take())?, collect(child.stderr.take())?);
    let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
        child.kill().and_then(|()| child.wait())?;
        return Err(JobError::new("GitHub did not answer in time."));
    };
    // A child process that `gh` left running could hold the pipes open.
    let [output, stderr] =
        [output, stderr].map(|pipe| pipe.recv_timeout(Duration::from_secs(2)).unwrap_or_default());
    Ok(Finished { status, output, stderr })
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> JobResult<Receiver<Vec<u8>>> {
    let (sender, receiver) = bounded(1);
    std::thread::Builder::new().name("gh output".into()).spawn(move || {
        let mut bytes = Vec::new();
        pipe?.take(OUTPUT_BYTES).read_to_end(&mut bytes).ok()?;
        sender.send(bytes).ok()
    })?;
    Ok(receiver)
}

/// Chooses a message for a failure of `gh`. Its own output may hold addresses or credentials, so
/// none of that is passed on.
fn describe_failure(code: Option<i32>, stderr: &str) -> JobError {
    let stderr = stderr.to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| stderr.contains(phrase));
    JobError::new(if mentions(&["rate limit", "http 429"]) {
        "GitHub's rate limit was reached."
    } else if code == Some(NEEDS_SIGN_IN)
        || mentions(&["gh auth login", "http 401", "bad credentials"])
    {
        return signed_out();
    } else if mentions(&["could not resolve to a repository", "http 404"]) {
        "GitHub does not show this repository to the signed-in account."
    } else if mentions(&["http 502", "http 504", "result of a timeout", "request in time"]) {
        "GitHub gave up on the request, as it took too long."
    } else if mentions(&["http 5"]) {
        "GitHub reported a fault of its own."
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
