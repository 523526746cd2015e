//! Works out a session's state from its evidence and the present time.

use jiff::{SignedDuration, Timestamp};

use crate::agents::{Evidence, Process, Report, Turn, is_future, predates};
use crate::model::{Confidence, Source, State, StateKind};

use Confidence::{Direct, Inferred};
use StateKind::*;

/// A session's state at one moment, and when the passing of time alone may change it.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Classified {
    pub state: State,
    /// The inferred state that expired and so left the state unknown, if that has happened.
    pub expired_state: Option<State>,
    pub expires_at: Option<Timestamp>,
}

/// How long a normally instant step, such as an edit, must stay pending before the agent is assumed
/// to be asking the user for approval. It is none for other steps.
fn approval_delay(turn: Turn) -> Option<SignedDuration> {
    match turn {
        Turn::EditPending => Some(SignedDuration::from_secs(10)),
        Turn::CallNotBegun => Some(SignedDuration::from_secs(2)),
        _ => None,
    }
}

/// How long an inferred state remains valid after the last evidence for it.
fn lifetime(kind: StateKind, is_alive: bool) -> SignedDuration {
    SignedDuration::from_mins(match (kind.is_running(), is_alive) {
        (true, false) => 10,
        (true, true) | (false, false) => 60,
        (false, true) => 24 * 60,
    })
}

pub(super) fn classify(evidence: &Evidence, now: Timestamp) -> Classified {
    let is_alive = matches!(evidence.process, Process::Alive { .. });
    let mut state =
        ended(evidence).or_else(|| reported(evidence)).unwrap_or_else(|| logged(evidence, now));
    if state.kind == Unknown {
        state.confidence = Confidence::Unknown;
    } else if evidence.process == Process::Unknown {
        state.confidence = Inferred;
    }
    if state.confidence != Inferred || state.kind == Ended {
        return Classified { state, expired_state: None, expires_at: None };
    }
    // A state with a future time, from a wrong clock, would never expire, so use the first of these
    // times that is not in the future.
    let plausible = [state.observed_at, evidence.details.last_activity_at, since(evidence)]
        .into_iter()
        .flatten()
        .find(|at| !is_future(*at, now))
        .filter(|_| state.observed_at.is_some());
    state.observed_at = plausible.or(state.observed_at);
    let end = plausible.and_then(|at| at.checked_add(lifetime(state.kind, is_alive)).ok());
    if end.is_some_and(|end| now < end) {
        let deadlines =
            turns(evidence).filter_map(|(turn, at)| at?.checked_add(approval_delay(turn)?).ok());
        let expires_at = deadlines.filter(|deadline| now < *deadline).chain(end).min();
        return Classified { state, expired_state: None, expires_at };
    }
    let reason = if is_alive { "Open, with no recent evidence" } else { "No recent evidence" };
    let unknown = State { kind: Unknown, confidence: Confidence::Unknown, reason, ..state };
    Classified { state: unknown, expired_state: Some(state), expires_at: None }
}

fn ended(evidence: &Evidence) -> Option<State> {
    let (confidence, source, reason) = match evidence.process {
        Process::Alive { .. } | Process::Unknown => return None,
        Process::Killed(source) if evidence.turn.is_open() => {
            (Direct, source, "Cut off in mid-turn")
        }
        Process::Killed(source) => (Direct, source, "Process gone without a clean exit"),
        Process::Unlocked => (Direct, Source::WriterLock, "No process has the thread open"),
        Process::Archived => (Direct, Source::Log, "Archived"),
        Process::Exited => (Direct, Source::Log, "Exited"),
        Process::NotFound => (Inferred, Source::Process, "No running process can have it open"),
        Process::NoLiveFile => (Inferred, Source::LiveFile, "No process names this session"),
    };
    let observed_at = evidence.details.last_activity_at.max(evidence.report.and_then(|(_, at)| at));
    Some(State { kind: Ended, confidence, source, observed_at, reason })
}

