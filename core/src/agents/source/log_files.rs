//! The source for agents that write each log to a file of its own, usually JSONL that only
//! grows.
//!
//! It tracks which files exist, which have grown, and how far each has been read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::files::{self, Layout, Listing, Stamp, may_lead_to_folder};
use super::jsonl::{Cursor, RecordHandler, is_compressed};
use super::line_buffer::LineBuffer;
use super::{Focus, LogPath, OtherChanges, Replay, SAVE_INTERVAL, Source, heap_bytes_of};
use crate::agents::events::{Event, EventSink, Events};
use crate::agents::reducer::Summary;
use crate::agents::{LogId, Reading, ScanRequest};
use crate::cache::CacheFile;
use crate::model::AgentHealth;

/// The number of unread bytes above which a log is read after all others, so that it cannot delay
/// them.
const HUGE_BYTES: u64 = 64 << 20;
const MAX_LISTED_ERRORS: usize = 20;

/// Turns one agent's JSONL records into events. There is one value for each log, which holds what
/// the agent needs to remember between records. It is cached, so it must hold no private text.
pub(in crate::agents) trait Decoder:
    Default + Serialize + DeserializeOwned + Send + 'static
{
    /// The fields of one record, borrowed from its line.
    type Record<'a>;

    /// Where the agent keeps its logs.
    const LAYOUT: Layout;

    /// Parses the record at the start of `bytes`, and returns it with the bytes after it.
    fn parse(bytes: &[u8]) -> Option<(Self::Record<'_>, &[u8])>;

    /// Emits the record's events. Returns false if the record is of a type that it does not know.
    fn decode(&mut self, record: &Self::Record<'_>, events: &mut Events) -> bool;

    /// Emits whatever can be assumed about a line that was too long to read.
    fn decode_oversized(&mut self, _events: &mut Events) {}
}

/// What has been learnt from one log: the common summary, and the state of the agent's decoder.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Decoded<D> {
    pub summary: Summary,
    pub decoder: D,
}

impl<D: Decoder> Decoded<D> {
    /// Returns a handler that decodes records into this value, and shows their events to `sink`.
    pub fn handler<'a>(
        &'a mut self,
        log: &'a Path,
        sink: Option<&'a mut (dyn EventSink + 'static)>,
    ) -> impl RecordHandler {
        Decoding { log, decoded: self, sink }
    }
}

/// Connects the JSONL reader to a decoder, its summary and an optional sink.
struct Decoding<'a, D> {
    log: &'a Path,
    decoded: &'a mut Decoded<D>,
    sink: Option<&'a mut (dyn EventSink + 'static)>,
}

impl<D> Decoding<'_, D> {
    fn parts(&mut self) -> (&mut D, Events<'_>) {
        let Decoded { summary, decoder } = self.decoded;
        (decoder, Events::new(self.log, summary, self.sink.as_deref_mut()))
    }
}

impl<D: Decoder> RecordHandler for Decoding<'_, D> {
    type Record<'a> = D::Record<'a>;

    fn parse(bytes: &[u8]) -> Option<(Self::Record<'_>, &[u8])> {
        D::parse(bytes)
    }

    fn add(&mut self, record: &Self::Record<'_>) -> bool {
        let (decoder, mut events) = self.parts();
        decoder.decode(record, &mut events)
    }

    fn add_oversized(&mut self) {
        let (decoder, mut events) = self.parts();
        decoder.decode_oversized(&mut events);
        events.emit(Event::MaybePrompt);
    }

    fn add_damaged(&mut self) {
        let (_, mut events) = self.parts();
        events.emit(Event::MaybePrompt);
    }

    fn reset(&mut self) {
        *self.decoded = Decoded::default();
        if let Some(sink) = &mut self.sink {
            sink.reset();
        }
    }
}

/// One log file, and what has been read of it.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::agents) struct LogFile<D> {
    cursor: Cursor,
    /// The summary of the records that have been read. It is boxed to keep the map of logs small.
    decoded: Box<Decoded<D>>,
    /// The file's stamp when it was last read to its end.
    read_as: Option<Stamp>,
    /// The file's stamp when it was last looked at.
    #[serde(skip)]
    pub stamp: Stamp,
    #[serde(skip)]
    failure: Option<ReadFailure>,
}

