//! What the selected session is doing, and with excerpts on, what was said in it.

use eframe::egui::{Frame, Margin, Role, Ui};

use crate::ui::theme::{CONTROL, Font, palette};
use crate::ui::widgets::blocks::{self, labelled};
use crate::ui::widgets::text::{self, paragraph};
use crate::ui::widgets::{Button, meter};
use crate::view::sessions::{Fact, Present, Quote};
use crate::view::{Action, Dialog, Topic, World};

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
