//! Opens a file or worktree in the user's editor, by turning the editor setting into a program and
//! its arguments.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use super::program::SearchPath;
use crate::platform::folders::typed_path;
use crate::words;

const FILE: &str = "{file}";
const LINE: &str = "{line}";

/// The arguments that open a file at a line, by the name of the editor's program. An editor that is
/// not listed is given only the file.
const LINE_STYLES: [(&str, &[&str]); 5] = [
    ("code code-insiders code-oss codium vscodium cursor windsurf", &["--goto", "{file}:{line}"]),
    ("subl sublime_text zed zeditor", &["{file}:{line}"]),
    (
        "idea clion goland phpstorm pycharm rider rubymine rustrover studio webstorm kate",
        &["--line", LINE, FILE],
    ),
    ("gvim emacs emacsclient runemacs gedit geany gnome-text-editor", &["+{line}", FILE]),
    ("notepad++", &["-n{line}", FILE]),
];
const SHELLS: &str = "sh bash dash zsh ksh fish nu cmd powershell pwsh wsl";
const TERMINAL_EDITORS: &str = "vi vim nvim nano hx helix kak micro";

/// The user's editor setting, split into a program and its arguments. The arguments may hold the
/// placeholders `{file}` and `{line}`.
#[derive(Debug)]
struct Editor {
    program: PathBuf,
    arguments: Vec<String>,
}

/// Opens `file`, or the worktree itself, in the editor that `setting` names. Blocks until the
/// editor's program exits.
pub fn open(
    setting: &str,
    worktree: &Path,
    file: Option<&Path>,
    line: Option<u32>,
) -> Result<(), String> {
    let editor = Editor::parse(setting)?;
    let target = target(worktree, file)?;
    let arguments = if target.is_dir() {
        editor.arguments_for_folder(&target)
    } else {
        editor.arguments_for_file(&target, line.unwrap_or(1))
    };
    let path = SearchPath::outside(worktree);
    path.run(&path.find(&editor.program)?, &arguments)
}

/// The absolute path to open, which must exist inside the worktree. Being absolute, it cannot be
/// mistaken for an option.
fn target(worktree: &Path, file: Option<&Path>) -> Result<PathBuf, String> {
    let parts = file.into_iter().flat_map(Path::components);
    let mut target = dunce::simplified(worktree).to_owned();
    target.extend(parts.clone());
    let stays_inside = parts.into_iter().all(|part| matches!(part, Component::Normal(_)));
    if target.is_absolute() && stays_inside && target.exists() {
        Ok(target)
    } else {
        Err(format!("{} is not in the worktree now.", words::path(file.unwrap_or(worktree))))
    }
}

impl Editor {
    fn parse(setting: &str) -> Result<Self, String> {
        let setting = setting.trim();
        // People often type a full path with spaces and no quotes, so try the longest prefix that
        // is a file.
        let ends = setting.match_indices(' ').map(|(end, _)| end).chain([setting.len()]);
        let whole = ends.rev().find_map(|end| {
            let path = typed_path(&setting[..end]);
            (path.is_absolute() && path.is_file()).then_some((path, end))
        });
        let editor = match whole {
            Some((program, end)) => Self { program, arguments: split(&setting[end..])? },
            None => {
                let mut words = split(setting)?.into_iter();
                let program = words.next().ok_or("Name your editor in Settings.")?;
                Self { program: typed_path(&program), arguments: words.collect() }
            }
        };
        if let Some(shell) = editor.named_among(SHELLS) {
            return Err(format!(
                "{shell} is a shell, which could take a file's name for a command. Name the editor itself in Settings."
            ));
        }
        let is_remote = editor.arguments.iter().any(|word| word.starts_with("--remote"));
        match editor.named_among(TERMINAL_EDITORS).filter(|_| !is_remote) {
            Some(name) => Err(format!(
                "{name} needs a terminal, and repobs starts none. Name an editor with a window in Settings."
            )),
            None => Ok(editor),
        }
    }

    /// Finds the first word of the editor's command that is one of the space-separated program
    /// `names`. The arguments are searched too, as in `env bash` or `xterm -e vim`.
    fn named_among(&self, names: &str) -> Option<String> {
        let words =
            [self.program.as_path()].into_iter().chain(self.arguments.iter().map(Path::new));
        words.map(name_of).find(|name| is_among(name, names))
    }

    fn arguments_for_file(&self, file: &Path, line: u32) -> Vec<OsString> {
        let mut template: Vec<_> = self.arguments.iter().map(String::as_str).collect();
        if !template.iter().any(|word| word.contains(FILE)) {
            let name = name_of(&self.program);
            let style = LINE_STYLES.iter().find(|(names, _)| is_among(&name, names));
            template.extend(style.map_or(&[FILE][..], |(_, style)| style));
        }
        // The line is substituted first, so that a `{line}` in the file's name is left alone.
        let fill = |word: &str| {
            let word = word.replace(LINE, &line.to_string());
            word.split(FILE).map(OsString::from).collect::<Vec<_>>().join(file.as_os_str())
        };
        template.into_iter().map(fill).collect()
    }

