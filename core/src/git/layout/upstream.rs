//! Reads remotes, upstreams and push remotes from the configuration, as Git does.
//!
//! gix gives up on a whole remote if one of its URLs does not parse, so its `Remote` is not used.

use std::collections::{HashMap, HashSet};

use gix::bstr::{BStr, BString, ByteSlice};
use gix::config::File;
use gix::refspec::parse::Operation;

use crate::git::ref_name;
use crate::git::ref_store::RefStore;
use crate::model::{HostedRepo, RefName, Remote};

/// Lists the remotes, with the primary one first.
pub(in crate::git) fn remotes(repo: &gix::Repository) -> Vec<Remote> {
    let primary = repo.remote_default_name(gix::remote::Direction::Fetch);
    let mut names: Vec<_> = repo.remote_names().into_iter().collect();
    names.sort_by_key(|name| Some(name) != primary.as_ref());
    let config = repo.config_snapshot();
    let describe =
        |name: &BString| Remote { name: name.to_string(), hosted: hosted(&config, name.as_bstr()) };
    names.iter().map(describe).collect()
}

fn hosted(config: &File, remote: &BStr) -> Option<HostedRepo> {
    let urls = config.strings_by("remote", Some(remote), "url")?;
    // An empty value clears those before it, and Git fetches from the first that is left.
    let url = urls.rsplit(|url| url.is_empty()).next()?.first()?;
    let url = gix::url::parse(rewritten(config, url).as_bstr()).ok()?;
    let path = url.path.to_str().ok()?.trim_matches('/');
    let (owner, name) = path.strip_suffix(".git").unwrap_or(path).split_once('/')?;
    let host = url.host()?;
    HostedRepo::new(if host == "ssh.github.com" { "github.com" } else { host }, owner, name)
}

/// Rewrites a URL by the longest `url.<base>.insteadOf` that matches it.
fn rewritten(config: &File, url: &BString) -> BString {
    let (mut best, mut longest) = (url.clone(), 0);
    for section in config.sections_by_name("url").into_iter().flatten() {
        let Some(base) = section.header().subsection_name() else { continue };
        for start in section.values("insteadOf") {
            if let Some(rest) = url.strip_prefix(start.as_slice())
                && start.len() > longest
            {
                best = [base.as_bytes(), rest].concat().into();
                longest = start.len();
            }
        }
    }
    best
}

/// Finds each branch's upstream: the ref that `branch.<name>.remote` and `branch.<name>.merge` lead
/// to.
pub(in crate::git) struct Upstreams<'a> {
    config: gix::config::Snapshot<'a>,
    store: &'a RefStore<'a>,
    /// The names of the branches that have a section in the configuration. They are listed once,
    /// because searching the configuration for a section that is missing is slow.
    configured: HashSet<BString>,
    /// The source and destination of each fetch refspec, by remote.
    mappings: HashMap<BString, Vec<(BString, BString)>>,
}

impl<'a> Upstreams<'a> {
    pub fn new(repo: &'a gix::Repository, store: &'a RefStore<'a>) -> Self {
        let config = repo.config_snapshot();
        let sections = config.sections_by_name("branch").into_iter().flatten();
        let names = sections.filter_map(|section| section.header().subsection_name());
        let configured = names.map(BStr::to_owned).collect();
        Self { config, store, configured, mappings: HashMap::new() }
    }

    pub fn of(&mut self, branch: &RefName) -> Option<RefName> {
        let name = BStr::new(branch.full().strip_prefix("refs/heads/")?);
        let name = Some(self.configured.get(name)?.as_bstr());
        let remote = self.config.string_by("branch", name, "remote")?;
        let merge = self.config.strings_by("branch", name, "merge")?.into_iter().next()?;
        if remote == "." {
            return Some(self.in_full(ref_name(merge)));
        }
        let mappings = self
            .mappings
            .entry(remote)
            .or_insert_with_key(|remote| fetch_mappings(&self.config, remote.as_bstr()));
        mappings.iter().find_map(|(source, destination)| mapped(&merge, source, destination))
    }

    fn in_full(&self, name: RefName) -> RefName {
        if name.full().starts_with("refs/") {
            return name;
        }
        let meanings = ["refs/heads/", "refs/tags/", "refs/remotes/"]
            .map(|place| format!("{place}{}", name.full()));
        let found = meanings.iter().find(|full| self.store.resolve(full).is_some());
        RefName::new(found.unwrap_or(&meanings[0]).clone())
    }
}

fn fetch_mappings(config: &File, remote: &BStr) -> Vec<(BString, BString)> {
    let specs = config.strings_by("remote", Some(remote), "fetch").unwrap_or_default();
    let mapping = |spec: &BString| {
        let spec = gix::refspec::parse(spec.as_bstr(), Operation::Fetch).ok()?;
        Some((spec.source()?.to_owned(), spec.destination()?.to_owned()))
    };
    specs.iter().filter_map(mapping).collect()
}

fn mapped(name: &[u8], source: &[u8], destination: &[u8]) -> Option<RefName> {
    let Some((start, end)) = source.split_once_str("*") else {
        return (name == source).then(|| ref_name(destination));
    };
    let middle = name.strip_prefix(start)?.strip_suffix(end)?;
    Some(ref_name(destination.replacen("*", middle, 1)))
}

/// Where `git push` sends each branch, if a setting says so.
pub(super) struct PushRemotes {
    by_branch: HashMap<BString, String>,
    default: Option<String>,
}

impl PushRemotes {
    pub fn new(repo: &gix::Repository) -> Self {
        let config = repo.config_snapshot();
        let sections = config.sections_by_name("branch").into_iter().flatten();
        let by_branch = sections.filter_map(|section| {
            Some((
                section.header().subsection_name()?.to_owned(),
                section.value("pushRemote")?.to_string(),
            ))
        });
        Self {
            by_branch: by_branch.collect(),
            default: config.string("remote.pushDefault").map(|name| name.to_string()),
        }
    }

    pub fn of(&self, branch: &RefName) -> Option<String> {
        let own = self.by_branch.get(branch.short().as_bytes().as_bstr());
        own.or(self.default.as_ref()).filter(|_| branch.is_local()).cloned()
    }
}
