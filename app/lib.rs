//! The repobs window and subcommands. A library, so that tests and the demo can drive the real window.

mod agent_hook;
mod chores;
mod cleanup_script;
mod cli;
mod diagnostics;
mod platform;
mod report;
mod window;
mod words;

pub use cli::main;
pub use platform::desktop;
pub use window::{Launch, Workbench};
