//! Splits a log into lines through one buffer, whatever their length.

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::packed::{Unpacked, is_packed};

const CHUNK_BYTES: usize = 128 << 10;
/// Longer lines are passed over without being held.
const LINE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Ending {
    #[default]
    Newline,
    /// A crash leaves runs of these, often where a newline should be.
    Nul,
    /// An oversized line goes on.
    Unfinished,
}

pub(super) struct Piece<'a> {
    /// None for a part of an oversized line.
    pub line: Option<&'a [u8]>,
    pub length: u64,
    pub ending: Ending,
}

/// `previous` is how the piece before the source's first byte ended. A last line that has not
/// ended is left for later.
pub(super) fn for_each_piece(
    mut source: impl Read,
    buffer: &mut Vec<u8>,
    mut previous: Ending,
    mut visit: impl FnMut(Piece) -> ControlFlow<()>,
) -> io::Result<ControlFlow<()>> {
    let mut held = 0;
    loop {
        if buffer.len() < held + CHUNK_BYTES {
            buffer.resize(held + CHUNK_BYTES, 0);
        }
        let end = held + source.read(&mut buffer[held..held + CHUNK_BYTES])?;
        if end == held {
            return Ok(ControlFlow::Continue(()));
        }
        let mut start = 0;
        for last in memchr::memchr2_iter(b'\n', 0, &buffer[held..end]).map(|found| held + found) {
            let line = Some(&buffer[start..last])
                .filter(|line| line.len() <= LINE_BYTES && previous != Ending::Unfinished);
            previous = if buffer[last] == 0 { Ending::Nul } else { Ending::Newline };
            if visit(Piece { line, length: (last + 1 - start) as u64, ending: previous }).is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
            start = last + 1;
        }
        held = end - start;
        if previous == Ending::Unfinished || held > LINE_BYTES {
            previous = Ending::Unfinished;
            if visit(Piece {
                line: None,
                length: std::mem::take(&mut held) as u64,
                ending: previous,
            })
            .is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
        } else if start > 0 {
            buffer.copy_within(start..end, 0);
        }
    }
}

/// Without white space and a byte order mark.
pub(super) fn without_padding(line: &[u8]) -> &[u8] {
    line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii()
}

/// The first answer that `find` gives for a line among the log's first `limit` bytes.
/// It is given none for an oversized line, and is not asked about an empty one.
pub(super) fn find_in_head<T>(
    path: &Path,
    limit: u64,
    find: impl Fn(Option<&[u8]>) -> Option<T>,
) -> io::Result<Option<T>> {
    let file = File::open(path)?;
    let source: Box<dyn Read> =
        if is_packed(path) { Box::new(Unpacked::new(file)) } else { Box::new(file) };
    let mut found = None;
    let visit = |piece: Piece| {
        let line = piece.line.map(without_padding);
        found = if line == Some(&[]) { None } else { find(line) };
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    for_each_piece(source.take(limit), &mut Vec::new(), Ending::Newline, visit).map(|_| found)
}
