//! Draws the model with egui. A frame does no I/O: panes only read state and emit actions.

mod code_theme;
mod focus_keeper;
mod keymap;
mod layout;
mod panes;
mod theme;
mod viewport;
mod widgets;
mod workbench;

pub use workbench::Workbench;
