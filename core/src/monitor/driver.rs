//! The loop around the planner. It reads the clock, hands jobs to threads and publishes snapshots.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select, Sender, unbounded};
use jiff::Timestamp;

use super::job::RunContext;
use super::planner::{Event, Now, Planner};
use super::pool::{Pool, Task};
use super::registry::Started;
use super::store_worker::{StoreCommand, load_first_seen};
use super::watch::ChangeSet;
use super::{Config, Depth, Update, post};
use crate::model::{Diff, Health, Snapshot};
use crate::store::UserData;

/// The least time between two snapshots.
const MIN_SNAPSHOT_GAP: Duration = Duration::from_millis(15);
/// The time between two snapshots is also at least this many times the cost of making one.
const SNAPSHOT_GAP_FACTOR: u32 = 8;
/// The least time between two collections of the watcher's events.
const WATCH_GAP: Duration = Duration::from_millis(15);
const MAX_SLEEP: Duration = Duration::from_secs(30);

/// A message that any thread can send to the driver's loop.
#[expect(clippy::large_enum_variant, reason = "nearly every message is an event")]
pub(super) enum Message {
    Event(Event),
    /// The watcher has events to collect.
    Watched,
    Stop,
}

/// The channels and shared state through which a running monitor sends out snapshots, database
/// writes and diagnostics.
pub(super) struct Publisher {
    pub updates: Sender<Update>,
    pub store_commands: Sender<StoreCommand>,
    pub health: Arc<Mutex<Health>>,
}

/// The loop that passes events to the planner, runs its jobs on a pool of threads and publishes its
/// snapshots.
pub(super) struct Driver {
    pub planner: Planner,
    data_dir: Arc<PathBuf>,
    watch_events: Arc<ChangeSet>,
    pool: Pool,
    sender: Sender<Message>,
    inbox: Receiver<Message>,
}

fn now() -> Now {
    Now { wall: Timestamp::now(), mono: Instant::now() }
}

impl Driver {
    pub fn new(config: &Config, depth: Depth, user: UserData) -> Self {
        let (sender, inbox) = unbounded();
        let for_watcher = sender.clone();
        Self {
            planner: Planner::new(config.clone(), depth, user, load_first_seen(config.data_dir())),
            data_dir: Arc::new(config.data_dir().to_owned()),
            watch_events: Arc::new(ChangeSet::new(move || post(&for_watcher, Message::Watched))),
            pool: Pool::default(),
            sender,
            inbox,
        }
    }

    pub fn messages(&self) -> Sender<Message> {
        self.sender.clone()
    }

    pub fn step(&mut self, event: Event) {
        self.planner.step(event, now());
    }

    /// Runs the jobs that are needed until `goal` returns a value. None if no job is left to run.
    pub fn run_until<T>(&mut self, goal: impl Fn(&Planner) -> Option<T>) -> Option<T> {
        loop {
            let now = self.start_jobs(false);
            if self.planner.is_at_rest() && self.planner.snapshot(now).is_some() {
                continue;
            }
            if let Some(reached) = goal(&self.planner) {
                return Some(reached);
            }
            if self.planner.is_idle() {
                return None;
            }
            let deadline = self.planner.next_deadline(now, false);
            let first =
                self.inbox.recv_deadline(deadline.unwrap_or(now.mono + MIN_SNAPSHOT_GAP)).ok();
            for message in first.into_iter().chain(self.inbox.clone().try_iter()) {
                if let Message::Event(event) = message {
                    self.step(event);
                }
            }
        }
    }

    /// Keeps reading and publishing until it is told to stop.
    pub fn run(mut self, publisher: &Publisher) {
        let mut sent = Arc::<Snapshot>::default();
        let mut unsent = None;
        let mut next_snapshot_at = Instant::now();
        let mut collected_at = Instant::now();
        let mut has_watch_events = false;
        loop {
            if has_watch_events && collected_at.elapsed() >= WATCH_GAP {
                collected_at = Instant::now();
                has_watch_events = false;
                self.step(Event::Watched(self.watch_events.take()));
            }
            let began = now();
            let is_too_soon = began.mono < next_snapshot_at;
            if !is_too_soon && let Some(snapshot) = self.planner.snapshot(began) {
                unsent = Some(snapshot).filter(|snapshot| *snapshot != sent);
                let gap = began.mono.elapsed() * SNAPSHOT_GAP_FACTOR;
                next_snapshot_at = Instant::now() + gap.max(MIN_SNAPSHOT_GAP);
            }
            let now = self.start_jobs(true);
            if let Some(maintenance) = self.planner.maintenance() {
                post(&publisher.store_commands, StoreCommand::Maintain(maintenance));
            }
            if !is_too_soon {
                let mut health = publisher.health.lock().unwrap_or_else(PoisonError::into_inner);
                health.clone_from(&self.planner.health);
            }

            let deadlines = [
                is_too_soon.then_some(next_snapshot_at),
                has_watch_events.then(|| collected_at + WATCH_GAP),
                self.planner.next_deadline(Now { mono: began.mono, ..now }, true),
            ];
            let mut select = Select::new();
            select.recv(&self.inbox);
            if unsent.is_some() {
                select.send(&publisher.updates);
            }
            _ = select.ready_deadline(
                deadlines.into_iter().flatten().min().unwrap_or(now.mono + MAX_SLEEP),
            );

            if let Some(snapshot) = unsent.take_if(|_| !publisher.updates.is_full()) {
                let diff = Diff::between(&sent, &snapshot);
                sent = snapshot.clone();
                post(&publisher.updates, Update { snapshot, diff });
            }
            for message in self.inbox.clone().try_iter().take(self.inbox.len()) {
                match message {
                    Message::Event(event) => self.step(event),
                    Message::Watched => has_watch_events = true,
                    Message::Stop => return,
                }
            }
        }
    }

    /// Starts the jobs that are due, and returns the time that was used to decide which were due.
    fn start_jobs(&mut self, is_continuous: bool) -> Now {
        let now = now();
        for Started { run, work, hints, interrupt } in self.planner.plan(now, is_continuous) {
            let context = RunContext {
                data_dir: self.data_dir.clone(),
                watch_events: self.watch_events.clone(),
                interrupt,
                hints,
                now: now.wall,
                started: now.mono,
            };
            let (sender, finished) = (self.messages(), run.clone());
            let task: Task = Box::new(move || {
                let event = Event::Finished(finished, work(&context));
                Box::new(move || post(&sender, Message::Event(event)))
            });
            if let Err(error) = self.pool.run(task) {
                post(&self.sender, Message::Event(Event::Unstarted(run, error.to_string())));
            }
        }
        now
    }
}
