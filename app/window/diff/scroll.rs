//! Where a row is: in the diff, and on the screen.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub file: usize,
    pub row: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewport {
    /// From the top of the window.
    pub top: f32,
    pub height: f32,
    /// How many characters of code would fit across it.
    pub cells: usize,
    /// Whether it holds lines that must stay where they are on the screen.
    pub has_rows: bool,
}

/// A row in view. `top` is measured from the top of the view.
#[derive(Clone, Copy)]
pub struct Placed {
    pub position: Position,
    pub top: f32,
    pub bottom: f32,
}
