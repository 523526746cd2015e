//! When each key runs: on request, after a burst, or by a poll within a processor budget.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use super::job::{Key, Run};
use crate::model::Pace;

const BURST_QUIET: Duration = Duration::from_millis(30);
const BURST_LIMIT: Duration = Duration::from_millis(300);
const LIVE_POLL: Duration = Duration::from_secs(1);
pub(super) const LEAST_POLL: Duration = Duration::from_secs(2);
/// A job this slow is budgeted apart, so that it does not stretch the polls of the others.
const HEAVY: Duration = Duration::from_millis(250);
const OVERDUE: Duration = Duration::from_secs(120);
/// A job this slow gives up its place in the lane, so a dead drive cannot take them all.
const STALLED: Duration = Duration::from_secs(5);
const GIT_WORKERS: usize = 4;
const GIT_WORKERS_PER_REPO: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Urgency {
    /// At once, and the first snapshot is not settled without it.
    Needed,
    /// Once file events go quiet.
    Burst,
    /// When it has rested for many times its cost.
    Lazy,
    After(Duration),
}

#[derive(Debug, Default)]
struct Slot {
    due: Option<Instant>,
    burst_since: Option<Instant>,
    is_needed: bool,
    is_hot: bool,
    running: Option<Running>,
    finished: Option<Instant>,
    cost: Duration,
}

#[derive(Debug)]
struct Running {
    number: u64,
    since: Instant,
    is_needed: bool,
    is_overdue: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Budget {
    Refs,
    Status,
    Hot,
    Heavy,
}

impl Budget {
    fn of(key: &Key, slot: &Slot) -> Option<Self> {
        match key {
            Key::Sessions(_) | Key::Verdicts(_) | Key::Pulls(_) => None,
            _ if slot.cost >= HEAVY => Some(Self::Heavy),
            Key::Status(_) if slot.is_hot => Some(Self::Hot),
            Key::Status(_) => Some(Self::Status),
            Key::Refs(_) | Key::Folders => Some(Self::Refs),
        }
    }

