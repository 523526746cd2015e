//! The query that finds the sessions, tasks and repositories which contain some words. It opens no
//! log.
//!
//! The first answer comes from what is in memory. Later ones add what had to be read from Git.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::edited::EditedFiles;
use crate::Error;
use crate::derive::{OutlineKey, Outlines};
use crate::git::read_outline;
use crate::git::stacks::{StackMemo, StackRequest};
use crate::model::{
    Found, Hit, Owner, RepoId, Repository, SearchField, Session, Snapshot, TaskId, Words,
};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;

impl Query<Found> {
    /// Asks for everything that contains all the words, in any order, letter case and field.
    pub fn search(words: &str) -> Self {
        Self::new(Search(Words::of(words)))
    }
}

/// The search query, which holds the words to find or the reason why they were refused.
struct Search(Result<Words, Error>);

/// The data that a search looks through, and what it needs to read each task's commits from Git.
#[derive(Clone, PartialEq)]
struct Input {
    snapshot: Arc<Snapshot>,
    edited: EditedFiles,
    requests: BTreeMap<RepoId, StackRequest>,
    outlines: Outlines,
}

/// Whether a search has given its first answer, and its memo for each repository.
#[derive(Default)]
struct Memory {
    has_answered: bool,
    stacks: BTreeMap<RepoId, StackMemo>,
}

impl QuerySpec for Search {
    type Input = Input;
    type Memory = Memory;
    type Answer = Found;

    fn input(&self, known: &JobFacts) -> Option<Input> {
        let repositories = known.facts.repositories.keys();
        Some(Input {
            snapshot: Arc::new(known.snapshot.clone()),
            edited: known.edited_files(),
            requests: repositories
                .filter_map(|id| Some((*id, known.facts.stack_request(*id)?)))
                .collect(),
            outlines: known.facts.outlines.clone(),
        })
    }

    fn answer(&self, input: &Input, memory: &mut Memory, run: &RunContext) -> Result<Found, Error> {
        let words = self.0.as_ref().map_err(Error::clone)?;
        if words.is_empty() {
            return Ok(Found { is_complete: true, ..Found::default() });
        }
        let may_read = std::mem::replace(&mut memory.has_answered, true);
        let mut found = Found::default();
        for repo in &input.snapshot.repositories {
            let tasks = tasks(repo);
            let memo = memory.stacks.entry(repo.id).or_default();
            found.is_unfinished |=
                !input.read_stale_outlines(repo, &tasks, may_read.then_some(memo), run);
            found.hits.extend(in_repository(words, repo));
            found.hits.extend(tasks.iter().filter_map(|task| input.in_task(words, repo, task)));
            found.hits.extend(in_former_notes(words, repo));
        }
        let mut sessions: Vec<_> = input.snapshot.sessions.iter().collect();
        sessions.sort_by_key(|session| Reverse(session.details.last_activity_at));
        found.hits.extend(sessions.into_iter().filter_map(|it| input.in_session(words, it)));
        found.hits.sort_by_key(|hit| hit.rank.max(SearchField::Title));
        found.is_complete = !found.is_unfinished && input.snapshot.is_settled;
        Ok(found)
    }

    fn is_unfinished(found: &Found) -> bool {
        found.is_unfinished
    }
}

impl Input {
    /// Reads the commit subjects and changed paths of each task whose cached ones are out of date,
    /// and returns whether all are now current. Without a `memo` it reads nothing.
    fn read_stale_outlines(
        &self,
        repo: &Repository,
        tasks: &[TaskId],
        mut memo: Option<&mut StackMemo>,
        run: &RunContext,
    ) -> bool {
        let Some(request) = self.requests.get(&repo.id) else { return true };
        let listed: BTreeSet<_> = tasks.iter().collect();
        self.outlines.keep_only(|task| task.repo() != repo.id || listed.contains(task));
        let mut has_read = false;
        for task in tasks {
            let Some(outline_key) = outline_key(repo, task) else { continue };
            if self.outlines.get(task, &outline_key).is_some_and(|(_, is_current)| is_current) {
                continue;
            }
            let Some(memo) = memo.as_deref_mut().filter(|_| !has_read || !run.is_out_of_time())
            else {
                return false;
            };
            let Some(task_ref) = repo.task_ref(task) else { continue };
            let outline = read_outline(request, &task_ref, &outline_key.0, memo, &run.interrupt);
            if run.interrupt.load(Ordering::Relaxed) {
                return false;
            }
            // The branch's verdict says why its history cannot be read.
            self.outlines.put(task.clone(), outline_key, outline.unwrap_or_default());
            has_read = true;
        }
        true
    }

