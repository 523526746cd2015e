//! Reads a repository's branches and lists its worktrees.

use std::sync::Arc;

use crate::error::{JobError, JobResult};
use crate::git::{Layout, read_layout};
use crate::model::{Fact, Registration, RepoId};
use crate::monitor::job::{
    About, ApplyContext, Budget, Job, JobClass, JobFacts, OnError, Poll, RunContext, set_if_changed,
};

/// The job that reads a repository's branches and lists its worktrees.
pub(in crate::monitor) struct Refs(pub RepoId);

/// A repository's branches and worktrees as they were read, or the finding that the repository is
/// gone.
pub(in crate::monitor) enum Listed {
    Layout(Layout),
    /// The repository's Git directory is gone. The text is the error from trying to read it.
    Missing(String),
}

impl Job for Refs {
    type Input = Arc<Registration>;
    /// The last layout, whose ahead and behind counts are used again for unchanged branches.
    type Memory = Option<Layout>;
    type Output = Listed;

    const CLASS: JobClass = JobClass::Git;
    const ON_ERROR: OnError = OnError::InResult;

    fn about(&self) -> About {
        About::Repository(self.0)
    }

    fn input(&self, known: &JobFacts) -> Option<Self::Input> {
        known.facts.registration(self.0).cloned()
    }

    fn poll(&self, _: &JobFacts) -> Poll {
        Poll::Within(Budget::Metadata)
    }

    fn read(
        &self,
        repo: &Self::Input,
        previous: &mut Self::Memory,
        run: &RunContext,
    ) -> JobResult<Listed> {
        let reused = previous.as_ref().filter(|_| !run.hints.is_thorough);
        match read_layout(repo, reused, &run.interrupt) {
            Ok(mut layout) => {
                if let Some(same) = previous.as_ref().filter(|last| last.refs == layout.refs) {
                    layout.refs = same.refs.clone();
                }
                *previous = Some(layout.clone());
                Ok(Listed::Layout(layout))
            }
            Err(JobError(cause)) if matches!(repo.location.common_dir.try_exists(), Ok(false)) => {
                Ok(Listed::Missing(cause))
            }
            Err(failure) => Err(failure),
        }
    }

    fn apply(&self, outcome: JobResult<Listed>, context: &mut ApplyContext) {
        let Some(repo) = context.facts.repositories.get_mut(&self.0) else { return };
        context.has_changed =
            set_if_changed(&mut repo.is_missing, matches!(outcome, Ok(Listed::Missing(_))));
        match outcome {
            Ok(Listed::Layout(layout)) => {
                context.health.repositories.insert(self.0, context.now);
                repo.read_at = Some(context.now);
                if set_if_changed(&mut repo.layout, Fact::Ready(Arc::new(layout))) {
                    repo.apply_layout();
                    context.has_changed = true;
                }
            }
            Ok(Listed::Missing(cause)) | Err(JobError(cause)) => {
                if repo.layout.error() != Some(&cause) {
                    log::warn!("{:?}: {cause}", self.key());
                    repo.layout.fail(cause, repo.read_at.unwrap_or(context.now));
                    repo.index_notes();
                    context.has_changed = true;
                }
            }
        }
    }
}
