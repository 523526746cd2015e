//! Numbers, paths and lists, kept short.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use repobs_core::one_line;

/// Writes a number briefly, as in `950`, `12.3k` or `4.5M`.
pub fn amount(count: u64) -> String {
    let units = [(999_950_000, 1e9, "G"), (999_950, 1e6, "M"), (1_000, 1e3, "k")];
    match units.into_iter().find(|(from, ..)| count >= *from) {
        Some((_, size, unit)) => format!("{:.1}{unit}", count as f64 / size),
        None => count.to_string(),
    }
}

/// Writes a number in full, as in `4,723`.
pub fn number(count: usize) -> String {
    match count {
        ..1_000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1_000), count % 1_000),
    }
}

/// Writes a size, as in `950 bytes` or `12.3 kB`.
pub fn byte_size(bytes: u64) -> String {
    let short = amount(bytes);
    match short.split_at(short.len() - 1) {
        (value, unit) if bytes >= 1_000 => format!("{value} {unit}B"),
        _ => repobs_core::counted(bytes as usize, "byte"),
    }
}

pub fn path(path: &Path) -> String {
    one_line(&path.to_string_lossy())
}

/// Writes a path for the window, where home is written `~`.
pub fn short_path(full: &Path) -> String {
    static HOME: LazyLock<Option<PathBuf>> = LazyLock::new(std::env::home_dir);
    match HOME.as_ref().and_then(|home| full.strip_prefix(home).ok()) {
        Some(rest) => path(&Path::new("~").join(rest).components().collect::<PathBuf>()),
        None => path(full),
    }
}

/// The part of a name after its last slash, such as `vat-rounding` of `fix/vat-rounding`.
pub fn last_part(name: &str) -> &str {
    name.rsplit_once('/').map_or(name, |(_, last)| last)
}

pub(super) fn prefixed((count, mark): (usize, &str)) -> Option<String> {
    (count > 0).then(|| format!("{mark}{count}"))
}

pub fn joined(parts: impl IntoIterator<Item = Option<String>>, separator: &str) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

/// Lists some names and counts the rest, as in `a, b and 3 more`.
pub fn some_of(names: &[String], max: usize) -> String {
    let named = one_line(&names[..names.len().min(max)].join(", "));
    if names.len() > max { format!("{named} and {} more", names.len() - max) } else { named }
}
