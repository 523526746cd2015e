//! Finds what has changed since each task was reviewed, and since each session that was active
//! again after its review.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use jiff::Timestamp;

use crate::derive::{Facts, RepoFacts};
use crate::error::{JobError, JobResult};
use crate::git::stacks::StackRequest;
use crate::git::{CurrentWork, ReviewCase, read_since_review};
use crate::model::{Annotation, Checkout, Operation, Refs, RepoId, Reviewee, SinceReview, TaskRef};
use crate::monitor::job::{
    About, ApplyContext, Job, JobClass, JobFacts, OnError, RunContext, set_if_changed,
};

/// The job that compares each reviewed task and session of a repository with its present changes.
pub(super) struct Reviews(pub RepoId);

type Case = (Option<Timestamp>, ReviewCase);

impl Job for Reviews {
    type Input = (StackRequest, BTreeMap<Reviewee, Case>);
    /// The last result for each review, so that an edit in one task does not compare the others
    /// again.
    type Memory = BTreeMap<Reviewee, (Case, SinceReview)>;
    type Output = BTreeMap<Reviewee, SinceReview>;

    const CLASS: JobClass = JobClass::Verdicts;
    const ON_ERROR: OnError =
        OnError::Report("Its reviews cannot be compared with the present changes.");

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Self::Input> {
        let repo = facts.repositories.get(&self.0)?;
        let refs = &repo.layout.ready()?.refs;
        let cases: BTreeMap<_, _> =
            of_tasks(repo, refs).chain(self.of_sessions(facts, repo, refs)).collect();
        // While old results exist it needs an input, so that it can run once more and clear them.
        if cases.is_empty() && repo.reviews.is_empty() {
            return None;
        }
        Some((facts.stack_request(self.0)?, cases))
    }

    fn read(
        &self,
        (request, cases): &Self::Input,
        memory: &mut Self::Memory,
        run: &RunContext,
    ) -> JobResult<Self::Output> {
        memory.retain(|whose, (case, since)| {
            cases.get(whose) == Some(case) && since.drift.is_some() && !run.hints.is_thorough
        });
        for (whose, case) in cases {
            if memory.contains_key(whose) {
                continue;
            }
            let found = read_since_review(request, &case.1, &run.interrupt);
            if run.interrupt.load(Ordering::Relaxed) {
                return Err(JobError::new("It was interrupted."));
            }
            let since = match found {
                Ok(since) => SinceReview { reviewed_at: case.0, ..since },
                Err(JobError(cause)) => {
                    log::warn!("{:?}: {cause}", self.key());
                    SinceReview::uncompared(case.0)
                }
            };
            memory.insert(whose.clone(), (case.clone(), since));
        }
        Ok(memory.iter().map(|(whose, (_, since))| (whose.clone(), *since)).collect())
    }

    fn apply(&self, outcome: JobResult<Self::Output>, context: &mut ApplyContext) {
        let reviews = outcome.unwrap_or_else(|_| {
            let input =
                self.input(&JobFacts { facts: context.facts, snapshot: &Default::default() });
            let cases = input.into_iter().flat_map(|(.., cases)| cases);
            cases.map(|(whose, (at, _))| (whose, SinceReview::uncompared(at))).collect()
        });
        if let Some(repo) = context.facts.repositories.get_mut(&self.0) {
            context.has_changed = set_if_changed(&mut repo.reviews, Arc::new(reviews));
        }
    }
}

impl Reviews {
    fn of_sessions(
        &self,
        facts: &Facts,
        repo: &RepoFacts,
        refs: &Refs,
    ) -> impl Iterator<Item = (Reviewee, Case)> {
        let own = facts.expired_reviews.iter().filter(|(worktree, _)| worktree.repo == self.0);
        own.filter_map(|(worktree, session)| {
            let (annotation, checkout) =
                (facts.user.annotations.get(session)?, facts.checkout(worktree)?);
            annotation.review_head.as_ref()?;
            let (at, mut case) = in_worktree(annotation, checkout, repo)?;
            case.counts_landed = refs.bases.is_empty()
                || checkout.home_branch().is_some_and(|branch| refs.is_base(branch));
            Some((Reviewee::Session(session.clone()), (at, case)))
        })
    }
}

fn of_tasks(repo: &RepoFacts, refs: &Refs) -> impl Iterator<Item = (Reviewee, Case)> {
    let approved =
        repo.notes_index.current.iter().filter(|(_, it)| it.annotation.review.is_approval());
    approved.filter_map(|(task_ref, notes)| {
        let mut checkouts = repo.checkouts().iter().filter(|checkout| !checkout.missing);
        let case = match (checkouts.find(|checkout| TaskRef::of(checkout) == *task_ref), task_ref) {
            (Some(checkout), _) => in_worktree(&notes.annotation, checkout, repo)?,
            (None, TaskRef::Branch(name)) => {
                let tip = refs.branch(name)?.tip.clone();
                case(&notes.annotation, task_ref, CurrentWork::Tip(tip, notes.marks.clone()))
            }
            (None, _) => return None,
        };
        Some((Reviewee::Task(notes.id), case))
    })
}

/// Gathers what is needed to compare a worktree's task with its review. None while its changes are
/// pending, and during a rebase or a bisection, when the files hold only a part of the task.
fn in_worktree(annotation: &Annotation, checkout: &Checkout, repo: &RepoFacts) -> Option<Case> {
    let is_apart = matches!(checkout.operation, Some(Operation::Rebase | Operation::Bisect));
    let changes = &repo.worktrees.get(&checkout.id).filter(|_| !is_apart)?.changes;
    let present = match repo.status(checkout).error().or(changes.error()) {
        Some(cause) => CurrentWork::Unreadable(cause.to_owned()),
        None => CurrentWork::Worktree(changes.ready()?.clone()),
    };
    Some(case(annotation, &TaskRef::of(checkout), present))
}

fn case(annotation: &Annotation, task_ref: &TaskRef, present: CurrentWork) -> Case {
    let case = ReviewCase {
        task_ref: task_ref.clone(),
        reviewed_head: annotation.review_head.clone(),
        reviewed: annotation.review_changes.clone(),
        present,
        counts_landed: false,
    };
    (annotation.review_set_at, case)
}
