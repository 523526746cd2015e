//! Finds a commented line again after its file was edited, from stored hashes of the line and of
//! the lines around it.
//!
//! Positions are proved by *pins*. A pin is the start or the end of the file, or a line that occurs
//! exactly once both in the commented version and in the present version. The line is found if only
//! unchanged lines lie between it and a pin, or if it is the only line with its text between two
//! pins. When in doubt the line is reported as gone, since a comment on a similar line would
//! mislead.

#[cfg(test)]
mod tests;

use std::ops::{Range, RangeInclusive};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::hunks::{self, CONTEXT};
use crate::git::line_diff;
use crate::model::Blob;

/// How many lines on each side of a commented line have their hashes stored with the comment.
const REMEMBERED_LINES: usize = 200;
/// The hashes that represent the start and the end of a file. They let the two ends fix a comment's
/// position, as any line that occurs only once can.
const START: u64 = 0;
const END: u64 = 1;

/// A file's lines and their hashes. `hashes` has extra entries for the start and the end of the
/// file, so the file's first line has the index 1 there.
pub(super) struct Lines<'a> {
    texts: Vec<&'a [u8]>,
    hashes: Vec<u64>,
    places: HashMap<u64, Vec<usize>>,
}

impl<'a> Lines<'a> {
    /// Splits and hashes a file, ignoring line endings, trailing spaces and a byte order mark.
    pub fn of(content: &'a [u8]) -> Self {
        let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
        let lines = content.split_inclusive(|byte| *byte == b'\n');
        Self::of_texts(lines.map(<[u8]>::trim_ascii_end).collect())
    }

    fn of_texts(texts: Vec<&'a [u8]>) -> Self {
        let inner = texts.iter().map(|text| xxh3_64(text));
        let hashes: Vec<_> = [START].into_iter().chain(inner).chain([END]).collect();
        let mut places = HashMap::<_, Vec<_>>::default();
        for (index, hash) in hashes.iter().enumerate() {
            places.entry(*hash).or_default().push(index);
        }
        Self { texts, hashes, places }
    }

    pub fn count(&self) -> usize {
        self.texts.len()
    }

    fn places(&self, hash: u64) -> &[usize] {
        self.places.get(&hash).map_or(&[], Vec::as_slice)
    }

    fn only_place(&self, hash: u64) -> Option<usize> {
        match self.places(hash) {
            [only] => Some(*only),
            _ => None,
        }
    }

    fn digest(&self) -> u64 {
        xxh3_64(&self.hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect::<Vec<_>>())
    }

    fn letters(&self, index: usize) -> usize {
        let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
        self.texts[index - 1].iter().filter(is_letter).count()
    }

    /// Whether a block of code ends between `line` and the line `pin`, so that the two belong to
    /// different blocks.
    fn are_apart(&self, line: usize, pin: usize) -> bool {
        let is_divide = |index: usize| self.closes_block(index) || self.texts[index - 1].is_empty();
        if pin < line {
            !self.closes_block(line) && (pin + 1..line).any(is_divide)
        } else {
            (line..pin).any(is_divide)
        }
    }

    /// The indices of the lines that open the blocks around the line at `index`, judged by
    /// indentation.
    fn headers(&self, index: usize) -> impl Iterator<Item = usize> {
        let mut depth = self.indentation(index);
        (1..index).rev().filter(move |above| {
            let is_header = !self.texts[above - 1].is_empty() && self.indentation(*above) < depth;
            if is_header {
                depth = self.indentation(*above);
            }
            is_header
        })
    }

    /// Whether a line ends a block, as a closing bracket does. Such a line belongs to the block
    /// above it.
    fn closes_block(&self, index: usize) -> bool {
        let text = self.texts[index - 1].trim_ascii_start();
        matches!(text, [b'}' | b')' | b']', ..] | [b'<', b'/', ..] | b"end" | b"fi" | b"done")
    }
}

