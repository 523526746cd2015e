//! The errors that can end a transaction.

use std::io::ErrorKind;
use std::path::Path;

use rusqlite::ErrorCode;

use super::FILE;
use crate::Error;

/// Why a transaction failed. The store uses the variant to decide whether to recover, retry or give
/// up.
#[derive(Debug, thiserror::Error)]
pub(super) enum StoreError {
    #[error(transparent)]
    Refused(#[from] Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("it fails SQLite's integrity check")]
    FailedCheck,
    #[error("it was replaced while in use")]
    Replaced,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl StoreError {
    /// Whether the file is damaged, which only SQLite can say. Content that repobs does not
    /// understand may be from a later release, and is not damage.
    pub fn is_corruption(&self) -> bool {
        matches!(self, Self::FailedCheck)
            || matches!(self.code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
    }

    /// Whether writing failed although reading may still work, because the folder is
    /// write-protected or its disk is full.
    pub fn is_denied_write(&self) -> bool {
        use ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};

        if let Self::Io(error) = self {
            return matches!(
                error.kind(),
                PermissionDenied | ReadOnlyFilesystem | StorageFull | QuotaExceeded
            );
        }
        // SQLite reports a shared-memory file that it cannot grow as a plain I/O error.
        matches!(
            self.code(),
            Some(
                ErrorCode::ReadOnly
                    | ErrorCode::CannotOpen
                    | ErrorCode::DiskFull
                    | ErrorCode::SystemIoFailure
            )
        )
    }

    pub fn in_folder(self, folder: &Path) -> Error {
        match self {
            Self::Refused(error) => error,
            Self::Sqlite(error) if super::database::network::is_share(folder) => {
                let cause = format!(
                    "{error}; it is on a network share, so set REPOBS_DATA_DIR to a local folder"
                );
                Error::storage(folder.join(FILE), cause)
            }
            Self::Sqlite(error)
                if error.sqlite_extended_error_code()
                    == Some(rusqlite::ffi::SQLITE_IOERR_SHMSIZE) =>
            {
                Error::storage(folder.join(FILE), "the disk is full")
            }
            other => Error::storage(folder.join(FILE), other),
        }
    }

    fn code(&self) -> Option<ErrorCode> {
        let Self::Sqlite(error) = self else { return None };
        error.sqlite_error_code()
    }
}
