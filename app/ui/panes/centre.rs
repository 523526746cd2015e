//! The page for the selection.

use eframe::egui::{Frame, Key, Margin, Role, ScrollArea, Ui, vec2};

use super::board;
use crate::ui::keymap;
use crate::ui::theme::{CONTROL, Font, palette};
use crate::ui::widgets::text::Line;
use crate::ui::widgets::{Button, TableContext, blocks, focus, table, text};
use crate::view::{Action, Block, Command, Model, Node, Page, Place, SaveState, TableId, Tone};

const GAP: f32 = 16.0;

/// Returns the table that the pointer or focus is in.
pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) -> Option<TableId> {
    let page = &model.page;
    if model.state.selection == Node::Board {
        Frame::NONE.inner_margin(Margin { bottom: 12, ..Margin::same(16) }).show(ui, |ui| {
            heading(ui, page, actions);
            unsaved(ui, model, actions);
        });
        board::show(ui, model, actions);
        return None;
    }
    let height = ui.available_height();
    let mut context = TableContext { model, actions, held: None };
    scrolling(ui, Place::Centre, "Selection", &model.state.selection, 16, |ui| {
        heading(ui, page, context.actions);
        unsaved(ui, model, context.actions);
        for (index, block) in page.blocks.iter().enumerate() {
            let is_alone = index + 1 == page.blocks.len();
            ui.add_space(match block {
                Block::Empty { .. } if is_alone => (height / 3.0 - 80.0).max(GAP),
                Block::Empty { .. } => GAP * 3.0,
                Block::Buttons(_) => GAP / 2.0,
                _ => GAP,
            });
            show_block(ui, block, &mut context);
        }
    });
    context.held
}

/// A pane that is a tab stop of its own and scrolls by key, separately for each `subject`.
pub fn scrolling(
    ui: &mut Ui,
    place: Place,
    name: &str,
    subject: &Node,
    margin: i8,
    content: impl FnOnce(&mut Ui),
) {
    let (view, id) = (ui.available_rect_before_wrap(), focus::id_of(place));
    focus::stop(ui, view, id, Role::Pane, name);
    ScrollArea::vertical().id_salt((place, subject)).auto_shrink(false).show(ui, |ui| {
        if focus::has(ui, id) {
            scroll_by_keys(ui, [(Key::ArrowDown, 48.0), (Key::ArrowUp, -48.0)]);
            scroll_by_pages(ui, view.height());
        }
        Frame::NONE.inner_margin(margin).show(ui, |ui| {
            ui.set_width(ui.available_width());
            content(ui);
        });
    });
    if focus::has(ui, id) {
        focus::ring(ui, view);
    }
}

pub fn scroll_by_pages(ui: &Ui, height: f32) {
    scroll_by_keys(ui, [(Key::PageDown, height - 48.0), (Key::PageUp, 48.0 - height)]);
}

fn scroll_by_keys(ui: &Ui, steps: [(Key, f32); 2]) {
    for (_, step) in steps.into_iter().filter(|(key, _)| keymap::take_plain(ui, *key)) {
        ui.scroll_with_delta(vec2(0.0, -step));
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
        Block::Strip(days) => blocks::activity_strip(ui, days),
        Block::Properties(title, properties) => {
            blocks::ruled_section(ui, title);
            blocks::properties(ui, properties, context.actions);
        }
    }
}

fn heading(ui: &mut Ui, page: &Page, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    if !page.crumbs.is_empty() {
        let (_, mut room) = ui.allocate_space(vec2(ui.available_width(), CONTROL));
        (room, room.min.x) = (room.translate(vec2(0.0, -4.0)), room.left() - 7.5);
        for (index, (name, node)) in page.crumbs.iter().enumerate() {
            let (spoken, share) =
                (format!("Go to {name}"), room.width() / (page.crumbs.len() - index) as f32 * 1.5);
            let button = Button::new(name).named(&spoken).quiet().without_tab_stop();
            let place = room
                .with_max_x(room.left() + button.natural_width(ui).min(share).min(room.width()));
            actions.extend(
                button
                    .show_at(ui, place, ui.auto_id_with(index))
                    .clicked()
                    .then(|| Action::Reveal(node.clone())),
            );
            room = room.with_min_x(place.right());
            room = Line::new(
                if index + 1 < page.crumbs.len() { "/" } else { "" },
                Font::Small,
                palette.muted,
            )
            .left(ui, room);
        }
    }
    let title = blocks::strip(ui, 22.0, Role::Heading, &page.title);
    Line::new(&page.title, Font::Title, palette.text).left(ui, title);
    if page.summary.is_code {
        let summary = blocks::strip(ui, 20.0, Role::Label, &page.summary.text);
        text::cell(ui, summary, &page.summary, false);
    } else if !page.summary.text.is_empty() {
        ui.add_space(2.0);
        text::paragraph(ui, &page.summary.text, Font::Body, palette.muted);
    }
}

/// A failed save shows whatever is selected, since the text may belong to another session.
fn unsaved(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    if let SaveState::Failed(error) = model.drafts.state() {
        ui.add_space(GAP);
        blocks::alert(
            ui,
            Tone::Error,
            &format!("Not saved: {error}"),
            &unsaved_commands(model, "Discard"),
            actions,
        );
    }
}

pub fn unsaved_commands(model: &Model, discard: &str) -> Vec<Command> {
    let text = Some(model.drafts.unsaved_text()).filter(|text| !text.is_empty());
    let copy = text.map(|text| Command::new("Copy the text", Action::Copy(text)));
    [
        Some(Command::new("Retry saving", Action::RetrySaves)),
        copy,
        Some(Command::new(discard, Action::DiscardUnsaved)),
    ]
    .into_iter()
    .flatten()
    .collect()
}
