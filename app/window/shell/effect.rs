//! What the model needs from the window around it.

use super::view_state::Shape;

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Copy(String),
    Focus(Place),
    ScrollToSelection,
    /// Opens the picker, which needs the window as its owner.
    Browse,
    FlashTaskbar,
    /// Brings the window to the front.
    Raise,
    Minimise,
    /// Leaves only the tray icon.
    Hide,
    Reshape(Shape),
    Close,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Search,
    Tree,
    Centre,
    Inspector,
    Alias,
    NewItem,
    Note,
    /// The diff's own two fields.
    Find,
    Comment,
}
