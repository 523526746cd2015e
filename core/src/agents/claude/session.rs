//! Joins a Claude Code session's transcripts, subagents and live files into its evidence.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::files::{Role, SessionFiles, SideFileReader, subagent_id_in};
use super::live::{LiveFile, LiveFiles};
use super::titles::CustomTitle;
use super::usage_dedup::UsageDedup;
use super::{Transcript, TranscriptDecoder, Transcripts};
use crate::agents::reducer::{Summary, activity_span};
use crate::agents::session_index::Assembled;
use crate::agents::source::LogPath;
use crate::agents::source::files::name_of;
use crate::agents::source::json::Json;
use crate::agents::source::log_files::LogFile;
use crate::agents::{LogId, Process, Report, SessionLog, Subagent, Turn, Version, predates};
use crate::model::{AgentProcess, Details, SessionId, Source, Tokens};

/// The first version of Claude Code in which every running process keeps a live file.
const FIRST_WITH_LIVE_FILE: Version = Version(2, 1, 100);

type File<'a> = (&'a LogPath, &'a LogFile<TranscriptDecoder>);

/// All the files that belong to one session.
pub(super) struct SessionParts<'a> {
    id: &'a SessionId,
    /// The session's own transcript. There are several while the session is being moved, or if two
    /// of the agent's folders hold it.
    own: Vec<File<'a>>,
    subagents: Vec<File<'a>>,
    journals: Vec<File<'a>>,
    all_live: &'a LiveFiles,
}

impl<'a> SessionParts<'a> {
    pub fn gather(
        id: &'a SessionId,
        files: &'a SessionFiles,
        logs: &'a Transcripts,
        all_live: &'a LiveFiles,
    ) -> Self {
        let [own, subagents, journals] = [Role::Own, Role::Subagent, Role::Journal].map(|role| {
            files.of(id, role).filter_map(|path| Some((path, logs.get(path)?))).collect()
        });
        Self { id, own, subagents, journals, all_live }
    }

    /// Builds the session. Returns none if it has no messages and no process has it open.
    pub fn assemble(
        &self,
        title: CustomTitle,
        dedup: &UsageDedup,
        side_files: &mut SideFileReader,
        now: Timestamp,
    ) -> Option<Assembled> {
        let own = transcripts(&self.own).max_by_key(|(_, own)| own.summary.activity.last());
        // With several processes, one that is alive goes first, and then the most urgent report.
        let live = self.live_files().min_by_key(|file| {
            let is_alive = file.is_alive;
            (is_alive != Some(true), is_alive.is_some(), file.report.is_none(), file.report)
        });
        let is_unreadable = self.own.iter().any(|(_, log)| log.is_unreadable());
        let has_messages = own.is_some_and(|(_, own)| own.decoder.has_messages);
        if !live.is_some_and(LiveFile::is_open) && !is_unreadable && !has_messages {
            return None;
        }
        let empty = Transcript::default();
        let transcript = own.map_or(&empty, |(_, transcript)| transcript);
        let process = self.process(live, own);

        let details = self.details(transcript, title.text, live, dedup, now);
        let mut evidence = transcript.summary.evidence(self.id, details, process);
        if is_unreadable {
            evidence.turn = Turn::Unrecognised;
        }
        evidence.has_withdrawn_title = title.is_withdrawn;
        evidence.report = live.and_then(|file| Some((file.report?, file.reported_at)));
        // A killed subagent leaves its turn open for ever, so only a busy process can have any.
        let is_idle = matches!(evidence.report, Some((Report::Idle | Report::Shell, _)));
        if !is_idle && let Process::Alive { since } = process {
            evidence.working_subagents = self.working_subagents(transcript, since, side_files);
        }
        let open = self.live_files().filter(|file| file.is_open());
        evidence.process_folders =
            open.filter_map(|file| file.cwd.as_ref().map(PathBuf::from)).collect();
        evidence.activity.process = live
            .filter(|file| file.is_alive == Some(true))
            .map(|file| AgentProcess { pid: file.process.pid, tmux: file.tmux.clone() });
        evidence.continuation = transcript.decoder.continuation();
        if own.is_none() {
            evidence.continuation.processes.extend(self.all_live.processes_of(self.id));
        }
        let logs = self.logs(own.map(|(path, _)| path), dedup);
        Some(Assembled::new(evidence, &transcript.summary, logs, self.growing()))
    }

    fn process(&self, live: Option<&LiveFile>, own: Option<(&Path, &Transcript)>) -> Process {
        if let Some(file) = live {
            return match file.is_alive {
                Some(true) => Process::Alive { since: file.process.started_at },
                Some(false) => Process::Killed(Source::Process),
                None => Process::Unknown,
            };
        }
        let would_have_live_file = own.is_some_and(|(path, own)| {
            own.summary.version >= Some(FIRST_WITH_LIVE_FILE) && self.all_live.covers(path)
        });
        if would_have_live_file { Process::NoLiveFile } else { Process::Unknown }
    }

