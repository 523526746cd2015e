//! Decides when each job runs: on request, after a burst of file events, or by a poll that stays
//! within a share of the processor.
//!
//! Every job that is waiting stands in a sorted queue, so starting or finishing one does not cost
//! more when there are many others.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::job::{About, Budget, JobClass, Key, Poll, Urgency};
use crate::model::{Pace, WorktreeId};

/// How long file events must pause before a job runs, and the longest that it waits for a pause.
const BURST: (Duration, Duration) = (Duration::from_millis(30), Duration::from_millis(200));
/// How long file deletions must pause before a job runs, and the longest that it waits for a pause.
const REMOVALS: (Duration, Duration) = (Duration::from_millis(200), Duration::from_secs(5));
const LIVE_POLL: Duration = Duration::from_secs(1);
pub(super) const MIN_POLL: Duration = Duration::from_secs(2);
/// The run time from which a job counts as heavy. Heavy jobs get a poll budget of their own, so
/// that they do not delay the polls of quick ones.
const HEAVY: Duration = Duration::from_millis(250);
/// The longest pause between the runs of a job that is requested again and again, as a multiple of
/// the time that one run takes.
const MAX_PAUSE: u32 = 10;
/// The time limit of a run, after which it is interrupted and reported as failed.
const OVERDUE: Duration = Duration::from_secs(120);
/// The time after which a run stops counting towards its class's limit on concurrent jobs, so that
/// a dead drive cannot block the other jobs.
const STALLED: Duration = Duration::from_secs(5);
const GIT_WORKERS: usize = 4;
const GIT_WORKERS_PER_REPO: usize = 2;

/// One run of a job. Its result is discarded if the job was removed meanwhile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub key: Key,
    number: u64,
}

/// The timing of every job that has something to read.
#[derive(Debug, Default)]
pub(super) struct Schedule {
    slots: BTreeMap<Key, Slot>,
    index: Index,
    runs: u64,
    /// Whether the schedule belongs to a long-running monitor. It is false for a single scan, which
    /// runs only the jobs that are needed and never pauses them.
    is_continuous: bool,
    pub pace: Pace,
    pub has_no_polls: bool,
}

/// The timing of one job.
#[derive(Debug)]
struct Slot {
    class: JobClass,
    poll: Poll,
    /// When the job's requested run is due, if one has been requested.
    due: Option<Instant>,
    /// When the job's poll came due, if the job has not started since.
    poll_due: Option<Instant>,
    burst_since: Option<Instant>,
    is_needed: bool,
    is_unfinished: bool,
    running: Option<Running>,
    finished: Option<Instant>,
    cost: Duration,
    /// How many runs in a row began soon after the one before.
    streak: u32,
}

/// The state of a job's run that is in progress.
#[derive(Debug)]
struct Running {
    number: u64,
    since: Instant,
    is_needed: bool,
    is_overdue: bool,
    /// Whether the job was restarted during this run, so that the run's result is discarded.
    is_discarded: bool,
}

/// Lookup tables over the jobs' timings, so that no operation has to scan every job.
/// [`Schedule::change`] keeps them in step with the slots.
#[derive(Debug, Default)]
struct Index {
    /// The jobs that wait to start, by class and start time.
    queues: BTreeMap<JobClass, Queue>,
    poll_groups: BTreeMap<PollKind, PollGroup>,
    running: BTreeSet<Key>,
    awaited: BTreeSet<Key>,
}

type Queue = BTreeSet<(Instant, Key)>;

/// The key by which polled jobs are grouped. All the jobs of a group share one poll interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum PollKind {
    EverySecond,
    Within { budget: Budget, is_heavy: bool },
}

/// The jobs that share one poll interval, and their total cost, from which the interval is worked
/// out.
#[derive(Debug, Default)]
struct PollGroup {
    /// The total time that it takes to run each of the group's jobs once.
    cost: Duration,
    /// The jobs that wait for their next poll, by the end of their last run.
    idle: Queue,
}

impl Schedule {
    /// Adds the job if it is new, and sets how it is polled.
    pub fn keep(&mut self, key: &Key, class: JobClass, poll: Poll) {
        match self.slots.get(key) {
            Some(slot) if slot.poll == poll => {}
            Some(_) => _ = self.change(key, |slot| slot.poll = poll),
            None => _ = self.slots.insert(key.clone(), Slot::new(class, poll)),
        }
    }

