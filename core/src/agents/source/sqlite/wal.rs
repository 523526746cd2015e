//! Finds the newest committed copy of each page in a write-ahead log.
//!
//! The format is described at <https://www.sqlite.org/fileformat2.html#the_write_ahead_log>.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};

use foldhash::HashMap;

const HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;
/// The first word of a write-ahead log. Its lowest bit is set if the checksums are of big-endian
/// words.
const MAGIC: u32 = 0x377f_0682;

type Checksum = [u32; 2];

/// A place in one log, just after a commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Position {
    /// The log's header, or none if there is no valid log. It changes whenever the log restarts.
    pub header: Option<[u8; HEADER_BYTES]>,
    offset: u64,
    checksum: Checksum,
}

/// An index of the committed pages in the part of a write-ahead log that has been read.
#[derive(Default)]
pub(super) struct WalIndex {
    position: Position,
    /// Where each page's content lies in the log, by the page's number.
    offsets: HashMap<u32, u64>,
    /// The size of the database at the last commit, in bytes.
    database_bytes: Option<u64>,
}

impl WalIndex {
    pub fn position(&self) -> Position {
        self.position
    }

    pub fn database_bytes(&self) -> Option<u64> {
        self.database_bytes
    }

    pub fn page_bytes(&self) -> Option<u64> {
        self.position.header.map(|header| word(&header, 2).into())
    }

    pub fn offset_of(&self, page: u32) -> Option<u64> {
        self.offsets.get(&page).copied()
    }

    /// Reads the commits that are new, and passes the number of each of their pages to `on_page`.
    pub fn update(&mut self, log: Option<&File>, mut on_page: impl FnMut(u32)) -> io::Result<()> {
        let header = log.map(read_header).transpose()?.flatten();
        if header != self.position.header {
            let checksum = header.map(|it| [word(&it, 6), word(&it, 7)]).unwrap_or_default();
            let position = Position { header, offset: HEADER_BYTES as u64, checksum };
            *self = Self { position, ..Self::default() };
        }
        let (Some(log), Some(header)) = (log, header) else { return Ok(()) };
        let mut log = BufReader::new(log);
        log.seek(SeekFrom::Start(self.position.offset))?;
        let mut frame = vec![0; FRAME_HEADER_BYTES + word(&header, 2) as usize];
        let (mut reached, mut uncommitted) = (self.position, Vec::new());
        // A frame that is left over from before a restart has other salts.
        while fill(&mut log, &mut frame)? && frame[8..16] == header[16..24] {
            let (head, content) = frame.split_at(FRAME_HEADER_BYTES);
            reached.checksum =
                summed(summed(reached.checksum, &head[..8], &header), content, &header);
            if reached.checksum != [word(head, 4), word(head, 5)] {
                break;
            }
            uncommitted.push((word(head, 0), reached.offset + FRAME_HEADER_BYTES as u64));
            reached.offset += frame.len() as u64;
            // Only the last frame of a commit says how many pages the database has.
            if let pages @ 1.. = word(head, 1) {
                uncommitted.iter().for_each(|(page, _)| on_page(*page));
                self.offsets.extend(uncommitted.drain(..));
                self.database_bytes = Some(u64::from(pages) * content.len() as u64);
                self.position = reached;
            }
        }
        Ok(())
    }
}

fn read_header(mut log: &File) -> io::Result<Option<[u8; HEADER_BYTES]>> {
    let mut header = [0; HEADER_BYTES];
    log.rewind()?;
    let is_valid = fill(&mut log, &mut header)?
        && word(&header, 0) & !1 == MAGIC
        && (512..=65_536).contains(&word(&header, 2))
        && word(&header, 2).is_power_of_two()
        && summed([0, 0], &header[..24], &header) == [word(&header, 6), word(&header, 7)];
    Ok(is_valid.then_some(header))
}

/// Fills the buffer from the file. Returns false if the file ends first.
fn fill(file: &mut impl Read, buffer: &mut [u8]) -> io::Result<bool> {
    match file.read_exact(buffer) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

fn word(bytes: &[u8], index: usize) -> u32 {
    u32::from_be_bytes(bytes.as_chunks().0[index])
}

/// Continues a checksum over more bytes, in the byte order that the log's header names.
fn summed(start: Checksum, bytes: &[u8], header: &[u8]) -> Checksum {
    let is_big_endian = word(header, 0) & 1 == 1;
    let value =
        |word| if is_big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) };
    let pairs = bytes.as_chunks::<4>().0.as_chunks::<2>().0;
    pairs.iter().fold(start, |[first, second], [one, other]| {
        let first = first.wrapping_add(value(*one)).wrapping_add(second);
        [first, second.wrapping_add(value(*other)).wrapping_add(first)]
    })
}
