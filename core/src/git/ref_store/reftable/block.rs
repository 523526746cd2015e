//! Decodes a reftable block: records with prefix-compressed keys, followed by the offsets of the
//! records that have a whole key.

use gix::hash::Kind;

use super::Fault;
use super::record::{BlockKind, Input, Value};

/// The longest key that is accepted, which is sixteen times what fits in a block of the usual size.
const KEY_BYTES: usize = 64 << 10;

pub(super) struct Block {
    pub kind: BlockKind,
    /// The records and the restart offsets, inflated.
    pub body: Vec<u8>,
    /// The size of the headers before the body, which the restart offsets count too.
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
        mut visit: impl FnMut(&[u8], Option<V>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if self.kind != V::BLOCK {
            return Err(Fault::Damage("a block is out of place"));
        }
        let (records, mut restarts) = self.split()?;
        let mut input = Input(records);
        let mut next_restart = Some(restarts.number(3)?);
        if next_restart != Some(self.lead) {
            return Err(Fault::Damage("a block does not start with a whole key"));
        }
        while !input.0.is_empty() {
            let offset = self.lead + (records.len() - input.0.len()) as u64;
            let (shared, sized_form) = (input.varint()?, input.varint()?);
            let suffix = input.take(sized_form >> 3)?;
            if next_restart == Some(offset) && shared == 0 {
                next_restart = restarts.number(3).ok();
            }
            let replaced = usize::try_from(shared).ok().and_then(|shared| key.get(shared..));
            let Some(replaced) = replaced.filter(|replaced| *replaced < suffix) else {
                return Err(Fault::Damage("its keys are out of order"));
            };
            key.truncate(key.len() - replaced.len());
            key.extend_from_slice(suffix);
            if key.len() > KEY_BYTES {
                return Err(Fault::Damage("a name is over 64 KiB long"));
            }
            visit(key, V::read((sized_form & 7) as u8, &mut input, hash)?)?;
        }
        match next_restart {
            None => Ok(()),
            Some(_) => Err(Fault::Damage("a restart offset names no record")),
        }
    }

    fn split(&self) -> Result<(&[u8], Input<'_>), Fault> {
        let split = || {
            let (rest, count) = self.body.split_last_chunk()?;
            let start = rest.len().checked_sub(3 * usize::from(u16::from_be_bytes(*count)))?;
            Some((&rest[..start], Input(&rest[start..])))
        };
        split().ok_or(Fault::Damage("a block is too short for its restart offsets"))
    }
}
