//! Keeps a [`Snapshot`] current. Watch events are hints; polling is the guarantee.
//!
//! The planner decides and does no I/O. The driver owns it, runs its jobs on worker threads
//! and publishes. Edits go to the keeper's thread, so no scan can delay a save.

mod driver;
mod folders;
mod job;
mod keeper;
mod planner;
mod schedule;
mod watch;
mod workers;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use crate::model::*;
use crate::{Error, Store};
use driver::{Driver, Message, Publisher};
use keeper::Order;
use planner::{Event, Planner};

#[derive(Clone, Debug)]
pub struct Config {
    data_dir: PathBuf,
    homes: BTreeMap<Provider, PathBuf>,
    poll_only: bool,
}

impl Config {
    pub fn new(data_dir: PathBuf, claude_home: PathBuf, codex_home: PathBuf) -> Self {
        Self {
            data_dir,
            homes: [(Provider::Claude, claude_home), (Provider::Codex, codex_home)].into(),
            poll_only: false,
        }
    }

    /// Uses no file watcher, whatever the settings say.
    pub fn polling_only(self) -> Self {
        Self { poll_only: true, ..self }
    }

    pub fn data_dir(&self) -> &std::path::Path {
        &self.data_dir
    }
}

/// How much a scan reads. Each depth includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Depth {
    /// Branches, worktrees and sessions.
    Places,
    /// The status of each worktree.
    Statuses,
    /// Verdicts, and pull requests where the user turned them on.
    Everything,
}

/// A snapshot, and what differs from the one sent before it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Update {
    pub snapshot: Arc<Snapshot>,
    pub diff: Diff,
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

/// Reads everything once, with no watcher.
pub fn scan(config: &Config, depth: Depth) -> Result<(Snapshot, Health), Error> {
    let mut store = Store::open(&config.data_dir)?;
    let planner = Planner::new(config.clone().polling_only(), depth, store.user_data()?);
    let (snapshot, health) = Driver::new(planner, &config.data_dir).settle();
    let outdated = keeper::outdated(&snapshot);
    if !outdated.is_empty()
        && let Err(error) = store.remember(&outdated)
    {
        log::warn!("{error}");
    }
    Ok((snapshot, health))
}

/// Dropping it waits for pending edits and their backup, never for a scan.
pub struct Monitor {
    updates: Receiver<Update>,
    receipts: Receiver<Receipt>,
    messages: Sender<Message>,
    orders: Sender<Order>,
    health: Arc<Mutex<Health>>,
    saved_view: Option<String>,
    tickets: u64,
    threads: Vec<JoinHandle<()>>,
}

impl Monitor {
    /// `wake` is called after each update or receipt is sent.
    pub fn start(config: Config, wake: impl Fn() + Send + Sync + 'static) -> Result<Self, Error> {
        let mut store = Store::open(&config.data_dir)?;
        let (saved_view, user) = (store.saved_view()?, store.user_data()?);
        let revision = user.revision;
        let driver =
            Driver::new(Planner::new(config.clone(), Depth::Everything, user), &config.data_dir);
        // One slot: a stalled client costs constant memory, and then sees the latest state.
        let (update_sender, updates) = bounded(1);
        let ((receipt_sender, receipts), (orders, inbox)) = (unbounded(), unbounded());
        let (wake, health, messages): (Wake, _, _) =
            (Arc::new(wake), Arc::default(), driver.messages());
        let keeper =
            keeper::Keeper::new(store, revision, messages.clone(), receipt_sender, wake.clone());
        let publisher = Publisher {
            updates: update_sender,
            orders: orders.clone(),
            health: Arc::clone(&health),
            wake,
        };
        let threads = [
            spawn("store", move || keeper.run(&inbox)),
            spawn("monitor", move || driver.run(&publisher)),
        ];
        let threads = threads
            .into_iter()
            .collect::<Result<_, _>>()
            .map_err(|error| Error::Refused(error.to_string()))?;
        Ok(Self { updates, receipts, messages, orders, health, saved_view, tickets: 0, threads })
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
