//! Scratch space for reading a log line by line.
//!
//! A line can hold megabytes, and all the agents' logs are scanned at the same time. The scans
//! therefore take turns with one buffer for long lines, so that memory holds only one such line.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// The length above which an unfinished line moves to the buffer for long lines.
const LONG_LINE_BYTES: usize = 256 << 10;

/// The two buffers of one reader. By default it shares neither.
#[derive(Default)]
pub(super) struct LineBuffer {
    short: Vec<u8>,
    long: Arc<Mutex<Vec<u8>>>,
}

impl LineBuffer {
    /// Returns a value that shares its buffer for long lines with the others made here. That buffer
    /// is freed with the last of them. A thread must not have two of them open at once.
    pub fn shared() -> Self {
        static LONG: Mutex<Weak<Mutex<Vec<u8>>>> = Mutex::new(Weak::new());
        let mut current = LONG.lock().unwrap_or_else(PoisonError::into_inner);
        let long = current.upgrade().unwrap_or_default();
        *current = Arc::downgrade(&long);
        Self { short: Vec::new(), long }
    }

    /// Starts reading one file.
    pub fn open(&mut self) -> OpenBuffer<'_> {
        OpenBuffer { short: &mut self.short, long: &self.long, locked: None }
    }
}

/// A [`LineBuffer`] that is being read into.
pub(super) struct OpenBuffer<'a> {
    short: &'a mut Vec<u8>,
    long: &'a Mutex<Vec<u8>>,
    /// The buffer for long lines, while the unfinished line is in it.
    locked: Option<MutexGuard<'a, Vec<u8>>>,
}

impl OpenBuffer<'_> {
    /// Returns the first `length` bytes, which start with those that were last kept.
    pub fn bytes(&mut self, length: usize) -> &mut [u8] {
        grown(self.locked.as_deref_mut().unwrap_or(self.short), length)
    }

    /// Moves an unfinished line to the start of the buffer that suits its length. For a long line
    /// it waits until no other reader has one.
    pub fn keep(&mut self, line: Range<usize>) {
        let length = line.len();
        match (&self.locked, length > LONG_LINE_BYTES) {
            (None, true) => {
                let mut long = self.long.lock().unwrap_or_else(PoisonError::into_inner);
                grown(&mut long, length).copy_from_slice(&self.short[line]);
                self.locked = Some(long);
            }
            (Some(long), false) => {
                grown(self.short, length).copy_from_slice(&long[line]);
                self.locked = None;
            }
            _ if line.start > 0 => self.bytes(line.end).copy_within(line, 0),
            _ => {}
        }
    }
}

/// Returns the first `length` bytes of `buffer`, which grows if it is shorter.
fn grown(buffer: &mut Vec<u8>, length: usize) -> &mut [u8] {
    if buffer.len() < length {
        buffer.resize(length, 0);
    }
    &mut buffer[..length]
}
