//! The query for a task's changed files and their lines.

use std::sync::Arc;

use super::edited::name_editors;
use super::task_source::TaskSource;
use crate::Error;
use crate::agents::{EditReader, EditUndoer};
use crate::derive::PlacedWork;
use crate::error::{JobError, JobResult};
use crate::git::changes::{
    FilesMemo, FilesRequest, Notes, ReadFiles, read_changed_files, read_task_commits,
};
use crate::git::read_task_times;
use crate::git::stacks::StackMemo;
use crate::model::{
    ChangedFile, Changes, Comment, MutedFlags, Revision, Scope, Start, TaskCommit, TaskId, TaskKey,
    WorktreeId,
};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;
use crate::monitor::task_log::{LocalSession, TaskEdits, read_task_log};

const MAX_DIFF_BYTES: usize = 64 << 20;
/// How many of a worktree's sessions are searched for the turn in which a file was written.
const MAX_LOCAL_SESSIONS: usize = 20;

/// Which of a task's changes to read, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangesRequest {
    task: TaskId,
    showing: FilesRequest,
    wants_authors: bool,
}

impl ChangesRequest {
    /// A request for every file. Files come with their lines until those take 64 MiB.
    pub fn new(task: TaskId, scope: Scope) -> Self {
        let wants_authors = matches!(scope, Scope::Authored(_));
        let showing = FilesRequest {
            scope,
            ignores_whitespace: false,
            only: None,
            max_diff_bytes: MAX_DIFF_BYTES,
            wants_previews: false,
        };
        Self { task, showing, wants_authors }
    }

    /// Makes the query also read the agents' logs for the authors of the lines. The first answer
    /// may lack the authors, so that the lines are not held up.
    pub fn with_authors(mut self) -> Self {
        self.wants_authors = true;
        self
    }

    /// Also renders Markdown and sums up lock files. With [`Self::only`], it decodes an image too.
    pub fn with_previews(mut self) -> Self {
        self.showing.wants_previews = true;
        self
    }

    pub fn ignoring_whitespace(mut self, ignores: bool) -> Self {
        self.showing.ignores_whitespace = ignores;
        self
    }

    /// Limits the request to one file, so that other files do not use up the memory budget for its
    /// lines.
    pub fn only(mut self, file: &ChangedFile) -> Self {
        self.showing.only = Some([file.path.clone()].into());
        self
    }

    pub fn without_lines(mut self) -> Self {
        self.showing.max_diff_bytes = 0;
        self
    }

    pub fn with_every_line(mut self) -> Self {
        self.showing.max_diff_bytes = usize::MAX;
        self
    }
}

impl Query<Arc<Changes>> {
    /// Asks for a task's changes. An answer that equals the one before is the same `Arc`.
    pub fn changes(request: ChangesRequest) -> Self {
        Self::new(request)
    }
}

/// Everything that the answer about a task's changes depends on.
#[derive(Clone, PartialEq)]
pub(in crate::monitor) struct Input {
    source: TaskSource,
    key: TaskKey,
    comments: Option<Arc<[Comment]>>,
    /// What the sessions have done in the worktree. None until the logs have been read.
    work: Option<Arc<[Arc<PlacedWork>]>>,
    local_sessions: Vec<LocalSession>,
    muted_flags: MutedFlags,
    revision: Revision,
}

/// The caches that the changes query keeps between answers, and its last answer.
#[derive(Default)]
pub(in crate::monitor) struct Memory {
    stacks: StackMemo,
    files: FilesMemo,
    edits: EditReader,
    undoer: EditUndoer,
    commits: Option<(Start, Vec<TaskCommit>)>,
    last: Option<Arc<Changes>>,
}

impl QuerySpec for ChangesRequest {
    type Input = Result<Input, Error>;
    type Memory = Memory;
    type Answer = Arc<Changes>;

    fn input(&self, known: &JobFacts) -> Option<Self::Input> {
        let facts = known.facts;
        let source = match TaskSource::of(&self.task, known)? {
            Ok(source) => source,
            Err(error) => return Some(Err(error)),
        };
        let worktree = self.task.worktree();
        let work = facts
            .work
            .as_ref()
            .map(|all| worktree.and_then(|id| all.get(id)).cloned().unwrap_or_default());
        if work.is_none() && matches!(self.showing.scope, Scope::Authored(_)) {
            return None;
        }
        Some(Ok(Input {
            source,
            key: facts.task_key(&self.task)?,
            comments: facts.comments(&self.task).cloned(),
            work,
            local_sessions: worktree
                .filter(|_| self.wants_authors)
                .map(|id| local_sessions(id, known))
                .unwrap_or_default(),
            muted_flags: facts.registration(self.task.repo())?.muted_flags.clone(),
            revision: facts.user.revision,
        }))
    }

