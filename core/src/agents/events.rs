//! The events that every agent's records are decoded into.
//!
//! A decoder knows the shapes of one agent's records and emits these events. Everything after it
//! is shared by all agents: the reducer, and the sinks that build stories and excerpts.

use std::borrow::Cow;
use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::checks::Dialect;
use super::reducer::{LimitReading, Summary};
use super::source::json::{Text, Unparsed};
use super::{ApiError, Turn, Version};
use crate::model::{Tokens, ToolKind};
use crate::paths::{is_absolute_anywhere, join_logged};
use crate::review::authors::LineEdit;
use std::path::Path;

/// The longest path that is accepted as the name of an edited file.
const MAX_PATH_BYTES: usize = 4_096;

/// One thing that a log says happened. Its time is kept beside it, in [`Events::at`].
///
/// Ids are digests of the agent's own ids. Most agents need only a few of the variants: those
/// that describe gaps or oddities in a log say so.
pub(super) enum Event<'a> {
    /// The user's prompt starts a turn, and the agent is now working on it.
    TurnStarted,
    /// A prompt starts a turn, but the log gives no sign that the agent is working on it.
    TurnImplied,
    /// The agent resumes work on the last turn with no prompt, as when a background task ends.
    /// Any calls that were still open are abandoned.
    TurnContinued,
    /// The agent is working on the turn. Its open calls decide whether it is generating, running a
    /// tool or waiting for the user.
    Working,
    /// The turn probably goes on, but the record does not say so, and the state is unknown.
    MaybeWorking,
    /// The turn is over. Unless its end is uncertain, any open calls are abandoned.
    TurnEnded(TurnEnd),
    /// A bookkeeping record confirms that the turn finished. It does not count as activity.
    TurnEndConfirmed,
    /// A record that belongs to none of the user's turns, such as a slash command, sets the state.
    OutsideTurn(Turn),
    /// A slash command or an unreadable line, which started a turn if a new reply follows it.
    MaybePrompt,
    /// The session was active, and its state is unchanged.
    Activity,

    /// A digest that the current turn or reply shares with every copy of it in another log.
    Fingerprint(u64),
    /// The turns so far were copied from another session, as are the events up to the next
    /// fingerprint or start of a turn. Those still set the state, but are not this session's work.
    Copied,
    /// Some earlier events turned out not to be the session's own turns, and are discarded.
    Rewound(Rewind),

    /// The model called a tool.
    CallStarted(Call<'a>),
    /// A call began to run, after any approval. This may be logged before the call itself.
    CallRunning { id: u64, tool: ToolKind },
    /// A call that runs several tools moved on to its next one.
    CallProgressed { id: u64, step: CallStep },
    /// A call returned its result to the model.
    CallEnded { id: u64, result: CallResult },
    /// The open calls will get no result that can be read.
    CallsAbandoned,
    /// A tool was called in a way that does not affect the state, as by an inline subagent.
    ToolUsed(ToolKind),
    /// A tool ran to its end, in a log that reports this apart from the call that started it.
    ToolRan(ToolKind),
    /// A shell command was requested. It has the id of its call, unless the call runs several
    /// commands.
    CommandStarted { id: u64, command: Command<'a> },
    /// A command goes on after its call has returned. The log may now name it by `alias`.
    CommandContinues { id: u64, alias: Option<u64> },
    /// A command is over, or its call has ended without saying how the command did.
    CommandEnded { id: u64, end: CommandEnd<'a> },
    /// A file was changed. A failed or declined edit is not reported.
    FileEdited(FileEdit<'a>),

    /// The agent waited for the user during this time. A wait that can be told from a call and its
    /// result needs no event.
    Waited(Range<Timestamp>),
    /// The agent asked a question and goes on working. The next prompt answers it.
    QuestionAsked(PrivateText<'a>),
    /// Whether requests for approval are now settled without the user.
    AutoApproval(bool),

    /// What the user typed.
    Prompt(PrivateText<'a>),
    /// What the model answered.
    Reply(PrivateText<'a>),
    /// The agent's to-do list changed.
    Plan(PlanChange<'a>),

    /// Tokens that a reply spent. Reports that name the same reply count once, with the largest
    /// figure of each kind. Reports that name no reply are added up.
    Usage { reply: Option<u64>, tokens: Tokens },
    /// How many tokens the model's context now holds, or none if that is no longer known.
    ContextUsed(Option<u64>),
    /// How many tokens the model's context can hold.
    ContextWindow(u64),
    /// How much of one of the account's usage limits is spent.
    Limit(LimitReading),

    /// The session's working folder from this event on.
    Cwd(&'a str),
    /// The branch that is checked out at this point.
    Branch(&'a str),
    /// The branch at the start of a log that does not record later checkouts.
    InitialBranch(&'a str),
    /// The model that answers from this event on.
    Model(&'a str),
    /// The version of the agent that wrote the record.
    Version(Version),
}

/// How a turn ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TurnEnd {
    Finished,
    /// The turn finished with a plan that the user has yet to accept.
    PlanOffered,
    Interrupted,
    Failed(ApiError),
    /// The turn looks finished, but this version of the agent does not mark the end of a turn.
    Unmarked,
    /// A record of an unknown kind may have ended the turn.
    Unrecognised,
}

impl From<TurnEnd> for Turn {
    fn from(end: TurnEnd) -> Self {
        match end {
            TurnEnd::Finished => Self::Finished,
            TurnEnd::PlanOffered => Self::PlanOffered,
            TurnEnd::Interrupted => Self::Interrupted,
            TurnEnd::Failed(error) => Self::Failed(error),
            TurnEnd::Unmarked => Self::Unmarked,
            TurnEnd::Unrecognised => Self::Unrecognised,
        }
    }
}

/// How many of a log's turns an `Event::Rewound` discards.
#[derive(Clone, Copy)]
pub(super) enum Rewind {
    /// The last turn is dropped from the list of turns. Its tokens and edits were real, and stay.
    LastTurn,
    /// All the turns so far are dropped, with their state, tokens and edits.
    Everything,
}

/// A tool call, as the model made it.
pub(super) struct Call<'a> {
    pub id: u64,
    /// The tools that the call runs, in order. Only a script has more than one.
    pub tools: &'a [ToolKind],
    pub step: CallStep,
    /// The command, question or path that the user would be asked about.
    pub input: PrivateText<'a>,
    /// The file that the call is to edit, kept in case its result does not name one.
    pub file: Option<&'a str>,
    /// Whether the call asks the user something, so that all of its time counts as a wait for the
    /// user.
    pub is_question: bool,
    /// Whether the call's success ends the turn with no further reply.
    pub ends_turn: bool,
}

impl<'a> Call<'a> {
    /// Makes a call of one tool. A call that waits for the user is a question.
    pub fn of(id: u64, tool: &'a ToolKind, waiting_for: WaitingFor, input: Text<'a>) -> Self {
        Self {
            id,
            tools: std::slice::from_ref(tool),
            step: CallStep { tool: *tool, waiting_for },
            input: input.into(),
            file: None,
            is_question: matches!(waiting_for, WaitingFor::Answer | WaitingFor::LoggedApproval),
            ends_turn: false,
        }
    }
}

/// The tool that an open call has reached, and what the call is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct CallStep {
    pub tool: ToolKind,
    pub waiting_for: WaitingFor,
}

/// What an open call is waiting for. With several open calls, the earliest variant sets the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum WaitingFor {
    /// The user's answer to a question.
    Answer,
    /// The user's approval, in a log that also says when it is given.
    LoggedApproval,
    /// The user's approval, in a log that does not record the answer, so it may already have been
    /// given.
    Approval,
    /// The start of the tool, which comes at once unless the user is being asked for approval.
    Start,
    Subagent,
    Tool,
    /// An edit, which takes an instant, so that one which stays open is probably awaiting approval.
    Edit,
}

/// The result of a tool call, without its output.
pub(super) struct CallResult {
    pub status: CallStatus,
    /// Whether the user was asked for approval, and gave it.
    pub was_approved: bool,
}

/// Whether a call worked, according to the agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum CallStatus {
    Succeeded,
    Failed,
    /// The user refused to let the call run.
    Declined,
    /// The log's record does not say whether the call worked.
    #[default]
    Unknown,
}

/// A shell command.
#[derive(Clone, Copy)]
pub(super) struct Command<'a> {
    pub text: PrivateText<'a>,
    pub dialect: Dialect,
    /// The folder that the command starts in.
    pub folder: Option<&'a str>,
    /// The [`Event::Fingerprint`] of the turn or reply that ran the command.
    pub fingerprint: u64,
}

/// How a command ended.
#[derive(Clone, Copy)]
pub(super) enum CommandEnd<'a> {
    Exited(CommandExit<'a>),
    /// The command was stopped, or the log does not say how it ended.
    Unknown,
    /// The command never ran, because the user or a rule refused it.
    Declined(Option<Command<'a>>),
}

/// What a log says about a command that exited.
#[derive(Clone, Copy, Default)]
pub(super) struct CommandExit<'a> {
    pub code: Option<i32>,
    /// Standard output and standard error together, if the log has them.
    pub output: Option<PrivateText<'a>>,
    /// Whether the log lacks the end of the output.
    pub lacks_end: bool,
    /// Whether the log lacks the start or a middle part of the output.
    pub has_gap: bool,
    /// The file in the agent's own folder that holds the whole output, if the log has only its
    /// start.
    pub saved_output: Option<&'a Path>,
    /// The command, if the record of its end repeats it. If no started command has the event's id,
    /// the start is found by this command's text.
    pub command: Option<Command<'a>>,
    pub started_at: Option<Timestamp>,
}

/// A change to one file.
pub(super) struct FileEdit<'a> {
    /// The path as the log spells it, joined to the working folder if it was relative.
    pub path: Cow<'a, str>,
    /// The [`Event::Fingerprint`] of the turn or reply that made the edit.
    pub fingerprint: u64,
    pub change: FileChange<'a>,
    /// Whether the log shows only that the file changed while a shell command ran.
    pub is_inferred: bool,
}

/// What a log says about how a file changed.
#[derive(Clone, Copy, Default)]
pub(super) enum FileChange<'a> {
    /// The log only names the file.
    #[default]
    Unknown,
    /// The hunks of a unified diff, with no file header. A hunk may lack its line numbers.
    Patched(PrivateText<'a>),
    /// The file did not exist, and was created with this content.
    Created(PrivateText<'a>),
    /// The file was written whole with this content, and may have existed before.
    Written(PrivateText<'a>),
    /// The file's whole content was replaced.
    Replaced { old: PrivateText<'a>, new: PrivateText<'a> },
    /// The file was deleted, and had this content.
    Deleted(PrivateText<'a>),
    /// The change has already been reduced to hashes, because the log gave it in an earlier record.
    Hashed(&'a LineEdit),
    /// The file was moved here from this path.
    MovedFrom(PrivateText<'a>),
}

impl<'a> FileEdit<'a> {
    /// Makes an edit of `path`, which is joined to `cwd` if it is relative. Returns none for a path
    /// that is empty or too long to be real.
    pub fn new(
        path: &'a str,
        cwd: Option<&str>,
        fingerprint: u64,
        change: FileChange<'a>,
    ) -> Option<Self> {
        if path.is_empty() || path.len() > MAX_PATH_BYTES {
            return None;
        }
        let path = match cwd {
            Some(cwd) if !is_absolute_anywhere(path) => format!("{cwd}/{path}").into(),
            _ => path.into(),
        };
        Some(Self { path, fingerprint, change, is_inferred: false })
    }
}

/// A change to the agent's to-do list. The wording of the steps is never read.
#[derive(Clone, Copy)]
pub(super) enum PlanChange<'a> {
    /// The whole list was written. Each value says whether that step is done.
    Replaced(&'a [bool]),
    StepAdded(u64),
    StepUpdated {
        id: u64,
        is_done: bool,
    },
    StepRemoved(u64),
    /// A step was changed in some way other than its status.
    StepEdited,
}

/// The text of a prompt, reply, command, output or edit, borrowed from its record.
///
/// It implements neither `Debug`, `Display` nor `Serialize`, so it cannot be printed, logged or
/// cached by accident. It is decoded only if a sink reads it, which keeps scans fast.
#[derive(Clone, Copy)]
pub(super) struct PrivateText<'a>(Encoded<'a>);

/// The form in which a `PrivateText` holds its text until a sink reads it.
#[derive(Clone, Copy)]
enum Encoded<'a> {
    Json(Text<'a>),
    Plain(&'a str),
    /// A function that produces the text, and the strings that it is cut from, if those are known.
    Computed(&'a dyn Fn() -> Option<String>, [Text<'a>; 2]),
}

impl<'a> PrivateText<'a> {
    /// Wraps a function that produces the text when a sink asks for it.
    pub fn computed(produce: &'a dyn Fn() -> Option<String>) -> Self {
        Self::cut_from(Default::default(), produce)
    }

    /// Wraps a function that produces the text, which must consist of whole lines of the JSON
    /// strings in `sources`. Those can then be searched without decoding the text.
    pub fn cut_from(sources: [Text<'a>; 2], produce: &'a dyn Fn() -> Option<String>) -> Self {
        Self(Encoded::Computed(produce, sources))
    }

    /// The JSON strings that hold the text, for a quick search. They are empty if none are known.
    pub fn encoded(self) -> [&'a [u8]; 2] {
        match self.0 {
            Encoded::Json(text) => [text.quoted(), b""],
            Encoded::Plain(_) => [b"", b""],
            Encoded::Computed(_, sources) => sources.map(Text::quoted),
        }
    }

    /// Decodes the text. Returns none if the record has none.
    pub fn read(self) -> Option<PrivateString> {
        let text = match self.0 {
            Encoded::Json(text) => text.decode(),
            Encoded::Plain(text) => Some(text.to_owned()),
            Encoded::Computed(produce, _) => produce(),
        };
        text.map(PrivateString)
    }
}

impl<'a> From<Text<'a>> for PrivateText<'a> {
    fn from(text: Text<'a>) -> Self {
        Self(Encoded::Json(text))
    }
}

impl<'a> From<&'a str> for PrivateText<'a> {
    fn from(text: &'a str) -> Self {
        Self(Encoded::Plain(text))
    }
}

/// An owned [`PrivateText`], which likewise cannot be printed or serialised.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PrivateString(String);

impl PrivateString {
    /// Returns the text, so that it can be compared, hashed or masked. It must not be copied into
    /// other types.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Returns at most the first `max_bytes` of the trimmed text, or none if it is blank.
    pub fn start(&self, max_bytes: usize) -> Option<Self> {
        let text = self.0.trim();
        (!text.is_empty()).then(|| Self(text[..text.floor_char_boundary(max_bytes)].to_owned()))
    }
}

/// A consumer of events that builds something which the summary does not keep.
pub(super) trait EventSink {
    /// Takes one event. `before` is the log's summary as it was just before the event.
    fn accept(&mut self, at: Option<Timestamp>, event: &Event, before: &Summary);

    /// Forgets every event, because the log was rewritten and is about to be read from its start.
    fn reset(&mut self);

    /// Estimates the memory that the sink has allocated, so that a cache of sinks can be bounded.
    fn heap_bytes(&self) -> usize;
}

/// Where a decoder sends its events: to the log's summary and, during a replay, to a sink. The
/// summary of a replay keeps no checks, since those are always taken from the scan's.
pub(super) struct Events<'a> {
    /// The time of the record that is being decoded. The decoder sets it before it emits.
    pub at: Option<Timestamp>,
    /// The file that holds the log.
    pub log: &'a Path,
    summary: &'a mut Summary,
    sink: Option<&'a mut (dyn EventSink + 'static)>,
}

impl<'a> Events<'a> {
    pub fn new(
        log: &'a Path,
        summary: &'a mut Summary,
        sink: Option<&'a mut (dyn EventSink + 'static)>,
    ) -> Self {
        Self { at: None, log, summary, sink }
    }

    pub fn emit(&mut self, event: Event) {
        match &mut self.sink {
            Some(sink) => sink.accept(self.at, &event, self.summary),
            None => self.summary.track_checks(self.at, &event),
        }
        self.summary.apply(self.at, &event);
    }

    /// Emits the event for a string field of a record, unless the field is absent or empty.
    pub fn emit_field(&mut self, field: Text, event: impl FnOnce(&str) -> Event) {
        if let Some(text) = field.non_empty() {
            self.emit(event(&text));
        }
    }

    /// Emits the end of a call for which the log says nothing of approval.
    pub fn end_call(&mut self, id: u64, status: CallStatus) {
        self.emit(Event::CallEnded { id, result: CallResult { status, was_approved: false } });
    }

    /// Emits the start of a command that runs in the working folder, or in one relative to it.
    pub fn start_command(&mut self, id: u64, text: Text, dialect: Dialect, folder: Text) {
        let cwd = self.summary.cwd.as_deref();
        let folder = folder.non_empty().map_or(cwd.map(str::to_owned), |it| join_logged(cwd, &it));
        let command =
            Command { text: text.into(), dialect, folder: folder.as_deref(), fingerprint: 0 };
        self.emit(Event::CommandStarted { id, command });
    }

    /// Emits an edit of a file, whose path may be relative to the working folder.
    pub fn edit_file(&mut self, path: &str, change: FileChange) {
        if let Some(edit) = FileEdit::new(path, self.summary.cwd.as_deref(), 0, change) {
            self.emit(Event::FileEdited(edit));
        }
    }

    /// Emits a whole to-do list, given as an array of objects that each have a `status`.
    pub fn replace_plan(&mut self, todos: Unparsed) {
        let statuses = todos.items().into_iter().map(|todo| todo.get("status").text().raw());
        let kept = statuses.filter(|status| *status != b"cancelled");
        let steps: Vec<_> = kept.map(|status| status == b"completed").collect();
        self.emit(Event::Plan(PlanChange::Replaced(&steps)));
    }

    /// Returns the summary of the events so far. A decoder can change it only by emitting more.
    pub fn summary(&self) -> &Summary {
        self.summary
    }
}
