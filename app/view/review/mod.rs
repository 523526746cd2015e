//! The diff viewer without egui: a task's changed files as one run of rows.
//!
//! A file is laid out, compared word by word and coloured only when it comes into view, so a frame
//! costs the same however large the change is. A mark is made from the very answer that was drawn.

mod action;
mod answers;
mod bookmark;
mod changed_words;
mod colours;
mod comments;
mod composer;
mod extent;
mod find;
mod glyphs;
mod grammar;
mod keys;
mod line_map;
mod lines;
mod marks;
mod menus;
mod pairing;
mod pane;
mod position;
mod row;
mod rows;
mod scroll;
mod search;
mod section;
mod selection;
mod shown_comment;
mod source;
mod travel;
mod wording;

pub use action::{GapEnd, Narrowing, ReviewAction, ReviewPreferences, Step, Switch};
pub use composer::Composer;
pub use extent::Grain;
pub use glyphs::{Glyph, Look, ShownLine, Strip, spelled_out};
pub use grammar::{Ink, ink_at};
pub use keys::{COMMAND_KEYS, MOVEMENT_KEYS, binding_of};
pub use lines::{Grid, MARK_CELLS, SIGN_CELLS};
pub use pane::ReviewPane;
pub use position::{Placed, Position, Viewport};
pub use row::{Code, Layout, Line, Row, RowKind, Side};
pub use scroll::{END_HEIGHT, FILE_HEIGHT, LINE_HEIGHT};
pub use search::Search;
pub use section::{FileSeen, HunkSeen, Section};
pub use shown_comment::ShownComment;
pub use travel::CONTEXT_STEP;