fn reported(evidence: &Evidence) -> Option<State> {
    let (report, observed_at) = evidence.report?;
    let only_subagents_work =
        evidence.turn == Turn::Finished && !evidence.working_subagents.is_empty();
    let (kind, reason) = match (report, evidence.turn) {
        (Report::Approval, _) => (WaitingApproval, "Needs approval"),
        (Report::ApprovalOrQuestion, _) => (WaitingApproval, "Needs approval or an answer"),
        (Report::Question, _) => (WaitingUser, "Asked a question"),
        (Report::Dialog, _) => (WaitingUser, "A menu or dialog is open"),
        (Report::OtherWait, _) => (WaitingUser, "Waiting for input"),
        (Report::Busy, turn) if turn == Turn::Delegated || only_subagents_work => {
            (RunningSubagents, "Subagents working")
        }
        (Report::Busy, Turn::Tool) => (Running, "Tool executing"),
        (Report::Busy, _) => (Running, "Working"),
        (Report::Idle | Report::Shell, Turn::Failed(error)) => (Error, error.words()),
        (Report::Shell, _) => (IdleOrTurnFinished, "Idle, with a background shell"),
        (Report::Idle, Turn::Finished) => (IdleOrTurnFinished, "Finished"),
        (Report::Idle, Turn::Interrupted) => (IdleOrTurnFinished, "Interrupted"),
        (Report::Idle, Turn::NotStarted) => (IdleOrTurnFinished, "Ready for a prompt"),
        (Report::Idle, _) => (IdleOrTurnFinished, "Idle"),
        (Report::Unrecognised, _) => (Unknown, "Reports a state that repobs does not know"),
    };
    let confidence = if report == Report::ApprovalOrQuestion { Inferred } else { Direct };
    // If the process cannot be checked, the report counts as being as recent as the session's log.
    let logged_at =
        evidence.details.last_activity_at.filter(|_| evidence.process == Process::Unknown);
    Some(State {
        kind,
        confidence,
        source: Source::LiveFile,
        observed_at: observed_at.max(logged_at),
        reason,
    })
}

fn logged(evidence: &Evidence, now: Timestamp) -> State {
    let state = |(kind, confidence, reason), observed_at| State {
        kind,
        confidence,
        source: Source::Log,
        observed_at,
        reason,
    };
    let since = since(evidence);
    let own = match evidence.turn {
        turn if turn.is_open() && predates(evidence.turn_at, since) => {
            state((IdleOrTurnFinished, Inferred, "Resumed after an unfinished turn"), since)
        }
        turn => {
            let own =
                state(state_of_turn(turn, evidence.turn_at, now), evidence.turn_at.max(since));
            let is_direct =
                own.confidence == Direct && evidence.id.provider().spec().log_proves_state;
            if is_direct {
                State { observed_at: evidence.turn_at, ..own }
            } else {
                State { confidence: Inferred, ..own }
            }
        }
    };
    let working_subagents = evidence.working_subagents.iter().map(|subagent| {
        let own_state = match state_of_turn(subagent.turn, subagent.turn_at, now).0 {
            WaitingApproval => (WaitingApproval, Inferred, "A subagent needs approval"),
            WaitingUser => (WaitingUser, Inferred, "A subagent asked a question"),
            _ => (RunningSubagents, Inferred, "Subagents working"),
        };
        state(own_state, subagent.turn_at.max(own.observed_at))
    });
    match working_subagents
        .min_by_key(|subagent| (subagent.kind, std::cmp::Reverse(subagent.observed_at)))
    {
        Some(subagent)
            if own.kind > WaitingUser || (own.kind == Error && subagent.kind.is_waiting()) =>
        {
            subagent
        }
        _ => own,
    }
}

