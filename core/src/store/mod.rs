//! The only user of rusqlite: the user's own data in `repobs.db`.
//!
//! The window and any number of subcommands are equal clients of the one file.
//! Every write is one short transaction, and nothing cascades into a note.

#![expect(clippy::disallowed_types, reason = "rusqlite belongs here")]

mod annotations;
mod backup;
mod edits;
mod exchange;
mod open;
mod registrations;
mod replace;
mod schema;
mod settings;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};

pub use exchange::{Imported, UnknownKeys};
pub use replace::replace_file;

use crate::Error;
use crate::model::*;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct UserData {
    pub revision: Revision,
    /// In the user's order.
    pub repositories: Vec<Arc<Registration>>,
    pub annotations: BTreeMap<SessionId, Arc<Annotation>>,
    pub dismissals: HashMap<String, i64>,
    pub notices: Vec<String>,
    pub settings: Settings,
}

pub struct Store {
    connection: Connection,
    folder: PathBuf,
    identity: open::FileIdentity,
    has_unsaved_edits: bool,
}

/// What can stop a transaction.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(transparent)]
    Refused(#[from] Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("its content is damaged")]
    Garbled,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Fault {
    fn is_corruption(&self) -> bool {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        matches!(self, Self::Garbled)
            || matches!(self, Self::Sqlite(error) if matches!(error.sqlite_error_code(), Some(DatabaseCorrupt | NotADatabase)))
    }

    fn in_folder(self, folder: &Path) -> Error {
        match self {
            Self::Refused(error) => error,
            other => Error::storage(folder.join(open::FILE), other),
        }
    }
}

impl Store {
    /// Creates, migrates or restores the database as needed.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let (connection, identity) =
            open::connect(folder).map_err(|fault| fault.in_folder(folder))?;
        Ok(Self { connection, folder: folder.to_owned(), identity, has_unsaved_edits: false })
    }

    /// Applies all of the edits or none.
    pub fn apply(&mut self, edits: &[Edit]) -> Result<Revision, Error> {
        if let [Edit::SaveView(view)] = edits {
            return self.write(|connection| {
                set_value(connection, VIEW, view).and_then(|()| revision(connection))
            });
        }
        let now = Timestamp::now();
        self.edit(|connection| {
            edits.iter().try_for_each(|edit| edits::apply(connection, edit, now))
        })
        .map(|done| done.1)
    }

    pub fn repositories(&mut self) -> Result<Vec<Arc<Registration>>, Error> {
        self.read(registrations::visible)
    }

    pub fn settings(&mut self) -> Result<Settings, Error> {
        Ok(self.read(settings::load)?.settings)
    }

    /// What the user must be told, until they dismiss it.
    pub fn notices(&mut self) -> Result<Vec<String>, Error> {
        self.read(notices)
    }

    /// Leaves a fresh backup if anything was edited since the last one.
    pub fn back_up(&mut self) -> Result<(), Error> {
        if self.has_unsaved_edits {
            backup::create(&self.connection, &self.folder)
                .map_err(|fault| Error::storage(self.folder.join("backups"), fault))?;
            self.has_unsaved_edits = false;
        }
        Ok(())
    }

    pub(crate) fn revision(&mut self) -> Result<Revision, Error> {
        self.read(revision)
    }

    pub(crate) fn saved_view(&mut self) -> Result<Option<String>, Error> {
        self.read(|connection| value(connection, VIEW))
    }

    pub(crate) fn user_data(&mut self) -> Result<UserData, Error> {
        self.read(user_data)
    }

    /// Keeps the titles and folders of annotated sessions current, for when their logs are gone.
    pub(crate) fn remember(&mut self, sessions: &[(SessionId, LastKnown)]) -> Result<(), Error> {
        self.write(|connection| {
            sessions
                .iter()
                .try_for_each(|(id, known)| annotations::remember(connection, id, known))?;
            next_revision(connection).map(drop)
        })
    }

    /// Ends dismissals, each given by its key and evidence. One that was renewed meanwhile stays.
    pub(crate) fn end_dismissals(&mut self, ended: &[(String, i64)]) -> Result<(), Error> {
        self.write(|connection| {
            let mut delete =
                connection.prepare("DELETE FROM dismissals WHERE item = ? AND evidence = ?")?;
            for (item, evidence) in ended {
                delete.execute((item, evidence))?;
            }
            next_revision(connection).map(drop)
        })
    }

    fn edit<T>(
        &mut self,
        work: impl Fn(&Connection) -> Result<T, Fault>,
    ) -> Result<(T, Revision), Error> {
        let done = self.write(|connection| Ok((work(connection)?, next_revision(connection)?)))?;
        self.has_unsaved_edits = true;
        Ok(done)
    }

    fn read<T>(&mut self, work: impl Fn(&Connection) -> Result<T, Fault>) -> Result<T, Error> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    fn write<T>(&mut self, work: impl Fn(&Connection) -> Result<T, Fault>) -> Result<T, Error> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    fn transact<T>(
        &mut self,
        how: TransactionBehavior,
        work: impl Fn(&Connection) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        let attempt = |connection: &mut Connection| {
            let transaction = connection.transaction_with_behavior(how)?;
            // A newer release may have migrated the file since it was opened.
            schema::refuse_newer(&transaction)?;
            let value = work(&transaction)?;
            transaction.commit()?;
            Ok::<T, Fault>(value)
        };
        // Another process may have set the file aside; writes to it would be lost.
        let is_in_place = open::FileIdentity::of(&self.folder) == self.identity;
        let first = is_in_place.then(|| attempt(&mut self.connection));
        let outcome = first
            .filter(|outcome| !outcome.as_ref().is_err_and(Fault::is_corruption))
            .unwrap_or_else(|| {
                self.identity = open::FileIdentity::CLOSED;
                self.connection = Connection::open_in_memory()?;
                (self.connection, self.identity) = open::connect(&self.folder)?;
                attempt(&mut self.connection)
            });
        outcome.map_err(|fault| fault.in_folder(&self.folder))
    }
}

