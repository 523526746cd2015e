//! Reads one reftable file: finds its sections, and searches them through their indexes.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use gix::bstr::BString;
use gix::hash::Kind;

use super::TableError;
use super::block::{Block, BlockKind, Cursor, IndexValue, Value};

/// The largest table that is read whole and then closed, so that a stack of many tables does not
/// use up file handles.
const SMALL_BYTES: u64 = 32 << 10;
/// The size of the footer beyond its copy of the header: five positions and a checksum.
const FOOTER_EXTRA: u64 = 5 * 8 + 4;
const INDEX_LEVELS: usize = 16;
/// The most memory that one search may collect from a table, which is room for two million refs.
const GATHERED_BYTES: usize = 256 << 20;

/// One open reftable file, with the positions of its ref and log sections.
pub(super) struct Table {
    bytes: Bytes,
    hash: Kind,
    header_size: u64,
    block_size: u64,
    refs: Section,
    logs: Section,
}

/// The byte ranges of a table's refs or of its logs: their data blocks, and the top level of their
/// index.
#[derive(Default)]
struct Section {
    /// The data blocks, followed by the lower levels of the index.
    data: Range<u64>,
    top_index: Range<u64>,
}

/// The source of a table's bytes: memory if the table is small, and otherwise the open file.
enum Bytes {
    Whole(Vec<u8>),
    Open(File),
}

impl Bytes {
    /// Reads a range of bytes. The caller must have checked that the range is inside the file and
    /// is no larger than a block.
    fn read(&self, range: Range<u64>) -> Result<Vec<u8>, TableError> {
        match self {
            Self::Whole(bytes) => {
                let part = bytes.get(range.start as usize..range.end as usize);
                Ok(part.ok_or(TableError::Damage("it is cut short"))?.to_vec())
            }
            Self::Open(file) => {
                let (mut file, mut part) = (file, vec![0; (range.end - range.start) as usize]);
                file.seek(SeekFrom::Start(range.start))?;
                file.read_exact(&mut part)?;
                Ok(part)
            }
        }
    }
}

impl Table {
    pub fn open(path: &Path, hash: Kind) -> Result<Self, TableError> {
        let found = path.metadata()?;
        // Opening a pipe would block forever.
        if !found.is_file() {
            return Err(TableError::Damage("it is not a file"));
        }
        let bytes = match found.len() {
            ..=SMALL_BYTES => Bytes::Whole(std::fs::read(path)?),
            _ => Bytes::Open(File::open(path)?),
        };
        Self::of(bytes, found.len(), hash)
    }

    fn of(bytes: Bytes, size: u64, hash: Kind) -> Result<Self, TableError> {
        let start = bytes.read(0..size.min(29))?;
        let (header_size, table_hash) = match start.as_slice() {
            [b'R', b'E', b'F', b'T', 1, ..] => (24, Kind::Sha1),
            [b'R', b'E', b'F', b'T', 2, ..] if start.get(24..28) == Some(b"s256") => {
                (28, Kind::Sha256)
            }
            [b'R', b'E', b'F', b'T', 2, ..] if start.get(24..28) == Some(b"sha1") => {
                (28, Kind::Sha1)
            }
            _ => return Err(TableError::Damage("it does not start as a table of version 1 or 2")),
        };
        if table_hash != hash {
            return Err(TableError::Damage("its ids are of another hash than the repository's"));
        }
        if size < 2 * header_size + FOOTER_EXTRA {
            return Err(TableError::Damage("it is cut short"));
        }
        let end = size - header_size - FOOTER_EXTRA;
        let footer = bytes.read(end..size)?;
        let mut cursor = Cursor(&footer);
        let header = cursor.take(header_size)?;
        let (ref_index, objects, object_index) =
            (cursor.number(8)?, cursor.number(8)? >> 5, cursor.number(8)?);
        let (logs, log_index) = (cursor.number(8)?, cursor.number(8)?);
        let checksum = crc32fast::hash(&footer[..footer.len() - 4]);
        if !start.starts_with(header) || cursor.number(4)? != u64::from(checksum) {
            return Err(TableError::Damage("it is cut short, or its footer does not match"));
        }

        // A position of zero means that there is no such section, unless it is the first.
        let starts = [ref_index, objects, object_index, logs, log_index];
        let from =
            |start: u64| start..starts.into_iter().filter(|next| *next > start).fold(end, u64::min);
        let optional = |start| if start == 0 { 0..0 } else { from(start) };
        let (mut refs, mut logs) = (
            Section { data: 0..0, top_index: optional(ref_index) },
            Section { data: optional(logs), top_index: optional(log_index) },
        );
        if end > header_size {
            match BlockKind::of(start[header_size as usize])? {
                BlockKind::Refs => refs.data = from(0),
                BlockKind::Logs if logs.data.is_empty() => logs.data = from(0),
                _ => return Err(TableError::Damage("a block is out of place")),
            }
        }
        let block_size = Cursor(&header[5..]).number(3)?;
        let table = Self { bytes, hash, header_size, block_size, refs, logs };
        if table.refs.data.is_empty() && table.logs.data.start == 0 && end > header_size {
            // Check the first block, or one wrong byte could make a table of refs look like one
            // that has none.
            table.block(0, table.logs.data.end)?;
        }
        Ok(table)
    }

