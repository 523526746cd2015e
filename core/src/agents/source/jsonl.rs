//! Reads the whole lines that were added to a log since the last look, in bounded memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::files::{Stamp, without_padding};
use super::line_buffer::LineBuffer;
use super::scanning::line_end;
use super::zstd::ZstdReader;
use crate::model::Skipped;

/// How much is read from a file at a time.
const CHUNK_BYTES: usize = 128 << 10;
/// The size of the first read from a file. It is small, since reading the start of a log or one new
/// record needs no more.
const FIRST_CHUNK_BYTES: usize = 32 << 10;
/// The longest line that is read. Longer lines are skipped without being held in memory.
const MAX_LINE_BYTES: usize = 16 << 20;
/// The size limit for a log that is one JSON document, and so must be read whole.
const MAX_DOCUMENT_BYTES: u64 = 128 << 20;
/// How much is read between two checks of whether time has run out.
const CHECK_EVERY_BYTES: u64 = 1 << 20;
/// How many bytes are hashed at each of the two places that show whether a file was rewritten.
const DIGEST_BYTES: u64 = 256;
/// How many places in a damaged line are tried as the start of a whole record.
const RECOVERY_TRIES: usize = 64;

/// Takes the records of one JSONL file, in order.
pub(in crate::agents) trait RecordHandler {
    type Record<'a>;

    /// Parses the record at the start of `bytes`, and returns it with the bytes after it.
    fn parse(bytes: &[u8]) -> Option<(Self::Record<'_>, &[u8])>;

    /// Takes a record. Returns false if it is of a type that the handler does not know.
    fn add(&mut self, record: &Self::Record<'_>) -> bool;

    /// Takes note of a line that was too long to read.
    fn add_oversized(&mut self) {}

    /// Takes note of a record that could not be parsed.
    fn add_damaged(&mut self) {}

    /// Forgets every record, because the file is about to be read from its start.
    fn reset(&mut self);
}

/// How far a JSONL file has been read.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Cursor {
    pub skipped: Skipped,
    /// The end of the last whole line, or of the part of an oversized line that was skipped.
    pub offset: u64,
    /// How the line before `offset` ended.
    ending: Ending,
    /// A digest of the file's first bytes and of those before `offset`, which reveals a rewrite.
    content_digest: u64,
    /// When the file was created. A different time reveals that the file was replaced.
    created: Option<SystemTime>,
}

impl Cursor {
    /// Passes the file's new records to `handler`, or all of them if the file was rewritten.
    /// Returns whether it reached the end before `out_of_time`. `buffer` is scratch space.
    pub(super) fn advance(
        &mut self,
        path: &Path,
        handler: &mut impl RecordHandler,
        buffer: &mut LineBuffer,
        out_of_time: &dyn Fn() -> bool,
    ) -> io::Result<bool> {
        let mut file = File::open(path)?;
        if is_document(path) {
            return self.read_document(file, handler).map(|()| true);
        }
        let created = Stamp::of(&file.metadata()?).created;
        let is_continuation = !is_compressed(path) && created == self.created && self.offset > 0;
        if !is_continuation
            || content_digest(&mut file, self.offset).ok() != Some(self.content_digest)
        {
            *self = Self { created, ..Self::default() };
            handler.reset();
        }
        if is_compressed(path) {
            return self.read(ZstdReader::new(file), handler, buffer, &|| false);
        }
        file.seek(SeekFrom::Start(self.offset))?;
        let is_at_end = self.read(&mut file, handler, buffer, out_of_time)?;
        self.content_digest = content_digest(&mut file, self.offset)?;
        Ok(is_at_end)
    }

