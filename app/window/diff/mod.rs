//! The diff viewer, which shows a task's changed files as one scrolling list of rows.
//!
//! A file is laid out, compared word by word and highlighted only when it comes into view, so a
//! frame costs the same however large the change is. A "seen" mark is always made from the version
//! of the file that was drawn.

pub mod action;
pub mod authors;
pub mod comments;
pub mod cursor;
pub mod draw;
pub mod file_list;
pub mod flags;
pub mod folding;
pub mod glyphs;
pub mod jumps;
pub mod line_map;
pub mod marks;
pub mod prose;
pub mod read_on;
pub mod rows;
pub mod scroll;
pub mod search;
pub mod section;
pub mod state;
pub mod syntax;
pub mod uses;
pub mod word_diff;
pub mod wording;
