//! Fetches one repository's pull requests and their checks through `gh`.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::gh::Gh;
use super::hosts::Hosts;
use super::{checks, reply};
use crate::error::{JobError, JobResult};
use crate::model::{Checks, HostedRepo, Pulls, Refs};

/// The most pull requests that are fetched. Without a limit, `gh` stops at 30.
const MAX_PULLS: usize = 500;
const CHECKS_AT_ONCE: usize = 4;

/// Fetches a repository's open pull requests. Their checks are left out, because GitHub times out
/// gathering them for a busy repository.
pub(super) fn open_pulls(
    gh: &Gh,
    hosts: &Hosts,
    target: &HostedRepo,
    refs: &Refs,
    now: Timestamp,
) -> JobResult<Pulls> {
    let limit = format!("--limit={MAX_PULLS}");
    let output = gh.pr("list", target, &[&limit, "--state=open", "--json", reply::FIELDS])?;
    let mut open = reply::parse(&output, target)?;
    for remote in refs.remotes.iter().filter_map(|remote| remote.hosted.as_ref()) {
        let meanings = hosts.meanings(remote);
        for pull in &mut open {
            if pull.head_repo.as_ref().is_some_and(|head| meanings.contains(head)) {
                pull.head_spellings.push(remote.clone());
            }
        }
    }
    Ok(Pulls { is_partial: open.len() >= MAX_PULLS, open, fetched_at: now })
}

/// Fetches the checks of each pull request that belongs to a local branch. After a failure, the
/// checks that were fetched are kept.
pub(super) fn add_checks(
    gh: &Gh,
    target: &HostedRepo,
    refs: &Refs,
    pulls: &mut Pulls,
) -> JobResult<()> {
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
        checks::parse(&gh.pr("view", target, &[&number.to_string(), "--json", checks::FIELDS])?)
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
