//! The top of a task's or a repository's page: its name, how it stands, its buttons and its tabs.

use eframe::egui::{Frame, Margin, Role, Sense, Ui, WidgetInfo, vec2};
use lucide_icons::Icon;

use super::draw_block::show_block;
use super::plain::Heading;
use crate::window::shell::action::Action;
use crate::window::shell::data::World;
use crate::window::shell::pane_actions::Tab;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::button_row::buttons_at_right;
use crate::window::widgets::table::TableContext;
use crate::window::widgets::tabs::tabs;
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, text};
use crate::words;

pub fn show(ui: &mut Ui, heading: &Heading, tab: Tab, world: &World, actions: &mut Vec<Action>) {
    Frame::NONE.inner_margin(Margin { top: 10, bottom: 0, ..Margin::same(16) }).show(ui, |ui| {
        title(ui, heading, actions);
        let spoken = words::joined(heading.facts.iter().map(|fact| Some(fact.text.clone())), " · ");
        let (rect, facts) =
            ui.allocate_exact_size(vec2(ui.available_width(), 22.0), Sense::hover());
        facts.widget_info(|| WidgetInfo::labeled(Role::Label, true, &spoken));
        if text::facts(ui, rect, &heading.facts) {
            facts.on_hover_text(spoken);
        }
        let mut context = TableContext { world, actions, held: None };
        for alert in &heading.alerts {
            ui.add_space(8.0);
            show_block(ui, alert, &mut context);
        }
    });
    actions.extend(tabs(ui, &heading.tabs, tab, 8.0).map(Action::SetTab));
}

fn title(ui: &mut Ui, heading: &Heading, actions: &mut Vec<Action>) {
    let (rect, palette) =
        (blocks::strip(ui, CONTROL + 2.0, Role::Heading, &heading.title), palette(ui));
    let mut buttons = Vec::new();
    for command in &heading.buttons {
        buttons.push((
            Button::new(&command.label).key(command.key).quiet(),
            command.action.clone().into(),
        ));
    }
    for (label, commands) in &heading.menus {
        buttons.push((Button::new(label).trailing(Icon::ChevronDown), commands.clone().into()));
    }
    if let Some(command) = &heading.primary {
        buttons.push((
            Button::new(&command.label).key(command.key).primary(),
            command.action.clone().into(),
        ));
    }
    let room = buttons_at_right(ui, rect, buttons, actions);
    let rest = Line::new(&heading.title, Font::Title, palette.text).left(ui, room);
    if rest.width() > 64.0 {
        Line::new(&heading.aside, Font::Body, palette.muted)
            .left(ui, rest.with_min_x(rest.left() + 8.0));
    }
}
