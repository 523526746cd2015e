//! Reads the agents' own files. Bytes go in and [`Evidence`] comes out.
//!
//! Prompt, reply and tool text is never cached or logged, and leaves this module only through
//! `excerpts`.
//! Only files with the names that each adapter lists are opened, and never through a link to a
//! file. A change costs the sessions that it touches, whatever the size of the history.

mod adapter;
mod chronicle;
mod claude;
mod codex;
mod deed;
mod edits;
mod evidence;
mod excerpts;
mod hearings;
mod json;
mod lineage;
mod lines;
mod listing;
mod lock_probe;
mod logs;
mod packed;
mod process_probe;
mod reader;
mod reading;
mod roster;
mod secrets;
mod story;
mod string_end;
mod table;
mod tail;
#[cfg(test)]
mod tests;
mod times;

pub(crate) use evidence::*;
pub(crate) use excerpts::ExcerptReader;
pub(crate) use reader::{Reader, ScanRequest, Scope};
pub(crate) use reading::Reading;
pub(crate) use roster::Edited;
pub(crate) use story::{StoryReader, Telling};
pub use table::{AgentGlyph, AgentSpec, HookSpec, Provider};
pub(crate) use times::is_future;