/// What is stored to find a comment's lines again. It is kept in the user's database, so its fields
/// and hashes must never change.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Anchor {
    /// A hash of the whole file that was commented on. While the file has this hash, `lines` is
    /// still right.
    digest: u64,
    lines: RangeInclusive<usize>,
    first: Surroundings,
    last: Option<Surroundings>,
    /// The version of the file that the comment was written on. It is encoded after the other
    /// fields, and is missing from comments that were stored in format 2 of the database.
    #[serde(skip)]
    pub origin: Origin,
}

/// The version of a file that a comment was written on.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Origin {
    /// The blob ids of the commented version of the file, one for each hash algorithm.
    pub ids: Vec<Blob>,
    /// Whether the commented lines were shown as deleted, so that the commented version is older
    /// than the working file.
    pub is_deleted: bool,
}

/// What a file now has at the place where a commented line used to be.
pub(super) struct Replacement {
    /// The first line that is now at that place, or a neighbouring line if nothing replaced the
    /// commented line. It is counted from 0.
    pub line: usize,
    pub has_other_lines: bool,
}

impl Anchor {
    const VERSION: u8 = 1;

    /// Makes the anchor for a comment on `lines` of `file`, which are counted from 0.
    pub fn new(file: &Lines, lines: RangeInclusive<usize>) -> Self {
        let (first, last) = (*lines.start(), *lines.end());
        Self {
            origin: Origin::default(),
            digest: file.digest(),
            lines,
            first: Surroundings::of(file, first + 1),
            last: (last > first).then(|| Surroundings::of(file, last + 1)),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(&(Self::VERSION, self, &self.origin))
            .expect("plain data always serialises")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (mut anchor, rest) =
            postcard::take_from_bytes::<Self>(bytes.strip_prefix(&[Self::VERSION])?).ok()?;
        if !rest.is_empty() {
            anchor.origin = postcard::from_bytes(rest).ok()?;
        }
        let is_valid = !anchor.lines.is_empty()
            && u32::try_from(*anchor.lines.end()).is_ok()
            && anchor.first.is_valid()
            && anchor.last.as_ref().is_none_or(Surroundings::is_valid);
        is_valid.then_some(anchor)
    }

    /// The numbers that the commented lines had when the comment was written, counted from 0.
    pub fn lines_then(&self) -> RangeInclusive<usize> {
        self.lines.clone()
    }

    /// Whether `lines` of `file`, and `context` lines on each side, are as they were when the
    /// comment was written. `lines` is the result of [`Self::locate`].
    pub fn is_unchanged(
        &self,
        file: &Lines,
        lines: &RangeInclusive<usize>,
        context: usize,
    ) -> bool {
        let length = lines.end() - lines.start();
        let last = self.last.as_ref().unwrap_or(&self.first);
        let is_same = |then: &Surroundings, now: usize, above: usize, below: usize| {
            let (above, below) = (above.min(then.own), below.min(then.lines.len() - 1 - then.own));
            let then = then.lines[then.own - above..=then.own + below].iter().map(|(hash, _)| hash);
            now.checked_sub(above)
                .and_then(|from| file.hashes.get(from..=now + below))
                .is_some_and(|now| then.eq(now))
        };
        length == self.lines.end() - self.lines.start()
            && is_same(&self.first, lines.start() + 1, context, length)
            && is_same(last, lines.end() + 1, length, context)
    }

    /// Whether `lines` of `file`, or any of the three lines on each side, have changed since the
    /// comment was written.
    pub fn has_changed_nearby(&self, file: &Lines, lines: &RangeInclusive<usize>) -> bool {
        !self.is_unchanged(file, lines, CONTEXT as usize)
    }

    /// Finds where the first commented line used to be, once that line is gone. It takes the
    /// nearest lines above and below that occur exactly once in both versions, and diffs what lay
    /// between those two against what lies there now.
    pub fn replacement(&self, file: &Lines) -> Replacement {
        let Surroundings { lines: then, own } = &self.first;
        let [above, below] = self.first.pins_around(*own, file);
        // Without a pin above, the line is taken to be as far from the pin below, or else from the
        // start of the file, as it was.
        let guess =
            below.map_or(self.lines.start() + 1, |(old, new)| (new + own).saturating_sub(old));
        let (from_then, from_now) =
            above.map_or((0, guess.saturating_sub(*own)), |(old, new)| (old + 1, new + 1));
        let from_now = from_now.min(file.hashes.len() - 1);
        let to_then = below.map_or(then.len(), |(old, _)| old);
        let to_now = below
            .map_or(from_now + to_then - from_then, |(_, new)| new)
            .clamp(from_now, file.hashes.len() - 1);

        let (then, now) = (&then[from_then..to_then], &file.hashes[from_now..to_now]);
        let runs = line_diff::runs(
            then.iter().map(|it| it.0.to_le_bytes()),
            now.iter().map(|it| it.to_le_bytes()),
        );
        let runs = runs.unwrap_or_else(|| line_diff::replacement(then.len(), now.len()));
        let line = (own - from_then) as u32;
        let (offset, has_other_lines) = match runs.iter().find(|run| run.before.contains(&line)) {
            Some(run) => (run.after.start, !run.after.is_empty()),
            None => (hunks::follow(&runs, line).unwrap_or_default(), true),
        };
        let line = (from_now + offset as usize).min(file.count()).saturating_sub(1);
        Replacement { line, has_other_lines }
    }

    /// Whether `file` has so many of the lines that surrounded the comment that it must be the
    /// commented file under another name.
    pub fn is_from(&self, file: &Lines) -> bool {
        const MIN_LINES: usize = 3;
        let own = self.first.lines.iter().filter(|(hash, was_unique)| *was_unique && *hash > END);
        let (kept, lost): (Vec<&(u64, bool)>, Vec<_>) =
            own.partition(|line| !file.places(line.0).is_empty());
        self.digest == file.digest() || (kept.len() >= MIN_LINES && kept.len() >= 4 * lost.len())
    }

    /// Finds the commented lines in `file`, or returns None if the first of them is gone. The range
    /// ends at the last commented line that remains.
    pub fn locate(&self, file: &Lines) -> Option<RangeInclusive<usize>> {
        if self.digest == file.digest() && *self.lines.end() < file.count() {
            return Some(self.lines.clone());
        }
        let bare = file.unindented();
        let first = self.first.find(self.first.own, &self.first.unindented(file), [file, &bare])?;
        let last = self.last.as_ref().and_then(|last| {
            let unindented = last.unindented(file);
            let within = (1..=last.own).rev().take(self.lines.end() - self.lines.start());
            let mut found = within.filter_map(|line| last.find(line, &unindented, [file, &bare]));
            found.find(|found| *found > first)
        });
        Some(first - 1..=last.unwrap_or(first) - 1)
    }
}

/// The hashes of one commented line and of the lines around it. The commented line is at the index
/// `own`.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Surroundings {
    /// Each line's hash, and whether the line occurred only once in the file.
    lines: Vec<(u64, bool)>,
    own: usize,
}

