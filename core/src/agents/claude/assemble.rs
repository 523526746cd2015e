//! Joins transcripts, subagent files and live files into sessions, by id and never by folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::Transcript;
use super::live::{LiveFile, LiveFiles};
use crate::agents::json::{Json, Text};
use crate::agents::listing::{name_of, read_small};
use crate::agents::logs::{Log, Logs};
use crate::agents::reader::is_worth_following;
use crate::agents::{Evidence, Helper, Process, Release, Span, Turn};
use crate::model::*;

const FIRST_WITH_LIVE_FILE: Release = Release(2, 1, 100);

#[derive(Default)]
struct Parts<'a> {
    own: Vec<(&'a Path, &'a Log<Transcript>)>,
    subagents: Vec<(&'a Path, &'a Log<Transcript>)>,
    live: Vec<&'a LiveFile>,
    tokens: Option<Tokens>,
}

pub(super) fn sessions(
    logs: &mut Logs<Transcript>,
    live: &LiveFiles,
    now: Timestamp,
) -> (Vec<Evidence>, Vec<PathBuf>) {
    vet_custom_titles(logs);
    let mut sessions = BTreeMap::<SessionId, Parts>::new();
    for (path, log) in &logs.files {
        let Some((key, is_subagent)) = owner(path, &log.tail.state) else { continue };
        let Some(id) = SessionId::new(Provider::Claude, key) else { continue };
        let parts = sessions.entry(id).or_default();
        if is_subagent { &mut parts.subagents } else { &mut parts.own }.push((path, log));
    }
    for file in live.files() {
        sessions.entry(file.session.clone()).or_default().live.push(file);
    }
    count_tokens(&mut sessions);

    let (mut found, mut followed) = (Vec::new(), Vec::new());
    for (id, parts) in sessions {
        let Some(evidence) = evidence(id, &parts, live) else { continue };
        if is_worth_following(&evidence, now) {
            followed.extend(
                parts.own.iter().chain(&parts.subagents).map(|(path, _)| path.to_path_buf()),
            );
        }
        found.push(evidence);
    }
    (found, followed)
}

/// The session that a file belongs to, and whether it is a subagent's.
fn owner<'a>(path: &'a Path, transcript: &'a Transcript) -> Option<(&'a str, bool)> {
    let (stem, folder) = (name_of(path).strip_suffix(".jsonl")?, path.parent()?);
    match stem.starts_with("agent-") {
        false => Some((stem, false)),
        true if transcript.is_warmup => None,
        true if name_of(folder) == "subagents" => Some((name_of(folder.parent()?), true)),
        true => Some((transcript.session.as_deref()?, true)),
    }
}

/// A title that Claude Code made up from the prompt looks like the user's, but for this file.
fn vet_custom_titles(logs: &mut Logs<Transcript>) {
    for (path, log) in logs.files.iter_mut().filter(|(_, log)| log.tail.state.was_retitled) {
        let Ok(bytes) = read_small(&path.with_extension("").join("custom-title.json")) else {
            continue;
        };
        let (mut by, mut title) = (Text::default(), Text::default());
        let parsed = Json::record(&bytes, |json, key| match key {
            b"by" => by = json.text(),
            b"customTitle" => title = json.text(),
            _ => {}
        });
        let transcript = &mut log.tail.state;
        match by.raw() {
            b"user" if transcript.custom_title.is_none() => transcript.retitle(title),
            by if by == b"auto" || parsed.is_none() => transcript.custom_title = None,
            _ => {}
        }
    }
}

/// Older forks and resumes copy replies without a mark. Each counts for the oldest file with it.
fn count_tokens(sessions: &mut BTreeMap<SessionId, Parts>) {
    let mut files = Vec::new();
    for (session, parts) in sessions.values().enumerate() {
        let logs = parts.own.iter().chain(&parts.subagents);
        files
            .extend(logs.filter_map(|(_, log)| Some((log.summary()?, log.stamp.created, session))));
    }
    files.sort_by_key(|(transcript, created, _)| {
        (transcript.activity.first(), *created, transcript.usage.len())
    });
    let replies = files.iter().map(|(transcript, ..)| transcript.usage.len()).sum();
    let mut seen = foldhash::HashSet::with_capacity_and_hasher(replies, Default::default());
    let mut totals = vec![None; sessions.len()];
    for (transcript, _, session) in files {
        for (id, usage) in &transcript.usage {
            let total: &mut Tokens = totals[session].get_or_insert_default();
            // Small keys number the replies that have no id.
            if *id <= u64::from(u32::MAX) || seen.insert(*id) {
                *total += *usage;
            }
        }
    }
    sessions.values_mut().zip(totals).for_each(|(parts, total)| parts.tokens = total);
}

