//! The folders that repobs uses, and paths as people type them.

use std::path::{Path, PathBuf};

use repobs_core::{Config, Error};

pub fn config() -> Result<Config, Error> {
    let named = |variable: &str, usual: Option<PathBuf>| {
        let set = std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        let path = set
            .or(usual)
            .ok_or_else(|| Error::Refused(format!("there is no home folder; set {variable}")))?;
        absolute(&path)
    };
    let in_home = |name| std::env::home_dir().map(|home| home.join(name));
    let data_dir =
        directories::BaseDirs::new().map(|folders| folders.data_local_dir().join("repobs"));
    Ok(Config::new(
        named("REPOBS_DATA_DIR", data_dir)?,
        named("CLAUDE_CONFIG_DIR", in_home(".claude"))?,
        named("CODEX_HOME", in_home(".codex"))?,
    ))
}

/// Windows will not delete or rename a folder that a process is in.
pub fn leave_launch_folder() {
    if let Some(root) = std::env::temp_dir().ancestors().last() {
        std::env::set_current_dir(root)
            .unwrap_or_else(|error| log::warn!("{}: {error}", root.display()));
    }
}

pub fn absolute(path: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(path)
        .map_err(|error| Error::Refused(format!("{}: {error}", path.display())))
}

pub fn existing_folder(path: PathBuf) -> Result<PathBuf, Error> {
    match path.read_dir() {
        Ok(_) => Ok(path),
        Err(error) => Err(Error::Refused(format!(
            "{} is not a folder that can be read: {error}",
            path.display()
        ))),
    }
}

/// Drops the stray spaces of a paste and the quotes of "Copy as path", and expands `~`.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{202a}' | '\u{202c}')
    });
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”')];
    let unquoted =
        quotes.into_iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close));
    let path = Path::new(unquoted.unwrap_or(text).trim());
    match path.strip_prefix("~").ok().zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pasted_path_loses_its_wrapping_and_nothing_else() {
        for typed in
            ["C:\\my répo", "  \"C:\\my répo\"\r\n", "'C:\\my répo' ", "\u{202a}C:\\my répo\u{a0}"]
        {
            assert_eq!(typed_path(typed), Path::new("C:\\my répo"), "{typed:?}");
        }
        assert_eq!(typed_path("/code/it's"), Path::new("/code/it's"));
        assert_eq!(typed_path("~tilde/x"), Path::new("~tilde/x"));
    }
}
