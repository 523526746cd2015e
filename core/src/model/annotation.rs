//! What the user wrote about a session, and the changes that can be made to it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{CommitId, ItemId, Session};
use crate::Error;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Review {
    #[default]
    Unreviewed,
    NeedsReview,
    Reviewed,
    Complete,
    Flagged,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotation {
    pub review: Review,
    pub review_set_at: Option<Timestamp>,
    pub alias: Option<String>,
    pub tags: BTreeSet<String>,
    pub note: String,
    /// Text that a concurrent edit or an import would otherwise have replaced.
    pub kept_notes: Vec<String>,
    pub checklist: Vec<ChecklistItem>,
    pub updated_at: Option<Timestamp>,
    pub(crate) review_head: Option<CommitId>,
    pub(crate) last_known: LastKnown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChecklistItem {
    pub id: ItemId,
    pub text: String,
    pub created_at: Timestamp,
    pub completed_at: Option<Timestamp>,
}

impl ChecklistItem {
    pub fn is_done(&self) -> bool {
        self.completed_at.is_some()
    }
}

/// Keeps an annotated session recognisable after its log is deleted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct LastKnown {
    pub title: String,
    pub cwd: Option<PathBuf>,
    pub activity_at: Option<Timestamp>,
}

impl LastKnown {
    pub fn of(session: &Session) -> Self {
        let details = &session.details;
        Self {
            title: details.title.clone(),
            cwd: details.cwd.clone(),
            activity_at: details.last_activity_at,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    Review(Review),
    /// An empty alias removes it.
    Alias(String),
    Tag(String),
    Untag(String),
    Note {
        text: String,
        /// The note that the writer saw. If the stored one differs, it is kept beside the new.
        replaces: Option<String>,
    },
    DiscardKeptNote(String),
    AddItem(String),
    RenameItem(ItemId, String),
    CheckItem(ItemId, bool),
    /// Checks or unchecks an item by its text.
    CheckText(String, bool),
    MoveItem(ItemId, usize),
    RemoveItem(ItemId),
}

impl Change {
    /// Changes that carry typed text are never superseded, so that the text is not dropped.
    pub(crate) fn supersedes(&self, earlier: &Self) -> bool {
        match self {
            Self::Review(_) => matches!(earlier, Self::Review(_)),
            Self::MoveItem(..) => matches!(earlier, Self::MoveItem(..)),
            Self::CheckItem(id, _) => matches!(earlier, Self::CheckItem(same, _) if same == id),
            Self::Tag(tag) | Self::Untag(tag) => {
                matches!(earlier, Self::Tag(same) | Self::Untag(same) if same == tag)
            }
            Self::Alias(_)
            | Self::Note { .. }
            | Self::DiscardKeptNote(_)
            | Self::AddItem(_)
            | Self::RenameItem(..)
            | Self::CheckText(..)
            | Self::RemoveItem(_) => false,
        }
    }
}

const NOTE_CHARS: usize = 100_000;
const ALIAS_CHARS: usize = 200;
const TAG_CHARS: usize = 100;
const ITEM_CHARS: usize = 2_000;
const TAGS: usize = 200;
const ITEMS: usize = 1_000;

impl Annotation {
    /// The refusal that the change would meet, if any.
    pub fn check(&self, change: &Change) -> Result<(), Error> {
        self.clone().apply(change, Timestamp::UNIX_EPOCH)
    }

    pub(crate) fn apply(&mut self, change: &Change, now: Timestamp) -> Result<(), Error> {
        match change {
            Change::Review(review) => {
                self.review = *review;
                self.review_set_at = Some(now);
            }
            Change::Alias(alias) => self.alias = checked_alias(alias)?,
            Change::Tag(tag) => drop(self.tags.insert(required("tag", tag)?)),
            Change::Untag(tag) => drop(self.tags.remove(tag.trim())),
            Change::Note { text, replaces } => {
                let stored = std::mem::replace(&mut self.note, text.clone());
                if replaces.as_ref().is_some_and(|seen| *seen != stored) {
                    self.keep_note(stored);
                }
            }
            Change::DiscardKeptNote(text) => self.kept_notes.retain(|kept| kept != text),
            Change::AddItem(text) => self.push_item(required("checklist item", text)?, now, None),
            Change::RenameItem(id, text) => {
                let index = self.position(*id)?;
                self.checklist[index].text = required("checklist item", text)?;
            }
            Change::CheckItem(id, done) => self.tick(self.position(*id)?, *done, now),
            Change::CheckText(text, done) => {
                let named =
                    self.checklist.iter().enumerate().filter(|(_, item)| item.text == text.trim());
                let (index, _) = named
                    .min_by_key(|(_, item)| item.is_done() == *done)
                    .ok_or_else(|| Error::Refused(format!("the checklist has no item {text:?}")))?;
                self.tick(index, *done, now);
            }
            Change::MoveItem(id, to) => {
                let item = self.checklist.remove(self.position(*id)?);
                self.checklist.insert((*to).min(self.checklist.len()), item);
            }
            Change::RemoveItem(id) => self.checklist.retain(|item| item.id != *id),
        }
        self.updated_at = Some(now);
        self.check_limits()
    }

    /// Keeps `text` unless it is already here. Returns whether it was added.
    pub(crate) fn keep_note(&mut self, text: String) -> bool {
        let is_new = !text.is_empty() && text != self.note && !self.kept_notes.contains(&text);
        self.kept_notes.extend(is_new.then_some(text));
        is_new
    }

    pub(crate) fn push_item(
        &mut self,
        text: String,
        created_at: Timestamp,
        completed_at: Option<Timestamp>,
    ) {
        let id = ItemId(self.checklist.iter().map(|item| item.id.0).max().unwrap_or(0) + 1);
        self.checklist.push(ChecklistItem { id, text, created_at, completed_at });
    }

    pub(crate) fn check_limits(&self) -> Result<(), Error> {
        let length = |text: &String| text.chars().count();
        let longest_note = self.kept_notes.iter().chain([&self.note]).map(length).max();
        within("a note", longest_note, NOTE_CHARS, "characters")?;
        within("an alias", self.alias.as_ref().map(length), ALIAS_CHARS, "characters")?;
        within("a tag", self.tags.iter().map(length).max(), TAG_CHARS, "characters")?;
        let longest_item = self.checklist.iter().map(|item| length(&item.text)).max();
        within("a checklist item", longest_item, ITEM_CHARS, "characters")?;
        within("a session", Some(self.tags.len()), TAGS, "tags")?;
        self.check_item_count()
    }

    pub(crate) fn check_item_count(&self) -> Result<(), Error> {
        within("a checklist", Some(self.checklist.len()), ITEMS, "items")
    }

    fn position(&self, id: ItemId) -> Result<usize, Error> {
        let found = self.checklist.iter().position(|item| item.id == id);
        found.ok_or_else(|| Error::Refused("that checklist item was removed meanwhile".into()))
    }

    fn tick(&mut self, index: usize, done: bool, now: Timestamp) {
        let item = &mut self.checklist[index];
        item.completed_at = done.then(|| item.completed_at.unwrap_or(now));
    }
}

pub(crate) fn checked_alias(alias: &str) -> Result<Option<String>, Error> {
    let alias = alias.trim();
    within("an alias", Some(alias.chars().count()), ALIAS_CHARS, "characters")?;
    Ok((!alias.is_empty()).then(|| alias.to_owned()))
}

fn required(what: &str, text: &str) -> Result<String, Error> {
    match text.trim() {
        "" => Err(Error::Refused(format!("a {what} cannot be empty"))),
        text => Ok(text.to_owned()),
    }
}

fn within(what: &str, size: Option<usize>, limit: usize, unit: &str) -> Result<(), Error> {
    match size.filter(|size| *size > limit) {
        Some(size) => {
            Err(Error::Refused(format!("{what} is limited to {limit} {unit}; this has {size}")))
        }
        None => Ok(()),
    }
}
