//! What a record means, in words that serve both agents.
//!
//! A log's summary is the only interpreter of its records. Whatever wants more than the summary
//! keeps, such as a story, listens while a summary of its own reads the log.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;

use super::Turn;
use super::json::Text;
use super::tail::Fold;
use crate::model::ToolKind;

pub(super) enum Deed<'a> {
    /// The time of the deeds that follow.
    At(Option<Timestamp>),
    /// The user's prompt opens a turn.
    Begins,
    /// A command or a lost line, which was a prompt if a reply follows.
    MayBegin,
    /// A digest that the present turn shares with any copy of it.
    Marked(u64),
    /// Everything so far is another session's.
    Copied,
    /// The present turn was the agent's own housekeeping.
    Retracted,
    /// `Unmarked` is as near to `Finished` as the release gets.
    Stands(Turn),
    OnBranch(&'a str),
    Called(ToolKind),
    /// A tool ran to its end. A script can run more tools than it names.
    Completed(ToolKind),
    Edited(&'a Arc<str>),
    Waited(Range<Timestamp>),
    Prompt(Text<'a>),
    Reply(Text<'a>),
    /// A call, and a way to get the command or question in it.
    Requests(u64, &'a dyn Fn() -> Option<String>),
    Answered(u64),
}

pub(super) trait Listener {
    fn hear(&mut self, deed: Deed);
}

impl Listener for () {
    fn hear(&mut self, _: Deed) {}
}

pub(super) trait Narrator: Fold {
    /// Does what [`Fold::add`] does, aloud.
    fn narrate(&mut self, record: Self::Record<'_>, listener: &mut impl Listener) -> bool;
}

/// Reads a log for a listener.
#[derive(Default)]
pub(super) struct Hearing<N, L> {
    narrator: N,
    pub listener: L,
}

impl<N: Narrator, L: Listener + Default> Fold for Hearing<N, L> {
    type Record<'a> = N::Record<'a>;

    fn parse(bytes: &[u8]) -> Option<(Self::Record<'_>, &[u8])> {
        N::parse(bytes)
    }

    fn add(&mut self, record: Self::Record<'_>) -> bool {
        self.narrator.narrate(record, &mut self.listener)
    }

    fn add_oversized(&mut self) {
        self.narrator.add_oversized();
        self.add_damaged();
    }

    fn add_damaged(&mut self) {
        self.listener.hear(Deed::At(None));
        self.listener.hear(Deed::MayBegin);
    }
}
