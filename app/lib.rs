//! The repobs window and subcommands, built as a library so that tests and the demo can drive the
//! real window.

mod agent_hook;
mod ascii_json;
mod cleanup_script;
mod cli;
mod diagnostics;
mod file_operations;
mod platform;
mod report;
mod window;
mod words;

pub use cli::main;
pub use platform::desktop;
pub use window::{Launch, Workbench};
