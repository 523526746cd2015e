//! Joins one session's transcripts, subagent files and live files into its evidence.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::Transcript;
use super::files::{Files, Role, agent_in};
use super::ledger::Ledger;
use super::live::{LiveFile, LiveFiles};
use super::side_files::SideReader;
use super::titles::CustomTitle;
use crate::agents::edits::EditTimes;
use crate::agents::json::Json;
use crate::agents::listing::name_of;
use crate::agents::logs::{Log, LogPath, Logs};
use crate::agents::roster::Assembled;
use crate::agents::{
    Evidence, LogSource, Process, Release, Report, Subagent, Turn, predates, times,
};
use crate::model::{
    AgentProcess, ContextUse, Details, Presence, SessionActivity, SessionId, Source, Tokens,
};

const FIRST_WITH_LIVE_FILE: Release = Release(2, 1, 100);

type File<'a> = (&'a LogPath, &'a Log<Transcript>);

pub(super) struct Parts<'a> {
    id: &'a SessionId,
    own: Vec<File<'a>>,
    subagents: Vec<File<'a>>,
    journals: Vec<File<'a>>,
    all_live: &'a LiveFiles,
}

impl<'a> Parts<'a> {
    pub fn gather(
        id: &'a SessionId,
        files: &'a Files,
        logs: &'a Logs<Transcript>,
        all_live: &'a LiveFiles,
    ) -> Self {
        let [own, subagents, journals] = [Role::Own, Role::Subagent, Role::Journal].map(|role| {
            files.of(id, role).filter_map(|path| Some((path, logs.get(path)?))).collect()
        });
        Self { id, own, subagents, journals, all_live }
    }

    pub fn assemble(
        &self,
        title: CustomTitle,
        ledger: &Ledger,
        side_files: &mut SideReader,
        now: Timestamp,
    ) -> Option<Assembled> {
        let own = summaries(&self.own).max_by_key(|(_, transcript)| transcript.activity.last());
        let live = self.live().min_by_key(|file| {
            let is_alive = file.is_alive;
            (is_alive != Some(true), is_alive.is_some(), file.report.is_none(), file.report)
        });
        let is_unreadable = self.own.iter().any(|(_, log)| log.is_unreadable());
        let has_messages = own.is_some_and(|(_, transcript)| transcript.has_messages);
        if !live.is_some_and(LiveFile::is_open) && !is_unreadable && !has_messages {
            return None;
        }
        let empty = Transcript::default();
        let transcript = own.map_or(&empty, |(_, transcript)| transcript);
        let process = match live.map(|file| (file.is_alive, file.process.started_at)) {
            Some((Some(true), since)) => Process::Alive { since },
            Some((Some(false), _)) => Process::Killed(Source::Process),
            None if transcript.release >= Some(FIRST_WITH_LIVE_FILE)
                && own.is_some_and(|(path, _)| self.all_live.would_show(path)) =>
            {
                Process::NoLiveFile
            }
            Some((None, _)) | None => Process::Unknown,
        };
        let report = live.and_then(|file| Some((file.report?, file.reported_at)));
        // A subagent that was killed leaves its turn open for ever, so only a busy process has any.
        let working_subagents = match (process, report) {
            (_, Some((Report::Idle | Report::Shell, _))) => Vec::new(),
            (Process::Alive { since }, _) => self.working_subagents(transcript, since, side_files),
            _ => Vec::new(),
        };
        let open = self.live().filter(|file| file.is_open());
        let running = live.filter(|file| file.is_alive == Some(true));
        let activity = SessionActivity {
            doing: transcript.calls.doing(),
            plan: transcript.plan.progress(),
            process: running
                .map(|file| AgentProcess { pid: file.process.pid, tmux: file.tmux.clone() }),
        };
        let (logs, edited) = self.sources(own.map(|(path, _)| path), ledger);
        let mut lineage = transcript.lineage();
        if own.is_none() {
            lineage.processes.extend(self.all_live.processes_of(self.id));
        }
        let evidence = Evidence {
            id: self.id.clone(),
            details: Arc::new(self.details(transcript, title.text, live, ledger, now)),
            process,
            report,
            turn: if is_unreadable { Turn::Unrecognised } else { transcript.turn },
            turn_at: transcript.turn_times.last(),
            working_subagents,
            process_folders: open.filter_map(|file| file.cwd.as_ref().map(PathBuf::from)).collect(),
            edited_folders: match process.presence() {
                Presence::Gone => Vec::new(),
                Presence::Alive | Presence::Unknown => {
                    transcript.edits.open_folders(&edited, transcript.last_end_at)
                }
            },
            has_withdrawn_title: title.is_withdrawn,
            activity,
            asked_at: None,
            last_end_at: transcript.last_end_at,
            logs,
            lineage,
        };
        Some(Assembled { evidence, growing: self.growing(), edited })
    }

