//! A task's changed files, and what the user has seen of them.

mod file_diff;
mod files;
mod mark;
mod summary;

pub use file_diff::*;
pub use files::*;
pub use mark::*;
pub use summary::*;
