//! One row of the tree. Trailing facts are measured first, and the label shortens.

use eframe::egui::{Id, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use lucide_icons::Icon;
use repobs_core::{AttentionKind, Review};

use super::rows::Row;
use super::state::Entry;
use crate::window::shell::action::{Action, Dialog};
use crate::window::shell::effect::Place;
use crate::window::shell::menus;
use crate::window::shell::model::Model;
use crate::window::shell::node::Node;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::content::{Mark, Tone};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus, glyph, text};
use crate::words;

const INDENT: f32 = 10.0;
const AGE_WIDTH: f32 = 26.0;

pub fn show(
    ui: &mut Ui,
    model: &Model,
    row: Row,
    is_selected: bool,
    actions: &mut Vec<Action>,
) -> Response {
    let (entry, palette) = (&model.world.tree.entries[row.entry], palette(ui));
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), CONTROL));
    let response = ui.interact(rect, Id::unique(("tree row", &entry.node)), Sense::CLICK);
    let spoken = || {
        let needs = Some(needy(entry, model)).filter(|count| *count > 0).map(words::needs_you);
        words::joined([Some(entry.spoken()), needs], ", ")
    };
    response.widget_info(|| WidgetInfo::labeled(Role::TreeItem, true, spoken()));
    ui.accesskit_node_builder(response.id, |node| {
        node.set_level(entry.level);
        node.set_position_in_set(row.place.0 - 1);
        node.set_size_of_set(row.place.1);
        node.set_selected(is_selected);
        if let Some(is_open) = row.is_open {
            node.set_expanded(is_open);
        }
    });

    blocks::highlight(ui, rect, is_selected, response.hovered());
    if entry.level == 0 && !entry.node.is_fixed() {
        ui.painter().hline(rect.x_range(), rect.top() + 0.5, palette.rule());
    }
    let inner = rect.shrink2(vec2(8.0, 0.0)).with_min_x(rect.left() + 6.0);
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
        text::mark(
            ui,
            inner.with_min_x(if entry.node.is_fixed() {
                chevron.left() + 3.0
            } else {
                chevron.right()
            }),
            entry.label.mark,
        ),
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
        actions.push(Action::Open(Dialog::Menu {
            commands: menus::menu(&entry.node, &model.world),
            at: Some(at.into()),
        }));
    }
    if focus::is_keyboard_in_use(ui)
        && ui.input(|input| input.pointer.time_since_last_movement() > 2.0)
    {
        return response;
    }
    response.on_hover_ui(|ui| {
        _ = ui.label(words::joined([Some(spoken()), Some(entry.detail.clone())], "\n"))
    })
}

fn label(ui: &Ui, model: &Model, entry: &Entry, room: Rect) {
    let palette = palette(ui);
    let is_strong = matches!(entry.node, Node::Repository(_)) || entry.is_unread();
    let font = if is_strong { Font::Strong } else { text::font_of(&entry.label) };
    let query = model.world.state.filter.query.split_whitespace().next().unwrap_or_default();
    let rest = Line::new(&entry.label.text, font, palette.tone(entry.label.tone))
        .keeping_ends(entry.label.mark == Some(Mark::Branch))
        .underlining(query)
        .left(ui, room);
    if rest.width() > 48.0 {
        Line::new(&entry.aside, Font::Small, palette.muted)
            .left(ui, rest.with_min_x(rest.left() + 6.0));
    }
}

/// Paints from the right, and returns the room that is left for the label.
fn trailing_facts(ui: &Ui, model: &Model, entry: &Entry, row: Row, mut room: Rect) -> Rect {
    let palette = palette(ui);
    let needy = needy(entry, model);
    if entry.session.is_some() {
        let age = entry.active_at.map(|at| words::age(at, model.world.now)).unwrap_or_default();
        Line::new(&age, Font::Count, palette.muted).right(ui, room);
        room.max.x -= AGE_WIDTH;
    } else if needy > 0 {
        room = fact(ui, room, &needy.to_string(), Tone::Warning);
    } else {
        room = fact(ui, room, &entry.facts.text, entry.facts.tone);
    }
    if entry.has_unseen && entry.facts.tone == Tone::Muted {
        glyph::paint(ui, pos2(room.right() - 2.0, room.center().y), Mark::Unseen);
        room.max.x -= 10.0;
    }
    let review = match entry.review() {
        Review::Unreviewed => None,
        _ if entry.is_review_stale => Some(Mark::Attention(AttentionKind::ChangedSinceReview)),
        review => Some(Mark::Review(review)),
    };
    let is_said = |kind: &AttentionKind| {
        use AttentionKind::{ChangedSinceReview, Flagged, NeedsReview};
        matches!(kind, ChangedSinceReview | Flagged | NeedsReview)
            || entry.session.is_some()
            || entry.facts.tone != Tone::Muted
    };
    let is_folded = row.is_open == Some(false) && entry.label.mark != Some(Mark::Branch);
    let marks = [
        entry.session.map(|(provider, _)| Mark::Agent(provider)),
        review,
        entry.attention.filter(|kind| !is_said(kind)).map(Mark::Attention),
        entry.urgent_below.filter(|_| is_folded).map(|(_, mark)| mark),
    ];
    for mark in marks.into_iter().flatten() {
        glyph::paint(ui, pos2(room.right() - glyph::SIZE / 2.0, room.center().y), mark);
        room.max.x -= glyph::SIZE + 2.0;
    }
    note_marks(ui, entry, room)
}

/// They give way to a task's name, which matters more. The tooltip still tells of them.
fn note_marks(ui: &Ui, entry: &Entry, mut room: Rect) -> Rect {
    let progress = entry.notes.as_deref().and_then(words::checklist_fraction);
    if !entry.has_note() && progress.is_none() {
        return room;
    }
    let name = Line::new(&entry.label.text, Font::Body, palette(ui).text).width(ui);
    let least = if entry.session.is_some() { 0.0 } else { name };
    if entry.has_note() && room.width() - glyph::SIZE >= least {
        glyph::paint(ui, pos2(room.right() - glyph::SIZE / 2.0, room.center().y), Mark::Note);
        room.max.x -= glyph::SIZE;
    }
    match progress.filter(|_| room.width() - AGE_WIDTH >= least) {
        Some(progress) => fact(ui, room.with_max_x(room.right() - 2.0), &progress, Tone::Muted),
        None => room,
    }
}

fn fact(ui: &Ui, room: Rect, text: &str, tone: Tone) -> Rect {
    if text.is_empty() {
        return room;
    }
    let share = room.with_min_x(room.left() + room.width() * 0.4);
    let start = Line::new(text, Font::Count, palette(ui).tone(tone)).right(ui, share).right();
    room.with_max_x(start - 6.0)
}

/// How many of the inbox's rows at or below it need the user, on the rows that count them.
fn needy(entry: &Entry, model: &Model) -> usize {
    match entry.node {
        Node::Inbox => model.inbox.count(),
        Node::Repository(id) if entry.facts.text.is_empty() => model.inbox.count_in(id),
        _ => 0,
    }
}