const VIEW: &str = "view";

fn user_data(connection: &Connection) -> Result<UserData, Fault> {
    let mut dismissals = connection.prepare("SELECT item, evidence FROM dismissals")?;
    let dismissals = dismissals.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    let annotations = annotations::load(connection, None)?;
    Ok(UserData {
        revision: revision(connection)?,
        repositories: registrations::visible(connection)?,
        annotations: annotations
            .into_iter()
            .map(|(id, annotation)| (id, Arc::new(annotation)))
            .collect(),
        dismissals,
        notices: notices(connection)?,
        settings: settings::load(connection)?.settings,
    })
}

fn value(connection: &Connection, name: &str) -> Result<Option<String>, Fault> {
    Ok(connection
        .query_row("SELECT json FROM preferences WHERE name = ?", [name], |row| row.get(0))
        .optional()?)
}

fn set_value(connection: &Connection, name: &str, json: &str) -> Result<(), Fault> {
    connection.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", [name, json])?;
    Ok(())
}

fn notices(connection: &Connection) -> Result<Vec<String>, Fault> {
    let mut notices = connection.prepare("SELECT text FROM notices ORDER BY rowid")?;
    Ok(notices.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

fn revision(connection: &Connection) -> Result<Revision, Fault> {
    Ok(Revision(connection.query_row("SELECT number FROM revision", [], |row| row.get(0))?))
}

fn next_revision(connection: &Connection) -> Result<Revision, Fault> {
    connection.execute("UPDATE revision SET number = number + 1", [])?;
    revision(connection)
}

/// Paths are stored as text, so one that is not Unicode is refused rather than mangled.
fn path_text(path: &Path) -> Result<&str, Error> {
    path.to_str()
        .ok_or_else(|| Error::Refused(format!("{}: the path is not valid Unicode", path.display())))
}
