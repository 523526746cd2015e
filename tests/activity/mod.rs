//! What agents did and are doing: stories, the present moment, the Codex hook and excerpts.

mod excerpts;
mod hook;
mod now;
mod stories;
