//! The only user of gix: blocking functions that open a repository, read it and drop it.
//!
//! Every repository comes from [`open::open`], which makes it unable to write or start a program.

#![expect(clippy::disallowed_types, reason = "gix belongs here")]

mod base;
mod checkouts;
mod filters;
mod history;
mod index;
mod merge;
mod open;
mod patch;
mod refs;
mod status;
mod upstream;
mod verdicts;

pub(crate) use filters::LfsMemo;
pub use open::locate;
pub(crate) use open::repository_of_checkout;
pub(crate) use patch::FootprintMemo;
pub(crate) use refs::{Layout, read_layout};
pub(crate) use status::read_status;
pub(crate) use verdicts::{VerdictRequest, read_verdicts};

use gix::bstr::{BStr, ByteSlice};

use crate::error::Outcome;
use crate::model::{CommitId, RefName};

fn commit_id(id: impl AsRef<gix::oid>) -> CommitId {
    CommitId(id.as_ref().to_string().into())
}

fn object_id(id: &CommitId) -> Outcome<gix::ObjectId> {
    Ok(gix::ObjectId::from_hex(id.full().as_bytes())?)
}

fn ref_name(name: impl AsRef<[u8]>) -> RefName {
    RefName::new(display_path(name.as_ref().as_bstr()))
}

/// Bytes that are not UTF-8 are escaped, so that two such names stay two.
fn display_path(path: &BStr) -> String {
    path.to_str().map_or_else(|_| path.escape_bytes().to_string(), str::to_owned)
}

fn modified_at(path: &std::path::Path) -> Option<jiff::Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}
