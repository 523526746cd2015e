//! Queries: results that are too large or too costly for every snapshot, and are asked for instead.
//!
//! A query is a job in a class of its own. It is answered again whenever its input changes, until
//! its [`Subscription`] is dropped.

use std::sync::{Arc, Mutex, PoisonError};

use crossbeam_channel::Sender;

use super::driver::Message;
use super::job::{About, ApplyContext, Job, JobClass, JobFacts, Key, OnError, RunContext, Urgency};
use super::planner::{Event, PendingQuery};
use super::registry::{AnyJob, boxed};
use super::{Wake, post};
use crate::Error;
use crate::error::{JobError, JobResult};

/// A request to a [`Monitor`](super::Monitor) or a [`Scan`](super::Scan), whose answer is an `A`.
pub struct Query<A> {
    rereads: Vec<Key>,
    pub(super) is_unfinished: fn(&A) -> bool,
    boxed: Box<dyn FnOnce(u64, AnswerSender<A>) -> Box<dyn AnyJob> + Send>,
}

/// What a kind of query reads and how it answers. Each is one file under `queries/`.
pub(super) trait QuerySpec: Send + Sync + 'static {
    type Input: Clone + PartialEq + Send;
    type Memory: Default + Send;
    type Answer: Send + 'static;

    /// The jobs that must run afresh before the query is first answered.
    fn rereads(&self) -> Vec<Key> {
        Vec::new()
    }

    /// The query's input, or None until the facts that it needs are there. The snapshot is current.
    fn input(&self, known: &JobFacts) -> Option<Self::Input>;

    fn answer(
        &self,
        input: &Self::Input,
        memory: &mut Self::Memory,
        run: &RunContext,
    ) -> Result<Self::Answer, Error>;

    /// Whether the answer is partial, so that the query should run again at once.
    fn is_unfinished(_: &Self::Answer) -> bool {
        false
    }
}

impl<A: Send + 'static> Query<A> {
    pub(super) fn new<Q: QuerySpec<Answer = A>>(ask: Q) -> Self {
        let rereads = ask.rereads();
        Self {
            rereads,
            is_unfinished: Q::is_unfinished,
            boxed: Box::new(|number, sender| boxed(QueryJob { ask, number, sender })),
        }
    }

    pub(super) fn subscribe(
        self,
        number: u64,
        wake: Wake,
        messages: Sender<Message>,
    ) -> (PendingQuery, Subscription<A>) {
        let latest = Arc::default();
        let job = (self.boxed)(number, AnswerSender { latest: Arc::clone(&latest), wake });
        (PendingQuery { job, rereads: self.rereads }, Subscription { latest, number, messages })
    }
}

type Latest<A> = Arc<Mutex<Option<Result<A, Error>>>>;

/// An open query, from which its answers are taken. Dropping it cancels the work.
pub struct Subscription<A> {
    latest: Latest<A>,
    number: u64,
    messages: Sender<Message>,
}

impl<A> Subscription<A> {
    /// The newest answer since the last call, if one has come.
    pub fn take(&self) -> Option<Result<A, Error>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl<A> Drop for Subscription<A> {
    fn drop(&mut self) {
        post(&self.messages, Message::Event(Event::QueryDropped(self.number)));
    }
}

/// Puts a query's latest answer where its subscription takes it, and wakes the client.
struct AnswerSender<A> {
    latest: Latest<A>,
    wake: Wake,
}

/// Wraps a query as a job, so that it is scheduled like any other.
struct QueryJob<Q: QuerySpec> {
    ask: Q,
    number: u64,
    sender: AnswerSender<Q::Answer>,
}

impl<Q: QuerySpec> Job for QueryJob<Q> {
    type Input = Q::Input;
    type Memory = Q::Memory;
    type Output = Result<Q::Answer, Error>;

    const CLASS: JobClass = JobClass::Queries;
    const ON_ERROR: OnError = OnError::InResult;

    fn about(&self) -> About {
        About::Query(self.number)
    }

    fn input(&self, known: &JobFacts) -> Option<Q::Input> {
        self.ask.input(known)
    }

    fn read(
        &self,
        input: &Q::Input,
        memory: &mut Q::Memory,
        run: &RunContext,
    ) -> JobResult<Self::Output> {
        Ok(self.ask.answer(input, memory, run))
    }

    fn apply(&self, outcome: JobResult<Self::Output>, context: &mut ApplyContext) {
        let answer = outcome.unwrap_or_else(|JobError(cause)| Err(Error::Refused(cause)));
        if answer.as_ref().is_ok_and(Q::is_unfinished) {
            context.want(self, Urgency::Unfinished);
        }
        *self.sender.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(answer);
        (self.sender.wake)();
    }
}
