//! What was written on a session's task, shown above the session's own notes.

use eframe::egui::{Frame, Margin, Role, Ui, pos2, vec2};
use lucide_icons::Icon;
use repobs_core::{Annotation, Review, one_line};

use crate::window::shell::action::Action;
use crate::window::shell::effect::Place;
use crate::window::shell::node::Node;
use crate::window::theme::{Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::button_row::buttons_at_right;
use crate::window::widgets::text::{Line, paragraph};
use crate::window::widgets::{blocks, glyph};
use crate::words;

const ITEMS: usize = 8;

pub fn show(ui: &mut Ui, task: &Node, name: &str, stored: &Annotation, actions: &mut Vec<Action>) {
    let (palette, title) = (palette(ui), format!("On {name}"));
    ui.add_space(8.0);
    let line = blocks::strip(ui, 28.0, Role::Heading, &title);
    let label = if stored.is_blank() { "Write" } else { "Edit" };
    let button = Button::new(label).named("Edit the task's notes").quiet().color(palette.accent);
    let edit = Action::EditNotes(task.clone(), Place::Note);
    let room = buttons_at_right(
        ui,
        line.with_max_x(line.right() + 8.0),
        vec![(button, edit.into())],
        actions,
    );
    Line::new(&title, Font::Header, palette.muted).left(ui, room);
    Frame::NONE.fill(palette.raised).inner_margin(Margin::symmetric(8, 6)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        content(ui, stored);
    });
    ui.add_space(8.0);
    let line = blocks::strip(ui, 20.0, Role::Heading, "On this session");
    Line::new("On this session", Font::Header, palette.muted)
        .left(ui, line.translate(vec2(0.0, 6.0)));
}

fn content(ui: &mut Ui, stored: &Annotation) {
    let palette = palette(ui);
    let review = (stored.review != Review::Unreviewed).then(|| words::review(stored.review).into());
    let tags = stored.tags.iter().map(|tag| Some(format!("#{}", one_line(tag))));
    let labels = words::joined([review].into_iter().chain(tags), "  ");
    if labels.is_empty() && stored.note.is_empty() && stored.checklist.is_empty() {
        paragraph(ui, "Notes on the task outlive its sessions.", Font::Small, palette.muted);
    }
    if !stored.note.is_empty() {
        paragraph(ui, &stored.note, Font::Body, palette.text);
    }
    for item in stored.checklist.iter().take(ITEMS) {
        let (icon, color, state) = match item.is_done() {
            true => (Icon::Check, palette.muted, "done"),
            false => (Icon::Minus, palette.text, "to do"),
        };
        let text = one_line(&item.text);
        let rect = blocks::strip(ui, 22.0, Role::Label, &format!("{text}, {state}"));
        glyph::icon(ui, pos2(rect.left() + 7.0, rect.center().y), icon, palette.muted);
        Line::new(&text, Font::Body, color).left(ui, rect.with_min_x(rect.left() + 20.0));
    }
    if stored.checklist.len() > ITEMS {
        let more = format!("and {} more", stored.checklist.len() - ITEMS);
        paragraph(ui, &more, Font::Small, palette.muted);
    }
    if !labels.is_empty() {
        paragraph(ui, &labels, Font::Small, palette.accent);
    }
}
