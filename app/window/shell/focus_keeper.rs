//! Keeps the keyboard focus somewhere useful as dialogs, panes and widgets come and go.

use eframe::egui::{Context, Id, Key, Modifiers, Rect};

use super::action::{Action, FocusTarget};
use super::keymap;
use super::model::Model;
use crate::window::notes;
use crate::window::notes::drafts::NoteField;
use crate::window::notes::state::Addition;
use crate::window::widgets::focus;

/// Moves the keyboard focus on request, and restores it when the focused widget disappears.
#[derive(Default)]
pub struct FocusKeeper {
    /// The panes of the last frame, from left to right.
    pub panes: Vec<(FocusTarget, Rect)>,
    /// The widget that will get the keyboard focus once no dialog is open.
    wanted: Option<Id>,
    last_pane: Option<FocusTarget>,
    was_unfocused: bool,
}

impl FocusKeeper {
    pub fn is_in_inspector(&self) -> bool {
        self.last_pane == Some(FocusTarget::Inspector)
    }

    pub fn send_to(&mut self, model: &Model, place: FocusTarget) {
        let owner = model.editor.owner.as_ref();
        self.wanted = match place {
            FocusTarget::Note => owner.map(|owner| notes::draw::field_id(owner, NoteField::Note)),
            FocusTarget::Alias => owner.map(|owner| notes::draw::field_id(owner, NoteField::Alias)),
            FocusTarget::NewItem => {
                owner.map(|owner| notes::draw::new_field_id(owner, Addition::Item))
            }
            FocusTarget::NewTag => {
                owner.map(|owner| notes::draw::new_field_id(owner, Addition::Tag))
            }
            _ => Some(focus::id_of(place)),
        };
    }

    /// Restores the keyboard focus if its widget has gone. Call it at the start of a frame.
    pub fn settle(&mut self, context: &Context, model: &Model) {
        let focused = context.memory(|memory| memory.focused());
        if model.dialogs.dialog.is_some() {
            self.wanted = self.wanted.or(focused);
            return;
        }
        // egui lets nothing below a modal take the focus until a frame after it has gone.
        if context.memory(|memory| memory.top_modal_layer()).is_some() {
            return context.request_repaint();
        }
        self.last_pane =
            self.pane_in_focus(context).map(|index| self.panes[index].0).or(self.last_pane);
        // Tab leaves the focus nowhere for one frame when it wraps round; two mean that it is lost.
        let is_lost =
            std::mem::replace(&mut self.was_unfocused, focused.is_none()) && focused.is_none();
        let mut places = self.panes.iter().map(|(place, _)| *place);
        let fallback =
            places.clone().find(|place| Some(*place) == self.last_pane).or_else(|| places.next());
        match self.wanted.take().or(fallback.filter(|_| is_lost).map(focus::id_of)) {
            Some(id) => context.memory_mut(|memory| memory.request_focus(id)),
            None if focused.is_none() => context.request_repaint(),
            None => {}
        }
    }

    /// Consumes F6 or Shift+F6, and returns the action that focuses the next or the previous pane.
    pub fn next_pane(&self, context: &Context) -> Option<Action> {
        let is_back = keymap::take(context, Modifiers::SHIFT, Key::F6);
        if !is_back && !keymap::take_plain(context, Key::F6) {
            return None;
        }
        let places: Vec<_> = [FocusTarget::Search]
            .into_iter()
            .chain(self.panes.iter().map(|(place, _)| *place))
            .collect();
        let next = self.pane_in_focus(context).map_or(0, |pane| pane + 1)
            + if is_back { places.len() - 1 } else { 1 };
        Some(Action::Focus(places[next % places.len()]))
    }

    fn pane_in_focus(&self, context: &Context) -> Option<usize> {
        let focused = context.read_response(context.memory(|memory| memory.focused())?)?;
        self.panes.iter().position(|(_, rect)| rect.contains(focused.interact_rect.center()))
    }
}
