//! The database's format versions and migrations. Never edit a released migration: add another.

use rusqlite::{Connection, TransactionBehavior};

use crate::Error;
use crate::store::StoreError;

/// The SQL of each migration. Entry `n` turns database format `n` into format `n + 1`.
pub(in crate::store) const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/1.sql"),
    include_str!("../migrations/2.sql"),
    include_str!("../migrations/3.sql"),
];

pub(in crate::store) fn version(connection: &Connection) -> Result<usize, StoreError> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok(version as usize)
}

pub(super) fn refuse_newer(connection: &Connection) -> Result<(), StoreError> {
    match version(connection)? {
        found if found > MIGRATIONS.len() => Err(StoreError::Refused(Error::Refused(format!(
            "{} was written by a newer repobs (format {found}; this release reads up to {}). \
             It was left untouched. Update repobs to open it.",
            connection.path().unwrap_or("The database"),
            MIGRATIONS.len()
        )))),
        _ => Ok(()),
    }
}

pub(super) fn migrate(connection: &mut Connection, migrations: &[&str]) -> Result<(), StoreError> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for (from, migration) in migrations.iter().enumerate().skip(version(&transaction)?) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", from as i64 + 1)?;
    }
    Ok(transaction.commit()?)
}

pub(super) fn check_integrity(connection: &Connection) -> Result<(), StoreError> {
    let is_ok = connection
        .query_row("PRAGMA quick_check(1)", [], |row| Ok(row.get_ref(0)? == "ok".into()))?;
    if is_ok { Ok(()) } else { Err(StoreError::FailedCheck) }
}
