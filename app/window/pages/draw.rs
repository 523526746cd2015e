//! The page for the selection.

use eframe::egui::{Frame, Margin, Role, Ui};

use super::centre::Centre;
use super::draw_block::show_block;
use super::draw_heading;
use crate::window::notes::unsaved;
use crate::window::shell::action::Action;
use crate::window::shell::data::World;
use crate::window::shell::effect::Place;
use crate::window::shell::model::Model;
use crate::window::shell::pane_actions::Tab;
use crate::window::shell::sorting::TableId;
use crate::window::task_list::draw_tabs;
use crate::window::theme::{Font, palette};
use crate::window::widgets::content::{Block, Page, Tone};
use crate::window::widgets::table::TableContext;
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, scroll, text};
use crate::window::{board, diff, inbox, journal, sessions};

const GAP: f32 = 16.0;
const CLEAN_UP: &str = "Clean up all repositories";

/// Returns the list that the pointer or focus is in.
pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) -> Option<TableId> {
    let world = &model.world;
    unsaved::banner(ui, model, actions);
    if let Some((heading, tab)) = model.centre.tabbed() {
        draw_heading::show(ui, heading, tab, world, actions);
    }
    match &model.centre {
        Centre::Inbox => inbox::draw::show(ui, model, actions),
        Centre::Activity(page) => {
            journal::draw::show(ui, page, world, actions);
            None
        }
        Centre::Board(cards) => {
            board::draw::show(ui, cards, world, actions);
            None
        }
        Centre::CleanUp(pane) => {
            let strip = blocks::strip(ui, 40.0, Role::Heading, CLEAN_UP);
            let title = strip.with_min_x(strip.left() + GAP).with_min_y(strip.top() + 12.0);
            Line::new(CLEAN_UP, Font::Title, palette(ui).text).left(ui, title);
            draw_tabs::clean_up(ui, pane, world, actions);
            None
        }
        Centre::Task(page) if let Some(pane) = &page.sessions => {
            sessions::draw::show(ui, pane, world, actions);
            None
        }
        Centre::Unassigned(page) => {
            blocks::alert(ui, Tone::Accent, &page.why, &page.commands, actions);
            sessions::draw::show(ui, &page.sessions, world, actions);
            None
        }
        Centre::Task(page) if let Some(pane) = page.shown_review() => {
            diff::draw::show(ui, pane, world, actions);
            None
        }
        Centre::Task(page) => page_of(ui, None, &page.blocks, world, actions),
        Centre::Repository(page) => {
            match (page.tab, &page.plan) {
                (Tab::Plan, Some(plan)) => draw_tabs::plan(ui, plan, world, actions),
                (Tab::CleanUp, _) => draw_tabs::clean_up(ui, &page.clean_up, world, actions),
                _ => return page_of(ui, None, &page.blocks, world, actions),
            }
            None
        }
        Centre::Plain(page) => page_of(ui, Some(page), &page.blocks, world, actions),
    }
}

fn page_of(
    ui: &mut Ui,
    titled: Option<&Page>,
    blocks: &[Block],
    world: &World,
    actions: &mut Vec<Action>,
) -> Option<TableId> {
    let height = ui.available_height();
    let mut context = TableContext { world, actions, held: None };
    scroll::pane(ui, Place::Centre, "Selection", &world.state.selection, 0, |ui| {
        Frame::NONE.inner_margin(Margin { top: 0, ..Margin::same(16) }).show(ui, |ui| {
            if let Some(page) = titled {
                ui.add_space(12.0);
                let title = blocks::strip(ui, 24.0, Role::Heading, &page.title);
                Line::new(&page.title, Font::Title, palette(ui).text).left(ui, title);
                text::paragraph(ui, &page.summary.text, Font::Small, palette(ui).muted);
            }
            for (index, block) in blocks.iter().enumerate() {
                ui.add_space(match block {
                    Block::Empty { .. } => (height / 3.0 - 80.0).max(GAP),
                    Block::Buttons(_) => GAP / 2.0,
                    _ if index == 0 && titled.is_none() => GAP / 2.0,
                    _ => GAP,
                });
                show_block(ui, block, &mut context);
            }
        });
    });
    context.held
}
