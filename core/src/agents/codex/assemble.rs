//! Joins a thread's files, and its subagents' threads, into one session.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::rollout::Role;
use super::{Rollout, Titles, WriterLocks};
use crate::agents::lines::is_packed;
use crate::agents::listing::name_of;
use crate::agents::logs::Logs;
use crate::agents::reader::is_worth_following;
use crate::agents::{Evidence, Helper, Process, Release, Span, Turn, predates};
use crate::model::*;

const SUBAGENT_DEPTH: usize = 32;

/// A rewind continues a thread in a further file.
struct Thread<'a> {
    id: &'a str,
    /// Oldest first.
    files: Vec<(&'a Path, &'a Rollout)>,
    is_unreadable: bool,
}

impl<'a> Thread<'a> {
    fn rollouts(&self) -> impl DoubleEndedIterator<Item = &'a Rollout> {
        self.files.iter().map(|(_, rollout)| *rollout)
    }

    fn current(&self) -> (&'a Path, &'a Rollout) {
        self.files[self.files.len() - 1]
    }

    fn process(&self, locks: &WriterLocks) -> Process {
        let (path, rollout) = self.current();
        let is_put_away = is_packed(path)
            || path.parent().is_some_and(|folder| name_of(folder) == "archived_sessions");
        match locks.process(self.id, path, rollout.takes_locks) {
            alive @ Process::Alive { .. } => alive,
            _ if is_put_away => Process::Archived,
            other => other,
        }
    }
}

pub(super) fn sessions(
    logs: &Logs<Rollout>,
    locks: &WriterLocks,
    titles: &Titles,
    now: Timestamp,
) -> (Vec<Evidence>, Vec<PathBuf>) {
    let threads = threads(logs);
    let mut families = BTreeMap::<&str, Vec<&Thread>>::new();
    for thread in threads.values() {
        let parent = |child: &&Thread| {
            let rollout = child.current().1;
            threads.get(rollout.parent.as_deref().or(rollout.forked_from.as_deref())?)
        };
        let line: Vec<_> =
            std::iter::successors(Some(thread), parent).take(SUBAGENT_DEPTH).collect();
        let role = |thread: &Thread| thread.current().1.role;
        // A subagent whose parent's log is gone stands in for it while it is loaded.
        let is_loaded = |thread: &Thread| matches!(thread.process(locks), Process::Alive { .. });
        let orphan =
            || line.last().filter(|eldest| role(eldest) == Role::Subagent && is_loaded(eldest));
        if let Some(top) = line.iter().find(|thread| role(thread) == Role::TopLevel).or_else(orphan)
        {
            families.entry(top.id).or_default().push(thread);
        }
    }
    let (mut found, mut followed) = (Vec::new(), Vec::new());
    for (id, family) in families {
        let Some(evidence) = evidence(&threads[id], &family, locks, titles) else { continue };
        if is_worth_following(&evidence, now) {
            followed.extend(family.iter().map(|thread| thread.current().0.to_owned()));
        }
        found.push(evidence);
    }
    (found, followed)
}

fn threads(logs: &Logs<Rollout>) -> BTreeMap<&str, Thread<'_>> {
    let mut threads = BTreeMap::<&str, Thread>::new();
    for (path, log) in &logs.files {
        // While a log is being packed or unpacked, both forms exist.
        if is_packed(path) && logs.files.contains_key(&path.with_extension("")) {
            continue;
        }
        let Some((rollout, id)) = log.summary().and_then(|rollout| {
            Some((
                rollout,
                rollout.thread.as_deref().or_else(|| {
                    thread_in_name(path).filter(|_| rollout.activity.last().is_some())
                })?,
            ))
        }) else {
            continue;
        };
        let thread =
            threads.entry(id).or_insert(Thread { id, files: Vec::new(), is_unreadable: false });
        thread.is_unreadable |= log.is_unreadable();
        // The same file can be seen twice: in two roots, or while it is being archived.
        let stem = |path| name_of(path).trim_end_matches(".zst");
        match thread.files.iter_mut().find(|(known, _)| stem(known) == stem(path)) {
            Some(known) if known.1.activity.last() < rollout.activity.last() => {
                *known = (path, rollout)
            }
            Some(_) => {}
            None => thread.files.push((path, rollout)),
        }
    }
    for thread in threads.values_mut() {
        thread.files.sort_by_key(|(path, rollout)| (rollout.activity.first(), name_of(path).len()));
    }
    threads
}

/// For a log whose header is damaged.
fn thread_in_name(path: &Path) -> Option<&str> {
    const TIME: &str = "rollout-2026-01-02T03-04-05-";
    name_of(path).get(TIME.len()..)?.split(['_', '.']).next()
}

fn evidence(
    thread: &Thread,
    family: &[&Thread],
    locks: &WriterLocks,
    titles: &Titles,
) -> Option<Evidence> {
    let id = SessionId::new(Provider::Codex, thread.id)?;
    let current = thread.current().1;
    let (mut activity, mut tokens) = (Span::default(), None::<Tokens>);
    for rollout in family.iter().flat_map(|member| member.rollouts()) {
        activity.join(rollout.activity);
        if let Some(spent) = rollout.tokens {
            *tokens.get_or_insert_default() += spent;
        }
    }
    let subagents = || {
        family
            .iter()
            .filter(|member| member.current().1.role == Role::Subagent && member.id != thread.id)
    };
    let helper = |subagent: &&Thread| {
        let (rollout, process) = (subagent.current().1, subagent.process(locks));
        let turn_at = rollout.turn_times.last();
        let is_running = match process {
            Process::Alive { since } => !predates(turn_at, since),
            other => other == Process::Unknown,
        };
        let cwd = rollout.cwd.as_ref().map(PathBuf::from);
        (rollout.turn.is_open() && is_running).then_some(Helper {
            turn: rollout.turn,
            turn_at,
            cwd,
        })
    };
    let details = Details {
        title: titles.safe(thread.id, thread.rollouts()).unwrap_or_else(|| id.plain_title()),
        cwd: current.cwd.as_ref().map(PathBuf::from),
        logged_branch: current.branch.clone(),
        model: thread.rollouts().rev().find_map(|rollout| rollout.model.clone()),
        agent_version: current.release.map(Release::text),
        first_activity_at: activity.first(),
        last_activity_at: activity.last(),
        subagents: subagents().count(),
        tokens,
        context: current
            .context_tokens
            .map(|used| ContextUse { used, window: current.context_window }),
        has_log: true,
    };
    Some(Evidence {
        id,
        details: Arc::new(details),
        process: thread.process(locks),
        report: None,
        turn: if thread.is_unreadable { Turn::Unrecognised } else { current.turn },
        turn_at: current.turn_times.last(),
        helpers: subagents().filter_map(helper).collect(),
        process_folders: Vec::new(),
        has_withdrawn_title: thread
            .rollouts()
            .any(|rollout| matches!(rollout.vetted_name, Some((_, false)))),
    })
}
