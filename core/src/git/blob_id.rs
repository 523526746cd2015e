//! Computes the id that Git would give a text. It does no I/O.

use gix::hash::Kind;

use crate::model::Blob;

impl Blob {
    /// Computes the text's blob id twice, with SHA-1 and with SHA-256, since a repository can use
    /// either.
    pub fn of(text: &[u8]) -> Vec<Self> {
        [Kind::Sha1, Kind::Sha256].into_iter().filter_map(|kind| Self::with(kind, text)).collect()
    }

    /// Whether `text` has this blob's size and id.
    pub fn is(&self, text: &[u8]) -> bool {
        let kind = gix::oid::try_from_bytes(&self.id).ok().filter(|_| self.size == text.len());
        kind.and_then(|id| Self::with(id.kind(), text)).as_ref() == Some(self)
    }

    fn with(kind: Kind, text: &[u8]) -> Option<Self> {
        let id = gix::objs::compute_hash(kind, gix::objs::Kind::Blob, text).ok()?;
        Some(Self { id: id.as_bytes().to_vec(), size: text.len() })
    }
}
