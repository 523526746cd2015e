//! The few widgets that every pane is made of.

pub mod blocks;
mod button;
mod field;
pub mod focus;
pub mod glyph;
pub mod scroll;
mod table;
pub mod text;

pub use button::{Button, checkbox, segmented};
pub use field::{Field, Typed};
pub use table::{TableContext, table};
