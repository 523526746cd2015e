//! Hashes of a repository's packs and configuration, which tell when a remembered answer is out of
//! date although no ref has moved.

use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::ref_store::RefStore;

/// Hashes of the state of a repository's object database. They change whenever reading the same
/// commit ids could give a different result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ObjectsStamp {
    /// A hash that changes when a pack or an alternate object store is added or removed.
    pub(super) packs: u64,
    /// A hash of the shallow boundary, the grafts and the replace refs, which all give a commit
    /// other parents or content.
    pub(super) history_overrides: u64,
}

impl ObjectsStamp {
    pub(super) fn of(repo: &gix::Repository) -> Self {
        let common = repo.common_dir();
        let mut stores = vec![common.join("objects")];
        stores.extend(repo.objects.store_ref().alternate_db_paths().unwrap_or_default());
        let mut packs = Digest::default();
        for store in stores {
            packs.add(store.as_os_str().as_encoded_bytes());
            let files = store.join("pack").read_dir().into_iter().flatten().flatten();
            let mut names: Vec<_> = files.map(|file| file.file_name()).collect();
            // Git writes a pack's index last.
            names.retain(|name| name.as_encoded_bytes().ends_with(b".idx"));
            names.sort();
            for name in names {
                packs.add(name.as_encoded_bytes());
            }
        }

        let mut history_overrides = Digest::default();
        history_overrides.add_file(&common.join("shallow"));
        history_overrides.add_file(&common.join("info/grafts"));
        let replacements = RefStore::of(repo).list("refs/replace/").unwrap_or_default();
        for (name, id) in replacements.into_iter().flatten() {
            history_overrides.add(name.full().as_bytes());
            history_overrides.add(id.as_bytes());
        }
        Self { packs: packs.finish(), history_overrides: history_overrides.finish() }
    }
}

/// Hashes the files that decide which working files Git ignores and how it compares the others.
pub(super) fn rules<'a>(repo: &gix::Repository, git_dirs: impl Iterator<Item = &'a Path>) -> u64 {
    let mut digest = Digest::default();
    for name in ["config", "info/exclude", "info/attributes"] {
        digest.add_file(&repo.common_dir().join(name));
    }
    for git_dir in git_dirs {
        for name in ["config.worktree", "info/sparse-checkout"] {
            // Most worktrees have neither file, and adding such a worktree must not change the
            // hash.
            if let Ok(content) = read_plain_file(&git_dir.join(name)) {
                digest.add(git_dir.as_os_str().as_encoded_bytes());
                digest.add(&content);
            }
        }
    }
    digest.finish()
}

/// Reads a regular file, and treats anything else as missing. Reading a pipe would block forever.
pub(super) fn read_plain_file(path: &Path) -> std::io::Result<Vec<u8>> {
    if path.is_file() { std::fs::read(path) } else { Err(std::io::ErrorKind::NotFound.into()) }
}

/// A hasher of length-prefixed byte strings. Unlike `std::hash`, it gives the same result in every
/// build, so the result can be stored.
#[derive(Default)]
pub(super) struct Digest(Xxh3Default);

impl Digest {
    pub fn add(&mut self, bytes: &[u8]) {
        self.0.update(&(bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    pub fn add_file(&mut self, path: &Path) {
        self.add(&read_plain_file(path).unwrap_or_default());
    }

    pub fn finish(&self) -> u64 {
        self.0.digest()
    }
}