    pub fn remove(&mut self, key: &Key) {
        if let Some(slot) = self.slots.remove(key) {
            self.index.remove(key, &slot, self.is_continuous);
        }
    }

    /// Requests a run. A job that is not in the schedule has nothing to read, and is passed over.
    pub fn want(&mut self, key: &Key, urgency: Urgency, now: Instant) {
        self.change(key, |slot| slot.want(urgency, now));
    }

    /// Requests a run at once, and discards the result of any run that began before now.
    pub fn restart(&mut self, key: &Key, now: Instant) {
        self.change(key, |slot| {
            slot.streak = 0;
            if let Some(running) = &mut slot.running {
                running.is_discarded = true;
            }
            slot.want(Urgency::Unfinished, now);
        });
    }

    pub fn is_wanted(&self, key: &Key) -> bool {
        self.slots.get(key).is_some_and(|slot| slot.due.is_some())
    }

    pub fn is_awaited(&self, key: &Key) -> bool {
        self.index.awaited.contains(key)
    }

    /// The jobs whose results are needed and have not come, in the order of their keys.
    pub fn awaited(&self) -> impl Iterator<Item = &Key> {
        self.index.awaited.iter()
    }

    /// Starts the jobs that are due, as far as each class's limit on concurrent jobs allows. The
    /// jobs of the worktrees in `first` go before the others.
    pub fn start(
        &mut self,
        now: Instant,
        is_continuous: bool,
        first: &BTreeSet<WorktreeId>,
    ) -> Vec<Run> {
        self.set_continuous(is_continuous);
        self.queue_due_polls(now);
        let is_stalled =
            |slot: &Slot| slot.running.as_ref().is_some_and(|run| now >= run.since + STALLED);
        let mut busy: Vec<_> = self
            .index
            .running
            .iter()
            .map(|key| (key, &self.slots[key]))
            .filter(|(_, slot)| !is_stalled(slot))
            .map(|(key, slot)| (slot.class, key.about.repo()))
            .collect();
        let preferred = self.due_among(first, now);
        let mut chosen = Vec::<Key>::new();
        let mut is_git_waiting = false;
        for (&class, queue) in &self.index.queues {
            let due = queue.iter().take_while(|(at, _)| *at <= now).map(|(_, key)| key);
            let preferred = preferred.iter().filter(|(own, _)| *own == class).map(|(_, key)| *key);
            for key in preferred.chain(due) {
                if chosen.contains(key) {
                    continue;
                }
                let place = (class, key.about.repo());
                let in_class = busy.iter().filter(|(other, _)| *other == class).count();
                if in_class >= class.workers() || (class == JobClass::Verdicts && is_git_waiting) {
                    is_git_waiting |= class == JobClass::Git;
                    break;
                }
                if class == JobClass::Git
                    && busy.iter().filter(|other| **other == place).count() >= GIT_WORKERS_PER_REPO
                {
                    is_git_waiting = true;
                    continue;
                }
                busy.push(place);
                chosen.push(key.clone());
            }
        }
        chosen.into_iter().filter_map(|key| self.begin(key, now)).collect()
    }

    /// Records the end of a run, and returns whether its result still counts.
    pub fn finish(&mut self, run: &Run, now: Instant) -> bool {
        let counts = self.change(&run.key, |slot| {
            let Some(running) = slot.running.take_if(|running| running.number == run.number) else {
                return false;
            };
            slot.record_cost(now - running.since);
            slot.finished = Some(now);
            !running.is_discarded
        });
        counts == Some(true)
    }

    /// The runs that have just passed the time limit. Their jobs cannot start again until they end.
    pub fn overdue(&mut self, now: Instant) -> Vec<Run> {
        let mut late = Vec::new();
        for (key, running) in self.running() {
            if !running.is_overdue && now >= running.since + OVERDUE {
                late.push(Run { key: key.clone(), number: running.number });
            }
        }
        for run in &late {
            self.change(&run.key, |slot| slot.running.as_mut().map(|it| it.is_overdue = true));
        }
        late
    }

    /// The next moment after `now` at which [`Self::start`] or [`Self::overdue`] may return a run.
    pub fn next_deadline(&self, now: Instant) -> Option<Instant> {
        let limits = self.running().flat_map(|(_, run)| [run.since + STALLED, run.since + OVERDUE]);
        let after_now = (now + Duration::from_nanos(1), Key::first_of(About::Everything));
        let starts = self
            .index
            .queues
            .values()
            .filter_map(|queue| Some(queue.range(&after_now..).next()?.0));
        let polls = self.index.poll_groups.keys().filter_map(|kind| Some(self.next_poll(*kind)?.0));
        limits.chain(starts).chain(polls).filter(|at| *at > now).min()
    }

