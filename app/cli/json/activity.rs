//! The JSON of a session's turns and present activity, and of the usage limits.

use std::collections::BTreeMap;

use jiff::Timestamp;
use repobs_core as model;
use serde::Serialize;

use super::checks::Check;
use super::values::{tool, turn_outcome};

/// The JSON fields that say what a session is doing now, and in which process.
#[derive(Serialize)]
pub struct SessionActivity<'a> {
    doing: Option<Doing>,
    plan: Option<Plan>,
    process: Option<Process<'a>>,
}

/// The kind of tool that an agent is using now, and when the call began.
#[derive(Serialize)]
struct Doing {
    tool: &'static str,
    since: Timestamp,
}

/// An agent's progress through its own to-do list, counted in steps.
#[derive(Serialize)]
struct Plan {
    done: usize,
    total: usize,
}

/// The process that runs a session, with its tmux pane if it has one.
#[derive(Serialize)]
struct Process<'a> {
    pid: u32,
    tmux: Option<&'a str>,
}

impl<'a> SessionActivity<'a> {
    pub fn of(activity: &'a model::SessionActivity) -> Self {
        Self {
            doing: activity.doing.map(|doing| Doing { tool: tool(doing.tool), since: doing.since }),
            plan: activity.plan.map(|plan| Plan { done: plan.done, total: plan.total }),
            process: (activity.process.as_ref())
                .map(|process| Process { pid: process.pid, tmux: process.tmux.as_deref() }),
        }
    }
}

/// How much of an agent account's usage limit for one period was spent at the last report.
#[derive(Serialize)]
pub struct Limit<'a> {
    provider: &'static str,
    name: &'a str,
    window_minutes: Option<u64>,
    used_percent: f64,
    resets_at: Option<Timestamp>,
    observed_at: Timestamp,
}

impl<'a> Limit<'a> {
    pub fn of(limit: &'a model::UsageLimit) -> Self {
        Self {
            provider: limit.provider.id(),
            name: &limit.name,
            window_minutes: limit.window_minutes,
            used_percent: limit.used_percent,
            resets_at: limit.resets_at,
            observed_at: limit.observed_at,
        }
    }
}

/// A session's turns and edited files, as `story --json` prints them.
#[derive(Serialize)]
pub struct Story<'a> {
    id: String,
    continues: Option<String>,
    turns: Vec<Turn<'a>>,
    files: &'a [String],
    outside: &'a [String],
    error: Option<&'a str>,
}

/// One turn of a session, with its outcome, tools, edited files and checks.
#[derive(Serialize)]
struct Turn<'a> {
    started_at: Option<Timestamp>,
    ended_at: Option<Timestamp>,
    outcome: &'static str,
    tools: BTreeMap<&'static str, usize>,
    files: &'a [String],
    checks: Vec<Check<'a>>,
    waits: Vec<Wait>,
}

/// A period during a turn in which the agent waited for the user.
#[derive(Serialize)]
struct Wait {
    started_at: Timestamp,
    ended_at: Timestamp,
}

impl<'a> Story<'a> {
    pub fn of(story: &'a model::Story) -> Self {
        let turn = |turn: &'a model::StoryTurn| Turn {
            started_at: turn.started_at,
            ended_at: turn.ended_at(),
            outcome: turn_outcome(turn.outcome),
            tools: turn.tools.iter().map(|(kind, count)| (tool(*kind), *count)).collect(),
            files: &turn.files,
            checks: turn.checks.iter().map(Check::of).collect(),
            waits: (turn.waits.iter())
                .map(|wait| Wait { started_at: wait.start, ended_at: wait.end })
                .collect(),
        };
        Self {
            id: story.session.to_string(),
            continues: story.continues.as_ref().map(ToString::to_string),
            turns: story.turns.iter().map(turn).collect(),
            files: &story.files,
            outside: &story.outside,
            error: story.error.as_deref(),
        }
    }
}
