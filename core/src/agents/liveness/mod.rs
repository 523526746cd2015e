//! Tells whether an agent's process still has a session open, without disturbing that process.
//!
//! These probes serve any agent. Each agent's module knows which files name its processes or locks.

pub(super) mod locks;
pub(super) mod processes;
pub(super) mod running;
