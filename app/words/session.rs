//! Words for a session's state and its token counts.

use repobs_core::{Confidence, Source, State, StateKind, Tokens};

use super::amount;

pub fn state(kind: StateKind) -> &'static str {
    match kind {
        StateKind::Running => "Running",
        StateKind::RunningSubagents => "Running subagents",
        StateKind::WaitingApproval => "Needs approval",
        StateKind::WaitingUser => "Waiting for input",
        StateKind::IdleOrTurnFinished => "Idle",
        StateKind::Ended => "Ended",
        StateKind::Unknown => "Unknown",
        StateKind::Error => "Error",
    }
}

/// A short name of a session's state, for a card, on which the state's icon gives the detail.
pub fn brief_state(observed: State) -> &'static str {
    match observed.kind {
        StateKind::RunningSubagents => "Subagents",
        StateKind::WaitingUser => "Question",
        _ => observed_state(observed),
    }
}

/// Names a session's state, followed by `(inferred)` if the state is only inferred.
pub fn qualified_state(observed: State) -> String {
    let doubt = if observed.confidence == Confidence::Inferred { " (inferred)" } else { "" };
    format!("{}{doubt}", observed_state(observed))
}

fn observed_state(observed: State) -> &'static str {
    match observed.kind {
        // The kind alone cannot tell a finished turn from a session that has had none.
        StateKind::IdleOrTurnFinished => observed.reason,
        other => state(other),
    }
}

/// Says how a state is known, as in `inferred from the log`.
pub fn basis(state: State) -> String {
    let source = match state.source {
        Source::LiveFile => "the agent's live file",
        Source::Log => "the log",
        Source::Process => "the process list",
        Source::WriterLock => "the agent's lock file",
        Source::Notes => return "known only from your notes".into(),
    };
    match state.confidence {
        Confidence::Direct => format!("read from {source}"),
        Confidence::Inferred => format!("inferred from {source}"),
        Confidence::Unknown => format!("cannot be told from {source}"),
    }
}

pub fn tokens(tokens: Tokens) -> String {
    let [input, output, read, written] =
        [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write].map(amount);
    format!("{input} in, {output} out, {read} cache read, {written} cache written")
}
