//! The review board. Moving a card changes its review state and nothing else.

use eframe::egui::text::LayoutJob;
use eframe::egui::{
    CursorIcon, DragAndDrop, Id, Key, LayerId, Modifiers, Order, Rect, Role, ScrollArea, Sense,
    Stroke, StrokeKind, Ui, UiBuilder, WidgetInfo, vec2,
};
use repobs_core::{Change, Review, SessionId, one_line};

use crate::ui::keymap;
use crate::ui::theme::{CONTROL, Font, palette};
use crate::ui::widgets::focus;
use crate::ui::widgets::text::{self, Line};
use crate::view::{Action, Card, Dialog, Mark, Model, Node, Place};
use crate::words;

const CARD: f32 = 104.0;
const GAP: f32 = 6.0;
const LEAST_COLUMN: f32 = 128.0;

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let (view, id, columns) =
        (ui.available_rect_before_wrap(), focus::id_of(Place::Centre), &model.board.columns);
    focus::stop(ui, view, id, Role::Grid, "Review board cards");
    let cursor = model.card.as_ref().and_then(|card| model.board.find(card));
    if focus::has(ui, id) {
        keys(ui, model, cursor, view, actions);
        if cursor.is_none() {
            focus::ring(ui, view);
        }
    }
    // The selected card is followed when it is picked or changes column, not when others arrive.
    let followed = model.card.clone().zip(cursor.map(|(column, _)| column));
    let has_moved = ui.data_mut(|data| {
        std::mem::replace(
            data.get_temp_mut_or_default::<Option<(SessionId, usize)>>(id),
            followed.clone(),
        )
    }) != followed;
    let width = (view.width() / columns.len() as f32).max(LEAST_COLUMN);
    ScrollArea::horizontal().id_salt("board").auto_shrink(false).show(ui, |ui| {
        let (_, whole) = ui.allocate_space(vec2(width * columns.len() as f32, view.height()));
        for (index, (review, cards)) in columns.iter().enumerate() {
            let rect = Rect::from_min_size(
                whole.min + vec2(width * index as f32, 0.0),
                vec2(width, whole.height()),
            );
            let follows =
                cursor.filter(|(column, _)| has_moved && *column == index).map(|(_, place)| place);
            if follows.is_some() {
                ui.scroll_to_rect(rect, None);
            }
            column(
                &mut ui.new_child(UiBuilder::new().max_rect(rect).id_salt(index)),
                model,
                *review,
                cards,
                follows,
                actions,
            );
        }
    });
}

fn column(
    ui: &mut Ui,
    model: &Model,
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
    if zone.dnd_hover_payload::<SessionId>().is_some() {
        ui.painter().rect_filled(rect, 0.0, palette.hover);
    }
    let dropped = zone
        .dnd_release_payload::<SessionId>()
        .filter(|id| cards.iter().all(|card| card.id != **id));
    actions
        .extend(dropped.map(|id| Action::Annotate(SessionId::clone(&id), Change::Review(review))));

    let (_, header) = ui.allocate_space(vec2(rect.width(), CONTROL + 4.0));
    ui.painter().rect_filled(header, 0.0, palette.raised);
    [header.top() + 0.5, header.bottom() - 0.5]
        .into_iter()
        .for_each(|y| _ = ui.painter().hline(header.x_range(), y, palette.rule()));
    let room = Line::new(&cards.len().to_string(), Font::Count, palette.muted)
        .right(ui, header.shrink2(vec2(8.0, 0.0)));
    let room = text::mark(ui, room, (review != Review::Unreviewed).then_some(Mark::Review(review)));
    Line::new(words::review(review), Font::Header, palette.muted).left(ui, room);
    if review != Review::Unreviewed {
        ui.painter().vline(rect.left() + 0.5, rect.y_range(), palette.rule());
    }
    ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        CARD + GAP,
        cards.len(),
        |ui, visible| {
            if let Some(place) = follows {
                let top = ui.cursor().top() + (place as f32 - visible.start as f32) * (CARD + GAP);
                ui.scroll_to_rect(
                    Rect::from_x_y_ranges(rect.x_range(), top..=top + CARD + 2.0 * GAP),
                    None,
                );
            }
            for one in &cards[visible] {
                let (_, slot) = ui.allocate_space(vec2(rect.width(), CARD + GAP));
                card(
                    ui,
                    slot.shrink2(vec2(GAP, 0.0)).with_min_y(slot.top() + GAP),
                    model,
                    one,
                    actions,
                );
            }
        },
    );
}

