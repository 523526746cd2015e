//! Splits a session's logs into turns. Stories, authors and excerpts all count turns this way.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;

use super::edit_log::hash_lines;
use super::events::{Event, EventSink, FileEdit, PrivateString, Rewind, TurnEnd};
use super::excerpts::start_of;
use super::reducer::Summary;
use super::replay::ReplayCache;
use super::undo::EditText;
use super::{SessionLog, label};
use crate::model::{Provider, RefName, Story, StoryTurn, ToolKind, TurnOutcome};
use crate::review::authors::LineEdit;

/// Returns a session's turns, still without their tools and files, and why a log could not be read
/// to its end. `visit` is given each piece of work with the index of its turn. A subagent's work
/// counts for the turn in which it was done.
pub(super) fn read_turns(
    cache: &mut ReplayCache<TurnBuilder>,
    provider: Provider,
    logs: &[SessionLog],
    is_at_work: bool,
    is_cancelled: &dyn Fn() -> bool,
    mut visit: impl FnMut(usize, Option<Timestamp>, &Work),
) -> (Vec<StoryTurn>, Option<String>) {
    let (mut turns, mut error) = (Vec::new(), None);
    for log in logs {
        let (builder, outcome) = cache.replay(provider, &log.id, is_cancelled);
        if let Err(cause) = outcome {
            error.get_or_insert(format!("{}: {cause}", log.id.path.display()));
        }
        for logged in builder.own_turns(&log.copies) {
            if !log.is_subagent {
                turns.push(logged.story_turn());
            }
            for (at, work) in &logged.work {
                match work {
                    Work::Prompt(_) if log.is_subagent => {}
                    _ if log.is_subagent => visit(Story::turn_at(&turns, *at), *at, work),
                    _ => visit(turns.len() - 1, *at, work),
                }
            }
        }
    }
    if let Some(last) = turns.last_mut()
        && last.outcome == TurnOutcome::CutOff
        && is_at_work
    {
        last.outcome = TurnOutcome::Open;
    }
    (turns, error)
}

/// What a [`TurnBuilder`] keeps besides the tools and files of each turn.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Detail {
    #[default]
    Nothing,
    /// Hashes of the lines of each edit.
    Lines,
    /// The start of each prompt.
    Prompts,
    /// The text of each edit.
    Texts,
}

/// The sink that splits one log's events into turns.
#[derive(Default)]
pub(super) struct TurnBuilder {
    detail: Detail,
    turns: Vec<LoggedTurn>,
    /// Set if something that may have been a prompt came after the last turn ended.
    maybe_prompt: Option<MaybePrompt>,
    last_fingerprint: Option<u64>,
    /// The branch that is checked out, if the log keeps track of it.
    branch: Option<String>,
    /// The bytes of the distinct paths, the hashes and the prompts that the turns hold.
    detail_bytes: usize,
}

/// A record, such as a slash command, that counts as the start of a turn only if a new reply
/// follows it.
struct MaybePrompt {
    at: Option<Timestamp>,
}

/// One turn, as a single log tells it.
#[derive(Default)]
struct LoggedTurn {
    started_at: Option<Timestamp>,
    /// The time of the turn's last record.
    last_at: Option<Timestamp>,
    /// How the turn ended, or none if the log shows no end.
    end: Option<TurnEnd>,
    /// The turn's first `Event::Fingerprint`, by which it is recognised as a copy of a turn in
    /// another log.
    fingerprint: Option<u64>,
    /// The branch that was checked out when the turn ended.
    branch: Option<String>,
    waits: Vec<Range<Timestamp>>,
    work: Vec<(Option<Timestamp>, Work)>,
    /// How many calls of each tool have been counted but have not yet reported their run.
    unreported: BTreeMap<ToolKind, usize>,
}

/// One thing that happened in a turn.
pub(super) enum Work {
    Call(ToolKind),
    Edit { path: Arc<str>, lines: Option<Arc<LineEdit>>, is_inferred: bool },
    EditText { path: Arc<str>, text: Arc<EditText> },
    Prompt(PrivateString),
}

