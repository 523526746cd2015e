//! The query for the turns of some sessions, which are read from their logs.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::edited::worktree_of;
use crate::Error;
use crate::agents::{Evidence, SessionWork, StoryReader, StoryRequest};
use crate::derive::WorktreeFinder;
use crate::model::{SessionId, Story};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;
use crate::paths::{Roots, join_logged};

impl Query<Vec<Arc<Story>>> {
    /// Asks for the story of each of these sessions that is known, in the same order.
    pub fn story(sessions: Vec<SessionId>) -> Self {
        Self::new(Stories(sessions))
    }
}

/// The query for the stories of some sessions.
struct Stories(Vec<SessionId>);

/// Everything that one session's story is read from.
#[derive(Clone)]
struct Source {
    id: SessionId,
    /// What the agent's files say about the session, or none for a session that is known only from
    /// the user's notes.
    evidence: Option<Arc<Evidence>>,
    work: Option<Arc<SessionWork>>,
    worktree: Roots,
    is_at_work: bool,
    /// The sessions of the same agent, which are searched for the session that this one continues.
    peers: Arc<Vec<Arc<Evidence>>>,
}

/// Compares everything but `peers`. Otherwise work in any session would have every story read
/// again.
impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        (&self.id, &self.evidence, &self.work, &self.worktree, self.is_at_work)
            == (&other.id, &other.evidence, &other.work, &other.worktree, other.is_at_work)
    }
}

impl JobFacts<'_> {
    pub(super) fn evidence(&self, id: &SessionId) -> Option<&Arc<Evidence>> {
        let sessions = &self.facts.readings.get(&id.provider())?.sessions;
        sessions.binary_search_by(|session| session.id.cmp(id)).ok().map(|at| &sessions[at])
    }
}

impl QuerySpec for Stories {
    type Input = (Vec<Source>, WorktreeFinder);
    type Memory = StoryReader;
    type Answer = Vec<Arc<Story>>;

    fn input(&self, known: &JobFacts) -> Option<Self::Input> {
        let source = |id: &SessionId| {
            let session = known.snapshot.session(id)?;
            let reading = known.facts.readings.get(&id.provider());
            Some(Source {
                id: id.clone(),
                evidence: known.evidence(id).cloned(),
                work: reading.and_then(|reading| reading.work.get(id)).cloned(),
                worktree: worktree_of(session, known.snapshot, &known.facts.folders),
                is_at_work: session.is_at_work(),
                peers: reading.map(|reading| reading.sessions.clone()).unwrap_or_default(),
            })
        };
        Some((self.0.iter().filter_map(source).collect(), WorktreeFinder::new(known.facts)))
    }

    fn answer(
        &self,
        (sources, finder): &Self::Input,
        reader: &mut StoryReader,
        run: &RunContext,
    ) -> Result<Self::Answer, Error> {
        let is_cancelled = || run.interrupt.load(Ordering::Relaxed);
        let read = |source: &Source| {
            let evidence = source.evidence.as_deref();
            let request = StoryRequest {
                session: &source.id,
                logs: evidence.map_or(&[], |evidence| &evidence.logs),
                work: source.work.as_deref(),
                worktree: &source.worktree,
                is_at_work: source.is_at_work,
            };
            let continues = evidence.and_then(|own| own.predecessor(&source.peers)).cloned();
            let files = source.work.iter().flat_map(|work| &work.files);
            let outside = files.filter(|(path, edit)| finder.is_outside(path, edit));
            let outside = outside
                .map(|(path, _)| join_logged(Some(path), path).unwrap_or_default())
                .collect();
            Arc::new(Story { continues, outside, ..reader.read(&request, &is_cancelled) })
        };
        let stories = sources.iter().take_while(|_| !is_cancelled()).map(read).collect();
        if is_cancelled() {
            return Err(Error::Refused("the logs took too long to read".into()));
        }
        Ok(stories)
    }
}
