//! Gives the executable a standard output. On Windows it is a GUI program with no console of its
//! own.

use std::fs::File;
use std::io::{IsTerminal, Result, Stdout, Write};
use std::path::PathBuf;

/// Attaches to the console of the shell that started repobs, if there is one. Redirected output is
/// unaffected.
#[cfg(windows)]
#[expect(unsafe_code, reason = "Windows has no safe call for this")]
pub fn attach() {
    use windows::Win32::System::Console::{ATTACH_PARENT_PROCESS, AttachConsole};
    // SAFETY: the call takes no pointer, and fails harmlessly when the parent has no console.
    _ = unsafe { AttachConsole(ATTACH_PARENT_PROCESS) };
}

#[cfg(not(windows))]
pub fn attach() {}

/// The program to name in a command line that the user will run. On Windows that is the console
/// program `repobs.com` if it lies beside the executable.
pub fn program() -> Result<PathBuf> {
    let own = std::env::current_exe()?;
    let console_program = own.with_extension("com");
    Ok(if cfg!(windows) && console_program.is_file() { console_program } else { own })
}

/// Returns a standard output that reports every failed write. The standard library's `Stdout`
/// reports success when its handle cannot be written to.
pub fn output() -> Result<Box<dyn Write>> {
    let stdout = std::io::stdout();
    // A terminal needs the standard library's handle, which alone converts to UTF-16 for a Windows
    // console.
    if stdout.is_terminal() || !has_destination(&stdout) {
        return Ok(Box::new(stdout));
    }
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&stdout);
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&stdout);
    Ok(Box::new(File::from(handle.try_clone_to_owned()?)))
}

/// Whether the process was given any standard output. A shortcut or a scheduled task gives none,
/// which must not make a subcommand such as `export` fail.
#[cfg(windows)]
fn has_destination(stdout: &Stdout) -> bool {
    !std::os::windows::io::AsRawHandle::as_raw_handle(stdout).is_null()
}

#[cfg(not(windows))]
fn has_destination(_stdout: &Stdout) -> bool {
    true
}

/// Whether the reader of standard output has gone, as when `head` has read enough.
#[cfg(unix)]
pub fn is_output_closed() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let stdout = std::io::stdout();
    let mut polled = [PollFd::new(&stdout, PollFlags::empty())];
    poll(&mut polled, Some(&Timespec::default())).is_ok_and(|closed| closed > 0)
}

/// Whether the reader of standard output has gone. This is always false on Windows, which reports a
/// closed pipe only at the next write.
#[cfg(not(unix))]
pub fn is_output_closed() -> bool {
    false
}
