//! Maps line numbers between two versions of a text.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};

use gix_imara_diff::Hunk;
use repobs_core::{FileText, runs_or_replacement};

use crate::window::shell::repaint::Wake;

/// The edits that turn one version of a text into the next. The default map has no edits.
#[derive(Clone, Default)]
pub struct LineMap(Vec<Hunk>);

impl LineMap {
    /// Diffs the two texts. This can be slow, so only [`LineMapper`]'s thread calls it.
    fn between(earlier: &FileText, later: &FileText) -> Self {
        Self(runs_or_replacement(earlier.bytes(), later.bytes()))
    }

    /// The number that a line has after the edit. A rewritten or removed line maps to the line that
    /// took its place.
    pub fn later(&self, line: u32) -> u32 {
        let passed = self.0.partition_point(|edit| edit.before.start <= line);
        let Some(Hunk { before, after }) = self.0[..passed].last() else { return line };
        if line < before.end {
            (after.start + line - before.start).min(after.end.saturating_sub(1).max(after.start))
        } else {
            after.end + (line - before.end)
        }
    }

    /// The lines of the later text that were added or rewritten, and the line after each removal.
    pub fn edited(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|Hunk { after, .. }| after.start..after.end.max(after.start + 1))
    }

    /// The number that a line had before the edit, or none for a line that is new.
    pub fn earlier(&self, line: u32) -> Option<u32> {
        let passed = self.0.partition_point(|edit| edit.after.start <= line);
        let Some(Hunk { before, after }) = self.0[..passed].last() else { return Some(line) };
        Some(before.end + line.checked_sub(after.end)?)
    }
}

/// Makes [`LineMap`]s on a background thread, so that no frame has to diff a file.
///
/// When a shown file changes, the viewer holds the new answer back until [`Self::prepare`] says
/// that its maps are ready, and then reads them with [`Self::get`].
pub struct LineMapper {
    /// The maps that have been asked for, keyed by the memory addresses of their two texts. Each
    /// entry keeps its texts alive, so that an address cannot be reused.
    jobs: HashMap<[usize; 2], Arc<MapJob>>,
    wake: Wake,
}

/// Two versions of a text, and the map between them once it has been made.
struct MapJob {
    earlier: Arc<FileText>,
    later: Arc<FileText>,
    map: OnceLock<LineMap>,
}

impl LineMapper {
    pub fn new(wake: Wake) -> Self {
        Self { jobs: HashMap::new(), wake }
    }

    /// Starts mapping each pair of an earlier and a later text that differ, unless that has been
    /// started already. Returns whether all the maps are ready.
    pub fn prepare(&mut self, pairs: Vec<(&Arc<FileText>, &Arc<FileText>)>) -> bool {
        let (mut is_ready, mut new_jobs) = (true, Vec::new());
        for (earlier, later) in pairs {
            let key = key_of(earlier, later);
            if let Some(job) = self.jobs.get(&key) {
                is_ready &= job.map.get().is_some();
            } else if earlier != later {
                let job = Arc::new(MapJob {
                    earlier: earlier.clone(),
                    later: later.clone(),
                    map: OnceLock::new(),
                });
                new_jobs.push(Arc::downgrade(&job));
                self.jobs.insert(key, job);
            }
        }
        if new_jobs.is_empty() {
            return is_ready;
        }
        let wake = self.wake.clone();
        let thread = std::thread::Builder::new().name("line map".into()).spawn(move || {
            // A job that the viewer has dropped in the meantime is skipped.
            for job in new_jobs.iter().filter_map(Weak::upgrade) {
                job.map.get_or_init(|| LineMap::between(&job.earlier, &job.later));
            }
            wake();
        });
        if let Err(error) = &thread {
            log::warn!("the diff cannot keep its place through an edit: {error}");
        }
        thread.is_err()
    }

    /// The map between two texts that [`Self::prepare`] was given. Equal texts get an empty map.
    pub fn get(&self, earlier: &Arc<FileText>, later: &Arc<FileText>) -> LineMap {
        let job = self.jobs.get(&key_of(earlier, later));
        job.and_then(|job| job.map.get()).cloned().unwrap_or_default()
    }

    /// Drops every map, and the texts that they were made from.
    pub fn clear(&mut self) {
        self.jobs.clear();
    }
}

fn key_of(earlier: &Arc<FileText>, later: &Arc<FileText>) -> [usize; 2] {
    [earlier, later].map(|text| Arc::as_ptr(text).addr())
}