    /// The share of one core.
    fn share(self) -> f64 {
        match self {
            Self::Refs => 0.0025,
            Self::Status => 0.004,
            Self::Hot | Self::Heavy => 0.01,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    slots: BTreeMap<Key, Slot>,
    runs: u64,
    pub pace: Pace,
}

impl Schedule {
    pub fn want(&mut self, key: Key, urgency: Urgency, now: Instant) {
        let slot = self.slots.entry(key).or_default();
        let rested =
            |rest: Duration| slot.finished.map_or(now, |finished| finished + rest).max(now);
        let due = match urgency {
            Urgency::Needed => now,
            Urgency::Lazy => rested((slot.cost * 20).max(LIVE_POLL)),
            Urgency::After(wait) => now + wait,
            Urgency::Burst => {
                let quiet = (now + BURST_QUIET).min(slot.burst_since.unwrap_or(now) + BURST_LIMIT);
                let due = quiet.max(rested(slot.cost * 2));
                let is_first = slot.burst_since.is_none();
                slot.burst_since.get_or_insert(now);
                slot.due = slot.due.filter(|_| is_first || slot.is_needed);
                due
            }
        };
        slot.is_needed |= urgency == Urgency::Needed;
        slot.due = Some(slot.due.map_or(due, |earlier| earlier.min(due)));
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.slots.keys()
    }

    pub fn contains(&self, key: &Key) -> bool {
        self.slots.contains_key(key)
    }

    pub fn drop_where(&mut self, is_dropped: impl Fn(&Key) -> bool) {
        self.slots.retain(|key, _| !is_dropped(key));
    }

    pub fn set_hot(&mut self, is_hot: impl Fn(&Key) -> bool) {
        self.slots.iter_mut().for_each(|(key, slot)| slot.is_hot = is_hot(key));
    }

    pub fn needed(&self) -> impl Iterator<Item = &Key> {
        let is_awaited = |slot: &Slot| match &slot.running {
            Some(running) => !running.is_overdue && (running.is_needed || slot.is_needed),
            None => slot.is_needed,
        };
        self.slots.iter().filter(move |(_, slot)| is_awaited(slot)).map(|(key, _)| key)
    }

    /// Starts what is due and has room in its lane. Without `polls`, only what is needed.
    pub fn start(&mut self, now: Instant, polls: bool) -> Vec<Run> {
        let mut due: Vec<_> = self
            .due_times(polls)
            .filter(|(_, due)| *due <= now)
            .map(|(key, due)| (key.clone(), due))
            .collect();
        due.sort_by_key(|(key, due)| {
            (matches!(key, Key::Verdicts(_)), !self.slots[key].is_hot, *due)
        });
        let is_busy = |slot: &Slot| {
            slot.running.as_ref().is_some_and(|running| now < running.since + STALLED)
        };
        let mut busy: Vec<_> = self
            .slots
            .iter()
            .filter(|(_, slot)| is_busy(slot))
            .map(|(key, _)| key.clone())
            .collect();
        let (mut runs, mut is_git_waiting) = (Vec::new(), false);
        for (key, _) in due {
            let is_git = |key: &Key| matches!(key, Key::Refs(_) | Key::Status(_));
            let same_kind = busy
                .iter()
                .any(|other| std::mem::discriminant(other) == std::mem::discriminant(&key));
            let in_git_lane = || busy.iter().filter(|other| is_git(other));
            let has_room = match key {
                Key::Sessions(_) | Key::Folders => true,
                Key::Verdicts(_) => !same_kind && !is_git_waiting,
                Key::Pulls(_) => !same_kind,
                Key::Refs(_) | Key::Status(_) => {
                    in_git_lane().count() < GIT_WORKERS
                        && in_git_lane().filter(|other| other.repo() == key.repo()).count()
                            < GIT_WORKERS_PER_REPO
                }
            };
            is_git_waiting |= !has_room && is_git(&key);
            let Some(slot) = self.slots.get_mut(&key).filter(|_| has_room) else { continue };
            self.runs += 1;
            let is_needed = std::mem::take(&mut slot.is_needed);
            slot.running =
                Some(Running { number: self.runs, since: now, is_needed, is_overdue: false });
            (slot.due, slot.burst_since) = (None, None);
            busy.push(key.clone());
            runs.push(Run { key, number: self.runs });
        }
        runs
    }

    /// Returns whether the run's result still counts.
    pub fn finish(&mut self, run: &Run, now: Instant) -> bool {
        let Some(slot) = self.slots.get_mut(&run.key) else { return false };
        let Some(running) = slot.running.take_if(|running| running.number == run.number) else {
            return false;
        };
        // One slow run on a busy machine must not postpone the next poll for long.
        let cost = now - running.since;
        let trusted = (slot.cost * 2).max(Duration::from_millis(4));
        slot.cost = if cost >= HEAVY && slot.cost * 4 >= HEAVY {
            cost
        } else {
            cost.min(trusted.max(cost / 8))
        };
        slot.finished = Some(now);
        true
    }

    /// Runs that have just passed the time limit. Each keeps its key until it returns.
    pub fn overdue(&mut self, now: Instant) -> Vec<Run> {
        let late = self.slots.iter_mut().filter_map(|(key, slot)| {
            let running = slot
                .running
                .as_mut()
                .filter(|running| !running.is_overdue && now >= running.since + OVERDUE)?;
            running.is_overdue = true;
            Some(Run { key: key.clone(), number: running.number })
        });
        late.collect()
    }

    /// The next moment after `now` at which [`Self::start`] or [`Self::overdue`] has news.
    pub fn next_deadline(&self, now: Instant, polls: bool) -> Option<Instant> {
        let running = self.slots.values().filter_map(|slot| slot.running.as_ref());
        let limits = running.flat_map(|running| [running.since + STALLED, running.since + OVERDUE]);
        self.due_times(polls).map(|(_, due)| due).chain(limits).filter(|at| *at > now).min()
    }

    fn due_times(&self, polls: bool) -> impl Iterator<Item = (&Key, Instant)> {
        let mut rounds = HashMap::<Budget, Duration, foldhash::fast::FixedState>::default();
        for (key, slot) in self.slots.iter().filter(|_| polls) {
            Budget::of(key, slot)
                .into_iter()
                .for_each(|budget| *rounds.entry(budget).or_default() += slot.cost);
        }
        let idle = self
            .slots
            .iter()
            .filter(move |(_, slot)| slot.running.is_none() && (polls || slot.is_needed));
        idle.filter_map(move |(key, slot)| {
            let interval = match Budget::of(key, slot)
                .and_then(|budget| Some((budget, rounds.get(&budget)?)))
            {
                Some((budget, round)) => {
                    Some(round.div_f64(budget.share() * self.pace.factor()).max(LEAST_POLL))
                }
                None => matches!(key, Key::Sessions(_)).then_some(LIVE_POLL),
            };
            let poll = slot.finished.zip(interval).map(|(finished, interval)| finished + interval);
            Some((key, slot.due.into_iter().chain(poll).min()?))
        })
    }
}

impl Pace {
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
    use super::*;
    use crate::model::{RepoId, WorktreeId};

    fn status(repo: i64, name: usize) -> Key {
        Key::Status(WorktreeId { repo: RepoId(repo), admin_name: Some(name.to_string().into()) })
    }

    fn needing(keys: impl IntoIterator<Item = Key>) -> (Schedule, Instant) {
        let (mut schedule, now) = (Schedule::default(), Instant::now());
        keys.into_iter().for_each(|key| schedule.want(key, Urgency::Needed, now));
        (schedule, now)
    }

    #[test]
    fn a_burst_during_a_run_costs_one_more_run() {
        let (mut schedule, now) = needing([Key::Refs(RepoId(1))]);
        let first = schedule.start(now, true).remove(0);
        (0..100).for_each(|_| schedule.want(first.key.clone(), Urgency::Burst, now));
        assert_eq!(schedule.start(now + BURST_LIMIT, true), []);
        schedule.finish(&first, now + BURST_LIMIT);
        let second = schedule.start(now + BURST_LIMIT, true).remove(0);
        schedule.finish(&second, now + BURST_LIMIT);
        assert_eq!(schedule.start(now + BURST_LIMIT * 2, true), []);
    }

    #[test]
    fn the_result_of_a_dropped_key_is_discarded() {
        let (mut schedule, now) = needing([Key::Refs(RepoId(1))]);
        let old = schedule.start(now, true).remove(0);
        schedule.drop_where(|_| true);
        schedule.want(old.key.clone(), Urgency::Needed, now);
        let new = schedule.start(now, true).remove(0);
        assert_eq!([schedule.finish(&old, now), schedule.finish(&new, now)], [false, true]);
    }

    #[test]
    fn dead_drives_neither_hold_the_lane_nor_the_first_snapshot() {
        let (mut schedule, now) =
            needing([status(1, 0), status(1, 1), status(2, 0), status(2, 1), status(3, 0)]);
        assert_eq!(schedule.start(now, true).len(), GIT_WORKERS);
        let healthy = schedule.start(now + STALLED, true).remove(0);
        assert_eq!(healthy.key, status(3, 0));
        schedule.finish(&healthy, now + STALLED);
        assert_eq!(schedule.overdue(now + OVERDUE).len(), GIT_WORKERS);
        assert_eq!(schedule.needed().count(), 0);
    }

    #[test]
    fn polls_stay_within_their_budget_and_a_large_worktree_slows_only_itself() {
        let large = status(0, 0);
        let (mut schedule, start) =
            needing((1..=50).map(|repo| status(repo, 0)).chain([large.clone()]));
        let (mut now, mut small_runs, mut large_runs) = (start, 0, 0);
        while now < start + Duration::from_secs(3_600) {
            let runs = schedule.start(now, true);
            for run in &runs {
                *if run.key == large { &mut large_runs } else { &mut small_runs } += 1;
                schedule.finish(
                    run,
                    now + Duration::from_millis(if run.key == large { 1_000 } else { 4 }),
                );
            }
            now = if runs.is_empty() { schedule.next_deadline(now, true).unwrap() } else { now };
        }
        assert!((3_400..=3_700).contains(&small_runs), "{small_runs} runs of 4 ms");
        assert!((30..=40).contains(&large_runs), "{large_runs} runs of 1 s");
    }
}
