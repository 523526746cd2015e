//! The loader, through which every pane sends a query to the monitor and holds its answer.

use repobs_core::{Query, Subscription};

use super::services::Services;

/// A pane's query, with whether it is loading, its latest answer and its latest failure.
///
/// The monitor answers a query again whenever its input changes. An answer is kept while the next
/// one loads and after a failure, so that the pane can go on showing it. `Key` identifies what is
/// being asked for, so that a pane can call [`Self::ask`] on every refresh. Dropping the loader
/// cancels the query.
pub struct Loader<Key, Answer> {
    request: Option<(Key, Subscription<Answer>)>,
    is_loading: bool,
    answer: Option<Answer>,
    failure: Option<String>,
    /// An answer that has arrived, but that the pane is not yet ready to show.
    held: Option<Answer>,
}

/// What [`Loader::receive`] found: a new answer or a failure.
pub enum Received<Answer> {
    /// A new answer, with the one that it replaced.
    Answer {
        previous: Option<Answer>,
    },
    Failure,
}

impl<Key, Answer> Default for Loader<Key, Answer> {
    fn default() -> Self {
        Self { request: None, is_loading: false, answer: None, failure: None, held: None }
    }
}

impl<Key: PartialEq, Answer: Send + 'static> Loader<Key, Answer> {
    /// Makes a loader and starts its query.
    pub fn new(key: Key, query: Query<Answer>, services: &mut Services) -> Self {
        let mut loader = Self::default();
        loader.restart(key, query, services);
        loader
    }

    /// Starts the query for `key`, unless that is the one which is already running.
    pub fn ask(
        &mut self,
        key: Key,
        query: impl FnOnce(&Key) -> Query<Answer>,
        services: &mut Services,
    ) {
        if self.key() != Some(&key) {
            let query = query(&key);
            self.restart(key, query, services);
        }
    }

    /// Starts a query in place of the running one, even if their keys are equal.
    pub fn restart(&mut self, key: Key, query: Query<Answer>, services: &mut Services) {
        self.request = Some((key, services.monitor.ask(query)));
        self.is_loading = true;
        self.held = None;
    }

    /// Cancels the query and forgets its failure, but keeps its answer.
    pub fn stop(&mut self) {
        *self = Self { answer: self.answer.take(), ..Self::default() };
    }

    /// Receives the newest answer or failure, if one has arrived. A pane calls this before every
    /// frame.
    pub fn receive(&mut self) -> Option<Received<Answer>> {
        self.receive_when(|_| true)
    }

    /// Like [`Self::receive`], but holds an answer back until `is_ready` accepts it. Newer answers
    /// wait behind it, so that a stream of them cannot keep the pane from ever being ready.
    pub fn receive_when(
        &mut self,
        is_ready: impl FnOnce(&Answer) -> bool,
    ) -> Option<Received<Answer>> {
        if self.held.is_none() {
            let (_, subscription) = self.request.as_ref()?;
            match subscription.take()? {
                Ok(answer) => self.held = Some(answer),
                Err(error) => {
                    self.is_loading = false;
                    self.failure = Some(error.to_string());
                    return Some(Received::Failure);
                }
            }
        }
        let answer = self.held.take_if(|answer| is_ready(answer))?;
        self.is_loading = false;
        self.failure = None;
        Some(Received::Answer { previous: self.answer.replace(answer) })
    }

    /// The key of the running query, or `None` if there is none.
    pub fn key(&self) -> Option<&Key> {
        self.request.as_ref().map(|(key, _)| key)
    }

    /// Whether the running query has yet to give its first answer or failure.
    pub fn is_loading(&self) -> bool {
        self.is_loading
    }

    /// Whether [`Self::receive_when`] is holding an answer back.
    pub fn is_holding(&self) -> bool {
        self.held.is_some()
    }

    /// The latest answer, which may be older than a failure or belong to an earlier key.
    pub fn answer(&self) -> Option<&Answer> {
        self.answer.as_ref()
    }

    /// The error message, if the latest thing to arrive was a failure.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// The answer or the failure, whichever arrived last, for a pane that shows a failure in place
    /// of an older answer.
    pub fn result(&self) -> Option<Result<&Answer, &str>> {
        match self.failure() {
            Some(failure) => Some(Err(failure)),
            None => self.answer().map(Ok),
        }
    }
}
