//! The loop that owns the planner: it reads the clock, starts threads and publishes.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select, Sender, unbounded};
use jiff::Timestamp;

use super::job::Found;
use super::keeper::{Order, outdated};
use super::planner::{Event, Now, Planner};
use super::watch::Watcher;
use super::workers::Workers;
use super::{Update, Wake, post, spawn};
use crate::model::{Diff, Health, Snapshot};

/// The least time between two snapshots, which grows with the cost of making one.
const LEAST_GAP: Duration = Duration::from_millis(15);
const LONGEST_SLEEP: Duration = Duration::from_secs(30);

#[expect(clippy::large_enum_variant, reason = "nearly every message is an event")]
pub(super) enum Message {
    Event(Event),
    Stop,
}

pub(super) struct Publisher {
    pub updates: Sender<Update>,
    pub orders: Sender<Order>,
    pub health: Arc<Mutex<Health>>,
    pub wake: Wake,
}

pub(super) struct Driver {
    planner: Planner,
    workers: Workers,
    sender: Sender<Message>,
    inbox: Receiver<Message>,
}

fn now() -> Now {
    Now { wall: Timestamp::now(), mono: Instant::now() }
}

impl Driver {
    pub fn new(planner: Planner, data_dir: &Path) -> Self {
        let (sender, inbox) = unbounded();
        Self { planner, workers: Workers::new(data_dir), sender, inbox }
    }

    pub fn messages(&self) -> Sender<Message> {
        self.sender.clone()
    }

    /// Runs until every source has answered once.
    pub fn settle(mut self) -> (Snapshot, Health) {
        loop {
            let now = self.dispatch(false);
            if self.planner.has_all_it_needs() {
                match self.planner.snapshot(now) {
                    Some(snapshot) if snapshot.is_settled => {
                        return (Snapshot::clone(&snapshot), self.planner.health);
                    }
                    _ => continue,
                }
            }
            let deadline = self.planner.next_deadline(now, false).unwrap_or(now.mono + LEAST_GAP);
            if let Ok(Message::Event(event)) = self.inbox.recv_deadline(deadline) {
                self.planner.step(event, self::now());
            }
        }
    }

    pub fn run(mut self, publisher: &Publisher) {
        let mut watcher = Watcher::new(self.messages());
        let (mut sent, mut unsent) = (Arc::<Snapshot>::default(), None);
        let mut rested_at = Instant::now();
        loop {
            let mut now = self.dispatch(true);
            let mut deadline = Some(rested_at).filter(|at| *at > now.mono);
            if deadline.is_none()
                && let Some(snapshot) = self.planner.snapshot(now)
            {
                watcher.follow(self.planner.watched());
                self.workers.keep_only(self.planner.keys());
                let outdated = outdated(&snapshot);
                if !outdated.is_empty() {
                    post(&publisher.orders, Order::Remember(outdated));
                }
                unsent = Some(snapshot).filter(|snapshot| *snapshot != sent);
                rested_at = Instant::now() + (now.mono.elapsed() * 8).max(LEAST_GAP);
                now = self.dispatch(true);
            }
            publisher
                .health
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clone_from(&self.planner.health);
            deadline = deadline.into_iter().chain(self.planner.next_deadline(now, true)).min();

            let mut select = Select::new();
            select.recv(&self.inbox);
            unsent.iter().for_each(|_| _ = select.send(&publisher.updates));
            _ = select.ready_deadline(deadline.unwrap_or(now.mono + LONGEST_SLEEP));

            if let Some(snapshot) = unsent.take_if(|_| !publisher.updates.is_full()) {
                post(
                    &publisher.updates,
                    Update { diff: Diff::between(&sent, &snapshot), snapshot: snapshot.clone() },
                );
                sent = snapshot;
                (publisher.wake)();
            }
            for message in self.inbox.try_iter().take(self.inbox.len()) {
                let Message::Event(event) = message else { return };
                self.planner.step(event, self::now());
            }
        }
    }

    fn dispatch(&mut self, polls: bool) -> Now {
        let now = now();
        let (jobs, overdue) = self.planner.plan(now, polls);
        overdue.iter().for_each(|run| self.workers.interrupt(run));
        for (run, job) in jobs {
            let (work, sender, finished) =
                (self.workers.prepare(&run, job), self.messages(), run.clone());
            if let Err(error) = spawn("worker", move || {
                post(&sender, Message::Event(Event::Finished(finished, work())))
            }) {
                post(
                    &self.sender,
                    Message::Event(Event::Finished(run, Found::Failure(error.to_string()))),
                );
            }
        }
        now
    }
}
