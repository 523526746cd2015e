//! Reads one agent's live files and whatever was added to its logs.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::agents::{Reader, Reading, ScanRequest, Scope};
use crate::error::{JobError, JobResult};
use crate::model::{Pace, Provider};
use crate::monitor::job::{
    About, ApplyContext, Job, JobFacts, Lane, OnError, Poll, RunContext, Urgency, set_if_changed,
};
use crate::monitor::schedule::MIN_POLL;

/// Listing an agent's folders is polled at this much per log, at the normal pace.
const LISTING_PER_LOG: Duration = Duration::from_millis(10);

pub(in crate::monitor) struct Sessions(pub Provider);

#[derive(Default)]
pub(in crate::monitor) struct Memory {
    reader: Option<Reader>,
    listed: Option<(Vec<PathBuf>, Instant)>,
    logs: usize,
}

impl Job for Sessions {
    type Input = (Vec<PathBuf>, Pace);
    type Memory = Memory;
    type Output = Reading;

    const LANE: Lane = Lane::Own;
    const ON_ERROR: OnError = OnError::InResult;

    fn about(&self) -> About {
        About::Agent(self.0)
    }

    fn input(&self, known: &JobFacts) -> Option<Self::Input> {
        Some((known.facts.roots.get(&self.0)?.clone(), known.facts.user.settings.pace))
    }

    fn poll(&self, _: &JobFacts) -> Poll {
        Poll::EverySecond
    }

    fn read(
        &self,
        (roots, pace): &Self::Input,
        memory: &mut Memory,
        run: &RunContext,
    ) -> JobResult<Reading> {
        let interval = LISTING_PER_LOG.mul_f64(memory.logs as f64 / pace.factor()).max(MIN_POLL);
        let is_listed = (memory.listed.as_ref())
            .is_some_and(|(listed, at)| listed == roots && run.started < *at + interval);
        let lists_folders = run.hints.is_thorough || !is_listed;
        if lists_folders {
            memory.listed = Some((roots.clone(), run.started));
        }
        let scope = Scope { lists_folders, hints: run.hints.paths.clone() };
        let request = ScanRequest { roots: roots.clone(), scope, now: run.now };
        let reader = memory.reader.get_or_insert_with(|| Reader::new(self.0, &run.data_dir));
        let reading = reader.scan(&request, &|| run.is_out_of_time());
        memory.logs = reading.health.logs;
        Ok(reading)
    }

    fn apply(&self, outcome: JobResult<Reading>, context: &mut ApplyContext) {
        let reading = match outcome {
            Ok(mut reading) => {
                if reading.progress.is_some() {
                    context.want(self, Urgency::Unfinished);
                }
                context.health.agents.insert(self.0, std::mem::take(&mut reading.health));
                reading
            }
            Err(JobError(cause)) => Reading {
                errors: vec![format!("{} sessions: {cause}", self.0.name())],
                is_incomplete: true,
                ..context.facts.readings.get(&self.0).cloned().unwrap_or_default()
            },
        };
        context.has_changed = !context.facts.readings.contains_key(&self.0);
        context.has_changed |=
            set_if_changed(context.facts.readings.entry(self.0).or_default(), reading);
    }
}