    fn answer(
        &self,
        input: &Self::Input,
        memory: &mut Memory,
        run: &RunContext,
    ) -> Result<Arc<Changes>, Error> {
        let changes = self.read(input.as_ref().map_err(Error::clone)?, memory, run);
        let mut changes = changes.map_err(|JobError(cause)| Error::Refused(cause))?;
        if let Some(last) = &memory.last {
            changes.share_with(last);
            if changes == **last {
                return Ok(last.clone());
            }
        }
        Ok(memory.last.insert(Arc::new(changes)).clone())
    }

    fn is_unfinished(changes: &Arc<Changes>) -> bool {
        changes.awaits_authors
    }
}

/// The latest sessions that belong to a worktree.
fn local_sessions(worktree: &WorktreeId, known: &JobFacts) -> Vec<LocalSession> {
    let mut sessions: Vec<_> = known
        .snapshot
        .sessions
        .iter()
        .filter(|it| it.worktree.as_ref() == Some(worktree))
        .collect();
    if sessions.len() > MAX_LOCAL_SESSIONS {
        sessions.select_nth_unstable_by_key(MAX_LOCAL_SESSIONS, |it| {
            std::cmp::Reverse(it.details.last_activity_at)
        });
        sessions.truncate(MAX_LOCAL_SESSIONS);
        sessions.sort_by_key(|session| &session.id);
    }
    let local = sessions.into_iter().filter_map(|session| {
        Some(LocalSession {
            evidence: known.evidence(&session.id)?.clone(),
            is_at_work: session.is_at_work(),
        })
    });
    local.collect()
}

impl ChangesRequest {
    fn read(&self, input: &Input, memory: &mut Memory, run: &RunContext) -> JobResult<Changes> {
        let source = input.source.read(&mut memory.stacks, run)?;
        let comments = input.comments.as_deref().unwrap_or_default();
        let work = input.work.as_deref().unwrap_or_default();
        let has_sessions = !work.is_empty() || !input.local_sessions.is_empty();
        let times = source.worktree.as_ref().filter(|_| has_sessions).map(|(checkout, _)| {
            read_task_times(
                &source.location,
                checkout,
                &input.source.stacks.refs,
                source.start.commit.as_ref(),
            )
        });
        let times = times.transpose()?;

        let can_wait = memory.last.is_none() && !matches!(self.showing.scope, Scope::Authored(_));
        let has_logs = self.wants_authors && input.work.is_some();
        let awaits_authors =
            has_logs && has_sessions && can_wait && self.showing.max_diff_bytes > 0;
        let (log, log_errors) = match times.as_ref().filter(|_| has_logs && !awaits_authors) {
            Some(times) => {
                read_task_log(work, &input.local_sessions, times, &mut memory.edits, &run.interrupt)
            }
            None => Default::default(),
        };
        let is_needed = has_sessions || matches!(self.showing.scope, Scope::Authored(_));
        let log = Some(&log).filter(|_| has_logs && is_needed && !awaits_authors);
        let ReadFiles { start, mut files, order, flags, turns, comments } = read_changed_files(
            &source,
            &self.showing,
            Notes { comments, muted_flags: &input.muted_flags },
            log,
            &TaskEdits::new(work, &mut memory.undoer, &run.interrupt),
            &mut memory.files,
            &run.interrupt,
        )?;
        if let Some(times) = &times {
            name_editors(work, times, &mut files);
        }
        let commits = match memory.commits.take().filter(|(start, _)| *start == source.start) {
            Some((_, commits)) => commits,
            None => {
                let (location, bases) = (&source.location, input.source.other_bases());
                read_task_commits(location, &source.start, &bases, &run.interrupt)?
            }
        };
        memory.commits = Some((source.start.clone(), commits.clone()));
        Ok(Changes {
            task: self.task.clone(),
            scope: self.showing.scope.clone(),
            start,
            start_ref: source.start.with.filter(|_| {
                matches!(self.showing.scope, Scope::All | Scope::SinceSeen | Scope::Authored(_))
            }),
            files,
            order,
            flags,
            turns: turns.or((has_logs && !is_needed).then(Vec::new)),
            log_errors,
            awaits_authors,
            commits,
            comments,
            revision: input.revision,
            key: input.key.clone(),
        })
    }
}
