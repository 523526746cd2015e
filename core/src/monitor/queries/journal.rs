//! The query for what happened since a given time, from the agents' logs and each repository's
//! reflogs.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use jiff::{SignedDuration, Timestamp};

use super::turn_ends::{TurnEnd, TurnSources};
use crate::Error;
use crate::agents::StoryReader;
use crate::error::{JobError, JobResult};
use crate::git::{GitJournal, JournalRequest, read_journal};
use crate::model::{
    Journal, JournalEntry, JournalKind, Landing, RefName, RepoId, Repository, SessionId, TaskId,
    WorktreeId,
};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;

/// How far in the future an event may be dated and still be listed. Clocks can differ by this much.
const AHEAD: SignedDuration = SignedDuration::from_mins(10);

impl Query<Arc<Journal>> {
    /// Asks for the journal. It is first answered once every source has been read. Landings by a
    /// squash or a rebase come from the verdicts, so a scan needs
    /// [`Depth::Everything`](crate::Depth) for them.
    pub fn journal(since: Timestamp) -> Self {
        Self::new(Since(since))
    }
}

/// The query for the journal of everything that happened since the given time.
struct Since(Timestamp);

/// The repositories, sessions and stored landings that the journal is made from.
#[derive(Clone, PartialEq)]
struct Input {
    /// Each repository's name, with what to read or why nothing can be.
    repositories: Vec<(String, JobResult<JournalRequest>)>,
    turns: TurnSources,
    landings: Arc<Vec<Landing>>,
    sessions_by_id: BTreeMap<SessionId, SessionInfo>,
}

/// The facts about a session that the journal entries of its turns show.
#[derive(Clone, PartialEq)]
struct SessionInfo {
    name: String,
    repository: Option<RepoId>,
    worktree: Option<WorktreeId>,
    /// The branch that the session's log names, which is used when its worktree is gone.
    logged_branch: Option<RefName>,
}

/// The journal query's caches of what it has read from the logs and from Git.
#[derive(Default)]
struct Memory {
    stories: StoryReader,
    /// The last result for each repository, so that a finished turn reads no Git, and a commit
    /// reads only its own repository.
    repositories: BTreeMap<RepoId, (JournalRequest, GitJournal)>,
}

impl QuerySpec for Since {
    type Input = Input;
    type Memory = Memory;
    type Answer = Arc<Journal>;

    fn input(&self, known: &JobFacts) -> Option<Input> {
        let snapshot = known.snapshot;
        if !snapshot.is_settled {
            return None;
        }
        let mut sessions_by_id = BTreeMap::new();
        for session in &snapshot.sessions {
            if session.details.last_activity_at.is_some_and(|at| at >= self.0) {
                let worktree = session.worktree.clone();
                let former = || snapshot.former_repository(session).map(|repo| repo.id);
                let repository = worktree.as_ref().map(|worktree| worktree.repo).or_else(former);
                let name = session.name().to_owned();
                let logged = session.details.logged_branch.as_ref().filter(|name| *name != "HEAD");
                let logged_branch = logged.map(|name| RefName::local(name));
                sessions_by_id.insert(
                    session.id.clone(),
                    SessionInfo { name, repository, worktree, logged_branch },
                );
            }
        }
        let repositories = snapshot.repositories.iter();
        Some(Input {
            repositories: repositories
                .map(|repo| (repo.name.clone(), self.request(repo)))
                .collect(),
            turns: known.turns_since(self.0),
            landings: known.facts.user.landings.clone(),
            sessions_by_id,
        })
    }

    fn answer(
        &self,
        input: &Input,
        memory: &mut Memory,
        run: &RunContext,
    ) -> Result<Arc<Journal>, Error> {
        let mut journal = Journal { since: self.0, entries: Vec::new(), gaps: Vec::new() };
        for (name, request) in &input.repositories {
            match request.as_ref().map_err(JobError::clone).and_then(|it| memory.of_git(it, run)) {
                Ok(entries) => journal.entries.extend_from_slice(entries),
                Err(JobError(cause)) => journal.gaps.push(format!("{name} is left out. {cause}")),
            }
        }
        input.add_stored_landings(&mut journal);
        for end in input.turns.ended(&mut memory.stories, &mut journal.gaps, run) {
            journal.entries.extend(input.entry_of(end, memory));
        }
        if run.interrupt.load(Ordering::Relaxed) {
            return Err(Error::Refused("reading the journal took too long".into()));
        }
        journal.entries.retain(|entry| entry.at.duration_since(run.now) < AHEAD);
        journal.entries.sort_by_key(|entry| (entry.at, entry.kind));
        Ok(Arc::new(journal))
    }
}

