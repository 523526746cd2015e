//! The controls that the panes are drawn with, and the plain data that describes a page.

pub mod blocks;
pub mod button;
pub mod content;
pub mod field;
pub mod focus;
pub mod glyph;
pub mod list;
pub mod menu;
pub mod scroll;
pub mod table;
pub mod tabs;
pub mod text;
