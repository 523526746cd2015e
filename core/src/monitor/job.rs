//! What a kind of job is. Each lives in one file under `jobs/`: its input, its work and its filing.
//!
//! No job names the jobs that follow from it. The planner works out a job's input again when facts
//! near it change, and runs it when that input differs.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::watch::ChangeSet;
use crate::derive::Facts;
use crate::error::JobResult;
use crate::model::{Health, Provider, RepoId, Snapshot, WorktreeId};

/// Long reads return what they have this often, so that progress shows and live work goes first.
const SLICE: Duration = Duration::from_millis(200);

pub(super) trait Job: Send + Sync + 'static {
    /// Everything that the result depends on, other than the disk.
    type Input: Clone + PartialEq + Send;
    /// What one run leaves for the next.
    type Memory: Default + Send;
    type Output: Send;

    const LANE: Lane;
    const ON_ERROR: OnError;
    /// Until it has answered, a row would read "reading", so a snapshot waits a moment for it.
    const HOLDS_SNAPSHOT: bool = false;

    fn about(&self) -> About;

    /// None while there is nothing for it to do.
    fn input(&self, known: &JobFacts) -> Option<Self::Input>;

    fn poll(&self, _known: &JobFacts) -> Poll {
        Poll::Never
    }

    /// Withdraws a result that must not outlive the input that it was read for.
    fn invalidate(&self, _facts: &mut Facts) {}

    /// Runs on a worker thread.
    fn read(
        &self,
        input: &Self::Input,
        memory: &mut Self::Memory,
        run: &RunContext,
    ) -> JobResult<Self::Output>;

    fn apply(&self, outcome: JobResult<Self::Output>, context: &mut ApplyContext);

    fn key(&self) -> Key {
        Key { about: self.about(), name: std::any::type_name::<Self>() }
    }
}

/// How a job's error reaches the user. No error may pass for an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OnError {
    /// The job stores it in its own result.
    InResult,
    /// It is listed on the job's repository or worktree after this sentence, and the job is retried.
    Report(&'static str),
}

/// At most one run per key is in flight, so results cannot overtake each other.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub about: About,
    /// The full name of the job's type.
    name: &'static str,
}

impl Key {
    /// A key that sorts before those of all jobs about the subject.
    pub fn first_of(about: About) -> Self {
        Self { about, name: "" }
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} of {:?}", self.name.rsplit("::").next().unwrap_or_default(), self.about)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum About {
    Everything,
    Agent(Provider),
    Repository(RepoId),
    Worktree(WorktreeId),
    Query(u64),
}

impl About {
    pub fn repo(&self) -> Option<RepoId> {
        match self {
            Self::Repository(id) => Some(*id),
            Self::Worktree(id) => Some(id.repo),
            Self::Everything | Self::Agent(_) | Self::Query(_) => None,
        }
    }
}

/// Jobs compete for workers only within a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lane {
    /// One job each for an agent, the watcher and the sessions' folders. None ever waits.
    Own,
    Queries,
    Git,
    /// Also waits while any Git job does.
    Verdicts,
    Network,
}

/// How a job runs when nothing asks for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Poll {
    #[default]
    Never,
    EverySecond,
    /// As often as a share of one core allows, together with the others on that budget.
    Within(Budget),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Budget {
    Metadata,
    /// Files that a watch covers, in case it misses something.
    Watched,
    Unwatched,
    /// Unwatched files that the user has selected, or that an agent is working on.
    Busy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Urgency {
    /// As soon as it has rested, and nothing is settled without it.
    Needed,
    /// The next slice of a long read: needed, and without a rest.
    Unfinished,
    /// Once file events go quiet.
    Burst,
    /// Once removals go quiet: on Windows, looking into a folder can block its deletion.
    AfterRemovals,
    /// When it has rested for many times its cost.
    Lazy,
    After(Duration),
}

/// What inputs are made from.
pub(super) struct JobFacts<'a> {
    pub facts: &'a Facts,
    /// The latest one, which may be behind the facts.
    pub snapshot: &'a Snapshot,
}

/// Why a job runs, beyond its input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Hints {
    /// Paths that the watcher saw change.
    pub paths: BTreeSet<PathBuf>,
    /// Changes may have gone unannounced, so nothing is to be taken as unchanged.
    pub is_thorough: bool,
}

impl Hints {
    pub const THOROUGH: Self = Self { paths: BTreeSet::new(), is_thorough: true };

    pub fn add(&mut self, more: Self) {
        self.paths.extend(more.paths);
        self.is_thorough |= more.is_thorough;
    }
}

/// What a run has to hand.
pub(super) struct RunContext {
    pub data_dir: Arc<PathBuf>,
    pub touches: Arc<ChangeSet>,
    pub interrupt: Arc<AtomicBool>,
    pub hints: Hints,
    pub now: Timestamp,
    pub started: Instant,
}

impl RunContext {
    pub fn is_out_of_time(&self) -> bool {
        self.started.elapsed() >= SLICE
    }
}

/// Where a result is filed.
pub(super) struct ApplyContext<'a> {
    pub facts: &'a mut Facts,
    pub health: &'a mut Health,
    pub now: Timestamp,
    /// The job was asked for again while it ran.
    pub is_superseded: bool,
    pub has_changed: bool,
    pub wanted: Vec<(Key, Urgency, Hints)>,
}

impl ApplyContext<'_> {
    pub fn want(&mut self, job: &impl Job, urgency: Urgency) {
        self.wanted.push((job.key(), urgency, Hints::default()));
    }

    pub fn want_thorough(&mut self, job: &impl Job, urgency: Urgency) {
        self.wanted.push((job.key(), urgency, Hints::THOROUGH));
    }
}

/// Stores the value and returns whether it differs. An equal one leaves the old in place, so that
/// later comparisons can go by pointer.
pub(super) fn replaced<T: PartialEq>(slot: &mut T, value: T) -> bool {
    let differs = *slot != value;
    if differs {
        *slot = value;
    }
    differs
}
