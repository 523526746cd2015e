//! The only user of gix: blocking functions that open a repository, read it and drop it.
//!
//! Every repository comes from [`open::open`], which makes it unable to write or start a program.

#![expect(clippy::disallowed_types, reason = "gix belongs here")]

mod attributes;
mod base;
pub(crate) mod changes;
mod checkouts;
mod collisions;
mod discover;
mod filters;
mod format;
mod grafts;
mod history;
mod holdings;
mod index;
mod journal;
mod lineages;
mod merges;
mod open;
mod outline;
mod patch;
mod plan;
mod pulse;
mod pushed;
mod ref_store;
mod refs;
mod reftable;
mod renames;
mod since_review;
pub(crate) mod stacks;
mod stamps;
pub(crate) mod status;
mod trial;
mod upstream;
mod work;

pub(crate) use collisions::{
    ConflictMemo, ConflictRequest, Contender, read_collisions, try_overlaps,
};
pub use discover::locate;
pub(crate) use discover::{checkout_holding, repository_of_checkout};
pub(crate) use filters::LfsMemo;
pub(crate) use holdings::{Inventory, read_holdings};
pub(crate) use journal::{GitJournal, JournalRequest, read_journal};
pub(crate) use merges::{MergeMemo, MergeRequest, Tip, read_merges};
pub(crate) use outline::{Outline, read_outline};
pub(crate) use plan::{Candidate, Conditions, PlanRequest, SharedPlanMemo, read_plan};
pub(crate) use pulse::read_pulse;
pub(crate) use pushed::read_pushed;
pub(crate) use refs::{Layout, read_layout};
pub(crate) use since_review::{Present, ReviewCase, read_since_review};
pub(crate) use stamps::ObjectsStamp;
pub(crate) use status::read_status;
pub(crate) use work::read_work;

use gix::bstr::{BStr, ByteSlice};

use crate::error::Outcome;
use crate::model::{CommitId, RefName};

fn commit_id(id: impl AsRef<gix::oid>) -> CommitId {
    CommitId(id.as_ref().to_string().into())
}

fn object_id(id: &CommitId) -> Outcome<gix::ObjectId> {
    Ok(gix::ObjectId::from_hex(id.full().as_bytes())?)
}

fn object_ids<'a>(ids: impl IntoIterator<Item = &'a CommitId>) -> Outcome<Vec<gix::ObjectId>> {
    ids.into_iter().map(object_id).collect()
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
