//! The Sessions tab: lanes, the selected session as it is now, and its turns.

use eframe::egui::{Frame, Margin, ScrollArea, Ui};
use repobs_core::Provider;

use super::state::SessionsPane;
use super::{draw_status, draw_timeline, draw_turns};
use crate::window::shell::action::Action;
use crate::window::shell::data::World;
use crate::window::widgets::blocks;
use crate::window::widgets::content::Tone;

pub fn show(ui: &mut Ui, pane: &SessionsPane, world: &World, actions: &mut Vec<Action>) {
    let place = world.task_of(&world.state.selection);
    ScrollArea::vertical().id_salt(("sessions", place)).auto_shrink(false).show(ui, |ui| {
        draw_timeline::show(ui, pane, world, actions);
        Frame::NONE.inner_margin(Margin::symmetric(16, 12)).show(ui, |ui| {
            ui.set_width(ui.available_width());
            let Some(present) = &pane.present else {
                ui.add_space(ui.available_height() / 4.0);
                let agents = Provider::any_of(|agent| agent.product_name().into());
                let text = format!("Start {agents} in this worktree, and its turns appear here.");
                return blocks::empty_state(ui, "No agent has worked here", &text, None, actions);
            };
            draw_status::show(ui, present, world, actions);
            ui.add_space(12.0);
            for failure in pane.failure.iter().chain(&pane.turns.failure) {
                blocks::alert(ui, Tone::Error, failure, &[], actions);
                ui.add_space(8.0);
            }
            draw_turns::show(ui, &pane.turns, pane.jumps, actions);
        });
    });
}
