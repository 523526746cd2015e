//! The repobs window and subcommands. A library, so that tests and the demo can drive the real window.

mod cli;
mod diagnostics;
mod platform;
mod report;
mod words;

pub use cli::main;
mod window;
pub use window::Launch;
