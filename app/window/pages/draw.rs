//! Draws the page for the selection.

use eframe::egui::{Frame, Margin, Role, Sense, Ui, WidgetInfo, vec2};
use lucide_icons::Icon;

use super::centre::Centre;
use crate::window::shell::action::{Action, FocusTarget, Tab};
use crate::window::shell::data::ViewData;
use crate::window::shell::model::Model;
use crate::window::shell::view_state::TableId;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::{Button, buttons_at_right};
use crate::window::widgets::content::{Block, Page, PageHeading, Tone};
use crate::window::widgets::table::{TableContext, table};
use crate::window::widgets::tabs::tabs;
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, scroll, text};
use crate::window::{
    board, clean_up, comments, diff, inbox, journal, merge_order, notes, sessions,
};
use crate::words;

const GAP: f32 = 16.0;
const CLEAN_UP: &str = "Clean up all repositories";

/// Draws the page, and returns the list that the pointer or the keyboard focus is in.
pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) -> Option<TableId> {
    let data = &model.data;
    notes::draw::unsaved_banner(ui, model, actions);
    inbox::waiting_bar::show(ui, model, actions);
    if let Some((heading, tab)) = model.centre.tabbed() {
        show_heading(ui, heading, tab, data, actions);
    }
    match &model.centre {
        Centre::Inbox => inbox::draw::show(ui, model, actions),
        Centre::Activity(page) => {
            journal::draw::show(ui, page, data, actions);
            None
        }
        Centre::Board(cards) => {
            board::draw::show(ui, cards, data, actions);
            None
        }
        Centre::CleanUp(pane) => {
            let strip = blocks::strip(ui, 40.0, Role::Heading, CLEAN_UP);
            let title = strip.with_min_x(strip.left() + GAP).with_min_y(strip.top() + 12.0);
            Line::new(CLEAN_UP, Font::Title, palette(ui).text).left(ui, title);
            clean_up::draw::show(ui, pane, data, actions);
            None
        }
        Centre::Task(page) if let Some(pane) = &page.sessions => {
            sessions::draw::show(ui, pane, data, actions);
            None
        }
        Centre::Task(page) if let Some(pane) = &page.comments => {
            comments::draw::show(ui, pane, actions);
            None
        }
        Centre::Unassigned(page) => {
            blocks::alert(ui, Tone::Accent, &page.why, &page.commands, actions);
            sessions::draw::show(ui, &page.sessions, data, actions);
            None
        }
        Centre::Task(page) if let Some(pane) = page.shown_diff() => {
            diff::draw::show(ui, pane, data, actions);
            None
        }
        Centre::Task(page) => page_of(ui, None, &page.blocks, data, actions),
        Centre::Repository(page) => {
            match (page.tab, &page.plan) {
                (Tab::Plan, Some(plan)) => merge_order::draw::show(ui, plan, data, actions),
                (Tab::CleanUp, _) => clean_up::draw::show(ui, &page.clean_up, data, actions),
                _ => return page_of(ui, None, &page.blocks, data, actions),
            }
            None
        }
        Centre::Plain(page) => page_of(ui, Some(page), &page.blocks, data, actions),
    }
}

fn page_of(
    ui: &mut Ui,
    titled: Option<&Page>,
    blocks: &[Block],
    data: &ViewData,
    actions: &mut Vec<Action>,
) -> Option<TableId> {
    let height = ui.available_height();
    let mut context = TableContext { data, actions, held: None };
    scroll::pane(ui, FocusTarget::Centre, "Selection", &data.state.selection, 0, |ui| {
        Frame::NONE.inner_margin(Margin { top: 0, ..Margin::same(16) }).show(ui, |ui| {
            if let Some(page) = titled {
                ui.add_space(12.0);
                let title = blocks::strip(ui, 24.0, Role::Heading, &page.title);
                Line::new(&page.title, Font::Title, palette(ui).text).left(ui, title);
                text::paragraph(ui, &page.summary.text, Font::Small, palette(ui).muted);
            }
            for (index, block) in blocks.iter().enumerate() {
                ui.add_space(match block {
                    Block::Empty { .. } => (height / 3.0 - 80.0).max(GAP),
                    Block::Buttons(_) => GAP / 2.0,
                    _ if index == 0 && titled.is_none() => GAP / 2.0,
                    _ => GAP,
                });
                show_block(ui, block, &mut context);
            }
        });
    });
    context.held
}

pub fn show_heading(
    ui: &mut Ui,
    heading: &PageHeading,
    tab: Tab,
    data: &ViewData,
    actions: &mut Vec<Action>,
) {
    Frame::NONE.inner_margin(Margin { top: 10, bottom: 0, ..Margin::same(16) }).show(ui, |ui| {
        title(ui, heading, actions);
        if !heading.links.is_empty() {
            let (_, room) = ui.allocate_space(vec2(ui.available_width(), 22.0));
            actions.extend(text::links(ui, room, &heading.links).cloned());
        }
        let accessible_name =
            words::joined(heading.facts.iter().map(|fact| Some(fact.text.clone())), " · ");
        let (rect, facts) =
            ui.allocate_exact_size(vec2(ui.available_width(), 22.0), Sense::hover());
        facts.widget_info(|| WidgetInfo::labeled(Role::Label, true, &accessible_name));
        if text::facts(ui, rect, &heading.facts) {
            facts.on_hover_text(accessible_name);
        }
        let mut context = TableContext { data, actions, held: None };
        for alert in &heading.alerts {
            ui.add_space(8.0);
            show_block(ui, alert, &mut context);
        }
    });
    actions.extend(tabs(ui, &heading.tabs, tab, 8.0).map(Action::SetTab));
}

fn title(ui: &mut Ui, heading: &PageHeading, actions: &mut Vec<Action>) {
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
    for command in &heading.actions {
        buttons.push((Button::new(&command.label).key(command.key), command.action.clone().into()));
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

pub fn show_block(ui: &mut Ui, block: &Block, context: &mut TableContext) {
    match block {
        Block::Alert(tone, text, command) => {
            blocks::alert(ui, *tone, text, command.as_slice(), context.actions)
        }
        Block::Empty { title, text, command } => {
            blocks::empty_state(ui, title, text, command.as_ref(), context.actions)
        }
        Block::Table(content) => table(ui, content, context),
        Block::Buttons(commands) => blocks::buttons(ui, commands, context.actions),
        Block::Text(title, body) => {
            blocks::ruled_section(ui, title);
            ui.add_space(4.0);
            text::paragraph(ui, body, Font::Body, palette(ui).text);
        }
        Block::Properties(title, properties) => {
            blocks::ruled_section(ui, title);
            blocks::properties(ui, properties, context.actions);
        }
    }
}
