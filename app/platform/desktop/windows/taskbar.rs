//! The taskbar button and the tray icon. Both make calls to Explorer, which can hang, so they run
//! on a thread with its own message loop.

use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use raw_window_handle::RawWindowHandle;
use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::System::Com::{
    CLSCTX_INPROC_SERVER, COINIT_APARTMENTTHREADED, CoCreateInstance, CoInitializeEx,
};
use windows::Win32::System::Threading::GetCurrentThreadId;
use windows::Win32::UI::Shell::{DefSubclassProc, ITaskbarList3, SetWindowSubclass, TaskbarList};
use windows::Win32::UI::WindowsAndMessaging::{
    DispatchMessageW, FLASHW_TIMERNOFG, FLASHW_TRAY, FLASHWINFO, FlashWindowEx, GetMessageW, MSG,
    PM_NOREMOVE, PeekMessageW, PostThreadMessageW, RegisterWindowMessageW, WM_NULL,
};
use windows::core::{HSTRING, w};

use super::tray::{self, Tray};
use super::{badge, hidden_window};
use crate::platform::desktop::messages::{Event, Replies};

const CLOSE_TIME: Duration = Duration::from_millis(500);

/// The message that announces a new taskbar button, as after the window was hidden or Explorer
/// restarted. A new button has no badge.
// SAFETY: the name is a constant string.
static BUTTON_CREATED: LazyLock<u32> =
    LazyLock::new(|| unsafe { RegisterWindowMessageW(w!("TaskbarButtonCreated")) });

/// A message to the taskbar's thread.
enum TaskbarCommand {
    Window(isize),
    Count(usize),
    Redraw,
    Flash,
    TrayIcon(bool),
    /// Removes the tray icon and ends the thread. The sender is dropped once that is done.
    Close(Sender<()>),
}

/// A handle on the thread that updates the taskbar button and the tray icon.
#[derive(Clone)]
pub struct Taskbar {
    commands: Sender<TaskbarCommand>,
    thread: Arc<OnceLock<u32>>,
    replies: Replies,
    mark: usize,
}

impl Taskbar {
    pub fn new(data_dir: &Path, replies: Replies) -> Self {
        let ((commands, received), thread) = (unbounded(), Arc::new(OnceLock::new()));
        let own_id = thread.clone();
        replies.in_background("taskbar", move |replies| serve(&received, &own_id, replies));
        Self { commands, thread, replies, mark: hidden_window::mark_of(data_dir) }
    }

    pub fn attach(&self, window: RawWindowHandle) {
        let RawWindowHandle::Win32(window) = window else { return };
        let handle = HWND(window.hwnd.get() as _);
        hidden_window::set_mark(handle, self.mark);
        let listener: &'static Self = Box::leak(Box::new(self.clone()));
        // SAFETY: this is the window's thread, and the listener is never freed.
        _ = unsafe { SetWindowSubclass(handle, Some(listen), 0, &raw const *listener as usize) };
        self.command(TaskbarCommand::Window(window.hwnd.get()));
    }

    pub fn flash(&self) {
        self.command(TaskbarCommand::Flash);
    }

    pub fn set_count(&self, count: usize) {
        self.command(TaskbarCommand::Count(count));
    }

    pub fn set_tray_icon(&self, is_on: bool) {
        self.command(TaskbarCommand::TrayIcon(is_on));
    }

    pub fn close(&self) {
        let (closing, closed) = bounded(0);
        self.command(TaskbarCommand::Close(closing));
        _ = closed.recv_timeout(CLOSE_TIME);
    }

    fn command(&self, command: TaskbarCommand) {
        _ = self.commands.send(command);
        if let Some(&thread) = self.thread.get() {
            // SAFETY: the message carries nothing, and only wakes the loop.
            _ = unsafe { PostThreadMessageW(thread, WM_NULL, WPARAM(0), LPARAM(0)) };
        }
    }
}

