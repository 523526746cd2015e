//! Disposable files in the data folder. One that is absent, damaged or from another release
//! reads as empty, and one that cannot be written costs only time.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A digest of the crate's source, since a cached value does not describe its own layout.
const FORMAT: &str = env!("SOURCE_DIGEST");

pub(crate) struct CacheFile {
    folder: PathBuf,
    name: String,
}

impl CacheFile {
    pub fn new(data_dir: &Path, name: &str) -> Self {
        Self { folder: data_dir.join("cache"), name: format!("{name}.bin") }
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
