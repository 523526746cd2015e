//! Every kind of query, each in a file with the public constructor that asks it.

mod changes;
mod checks;
mod collision;
mod edited;
mod excerpts;
mod ignored;
mod journal;
mod plan;
mod removals;
mod search;
mod story;
mod turn_ends;

pub use changes::ChangesRequest;
