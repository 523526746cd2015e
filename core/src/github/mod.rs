//! Reads open pull requests through the user's own signed-in GitHub CLI. This is the only code in
//! the core that starts a program, and it runs only after the user has opted in.

mod gh;
mod hosts;
mod reply;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use crate::cache::{CacheFile, RepoCache};
use crate::error::{JobError, JobResult};
use crate::model::{Checks, Fact, HostedRepo, Pulls, Refs, Remote, RepoId};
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
            let first = remotes_to_query(refs).next().map(|(_, hosted)| hosted);
            let JobError(error) = failure.unwrap_or_else(|| hosts::none_trusted(first));
            let fetched_at = pulls.as_ref().map(|pulls| pulls.fetched_at);
            Fact::Failed { error, last_good: pulls.map(Arc::new).zip(fetched_at) }
        }
    }
}

/// The remotes to query: the primary one, `origin`, and `upstream`, which a fork's pull requests
/// are made against.
fn remotes_to_query(refs: &Refs) -> impl Iterator<Item = (&str, &HostedRepo)> {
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
    let has_several = remotes_to_query(refs).count() > 1;
    for (name, remote) in remotes_to_query(refs) {
        let last_answer = earlier.iter().find(|(known, _)| known == remote);
        let (fresh, outcome) = match hosts.trusted(remote) {
            Ok(Some(target)) if targets.contains(&target) => continue,
            Ok(Some(target)) => {
                targets.push(target.clone());
                match open_pulls(gh, &hosts, &target, refs, now) {
                    Ok(mut pulls) => {
                        let outcome = add_checks(gh, &target, refs, &mut pulls);
                        (Some((remote.clone(), pulls)), outcome)
                    }
                    Err(failure) => (None, Err(failure)),
                }
            }
            // If an untrusted host answered before, the user has signed out of it. Any other
            // untrusted host is taken not to be GitHub.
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

/// The most pull requests that are fetched. Without a limit, `gh` stops at 30.
const MAX_PULLS: usize = 500;
const CHECKS_AT_ONCE: usize = 4;

/// Fetches a repository's open pull requests. Their checks are left out, because GitHub times out
/// gathering them for a busy repository.
fn open_pulls(
    gh: &Gh,
    hosts: &Hosts,
    target: &HostedRepo,
    refs: &Refs,
    now: Timestamp,
) -> JobResult<Pulls> {
    let limit = format!("--limit={MAX_PULLS}");
    let output = gh.pr("list", target, &[&limit, "--state=open", "--json", reply::PULL_FIELDS])?;
    let mut open = reply::parse_pulls(&output, target)?;
    for remote in refs.remotes.iter().filter_map(|remote| remote.hosted.as_ref()) {
        let interpretations = hosts.interpretations(remote);
        for pull in &mut open {
            if pull.head_repo.as_ref().is_some_and(|head| interpretations.contains(head)) {
                pull.head_spellings.push(remote.clone());
            }
        }
    }
    Ok(Pulls { is_partial: open.len() >= MAX_PULLS, open, fetched_at: now })
}

/// Fetches the checks of each pull request that belongs to a local branch. After a failure, the
/// checks that were fetched are kept.
fn add_checks(gh: &Gh, target: &HostedRepo, refs: &Refs, pulls: &mut Pulls) -> JobResult<()> {
    let local = refs.branches.iter().filter(|branch| branch.name.is_local());
    let numbers: BTreeSet<_> =
        local.filter_map(|branch| Some(pulls.of(branch, refs)?.number)).collect();
    let mut wanted: Vec<_> =
        pulls.open.iter_mut().filter(|pull| numbers.contains(&pull.number)).collect();
    let mut outcome = Ok(());
    for batch in wanted.chunks_mut(CHECKS_AT_ONCE) {
        let answers = checks_of(gh, target, batch.iter().map(|pull| pull.number));
        let is_host_down = answers.iter().all(Result::is_err);
        for (pull, answer) in batch.iter_mut().zip(answers) {
            match answer {
                Ok(checks) => pull.checks = checks,
                Err(JobError(cause)) => {
                    outcome = Err(JobError(format!(
                        "The checks of #{} are unknown. {cause}",
                        pull.number
                    )));
                }
            }
        }
        if is_host_down {
            break;
        }
    }
    outcome
}

fn checks_of(
    gh: &Gh,
    target: &HostedRepo,
    numbers: impl Iterator<Item = u64>,
) -> Vec<JobResult<Option<Checks>>> {
    let ask = |number: u64| {
        reply::parse_checks(&gh.pr(
            "view",
            target,
            &[&number.to_string(), "--json", reply::CHECK_FIELDS],
        )?)
    };
    std::thread::scope(|scope| {
        let start = |number| {
            std::thread::Builder::new().name("gh".into()).spawn_scoped(scope, move || ask(number))
        };
        let threads: Vec<_> = numbers.map(start).collect();
        let answers = threads
            .into_iter()
            .map(|thread| thread?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        answers.collect()
    })
}
