//! Standard output for an executable that has no console of its own.

/// Borrows the console of the shell that started repobs, if there is one. Pipes are unaffected.
#[cfg(windows)]
#[expect(unsafe_code, reason = "Windows has no safe call for this")]
pub fn attach() {
    use windows_sys::Win32::System::Console::{ATTACH_PARENT_PROCESS, AttachConsole};
    // SAFETY: the call takes no pointer, and fails harmlessly when the parent has no console.
    _ = unsafe { AttachConsole(ATTACH_PARENT_PROCESS) };
}

#[cfg(not(windows))]
pub fn attach() {}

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
