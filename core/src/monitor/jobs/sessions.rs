//! The job that reads whatever was added to one agent's logs, and the live files in which its
//! running processes report their status.

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::agents::{Reader, Reading, ScanRequest, Scope};
use crate::error::{JobError, JobResult};
use crate::model::{Pace, Provider};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, Poll, RunContext, Urgency,
    set_if_changed,
};
use crate::monitor::schedule::MIN_POLL;

/// How much each known log adds to the time between two listings of an agent's folders, at the
/// normal pace.
const LISTING_PER_LOG: Duration = Duration::from_millis(10);
/// The longest that one [`Slice`] of a long scan goes on reading, however large its overhead was.
const MAX_READING: Duration = Duration::from_secs(2);

/// Scans the sessions of one agent.
pub(in crate::monitor) struct Sessions(pub Provider);

/// What one scan leaves for the next.
#[derive(Default)]
pub(in crate::monitor) struct Memory {
    reader: Option<Reader>,
    /// The folders that were last listed, and when.
    listed: Option<(Vec<PathBuf>, Instant)>,
    logs: usize,
    /// When the previous scan stopped reading, if it left some logs for the next scan.
    paused_at: Option<Instant>,
}

impl Job for Sessions {
    type Input = (Vec<PathBuf>, Pace);
    type Memory = Memory;
    type Output = Reading;

    const CLASS: JobClass = JobClass::Own;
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
        let slice = Slice::after(memory.paused_at.unwrap_or(run.started));
        let reading = reader.scan(&request, &|| slice.has_read_enough() && run.is_out_of_time());
        memory.logs = reading.health.logs;
        memory.paused_at = reading.progress.map(|_| slice.asked_at.get());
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

/// The timer for one slice of a long scan, meaning one run of the job. It lets the slice read for
/// twice as long as the overhead before it took.
///
/// The overhead, such as sorting the logs and publishing a snapshot, grows with the number of logs.
/// On a busy machine it can take up a whole slice of fixed length, which would leave time for only
/// one log in each.
struct Slice {
    overhead_since: Instant,
    /// When the reader first asked whether to stop, which it does soon after it starts to read.
    reading_since: OnceCell<Instant>,
    /// When the log reader last asked whether to stop.
    asked_at: Cell<Instant>,
}

impl Slice {
    fn after(overhead_since: Instant) -> Self {
        Self { overhead_since, reading_since: OnceCell::new(), asked_at: Cell::new(overhead_since) }
    }

    fn has_read_enough(&self) -> bool {
        let now = Instant::now();
        self.asked_at.set(now);
        let reading_since = *self.reading_since.get_or_init(|| now);
        let overhead = reading_since - self.overhead_since;
        now - reading_since >= (2 * overhead).min(MAX_READING)
    }
}
