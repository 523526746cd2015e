//! What the selected session is doing, and with excerpts on, what was said in it.

use eframe::egui::{Frame, Margin, Role, Ui};

use super::status::{Fact, Present, Quote};
use crate::window::dialogs::state::Topic;
use crate::window::shell::action::{Action, Dialog};
use crate::window::shell::data::World;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::blocks::labelled;
use crate::window::widgets::button::Button;
use crate::window::widgets::meter::meter;
use crate::window::widgets::text::paragraph;
use crate::window::widgets::{blocks, text};

pub fn show(ui: &mut Ui, present: &Present, world: &World, actions: &mut Vec<Action>) {
    blocks::section(ui, &present.title, &present.remark);
    for fact in &present.facts {
        labelled(ui, fact.label, |ui| show_fact(ui, fact));
    }
    for quote in &present.quotes {
        labelled(ui, quote.label, |ui| show_quote(ui, quote));
    }
    if !world.snapshot.settings.excerpts {
        labelled(ui, "Excerpts", |ui| {
            ui.horizontal(|ui| {
                paragraph(ui, "Off", Font::Body, palette(ui).muted);
                let button = Button::new("Settings…").named("Excerpts in Settings").quiet();
                if button.color(palette(ui).accent).show(ui).clicked() {
                    actions.push(Action::Open(Dialog::Settings(Topic::Agents)));
                }
            });
        });
    }
}

fn show_fact(ui: &mut Ui, Fact { label, value, meter: share }: &Fact) {
    let mut rect = blocks::strip(ui, CONTROL, Role::Label, &format!("{label}: {}", value.text));
    if let Some((share, tone)) = share {
        rect = meter(ui, rect, *share, *tone);
    }
    text::cell(ui, rect, value, false);
}

#[expect(clippy::disallowed_methods, reason = "this is the one place that draws an excerpt")]
fn show_quote(ui: &mut Ui, quote: &Quote) {
    let font = if quote.is_code { Font::Code } else { Font::Body };
    Frame::NONE
        .inner_margin(Margin::symmetric(0, 3))
        .show(ui, |ui| paragraph(ui, quote.excerpt.reveal(), font, palette(ui).text));
}
