//! Open pull requests, as the host last reported them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Branch, HostedRepo, RefName, Refs};

/// A repository's open pull requests, as last fetched from its host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pulls {
    pub open: Vec<PullRequest>,
    /// Whether the host has more open pull requests than were fetched.
    pub is_partial: bool,
    pub fetched_at: Timestamp,
}

/// One open pull request, as its host reported it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    pub title: String,
    pub url: String,
    pub base: String,
    pub is_draft: bool,
    pub review: Option<PullReview>,
    /// The overall outcome of the pull request's CI checks. They are fetched only if a local branch
    /// belongs to the pull request.
    pub checks: Option<Checks>,
    pub(crate) head: String,
    pub(crate) head_repo: Option<HostedRepo>,
    /// How this repository's remotes spell `head_repo`, which may be with an SSH alias.
    #[serde(default)]
    pub(crate) head_spellings: Vec<HostedRepo>,
}

/// The reviewers' overall decision on a pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PullReview {
    Approved,
    ChangesRequested,
    ReviewRequired,
}

/// The outcome of a pull request's CI checks. The variants are ordered so that the worst is the
/// greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checks {
    Passing,
    Pending,
    Failing,
}

impl Pulls {
    /// The pull request whose head is this branch, in the repository that the branch is pushed to.
    pub(crate) fn of(&self, branch: &Branch, refs: &Refs) -> Option<&PullRequest> {
        let (repo, head) = published_as(branch, refs)?;
        let mut namesakes = self.open.iter().filter(|pull| pull.head == head);
        namesakes
            .find(|pull| pull.head_repo.iter().chain(&pull.head_spellings).any(|it| it == repo))
    }
}

fn published_as<'a>(branch: &'a Branch, refs: &'a Refs) -> Option<(&'a HostedRepo, &'a str)> {
    let on_remote = |name: &'a RefName| {
        let (remote, head) = refs.on_remote(name)?;
        Some((remote.hosted.as_ref()?, head))
    };
    if !branch.name.is_local() {
        return on_remote(&branch.name);
    }
    let own_name = branch.name.short();
    let upstream = branch.upstream.as_ref();
    let pushed_to = branch
        .push_remote
        .as_ref()
        .and_then(|name| refs.remotes.iter().find(|it| it.name == *name));
    let tracked_remote = upstream.and_then(|upstream| Some(refs.on_remote(&upstream.name)?.0));
    if let Some(remote) = pushed_to.filter(|remote| Some(*remote) != tracked_remote) {
        return Some((remote.hosted.as_ref()?, own_name));
    }
    // A topic branch often tracks the base it started from, yet is pushed under its own name.
    let is_a_base = |head: &str| refs.base().is_some_and(|base| base.short() == head);
    let tracked = upstream.and_then(|upstream| {
        let (repo, head) = on_remote(&upstream.name)?;
        let only_started_there = refs.is_base(&upstream.name) || is_a_base(head);
        (head == own_name || !only_started_there).then_some((repo, head))
    });
    tracked.or_else(|| Some((pushed_to.or(refs.remotes.first())?.hosted.as_ref()?, own_name)))
}
