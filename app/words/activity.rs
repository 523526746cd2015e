//! Words for what an agent did and is doing.

use jiff::{SignedDuration, Timestamp};
use repobs_core::{
    ContextUse, Doing, PlanProgress, Session, SessionActivity, StoryTurn, ToolKind, TurnOutcome,
    UsageLimit, counted,
};

use super::{amount, local_date, local_time};

/// Says which tool an agent is using and for how long, as in `Running a command for 2m`. The time
/// is rounded down to whole minutes.
pub fn doing(doing: &Doing, now: Timestamp) -> String {
    let tool = match doing.tool {
        ToolKind::Shell => "Running a command",
        ToolKind::Edit => "Editing",
        ToolKind::Read => "Reading",
        ToolKind::Search => "Searching",
        ToolKind::Web => "Using the web",
        ToolKind::Agent => "Running a subagent",
        ToolKind::Other => "Using a tool",
    };
    match now.duration_since(doing.since).as_mins() {
        ..1 => tool.into(),
        minutes => format!("{tool} for {}", length(SignedDuration::from_mins(minutes))),
    }
}

/// Says how far an agent is through its plan, as in `2 of 5 steps`.
pub fn plan(plan: &PlanProgress) -> String {
    format!("{} of {}", plan.done, counted(plan.total, "step"))
}

/// Says how full a session's context window is, as in `41% of 258.4k tokens`. If the window's size
/// is unknown, it gives only the tokens used.
pub fn context(context: ContextUse) -> String {
    match context_share(context).zip(context.window) {
        Some((share, window)) => format!("{:.0}% of {} tokens", share * 100.0, amount(window)),
        None => format!("{} tokens", amount(context.used)),
    }
}

pub fn context_share(context: ContextUse) -> Option<f64> {
    context.window.filter(|window| *window > 0).map(|window| context.used as f64 / window as f64)
}

/// Writes a duration, as in `8s`, `4m 12s` or `2h 5m`.
pub fn length(length: SignedDuration) -> String {
    let seconds = length.as_secs().max(0);
    let (large, unit, small, small_unit) = match seconds {
        ..60 => return format!("{seconds}s"),
        60..3_600 => (seconds / 60, 'm', seconds % 60, 's'),
        3_600..86_400 => (seconds / 3_600, 'h', seconds % 3_600 / 60, 'm'),
        _ => (seconds / 86_400, 'd', seconds % 86_400 / 3_600, 'h'),
    };
    if small == 0 { format!("{large}{unit}") } else { format!("{large}{unit} {small}{small_unit}") }
}

pub fn outcome(turn: &StoryTurn) -> &'static str {
    match turn.outcome {
        TurnOutcome::Open => "In progress",
        TurnOutcome::Finished => "Finished",
        TurnOutcome::Interrupted => "Interrupted",
        TurnOutcome::CutOff => "Cut off",
        TurnOutcome::Error => turn.failure.unwrap_or("Failed"),
    }
}

/// Counts a turn's tools, as in `2 commands, 1 edit`. It is empty for a turn that used none.
pub fn tools(turn: &StoryTurn) -> String {
    let tool = |(kind, count): (&ToolKind, &usize)| match kind {
        ToolKind::Shell => counted(*count, "command"),
        ToolKind::Edit => counted(*count, "edit"),
        ToolKind::Read => counted(*count, "read"),
        ToolKind::Search if *count == 1 => "1 search".into(),
        ToolKind::Search => format!("{count} searches"),
        ToolKind::Web => counted(*count, "web request"),
        ToolKind::Agent => counted(*count, "subagent call"),
        ToolKind::Other => counted(*count, "other tool"),
    };
    turn.tools.iter().map(tool).collect::<Vec<_>>().join(", ")
}

/// Writes a time as `14:02` today, and `Dec 24 14:02` on another day.
pub fn moment(at: Timestamp, now: Timestamp) -> String {
    local_time(at, if local_date(at) == local_date(now) { "%H:%M" } else { "%b %-d %H:%M" })
}

/// Names a usage limit, as in `<agent> 5-hour limit`. A limit that applies to one model is named
/// after that model.
pub fn limit_name(limit: &UsageLimit) -> String {
    const DAY: u64 = 24 * 60;
    let window = match limit.window_minutes {
        None => "usage".into(),
        Some(minutes) if minutes == 7 * DAY => "weekly".into(),
        Some(minutes) if minutes % DAY == 0 => format!("{}-day", minutes / DAY),
        Some(minutes) if minutes % 60 == 0 => format!("{}-hour", minutes / 60),
        Some(minutes) => format!("{minutes}-minute"),
    };
    if limit.name == limit.provider.to_string() {
        format!("{} {window} limit", limit.provider.name())
    } else {
        format!("{} {window} limit", limit.name)
    }
}

/// Says how much of a limit is spent, as in `40% used, resets 14:02`, unless it has since been
/// reset.
pub fn limit_use(limit: &UsageLimit, now: Timestamp) -> String {
    let used = format!("{:.0}% used", limit.used_percent.floor());
    match (limit.has_reset(now), limit.resets_at) {
        (true, Some(at)) => format!("reset at {}", moment(at, now)),
        (true, None) => "reset".into(),
        (false, Some(at)) => format!("{used}, resets {}", moment(at, now)),
        (false, None) => used,
    }
}

/// Describes a limit, as in `<agent> 5-hour limit: 40% used, resets 14:02`.
pub fn limit(limit: &UsageLimit, now: Timestamp) -> String {
    format!("{}: {}", limit_name(limit), limit_use(limit, now))
}

/// Says for how long a running agent has logged nothing, as in `Quiet for 34m`. Returns None for
/// less than ten minutes.
pub fn quiet(session: &Session, now: Timestamp) -> Option<String> {
    const NOTABLE_MINUTES: i64 = 10;
    let minutes = now.duration_since(session.details.last_activity_at?).as_mins();
    (session.state.kind.is_running() && minutes >= NOTABLE_MINUTES)
        .then(|| format!("Quiet for {}", length(SignedDuration::from_mins(minutes))))
}

/// Says for how long a running agent has been quiet, or else gives the session's state.
pub fn quiet_or_state(session: &Session, now: Timestamp) -> String {
    quiet(session, now).unwrap_or_else(|| super::qualified_state(session.state))
}

/// Says what an agent is doing, as in `Editing · 2 of 5 steps`, if the log tells.
pub fn at_work(session: &Session, now: Timestamp) -> Option<String> {
    let SessionActivity { doing: tool, plan: steps, .. } = &session.activity;
    let parts = [
        tool.map(|own| doing(&own, now)).or_else(|| quiet(session, now)),
        steps.as_ref().map(plan),
    ];
    Some(super::joined(parts, " · ")).filter(|text| !text.is_empty())
}

/// Describes the first usage limit that is nearly spent, if there is one.
pub fn nearly_spent(limits: &[UsageLimit], now: Timestamp) -> Option<String> {
    limits.iter().find(|own| own.is_nearly_spent(now)).map(|own| limit(own, now))
}
