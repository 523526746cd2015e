//! The attention items for failed tests, and for files that a session edited from another worktree.

use super::{ItemEvidence, RawItem};
use crate::derive::sessions::SessionTable;
use crate::model::{
    AttentionKind, CheckRun, MergeState, Registration, Repository, Subject, TaskId, Tests,
    Worktree, WorktreeId, counted,
};
use crate::store::UserData;

pub(in crate::derive) fn of_tests_and_edits(
    repo: &Repository,
    sessions: &SessionTable,
) -> Vec<RawItem> {
    let of_worktree =
        |worktree| [failed_tests(repo, worktree, sessions), edited_elsewhere(worktree, sessions)];
    repo.worktrees.iter().flat_map(of_worktree).flatten().collect()
}

/// Whether a task may be ready to merge despite its failed tests: the user has dismissed the
/// failure and not just snoozed it, or the run is too old to have raised an attention item.
pub(in crate::derive) fn is_failure_excused(
    id: &WorktreeId,
    tests: Option<&Tests>,
    repo: &Registration,
    user: &UserData,
) -> bool {
    tests.and_then(Tests::failure).is_some_and(|run| {
        let dismissal = user.dismissals.get(&format!("{} {id}", AttentionKind::TestsFailed));
        is_old(run, repo)
            || dismissal
                .is_some_and(|it| it.until.is_none() && it.evidence == evidence(run).digest())
    })
}

/// Whether a run is stale and started before the repository was added. Such failures raise no item,
/// because they would fill the inbox on a first run.
fn is_old(run: &CheckRun, repo: &Registration) -> bool {
    run.is_stale && run.check.started_at < repo.registered_at
}

fn evidence(run: &CheckRun) -> ItemEvidence {
    ItemEvidence::Moment(Some(run.check.started_at))
}

fn failed_tests(
    repo: &Repository,
    worktree: &Worktree,
    sessions: &SessionTable,
) -> Option<RawItem> {
    let (id, run) = (&worktree.checkout.id, worktree.tests.as_ref()?.failure()?);
    let is_turn_open = sessions.get(&run.session).is_some_and(|row| {
        let last_end_at = row.evidence.as_ref().and_then(|evidence| evidence.last_end_at);
        row.session.is_at_work() && last_end_at < Some(run.check.started_at)
    });
    let has_landed = repo
        .task_merge(&TaskId::Worktree(id.clone()))
        .is_some_and(|it| it.state == MergeState::Merged)
        && worktree.counts().is_some_and(|counts| counts.is_clean());
    if is_turn_open || has_landed || is_old(run, &repo.registration) {
        return None;
    }
    let item = RawItem::new(
        AttentionKind::TestsFailed,
        Subject::Worktree(id.clone()),
        run.check.words(),
        evidence(run),
    );
    Some(item.at(run.check.ended_at))
}

fn edited_elsewhere(worktree: &Worktree, sessions: &SessionTable) -> Option<RawItem> {
    let edits: Vec<_> = worktree.outside_edits.iter().filter(|edit| edit.into.is_some()).collect();
    let latest = edits.iter().max_by_key(|edit| edit.at)?;
    let files =
        if let [only] = edits[..] { only.path.clone() } else { counted(edits.len(), "file") };
    let reason = match sessions
        .get(&latest.session)
        .filter(|_| edits.iter().all(|it| it.session == latest.session))
    {
        Some(row) => format!("“{}” edited {files} here from another worktree", row.session.name()),
        None => format!("Sessions in other worktrees edited {files} here"),
    };
    let (subject, at) = (Subject::Worktree(worktree.checkout.id.clone()), Some(latest.at));
    Some(
        RawItem::new(AttentionKind::EditedElsewhere, subject, reason, ItemEvidence::Moment(at))
            .at(at),
    )
}