impl LoggedTurn {
    /// Returns the turn for a story, still without its tools and files.
    fn story_turn(&self) -> StoryTurn {
        let (outcome, failure) = match self.end {
            Some(TurnEnd::Finished | TurnEnd::PlanOffered | TurnEnd::Unmarked) => {
                (TurnOutcome::Finished, None)
            }
            Some(TurnEnd::Interrupted) => (TurnOutcome::Interrupted, None),
            Some(TurnEnd::Failed(error)) => (TurnOutcome::Error, Some(error.words())),
            Some(TurnEnd::Unrecognised) | None => (TurnOutcome::CutOff, None),
        };
        let branch = self.branch.as_ref().filter(|name| *name != "HEAD");
        StoryTurn {
            started_at: self.started_at,
            last_at: self.last_at,
            outcome,
            failure,
            tools: BTreeMap::new(),
            files: Vec::new(),
            checks: Vec::new(),
            waits: self.waits.clone(),
            branch: branch.map(|name| RefName::local(name)),
        }
    }
}

impl TurnBuilder {
    pub fn new(detail: Detail) -> Self {
        Self { detail, ..Self::default() }
    }

    /// Returns the turns after the last one whose fingerprint is in the sorted list `copies`.
    /// Copied turns always come first in a log.
    fn own_turns(&self, copies: &[u64]) -> &[LoggedTurn] {
        let is_copy = |turn: &LoggedTurn| {
            turn.fingerprint.is_some_and(|own| copies.binary_search(&own).is_ok())
        };
        &self.turns[self.turns.iter().rposition(is_copy).map_or(0, |last| last + 1)..]
    }

    fn start_turn(&mut self, at: Option<Timestamp>) {
        self.turns.push(LoggedTurn { started_at: at, last_at: at, ..LoggedTurn::default() });
        self.maybe_prompt = None;
    }

    /// Returns the last turn. Work that comes before any prompt starts a turn whose prompt was
    /// lost.
    fn current(&mut self, at: Option<Timestamp>) -> &mut LoggedTurn {
        if self.turns.is_empty() {
            self.start_turn(at);
        }
        let last = self.turns.len() - 1;
        &mut self.turns[last]
    }

    fn add_fingerprint(&mut self, fingerprint: u64, at: Option<Timestamp>) {
        // Each block of one reply can claim to end the turn, so only a new reply proves a prompt.
        let is_new_reply = self.last_fingerprint.replace(fingerprint) != Some(fingerprint);
        if is_new_reply && let Some(prompt) = self.maybe_prompt.take() {
            self.start_turn(prompt.at.or(at));
        }
        self.current(at).fingerprint.get_or_insert(fingerprint);
    }

    /// Extends the last turn to `at`, and ends it or, given no end, keeps it open.
    fn extend_turn(&mut self, end: Option<TurnEnd>, at: Option<Timestamp>) {
        let Some(turn) = self.turns.last_mut() else { return };
        turn.end = end;
        turn.last_at = at.or(turn.last_at).max(turn.started_at);
        if end.is_some() {
            turn.branch.clone_from(&self.branch);
        } else {
            self.maybe_prompt = None;
        }
    }

    fn add_call(&mut self, tool: ToolKind, at: Option<Timestamp>) {
        let turn = self.current(at);
        *turn.unreported.entry(tool).or_default() += 1;
        turn.work.push((at, Work::Call(tool)));
    }

    /// Counts a tool's run, unless it was already counted when it was called.
    fn add_run(&mut self, tool: ToolKind, at: Option<Timestamp>) {
        let turn = self.current(at);
        match turn.unreported.entry(tool).or_default() {
            0 => turn.work.push((at, Work::Call(tool))),
            calls => *calls -= 1,
        }
    }

