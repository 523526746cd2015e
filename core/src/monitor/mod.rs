//! Keeps a [`Snapshot`] current. Watch events are hints; polling is the guarantee.
//!
//! The planner decides and does no I/O. The driver owns it, runs its jobs on worker threads
//! and publishes. Edits go to the keeper's thread, so no scan can delay a save.

mod assignment;
mod commenting;
mod config;
mod driver;
mod job;
mod jobs;
mod keeper;
mod message;
mod planner;
mod question;
mod questions;
mod schedule;
mod survey;
mod upkeep;
mod watch;

use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use crate::model::{Activity, Diff, Edit, Health, Revision, Snapshot, WorktreeId};
use crate::{Error, Store};
pub use config::{Config, Depth};
use driver::{Driver, Publisher};
pub use keeper::StoreHandle;
use keeper::{Keeper, Order};
use message::{Event, Message};
pub use question::{Inquiry, Question};
pub use questions::ChangesRequest;
pub use survey::{Survey, scan};

/// A snapshot, and what differs from the one sent before it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Update {
    pub snapshot: Arc<Snapshot>,
    /// It also names the sessions whose activity alone has changed.
    pub diff: Diff,
    pub activity: Arc<Activity>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request {
    /// Read this worktree first, and more often.
    Select(Option<WorktreeId>),
    /// The user is back; look at the working trees.
    Refresh,
    /// Forget what is known and read everything again.
    Rescan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

/// Says that an edit is on disk, or why it is not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Receipt {
    pub ticket: Ticket,
    pub outcome: Result<Revision, Error>,
}

type Wake = Arc<dyn Fn() + Send + Sync>;

/// Dropping it waits for pending edits and their backup, never for a scan.
pub struct Monitor {
    updates: Receiver<Update>,
    receipts: Receiver<Receipt>,
    messages: Sender<Message>,
    orders: Sender<Order>,
    health: Arc<Mutex<Health>>,
    saved_view: Option<String>,
    tickets: u64,
    wake: Wake,
    threads: Vec<JoinHandle<()>>,
}

impl Monitor {
    /// `wake` is called after each update, receipt or answer is sent.
    pub fn start(config: Config, wake: impl Fn() + Send + Sync + 'static) -> Result<Self, Error> {
        let wake: Wake = Arc::new(wake);
        Self::start_with(config, wake.clone(), wake)
    }

    /// For a client with a thread that waits on [`Self::updates`]: `wake` is called only for
    /// receipts and answers.
    pub fn start_unannounced(
        config: Config,
        wake: impl Fn() + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::start_with(config, Arc::new(wake), Arc::new(|| {}))
    }

    fn start_with(config: Config, wake: Wake, on_update: Wake) -> Result<Self, Error> {
        let mut store = Store::open(config.data_dir())?;
        let (saved_view, user) = (store.saved_view()?, store.user_data()?);
        let revision = user.revision;
        let driver = Driver::new(&config, Depth::Everything, user);
        // One slot: a stalled client costs constant memory, and then sees the latest state.
        let (update_sender, updates) = bounded(1);
        let ((receipt_sender, receipts), (orders, inbox)) = (unbounded(), unbounded());
        let (health, messages) = (Arc::default(), driver.messages());
        let keeper = Keeper {
            store,
            data_dir: config.data_dir().to_owned(),
            published: revision,
            messages: messages.clone(),
            receipts: receipt_sender,
            wake: wake.clone(),
        };
        let publisher = Publisher {
            updates: update_sender,
            orders: orders.clone(),
            health: Arc::clone(&health),
            wake: on_update,
        };
        let threads = [
            spawn("store", move || keeper.run(&inbox)),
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
            orders,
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
        post(&self.orders, Order::Apply(Ticket(self.tickets), edit));
        Ticket(self.tickets)
    }

    pub fn request(&self, request: Request) {
        post(&self.messages, Message::Event(Event::Request(request)));
    }

    pub fn ask<A: Send + 'static>(&mut self, question: Question<A>) -> Inquiry<A> {
        self.tickets += 1;
        let (asked, inquiry) =
            question.pose(self.tickets, self.wake.clone(), self.messages.clone());
        post(&self.messages, Message::Event(Event::Asked(asked)));
        inquiry
    }

    pub fn store(&self) -> StoreHandle {
        StoreHandle(self.orders.clone())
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
        post(&self.orders, Order::Stop);
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

/// A receiver is gone only while the monitor shuts down.
fn post<T>(channel: &Sender<T>, message: T) {
    drop(channel.send(message));
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<JoinHandle<()>> {
    std::thread::Builder::new().name(name.into()).spawn(work)
}
