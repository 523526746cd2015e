//! Keeps a connection on the file that bears the database's name, whatever happens to that.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, TransactionBehavior};

use super::turn::take_turn;
use super::{network, open, read_only, recover, schema};
use crate::Error;
use crate::store::{FILE, StoreError};

pub(in crate::store) struct Link {
    pub connection: Connection,
    pub folder: PathBuf,
    state: State,
    /// Whether there is something here that no backup holds.
    pub needs_backup: bool,
}

enum State {
    Writable(FileIdentity),
    /// With the reason that an edit is given.
    ReadOnly(FileIdentity, Error),
    Closed,
}

/// Tells the files that a connection opened from ones that have taken their names since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct FileIdentity {
    database: Option<u64>,
    log: Option<u64>,
}

impl FileIdentity {
    fn of(folder: &Path) -> Self {
        #[cfg(unix)]
        let number = |metadata: std::fs::Metadata| std::os::unix::fs::MetadataExt::ino(&metadata);
        // Windows lets nobody rename or delete a database that is open.
        #[cfg(not(unix))]
        let number = |_| 0;
        let of = |name: &str| folder.join(name).metadata().ok().map(number);
        Self { database: of(FILE), log: of(&format!("{}-wal", FILE)) }
    }
}

impl Link {
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let (connection, folder) = (Connection::open_in_memory()?, folder.to_owned());
        let mut link = Self { connection, folder, state: State::Closed, needs_backup: false };
        link.connect()?;
        Ok(link)
    }

    pub fn transact<T>(
        &mut self,
        how: TransactionBehavior,
        work: impl Fn(&Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.follow_name()?;
        match self.attempt(how, &work) {
            Err(StoreError::Replaced) => self.follow_name()?,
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
        // While we waited for the lock, the file may have been set aside or migrated.
        if self.state.has_lost_name(&self.folder) || self.state.has_lost_log(&self.folder) {
            return Err(StoreError::Replaced);
        }
        schema::refuse_newer(&transaction)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    fn follow_name(&mut self) -> Result<(), StoreError> {
        if self.state.has_lost_name(&self.folder) {
            // On failure the connection stays open, as it may be the last hold on the data.
            recover::from_open_file(&self.connection, &self.folder)?;
            self.needs_backup = true;
        } else if self.state.has_lost_log(&self.folder) {
            // Our log is in the database already, and must not be written over what came since.
            open::keep_log_on_close(&self.connection, true)?;
        } else if matches!(self.state, State::Writable(_)) {
            return Ok(());
        }
        self.connect()
    }

    fn connect(&mut self) -> Result<(), StoreError> {
        // Closed first, since Windows could not set an open file aside.
        (self.connection, self.state) = (Connection::open_in_memory()?, State::Closed);
        let folder = &self.folder;
        let writable = take_turn(folder).and_then(|_turn| {
            let connection = recover::open_or_recover(folder)?;
            network::warn_if_share(&connection, folder)?;
            Ok((connection, State::Writable(FileIdentity::of(folder))))
        });
        (self.connection, self.state) = match writable {
            Err(error) if error.is_denied_write() => match read_only::connect(folder)? {
                Some(connection) => {
                    (connection, State::ReadOnly(FileIdentity::of(folder), error.in_folder(folder)))
                }
                None => return Err(error),
            },
            writable => writable?,
        };
        Ok(())
    }
}

impl State {
    fn has_lost_name(&self, folder: &Path) -> bool {
        match self {
            Self::Writable(own) | Self::ReadOnly(own, _) => {
                own.database.is_some() && own.database != FileIdentity::of(folder).database
            }
            Self::Closed => false,
        }
    }

    /// On Unix, reading the database as a plain file drops this process's locks on it, as when it
    /// is chosen for an import. The next process to close it then takes the log away.
    fn has_lost_log(&self, folder: &Path) -> bool {
        matches!(self, Self::Writable(own) if own.log.is_some() && own.log != FileIdentity::of(folder).log)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if self.state.has_lost_log(&self.folder) {
            _ = open::keep_log_on_close(&self.connection, true);
        }
    }
}
