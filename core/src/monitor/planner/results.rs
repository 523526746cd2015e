//! Files each job's result in its slot, and asks for whatever that outdates.

use std::sync::Arc;
use std::time::Duration;

use super::{Depth, Found, HOLD, Key, Now, Planner, Urgency, replaced};
use crate::agents::Reading;
use crate::git::Layout;
use crate::model::*;

const PULLS_INTERVAL: Duration = Duration::from_secs(5 * 60);
const PULLS_FIRST_RETRY: Duration = Duration::from_secs(60);
const PULLS_LONGEST_RETRY: Duration = Duration::from_secs(60 * 60);

impl Planner {
    pub(super) fn record(&mut self, key: &Key, found: Found, now: Now) {
        self.health.checked_at = Some(now.wall);
        match (key, found) {
            (Key::Sessions(provider), Found::Sessions(reading)) => {
                self.record_sessions(*provider, reading, now)
            }
            (Key::Folders, Found::Folders(folders)) => {
                self.is_dirty |= replaced(&mut self.facts.folders, folders)
            }
            (Key::Refs(id), Found::Refs(layout)) => self.record_layout(*id, layout, now),
            (Key::Status(id), Found::Status(status)) => self.record_status(id, status, now),
            (Key::Verdicts(id), Found::Verdicts(verdicts)) => {
                if !verdicts.is_complete {
                    self.schedule.want(key.clone(), Urgency::Needed, now.mono);
                }
                let known = self.facts.repositories.entry(*id).or_default();
                self.is_dirty |= replaced(&mut known.verdicts, Some(Arc::new(verdicts)));
            }
            (Key::Pulls(id), Found::Pulls(pulls)) => self.record_pulls(*id, pulls, now),
            (_, Found::Missing(error)) => self.record_failure(key, error, true, now),
            (_, Found::Failure(error)) => self.record_failure(key, error, false, now),
            _ => {}
        }
    }

    fn record_sessions(&mut self, provider: Provider, mut reading: Reading, now: Now) {
        if reading.progress.is_some() {
            self.schedule.want(Key::Sessions(provider), Urgency::Needed, now.mono);
        }
        self.health.agents.insert(provider, std::mem::take(&mut reading.health));
        if self.facts.readings.get(&provider) == Some(&reading) {
            return;
        }
        let is_new = |folder| !self.facts.folders.contains_key(folder);
        if reading.sessions.iter().flat_map(|session| session.folders()).any(is_new) {
            self.need_soon(Key::Folders, now);
        }
        self.facts.readings.insert(provider, reading);
        self.is_dirty = true;
    }

    fn record_layout(&mut self, id: RepoId, mut layout: Layout, now: Now) {
        self.health.repositories.insert(id, now.wall);
        let known = self.facts.repositories.entry(id).or_default();
        let before = known.layout.ready().cloned().unwrap_or_default();
        if before.refs == layout.refs {
            layout.refs = before.refs.clone();
        }
        let (is_first, layout) = (known.layout.ready().is_none(), Arc::new(layout));
        let has_moved =
            is_first || before.refs != layout.refs || before.checkouts != layout.checkouts;
        (known.layout, known.is_missing, known.read_at) =
            (Fact::Ready(layout.clone()), false, Some(now.wall));
        known.statuses.retain(|id, _| layout.index_stamps.contains_key(id));
        let read_heads: Vec<_> = (layout.checkouts.iter())
            .map(|checkout| Some(known.statuses.get(&checkout.id)?.0.ready()?.head.clone()))
            .collect();
        self.is_dirty |= has_moved;

        let is_listed = |id: &WorktreeId| {
            layout.checkouts.iter().any(|checkout| checkout.id == *id && checkout.is_readable())
        };
        self.schedule.drop_where(|key| matches!(key, Key::Status(worktree) if worktree.repo == id && !is_listed(worktree)));
        for (checkout, read_head) in layout.checkouts.iter().zip(read_heads) {
            if !checkout.is_readable() || self.depth < Depth::Statuses {
                continue;
            }
            let key = Key::Status(checkout.id.clone());
            if !self.schedule.contains(&key) || read_head.is_some_and(|head| head != checkout.head)
            {
                self.need_soon(key, now);
            } else if !before.checkouts.contains(checkout)
                || before.index_stamps.get(&checkout.id) != layout.index_stamps.get(&checkout.id)
            {
                self.schedule.want(key, Urgency::Burst, now.mono);
            }
        }
        let places = |layout: &Layout| {
            layout.checkouts.iter().map(|one| (one.path.clone(), one.missing)).collect::<Vec<_>>()
        };
        if places(&before) != places(&layout) && self.schedule.contains(&Key::Folders) {
            self.schedule.want(Key::Folders, Urgency::Needed, now.mono);
        }
        if self.depth == Depth::Everything {
            if has_moved {
                self.schedule.want(Key::Verdicts(id), Urgency::Needed, now.mono);
            }
            let wants_pulls =
                self.facts.user.repositories.iter().any(|repo| repo.id == id && repo.pull_requests);
            if wants_pulls && !self.schedule.contains(&Key::Pulls(id)) {
                self.schedule.want(Key::Pulls(id), Urgency::Needed, now.mono);
            }
        }
    }

