use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::SystemTime;

use repobs_fixtures::{PRIVATE, Repo, Sandbox};

use super::State;

/// An installation of repobs in a sandbox of its own, with methods that run the real executable.
pub struct Product {
    pub sandbox: Sandbox,
    pub env: Vec<(&'static str, OsString)>,
}

impl std::ops::Deref for Product {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Product {
    pub fn new() -> Self {
        Self { sandbox: Sandbox::new(), env: Vec::new() }
    }

    pub fn with_repo() -> (Self, Repo) {
        let product = Self::new();
        let repo = product.repo("repo");
        product.add(&repo.path);
        (product, repo)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(env!("CARGO_BIN_EXE_repobs"));
        command.args(arguments).envs(self.env.iter().cloned());
        command
    }

    pub fn attempt(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.attempt(arguments);
        assert!(
            output.status.success(),
            "{arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(!printed.contains(PRIVATE), "transcript text was printed: {printed}");
        printed
    }

    /// Runs a subcommand that must fail with exit code 1, and returns its standard error.
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let output = self.attempt(arguments);
        assert_eq!(output.status.code(), Some(1), "{arguments:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn add(&self, path: &Path) {
        self.run(&["add", path.to_str().unwrap()]);
    }

    pub fn file(&self, name: &str) -> String {
        self.scratch(name).to_str().unwrap().to_owned()
    }

    pub fn status(&self) -> State {
        State(serde_json::from_str(&self.read_only(|| self.run(&["status", "--json"]))).unwrap())
    }

    /// Runs `work`, and asserts that it changed no observed file and stored no transcript text.
    pub fn read_only<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = files(&self.observed());
        let state = work();
        let after = files(&self.observed());
        let changed: Vec<_> = before
            .keys()
            .chain(after.keys())
            .filter(|path| before.get(*path) != after.get(*path))
            .collect();
        assert!(changed.is_empty(), "changed on disk: {changed:?}");
        assert_eq!(files_holding(PRIVATE, &self.data_dir()), "", "transcript text was stored");
        state
    }
}

/// Lists the files under `folder` that contain `text`. It runs `grep`, since opening and closing
/// the database in this process would drop the locks of a window under test.
#[cfg(unix)]
fn files_holding(text: &str, folder: &Path) -> String {
    let found = Command::new("grep").args(["-rlsF", text]).arg(folder).output().unwrap();
    String::from_utf8(found.stdout).unwrap()
}

#[cfg(not(unix))]
fn files_holding(text: &str, folder: &Path) -> String {
    let files = files(folder).into_iter();
    let holding = files.filter(|(_, (_, content))| String::from_utf8_lossy(content).contains(text));
    holding.map(|(path, _)| format!("{}\n", path.display())).collect()
}

/// Returns the modification time and content of everything under `folder`. Subfolders are included,
/// so that their times reveal a file that was made and deleted again.
fn files(folder: &Path) -> BTreeMap<PathBuf, (SystemTime, Vec<u8>)> {
    let mut found = BTreeMap::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(metadata) = path.symlink_metadata() else { continue };
        let content =
            metadata.is_file().then(|| std::fs::read(&path).ok()).flatten().unwrap_or_default();
        found.extend(metadata.is_dir().then(|| files(&path)).into_iter().flatten());
        found.insert(path, (metadata.modified().unwrap(), content));
    }
    found
}