    /// Each log once, wherever else it is seen, and the files that they edited.
    fn sources(&self, own: Option<&Path>, ledger: &Ledger) -> (Vec<LogSource>, EditTimes) {
        let own = self.own.iter().find(|(path, _)| own.is_none_or(|own| own == &***path));
        let files = own.map(|file| (file, false)).into_iter();
        let files = files.chain(self.subagents.iter().map(|file| (file, true)));
        let (mut sources, mut edited, mut names) = (Vec::new(), EditTimes::new(), BTreeSet::new());
        for (&(path, log), is_subagent) in
            files.filter(|((path, _), _)| names.insert(name_of(path)))
        {
            let mut copies = Vec::new();
            if let Some(transcript) = log.summary() {
                copies = ledger.copies(path, transcript);
                // The same file under another path is no other session's.
                if !copies.is_empty() && self.is_seen_twice(path) {
                    copies.clear();
                }
                transcript.edits.add_own_to(&mut edited, &copies);
            }
            sources.push(LogSource { path: path.clone(), is_subagent, copies });
        }
        (sources, edited)
    }

    fn is_seen_twice(&self, log: &Path) -> bool {
        let files = self.own.iter().chain(&self.subagents);
        files.filter(|(path, _)| name_of(path) == name_of(log)).count() > 1
    }

    fn live(&self) -> impl Iterator<Item = &'a LiveFile> {
        self.all_live.files().filter(|file| file.session == *self.id)
    }

    fn details(
        &self,
        transcript: &Transcript,
        custom_title: Option<String>,
        live: Option<&LiveFile>,
        ledger: &Ledger,
        now: Timestamp,
    ) -> Details {
        let subagents = summaries(&self.subagents).map(|(_, subagent)| subagent);
        let activity: Vec<_> = subagents.chain([transcript]).map(|own| own.activity).collect();
        let (first_activity_at, last_activity_at) = times::activity(&activity, now);
        let mut tokens = None::<Tokens>;
        for (path, transcript) in summaries(&self.own).chain(summaries(&self.subagents)) {
            if let Some(spent) = ledger.spent(path, transcript) {
                *tokens.get_or_insert_default() += spent;
            }
        }
        // A file is seen in two folders while its session moves, or when one folder links to another.
        let names: BTreeSet<_> = self.subagents.iter().map(|(path, _)| name_of(path)).collect();
        let title = custom_title.or_else(|| transcript.generated_title.clone());
        let live_cwd = live.and_then(|file| file.cwd.as_ref());
        let release = live.and_then(|file| file.release).or(transcript.release);
        Details {
            title: title.unwrap_or_else(|| self.id.plain_title()),
            cwd: transcript.cwd.as_ref().or(live_cwd).map(PathBuf::from),
            logged_branch: transcript.branch.clone(),
            model: transcript.model.clone(),
            agent_version: release.map(Release::text),
            first_activity_at,
            last_activity_at,
            subagents: names.len() + transcript.inline_subagents,
            tokens,
            context: transcript.context_tokens.map(|used| ContextUse { used, window: None }),
            has_log: !self.own.is_empty(),
        }
    }

    fn working_subagents(
        &self,
        parent: &Transcript,
        since: Option<Timestamp>,
        side_files: &mut SideReader,
    ) -> Vec<Subagent> {
        let working_subagent = |own: &Transcript| Subagent {
            turn: Turn::Generating,
            turn_at: own.turn_times.last(),
            cwd: own.cwd.as_ref().map(PathBuf::from),
        };
        let mut working_subagents = Vec::new();
        for (path, own) in summaries(&self.subagents) {
            let looks_busy = own.turn.is_open() && own.turn_times.last() >= since;
            if looks_busy && !self.has_returned(path) && !is_marked_finished(path, own, side_files)
            {
                working_subagents.push(working_subagent(own));
            }
        }
        let has_unseen = parent.has_background_agents && parent.turn == Turn::Finished;
        if working_subagents.is_empty() && has_unseen && parent.turn_times.last() >= since {
            working_subagents.push(working_subagent(parent));
        }
        working_subagents
    }

    /// Whether a workflow has this agent's result.
    fn has_returned(&self, subagent: &Path) -> bool {
        let agent = xxh3_64(agent_in(name_of(subagent)).unwrap_or_default().as_bytes());
        summaries(&self.journals).any(|(_, journal)| journal.returned_agents.contains(&agent))
    }

    fn growing(&self) -> Vec<LogPath> {
        let is_unfinished = |(_, log): &&File| {
            log.is_unreadable() || log.summary().is_none_or(|own| own.turn != Turn::Finished)
        };
        let subagents = self.subagents.iter().filter(is_unfinished);
        let files = self.own.iter().chain(&self.journals).chain(subagents);
        files.map(|(path, _)| LogPath::clone(path)).collect()
    }
}

fn summaries<'a>(files: &[File<'a>]) -> impl Iterator<Item = (&'a Path, &'a Transcript)> {
    files.iter().filter_map(|&(path, log)| Some((&**path, log.summary()?)))
}

/// A finished subagent can be woken again, which outdates the mark.
fn is_marked_finished(log: &Path, transcript: &Transcript, side_files: &mut SideReader) -> bool {
    let Ok((bytes, written_at)) = side_files.read(log.with_extension("meta.json")) else {
        return false;
    };
    let mut is_finished = false;
    Json::record(&bytes, |json, key| is_finished |= key == b"finished" && json.is_true());
    let written_at = written_at.and_then(|at| Timestamp::try_from(at).ok());
    is_finished && !predates(written_at, transcript.turn_times.last())
}