    fn record_status(&mut self, id: &WorktreeId, status: Status, now: Now) {
        let known = self.facts.repositories.entry(id.repo).or_default();
        let listed = known
            .layout
            .ready()
            .and_then(|layout| layout.checkouts.iter().find(|checkout| checkout.id == *id));
        let is_behind = listed.is_some_and(|checkout| checkout.head != status.head);
        let (fact, read_at) = known.statuses.entry(id.clone()).or_default();
        *read_at = now.wall;
        let has_changed = replaced(fact, Fact::Ready(Arc::new(status)));
        self.is_dirty |= has_changed;
        // Whichever of the two is outdated, the new layout will ask for a status again.
        if is_behind && has_changed {
            self.schedule.want(Key::Refs(id.repo), Urgency::Needed, now.mono);
        }
    }

    fn record_pulls(&mut self, id: RepoId, pulls: Fact<Arc<Pulls>>, now: Now) {
        let failures = self.pull_failures.entry(id).or_default();
        *failures = if pulls.error().is_some() { *failures + 1 } else { 0 };
        let wait = match *failures {
            0 => PULLS_INTERVAL,
            count => (PULLS_FIRST_RETRY * 2_u32.pow(count.min(8) - 1)).min(PULLS_LONGEST_RETRY),
        };
        self.schedule.want(Key::Pulls(id), Urgency::After(wait), now.mono);
        self.is_dirty |= replaced(&mut self.facts.repositories.entry(id).or_default().pulls, pulls);
    }

    fn record_failure(&mut self, key: &Key, error: String, is_missing: bool, now: Now) {
        let known = key.repo().map(|id| self.facts.repositories.entry(id).or_default());
        let is_news = match (key, known) {
            (Key::Refs(_), Some(known)) => {
                known.is_missing = is_missing;
                fail(&mut known.layout, &error, known.read_at.unwrap_or(now.wall))
            }
            (Key::Status(id), Some(known)) => {
                let (fact, read_at) = known.statuses.entry(id.clone()).or_default();
                let is_news = fail(fact, &error, *read_at);
                // The worktree may be gone, which only the list can tell.
                if is_news {
                    self.schedule.want(Key::Refs(id.repo), Urgency::Needed, now.mono);
                }
                is_news
            }
            (Key::Pulls(id), Some(known)) => {
                let mut pulls = known.pulls.clone();
                fail(&mut pulls, &error, now.wall);
                return self.record_pulls(*id, pulls, now);
            }
            (Key::Sessions(provider), _) => {
                let reading = self.facts.readings.entry(*provider).or_default();
                reading.is_incomplete = true;
                replaced(
                    &mut reading.errors,
                    vec![format!("{} sessions: {error}", provider.name())],
                )
            }
            _ => true,
        };
        if is_news {
            log::warn!("{key:?}: {error}");
            self.is_dirty = true;
        }
    }

    fn need_soon(&mut self, key: Key, now: Now) {
        self.schedule.want(key, Urgency::Needed, now.mono);
        self.hold_until.get_or_insert(now.mono + HOLD);
    }
}

/// Returns whether the error is new.
fn fail<T>(fact: &mut Fact<T>, error: &str, read_at: jiff::Timestamp) -> bool {
    let is_news = fact.error() != Some(error);
    fact.fail(error.to_owned(), read_at);
    is_news
}
