//! Buttons at the end of a line, each of which acts or opens a menu.

use eframe::egui::{Rect, Response, Ui, pos2, vec2};

use super::button::Button;
use crate::window::shell::action::{Action, Command, Dialog};
use crate::window::theme::CONTROL;

const GAP: f32 = 6.0;

pub enum Press {
    Act(Box<Action>),
    Menu(Vec<Command>),
}

impl From<Action> for Press {
    fn from(action: Action) -> Self {
        Self::Act(Box::new(action))
    }
}

impl From<Vec<Command>> for Press {
    fn from(commands: Vec<Command>) -> Self {
        Self::Menu(commands)
    }
}

/// Returns the room that is left before them. Tab takes them from left to right.
pub fn buttons_at_right(
    ui: &Ui,
    line: Rect,
    buttons: Vec<(Button, Press)>,
    actions: &mut Vec<Action>,
) -> Rect {
    let total: f32 = buttons.iter().map(|(button, _)| button.natural_width(ui) + GAP).sum();
    let mut left = line.right() - total + GAP;
    for (button, press) in buttons {
        let size = vec2(button.natural_width(ui), CONTROL);
        let rect = Rect::from_min_size(pos2(left, (line.center().y - CONTROL / 2.0).round()), size);
        let id = ui.scope_id().with(("button", button.name()));
        let response = button.show_at(ui, rect, id);
        match press {
            Press::Act(action) => actions.extend(response.clicked().then_some(*action)),
            Press::Menu(commands) => open_menu(&response, || commands, actions),
        }
        left = rect.right() + GAP;
    }
    line.with_max_x(line.right() - total - GAP)
}

pub fn open_menu(
    button: &Response,
    commands: impl FnOnce() -> Vec<Command>,
    actions: &mut Vec<Action>,
) {
    if button.clicked() {
        let at = Some([button.rect.left(), button.rect.bottom() + 4.0]);
        actions.push(Action::Open(Dialog::Menu { commands: commands(), at }));
    }
}
