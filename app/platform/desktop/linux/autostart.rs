//! Starts repobs at sign-in on Linux, through an entry in the user's autostart folder.

use std::io::{Error, ErrorKind, Result};
use std::path::Path;

pub fn set_start_at_sign_in(is_on: bool) -> Result<()> {
    let folders = directories::BaseDirs::new().ok_or(Error::other("there is no home folder"))?;
    let entry = folders.config_dir().join("autostart/repobs.desktop");
    if is_on { write(&entry, &std::env::current_exe()?) } else { remove(&entry) }
}

fn write(entry: &Path, program: &Path) -> Result<()> {
    let command = format!("Exec={} --background", quoted(program)?);
    // Leave a correct entry alone, because the desktop stores the user's own choices in this file
    // too.
    if std::fs::read_to_string(entry).is_ok_and(|text| text.lines().any(|line| line == command)) {
        return Ok(());
    }
    std::fs::create_dir_all(entry.parent().unwrap_or(entry))?;
    std::fs::write(entry, format!("[Desktop Entry]\nType=Application\nName=repobs\n{command}\n"))
}

fn remove(entry: &Path) -> Result<()> {
    match std::fs::remove_file(entry) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// Quotes a path for the `Exec` line of a desktop entry, which is unescaped twice: as a value, and
/// then as a command.
fn quoted(program: &Path) -> Result<String> {
    let text = program.to_str().filter(|text| !text.contains(char::is_control));
    let text = text.ok_or(Error::other("a desktop entry cannot hold the path of repobs"))?;
    let mut quoted = String::new();
    for letter in text.chars() {
        quoted.push_str(match letter {
            '"' | '`' | '$' => r"\\",
            '\\' => r"\\\",
            '%' => "%",
            _ => "",
        });
        quoted.push(letter);
    }
    Ok(format!("\"{quoted}\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_follows_the_program_keeps_the_desktops_choices_and_goes_when_turned_off() {
        let home = tempfile::tempdir().unwrap();
        let entry = home.path().join("autostart/repobs.desktop");
        let text = || std::fs::read_to_string(&entry).unwrap();
        write(&entry, Path::new("/old/repobs")).unwrap();
        std::fs::write(&entry, text() + "Hidden=true\n").unwrap();
        write(&entry, Path::new("/old/repobs")).unwrap();
        assert!(text().ends_with("Hidden=true\n"));

        write(&entry, Path::new(r"/my $5 100%\/repobs")).unwrap();
        assert!(text().contains(r#"Exec="/my \\$5 100%%\\\\/repobs" --background"#), "{}", text());

        assert!(remove(&entry).is_ok() && !entry.exists() && remove(&entry).is_ok());
    }
}