/// How strongly a pin supports matching an old line with a new one. A pin is a line that occurs
/// exactly once in both versions of the file. A smaller value is stronger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PinStrength {
    /// Whether the pin (the unique line that supports the match) is in another block of code than
    /// the matched line. Such a pin would stay in place even if the matched line's block were
    /// replaced.
    is_from_outside: bool,
    distance: usize,
}

impl Surroundings {
    fn of(file: &Lines, line: usize) -> Self {
        let (from, to) = (
            line.saturating_sub(REMEMBERED_LINES),
            (line + REMEMBERED_LINES + 1).min(file.hashes.len()),
        );
        let lines = file.hashes[from..to].iter();
        let lines = lines.map(|hash| (*hash, file.only_place(*hash).is_some())).collect();
        Self { lines, own: line - from }
    }

    fn is_valid(&self) -> bool {
        self.own < self.lines.len() && self.lines.len() <= 2 * REMEMBERED_LINES + 1
    }

    /// Finds the stored line at index `old` in `file`, even if its indentation has changed.
    /// `unindented` is `self` with indentation removed, and `bare` is `file` with indentation
    /// removed.
    fn find(&self, old: usize, unindented: &Self, [file, bare]: [&Lines; 2]) -> Option<usize> {
        let found = match (self.follow(old, file), unindented.follow(old, bare)) {
            (Some(exact), Some(loose)) if exact != loose => return None,
            (exact, loose) => exact.or(loose)?,
        };
        let is_remembered = |index: usize| {
            bare.letters(index) > 0
                && unindented.lines.iter().any(|line| line.0 == bare.hashes[index])
        };
        let mut headers = file.headers(found).peekable();
        let is_in_a_new_block = headers.peek().is_some() && !headers.any(is_remembered);
        (!is_in_a_new_block || unindented.shares_paragraph(old, bare, found)).then_some(found)
    }

