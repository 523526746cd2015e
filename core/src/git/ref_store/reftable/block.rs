//! Decodes a reftable block and the ref, log and index records in it.
//!
//! A block holds records with prefix-compressed keys, followed by the offsets of the records that
//! have a whole key.

use gix::ObjectId;
use gix::bstr::BString;
use gix::hash::Kind;

use super::TableError;

/// The longest key that is accepted, which is sixteen times what fits in a block of the usual size.
const KEY_BYTES: usize = 64 << 10;

/// One block of a reftable file, read into memory. It holds sorted records of a single kind.
pub(super) struct Block {
    pub kind: BlockKind,
    /// The block's records, followed by its restart offsets, which locate the records that have a
    /// whole key. A log block's body is already decompressed.
    pub body: Vec<u8>,
    /// The size of the headers before the body. The restart offsets include this size.
    pub lead: u64,
    /// Where the next block starts in the file.
    pub next: u64,
}

impl Block {
    /// Calls `visit` for every record. `key` holds the last key of the previous block on entry, and
    /// of this block on return.
    ///
    /// Ref blocks have no checksum, so damage is detected by checking the keys' order and the
    /// restart offsets.
    pub fn visit<V: Value>(
        &self,
        hash: Kind,
        key: &mut Vec<u8>,
        mut visit: impl FnMut(&[u8], Option<V>) -> Result<(), TableError>,
    ) -> Result<(), TableError> {
        if self.kind != V::BLOCK {
            return Err(TableError::Damage("a block is out of place"));
        }
        let (records, mut restarts) = self.split()?;
        let mut cursor = Cursor(records);
        let mut next_restart = Some(restarts.number(3)?);
        if next_restart != Some(self.lead) {
            return Err(TableError::Damage("a block does not start with a whole key"));
        }
        while !cursor.0.is_empty() {
            let offset = self.lead + (records.len() - cursor.0.len()) as u64;
            let (shared, sized_form) = (cursor.varint()?, cursor.varint()?);
            let suffix = cursor.take(sized_form >> 3)?;
            if next_restart == Some(offset) && shared == 0 {
                next_restart = restarts.number(3).ok();
            }
            let replaced = usize::try_from(shared).ok().and_then(|shared| key.get(shared..));
            let Some(replaced) = replaced.filter(|replaced| *replaced < suffix) else {
                return Err(TableError::Damage("its keys are out of order"));
            };
            key.truncate(key.len() - replaced.len());
            key.extend_from_slice(suffix);
            if key.len() > KEY_BYTES {
                return Err(TableError::Damage("a name is over 64 KiB long"));
            }
            visit(key, V::read((sized_form & 7) as u8, &mut cursor, hash)?)?;
        }
        match next_restart {
            None => Ok(()),
            Some(_) => Err(TableError::Damage("a restart offset names no record")),
        }
    }

    fn split(&self) -> Result<(&[u8], Cursor<'_>), TableError> {
        let split = || {
            let (rest, count) = self.body.split_last_chunk()?;
            let start = rest.len().checked_sub(3 * usize::from(u16::from_be_bytes(*count)))?;
            Some((&rest[..start], Cursor(&rest[start..])))
        };
        split().ok_or(TableError::Damage("a block is too short for its restart offsets"))
    }
}

/// The value part of a reftable record, which each kind of block encodes in its own way.
pub(super) trait Value: Sized {
    const BLOCK: BlockKind;

    /// Decodes one value. `form` is the three-bit value type that is stored with the key. None is a
    /// deletion, which hides the key in older tables.
    fn read(form: u8, cursor: &mut Cursor, hash: Kind) -> Result<Option<Self>, TableError>;
}

/// What a ref in a reftable points at: an object, or another ref by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::git) enum RefValue {
    Object(ObjectId),
    Symbolic(BString),
}

impl Value for RefValue {
    const BLOCK: BlockKind = BlockKind::Refs;