    /// Reads a file that is one record, rewritten in place. While it is half written, the handler
    /// keeps what it had.
    fn read_document<H: RecordHandler>(&mut self, file: File, handler: &mut H) -> io::Result<()> {
        let mut bytes = Vec::new();
        file.take(MAX_DOCUMENT_BYTES).read_to_end(&mut bytes)?;
        let record = H::parse(without_padding(&bytes));
        self.skipped = Skipped { damaged: record.is_none().into(), ..Skipped::default() };
        self.offset = bytes.len() as u64;
        if let Some((record, _)) = &record {
            handler.reset();
            handler.add(record);
        } else if self.offset == MAX_DOCUMENT_BYTES {
            let cause = format!("it is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        Ok(())
    }

    fn read(
        &mut self,
        source: impl Read,
        handler: &mut impl RecordHandler,
        buffer: &mut LineBuffer,
        out_of_time: &dyn Fn() -> bool,
    ) -> io::Result<bool> {
        let mut checked_at = self.offset;
        let outcome = for_each_piece(source, buffer, self.ending, |piece| {
            self.add_piece(&piece, handler);
            if self.offset - checked_at < CHECK_EVERY_BYTES {
                return ControlFlow::Continue(());
            }
            checked_at = self.offset;
            if out_of_time() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(outcome.is_continue())
    }

    fn add_piece(&mut self, piece: &Piece, handler: &mut impl RecordHandler) {
        if let Some(line) = piece.line {
            self.add_line(line, handler);
        } else if self.ending != Ending::Unfinished {
            self.skipped.oversized += 1;
            handler.add_oversized();
        }
        let continues_nul_run = self.ending == Ending::Nul && piece.length == 1;
        if piece.ending == Ending::Nul && !continues_nul_run {
            self.skipped.damaged += 1;
        }
        self.offset += piece.length;
        self.ending = piece.ending;
    }

    fn add_line<H: RecordHandler>(&mut self, line: &[u8], handler: &mut H) {
        let mut rest = without_padding(line);
        while !rest.is_empty() {
            let mut parsed = H::parse(rest);
            if parsed.is_none() {
                self.skipped.damaged += 1;
                handler.add_damaged();
                parsed = record_after_cut::<H>(rest);
            }
            let Some((record, after)) = &parsed else { break };
            if !handler.add(record) {
                self.skipped.unrecognised += 1;
            }
            rest = without_padding(after);
        }
    }
}

/// Follows a small JSONL file that is not a session's log, such as an index of titles.
#[derive(Default)]
pub(in crate::agents) struct Tail<H> {
    pub handler: H,
    cursor: Cursor,
    /// The file's stamp when it was last read.
    read_as: Stamp,
}

impl<H: RecordHandler> Tail<H> {
    /// Reads the file's new records if its stamp has changed, and returns whether it did so.
    /// A file that cannot be read is tried again on the next call.
    pub fn refresh(&mut self, path: &Path, stamp: Stamp) -> bool {
        let mut buffer = LineBuffer::default();
        let was_read = self.read_as != stamp
            && self.cursor.advance(path, &mut self.handler, &mut buffer, &|| false).is_ok();
        if was_read {
            self.read_as = stamp;
        }
        was_read
    }
}

fn is_document(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// Whether a log is compressed with Zstandard. Such a file is always read from its start.
pub(in crate::agents) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// Finds a whole record in a damaged line, and returns it with the bytes after it. Two writers can
/// leave a truncated record with a whole one straight after it. An object in the position of a JSON
/// value is taken as part of the truncated record, unless its first key is the line's.
fn record_after_cut<H: RecordHandler>(line: &[u8]) -> Option<(H::Record<'_>, &[u8])> {
    let opening = line.split_inclusive(|byte| *byte == b':').next()?;
    let starts = memchr::memmem::find_iter(line, b"{\"").filter(|start| *start > 0);
    let starts = starts
        .filter(|start| !b":,[".contains(&line[start - 1]) || line[*start..].starts_with(opening));
    let mut whole = starts.take(RECOVERY_TRIES).filter_map(|start| H::parse(&line[start..]));
    whole.find(|(_, after)| matches!(after.first(), None | Some(b'{')))
}

fn content_digest(file: &mut File, offset: u64) -> io::Result<u64> {
    let length = offset.min(DIGEST_BYTES);
    let mut bytes = vec![0; 2 * length as usize];
    let (head, tail) = bytes.split_at_mut(length as usize);
    for (part, start) in [(head, 0), (tail, offset - length)] {
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(part)?;
    }
    Ok(xxhash_rust::xxh3::xxh3_64(&bytes))
}

/// What ended a line of a log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Ending {
    #[default]
    Newline,
    /// A NUL byte ended the line. A crash leaves runs of them, often where a newline should be.
    Nul,
    /// The line has not ended: it is oversized, and continues in the next piece.
    Unfinished,
}

/// A run of bytes from a log: one whole line, or a part of a line that is too long to hold.
struct Piece<'a> {
    /// The whole line, or none for a part of an oversized line.
    pub line: Option<&'a [u8]>,
    pub length: u64,
    pub ending: Ending,
}

/// Calls back for each line, or each part of an oversized one.
///
/// `previous` is how the piece before the source's first byte ended. A last line that has not
/// ended is left for later.
fn for_each_piece(
    mut source: impl Read,
    buffer: &mut LineBuffer,
    mut previous: Ending,
    mut visit: impl FnMut(Piece) -> ControlFlow<()>,
) -> io::Result<ControlFlow<()>> {
    let (mut held, mut chunk) = (0, FIRST_CHUNK_BYTES);
    let mut buffer = buffer.open();
    loop {
        let bytes = buffer.bytes(held + chunk);
        let end = held + source.read(&mut bytes[held..])?;
        if end == held + chunk {
            chunk = CHUNK_BYTES;
        }
        if end == held {
            return Ok(ControlFlow::Continue(()));
        }
        let mut start = 0;
        while let Some(found) = line_end(&bytes[start.max(held)..end]) {
            let last = start.max(held) + found;
            let line = Some(&bytes[start..last])
                .filter(|line| line.len() <= MAX_LINE_BYTES && previous != Ending::Unfinished);
            previous = if bytes[last] == 0 { Ending::Nul } else { Ending::Newline };
            if visit(Piece { line, length: (last + 1 - start) as u64, ending: previous }).is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
            start = last + 1;
        }
        held = end - start;
        if previous == Ending::Unfinished || held > MAX_LINE_BYTES {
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
        }
        buffer.keep(end - held..end);
    }
}

/// Calls `find` for each line in the log's first `limit` bytes, and returns its first result. An
/// oversized line is passed as none, and empty lines are skipped.
pub(in crate::agents) fn find_in_head<T>(
    path: &Path,
    limit: u64,
    find: impl Fn(Option<&[u8]>) -> Option<T>,
) -> io::Result<Option<T>> {
    let file = File::open(path)?;
    let source: Box<dyn Read> =
        if is_compressed(path) { Box::new(ZstdReader::new(file)) } else { Box::new(file) };
    let mut found = None;
    let visit = |piece: Piece| {
        let line = piece.line.map(without_padding);
        found = if line == Some(&[]) { None } else { find(line) };
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    for_each_piece(source.take(limit), &mut LineBuffer::default(), Ending::Newline, visit)
        .map(|_| found)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use repobs_fixtures::{Sandbox, claude::ClaudeLog, codex::CodexLog};

    use super::*;
    use crate::agents::source::log_files::{Decoded, Decoder};
    use crate::agents::{claude::TranscriptDecoder, codex::RolloutDecoder};

    fn read_in_pieces<D: Decoder>(
        bytes: &[u8],
        mut next_length: impl FnMut() -> usize,
    ) -> (Decoded<D>, Skipped) {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let (mut read, mut rest) = (<(Cursor, Decoded<D>)>::default(), bytes);
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(next_length().min(rest.len()));
            file.write_all(piece).unwrap();
            let (cursor, decoded) = &mut read;
            cursor
                .advance(
                    file.path(),
                    &mut decoded.handler(file.path(), None),
                    &mut LineBuffer::default(),
                    &|| false,
                )
                .unwrap();
            read = postcard::from_bytes(&postcard::to_stdvec(&read).unwrap()).unwrap();
            rest = after;
        }
        (read.1, read.0.skipped)
    }

    fn check_chunks<D: Decoder + PartialEq + std::fmt::Debug>(path: &Path) {
        let mut rng = fastrand::Rng::with_seed(3);
        for round in 0..25 {
            let mut bytes = std::fs::read(path).unwrap();
            for _ in 0..round % 5 {
                let at = rng.usize(..bytes.len() - 50);
                let junk: &[u8] = rng.choice([&b"\0\0\0"[..], b"\n", b"\"", b"\xff", b""]).unwrap();
                bytes.splice(at..at + rng.usize(..50), junk.iter().copied());
            }
            let whole = read_in_pieces::<D>(&bytes, || usize::MAX);
            assert_ne!(whole.0, Decoded::default());
            assert_eq!(read_in_pieces::<D>(&bytes, || rng.usize(1..600)), whole);
        }
    }

    #[test]
    fn readers_that_share_a_buffer_each_get_their_own_long_lines() {
        std::thread::scope(|scope| {
            for seed in 0..3 {
                scope.spawn(move || {
                    let mut rng = fastrand::Rng::with_seed(seed);
                    let line = |_| {
                        let most = rng.choice([100, 1 << 20]).unwrap();
                        format!("{}.", rng.u64(..)).repeat(rng.usize(..most) / 20).into_bytes()
                    };
                    let lines: Vec<_> = (0..20).map(line).collect();
                    let log = [lines.join(&b'\n'), vec![b'\n']].concat();
                    let mut read = Vec::new();
                    let visit = |piece: Piece| {
                        read.push(piece.line.unwrap().to_vec());
                        ControlFlow::Continue(())
                    };
                    let mut buffer = LineBuffer::shared();
                    _ = for_each_piece(&log[..], &mut buffer, Ending::Newline, visit).unwrap();
                    assert!(read == lines, "seed {seed}");
                });
            }
        });
    }

    #[test]
    fn a_log_read_in_arbitrary_chunks_equals_the_log_read_whole() {
        let sandbox = Sandbox::new();
        let claude = ClaudeLog::new(&sandbox, "/code/répo");
        claude
            .turn()
            .title("Título 🙂")
            .prompt()
            .tool_call("Bash")
            .tool_result(900)
            .turn()
            .api_error("rate_limit");
        check_chunks::<TranscriptDecoder>(&claude.path);
        let codex = CodexLog::new(&sandbox, "/code/répo");
        codex.turn().begin().call("exec_command", "{}").output(900).finish().begin().ask_approval();
        check_chunks::<RolloutDecoder>(&codex.path);
    }
}
