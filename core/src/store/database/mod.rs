//! The database file itself: opening, migrating, backing up and recovering it.

pub(super) mod backup;
pub(super) mod link;
pub(super) mod network;
pub(super) mod open;
pub(super) mod read_only;
pub(super) mod recover;
pub(super) mod schema;
pub(super) mod turn;