fn evidence(id: SessionId, parts: &Parts, all_live: &LiveFiles) -> Option<Evidence> {
    let summaries = parts.own.iter().filter_map(|(path, log)| Some((*path, log.summary()?)));
    let own = summaries.max_by_key(|(_, transcript)| transcript.activity.last());
    let live = parts.live.iter().min_by_key(|file| {
        (file.is_alive != Some(true), file.is_alive.is_some(), file.report.is_none(), file.report)
    });
    let is_unreadable = parts.own.iter().any(|(_, log)| log.is_unreadable());
    let is_open = live.is_some_and(|file| file.is_alive != Some(false));
    if !is_open && !is_unreadable && !own.is_some_and(|(_, transcript)| transcript.has_messages) {
        return None;
    }
    let empty = Transcript::default();
    let transcript = own.map_or(&empty, |(_, transcript)| transcript);
    let process = match live.map(|file| (file.is_alive, file.process.started_at)) {
        Some((Some(true), since)) => Process::Alive { since },
        Some((Some(false), _)) => Process::Killed(Source::Process),
        None if transcript.release >= Some(FIRST_WITH_LIVE_FILE)
            && own.is_some_and(|(path, _)| all_live.would_show(path)) =>
        {
            Process::NoLiveFile
        }
        _ => Process::Unknown,
    };

    let subagents = || parts.subagents.iter().filter_map(|(_, log)| log.summary());
    let mut activity = Span::default();
    subagents().chain([transcript]).for_each(|transcript| activity.join(transcript.activity));
    // While a session moves, its files are in two folders.
    let subagent_names: BTreeSet<_> =
        parts.subagents.iter().map(|(path, _)| name_of(path)).collect();
    let live_cwd = live.and_then(|file| file.cwd.as_ref());
    let details = Details {
        title: transcript
            .custom_title
            .clone()
            .or(transcript.generated_title.clone())
            .unwrap_or_else(|| id.plain_title()),
        cwd: transcript.cwd.as_ref().or(live_cwd).map(PathBuf::from),
        logged_branch: transcript.branch.clone(),
        model: transcript.model.clone(),
        agent_version: live.and_then(|file| file.release).or(transcript.release).map(Release::text),
        first_activity_at: activity.first(),
        last_activity_at: activity.last(),
        subagents: subagent_names.len() + transcript.inline_subagents,
        tokens: parts.tokens,
        context: transcript.context_tokens.map(|used| ContextUse { used, window: None }),
        has_log: !parts.own.is_empty(),
    };
    Some(Evidence {
        id,
        details: Arc::new(details),
        process,
        report: live.and_then(|file| Some((file.report?, file.reported_at))),
        turn: if is_unreadable { Turn::Unrecognised } else { transcript.turn },
        turn_at: transcript.turn_times.last(),
        helpers: helpers(process, transcript, subagents()),
        process_folders: (parts.live.iter().filter(|file| file.is_alive != Some(false)))
            .filter_map(|file| file.cwd.as_ref().map(PathBuf::from))
            .collect(),
        has_withdrawn_title: transcript.was_retitled && transcript.custom_title.is_none(),
    })
}

/// A killed subagent's turn stays open for ever, so only those of the running process count.
fn helpers<'a>(
    process: Process,
    parent: &Transcript,
    subagents: impl Iterator<Item = &'a Transcript>,
) -> Vec<Helper> {
    let Process::Alive { since } = process else { return Vec::new() };
    let working = subagents.filter(|own| own.turn.is_open() && own.turn_times.last() >= since);
    let helper = |own: &Transcript| Helper {
        turn: Turn::Generating,
        turn_at: own.turn_times.last(),
        cwd: own.cwd.as_ref().map(PathBuf::from),
    };
    let mut helpers: Vec<_> = working.map(helper).collect();
    if helpers.is_empty() && parent.has_background_agents && parent.turn == Turn::Finished {
        helpers.extend(Some(helper(parent)).filter(|unseen| unseen.turn_at >= since));
    }
    helpers
}
