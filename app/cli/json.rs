//! The JSON that `status` and `watch` print. Fields may be added; none is ever renamed or removed.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use jiff::Timestamp;
use repobs_core as model;
use repobs_core::{Fact, RefName, Snapshot};
use serde::Serialize;

pub fn print(out: &mut impl Write, document: &Document) -> io::Result<()> {
    serde_json::to_writer(&mut *out, document)?;
    writeln!(out)
}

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
        let overlap = |overlap: &'a model::Overlap| Overlap {
            worktrees: overlap.worktrees.each_ref().map(ToString::to_string),
            paths: &overlap.paths,
        };
        let item = |item: &'a model::Attention| Attention {
            kind: item.kind.to_string(),
            subject: item.subject.to_string(),
            reason: &item.reason,
            since: item.since,
        };
        let whole_lists = WholeLists {
            overlaps: snapshot
                .repositories
                .iter()
                .flat_map(|repo| repo.overlaps.iter())
                .map(overlap)
                .collect(),
            attention: snapshot.attention.iter().map(item).collect(),
            notices: &snapshot.notices,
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
}

#[derive(Serialize)]
struct Attention<'a> {
    kind: String,
    subject: String,
    reason: &'a str,
    since: Timestamp,
}

#[derive(Serialize)]
pub struct Repository<'a> {
    id: String,
    name: String,
    path: Cow<'a, str>,
    error: Option<&'a str>,
    missing: bool,
    stale_since: Option<Timestamp>,
    base: Option<&'a RefName>,
    fetched_at: Option<Timestamp>,
    pull_requests: Option<PullSource<'a>>,
    branches: Vec<Branch<'a>>,
    damaged_branches: Vec<DamagedBranch<'a>>,
    worktrees: Vec<Worktree<'a>>,
}

#[derive(Serialize)]
struct PullSource<'a> {
    error: Option<&'a str>,
    fetched_at: Option<Timestamp>,
    stale: bool,
    partial: bool,
}

#[derive(Serialize)]
struct DamagedBranch<'a> {
    full_ref: &'a RefName,
    error: &'a str,
}

impl<'a> Repository<'a> {
    pub fn of(repo: &'a model::Repository) -> Self {
        let refs = repo.refs.last_known();
        let damaged = refs.into_iter().flat_map(|refs| &refs.damaged);
        Self {
            id: repo.id.to_string(),
            name: repo.registration.name(),
            path: text(&repo.registration.location.path),
            error: repo.refs.error(),
            missing: repo.missing,
            stale_since: repo.refs.stale_since(),
            base: refs.and_then(|refs| refs.base()),
            fetched_at: refs.and_then(|refs| refs.fetched_at),
            pull_requests: repo.pulls.as_ref().map(|pulls| PullSource {
                error: pulls.error(),
                fetched_at: pulls.last_known().map(|pulls| pulls.fetched_at),
                stale: pulls.stale_since().is_some(),
                partial: pulls.last_known().is_some_and(|pulls| pulls.is_partial),
            }),
            branches: repo.branches().iter().map(|branch| Branch::of(branch, repo)).collect(),
            damaged_branches: damaged
                .map(|branch| DamagedBranch { full_ref: &branch.name, error: &branch.error })
                .collect(),
            worktrees: repo.worktrees.iter().map(Worktree::of).collect(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum BranchKind {
    Local,
    RemoteTracking,
}

#[derive(Serialize)]
struct Branch<'a> {
    full_ref: &'a RefName,
    kind: BranchKind,
    alias: Option<&'a String>,
    tip: &'a str,
    upstream: Option<&'a RefName>,
    upstream_gone: bool,
    ahead: Option<usize>,
    behind: Option<usize>,
    merge: Option<Merge<'a>>,
    pull_request: Option<PullRequest<'a>>,
}

#[derive(Serialize)]
struct Merge<'a> {
    base: &'a RefName,
    state: model::MergeState,
    reason: &'a str,
    size: Option<model::ChangeSize>,
}

#[derive(Serialize)]
struct PullRequest<'a> {
    number: u64,
    title: &'a str,
    url: &'a str,
    base: &'a str,
    draft: bool,
    review: Option<model::PullReview>,
    checks: Option<model::Checks>,
    fetched_at: Option<Timestamp>,
}

impl<'a> Branch<'a> {
    fn of(branch: &'a model::Branch, repo: &'a model::Repository) -> Self {
        let upstream = branch.upstream.as_ref();
        let distance = upstream.and_then(|upstream| upstream.distance);
        Self {
            full_ref: &branch.name,
            kind: if branch.name.is_local() {
                BranchKind::Local
            } else {
                BranchKind::RemoteTracking
            },
            alias: repo.registration.branch_aliases.get(&branch.name),
            tip: branch.tip.full(),
            upstream: upstream.map(|upstream| &upstream.name),
            upstream_gone: upstream.is_some_and(model::Upstream::is_gone),
            ahead: distance.map(|distance| distance.ahead),
            behind: distance.map(|distance| distance.behind),
            merge: repo.merge(branch).map(|merge| Merge {
                base: &merge.base,
                state: merge.state,
                reason: &merge.reason,
                size: merge.size,
            }),
            pull_request: repo.pull_request(branch).map(|pull| PullRequest {
                number: pull.number,
                title: &pull.title,
                url: &pull.url,
                base: &pull.base,
                draft: pull.is_draft,
                review: pull.review,
                checks: pull.checks,
                fetched_at: repo
                    .pulls
                    .as_ref()
                    .and_then(Fact::last_known)
                    .map(|pulls| pulls.fetched_at),
            }),
        }
    }
}

#[derive(Serialize)]
struct Worktree<'a> {
    id: String,
    path: Cow<'a, str>,
    branch: Option<&'a RefName>,
    head: Option<&'a str>,
    detached: bool,
    locked: bool,
    missing: bool,
    error: Option<&'a str>,
    operation: Option<model::Operation>,
    returns_to: Option<&'a RefName>,
    status: Option<model::Counts>,
    removal: Option<&'a model::Removal>,
}

