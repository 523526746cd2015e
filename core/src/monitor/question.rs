//! Answers that are too large or too costly for every snapshot, and are asked for instead.
//!
//! A question is a job like any other, on a lane of its own. It is answered again whenever its
//! input changes, until its [`Inquiry`] is dropped.

use std::sync::{Arc, Mutex, PoisonError};

use crossbeam_channel::Sender;

use super::assignment::{Assignment, assign};
use super::job::{About, Desk, Job, Key, Known, Lane, OnError, Tools, Urgency};
use super::message::{Asked, Event, Message};
use super::{Wake, post};
use crate::Error;
use crate::error::{Failure, Outcome};

/// Something to ask a [`Monitor`](super::Monitor) or a [`Survey`](super::Survey), whose answer is an `A`.
#[non_exhaustive]
pub struct Question<A> {
    rereads: Vec<Key>,
    pub(super) is_unfinished: fn(&A) -> bool,
    assign: Box<dyn FnOnce(u64, Mailbox<A>) -> Box<dyn Assignment> + Send>,
}

pub(super) trait Ask: Send + Sync + 'static {
    type Input: Clone + PartialEq + Send;
    type Memory: Default + Send;
    type Answer: Send + 'static;

    /// Jobs that run afresh before it is first answered.
    fn rereads(&self) -> Vec<Key> {
        Vec::new()
    }

    /// None until the facts that it needs are there. The snapshot is current.
    fn input(&self, known: &Known) -> Option<Self::Input>;

    fn answer(
        &self,
        input: &Self::Input,
        memory: &mut Self::Memory,
        tools: &Tools,
    ) -> Result<Self::Answer, Error>;

    /// Whether it stopped early, to be asked again at once.
    fn is_unfinished(_: &Self::Answer) -> bool {
        false
    }
}

impl<A: Send + 'static> Question<A> {
    pub(super) fn new<Q: Ask<Answer = A>>(ask: Q) -> Self {
        let rereads = ask.rereads();
        Self {
            rereads,
            is_unfinished: Q::is_unfinished,
            assign: Box::new(|number, mailbox| assign(Asking { ask, number, mailbox })),
        }
    }

    pub(super) fn pose(
        self,
        number: u64,
        wake: Wake,
        messages: Sender<Message>,
    ) -> (Asked, Inquiry<A>) {
        let latest = Arc::default();
        let assignment = (self.assign)(number, Mailbox { latest: Arc::clone(&latest), wake });
        (Asked { assignment, rereads: self.rereads }, Inquiry { latest, number, messages })
    }
}

type Latest<A> = Arc<Mutex<Option<Result<A, Error>>>>;

/// A question that stands. Dropping it cancels the work.
#[non_exhaustive]
pub struct Inquiry<A> {
    latest: Latest<A>,
    number: u64,
    messages: Sender<Message>,
}

impl<A> Inquiry<A> {
    /// The newest answer since the last call, if one has come.
    pub fn take(&self) -> Option<Result<A, Error>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl<A> Drop for Inquiry<A> {
    fn drop(&mut self) {
        post(&self.messages, Message::Event(Event::Withdrawn(self.number)));
    }
}

struct Mailbox<A> {
    latest: Latest<A>,
    wake: Wake,
}

struct Asking<Q: Ask> {
    ask: Q,
    number: u64,
    mailbox: Mailbox<Q::Answer>,
}

impl<Q: Ask> Job for Asking<Q> {
    type Input = Q::Input;
    type Memory = Q::Memory;
    type Output = Result<Q::Answer, Error>;

    const LANE: Lane = Lane::Questions;
    const ON_ERROR: OnError = OnError::InResult;

    fn about(&self) -> About {
        About::Question(self.number)
    }

    fn input(&self, known: &Known) -> Option<Q::Input> {
        self.ask.input(known)
    }

    fn read(
        &self,
        input: &Q::Input,
        memory: &mut Q::Memory,
        tools: &Tools,
    ) -> Outcome<Self::Output> {
        Ok(self.ask.answer(input, memory, tools))
    }

    fn file(&self, outcome: Outcome<Self::Output>, desk: &mut Desk) {
        let answer = outcome.unwrap_or_else(|Failure(cause)| Err(Error::Refused(cause)));
        if answer.as_ref().is_ok_and(Q::is_unfinished) {
            desk.want(self, Urgency::Unfinished);
        }
        *self.mailbox.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(answer);
        (self.mailbox.wake)();
    }
}