/// Why a log could not be read.
struct ReadFailure {
    message: String,
    /// Whether the content is at fault, so that reading the same file again would fail again.
    is_damage: bool,
}

impl<D> LogFile<D> {
    /// Returns what the log says, once it has been read to its end or to the damage that ends it.
    /// A log that is partly read would show an old state as the current one.
    pub fn decoded(&self) -> Option<&Decoded<D>> {
        (self.read_as.is_some() || self.is_damaged()).then_some(&self.decoded)
    }

    pub fn is_unreadable(&self) -> bool {
        self.failure.is_some()
    }

    pub fn has_skipped_lines(&self) -> bool {
        self.cursor.skipped.damaged + self.cursor.skipped.oversized > 0
    }

    fn is_damaged(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.is_damage)
    }

    fn unread_bytes(&self) -> u64 {
        self.stamp.length.saturating_sub(self.cursor.offset)
    }

    /// Adds this log's size and skipped lines to the totals, or with a `sign` of -1 subtracts them.
    fn count(&self, health: &mut AgentHealth, sign: isize) {
        let (total, own) = (&mut health.skipped, self.cursor.skipped);
        for (total, own) in [
            (&mut total.damaged, own.damaged),
            (&mut total.oversized, own.oversized),
            (&mut total.unrecognised, own.unrecognised),
        ] {
            *total = total.wrapping_add_signed(own as isize * sign);
        }
        health.bytes = health.bytes.wrapping_add_signed(self.stamp.length as i64 * sign as i64);
    }
}

/// The kind of change that the cache file does not have yet, which decides how soon the file is
/// written again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::agents) enum Unsaved {
    Nothing,
    /// Changes that could be read from the logs again, so the cache can be written later.
    Progress,
    /// A change that cannot be read from the logs again, so the cache is written at once.
    Irreplaceable,
}

/// All the log files of one agent.
pub(in crate::agents) struct LogFiles<D> {
    files: HashMap<LogPath, LogFile<D>>,
    /// The keys of `files` in order, for finding the logs under a folder.
    paths: BTreeSet<LogPath>,
    /// The logs that have bytes left to read.
    due: HashSet<LogPath>,
    /// The logs that were found, read or lost since `take_changed` was last called.
    changed: HashSet<LogPath>,
    /// The logs whose last read failed.
    failed: BTreeSet<LogPath>,
    /// The folders that could not be listed, each with the error.
    unreadable_folders: BTreeMap<PathBuf, String>,
    /// The agent's folders when everything was last listed.
    listed_roots: Option<Vec<PathBuf>>,
    totals: AgentHealth,
    /// Scratch space for reading, which is kept until every log is up to date.
    buffer: Option<LineBuffer>,
    cache: CacheFile,
    unsaved: Unsaved,
    saved_at: Option<Timestamp>,
}

impl<D: Decoder> Source for LogFiles<D> {
    fn open(cache: CacheFile) -> Self {
        let files: Vec<(LogPath, LogFile<D>)> = cache.load().unwrap_or_default();
        let paths = files.iter().map(|(path, _)| path.clone()).collect();
        let files = HashMap::from_iter(files);
        let mut totals = AgentHealth::default();
        for log in files.values() {
            log.count(&mut totals, 1);
        }
        Self {
            changed: files.keys().cloned().collect(),
            files,
            paths,
            due: HashSet::default(),
            failed: BTreeSet::new(),
            unreadable_folders: BTreeMap::new(),
            listed_roots: None,
            totals,
            buffer: None,
            cache,
            unsaved: Unsaved::Nothing,
            saved_at: None,
        }
    }

    fn refresh(
        &mut self,
        request: &ScanRequest,
        focus: &Focus,
        out_of_time: &dyn Fn() -> bool,
    ) -> OtherChanges {
        let others = self.find_changes(request, focus);
        self.read_due(focus.is_live, out_of_time);
        others
    }

