//! A task's changed files, and what the user has seen of them.

mod authors;
mod file_diff;
mod files;
mod flags;
mod foldable;
mod mark;
mod preview;
mod summary;

pub use authors::*;
pub use file_diff::*;
pub use files::*;
pub use flags::*;
pub use foldable::*;
pub use mark::*;
pub use preview::*;
pub use summary::*;
