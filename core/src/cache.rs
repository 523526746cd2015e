//! Checksummed files under `cache/` in the data folder, which are safe to delete.
//!
//! A file that is absent, damaged or written by another build reads as empty, and one that cannot
//! be written costs only time.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::model::RepoId;

/// A digest of the crate's source, which seeds the checksum. A cached value does not describe its
/// own layout, so one that other code wrote must not be decoded.
const FORMAT: &str = env!("SOURCE_DIGEST");
const FOLDER: &str = "cache";

/// One named file in the cache, which holds one value.
pub(crate) struct CacheFile {
    folder: PathBuf,
    name: String,
}

/// The kinds of cache file of which each repository has its own.
#[derive(Clone, Copy, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum RepoCache {
    Merges,
    Relatives,
    PullsByRemote,
}

/// Deletes the cache files of every repository that is not in `observed`.
pub(crate) fn remove_unobserved(data_dir: &Path, observed: &[RepoId]) {
    // There is no folder until something is cached.
    let Ok(files) = data_dir.join(FOLDER).read_dir() else { return };
    for file in files.flatten() {
        let repo = file.file_name().to_str().and_then(repository_of);
        if repo.is_some_and(|repo| !observed.contains(&repo))
            && let Err(error) = std::fs::remove_file(file.path())
        {
            log::warn!("cache {} was not deleted: {error}", file.file_name().display());
        }
    }
}

/// The repository that a cache file of this name belongs to, if it belongs to one.
fn repository_of(file_name: &str) -> Option<RepoId> {
    let (kind, id) = file_name.strip_suffix(".bin")?.rsplit_once('-')?;
    kind.parse::<RepoCache>().ok()?;
    id.parse().ok().map(RepoId)
}

impl CacheFile {
    /// One repository's file, which is deleted when the user removes that repository.
    pub fn of_repository(data_dir: &Path, kind: RepoCache, repo: RepoId) -> Self {
        Self::new(data_dir, &format!("{kind}-{}", repo.0))
    }

    pub fn new(data_dir: &Path, name: &str) -> Self {
        Self { folder: data_dir.join(FOLDER), name: format!("{name}.bin") }
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        let bytes = std::fs::read(self.folder.join(&self.name)).ok()?;
        let (sum, body) = bytes.split_first_chunk()?;
        (*sum == checksum(body)).then(|| postcard::from_bytes(body).ok())?
    }

    pub fn save<T: Serialize>(&self, value: &T) {
        if let Err(error) = self.write(value) {
            log::warn!("cache {} was not saved: {error}", self.name);
        }
    }

    fn write<T: Serialize>(&self, value: &T) -> std::io::Result<()> {
        let body = postcard::to_stdvec(value).map_err(std::io::Error::other)?;
        crate::private::create_folder(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&checksum(&body))?;
        file.write_all(&body)?;
        file.persist(self.folder.join(&self.name))?;
        Ok(())
    }
}

fn checksum(body: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(body, xxh3_64(FORMAT.as_bytes())).to_le_bytes()
}
