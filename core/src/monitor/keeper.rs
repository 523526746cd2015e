//! The thread that owns the database: it saves edits, backs them up, and notices other writers.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::driver::Message;
use super::planner::Event;
use super::{Receipt, Ticket, Wake, post};
use crate::model::{Edit, LastKnown, Revision, SessionId, Snapshot};
use crate::{Error, Store};

const OTHER_WRITERS_POLL: Duration = Duration::from_secs(1);
const BACKUP_INTERVAL: Duration = Duration::from_secs(60);

pub(super) enum Order {
    Apply(Ticket, Edit),
    Remember(Vec<(SessionId, LastKnown)>),
    Stop,
}

pub(super) struct Keeper {
    store: Store,
    published: Revision,
    messages: Sender<Message>,
    receipts: Sender<Receipt>,
    wake: Wake,
}

impl Keeper {
    pub fn new(
        store: Store,
        published: Revision,
        messages: Sender<Message>,
        receipts: Sender<Receipt>,
        wake: Wake,
    ) -> Self {
        Self { store, published, messages, receipts, wake }
    }

    pub fn run(mut self, inbox: &Receiver<Order>) {
        let (mut backed_up_at, mut backup_error, mut reported) = (Instant::now(), None, None);
        loop {
            match inbox.recv_timeout(OTHER_WRITERS_POLL) {
                Ok(Order::Apply(ticket, edit)) => {
                    post(&self.receipts, Receipt { ticket, outcome: self.store.apply(&[edit]) });
                    (self.wake)();
                }
                Ok(Order::Remember(sessions)) => warn(self.store.remember(&sessions)),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Order::Stop) | Err(RecvTimeoutError::Disconnected) => {
                    return warn(self.store.back_up());
                }
            }
            if backed_up_at.elapsed() >= BACKUP_INTERVAL {
                (backed_up_at, backup_error) = (Instant::now(), self.store.back_up().err());
            }
            let error = self
                .publish()
                .err()
                .or(backup_error.clone())
                .map(|error| format!("Notes: {error}"));
            if error != reported {
                reported.clone_from(&error);
                post(&self.messages, Message::Event(Event::StoreError(error)));
            }
        }
    }

    fn publish(&mut self) -> Result<(), Error> {
        if self.store.revision()? != self.published {
            let user = self.store.user_data()?;
            self.published = user.revision;
            post(&self.messages, Message::Event(Event::User(user)));
        }
        Ok(())
    }
}

fn warn(outcome: Result<(), Error>) {
    outcome.unwrap_or_else(|error| log::warn!("{error}"));
}

/// Annotated sessions whose stored title, folder or hour of activity is behind their log.
pub(super) fn outdated(snapshot: &Snapshot) -> Vec<(SessionId, LastKnown)> {
    let annotated =
        snapshot.sessions.iter().filter(|session| session.annotation.updated_at.is_some());
    let behind = annotated.filter(|session| session.details.last_activity_at.is_some()).filter_map(
        |session| {
            let (stored, current) = (&session.annotation.last_known, LastKnown::of(session));
            let hour = |known: &LastKnown| known.activity_at.map(|at| at.as_second() / 3_600);
            let differs = (&stored.title, &stored.cwd, hour(stored))
                != (&current.title, &current.cwd, hour(&current));
            (differs && session.details.has_log).then(|| (session.id.clone(), current))
        },
    );
    behind.collect()
}
