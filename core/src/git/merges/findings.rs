//! The findings of one repository, by pair of commits, in memory and in the cache.

use std::collections::{HashMap, HashSet};

use super::finding::{Finding, Ground};
use crate::cache::CacheFile;
use crate::git::ObjectsStamp;
use crate::model::CommitId;

/// A branch's tip, and the base's.
pub(super) type Pair = (CommitId, CommitId);

/// Fewer new findings than this are not worth a write before the last one is in.
const MIN_UNSAVED: usize = 64;
const SPARE_FINDINGS: usize = 64;

#[derive(Default)]
pub(super) struct Findings {
    file: Option<CacheFile>,
    is_loaded: bool,
    objects: ObjectsStamp,
    known: HashMap<Pair, Finding>,
    unsaved: usize,
}

impl Findings {
    pub fn cached_in(file: CacheFile) -> Self {
        Self { file: Some(file), ..Self::default() }
    }

    /// Also disregards the file, which the next save replaces.
    pub fn forget(&mut self) {
        *self = Self { file: self.file.take(), is_loaded: true, unsaved: 1, ..Self::default() };
    }

    /// Drops what these objects, or another shape of history, may have made untrue.
    pub fn align_with(&mut self, objects: ObjectsStamp) {
        if !std::mem::replace(&mut self.is_loaded, true)
            && let Some(stored) = self.file.as_ref().and_then(CacheFile::load)
        {
            (self.objects, self.known) = stored;
        }
        if self.objects.history_overrides != objects.history_overrides {
            self.known.clear();
        } else if self.objects.packs != objects.packs {
            self.known.retain(|_, finding| !finding.ground.awaits_objects());
        }
        self.objects = objects;
    }

    pub fn get(&self, pair: &Pair) -> Option<&Finding> {
        self.known.get(pair)
    }

    pub fn insert(&mut self, pair: Pair, finding: Finding) {
        self.known.insert(pair, finding);
        self.unsaved += 1;
    }

    /// Findings about former tips stay until they outnumber the others.
    pub fn keep_only(&mut self, tips: &HashSet<&CommitId>, bases: &HashSet<&CommitId>) {
        self.known.retain(|(_, target), _| bases.contains(target) || tips.contains(target));
        if self.known.len() > 2 * tips.len() * bases.len() + SPARE_FINDINGS {
            self.known.retain(|(tip, _), _| tips.contains(tip));
        }
    }

    /// Waits for a share of new findings, so that all the writes together stay linear.
    pub fn save_if_worthwhile(&mut self) {
        if self.unsaved >= MIN_UNSAVED.max(self.known.len() / 4) {
            self.save();
        }
    }

    pub fn save(&mut self) {
        let Some(file) = self.file.as_ref().filter(|_| self.unsaved > 0) else { return };
        // A read may have failed for a reason that is gone by the next start.
        let is_lasting =
            |(_, finding): &(&Pair, &Finding)| !matches!(finding.ground, Ground::Unreadable(_));
        let lasting: HashMap<_, _> = self.known.iter().filter(is_lasting).collect();
        file.save(&(self.objects, lasting));
        self.unsaved = 0;
    }
}