    /// Appends to `records` the records that start at the key `from`, for as long as `is_wanted`
    /// holds.
    pub fn add_records<V: Value>(
        &self,
        from: &[u8],
        is_wanted: impl Fn(&[u8]) -> bool,
        records: &mut Vec<(BString, Option<V>)>,
    ) -> Result<(), TableError> {
        let section = if V::BLOCK == BlockKind::Logs { &self.logs } else { &self.refs };
        let (mut key, mut gathered) = (Vec::new(), 0);
        let mut position = self.block_before(section, from)?;
        let mut must_precede = position != section.data.start;
        let mut was_past = false;
        while position < section.data.end {
            let block = self.block(position, section.data.end)?;
            if block.kind == BlockKind::Index && !section.top_index.is_empty() {
                block.visit::<IndexValue>(self.hash, &mut Vec::new(), |_, _| Ok(()))?;
                break;
            }
            let (mut is_past, count) = (true, records.len());
            block.visit(self.hash, &mut key, |key, value| {
                if std::mem::take(&mut must_precede) && key >= from {
                    return Err(TableError::Damage("its index points to the wrong block"));
                }
                is_past &= key >= from && !is_wanted(key);
                if is_wanted(key) {
                    gathered += key.len() + size_of::<(BString, V)>();
                    records.push((key.into(), value));
                }
                match gathered {
                    ..=GATHERED_BYTES => Ok(()),
                    _ => Err(TableError::Damage("it unpacks to over 256 MiB")),
                }
            })?;
            // A damaged name can look like the end of the wanted keys, so one more block is read to
            // be sure.
            if std::mem::replace(&mut was_past, is_past) {
                break;
            }
            if records.len() > count && block.kind == BlockKind::Logs {
                gathered += block.body.len();
            }
            position = block.next;
        }
        Ok(())
    }

    /// The position of the last block that holds only keys before `key`, or else of the section's
    /// first block. Starting one block early lets the caller check that a damaged index skipped no
    /// record.
    fn block_before(&self, section: &Section, key: &[u8]) -> Result<u64, TableError> {
        let (mut before, mut after) = (None, None);
        let mut position = section.top_index.start;
        while position < section.top_index.end {
            let block = self.block(position, section.top_index.end)?;
            self.narrow(&block, key, &mut before, &mut after)?;
            position = block.next;
        }
        for _ in 0..INDEX_LEVELS {
            let Some(position) = before.take() else { return Ok(section.data.start) };
            if !section.data.contains(&position) {
                break;
            }
            if self.block_header(position, section.data.end)?.0 != BlockKind::Index {
                return Ok(position);
            }
            for position in [Some(position), after.take()].into_iter().flatten() {
                let block = self.block(position, section.data.end)?;
                self.narrow(&block, key, &mut before, &mut after)?;
            }
        }
        Err(TableError::Damage("its index points to the wrong block"))
    }

    /// Searches an index block for the two blocks of the level below between which `key` falls. It
    /// stores their positions in `before` and `after`.
    fn narrow(
        &self,
        index: &Block,
        key: &[u8],
        before: &mut Option<u64>,
        after: &mut Option<u64>,
    ) -> Result<(), TableError> {
        index.visit(self.hash, &mut Vec::new(), |last_key, value| {
            let position = value.map(|IndexValue(position)| position);
            if last_key < key {
                *before = position;
            } else if after.is_none() {
                *after = position;
            }
            Ok(())
        })
    }

    /// Reads a block's header. Returns the block's kind, the size of its headers, and its
    /// decompressed size including the headers.
    fn block_header(&self, position: u64, end: u64) -> Result<(BlockKind, u64, u64), TableError> {
        // The first block starts at position zero, and so includes the file's header.
        let lead = if position == 0 { self.header_size + 4 } else { 4 };
        if end.saturating_sub(position) < lead {
            return Err(TableError::Damage("a block runs past its section"));
        }
        let header = self.bytes.read(position + lead - 4..position + lead)?;
        Ok((BlockKind::of(header[0])?, lead, Cursor(&header[1..]).number(3)?))
    }

    fn block(&self, position: u64, end: u64) -> Result<Block, TableError> {
        let (kind, lead, size) = self.block_header(position, end)?;
        let body_size = size.checked_sub(lead).ok_or(TableError::Damage("a block is too short"))?;
        let start = position + lead;
        if kind == BlockKind::Logs {
            // Deflating what does not compress adds a little.
            let packed = self.bytes.read(start..end.min(start + body_size + body_size / 8 + 64))?;
            let mut body = vec![0; body_size as usize];
            return match gix::zlib::Inflate::default().once(&packed, &mut body) {
                Ok((gix::zlib::Status::StreamEnd, used, written)) if written == body.len() => {
                    Ok(Block { kind, body, lead, next: start + used as u64 })
                }
                _ => Err(TableError::Damage("a block of logs does not inflate")),
            };
        }
        if position + size > end {
            return Err(TableError::Damage("a block runs past its section"));
        }
        // Read one more byte, to tell padding from a next block that follows at once.
        let mut body = self.bytes.read(start..end.min(position + size + 1))?;
        let is_padded = body.get(body_size as usize) == Some(&0);
        body.truncate(body_size as usize);
        let next = position + if is_padded { size.max(self.block_size) } else { size };
        Ok(Block { kind, body, lead, next })
    }
}
