//! The start of one turn's prompt, which the diff shows above that turn's lines.

use eframe::egui::Ui;
use repobs_core::{Excerpt, Excerpts, Query, TurnId};

use crate::window::shell::data::ViewData;
use crate::window::shell::loader::Loader;
use crate::window::shell::services::Services;
use crate::window::theme::{Font, palette};
use crate::window::widgets::text::paragraph;

/// The query for the start of one turn's prompt, which the diff shows above that turn's changes.
#[derive(Default)]
pub struct TurnPrompt(Loader<TurnId, Excerpts>);

impl TurnPrompt {
    /// Asks for the prompt of `turn` if the user has turned on showing prompts, and discards the
    /// prompt of any other turn.
    #[expect(clippy::disallowed_methods, reason = "the prompt of a turn is an excerpt")]
    pub fn follow(&mut self, turn: Option<TurnId>, data: &ViewData, services: &mut Services) {
        let turn = turn.filter(|_| data.snapshot.settings.excerpts);
        if self.0.key() != turn.as_ref() {
            self.0 = turn.map_or_else(Loader::default, |turn| {
                let query = Query::excerpts(turn.session.clone(), Some(turn.number));
                Loader::new(turn, query, services)
            });
        }
        self.0.receive();
    }

    fn excerpt(&self) -> Option<&Excerpt> {
        self.0.result()?.ok()?.first_prompt.as_ref()
    }

    pub fn is_empty(&self) -> bool {
        self.excerpt().is_none()
    }

    #[expect(clippy::disallowed_methods, reason = "the prompt of a turn is an excerpt")]
    pub fn show(&self, ui: &mut Ui) {
        if let Some(excerpt) = self.excerpt() {
            paragraph(ui, &format!("“{}”", excerpt.reveal()), Font::Body, palette(ui).text);
        }
    }
}
