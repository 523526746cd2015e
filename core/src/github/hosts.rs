//! Decides which hosts may be contacted. A repository's configuration names its remotes, and `gh`
//! would send an enterprise token to any host that it is given.

use std::path::Path;

use ssh2_config::{ParseRule, SshConfig};

use super::gh::{GITHUB, Gh};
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
        let interpretations = self.interpretations(remote);
        let is_named =
            |repo: &&HostedRepo| repo.host == GITHUB || self.gh.is_default_host(&repo.host);
        if let Some(named) = interpretations.iter().find(is_named) {
            return Ok(Some(named.clone()));
        }
        for repo in interpretations {
            if self.gh.is_signed_in(&repo.host)? {
                return Ok(Some(repo));
            }
        }
        Ok(None)
    }

    /// The repositories that a remote may refer to: with its host as written, and then with that
    /// resolved as an SSH alias. Both are tried, since `HostName` may be only a route to the host.
    pub fn interpretations(&self, remote: &HostedRepo) -> Vec<HostedRepo> {
        let on = |host: &str| {
            let host = if host.ends_with(".github.com") { GITHUB } else { host };
            HostedRepo::new(host, &remote.owner, &remote.name)
        };
        let hosts = [remote.host.clone(), self.aliases.resolve(&remote.host)];
        let mut interpretations: Vec<_> = hosts.iter().filter_map(|host| on(host)).collect();
        interpretations.dedup();
        interpretations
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

/// The host aliases in the user's SSH configuration. The file is parsed here, because `ssh -G`
/// would run the commands of a `Match exec`.
struct Aliases(SshConfig);

impl Aliases {
    fn of_user() -> Self {
        std::env::home_dir().map_or_else(|| Self(SshConfig::default()), |home| Self::in_home(&home))
    }

    fn in_home(home: &Path) -> Self {
        let bytes = std::fs::read(home.join(".ssh").join("config")).unwrap_or_default();
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let parse = |with_includes| {
            let rules = ParseRule::ALLOW_UNKNOWN_FIELDS | ParseRule::ALLOW_UNSUPPORTED_FIELDS;
            let lines = naming_lines(&text, with_includes);
            SshConfig::default().home_dir(home).parse(&mut lines.as_bytes(), rules)
        };
        Self(parse(true).or_else(|_| parse(false)).unwrap_or_default())
    }

    /// The host that `alias` stands for, or else `alias`. Both are in lower case.
    fn resolve(&self, alias: &str) -> String {
        match self.0.query(alias).host_name {
            Some(name) => name.replace("%h", alias).to_ascii_lowercase(),
            None => alias.to_owned(),
        }
    }
}

/// Keeps only the lines that decide a host's name. The parser fails on values of other options that
/// OpenSSH accepts, and does not know that `Match` ends a `Host` block.
fn naming_lines(config: &str, with_includes: bool) -> String {
    let mut kept = Vec::new();
    for line in config.lines().map(str::trim) {
        let keyword = line.split([' ', '\t', '=']).next().unwrap_or_default();
        match keyword.to_ascii_lowercase().as_str() {
            "host" | "hostname" => kept.push(line.to_ascii_lowercase()),
            "include" if with_includes => kept.push(line.to_owned()),
            "match" => kept.push("host !*".to_owned()),
            _ => {}
        }
    }
    kept.join("\n")
}

#[cfg(test)]
mod tests {
    use repobs_fixtures::write;

    use super::*;

    #[test]
    fn aliases_resolve_as_openssh_resolves_them() {
        let home = tempfile::tempdir().unwrap();
        let config = "Include conf.d/*\r\n\
            Host Work other\n  AddKeysToAgent confirm\n  HostName=GitHub.com # mine\n\
            Host plain\n  User git\n\
            Match exec \"true\"\n  HostName matched.test\n\
            Host *.short !no.short\n\tHostname %h.test\n\
            Host work\n  HostName second.test\n";
        write(&home.path().join(".ssh/config"), config);
        write(&home.path().join(".ssh/conf.d/a"), "Host included\n HostName ghe.test\n");
        let aliases = Aliases::in_home(home.path());
        for (alias, host) in [
            ("work", "github.com"),
            ("other", "github.com"),
            ("plain", "plain"),
            ("a.short", "a.short.test"),
            ("no.short", "no.short"),
            ("included", "ghe.test"),
        ] {
            assert_eq!(aliases.resolve(alias), host);
        }
        write(&home.path().join(".ssh/conf.d/a"), "Port none\n");
        assert_eq!(Aliases::in_home(home.path()).resolve("work"), "github.com");
    }
}
