//! Dialogs and pop-up menus, and the file work that submitting a dialog starts.

pub mod background;
pub mod draw;
pub mod forms;
pub mod sheets;
pub mod state;