extern "system" fn listen(
    window: HWND,
    message: u32,
    first: WPARAM,
    second: LPARAM,
    _subclass: usize,
    listener: usize,
) -> LRESULT {
    // SAFETY: `attach` passed the address of a leaked `Taskbar`.
    let taskbar = unsafe { &*(listener as *const Taskbar) };
    if message == *BUTTON_CREATED {
        taskbar.command(TaskbarCommand::Redraw);
    } else if message == hidden_window::SHOW {
        taskbar.replies.send(Event::ShowWindow);
    }
    // SAFETY: the message goes on as it came.
    unsafe { DefSubclassProc(window, message, first, second) }
}

fn serve(commands: &Receiver<TaskbarCommand>, own_id: &OnceLock<u32>, replies: &Replies) {
    let (mut state, mut message) = (TaskbarState::default(), MSG::default());
    // SAFETY: `message` outlives the call. Peeking gives the thread the queue that wakes it.
    unsafe {
        _ = CoInitializeEx(None, COINIT_APARTMENTTHREADED);
        _ = PeekMessageW(&mut message, None, 0, 0, PM_NOREMOVE);
        _ = own_id.set(GetCurrentThreadId());
    }
    tray::forward_clicks(replies);
    loop {
        while let Ok(command) = commands.try_recv() {
            if let TaskbarCommand::Close(_closing) = command {
                return drop(state);
            }
            state.apply(command, replies);
        }
        // SAFETY: `message` outlives both calls.
        unsafe {
            if GetMessageW(&mut message, None, 0, 0).0 <= 0 {
                return;
            }
            DispatchMessageW(&message);
        }
    }
}

/// What the taskbar's thread is showing.
#[derive(Default)]
struct TaskbarState {
    window: Option<HWND>,
    count: usize,
    tray: Option<Tray>,
}

impl TaskbarState {
    fn apply(&mut self, command: TaskbarCommand, replies: &Replies) {
        match command {
            TaskbarCommand::Window(window) => self.window = Some(HWND(window as _)),
            TaskbarCommand::Count(count) => self.count = count,
            TaskbarCommand::Redraw | TaskbarCommand::Close(_) => {}
            TaskbarCommand::Flash => return self.flash(),
            TaskbarCommand::TrayIcon(is_on) => {
                let tray = is_on.then(|| Tray::show(self.count)).transpose();
                self.tray = tray.unwrap_or_else(|error| {
                    replies.send(Event::Failed(format!("No tray icon could be shown: {error}")));
                    None
                });
                return replies.send(Event::TrayShown(self.tray.is_some()));
            }
        }
        if let Some(Err(error)) = self.tray.as_ref().map(|tray| tray.set_count(self.count)) {
            log::warn!("no count in the tray: {error}");
        }
        // This fails while the window has no button, and is tried again when it gets one.
        _ = self.draw_badge();
    }

    fn draw_badge(&self) -> windows::core::Result<()> {
        let Some(window) = self.window else { return Ok(()) };
        let icon = (self.count > 0).then(|| badge::icon(self.count)).transpose()?;
        let spoken = HSTRING::from(tray::tooltip(self.count));
        // SAFETY: COM is set up on this thread, and the taskbar copies the icon.
        unsafe {
            let list: ITaskbarList3 = CoCreateInstance(&TaskbarList, None, CLSCTX_INPROC_SERVER)?;
            list.HrInit()?;
            list.SetOverlayIcon(window, icon.as_deref().copied().unwrap_or_default(), &spoken)
        }
    }

    fn flash(&self) {
        let Some(hwnd) = self.window else { return };
        let flash = FLASHWINFO {
            cbSize: size_of::<FLASHWINFO>() as u32,
            hwnd,
            dwFlags: FLASHW_TRAY | FLASHW_TIMERNOFG,
            uCount: 3,
            dwTimeout: 0,
        };
        // SAFETY: `flash` outlives the call.
        _ = unsafe { FlashWindowEx(&flash) };
    }
}
