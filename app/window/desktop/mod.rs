//! What the window asks of the operating system: notifications, the tray and other programs.

pub mod alerts;
pub mod state;
