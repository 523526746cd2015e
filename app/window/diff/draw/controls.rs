//! Buttons that stand for one of the diff's keys.

use eframe::egui::{Id, Rect, Ui, pos2, vec2};

use crate::window::diff::action::ReviewAction;
use crate::window::diff::keys::binding_of;
use crate::window::diff::scroll::Position;
use crate::window::shell::action::Action;
use crate::window::shell::shortcut::Shortcut;
use crate::window::theme::CONTROL;
use crate::window::widgets::button::Button;

pub fn key_of(action: &ReviewAction) -> Option<Shortcut> {
    binding_of(action).map(|binding| Shortcut::InDiff(binding.keys))
}

pub fn button(ui: &mut Ui, button: Button, action: ReviewAction, actions: &mut Vec<Action>) {
    if button.key(key_of(&action)).show(ui).clicked() {
        actions.push(action.into());
    }
}

/// The buttons of one row of the diff, which the keyboard reaches through the row.
pub struct RowButtons<'a> {
    pub position: Position,
    /// What is left of the row.
    pub room: Rect,
    pub actions: &'a mut Vec<Action>,
}

impl RowButtons<'_> {
    pub fn left(&mut self, ui: &Ui, button: Button, action: ReviewAction) {
        let (left, width) = (self.room.left(), button.natural_width(ui));
        self.room.min.x += width;
        self.place(ui, left, width, button, action);
    }

    pub fn right(&mut self, ui: &Ui, button: Button, action: ReviewAction) {
        let width = button.natural_width(ui);
        self.room.max.x -= width;
        self.place(ui, self.room.right(), width, button, action);
    }

    fn place(&mut self, ui: &Ui, left: f32, width: f32, button: Button, action: ReviewAction) {
        let rect = Rect::from_min_size(
            pos2(left, self.room.center().y - CONTROL / 2.0),
            vec2(width, CONTROL),
        );
        let id = Id::unique(("diff button", self.position, &action_name(&action)));
        if button.key(key_of(&action)).without_tab_stop().show_at(ui, rect, id).clicked() {
            self.actions.extend([ReviewAction::Point(self.position), action].map(Action::from));
        }
    }
}

fn action_name(action: &ReviewAction) -> String {
    format!("{action:?}")
}
