//! The whole state, as `status` and `watch` print it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use jiff::Timestamp;
use repobs_core as model;
use repobs_core::{Fact, RefName, Snapshot, TaskId};
use serde::Serialize;

use super::activity::{Limit, SessionActivity};
use super::{changes, text, values};

/// The top-level object that `status --json` prints, and that `watch` prints on each line.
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

/// The fields that only `watch` prints: the line's number, counted from 1, and the ids of the
/// repositories and sessions that have gone since the line before.
#[derive(Serialize)]
pub struct Sequence {
    pub version: u64,
    pub removed: Vec<String>,
}

/// The lists that every line of `watch` repeats in full.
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

/// Two worktrees that change the same paths, with the paths that would conflict if those are known.
#[derive(Serialize)]
struct Overlap<'a> {
    worktrees: [String; 2],
    paths: &'a [String],
    conflicts: Option<&'a [String]>,
}

/// One reason why a session, task, repository or agent needs the user.
#[derive(Serialize)]
struct Attention<'a> {
    kind: &'static str,
    subject: String,
    branch: Option<&'a str>,
    reason: &'a str,
    since: Timestamp,
}

/// An observed repository, with its branches, worktrees and notes.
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

/// The state of a repository's list of pull requests: when it was fetched, and whether it is
/// failing, stale or incomplete.
#[derive(Serialize)]
struct PullSource<'a> {
    error: Option<&'a str>,
    fetched_at: Option<Timestamp>,
    stale: bool,
    partial: bool,
}

/// A branch that cannot be read, with the cause.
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

/// A local or remote-tracking branch, with its upstream, merge verdict, pull request and notes.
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

/// The verdict on whether a branch is merged into the base, with its reason.
#[derive(Serialize)]
struct Merge<'a> {
    base: &'a str,
    state: &'static str,
    reason: &'a str,
    size: Option<values::ChangeSize>,
    refreshing: bool,
}

/// A branch's pull request on GitHub, with the state of its review and CI checks.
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

/// A worktree, with its status, the totals of its changes, its test state and its removal verdict.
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
    tests: Option<&'static str>,
    removal: Option<Removal<'a>>,
    annotation: Option<Annotation<'a>>,
}

/// The verdict on whether a worktree is safe to delete, with the reasons to keep it.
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
                .map(|totals| changes::Totals::of(totals, repo, &task)),
            tests: worktree.tests.as_ref().map(|tests| values::test_state(tests.state)),
            removal: worktree.removal.as_ref().map(|removal| Removal {
                verdict: values::verdict(removal.verdict),
                blockers: removal.blockers.iter().copied().map(values::blocker).collect(),
                ignored: &removal.ignored,
                doubt: removal.doubt.as_deref(),
            }),
        }
    }
}

/// An agent's session, with its worktree, state, token counts and notes.
#[derive(Serialize)]
pub struct Session<'a> {
    id: String,
    provider: &'static str,
    title: &'a str,
    cwd: Option<Cow<'a, str>>,
    worktree_id: Option<String>,
    model: Option<&'a str>,
    first_activity_at: Option<Timestamp>,
    last_activity_at: Option<Timestamp>,
    subagents: usize,
    presence: &'static str,
    state: State,
    tokens: Option<values::Tokens>,
    context: Option<values::ContextUse>,
    #[serde(flatten)]
    activity: SessionActivity<'a>,
    since_review: Option<values::Drift>,
    annotation: Annotation<'a>,
}

/// A session's state, such as running or waiting, with how it is known and how certain it is.
#[derive(Serialize)]
struct State {
    kind: &'static str,
    confidence: &'static str,
    source: &'static str,
    observed_at: Option<Timestamp>,
    reason: &'static str,
}

impl<'a> Session<'a> {
    pub fn of(session: &'a model::Session) -> Self {
        let (details, state) = (&session.details, session.state);
        Self {
            id: session.id.to_string(),
            provider: session.id.provider().id(),
            title: &details.title,
            cwd: details.cwd.as_deref().map(text),
            worktree_id: session.worktree.as_ref().map(ToString::to_string),
            model: details.model.as_deref(),
            first_activity_at: details.first_activity_at,
            last_activity_at: details.last_activity_at,
            subagents: details.subagents,
            presence: values::presence(session.presence),
            state: State {
                kind: values::state_kind(state.kind),
                confidence: values::confidence(state.confidence),
                source: values::source(state.source),
                observed_at: state.observed_at,
                reason: state.reason,
            },
            tokens: details.tokens.map(Into::into),
            context: details.context.map(Into::into),
            activity: SessionActivity::of(&session.activity),
            since_review: session.drift.map(Into::into),
            annotation: Annotation::of(&session.annotation),
        }
    }
}

/// The user's own data on a repository, task or session: a review state, an alias, tags, notes and
/// a checklist.
#[derive(Serialize)]
pub struct Annotation<'a> {
    review: &'static str,
    alias: Option<&'a str>,
    tags: &'a BTreeSet<String>,
    note: &'a str,
    kept_notes: &'a [String],
    checklist: Vec<Item<'a>>,
    updated_at: Option<Timestamp>,
}

/// One item of the user's checklist.
#[derive(Serialize)]
struct Item<'a> {
    text: &'a str,
    done: bool,
    created_at: Timestamp,
    completed_at: Option<Timestamp>,
}

impl<'a> Annotation<'a> {
    pub fn of(annotation: &'a model::Annotation) -> Self {
        let item = |item: &'a model::ChecklistItem| Item {
            text: &item.text,
            done: item.is_done(),
            created_at: item.created_at,
            completed_at: item.completed_at,
        };
        Self {
            review: values::review(annotation.review),
            alias: annotation.alias.as_deref(),
            tags: &annotation.tags,
            note: &annotation.note,
            kept_notes: &annotation.kept_notes,
            checklist: annotation.checklist.iter().map(item).collect(),
            updated_at: annotation.updated_at,
        }
    }
}

/// The notes and comments of a branch or detached worktree that has been deleted.
#[derive(Serialize)]
pub struct FormerNotes<'a> {
    id: String,
    name: &'a str,
    ended_at: Option<Timestamp>,
    annotation: Annotation<'a>,
    comments: Vec<FormerComment<'a>>,
}

/// A review comment on a task that has been deleted.
#[derive(Serialize)]
struct FormerComment<'a> {
    path: &'a str,
    text: &'a str,
    resolved: bool,
}

impl<'a> FormerNotes<'a> {
    pub fn of(former: &'a model::FormerNotes) -> Self {
        let comment = |comment: &'a model::Comment| FormerComment {
            path: &comment.path,
            text: &comment.text,
            resolved: comment.is_resolved(),
        };
        Self {
            id: former.id.to_string(),
            name: &former.name,
            ended_at: former.ended_at,
            annotation: Annotation::of(&former.annotation),
            comments: former.comments.iter().map(comment).collect(),
        }
    }
}
