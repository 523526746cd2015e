//! Builds a session's story: its turns, with the tools, files, checks and waits of each.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::replay::ReplayCache;
use super::turns::{TurnBuilder, Work, read_turns};
use super::{SessionLog, SessionWork};
use crate::model::{SessionId, Story, StoryTurn};
use crate::paths::Roots;

/// What a story is built from.
pub(crate) struct StoryRequest<'a> {
    pub session: &'a SessionId,
    pub logs: &'a [SessionLog],
    /// The source of the session's checks. None if it has neither edits nor checks, or if the story
    /// should leave checks out.
    pub work: Option<&'a SessionWork>,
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
        let (mut calls, mut edits) = (Vec::new(), BTreeSet::new());
        let StoryRequest { session, logs, is_at_work, .. } = *request;
        let visit = |turn, _, work: &Work| match work {
            Work::Call(tool) => calls.push((turn, *tool)),
            Work::Edit { path, is_inferred: false, .. } => _ = edits.insert((turn, path.clone())),
            Work::Edit { .. } | Work::EditText { .. } | Work::Prompt(_) => {}
        };
        let (mut turns, error) =
            read_turns(&mut self.0, session.provider(), logs, is_at_work, is_cancelled, visit);
        for (index, tool) in calls {
            if let Some(turn) = turns.get_mut(index) {
                *turn.tools.entry(tool).or_default() += 1;
            }
        }
        let mut checks: Vec<_> = request.work.into_iter().flat_map(SessionWork::checks).collect();
        checks.sort_by_key(|check| check.started_at);
        for check in checks {
            let index = Story::turn_at(&turns, Some(check.started_at));
            if let Some(turn) = turns.get_mut(index) {
                turn.checks.push(check);
            }
        }
        let files = assign_files(edits, &mut turns, request.worktree);
        Story {
            session: request.session.clone(),
            turns,
            files,
            outside: Vec::new(),
            continues: None,
            error,
        }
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
