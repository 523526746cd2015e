//! Large synthetic histories and fleets of repositories.

use std::path::{Path, PathBuf};

use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;

use serde_json::json;

use crate::support::Product;

pub const TOOL_OUTPUT_BYTES: usize = 18_000;

/// The shell commands that the synthetic sessions run in rotation. One of the five is a check.
pub const COMMANDS: [&str; 5] = [
    "git status --short && git diff --stat",
    "cargo test --workspace 2>&1 | tail -200",
    "rg -n 'fn read' src | head -40",
    "sed -n 1,200p src/reader.rs",
    "git add -A && git commit -m \"Make the tests pass\"",
];

/// A synthetic session that has been written, with the number of output tokens that a scan should
/// find in it.
pub struct Session {
    pub id: String,
    pub path: PathBuf,
    pub output_tokens: u64,
}

/// Writes `sessions` session logs of about `megabytes` in all, spread over the working `folders`.
/// Seven in ten are Claude Code's and the rest are Codex's. Most bytes are tool output.
pub fn history(
    product: &Product,
    sessions: usize,
    megabytes: usize,
    folders: &[PathBuf],
) -> Vec<Session> {
    let calls = (megabytes * 1_000_000 / sessions / (TOOL_OUTPUT_BYTES + 2_700)).max(1);
    let session = |number: usize| {
        let folder = &folders[number % folders.len()];
        if number % 10 < 7 {
            let log = ClaudeLog::new(product, folder).aged(600);
            for call in 0..calls {
                let command = json!({"command": COMMANDS[call % COMMANDS.len()]});
                log.tool_call_with("Bash", command).tool_result(TOOL_OUTPUT_BYTES);
            }
            log.turn().title(&format!("Session {number}"));
            Session {
                id: log.id(),
                path: log.path,
                output_tokens: ClaudeLog::OUTPUT * (calls as u64 + 1),
            }
        } else {
            let log = CodexLog::new(product, folder).aged(600);
            log.begin();
            for call in 0..calls {
                let command = json!({"cmd": COMMANDS[call % COMMANDS.len()]});
                log.call("exec_command", &command.to_string()).output(TOOL_OUTPUT_BYTES);
            }
            log.finish().name(&format!("Session {number}"));
            Session { id: log.id(), path: log.path, output_tokens: CodexLog::OUTPUT * calls as u64 }
        }
    };
    (0..sessions).map(session).collect()
}

pub fn commit_header(branch: &str, mark: usize) -> String {
    format!(
        "commit {branch}\nmark :{mark}\ncommitter a <a@example.invalid> {} +0000\ndata 0\n",
        1_600_000_000 + mark * 60
    )
}

pub fn repo_of_files(product: &Product, name: &str, files: usize) -> Repo {
    let repo = Repo::unborn(product.path(name), &[]);
    let listing: String = (0..files)
        .map(|number| format!("M 644 inline d{}/f{number}\ndata 7\n{number:06}\n\n", number / 100))
        .collect();
    repo.fast_import(&(commit_header("refs/heads/main", 1) + &listing));
    repo.git(&["reset", "--hard"]);
    repo
}

/// Makes and registers repositories of 500 files, each with five worktrees of which four are dirty.
/// Returns the paths of all the worktrees.
pub fn fleet(product: &Product, repositories: usize) -> Vec<PathBuf> {
    let mut worktrees = Vec::new();
    for number in 0..repositories {
        let repo = repo_of_files(product, &format!("repo{number}"), 500);
        product.add(&repo.path);
        worktrees.push(repo.path.clone());
        for name in (0..4).map(|linked| format!("repo{number}-{linked}")) {
            worktrees.push(
                repo.worktree(&name).commit(&name, "new\n").write("d0/f1", "edited\n").path.clone(),
            );
        }
    }
    refresh(&worktrees);
    worktrees
}

/// Waits a second and then refreshes each worktree's index, so that the index is newer than the
/// files, as it is in daily use.
pub fn refresh(worktrees: &[impl AsRef<Path>]) {
    std::thread::sleep(std::time::Duration::from_millis(1_100));
    worktrees.iter().for_each(|path| _ = Repo { path: path.as_ref().to_owned() }.git(&["status"]));
}

pub fn forget_cache(product: &Product) {
    _ = std::fs::remove_dir_all(product.data_dir().join("cache"));
}
