//! Writes down what snapshots have shown, for the times when the sources can no longer tell it.

use std::path::Path;

use crate::Store;
use crate::cache::CacheFile;
use crate::derive::{FirstSeen, Upkeep};

fn first_seen_file(data_dir: &Path) -> CacheFile {
    CacheFile::new(data_dir, "first-seen")
}

pub(super) fn first_seen(data_dir: &Path) -> FirstSeen {
    first_seen_file(data_dir).load().unwrap_or_default()
}

/// None of it is the user's own work, so a failure is only logged.
pub(super) fn apply(upkeep: Upkeep, store: &mut Store, data_dir: &Path) {
    let Upkeep { last_known, ended_dismissals, reshelvings, new_worktrees, landings, first_seen } =
        upkeep;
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
    if !reshelvings.is_empty()
        && let Err(error) = store.reshelve(&reshelvings)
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
