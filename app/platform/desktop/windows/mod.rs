//! The Windows desktop: toasts, the taskbar and tray, terminals' windows and Explorer.

#![expect(unsafe_code, reason = "Windows has no safe calls for these")]

mod badge;
mod explorer;
mod hidden_window;
mod registry;
mod taskbar;
mod terminal;
mod toast;
mod top_level;
mod tray;

pub use explorer::show_folder;
pub use hidden_window::show_hidden_window;
pub use registry::{set_sender_name, set_start_at_sign_in};
pub use taskbar::Taskbar;
pub use terminal::raise_terminal;
pub use toast::notify;
