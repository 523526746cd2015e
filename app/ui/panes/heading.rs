//! The top of a task's or a repository's page: its name, how it stands, its buttons and its tabs.

use eframe::egui::{Frame, Id, Margin, Rect, Role, Sense, Ui, WidgetInfo, vec2};
use lucide_icons::Icon;

use crate::ui::theme::{CONTROL, Font, palette};
use crate::ui::widgets::text::{self, Line};
use crate::ui::widgets::{Button, TableContext, blocks, buttons_at_right, focus, show_block};
use crate::view::pages::{Heading, Tab};
use crate::view::{Action, World};
use crate::words;

const TABS: f32 = 32.0;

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
    tabs(ui, heading, tab, actions);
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

fn tabs(ui: &mut Ui, heading: &Heading, current: Tab, actions: &mut Vec<Action>) {
    let (palette, (_, row)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), TABS)));
    ui.painter().hline(row.x_range(), row.bottom() - 0.5, palette.rule());
    let mut left = row.left() + 8.0;
    for (tab, count) in &heading.tabs {
        let (name, count) = (tab.to_string(), count.map(|count| count.to_string()));
        let count_line = count.as_deref().map(|count| Line::new(count, Font::Count, palette.muted));
        let width = Line::new(&name, Font::Body, palette.text).width(ui)
            + count_line.map_or(0.0, |line| line.width(ui) + 6.0);
        let rect = Rect::from_x_y_ranges(left..=left + width.ceil() + 16.0, row.y_range());
        let (response, is_on) =
            (ui.interact(rect, Id::unique(("tab", tab)), Sense::click()), *tab == current);
        let spoken = || words::joined([Some(name.clone()), count.clone()], " ");
        response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_on, spoken()));

        let inner = rect.shrink2(vec2(8.0, 0.0));
        let ink = if is_on || response.hovered() { palette.text } else { palette.muted };
        let rest = Line::new(&name, Font::Body, ink).left(ui, inner);
        if let Some(line) = count_line {
            line.right(ui, rest);
        }
        if is_on {
            ui.painter().rect_filled(inner.with_min_y(inner.bottom() - 2.0), 0.0, palette.accent);
        }
        focus::show(ui, &response);
        actions.extend(response.clicked().then_some(Action::SetTab(*tab)));
        left = rect.right() + 4.0;
    }
}
