//! Finds the turns that finished or failed since some time. Only the logs that can hold such a turn
//! are read.

use std::sync::atomic::Ordering;

use jiff::Timestamp;

use crate::agents::{SessionLog, StoryReader, StoryRequest, is_future};
use crate::model::{RefName, SessionId, TurnOutcome};
use crate::monitor::job::{JobFacts, RunContext};
use crate::paths::Roots;

/// The sessions in which a turn has ended since some time. As part of a query's input, this value
/// changes when a turn ends, and not while one goes on.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::monitor) struct TurnSources {
    since: Timestamp,
    sessions: Vec<(SessionId, Timestamp, Vec<SessionLog>)>,
}

/// A turn that finished or failed, with the details that its journal entry shows.
pub(in crate::monitor) struct TurnEnd {
    pub session: SessionId,
    pub at: Timestamp,
    pub started_at: Option<Timestamp>,
    /// The kind of error that ended the turn, or none for a turn that finished.
    pub failure: Option<&'static str>,
    /// The branch that the log named during the turn. Not every agent logs a branch.
    pub branch: Option<RefName>,
    /// How many files the turn edited.
    pub files: usize,
}

impl JobFacts<'_> {
    pub fn turns_since(&self, since: Timestamp) -> TurnSources {
        let sessions = self.facts.readings.values().flat_map(|reading| reading.sessions.iter());
        let sessions = sessions.filter_map(|session| {
            let last_end_at = session.last_end_at.filter(|at| *at >= since)?;
            Some((session.id.clone(), last_end_at, session.logs.clone()))
        });
        TurnSources { since, sessions: sessions.collect() }
    }
}

impl TurnSources {
    /// Lists the turns that finished or failed, oldest first. Each log that cannot be read to its
    /// end adds a sentence to `gaps`.
    pub fn ended(
        &self,
        reader: &mut StoryReader,
        gaps: &mut Vec<String>,
        run: &RunContext,
    ) -> Vec<TurnEnd> {
        let is_cancelled = || run.interrupt.load(Ordering::Relaxed);
        let mut ends = Vec::new();
        for (session, _, logs) in self.sessions.iter().take_while(|_| !is_cancelled()) {
            let request = StoryRequest {
                session,
                logs,
                work: None,
                worktree: &Roots::default(),
                is_at_work: false,
            };
            let story = reader.read(&request, &is_cancelled);
            gaps.extend(
                story.error.map(|cause| format!("Turns of {session} are missing. {cause}")),
            );
            for turn in story.turns {
                let counts = matches!(turn.outcome, TurnOutcome::Finished | TurnOutcome::Error);
                let at = turn.ended_at().filter(|at| *at >= self.since && !is_future(*at, run.now));
                ends.extend(at.filter(|_| counts).map(|at| TurnEnd {
                    session: session.clone(),
                    at,
                    started_at: turn.started_at,
                    failure: turn.failure,
                    branch: turn.branch,
                    files: turn.files.len(),
                }));
            }
        }
        ends.sort_by_key(|end| end.at);
        ends
    }
}
