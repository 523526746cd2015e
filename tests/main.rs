//! Drives the real executable and the real window, on real repositories and a real database.

#![expect(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "tests start programs and inspect the database"
)]

mod activity;
mod agents;
mod attention;
mod changes;
mod cleanup;
mod command_line;
mod evidence;
mod formats;
mod git;
mod git_settings;
mod golden;
mod journal;
mod landing;
mod live;
mod merges;
mod notes;
mod places;
mod project;
mod pull_requests;
mod read_only;
mod reftable;
mod report;
mod search;
mod support;
mod unreadable;
mod verdicts;
mod window;
mod working_files;
