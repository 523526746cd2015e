//! Builds a session's story: its turns, with the tools, files and waits of each.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;

use super::events::{Event, EventSink, Rewind, TurnEnd};
use super::reducer::Summary;
use super::replay::ReplayCache;
use super::{SessionLog, label};
use crate::model::{RefName, SessionId, Story, StoryTurn, ToolKind, TurnOutcome};
use crate::paths::Roots;

/// What a story is built from.
pub(crate) struct StoryRequest<'a> {
    pub session: &'a SessionId,
    pub logs: &'a [SessionLog],
    /// The session's worktree. Files inside it are named by relative paths.
    pub worktree: &'a Roots,
    /// Whether the agent is working or waiting. A last turn with no end is then open, not cut off.
    pub is_at_work: bool,
}

/// Builds stories, and keeps its place in the logs that it has read.
#[derive(Default)]
pub(crate) struct StoryReader(ReplayCache<TurnBuilder>);

impl StoryReader {
    /// Returns the session's story. A subagent's work counts for the turn in which it was done.
    pub fn read(&mut self, request: &StoryRequest, is_cancelled: &dyn Fn() -> bool) -> Story {
        let (mut turns, mut error) = (Vec::<StoryTurn>::new(), None);
        // Each edited path, with the index of its turn.
        let mut edits = BTreeSet::<(usize, Arc<str>)>::new();
        for log in request.logs {
            let (builder, outcome) =
                self.0.replay(request.session.provider(), &log.id, is_cancelled);
            if let Err(cause) = outcome {
                error.get_or_insert(format!("{}: {cause}", log.id.path.display()));
            }
            for logged in builder.own_turns(&log.copies) {
                if !log.is_subagent {
                    turns.push(logged.story_turn());
                }
                for (at, work) in &logged.work {
                    let started = if log.is_subagent {
                        turns.partition_point(|turn| turn.started_at <= *at)
                    } else {
                        turns.len()
                    };
                    let index = started.saturating_sub(1);
                    match (work, turns.get_mut(index)) {
                        (Work::Call(tool), Some(turn)) => {
                            *turn.tools.entry(*tool).or_default() += 1
                        }
                        (Work::Call(_), None) => {}
                        (Work::Edit(path), _) => _ = edits.insert((index, path.clone())),
                    }
                }
            }
        }
        if let Some(last) = turns.last_mut()
            && last.outcome == TurnOutcome::CutOff
            && request.is_at_work
        {
            last.outcome = TurnOutcome::Open;
        }
        let files = assign_files(edits, &mut turns, request.worktree);
        Story { session: request.session.clone(), turns, files, continues: None, error }
    }
}

/// Gives each turn the sorted names of its files, and returns the names of all the files.
fn assign_files(
    edits: BTreeSet<(usize, Arc<str>)>,
    turns: &mut [StoryTurn],
    worktree: &Roots,
) -> Vec<String> {
    let mut names = HashMap::default();
    for (index, path) in edits {
        let name = names.entry(path).or_insert_with_key(|path| worktree.name(path));
        if let Some(turn) = turns.get_mut(index) {
            turn.files.push(name.clone());
        }
    }
    for turn in turns {
        turn.files.sort();
        turn.files.dedup();
    }
    names.into_values().collect::<BTreeSet<_>>().into_iter().collect()
}

/// The sink that splits one log's events into turns.
#[derive(Default)]
struct TurnBuilder {
    turns: Vec<LoggedTurn>,
    /// Set if something that may have been a prompt came after the last turn ended.
    maybe_prompt: Option<MaybePrompt>,
    last_fingerprint: Option<u64>,
    /// The branch that is checked out, if the log keeps track of it.
    branch: Option<String>,
    /// The bytes of the distinct paths that the turns hold.
    path_bytes: usize,
}

struct MaybePrompt {
    at: Option<Timestamp>,
}

/// One turn, as a single log tells it.
#[derive(Default)]
struct LoggedTurn {
    started_at: Option<Timestamp>,
    /// The time of its last record.
    last_at: Option<Timestamp>,
    /// How it ended, or none if the log shows no end.
    end: Option<TurnEnd>,
    /// Its first fingerprint, by which it is recognised as a copy.
    fingerprint: Option<u64>,
    /// The branch that was checked out when it ended.
    branch: Option<String>,
    waits: Vec<Range<Timestamp>>,
    work: Vec<(Option<Timestamp>, Work)>,
    /// How many calls of each tool have been counted but have not yet reported their run.
    unreported: BTreeMap<ToolKind, usize>,
}

/// One thing that the agent did in a turn.
enum Work {
    Call(ToolKind),
    Edit(Arc<str>),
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
            waits: self.waits.clone(),
            branch: branch.map(|name| RefName::new(format!("refs/heads/{name}"))),
        }
    }
}

impl TurnBuilder {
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

    /// Returns the last turn. Work that comes before any prompt starts a turn whose prompt was lost.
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

    fn add_edit(&mut self, path: Arc<str>, at: Option<Timestamp>) {
        if Arc::strong_count(&path) == 1 {
            self.path_bytes += path.len();
        }
        self.current(at).work.push((at, Work::Edit(path)));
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
            Event::ToolRan(run) => {
                if !run.is_from_earlier_turn {
                    self.add_run(run.tool, at);
                }
            }
            Event::FileEdited(edit) => self.add_edit(before.edits.shared_path(&edit.path), at),
            Event::Waited(wait) => self.current(at).waits.push(wait.clone()),

            Event::OutsideTurn(_)
            | Event::Activity
            | Event::CallRunning { .. }
            | Event::CallProgressed { .. }
            | Event::CallsAbandoned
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
        *self = Self::default();
    }

    fn heap_bytes(&self) -> usize {
        /// A rough figure for a turn's branch name and its small map of tools.
        const SMALL_PARTS_BYTES: usize = 160;
        let of_turn = |turn: &LoggedTurn| {
            allocated_bytes(&turn.work) + allocated_bytes(&turn.waits) + SMALL_PARTS_BYTES
        };
        allocated_bytes(&self.turns)
            + self.turns.iter().map(of_turn).sum::<usize>()
            + self.path_bytes
    }
}

fn allocated_bytes<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}
