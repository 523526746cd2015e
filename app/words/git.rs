//! Words for branches, worktrees, verdicts and pull requests.

use repobs_core::*;

use super::text::{joined, prefixed, some_of};

/// Writes counts of lines as `+26 −2`, without a side that is zero.
pub fn lines(added: usize, deleted: usize) -> String {
    match joined([(added, "+"), (deleted, "−")].map(prefixed), " ") {
        none if none.is_empty() => "±0".into(),
        some => some,
    }
}

pub fn branch_name(repo: &Repository, name: &RefName) -> String {
    one_line(repo.task_name(&TaskId::Branch(repo.id, name.clone())))
}

/// The branch that a worktree is on, or where it is detached.
pub fn checked_out(checkout: &Checkout) -> String {
    match (checkout.home_branch(), &checkout.head) {
        (Some(branch), _) => one_line(branch.short()),
        (None, Some(head)) => format!("detached at {}", head.short()),
        (None, None) => "unknown".into(),
    }
}

/// Compares a branch with its upstream: `↑2 ↓1`, `local`, `upstream gone`, or nothing when level.
pub fn tracking(branch: &Branch) -> String {
    let Some(upstream) = &branch.upstream else {
        return if branch.name.is_local() { "local" } else { "" }.into();
    };
    match upstream.distance {
        Some(Distance { ahead, behind }) => {
            joined([(ahead, "↑"), (behind, "↓")].map(prefixed), " ")
        }
        None if upstream.is_gone() => "upstream gone".into(),
        None => "distance unknown".into(),
    }
}

/// Writes the counts of a worktree's staged, unstaged, untracked and unverified files, as in
/// `+3 ~2 ?1 ≈1`.
pub fn short_counts(counts: Counts) -> String {
    joined(
        [
            (counts.staged, "+"),
            (counts.unstaged, "~"),
            (counts.untracked, "?"),
            (counts.unverified, "≈"),
        ]
        .map(prefixed),
        " ",
    )
}

pub fn status(worktree: &Worktree) -> String {
    let checkout = &worktree.checkout;
    let changes = match &worktree.status {
        _ if checkout.missing => "missing".into(),
        Fact::Pending => "reading".into(),
        Fact::Failed { error, .. } => format!("unreadable: {error}"),
        Fact::Ready(status) if status.counts.is_clean() => "clean".into(),
        Fact::Ready(status) => {
            let kinds = <ChangeKind as strum::VariantArray>::VARIANTS.iter();
            let part = |kind: &ChangeKind| {
                Some(status.counts.of(*kind))
                    .filter(|count| *count > 0)
                    .map(|count| format!("{count} {kind}").to_lowercase())
            };
            joined(kinds.map(part), ", ")
        }
    };
    let operation = checkout.operation.map(|operation| operation.words().into());
    joined([operation, Some(changes), checkout.lock.as_ref().map(|_| "locked".into())], ", ")
}

pub fn merge_state(state: MergeState) -> &'static str {
    match state {
        MergeState::Base => "Base",
        MergeState::NoCommits => "No commits yet",
        MergeState::Merged => "Merged",
        MergeState::Unmerged => "Unmerged",
        MergeState::Conflicts => "Would conflict",
        MergeState::Unknown => "Unknown",
    }
}

/// Gives a local branch's merge verdict in a word or two, or says why there is none yet.
pub fn merge_of(repo: &Repository, branch: &Branch) -> &'static str {
    match (repo.merge(branch), repo.refs.ready()) {
        (Some(merge), _) => merge_state(merge.state),
        _ if !branch.name.is_local() => "",
        (None, None) => "Unknown",
        (None, Some(refs)) if refs.base().is_none() => "No base",
        (None, Some(_)) => "Pending",
    }
}

pub fn size(size: ChangeSize) -> String {
    let (commits, files) = (counted(size.commits, "commit"), counted(size.files, "file"));
    format!("{commits}, {files}, +{} −{}", size.insertions, size.deletions)
}

pub fn merge(merge: &Merge) -> String {
    let size = merge.size.filter(|size| size.commits > 0).map(|own| format!(" ({})", size(own)));
    let age = if merge.is_refreshing() { " (refreshing)" } else { "" };
    format!("{}{}{age}", merge.reason, size.unwrap_or_default())
}

pub fn removal_verdict(removal: Option<&Removal>) -> &'static str {
    match removal.map(|removal| removal.verdict) {
        None => "Pending",
        Some(RemovalVerdict::Safe) => "Safe to delete",
        Some(RemovalVerdict::CheckIgnored) => "Check ignored files",
        Some(RemovalVerdict::Keep) => "Keep",
    }
}

/// The reason for a removal verdict, which is shown after the verdict.
pub fn removal_reason(removal: &Removal) -> String {
    const NAMED: usize = 3;
    let blocker = |blocker: &Blocker| match blocker {
        Blocker::MainWorktree => "it is the main worktree",
        Blocker::Uncommitted => "it has uncommitted changes",
        Blocker::Unmerged => "its commits are not merged",
        Blocker::Operation => "a Git operation is underway",
        Blocker::Locked => "it is locked",
        Blocker::LiveSession => "a session is open there",
        Blocker::Unknown => removal.doubt.as_deref().unwrap_or("something about it is not known"),
    };
    let caveat = removal.doubt.as_ref().map(|doubt| format!(", but {doubt}")).unwrap_or_default();
    match removal.verdict {
        RemovalVerdict::Keep => removal.blockers.iter().map(blocker).collect::<Vec<_>>().join("; "),
        RemovalVerdict::Safe => format!("it holds nothing that is not in the base{caveat}"),
        RemovalVerdict::CheckIgnored => {
            format!("Deletes {}{caveat}", some_of(&removal.ignored, NAMED))
        }
    }
}

/// The reason why a task cannot be removed, worded to follow its name and a colon.
pub fn unremovable(why: &Unremovable) -> String {
    match why {
        Unremovable::Gone => "it is gone".into(),
        Unremovable::Worktree(removal) => removal_reason(removal),
        Unremovable::Unmerged(reason) => format!("it is not merged. {reason}"),
        Unremovable::CheckedOut(path) => format!("it is checked out in {}", path.display()),
        Unremovable::Unknown(cause) => format!("it cannot be judged. {cause}"),
    }
}

pub fn pull_request(pull: &PullRequest) -> String {
    format!("PR #{} → {}", pull.number, pull.base)
}

pub fn pull_review(review: Option<PullReview>) -> &'static str {
    match review {
        Some(PullReview::Approved) => "Approved",
        Some(PullReview::ChangesRequested) => "Changes requested",
        Some(PullReview::ReviewRequired) => "Review required",
        None => "No decision",
    }
}

pub fn checks(checks: Option<Checks>) -> &'static str {
    match checks {
        Some(Checks::Passing) => "Passing",
        Some(Checks::Pending) => "Pending",
        Some(Checks::Failing) => "Failing",
        None => "None known",
    }
}
