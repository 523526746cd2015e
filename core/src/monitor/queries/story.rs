//! The turns of some sessions, read from their logs.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::edited::worktree_of;
use crate::Error;
use crate::agents::{Evidence, StoryReader, StoryRequest};
use crate::model::{SessionId, Story};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;
use crate::paths::Roots;

impl Query<Vec<Arc<Story>>> {
    /// A story for each of these sessions that is known, in the same order.
    pub fn story(sessions: Vec<SessionId>) -> Self {
        Self::new(Stories(sessions))
    }
}

struct Stories(Vec<SessionId>);

#[derive(Clone)]
struct Source {
    id: SessionId,
    /// None for a session that only the user's notes remember.
    evidence: Option<Arc<Evidence>>,
    worktree: Roots,
    is_at_work: bool,
    /// Where the session before it is looked for.
    peers: Arc<Vec<Arc<Evidence>>>,
}

/// Leaves the peers out, or work in any session would have every story told again.
impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        (&self.id, &self.evidence, &self.worktree, self.is_at_work)
            == (&other.id, &other.evidence, &other.worktree, other.is_at_work)
    }
}

impl JobFacts<'_> {
    pub(super) fn evidence(&self, id: &SessionId) -> Option<&Arc<Evidence>> {
        let sessions = &self.facts.readings.get(&id.provider())?.sessions;
        sessions.binary_search_by(|session| session.id.cmp(id)).ok().map(|at| &sessions[at])
    }
}

impl QuerySpec for Stories {
    type Input = Vec<Source>;
    type Memory = StoryReader;
    type Answer = Vec<Arc<Story>>;

    fn input(&self, known: &JobFacts) -> Option<Vec<Source>> {
        let source = |id: &SessionId| {
            let session = known.snapshot.session(id)?;
            let reading = known.facts.readings.get(&id.provider());
            Some(Source {
                id: id.clone(),
                evidence: known.evidence(id).cloned(),
                worktree: worktree_of(session, known.snapshot, &known.facts.folders),
                is_at_work: session.is_at_work(),
                peers: reading.map(|reading| reading.sessions.clone()).unwrap_or_default(),
            })
        };
        Some(self.0.iter().filter_map(source).collect())
    }

    fn answer(
        &self,
        sources: &Vec<Source>,
        reader: &mut StoryReader,
        run: &RunContext,
    ) -> Result<Self::Answer, Error> {
        let is_cancelled = || run.interrupt.load(Ordering::Relaxed);
        let read = |source: &Source| {
            let evidence = source.evidence.as_deref();
            let request = StoryRequest {
                session: &source.id,
                logs: evidence.map_or(&[], |evidence| &evidence.logs),
                worktree: &source.worktree,
                is_at_work: source.is_at_work,
            };
            let continues = evidence.and_then(|own| own.predecessor(&source.peers)).cloned();
            Arc::new(Story { continues, ..reader.read(&request, &is_cancelled) })
        };
        let stories = sources.iter().take_while(|_| !is_cancelled()).map(read).collect();
        if is_cancelled() {
            return Err(Error::Refused("the logs took too long to read".into()));
        }
        Ok(stories)
    }
}
