//! What each event from outside asks to be read.

use super::{HOLD, Now, Planner};
use crate::model::{RemovalVerdict, WorktreeId};
use crate::monitor::Request;
use crate::monitor::job::{About, Hints, Job, Key, Urgency};
use crate::monitor::jobs::{Files, Holdings, Refs, Sessions, Watches};
use crate::monitor::message::{Asked, Event};
use crate::monitor::watch::Touch;

impl Planner {
    pub fn step(&mut self, event: Event, now: Now) {
        match event {
            Event::User(user) => self.adopt(user),
            Event::StoreError(error) => {
                self.is_dirty |= error != self.facts.store_error;
                self.facts.store_error = error;
            }
            Event::Finished(run, filing) => {
                if self.roster.schedule.finish(&run, now.mono) {
                    self.file(&run.key, filing, now);
                }
            }
            Event::Unstarted(run, cause) => {
                if let Some(filing) = self.roster.fail(&run.key, &cause) {
                    self.step(Event::Finished(run, filing), now);
                }
            }
            Event::Touched(touches) => {
                for touch in touches {
                    self.touched(touch, now);
                }
            }
            Event::Request(request) => self.requested(request, now),
            Event::Asked(Asked { assignment, rereads }) => {
                for key in &rereads {
                    self.roster.restart(key, now.mono);
                }
                self.questions.insert(assignment.key().about, rereads);
                self.roster.add(assignment);
            }
            Event::Withdrawn(number) => {
                self.questions.remove(&About::Question(number));
                self.roster.dismiss(|about| *about == About::Question(number));
            }
        }
    }

    fn touched(&mut self, touch: Touch, now: Now) {
        match touch {
            Touch::Refs(id) => self.want(&Refs(id).key(), Urgency::Burst, now),
            Touch::Holdings(id) => self.want(&Holdings(id).key(), Urgency::Burst, now),
            Touch::Files(id) => self.stir(id, Urgency::Burst, now),
            Touch::Removals(id) => self.stir(id, Urgency::AfterRemovals, now),
            Touch::Watches => self.want(&Watches.key(), Urgency::Burst, now),
            Touch::Log(provider, path) => {
                let hints = Hints { paths: [path].into(), is_thorough: false };
                self.roster.want(&Sessions(provider).key(), Urgency::Burst, hints, now.mono);
            }
            Touch::Everything => {
                for provider in self.facts.roots.keys() {
                    self.roster.want(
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
                for key in self.roster.keys() {
                    self.roster.restart(&key, now.mono);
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
            worktree.is_stirred = true;
        }
        self.want(&Files(id).key(), urgency, now);
    }

    fn reread_git(&mut self, urgency: Urgency, now: Now) {
        let refs = self.facts.repositories.keys().map(|id| Refs(*id).key());
        let files = self.facts.checkouts().map(|checkout| Files(checkout.id.clone()).key());
        for key in refs.chain(files) {
            self.roster.want(&key, urgency, Hints::default(), now.mono);
        }
    }

    pub(super) fn want(&mut self, key: &Key, urgency: Urgency, now: Now) {
        self.roster.want(key, urgency, Hints::default(), now.mono);
    }
}
