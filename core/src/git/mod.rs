//! Reads Git repositories through gix. Each function blocks while it opens a repository, reads it
//! and closes it again.
//!
//! Every repository is opened by [`open::open`], which makes it unable to write or to start a
//! program.

#![expect(clippy::disallowed_types, reason = "gix belongs here")]

mod at_risk_work;
mod blob_id;
pub(crate) mod changes;
mod conflicts;
mod history;
mod index;
mod journal;
mod layout;
pub(crate) mod line_diff;
mod merges;
mod open;
mod outline;
mod patch;
mod plan;
mod ref_store;
mod reflog;
mod renames;
mod since_review;
pub(crate) mod stacks;
mod stamps;
pub(crate) mod status;
mod task_times;
mod trial;
pub(crate) mod writes;

pub(crate) use at_risk_work::{AtRiskReport, read_at_risk_work};
pub(crate) use conflicts::{
    ConflictMemo, ConflictRequest, MergeSide, read_conflicts, try_overlaps,
};
pub(crate) use history::base_history::read_base_history;
pub(crate) use history::tip::{read_pushed, read_work};
pub(crate) use journal::{GitJournal, JournalRequest, read_journal, read_landings};
pub(crate) use layout::{Layout, read_layout};
pub(crate) use merges::{MergeMemo, MergeRequest, Tip, read_merges};
pub use open::discover::locate;
pub(crate) use open::discover::{checkout_holding, repository_of_checkout};
pub(crate) use outline::{Outline, read_outline};
pub(crate) use plan::{Candidate, MergeConditions, PlanRequest, SharedPlanMemo, read_plan};
pub(crate) use since_review::{CurrentWork, ReviewCase, read_since_review};
pub(crate) use stamps::ObjectsStamp;
pub(crate) use status::filters::LfsMemo;
pub(crate) use status::read_status;
pub(crate) use task_times::{TaskTimes, read_task_times};

use std::borrow::Cow;

use gix::bstr::{BStr, ByteSlice};

use crate::error::JobResult;
use crate::model::{CommitId, RefName};

fn commit_id(id: impl AsRef<gix::oid>) -> CommitId {
    CommitId(id.as_ref().hex_to_buf(&mut gix::hash::Kind::hex_buf()).into())
}

fn object_id(id: &CommitId) -> JobResult<gix::ObjectId> {
    Ok(gix::ObjectId::from_hex(id.full().as_bytes())?)
}

fn object_ids<'a>(ids: impl IntoIterator<Item = &'a CommitId>) -> JobResult<Vec<gix::ObjectId>> {
    ids.into_iter().map(object_id).collect()
}

fn ref_name(name: impl AsRef<[u8]>) -> RefName {
    RefName::new(escaped_text(name.as_ref().as_bstr()))
}

/// The local branch with this short name.
fn branch_name(short: &[u8]) -> RefName {
    RefName::local(&escaped_text(short.as_bstr()))
}

fn display_path(path: &BStr) -> String {
    escaped_text(path).into_owned()
}

/// Converts a path or a name to text. Bytes that are not UTF-8 are escaped, so that different names
/// stay different.
fn escaped_text(name: &BStr) -> Cow<'_, str> {
    name.to_str().map_or_else(|_| name.escape_bytes().to_string().into(), Cow::from)
}

fn modified_at(path: &std::path::Path) -> Option<jiff::Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}
