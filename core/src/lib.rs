//! Reads Git repositories and agent logs, keeps the user's notes, and publishes snapshots.
//!
//! This crate draws nothing, prints nothing and is handed every agent folder it may read.

mod agents;
mod cache;
mod derive;
mod error;
mod git;
mod github;
mod ignored;
mod model;
mod monitor;
mod paths;
mod private;
mod processes;
mod review;
mod store;

pub use error::Error;
pub use git::line_diff::runs_or_replacement;
pub use git::locate;
pub use model::*;
pub use monitor::*;
pub use private::private_file;
pub use review::feedback;
pub use store::{Exported, Imported, Store, UnknownKeys, replace_file};
