//! Adds and removes file watches to match what is observed. It is a job because adding a watch can
//! block on a network drive.

use super::{Files, Refs, Sessions};
use crate::error::{JobError, JobResult};
use crate::model::Watching;
use crate::monitor::job::{
    About, ApplyContext, Budget, Job, JobClass, JobFacts, OnError, Poll, RunContext, Urgency,
    set_if_changed,
};
use crate::monitor::watch::{Coverage, Source, Target, Watcher};

/// The job that adds and removes file watches to match the observed repositories and agents.
pub(in crate::monitor) struct Watches;

impl Job for Watches {
    type Input = Vec<Source>;
    /// The watcher. It is dropped with the job, which releases every watch.
    type Memory = Option<Watcher>;
    type Output = Coverage;

    const CLASS: JobClass = JobClass::Own;
    const ON_ERROR: OnError = OnError::InResult;

    fn about(&self) -> About {
        About::Everything
    }

    /// The folders to watch, by priority: the agents', the Git directories, then the worktrees that
    /// take the fewest watches.
    fn input(&self, JobFacts { facts, .. }: &JobFacts) -> Option<Vec<Source>> {
        if !facts.wants_watches {
            return None;
        }
        let mut sources = Vec::new();
        for (provider, roots) in &facts.roots {
            let folders = provider.spec().watched_folders.iter();
            let folders = folders.flat_map(|name| roots.iter().map(move |root| root.join(name)));
            sources.extend(folders.map(|root| Source { root, target: Target::Agent(*provider) }));
        }
        for repo in &facts.user.repositories {
            sources.push(Source {
                root: repo.location.common_dir.clone(),
                target: Target::Git(repo.id),
            });
        }
        let readable = facts.checkouts().filter(|checkout| checkout.is_readable());
        let mut worktrees: Vec<_> = readable
            .filter_map(|checkout| {
                Some((checkout, facts.worktree(&checkout.id)?.watched_folders.as_ref()?))
            })
            .collect();
        worktrees.sort_by_key(|(_, watched_folders)| watched_folders.folders.len());
        sources.extend(worktrees.into_iter().map(|(checkout, watched_folders)| Source {
            root: checkout.real_path.clone(),
            target: Target::Files(checkout.id.clone(), watched_folders.clone()),
        }));
        Some(sources)
    }

    fn poll(&self, _: &JobFacts) -> Poll {
        Poll::Within(Budget::Metadata)
    }

    fn read(
        &self,
        sources: &Vec<Source>,
        watcher: &mut Option<Watcher>,
        run: &RunContext,
    ) -> JobResult<Coverage> {
        let watcher = match watcher {
            Some(watcher) => watcher,
            None => watcher.insert(Watcher::start(run.watch_events.clone())?),
        };
        Ok(watcher.follow(sources)?)
    }

    fn apply(&self, outcome: JobResult<Coverage>, context: &mut ApplyContext) {
        let Coverage { begun, unwatched, error } = match outcome {
            Ok(coverage) => coverage,
            Err(JobError(cause)) => {
                context.has_changed =
                    set_if_changed(&mut context.facts.watching, Watching::Degraded(cause));
                context.has_changed |= context.facts.unwatched.take().is_some();
                return;
            }
        };
        // Each source is read again once its watch is in place, so the first settled state misses
        // nothing.
        let urgency = if context.facts.is_settled { Urgency::Burst } else { Urgency::Needed };
        for target in begun {
            match target {
                Target::Agent(provider) => context.want_thorough(&Sessions(provider), urgency),
                Target::Git(repo) => context.want(&Refs(repo), urgency),
                Target::Files(worktree, _) => context.want(&Files(worktree), urgency),
            }
        }
        let unwatched = unwatched.into_iter().filter_map(|target| match target {
            Target::Files(worktree, _) => Some(worktree),
            Target::Agent(_) | Target::Git(_) => None,
        });
        let watching = error.map_or(Watching::On, Watching::Degraded);
        context.has_changed = set_if_changed(&mut context.facts.watching, watching);
        context.has_changed |=
            set_if_changed(&mut context.facts.unwatched, Some(unwatched.collect()));
    }
}
