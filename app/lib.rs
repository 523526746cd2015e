//! The repobs window and subcommands. A library, so that tests and the demo can drive the real window.

mod agent_hook;
mod chores;
mod cleanup_script;
mod cli;
mod diagnostics;
mod launch;
mod platform;
mod report;
mod ui;
mod view;
mod window;
mod words;

pub use cli::main;
pub use launch::Launch;
pub use platform::desktop;
pub use ui::Workbench;