    /// Lists the session's logs, each once even if it is seen in several folders.
    fn logs(
        &self,
        own: Option<&Path>,
        dedup: &UsageDedup,
    ) -> Vec<(SessionLog, Option<&'a Summary>)> {
        let own = self.own.iter().find(|(path, _)| own.is_none_or(|own| own == &***path));
        let files = own.map(|file| (file, false)).into_iter();
        let files = files.chain(self.subagents.iter().map(|file| (file, true)));
        let (mut logs, mut names) = (Vec::new(), BTreeSet::new());
        for (&(path, log), is_subagent) in files {
            if !names.insert(name_of(path)) {
                continue;
            }
            let transcript = log.decoded();
            let mut copies =
                transcript.map(|own| dedup.own_usage(path, own).copies).unwrap_or_default();
            // Replies that are shared with the same file under another path are not copies.
            if !copies.is_empty() && self.is_seen_twice(path) {
                copies.clear();
            }
            let log = SessionLog { id: LogId::of_file(path.clone()), is_subagent, copies };
            logs.push((log, transcript.map(|own| &own.summary)));
        }
        logs
    }

    fn is_seen_twice(&self, log: &Path) -> bool {
        let files = self.own.iter().chain(&self.subagents);
        files.filter(|(path, _)| name_of(path) == name_of(log)).count() > 1
    }

    fn live_files(&self) -> impl Iterator<Item = &'a LiveFile> {
        self.all_live.files().filter(|file| file.session == *self.id)
    }

    fn details(
        &self,
        transcript: &Transcript,
        custom_title: Option<String>,
        live: Option<&LiveFile>,
        dedup: &UsageDedup,
        now: Timestamp,
    ) -> Details {
        let subagents = transcripts(&self.subagents).map(|(_, subagent)| subagent);
        let activity: Vec<_> =
            subagents.chain([transcript]).map(|own| own.summary.activity).collect();
        let (first_activity_at, last_activity_at) = activity_span(&activity, now);
        let mut tokens = None::<Tokens>;
        for (path, transcript) in transcripts(&self.own).chain(transcripts(&self.subagents)) {
            if let Some(spent) = dedup.own_usage(path, transcript).tokens {
                *tokens.get_or_insert_default() += spent;
            }
        }
        // A file is seen in two folders while its session moves, or if one folder links to another.
        let names: BTreeSet<_> = self.subagents.iter().map(|(path, _)| name_of(path)).collect();
        let title = custom_title.or_else(|| transcript.decoder.generated_title.clone());
        let logged = transcript.summary.details(self.id, now);
        Details {
            title: title.unwrap_or(logged.title),
            cwd: logged.cwd.or_else(|| live?.cwd.as_ref().map(PathBuf::from)),
            agent_version: live
                .and_then(|file| file.version)
                .map(Version::text)
                .or(logged.agent_version),
            first_activity_at,
            last_activity_at,
            subagents: names.len() + transcript.decoder.inline_subagents,
            tokens,
            has_log: !self.own.is_empty(),
            ..logged
        }
    }

    /// Lists the subagents that are at work. `since` is when the session's present process took it
    /// over.
    fn working_subagents(
        &self,
        parent: &Transcript,
        since: Option<Timestamp>,
        side_files: &mut SideFileReader,
    ) -> Vec<Subagent> {
        let subagent = |summary: &Summary| Subagent {
            turn: Turn::Generating,
            turn_at: summary.turn_times.last(),
            cwd: summary.cwd.as_ref().map(PathBuf::from),
        };
        let mut working = Vec::new();
        for (path, Transcript { summary, .. }) in transcripts(&self.subagents) {
            let looks_busy = summary.turn.is_open() && summary.turn_times.last() >= since;
            if looks_busy
                && !self.has_returned(path)
                && !is_marked_finished(path, summary, side_files)
            {
                working.push(subagent(summary));
            }
        }
        // The parent can report background subagents whose transcripts have not been found.
        let has_unseen =
            parent.decoder.has_background_agents && parent.summary.turn == Turn::Finished;
        if working.is_empty() && has_unseen && parent.summary.turn_times.last() >= since {
            working.push(subagent(&parent.summary));
        }
        working
    }

    /// Whether a workflow's journal holds this subagent's result.
    fn has_returned(&self, subagent: &Path) -> bool {
        let agent = xxh3_64(subagent_id_in(name_of(subagent)).unwrap_or_default().as_bytes());
        transcripts(&self.journals).any(|(_, own)| own.decoder.returned_agents.contains(&agent))
    }

    /// Lists the logs that are likely to grow: all but those of finished subagents.
    fn growing(&self) -> Vec<LogPath> {
        let is_unfinished = |(_, log): &&File| {
            log.is_unreadable()
                || log.decoded().is_none_or(|own| own.summary.turn != Turn::Finished)
        };
        let subagents = self.subagents.iter().filter(is_unfinished);
        let files = self.own.iter().chain(&self.journals).chain(subagents);
        files.map(|(path, _)| LogPath::clone(path)).collect()
    }
}

/// Lists those of the files that have been read to their end.
fn transcripts<'a>(files: &[File<'a>]) -> impl Iterator<Item = (&'a Path, &'a Transcript)> {
    files.iter().filter_map(|&(path, log)| Some((&**path, log.decoded()?)))
}

/// Whether a subagent's `meta.json` says that it finished. A finished subagent can be woken again,
/// so the mark counts only if it is no older than the subagent's last record.
fn is_marked_finished(log: &Path, summary: &Summary, side_files: &mut SideFileReader) -> bool {
    let Ok((bytes, written_at)) = side_files.read(log.with_extension("meta.json")) else {
        return false;
    };
    let mut is_finished = false;
    Json::record(&bytes, |json, key| is_finished |= key == b"finished" && json.is_true());
    let written_at = written_at.and_then(|at| Timestamp::try_from(at).ok());
    is_finished && !predates(written_at, summary.turn_times.last())
}
