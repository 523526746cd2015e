//! The inspector's editor for the notes of a session, a task or a repository.

use std::collections::HashSet;
use std::sync::Arc;

use repobs_core::{Change, Owner, Snapshot};

use super::drafts::NoteField;
use crate::window::shell::action::{Action, FocusTarget};
use crate::window::shell::data::ViewData;
use crate::window::shell::services::Services;

/// Something that the user does in the editor for notes.
#[derive(Clone, Debug, PartialEq)]
pub enum NoteAction {
    Change(Change),
    Type(NoteField, String),
    TypeNew(Addition, String),
    /// Adds the tag or checklist item that is typed in the field.
    Add(Addition),
    ShowCompleted(bool),
}

/// What the user is adding to the notes: a tag or a checklist item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addition {
    Tag,
    Item,
}

/// The fields that are hidden while they are empty, each with its name in the Add menu.
pub const FIELDS: [(FocusTarget, &str); 4] = [
    (FocusTarget::Note, "Note"),
    (FocusTarget::NewItem, "Checklist item"),
    (FocusTarget::NewTag, "Tag"),
    (FocusTarget::Alias, "Alias"),
];

/// The state of the inspector's editor for notes: whose notes it shows, and which fields are open.
#[derive(Default)]
pub struct NotesEditor {
    /// The fields that the user has asked for or typed in, which stay even when they are empty.
    pub open_fields: HashSet<FocusTarget>,
    pub owner: Option<Owner>,
    pub shows_completed: bool,
    /// Why the new tag or item was refused.
    pub refusal: Option<(Addition, String)>,
    pub is_note_focused: bool,
    /// The text that is typed in each [`Addition`]'s field.
    typed: [String; 2],
    /// The snapshot in which that text was last typed. It still has the owner if that has gone since.
    typed_in: Arc<Snapshot>,
}

impl NotesEditor {
    pub fn typed(&self, kind: Addition) -> &str {
        &self.typed[kind as usize]
    }

    /// Shows a field so that it can take the focus. Returns whether `place` is one of the fields.
    pub fn open_field(&mut self, place: FocusTarget) -> bool {
        let is_field = FIELDS.iter().any(|(field, _)| *field == place);
        self.open_fields.extend(is_field.then_some(place));
        is_field
    }

    pub fn switch_to(&mut self, owner: Option<Owner>, data: &ViewData, services: &mut Services) {
        if owner != self.owner {
            self.save(data, services);
            self.owner = owner;
            self.shows_completed = false;
            self.open_fields.clear();
        }
    }

    /// Saves everything that is typed, including a tag or item that was not confirmed with Enter.
    pub fn save(&mut self, data: &ViewData, services: &mut Services) {
        for kind in [Addition::Tag, Addition::Item] {
            self.add(kind, data, services);
        }
        self.refusal = None;
        services.flush();
        services.drafts.discard_saved(data.snapshot.revision);
    }

    pub fn apply(&mut self, action: NoteAction, data: &ViewData, services: &mut Services) {
        let Some(owner) = self.owner.clone() else { return };
        match action {
            NoteAction::Change(change) => {
                if let Change::RemoveItem(item) = change {
                    services
                        .drafts
                        .forget(|own, slot| *own == owner && slot == NoteField::Item(item));
                    services.then(Action::Focus(FocusTarget::NewItem));
                }
                services.drafts.annotate(&mut services.monitor, &data.snapshot, &owner, change);
            }
            NoteAction::Type(slot, text) => {
                self.open_fields.extend(match slot {
                    NoteField::Note => Some(FocusTarget::Note),
                    NoteField::Alias => Some(FocusTarget::Alias),
                    _ => None,
                });
                services.drafts.type_text(&data.snapshot, &owner, slot, text, services.clock);
            }
            NoteAction::TypeNew(kind, text) => {
                self.open_field(if kind == Addition::Tag {
                    FocusTarget::NewTag
                } else {
                    FocusTarget::NewItem
                });
                self.typed[kind as usize] = text;
                self.typed_in = data.snapshot.clone();
                self.refusal = None;
            }
            NoteAction::Add(kind) => {
                // A refused text stays in its field, to be shortened.
                let attempt = self.addition(kind).zip(data.snapshot.annotation(&owner));
                let refusal = attempt.and_then(|(change, stored)| stored.check(&change).err());
                self.refusal = refusal.map(|cause| (kind, cause.to_string()));
                if self.refusal.is_none() {
                    self.add(kind, data, services);
                }
            }
            NoteAction::ShowCompleted(is_shown) => self.shows_completed = is_shown,
        }
    }

    fn addition(&self, kind: Addition) -> Option<Change> {
        let text = Some(self.typed(kind).to_owned()).filter(|text| !text.trim().is_empty())?;
        Some(if kind == Addition::Tag { Change::Tag(text) } else { Change::AddItem(text) })
    }

    fn add(&mut self, kind: Addition, data: &ViewData, services: &mut Services) {
        if let Some((change, owner)) = self.addition(kind).zip(self.owner.as_ref()) {
            let has_owner = data.snapshot.annotation(owner).is_some();
            let snapshot = if has_owner { &data.snapshot } else { &self.typed_in };
            services.drafts.annotate(&mut services.monitor, snapshot, owner, change);
        }
        self.typed[kind as usize].clear();
    }
}
