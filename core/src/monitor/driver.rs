//! The loop that owns the planner: it reads the clock, starts threads and publishes.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select, Sender, unbounded};
use jiff::Timestamp;

use super::job::RunContext;
use super::message::{Event, Message};
use super::planner::{Now, Planner, Started};
use super::store_worker::StoreCommand;
use super::watch::ChangeSet;
use super::{Config, Depth, Update, maintenance, post, spawn};
use crate::model::{Diff, Health, Snapshot};
use crate::store::UserData;

/// The least time between two snapshots, which grows with the cost of making one.
const MIN_GAP: Duration = Duration::from_millis(15);
/// The least time between two looks at the watcher's marks.
const TOUCH_GAP: Duration = Duration::from_millis(15);
const LONGEST_SLEEP: Duration = Duration::from_secs(30);

pub(super) struct Publisher {
    pub updates: Sender<Update>,
    pub store_commands: Sender<StoreCommand>,
    pub health: Arc<Mutex<Health>>,
}

pub(super) struct Driver {
    pub planner: Planner,
    data_dir: Arc<PathBuf>,
    touches: Arc<ChangeSet>,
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
            planner: Planner::new(
                config.clone(),
                depth,
                user,
                maintenance::first_seen(config.data_dir()),
            ),
            data_dir: Arc::new(config.data_dir().to_owned()),
            touches: Arc::new(ChangeSet::new(move || post(&for_watcher, Message::Touched))),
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

    /// Runs only what is needed, until `goal` is reached. None if nothing is left to run.
    pub fn run_until<T>(&mut self, goal: impl Fn(&Planner) -> Option<T>) -> Option<T> {
        loop {
            let now = self.dispatch(false);
            if self.planner.is_at_rest() && self.planner.snapshot(now).is_some() {
                continue;
            }
            if let Some(reached) = goal(&self.planner) {
                return Some(reached);
            }
            if self.planner.is_idle() {
                return None;
            }
            let deadline = self.planner.next_deadline(now, false).unwrap_or(now.mono + MIN_GAP);
            let first = self.inbox.recv_deadline(deadline).ok();
            for message in first.into_iter().chain(self.inbox.clone().try_iter()) {
                if let Message::Event(event) = message {
                    self.step(event);
                }
            }
        }
    }

    pub fn run(mut self, publisher: &Publisher) {
        let (mut sent, mut unsent) = (Arc::<Snapshot>::default(), None);

        let (mut rested_at, mut collected_at, mut is_touched) =
            (Instant::now(), Instant::now(), false);
        loop {
            if is_touched && collected_at.elapsed() >= TOUCH_GAP {
                (collected_at, is_touched) = (Instant::now(), false);
                self.step(Event::Touched(self.touches.take()));
            }
            let began = now();
            let is_resting = began.mono < rested_at;
            if !is_resting && let Some(snapshot) = self.planner.snapshot(began) {
                unsent = Some(snapshot).filter(|snapshot| *snapshot != sent);
                rested_at = Instant::now() + (began.mono.elapsed() * 8).max(MIN_GAP);
            }
            let now = self.dispatch(true);
            if let Some(maintenance) = self.planner.maintenance() {
                post(&publisher.store_commands, StoreCommand::Keep(maintenance));
            }
            let health = &self.planner.health;
            publisher.health.lock().unwrap_or_else(PoisonError::into_inner).clone_from(health);

            let deadlines = [
                is_resting.then_some(rested_at),
                is_touched.then(|| collected_at + TOUCH_GAP),
                self.planner.next_deadline(Now { mono: began.mono, ..now }, true),
            ];
            let mut select = Select::new();
            select.recv(&self.inbox);
            if unsent.is_some() {
                select.send(&publisher.updates);
            }
            _ = select.ready_deadline(
                deadlines.into_iter().flatten().min().unwrap_or(now.mono + LONGEST_SLEEP),
            );

            if let Some(snapshot) = unsent.take_if(|_| !publisher.updates.is_full()) {
                let diff = Diff::between(&sent, &snapshot);
                sent = snapshot.clone();
                post(&publisher.updates, Update { snapshot, diff });
            }
            for message in self.inbox.clone().try_iter().take(self.inbox.len()) {
                match message {
                    Message::Event(event) => self.step(event),
                    Message::Touched => is_touched = true,
                    Message::Stop => return,
                }
            }
        }
    }

    fn dispatch(&mut self, polls: bool) -> Now {
        let now = now();
        for Started { run, work, hints, interrupt } in self.planner.plan(now, polls) {
            let (data_dir, touches) = (self.data_dir.clone(), self.touches.clone());
            let context = RunContext {
                data_dir,
                touches,
                interrupt,
                hints,
                now: now.wall,
                started: now.mono,
            };
            let (sender, finished) = (self.messages(), run.clone());
            let worker =
                move || post(&sender, Message::Event(Event::Finished(finished, work(&context))));
            if let Err(error) = spawn("worker", worker) {
                post(&self.sender, Message::Event(Event::Unstarted(run, error.to_string())));
            }
        }
        now
    }
}