    fn describe(&self, is_live: &dyn Fn(&Path) -> bool, reading: &mut Reading) {
        reading.errors.extend(self.errors().take(MAX_LISTED_ERRORS));
        reading.is_incomplete |=
            !self.unreadable_folders.is_empty() || self.failed.iter().any(|path| is_live(path));
        reading.health = AgentHealth { logs: self.files.len(), ..self.totals.clone() };
        if !self.is_up_to_date() {
            let left: u64 = self.due.iter().map(|path| self.files[path].unread_bytes()).sum();
            reading.progress = Some((self.totals.bytes - left, self.totals.bytes));
        }
    }

    fn save_if_due(&mut self, now: Timestamp) {
        let is_due = match self.unsaved {
            Unsaved::Nothing => false,
            Unsaved::Progress => self
                .saved_at
                .is_none_or(|at| now.duration_since(at).unsigned_abs() >= SAVE_INTERVAL),
            Unsaved::Irreplaceable => true,
        };
        if is_due && self.is_up_to_date() {
            // Saving them in order spares the next start a sort.
            let files: Vec<_> = self.paths.iter().map(|path| (path, &self.files[path])).collect();
            self.cache.save(&files);
            self.unsaved = Unsaved::Nothing;
            self.saved_at = Some(now);
        }
    }
}

impl<D: Decoder> LogFiles<D> {
    pub fn get(&self, path: &Path) -> Option<&LogFile<D>> {
        self.files.get(path)
    }

    /// Returns what a log says, as [`LogFile::decoded`] does.
    pub fn decoded(&self, path: &Path) -> Option<&Decoded<D>> {
        self.get(path)?.decoded()
    }

    /// Stores something that was learnt elsewhere with a log's decoder, so that it is cached too.
    pub fn amend(&mut self, path: &Path, unsaved: Unsaved, amend: impl FnOnce(&mut D)) {
        if let Some(log) = self.files.get_mut(path) {
            amend(&mut log.decoded.decoder);
            self.unsaved = self.unsaved.max(unsaved);
        }
    }

    /// Returns the logs that were found, read or lost since the last call.
    pub fn take_changed(&mut self) -> HashSet<LogPath> {
        std::mem::take(&mut self.changed)
    }

    /// Whether every known log has been read to its end.
    pub fn is_up_to_date(&self) -> bool {
        self.due.is_empty()
    }

    /// Marks the logs that need reading. It lists all the folders only when it has to.
    fn find_changes(&mut self, request: &ScanRequest, focus: &Focus) -> OtherChanges {
        let (mut others, hints) = (OtherChanges::default(), &request.scope.hints);
        // If the watcher missed a new process, it may have missed that process's log too.
        let mut must_list = request.scope.lists_folders
            || self.listed_roots.as_ref() != Some(&request.roots)
            || (focus.expects_new_log && hints.is_empty());
        for hint in hints {
            must_list |= self.follow_hint(hint, request, &mut others);
        }
        // A lost log may have been moved, and only a listing can tell where to.
        if must_list || self.check_all(focus.followed) {
            self.list_everything(&request.roots);
            self.check_all(focus.followed);
            others.was_thorough = true;
        }
        others
    }

    /// Looks at a path that the watcher reported. Returns whether everything must be listed.
    fn follow_hint(
        &mut self,
        hint: &Path,
        request: &ScanRequest,
        others: &mut OtherChanges,
    ) -> bool {
        let mut must_list = false;
        for relative in request.roots.iter().filter_map(|root| hint.strip_prefix(root).ok()) {
            let names: Vec<_> = relative.iter().map(|name| name.to_string_lossy()).collect();
            let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
            if names.is_empty() {
                must_list = true;
            } else if (D::LAYOUT.is_log)(&names) {
                // The file's stamp may be too coarse to show the change, so it is read regardless.
                if !is_compressed(hint) {
                    self.make_due(hint);
                }
                must_list |= self.check(hint);
            } else if (D::LAYOUT.may_hold_logs)(&names) {
                must_list |= self.follow_folder_hint(hint, &names, &request.scope.hints);
            } else {
                others.paths.push(hint.to_owned());
            }
        }
        must_list
    }

