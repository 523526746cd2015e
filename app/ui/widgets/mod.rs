//! The few widgets that every pane is made of.

mod block;
pub mod blocks;
mod button;
mod button_row;
mod field;
pub mod focus;
pub mod glyph;
mod meter;
pub mod scroll;
mod table;
mod tabs;
pub mod text;

pub use block::show_block;
pub use button::{Button, checkbox, segmented, tick_box};
pub use button_row::{Press, buttons_at_right, open_menu};
pub use field::{Field, Typed};
pub use meter::meter;
pub use table::{TableContext, table};
pub use tabs::tabs;
