//! Reads the whole lines that were added to a log since the last look, in bounded memory.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::model::Skipped;

const CHUNK_BYTES: usize = 128 << 10;
/// Longer lines are passed over and counted.
const LINE_BYTES: usize = 16 << 20;
const ANCHOR_BYTES: u64 = 256;
/// How many places in a damaged line are tried as the start of a whole record.
const RECOVERY_TRIES: usize = 64;

/// The running summary of one log.
pub(super) trait Fold: Default + Serialize + DeserializeOwned {
    type Record<'a>;

    /// The record that starts `bytes`, and what follows it.
    fn parse(bytes: &[u8]) -> Option<(Self::Record<'_>, &[u8])>;

    /// Returns whether this release knows the record's type.
    fn add(&mut self, record: Self::Record<'_>) -> bool;
}

/// Tells that a file may have changed. Its time is never evidence of activity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub length: u64,
    pub modified: Option<SystemTime>,
    pub created: Option<SystemTime>,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let storable =
            |time: io::Result<SystemTime>| time.ok().filter(|time| *time >= SystemTime::UNIX_EPOCH);
        Self {
            length: metadata.len(),
            modified: storable(metadata.modified()),
            created: storable(metadata.created()),
        }
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tail<F> {
    pub state: F,
    pub skipped: Skipped,
    /// The end of the last whole line.
    pub offset: u64,
    /// A digest of the file's start and of the bytes before `offset`, which shows a rewrite.
    anchor: u64,
    created: Option<SystemTime>,
}

impl<F: Fold> Tail<F> {
    /// Returns whether the end was reached before `out_of_time`.
    pub fn advance(
        &mut self,
        path: &Path,
        buffer: &mut Vec<u8>,
        out_of_time: &dyn Fn() -> bool,
    ) -> io::Result<bool> {
        let mut file = File::open(path)?;
        let created = Stamp::of(&file.metadata()?).created;
        let is_continuation = !is_packed(path) && created == self.created && self.offset > 0;
        if !is_continuation || anchor(&mut file, self.offset).ok() != Some(self.anchor) {
            *self = Self { created, ..Self::default() };
        }
        if is_packed(path) {
            return self.read(unpack(file)?, buffer, &|| false);
        }
        file.seek(SeekFrom::Start(self.offset))?;
        let is_at_end = self.read(&mut file, buffer, out_of_time)?;
        self.anchor = anchor(&mut file, self.offset)?;
        Ok(is_at_end)
    }

    fn read(
        &mut self,
        source: impl Read,
        buffer: &mut Vec<u8>,
        out_of_time: &dyn Fn() -> bool,
    ) -> io::Result<bool> {
        let mut unchecked = 0;
        let ending = for_each_line(source, buffer, |line, length| {
            match line {
                Some(line) => self.add_line(line),
                None => self.skipped.oversized += 1,
            }
            self.offset += length;
            unchecked += length;
            if unchecked < 1 << 20 {
                return ControlFlow::Continue(());
            }
            unchecked = 0;
            if out_of_time() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(ending.is_continue())
    }

    /// A crash leaves runs of NUL, and two writers leave a cut record with a whole one after it.
    fn add_line(&mut self, line: &[u8]) {
        let mut rest = without_padding(line);
        let mut is_damaged = rest.len() < line.len() && (line[0] == 0 || line[line.len() - 1] == 0);
        while !rest.is_empty() {
            let parsed = F::parse(rest).or_else(|| {
                is_damaged = true;
                let starts = memchr::memmem::find_iter(rest, b"{\"").filter(|start| *start > 0);
                let mut whole =
                    starts.take(RECOVERY_TRIES).filter_map(|start| F::parse(&rest[start..]));
                whole.find(|(_, after)| after.is_empty())
            });
            let Some((record, after)) = parsed else { break };
            self.skipped.unrecognised += usize::from(!self.state.add(record));
            rest = without_padding(after);
        }
        self.skipped.damaged += usize::from(is_damaged);
    }
}

fn without_padding(line: &[u8]) -> &[u8] {
    let is_content = |byte: &u8| *byte != 0 && !byte.is_ascii_whitespace();
    let line = &line[line.iter().position(is_content).unwrap_or(line.len())..];
    let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line);
    &line[..line.iter().rposition(is_content).map_or(0, |last| last + 1)]
}

/// Hands `visit` each line that ends in a newline, with its length; none for an oversized one.
fn for_each_line(
    mut source: impl Read,
    buffer: &mut Vec<u8>,
    mut visit: impl FnMut(Option<&[u8]>, u64) -> ControlFlow<()>,
) -> io::Result<ControlFlow<()>> {
    let (mut held, mut dropped) = (0, 0);
    loop {
        if buffer.len() < held + CHUNK_BYTES {
            buffer.resize(held + CHUNK_BYTES, 0);
        }
        let end = held + source.read(&mut buffer[held..held + CHUNK_BYTES])?;
        if end == held {
            return Ok(ControlFlow::Continue(()));
        }
        let mut start = 0;
        for newline in memchr::memchr_iter(b'\n', &buffer[held..end]).map(|found| held + found) {
            let length = std::mem::take(&mut dropped) + (newline + 1 - start) as u64;
            let line = (length <= LINE_BYTES as u64).then(|| &buffer[start..newline]);
            if visit(line, length).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            start = newline + 1;
        }
        held = end - start;
        if dropped > 0 || held > LINE_BYTES {
            dropped += std::mem::take(&mut held) as u64;
        } else if start > 0 {
            buffer.copy_within(start..end, 0);
        }
    }
}

/// The first answer that `find` gives for a line among the log's first `limit` bytes.
pub(super) fn find_in_head<T>(
    path: &Path,
    limit: u64,
    mut find: impl FnMut(&[u8]) -> Option<T>,
) -> Option<T> {
    let file = File::open(path).ok()?;
    let source: Box<dyn Read> =
        if is_packed(path) { Box::new(unpack(file).ok()?) } else { Box::new(file) };
    let mut found = None;
    let visit = |line: Option<&[u8]>, _| {
        found = line.map(without_padding).and_then(&mut find);
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    for_each_line(source.take(limit), &mut Vec::new(), visit).ok().and(found)
}

pub(super) fn is_packed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

fn unpack(file: File) -> io::Result<impl Read> {
    ruzstd::decoding::StreamingDecoder::new(io::BufReader::new(file)).map_err(io::Error::other)
}

fn anchor(file: &mut File, offset: u64) -> io::Result<u64> {
    let length = offset.min(ANCHOR_BYTES);
    let mut bytes = vec![0; 2 * length as usize];
    let (head, tail) = bytes.split_at_mut(length as usize);
    for (part, start) in [(head, 0), (tail, offset - length)] {
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(part)?;
    }
    Ok(xxhash_rust::xxh3::xxh3_64(&bytes))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use repobs_fixtures::{Sandbox, claude::ClaudeLog, codex::CodexLog};

    use super::*;
    use crate::agents::{claude::Transcript, codex::Rollout};

    fn read_in_pieces<F: Fold>(
        bytes: &[u8],
        mut next_length: impl FnMut() -> usize,
    ) -> (F, Skipped) {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let (mut tail, mut rest) = (Tail::<F>::default(), bytes);
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(next_length().min(rest.len()));
            file.write_all(piece).unwrap();
            tail.advance(file.path(), &mut Vec::new(), &|| false).unwrap();
            tail = postcard::from_bytes(&postcard::to_stdvec(&tail).unwrap()).unwrap();
            rest = after;
        }
        (tail.state, tail.skipped)
    }

    fn check_chunks<F: Fold + PartialEq + std::fmt::Debug>(path: &Path) {
        let mut rng = fastrand::Rng::with_seed(3);
        for round in 0..25 {
            let mut bytes = std::fs::read(path).unwrap();
            for _ in 0..round % 5 {
                let at = rng.usize(..bytes.len() - 50);
                let junk: &[u8] = rng.choice([&b"\0\0\0"[..], b"\n", b"\"", b"\xff", b""]).unwrap();
                bytes.splice(at..at + rng.usize(..50), junk.iter().copied());
            }
            let whole = read_in_pieces::<F>(&bytes, || usize::MAX);
            assert_ne!(whole.0, F::default());
            assert_eq!(read_in_pieces::<F>(&bytes, || rng.usize(1..600)), whole);
        }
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
        check_chunks::<Transcript>(&claude.path);
        let codex = CodexLog::new(&sandbox, "/code/répo");
        codex.turn().begin().call("exec_command", "{}").output(900).finish().begin().ask_approval();
        check_chunks::<Rollout>(&codex.path);
    }
}
