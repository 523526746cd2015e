//! Makes gix find and read the configuration as Git does.
//!
//! gix is denied the `GIT_*` variables, since most describe whichever repository repobs was started
//! from. Some of them name the system and the global configuration file. Those files are passed to
//! gix as its installation and system configuration, which it reads before the user's usual files.

use std::path::PathBuf;

use gix::config::{File, Source};
use gix::open::{Options, Permissions};
use gix::sec::Permission;

pub(super) fn options() -> Options {
    let mut permissions = Permissions::all();
    permissions.env.git_prefix = Permission::Deny;
    permissions.env.objects = Permission::Deny;
    permissions.config.env = false;

    let system = Source::System.storage_location(&mut |name| std::env::var_os(name));
    let global = std::env::var_os("GIT_CONFIG_GLOBAL").map(PathBuf::from);
    permissions.config.git = global.is_none();
    permissions.config.user = global.is_none();
    let second = global.or_else(|| in_app_data("config"));
    permissions.config.git_binary = system.is_some();
    permissions.config.system = second.is_some();

    let mut options = Options::default().permissions(permissions);
    if let Some(path) = system {
        options = options.git_installation_config_path(path);
    }
    if let Some(path) = second {
        options = options.system_config_path(path);
    }
    options
}

/// The path of a file in `%APPDATA%\Git`, if it exists. Git for Windows reads `config` and `ignore`
/// from there.
pub(super) fn in_app_data(name: &str) -> Option<PathBuf> {
    let applies = cfg!(windows) && std::env::var_os("XDG_CONFIG_HOME").is_none();
    let folder = PathBuf::from(std::env::var_os("APPDATA").filter(|_| applies)?);
    Some(folder.join("Git").join(name)).filter(|file| file.is_file())
}

/// The settings whose values Git accepts in any letter case and gix does not. Each row has the key,
/// its valid words, and the word to use in place of any other value. In a row without that
/// fallback, any other value is a boolean, or is an error in Git too.
const KEYS: [(&str, &[&str], Option<&str>); 4] = [
    ("core.eol", &["lf", "crlf", "native"], Some("native")),
    ("core.autocrlf", &["input"], None),
    ("core.checkStat", &["default", "minimal"], Some("default")),
    ("diff.algorithm", &["default", "myers", "minimal", "histogram"], Some("histogram")),
];

/// Builds `key=value` overrides that restate the settings in [`KEYS`] in the spelling that gix
/// accepts.
pub(super) fn respelled(config: &File) -> Vec<String> {
    let respell = |(key, words, default): (&str, &[&str], Option<&str>)| {
        let value = config.string(key)?;
        let word = words.iter().copied().find(|word| value.eq_ignore_ascii_case(word.as_bytes()));
        word.or(default).filter(|word| value != *word).map(|word| format!("{key}={word}"))
    };
    KEYS.into_iter().filter_map(respell).collect()
}
