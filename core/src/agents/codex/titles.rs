//! Thread names from `session_index.jsonl`. When naming fails Codex stores the prompt there,
//! so a name is shown only after it has been compared with the thread's first prompt.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Rollout, record};
use crate::agents::json::{Json, Text};
use crate::agents::lines::find_in_head;
use crate::agents::logs::Logs;
use crate::agents::tail::{Fold, Stamp, Tail};
use crate::agents::{label, listing};

/// How far into a rollout the first prompt is looked for.
const HEAD_BYTES: u64 = 32 << 20;
const FORK_DEPTH: usize = 32;

/// Never cached, since it may hold prompt text.
#[derive(Default, Serialize, Deserialize)]
struct Names(#[serde(skip)] HashMap<String, String>);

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
        id.decode().zip(name.decode()).map(|(id, name)| self.0.insert(id, name)).is_some()
    }
}

#[derive(Default)]
pub(super) struct Titles {
    indexes: BTreeMap<PathBuf, (Stamp, Tail<Names>)>,
}

impl Titles {
    /// Returns whether an index changed.
    pub fn refresh(&mut self, roots: &[PathBuf]) -> bool {
        let mut previous = std::mem::take(&mut self.indexes);
        let mut has_changed = false;
        for path in roots.iter().map(|root| root.join("session_index.jsonl")) {
            let Ok(stamp) = listing::stamp(&path) else { continue };
            let (mut read_as, mut tail) = previous.remove(&path).unwrap_or_default();
            if read_as != stamp && tail.advance(&path, &mut Vec::new(), &|| false).is_ok() {
                (read_as, has_changed) = (stamp, true);
            }
            self.indexes.insert(path, (read_as, tail));
        }
        has_changed || !previous.is_empty()
    }

    /// The thread's name, if one of its files vouches for it.
    pub fn safe<'a>(
        &self,
        thread: &str,
        mut files: impl Iterator<Item = &'a Rollout>,
    ) -> Option<String> {
        let name = self.name(thread)?;
        let vouched = Some((xxh3_64(name.as_bytes()), true));
        files.any(|rollout| rollout.vetted_name == vouched).then(|| label(name))?
    }

    /// Judges each name that is new, and notes the answer with the thread's oldest file.
    pub fn vet(&self, logs: &mut Logs<Rollout>) {
        let mut oldest = HashMap::<&str, (&Path, &Rollout)>::new();
        for (path, rollout) in
            logs.files.iter().filter_map(|(path, log)| Some((path, log.summary()?)))
        {
            let Some(thread) = rollout.thread.as_deref() else { continue };
            let known = oldest.entry(thread).or_insert((path, rollout));
            if rollout.activity.first() < known.1.activity.first() {
                *known = (path, rollout);
            }
        }
        let mut answers = Vec::new();
        for (thread, (path, rollout)) in &oldest {
            let Some(name) = self.name(thread) else { continue };
            let digest = xxh3_64(name.as_bytes());
            if rollout.vetted_name.is_some_and(|(vetted, _)| vetted == digest) {
                continue;
            }
            let parent = |(_, rollout): &(&Path, &Rollout)| {
                oldest.get(rollout.forked_from.as_deref()?).copied()
            };
            let family: Vec<_> =
                std::iter::successors(Some((*path, *rollout)), parent).take(FORK_DEPTH).collect();
            let firsts =
                family.iter().filter_map(|(path, _)| find_in_head(path, HEAD_BYTES, first_prompt));
            let prompts: Vec<_> = firsts.collect();
            // A fork inherits its name. With the first of its line gone, only a copied prompt can clear it.
            let is_checkable = family
                .last()
                .is_some_and(|(_, first)| first.forked_from.is_none() || !first.takes_locks);
            if is_checkable && !prompts.is_empty() {
                answers.push((
                    path.to_path_buf(),
                    (
                        digest,
                        prompts.iter().all(|prompt| {
                            prompt.as_ref().is_some_and(|prompt| !is_start_of(name, prompt))
                        }),
                    ),
                ));
            }
        }
        for (path, answer) in answers {
            logs.files.entry(path).and_modify(|log| log.tail.state.vetted_name = Some(answer));
        }
    }

    fn name(&self, thread: &str) -> Option<&String> {
        self.indexes.values().find_map(|(_, tail)| tail.state.0.get(thread))
    }
}

/// Ends the search at a prompt, or with none at a damaged line, which may have been the prompt.
fn first_prompt(line: Option<&[u8]>) -> Option<Option<String>> {
    let Some((record, [])) = line.and_then(record::parse) else { return Some(None) };
    let payload = record.payload;
    let is_prompt =
        payload.kind.raw() == b"user_message" || payload.item_kind.raw() == b"UserMessage";
    is_prompt.then(|| Some(payload.text.decode().unwrap_or_default()))
}

/// Codex collapses white space and marks a cut with an ellipsis.
fn is_start_of(name: &str, prompt: &str) -> bool {
    let mut prompt = prompt.chars().filter(|c| !c.is_whitespace());
    name.trim_end_matches(['…', '.'])
        .chars()
        .filter(|c| !c.is_whitespace())
        .all(|c| prompt.next() == Some(c))
}
