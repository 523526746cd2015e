//! Thread names from `session_index.jsonl`. When naming fails Codex stores the prompt there,
//! so a name is shown only after it has been compared with the thread's first prompt.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::record::{self, thread_id};
use super::threads::{MAX_GENERATIONS, Thread, Threads};
use super::{Rollout, Rollouts};
use crate::agents::events::{PrivateString, PrivateText};
use crate::agents::label;
use crate::agents::reader::Outdated;
use crate::agents::source::json::{Json, Text};
use crate::agents::source::jsonl::{RecordHandler, Tail, find_in_head};
use crate::agents::source::log_files::Unsaved;
use crate::agents::source::{LogPath, files};
use crate::model::SessionId;

/// How far into a rollout the first prompt is looked for.
const HEAD_BYTES: u64 = 32 << 20;

/// The result of comparing a thread's name with its first prompt. It is cached with the thread's
/// oldest rollout, so that the prompt is not looked for again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct CheckedName {
    /// A digest of the name that was checked.
    digest: u64,
    /// How many first prompts the name was compared with: the thread's own and its ancestors'. The
    /// name is checked again if another is found.
    prompts: usize,
    verdict: Verdict,
}

/// Whether a thread's name may be shown, which it must not be if it is prompt text. Of several
/// verdicts on one name, the latest variant counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Verdict {
    Safe,
    /// The prompt was not found, or a damaged line may have been the prompt.
    Doubtful,
    /// The name is the start of the prompt.
    Prompt,
}

/// The names in one `session_index.jsonl`. They may be prompt text, so they are never cached.
#[derive(Default)]
struct Names {
    by_thread: HashMap<SessionId, PrivateString>,
    /// The threads that got a name since this list was last emptied. None if the whole file was
    /// read again.
    renamed: Option<Vec<SessionId>>,
}

impl RecordHandler for Names {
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

    fn add(&mut self, &(id, name): &Self::Record<'_>) -> bool {
        let Some((id, name)) = id.plain().and_then(thread_id).zip(PrivateText::from(name).read())
        else {
            return false;
        };
        if let Some(renamed) = &mut self.renamed {
            renamed.push(id.clone());
        }
        self.by_thread.insert(id, name);
        true
    }

    fn reset(&mut self) {
        *self = Self::default();
    }
}

/// The names that Codex has stored for its threads, read from the `session_index.jsonl` in each of
/// its folders.
#[derive(Default)]
pub(super) struct Titles {
    indexes: BTreeMap<PathBuf, Tail<Names>>,
}

impl Titles {
    pub fn refresh(&mut self, roots: &[PathBuf]) -> Outdated {
        let mut previous = std::mem::take(&mut self.indexes);
        let mut changes = Outdated::default();
        for path in roots.iter().map(|root| root.join("session_index.jsonl")) {
            let Ok(stamp) = files::stamp(&path) else { continue };
            let mut tail = previous.remove(&path).unwrap_or_default();
            tail.refresh(&path, stamp);
            match tail.handler.renamed.replace(Vec::new()) {
                Some(renamed) => changes.sessions.extend(renamed),
                None => changes.is_everything = true,
            }
            self.indexes.insert(path, tail);
        }
        changes.is_everything |= !previous.is_empty();
        changes
    }

    /// Returns the thread's name, if it has been checked and found not to be prompt text.
    pub fn safe_name(&self, thread: &Thread) -> Option<String> {
        if self.verdict(thread)? == Verdict::Safe { label(self.name(thread.id)?) } else { None }
    }

    pub fn is_prompt(&self, thread: &Thread) -> bool {
        self.verdict(thread) == Some(Verdict::Prompt)
    }

    /// Compares the thread's name with its own and its ancestors' first prompts, and stores the
    /// verdict. Does nothing if the name was already compared with all of those prompts.
    pub fn check_name(&self, id: &SessionId, threads: &Threads, logs: &mut Rollouts) {
        let Some(name) = self.name(id) else { return };
        let Some(thread) = threads.get(id, logs) else { return };
        let (path, rollout) = thread.oldest();
        let Some(prompted) = files_with_first_prompts((path, rollout), threads, logs) else {
            return;
        };
        let (digest, prompts) = (xxh3_64(name.as_bytes()), prompted.len());
        let known = rollout.decoder.checked_name.filter(|checked| checked.digest == digest);
        if prompts <= known.map_or(0, |known| known.prompts) {
            return;
        }
        let mut verdict = Verdict::Safe;
        for file in prompted {
            verdict = verdict.max(match find_in_head(file, HEAD_BYTES, first_prompt) {
                Ok(Some(Some(prompt))) if is_start_of(name, prompt.expose()) => Verdict::Prompt,
                Ok(Some(Some(_))) => Verdict::Safe,
                Ok(Some(None) | None) => Verdict::Doubtful,
                Err(_) => return,
            });
        }
        let checked = Some(CheckedName { digest, prompts, verdict });
        logs.amend(&path.clone(), Unsaved::Progress, |decoder| decoder.checked_name = checked);
    }

    fn verdict(&self, thread: &Thread) -> Option<Verdict> {
        let digest = xxh3_64(self.name(thread.id)?.as_bytes());
        let checked = thread.rollouts().filter_map(|rollout| rollout.decoder.checked_name);
        checked.filter(|checked| checked.digest == digest).map(|checked| checked.verdict).max()
    }

    fn name(&self, thread: &SessionId) -> Option<&str> {
        let name = self.indexes.values().find_map(|tail| tail.handler.by_thread.get(thread));
        name.map(PrivateString::expose)
    }
}

/// Lists the rollouts whose first prompts a thread's name must be compared with: its own and its
/// ancestors', since a fork inherits its name. Returns none if an ancestor's log is gone, unless
/// the fork was written by an old release, which copied the ancestor's prompt into it.
fn files_with_first_prompts<'a>(
    (mut path, mut rollout): (&'a LogPath, &'a Rollout),
    threads: &'a Threads,
    logs: &'a Rollouts,
) -> Option<Vec<&'a LogPath>> {
    let mut files = Vec::new();
    for _ in 0..MAX_GENERATIONS {
        if rollout.decoder.has_prompt || logs.get(path)?.has_skipped_lines() {
            files.push(path);
        }
        let parent = rollout.decoder.forked_from.as_ref().and_then(|id| threads.get(id, logs));
        let Some(parent) = parent else { break };
        (path, rollout) = parent.oldest();
    }
    (rollout.decoder.forked_from.is_none() || !rollout.decoder.takes_locks).then_some(files)
}

/// Examines one line in the search for a rollout's first prompt. Returns `Some(Some(_))` for a
/// prompt, `Some(None)` for a damaged line that may have been the prompt, and `None` to go on.
fn first_prompt(line: Option<&[u8]>) -> Option<Option<PrivateString>> {
    let Some((record, [])) = line.and_then(record::parse) else { return Some(None) };
    record
        .payload
        .is_prompt()
        .then(|| Some(PrivateText::from(record.payload.text).read().unwrap_or_default()))
}

/// Whether a thread's name is the start of the prompt. White space and a final ellipsis are
/// ignored, because Codex collapses the former and marks a cut with the latter.
fn is_start_of(name: &str, prompt: &str) -> bool {
    let mut prompt = prompt.chars().filter(|c| !c.is_whitespace());
    name.trim_end_matches(['…', '.'])
        .chars()
        .filter(|c| !c.is_whitespace())
        .all(|c| prompt.next() == Some(c))
}
