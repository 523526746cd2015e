//! Keeps a [`Snapshot`] current. File events only make a read happen sooner; polling finds every
//! change without them.
//!
//! The planner decides what to read and does no I/O. The driver runs its jobs on a pool of threads
//! and publishes the snapshots. Edits go to the store's own thread, so no scan can delay a save.

mod commenting;
mod config;
mod driver;
mod job;
mod jobs;
mod planner;
mod pool;
mod queries;
mod query;
mod registry;
mod scan;
mod schedule;
mod store_worker;
mod task_checks;
mod task_log;
mod watch;

use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use crate::model::{Diff, Edit, Health, Revision, Snapshot, WorktreeId};
use crate::{Error, Store};
pub use config::{Config, Depth};
use driver::{Driver, Message, Publisher};
use planner::Event;
pub use queries::ChangesRequest;
pub use query::{Query, Subscription};
pub use scan::Scan;
pub use store_worker::StoreHandle;
use store_worker::{StoreCommand, StoreWorker};

/// A snapshot, and what differs from the one sent before it.
#[derive(Clone, Debug)]
pub struct Update {
    pub snapshot: Arc<Snapshot>,
    pub diff: Diff,
}

/// A request from the window that affects what the monitor reads, and when.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Read this worktree first, and more often.
    Select(Option<WorktreeId>),
    /// Read the worktrees again soon, because the user has returned to the window.
    Refresh,
    /// Forget what is known and read everything again.
    Rescan,
}

/// Identifies an edit, so that its [`Receipt`] can be matched to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

/// The answer to an edit: the revision at which it is on disk, or why it is not.
#[derive(Clone, Debug)]
pub struct Receipt {
    pub ticket: Ticket,
    pub outcome: Result<Revision, Error>,
}

type Wake = Arc<dyn Fn() + Send + Sync>;

/// The running monitor, with its threads. Dropping it waits for pending edits and their backup, but
/// never for a scan.
pub struct Monitor {
    updates: Receiver<Update>,
    receipts: Receiver<Receipt>,
    messages: Sender<Message>,
    store_commands: Sender<StoreCommand>,
    health: Arc<Mutex<Health>>,
    saved_view: Option<String>,
    tickets: u64,
    wake: Wake,
    threads: Vec<JoinHandle<()>>,
}

impl Monitor {
    /// Starts the monitor's threads. `wake` is called after each receipt or answer. For updates,
    /// wait on [`Self::updates`].
    pub fn start(config: Config, wake: impl Fn() + Send + Sync + 'static) -> Result<Self, Error> {
        let wake: Wake = Arc::new(wake);
        let mut store = Store::open(config.data_dir())?;
        let (saved_view, user) = (store.saved_view()?, store.user_data()?);
        let revision = user.revision;
        let driver = Driver::new(&config, Depth::Everything, user);
        // The channel holds one update, so a stalled client costs no more memory and then sees the
        // latest state.
        let (update_sender, updates) = bounded(1);
        let ((receipt_sender, receipts), (store_commands, inbox)) = (unbounded(), unbounded());
        let (health, messages) = (Arc::default(), driver.messages());
        let store_worker = StoreWorker {
            store,
            data_dir: config.data_dir().to_owned(),
            published: revision,
            messages: messages.clone(),
            receipts: receipt_sender,
            wake: wake.clone(),
        };
        let publisher = Publisher {
            updates: update_sender,
            store_commands: store_commands.clone(),
            health: Arc::clone(&health),
        };
        let threads = [
            spawn("store", move || store_worker.run(&inbox)),
            spawn("monitor", move || driver.run(&publisher)),
        ];
        let threads = threads
            .into_iter()
            .collect::<Result<_, _>>()
            .map_err(|error| Error::Refused(error.to_string()))?;
        Ok(Self {
            updates,
            receipts,
            messages,
            store_commands,
            health,
            saved_view,
            tickets: 0,
            wake,
            threads,
        })
    }

    pub fn updates(&self) -> &Receiver<Update> {
        &self.updates
    }

    pub fn receipts(&self) -> &Receiver<Receipt> {
        &self.receipts
    }

    pub fn edit(&mut self, edit: Edit) -> Ticket {
        self.tickets += 1;
        post(&self.store_commands, StoreCommand::Apply(Ticket(self.tickets), edit));
        Ticket(self.tickets)
    }

    pub fn request(&self, request: Request) {
        post(&self.messages, Message::Event(Event::Request(request)));
    }

    pub fn ask<A: Send + 'static>(&mut self, query: Query<A>) -> Subscription<A> {
        self.tickets += 1;
        let (asked, subscription) =
            query.subscribe(self.tickets, self.wake.clone(), self.messages.clone());
        post(&self.messages, Message::Event(Event::QueryAdded(asked)));
        subscription
    }

    pub fn store(&self) -> StoreHandle {
        StoreHandle(self.store_commands.clone())
    }

    pub fn health(&self) -> Health {
        self.health.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// What [`Edit::SaveView`] last stored before this monitor started.
    pub fn saved_view(&self) -> Option<&str> {
        self.saved_view.as_deref()
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        post(&self.messages, Message::Stop);
        post(&self.store_commands, StoreCommand::Stop);
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

/// Sends a message and ignores a closed channel, which happens only while the monitor shuts down.
fn post<T>(channel: &Sender<T>, message: T) {
    drop(channel.send(message));
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<JoinHandle<()>> {
    std::thread::Builder::new().name(name.into()).spawn(work)
}