    fn read(form: u8, cursor: &mut Cursor, hash: Kind) -> Result<Option<Self>, TableError> {
        let _update = cursor.varint()?;
        Ok(match form {
            0 => None,
            1 => Some(Self::Object(cursor.id(hash)?)),
            2 => {
                let (tag, _peeled) = (cursor.id(hash)?, cursor.id(hash)?);
                Some(Self::Object(tag))
            }
            3 => Some(Self::Symbolic(cursor.text()?.into())),
            _ => return Err(TableError::Damage("a ref is of no known type")),
        })
    }
}

/// One reflog entry as a reftable stores it, without the committer's name, address and time zone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::git) struct LogValue {
    pub old: ObjectId,
    pub new: ObjectId,
    pub seconds: u64,
    pub message: BString,
}

impl Value for LogValue {
    const BLOCK: BlockKind = BlockKind::Logs;

    fn read(form: u8, cursor: &mut Cursor, hash: Kind) -> Result<Option<Self>, TableError> {
        match form {
            0 => return Ok(None),
            1 => {}
            _ => return Err(TableError::Damage("a log entry is of no known type")),
        }
        let (old, new) = (cursor.id(hash)?, cursor.id(hash)?);
        let (_name, _email) = (cursor.text()?, cursor.text()?);
        let (seconds, _zone) = (cursor.varint()?, cursor.take(2)?);
        let message = cursor.text()?;
        let message = message.strip_suffix(b"\n").unwrap_or(message).into();
        Ok(Some(Self { old, new, seconds, message }))
    }
}

/// The value of an index record: the position of the block that ends with the record's key.
pub(super) struct IndexValue(pub u64);

impl Value for IndexValue {
    const BLOCK: BlockKind = BlockKind::Index;

    fn read(form: u8, cursor: &mut Cursor, _: Kind) -> Result<Option<Self>, TableError> {
        match form {
            0 => Ok(Some(Self(cursor.varint()?))),
            _ => Err(TableError::Damage("an index record is of no known type")),
        }
    }
}

/// A cursor over the bytes that are still to be read.
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, count: u64) -> Result<&'a [u8], TableError> {
        let split = usize::try_from(count).ok().and_then(|count| self.0.split_at_checked(count));
        let (taken, rest) = split.ok_or(TableError::Damage("a record runs past its block"))?;
        self.0 = rest;
        Ok(taken)
    }

    /// A big-endian number of at most eight bytes.
    pub fn number(&mut self, bytes: u64) -> Result<u64, TableError> {
        Ok(self.take(bytes)?.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    /// Reads a variable-length integer. As in a pack's offsets, each continuation byte also adds
    /// one, so that every number has a single encoding.
    pub fn varint(&mut self) -> Result<u64, TableError> {
        let mut number = 0u64;
        loop {
            let byte = self.take(1)?[0];
            number |= u64::from(byte & 0x7f);
            if byte < 0x80 {
                return Ok(number);
            }
            let shifted = number.checked_add(1).and_then(|number| number.checked_mul(0x80));
            number = shifted.ok_or(TableError::Damage("a number is too large"))?;
        }
    }

    fn text(&mut self) -> Result<&'a [u8], TableError> {
        let length = self.varint()?;
        self.take(length)
    }

    fn id(&mut self, hash: Kind) -> Result<ObjectId, TableError> {
        Ok(ObjectId::from_bytes_or_panic(self.take(hash.len_in_bytes() as u64)?))
    }
}

/// The kind of record that a block holds: refs, reflog entries, or an index of other blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlockKind {
    Refs,
    Logs,
    Index,
}

impl BlockKind {
    pub fn of(tag: u8) -> Result<Self, TableError> {
        match tag {
            b'r' => Ok(Self::Refs),
            b'g' => Ok(Self::Logs),
            b'i' => Ok(Self::Index),
            _ => Err(TableError::Damage("a block is of no known type")),
        }
    }
}
