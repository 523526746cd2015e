//! What the user wrote about a session, task or repository, the changes that can be made to it, and
//! its size limits. Text past a limit is refused, never truncated.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;

use crate::Error;
use crate::model::{CommitId, ItemId, LastKnown, PackedBaseline, PastReview, Review};

/// The user's review state, alias, tags, note and checklist for one session, task or repository.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotation {
    pub review: Review,
    pub review_set_at: Option<Timestamp>,
    pub alias: Option<String>,
    pub tags: BTreeSet<String>,
    pub note: String,
    /// Other versions of the note, which are kept so that a concurrent edit or an import loses no
    /// text.
    pub kept_notes: Vec<String>,
    pub checklist: Vec<ChecklistItem>,
    pub updated_at: Option<Timestamp>,
    pub(crate) review_head: Option<CommitId>,
    pub(crate) review_changes: Option<PackedBaseline>,
    /// When the review state was last set to reviewed or complete, whatever it is now.
    pub(crate) settled_at: Option<Timestamp>,
    pub(crate) last_known: LastKnown,
}

/// One to-do item in the user's checklist for a session, task or repository.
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

impl Annotation {
    pub(crate) fn blank() -> &'static Arc<Self> {
        static BLANK: LazyLock<Arc<Annotation>> = LazyLock::new(Arc::default);
        &BLANK
    }

    /// Whether the annotation has nothing to show.
    pub fn is_blank(&self) -> bool {
        self.review == Review::Unreviewed
            && self.alias.is_none()
            && self.tags.is_empty()
            && self.notes().all(String::is_empty)
            && self.checklist.is_empty()
    }

    /// The change that later puts the review back exactly as it is now.
    pub fn restore_review(&self) -> Change {
        Change::RestoreReview(PastReview {
            review: self.review,
            set_at: self.review_set_at,
            head: self.review_head.clone(),
            changes: self.review_changes.clone(),
            settled_at: self.settled_at,
        })
    }

    /// Returns the error that applying the change would give, without applying it.
    pub fn check(&self, change: &Change) -> Result<(), Error> {
        self.clone().apply(change, Timestamp::UNIX_EPOCH)
    }

    pub(crate) fn apply(&mut self, change: &Change, now: Timestamp) -> Result<(), Error> {
        let before = self.clone();
        match change {
            Change::Review(review) => {
                self.review = *review;
                self.review_set_at = Some(now);
                if review.is_approval() {
                    self.settled_at = Some(now);
                }
            }
            Change::RestoreReview(past) => {
                let PastReview { review, set_at, head, changes, settled_at } = past.clone();
                self.review = review;
                self.review_set_at = set_at;
                self.settled_at = settled_at;
                self.review_head = head;
                self.review_changes = changes;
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
            Change::AddItem(text) => {
                let (id, text) = (self.next_item_id(), required("checklist item", text)?);
                self.checklist.push(ChecklistItem {
                    id,
                    text,
                    created_at: now,
                    completed_at: None,
                });
            }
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
        self.check_limits(&before)
    }

    fn keep_note(&mut self, text: String) {
        if !text.is_empty() && text != self.note && !self.kept_notes.contains(&text) {
            self.kept_notes.push(text);
        }
    }

    pub(crate) fn next_item_id(&self) -> ItemId {
        ItemId(self.checklist.iter().map(|item| item.id.0).max().unwrap_or(0).saturating_add(1))
    }

    /// Checks the size limits. Only what was not there `before` is checked, since a later release
    /// may have allowed more.
    pub(crate) fn check_limits(&self, before: &Self) -> Result<(), Error> {
        let note = longest_new(self.notes(), before.notes());
        within("a note", note, NOTE_CHARS, "characters")?;
        within("an alias", longest_new(&self.alias, &before.alias), ALIAS_CHARS, "characters")?;
        within("a tag", longest_new(&self.tags, &before.tags), TAG_CHARS, "characters")?;
        let item = longest_new(self.item_texts(), before.item_texts());
        within("a checklist item", item, ITEM_CHARS, "characters")?;
        let grown = |count: usize, earlier: usize| (count > earlier).then_some(count);
        within("an annotation", grown(self.tags.len(), before.tags.len()), TAGS, "tags")?;
        within("a checklist", grown(self.checklist.len(), before.checklist.len()), ITEMS, "items")
    }

    fn notes(&self) -> impl Iterator<Item = &String> {
        self.kept_notes.iter().chain([&self.note])
    }

    fn item_texts(&self) -> impl Iterator<Item = &String> {
        self.checklist.iter().map(|item| &item.text)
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

/// One edit to an [`Annotation`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Review(Review),
    /// Sets the alias, or removes it if the text is empty.
    Alias(String),
    Tag(String),
    Untag(String),
    Note {
        text: String,
        /// The note that the writer was editing. If the stored note differs, someone else has
        /// changed it, and it is kept beside the new one.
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
    /// Puts back an earlier review state.
    /// [`Annotation::restore_review`](crate::model::Annotation::restore_review) makes this change.
    RestoreReview(PastReview),
}

impl Change {
    pub(crate) fn is_approval(&self) -> bool {
        matches!(self, Self::Review(review) if review.is_approval())
    }

    /// Whether this change makes an `earlier` one unnecessary. A change that carries typed text is
    /// never superseded, so that the text is not lost.
    pub(crate) fn supersedes(&self, earlier: &Self) -> bool {
        match self {
            Self::Review(_) | Self::RestoreReview(_) => {
                matches!(earlier, Self::Review(_) | Self::RestoreReview(_))
            }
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

/// The length in characters of the longest text that is not among the `earlier` ones.
fn longest_new<'a>(
    texts: impl IntoIterator<Item = &'a String>,
    earlier: impl IntoIterator<Item = &'a String>,
) -> Option<usize> {
    let earlier: HashSet<_> = earlier.into_iter().collect();
    texts.into_iter().filter(|text| !earlier.contains(text)).map(|text| text.chars().count()).max()
}

/// Fails with a message about `what` if `size` is past the limit.
pub(crate) fn within(
    what: &str,
    size: Option<usize>,
    limit: usize,
    unit: &str,
) -> Result<(), Error> {
    match size.filter(|size| *size > limit) {
        Some(size) => {
            Err(Error::Refused(format!("{what} is limited to {limit} {unit}; this has {size}")))
        }
        None => Ok(()),
    }
}
