//! What differs between operating systems, and what reaches outside the window.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;
pub mod console;
pub mod desktop;
pub mod first_window;
pub mod folders;
pub mod libraries;
pub mod logfile;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub mod memory;
pub mod shell;
