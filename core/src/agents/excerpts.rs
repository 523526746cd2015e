//! The one way out for transcript text: three short, masked pieces, read when the window asks.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::deed::{Deed, Listener};
use super::hearings::Hearings;
use super::secrets::masked;
use super::{Evidence, Turn};
use crate::model::{Excerpt, Excerpts, one_line};

/// Masking sees this much, so that a secret that straddles the cut is still known for one.
const HELD_BYTES: usize = 8 << 10;
const MAX_REQUESTS: usize = 64;

#[derive(Default)]
struct Words {
    at: Option<Timestamp>,
    first_prompt: Option<String>,
    last_reply: Option<String>,
    /// By call.
    requests: BTreeMap<u64, (Option<Timestamp>, String)>,
}

impl Listener for Words {
    fn hear(&mut self, deed: Deed) {
        match deed {
            Deed::At(at) => self.at = at,
            Deed::Prompt(text) if self.first_prompt.is_none() => {
                self.first_prompt = text.decode().and_then(held);
            }
            Deed::Reply(text) => {
                self.last_reply = text.decode().and_then(held).or(self.last_reply.take());
            }
            Deed::Requests(call, text) if self.requests.len() < MAX_REQUESTS => {
                self.requests.extend(text().and_then(held).map(|text| (call, (self.at, text))));
            }
            Deed::Answered(call) => _ = self.requests.remove(&call),
            Deed::Begins | Deed::Copied => self.requests.clear(),
            Deed::Stands(turn) if !turn.is_open() && turn != Turn::Unmarked => {
                self.requests.clear()
            }
            _ => {}
        }
    }
}

fn held(text: String) -> Option<String> {
    let text = text.trim();
    (!text.is_empty()).then(|| text[..text.floor_char_boundary(HELD_BYTES)].to_owned())
}

/// Keeps its place in each log that it has read, in memory only.
#[derive(Default)]
pub(crate) struct ExcerptReader(Hearings<Words>);

impl ExcerptReader {
    /// Nothing is pending unless the agent `is_at_work`.
    pub fn read(
        &mut self,
        session: &Evidence,
        is_at_work: bool,
        is_cancelled: &dyn Fn() -> bool,
    ) -> std::io::Result<Excerpts> {
        let (mut excerpts, mut pending) = (Excerpts::default(), None);
        let has_subagents = !session.working_subagents.is_empty();
        for log in session.logs.iter().filter(|log| !log.is_subagent || has_subagents) {
            let (words, outcome) = self.0.hear(session.id.provider(), &log.path, is_cancelled);
            if !log.is_subagent {
                outcome?;
                let [prompt, reply] = [&words.first_prompt, &words.last_reply]
                    .map(|text| text.as_deref().map(excerpt));
                excerpts.first_prompt = excerpts.first_prompt.or(prompt);
                excerpts.last_reply = reply.or(excerpts.last_reply);
            }
            pending = pending.max(words.requests.values().max().cloned());
        }
        excerpts.pending = pending.filter(|_| is_at_work).map(|(_, text)| excerpt(&text));
        Ok(excerpts)
    }
}

fn excerpt(text: &str) -> Excerpt {
    let text = masked(text);
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).map(one_line).collect();
    let text = lines.join("\n");
    if text.chars().count() <= Excerpt::MAX_CHARS {
        return Excerpt(text);
    }
    Excerpt(text.chars().take(Excerpt::MAX_CHARS - 1).chain(['…']).collect())
}
