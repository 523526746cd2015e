//! Thread names from `session_index.jsonl`. When naming fails Codex stores the prompt there,
//! so a name is shown only after it has been compared with the thread's first prompt.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::families::GENERATIONS;
use super::record::thread_id;
use super::remembered::{Verdict, VettedName};
use super::threads::{Thread, Threads};
use super::{Rollout, record};
use crate::agents::adapter::Changes;
use crate::agents::json::{Json, Text};
use crate::agents::lines::find_in_head;
use crate::agents::logs::{LogPath, Logs, Unsaved};
use crate::agents::tail::{Fold, Stamp, Tail};
use crate::agents::{label, listing};
use crate::model::SessionId;

/// How far into a rollout the first prompt is looked for.
const HEAD_BYTES: u64 = 32 << 20;

/// Never cached, since it may hold prompt text.
#[derive(Default, Serialize, Deserialize)]
struct Names {
    #[serde(skip)]
    by_thread: HashMap<SessionId, String>,
    /// The threads named since this was last taken. None after the file is read afresh.
    #[serde(skip)]
    renamed: Option<Vec<SessionId>>,
}

impl Fold for Names {
    type Record<'a> = (Text<'a>, Text<'a>);

    fn parse(bytes: &[u8]) -> Option<(Self::Record<'_>, &[u8])> {
        let (mut id, mut name) = Default::default();
        let rest = Json::record(bytes, |json, key| match key {
            b"id" => id = json.text(),
            b"thread_name" => name = json.text(),
            _ => {}
        })?;
        Some(((id, name), rest))
    }

    fn add(&mut self, (id, name): Self::Record<'_>) -> bool {
        let Some((id, name)) = id.plain().and_then(thread_id).zip(name.decode()) else {
            return false;
        };
        if let Some(renamed) = &mut self.renamed {
            renamed.push(id.clone());
        }
        self.by_thread.insert(id, name);
        true
    }
}

#[derive(Default)]
pub(super) struct Titles {
    indexes: BTreeMap<PathBuf, (Stamp, Tail<Names>)>,
}

impl Titles {
    pub fn refresh(&mut self, roots: &[PathBuf]) -> Changes {
        let mut previous = std::mem::take(&mut self.indexes);
        let mut changes = Changes::default();
        for path in roots.iter().map(|root| root.join("session_index.jsonl")) {
            let Ok(stamp) = listing::stamp(&path) else { continue };
            let (mut read_as, mut tail) = previous.remove(&path).unwrap_or_default();
            if read_as != stamp && tail.advance(&path, &mut Vec::new(), &|| false).is_ok() {
                read_as = stamp;
            }
            match tail.state.renamed.replace(Vec::new()) {
                Some(renamed) => changes.sessions.extend(renamed),
                None => changes.touches_everything = true,
            }
            self.indexes.insert(path, (read_as, tail));
        }
        changes.touches_everything |= !previous.is_empty();
        changes
    }

    /// The thread's name, if it has been cleared.
    pub fn safe(&self, thread: &Thread) -> Option<String> {
        if self.verdict(thread)? == Verdict::Safe { label(self.name(thread.id)?) } else { None }
    }

    pub fn is_prompt(&self, thread: &Thread) -> bool {
        self.verdict(thread) == Some(Verdict::Prompt)
    }

    /// Judges the thread's name, unless that has been done with the prompts now at hand.
    pub fn vet(&self, id: &SessionId, threads: &Threads, logs: &mut Logs<Rollout>) {
        let Some(name) = self.name(id) else { return };
        let Some(thread) = threads.get(id, logs) else { return };
        let (path, rollout) = thread.oldest();
        let Some(prompted) = files_with_first_prompts((path, rollout), threads, logs) else {
            return;
        };
        let (digest, prompts) = (xxh3_64(name.as_bytes()), prompted.len());
        let known = rollout.vetted_name.filter(|vetted| vetted.digest == digest);
        if prompts <= known.map_or(0, |known| known.prompts) {
            return;
        }
        let mut verdict = Verdict::Safe;
        for file in prompted {
            verdict = verdict.max(match find_in_head(file, HEAD_BYTES, first_prompt) {
                Ok(Some(Some(prompt))) if is_start_of(name, &prompt) => Verdict::Prompt,
                Ok(Some(Some(_))) => Verdict::Safe,
                Ok(Some(None) | None) => Verdict::Doubtful,
                Err(_) => return,
            });
        }
        let vetted = Some(VettedName { digest, prompts, verdict });
        logs.amend(&path.clone(), Unsaved::Progress, |rollout| rollout.vetted_name = vetted);
    }

    fn verdict(&self, thread: &Thread) -> Option<Verdict> {
        let digest = xxh3_64(self.name(thread.id)?.as_bytes());
        let vetted = thread.rollouts().filter_map(|rollout| rollout.vetted_name);
        vetted.filter(|vetted| vetted.digest == digest).map(|vetted| vetted.verdict).max()
    }

    fn name(&self, thread: &SessionId) -> Option<&String> {
        self.indexes.values().find_map(|(_, tail)| tail.state.by_thread.get(thread))
    }
}

/// A fork inherits its name, so the prompts of its ancestors count too. With the first of its
/// line gone there are none to be had, unless the release copied that prompt into the fork.
fn files_with_first_prompts<'a>(
    (mut path, mut rollout): (&'a LogPath, &'a Rollout),
    threads: &'a Threads,
    logs: &'a Logs<Rollout>,
) -> Option<Vec<&'a LogPath>> {
    let mut files = Vec::new();
    for _ in 0..GENERATIONS {
        if rollout.has_prompt || logs.get(path)?.has_skipped_lines() {
            files.push(path);
        }
        let parent = rollout.forked_from.as_ref().and_then(|id| threads.get(id, logs));
        let Some(parent) = parent else { break };
        (path, rollout) = parent.oldest();
    }
    (rollout.forked_from.is_none() || !rollout.takes_locks).then_some(files)
}

/// Ends the search at a prompt, or with none at a damaged line, which may have been the prompt.
fn first_prompt(line: Option<&[u8]>) -> Option<Option<String>> {
    let Some((record, [])) = line.and_then(record::parse) else { return Some(None) };
    record.payload.is_prompt().then(|| Some(record.payload.text.decode().unwrap_or_default()))
}

/// Codex collapses white space and marks a cut with an ellipsis.
fn is_start_of(name: &str, prompt: &str) -> bool {
    let mut prompt = prompt.chars().filter(|c| !c.is_whitespace());
    name.trim_end_matches(['…', '.'])
        .chars()
        .filter(|c| !c.is_whitespace())
        .all(|c| prompt.next() == Some(c))
}
