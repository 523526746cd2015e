//! Writes shell commands for the user to copy. repobs never runs them.

use std::path::Path;

use repobs_core::Session;
use serde::{Deserialize, Serialize};

/// The shell whose syntax and quoting a copied command uses.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
    clap::ValueEnum,
)]
#[expect(clippy::enum_variant_names, reason = "PowerShell is its name")]
pub enum Shell {
    #[value(name = "powershell")]
    PowerShell,
    #[strum(to_string = "Command Prompt")]
    Cmd,
    #[strum(to_string = "bash, zsh or fish")]
    #[value(name = "sh")]
    Posix,
}

impl Default for Shell {
    fn default() -> Self {
        if cfg!(windows) { Self::PowerShell } else { Self::Posix }
    }
}

impl Shell {
    pub fn resume(self, session: &Session) -> Option<String> {
        let resume = session.id.resume_command();
        let Some(folder) = session.details.cwd.as_deref().filter(|cwd| cwd.is_absolute()) else {
            return Some(resume);
        };
        let folder = self.quote(dunce::simplified(folder))?;
        let enter = match self {
            Self::PowerShell => "Set-Location -LiteralPath",
            Self::Cmd => "pushd",
            Self::Posix => "cd",
        };
        Some(self.if_done(&format!("{enter} {folder}"), &resume))
    }

    /// Writes a command that runs `then` only if `command` prints exactly `word`, or in Command
    /// Prompt any line that contains `word`. `command` must start with a quoted program.
    pub fn if_prints(self, command: &str, word: &str, then: &str) -> String {
        match self {
            Self::PowerShell => {
                format!("if ((& {command} | Out-String).Trim() -ceq '{word}') {{ {then} }}")
            }
            // `find.exe` is named by its full path, since Git for Windows brings another `find`.
            Self::Cmd => {
                format!(r#"{command} | "%SystemRoot%\System32\find.exe" "{word}" >nul && {then}"#)
            }
            Self::Posix => format!(r#"test "$({command})" = {word} && {then}"#),
        }
    }

    /// Writes a command that runs `then` only if `first` succeeds.
    pub fn if_done(self, first: &str, then: &str) -> String {
        match self {
            // Windows PowerShell has no `&&`.
            Self::PowerShell => format!("{first}; if ($?) {{ {then} }}"),
            Self::Cmd | Self::Posix => format!("{first} && {then}"),
        }
    }

    /// Quotes a path as one argument. Returns None if no quoting makes it safe to paste.
    pub fn quote(self, path: &Path) -> Option<String> {
        let text = path.to_str().filter(|text| !text.contains(char::is_control))?;
        match self {
            Self::Posix => shlex::try_quote(text).ok().map(Into::into),
            // Windows PowerShell drops a double quote on the way to a program.
            Self::PowerShell | Self::Cmd if text.contains('"') => None,
            Self::PowerShell => {
                // PowerShell takes typographic quotes for plain ones.
                let doubled = text
                    .chars()
                    .flat_map(|c| std::iter::repeat_n(c, 1 + usize::from("'‘’‚‛".contains(c))));
                Some(format!("'{}'", doubled.collect::<String>()))
            }
            // Quotes do not stop `%NAME%`, and a backslash before one would escape it for git.
            Self::Cmd => {
                let quoted = |part: &str| {
                    format!("\"{part}{}\"", if part.ends_with('\\') { "\\" } else { "" })
                };
                Some(text.split('%').map(quoted).collect::<Vec<_>>().join("^%"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_folders_stay_one_argument() {
        let quote = |shell: Shell, text| shell.quote(Path::new(text));
        assert_eq!(quote(Shell::PowerShell, r"C:\it's $x ‘y’").unwrap(), r"'C:\it''s $x ‘‘y’’'");
        assert_eq!(quote(Shell::Cmd, r"C:\a & %PATH%").unwrap(), r#""C:\a & "^%"PATH"^%"""#);
        assert_eq!(quote(Shell::Posix, "/a\nrm -rf x"), None);
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let text: String = std::iter::once('/')
                .chain(
                    (0..8).filter_map(|_| rng.choice("a '\"$`\\;&*é".chars().collect::<Vec<_>>())),
                )
                .collect();
            assert_eq!(
                shlex::split(&Shell::Posix.quote(Path::new(&text)).unwrap()),
                Some(vec![text])
            );
        }
    }
}
