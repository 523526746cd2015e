//! Drives one provider's adapter: probe, find what changed, read it, and assemble what it touched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use super::Reading;
use super::adapter::Adapter;
use super::claude::Claude;
use super::codex::Codex;
use super::listing::{Listing, may_lead_to_folder};
use super::logs::{Logs, Unsaved};
use super::roster::Roster;
use crate::cache::CacheFile;
use crate::model::{AgentHealth, Provider};

const SAVE_INTERVAL: Duration = Duration::from_secs(60);
const LISTED_ERRORS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope {
    /// Look for new and vanished logs, not only at those of live sessions.
    pub lists_folders: bool,
    /// Paths that the watcher saw change.
    pub hints: BTreeSet<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ScanRequest {
    pub roots: Vec<PathBuf>,
    pub scope: Scope,
    pub now: Timestamp,
}

pub(crate) struct Reader(Box<dyn Scan>);

impl Reader {
    pub fn new(provider: Provider, data_dir: &Path) -> Self {
        let cache = CacheFile::new(data_dir, &provider.to_string());
        Self(match provider {
            Provider::Claude => Box::new(Driven::new(Claude::new(), cache)),
            Provider::Codex => Box::new(Driven::new(Codex::new(data_dir), cache)),
        })
    }

    /// Returns early, with `progress` set, once `out_of_time`.
    pub fn scan(&mut self, request: &ScanRequest, out_of_time: &dyn Fn() -> bool) -> Reading {
        self.0.scan(request, out_of_time)
    }
}

trait Scan: Send {
    fn scan(&mut self, request: &ScanRequest, out_of_time: &dyn Fn() -> bool) -> Reading;
}

struct Driven<A: Adapter> {
    adapter: A,
    logs: Logs<A::Log>,
    roster: Roster,
    listed_roots: Option<Vec<PathBuf>>,
    cache: CacheFile,
    saved_at: Option<Timestamp>,
}

impl<A: Adapter> Scan for Driven<A> {
    fn scan(&mut self, request: &ScanRequest, out_of_time: &dyn Fn() -> bool) -> Reading {
        // Processes first: a log is then at least as new as the state it is judged with.
        let probed = self.adapter.probe(&request.roots);
        self.find_changes(request, probed.expects_new_log);
        self.logs.read(|path| self.adapter.is_live(path), out_of_time);
        let changes = self.adapter.assemble(&mut self.logs, request.now);
        self.roster.apply(changes, request.now);

        let mut reading = Reading {
            sessions: self.roster.sessions.clone(),
            folders: self.roster.folders.clone(),
            edited: self.roster.edited.clone(),
            limits: Vec::new(),
            hook_reported_at: None,
            errors: self.logs.errors().take(LISTED_ERRORS).collect(),
            is_incomplete: self.logs.has_unreadable_folder()
                || self.logs.unreadable().any(|path| self.adapter.is_live(path)),
            progress: self.logs.progress(),
            health: AgentHealth { checked_at: Some(request.now), ..self.logs.health() },
        };
        self.adapter.describe(&self.logs, &mut reading);
        if reading.progress.is_none() && self.should_save(request.now) {
            self.logs.save(&self.cache);
            self.saved_at = Some(request.now);
        }
        reading
    }
}

impl<A: Adapter> Driven<A> {
    fn new(adapter: A, cache: CacheFile) -> Self {
        let (logs, roster) = (Logs::load(&cache), Roster::default());
        Self { adapter, logs, roster, listed_roots: None, cache, saved_at: None }
    }

    fn find_changes(&mut self, request: &ScanRequest, expects_new_log: bool) {
        let Scope { lists_folders, hints } = &request.scope;
        // A process that no watcher announced may have come with a log that none announced either.
        let mut lists = *lists_folders
            || self.listed_roots.as_ref() != Some(&request.roots)
            || (expects_new_log && hints.is_empty());
        // A lost log may have moved, and only a listing tells where to.
        for hint in hints {
            lists |= self.follow_hint(hint, request);
        }
        lists = lists || self.look_at_followed(request.now);
        if lists {
            self.list_everything(&request.roots);
            self.look_at_followed(request.now);
        }
    }

    /// Returns whether everything must be listed.
    fn follow_hint(&mut self, hint: &Path, request: &ScanRequest) -> bool {
        let mut must_list = false;
        for relative in request.roots.iter().filter_map(|root| hint.strip_prefix(root).ok()) {
            let names: Vec<_> = relative.iter().map(|name| name.to_string_lossy()).collect();
            let place: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
            if place.is_empty() {
                must_list = true;
            } else if (A::LAYOUT.is_log)(&place) {
                must_list |= self.logs.look_into(hint);
            } else if (A::LAYOUT.may_hold_logs)(&place) {
                must_list |= self.follow_folder_hint(hint, &place, &request.scope.hints);
            } else {
                self.adapter.notice(hint);
            }
        }
        must_list
    }

    /// Returns whether a log was lost.
    fn follow_folder_hint(
        &mut self,
        folder: &Path,
        place: &[&str],
        hints: &BTreeSet<PathBuf>,
    ) -> bool {
        let mut listing = Listing::default();
        if may_lead_to_folder(folder) {
            // Windows also reports the folder of a file that changed.
            let next_hint = hints.range(folder.to_owned()..).nth(1);
            let is_explained = next_hint.is_some_and(|next| next.starts_with(folder));
            if is_explained && self.logs.under(folder).next().is_some() {
                return false;
            }
            listing.add_logs(folder, place, &A::LAYOUT);
        }
        self.logs.relist(Some(folder), listing)
    }

    /// Returns whether one was lost.
    fn look_at_followed(&mut self, now: Timestamp) -> bool {
        let mut has_lost = false;
        for path in self.roster.followed(now) {
            has_lost |= self.logs.look_at(path);
        }
        has_lost
    }

    fn list_everything(&mut self, roots: &[PathBuf]) {
        let mut listing = Listing::default();
        for root in roots {
            for name in A::LAYOUT.top_folders {
                listing.add_logs(&root.join(name), &[name], &A::LAYOUT);
            }
        }
        self.logs.relist(None, listing);
        self.adapter.poll_everything();
        self.listed_roots = Some(roots.to_vec());
    }

    fn should_save(&self, now: Timestamp) -> bool {
        match self.logs.unsaved {
            Unsaved::Nothing => false,
            Unsaved::Progress => self
                .saved_at
                .is_none_or(|at| now.duration_since(at).unsigned_abs() >= SAVE_INTERVAL),
            Unsaved::Finding => true,
        }
    }
}