    fn add_edit(&mut self, edit: &FileEdit, at: Option<Timestamp>, before: &Summary) {
        let path = before.edits.shared_path(&edit.path);
        if Arc::strong_count(&path) == 1 {
            self.detail_bytes += path.len();
        }
        if self.detail == Detail::Texts {
            let text = Arc::new(EditText::of(edit.change));
            self.detail_bytes += text.bytes();
            return self.current(at).work.push((at, Work::EditText { path, text }));
        }
        let lines = (self.detail == Detail::Lines).then(|| hash_lines(edit, before.cwd.as_deref()));
        let lines = lines.flatten().map(Arc::new);
        self.detail_bytes += lines.as_ref().map_or(0, |lines| lines.memory_bytes());
        self.current(at).work.push((at, Work::Edit { path, lines, is_inferred: edit.is_inferred }));
    }
}

impl EventSink for TurnBuilder {
    fn accept(&mut self, at: Option<Timestamp>, event: &Event, before: &Summary) {
        match event {
            Event::TurnStarted | Event::TurnImplied => self.start_turn(at),
            Event::TurnContinued | Event::Working | Event::MaybeWorking => {
                self.extend_turn(None, at);
            }
            Event::TurnEnded(end) => self.extend_turn(Some(*end), at),
            Event::TurnEndConfirmed => self.extend_turn(Some(TurnEnd::Finished), at),
            Event::MaybePrompt => {
                if self.turns.last().is_none_or(|turn| turn.end.is_some()) {
                    self.maybe_prompt = Some(MaybePrompt { at });
                }
            }
            Event::Fingerprint(fingerprint) => self.add_fingerprint(*fingerprint, at),
            Event::Copied | Event::Rewound(Rewind::Everything) => self.turns.clear(),
            Event::Rewound(Rewind::LastTurn) => _ = self.turns.pop(),
            Event::Branch(name) => self.branch = label(name).or(self.branch.take()),

            // The events below are work, and copied work is another session's.
            _ if before.is_in_copy => {}
            Event::CallStarted(call) => {
                for &tool in call.tools {
                    self.add_call(tool, at);
                }
            }
            Event::CallEnded { id, result } => {
                if let Some(wait) = before.calls.wait(*id, result, at) {
                    self.current(at).waits.push(wait);
                }
            }
            Event::ToolUsed(tool) => self.add_call(*tool, at),
            Event::ToolRan(tool) => self.add_run(*tool, at),
            Event::FileEdited(edit) => self.add_edit(edit, at, before),
            Event::Prompt(text) if self.detail == Detail::Prompts => {
                if let Some((turn, text)) = self.turns.last_mut().zip(start_of(*text)) {
                    self.detail_bytes += text.expose().len();
                    turn.work.push((at, Work::Prompt(text)));
                }
            }
            Event::Waited(wait) => self.current(at).waits.push(wait.clone()),

            Event::OutsideTurn(_)
            | Event::Activity
            | Event::CallRunning { .. }
            | Event::CallProgressed { .. }
            | Event::CallsAbandoned
            | Event::CommandStarted { .. }
            | Event::CommandContinues { .. }
            | Event::CommandEnded { .. }
            | Event::QuestionAsked(_)
            | Event::AutoApproval(_)
            | Event::Prompt(_)
            | Event::Reply(_)
            | Event::Plan(_)
            | Event::Usage { .. }
            | Event::ContextUsed(_)
            | Event::ContextWindow(_)
            | Event::Limit(_)
            | Event::Cwd(_)
            | Event::InitialBranch(_)
            | Event::Model(_)
            | Event::Version(_) => {}
        }
    }

    fn reset(&mut self) {
        *self = Self::new(self.detail);
    }

    fn heap_bytes(&self) -> usize {
        /// A rough figure for a turn's branch name and its small map of tools.
        const SMALL_PARTS_BYTES: usize = 160;
        let of_turn = |turn: &LoggedTurn| {
            allocated_bytes(&turn.work) + allocated_bytes(&turn.waits) + SMALL_PARTS_BYTES
        };
        allocated_bytes(&self.turns)
            + self.turns.iter().map(of_turn).sum::<usize>()
            + self.detail_bytes
    }
}

fn allocated_bytes<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}