impl<'a> Worktree<'a> {
    fn of(worktree: &'a model::Worktree) -> Self {
        let checkout = &worktree.checkout;
        Self {
            id: checkout.id.to_string(),
            path: text(&checkout.path),
            branch: checkout.branch.as_ref(),
            head: checkout.head.as_ref().map(model::CommitId::full),
            detached: checkout.detached,
            locked: checkout.lock.is_some(),
            missing: checkout.missing,
            error: worktree.status.error().filter(|_| !checkout.missing),
            operation: checkout.operation,
            returns_to: checkout.returns_to.as_ref(),
            status: worktree.counts(),
            removal: worktree.removal.as_ref(),
        }
    }
}

#[derive(Serialize)]
pub struct Session<'a> {
    id: String,
    provider: model::Provider,
    title: &'a str,
    cwd: Option<Cow<'a, str>>,
    worktree_id: Option<String>,
    model: Option<&'a str>,
    first_activity_at: Option<Timestamp>,
    last_activity_at: Option<Timestamp>,
    subagents: usize,
    presence: model::Presence,
    state: model::State,
    tokens: Option<model::Tokens>,
    context: Option<model::ContextUse>,
    since_review: Option<model::Drift>,
    annotation: Annotation<'a>,
}

#[derive(Serialize)]
struct Annotation<'a> {
    review: model::Review,
    alias: Option<&'a str>,
    tags: &'a BTreeSet<String>,
    note: &'a str,
    kept_notes: &'a [String],
    checklist: Vec<Item<'a>>,
    updated_at: Option<Timestamp>,
}

#[derive(Serialize)]
struct Item<'a> {
    text: &'a str,
    done: bool,
    created_at: Timestamp,
    completed_at: Option<Timestamp>,
}

impl<'a> Session<'a> {
    pub fn of(session: &'a model::Session) -> Self {
        let (details, annotation) = (&session.details, &session.annotation);
        let item = |item: &'a model::ChecklistItem| Item {
            text: &item.text,
            done: item.is_done(),
            created_at: item.created_at,
            completed_at: item.completed_at,
        };
        Self {
            id: session.id.to_string(),
            provider: session.id.provider(),
            title: &details.title,
            cwd: details.cwd.as_deref().map(text),
            worktree_id: session.worktree.as_ref().map(ToString::to_string),
            model: details.model.as_deref(),
            first_activity_at: details.first_activity_at,
            last_activity_at: details.last_activity_at,
            subagents: details.subagents,
            presence: session.presence,
            state: session.state,
            tokens: details.tokens,
            context: details.context,
            since_review: session.drift,
            annotation: Annotation {
                review: annotation.review,
                alias: annotation.alias.as_deref(),
                tags: &annotation.tags,
                note: &annotation.note,
                kept_notes: &annotation.kept_notes,
                checklist: annotation.checklist.iter().map(item).collect(),
                updated_at: annotation.updated_at,
            },
        }
    }
}

fn text(path: &Path) -> Cow<'_, str> {
    dunce::simplified(path).to_string_lossy()
}
