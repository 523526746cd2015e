//! Joins a thread's files, and its subagents' threads, into one session.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::copied::OwnTurns;
use super::rollout::Role;
use super::threads::Thread;
use super::{Codex, Rollout};
use crate::agents::edits::EditTimes;
use crate::agents::logs::Logs;
use crate::agents::roster::Assembled;
use crate::agents::{
    Evidence, Lineage, LogSource, Process, Release, Subagent, Turn, predates, times,
};
use crate::model::{
    ContextUse, Details, Doing, PlanProgress, Presence, SessionActivity, SessionId, Tokens,
};

/// Where a thread stands by its own turns.
#[derive(Default)]
struct Standing {
    turn: Turn,
    turn_at: Option<Timestamp>,
    cwd: Option<PathBuf>,
    context: Option<ContextUse>,
    doing: Option<Doing>,
    asked_at: Option<Timestamp>,
}

impl Codex {
    pub(super) fn session(
        &self,
        id: &SessionId,
        logs: &Logs<Rollout>,
        now: Timestamp,
    ) -> Option<Assembled> {
        let members = self.families.members(id);
        let family: Vec<_> = members.filter_map(|id| self.threads.get(id, logs)).collect();
        let head = family.iter().find(|member| member.id == id)?;
        let is_subagent =
            |member: &&Thread| member.current().1.role == Role::Subagent && member.id != id;
        let subagents: Vec<_> = family.iter().filter(is_subagent).collect();

        let (mut activity, mut tokens) = (Vec::new(), None::<Tokens>);
        for rollout in family.iter().flat_map(Thread::rollouts) {
            activity.push(rollout.activity);
            for spent in
                [rollout.tokens, self.own_turns(rollout, logs).tokens].into_iter().flatten()
            {
                *tokens.get_or_insert_default() += spent;
            }
        }
        let (first_activity_at, last_activity_at) = times::activity(&activity, now);
        let (current, standing) = (head.current().1, self.standing(head, logs));
        let details = Details {
            title: self.titles.safe(head).unwrap_or_else(|| id.plain_title()),
            cwd: standing.cwd,
            logged_branch: current.branch.clone(),
            model: head.rollouts().rev().find_map(|rollout| rollout.model.clone()),
            agent_version: current.release.map(Release::text),
            first_activity_at,
            last_activity_at,
            subagents: subagents.len(),
            tokens,
            context: standing.context,
            has_log: true,
        };
        let process = match self.locks.process(head) {
            // A clean exit leaves the lock file too, if another thread is starting just then.
            Process::Killed(_) if !standing.turn.is_open() => Process::Unlocked,
            other => other,
        };
        let plan = head.rollouts().rev().find_map(|rollout| PlanProgress::of(&rollout.calls.plan));
        let (sources, edited) = self.sources(head, &subagents, logs);
        let last_end_at = head.rollouts().filter_map(|rollout| rollout.last_end_at).max();
        let evidence = Evidence {
            id: id.clone(),
            details: Arc::new(details),
            process,
            report: None,
            turn: if head.is_unreadable { Turn::Unrecognised } else { standing.turn },
            turn_at: standing.turn_at,
            working_subagents: subagents
                .iter()
                .filter_map(|thread| self.working_subagent(thread, logs))
                .collect(),
            process_folders: Vec::new(),
            edited_folders: match process.presence() {
                Presence::Gone => Vec::new(),
                Presence::Alive | Presence::Unknown => {
                    current.edits.open_folders(&edited, last_end_at)
                }
            },
            has_withdrawn_title: self.titles.is_prompt(head),
            activity: SessionActivity { doing: standing.doing, plan, process: None },
            asked_at: standing.asked_at,
            last_end_at,
            logs: sources,
            lineage: Lineage::default(),
        };
        let growing = family.iter().map(|member| member.current().0.clone()).collect();
        Some(Assembled { evidence, growing, edited })
    }

    /// The logs of a session, and the files that they edited.
    fn sources(
        &self,
        head: &Thread,
        subagents: &[&Thread],
        logs: &Logs<Rollout>,
    ) -> (Vec<LogSource>, EditTimes) {
        let (mut sources, mut edited) = (Vec::new(), EditTimes::new());
        for thread in std::iter::once(&head).chain(subagents) {
            for (path, rollout) in thread.files() {
                let copies = self.own_turns(rollout, logs).copies;
                rollout.edits.add_own_to(&mut edited, &copies);
                sources.push(LogSource {
                    path: path.clone(),
                    is_subagent: thread.id != head.id,
                    copies,
                });
            }
        }
        (sources, edited)
    }

    fn own_turns(&self, rollout: &Rollout, logs: &Logs<Rollout>) -> OwnTurns {
        let source = rollout.forked_from.as_ref().or(rollout.parent.as_ref());
        let parent = source.and_then(|id| self.threads.get(id, logs));
        rollout.copied.own_turns(|turn| {
            parent.iter().flat_map(Thread::rollouts).any(|file| file.turns.contains(&turn))
        })
    }

    fn standing(&self, thread: &Thread, logs: &Logs<Rollout>) -> Standing {
        let rollout = thread.current().1;
        if self.own_turns(rollout, logs).are_all_copies {
            let cwd = rollout.first_cwd.as_ref().or(rollout.cwd.as_ref()).map(PathBuf::from);
            return Standing { cwd, ..Standing::default() };
        }
        let window = rollout.context_window;
        let mut standing = Standing {
            turn: rollout.turn,
            turn_at: rollout.turn_times.last(),
            cwd: rollout.cwd.as_ref().map(PathBuf::from),
            context: rollout.context_tokens.map(|used| ContextUse { used, window }),
            ..Standing::default()
        };
        if rollout.turn.is_open() {
            (standing.doing, standing.asked_at) =
                (rollout.calls.doing(), rollout.last_turn.asked_at);
            self.heed_hook(thread.id, rollout, &mut standing);
        }
        standing
    }

    /// In a turn that the hook has reported, it alone says whether approval was requested.
    fn heed_hook(&self, thread: &SessionId, rollout: &Rollout, standing: &mut Standing) {
        let Some(requests) = self.reports.requests(thread, rollout.last_turn.mark) else { return };
        // The hook also fires for a request that goes to the automatic reviewer.
        let mut asked = requests.iter().filter(|_| !rollout.approves_itself);
        let pending = asked.find(|request| !rollout.calls.has_result(request.at, request.call));
        match (pending, standing.turn) {
            (Some(request), _) => {
                standing.turn = Turn::ApprovalReported;
                standing.turn_at = Some(request.at);
                let requested = request.tool.map(|tool| Doing { tool, since: request.at });
                standing.doing = standing.doing.or(requested);
            }
            (None, Turn::ApprovalRequested | Turn::EditPending) => standing.turn = Turn::Tool,
            (None, _) => {}
        }
    }

    fn working_subagent(&self, subagent: &Thread, logs: &Logs<Rollout>) -> Option<Subagent> {
        let Standing { turn, turn_at, cwd, .. } = self.standing(subagent, logs);
        let is_running = match self.locks.process(subagent) {
            Process::Alive { since } => !predates(turn_at, since),
            other => other == Process::Unknown,
        };
        (turn.is_open() && is_running).then_some(Subagent { turn, turn_at, cwd })
    }
}
