//! The review board. Moving a card changes its review state and nothing else.

use eframe::egui::{
    CursorIcon, DragAndDrop, Id, Key, LayerId, Modifiers, Order, Rect, Role, ScrollArea, Sense,
    StrokeKind, Ui, UiBuilder, WidgetInfo, vec2,
};
use repobs_core::Review;

use super::state::{Board, Card};
use crate::window::inbox::triage::Triage;
use crate::window::shell::action::{Action, FocusTarget};
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::shell::{commands, keymap};
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::content::Mark;
use crate::window::widgets::list::{List, context_menu};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus, text};
use crate::words;

const CARD: f32 = 86.0;
const GAP: f32 = 6.0;
const MIN_COLUMN: f32 = 176.0;
const EMPTY_COLUMN: f32 = 116.0;

pub fn show(ui: &mut Ui, board: &Board, data: &ViewData, actions: &mut Vec<Action>) {
    let title = blocks::strip(ui, 44.0, Role::Heading, "Board").shrink2(vec2(16.0, 0.0));
    let rest = Line::new("Board", Font::Title, palette(ui).text).left(ui, title);
    let hint = "Drag a card, or press Alt+Left or Alt+Right. Only its review state changes.";
    Line::new(hint, Font::Small, palette(ui).muted).left(ui, rest.with_min_x(rest.left() + 10.0));
    let id = focus::id_of(FocusTarget::Centre);
    let list = List::filling(ui, id, Role::Grid, "Review board cards", CARD + GAP);
    let (view, columns, cursor) = (list.view, &board.columns, board.place);
    if list.has_focus {
        keys(ui, &list, board, data, actions);
    }
    if cursor.is_none() {
        list.ring(ui, view);
    }
    // The selected card is followed when it is picked or changes column, not when others arrive.
    let has_moved = list.has_moved(ui, board.cursor.clone().zip(cursor.map(|(column, _)| column)));

    let widths = widths(board, view.width());
    ScrollArea::horizontal().id_salt("board").auto_shrink(false).show(ui, |ui| {
        let (_, whole) = ui.allocate_space(vec2(widths.iter().sum(), view.height()));
        for (index, (review, cards)) in columns.iter().enumerate() {
            let rect = Rect::from_min_size(
                whole.min + vec2(widths[..index].iter().sum(), 0.0),
                vec2(widths[index], whole.height()),
            );
            let follows =
                cursor.filter(|(column, _)| has_moved && *column == index).map(|(_, place)| place);
            if follows.is_some() {
                ui.scroll_to_rect(rect, None);
            }
            column(
                &mut ui.new_child(UiBuilder::new().max_rect(rect).id_salt(index)),
                &list,
                (board, data),
                *review,
                cards,
                follows,
                actions,
            );
        }
    });
}

/// The width of each column. The widths are equal if there is room; otherwise empty columns shrink
/// so that columns with cards can be wider.
fn widths(board: &Board, room: f32) -> Vec<f32> {
    let (all, even) = (board.columns.len(), room / board.columns.len() as f32);
    let empty = board.columns.iter().filter(|(_, cards)| cards.is_empty()).count();
    if even >= MIN_COLUMN || empty == all {
        return vec![even.floor(); all];
    }
    let full = ((room - EMPTY_COLUMN * empty as f32) / (all - empty) as f32).max(MIN_COLUMN);
    let width = |cards: &[Card]| if cards.is_empty() { EMPTY_COLUMN } else { full.floor() };
    board.columns.iter().map(|(_, cards)| width(cards)).collect()
}

fn column(
    ui: &mut Ui,
    list: &List,
    (board, data): (&Board, &ViewData),
    review: Review,
    cards: &[Card],
    follows: Option<usize>,
    actions: &mut Vec<Action>,
) {
    let (rect, palette) = (ui.max_rect(), palette(ui));
    let zone = ui.interact(rect, Id::unique(("board column", review)), Sense::hover());
    zone.widget_info(|| {
        WidgetInfo::labeled(Role::List, true, format!("{}, {}", words::review(review), cards.len()))
    });
    if zone.dnd_hover_payload::<Node>().is_some() {
        ui.painter().rect_filled(rect, 0.0, palette.hover);
    }
    let dropped =
        zone.dnd_release_payload::<Node>().filter(|id| cards.iter().all(|card| card.node != **id));
    actions.extend(dropped.map(|id| mark(&id, review)));

    let (_, header) = ui.allocate_space(vec2(rect.width(), CONTROL + 4.0));
    ui.painter().rect_filled(header, 0.0, palette.raised);
    [header.top() + 0.5, header.bottom() - 0.5]
        .into_iter()
        .for_each(|y| _ = ui.painter().hline(header.x_range(), y, palette.rule()));
    let count = if cards.is_empty() { String::new() } else { cards.len().to_string() };
    let room =
        Line::new(&count, Font::Count, palette.muted).right(ui, header.shrink2(vec2(7.0, 0.0)));
    let room = text::mark(ui, room, (review != Review::Unreviewed).then_some(Mark::Review(review)));
    Line::new(words::review(review), Font::Header, palette.muted).left(ui, room);
    if review != Review::Unreviewed {
        ui.painter().vline(rect.left() + 0.5, rect.y_range(), palette.rule());
    }
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let rows = list.rows(ui, cards.len());
        if let Some(index) = follows {
            rows.scroll_to(ui, index, 0.0, GAP);
        }
        for index in rows.visible(ui) {
            let slot = rows.rect(index);
            let rect = slot.shrink2(vec2(GAP, 0.0)).with_min_y(slot.top() + GAP);
            let is_selected = board.cursor.as_ref() == Some(&cards[index].node);
            card(ui, list, rect, &cards[index], is_selected, data, actions);
        }
    });
}

