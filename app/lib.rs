//! The repobs window and subcommands. A library, so that tests and the demo can drive the real window.

mod chores;
mod cli;
mod codex_hook;
mod diagnostics;
mod platform;
mod report;
mod ui;
mod view;
mod window;
mod words;

pub use cli::main;
pub use platform::desktop;
pub use ui::Workbench;
pub use window::Launch;