impl Since {
    fn request(&self, repo: &Repository) -> JobResult<JournalRequest> {
        let Some(refs) = repo.refs.ready() else {
            return Err(JobError::new(repo.refs.error().unwrap_or("It is still being read.")));
        };
        Ok(JournalRequest {
            repo: repo.id,
            location: repo.registration.location.clone(),
            refs: refs.clone(),
            checkouts: repo.worktrees.iter().map(|worktree| worktree.checkout.clone()).collect(),
            merges: repo.merges.clone(),
            since: self.0,
            is_narrowed: false,
        })
    }
}

impl Memory {
    fn of_git(&mut self, request: &JournalRequest, run: &RunContext) -> JobResult<&[JournalEntry]> {
        if self.repositories.get(&request.repo).is_none_or(|(last, _)| last != request) {
            let journal = read_journal(request, &run.interrupt)?;
            self.repositories.insert(request.repo, (request.clone(), journal));
        }
        Ok(&self.repositories[&request.repo].1.entries)
    }
}

impl Input {
    /// Adds the stored events of branches whose reflogs are gone. Commits are matched by subject,
    /// since a rebase changes their ids.
    fn add_stored_landings(&self, journal: &mut Journal) {
        let by_id = |it: &JournalEntry| {
            let branch = it.branch.clone().filter(|_| it.kind == JournalKind::Landed);
            (it.repository, it.kind, branch, it.commit.clone())
        };
        let by_subject = |it: &JournalEntry| (it.repository, it.branch.clone(), it.text.clone());
        let mut ids: HashSet<_> = journal.entries.iter().map(by_id).collect();
        let of_deleted = journal.entries.iter().filter(|it| it.task.is_none());
        let subjects: HashSet<_> = of_deleted.map(by_subject).collect();
        let requests = || self.repositories.iter().filter_map(|(_, request)| request.as_ref().ok());
        for landing in self.landings.iter() {
            let Some(request) = requests().find(|request| request.repo == landing.repo) else {
                continue;
            };
            let is_still_there =
                request.refs.branch(&landing.branch).is_some_and(|it| it.tip == landing.tip);
            for entry in landing.entries().filter(|it| !is_still_there && it.at >= journal.since) {
                if !subjects.contains(&by_subject(&entry)) && ids.insert(by_id(&entry)) {
                    journal.entries.push(entry);
                }
            }
        }
    }

    fn entry_of(&self, end: TurnEnd, memory: &Memory) -> Option<JournalEntry> {
        let session_info = self.sessions_by_id.get(&end.session)?;
        let mut requests =
            self.repositories.iter().filter_map(|(_, request)| request.as_ref().ok());
        let request = requests.find(|request| Some(request.repo) == session_info.repository);
        let checkout = request.and_then(|request| {
            request.checkouts.iter().find(|it| Some(&it.id) == session_info.worktree.as_ref())
        });
        let branch = end.branch.or_else(|| {
            let Some(checkout) = checkout else { return session_info.logged_branch.clone() };
            match memory.repositories.get(&checkout.id.repo) {
                Some((_, git)) => git.branch_at(checkout, end.at).cloned(),
                None => checkout.home_branch().cloned(),
            }
        });
        let task = match &branch {
            Some(branch) => request.and_then(|request| request.task_of(branch)),
            None => session_info.worktree.clone().map(TaskId::Worktree),
        };
        let kind = match end.failure {
            Some(_) => JournalKind::SessionError,
            None => JournalKind::TurnFinished,
        };
        Some(JournalEntry {
            repository: session_info.repository,
            branch,
            task,
            session: Some(end.session),
            took: end.started_at.filter(|at| *at <= end.at).map(|at| end.at.duration_since(at)),
            edited_files: end.files,
            failure: end.failure,
            ..JournalEntry::bare(end.at, kind, &session_info.name)
        })
    }
}
