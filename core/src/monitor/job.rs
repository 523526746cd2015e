//! The [`Job`] trait, and the types that describe when and how a job runs. Each kind of job is one
//! file under `jobs/`.
//!
//! No job names the jobs that follow from it. When facts change, the planner works out the inputs
//! of the jobs nearby, and runs those whose input differs.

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

/// How long one run of a long read goes on before it returns what it has, so that progress shows
/// and other jobs get a turn.
const SLICE: Duration = Duration::from_millis(200);

/// A read that the monitor repeats whenever its input changes or its poll comes due.
pub(super) trait Job: Send + Sync + 'static {
    /// Everything that the result depends on, other than the disk.
    type Input: Clone + PartialEq + Send;
    /// The state that one run leaves for the next, such as a cache.
    type Memory: Default + Send;
    type Output: Send;

    const CLASS: JobClass;
    const ON_ERROR: OnError;
    /// Whether a snapshot waits a moment for this job, because a row would show "reading" without
    /// it.
    const HOLDS_SNAPSHOT: bool = false;

    fn about(&self) -> About;

    /// The job's input for these facts, or None while it has nothing to read.
    fn input(&self, known: &JobFacts) -> Option<Self::Input>;

    fn poll(&self, _known: &JobFacts) -> Poll {
        Poll::Never
    }

    /// Removes an earlier result when the input changes, for a result that would then be
    /// misleading.
    fn invalidate(&self, _facts: &mut Facts) {}

    /// Does the reading, on a worker thread.
    fn read(
        &self,
        input: &Self::Input,
        memory: &mut Self::Memory,
        run: &RunContext,
    ) -> JobResult<Self::Output>;

    /// Stores the result in the facts, on the planner's thread.
    fn apply(&self, outcome: JobResult<Self::Output>, context: &mut ApplyContext);

    fn key(&self) -> Key {
        Key { about: self.about(), name: std::any::type_name::<Self>() }
    }
}

/// How a job's error reaches the user. An error must never look like an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OnError {
    /// The job stores the error in its own result.
    InResult,
    /// The error is listed on the job's repository or worktree, prefixed by the given sentence, and
    /// the job is retried.
    Report(&'static str),
}

/// Identifies a job by its subject and its type. Only one run of a key is in flight at a time, so
/// results arrive in order.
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

/// What a job reads about, such as one repository or one worktree. `Query` must stay the last
/// variant, because the planner relies on queries sorting last.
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

/// A group of jobs with a limit on how many run at once. Jobs compete only within their class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum JobClass {
    /// The class with no limit on how many jobs run at once. It has one job for each agent, and the
    /// jobs that span all repositories, such as the watcher's.
    Own,
    Queries,
    Git,
    /// The class for merges, diffs and other slow Git work. Its jobs do not start while a job of
    /// the Git class is waiting.
    Verdicts,
    Network,
}

/// How often a job runs when nothing requests it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Poll {
    #[default]
    Never,
    EverySecond,
    /// The job runs as often as possible while all the jobs of this budget together stay within the
    /// budget's share of one core.
    Within(Budget),
}

/// A share of the processor that a group of polls may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Budget {
    Metadata,
    /// The budget for polling a watched worktree, in case the watcher misses a change.
    Watched,
    Unwatched,
    /// The budget for polling the status of an unwatched worktree that the user has selected or an
    /// agent is working in.
    Busy,
}

/// How soon a requested run should start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Urgency {
    /// Run as soon as possible. A scan is not complete until this run has finished.
    Needed,
    /// Run at once, to continue a long read that returned early.
    Unfinished,
    /// Run once the file events have paused.
    Burst,
    /// Run once file deletions have paused. On Windows, reading a folder can block its deletion.
    AfterRemovals,
    /// Run after a pause that is many times as long as a run of the job takes.
    Lazy,
    After(Duration),
}

/// The data from which a job's input is made.
pub(super) struct JobFacts<'a> {
    pub facts: &'a Facts,
    /// The latest snapshot, which may be older than the facts.
    pub snapshot: &'a Snapshot,
}

/// What a run is told about why it was started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Hints {
    /// Paths that the watcher saw change.
    pub paths: BTreeSet<PathBuf>,
    /// Whether changes may have been missed, so that the job must not trust its caches.
    pub is_thorough: bool,
}

impl Hints {
    pub const THOROUGH: Self = Self { paths: BTreeSet::new(), is_thorough: true };

    pub fn add(&mut self, more: Self) {
        self.paths.extend(more.paths);
        self.is_thorough |= more.is_thorough;
    }
}

/// What a job can use while it runs on a worker thread.
pub(super) struct RunContext {
    pub data_dir: Arc<PathBuf>,
    pub watch_events: Arc<ChangeSet>,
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

/// What a job can change when its result is stored.
pub(super) struct ApplyContext<'a> {
    pub facts: &'a mut Facts,
    pub health: &'a mut Health,
    pub now: Timestamp,
    /// Whether the job was requested again while it ran, so that this result may be out of date.
    pub is_superseded: bool,
    pub has_changed: bool,
    /// Subjects besides the job's own whose facts it has changed.
    pub also_changed: Vec<About>,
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

/// Stores the value if it differs, and returns whether it did. An equal value leaves the old one in
/// place, so that later comparisons can go by pointer.
pub(super) fn set_if_changed<T: PartialEq>(slot: &mut T, value: T) -> bool {
    let differs = *slot != value;
    if differs {
        *slot = value;
    }
    differs
}
