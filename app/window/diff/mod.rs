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
pub mod flags;
pub mod glyphs;
pub mod line_map;
pub mod marks;
pub mod rows;
pub mod scroll;
pub mod search;
pub mod section;
pub mod state;
pub mod syntax;
pub mod word_diff;
