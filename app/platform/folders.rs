//! The folders that repobs uses, and paths as people type them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use repobs_core::{Config, Error, Provider};
use strum::VariantArray;

pub fn config() -> Result<Config, Error> {
    config_with(data_dir()?, |agent| {
        let spec = agent.spec();
        named(spec.home_variable, spec.home_in_variable, usual_agent_home(agent))
    })
}

/// Builds a configuration from the given folders, ignoring the environment variables that name
/// folders. An agent that is not listed gets its usual folder.
pub fn config_in(data_dir: &Path, agents: &[(Provider, PathBuf)]) -> Result<Config, Error> {
    let agent_home = |provider: Provider| {
        let listed = agents.iter().find(|(agent, _)| *agent == provider);
        let home = listed.map(|(_, home)| home.clone()).or_else(|| usual_agent_home(provider));
        home.ok_or_else(|| Error::Refused("there is no home folder".into()))
    };
    config_with(data_dir.to_owned(), agent_home)
}

fn config_with(
    data_dir: PathBuf,
    home_of: impl Fn(Provider) -> Result<PathBuf, Error>,
) -> Result<Config, Error> {
    let mut homes = BTreeMap::new();
    for &agent in Provider::VARIANTS {
        homes.insert(agent, home_of(agent)?);
    }
    Ok(Config::new(data_dir, |agent| homes[&agent].clone()))
}

pub fn usual_agent_home(provider: Provider) -> Option<PathBuf> {
    let mut home = std::env::home_dir()?;
    home.extend(provider.spec().default_home.split('/'));
    Some(home)
}

/// The path of the running executable.
pub fn own_program() -> Result<PathBuf, Error> {
    let program = std::env::current_exe().map(|path| dunce::simplified(&path).to_owned());
    program.map_err(|error| Error::Refused(format!("repobs cannot find its own program: {error}")))
}

/// On Windows, sets `HOME` to the home drive if it is unset. Git for Windows looks for the user's
/// configuration there, which gix does not know. Call this before any thread starts.
#[expect(unsafe_code, reason = "gix reads the home folder from the environment")]
pub fn adopt_gits_home() {
    let variable = |name| std::env::var_os(name).filter(|_| cfg!(windows));
    let (None, Some(mut home), Some(path)) =
        (variable("HOME"), variable("HOMEDRIVE"), variable("HOMEPATH"))
    else {
        return;
    };
    home.push(path);
    // For a service, the home drive is the system folder, which Git ignores too.
    let is_system = variable("SystemRoot").is_some_and(|root| Path::new(&home).starts_with(root));
    if !is_system && Path::new(&home).is_dir() {
        // SAFETY: this runs only on Windows, where the environment can be changed from any thread.
        unsafe { std::env::set_var("HOME", home) };
    }
}

pub fn data_dir() -> Result<PathBuf, Error> {
    named("REPOBS_DATA_DIR", None, usual_data_dir())
}

pub fn usual_data_dir() -> Option<PathBuf> {
    directories::BaseDirs::new().map(|folders| folders.data_local_dir().join("repobs"))
}

/// Returns a warning if Windows has redirected the data folder into an app's private storage.
///
/// That happens to a folder which is created under `%LOCALAPPDATA%` from inside an MSIX package,
/// such as the Claude or Codex desktop app. Programs outside the package do not see the folder.
pub fn redirection_warning(data_dir: &Path) -> Option<String> {
    let real = dunce::canonicalize(data_dir).ok()?;
    (is_in_package_storage(&real) && !is_in_package_storage(data_dir)).then(|| {
        format!(
            "the data folder is really {}, which repobs sees only from inside that app. \
             Close repobs, and use Explorer to move the folder to {}",
            real.display(),
            data_dir.display()
        )
    })
}

/// Whether a path leads through `Packages/<package>/LocalCache`.
fn is_in_package_storage(path: &Path) -> bool {
    let parts: Vec<_> = path.iter().collect();
    parts.windows(3).any(|parts| {
        parts[0].eq_ignore_ascii_case("Packages") && parts[2].eq_ignore_ascii_case("LocalCache")
    })
}

/// Returns the folder that the environment variable `variable` names, joined with `inside` if that
/// is given. If the variable is unset, returns `usual`.
fn named(variable: &str, inside: Option<&str>, usual: Option<PathBuf>) -> Result<PathBuf, Error> {
    let set = std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let path = set
        .map(|folder| inside.map(|name| folder.join(name)).unwrap_or(folder))
        .or(usual)
        .ok_or_else(|| Error::Refused(format!("there is no home folder; set {variable}")))?;
    absolute(&path)
}

/// Changes the working directory to the root of a drive, because Windows will not delete or rename
/// a folder that a process is in.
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

/// Turns typed or pasted text into a path. It removes surrounding spaces and the quotes that "Copy
/// as path" adds, expands `~`, and accepts the `file:` URL that a file manager copies.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{202a}' | '\u{202c}')
    });
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”')];
    let unquoted =
        quotes.into_iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close));
    // Windows PowerShell passes `'.\my repo\'` on as `.\my repo"`, and no Windows name has a quote.
    let unquoted = unquoted.or_else(|| text.strip_suffix('"').filter(|_| cfg!(windows)));
    let text = unquoted.unwrap_or(text).trim();
    if let Some(path) = path_in_url(text, cfg!(windows)) {
        return path.into();
    }
    let path = Path::new(text);
    match path.strip_prefix("~").ok().zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => path.to_owned(),
    }
}

/// The path that a `file:` URL names, or None if this system cannot reach that file by a path.
fn path_in_url(url: &str, is_windows: bool) -> Option<String> {
    let (_, rest) =
        url.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let rest = percent_decode_str(rest).decode_utf8().ok()?;
    let rest = if is_windows { rest.replace('\\', "/") } else { rest.into_owned() };
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", rest.starts_with('/').then_some(rest.as_str())?),
    };
    let is_local = host.is_empty() || host.eq_ignore_ascii_case("localhost");
    if !is_windows {
        return is_local.then(|| path.to_owned());
    }
    let is_drive = |text: &str| text.as_bytes().get(1) == Some(&b':');
    let path = if is_local && is_drive(&path[1..]) {
        path[1..].to_owned()
    } else if is_local {
        path.to_owned()
    } else if is_drive(host) {
        format!("{host}{path}")
    } else {
        format!("//{host}{path}")
    };
    Some(path.replace('/', "\\"))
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
        let completed = if cfg!(windows) { "my repo" } else { "my repo\"" };
        assert_eq!(typed_path("my repo\""), Path::new(completed));
        assert_eq!(typed_path("~tilde/x"), Path::new("~tilde/x"));
    }

    #[test]
    fn a_file_url_becomes_the_path_that_it_names() {
        let unix = [
            ("file:///code/my%20r%C3%A9po", Some("/code/my répo")),
            ("FILE://localhost/code/my répo/", Some("/code/my répo/")),
            ("file:/code/c#/100%25", Some("/code/c#/100%")),
            ("file://nas/code", None),
            ("file:notes", None),
            ("file://", None),
            ("https://localhost/code", None),
        ];
        for (url, path) in unix {
            assert_eq!(path_in_url(url, false).as_deref(), path, "{url}");
        }
        let windows = [
            ("file:///c%3A/my%20code", r"c:\my code"),
            (r"file://C:\code", r"C:\code"),
            ("file://nas/share/code", r"\\nas\share\code"),
            ("file:////nas/share", r"\\nas\share"),
        ];
        for (url, path) in windows {
            assert_eq!(path_in_url(url, true).as_deref(), Some(path), "{url}");
        }
    }
}
