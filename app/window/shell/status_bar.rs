//! Draws the status bar: totals, the latest message, and whether what is shown is live.

use eframe::egui::{Align, Id, Layout, Role, Ui, vec2};
use repobs_core::{Watching, counted};

use super::action::Action;
use super::model::Model;
use crate::window::dialogs::state::Dialog;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::blocks;
use crate::window::widgets::button::Button;
use crate::window::widgets::content::Tone;
use crate::window::widgets::text::Line;
use crate::words;

pub fn show(ui: &mut Ui, model: &Model, is_demo: bool, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    ui.horizontal_centered(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let show_message = |ui: &mut Ui, text: &str, font: Font, color| {
            ui.label(eframe::egui::RichText::new(text).font(font.id()).color(color))
        };
        if is_demo {
            show_message(ui, "Demo data", Font::Header, palette.warning);
            ui.add_space(12.0);
        }
        show_message(ui, &model.data.totals, Font::Small, palette.muted);
        if let Some(limit) =
            words::activity::nearly_spent(&model.data.snapshot.limits, model.data.now)
        {
            ui.add_space(12.0);
            show_message(ui, &limit, Font::Small, palette.warning);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let (text, tone) = health(model);
            actions.extend(
                Button::new(&text)
                    .quiet()
                    .color(palette.tone(tone))
                    .show(ui)
                    .clicked()
                    .then_some(Action::Open(Dialog::Diagnostics)),
            );
            if let Some(message) = &model.services.message {
                let room = blocks::strip(ui, CONTROL, Role::Status, &message.text)
                    .shrink2(vec2(16.0, 0.0));
                let button = message.offer.as_ref().map(|offer| {
                    (Button::new(&offer.label).key(offer.key).quiet().color(palette.accent), offer)
                });
                let width = button.as_ref().map_or(0.0, |(button, _)| button.natural_width(ui));
                let text = Line::new(&message.text, Font::Small, palette.text);
                let rest = text.left(ui, room.with_max_x(room.right() - width));
                if let Some((button, offer)) = button {
                    let place = rest.with_max_x(rest.left() + width).translate(vec2(4.0, 0.0));
                    let is_clicked = button.show_at(ui, place, Id::unique("offer")).clicked();
                    actions.extend(is_clicked.then(|| offer.action.clone()));
                }
            }
        });
    });
}

pub fn health(model: &Model) -> (String, Tone) {
    let snapshot = &model.data.snapshot;
    let progress = snapshot
        .agents
        .iter()
        .filter_map(|agent| agent.progress)
        .reduce(|a, b| (a.0 + b.0, a.1 + b.1));
    let checked =
        model.health().checked_at.map(|at| format!("checked {}", words::local_time(at, "%H:%M")));
    let mode = match (progress, &snapshot.watching) {
        (Some((read, total)), _) => {
            return (
                format!("Reading logs · {}%", read.saturating_mul(100) / total.max(1)),
                Tone::Accent,
            );
        }
        _ if model.data.failing_sources > 0 => {
            return (
                format!("{} failing", counted(model.data.failing_sources, "source")),
                Tone::Error,
            );
        }
        _ if !snapshot.is_settled => return ("Reading".into(), Tone::Accent),
        (_, Watching::On) => "Live",
        (_, Watching::Off | Watching::Degraded(_)) => "Polling only",
    };
    (words::joined([Some(mode.into()), checked], " · "), Tone::Muted)
}