    /// Changes a job's timing and updates the index to match. None if the job is not in the
    /// schedule.
    fn change<T>(&mut self, key: &Key, change: impl FnOnce(&mut Slot) -> T) -> Option<T> {
        let slot = self.slots.get_mut(key)?;
        self.index.remove(key, slot, self.is_continuous);
        let result = change(slot);
        self.index.insert(key, slot, self.is_continuous);
        Some(result)
    }

    fn set_continuous(&mut self, is_continuous: bool) {
        if self.is_continuous != is_continuous {
            self.is_continuous = is_continuous;
            self.index = Index::default();
            for (key, slot) in &self.slots {
                self.index.insert(key, slot, is_continuous);
            }
        }
    }

    fn running(&self) -> impl Iterator<Item = (&Key, &Running)> {
        self.index.running.iter().filter_map(|key| Some((key, self.slots[key].running.as_ref()?)))
    }

    /// The jobs of these worktrees that are due, the earliest first.
    fn due_among(&self, worktrees: &BTreeSet<WorktreeId>, now: Instant) -> Vec<(JobClass, &Key)> {
        let mut due = Vec::new();
        for about in worktrees.iter().cloned().map(About::Worktree) {
            let own = self.slots.range(Key::first_of(about.clone())..);
            for (key, slot) in own.take_while(|(key, _)| key.about == about) {
                let start = slot.start_time(self.is_continuous).filter(|at| *at <= now);
                due.extend(start.map(|at| (at, slot.class, key)));
            }
        }
        due.sort();
        due.into_iter().map(|(_, class, key)| (class, key)).collect()
    }

    /// The job of a group whose poll comes next, with the time.
    fn next_poll(&self, kind: PollKind) -> Option<(Instant, &Key)> {
        let group = self
            .index
            .poll_groups
            .get(&kind)
            .filter(|_| self.is_continuous && !self.has_no_polls)?;
        let interval = match kind {
            PollKind::EverySecond => LIVE_POLL,
            PollKind::Within { budget, .. } => {
                group.cost.div_f64(budget.share() * self.pace.factor()).max(MIN_POLL)
            }
        };
        group.idle.first().map(|(finished, key)| (*finished + interval, key))
    }

    fn queue_due_polls(&mut self, now: Instant) {
        let kinds: Vec<_> = self.index.poll_groups.keys().copied().collect();
        for kind in kinds {
            while let Some((at, key)) = self.next_poll(kind).filter(|(at, _)| *at <= now) {
                self.change(&key.clone(), |slot| slot.poll_due = Some(at));
            }
        }
    }

    fn begin(&mut self, key: Key, now: Instant) -> Option<Run> {
        self.runs += 1;
        let number = self.runs;
        self.change(&key, |slot| slot.begin(number, now))?;
        Some(Run { key, number })
    }
}

impl Index {
    fn insert(&mut self, key: &Key, slot: &Slot, is_continuous: bool) {
        if let Some(at) = slot.start_time(is_continuous) {
            self.queues.entry(slot.class).or_default().insert((at, key.clone()));
        }
        if let Some(kind) = slot.poll_kind() {
            let group = self.poll_groups.entry(kind).or_default();
            group.cost += slot.cost;
            group.idle.extend(slot.idle_since().map(|at| (at, key.clone())));
        }
        if slot.running.is_some() {
            self.running.insert(key.clone());
        }
        if slot.is_awaited() {
            self.awaited.insert(key.clone());
        }
    }

    fn remove(&mut self, key: &Key, slot: &Slot, is_continuous: bool) {
        if let Some((at, queue)) =
            slot.start_time(is_continuous).zip(self.queues.get_mut(&slot.class))
        {
            queue.remove(&(at, key.clone()));
        }
        if let Some(group) = slot.poll_kind().and_then(|kind| self.poll_groups.get_mut(&kind)) {
            group.cost -= slot.cost;
            if let Some(at) = slot.idle_since() {
                group.idle.remove(&(at, key.clone()));
            }
        }
        self.running.remove(key);
        self.awaited.remove(key);
    }
}

