//! Keeps a working connection to the database, even when its file is deleted, replaced or damaged
//! while repobs runs.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, TransactionBehavior};

use super::{lock_folder, network, open, recover, schema};
use crate::Error;
use crate::store::{FILE, StoreError};

/// The open database. Before each transaction it checks that its file is still the one in the data
/// folder, and reconnects or recovers if not.
pub(in crate::store) struct Database {
    pub connection: Connection,
    pub folder: PathBuf,
    state: State,
    /// Whether there are edits that no backup holds.
    pub needs_backup: bool,
}

/// Whether the connection is writable, read-only or closed, and which files it has open.
enum State {
    Writable(FileIdentity),
    /// Open for reading only. Edits are refused with this error.
    ReadOnly(FileIdentity, Error),
    Closed,
}

/// The inode numbers of the database and its write-ahead log, which tell when either has been
/// replaced by another file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct FileIdentity {
    database: Option<u64>,
    log: Option<u64>,
}

impl FileIdentity {
    fn of(folder: &Path) -> Self {
        #[cfg(unix)]
        let number = |metadata: std::fs::Metadata| std::os::unix::fs::MetadataExt::ino(&metadata);
        // Windows lets nobody rename or delete a database that is open, so the file cannot have
        // changed.
        #[cfg(not(unix))]
        let number = |_| 0;
        let of = |name: &str| folder.join(name).metadata().ok().map(number);
        Self { database: of(FILE), log: of(&format!("{}-wal", FILE)) }
    }
}

impl Database {
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let (connection, folder) = (Connection::open_in_memory()?, folder.to_owned());
        let mut database = Self { connection, folder, state: State::Closed, needs_backup: false };
        database.connect()?;
        Ok(database)
    }

    pub fn transact<T>(
        &mut self,
        how: TransactionBehavior,
        work: impl Fn(&Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.reconnect_if_replaced()?;
        match self.attempt(how, &work) {
            Err(StoreError::Replaced) => self.reconnect_if_replaced()?,
            Err(error) if error.is_corruption() => self.connect()?,
            outcome => return outcome,
        }
        self.attempt(how, &work)
    }

    fn attempt<T>(
        &mut self,
        how: TransactionBehavior,
        work: impl Fn(&Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        if let State::ReadOnly(_, reason) = &self.state
            && !matches!(how, TransactionBehavior::Deferred)
        {
            return Err(reason.clone().into());
        }
        let transaction = self.connection.transaction_with_behavior(how)?;
        // While we waited for the lock, another process may have replaced or migrated the file.
        if self.state.is_file_replaced(&self.folder) || self.state.is_log_replaced(&self.folder) {
            return Err(StoreError::Replaced);
        }
        schema::refuse_newer(&transaction)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    fn reconnect_if_replaced(&mut self) -> Result<(), StoreError> {
        if self.state.is_file_replaced(&self.folder) {
            // On failure the connection stays open, as it may be the only way left to reach the
            // data.
            recover::from_open_file(&self.connection, &self.folder)?;
            self.needs_backup = true;
        } else if self.state.is_log_replaced(&self.folder) {
            // Our write-ahead log is already in the database, and must not be written over later
            // edits.
            open::keep_log_on_close(&self.connection, true)?;
        } else if matches!(self.state, State::Writable(_)) {
            return Ok(());
        }
        self.connect()
    }

    fn connect(&mut self) -> Result<(), StoreError> {
        // Close first, since on Windows a damaged file cannot be renamed while it is open.
        self.connection = Connection::open_in_memory()?;
        self.state = State::Closed;
        let folder = &self.folder;
        let writable = lock_folder(folder).and_then(|_lock| {
            let connection = recover::open_or_recover(folder)?;
            network::warn_if_share(&connection, folder)?;
            Ok((connection, State::Writable(FileIdentity::of(folder))))
        });
        let (connection, state) = match writable {
            Err(error) if error.is_denied_write() => {
                let Some(connection) = open::open_read_only(folder)? else { return Err(error) };
                (connection, State::ReadOnly(FileIdentity::of(folder), error.in_folder(folder)))
            }
            writable => writable?,
        };
        self.connection = connection;
        self.state = state;
        Ok(())
    }
}

impl State {
    fn is_file_replaced(&self, folder: &Path) -> bool {
        match self {
            Self::Writable(own) | Self::ReadOnly(own, _) => {
                own.database.is_some() && own.database != FileIdentity::of(folder).database
            }
            Self::Closed => false,
        }
    }

    /// Whether our write-ahead log has been deleted. On Unix, reading the database as a plain file
    /// drops this process's locks on it, as when the user picks it for an import. The next process
    /// to close the database then deletes the log.
    fn is_log_replaced(&self, folder: &Path) -> bool {
        matches!(self, Self::Writable(own) if own.log.is_some() && own.log != FileIdentity::of(folder).log)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if self.state.is_log_replaced(&self.folder) {
            _ = open::keep_log_on_close(&self.connection, true);
        }
    }
}
