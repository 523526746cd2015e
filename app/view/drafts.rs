//! Text being typed, and edits on their way to disk. A snapshot never replaces unsaved text.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use repobs_core::*;

use crate::words;

const SAVE_DELAY: Duration = Duration::from_millis(200);

/// A text field of a session that saves as it is typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    Note,
    Alias,
    Item(ItemId),
}

impl Slot {
    fn stored(self, annotation: &Annotation) -> &str {
        match self {
            Self::Note => &annotation.note,
            Self::Alias => annotation.alias.as_deref().unwrap_or_default(),
            Self::Item(id) => {
                annotation.checklist.iter().find(|item| item.id == id).map_or("", |item| &item.text)
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SaveState {
    Saved,
    Saving,
    Failed(String),
}

struct Draft {
    target: Target,
    text: String,
    /// The stored text that this one grew from.
    base: String,
    due: Option<Instant>,
    sent: Option<(Ticket, String)>,
    saved_in: Option<Revision>,
    error: Option<String>,
}

#[derive(Default)]
pub struct Drafts {
    drafts: BTreeMap<(SessionId, Slot), Draft>,
    sent: BTreeMap<Ticket, Edit>,
    failed: Vec<(Edit, String)>,
}

impl Drafts {
    pub fn text<'a>(&'a self, session: &'a Session, slot: Slot) -> &'a str {
        self.drafts
            .get(&(session.id.clone(), slot))
            .map_or_else(|| slot.stored(&session.annotation), |draft| &draft.text)
    }

    pub fn type_text(
        &mut self,
        session: &Session,
        target: Target,
        slot: Slot,
        text: String,
        now: Instant,
    ) {
        let draft = self.drafts.entry((session.id.clone(), slot)).or_insert_with(|| {
            let base = slot.stored(&session.annotation).to_owned();
            Draft {
                target,
                text: String::new(),
                base,
                due: None,
                sent: None,
                saved_in: None,
                error: None,
            }
        });
        // An item that is emptied in order to be retyped keeps its old text meanwhile.
        let is_blank_item = matches!(slot, Slot::Item(_)) && text.trim().is_empty();
        draft.due = (!is_blank_item).then(|| draft.due.unwrap_or(now + SAVE_DELAY));
        (draft.text, draft.saved_in) = (text, None);
    }

    pub fn forget(&mut self, is_gone: impl Fn(&SessionId, Slot) -> bool) {
        self.drafts.retain(|(id, slot), _| !is_gone(id, *slot));
    }

    pub fn send(&mut self, monitor: &mut Monitor, edit: Edit) {
        self.failed.retain(|(earlier, _)| !supersedes(&edit, earlier));
        self.sent.insert(monitor.edit(edit.clone()), edit);
    }

    /// Sends drafts that are due by `now`, or with none given, all. Each has one save in flight at most.
    pub fn flush(&mut self, monitor: &mut Monitor, now: Option<Instant>) {
        for ((_, slot), draft) in &mut self.drafts {
            if draft.sent.is_some()
                || draft.due.take_if(|due| now.is_none_or(|now| *due <= now)).is_none()
            {
                continue;
            }
            let text = draft.text.clone();
            let change = match slot {
                Slot::Note => Change::Note { text, replaces: Some(draft.base.clone()) },
                Slot::Alias => Change::Alias(text),
                Slot::Item(id) => Change::RenameItem(*id, text),
            };
            draft.sent = Some((
                monitor.edit(Edit::Annotate(draft.target.clone(), change)),
                draft.text.clone(),
            ));
        }
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.drafts
            .values()
            .filter(|draft| draft.sent.is_none())
            .filter_map(|draft| draft.due)
            .min()
    }

    pub fn receive(&mut self, Receipt { ticket, outcome, .. }: Receipt) {
        if let Some(edit) = self.sent.remove(&ticket) {
            let error =
                outcome.err().filter(|_| !self.sent.values().any(|later| supersedes(later, &edit)));
            self.failed.extend(error.map(|error| (edit, error.to_string())));
            return;
        }
        for draft in self.drafts.values_mut() {
            let Some((_, text)) = draft.sent.take_if(|(own, _)| *own == ticket) else { continue };
            draft.error = outcome.as_ref().err().map(ToString::to_string);
            if let Ok(revision) = outcome {
                draft.saved_in = (draft.text == text).then_some(revision);
                draft.base = text;
            }
        }
    }

    /// Lets the snapshot through where a draft is saved. In the field that is being typed in, the
    /// typed text wins over another writer's, which the store keeps beside it.
    pub fn reconcile(
        &mut self,
        snapshot: &Snapshot,
        typing_in: Option<(&SessionId, Slot)>,
        now: Instant,
    ) {
        self.drafts.retain(|(id, slot), draft| {
            let is_caught_up = draft.saved_in.is_some_and(|revision| revision <= snapshot.revision);
            let stored = snapshot.session(id).map(|session| slot.stored(&session.annotation));
            // The store trims a one-line text, which must not eat the space just typed.
            let is_only_trimmed = *slot != Slot::Note
                && stored != Some(&draft.text)
                && stored == Some(draft.text.trim());
            let is_held = typing_in == Some((id, *slot)) && *slot == Slot::Note;
            if is_held && is_caught_up && stored != Some(&draft.text) {
                (draft.due, draft.saved_in) = (Some(now), None);
            }
            !is_caught_up || is_only_trimmed || is_held
        });
    }

    /// Drops what is saved, and items that were left blank.
    pub fn leave(&mut self, revision: Revision) {
        self.drafts.retain(|_, draft| {
            draft.due.is_some()
                || draft.sent.is_some()
                || draft.error.is_some()
                || draft.saved_in > Some(revision)
        });
    }

    pub fn retry(&mut self, monitor: &mut Monitor, now: Instant) {
        for draft in self.drafts.values_mut() {
            draft.due = draft.error.take().map(|_| now).or(draft.due);
        }
        std::mem::take(&mut self.failed).into_iter().for_each(|(edit, _)| self.send(monitor, edit));
    }

    pub fn discard_failed(&mut self) {
        self.drafts.retain(|_, draft| draft.error.is_none());
        self.failed.clear();
    }

    pub fn is_busy(&self) -> bool {
        !self.sent.is_empty()
            || self.drafts.values().any(|draft| draft.due.is_some() || draft.sent.is_some())
    }

    pub fn state(&self) -> SaveState {
        let errors = self.drafts.values().filter_map(|draft| draft.error.as_ref());
        match errors.chain(self.failed.iter().map(|(_, error)| error)).next() {
            Some(error) => SaveState::Failed(error.clone()),
            None if self.is_busy() => SaveState::Saving,
            None => SaveState::Saved,
        }
    }

    /// Names each thing that could not be saved.
    pub fn unsaved_things(&self, snapshot: &Snapshot) -> Vec<String> {
        let on = |what: &str, id: &SessionId| {
            format!("{what} on “{}”", words::subject(snapshot, &Subject::Session(id.clone())).0)
        };
        let typed =
            self.drafts.iter().filter(|(_, draft)| draft.error.is_some()).map(|((id, slot), _)| {
                match slot {
                    Slot::Note => on("the note", id),
                    Slot::Alias => on("the alias", id),
                    Slot::Item(_) => on("a checklist item", id),
                }
            });
        let others = self.failed.iter().map(|(edit, _)| match edit {
            Edit::Annotate(target, _) => on("a change", &target.id),
            _ => "a setting".into(),
        });
        typed.chain(others).collect()
    }

    /// Everything typed that could not be saved, for the clipboard.
    pub fn unsaved_text(&self) -> String {
        let typed = self
            .drafts
            .values()
            .filter(|draft| draft.error.is_some())
            .map(|draft| draft.text.as_str());
        let added = self.failed.iter().filter_map(|(edit, _)| match edit {
            Edit::Annotate(_, Change::Tag(text) | Change::AddItem(text))
            | Edit::AliasBranch(_, _, text) => Some(text.as_str()),
            _ => None,
        });
        typed.chain(added).collect::<Vec<_>>().join("\n\n")
    }
}

/// Whether retrying `earlier` would undo `later`.
fn supersedes(later: &Edit, earlier: &Edit) -> bool {
    use Change::{CheckItem, MoveItem, Tag, Untag};
    match (later, earlier) {
        (Edit::Annotate(one, later), Edit::Annotate(other, earlier)) if one.id == other.id => {
            match (later, earlier) {
                (Change::Review(_), Change::Review(_)) | (MoveItem(..), MoveItem(..)) => true,
                (CheckItem(one, _), CheckItem(other, _)) => one == other,
                (Tag(one) | Untag(one), Tag(other) | Untag(other)) => one == other,
                _ => false,
            }
        }
        (Edit::Settings(_), Edit::Settings(_)) | (Edit::Reorder(_), Edit::Reorder(_)) => true,
        (Edit::ChooseBase(one, _), Edit::ChooseBase(other, _))
        | (Edit::PullRequests(one, _), Edit::PullRequests(other, _)) => one == other,
        (Edit::AliasBranch(one, branch, _), Edit::AliasBranch(other, same, _)) => {
            (one, branch) == (other, same)
        }
        _ => false,
    }
}
