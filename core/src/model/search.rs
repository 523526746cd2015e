//! The results of a search, and the rules by which a text matches a word.

use unicode_normalization::UnicodeNormalization;

use super::{Annotation, Comment, Owner, RepoId, shortened, within};
use crate::Error;

const QUERY_CHARS: usize = 1_000;
const DETAIL_BYTES: usize = 160;

/// The answer to a search: the hits so far, and whether more may follow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Found {
    /// The hits: those found by name first, then by the user's own notes, then by files and
    /// commits.
    pub hits: Vec<Hit>,
    /// Whether every source has been searched. Until then, a later answer may bring more.
    pub is_complete: bool,
    /// Whether some commits and paths have yet to be read from Git, so that the search runs again
    /// at once.
    pub(crate) is_unfinished: bool,
}

/// A session, task or repository that contains all the words of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    pub owner: Owner,
    pub repository: Option<RepoId>,
    pub title: String,
    /// Each field that holds one of the words.
    pub matched: Vec<SearchField>,
    /// The line that contains the most words, to show under the title. None if the names contain
    /// them all.
    pub detail: Option<(SearchField, String)>,
    /// The least significant field that was needed to match all the words. Hits are sorted by it.
    pub(crate) rank: SearchField,
}

/// The fields that are searched, from the most significant to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum SearchField {
    Alias,
    Name,
    Title,
    Tags,
    Note,
    Checklist,
    Comments,
    Commits,
    Paths,
    Files,
}

/// The words of a query, ready to compare.
#[derive(Clone, Debug)]
pub(crate) struct Words(Vec<String>);

impl Words {
    pub fn of(query: &str) -> Result<Self, Error> {
        let length = Some(query.chars().count());
        within("a search", length, QUERY_CHARS, "characters")?;
        let mut words: Vec<_> = query.split_whitespace().map(folded).collect();
        words.sort();
        words.dedup();
        Ok(Self(words))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn tally(&self) -> Tally<'_> {
        let held_by = vec![None; self.0.len()];
        Tally { words: &self.0, held_by, matched: Vec::new(), best: None }
    }
}

/// Collects which of the words one session, task or repository contains.
pub(crate) struct Tally<'a> {
    words: &'a [String],
    /// For each word, the most significant field that contains it.
    held_by: Vec<Option<SearchField>>,
    matched: Vec<SearchField>,
    /// The line that contains the most words so far: the number of words, its field and its text.
    best: Option<(usize, SearchField, String)>,
}

impl Tally<'_> {
    pub fn read(&mut self, field: SearchField, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        for text in texts {
            for line in text.as_ref().lines() {
                self.read_line(field, line);
            }
        }
    }

    pub fn read_notes(&mut self, annotation: &Annotation, comments: &[Comment]) {
        self.read(SearchField::Alias, &annotation.alias);
        self.read(SearchField::Tags, &annotation.tags);
        self.read(SearchField::Note, [&annotation.note].into_iter().chain(&annotation.kept_notes));
        self.read(SearchField::Checklist, annotation.checklist.iter().map(|item| &item.text));
        self.read(SearchField::Comments, comments.iter().map(|comment| &comment.text));
    }

    fn read_line(&mut self, field: SearchField, line: &str) {
        let (text, mut count) = (folded(line), 0);
        for (word, held_by) in self.words.iter().zip(&mut self.held_by) {
            if text.contains(word) {
                *held_by = Some(held_by.map_or(field, |earlier| earlier.min(field)));
                count += 1;
            }
        }
        if count > 0 && !self.matched.contains(&field) {
            self.matched.push(field);
        }
        if field > SearchField::Title && count > self.best.as_ref().map_or(0, |best| best.0) {
            self.best = Some((count, field, shortened(line.trim(), DETAIL_BYTES)));
        }
    }

    /// The hit, or None unless every word was found.
    pub fn hit(mut self, owner: Owner, repository: Option<RepoId>, title: &str) -> Option<Hit> {
        let rank = self.held_by.into_iter().collect::<Option<Vec<_>>>()?.into_iter().max()?;
        let best = self.best.filter(|_| rank > SearchField::Title);
        let detail = best.map(|(_, field, line)| (field, line));
        self.matched.sort();
        Some(Hit {
            owner,
            repository,
            title: title.to_owned(),
            matched: self.matched,
            detail,
            rank,
        })
    }
}

/// The text in the form that is compared, in which letter case, the encoding of accents and the
/// direction of slashes make no difference.
fn folded(text: &str) -> String {
    let text = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
    };
    if text.contains('\\') { text.replace('\\', "/") } else { text }
}
