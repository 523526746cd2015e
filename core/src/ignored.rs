//! Examines the ignored files and folders that would be deleted with a worktree: their size, and
//! whether a build would make them again.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3Default;

use crate::error::{JobError, JobResult};
use crate::model::LossDigest;

/// Files that build tools put at the top of a folder that they generate.
const MARKERS: [&str; 8] = [
    "CACHEDIR.TAG",
    "pyvenv.cfg",
    "CMakeCache.txt",
    "project.assets.json",
    ".package-lock.json",
    ".modules.yaml",
    ".yarn-integrity",
    ".yarn-state.yml",
];
/// Folders that a tool generates, each with the project files that would lie beside it.
const BESIDE: [(&str, &[&str]); 10] = [
    ("node_modules", &["package.json"]),
    (".next", &["package.json"]),
    (".nuxt", &["package.json"]),
    (".parcel-cache", &["package.json"]),
    (".svelte-kit", &["package.json"]),
    (".turbo", &["package.json"]),
    ("target", &["pom.xml", "build.sbt"]),
    (".dart_tool", &["pubspec.yaml"]),
    (".gradle", &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]),
    (".tox", &["tox.ini"]),
];

/// Whether there is evidence, beyond its name, that a build or an install would make this folder
/// again. `has_own_rule` is false if no ignore rule matches the folder itself, and it is listed
/// only because everything in it is ignored.
pub(crate) fn is_rebuildable(folder: &Path, has_own_rule: bool) -> bool {
    let is_beside_its_tool = || {
        let mut known = BESIDE.iter().filter(|(name, _)| folder.ends_with(name));
        known.any(|(_, files)| files.iter().any(|file| folder.with_file_name(file).is_file()))
    };
    let holds_only_bytecode = || {
        let is_bytecode = |path: PathBuf| path.extension().is_some_and(|ending| ending == "pyc");
        let entries = folder.read_dir();
        entries.is_ok_and(|mut all| all.all(|entry| entry.is_ok_and(|it| is_bytecode(it.path()))))
    };
    MARKERS.iter().any(|marker| folder.join(marker).is_file())
        || (has_own_rule && is_beside_its_tool())
        || (folder.ends_with("__pycache__") && holds_only_bytecode())
}

/// The total size in bytes of a file or a folder.
pub(crate) fn size_of(top: &Path, interrupt: &AtomicBool) -> JobResult<u64> {
    let mut bytes = 0;
    for_each_file(top, interrupt, |_, file| bytes += file.len())?;
    Ok(bytes)
}

/// A digest that changes when a file in these entries is added, removed or written.
pub(crate) fn digest(
    root: &Path,
    entries: &[String],
    interrupt: &AtomicBool,
) -> JobResult<LossDigest> {
    // The sum does not depend on the order in which a folder lists its files.
    let mut sum = 0_u64;
    for entry in entries {
        for_each_file(&root.join(entry.trim_end_matches('/')), interrupt, |path, file| {
            let modified = file.modified().unwrap_or(SystemTime::UNIX_EPOCH);
            let age = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            let mut hasher = Xxh3Default::new();
            hasher.update(path.as_os_str().as_encoded_bytes());
            hasher.update(&file.len().to_le_bytes());
            hasher.update(&age.as_nanos().to_le_bytes());
            sum = sum.wrapping_add(hasher.digest());
        })?;
    }
    Ok(LossDigest(sum))
}

/// Calls `visit` for each file under `top`, without following links.
fn for_each_file(
    top: &Path,
    interrupt: &AtomicBool,
    mut visit: impl FnMut(&Path, &Metadata),
) -> JobResult<()> {
    let mut waiting = vec![(top.to_owned(), top.symlink_metadata()?)];
    while let Some((path, metadata)) = waiting.pop() {
        if interrupt.load(Ordering::Relaxed) {
            return Err(JobError::new("Looking through the ignored folders took too long."));
        }
        if !metadata.is_dir() {
            visit(&path, &metadata);
            continue;
        }
        for entry in path.read_dir()? {
            let entry = entry?;
            waiting.push((entry.path(), entry.metadata()?));
        }
    }
    Ok(())
}
