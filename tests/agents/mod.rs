//! What the agents' files say about their sessions.

mod claude;
mod codex;
mod conformance;
mod copilot;
mod damaged_logs;
mod gemini;
mod opencode;
#[cfg(target_os = "linux")]
mod processes;
