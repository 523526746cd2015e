//! Totals, the latest message, and whether what is shown is live.

use eframe::egui::{Align, Layout, Role, Ui};
use repobs_core::{Watching, counted};

use crate::ui::theme::{CONTROL, Font, palette};
use crate::ui::widgets::{Button, blocks, text::Line};
use crate::view::{Action, Dialog, Model, Shortcut, Tone};
use crate::words;

pub fn show(ui: &mut Ui, model: &Model, is_demo: bool, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    ui.horizontal_centered(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let say = |ui: &mut Ui, text: &str, font: Font, color| {
            ui.label(eframe::egui::RichText::new(text).font(font.id()).color(color))
        };
        if is_demo {
            say(ui, "Demo data", Font::Header, palette.warning);
            ui.add_space(12.0);
        }
        say(ui, &model.totals, Font::Small, palette.muted);
        let count = model.snapshot.attention.len();
        if count > 0 {
            let text = format!("{count} need{} attention", if count == 1 { "s" } else { "" });
            ui.add_space(4.0);
            actions.extend(
                Button::new(&text)
                    .quiet()
                    .color(palette.warning)
                    .key(Shortcut::Attention)
                    .show(ui)
                    .clicked()
                    .then_some(Action::ToggleAttention),
            );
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
            if let Some((message, _)) = &model.message {
                let rect = blocks::strip(ui, CONTROL, Role::Status, message);
                Line::new(message, Font::Small, palette.text).left(ui, rect.shrink(12.0));
            }
        });
    });
}

fn health(model: &Model) -> (String, Tone) {
    let snapshot = &model.snapshot;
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
        _ if model.failing_sources > 0 => {
            return (format!("{} failing", counted(model.failing_sources, "source")), Tone::Error);
        }
        _ if !snapshot.is_settled => return ("Reading".into(), Tone::Accent),
        (_, Watching::On) => "Live",
        (_, Watching::Off | Watching::Degraded(_)) => "Polling only",
    };
    (words::joined([Some(mode.into()), checked], " · "), Tone::Muted)
}
