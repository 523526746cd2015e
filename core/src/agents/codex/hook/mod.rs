//! The optional hook, which tells of approvals that a rollout cannot show.
//!
//! Each run of the hook appends one [`Note`] to its thread's file in repobs's own folder, and then
//! writes the time to one more file, which is all that a reader has to poll.

mod noting;
mod reports;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agents::HookSpec;
use crate::model::ToolKind;
pub(super) use reports::Reports;

pub(super) const SPEC: HookSpec = HookSpec {
    config_file: "hooks.json",
    events: &["UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"],
    record_event: noting::record_event,
};

const LAST_REPORT: &str = "last-report";
const EXTENSION: &str = ".jsonl";

fn folder(data_dir: &Path) -> PathBuf {
    data_dir.join("codex-hook")
}

/// No field can hold text.
#[derive(Serialize, Deserialize)]
struct Note {
    event: Event,
    /// A digest of the turn's id.
    turn: u64,
    /// A digest of the call's id, which a request for approval lacks.
    call: Option<u64>,
    tool: Option<ToolKind>,
    at: Timestamp,
}

/// By Codex's names.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Event {
    UserPromptSubmit,
    PreToolUse,
    PermissionRequest,
    PostToolUse,
    Stop,
    SubagentStop,
    Interrupt,
    #[serde(other)]
    Other,
}
