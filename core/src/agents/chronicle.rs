//! The turns of one log, and what was done in each.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;

use super::Turn;
use super::deed::{Deed, Listener};
use crate::model::ToolKind;

#[derive(Default)]
pub(super) struct Chronicle {
    pub turns: Vec<Passage>,
    at: Option<Timestamp>,
    /// Since the turn ended, something came that may have been a prompt.
    doubt: Option<Doubt>,
    last_mark: Option<u64>,
}

struct Doubt {
    at: Option<Timestamp>,
}

/// One turn.
#[derive(Default)]
pub(super) struct Passage {
    pub started_at: Option<Timestamp>,
    pub last_at: Option<Timestamp>,
    pub stands: Turn,
    pub mark: Option<u64>,
    pub branch: Option<String>,
    pub waits: Vec<Range<Timestamp>>,
    pub acts: Vec<(Option<Timestamp>, Act)>,
    /// How many calls of each kind have yet to report their end.
    uncompleted: BTreeMap<ToolKind, usize>,
}

pub(super) enum Act {
    Call(ToolKind),
    Edit(Arc<str>),
}

impl Chronicle {
    /// Copies come first, so everything up to the last of them goes. `copies` is sorted.
    pub fn own_turns(&self, copies: &[u64]) -> &[Passage] {
        let is_copy =
            |turn: &Passage| turn.mark.is_some_and(|it| copies.binary_search(&it).is_ok());
        &self.turns[self.turns.iter().rposition(is_copy).map_or(0, |last| last + 1)..]
    }

    fn begin(&mut self, started_at: Option<Timestamp>) {
        let (last_at, stands) = (started_at, Turn::Generating);
        self.turns.push(Passage { started_at, last_at, stands, ..Passage::default() });
        self.doubt = None;
    }

    /// Work before any prompt belongs to one that was lost.
    fn present(&mut self) -> &mut Passage {
        if self.turns.is_empty() {
            self.begin(self.at);
        }
        let last = self.turns.len() - 1;
        &mut self.turns[last]
    }

    fn mark(&mut self, mark: u64) {
        // The blocks of one reply each say that it ends the turn.
        let is_new_reply = self.last_mark.replace(mark) != Some(mark);
        if let Some(doubt) = self.doubt.take_if(|_| is_new_reply) {
            self.begin(doubt.at.or(self.at));
        }
        self.present().mark.get_or_insert(mark);
    }

    fn stand(&mut self, stands: Turn) {
        let Some(turn) = self.turns.last_mut() else { return };
        turn.stands = stands;
        turn.last_at = self.at.or(turn.last_at).max(turn.started_at);
        if stands.is_open() {
            self.doubt = None;
        }
    }

    fn act(&mut self, act: Act) {
        let at = self.at;
        self.present().acts.push((at, act));
    }
}

impl Listener for Chronicle {
    fn hear(&mut self, deed: Deed) {
        match deed {
            Deed::At(at) => self.at = at,
            Deed::Begins => self.begin(self.at),
            Deed::MayBegin => {
                if self.turns.last().is_none_or(|turn| !turn.stands.is_open()) {
                    self.doubt = Some(Doubt { at: self.at });
                }
            }
            Deed::Marked(mark) => self.mark(mark),
            Deed::Copied => self.turns.clear(),
            Deed::Retracted => _ = self.turns.pop(),
            Deed::Stands(stands) => self.stand(stands),
            Deed::OnBranch(branch) => {
                if let Some(turn) = self.turns.last_mut() {
                    turn.branch = Some(branch.to_owned());
                }
            }
            Deed::Called(kind) => {
                *self.present().uncompleted.entry(kind).or_default() += 1;
                self.act(Act::Call(kind));
            }
            Deed::Completed(kind) => match self.present().uncompleted.entry(kind).or_default() {
                0 => self.act(Act::Call(kind)),
                calls => *calls -= 1,
            },
            Deed::Edited(path) => self.act(Act::Edit(path.clone())),
            Deed::Waited(wait) => self.present().waits.push(wait),
            Deed::Prompt(_) | Deed::Reply(_) | Deed::Requests(..) | Deed::Answered(_) => {}
        }
    }
}
