//! What each event from outside asks to be read.

use super::{HOLD, Now, Planner};
use crate::model::{RemovalVerdict, WorktreeId};
use crate::monitor::Request;
use crate::monitor::job::{About, Hints, Job, Key, Urgency};
use crate::monitor::jobs::{AtRisk, Files, Refs, Sessions, Watches};
use crate::monitor::message::{Event, PendingQuery};
use crate::monitor::watch::WatchEvent;

impl Planner {
    pub fn step(&mut self, event: Event, now: Now) {
        match event {
            Event::User(user) => self.adopt(user),
            Event::StoreError(error) => {
                self.is_dirty |= error != self.facts.store_error;
                self.facts.store_error = error;
            }
            Event::Finished(run, completion) => {
                if self.registry.schedule.finish(&run, now.mono) {
                    self.apply(&run.key, completion, now);
                }
            }
            Event::Unstarted(run, cause) => {
                if let Some(completion) = self.registry.fail(&run.key, &cause) {
                    self.step(Event::Finished(run, completion), now);
                }
            }
            Event::Touched(touches) => {
                for touch in touches {
                    self.touched(touch, now);
                }
            }
            Event::Request(request) => self.requested(request, now),
            Event::PendingQuery(PendingQuery { any_job, rereads }) => {
                for key in &rereads {
                    self.registry.restart(key, now.mono);
                }
                self.queries.insert(any_job.key().about, rereads);
                self.registry.add(any_job);
            }
            Event::Withdrawn(number) => {
                self.queries.remove(&About::Query(number));
                self.registry.dismiss(|about| *about == About::Query(number));
            }
        }
    }

    fn touched(&mut self, touch: WatchEvent, now: Now) {
        match touch {
            WatchEvent::Refs(id) => self.want(&Refs(id).key(), Urgency::Burst, now),
            WatchEvent::AtRisk(id) => self.want(&AtRisk(id).key(), Urgency::Burst, now),
            WatchEvent::Files(id) => self.stir(id, Urgency::Burst, now),
            WatchEvent::Removals(id) => self.stir(id, Urgency::AfterRemovals, now),
            WatchEvent::Watches => self.want(&Watches.key(), Urgency::Burst, now),
            WatchEvent::Log(provider, path) => {
                let hints = Hints { paths: [path].into(), is_thorough: false };
                self.registry.want(&Sessions(provider).key(), Urgency::Burst, hints, now.mono);
            }
            WatchEvent::Everything => {
                for provider in self.facts.roots.keys() {
                    self.registry.want(
                        &Sessions(*provider).key(),
                        Urgency::Burst,
                        Hints::THOROUGH,
                        now.mono,
                    );
                }
                self.want(&Watches.key(), Urgency::Burst, now);
                self.reread_git(Urgency::Burst, now);
            }
        }
    }

    fn requested(&mut self, request: Request, now: Now) {
        match request {
            Request::Refresh => self.reread_git(Urgency::Lazy, now),
            Request::Select(id) => {
                if let Some(id) = &id {
                    self.want(&Files(id.clone()).key(), Urgency::Burst, now);
                }
                self.selected = id;
                self.is_dirty = true;
            }
            Request::Rescan => {
                self.facts.forget_verdicts();
                for key in self.registry.keys() {
                    self.registry.restart(&key, now.mono);
                }
                self.outdate(About::Everything);
            }
        }
    }

    /// A verdict that invites deletion is withdrawn unless the reread comes at once.
    fn stir(&mut self, id: WorktreeId, urgency: Urgency, now: Now) {
        let removal =
            self.snapshot.worktree(&id).and_then(|(_, worktree)| worktree.removal.as_ref());
        if removal.is_some_and(|removal| removal.verdict != RemovalVerdict::Keep) {
            self.dirty_at.get_or_insert(now.mono + HOLD);
        }
        if let Some(worktree) = self.facts.worktree_mut(&id) {
            worktree.is_dirty = true;
        }
        self.want(&Files(id).key(), urgency, now);
    }

    fn reread_git(&mut self, urgency: Urgency, now: Now) {
        let refs = self.facts.repositories.keys().map(|id| Refs(*id).key());
        let files = self.facts.checkouts().map(|checkout| Files(checkout.id.clone()).key());
        for key in refs.chain(files) {
            self.registry.want(&key, urgency, Hints::default(), now.mono);
        }
    }

    pub(super) fn want(&mut self, key: &Key, urgency: Urgency, now: Now) {
        self.registry.want(key, urgency, Hints::default(), now.mono);
    }
}
