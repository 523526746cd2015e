//! Draws the diff viewer: a toolbar, the file list, the diff, and the keys that matter now.

pub mod bars;
pub mod code;
pub mod code_theme;
pub mod comment;
pub mod controls;
pub mod ending;
pub mod file_list;
pub mod headings;
pub mod hints;
pub mod keys;
pub mod pointer;
pub mod rows;
pub mod scroll_bar;
pub mod seen;
pub mod strip;

use eframe::egui::{Pos2, Rect, Stroke, Ui};
use repobs_core::one_line;

use super::state::ReviewPane;
use crate::window::shell::action::{Action, Command, Dialog};
use crate::window::shell::data::World;
use crate::window::shell::effect::Place;
use crate::window::theme::{CONTROL, palette};
use crate::window::widgets::content::Tone;
use crate::window::widgets::{blocks, focus};

/// In a narrower pane the list goes above the diff, which needs the width more.
const WIDTH_FOR_SIDE_LIST: f32 = 900.0;

pub fn show(ui: &mut Ui, pane: &ReviewPane, world: &World, actions: &mut Vec<Action>) {
    let (whole, earlier_actions) = (ui.available_rect_before_wrap(), actions.len());
    let strip = |ui: &mut Ui, height| ui.allocate_space([whole.width(), height].into()).1;
    let rect = strip(ui, bars::HEIGHT);
    bars::toolbar(ui, rect, pane, world, actions);
    if let Some(search) = &pane.search {
        let rect = strip(ui, bars::HEIGHT);
        bars::find(ui, rect, search, actions);
    }
    if let Some(failure) = &pane.failure {
        let stale =
            if pane.sections.is_empty() { "" } else { " What is shown may be out of date." };
        let cause = one_line(failure.trim_end_matches('.'));
        let text = format!("The changes cannot be read: {cause}.{stale}");
        blocks::alert(ui, Tone::Error, &text, &[Command::new("Retry", Action::Rescan)], actions);
    }
    let mut room = ui.available_rect_before_wrap();
    if !pane.sections.is_empty() {
        let bar;
        (room, bar) = room.split_top_bottom_at_y(room.bottom() - hints::HEIGHT);
        hints::show(ui, bar, pane, actions);
    }
    if pane.preferences.lists_files && !pane.sections.is_empty() {
        let list;
        (list, room) = divide(ui, room, pane.sections.len());
        file_list::show(ui, list, pane, actions);
    }
    if pane.is_collision() {
        let sides;
        (sides, room) = room.split_top_bottom_at_y(room.top() + hints::HEIGHT);
        bars::sides(ui, sides, pane, world);
    }
    rows::show(ui, room, pane, world, actions);

    // After a click the keys are the diff's, unless the action sends them elsewhere.
    let is_click = ui.input(|input| input.pointer.any_pressed() || input.pointer.any_click());
    let is_inside = ui.rect_contains_pointer(whole) && !is_pointer_in_field(ui);
    if is_click && is_inside && actions.len() > earlier_actions {
        ui.memory_mut(|memory| memory.request_focus(focus::id_of(Place::Centre)));
    }
}

fn is_pointer_in_field(ui: &Ui) -> bool {
    let mut fields = [Place::Find, Place::Comment].into_iter().map(focus::id_of);
    fields.any(|id| ui.read_response(id).is_some_and(|field| field.contains_pointer()))
}

/// The list's place and the diff's, with a rule between them.
fn divide(ui: &Ui, room: Rect, files: usize) -> (Rect, Rect) {
    if room.width() >= WIDTH_FOR_SIDE_LIST {
        let edge = (room.left() + (room.width() / 4.5).clamp(240.0, 340.0)).round();
        ui.painter().vline(edge + 0.5, room.y_range(), palette(ui).rule());
        (room.with_max_x(edge), room.with_min_x(edge + 1.0))
    } else {
        // Half a row shows that the list goes on.
        let most = (room.height() / 5.0 / CONTROL).floor().max(1.0) + 0.5;
        let edge = room.top() + (files as f32).min(most) * CONTROL;
        ui.painter().hline(room.x_range(), edge + 0.5, Stroke::new(1.0, palette(ui).edge));
        (room.with_max_y(edge), room.with_min_y(edge + 1.0))
    }
}

pub fn menu_at(at: Pos2, commands: Vec<Command>) -> Action {
    Action::Open(Dialog::Menu { at: Some(at.into()), commands })
}
