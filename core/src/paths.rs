//! Compares paths by whole components, without touching the disk.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Unix,
    Windows,
}

impl Style {
    pub const NATIVE: Self = if cfg!(windows) { Self::Windows } else { Self::Unix };
}

/// A normalised absolute path, equal for all spellings of the same path. Each component ends in
/// `/`, so a key that is a prefix of another is its ancestor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PathKey(String);

impl PathKey {
    pub fn of(path: &Path) -> Self {
        Self::new(&path.to_string_lossy(), Style::NATIVE)
    }

    pub fn new(path: &str, style: Style) -> Self {
        let path = match style {
            Style::Unix => path.to_owned(),
            Style::Windows => plain_windows_spelling(path),
        };
        let mut parts = Vec::new();
        for part in path.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        let is_share = style == Style::Windows && path.starts_with("//");
        let mut key = String::from(if is_share { "//" } else { "/" });
        for part in parts {
            key.extend([part, "/"]);
        }
        Self(key)
    }

    pub fn contains(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0) && self.is_network() == other.is_network()
    }

    pub fn is_network(&self) -> bool {
        self.0.starts_with("//")
    }

    pub fn depth(&self) -> usize {
        self.0.split('/').filter(|part| !part.is_empty()).count()
    }

    /// This path, then each folder above it.
    pub fn ancestors(&self) -> impl Iterator<Item = &str> {
        let root_end = usize::from(self.is_network());
        let ends = self.0.rmatch_indices('/').filter(move |(at, _)| *at >= root_end);
        ends.map(|(at, _)| &self.0[..=at])
    }
}

impl std::borrow::Borrow<str> for PathKey {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// The different paths of one folder, such as with and without links resolved, for making paths
/// inside it relative.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Roots(pub Vec<PathKey>);

impl Roots {
    /// The path relative to the folder, with `/` and in its original letter case, or None if it
    /// lies outside.
    pub fn relative(&self, path: &str) -> Option<String> {
        let key = PathKey::new(path, Style::NATIVE);
        let root = self.0.iter().find(|root| root.contains(&key) && **root != key)?;
        let mut parts = Vec::new();
        for part in path.split(std::path::is_separator) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        Some(parts[parts.len().checked_sub(key.depth() - root.depth())?..].join("/"))
    }

    /// The relative path if it lies inside the folder, and otherwise the path as it is.
    pub fn name(&self, path: &str) -> String {
        self.relative(path).unwrap_or_else(|| path.to_owned())
    }
}

/// Whether a path is absolute on Unix or on Windows, since a log may come from either.
pub(crate) fn is_absolute_anywhere(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}

/// The folder that `cd step` leads to from a folder in a log, or none if that cannot be told.
pub(crate) fn join_logged(folder: Option<&str>, step: &str) -> Option<String> {
    let is_windows = folder.is_some_and(|folder| !folder.starts_with('/'));
    let is_separator = |c: char| c == '/' || (is_windows && c == '\\');
    // Git Bash and WSL write a drive as `/c` and `/mnt/c`.
    let joined = match step.strip_prefix("/mnt").unwrap_or(step).as_bytes() {
        [b'/', drive, b'/', rest @ ..] if is_windows => {
            format!("{}:/{}", char::from(*drive), &step[step.len() - rest.len()..])
        }
        _ if is_absolute_anywhere(step) => step.to_owned(),
        _ => match step.strip_prefix('~') {
            Some(rest) => {
                let parts: Vec<_> = folder?.split(is_separator).take(3).collect();
                let home = match parts[..] {
                    [_, "home" | "Users", _] => parts.join("/"),
                    ["", "root", ..] => "/root".into(),
                    _ => return None,
                };
                home + rest
            }
            None => [folder?, "/", step].concat(),
        },
    };
    let (root, rest) =
        joined.split_at(joined.len() - joined.trim_start_matches(is_separator).len());
    let separator = if is_windows { '\\' } else { '/' };
    let mut path = String::with_capacity(joined.len());
    for part in rest.split(is_separator) {
        match part {
            "" | "." => {}
            ".." => path.truncate(path.rfind(separator).unwrap_or(0)),
            _ => {
                path.extend((!path.is_empty()).then_some(separator));
                path.push_str(part);
            }
        }
    }
    path.insert_str(0, root);
    Some(path)
}

/// Puts the parent folder's name before a name, as in `044a/repo`, to tell folders of the same name
/// apart.
pub(crate) fn with_parent(name: &str, path: &Path) -> String {
    match path.parent().and_then(Path::file_name) {
        Some(parent) => format!("{}/{name}", parent.to_string_lossy()),
        None => name.to_owned(),
    }
}

/// Normalises a Windows path: lower case, forward slashes, no `\\?\`, and this computer's `C$`
/// share as its drive.
fn plain_windows_spelling(path: &str) -> String {
    let path: String = path.replace('\\', "/").chars().flat_map(char::to_lowercase).collect();
    let path = match ["//?/", "//./", "/??/"].iter().find_map(|mark| path.strip_prefix(mark)) {
        Some(rest) => rest.strip_prefix("unc/").map_or(rest.into(), |share| format!("//{share}")),
        None => path,
    };
    let share = ["//localhost/", "//127.0.0.1/"].iter().find_map(|host| path.strip_prefix(host));
    match share.and_then(|share| share.split_once('$')) {
        Some((drive, rest)) if drive.len() == 1 => format!("{drive}:{rest}"),
        _ => path,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn windows(path: &str) -> PathKey {
        PathKey::new(path, Style::Windows)
    }

    #[test]
    fn windows_spellings_of_one_folder_agree() {
        let local = [r"c:/CODE/répo/", r"\\?\C:\Code\RÉPO", r"\\localhost\C$\code\.\x\..\Répo"];
        for spelling in local {
            assert_eq!(windows(spelling), windows(r"C:\Code\Répo"), "{spelling}");
        }
        assert_eq!(windows(r"\\?\UNC\Nas\Share\repo"), windows("//nas/share/repo"));
        assert!(windows(r"\\?\UNC\nas\share").is_network());
        assert!(!windows(r"\\?\C:\code").is_network());
    }

    #[test]
    fn unix_keeps_case_and_backslashes() {
        let unix = |path| PathKey::new(path, Style::Unix);
        assert_ne!(unix("/code/Repo"), unix("/code/repo"));
        assert_ne!(unix(r"/code\repo"), unix("/code/repo"));
        assert_eq!(unix("//code//repo/"), unix("/code/repo"));
    }

    #[test]
    fn containment_is_by_whole_components_in_any_spelling() {
        let mut rng = fastrand::Rng::with_seed(1);
        let parts = |rng: &mut fastrand::Rng| -> Vec<&str> {
            (0..rng.usize(0..4)).filter_map(|_| rng.choice(["a", "ab", "a b", "é"])).collect()
        };
        let spell = |rng: &mut fastrand::Rng, parts: &[&str]| {
            let mut text = rng.choice([r"c:", r"\\?\C:", r"\\localhost\c$"]).unwrap().to_owned();
            for part in parts {
                text.push(if rng.bool() { '/' } else { '\\' });
                text += &if rng.bool() { part.to_uppercase() } else { part.to_string() };
            }
            windows(&text)
        };
        for _ in 0..2000 {
            let (root, inner) = (parts(&mut rng), parts(&mut rng));
            let (root_key, inner_key) = (spell(&mut rng, &root), spell(&mut rng, &inner));
            assert_eq!(root_key.contains(&inner_key), inner.starts_with(&root));
            assert_eq!(inner_key.ancestors().any(|up| up == root_key.0), inner.starts_with(&root));
        }
    }
}