    /// Whether the paragraph around the stored line at index `old` shares any other line with the
    /// paragraph around the line `new` of `file`. Also true if the stored paragraph has too few
    /// lines to tell.
    fn shares_paragraph(&self, old: usize, file: &Lines, new: usize) -> bool {
        let paragraph = |hashes: &[u64], line: usize| {
            let is_text = |index: &usize| hashes[*index] > END && hashes[*index] != xxh3_64(b"");
            let above = (0..line).rev().take_while(is_text);
            above.chain((line + 1..hashes.len()).take_while(is_text)).collect::<Vec<_>>()
        };
        let hashes: Vec<_> = self.lines.iter().map(|(hash, _)| *hash).collect();
        let then: HashSet<_> =
            paragraph(&hashes, old).into_iter().map(|index| hashes[index]).collect();
        let mut now = paragraph(&file.hashes, new).into_iter();
        then.len() < 2
            || now.any(|index| file.letters(index) > 0 && then.contains(&file.hashes[index]))
    }

    /// Finds the stored line at index `old` in `file`. Hashes are compared exactly, so a line whose
    /// indentation has changed is not found.
    fn follow(&self, old: usize, file: &Lines) -> Option<usize> {
        let hash = self.lines[old].0;
        if matches!(hash, START | END) || file.places(hash).is_empty() {
            return None;
        }
        let is_copied = |here: usize, there: usize, weaker: PinStrength| {
            !weaker.is_from_outside
                && file.letters(here).min(file.letters(there)) > 0
                && self.lines[old].1
        };
        let mut joins = self.joins(old, file);
        joins.sort();
        let (strength, new) = match joins[..] {
            [] => (None, self.between_pins(old, file)?),
            // Two pins in its own block disagree when the block was copied.
            [(one, here), (other, there)]
                if here != there && (one == other || is_copied(here, there, other)) =>
            {
                return None;
            }
            [(strength, _), ..]
                if strength.is_from_outside && self.has_lost_its_block(old, file) =>
            {
                return None;
            }
            [(strength, new), ..] => (Some(strength), new),
        };
        // When a block is deleted, an identical line from another block may end up beside the same
        // pin.
        let mut alike = (0..self.lines.len()).filter(|it| *it != old && self.lines[*it].0 == hash);
        let is_anothers = alike.any(|other_line| {
            let mut joins = self.joins(other_line, file).into_iter();
            joins.any(|(other_strength, place)| {
                place == new && strength.is_none_or(|own| other_strength <= own)
            })
        });
        (!is_anothers).then_some(new)
    }

