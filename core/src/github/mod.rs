//! Reads open pull requests through the user's own signed-in GitHub CLI. This is the only code in
//! the core that starts a program, and it runs only after the user has opted in.

mod ask;
mod checks;
mod gh;
mod hosts;
mod reply;
mod ssh;

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use crate::cache::{CacheFile, RepoCache};
use crate::error::JobError;
use crate::model::{Fact, HostedRepo, Pulls, Refs, Remote, RepoId};
use gh::Gh;
use hosts::Hosts;

/// The pull requests that were last fetched from each remote.
type Answers = Vec<(HostedRepo, Pulls)>;

/// Reads the pull requests of a repository's remotes. A remote that fails keeps its last answer,
/// even one cached by an earlier run. The result is then a failure that still carries the other
/// remotes' fresh answers.
pub(crate) fn read_pulls(
    repo: RepoId,
    refs: &Refs,
    data_dir: &Path,
    now: Timestamp,
) -> Fact<Arc<Pulls>> {
    let cache = CacheFile::of_repository(data_dir, RepoCache::PullsByRemote, repo);
    let earlier: Answers = cache.load().unwrap_or_default();
    let (answers, failure) = ask_remotes(refs, &Gh::new(data_dir), &earlier, now);
    if answers != earlier {
        cache.save(&answers);
    }
    let pulls = answers.into_iter().map(|(_, pulls)| pulls).reduce(|mut all, more| {
        all.open.extend(more.open);
        all.is_partial |= more.is_partial;
        all.fetched_at = all.fetched_at.min(more.fetched_at);
        all
    });
    match (pulls, failure) {
        (Some(pulls), None) => Fact::Ready(Arc::new(pulls)),
        (pulls, failure) => {
            let first = asked(refs).next().map(|(_, hosted)| hosted);
            let JobError(error) = failure.unwrap_or_else(|| hosts::none_trusted(first));
            let fetched_at = pulls.as_ref().map(|pulls| pulls.fetched_at);
            Fact::Failed { error, last_good: pulls.map(Arc::new).zip(fetched_at) }
        }
    }
}

/// The remotes to query: the primary one, `origin`, and `upstream`, which a fork's pull requests
/// are made against.
fn asked(refs: &Refs) -> impl Iterator<Item = (&str, &HostedRepo)> {
    refs.remotes.iter().enumerate().filter_map(|(index, Remote { name, hosted })| {
        let is_asked = index == 0 || name == "origin" || name == "upstream";
        Some((name.as_str(), hosted.as_ref().filter(|_| is_asked)?))
    })
}

fn ask_remotes(
    refs: &Refs,
    gh: &Gh,
    earlier: &Answers,
    now: Timestamp,
) -> (Answers, Option<JobError>) {
    let hosts = Hosts::new(gh);
    let (mut answers, mut targets, mut first_failure) = (Answers::new(), Vec::new(), None);
    let has_several = asked(refs).count() > 1;
    for (name, remote) in asked(refs) {
        let last_answer = earlier.iter().find(|(known, _)| known == remote);
        let (fresh, outcome) = match hosts.trusted(remote) {
            Ok(Some(target)) if targets.contains(&target) => continue,
            Ok(Some(target)) => {
                targets.push(target.clone());
                match ask::open_pulls(gh, &hosts, &target, refs, now) {
                    Ok(mut pulls) => {
                        let outcome = ask::add_checks(gh, &target, refs, &mut pulls);
                        (Some((remote.clone(), pulls)), outcome)
                    }
                    Err(failure) => (None, Err(failure)),
                }
            }
            // If an untrusted host answered before, the user has signed out of it. Any other is not
            // GitHub.
            Ok(None) if last_answer.is_some() => (None, Err(gh::signed_out())),
            Ok(None) => continue,
            Err(failure) => (None, Err(failure)),
        };
        answers.extend(fresh.or_else(|| last_answer.cloned()));
        if let Err(JobError(cause)) = outcome {
            let cause = if has_several { format!("{name}: {cause}") } else { cause };
            first_failure.get_or_insert(JobError(cause));
        }
    }
    (answers, first_failure)
}
