//! The Settings dialog. It has no state of its own, because each change is saved at once.

pub mod draw;
