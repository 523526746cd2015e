//! `repobs.com`: a console program that runs the `repobs.exe` beside it.
//!
//! A shell neither waits for a windowed program nor reliably redirects it, and it tries `.com`
//! before `.exe`. So typing `repobs` runs this, and a double-click on the icon shows no console.

#![expect(clippy::disallowed_methods, reason = "it starts repobs itself and nothing else")]

use std::ffi::OsString;
use std::io::{Result, Write};
use std::process::{Child, Command, Stdio, exit};

fn main() {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let outcome = run(&arguments);
    // An agent acts on what a hook prints and how it exits.
    if arguments.first().is_some_and(|command| command == "hook") {
        return;
    }
    exit(outcome.unwrap_or_else(|error| {
        _ = writeln!(
            std::io::stderr(),
            "repobs: cannot run the repobs.exe beside this file: {error}"
        );
        1
    }));
}

fn run(arguments: &[OsString]) -> Result<i32> {
    let name = format!("repobs{}", std::env::consts::EXE_SUFFIX);
    let mut command = Command::new(std::env::current_exe()?.with_file_name(name));
    command.args(arguments);
    if opens_window(arguments) {
        // The window opens, and the prompt returns.
        stop_handle_inheritance();
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        return command.spawn().map(|_| 0);
    }
    let mut child = command.spawn()?;
    kill_child_on_exit(&child);
    Ok(child.wait()?.code().unwrap_or(1))
}

/// Whether the arguments only open the window. A mistyped flag does not count, so that its error
/// reaches the console.
fn opens_window(arguments: &[OsString]) -> bool {
    let words = arguments.iter().map(|argument| argument.to_str().unwrap_or_default());
    let others: Vec<_> = words.filter(|word| *word != "--background").collect();
    matches!(
        others[..],
        [] | ["--renderer", "glow" | "wgpu"] | ["--renderer=glow" | "--renderer=wgpu"]
    )
}

/// Keeps a child from inheriting this process's standard handles, which Windows passes on even when
/// the child is given others. A caller that captures the output would wait for the window to close.
#[cfg(windows)]
#[expect(unsafe_code, reason = "Windows has no safe call for this")]
fn stop_handle_inheritance() {
    use std::io::{stderr, stdin, stdout};
    use std::os::windows::io::AsRawHandle;

    use windows::Win32::Foundation::{
        HANDLE, HANDLE_FLAG_INHERIT, HANDLE_FLAGS, SetHandleInformation,
    };

    for handle in [stdin().as_raw_handle(), stdout().as_raw_handle(), stderr().as_raw_handle()] {
        // SAFETY: the call changes only a flag, and fails harmlessly for a missing handle.
        _ = unsafe { SetHandleInformation(HANDLE(handle), HANDLE_FLAG_INHERIT.0, HANDLE_FLAGS(0)) };
    }
}

#[cfg(not(windows))]
fn stop_handle_inheritance() {}

/// Ends the child when this process is ended, so that a killed `watch` does not run on.
#[cfg(windows)]
#[expect(unsafe_code, reason = "Windows has no safe call for this")]
fn kill_child_on_exit(child: &Child) {
    use std::os::windows::io::AsRawHandle;

    use windows::Win32::Foundation::HANDLE;
    use windows::Win32::System::JobObjects::{
        AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
        JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
        JobObjectExtendedLimitInformation, SetInformationJobObject,
    };

    // What the child starts, such as an editor, stays out of the job.
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    let (address, size) = ((&raw const limits).cast(), size_of_val(&limits) as u32);
    // SAFETY: `limits` outlives the call that is told its size. The job's handle is left for
    // Windows to close at exit.
    unsafe {
        let Ok(job) = CreateJobObjectW(None, None) else { return };
        _ = SetInformationJobObject(job, JobObjectExtendedLimitInformation, address, size);
        _ = AssignProcessToJobObject(job, HANDLE(child.as_raw_handle()));
    }
}

#[cfg(not(windows))]
fn kill_child_on_exit(_child: &Child) {}
