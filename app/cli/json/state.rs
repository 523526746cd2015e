//! The whole state, as `status` and `watch` print it.

use jiff::Timestamp;
use repobs_core::{self as model, Snapshot};
use serde::Serialize;

use super::activity::Limit;
use super::{Repository, Session, values};

#[derive(Serialize)]
pub struct Document<'a> {
    schema: u32,
    #[serde(flatten)]
    pub sequence: Option<Sequence>,
    pub repositories: Vec<Repository<'a>>,
    pub sessions: Vec<Session<'a>>,
    #[serde(flatten)]
    pub whole_lists: WholeLists<'a>,
}

#[derive(Serialize)]
pub struct Sequence {
    pub version: u64,
    pub removed: Vec<String>,
}

/// What every line of `watch` repeats in full.
#[derive(Serialize)]
pub struct WholeLists<'a> {
    overlaps: Vec<Overlap<'a>>,
    attention: Vec<Attention<'a>>,
    notices: &'a [String],
    limits: Vec<Limit<'a>>,
}

impl<'a> Document<'a> {
    pub fn whole(snapshot: &'a Snapshot) -> Self {
        Self {
            repositories: snapshot.repositories.iter().map(|repo| Repository::of(repo)).collect(),
            sessions: snapshot.sessions.iter().map(|session| Session::of(session)).collect(),
            ..Self::without_rows(snapshot)
        }
    }

    pub fn without_rows(snapshot: &'a Snapshot) -> Self {
        let overlap = |repo: &'a model::Repository, overlap: &'a model::Overlap| Overlap {
            worktrees: overlap.worktrees.each_ref().map(ToString::to_string),
            paths: &overlap.paths,
            conflicts: repo.conflicts(overlap),
        };
        let item = |item: &'a model::Attention| Attention {
            kind: values::attention_kind(item.kind),
            subject: item.subject.to_string(),
            branch: item.branch().map(model::RefName::full),
            reason: &item.reason,
            since: item.since,
        };
        let whole_lists = WholeLists {
            overlaps: snapshot
                .repositories
                .iter()
                .flat_map(|repo| repo.overlaps.iter().map(move |one| overlap(repo, one)))
                .collect(),
            attention: snapshot.attention.iter().map(item).collect(),
            notices: &snapshot.notices,
            limits: snapshot.limits.iter().map(Limit::of).collect(),
        };
        Self {
            schema: 1,
            sequence: None,
            repositories: Vec::new(),
            sessions: Vec::new(),
            whole_lists,
        }
    }
}

#[derive(Serialize)]
struct Overlap<'a> {
    worktrees: [String; 2],
    paths: &'a [String],
    conflicts: Option<&'a [String]>,
}

#[derive(Serialize)]
struct Attention<'a> {
    kind: &'static str,
    subject: String,
    branch: Option<&'a str>,
    reason: &'a str,
    since: Timestamp,
}
