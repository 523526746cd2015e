//! Lets an anchor match lines whose indentation has changed.
//!
//! An anchor holds hashes of whole lines. A line that was only re-indented is recognised by hashing
//! its text with each likely indentation.

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::{Lines, Surroundings};

const MAX_SPACES: usize = 40;
const MAX_TABS: usize = 10;
/// The longest file in which indentations are tried. In a longer one the search would delay the
/// diff.
const MAX_LINES: usize = 50_000;

impl Lines<'_> {
    pub(super) fn unindented(&self) -> Self {
        Self::of_texts(self.texts.iter().map(|text| text.trim_ascii_start()).collect())
    }

    pub(super) fn indentation(&self, index: usize) -> usize {
        let text = self.texts[index - 1];
        text.len() - text.trim_ascii_start().len()
    }
}

impl Surroundings {
    /// These lines with the hashes that they would have without indentation, for those whose text
    /// `file` still has.
    pub(super) fn unindented(&self, file: &Lines) -> Self {
        let wanted: HashSet<_> = self.lines.iter().map(|(hash, _)| *hash).collect();
        let spaces = (0..=MAX_SPACES).map(|count| vec![b' '; count]);
        let indents: Vec<_> =
            spaces.chain((1..=MAX_TABS).map(|count| vec![b'\t'; count])).collect();
        let (mut bare_hashes, mut tried, mut line) =
            (HashMap::default(), HashSet::default(), Vec::new());
        for (text, hash) in file.texts.iter().zip(&file.hashes[1..]) {
            let bare = text.trim_ascii_start();
            let bare_hash = xxh3_64(bare);
            if wanted.contains(hash) {
                bare_hashes.insert(*hash, bare_hash);
            }
            if file.count() > MAX_LINES || !tried.insert(bare_hash) {
                continue;
            }
            for indent in &indents {
                line.clear();
                line.extend(indent.iter().chain(bare));
                let hash = xxh3_64(&line);
                if wanted.contains(&hash) {
                    bare_hashes.insert(hash, bare_hash);
                }
            }
        }
        let bare = |hash: &u64| *bare_hashes.get(hash).unwrap_or(hash);
        let mut counts = HashMap::<_, usize>::default();
        for (hash, _) in &self.lines {
            *counts.entry(bare(hash)).or_default() += 1;
        }
        let lines = self.lines.iter();
        let lines =
            lines.map(|(hash, was_unique)| (bare(hash), *was_unique && counts[&bare(hash)] == 1));
        Self { lines: lines.collect(), own: self.own }
    }
}
