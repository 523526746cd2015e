//! The text fields that the parts of the notes editor share.

use std::sync::Arc;

use eframe::egui::{Id, Response, Ui};
use repobs_core::{Annotation, Change, Owner};

use super::drafts::Slot;
use crate::window::shell::action::Action;
use crate::window::shell::model::Model;
use crate::window::shell::pane_actions::{Addition, NoteAction};
use crate::window::theme::{Font, palette};
use crate::window::widgets::field::Field;
use crate::window::widgets::text::paragraph;

#[derive(Clone, Copy)]
pub struct Notes<'a> {
    pub owner: &'a Owner,
    pub stored: &'a Arc<Annotation>,
    pub model: &'a Model,
}

impl<'a> Notes<'a> {
    pub fn field(self, slot: Slot, name: &'a str) -> Field<'a> {
        let text = self.model.link.drafts.text(self.owner, self.stored, slot);
        Field::new(field_id(self.owner, slot), name, text)
    }
}

/// Each owner's field is its own widget, so that undo cannot bring in another's text.
pub fn field_id(owner: &Owner, slot: Slot) -> Id {
    Id::unique((owner, slot))
}

pub fn new_field_id(owner: &Owner, kind: Addition) -> Id {
    Id::unique((owner, "new", kind))
}

pub fn change(change: Change) -> Action {
    Action::Note(NoteAction::Change(change))
}

/// The field in which a tag or an item is typed, with the reason if it was refused.
pub fn new_field(ui: &mut Ui, notes: Notes, kind: Addition, actions: &mut Vec<Action>) -> Response {
    let editor = &notes.model.editor;
    let (name, hint) = match kind {
        Addition::Tag => ("New tag", "Add a tag"),
        Addition::Item => ("New checklist item", "Add a checklist item"),
    };
    let typed =
        Field::new(new_field_id(notes.owner, kind), name, editor.typed(kind)).hint(hint).show(ui);
    actions.extend(typed.changed_to.map(|text| Action::Note(NoteAction::TypeNew(kind, text))));
    if typed.is_submitted {
        actions.push(Action::Note(NoteAction::Add(kind)));
        typed.response.request_focus();
    }
    if let Some((_, cause)) = editor.refusal.as_ref().filter(|(refused, _)| *refused == kind) {
        paragraph(ui, &format!("Not added: {cause}"), Font::Small, palette(ui).error);
    }
    typed.response
}
