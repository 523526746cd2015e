//! Standard output for an executable that has no console of its own.

use std::fs::File;
use std::io::{IsTerminal, Result, Stdout, Write};
use std::path::PathBuf;

/// Borrows the console of the shell that started repobs, if there is one. Pipes are unaffected.
#[cfg(windows)]
#[expect(unsafe_code, reason = "Windows has no safe call for this")]
pub fn attach() {
    use windows::Win32::System::Console::{ATTACH_PARENT_PROCESS, AttachConsole};
    // SAFETY: the call takes no pointer, and fails harmlessly when the parent has no console.
    _ = unsafe { AttachConsole(ATTACH_PARENT_PROCESS) };
}

#[cfg(not(windows))]
pub fn attach() {}

/// The file to name in a command line: on Windows the console twin, if it is there.
pub fn program() -> Result<PathBuf> {
    let own = std::env::current_exe()?;
    let twin = own.with_extension("com");
    Ok(if cfg!(windows) && twin.is_file() { twin } else { own })
}

/// Standard output that reports every failed write. The standard library's takes a handle that
/// cannot be written to for a success.
pub fn output() -> Result<Box<dyn Write>> {
    let stdout = std::io::stdout();
    // Only the standard library's speaks UTF-16 to a Windows console.
    if stdout.is_terminal() || !has_destination(&stdout) {
        return Ok(Box::new(stdout));
    }
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&stdout);
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&stdout);
    Ok(Box::new(File::from(handle.try_clone_to_owned()?)))
}

/// A shortcut or a scheduled task asks for no output, so an `export` there has not failed.
#[cfg(windows)]
fn has_destination(stdout: &Stdout) -> bool {
    !std::os::windows::io::AsRawHandle::as_raw_handle(stdout).is_null()
}

#[cfg(not(windows))]
fn has_destination(_stdout: &Stdout) -> bool {
    true
}

#[cfg(unix)]
pub fn is_output_closed() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let stdout = std::io::stdout();
    let mut polled = [PollFd::new(&stdout, PollFlags::empty())];
    poll(&mut polled, Some(&Timespec::default())).is_ok_and(|closed| closed > 0)
}

/// Windows reports a closed pipe only to the next write.
#[cfg(not(unix))]
pub fn is_output_closed() -> bool {
    false
}
