//! Keeps a summary of every session in OpenCode's databases up to date.
//!
//! After a commit it looks at the sessions that gained a row and at those that were lately in use.
//! A change to any other, such as a new title, is found when the folders are next listed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::decoder::{LOOK_AHEAD, MessageDecoder, is_start_of_prompt};
use super::rows::{self, Generation, Page, RowIds, SessionRow};
use crate::agents::events::Events;
use crate::agents::reducer::Summary;
use crate::agents::source::files::Listing;
use crate::agents::source::sqlite::{Database, Revision, Tables};
use crate::agents::source::{Focus, LogPath, OtherChanges, SAVE_INTERVAL, Source};
use crate::agents::{Reading, ScanRequest, label};
use crate::cache::CacheFile;

/// Roughly how many bytes of messages one read holds in memory.
pub(super) const PAGE_BYTES: usize = 1 << 20;
/// The most sessions in one read. A read must be repeated if OpenCode overwrites its pages
/// meanwhile, which seldom happens to a short one.
const SESSIONS_PER_READ: usize = 200;
/// How long after its last message a session is still read again at every change to the database. A
/// session with an incomplete message always is.
const IN_USE_FOR: SignedDuration = SignedDuration::from_hours(1);
/// How many reads in a row may fail because OpenCode was writing, before an error is reported.
const MAX_INTERRUPTED_READS: usize = 10;
const MAX_DEPTH: usize = 16;

/// What has been read of one session or subagent.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Log {
    pub row: SessionRow,
    /// The session's title, once that is known not to be a prompt.
    pub title: Option<String>,
    pub has_prompt_as_title: bool,
    /// A digest of the title that was last compared with the first prompt.
    judged_title: u64,
    pub summary: Summary,
    decoder: MessageDecoder,
    /// Whether the session has been read to its end. Until then it would show an old state as the
    /// present one.
    is_read: bool,
}

/// What one read of the database returned for one session, before it is decoded.
struct Fetched {
    row: SessionRow,
    page: Page,
    /// The session's title if it has changed, and whether it is the start of the first prompt.
    title: Option<(String, bool)>,
}

/// One database, and what has been read of it.
pub(super) struct Store {
    pub path: LogPath,
    database: Arc<Database>,
    logs: BTreeMap<String, Log>,
    /// The pairs of a parent's id and the id of one of its subagents.
    children: BTreeSet<(String, String)>,
    in_use: BTreeSet<String>,
    /// The sessions that are still to be read, in reverse order.
    due: Vec<String>,
    /// The database's revision and its highest row ids when it was last checked for changes.
    seen: Option<(Revision, RowIds)>,
    /// The database's revision when all of its sessions were last queued to be read.
    fully_read_at: Option<Revision>,
    interrupted_reads: usize,
    error: Option<String>,
}

impl Store {
    fn new(path: LogPath, logs: BTreeMap<String, Log>) -> Self {
        let child = |log: &Log| Some((log.row.parent.clone()?, log.row.id.clone()));
        Self {
            database: Database::at(&path),
            path,
            children: logs.values().filter_map(child).collect(),
            logs,
            in_use: BTreeSet::new(),
            due: Vec::new(),
            seen: None,
            fully_read_at: None,
            interrupted_reads: 0,
            error: None,
        }
    }

    pub fn logs(&self) -> impl Iterator<Item = &Log> {
        self.logs.values().filter(|log| log.is_read)
    }

    pub fn is_unreadable(&self) -> bool {
        self.error.is_some()
    }

    /// Lists a top-level session, and then its subagents and theirs.
    pub fn family<'a>(&'a self, main: &'a Log) -> Vec<&'a Log> {
        let (mut family, mut next) = (vec![main], 0);
        while let Some(&Log { row: SessionRow { id, .. }, .. }) = family.get(next) {
            let children =
                self.children.range((id.clone(), String::new())..).take_while(|it| it.0 == *id);
            family.extend(
                children.filter_map(|(_, child)| self.logs.get(child)).filter(|log| log.is_read),
            );
            next += 1;
        }
        family
    }

    /// Returns the id of the top-level session that a session or subagent belongs to.
    fn top_of(&self, id: &String) -> String {
        let ancestors =
            std::iter::successors(Some(id), |id| self.logs.get(*id)?.row.parent.as_ref());
        ancestors.take(MAX_DEPTH).last().unwrap_or(id).clone()
    }

