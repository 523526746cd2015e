//! File watching: which folders are watched, and what each event means.
//!
//! Events are only hints to read again. The callback adds to a set and sends no message, so a build
//! cannot flood the planner.

mod routes;
mod source;
mod watcher;

pub(super) use routes::{ChangeSet, WatchEvent};
pub(super) use source::{Source, Target};
pub(super) use watcher::{Coverage, Watcher};