    fn in_task(&self, words: &Words, repo: &Repository, task: &TaskId) -> Option<Hit> {
        let (mut tally, task_ref) = (words.tally(), repo.task_ref(task)?);
        let folder = repo.task_worktree(task).map(|worktree| &worktree.checkout.name);
        tally.read(SearchField::Name, task_ref.branch().map(|branch| branch.short()));
        tally.read(SearchField::Name, folder.filter(|name| **name != repo.name));
        let aliases = &repo.registration.branch_aliases;
        tally.read(SearchField::Alias, task_ref.branch().and_then(|branch| aliases.get(branch)));
        tally.read_notes(repo.task_annotation(task)?, repo.comments(task));
        let outline =
            outline_key(repo, task).and_then(|outline_key| self.outlines.get(task, &outline_key));
        let outline = outline.map(|(outline, _)| outline).unwrap_or_default();
        tally.read(SearchField::Commits, &outline.subjects);
        match repo.task_worktree(task).and_then(|worktree| worktree.changes.as_ref()) {
            Some(summary) => tally.read(SearchField::Paths, summary.files.keys()),
            None => tally.read(SearchField::Paths, &outline.paths),
        }
        tally.hit(Owner::Task(task.clone()), Some(repo.id), repo.task_name(task))
    }

    fn in_session(&self, words: &Words, session: &Session) -> Option<Hit> {
        let mut tally = words.tally();
        tally.read(SearchField::Title, [&session.details.title]);
        tally.read_notes(&session.annotation, &[]);
        tally.read(SearchField::Files, self.edited.of(&self.snapshot, &session.id));
        let repository = session.worktree.as_ref().map(|worktree| worktree.repo);
        tally.hit(Owner::Session(session.id.clone()), repository, session.name())
    }
}

fn in_repository(words: &Words, repo: &Repository) -> Option<Hit> {
    let mut tally = words.tally();
    tally.read(SearchField::Name, [&repo.name]);
    tally.read_notes(repo.annotation(), &[]);
    tally.hit(Owner::Repository(repo.id), Some(repo.id), &repo.name)
}

fn in_former_notes(words: &Words, repo: &Repository) -> impl Iterator<Item = Hit> {
    repo.former_notes().iter().filter_map(|former| {
        let mut tally = words.tally();
        tally.read(SearchField::Name, [&former.name]);
        tally.read_notes(&former.annotation, &former.comments);
        tally.hit(Owner::Former(repo.id, former.id), Some(repo.id), &former.name)
    })
}

/// The repository's tasks, those with a worktree first.
fn tasks(repo: &Repository) -> Vec<TaskId> {
    let checked_out = repo.worktrees.iter().map(|it| TaskId::Worktree(it.checkout.id.clone()));
    let local = repo.branches().iter().filter(|branch| branch.name.is_local());
    let remote = repo.refs.last_known().into_iter().flat_map(|refs| refs.remote_only());
    let branches = local.chain(remote).map(|branch| repo.task_of(&branch.name));
    let mut listed = BTreeSet::new();
    let all = checked_out.chain(branches).chain(repo.noted_tasks());
    all.filter(|task| listed.insert(task.clone())).collect()
}

/// The tip and the bases on which a task's searchable commit subjects and changed paths depend.
/// None for a remote branch, and for a task that is known to have no commits of its own.
fn outline_key(repo: &Repository, task: &TaskId) -> Option<OutlineKey> {
    let refs = repo.refs.ready()?;
    let tip = match repo.task_branch(task) {
        Some(branch) => {
            let is_done = repo.merge(branch).is_some_and(|it| !it.state.may_hold_own_work());
            let is_own = branch.name.is_local() && (!is_done || refs.is_base(&branch.name));
            is_own.then_some(&branch.tip)?
        }
        None => repo.task_worktree(task)?.checkout.head.as_ref()?,
    };
    Some((tip.clone(), refs.bases.clone()))
}