    fn refresh(
        &mut self,
        request: &ScanRequest,
        changed: &mut BTreeSet<String>,
        out_of_time: &dyn Fn() -> bool,
    ) {
        // A database that could not be read is tried again only now and then.
        if self.error.is_some() && !request.scope.lists_folders {
            return;
        }
        let mut outcome = if self.due.is_empty() { self.find_changes(request) } else { Ok(()) };
        while outcome.is_ok() && !self.due.is_empty() {
            outcome = self.read_some(request.now, changed);
            if out_of_time() {
                break;
            }
        }
        let was_interrupted = outcome.as_ref().is_err_and(|it| it.kind() == ErrorKind::WouldBlock);
        self.interrupted_reads = if was_interrupted { self.interrupted_reads + 1 } else { 0 };
        if was_interrupted && self.interrupted_reads < MAX_INTERRUPTED_READS {
            return;
        }
        let error = outcome.err().map(|error| format!("{}: {error}", self.path.display()));
        if error.is_some() {
            (self.due, self.seen) = (Vec::new(), None);
        }
        if error.is_some() != self.error.is_some() {
            changed.extend(self.logs.keys().cloned());
        }
        self.error = error;
    }

    fn find_changes(&mut self, request: &ScanRequest) -> io::Result<()> {
        let revision = self.database.revision()?;
        let must_read_all = request.scope.lists_folders && self.fully_read_at != Some(revision);
        let seen = self.seen.filter(|_| !must_read_all);
        if seen.is_some_and(|(known, _)| known == revision) {
            return Ok(());
        }
        let (written, row_ids) =
            self.database.read(|tables| rows::written_sessions(tables, seen.map(|it| it.1)))?;
        let mut due: BTreeSet<_> = written.into_iter().chain(self.in_use.iter().cloned()).collect();
        if seen.is_none() {
            due.extend(self.logs.keys().cloned());
            self.fully_read_at = Some(revision);
        }
        // Newer sessions have lower ids.
        self.due = due.into_iter().rev().collect();
        self.seen = Some((revision, row_ids));
        Ok(())
    }

    /// Fetches as many of the due sessions as fit into one read of the database. They are decoded
    /// only after the read has proved consistent, since it may have to be repeated.
    fn read_some(&mut self, now: Timestamp, changed: &mut BTreeSet<String>) -> io::Result<()> {
        let batch = self.database.read(|tables| {
            let (generations, mut batch, mut room) =
                (Generation::all_in(tables)?, Vec::new(), PAGE_BYTES);
            for id in self.due.iter().rev().take(SESSIONS_PER_READ) {
                let fetched = self.fetch(tables, &generations, id, room)?;
                room = room.saturating_sub(fetched.as_ref().map_or(0, |it| it.page.bytes));
                batch.push(fetched);
                if room == 0 {
                    break;
                }
            }
            Ok(batch)
        })?;
        let ids = self.due.split_off(self.due.len() - batch.len());
        for (id, fetched) in ids.into_iter().rev().zip(batch) {
            let (top, is_last) =
                (self.top_of(&id), fetched.as_ref().is_none_or(|it| it.page.is_last));
            if self.apply(&id, fetched, now) {
                changed.extend([top, self.top_of(&id)]);
            }
            self.due.extend((!is_last).then_some(id));
        }
        Ok(())
    }

    fn fetch(
        &self,
        tables: &Tables,
        generations: &[Generation],
        id: &str,
        room: usize,
    ) -> rusqlite::Result<Option<Fetched>> {
        let Some((row, title)) = rows::session(tables, generations, id)? else { return Ok(None) };
        let known = self.logs.get(id).filter(|log| log.row.generation == row.generation);
        let after = known.and_then(|log| log.decoder.settled.as_ref());
        let page = rows::messages(tables, &row, after, (LOOK_AHEAD, room))?;
        let is_judged = known
            .is_some_and(|log| !page.is_restart && log.judged_title == xxh3_64(title.as_bytes()));
        let is_prompt = match after {
            _ if is_judged => None,
            _ if title.is_empty() || title.starts_with("New session - ") => Some(false),
            None => is_start_of_prompt(&title, &page),
            Some(_) => {
                is_start_of_prompt(&title, &rows::messages(tables, &row, None, (LOOK_AHEAD, 0))?)
            }
        };
        Ok(Some(Fetched { row, page, title: is_prompt.map(|is_prompt| (title, is_prompt)) }))
    }

    /// Decodes what was fetched for one session, or forgets the session if its row is gone. Returns
    /// whether that changed anything.
    fn apply(&mut self, id: &String, fetched: Option<Fetched>, now: Timestamp) -> bool {
        self.in_use.remove(id);
        if let Some(parent) = self.logs.get(id).and_then(|log| log.row.parent.clone()) {
            self.children.remove(&(parent, id.clone()));
        }
        let Some(Fetched { row, page, title }) = fetched else {
            return self.logs.remove(id).is_some();
        };
        self.children.extend(row.parent.clone().map(|parent| (parent, id.clone())));
        let log = self.logs.entry(id.clone()).or_default();
        if page.is_restart || log.row.generation != row.generation {
            *log = Log::default();
        }
        let has_changed = log.row != row || !page.messages.is_empty() || title.is_some();
        if let Some((title, is_prompt)) = title {
            log.judged_title = xxh3_64(title.as_bytes());
            log.has_prompt_as_title = is_prompt;
            log.title =
                label(&title).filter(|title| !is_prompt && !title.starts_with("New session - "));
        }
        log.is_read |=
            log.decoder.decode(&row, &page, &mut Events::new(&self.path, &mut log.summary, None));
        let written_at = log.summary.activity.last().max(row.created_at);
        if log.decoder.has_unsettled
            || written_at.is_some_and(|at| now.duration_since(at) < IN_USE_FOR)
        {
            self.in_use.insert(id.clone());
        }
        log.row = row;
        has_changed
    }
}