fn state_of_turn(
    turn: Turn,
    at: Option<Timestamp>,
    now: Timestamp,
) -> (StateKind, Confidence, &'static str) {
    let is_overdue =
        at.zip(approval_delay(turn)).is_some_and(|(at, limit)| now.duration_since(at) >= limit);
    match turn {
        Turn::NotStarted => (IdleOrTurnFinished, Inferred, "No turn yet"),
        Turn::Generating => (Running, Inferred, "Turn in progress"),
        Turn::CallNotBegun if is_overdue => {
            (WaitingApproval, Inferred, "A tool has not begun, probably for want of approval")
        }
        Turn::EditPending if is_overdue => {
            (WaitingApproval, Inferred, "An edit is pending, probably for approval")
        }
        Turn::Tool | Turn::EditPending | Turn::CallNotBegun => {
            (Running, Inferred, "Tool executing")
        }
        Turn::Delegated => (RunningSubagents, Inferred, "Subagents working"),
        Turn::ApprovalRequested => {
            (WaitingApproval, Inferred, "Needs approval, unless you have given it")
        }
        Turn::ApprovalReported => (WaitingApproval, Inferred, "Needs approval"),
        Turn::ApprovalOpen => (WaitingApproval, Direct, "Needs approval"),
        Turn::Question => (WaitingUser, Direct, "Asked a question"),
        Turn::PlanOffered => (WaitingUser, Inferred, "Plan offered, perhaps already dismissed"),
        Turn::Finished => (IdleOrTurnFinished, Direct, "Finished"),
        Turn::Interrupted => (IdleOrTurnFinished, Direct, "Interrupted"),
        Turn::Failed(error) => (Error, Direct, error.words()),
        Turn::Unmarked => (Unknown, Inferred, "This release does not mark the end of a turn"),
        Turn::Unrecognised => (Unknown, Inferred, "The log is unreadable or of a newer kind"),
    }
}

/// When the session's present process took it over, if that process is alive and the time is known.
fn since(evidence: &Evidence) -> Option<Timestamp> {
    if let Process::Alive { since } = evidence.process { since } else { None }
}

fn turns(evidence: &Evidence) -> impl Iterator<Item = (Turn, Option<Timestamp>)> {
    evidence
        .working_subagents
        .iter()
        .map(|subagent| (subagent.turn, subagent.turn_at))
        .chain([(evidence.turn, evidence.turn_at)])
}

#[cfg(test)]
mod tests {
    use super::*;

    const THEN: Timestamp = Timestamp::UNIX_EPOCH;
    const ALIVE: Process = Process::Alive { since: Some(THEN) };

    fn evidence(id: &str, process: Process, report: Option<Report>, turn: Turn) -> Evidence {
        let (id, details, working_subagents) =
            (id.parse().unwrap(), Default::default(), Vec::new());
        Evidence {
            id,
            details,
            process,
            edited_folders: Default::default(),
            report: report.map(|report| (report, Some(THEN))),
            turn,
            turn_at: Some(THEN),
            working_subagents,
            process_folders: Vec::new(),
            has_withdrawn_title: false,
            activity: Default::default(),
            asked_at: None,
            last_end_at: None,
            logs: Vec::new(),
            continuation: Default::default(),
        }
    }

    /// Lists each state that a session with this evidence passes through as time goes by, with the
    /// second at which the state begins.
    fn life(evidence: &Evidence) -> Vec<(i64, StateKind, Confidence)> {
        let times = std::iter::successors(Some(THEN), |now| classify(evidence, *now).expires_at);
        times
            .map(|now| (now.as_second(), classify(evidence, now).state))
            .map(|(at, s)| (at, s.kind, s.confidence))
            .collect()
    }

    #[test]
    fn direct_states_last_while_the_process_does() {
        let waiting = evidence("claude:a", ALIVE, Some(Report::Approval), Turn::Generating);
        assert_eq!(life(&waiting), [(0, WaitingApproval, Direct)]);
        assert_eq!(classify(&waiting, Timestamp::MAX).state.kind, WaitingApproval);
    }

    #[test]
    fn inferred_states_expire() {
        let unknown = |at| (at, Unknown, Confidence::Unknown);
        let unchecked = evidence("claude:a", Process::Unknown, Some(Report::Busy), Turn::Tool);
        assert_eq!(life(&unchecked), [(0, Running, Inferred), unknown(600)]);
        let locked = evidence("codex:a", ALIVE, None, Turn::Tool);
        assert_eq!(life(&locked), [(0, Running, Inferred), unknown(3_600)]);
        let editing = evidence("codex:a", ALIVE, None, Turn::EditPending);
        assert_eq!(
            life(&editing),
            [(0, Running, Inferred), (10, WaitingApproval, Inferred), unknown(86_400)]
        );
    }
}
