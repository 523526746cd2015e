//! What a search found, and what it takes for a text to hold a word.

use unicode_normalization::UnicodeNormalization;

use super::{Annotation, Comment, Owner, RepoId, shortened, within};
use crate::Error;

const QUERY_CHARS: usize = 1_000;
const DETAIL_BYTES: usize = 160;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Found {
    /// Those found by name first, then the user's own words, then files and commits.
    pub hits: Vec<Hit>,
    /// Until then, a later answer may bring more.
    pub is_complete: bool,
    /// Git has more to tell at once.
    pub(crate) is_unfinished: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    pub owner: Owner,
    pub repository: Option<RepoId>,
    pub title: String,
    /// Each field that holds one of the words.
    pub matched: Vec<SearchField>,
    /// The line that holds the most words, unless the names hold them all.
    pub detail: Option<(SearchField, String)>,
    /// The last field that it takes to hold all of the words.
    pub(crate) rank: SearchField,
}

/// The most telling first.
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

/// Which of the words one thing has been seen to hold.
pub(crate) struct Tally<'a> {
    words: &'a [String],
    /// For each word, the most telling field.
    held_by: Vec<Option<SearchField>>,
    matched: Vec<SearchField>,
    /// With the number of words in it.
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

    /// None unless it holds every word.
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

/// Letter case, how an accent is encoded, and the way a slash leans make no difference.
fn folded(text: &str) -> String {
    let text = match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => {
            text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
        }
    };
    if text.contains('\\') { text.replace('\\', "/") } else { text }
}
