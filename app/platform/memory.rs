//! Returns freed memory to the system on Linux.
//!
//! glibc gives each thread an arena, and by default an arena keeps the most memory that it ever
//! held. Any thread of the pool may run a large job, so every arena would grow to that job's size.

#![expect(unsafe_code, reason = "glibc's allocator has no safe interface")]

use std::ffi::c_int;
use std::time::Duration;

/// The free bytes at the end of an arena above which glibc returns them.
const TRIM_THRESHOLD: c_int = 256 << 10;

/// The size from which a block has a mapping of its own, which is returned when it is freed.
const MMAP_THRESHOLD: c_int = 1 << 20;

/// The time between two passes over the free pages in the middle of the arenas.
const TRIM_INTERVAL: Duration = Duration::from_secs(10);

/// Makes glibc return freed memory for the rest of the process. Call it before any thread starts.
pub fn return_when_freed() {
    // SAFETY: the calls take no pointers, and no other thread allocates yet.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, TRIM_THRESHOLD);
        libc::mallopt(libc::M_MMAP_THRESHOLD, MMAP_THRESHOLD);
    }
    // Without this thread repobs only uses more memory, so a failure to start it is ignored.
    _ = std::thread::Builder::new().name("memory".into()).spawn(|| {
        loop {
            std::thread::sleep(TRIM_INTERVAL);
            // SAFETY: the call takes no pointers, and locks each arena while it works on it.
            unsafe { libc::malloc_trim(0) };
        }
    });
}
