//! Joins a Codex thread's rollouts, lock, name and subagents into the evidence for one session.

use std::path::PathBuf;

use jiff::Timestamp;

use super::decoder::Role;
use super::forks::OwnTurns;
use super::processes::LoadedThread;
use super::threads::Thread;
use super::{Codex, Rollout, Rollouts};
use crate::agents::reducer::{Summary, activity_span};
use crate::agents::session_index::Assembled;
use crate::agents::{LogId, Process, SessionLog, Subagent, Turn, predates};
use crate::model::{Details, Doing, SessionId, Tokens};

/// A thread's state, going by its own turns and the hook's reports.
#[derive(Default)]
struct ThreadState {
    turn: Turn,
    turn_at: Option<Timestamp>,
    cwd: Option<PathBuf>,
    doing: Option<Doing>,
    asked_at: Option<Timestamp>,
    /// Whether every turn so far is a copy of the parent thread's, so that this thread has no state
    /// of its own.
    has_only_copies: bool,
}

impl Codex {
    /// Builds the session of a top-level thread. Returns none if `id` is not the top-level thread
    /// of a session.
    pub(super) fn session(
        &self,
        id: &SessionId,
        logs: &Rollouts,
        now: Timestamp,
    ) -> Option<Assembled> {
        let members = self.groups.members(id);
        let family: Vec<_> = members.filter_map(|id| self.threads.get(id, logs)).collect();
        let head = family.iter().find(|member| member.id == id)?;
        let is_subagent =
            |member: &&Thread| member.current().1.decoder.role == Role::Subagent && member.id != id;
        let subagents: Vec<_> = family.iter().filter(is_subagent).collect();

        let (mut activity, mut tokens) = (Vec::new(), None::<Tokens>);
        for rollout in family.iter().flat_map(Thread::rollouts) {
            activity.push(rollout.summary.activity);
            let spent = [rollout.summary.usage.unnamed, self.own_turns(rollout, logs).tokens];
            for spent in spent.into_iter().flatten() {
                *tokens.get_or_insert_default() += spent;
            }
        }
        let (first_activity_at, last_activity_at) = activity_span(&activity, now);
        let summaries = || head.rollouts().map(|rollout| &rollout.summary);
        let (current, state) = (&head.current().1.summary, self.state(head, logs));
        let logged = current.details(id, now);
        let details = Details {
            title: self.titles.safe_name(head).unwrap_or(logged.title),
            cwd: state.cwd,
            model: summaries().rev().find_map(|summary| summary.model.clone()),
            first_activity_at,
            last_activity_at,
            subagents: subagents.len(),
            tokens,
            context: logged.context.filter(|_| !state.has_only_copies),
            ..logged
        };
        let working_subagents: Vec<_> =
            subagents.iter().filter_map(|thread| self.working_subagent(thread, logs)).collect();
        let has_working_subagents = !working_subagents.is_empty();
        let process = match self.locks.process(head) {
            // A clean exit also leaves its lock file, if another thread is starting just then.
            Process::Killed(_) if !state.turn.is_open() => Process::Unlocked,
            Process::Alive { .. } if self.processes.left.contains(id) && !has_working_subagents => {
                Process::NotFound
            }
            other => other,
        };

        let mut evidence = current.evidence(id, details, process);
        evidence.turn = if head.is_unreadable { Turn::Unrecognised } else { state.turn };
        evidence.turn_at = state.turn_at;
        evidence.asked_at = state.asked_at;
        evidence.last_end_at = summaries().filter_map(|summary| summary.last_end_at).max();
        evidence.activity.doing = state.doing;
        evidence.activity.plan = summaries().rev().find_map(|summary| summary.plan.progress());
        evidence.has_withdrawn_title = self.titles.is_prompt(head);
        evidence.working_subagents = working_subagents;
        let growing = family.iter().map(|member| member.current().0.clone()).collect();
        Some(Assembled::new(evidence, current, self.logs(head, &subagents, logs), growing))
    }

    /// Lists the logs of a session's own thread, and then those of its subagents.
    fn logs<'a>(
        &self,
        head: &Thread<'a>,
        subagents: &[&Thread<'a>],
        logs: &Rollouts,
    ) -> Vec<(SessionLog, Option<&'a Summary>)> {
        let mut listed = Vec::new();
        for thread in std::iter::once(&head).chain(subagents) {
            for (path, rollout) in thread.files() {
                let log = SessionLog {
                    id: LogId::of_file(path.clone()),
                    is_subagent: thread.id != head.id,
                    copies: self.own_turns(rollout, logs).copies,
                };
                listed.push((log, Some(&rollout.summary)));
            }
        }
        listed
    }

