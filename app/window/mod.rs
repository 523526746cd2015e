//! The desktop window, with one folder for each feature.
//!
//! In a feature's folder, the files named `draw*` paint it: they read the feature's state and push
//! actions. Most other files hold that state and its updates. `shell` applies the actions after
//! each frame, and `widgets` has the controls that the features share.

mod board;
mod clean_up;
mod comments;
mod desktop;
mod dialogs;
mod diff;
mod inbox;
mod inspector;
mod journal;
mod launch;
mod merge_order;
mod notes;
mod pages;
mod palette;
mod sessions;
mod settings;
mod shell;
mod task_list;
mod theme;
mod tree;
mod widgets;

pub use launch::{Launch, Renderer, open};
pub use shell::workbench::Workbench;