    /// The positions in `file` that the nearest pin above and the nearest pin below suggest for the
    /// stored line at index `old`, each with its strength. A pin is a line that occurs exactly once
    /// in both versions, and it suggests a position only if all the lines from it to `old` are
    /// unchanged.
    fn joins(&self, old: usize, file: &Lines) -> Vec<(PinStrength, usize)> {
        let join = |(pin, place): (usize, usize)| {
            let new = (place + old).checked_sub(pin)?;
            let then = self.lines[old.min(pin)..=old.max(pin)].iter().map(|(hash, _)| hash);
            let now = file.hashes.get(new.min(place)..=new.max(place))?;
            if !then.eq(now) {
                return None;
            }
            let strength = PinStrength {
                is_from_outside: file.are_apart(new, place),
                distance: old.abs_diff(pin),
            };
            Some((strength, new))
        };
        self.pins_around(old, file).into_iter().flatten().filter_map(join).collect()
    }

    /// Whether the block of code around a repeated line, such as `}`, seems to have been deleted.
    /// That is so if, above or below `old`, all the unique lines up to the next copy of `old` are
    /// gone.
    fn has_lost_its_block(&self, old: usize, file: &Lines) -> bool {
        let (hash, was_unique) = self.lines[old];
        let is_lost = |side: Vec<&(u64, bool)>| {
            let block = side.into_iter().take_while(|line| line.0 != hash);
            let own: Vec<_> = block.filter(|line| line.1 && line.0 > END).collect();
            own.len() > 1 && own.iter().all(|line| file.places(line.0).is_empty())
        };
        let (above, below) = (&self.lines[..old], &self.lines[old + 1..]);
        !was_unique && (is_lost(above.iter().rev().collect()) || is_lost(below.iter().collect()))
    }

    /// The nearest pins above and below the stored line at index `old`, each with its index in
    /// `self` and in `file`. A pin is a line that occurs exactly once in both versions of the file.
    fn pins_around(&self, old: usize, file: &Lines) -> [Option<(usize, usize)>; 2] {
        let pin = |index: usize| {
            let (hash, was_unique) = self.lines[index];
            Some((index, file.only_place(hash).filter(|_| was_unique)?))
        };
        [(0..old).rev().find_map(pin), (old + 1..self.lines.len()).find_map(pin)]
    }

    /// Finds a line whose neighbours changed on both sides, by searching between the nearest lines
    /// above and below that occur exactly once in both versions. A lone bracket may close another
    /// block now, so it counts only if lines were added around it and none was removed.
    fn between_pins(&self, old: usize, file: &Lines) -> Option<usize> {
        let [Some(above), Some(below)] = self.pins_around(old, file) else { return None };
        let (then, hash) = (&self.lines[above.0 + 1..below.0], self.lines[old].0);
        let gap: Range<usize> = above.1 + 1..below.1;
        let (offset, stretch) = (old - above.0 - 1, || then.iter().map(|line| &line.0));
        let mut alike = file.places(hash).iter().filter(|place| gap.contains(place));
        let mut intact = alike.clone().filter(|place| {
            let from = place.checked_sub(offset).filter(|from| *from >= gap.start);
            from.is_some_and(|from| {
                stretch().eq(file.hashes[from..gap.end].iter().take(then.len()))
            })
        });
        if let (Some(only), None) = (intact.next(), intact.next()) {
            return Some(*only);
        }
        let new = *alike.next()?;
        if alike.next().is_some() || then.iter().filter(|line| line.0 == hash).count() > 1 {
            return None;
        }
        let has_stayed = (gap.len(), new - gap.start) == (then.len(), offset);
        let now: HashSet<_> = file.hashes[gap].iter().collect();
        let is_all_there = stretch().all(|hash| now.contains(hash));
        let min_letters = if has_stayed && self.lines[old].1 { 1 } else { "else".len() + 1 };
        (is_all_there || file.letters(new) >= min_letters).then_some(new)
    }
}

const MAX_SPACES: usize = 40;
const MAX_TABS: usize = 10;
/// The most lines that a file can have for reindented lines to be searched for in it. That search
/// hashes each line with every possible indentation, which in a longer file would delay the diff.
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
    /// A copy of `self` in which each line has the hash that it would have without indentation.
    /// Only hashes are stored, so this works only for lines whose text `file` still has, at any
    /// indentation.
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
