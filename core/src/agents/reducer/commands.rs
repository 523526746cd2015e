//! The checks that one log's shell commands ran, and the commands among them that have not ended.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::agents::checks::{CheckScript, Ending, RunnerId, Verdict, judge, may_matter};
use crate::agents::events::{Command, CommandEnd, CommandExit};
use crate::agents::source::files::read_end;
use crate::model::{Check, CheckOutcome, TestCounts};

/// The most checks that are kept for one log. Beyond it, the oldest tenth is dropped.
const MAX_CHECKS: usize = 20_000;
const MAX_OPEN: usize = 256;
/// The most ends of background commands that are remembered for commands which another log, such as
/// a subagent's, may have started.
const MAX_ENDS: usize = 256;
const MAX_RECENT: usize = 16;

/// The checks of one log, and what is needed to judge those that are still running.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Commands {
    /// The log's checks. They are shared with the session's
    /// [`SessionWork`](crate::agents::SessionWork), so the `Arc` is replaced only when they
    /// change.
    pub checks: Arc<CheckLog>,
    open: Vec<OpenCommand>,
    /// The ids of the last commands with checks that ended, since a log can report an end twice.
    recent: Vec<u64>,
    /// The ends of background commands that this log did not start, but a subagent's log may have.
    foreign_ends: Vec<UnmatchedEnd>,
    /// The sequence number of the first check that ran after a `git stash` which has not been
    /// popped yet.
    stashed_from: Option<u64>,
    next_number: u64,
}

/// The checks of one log, in the order in which they were written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::agents) struct CheckLog {
    pub folders: Vec<Arc<Path>>,
    checks: Vec<LoggedCheck>,
}

/// A [`Check`] in a compact form, since a long history holds very many.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct LoggedCheck {
    /// The check's sequence number in its log, counting the checks that have since been dropped.
    number: u64,
    runner: RunnerId,
    outcome: CheckOutcome,
    is_narrowed: bool,
    /// Whether the check's outcome stays unknown, whatever the log says later, because it was sent
    /// to the background or ran while the changes were in Git's stash.
    is_inconclusive: bool,
    counts: Option<TestCounts>,
    /// The folder that the check ran in, as an index into [`CheckLog::folders`].
    folder: Option<u16>,
    started_ms: i64,
    ended_ms: i64,
    digest: u64,
    fingerprint: u64,
}

/// A shell command that runs checks or uses Git's stash, and whose exit has not been logged yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct OpenCommand {
    id: u64,
    alias: Option<u64>,
    /// A digest of the command's text.
    text: u64,
    script: CheckScript,
    /// The sequence number of the command's first check in the log.
    first: u64,
    /// Whether the tool call that started the command is still open, so that the log's other calls
    /// wait for it.
    is_in_call: bool,
}

/// The end of a background command that this log reports but did not start, as when a subagent
/// started it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct UnmatchedEnd {
    id: u64,
    code: Option<i32>,
    at: Timestamp,
}

impl CheckLog {
    pub fn is_empty(&self) -> bool {
        self.checks.is_empty()
    }

    /// Lists the checks, except those of a turn or reply whose fingerprint is in the sorted list
    /// `copies`. A check that has no end counts as running only if it began after `alive_since`,
    /// when the present process opened the session.
    pub fn own<'a>(
        &'a self,
        copies: &'a [u64],
        alive_since: Option<Timestamp>,
    ) -> impl Iterator<Item = Check> {
        let own = self.checks.iter().filter(|it| copies.binary_search(&it.fingerprint).is_err());
        own.filter_map(move |logged| {
            let started_at = Timestamp::from_millisecond(logged.started_ms).ok()?;
            let is_abandoned =
                alive_since.is_none_or(|since| since.duration_since(started_at).as_secs() >= 1);
            let outcome = match logged.outcome {
                CheckOutcome::Running if is_abandoned => CheckOutcome::Unknown,
                outcome => outcome,
            };
            let ended_at = Timestamp::from_millisecond(logged.ended_ms.max(logged.started_ms)).ok();
            Some(Check {
                kind: logged.runner.kind,
                runner: logged.runner.name(),
                outcome,
                is_narrowed: logged.is_narrowed,
                counts: logged.counts,
                started_at,
                ended_at: ended_at.filter(|_| outcome != CheckOutcome::Running),
                digest: logged.digest,
                folder: logged.folder.map(|index| self.folders[usize::from(index)].clone()),
            })
        })
    }

    fn folder_index(&mut self, folder: &str) -> Option<u16> {
        let known = self.folders.iter().rposition(|known| known.as_os_str() == folder);
        let index = u16::try_from(known.unwrap_or(self.folders.len())).ok()?;
        if known.is_none() {
            self.folders.push(Path::new(folder).into());
        }
        Some(index)
    }

    /// The indexes in `checks` of the checks whose sequence numbers are in `first..end`.
    fn span(&self, first: u64, end: u64) -> std::ops::Range<usize> {
        let position = |number| self.checks.partition_point(|check| check.number < number);
        position(first)..position(end)
    }
}

