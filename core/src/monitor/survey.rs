//! One pass over every source with no watcher, for the subcommands.

use std::sync::Arc;

use super::driver::Driver;
use super::{Config, Depth, Question, upkeep};
use crate::model::{Activity, Health, Location, Snapshot};
use crate::store::UserData;
use crate::{Error, Store};

/// A scan that has settled, and can still be asked questions.
#[non_exhaustive]
pub struct Survey {
    driver: Driver,
    questions: u64,
}

impl Survey {
    pub fn take(config: &Config, depth: Depth) -> Result<Self, Error> {
        Self::of(config, depth, None)
    }

    /// Reads the sessions and one repository in full, and leaves the other repositories out.
    pub fn of_repository(config: &Config, location: &Location) -> Result<Self, Error> {
        Self::of(config, Depth::Everything, Some(location))
    }

    fn of(config: &Config, depth: Depth, only: Option<&Location>) -> Result<Self, Error> {
        let mut store = Store::open(config.data_dir())?;
        let user_data = |store: &mut Store| -> Result<UserData, Error> {
            let mut user = store.user_data()?;
            user.repositories
                .retain(|repo| only.is_none_or(|only| repo.location.is_same_clone(only)));
            Ok(user)
        };
        let mut driver = Driver::new(&config.clone().polling_only(), depth, user_data(&mut store)?);
        driver.run_until(|planner| planner.latest().is_settled.then_some(()));
        if let Some(mut upkeep) = driver.planner.upkeep() {
            // It would forget the items of the repositories that were left out.
            upkeep.first_seen.take_if(|_| only.is_some());
            let is_reshelved = !upkeep.reshelvings.is_empty();
            upkeep::apply(upkeep, &mut store, config.data_dir());
            // A task may have gained the notes and marks of a second notebook.
            if is_reshelved {
                driver.step(super::Event::User(user_data(&mut store)?));
                driver.run_until(|planner| planner.is_at_rest().then_some(()));
            }
        }
        Ok(Self { driver, questions: 0 })
    }

    pub fn snapshot(&self) -> &Arc<Snapshot> {
        self.driver.planner.latest()
    }

    pub fn activity(&self) -> &Arc<Activity> {
        &self.driver.planner.activity
    }

    pub fn health(&self) -> &Health {
        &self.driver.planner.health
    }

    /// Waits for the first whole answer. The survey must be deep enough for the question.
    pub fn ask<A: Send + 'static>(&mut self, question: Question<A>) -> Result<A, Error> {
        self.questions += 1;
        let is_unfinished = question.is_unfinished;
        let (mut asked, inquiry) =
            question.pose(self.questions, Arc::new(|| {}), self.driver.messages());
        // Everything has only just been read.
        asked.rereads.clear();
        self.driver.step(super::Event::Asked(asked));
        let answer = self
            .driver
            .run_until(|_| inquiry.take().filter(|it| !it.as_ref().is_ok_and(is_unfinished)));
        answer.unwrap_or_else(|| Err(Error::Refused("what was read cannot answer that".into())))
    }
}

/// Reads everything once, with no watcher.
pub fn scan(config: &Config, depth: Depth) -> Result<(Snapshot, Health), Error> {
    let survey = Survey::take(config, depth)?;
    Ok((Snapshot::clone(survey.snapshot()), survey.health().clone()))
}
