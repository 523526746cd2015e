//! A repository with its branches and worktrees.

use std::borrow::Cow;

use jiff::Timestamp;
use repobs_core::{self as model, Fact, RefName, TaskId};
use serde::Serialize;

use super::annotation::{Annotation, FormerNotes};
use super::{changes, text, values};

#[derive(Serialize)]
pub struct Repository<'a> {
    id: String,
    name: String,
    path: Cow<'a, str>,
    error: Option<&'a str>,
    errors: &'a [String],
    missing: bool,
    stale_since: Option<Timestamp>,
    base: Option<&'a str>,
    fetched_at: Option<Timestamp>,
    pull_requests: Option<PullSource<'a>>,
    branches: Vec<Branch<'a>>,
    damaged_branches: Vec<DamagedBranch<'a>>,
    worktrees: Vec<Worktree<'a>>,
    annotation: Annotation<'a>,
    former_notes: Vec<FormerNotes<'a>>,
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
    full_ref: &'a str,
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
            errors: &repo.errors,
            missing: repo.missing,
            stale_since: repo.refs.stale_since(),
            base: refs.and_then(|refs| refs.base()).map(RefName::full),
            fetched_at: refs.and_then(|refs| refs.fetched_at),
            pull_requests: repo.pulls.as_ref().map(|pulls| PullSource {
                error: pulls.error(),
                fetched_at: pulls.last_known().map(|pulls| pulls.fetched_at),
                stale: pulls.stale_since().is_some(),
                partial: pulls.last_known().is_some_and(|pulls| pulls.is_partial),
            }),
            branches: repo.branches().iter().map(|branch| Branch::of(branch, repo)).collect(),
            damaged_branches: damaged
                .map(|branch| DamagedBranch { full_ref: branch.name.full(), error: &branch.error })
                .collect(),
            worktrees: repo.worktrees.iter().map(|worktree| Worktree::of(worktree, repo)).collect(),
            annotation: Annotation::of(repo.annotation()),
            former_notes: repo.former_notes().iter().map(FormerNotes::of).collect(),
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
    full_ref: &'a str,
    kind: BranchKind,
    alias: Option<&'a String>,
    tip: &'a str,
    upstream: Option<&'a str>,
    upstream_gone: bool,
    long_lived: bool,
    ahead: Option<usize>,
    behind: Option<usize>,
    merge: Option<Merge<'a>>,
    parent: Option<&'a str>,
    pull_request: Option<PullRequest<'a>>,
    annotation: Option<Annotation<'a>>,
}

#[derive(Serialize)]
struct Merge<'a> {
    base: &'a str,
    state: &'static str,
    reason: &'a str,
    size: Option<values::ChangeSize>,
    refreshing: bool,
}

#[derive(Serialize)]
struct PullRequest<'a> {
    number: u64,
    title: &'a str,
    url: &'a str,
    base: &'a str,
    draft: bool,
    review: Option<&'static str>,
    checks: Option<&'static str>,
    fetched_at: Option<Timestamp>,
}

impl<'a> Branch<'a> {
    fn of(branch: &'a model::Branch, repo: &'a model::Repository) -> Self {
        let annotation = repo.task_annotation(&TaskId::Branch(repo.id, branch.name.clone()));
        let upstream = branch.upstream.as_ref();
        let distance = upstream.and_then(|upstream| upstream.distance);
        Self {
            full_ref: branch.name.full(),
            kind: if branch.name.is_local() {
                BranchKind::Local
            } else {
                BranchKind::RemoteTracking
            },
            alias: repo
                .registration
                .branch_aliases
                .get(&branch.name)
                .or_else(|| annotation?.alias.as_ref()),
            annotation: annotation.map(|annotation| Annotation::of(annotation)),
            tip: branch.tip.full(),
            upstream: upstream.map(|upstream| upstream.name.full()),
            upstream_gone: upstream.is_some_and(model::Upstream::is_gone),
            long_lived: branch.is_long_lived,
            ahead: distance.map(|distance| distance.ahead),
            behind: distance.map(|distance| distance.behind),
            merge: repo.merge(branch).map(|merge| Merge {
                base: merge.base.full(),
                state: values::merge_state(merge.state),
                reason: &merge.reason,
                size: merge.size.map(Into::into),
                refreshing: merge.is_refreshing(),
            }),
            parent: repo.parent(&branch.name).map(|parent| parent.branch.full()),
            pull_request: repo.pull_request(branch).map(|pull| PullRequest {
                number: pull.number,
                title: &pull.title,
                url: &pull.url,
                base: &pull.base,
                draft: pull.is_draft,
                review: pull.review.map(values::pull_review),
                checks: pull.checks.map(values::checks),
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
    branch: Option<&'a str>,
    head: Option<&'a str>,
    detached: bool,
    locked: bool,
    missing: bool,
    error: Option<&'a str>,
    errors: &'a [String],
    operation: Option<&'static str>,
    returns_to: Option<&'a str>,
    status: Option<values::Counts>,
    changes: Option<changes::Totals>,
    removal: Option<Removal<'a>>,
    annotation: Option<Annotation<'a>>,
}

#[derive(Serialize)]
struct Removal<'a> {
    verdict: &'static str,
    blockers: Vec<&'static str>,
    ignored: &'a [String],
    doubt: Option<&'a str>,
}

impl<'a> Worktree<'a> {
    fn of(worktree: &'a model::Worktree, repo: &'a model::Repository) -> Self {
        let checkout = &worktree.checkout;
        let task = TaskId::Worktree(checkout.id.clone());
        let annotation = repo.task_annotation(&task);
        Self {
            id: checkout.id.to_string(),
            path: text(&checkout.path),
            branch: checkout.branch.as_ref().map(RefName::full),
            head: checkout.head.as_ref().map(model::CommitId::full),
            detached: checkout.detached,
            locked: checkout.lock.is_some(),
            missing: checkout.missing,
            error: worktree.status.error().filter(|_| !checkout.missing),
            errors: &worktree.errors,
            operation: checkout.operation.map(values::operation),
            returns_to: checkout.returns_to.as_ref().map(RefName::full),
            annotation: annotation.map(|annotation| Annotation::of(annotation)),
            status: worktree.counts().map(Into::into),
            changes: repo
                .changes(&checkout.id)
                .map(|totals| changes::Totals::of(totals, repo.open_comments(&task))),
            removal: worktree.removal.as_ref().map(|removal| Removal {
                verdict: values::verdict(removal.verdict),
                blockers: removal.blockers.iter().copied().map(values::blocker).collect(),
                ignored: &removal.ignored,
                doubt: removal.doubt.as_deref(),
            }),
        }
    }
}
