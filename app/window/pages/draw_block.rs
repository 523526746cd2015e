//! Draws any block of a page.

use eframe::egui::Ui;

use crate::window::widgets::blocks;
use crate::window::widgets::content::Block;
use crate::window::widgets::table::{TableContext, table};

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
