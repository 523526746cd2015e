//! Lets a second start of repobs show the window that the first has hidden in the tray.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use windows::Win32::Foundation::{HANDLE, HWND, LPARAM, WPARAM};
use windows::Win32::UI::WindowsAndMessaging::{
    AllowSetForegroundWindow, GetPropW, PostMessageW, SetPropW, WM_APP,
};
use windows::core::{PCWSTR, w};

use super::top_level::Window;

/// The window message that asks a hidden window to show itself. It has no parameters.
pub const SHOW: u32 = WM_APP + 1;
const PROPERTY: PCWSTR = w!("repobs data folder");

/// The number that identifies a data folder in a window's properties. It is never zero, which
/// Windows returns for a missing property.
pub fn mark_of(data_dir: &Path) -> usize {
    let mut hasher = DefaultHasher::new();
    data_dir.hash(&mut hasher);
    hasher.finish() as usize | 1
}

pub fn set_mark(window: HWND, mark: usize) {
    // SAFETY: the property is a number that is never used as a pointer.
    _ = unsafe { SetPropW(window, PROPERTY, Some(HANDLE(mark as _))) };
}

/// Asks the hidden window that uses this data folder to show itself, and returns whether there was
/// one.
pub fn show_hidden_window(data_dir: &Path) -> bool {
    let mark = mark_of(data_dir);
    // SAFETY: these take only handles and numbers.
    Window::all().into_iter().filter(|window| !window.is_visible()).any(|window| unsafe {
        GetPropW(window.0, PROPERTY).0 as usize == mark && {
            _ = AllowSetForegroundWindow(window.pid());
            PostMessageW(Some(window.0), SHOW, WPARAM(0), LPARAM(0)).is_ok()
        }
    })
}
