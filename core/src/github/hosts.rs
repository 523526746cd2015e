//! Decides which hosts may be contacted. A repository's configuration names its remotes, and `gh`
//! would send an enterprise token to any host that it is given.

use super::gh::{GITHUB, Gh};
use super::ssh::Aliases;
use crate::error::{JobError, JobResult};
use crate::model::HostedRepo;

/// Resolves remotes to repositories on the hosts that the user trusts: github.com, `GH_HOST`, and
/// those that `gh` is signed in to.
pub(super) struct Hosts<'a> {
    gh: &'a Gh<'a>,
    aliases: Aliases,
}

impl<'a> Hosts<'a> {
    pub fn new(gh: &'a Gh<'a>) -> Self {
        Self { gh, aliases: Aliases::of_user() }
    }

    /// The repository that a remote refers to, or None if its host is not trusted.
    pub fn trusted(&self, remote: &HostedRepo) -> JobResult<Option<HostedRepo>> {
        let meanings = self.meanings(remote);
        let is_named =
            |repo: &&HostedRepo| repo.host == GITHUB || self.gh.is_default_host(&repo.host);
        if let Some(named) = meanings.iter().find(is_named) {
            return Ok(Some(named.clone()));
        }
        for repo in meanings {
            if self.gh.is_signed_in(&repo.host)? {
                return Ok(Some(repo));
            }
        }
        Ok(None)
    }

    /// The repositories that a remote may refer to: with its host as written, and then with that
    /// resolved as an SSH alias. Both are tried, since `HostName` may be only a route to the host.
    pub fn meanings(&self, remote: &HostedRepo) -> Vec<HostedRepo> {
        let on = |host: &str| {
            let host = if host.ends_with(".github.com") { GITHUB } else { host };
            HostedRepo::new(host, &remote.owner, &remote.name)
        };
        let hosts = [remote.host.clone(), self.aliases.resolve(&remote.host)];
        let mut meanings: Vec<_> = hosts.iter().filter_map(|host| on(host)).collect();
        meanings.dedup();
        meanings
    }
}

pub(super) fn none_trusted(remote: Option<&HostedRepo>) -> JobError {
    match remote {
        Some(HostedRepo { host, .. }) => JobError(format!(
            "No remote of this repository is on GitHub: the GitHub CLI is not signed in to {host}."
        )),
        None => JobError::new("No remote of this repository is on GitHub."),
    }
}
