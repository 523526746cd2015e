//! The health of each source as labelled lines, for the window and `repobs doctor`.

use jiff::Timestamp;
use repobs_core::*;

use crate::platform::logfile;
use crate::words;

/// A titled group of diagnostic lines, about repobs itself, one agent or one repository.
pub struct Topic {
    pub title: String,
    pub lines: Vec<Line>,
}

/// One labelled line of the diagnostics, which states a fact or a problem.
pub struct Line {
    pub label: String,
    pub text: String,
    pub is_problem: bool,
}

fn fact(label: &str, text: impl ToString) -> Line {
    Line { label: one_line(label), text: one_line(&text.to_string()), is_problem: false }
}

pub fn problem(label: &str, text: impl ToString) -> Line {
    Line { is_problem: true, ..fact(label, text) }
}

fn scanned(at: Option<Timestamp>) -> String {
    at.map_or("not yet".into(), |at| words::local_time(at, "%Y-%m-%d %H:%M:%S"))
}

pub fn topics(config: &Config, snapshot: &Snapshot, health: &Health) -> Vec<Topic> {
    let mut general = vec![
        fact("Version", env!("CARGO_PKG_VERSION")),
        fact("Data folder", config.data_dir().display()),
        fact("Log", logfile::path(config.data_dir()).display()),
        match &snapshot.watching {
            Watching::On => fact("Watcher", "watching for file events, and polling"),
            Watching::Off => fact("Watcher", "off; polling only"),
            Watching::Degraded(cause) => problem("Watcher", format!("{cause}; polling covers it")),
        },
        fact("Last scan", scanned(health.checked_at)),
    ];
    general.extend(snapshot.notices.iter().map(|notice| problem("Notice", notice)));
    let agents = snapshot
        .agents
        .iter()
        .map(|source| agent(source, health.agents.get(&source.provider), snapshot));
    let repositories = snapshot.repositories.iter().map(|repo| repository(repo, health));
    std::iter::once(Topic { title: "repobs".into(), lines: general })
        .chain(agents)
        .chain(repositories)
        .collect()
}

fn hook(snapshot: &Snapshot) -> Line {
    match snapshot.hook_reported_at {
        Some(at) => fact("Hook", format!("last reported {}", words::date_time(at))),
        None => fact("Hook", "has not reported; it is optional"),
    }
}

fn agent(source: &AgentSource, health: Option<&AgentHealth>, snapshot: &Snapshot) -> Topic {
    let mut lines: Vec<_> =
        source.roots.iter().map(|root| fact("Folder", root.display())).collect();
    if source.roots.is_empty() {
        lines.push(fact("Adapter", "turned off in Settings"));
    }
    if !source.is_used && health.is_some_and(|health| health.logs == 0) {
        lines.push(fact("Found", "no sessions"));
    } else if let Some(health) = health {
        let sessions = snapshot
            .sessions
            .iter()
            .filter(|session| session.id.provider() == source.provider)
            .count();
        let Skipped { damaged, oversized, unrecognised } = health.skipped;
        let (sessions, logs) = (counted(sessions, "session"), counted(health.logs, "log"));
        lines.extend([
            fact("Found", format!("{sessions} in {logs}, {}B", words::amount(health.bytes))),
            fact(
                "Skipped",
                format!(
                    "{damaged} damaged, {oversized} oversized, {unrecognised} unrecognised records"
                ),
            ),
            match &health.probe_error {
                Some(error) => problem("Liveness", format!("{error}; states are inferred")),
                None => fact("Liveness", "the probe passed its test"),
            },
            fact("Last scan", scanned(health.checked_at)),
        ]);
        if health.unrecognised_states > 0 {
            let files = counted(health.unrecognised_states, "live file");
            lines.push(problem(
                "Unknown state",
                format!("{files} with a status from a newer release"),
            ));
        }
    }
    lines.extend(health.and(source.provider.spec().hook.as_ref()).map(|_| hook(snapshot)));
    lines.extend(source.errors.iter().map(|error| problem("Error", error)));
    Topic { title: source.provider.name().into(), lines }
}

fn repository(repo: &Repository, health: &Health) -> Topic {
    let mut lines = vec![
        fact("Folder", repo.registration.location.path.display()),
        fact("Last scan", scanned(health.repositories.get(&repo.id).copied())),
    ];
    lines.extend(failures(repo).into_iter().map(|(what, error)| problem(&what, error)));
    Topic { title: one_line(&repo.name), lines }
}

/// Lists each part of a repository that cannot be read, as the part's name and the error.
pub fn failures(repo: &Repository) -> Vec<(String, &str)> {
    if let Some(error) = repo.refs.error() {
        return vec![("Repository".into(), error)];
    }
    let damaged = repo.refs.ready().into_iter().flat_map(|refs| &refs.damaged);
    let present = repo.worktrees.iter().filter(|worktree| !worktree.checkout.missing);
    let pulls =
        repo.pulls.as_ref().and_then(Fact::error).map(|error| ("Pull requests".into(), error));
    (damaged.map(|branch| (branch.name.short().to_owned(), branch.error.as_str())))
        .chain(repo.errors.iter().map(|error| ("Repository".into(), error.as_str())))
        .chain(present.flat_map(|worktree| {
            let errors = worktree.errors.iter().map(String::as_str);
            let errors = worktree.status.error().into_iter().chain(errors);
            errors.map(|error| (worktree.checkout.name.clone(), error))
        }))
        .chain(pulls)
        .collect()
}

/// How many repositories and agents have something that cannot be read.
pub fn failing_sources(snapshot: &Snapshot) -> usize {
    let repositories = snapshot.repositories.iter().filter(|repo| !failures(repo).is_empty());
    repositories.count() + snapshot.agents.iter().filter(|agent| !agent.errors.is_empty()).count()
}

pub fn plain_text(topics: &[Topic]) -> String {
    let topic = |topic: &Topic| {
        let line = |line: &Line| {
            format!(
                "{} {:<14}{}\n",
                if line.is_problem { " !" } else { "  " },
                format!("{} ", line.label),
                line.text
            )
        };
        format!("{}\n{}", topic.title, topic.lines.iter().map(line).collect::<String>())
    };
    topics.iter().map(topic).collect::<Vec<_>>().join("\n")
}
