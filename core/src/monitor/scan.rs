//! Reads the repositories and the agents' logs once, without watching files, for the subcommands.

use std::sync::Arc;

use super::driver::Driver;
use super::{Config, Depth, Query, store_worker};
use crate::model::{Health, Location, Snapshot};
use crate::store::UserData;
use crate::{Error, Store};

/// One finished read of the repositories and the agents' logs, which holds a snapshot and can
/// answer queries.
pub struct Scan {
    driver: Driver,
    queries: u64,
}

impl Scan {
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
        if let Some(mut maintenance) = driver.planner.maintenance() {
            // Saving these would forget the items of the repositories that were left out.
            maintenance.first_seen.take_if(|_| only.is_some());
            let is_rekeyed = !maintenance.rekeys.is_empty();
            store_worker::maintain(maintenance, &mut store, config.data_dir());
            // Moving a task to a new key may have merged in the notes and marks stored under that
            // key.
            if is_rekeyed {
                driver.step(super::Event::User(user_data(&mut store)?));
                driver.run_until(|planner| planner.is_at_rest().then_some(()));
            }
        }
        Ok(Self { driver, queries: 0 })
    }

    pub fn snapshot(&self) -> &Arc<Snapshot> {
        self.driver.planner.latest()
    }

    pub fn health(&self) -> &Health {
        &self.driver.planner.health
    }

    /// Runs a query and waits for its first complete answer. The scan must have read what the query
    /// needs.
    pub fn ask<A: Send + 'static>(&mut self, query: Query<A>) -> Result<A, Error> {
        self.queries += 1;
        let is_unfinished = query.is_unfinished;
        let (mut asked, subscription) =
            query.subscribe(self.queries, Arc::new(|| {}), self.driver.messages());
        // The scan has just read every source, so nothing needs reading again.
        asked.rereads.clear();
        self.driver.step(super::Event::QueryAdded(asked));
        let answer = self
            .driver
            .run_until(|_| subscription.take().filter(|it| !it.as_ref().is_ok_and(is_unfinished)));
        answer.unwrap_or_else(|| Err(Error::Refused("what was read cannot answer that".into())))
    }
}