    /// The arguments that open a folder. A folder has no line, so the placeholders are left out,
    /// together with the option that introduces the line.
    fn arguments_for_folder(&self, folder: &Path) -> Vec<OsString> {
        let first =
            self.arguments.iter().position(|word| word.contains(FILE) || word.contains(LINE));
        let mut kept = self.arguments[..first.unwrap_or(self.arguments.len())].to_vec();
        if first.is_some_and(|first| self.arguments[first].contains(LINE)) {
            kept.pop_if(|word| word.starts_with('-'));
        }
        kept.into_iter().map(OsString::from).chain([folder.into()]).collect()
    }
}

/// Normalises a program's name: `Code - Insiders.exe` gives `code-insiders`, and `idea64.exe` gives
/// `idea`.
fn name_of(program: &Path) -> String {
    let stem = program.file_stem().unwrap_or_default().to_string_lossy();
    stem.to_lowercase().replace(' ', "").trim_end_matches("64").to_owned()
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// Splits a command into words as a shell would, except that a backslash escapes nothing, since
/// Windows paths are full of them.
fn split(text: &str) -> Result<Vec<String>, String> {
    let text = text.replace(['“', '”'], "\"").replace('\\', "\0");
    let words =
        shlex::split(&text).ok_or("The editor in Settings has a quote that is not closed.")?;
    Ok(words.into_iter().map(|word| word.replace('\0', "\\")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(setting: &str, file: &str) -> Vec<OsString> {
        Editor::parse(setting).unwrap().arguments_for_file(Path::new(file), 12)
    }

    #[test]
    fn each_editor_is_told_the_line_in_its_own_way() {
        let cases: [(&str, &[&str]); 7] = [
            (" code\r\n", &["--goto", "/a b:12"]),
            ("\"Code - Insiders.exe\" -r", &["-r", "--goto", "/a b:12"]),
            ("zed", &["/a b:12"]),
            ("idea64.exe", &["--line", "12", "/a b"]),
            ("notepad++", &["-n12", "/a b"]),
            ("unheard-of", &["/a b"]),
            (r#"mine "C:\my dir" --at={line} {file}"#, &[r"C:\my dir", "--at=12", "/a b"]),
        ];
        for (setting, expected) in cases {
            assert_eq!(arguments(setting, "/a b"), expected, "{setting}");
        }
    }

    #[test]
    fn any_name_stays_one_untouched_argument() {
        let mut rng = fastrand::Rng::with_seed(3);
        let pieces = ["{line}", "{file}", " ", "\"", "'", "&", "%PATH%", "$(x)", "-", "é", "\\"];
        for _ in 0..300 {
            let name: String = (0..5).filter_map(|_| rng.choice(pieces)).collect();
            assert_eq!(arguments("mine {file} {line}", &name), [name.as_str(), "12"]);
        }
    }

    #[test]
    fn a_folder_is_opened_without_a_line() {
        let opened =
            |setting| Editor::parse(setting).unwrap().arguments_for_folder(Path::new("/w"));
        assert_eq!(opened("code -n"), ["-n", "/w"]);
        assert_eq!(opened("flatpak run app.Id --goto {file}:{line}"), ["run", "app.Id", "/w"]);
        assert_eq!(opened("mine --open {file}"), ["--open", "/w"]);
    }

    #[test]
    fn shells_terminals_and_half_typed_settings_are_refused_with_the_cause() {
        for (setting, cause) in [
            ("  ", "Name your editor"),
            ("\"code", "not closed"),
            ("cmd.exe /c code {file}", "is a shell"),
            ("env /bin/sh -c 'code {file}'", "is a shell"),
            ("nvim", "needs a terminal"),
            ("xterm -e vim", "needs a terminal"),
        ] {
            assert!(Editor::parse(setting).unwrap_err().contains(cause), "{setting}");
        }
        assert!(Editor::parse("nvim --server /tmp/n --remote {file}").is_ok());
    }

    #[test]
    fn only_what_is_in_the_worktree_is_opened_and_by_its_full_path() {
        let root = tempfile::tempdir().unwrap();
        let (worktree, outside) = (root.path().join("w"), root.path().join("outside"));
        std::fs::create_dir(&worktree).unwrap();
        std::fs::write(worktree.join("--help"), "").unwrap();
        std::fs::write(&outside, "").unwrap();
        assert_eq!(target(&worktree, Some(Path::new("--help"))), Ok(worktree.join("--help")));
        for file in [Path::new("../outside"), &outside, Path::new("deleted")] {
            assert!(target(&worktree, Some(file)).is_err(), "{file:?}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_real_program_at_a_path_with_spaces_gets_the_arguments_and_its_failure_is_told() {
        let root = tempfile::tempdir().unwrap();
        let (worktree, name) = (root.path().join("w"), Path::new("-a; $(b) 'c'.txt"));
        let (editor, copy) = (root.path().join("my editor"), root.path().join("copy"));
        std::fs::create_dir(&worktree).unwrap();
        std::fs::write(worktree.join(name), "text").unwrap();
        std::os::unix::fs::symlink(which::which("cp").unwrap(), &editor).unwrap();

        let setting = format!("{} {{file}} '{}{{line}}'", editor.display(), copy.display());
        assert_eq!(open(&setting, &worktree, Some(name), Some(7)), Ok(()));
        assert_eq!(std::fs::read_to_string(root.path().join("copy7")).unwrap(), "text");
        assert!(open("false", &worktree, None, None).unwrap_err().contains("failed"));
    }
}
