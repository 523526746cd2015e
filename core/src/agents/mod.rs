//! Reads the agents' own files. Bytes go in and [`Evidence`] comes out.
//!
//! Prompt, reply and tool text never leaves this module, is never cached and is never logged.
//! Only files with the names that each adapter lists are opened, and links are not followed.

mod claude;
mod codex;
mod evidence;
mod json;
mod lines;
mod listing;
mod lock_probe;
mod logs;
mod process_probe;
mod reader;
mod tail;
mod ways;

pub(crate) use evidence::*;
pub(crate) use reader::{Reader, Reading, ScanRequest, Scope};
