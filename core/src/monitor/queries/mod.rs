//! Every kind of query, each in a file with the public constructor that asks it.

mod changes;
mod checks;
mod conflicts;
mod edited;
mod excerpts;
mod file_names;
mod ignored;
mod journal;
mod plan;
mod removals;
mod search;
mod story;
mod task_files;
mod task_source;
mod turn_ends;

pub use changes::ChangesRequest;
