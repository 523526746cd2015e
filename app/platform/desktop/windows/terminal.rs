//! Finds the terminal window that shows a process on Windows: the window of its console, or else
//! that of its nearest ancestor.

use std::sync::{Mutex, PoisonError};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};
use windows::Win32::System::Console::{
    AttachConsole, FreeConsole, GetConsoleMode, GetConsoleWindow, GetStdHandle, STD_ERROR_HANDLE,
    STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetConsoleCtrlHandler, SetStdHandle,
};
use windows::Win32::UI::WindowsAndMessaging::{GA_ROOTOWNER, GetAncestor};

use super::top_level::Window;
use crate::platform::desktop::agent::{Raised, TerminalInfo, choose};

const MAX_ANCESTORS: usize = 64;

/// Brings the terminal of a process to the front, and returns what was found. Returns None if the
/// process has ended.
pub fn raise_terminal(pid: u32, hints: &[String]) -> Option<TerminalInfo> {
    let Ok(mut system) = System::new() else { return Some(TerminalInfo::default()) };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing());
    let agent = system.process(Pid::from_u32(pid))?;

    let windows = match console_window(pid) {
        Some(window) => vec![window],
        None => nearest_windows(&system, agent),
    };
    let titled: Vec<_> = windows.into_iter().map(|window| (window, window.title())).collect();
    let Some((window, raised)) = choose(&titled, hints) else {
        return Some(TerminalInfo::default());
    };
    Some(TerminalInfo {
        program: system.process(Pid::from_u32(window.pid())).map(name_of),
        raised: if window.raise() { raised } else { Raised::Nothing },
        ..TerminalInfo::default()
    })
}

fn name_of(process: &Process) -> String {
    process.name().to_string_lossy().trim_end_matches(".exe").to_owned()
}

/// Finds the terminal window that owns the console of a process. Following the process's parents is
/// not enough for Windows Terminal, which need not be an ancestor of the agent and has all its
/// windows in one process. But the right window is the owner of the console's hidden window.
fn console_window(pid: u32) -> Option<Window> {
    static ONE_CONSOLE: Mutex<()> = Mutex::new(());
    let _only = ONE_CONSOLE.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: only the mode is passed by pointer. Nothing is read from the console or written to
    // it, and the standard handles that attaching replaces are put back.
    let window = unsafe {
        let streams = [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE];
        // A process has one console at a time, so repobs has to leave that of the shell that
        // started it.
        let before = streams.map(|stream| {
            let is_console = |handle| GetConsoleMode(handle, &mut Default::default()).is_ok();
            let lasting = GetStdHandle(stream).ok().filter(|handle| !is_console(*handle));
            (stream, lasting.unwrap_or_default())
        });
        _ = FreeConsole();
        // A Ctrl+C meant for the agent must not end repobs.
        _ = SetConsoleCtrlHandler(None, true);
        let window = AttachConsole(pid).ok().map(|()| {
            let window = GetAncestor(GetConsoleWindow(), GA_ROOTOWNER);
            _ = FreeConsole();
            Window(window)
        });
        for (stream, handle) in before {
            _ = SetStdHandle(stream, handle);
        }
        _ = SetConsoleCtrlHandler(None, false);
        window?
    };
    window.is_ordinary().then_some(window)
}

fn nearest_windows<'a>(system: &'a System, agent: &'a Process) -> Vec<Window> {
    let open: Vec<_> = Window::all().into_iter().filter(|window| window.is_ordinary()).collect();
    let parent_of = |child: &&'a Process| {
        // A pid is reused after its process ends, so check the start time. Explorer is the ancestor
        // of everything, and is no terminal.
        system.process(child.parent()?).filter(|parent| {
            parent.start_time() <= child.start_time()
                && !parent.name().eq_ignore_ascii_case("explorer.exe")
        })
    };
    for process in std::iter::successors(Some(agent), parent_of).take(MAX_ANCESTORS) {
        let own = open.iter().copied().filter(|window| window.pid() == process.pid().as_u32());
        let own: Vec<_> = own.collect();
        if !own.is_empty() {
            return own;
        }
    }
    Vec::new()
}
