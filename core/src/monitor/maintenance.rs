//! Writes down what snapshots have shown, for the times when the sources can no longer tell it.

use std::path::Path;

use crate::Store;
use crate::cache::CacheFile;
use crate::derive::{FirstSeen, Maintenance};

fn first_seen_file(data_dir: &Path) -> CacheFile {
    CacheFile::new(data_dir, "first-seen")
}

pub(super) fn first_seen(data_dir: &Path) -> FirstSeen {
    first_seen_file(data_dir).load().unwrap_or_default()
}

/// None of it is the user's own work, so a failure is only logged.
pub(super) fn apply(maintenance: Maintenance, store: &mut Store, data_dir: &Path) {
    let Maintenance { last_known, ended_dismissals, rekeys, new_worktrees, landings, first_seen } =
        maintenance;
    if !last_known.is_empty()
        && let Err(error) = store.remember(&last_known)
    {
        log::warn!("{error}");
    }
    if !ended_dismissals.is_empty()
        && let Err(error) = store.end_dismissals(&ended_dismissals)
    {
        log::warn!("{error}");
    }
    if !rekeys.is_empty()
        && let Err(error) = store.rekey(&rekeys)
    {
        log::warn!("{error}");
    }
    if !new_worktrees.is_empty()
        && let Err(error) = store.remember_worktrees(&new_worktrees)
    {
        log::warn!("{error}");
    }
    if !landings.is_empty()
        && let Err(error) = store.remember_landings(&landings)
    {
        log::warn!("{error}");
    }
    if let Some(first_seen) = first_seen {
        first_seen_file(data_dir).save(&first_seen);
    }
}