/// All of OpenCode's databases. There can be several, since a build of OpenCode that is not a
/// release keeps its own beside the usual one.
pub(super) struct Databases {
    stores: BTreeMap<LogPath, Store>,
    /// The top-level sessions that were found, changed or lost since `take_changed` was called.
    changed: BTreeSet<String>,
    listing_errors: Vec<String>,
    cache: CacheFile,
    is_unsaved: bool,
    saved_at: Option<Timestamp>,
}

impl Databases {
    pub fn paths(&self) -> impl Iterator<Item = &LogPath> {
        self.stores.keys()
    }

    /// Finds a session. If several databases have it, the copy with the latest message counts.
    pub fn find(&self, id: &str) -> Option<(&Store, &Log)> {
        let copies = self.stores.values().filter_map(|store| Some((store, store.logs.get(id)?)));
        copies.filter(|(_, log)| log.is_read).max_by_key(|(_, log)| log.summary.activity.last())
    }

    pub fn take_changed(&mut self) -> BTreeSet<String> {
        std::mem::take(&mut self.changed)
    }

    fn is_up_to_date(&self) -> bool {
        self.stores.values().all(|store| store.due.is_empty())
    }
}

impl Source for Databases {
    fn open(cache: CacheFile) -> Self {
        let cached: BTreeMap<LogPath, BTreeMap<String, Log>> = cache.load().unwrap_or_default();
        Self {
            changed: cached.values().flat_map(BTreeMap::keys).cloned().collect(),
            stores: cached
                .into_iter()
                .map(|(path, logs)| (path.clone(), Store::new(path, logs)))
                .collect(),
            listing_errors: Vec::new(),
            cache,
            is_unsaved: false,
            saved_at: None,
        }
    }

    fn refresh(
        &mut self,
        request: &ScanRequest,
        _: &Focus,
        out_of_time: &dyn Fn() -> bool,
    ) -> OtherChanges {
        let is_database = |name: &str| {
            name == "opencode.db" || name.starts_with("opencode-") && name.ends_with(".db")
        };
        let listings: Vec<_> =
            request.roots.iter().map(|root| Listing::of_folder(root, is_database)).collect();
        self.listing_errors = listings.iter().flat_map(Listing::errors).collect();
        let found: Vec<&Path> =
            listings.iter().flat_map(|it| &it.files).map(|(path, _)| &**path).collect();
        let mut changed = BTreeSet::new();
        let is_lost = |path: &LogPath, _: &mut Store| {
            self.listing_errors.is_empty() && !found.contains(&&**path)
        };
        changed.extend(
            self.stores.extract_if(.., is_lost).flat_map(|(_, store)| store.logs.into_keys()),
        );
        for path in found.into_iter().map(LogPath::from) {
            let store = self
                .stores
                .entry(path.clone())
                .or_insert_with(|| Store::new(path, BTreeMap::new()));
            store.refresh(request, &mut changed, out_of_time);
        }
        self.is_unsaved |= !changed.is_empty();
        self.changed.append(&mut changed);
        OtherChanges::default()
    }

    fn describe(&self, _: &dyn Fn(&Path) -> bool, reading: &mut Reading) {
        let errors = self.stores.values().filter_map(|store| store.error.clone());
        reading.errors.extend(errors.chain(self.listing_errors.iter().cloned()));
        reading.is_incomplete |= !reading.errors.is_empty();
        let (mut total, mut left) = (0, 0);
        for store in self.stores.values() {
            let bytes = store.seen.map_or(0, |(revision, _)| revision.main.length);
            reading.is_incomplete |= store.seen.is_none();
            reading.health.logs += store.logs.len();
            total += bytes;
            left +=
                bytes / (store.logs.len() + store.due.len()).max(1) as u64 * store.due.len() as u64;
        }
        reading.health.bytes = total;
        reading.progress = (!self.is_up_to_date()).then_some((total - left, total));
    }

    fn save_if_due(&mut self, now: Timestamp) {
        let is_due =
            self.saved_at.is_none_or(|at| now.duration_since(at).unsigned_abs() >= SAVE_INTERVAL);
        if self.is_unsaved && is_due && self.is_up_to_date() {
            let logs: BTreeMap<_, _> =
                self.stores.iter().map(|(path, store)| (path, &store.logs)).collect();
            self.cache.save(&logs);
            (self.is_unsaved, self.saved_at) = (false, Some(now));
        }
    }
}
