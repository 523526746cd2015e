//! When each key runs: on request, after a burst, or by a poll within a processor budget.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::job::{Budget, Key, Lane, Poll, Urgency};
use crate::model::Pace;

/// How long events must pause before a read, and how long a read waits for that at most.
const BURST: (Duration, Duration) = (Duration::from_millis(30), Duration::from_millis(200));
const REMOVALS: (Duration, Duration) = (Duration::from_millis(200), Duration::from_secs(5));
const LIVE_POLL: Duration = Duration::from_secs(1);
pub(super) const MIN_POLL: Duration = Duration::from_secs(2);
/// A job this slow is budgeted apart, so that it does not stretch the polls of the others.
const HEAVY: Duration = Duration::from_millis(250);
/// A key that is wanted again and again rests for up to this many times its cost.
const LONGEST_REST: u32 = 10;
const OVERDUE: Duration = Duration::from_secs(120);
/// A job this slow gives up its place in the lane, so a dead drive cannot take them all.
const STALLED: Duration = Duration::from_secs(5);
const GIT_WORKERS: usize = 4;
const GIT_WORKERS_PER_REPO: usize = 2;

/// One run of a key. The result of a run whose key was dropped meanwhile is discarded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub key: Key,
    number: u64,
}

#[derive(Debug)]
struct Slot {
    lane: Lane,
    poll: Poll,
    due: Option<Instant>,
    burst_since: Option<Instant>,
    is_needed: bool,
    is_unfinished: bool,
    running: Option<Running>,
    finished: Option<Instant>,
    cost: Duration,
    /// How many runs in a row were wanted before the one before had cooled.
    streak: u32,
}

#[derive(Debug)]
struct Running {
    number: u64,
    since: Instant,
    is_needed: bool,
    is_overdue: bool,
    is_disowned: bool,
}

impl Slot {
    fn rested(&self, rest: Duration, now: Instant) -> Instant {
        self.finished.map_or(now, |finished| finished + rest).max(now)
    }

    /// Slow jobs have each budget once more, among themselves.
    fn budget(&self) -> Option<(Budget, bool)> {
        match self.poll {
            Poll::Within(budget) => Some((budget, self.cost >= HEAVY)),
            Poll::Never | Poll::EverySecond => None,
        }
    }