fn card(ui: &mut Ui, rect: Rect, model: &Model, session: &Card, actions: &mut Vec<Action>) {
    let (is_selected, board) =
        (model.card.as_ref() == Some(&session.id), focus::id_of(Place::Centre));
    let response = ui.interact(rect, Id::unique(("card", &session.id)), Sense::CLICK | Sense::DRAG);
    let spoken = format!(
        "{}, {}, {}",
        one_line(session.name()),
        words::place(&model.snapshot, session),
        words::qualified_state(session.state)
    );
    response.widget_info(|| WidgetInfo::selected(Role::ListItem, true, is_selected, &spoken));
    response.dnd_set_drag_payload(session.id.clone());
    paint_card(ui, rect, model, session, is_selected, response.hovered());
    if is_selected && focus::has(ui, board) {
        focus::ring(ui, rect);
        focus::announce_row(ui, board, response.id);
    }
    if let Some(moved) = response.total_drag_delta().filter(|_| DragAndDrop::has_any_payload(ui)) {
        ui.set_cursor_icon(CursorIcon::Grabbing);
        let mut above =
            ui.new_child(UiBuilder::new().layer_id(LayerId::new(Order::Tooltip, response.id)));
        above.set_clip_rect(ui.content_rect());
        paint_card(&above, rect.translate(moved), model, session, true, false);
    }
    if response.clicked() || response.secondary_clicked() || response.drag_started() {
        actions.extend([Action::SelectCard(session.id.clone()), Action::Focus(Place::Centre)]);
    }
    let node = Node::Session(session.id.clone());
    if let Some(at) = response.interact_pointer_pos().filter(|_| response.secondary_clicked()) {
        actions.push(Action::Open(Dialog::Menu { commands: model.menu(&node), at: at.into() }));
    }
    actions.extend(response.double_clicked().then_some(Action::Reveal(node)));
    response.on_hover_text(spoken);
}

fn paint_card(
    ui: &Ui,
    rect: Rect,
    model: &Model,
    session: &Card,
    is_selected: bool,
    is_hovered: bool,
) {
    let palette = palette(ui);
    let fill = match (is_selected, is_hovered) {
        (true, _) => palette.selection,
        (_, true) => palette.hover,
        _ => palette.surface,
    };
    ui.painter().rect(rect, 0.0, fill, Stroke::new(1.0, palette.boundary), StrokeKind::Inside);
    if is_selected {
        ui.painter().rect_filled(rect.with_max_x(rect.left() + 2.0), 0.0, palette.accent);
    }
    let inner = rect.shrink2(vec2(8.0, 6.0));
    let mut title =
        LayoutJob::simple(one_line(session.name()), Font::Body.id(), palette.text, inner.width());
    title.wrap.max_rows = 2;
    ui.painter().galley(inner.min, ui.painter().layout_job(title), palette.text);

    let line = |from_bottom: f32| {
        Rect::from_min_size(
            inner.left_bottom() - vec2(0.0, 18.0 * from_bottom),
            vec2(inner.width(), 18.0),
        )
    };
    let muted = |text: &str, room| Line::new(text, Font::Small, palette.muted).left(ui, room);
    let worktree = session.worktree.as_ref().and_then(|id| model.snapshot.worktree(id));
    muted(
        &worktree.map_or("Unassigned".into(), |(_, worktree)| one_line(&worktree.checkout.name)),
        line(3.0),
    );
    muted(
        words::brief_state(session.state.kind),
        text::mark(ui, line(2.0).translate(vec2(-3.0, 0.0)), Some(Mark::of(session.state))),
    );
    let progress = words::checklist_progress(&session.annotation).unwrap_or_default();
    let room = Line::new(&progress, Font::Count, palette.muted).right(ui, line(1.0));
    let tags = words::joined(
        session.annotation.tags.iter().take(8).map(|tag| Some(format!("#{}", one_line(tag)))),
        " ",
    );
    Line::new(&tags, Font::Small, palette.accent).left(ui, room.with_max_x(room.right() - 4.0));
}

fn keys(
    ui: &Ui,
    model: &Model,
    cursor: Option<(usize, usize)>,
    view: Rect,
    actions: &mut Vec<Action>,
) {
    let columns = &model.board.columns;
    let select = |column: usize, place: usize| {
        let cards = &columns[column].1;
        cards.get(place).or(cards.last()).map(|card| Action::SelectCard(card.id.clone()))
    };
    let Some((column, place)) = cursor else {
        let is_arrow = [Key::ArrowDown, Key::ArrowUp, Key::ArrowLeft, Key::ArrowRight]
            .into_iter()
            .any(|key| keymap::take_plain(ui, key));
        return actions
            .extend((0..columns.len()).filter(|_| is_arrow).find_map(|column| select(column, 0)));
    };
    let id = &columns[column].1[place].id;
    let move_to = |column: Option<usize>| {
        Some(Action::Annotate(id.clone(), Change::Review(columns.get(column?)?.0)))
    };
    let page = (view.height() / (CARD + GAP)) as usize;
    actions.extend(
        keymap::take_movement(ui, Some(place), columns[column].1.len(), page)
            .and_then(|place| select(column, place)),
    );
    actions.extend(match () {
        _ if keymap::take_plain(ui, Key::ArrowRight) => {
            (column + 1..columns.len()).find_map(|column| select(column, place))
        }
        _ if keymap::take_plain(ui, Key::ArrowLeft) => {
            (0..column).rev().find_map(|column| select(column, place))
        }
        _ if keymap::take(ui, Modifiers::ALT, Key::ArrowRight) => move_to(Some(column + 1)),
        _ if keymap::take(ui, Modifiers::ALT, Key::ArrowLeft) => move_to(column.checked_sub(1)),
        _ if keymap::take_plain(ui, Key::Enter) => Some(Action::Focus(Place::Inspector)),
        _ if keymap::take_menu_key(ui) => {
            let card = ui.read_response(Id::unique(("card", id))).map_or(view, |card| card.rect);
            Some(Action::Open(Dialog::Menu {
                commands: model.menu(&Node::Session(id.clone())),
                at: card.center().into(),
            }))
        }
        _ => keymap::take_command(ui, || model.menu(&Node::Session(id.clone()))),
    });
}
