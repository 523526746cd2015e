//! The page for the selection.

use eframe::egui::{Frame, Margin, Role, Ui, vec2};

use super::{board, unsaved};
use crate::ui::theme::{CONTROL, Font, palette};
use crate::ui::widgets::text::Line;
use crate::ui::widgets::{Button, TableContext, blocks, scroll, table, text};
use crate::view::{Action, Block, Model, Node, Page, Place, TableId};

const GAP: f32 = 16.0;

/// Returns the table that the pointer or focus is in.
pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) -> Option<TableId> {
    let page = &model.page;
    if model.state.selection == Node::Board {
        Frame::NONE.inner_margin(Margin { bottom: 12, ..Margin::same(16) }).show(ui, |ui| {
            heading(ui, page, actions);
            unsaved::banner(ui, model, actions);
        });
        board::show(ui, model, actions);
        return None;
    }
    let height = ui.available_height();
    let mut context = TableContext { model, actions, held: None };
    scroll::pane(ui, Place::Centre, "Selection", &model.state.selection, 16, |ui| {
        heading(ui, page, context.actions);
        unsaved::banner(ui, model, context.actions);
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
