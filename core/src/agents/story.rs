//! Joins a session's logs into its story.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;

use super::chronicle::{Act, Chronicle, Passage};
use super::hearings::Hearings;
use super::{LogSource, Turn};
use crate::model::{RefName, SessionId, Story, StoryTurn, TurnOutcome};
use crate::paths::Roots;

/// What a story is told from.
pub(crate) struct Telling<'a> {
    pub session: &'a SessionId,
    pub logs: &'a [LogSource],
    pub worktree: &'a Roots,
    /// Its agent is at work or waiting, so a last turn with no end is open.
    pub is_at_work: bool,
}

/// Keeps its place in each log that it has read.
#[derive(Default)]
pub(crate) struct StoryReader(Hearings<Chronicle>);

impl StoryReader {
    pub fn tell(&mut self, telling: &Telling, is_cancelled: &dyn Fn() -> bool) -> Story {
        let (mut turns, mut error) = (Vec::<StoryTurn>::new(), None);
        let mut edits = BTreeSet::<(usize, Arc<str>)>::new();
        for log in telling.logs {
            let provider = telling.session.provider();
            let (chronicle, outcome) = self.0.hear(provider, &log.path, is_cancelled);
            if let Err(cause) = outcome {
                error.get_or_insert(format!("{}: {cause}", log.path.display()));
            }
            for passage in chronicle.own_turns(&log.copies) {
                if !log.is_subagent {
                    turns.push(turn(passage));
                }
                for (at, act) in &passage.acts {
                    let begun = match log.is_subagent {
                        true => turns.partition_point(|turn| turn.started_at <= *at),
                        false => turns.len(),
                    };
                    let number = begun.saturating_sub(1);
                    match (act, turns.get_mut(number)) {
                        (Act::Call(kind), Some(turn)) => *turn.tools.entry(*kind).or_default() += 1,
                        (Act::Call(_), None) => {}
                        (Act::Edit(path), _) => _ = edits.insert((number, path.clone())),
                    }
                }
            }
        }
        if let Some(last) = turns.last_mut()
            && last.outcome == TurnOutcome::CutOff
            && telling.is_at_work
        {
            last.outcome = TurnOutcome::Open;
        }
        let files = name_files(edits, &mut turns, telling.worktree);
        Story { session: telling.session.clone(), turns, files, continues: None, error }
    }
}

fn turn(passage: &Passage) -> StoryTurn {
    let (outcome, failure) = match passage.stands {
        Turn::Finished | Turn::PlanOffered | Turn::Unmarked => (TurnOutcome::Finished, None),
        Turn::Interrupted => (TurnOutcome::Interrupted, None),
        Turn::Failed(error) => (TurnOutcome::Error, Some(error.words())),
        _ => (TurnOutcome::CutOff, None),
    };
    let branch = passage.branch.as_ref().filter(|name| *name != "HEAD");
    StoryTurn {
        started_at: passage.started_at,
        last_at: passage.last_at,
        outcome,
        failure,
        tools: BTreeMap::new(),
        files: Vec::new(),
        waits: passage.waits.clone(),
        branch: branch.map(|name| RefName::new(format!("refs/heads/{name}"))),
    }
}

/// Gives each turn its files, and returns them all.
fn name_files(
    edits: BTreeSet<(usize, Arc<str>)>,
    turns: &mut [StoryTurn],
    worktree: &Roots,
) -> Vec<String> {
    let mut names = HashMap::default();
    for (number, path) in edits {
        let name = names.entry(path).or_insert_with_key(|path| worktree.name(path));
        if let Some(turn) = turns.get_mut(number) {
            turn.files.push(name.clone());
        }
    }
    for turn in turns {
        turn.files.sort();
        turn.files.dedup();
    }
    names.into_values().collect::<BTreeSet<_>>().into_iter().collect()
}
