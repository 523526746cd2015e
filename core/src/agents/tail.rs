//! Reads the whole lines that were added to a log since the last look, in bounded memory.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::lines::{Ending, Piece, for_each_piece, without_padding};
use super::packed::{Unpacked, is_packed};
use crate::model::Skipped;

const ANCHOR_BYTES: u64 = 256;
/// How many places in a damaged line are tried as the start of a whole record.
const RECOVERY_TRIES: usize = 64;

/// The running summary of one log.
pub(super) trait Fold: Default {
    type Record<'a>;

    /// The record that starts `bytes`, and what follows it.
    fn parse(bytes: &[u8]) -> Option<(Self::Record<'_>, &[u8])>;

    /// Returns whether this release knows the record's type.
    fn add(&mut self, record: Self::Record<'_>) -> bool;

    /// Takes note of a line too long to read.
    fn add_oversized(&mut self) {}

    /// Takes note of a record that could not be parsed.
    fn add_damaged(&mut self) {}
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
    /// The end of the last whole line, or of what has been passed over of an oversized one.
    pub offset: u64,
    ending: Ending,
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
            return self.read(Unpacked::new(file), buffer, &|| false);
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
        let outcome =
            for_each_piece(source, buffer, self.ending, |Piece { line, length, ending }| {
                match line {
                    Some(line) => self.add_line(line),
                    None if self.ending == Ending::Unfinished => {}
                    None => {
                        self.skipped.oversized += 1;
                        self.state.add_oversized();
                    }
                }
                let continues_run = self.ending == Ending::Nul && length == 1;
                self.skipped.damaged += usize::from(ending == Ending::Nul && !continues_run);
                (self.offset, self.ending, unchecked) =
                    (self.offset + length, ending, unchecked + length);
                if unchecked < 1 << 20 {
                    return ControlFlow::Continue(());
                }
                unchecked = 0;
                if out_of_time() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        Ok(outcome.is_continue())
    }

    fn add_line(&mut self, line: &[u8]) {
        let mut rest = without_padding(line);
        while !rest.is_empty() {
            let parsed = F::parse(rest).or_else(|| {
                self.skipped.damaged += 1;
                self.state.add_damaged();
                record_after_cut::<F>(rest)
            });
            let Some((record, after)) = parsed else { break };
            self.skipped.unrecognised += usize::from(!self.state.add(record));
            rest = without_padding(after);
        }
    }
}

/// Two writers can leave a cut record with a whole one straight after it. An object where a value
/// belongs is part of the cut record, unless it opens as the line does.
fn record_after_cut<F: Fold>(line: &[u8]) -> Option<(F::Record<'_>, &[u8])> {
    let opening = line.split_inclusive(|byte| *byte == b':').next()?;
    let starts = memchr::memmem::find_iter(line, b"{\"").filter(|start| *start > 0);
    let starts = starts
        .filter(|start| !b":,[".contains(&line[start - 1]) || line[*start..].starts_with(opening));
    let mut whole = starts.take(RECOVERY_TRIES).filter_map(|start| F::parse(&line[start..]));
    whole.find(|(_, after)| matches!(after.first(), None | Some(b'{')))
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
    use crate::agents::{claude::Transcript, codex::Rollout, logs::Summary};

    fn read_in_pieces<F: Summary>(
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

    fn check_chunks<F: Summary + PartialEq + std::fmt::Debug>(path: &Path) {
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
