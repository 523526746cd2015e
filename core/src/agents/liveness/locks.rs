//! Tells whether another process holds a file lock, without ever trying to take it.
//! Codex asks for its lock once, and fails if anyone else has it at that instant.

use std::io;
use std::path::Path;

pub(in crate::agents) use system::Locks;

/// Tests that locks can be detected here, by locking and unlocking a temporary file in `folder`.
pub(in crate::agents) fn self_test(folder: &Path) -> Result<(), String> {
    let observe = || -> io::Result<[bool; 2]> {
        let file = tempfile::NamedTempFile::new_in(folder)?;
        file.as_file().try_lock()?;
        let held = Locks::read()?.is_held(file.path())?;
        file.as_file().unlock()?;
        Ok([held, Locks::read()?.is_held(file.path())?])
    };
    match observe() {
        Ok([true, false]) => Ok(()),
        Ok(_) => Err("The lock probe misjudged a lock of its own".into()),
        Err(error) => Err(format!("The lock probe could not be tested: {error}")),
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::io::Read;
    use std::os::unix::fs::MetadataExt;

    use super::{Path, io};

    /// The size up to which `/proc/locks` is trusted after one read. The kernel returns a longer
    /// table a page at a time, and rows can shift between those reads.
    const ONE_READ_BYTES: usize = 3_000;

    pub struct Locks(String);

    impl Locks {
        pub fn read() -> io::Result<Self> {
            let mut table = String::with_capacity(64 << 10);
            for _ in 0..3 {
                if std::fs::File::open("/proc/locks")?.read_to_string(&mut table)? < ONE_READ_BYTES
                {
                    break;
                }
            }
            Ok(Self(table))
        }

        pub fn is_held(&self, path: &Path) -> io::Result<bool> {
            Ok(self.rows(path)?.any(|row| row.contains("FLOCK")))
        }

        /// Lists the processes that hold any kind of lock on a file, or none if that cannot be
        /// told.
        pub fn holders(&self, path: &Path) -> Option<Vec<u32>> {
            let pid = |row: &str| row.split_whitespace().nth(4)?.parse().ok();
            Some(self.rows(path).ok()?.filter_map(pid).collect())
        }

        /// The rows of `/proc/locks` for the locks that are held on a file.
        fn rows(&self, path: &Path) -> io::Result<impl Iterator<Item = &str>> {
            let file = path.symlink_metadata()?;
            let (major, minor) = (libc::major(file.dev()), libc::minor(file.dev()));
            // Btrfs and overlays show another anonymous device to `stat` than in the table.
            let wanted = match major {
                0 => format!(":{} ", file.ino()),
                _ => format!(" {major:02x}:{minor:02x}:{} ", file.ino()),
            };
            Ok(self.0.lines().filter(move |row| !row.contains("->") && row.contains(&wanted)))
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::io::Read;

    use super::{Path, io};

    const ERROR_LOCK_VIOLATION: i32 = 33;

    pub struct Locks;

    impl Locks {
        pub fn read() -> io::Result<Self> {
            Ok(Self)
        }

        /// Always returns none, because Windows has no table of who holds a lock.
        pub fn holders(&self, _: &Path) -> Option<Vec<u32>> {
            None
        }

        /// Whether another process holds a lock on the file. Windows locks are mandatory, so
        /// reading a locked file fails. `File::open` shares reading, writing and deleting, so it
        /// blocks nobody.
        pub fn is_held(&self, path: &Path) -> io::Result<bool> {
            match std::fs::File::open(path)?.read(&mut [0]) {
                Err(error) if error.raw_os_error() == Some(ERROR_LOCK_VIOLATION) => Ok(true),
                outcome => outcome.map(|_| false),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_probe_sees_a_real_lock() {
        assert_eq!(super::self_test(tempfile::tempdir().unwrap().path()), Ok(()));
    }
}