    fn is_awaited(&self) -> bool {
        match &self.running {
            Some(running) => !running.is_overdue && (running.is_needed || self.is_needed),
            None => self.is_needed,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    slots: BTreeMap<Key, Slot>,
    runs: u64,
    pub pace: Pace,
    pub has_no_polls: bool,
}

impl Schedule {
    /// Adds the key if it is new.
    pub fn keep(&mut self, key: &Key, lane: Lane, poll: Poll) {
        if let Some(slot) = self.slots.get_mut(key) {
            slot.poll = poll;
            return;
        }
        let slot = Slot {
            lane,
            poll,
            due: None,
            burst_since: None,
            is_needed: false,
            is_unfinished: false,
            running: None,
            finished: None,
            cost: Duration::ZERO,
            streak: 0,
        };
        self.slots.insert(key.clone(), slot);
    }

    pub fn remove(&mut self, key: &Key) {
        self.slots.remove(key);
    }

    /// A key that is not kept has nothing to do.
    pub fn want(&mut self, key: &Key, urgency: Urgency, now: Instant) {
        let Some(slot) = self.slots.get_mut(key) else { return };
        let due = match urgency {
            Urgency::Needed | Urgency::Unfinished => now,
            Urgency::Lazy => slot.rested((slot.cost * 20).max(LIVE_POLL), now),
            Urgency::After(wait) => now + wait,
            Urgency::Burst | Urgency::AfterRemovals => {
                let (quiet, limit) = if urgency == Urgency::Burst { BURST } else { REMOVALS };
                // Each further event of a burst puts the read off, up to the limit.
                if slot.burst_since.is_some() && !slot.is_needed {
                    slot.due = None;
                }
                (now + quiet).min(*slot.burst_since.get_or_insert(now) + limit)
            }
        };
        slot.is_needed |= matches!(urgency, Urgency::Needed | Urgency::Unfinished);
        slot.is_unfinished |= urgency == Urgency::Unfinished;
        slot.due = Some(slot.due.map_or(due, |earlier| earlier.min(due)));
    }

    /// Wants the key at once, and discards the result of any run that began before now.
    pub fn restart(&mut self, key: &Key, now: Instant) {
        if let Some(slot) = self.slots.get_mut(key) {
            slot.streak = 0;
            if let Some(running) = &mut slot.running {
                running.is_disowned = true;
            }
        }
        self.want(key, Urgency::Unfinished, now);
    }

    pub fn is_wanted(&self, key: &Key) -> bool {
        self.slots.get(key).is_some_and(|slot| slot.due.is_some())
    }

    pub fn is_awaited(&self, key: &Key) -> bool {
        self.slots.get(key).is_some_and(Slot::is_awaited)
    }

    pub fn awaited(&self) -> impl Iterator<Item = &Key> {
        self.slots.iter().filter(|(_, slot)| slot.is_awaited()).map(|(key, _)| key)
    }

    /// Starts what is due and has room in its lane. Without `polls`, only what is needed.
    pub fn start(&mut self, now: Instant, polls: bool, first: impl Fn(&Key) -> bool) -> Vec<Run> {
        let mut due: Vec<_> = self.due_times(polls).filter(|(.., due)| *due <= now).collect();
        due.sort_by_key(|(key, slot, due)| (slot.lane, !first(key), *due));
        let is_busy = |slot: &Slot| {
            slot.running.as_ref().is_some_and(|running| now < running.since + STALLED)
        };
        let mut busy: Vec<_> = (self.slots.iter().filter(|(_, slot)| is_busy(slot)))
            .map(|(key, slot)| (slot.lane, key.about.repo()))
            .collect();
        let (mut chosen, mut is_git_waiting) = (Vec::new(), false);
        for (key, slot, _) in due {
            let place = (slot.lane, key.about.repo());
            let in_lane = busy.iter().filter(|(lane, _)| *lane == slot.lane).count();
            let has_room = match slot.lane {
                Lane::Own => true,
                Lane::Queries => in_lane < 3,
                Lane::Git => {
                    in_lane < GIT_WORKERS
                        && busy.iter().filter(|other| **other == place).count()
                            < GIT_WORKERS_PER_REPO
                }
                Lane::Verdicts => in_lane < 2 && !is_git_waiting,
                Lane::Network => in_lane < 1,
            };
            is_git_waiting |= !has_room && slot.lane == Lane::Git;
            if has_room {
                busy.push(place);
                chosen.push(key.clone());
            }
        }
        chosen.into_iter().filter_map(|key| self.begin(key, now)).collect()
    }

    fn begin(&mut self, key: Key, now: Instant) -> Option<Run> {
        let slot = self.slots.get_mut(&key)?;
        self.runs += 1;
        let cooling = slot.cost * (LONGEST_REST + 1);
        let is_warm = slot.finished.is_some_and(|finished| now <= finished + cooling);
        slot.streak = if is_warm && !slot.is_unfinished { slot.streak + 1 } else { 0 };
        slot.running = Some(Running {
            number: self.runs,
            since: now,
            is_needed: slot.is_needed,
            is_overdue: false,
            is_disowned: false,
        });
        (slot.due, slot.burst_since) = (None, None);
        (slot.is_needed, slot.is_unfinished) = (false, false);
        Some(Run { key, number: self.runs })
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
        !running.is_disowned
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
        self.due_times(polls).map(|(.., due)| due).chain(limits).filter(|at| *at > now).min()
    }

    fn due_times(&self, polls: bool) -> impl Iterator<Item = (&Key, &Slot, Instant)> {
        let mut rounds = BTreeMap::<_, Duration>::new();
        for slot in self.slots.values().filter(|_| polls) {
            if let Some(budget) = slot.budget() {
                *rounds.entry(budget).or_default() += slot.cost;
            }
        }
        for ((budget, _), round) in &mut rounds {
            *round = round.div_f64(budget.share() * self.pace.factor()).max(MIN_POLL);
        }
        let idle = self
            .slots
            .iter()
            .filter(move |(_, slot)| slot.running.is_none() && (polls || slot.is_needed));
        idle.filter_map(move |(key, slot)| {
            let interval = match slot.poll {
                _ if self.has_no_polls => None,
                Poll::Never => None,
                Poll::EverySecond => Some(LIVE_POLL),
                Poll::Within(_) => slot.budget().and_then(|budget| rounds.get(&budget)).copied(),
            };
            let poll = slot.finished.zip(interval).map(|(finished, interval)| finished + interval);
            let rests = polls && !slot.is_unfinished;
            let rest = slot.cost * if rests { slot.streak.min(LONGEST_REST) } else { 0 };
            let asked = slot.due.map(|due| slot.rested(rest, due));
            Some((key, slot, asked.into_iter().chain(poll).min()?))
        })
    }
}

impl Budget {
    /// Of one core, at the normal pace.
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
            schedule.keep(&key, Lane::Git, Poll::Within(Budget::Unwatched));
            schedule.want(&key, Urgency::Needed, now);
        }
        (schedule, now)
    }

    fn start(schedule: &mut Schedule, now: Instant) -> Vec<Run> {
        schedule.start(now, true, |_| false)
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
    fn dead_drives_neither_hold_the_lane_nor_the_first_snapshot() {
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
                (now, runs) = (now + cost, runs + 1);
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
            now = if runs.is_empty() { schedule.next_deadline(now, true).unwrap() } else { now };
        }
        assert!((3_400..=3_700).contains(&small_runs), "{small_runs} runs of 4 ms");
        assert!((12..=18).contains(&large_runs), "{large_runs} runs of 1 s");
    }
}