    /// Compares a rollout's turns with its parent's, to tell which of them are copies.
    fn own_turns(&self, Rollout { decoder, .. }: &Rollout, logs: &Rollouts) -> OwnTurns {
        let source = decoder.forked_from.as_ref().or(decoder.parent.as_ref());
        let parent = source.and_then(|id| self.threads.get(id, logs));
        decoder.copied.own_turns(|turn| {
            parent.iter().flat_map(Thread::rollouts).any(|file| file.decoder.turns.contains(&turn))
        })
    }

    /// Describes a thread whose lock was taken at `locked_at`, going by its files alone.
    pub(super) fn loaded_thread(
        &self,
        id: &SessionId,
        locked_at: Option<Timestamp>,
        logs: &Rollouts,
    ) -> LoadedThread {
        let thread = self.threads.get(id, logs);
        let state =
            thread.as_ref().map(|thread| self.logged_state(thread, logs)).unwrap_or_default();
        let is_asking = matches!(state.turn, Turn::ApprovalRequested | Turn::ApprovalReported);
        LoadedThread {
            cwd: state.cwd,
            is_in_terminal: thread.is_some_and(|thread| {
                let decoder = &thread.current().1.decoder;
                decoder.is_from_terminal && decoder.parent.is_none()
            }),
            used_at: locked_at.max(state.turn_at),
            is_working: state.turn.is_open(),
            asked_at: state.turn_at.filter(|_| is_asking),
        }
    }

    fn state(&self, thread: &Thread, logs: &Rollouts) -> ThreadState {
        let state = self.logged_state(thread, logs);
        let is_approved = self.processes.approved.contains(thread.id);
        if is_approved { ThreadState { turn: Turn::Tool, ..state } } else { state }
    }

    fn logged_state(&self, thread: &Thread, logs: &Rollouts) -> ThreadState {
        let rollout = thread.current().1;
        let summary = &rollout.summary;
        if self.own_turns(rollout, logs).are_all_copies {
            let cwd = rollout.decoder.first_cwd.as_ref().or(summary.cwd.as_ref());
            let cwd = cwd.map(PathBuf::from);
            return ThreadState { cwd, has_only_copies: true, ..ThreadState::default() };
        }
        let mut state = ThreadState {
            turn: summary.turn,
            turn_at: summary.turn_times.last(),
            cwd: summary.cwd.as_ref().map(PathBuf::from),
            ..ThreadState::default()
        };
        if summary.turn.is_open() {
            state.doing = summary.calls.doing();
            state.asked_at = summary.asked_at;
            self.apply_hook_reports(thread.id, rollout, &mut state);
        }
        state
    }

    /// Corrects a thread's state with the hook's reports. If the hook reported on the current turn,
    /// only the hook decides whether an approval is pending.
    fn apply_hook_reports(&self, thread: &SessionId, rollout: &Rollout, state: &mut ThreadState) {
        let Rollout { summary, decoder } = rollout;
        let Some(requests) = self.reports.requests(thread, decoder.last_turn.fingerprint) else {
            return;
        };
        // The hook also runs for a request that goes to the automatic reviewer.
        let mut asked = requests.iter().filter(|_| !summary.has_auto_approval);
        if let Some(request) =
            asked.find(|request| !decoder.calls.has_result(request.at, request.call))
        {
            state.turn = Turn::ApprovalReported;
            state.turn_at = Some(request.at);
            state.doing =
                state.doing.or(request.tool.map(|tool| Doing { tool, since: request.at }));
        } else if matches!(state.turn, Turn::ApprovalRequested | Turn::EditPending) {
            state.turn = Turn::Tool;
        }
    }

    /// Describes a subagent if its turn is open and a process may still be working on it.
    fn working_subagent(&self, subagent: &Thread, logs: &Rollouts) -> Option<Subagent> {
        let ThreadState { turn, turn_at, cwd, .. } = self.state(subagent, logs);
        let is_running = match self.locks.process(subagent) {
            Process::Alive { since } => !predates(turn_at, since),
            other => other == Process::Unknown,
        };
        (turn.is_open() && is_running).then_some(Subagent { turn, turn_at, cwd })
    }
}
