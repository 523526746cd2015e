//! One row of the tree. Trailing facts are measured first, and the label shortens.

use eframe::egui::{Id, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use lucide_icons::Icon;
use repobs_core::Review;

use crate::ui::theme::{CONTROL, Font, palette};
use crate::ui::widgets::text::{self, Line};
use crate::ui::widgets::{focus, glyph};
use crate::view::{Action, Dialog, Entry, Mark, Model, Node, Place, Row};
use crate::words;

const INDENT: f32 = 12.0;
const AGE_WIDTH: f32 = 28.0;

pub fn show(
    ui: &mut Ui,
    model: &Model,
    row: Row,
    is_selected: bool,
    actions: &mut Vec<Action>,
) -> Response {
    let (entry, palette) = (&model.tree.entries[row.entry], palette(ui));
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), CONTROL));
    let response = ui.interact(rect, Id::unique(("tree row", &entry.node)), Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(Role::TreeItem, true, entry.spoken()));
    ui.accesskit_node_builder(response.id, |node| {
        node.set_level(entry.level);
        node.set_position_in_set(row.place.0 - 1);
        node.set_size_of_set(row.place.1);
        node.set_selected(is_selected);
        if let Some(is_open) = row.is_open {
            node.set_expanded(is_open);
        }
    });

    if is_selected || response.hovered() {
        ui.painter().rect_filled(
            rect,
            0.0,
            if is_selected { palette.selection } else { palette.hover },
        );
    }
    if is_selected {
        ui.painter().rect_filled(rect.with_max_x(rect.left() + 2.0), 0.0, palette.accent);
    }
    if entry.level == 0 && !matches!(entry.node, Node::Overview | Node::Board) {
        ui.painter().hline(rect.x_range(), rect.top() + 0.5, palette.rule());
    }
    let inner = rect.shrink2(vec2(8.0, 0.0));
    let chevron = Rect::from_min_size(
        pos2(inner.left() + INDENT * entry.level as f32, rect.top()),
        vec2(glyph::SIZE, CONTROL),
    );
    if let Some(is_open) = row.is_open {
        glyph::icon(
            ui,
            chevron.center() - vec2(1.0, 0.0),
            if is_open { Icon::ChevronDown } else { Icon::ChevronRight },
            palette.muted,
        );
    }
    let room = trailing_facts(
        ui,
        model,
        entry,
        row,
        text::mark(ui, inner.with_min_x(chevron.right()), entry.label.mark),
    );
    label(ui, model, entry, room);

    let is_on_chevron = response
        .interact_pointer_pos()
        .is_some_and(|at| at.x <= chevron.right() && at.x >= chevron.left() - 4.0);
    let toggle = row.is_open.map(|is_open| Action::SetOpen(entry.node.clone(), !is_open));
    if response.clicked() && is_on_chevron && toggle.is_some() {
        actions.extend(toggle);
    } else if response.clicked() || response.secondary_clicked() {
        actions.extend([Action::Select(entry.node.clone()), Action::Focus(Place::Tree)]);
        actions.extend(toggle.filter(|_| response.double_clicked()));
    }
    if let Some(at) = response.interact_pointer_pos().filter(|_| response.secondary_clicked()) {
        actions
            .push(Action::Open(Dialog::Menu { commands: model.menu(&entry.node), at: at.into() }));
    }
    if focus::is_keyboard_in_use(ui)
        && ui.input(|input| input.pointer.time_since_last_movement() > 2.0)
    {
        return response;
    }
    response.on_hover_ui(|ui| {
        _ = ui.label(words::joined([Some(entry.spoken()), Some(entry.detail.clone())], "\n"))
    })
}

fn label(ui: &Ui, model: &Model, entry: &Entry, mut room: Rect) {
    let palette = palette(ui);
    let mut name = entry.label.text.as_str();
    if let Some((provider, ..)) = entry.session {
        // A session with no title is called after its provider, which is already said.
        name = name
            .strip_prefix(provider.name())
            .filter(|rest| rest.starts_with(" session "))
            .map_or(name, str::trim_start);
        room = Line::new(provider.name(), Font::Small, palette.muted).left(ui, room);
        room.min.x += 5.0;
    }
    let font = if matches!(entry.node, Node::Repository(_)) {
        Font::Strong
    } else {
        text::font_of(&entry.label)
    };
    Line::new(name, font, palette.tone(entry.label.tone))
        .underlining(model.state.filter.query.trim())
        .left(ui, room);
}

/// Returns the room that is left for the label.
fn trailing_facts(ui: &Ui, model: &Model, entry: &Entry, row: Row, mut room: Rect) -> Rect {
    let palette = palette(ui);
    let mut fact = |text: &str, color, least: f32| {
        let start = Line::new(text, Font::Count, color)
            .right(ui, room.with_min_x(room.left() + room.width() * 0.4))
            .right();
        room.max.x = if text.is_empty() && least == 0.0 {
            room.right()
        } else {
            (start - 6.0).min(room.right() - least)
        };
    };
    let mut marks = Vec::new();
    if let Some((_, _, review)) = entry.session {
        fact(
            &entry.active_at.map(|at| words::age(at, model.now)).unwrap_or_default(),
            palette.muted,
            AGE_WIDTH,
        );
        marks.extend((review != Review::Unreviewed).then_some(Mark::Review(review)));
    } else {
        let count = match entry.node {
            Node::Overview => model.snapshot.attention.len(),
            Node::Repository(_) if entry.facts.text.is_empty() => entry.attention_count,
            _ => 0,
        };
        match count {
            0 => fact(&entry.facts.text, palette.tone(entry.facts.tone), 0.0),
            count => fact(&count.to_string(), palette.warning, 0.0),
        }
        let is_said_by_facts =
            entry.facts.tone != crate::view::Tone::Muted && !entry.facts.text.is_empty();
        marks.extend(entry.attention.filter(|_| !is_said_by_facts).map(Mark::Attention));
        marks.extend(
            entry.urgent_below.filter(|_| row.is_open == Some(false)).map(|(_, mark)| mark),
        );
    }
    for mark in marks {
        glyph::paint(ui, pos2(room.right() - glyph::SIZE / 2.0, room.center().y), mark);
        room.max.x -= glyph::SIZE + 4.0;
    }
    room
}
