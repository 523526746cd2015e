//! Dialogs and pop-up menus, and the file work that submitting a dialog starts.

pub mod draw;
pub mod state;
