//! Open pull requests, through the user's own signed-in `gh`.
//! This is the only code that starts a program, and it runs only after the user's opt-in.

mod gh;
mod reply;

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use crate::cache::CacheFile;
use crate::error::{Failure, Outcome};
use crate::model::{Fact, HostedRepo, Pulls, Refs, Remote, RepoId};

/// `gh` would stop at 30.
const MOST_PULLS: usize = 500;

pub(crate) fn read_pulls_of(
    repo: RepoId,
    refs: &Refs,
    data_dir: &Path,
    now: Timestamp,
) -> Fact<Arc<Pulls>> {
    read_pulls(repo, &refs.remotes, data_dir, now)
}

/// A failure keeps the last answer, even one from an earlier run.
pub(crate) fn read_pulls(
    repo: RepoId,
    remotes: &[Remote],
    data_dir: &Path,
    now: Timestamp,
) -> Fact<Arc<Pulls>> {
    let cache = CacheFile::new(data_dir, &format!("pulls-{}", repo.0));
    match fetch(remotes, data_dir, now) {
        Ok(pulls) => {
            cache.save(&pulls);
            Fact::Ready(Arc::new(pulls))
        }
        Err(Failure(error)) => {
            let last_good = cache.load().map(|pulls: Pulls| (pulls.fetched_at, pulls));
            Fact::Failed { error, last_good: last_good.map(|(at, pulls)| (Arc::new(pulls), at)) }
        }
    }
}

/// A fork's pull requests are made against `upstream`, so that is asked as well.
fn fetch(remotes: &[Remote], working_dir: &Path, now: Timestamp) -> Outcome<Pulls> {
    let asked = remotes
        .iter()
        .enumerate()
        .filter(|(index, remote)| *index == 0 || remote.name == "upstream");
    let mut targets: Vec<&HostedRepo> =
        asked.filter_map(|(_, remote)| remote.hosted.as_ref()).collect();
    targets.dedup();
    if targets.is_empty() {
        return Err(Failure::new("No remote of this repository is on GitHub."));
    }
    let mut pulls = Pulls { open: Vec::new(), is_partial: false, fetched_at: now };
    for target in targets {
        let (repo, limit) = (format!("--repo={target}"), format!("--limit={MOST_PULLS}"));
        let output = gh::run(
            &["pr", "list", &repo, &limit, "--state=open", "--json", reply::FIELDS],
            working_dir,
        )?;
        let open = reply::parse(&output, target)?;
        pulls.is_partial |= open.len() >= MOST_PULLS;
        pulls.open.extend(open);
    }
    Ok(pulls)
}
