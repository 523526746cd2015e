//! Totals, and the names of things that only the whole snapshot can give.

use repobs_core::*;

pub fn needs_you(count: usize) -> String {
    match count {
        0 => "Nothing needs you".into(),
        1 => "1 needs you".into(),
        _ => format!("{count} need you"),
    }
}

/// Sums up a snapshot, as in `2 repositories · 7 worktrees · 4 running`.
pub fn totals(snapshot: &Snapshot) -> String {
    let running = snapshot.sessions.iter().filter(|session| session.state.kind.is_running());
    totals_with_running(snapshot, running.count())
}

/// Sums up a snapshot as [`totals`] does, for a caller that already knows how many sessions are
/// running.
pub fn totals_with_running(snapshot: &Snapshot, running: usize) -> String {
    let worktrees = snapshot.repositories.iter().map(|repo| repo.worktrees.len()).sum();
    format!(
        "{} · {} · {running} running",
        counted(snapshot.repositories.len(), "repository"),
        counted(worktrees, "worktree")
    )
}

/// Names where a session works, as `repository / worktree`, or by the repository alone for the main
/// worktree.
pub fn place(snapshot: &Snapshot, session: &Session) -> String {
    match session.worktree.as_ref().and_then(|id| snapshot.worktree(id)) {
        Some((repo, worktree)) if worktree.checkout.id.is_main() => one_line(&repo.name),
        Some((repo, worktree)) => one_line(&format!("{} / {}", repo.name, worktree.checkout.name)),
        None => "Outside your repositories".into(),
    }
}

/// Returns the name of what an attention item is about, and the name of its repository, which is
/// empty if it has none.
pub fn subject(snapshot: &Snapshot, subject: &Subject) -> (String, String) {
    let repo_name = |id: Option<RepoId>| {
        id.and_then(|id| snapshot.repository(id))
            .map(|repo| one_line(&repo.name))
            .unwrap_or_default()
    };
    let (name, repo) = match subject {
        Subject::Repository(id) => (Some(repo_name(Some(*id))), Some(*id)),
        Subject::Worktree(id) => (
            snapshot.worktree(id).map(|(_, worktree)| worktree.checkout.name.clone()),
            Some(id.repo),
        ),
        Subject::Agent(provider) => (Some(format!("{} logs", provider.name())), None),
        Subject::Session(id) => {
            let session = snapshot.session(id);
            (
                session.map(|session| session.name().to_owned()),
                session.and_then(|session| Some(session.worktree.as_ref()?.repo)),
            )
        }
    };
    (one_line(&name.unwrap_or_else(|| subject.to_string())), repo_name(repo))
}

/// Returns the names of an attention item's subject and repository, as [`subject`] does, except
/// that an item about a branch without a worktree gets the branch's name.
pub fn attention_subject(snapshot: &Snapshot, item: &Attention) -> (String, String) {
    let (name, repo) = subject(snapshot, &item.subject);
    (item.branch().map_or(name, |branch| one_line(branch.short())), repo)
}
