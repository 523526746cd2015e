//! Tall dialogs that scroll under their title, and the two that only inform.

use eframe::egui::{Frame, Id, Margin, Role, ScrollArea, Ui};
use lucide_icons::Icon;

use crate::diagnostics;
use crate::window::diff::keys::COMMAND_KEYS;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::keymap;
use crate::window::shell::model::Model;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::content::{Cell, Mark, Property, Tone};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus, scroll};

pub fn show(
    ui: &mut Ui,
    title: &str,
    actions: &mut Vec<Action>,
    content: impl FnOnce(&mut Ui, &mut Vec<Action>),
) {
    let rect = blocks::strip(ui, CONTROL, Role::Heading, title);
    Line::new(title, Font::Title, palette(ui).text).left(ui, rect);
    let close = Button::icon(Icon::X, "Close").show_at(
        ui,
        rect.with_min_x(rect.right() - CONTROL),
        Id::unique("close sheet"),
    );
    actions.extend(close.clicked().then_some(Action::CloseDialog));
    if focus::is_elsewhere(ui) {
        close.request_focus();
    }
    let height = ui.available_height();
    ScrollArea::vertical()
        .max_height(height)
        .min_scrolled_height(height)
        .auto_shrink([false, true])
        .show(ui, |ui| {
            scroll::by_pages(ui, height);
            Frame::NONE
                .inner_margin(Margin { right: 10, ..Margin::ZERO })
                .show(ui, |ui| content(ui, actions));
        });
}

pub fn diagnostics(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let world = &model.world;
    let topics = diagnostics::topics(&world.config, &world.snapshot, &model.health());
    ui.add_space(8.0);
    blocks::buttons(
        ui,
        &[
            Command::new("Rescan", Action::Rescan),
            Command::new("Copy all", Action::Copy(diagnostics::plain_text(&topics))),
        ],
        actions,
    );
    for topic in topics {
        ui.add_space(8.0);
        blocks::ruled_section(ui, &topic.title);
        let property = |line: &diagnostics::Line| match line.is_problem {
            true => Property::new(
                &line.label,
                Cell::text(&line.text)
                    .tone(Tone::Error)
                    .mark(Mark::Attention(repobs_core::AttentionKind::SourceError)),
            ),
            false => Property::text(&line.label, &line.text),
        };
        blocks::properties(ui, &topic.lines.iter().map(property).collect::<Vec<_>>(), actions);
    }
}

pub fn keys(ui: &mut Ui, model: &Model) {
    let commands = model.window_commands().into_iter().filter(|command| command.key.is_some());
    let anywhere: Vec<_> = commands.map(|own| (keymap::label(ui, own.key), own.label)).collect();
    key_list(ui, "Anywhere", anywhere.iter().map(|(key, label)| (key.as_str(), label.as_str())));
    key_list(ui, "In a diff", COMMAND_KEYS.iter().map(|binding| (binding.keys, binding.label)));
    for (title, keys) in keymap::LOCAL_HELP {
        key_list(ui, title, keys.iter().copied());
    }
}

fn key_list<'a>(ui: &mut Ui, title: &str, keys: impl Iterator<Item = (&'a str, &'a str)>) {
    let palette = palette(ui);
    blocks::ruled_section(ui, title);
    for (key, effect) in keys {
        let rect = blocks::strip(ui, 22.0, Role::Label, &format!("{key}: {effect}"));
        Line::new(key, Font::Code, palette.muted).left(ui, rect);
        Line::new(effect, Font::Body, palette.text).left(ui, rect.with_min_x(rect.left() + 168.0));
    }
    ui.add_space(6.0);
}