fn card(
    ui: &mut Ui,
    list: &List,
    rect: Rect,
    card: &Card,
    is_selected: bool,
    data: &ViewData,
    actions: &mut Vec<Action>,
) {
    let response = ui.interact(rect, Id::unique(("card", &card.node)), Sense::CLICK | Sense::DRAG);
    let accessible_name =
        [&card.title, &card.place, &card.state.text, &card.size].map(|part| Some(part.clone()));
    let accessible_name = words::joined(accessible_name, ", ");
    response
        .widget_info(|| WidgetInfo::selected(Role::ListItem, true, is_selected, &accessible_name));
    response.dnd_set_drag_payload(card.node.clone());
    paint_card(ui, rect, card, data, is_selected, response.hovered());
    if is_selected {
        list.ring(ui, rect);
        list.announce_cursor(ui, response.id);
    }
    if let Some(moved) = response.total_drag_delta().filter(|_| DragAndDrop::has_any_payload(ui)) {
        ui.set_cursor_icon(CursorIcon::Grabbing);
        let mut above =
            ui.new_child(UiBuilder::new().layer_id(LayerId::new(Order::Tooltip, response.id)));
        above.set_clip_rect(ui.content_rect());
        paint_card(&above, rect.translate(moved), card, data, true, false);
    }
    if response.clicked() || response.secondary_clicked() || response.drag_started() {
        actions.extend([Action::SelectCard(card.node.clone()), Action::Focus(FocusTarget::Centre)]);
    }
    actions.extend(context_menu(&response, || commands::menu(&card.node, data)));
    actions.extend(response.double_clicked().then(|| Action::Reveal(card.node.clone())));
    response.on_hover_text(accessible_name);
}

fn paint_card(
    ui: &Ui,
    rect: Rect,
    card: &Card,
    data: &ViewData,
    is_selected: bool,
    is_hovered: bool,
) {
    let palette = palette(ui);
    ui.painter().rect_filled(rect, 0.0, palette.surface);
    blocks::highlight(ui, rect, is_selected, is_hovered);
    ui.painter().rect_stroke(rect, 0.0, palette.rule(), StrokeKind::Inside);
    let inner = rect.shrink2(vec2(8.0, 6.0));
    let line = |from_bottom: f32| {
        Rect::from_min_size(
            inner.left_bottom() - vec2(0.0, 18.0 * from_bottom),
            vec2(inner.width(), 18.0),
        )
    };
    let is_task = !matches!(card.node, Node::Session(_));
    Line::new(&card.title, Font::Body, palette.text)
        .keeping_ends(is_task)
        .left(ui, line(4.0).translate(vec2(0.0, -2.0)));
    let ending = |text: &str, room| {
        let rest = Line::new(text, Font::Count, palette.muted).right(ui, room);
        rest.with_max_x(rest.right() - 4.0)
    };
    let age = card.active_at.map(|at| words::age(at, data.now)).unwrap_or_default();
    Line::new(&card.place, Font::Small, palette.muted).left(ui, ending(&age, line(3.0)));
    let outdent = if card.state.mark.is_some() { 3.0 } else { 0.0 };
    text::facts(
        ui,
        line(2.0).with_min_x(inner.left() - outdent),
        std::slice::from_ref(&card.state),
    );
    let room = Line::new(&card.size, Font::Count, palette.muted)
        .left(ui, ending(&card.progress, line(1.0)));
    let gap = if card.size.is_empty() { 0.0 } else { 6.0 };
    Line::new(&card.tags, Font::Small, palette.accent).left(ui, room.with_min_x(room.left() + gap));
}

fn mark(node: &Node, review: Review) -> Action {
    Action::Triage(vec![node.clone()], Triage::Mark(review))
}

fn keys(ui: &Ui, list: &List, board: &Board, data: &ViewData, actions: &mut Vec<Action>) {
    let columns = &board.columns;
    let select = |column: usize, place: usize| {
        let cards = &columns[column].1;
        cards.get(place).or(cards.last()).map(|card| Action::SelectCard(card.node.clone()))
    };
    let Some((column, place)) = board.place else {
        let is_arrow = [Key::ArrowDown, Key::ArrowUp, Key::ArrowLeft, Key::ArrowRight]
            .into_iter()
            .any(|key| keymap::take_plain(ui, key));
        return actions
            .extend((0..columns.len()).filter(|_| is_arrow).find_map(|column| select(column, 0)));
    };
    let id = &columns[column].1[place].node;
    let move_to = |column: Option<usize>| Some(mark(id, columns.get(column?)?.0));
    actions.extend(
        list.take_movement(ui, Some(place), columns[column].1.len())
            .and_then(|place| select(column, place)),
    );
    actions.extend(if keymap::take_plain(ui, Key::ArrowRight) {
        (column + 1..columns.len()).find_map(|column| select(column, place))
    } else if keymap::take_plain(ui, Key::ArrowLeft) {
        (0..column).rev().find_map(|column| select(column, place))
    } else if keymap::take(ui, Modifiers::ALT, Key::ArrowRight) {
        move_to(Some(column + 1))
    } else if keymap::take(ui, Modifiers::ALT, Key::ArrowLeft) {
        move_to(column.checked_sub(1))
    } else if keymap::take_plain(ui, Key::Enter) {
        Some(Action::Focus(FocusTarget::Inspector))
    } else {
        let card = ui.read_response(Id::unique(("card", id)));
        let at = card.map_or(list.view, |card| card.rect).center();
        list.take_row_keys(ui, Some(at), || commands::menu(id, data))
    });
}