impl Commands {
    /// Returns this subagent log's checks, completed with the ends of its background commands that
    /// only the session's `main` log records.
    pub fn checks_with_ends_from(&self, main: &Self) -> Arc<CheckLog> {
        let mut ends =
            main.foreign_ends.iter().filter(|end| self.position(end.id).is_some()).peekable();
        if ends.peek().is_none() {
            return self.checks.clone();
        }
        let mut commands = self.clone();
        for end in ends {
            let exit = CommandExit { code: end.code, ..CommandExit::default() };
            commands.end(end.id, CommandEnd::Exited(exit), Some(end.at));
        }
        commands.checks
    }

    pub(super) fn start(&mut self, id: u64, command: Command, at: Option<Timestamp>) {
        let (Some(text), Some(at)) = (command.text.read(), at) else { return };
        let Some(script) = CheckScript::parse(text.expose(), command.dialect, command.folder)
        else {
            return;
        };
        if self.open.len() == MAX_OPEN {
            let oldest = self.open.remove(0);
            self.set_unknown(&oldest, None);
        }
        let (log, first) = (Arc::make_mut(&mut self.checks), self.next_number);
        if log.checks.len() >= MAX_CHECKS {
            log.checks.drain(..MAX_CHECKS / 10);
        }
        for (number, check) in (first..).zip(&script.checks) {
            let folder = check.folder.as_deref().and_then(|folder| log.folder_index(folder));
            log.checks.push(LoggedCheck {
                number,
                runner: check.runner,
                outcome: if check.is_inconclusive {
                    CheckOutcome::Unknown
                } else {
                    CheckOutcome::Running
                },
                is_narrowed: check.is_narrowed,
                is_inconclusive: check.is_inconclusive,
                counts: None,
                folder,
                started_ms: at.as_millisecond(),
                ended_ms: at.as_millisecond(),
                digest: check.digest,
                fingerprint: command.fingerprint,
            });
        }
        self.next_number += script.checks.len() as u64;
        let text = xxh3_64(text.expose().trim().as_bytes());
        self.open.push(OpenCommand { id, alias: None, text, script, first, is_in_call: true });
    }

    /// Moves the start of the commands whose calls are still open forward to `at`. Calls run in
    /// order, so they cannot have begun while an earlier call of the same reply was editing a file.
    pub(super) fn postpone(&mut self, at: Option<Timestamp>) {
        let Some(at) = at.map(Timestamp::as_millisecond) else { return };
        for command in self.open.iter().filter(|command| command.is_in_call) {
            for check in checks_of(&mut self.checks, command) {
                check.started_ms = check.started_ms.max(at);
            }
        }
    }

    /// Whether a command with this id ran checks and has not ended.
    pub fn is_open(&self, id: u64) -> bool {
        self.position(id).is_some()
    }

    pub(super) fn continue_in_background(&mut self, id: u64, alias: Option<u64>) {
        if let Some(index) = self.position(id) {
            let command = &mut self.open[index];
            command.is_in_call = false;
            command.alias = alias.or(command.alias);
        }
    }

    /// Marks the checks of the commands whose calls are open as having an unknown outcome. A later
    /// record can still end those commands.
    pub(super) fn abandon_calls(&mut self, at: Option<Timestamp>) {
        for index in 0..self.open.len() {
            if std::mem::take(&mut self.open[index].is_in_call) {
                self.set_unknown(&self.open[index].clone(), at);
            }
        }
    }

    /// Stops waiting for a `git stash` to be popped. A stash that outlasts its turn is not a brief
    /// look at older code, so the checks that ran after it stay valid.
    pub(super) fn forget_stash(&mut self) {
        self.stashed_from = None;
    }

    pub(super) fn end(&mut self, id: u64, end: CommandEnd, at: Option<Timestamp>) {
        match end {
            _ if self.recent.contains(&id) => {}
            CommandEnd::Unknown => {
                if let Some(index) = self.position(id) {
                    self.open[index].is_in_call = false;
                    self.set_unknown(&self.open[index].clone(), at);
                }
            }
            CommandEnd::Declined(command) => {
                if let Some(declined) = self.take(id, command) {
                    self.remove_checks(&declined);
                }
            }
            CommandEnd::Exited(exit) => self.exit(id, exit, at),
        }
    }

