//! How states and verdicts are put into words, the same in the window, the terminal and reports.

pub mod activity;
pub mod journal;
pub mod landing;

use std::path::Path;
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use repobs_core::*;

pub fn state(kind: StateKind) -> &'static str {
    match kind {
        StateKind::Running => "Running",
        StateKind::RunningSubagents => "Running subagents",
        StateKind::WaitingApproval => "Waiting for approval",
        StateKind::WaitingUser => "Waiting for input",
        StateKind::IdleOrTurnFinished => "Idle",
        StateKind::Ended => "Ended",
        StateKind::Unknown => "Unknown",
        StateKind::Error => "Error",
    }
}

/// For a card, where the glyph beside it says the rest.
pub fn brief_state(kind: StateKind) -> &'static str {
    match kind {
        StateKind::RunningSubagents => "Subagents",
        StateKind::WaitingApproval => "Approval",
        StateKind::WaitingUser => "Question",
        other => state(other),
    }
}

/// The state, saying so when it is only inferred.
pub fn qualified_state(observed: State) -> String {
    let doubt = if observed.confidence == Confidence::Inferred { " (inferred)" } else { "" };
    format!("{}{doubt}", state(observed.kind))
}

/// `inferred from the log`.
pub fn basis(state: State) -> String {
    let source = match state.source {
        Source::LiveFile => "the live files",
        Source::Log => "the log",
        Source::Process => "the process list",
        Source::WriterLock => "the writer lock",
        Source::Notes => return "known only from your notes".into(),
    };
    match state.confidence {
        Confidence::Direct => format!("read from {source}"),
        Confidence::Inferred => format!("inferred from {source}"),
        Confidence::Unknown => format!("cannot be told from {source}"),
    }
}

pub fn review(review: Review) -> &'static str {
    match review {
        Review::Unreviewed => "Unreviewed",
        Review::NeedsReview => "Needs review",
        Review::Reviewed => "Reviewed",
        Review::Complete => "Complete",
        Review::Flagged => "Flagged",
    }
}

/// `now`, `4m`, `3h`, `2d`.
pub fn age(at: Timestamp, now: Timestamp) -> String {
    match now.duration_since(at).as_mins() {
        ..1 => "now".into(),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..1_440 => format!("{}h", minutes / 60),
        minutes @ ..525_600 => format!("{}d", minutes / 1_440),
        minutes => format!("{}y", minutes / 525_600),
    }
}

pub fn ago(at: Timestamp, now: Timestamp) -> String {
    match age(at, now).as_str() {
        "now" => "just now".into(),
        age => format!("{age} ago"),
    }
}

static ZONE: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);

pub fn local_time(at: Timestamp, format: &str) -> String {
    at.to_zoned_datetime(ZONE.clone()).strftime(format).to_string()
}

pub fn local_date(at: Timestamp) -> jiff::civil::Date {
    ZONE.to_datetime(at).date()
}

/// Eight o'clock on the next day, or on this one in the small hours.
pub fn next_morning(now: Timestamp) -> Option<Timestamp> {
    let local = ZONE.to_datetime(now);
    let day = if local.hour() < 5 { local.date() } else { local.date().tomorrow().ok()? };
    ZONE.to_timestamp(day.at(8, 0, 0, 0)).ok()
}

pub fn date_time(at: Timestamp) -> String {
    local_time(at, "%Y-%m-%d %H:%M")
}

/// `950`, `12.3k`, `4.5M`.
pub fn amount(count: u64) -> String {
    let units = [(999_950_000, 1e9, "G"), (999_950, 1e6, "M"), (1_000, 1e3, "k")];
    match units.into_iter().find(|(from, ..)| count >= *from) {
        Some((_, size, unit)) => format!("{:.1}{unit}", count as f64 / size),
        None => count.to_string(),
    }
}

pub fn tokens(tokens: Tokens) -> String {
    let [input, output, read, written] =
        [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write].map(amount);
    format!("{input} in, {output} out, {read} cache read, {written} cache written")
}

pub fn path(path: &Path) -> String {
    one_line(&path.to_string_lossy())
}

/// For the window, where home is written `~`.
pub fn short_path(full: &Path) -> String {
    static HOME: LazyLock<Option<std::path::PathBuf>> = LazyLock::new(std::env::home_dir);
    match HOME.as_ref().and_then(|home| full.strip_prefix(home).ok()) {
        Some(rest) => path(&Path::new("~").join(rest).components().collect::<std::path::PathBuf>()),
        None => path(full),
    }
}

/// `vat-rounding` of `fix/vat-rounding`.
pub fn last_part(name: &str) -> &str {
    name.rsplit_once('/').map_or(name, |(_, last)| last)
}

/// `+26 −2`, without a side that is zero.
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

/// `↑2 ↓1`, `local` or `upstream gone`; empty when level.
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

/// `+3 ~2 ?1` for staged, unstaged and untracked.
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

fn prefixed((count, mark): (usize, &str)) -> Option<String> {
    (count > 0).then(|| format!("{mark}{count}"))
}

pub fn joined(parts: impl IntoIterator<Item = Option<String>>, separator: &str) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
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

