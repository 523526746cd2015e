//! Reads the files that coding agents write, and turns them into [`Evidence`] about each session.
//!
//! A [`source`] finds an agent's logs and reads what is new in them. The agent's decoder turns each
//! record into [`events`], and the one [`reducer`] folds those into a summary of the log, which is
//! cached. The agent's module then joins summaries, titles and [`liveness`] into sessions. Whatever
//! needs more than a summary, such as a [`story`], has the log's events [`replay`]ed on demand.
//!
//! Three rules hold here:
//!
//! - The text of prompts, replies, commands and edits is never cached or logged. It travels as
//!   [`events::PrivateText`], and leaves this module only through [`excerpts`] and [`undo`].
//! - Only files with the names that an agent's module lists are opened, and never through a link
//!   to a file.
//! - The work done for a change depends on the sessions that it touches, and not on the size of
//!   the history.

mod checks;
mod claude;
mod codex;
mod copilot;
mod edit_log;
#[cfg(test)]
mod event_tests;
mod events;
mod evidence;
mod excerpts;
mod gemini;
mod liveness;
mod opencode;
mod patches;
mod reader;
mod reducer;
mod replay;
mod secrets;
mod session_index;
mod source;
mod story;
mod table;
#[cfg(test)]
mod tests;
mod turns;
mod undo;

pub(crate) use edit_log::{EditReader, TurnEdit};
pub(crate) use evidence::*;
pub(crate) use excerpts::ExcerptReader;
pub(crate) use reader::{Reader, Reading, ScanRequest, Scope};
pub(crate) use reducer::EditedFile;
pub(crate) use reducer::is_future;
pub(crate) use session_index::{SessionWork, WorkIndex};
pub(crate) use story::{StoryReader, StoryRequest};
pub use table::{AgentGlyph, AgentSpec, HookSpec, Provider};
pub(crate) use undo::{EditUndoer, Editor};