impl Slot {
    fn new(class: JobClass, poll: Poll) -> Self {
        Self {
            class,
            poll,
            due: None,
            poll_due: None,
            burst_since: None,
            is_needed: false,
            is_unfinished: false,
            running: None,
            finished: None,
            cost: Duration::ZERO,
            streak: 0,
        }
    }

    fn want(&mut self, urgency: Urgency, now: Instant) {
        let due = match urgency {
            Urgency::Needed | Urgency::Unfinished => now,
            Urgency::Lazy => self.after_pause((self.cost * 20).max(LIVE_POLL), now),
            Urgency::After(wait) => now + wait,
            Urgency::Burst | Urgency::AfterRemovals => {
                let (quiet, limit) = if urgency == Urgency::Burst { BURST } else { REMOVALS };
                // Each further event of a burst puts the read off, up to the limit.
                if self.burst_since.is_some() && !self.is_needed {
                    self.due = None;
                }
                (now + quiet).min(*self.burst_since.get_or_insert(now) + limit)
            }
        };
        self.is_needed |= matches!(urgency, Urgency::Needed | Urgency::Unfinished);
        self.is_unfinished |= urgency == Urgency::Unfinished;
        self.due = Some(self.due.map_or(due, |earlier| earlier.min(due)));
    }

    fn begin(&mut self, number: u64, now: Instant) {
        let is_soon = self.finished.is_some_and(|at| now <= at + self.cost * (MAX_PAUSE + 1));
        self.streak = if is_soon && !self.is_unfinished { self.streak + 1 } else { 0 };
        let is_needed = std::mem::take(&mut self.is_needed);
        self.running =
            Some(Running { number, since: now, is_needed, is_overdue: false, is_discarded: false });
        self.due = None;
        self.poll_due = None;
        self.burst_since = None;
        self.is_unfinished = false;
    }

    /// Updates the estimate of how long a run takes. The estimate grows only in steps, so that one
    /// slow run on a busy machine does not put off the next poll for long.
    fn record_cost(&mut self, cost: Duration) {
        let is_heavy_again = cost >= HEAVY && self.cost * 4 >= HEAVY;
        let limit = (self.cost * 2).max(Duration::from_millis(4)).max(cost / 8);
        self.cost = if is_heavy_again { cost } else { cost.min(limit) };
    }

    /// Returns `earliest`, or the time `pause` after the end of the last run if that is later.
    fn after_pause(&self, pause: Duration, earliest: Instant) -> Instant {
        self.finished.map_or(earliest, |finished| finished + pause).max(earliest)
    }

    /// When the job may start. None while it runs, or if nothing asks for it.
    fn start_time(&self, is_continuous: bool) -> Option<Instant> {
        if self.running.is_some() || !(is_continuous || self.is_needed) {
            return None;
        }
        let pauses = is_continuous && !self.is_unfinished;
        let pause = self.cost * if pauses { self.streak.min(MAX_PAUSE) } else { 0 };
        self.due.map(|due| self.after_pause(pause, due)).into_iter().chain(self.poll_due).min()
    }

    fn poll_kind(&self) -> Option<PollKind> {
        match self.poll {
            Poll::Never => None,
            Poll::EverySecond => Some(PollKind::EverySecond),
            Poll::Within(budget) => Some(PollKind::Within { budget, is_heavy: self.cost >= HEAVY }),
        }
    }

    /// When the job's last run ended, or None unless the job is waiting for its next poll.
    fn idle_since(&self) -> Option<Instant> {
        self.finished.filter(|_| self.running.is_none() && self.poll_due.is_none())
    }

    fn is_awaited(&self) -> bool {
        match &self.running {
            Some(running) => !running.is_overdue && (running.is_needed || self.is_needed),
            None => self.is_needed,
        }
    }
}

impl JobClass {
    /// How many of the class's jobs may run at once.
    fn workers(self) -> usize {
        match self {
            Self::Own => usize::MAX,
            Self::Queries => 3,
            Self::Git => GIT_WORKERS,
            Self::Verdicts => 2,
            Self::Network => 1,
        }
    }
}

impl Budget {
    /// The share of one core that the budget's polls may take at the normal pace.
    fn share(self) -> f64 {
        match self {
            Self::Metadata => 0.002,
            Self::Watched => 0.001,
            Self::Unwatched => 0.004,
            Self::Busy => 0.01,
        }
    }
}

