//! The thread that owns the database: it saves edits, backs them up, and notices other writers.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::driver::Message;
use super::planner::Event;
use super::{Receipt, Ticket, Wake, post};
use crate::cache::CacheFile;
use crate::derive::{FirstSeen, Maintenance};
use crate::model::{Edit, Revision};
use crate::{Error, Store};

const OTHER_WRITERS_POLL: Duration = Duration::from_secs(1);
const BACKUP_INTERVAL: Duration = Duration::from_secs(60);

/// A message to the thread that owns the database.
pub(super) enum StoreCommand {
    Apply(Ticket, Edit),
    Maintain(Maintenance),
    Use(Box<dyn FnOnce(&mut Store) + Send>),
    Stop,
}

/// A handle through which any thread can use a monitor's [`Store`], in order with the user's edits.
#[derive(Clone)]
pub struct StoreHandle(pub(super) Sender<StoreCommand>);

impl StoreHandle {
    /// Runs `work` on the store's thread and waits for its result.
    pub fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (sender, outcome) = bounded(1);
        post(&self.0, StoreCommand::Use(Box::new(move |store| post(&sender, work(store)))));
        outcome.recv().unwrap_or_else(|_| Err(Error::Refused("repobs is closing".into())))
    }
}

/// The state of the thread that owns the database, which saves edits and sends changed user data to
/// the planner.
pub(super) struct StoreWorker {
    pub store: Store,
    pub data_dir: PathBuf,
    pub published: Revision,
    pub messages: Sender<Message>,
    pub receipts: Sender<Receipt>,
    pub wake: Wake,
}

impl StoreWorker {
    pub fn run(mut self, inbox: &Receiver<StoreCommand>) {
        let (mut backed_up_at, mut backup_error, mut reported) = (Instant::now(), None, None);
        loop {
            match inbox.recv_timeout(OTHER_WRITERS_POLL) {
                Ok(StoreCommand::Apply(ticket, edit)) => {
                    post(&self.receipts, Receipt { ticket, outcome: self.store.apply(&[edit]) });
                    (self.wake)();
                }
                Ok(StoreCommand::Maintain(maintenance)) => {
                    maintain(maintenance, &mut self.store, &self.data_dir)
                }
                Ok(StoreCommand::Use(work)) => work(&mut self.store),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(StoreCommand::Stop) | Err(RecvTimeoutError::Disconnected) => {
                    return self.store.back_up().unwrap_or_else(|error| log::warn!("{error}"));
                }
            }
            if backed_up_at.elapsed() >= BACKUP_INTERVAL {
                backed_up_at = Instant::now();
                backup_error = self.store.back_up().err();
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

fn first_seen_file(data_dir: &Path) -> CacheFile {
    CacheFile::new(data_dir, "first-seen")
}

pub(super) fn load_first_seen(data_dir: &Path) -> FirstSeen {
    first_seen_file(data_dir).load().unwrap_or_default()
}

/// Writes the records that repobs keeps by itself, such as landings and sessions' titles, so that
/// they outlive the reflogs and logs that they came from. None of them is the user's own writing,
/// so a failure is only logged.
pub(super) fn maintain(maintenance: Maintenance, store: &mut Store, data_dir: &Path) {
    let Maintenance { last_known, ended_dismissals, rekeys, new_worktrees, landings, first_seen } =
        maintenance;
    let results = [
        (!last_known.is_empty()).then(|| store.remember(&last_known)),
        (!ended_dismissals.is_empty()).then(|| store.end_dismissals(&ended_dismissals)),
        (!rekeys.is_empty()).then(|| store.rekey(&rekeys)),
        (!new_worktrees.is_empty()).then(|| store.remember_worktrees(&new_worktrees)),
        (!landings.is_empty()).then(|| store.remember_landings(&landings)),
    ];
    for error in results.into_iter().flatten().filter_map(Result::err) {
        log::warn!("{error}");
    }
    if let Some(first_seen) = first_seen {
        first_seen_file(data_dir).save(&first_seen);
    }
}
