//! The window's frame loop: take in updates, draw the panes, apply what they asked for.

use std::time::Instant;

use eframe::egui;
use eframe::egui::{Context, Ui, ViewportCommand};
use jiff::Timestamp;

use super::action::{Action, Effect};
use super::focus_keeper::FocusKeeper;
use super::layout::Layout;
use super::model::{Model, Width, WindowFocus};
use super::view_state::Theme;
use super::viewport::Viewport;
use super::{keymap, layout, viewport};
use crate::Launch;
use crate::window::diff::action::DiffAction;
use crate::window::notes::drafts::NoteField;
use crate::window::notes::state::NoteAction;
use crate::window::widgets::focus;
use crate::window::{notes, theme};

/// The eframe application, which in each frame updates the model, draws it and applies the actions.
pub struct Workbench {
    model: Model,
    layout: Layout,
    focus: FocusKeeper,
    viewport: Viewport,
}

impl Workbench {
    pub fn new(
        context: &Context,
        Launch { model, context: context_slot, is_demo }: Launch,
    ) -> Self {
        context_slot.get_or_init(|| context.clone());
        theme::install(context);
        context.set_zoom_factor(model.data.state.measures.zoom);
        let (layout, viewport) = (Layout::new(is_demo), Viewport::new(is_demo));
        Self { model, layout, focus: FocusKeeper::default(), viewport }
    }

    fn perform_effects(&mut self, context: &Context, frame: &eframe::Frame) {
        for effect in std::mem::take(&mut self.model.services.effects) {
            match effect {
                Effect::Copy(text) => context.copy_text(text),
                Effect::ScrollToSelection => self.layout.tree.scrolls_to_selection = true,
                Effect::Focus(place) => self.focus.send_to(&self.model, place),
                Effect::Browse => {
                    self.model.dialogs.browse(rfd::FileDialog::new().set_parent(frame))
                }
                Effect::FlashTaskbar => self.viewport.flash(context),
                Effect::Raise => self.viewport.raise(context),
                Effect::Minimise => context.send_viewport_cmd(ViewportCommand::Minimized(true)),
                Effect::Hide => self.viewport.hide(context),
                Effect::Reshape(shape) => self.viewport.reshape(context, frame, shape),
                Effect::Close => context.send_viewport_cmd(ViewportCommand::Close),
            }
        }
    }

    /// Updates the model with the window's present size and keyboard focus.
    fn observe(&mut self, ui: &Ui) {
        let zoom = ui.zoom_factor().clamp(0.5, 2.0);
        if zoom != ui.zoom_factor() {
            ui.set_zoom_factor(zoom);
        }
        let (model, width) = (&mut self.model, layout::width_of(ui));
        if (model.width, width) == (Width::Full, Width::Narrow) {
            // The inspector must not vanish from under someone who is typing in it.
            model.inspector_covers_centre = self.focus.is_in_inspector();
        }
        model.set_width(width);
        model.fit_tree(ui.content_rect().width());
        let note =
            model.editor.owner.as_ref().map(|owner| notes::draw::field_id(owner, NoteField::Note));
        model.editor.is_note_focused = note.is_some_and(|note| focus::has(ui, note));
        model.inbox.is_pinned = self.focus.is_in_inspector() && ui.text_edit_focused();
    }
}

impl eframe::App for Workbench {
    /// Updates the model. It also runs while the window is minimised, so the title and alerts stay
    /// current.
    fn logic(&mut self, context: &Context, frame: &mut eframe::Frame) {
        // No egui pass runs while the window is minimised, so only the raw input is current. A
        // minimised window may still have the focus.
        let (window_focus, is_closing) = context.input(|input| {
            let is_minimised = input.viewport().visible() == Some(false) || self.viewport.is_hidden;
            (
                WindowFocus { is_focused: input.raw.focused, is_minimised },
                input.viewport().close_requested(),
            )
        });
        if is_closing && !self.model.may_close() {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
        }
        self.model.desktop.system.attach(frame);
        self.model.is_on_wayland = viewport::is_on_wayland(frame);
        context.request_repaint_after(self.model.tick(
            Timestamp::now(),
            Instant::now(),
            window_focus,
        ));
        self.perform_effects(context, frame);
        self.viewport.sync(context, frame, &self.model, window_focus);
        context.set_theme(match self.model.data.state.theme {
            Theme::System => egui::ThemePreference::System,
            Theme::Light => egui::ThemePreference::Light,
            Theme::Dark => egui::ThemePreference::Dark,
        });
    }

    fn ui(&mut self, ui: &mut Ui, frame: &mut eframe::Frame) {
        focus::note_input(ui);
        self.focus.settle(ui, &self.model);
        self.observe(ui);
        let mut actions = Vec::new();
        let drawn = self.layout.draw(ui, &self.model, &mut actions);
        self.focus.panes = drawn.panes;
        if self.model.held != drawn.held {
            actions.insert(0, Action::Hold(drawn.held));
        }
        let measures = self.viewport.measure(ui, frame, drawn.measures);
        actions.extend(
            (measures != self.model.data.state.measures).then_some(Action::Measure(measures)),
        );
        // Text typed in this frame belongs to what was selected when it was typed.
        actions.sort_by_key(|action| {
            !matches!(
                action,
                Action::Note(NoteAction::Type(..) | NoteAction::TypeNew(..))
                    | Action::Diff(DiffAction::TypeComment(_))
            )
        });
        // After the panes, so that the row in focus has the first claim to a key.
        if self.model.dialogs.dialog.is_none() {
            actions.extend(keymap::take_global(ui, || self.model.window_commands()));
            actions.extend(self.focus.next_pane(ui));
        }
        let dropped: Vec<_> = ui.input(|input| {
            input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect()
        });
        actions.extend((!dropped.is_empty()).then_some(Action::AddRepositories(dropped)));
        if !actions.is_empty() || !self.model.services.effects.is_empty() {
            for action in actions {
                self.model.update(action);
            }
            self.perform_effects(ui, frame);
            ui.request_repaint();
        }
    }

    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        visuals.panel_fill.to_normalized_gamma_f32()
    }
}