/// The verdict on a local branch in a word or two, also when there is none yet.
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
        Some(RemovalVerdict::Safe) => "Safe to remove",
        Some(RemovalVerdict::CheckIgnored) => "Check ignored files",
        Some(RemovalVerdict::Keep) => "Keep",
    }
}

/// Why the verdict is what it is, to follow it after a colon.
pub fn removal_reason(removal: &Removal) -> String {
    const NAMED: usize = 3;
    let blocker = |blocker: &Blocker| match blocker {
        Blocker::MainWorktree => "it is the main worktree",
        Blocker::Uncommitted => "it has uncommitted changes",
        Blocker::Unmerged => "its commits are not merged",
        Blocker::Operation => "a Git operation is underway",
        Blocker::Locked => "it is locked",
        Blocker::LiveSession => "a session is open there",
        Blocker::Unknown => removal.doubt.unwrap_or("something about it is not known"),
    };
    let caveat = removal.doubt.map(|doubt| format!(", but {doubt}")).unwrap_or_default();
    match removal.verdict {
        RemovalVerdict::Keep => removal.blockers.iter().map(blocker).collect::<Vec<_>>().join("; "),
        RemovalVerdict::Safe => format!("it holds nothing that is not in the base{caveat}"),
        RemovalVerdict::CheckIgnored => {
            format!("{} would go with it{caveat}", some_of(&removal.ignored, NAMED))
        }
    }
}

/// `a, b and 3 more`.
pub fn some_of(names: &[String], most: usize) -> String {
    let named = one_line(&names[..names.len().min(most)].join(", "));
    if names.len() > most { format!("{named} and {} more", names.len() - most) } else { named }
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

/// `2 of 5`, or none without a checklist.
pub fn checklist_progress(annotation: &Annotation) -> Option<String> {
    let done = annotation.checklist.iter().filter(|item| item.is_done()).count();
    (!annotation.checklist.is_empty()).then(|| format!("{done} of {}", annotation.checklist.len()))
}

/// What an export or import held. A repository's own notes count as a task's.
pub fn exchanged(sessions: usize, tasks: usize) -> String {
    joined(
        [Some(counted(sessions, "session")), (tasks > 0).then(|| counted(tasks, "task"))],
        " and ",
    )
}

pub fn needs_you(count: usize) -> String {
    match count {
        0 => "Nothing needs you".into(),
        1 => "1 needs you".into(),
        _ => format!("{count} need you"),
    }
}

/// `2/5`, or none without a checklist.
pub fn checklist_fraction(annotation: &Annotation) -> Option<String> {
    checklist_progress(annotation).map(|progress| progress.replace(" of ", "/"))
}

pub fn imported(imported: Imported) -> String {
    let some =
        |count: usize, noun, rest| (count > 0).then(|| format!("{} {rest}", counted(count, noun)));
    let parts = [
        Some(format!("Imported {}.", exchanged(imported.sessions, imported.tasks))),
        some(
            imported.kept_both,
            "session",
            "had a different note or alias; the imported text is kept beside yours.",
        ),
        some(
            imported.tasks_kept_both,
            "task",
            "had a different note, alias or comment; the imported text is kept beside yours.",
        ),
        some(
            imported.tasks_unobserved,
            "task",
            "will show once you add the repository, or run `repobs locate` if it has moved.",
        ),
        some(imported.branch_aliases_skipped, "branch", "already had another alias, which stays."),
    ];
    joined(parts, " ")
}

/// `2 repositories · 7 worktrees · 4 running`.
pub fn totals(snapshot: &Snapshot) -> String {
    let worktrees = snapshot.repositories.iter().map(|repo| repo.worktrees.len()).sum();
    let running =
        snapshot.sessions.iter().filter(|session| session.state.kind.is_running()).count();
    format!(
        "{} · {} · {running} running",
        counted(snapshot.repositories.len(), "repository"),
        counted(worktrees, "worktree")
    )
}

/// A session's worktree by name, with its repository unless that is the same.
pub fn place(snapshot: &Snapshot, session: &Session) -> String {
    match session.worktree.as_ref().and_then(|id| snapshot.worktree(id)) {
        Some((repo, worktree)) if worktree.checkout.id.is_main() => one_line(&repo.name),
        Some((repo, worktree)) => one_line(&format!("{} / {}", repo.name, worktree.checkout.name)),
        None => "Unassigned".into(),
    }
}

/// What an attention item is about, and the repository that holds it.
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

/// Like [`subject`], but a branch without a worktree goes by its own name.
pub fn attention_subject(snapshot: &Snapshot, item: &Attention) -> (String, String) {
    let (name, repo) = subject(snapshot, &item.subject);
    (item.branch().map_or(name, |branch| one_line(branch.short())), repo)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_and_amounts_stay_short() {
        let minutes_ago = |minutes: i64| {
            age(Timestamp::from_second(-60 * minutes).unwrap(), Timestamp::UNIX_EPOCH)
        };
        assert_eq!(
            [-5, 0, 59, 60, 1_440, 600_000].map(minutes_ago),
            ["now", "now", "59m", "1h", "1d", "1y"]
        );
        assert_eq!([999, 1_000, 999_949, 999_950].map(amount), ["999", "1.0k", "999.9k", "1.0M"]);
    }
}
