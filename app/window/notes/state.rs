//! The inspector's editor for the notes of a session, a task or a repository.

use repobs_core::{Change, Owner};

use super::drafts::Slot;
use crate::window::shell::action::Action;
use crate::window::shell::data::World;
use crate::window::shell::effect::Place;
use crate::window::shell::pane_actions::{Addition, NoteAction};
use crate::window::shell::services::Link;

#[derive(Default)]
pub struct Editor {
    pub owner: Option<Owner>,
    pub shows_completed: bool,
    /// Why the new tag or item was refused.
    pub refusal: Option<(Addition, String)>,
    pub is_note_focused: bool,
    /// What stands in each [`Addition`]'s field.
    typed: [String; 2],
}

impl Editor {
    pub fn typed(&self, kind: Addition) -> &str {
        &self.typed[kind as usize]
    }

    pub fn turn_to(&mut self, owner: Option<Owner>, world: &World, link: &mut Link) {
        if owner != self.owner {
            self.save(world, link);
            (self.owner, self.shows_completed) = (owner, false);
        }
    }

    /// Saves everything typed, entered or not.
    pub fn save(&mut self, world: &World, link: &mut Link) {
        for kind in [Addition::Tag, Addition::Item] {
            self.add(kind, world, link);
        }
        self.refusal = None;
        link.flush();
        link.drafts.leave(world.snapshot.revision);
    }

    pub fn apply(&mut self, action: NoteAction, world: &World, link: &mut Link) {
        let Some(owner) = self.owner.clone() else { return };
        match action {
            NoteAction::Change(change) => {
                if let Change::RemoveItem(item) = change {
                    link.drafts.forget(|own, slot| *own == owner && slot == Slot::Item(item));
                    link.then(Action::Focus(Place::NewItem));
                }
                link.drafts.annotate(&mut link.monitor, &world.snapshot, &owner, change);
            }
            NoteAction::Type(slot, text) => {
                link.drafts.type_text(&world.snapshot, &owner, slot, text, link.clock);
            }
            NoteAction::TypeNew(kind, text) => {
                (self.typed[kind as usize], self.refusal) = (text, None);
            }
            NoteAction::Add(kind) => {
                // A refused text stays in its field, to be shortened.
                let attempt = self.addition(kind).zip(world.snapshot.annotation(&owner));
                let refusal = attempt.and_then(|(change, stored)| stored.check(&change).err());
                self.refusal = refusal.map(|cause| (kind, cause.to_string()));
                if self.refusal.is_none() {
                    self.add(kind, world, link);
                }
            }
            NoteAction::ShowCompleted(is_shown) => self.shows_completed = is_shown,
        }
    }

    fn addition(&self, kind: Addition) -> Option<Change> {
        let text = Some(self.typed(kind).to_owned()).filter(|text| !text.trim().is_empty())?;
        Some(if kind == Addition::Tag { Change::Tag(text) } else { Change::AddItem(text) })
    }

    fn add(&mut self, kind: Addition, world: &World, link: &mut Link) {
        if let Some((change, owner)) = self.addition(kind).zip(self.owner.as_ref()) {
            link.drafts.annotate(&mut link.monitor, &world.snapshot, owner, change);
        }
        self.typed[kind as usize].clear();
    }
}