    fn exit(&mut self, id: u64, exit: CommandExit, at: Option<Timestamp>) {
        let mut open = self.take(id, exit.command);
        // Prefer the command as the end record repeats it, since that names the true shell and
        // folder.
        if let Some(command) = exit.command {
            let mut started_at = exit.started_at;
            if let Some(requested) = open.take() {
                let first = checks_of(&mut self.checks, &requested).first();
                started_at = started_at
                    .max(first.and_then(|it| Timestamp::from_millisecond(it.started_ms).ok()));
                self.remove_checks(&requested);
            }
            self.start(id, command, started_at.or(at));
            open = self.take(id, None);
        }
        let Some(command) = open else {
            // Only the end of a background command comes without output.
            if let Some(at) = at.filter(|_| exit.output.is_none() && exit.command.is_none()) {
                push_bounded(
                    &mut self.foreign_ends,
                    UnmatchedEnd { id, code: exit.code, at },
                    MAX_ENDS,
                );
            }
            return;
        };
        push_bounded(&mut self.recent, id, MAX_RECENT);

        let checks = checks_of(&mut self.checks, &command);
        let started_ms = checks.first().map_or(0, |check| check.started_ms);
        let ended_ms = at.map_or(started_ms, Timestamp::as_millisecond);
        let seconds = u32::try_from((ended_ms - started_ms) / 1_000).unwrap_or(0);
        let verdicts = if checks.len() == command.script.checks.len() && !checks.is_empty() {
            verdicts(&command.script, exit, seconds)
        } else {
            Vec::new()
        };
        for (check, Verdict { outcome, counts }) in checks.iter_mut().zip(verdicts) {
            check.ended_ms = ended_ms;
            if !check.is_inconclusive {
                check.outcome = outcome;
                check.counts = counts;
            }
        }
        self.follow_stash(&command);
    }

    /// Makes the outcome unknown for the checks that ran between a `git stash` and its pop in a
    /// later command.
    fn follow_stash(&mut self, command: &OpenCommand) {
        let number = |checks_before: usize| command.first + checks_before as u64;
        if let Some(end) = command.script.pops_at.map(number)
            && let Some(first) = self.stashed_from.take().filter(|first| *first < end)
        {
            let span = self.checks.span(first, end);
            for check in &mut Arc::make_mut(&mut self.checks).checks[span] {
                check.is_inconclusive = true;
                check.outcome = CheckOutcome::Unknown;
                check.counts = None;
            }
        }
        self.stashed_from = self.stashed_from.or(command.script.stashes_at.map(number));
    }

    fn position(&self, id: u64) -> Option<usize> {
        self.open.iter().rposition(|command| command.id == id || command.alias == Some(id))
    }

    /// Removes the open command with this id, or else the newest one with the same text.
    fn take(&mut self, id: u64, command: Option<Command>) -> Option<OpenCommand> {
        let by_text = || {
            let text = command.filter(|_| !self.open.is_empty())?.text.read()?;
            let text = xxh3_64(text.expose().trim().as_bytes());
            self.open.iter().rposition(|command| command.text == text)
        };
        self.position(id).or_else(by_text).map(|index| self.open.remove(index))
    }

    fn set_unknown(&mut self, command: &OpenCommand, at: Option<Timestamp>) {
        for check in checks_of(&mut self.checks, command) {
            check.outcome = CheckOutcome::Unknown;
            check.ended_ms = at.map_or(check.started_ms, Timestamp::as_millisecond);
        }
    }

    fn remove_checks(&mut self, command: &OpenCommand) {
        let span =
            self.checks.span(command.first, command.first + command.script.checks.len() as u64);
        Arc::make_mut(&mut self.checks).checks.drain(span);
    }
}

fn checks_of<'a>(log: &'a mut Arc<CheckLog>, command: &OpenCommand) -> &'a mut [LoggedCheck] {
    let span = log.span(command.first, command.first + command.script.checks.len() as u64);
    &mut Arc::make_mut(log).checks[span]
}

fn verdicts(script: &CheckScript, exit: CommandExit, seconds: u32) -> Vec<Verdict> {
    let (logged, saved) = (
        exit.output
            .filter(|it| may_matter(script, exit.code, it.encoded()))
            .and_then(|it| it.read()),
        exit.saved_output.and_then(|path| read_end(path).ok()),
    );
    let saved = saved.as_deref().map(String::from_utf8_lossy);
    let ending = Ending {
        exit_code: exit.code,
        output: saved.as_deref().or(logged.as_ref().map(|text| text.expose())),
        lacks_end: exit.lacks_end && saved.is_none(),
        has_gap: exit.has_gap || saved.is_some(),
        seconds,
    };
    judge(script, &ending)
}

fn push_bounded<T>(list: &mut Vec<T>, item: T, max: usize) {
    if list.len() == max {
        list.remove(0);
    }
    list.push(item);
}
