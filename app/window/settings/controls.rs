//! The controls that the sections of Settings are made of.

use eframe::egui::Ui;

use crate::window::theme::{Font, palette};
use crate::window::widgets::blocks;
use crate::window::widgets::blocks::labelled;
use crate::window::widgets::button::{checkbox, segmented};
use crate::window::widgets::text::paragraph;

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(4.0);
    blocks::ruled_section(ui, title);
    ui.add_space(4.0);
}

pub fn choice<T: Copy + PartialEq + ToString>(
    ui: &mut Ui,
    label: &str,
    choices: &[T],
    current: T,
) -> Option<T> {
    let mut picked = None;
    labelled(ui, label, |ui| {
        picked = ui
            .horizontal(|ui| {
                segmented(ui, choices.iter().map(|choice| (*choice, choice.to_string())), current)
            })
            .inner
    });
    ui.add_space(8.0);
    picked
}

/// Returns the new value if it was changed.
pub fn switch(ui: &mut Ui, label: &str, name: &str, is_on: bool, why: &str) -> Option<bool> {
    let mut changed = None;
    labelled(ui, label, |ui| {
        changed = checkbox(ui, name, name, is_on).clicked().then_some(!is_on);
        paragraph(ui, why, Font::Small, palette(ui).muted);
    });
    ui.add_space(6.0);
    changed
}
