//! The Settings dialog. It has no state of its own, because each change is saved at once.

pub mod activity;
pub mod agents;
pub mod alerts;
pub mod controls;
pub mod desktop;
pub mod draw;
pub mod general;
