//! File events as hints: which folders are watched, and what each event means.
//!
//! The callback only marks a set, so a build cannot flood the planner.

mod routes;
mod source;
mod watcher;

pub(super) use routes::{ChangeSet, WatchEvent};
pub(super) use source::{Source, Target};
pub(super) use watcher::{Coverage, Watcher};
