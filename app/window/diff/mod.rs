//! The diff viewer, which shows a task's changed files as one scrolling list of rows.
//!
//! A file is laid out, compared word by word and highlighted only when it comes into view, so a
//! frame costs the same however large the change is. A "seen" mark is always made from the version
//! of the file that was drawn.

pub mod action;
pub mod answers;
pub mod bookmark;
pub mod colours;
pub mod commenting;
pub mod comments;
pub mod composer;
pub mod cursor;
pub mod draw;
pub mod find;
pub mod glyphs;
pub mod keys;
pub mod layout;
pub mod line_map;
pub mod lines;
pub mod marks;
pub mod menus;
pub mod pairing;
pub mod rows;
pub mod scroll;
pub mod search;
pub mod section;
pub mod selection;
pub mod source;
pub mod state;
pub mod syntax;
pub mod travel;
pub mod view;
pub mod word_diff;
pub mod wording;