impl Pace {
    /// The factor by which this pace multiplies the processor share of every poll budget.
    pub(super) fn factor(self) -> f64 {
        match self {
            Self::Relaxed => 0.25,
            Self::Normal => 1.0,
            Self::Eager => 10.0,
        }
    }
}
#[cfg(test)]
mod tests {
    use super::super::job::Job;
    use super::super::jobs::Files;
    use super::*;
    use crate::model::{RepoId, WorktreeId};

    fn status(repo: i64, name: usize) -> Key {
        Files(WorktreeId { repo: RepoId(repo), admin_name: Some(name.to_string().into()) }).key()
    }

    fn needing(keys: impl IntoIterator<Item = Key>) -> (Schedule, Instant) {
        let (mut schedule, now) = (Schedule::default(), Instant::now());
        for key in keys {
            schedule.keep(&key, JobClass::Git, Poll::Within(Budget::Unwatched));
            schedule.want(&key, Urgency::Needed, now);
        }
        (schedule, now)
    }

    fn start(schedule: &mut Schedule, now: Instant) -> Vec<Run> {
        schedule.start(now, true, &BTreeSet::new())
    }

    #[test]
    fn a_burst_during_a_run_costs_one_more_run() {
        let (mut schedule, now) = needing([status(1, 0)]);
        let first = start(&mut schedule, now).remove(0);
        (0..100).for_each(|_| schedule.want(&first.key, Urgency::Burst, now));
        assert_eq!(start(&mut schedule, now + BURST.1), []);
        schedule.finish(&first, now + BURST.1);
        let second = start(&mut schedule, now + BURST.1).remove(0);
        schedule.finish(&second, now + BURST.1);
        assert_eq!(start(&mut schedule, now + BURST.1 * 2), []);
    }

    #[test]
    fn nothing_looks_into_a_folder_while_it_is_being_deleted() {
        let (mut schedule, mut now) = needing([status(1, 0)]);
        let run = start(&mut schedule, now).remove(0);
        schedule.finish(&run, now);
        for _ in 0..15 {
            schedule.want(&run.key, Urgency::AfterRemovals, now);
            now += Duration::from_millis(100);
            assert_eq!(start(&mut schedule, now), []);
        }
        assert_eq!(start(&mut schedule, now + REMOVALS.0).len(), 1);
    }

    #[test]
    fn dead_drives_neither_block_other_jobs_nor_the_first_snapshot() {
        let (mut schedule, now) =
            needing([status(1, 0), status(1, 1), status(2, 0), status(2, 1), status(3, 0)]);
        assert_eq!(start(&mut schedule, now).len(), GIT_WORKERS);
        let healthy = start(&mut schedule, now + STALLED).remove(0);
        assert_eq!(healthy.key, status(3, 0));
        schedule.finish(&healthy, now + STALLED);
        assert_eq!(schedule.overdue(now + OVERDUE).len(), GIT_WORKERS);
        assert_eq!(schedule.awaited().count(), 0);
    }

    #[test]
    fn a_large_worktree_that_never_rests_is_read_within_a_tenth_of_a_core() {
        let (mut schedule, begin) = needing([status(1, 0)]);
        let (cost, mut now, mut runs) = (Duration::from_millis(500), begin, 0);
        while now < begin + Duration::from_secs(600) {
            schedule.want(&status(1, 0), Urgency::Burst, now);
            for run in start(&mut schedule, now) {
                now += cost;
                runs += 1;
                schedule.finish(&run, now);
            }
            now += Duration::from_millis(10);
        }
        assert!((100..=120).contains(&runs), "{runs} runs of half a second");
    }

    #[test]
    fn polls_stay_within_their_budget_and_a_large_worktree_slows_only_itself() {
        let large = status(0, 0);
        let (mut schedule, begin) =
            needing((1..=50).map(|repo| status(repo, 0)).chain([large.clone()]));
        let (mut now, mut small_runs, mut large_runs) = (begin, 0, 0);
        while now < begin + Duration::from_secs(3_600) {
            let runs = start(&mut schedule, now);
            for run in &runs {
                let is_large = run.key == large;
                *if is_large { &mut large_runs } else { &mut small_runs } += 1;
                schedule.finish(run, now + Duration::from_millis(if is_large { 1_000 } else { 4 }));
            }
            now = if runs.is_empty() { schedule.next_deadline(now).unwrap() } else { now };
        }
        assert!((3_400..=3_700).contains(&small_runs), "{small_runs} runs of 4 ms");
        assert!((12..=18).contains(&large_runs), "{large_runs} runs of 1 s");
    }
}
