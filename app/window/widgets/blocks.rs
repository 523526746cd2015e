//! The parts of a page other than its tables.

use eframe::egui::{
    Align, Frame, Id, Layout, Margin, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2,
};
use lucide_icons::Icon;

use super::button::Button;
use super::content::{Property, Tone};
use super::text;
use super::text::{Line, paragraph};
use crate::window::shell::action::{Action, Command};
use crate::window::theme::{CONTROL, Font, palette};

const LABEL_WIDTH: f32 = 96.0;
const WIDTH: f32 = 80.0;
const HEIGHT: f32 = 6.0;

/// Allocates a band of the full width, and names it for screen readers.
pub fn strip(ui: &mut Ui, height: f32, role: Role, name: &str) -> Rect {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(role, true, name));
    rect
}

/// Names something that was only painted, for screen readers.
pub fn name(ui: &Ui, rect: Rect, role: Role, name: &str) {
    if !name.is_empty() {
        name_with_id(ui, rect, ui.scope_id().with(("name", name)), role, name);
    }
}

/// Like [`name`], for something whose name may appear twice and so cannot serve as its id.
pub fn name_with_id(ui: &Ui, rect: Rect, id: Id, role: Role, name: &str) {
    ui.interact(rect, id, Sense::empty()).widget_info(|| WidgetInfo::labeled(role, true, name));
}

/// Paints the background of a selected or hovered row. A selected row also gets a bar at its left,
/// since its tint alone is faint.
pub fn highlight(ui: &Ui, rect: Rect, is_selected: bool, is_hovered: bool) {
    let palette = palette(ui);
    if is_selected {
        ui.painter().rect_filled(rect, 0.0, palette.selection);
        ui.painter().rect_filled(rect.with_max_x(rect.left() + 2.0), 0.0, palette.accent);
    } else if is_hovered {
        ui.painter().rect_filled(rect, 0.0, palette.hover);
    }
}

/// Draws a pane's title bar, and returns the space that is left beside the title.
pub fn pane_header(ui: &mut Ui, title: &str) -> Rect {
    let (rect, palette) = (strip(ui, 28.0, Role::Heading, title), palette(ui));
    ui.painter().rect_filled(rect, 0.0, palette.raised);
    ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, palette.rule());
    Line::new(title, Font::Header, palette.muted).left(ui, rect.shrink2(vec2(12.0, 2.0)))
}

/// Draws a section's title and remark, and returns the space that is left beside them.
pub fn section(ui: &mut Ui, title: &str, remark: &str) -> Rect {
    let (rect, palette) = (strip(ui, 28.0, Role::Heading, title), palette(ui));
    let rest = Line::new(title, Font::Strong, palette.text).left(ui, rect);
    Line::new(remark, Font::Small, palette.muted).right(ui, rest.with_min_x(rest.left() + 16.0))
}

/// Like [`section`], with a line under the title, for content that has no top border of its own.
pub fn ruled_section(ui: &mut Ui, title: &str) -> Rect {
    let room = section(ui, title, "");
    ui.painter().hline(ui.max_rect().x_range(), room.bottom() - 0.5, palette(ui).rule());
    ui.add_space(4.0);
    room
}

pub fn button(ui: &mut Ui, command: &Command, actions: &mut Vec<Action>) {
    if Button::new(&command.label).key(command.key).show(ui).clicked() {
        actions.push(command.action.clone());
    }
}

pub fn buttons(ui: &mut Ui, commands: &[Command], actions: &mut Vec<Action>) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(8.0, 8.0);
        commands.iter().for_each(|command| button(ui, command, actions));
    });
}

pub fn alert(ui: &mut Ui, tone: Tone, text: &str, commands: &[Command], actions: &mut Vec<Action>) {
    let palette = palette(ui);
    let frame =
        Frame::NONE.fill(palette.raised).inner_margin(Margin::symmetric(12, 8)).show(ui, |ui| {
            ui.set_width(ui.available_width());
            paragraph(ui, text, Font::Body, palette.text);
            if !commands.is_empty() {
                ui.add_space(8.0);
                buttons(ui, commands, actions);
            }
        });
    let rect = frame.response.rect;
    ui.painter().rect_filled(rect.with_max_x(rect.left() + 2.0), 0.0, palette.tone(tone));
}

pub fn empty_state(
    ui: &mut Ui,
    title: &str,
    text: &str,
    command: Option<&Command>,
    actions: &mut Vec<Action>,
) {
    let (palette, width) = (palette(ui), ui.available_width().min(360.0));
    ui.horizontal(|ui| {
        ui.add_space((ui.available_width() - width) / 2.0);
        ui.allocate_ui_with_layout(vec2(width, 0.0), Layout::top_down(Align::Center), |ui| {
            paragraph(ui, title, Font::Title, palette.text);
            ui.add_space(8.0);
            paragraph(ui, text, Font::Body, palette.muted);
            ui.add_space(16.0);
            actions.extend(
                command
                    .filter(|command| Button::new(&command.label).primary().show(ui).clicked())
                    .map(|command| command.action.clone()),
            );
        });
    });
    ui.add_space(24.0);
}

/// Draws a muted label, and beside it whatever `value` draws.
pub fn labelled(ui: &mut Ui, label: &str, value: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        let (rect, _) = ui.allocate_exact_size(vec2(LABEL_WIDTH - 8.0, CONTROL), Sense::hover());
        Line::new(label, Font::Small, palette(ui).muted).left(ui, rect);
        ui.vertical(value);
    });
}

pub fn properties(ui: &mut Ui, properties: &[Property], actions: &mut Vec<Action>) {
    for Property { label, value, is_copyable } in properties {
        labelled(ui, label, |ui| {
            let first_line =
                Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), CONTROL));
            let indent = text::mark(ui, first_line, value.mark).left() - first_line.left();
            let margin = Margin {
                left: indent as i8,
                right: if *is_copyable { 26 } else { 0 },
                top: 3,
                bottom: 3,
            };
            Frame::NONE.inner_margin(margin).show(ui, |ui| {
                paragraph(ui, &value.text, text::font_of(value), palette(ui).tone(value.tone))
            });
            let (name, place) = (
                format!("Copy {label} value"),
                first_line.with_min_x(first_line.right() - CONTROL),
            );
            if *is_copyable
                && Button::icon(Icon::Copy, &name)
                    .show_at(ui, place, ui.auto_id_with("copy"))
                    .clicked()
            {
                actions.push(Action::Copy(value.text.clone()));
            }
        });
    }
}

/// Paints a bar that is filled to `share` at the left of `rect`, and returns the rest of `rect`.
pub fn meter(ui: &Ui, rect: Rect, share: f32, tone: Tone) -> Rect {
    let top = (rect.center().y - HEIGHT / 2.0).round();
    let whole = Rect::from_min_size(pos2(rect.left(), top), vec2(WIDTH, HEIGHT));
    let filled = whole.with_max_x(whole.left() + (WIDTH * share.clamp(0.0, 1.0)).round());
    ui.painter().rect_filled(whole, 0.0, palette(ui).boundary);
    ui.painter().rect_filled(filled, 0.0, palette(ui).tone(tone));
    rect.with_min_x(whole.right() + 8.0)
}
