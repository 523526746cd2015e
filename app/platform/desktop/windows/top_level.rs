//! The desktop's top-level windows.

use windows::Win32::Foundation::{HWND, LPARAM};
use windows::Win32::UI::WindowsAndMessaging::{
    EnumWindows, GW_OWNER, GWL_EXSTYLE, GetWindow, GetWindowLongW, GetWindowTextW,
    GetWindowThreadProcessId, IsIconic, IsWindowVisible, SW_RESTORE, SetForegroundWindow,
    ShowWindowAsync, WS_EX_TOOLWINDOW,
};
use windows::core::BOOL;

/// A handle to a top-level window. Windows checks a handle on each use, so if the window has
/// closed, calls merely fail.
#[derive(Clone, Copy, PartialEq)]
pub struct Window(pub HWND);

impl Window {
    /// Lists all top-level windows, the topmost first.
    pub fn all() -> Vec<Self> {
        extern "system" fn collect(window: HWND, all: LPARAM) -> BOOL {
            // SAFETY: `all` is the vector below, which nothing else uses during the call.
            unsafe { &mut *(all.0 as *mut Vec<Window>) }.push(Window(window));
            true.into()
        }
        let mut all = Vec::<Self>::new();
        // SAFETY: the callback runs only before this returns.
        _ = unsafe { EnumWindows(Some(collect), LPARAM(&raw mut all as isize)) };
        all
    }

    pub fn is_visible(self) -> bool {
        // SAFETY: takes only the handle.
        unsafe { IsWindowVisible(self.0) }.as_bool()
    }

    /// Whether the taskbar would give this window a button.
    pub fn is_ordinary(self) -> bool {
        // SAFETY: these take only the handle.
        let (owner, style) =
            unsafe { (GetWindow(self.0, GW_OWNER), GetWindowLongW(self.0, GWL_EXSTYLE)) };
        self.is_visible() && owner.is_err() && style.cast_unsigned() & WS_EX_TOOLWINDOW.0 == 0
    }

    pub fn pid(self) -> u32 {
        let mut pid = 0;
        // SAFETY: `pid` outlives the call.
        unsafe { GetWindowThreadProcessId(self.0, Some(&mut pid)) };
        pid
    }

    pub fn title(self) -> String {
        let mut text = [0; 512];
        // SAFETY: the call is told the buffer's length.
        let length = unsafe { GetWindowTextW(self.0, &mut text) };
        String::from_utf16_lossy(&text[..usize::try_from(length).unwrap_or(0)])
    }

    /// Restores the window, brings it to the front, and returns whether that worked. Windows allows
    /// this only while repobs is in front, as it is when the user has just given the command.
    pub fn raise(self) -> bool {
        // SAFETY: these take only the handle.
        unsafe {
            if IsIconic(self.0).as_bool() {
                _ = ShowWindowAsync(self.0, SW_RESTORE);
            }
            SetForegroundWindow(self.0).as_bool()
        }
    }
}
