//! Finds and starts the editor or the file manager. No shell is used, and a program inside the
//! worktree is never chosen.

#![expect(clippy::disallowed_methods, reason = "the one place in the window that starts a program")]

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::words;

/// How soon after its start a program must fail for the failure to be reported. A program that
/// fails later did start, and its exit is not repobs's concern.
const START_TIME: Duration = Duration::from_secs(5);
const LAUNCHER_BYTES: u64 = 16 << 10;

/// The folders in which a program is looked for: those of `PATH`, without any that is relative or
/// inside the worktree, such as that of an activated virtual environment.
pub struct SearchPath(OsString);

impl SearchPath {
    pub fn outside(worktree: &Path) -> Self {
        Self::of(&std::env::var_os("PATH").unwrap_or_default(), worktree)
    }

    fn of(path: &std::ffi::OsStr, worktree: &Path) -> Self {
        let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let real_worktree = real(worktree);
        let folders = std::env::split_paths(path).filter(|folder| {
            folder.is_absolute()
                && !folder.starts_with(worktree)
                && !real(folder).starts_with(&real_worktree)
        });
        Self(std::env::join_paths(folders).unwrap_or_default())
    }

    /// Finds the program to run. `name` is either a bare name to look up or a full path.
    pub fn find(&self, name: &Path) -> Result<PathBuf, String> {
        let shown = words::path(name);
        if name.is_relative() && name.components().count() > 1 {
            return Err(format!("Give {shown} as a full path, or as a name on PATH."));
        }
        let found = which::which_in_global(name, Some(&self.0)).ok().and_then(|mut all| all.next());
        let found = match found {
            Some(found) => found,
            None if name.is_absolute() && name.is_file() => name.to_owned(),
            None if name.is_absolute() => return Err(format!("There is no program at {shown}.")),
            None => return Err(format!("{shown} is not installed, or not on PATH.")),
        };
        if !cfg!(windows) || has_extension(&found, "exe") {
            return Ok(found);
        }
        launched_by(&found).ok_or_else(|| {
            let script = words::path(&found);
            format!(
                "{script} is a script, which would need a shell. Give the full path of the .exe."
            )
        })
    }

    /// Runs a program and blocks until it exits, which for an editor can be hours later.
    pub fn run(&self, program: &Path, arguments: &[OsString]) -> Result<(), String> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // Windows looks for programs and libraries in the working folder first.
        command.current_dir(program.parent().unwrap_or(program)).env("PATH", &self.0);
        // With this variable set, an Electron editor would run the file as a script.
        command.env_remove("ELECTRON_RUN_AS_NODE");
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        }
        // Ctrl+C in the terminal that started repobs must not close the editor.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);

        let (shown, started) = (words::path(program), Instant::now());
        match command.status() {
            Ok(status) if status.success() || started.elapsed() > START_TIME => Ok(()),
            Ok(status) => Err(format!("{shown} failed ({status}).")),
            Err(error) => Err(format!("{shown} could not be started: {error}")),
        }
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// The executable that a batch file such as VS Code's `code.cmd` names as `"%~dp0..\Code.exe"`.
/// Starting that directly keeps `cmd.exe` from reading `&` or `%` in a file's name.
fn launched_by(script: &Path) -> Option<PathBuf> {
    let mut bytes = Vec::new();
    std::fs::File::open(script).ok()?.take(LAUNCHER_BYTES).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let beside = text.split('"').find_map(|quoted| quoted.strip_prefix("%~dp0"))?;
    let mut program = script.parent()?.to_owned();
    program.extend(beside.split('\\'));
    // A package manager's batch file names an interpreter, which would run the file instead of
    // opening it.
    let is_editor = has_extension(&program, "exe") && text.contains("ELECTRON_RUN_AS_NODE");
    dunce::canonicalize(program).ok().filter(|_| is_editor)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn install(folder: &Path, name: &str) -> PathBuf {
        let program = folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX));
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(&program, "").unwrap();
        #[cfg(unix)]
        std::fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .unwrap();
        program
    }

    #[test]
    fn a_program_in_the_worktree_is_never_found_by_name() {
        let root = tempfile::tempdir().unwrap();
        let (worktree, installed) = (root.path().join("worktree"), root.path().join("bin"));
        let (planted, editor) = (install(&worktree.join("bin"), "ed"), install(&installed, "ed"));
        install(&worktree, "only-here");
        let folders = [".".into(), worktree.clone(), installed.join("../worktree/bin"), installed];
        let path = SearchPath::of(&std::env::join_paths(folders).unwrap(), &worktree);

        assert_eq!(path.find(Path::new("ed")), Ok(editor));
        assert!(path.find(Path::new("only-here")).unwrap_err().contains("not on PATH"));
        assert!(path.find(Path::new("bin/ed")).unwrap_err().contains("full path"));
        assert_eq!(path.find(&planted).as_ref(), Ok(&planted), "the user named it");
    }

    #[test]
    fn a_batch_launcher_gives_way_to_its_executable() {
        let root = tempfile::tempdir().unwrap();
        let (script, editor) = (root.path().join("bin/code.cmd"), root.path().join("Code.exe"));
        std::fs::create_dir(root.path().join("bin")).unwrap();
        std::fs::write(&editor, "").unwrap();
        let call = "\"%~dp0..\\Code.exe\" \"%~dp0..\\resources\\app\\out\\cli.js\" %*\r\n";
        std::fs::write(&script, format!("set ELECTRON_RUN_AS_NODE=1\r\n{call}")).unwrap();
        let editor = dunce::canonicalize(editor).unwrap();
        assert_eq!(launched_by(&script).as_ref(), Some(&editor));
        if cfg!(windows) {
            let path = SearchPath(root.path().join("bin").into());
            assert_eq!(path.find(Path::new("code")), Ok(editor));
        }

        std::fs::write(&script, call).unwrap();
        assert_eq!(launched_by(&script), None);
    }
}
