//! Tells the user when the data folder is on a network share, where SQLite's locks and its
//! write-ahead log cannot be relied on.

use std::path::Path;

use rusqlite::Connection;

use crate::store::StoreError;
use crate::store::tables::notices;
use crate::store::tables::preferences::{set_value, value};

const WARNING: &str = "The data folder is on a network share, where the database can \
    be damaged. Copy it to a local disk and set REPOBS_DATA_DIR.";
const WARNED: &str = "warned of network folder";

pub(super) fn warn_if_share(connection: &Connection, folder: &Path) -> Result<(), StoreError> {
    if is_share(folder) { warn_once(connection, folder) } else { Ok(()) }
}

/// Stores the notice that the data folder is on a network share. It does so only once for each
/// folder, so that the notice stays dismissed.
fn warn_once(connection: &Connection, folder: &Path) -> Result<(), StoreError> {
    let name = serde_json::Value::from(folder.to_string_lossy()).to_string();
    if value(connection, WARNED)?.as_ref() == Some(&name) {
        return Ok(());
    }
    notices::add(connection, WARNING)?;
    set_value(connection, WARNED, &name)
}

/// Whether a folder is on a network share. A mapped drive counts, since it resolves to its share.
#[cfg(not(target_os = "linux"))]
pub(in crate::store) fn is_share(folder: &Path) -> bool {
    let is_network = |path: &Path| crate::paths::PathKey::of(path).is_network();
    is_network(folder) || folder.canonicalize().is_ok_and(|real| is_network(&real))
}

#[cfg(target_os = "linux")]
pub(in crate::store) fn is_share(folder: &Path) -> bool {
    let (Ok(real), Ok(mounts)) = (folder.canonicalize(), procfs::mounts()) else { return false };
    is_share_among(&real, &mounts)
}

#[cfg(target_os = "linux")]
fn is_share_among(folder: &Path, mounts: &[procfs::MountEntry]) -> bool {
    const NETWORK: &str = "nfs nfs4 cifs smb3 9p afs ceph fuse.sshfs fuse.rclone fuse.gvfsd-fuse";
    let containing =
        mounts.iter().filter(|mount| folder.starts_with(mount.fs_file.replace(r"\040", " ")));
    let nearest = containing.max_by_key(|mount| mount.fs_file.len());
    nearest.is_some_and(|mount| NETWORK.split(' ').any(|kind| kind == mount.fs_vfstype))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Edit, Store};

    #[cfg(target_os = "linux")]
    #[test]
    fn the_nearest_mount_decides() {
        let table = "/dev/a / ext4 rw 0 0\nnas:/h /home nfs4 rw 0 0\n\
            /dev/b /home/local ext4 rw 0 0\n//nas/s /mnt/my\\040share cifs rw 0 0\n";
        let mounts: Vec<_> = procfs::FromBufRead::from_buf_read(table.as_bytes()).unwrap();
        let folders = ["/home/me/data", "/mnt/my share/data", "/home/local/data", "/homework"];
        let shared = folders.map(|folder| is_share_among(Path::new(folder), &mounts));
        assert_eq!(shared, [true, true, false, false]);
    }

    #[test]
    fn a_local_folder_has_no_warning_and_a_share_has_one_until_it_is_dismissed() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::open(folder.path()).unwrap();
        assert!(store.notices().unwrap().is_empty());
        let mut opened_on = |share: &str| {
            warn_once(&store.database.connection, Path::new(share)).unwrap();
            let notices = store.notices().unwrap();
            store.apply(&[Edit::DismissNotices]).unwrap();
            notices == [WARNING]
        };
        assert_eq!(["//nas/a", "//nas/a", "//nas/b"].map(&mut opened_on), [true, false, true]);
    }
}
