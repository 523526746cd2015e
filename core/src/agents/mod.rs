//! Reads the agents' own files. Bytes go in and [`Evidence`] comes out.
//!
//! Prompt, reply and tool text never leaves this module, is never cached and is never logged.
//! Only files with the names that each adapter lists are opened, and never through a link to a
//! file. A change costs the sessions that it touches, whatever the size of the history.

mod adapter;
mod claude;
mod codex;
mod evidence;
mod json;
mod lines;
mod listing;
mod lock_probe;
mod logs;
mod packed;
mod process_probe;
mod reader;
mod roster;
mod tail;
#[cfg(test)]
mod tests;
mod times;
mod ways;

pub(crate) use evidence::*;
pub(crate) use reader::{Reader, Reading, ScanRequest, Scope};
pub(crate) use times::is_future;