    /// Lists a folder that the watcher reported. Returns whether a log was lost.
    fn follow_folder_hint(
        &mut self,
        folder: &Path,
        names: &[&str],
        hints: &BTreeSet<PathBuf>,
    ) -> bool {
        let mut listing = Listing::default();
        if may_lead_to_folder(folder) {
            // Windows also reports the folder of a file that changed, which needs no listing.
            let next_hint = hints.range(folder.to_owned()..).nth(1);
            let is_explained = next_hint.is_some_and(|next| next.starts_with(folder));
            if is_explained && self.under(folder).next().is_some() {
                return false;
            }
            listing.add_logs(folder, names, &D::LAYOUT);
        }
        self.apply_listing(Some(folder), listing)
    }

    fn list_everything(&mut self, roots: &[PathBuf]) {
        let mut listing = Listing::default();
        for root in roots {
            for name in D::LAYOUT.top_folders {
                listing.add_logs(&root.join(name), &[name], &D::LAYOUT);
            }
        }
        self.apply_listing(None, listing);
        self.listed_roots = Some(roots.to_vec());
    }

    /// Takes a new listing of one folder, or else of everything, and returns whether a log was
    /// lost. The logs in a folder that could not be listed are kept as they were.
    fn apply_listing(&mut self, folder: Option<&Path>, listing: Listing) -> bool {
        self.unreadable_folders
            .retain(|known, _| folder.is_some_and(|folder| !known.starts_with(folder)));
        self.unreadable_folders.extend(listing.unreadable);
        let found: HashSet<&Path> = listing.files.iter().map(|(path, _)| path.as_path()).collect();
        let is_missing = |path: &&LogPath| !found.contains(&***path);
        let missing: Vec<_> = match folder {
            Some(folder) => self.under(folder).filter(is_missing).cloned().collect(),
            None => self.files.keys().filter(is_missing).cloned().collect(),
        };
        let mut has_lost = false;
        for path in missing {
            if !self.unreadable_folders.keys().any(|folder| path.starts_with(folder)) {
                has_lost |= self.forget(&path);
            }
        }
        for (path, stamp) in &listing.files {
            self.update_stamp(path, *stamp);
        }
        has_lost
    }

    fn under(&self, folder: &Path) -> impl Iterator<Item = &LogPath> {
        let onwards = self.paths.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        onwards.take_while(move |path| path.starts_with(folder))
    }

    /// Checks the stamps of these logs, and returns whether one of them was lost.
    fn check_all(&mut self, paths: &[&LogPath]) -> bool {
        let mut has_lost = false;
        for path in paths {
            has_lost |= self.check(path);
        }
        has_lost
    }

    /// Checks the stamp of one log, new or known, and returns whether it was lost.
    fn check(&mut self, path: &Path) -> bool {
        match files::stamp(path) {
            Ok(stamp) => self.update_stamp(path, stamp),
            Err(error) if error.kind() == ErrorKind::NotFound => return self.forget(path),
            // The attempt to read it will record the error.
            Err(_) => self.make_due(path),
        }
        false
    }

    /// Records a log's current stamp, and marks the log for reading if it changed.
    fn update_stamp(&mut self, path: &Path, stamp: Stamp) {
        let log = match self.files.get_mut(path) {
            Some(log) => log,
            None => {
                let path = LogPath::from(path);
                self.changed.insert(path.clone());
                self.paths.insert(path.clone());
                self.files.entry(path).or_default()
            }
        };
        let is_due = match &log.failure {
            Some(failure) => !failure.is_damage || log.stamp != stamp,
            None => log.read_as != Some(stamp),
        };
        log.count(&mut self.totals, -1);
        log.stamp = stamp;
        log.count(&mut self.totals, 1);
        if is_due {
            self.make_due(path);
        }
    }

    fn make_due(&mut self, path: &Path) {
        if let Some((path, _)) = self.files.get_key_value(path) {
            self.due.insert(path.clone());
        }
    }

    /// Drops a log that no longer exists. Returns whether it was known.
    fn forget(&mut self, path: &Path) -> bool {
        let Some((path, log)) = self.files.remove_entry(path) else { return false };
        log.count(&mut self.totals, -1);
        self.paths.remove(&path);
        self.due.remove(&path);
        self.failed.remove(&path);
        self.changed.insert(path);
        self.unsaved = self.unsaved.max(Unsaved::Progress);
        true
    }

