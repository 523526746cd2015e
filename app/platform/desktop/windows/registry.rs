//! The two entries that repobs may keep in the user's registry, each only while its setting is on.

use std::io::Result;
use std::path::Path;

use windows::Win32::Foundation::ERROR_FILE_NOT_FOUND;
use windows_registry::{CURRENT_USER, Key};

/// The application id by which Windows identifies the sender of a toast.
pub const SENDER: &str = "repobs";
const SENDERS: &str = r"Software\Classes\AppUserModelId";
const RUN: &str = r"Software\Microsoft\Windows\CurrentVersion\Run";

pub fn set_sender_name(is_on: bool, data_dir: &Path) -> Result<()> {
    set_sender_name_under(CURRENT_USER, is_on, data_dir)
}

pub fn set_start_at_sign_in(is_on: bool) -> Result<()> {
    set_start_under(CURRENT_USER, is_on, &std::env::current_exe()?)
}

fn set_sender_name_under(user: &Key, is_on: bool, data_dir: &Path) -> Result<()> {
    let path = format!(r"{SENDERS}\{SENDER}");
    if !is_on {
        return unless_absent(user.remove_tree(path));
    }
    let icon = data_dir.join("repobs.png");
    std::fs::write(&icon, include_bytes!("../../../../assets/repobs.png"))?;
    let key = user.create(path)?;
    key.set_string("DisplayName", "repobs")?;
    Ok(key.set_hstring("IconUri", &dunce::simplified(&icon).into())?)
}

fn set_start_under(user: &Key, is_on: bool, program: &Path) -> Result<()> {
    let run = user.create(RUN)?;
    if !is_on {
        return unless_absent(run.remove_value("repobs"));
    }
    let command = format!("\"{}\" --background", dunce::simplified(program).display());
    Ok(run.set_string("repobs", command)?)
}

fn unless_absent(removal: windows::core::Result<()>) -> Result<()> {
    match removal {
        Err(error) if error.code() == ERROR_FILE_NOT_FOUND.to_hresult() => Ok(()),
        outcome => Ok(outcome?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_entry_is_there_only_while_it_is_on() {
        let scratch = format!(r"Software\repobs-test-{}", std::process::id());
        let (user, data) = (CURRENT_USER.create(&scratch).unwrap(), tempfile::tempdir().unwrap());
        let set = |is_on| {
            set_sender_name_under(&user, is_on, data.path()).unwrap();
            set_start_under(&user, is_on, Path::new(r"C:\My Tools\repobs.exe")).unwrap();
            let read = |path: &str, name| user.open(path).and_then(|key| key.get_string(name)).ok();
            [read(&format!(r"{SENDERS}\{SENDER}"), "DisplayName"), read(RUN, "repobs")]
        };
        let states = [set(true), set(false), set(false)];
        CURRENT_USER.remove_tree(scratch).unwrap();

        let command = r#""C:\My Tools\repobs.exe" --background"#;
        let on = [Some("repobs".into()), Some(command.into())];
        assert_eq!(states, [on, [None, None], [None, None]]);
    }
}
