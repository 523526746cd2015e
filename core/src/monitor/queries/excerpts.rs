//! The query for short pieces of what was said in a session, for a user who has turned them on.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::Error;
use crate::agents::{Evidence, ExcerptReader};
use crate::model::{Excerpts, SessionId};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;

impl Query<Excerpts> {
    /// Asks for a session's excerpts, or given a `turn` for that turn's prompt alone. It is refused
    /// while the setting is off. Only the window may ask, and a lint bans every other use.
    pub fn excerpts(session: SessionId, turn: Option<usize>) -> Self {
        Self::new(ExcerptsQuery(session, turn))
    }
}

/// The query for a session's excerpts or, given a turn, for that turn's prompt alone.
struct ExcerptsQuery(SessionId, Option<usize>);

/// The session whose log the excerpts are read from, or why there is nothing to read.
#[derive(Clone, PartialEq)]
enum Input {
    TurnedOff,
    NoLog,
    Session { evidence: Arc<Evidence>, is_at_work: bool },
}

impl QuerySpec for ExcerptsQuery {
    type Input = Input;
    type Memory = ExcerptReader;
    type Answer = Excerpts;

    fn input(&self, known: &JobFacts) -> Option<Input> {
        Some(match known.evidence(&self.0).zip(known.snapshot.session(&self.0)) {
            _ if !known.facts.user.settings.excerpts => Input::TurnedOff,
            Some((evidence, session)) => {
                Input::Session { evidence: evidence.clone(), is_at_work: session.is_at_work() }
            }
            None => Input::NoLog,
        })
    }

    fn answer(
        &self,
        input: &Input,
        reader: &mut ExcerptReader,
        run: &RunContext,
    ) -> Result<Excerpts, Error> {
        match input {
            Input::TurnedOff => {
                *reader = ExcerptReader::default();
                Err(Error::Refused("prompts and replies are turned off".into()))
            }
            Input::NoLog => Ok(Excerpts::default()),
            Input::Session { evidence, .. } if let Some(turn) = self.1 => {
                let first_prompt =
                    reader.prompt(evidence, turn, &|| run.interrupt.load(Ordering::Relaxed));
                Ok(Excerpts { first_prompt, ..Excerpts::default() })
            }
            Input::Session { evidence, is_at_work } => reader
                .read(evidence, *is_at_work, &|| run.interrupt.load(Ordering::Relaxed))
                .map_err(|error| Error::Refused(format!("its log cannot be read: {error}"))),
        }
    }
}