    /// Reads the logs that changed: those of live sessions first, and then the newest.
    fn read_due(&mut self, is_live: &dyn Fn(&Path) -> bool, out_of_time: &dyn Fn() -> bool) {
        let mut due: Vec<_> = self.due.iter().cloned().collect();
        due.sort_by_cached_key(|path| {
            let log = &self.files[path];
            (log.unread_bytes() > HUGE_BYTES, !is_live(path), Reverse(log.stamp.modified))
        });
        let mut buffer = self.buffer.take().unwrap_or_else(LineBuffer::shared);
        for path in due {
            match self.read_one(&path, &mut buffer, out_of_time) {
                Ok(()) => _ = self.failed.remove(&path),
                Err(error) if error.kind() == ErrorKind::NotFound => _ = self.forget(&path),
                Err(error) => self.record_failure(&path, &error),
            }
            self.changed.insert(path);
            if out_of_time() {
                break;
            }
        }
        if self.due.is_empty() {
            // Iterating over a set takes time for its whole capacity, which a first scan makes large.
            self.due.shrink_to_fit();
        } else {
            self.buffer = Some(buffer);
        }
    }

    fn read_one(
        &mut self,
        path: &Path,
        buffer: &mut LineBuffer,
        out_of_time: &dyn Fn() -> bool,
    ) -> io::Result<()> {
        let log = self.files.get_mut(path).ok_or(ErrorKind::NotFound)?;
        let offset = log.cursor.offset;
        log.count(&mut self.totals, -1);
        let outcome =
            log.cursor.advance(path, &mut log.decoded.handler(path, None), buffer, out_of_time);
        log.count(&mut self.totals, 1);
        if outcome? {
            log.read_as = Some(log.stamp);
            self.due.remove(path);
        } else if log.cursor.offset <= offset {
            log.read_as = None;
        }
        log.failure = None;
        self.unsaved = self.unsaved.max(Unsaved::Progress);
        Ok(())
    }

    fn record_failure(&mut self, path: &LogPath, error: &io::Error) {
        if let Some(log) = self.files.get_mut(path) {
            let is_damage = error.kind() == ErrorKind::InvalidData;
            log.failure = Some(ReadFailure { message: error.to_string(), is_damage });
            self.failed.insert(path.clone());
            self.due.remove(path);
        }
    }

    fn errors(&self) -> impl Iterator<Item = String> {
        let folders = self.unreadable_folders.iter().map(|(folder, error)| (&**folder, error));
        let failure = |path| self.get(path)?.failure.as_ref();
        let files =
            self.failed.iter().filter_map(move |path| Some((&**path, &failure(path)?.message)));
        folders.chain(files).map(|(path, error)| format!("{}: {error}", path.display()))
    }
}

/// Replays one log file, reading only the bytes that were added since the last time.
pub(in crate::agents) struct FileReplay<D> {
    path: LogPath,
    /// The file's stamp when it was last read to its end.
    read_as: Option<Stamp>,
    cursor: Cursor,
    decoded: Decoded<D>,
    heap_bytes: usize,
}

impl<D: Decoder> FileReplay<D> {
    pub fn open(log: &LogId) -> Box<dyn Replay> {
        Box::new(Self {
            path: log.path.clone(),
            read_as: None,
            cursor: Cursor::default(),
            decoded: Decoded::default(),
            heap_bytes: 0,
        })
    }
}

impl<D: Decoder> Replay for FileReplay<D> {
    fn advance(
        &mut self,
        sink: &mut (dyn EventSink + 'static),
        is_cancelled: &dyn Fn() -> bool,
    ) -> io::Result<()> {
        let stamp = files::stamp(&self.path)?;
        if self.read_as == Some(stamp) {
            return Ok(());
        }
        let mut handler = self.decoded.handler(&self.path, Some(sink));
        let outcome =
            self.cursor.advance(&self.path, &mut handler, &mut LineBuffer::default(), is_cancelled);
        drop(handler);
        self.heap_bytes = heap_bytes_of(&self.decoded);
        if outcome? {
            self.read_as = Some(stamp);
        }
        Ok(())
    }

    fn bytes_read(&self) -> u64 {
        self.cursor.offset
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.heap_bytes
    }
}
