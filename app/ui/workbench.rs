//! The window's frame loop: take in updates, draw the panes, apply what they asked for.

use std::time::Instant;

use eframe::egui::{
    self, CentralPanel, Context, Frame, Id, Margin, Panel, Rect, Ui, UserAttentionType,
    ViewportCommand,
};
use jiff::Timestamp;

use super::focus_keeper::FocusKeeper;
use super::keymap;
use super::panes::{self, tree::TreePane};
use super::theme::{self, Font, palette};
use super::widgets::focus;
use crate::Launch;
use crate::view::{Action, Effect, Measures, Model, Place, Slot, Theme};

/// Below this width the inspector gives way.
const NARROW: f32 = 1040.0;
const LEAST_ROOM_FOR_PANES: f32 = 500.0;

pub struct Workbench {
    model: Model,
    is_demo: bool,
    title: String,
    tree: TreePane,
    focus: FocusKeeper,
    is_flashing: bool,
}

impl Workbench {
    pub fn new(context: &Context, Launch { model, context: sleeper, is_demo }: Launch) -> Self {
        sleeper.get_or_init(|| context.clone());
        theme::install(context);
        context.set_zoom_factor(model.state.measures.zoom);
        let mut tree = TreePane::default();
        tree.scrolls_to_selection = true;
        Self {
            model,
            is_demo,
            title: String::new(),
            tree,
            focus: FocusKeeper::default(),
            is_flashing: false,
        }
    }

    fn draw(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let (model, palette) = (&self.model, palette(ui));
        let bar = |left, right| {
            Frame::NONE.fill(palette.raised).inner_margin(Margin { left, right, ..Margin::ZERO })
        };
        let pane = Frame::NONE.fill(palette.surface);
        let mut measures = model.state.measures;
        self.focus.panes.clear();

        Panel::top("toolbar")
            .exact_size(36.0)
            .frame(bar(12, 8))
            .show(ui, |ui| panes::toolbar::show(ui, model, actions));
        // The status bar and inspector only claim their room here. They are filled after the
        // centre, so that Tab goes through the panes from left to right.
        let status_bar =
            Panel::bottom("status").exact_size(25.0).frame(bar(12, 4)).show(ui, claim).inner;
        if model.state.shows_tree {
            let panel = Panel::left("tree")
                .default_size(measures.tree)
                .size_range(260.0..=340.0)
                .resizable(true)
                .frame(pane);
            let rect = panel.show(ui, |ui| self.tree.show(ui, model, actions)).response.rect;
            measures.tree = rect.width().round();
            self.focus.panes.push((Place::Tree, rect));
        }
        let mut inspector = (model.state.shows_inspector && !model.is_narrow).then(|| {
            let panel = Panel::right("inspector")
                .default_size(measures.inspector)
                .size_range(300.0..=360.0)
                .resizable(true);
            let shown = panel.frame(pane).show(ui, claim);
            measures.inspector = shown.response.rect.width().round();
            shown.inner
        });
        let centre = CentralPanel::default().frame(pane).show(ui, |ui| {
            match model.is_narrow && model.inspector_covers_centre {
                true => inspector.replace(claim(ui)).and(None),
                false => panes::centre::show(ui, model, actions),
            }
        });
        self.focus.panes.extend(
            (inspector != Some(centre.response.rect))
                .then_some((Place::Centre, centre.response.rect)),
        );
        if let Some(rect) = inspector {
            panes::inspector::show(&mut within(ui, "inspector content", rect), model, actions);
            self.focus.panes.push((Place::Inspector, rect));
        }
        panes::status_bar::show(
            &mut within(ui, "status content", status_bar),
            model,
            self.is_demo,
            actions,
        );
        panes::dialogs::show(ui, model, actions);
        drop_hint(ui);

        if model.held_table != centre.inner {
            actions.insert(0, Action::HoldTable(centre.inner));
        }
        // Widths that a tiny window forces on the panes are not the user's choice.
        if ui.content_rect().width() < LEAST_ROOM_FOR_PANES {
            measures = model.state.measures;
        }
        let measures = measure_window(ui, measures);
        actions.extend((measures != model.state.measures).then_some(Action::Measure(measures)));
    }

    fn perform_effects(&mut self, context: &Context, frame: &eframe::Frame) {
        for effect in std::mem::take(&mut self.model.effects) {
            match effect {
                Effect::Copy(text) => context.copy_text(text),
                Effect::ScrollToSelection => self.tree.scrolls_to_selection = true,
                Effect::Focus(place) => self.focus.send_to(context, &self.model, place),
                Effect::Browse => self.model.browse(rfd::FileDialog::new().set_parent(frame)),
                Effect::FlashTaskbar => {
                    self.is_flashing = true;
                    context.send_viewport_cmd(ViewportCommand::RequestUserAttention(
                        UserAttentionType::Informational,
                    ));
                }
                Effect::Raise => {
                    context.send_viewport_cmd(ViewportCommand::Minimized(false));
                    context.send_viewport_cmd(ViewportCommand::Focus);
                }
                Effect::Close => context.send_viewport_cmd(ViewportCommand::Close),
            }
        }
    }

    /// What the model needs to know of the window's size and focus.
    fn observe(&mut self, ui: &Ui) {
        let zoom = ui.zoom_factor().clamp(0.5, 2.0);
        if zoom != ui.zoom_factor() {
            ui.set_zoom_factor(zoom);
        }
        let model = &mut self.model;
        let is_narrow = ui.content_rect().width() < NARROW;
        if is_narrow && !model.is_narrow {
            // The inspector must not vanish from under someone who is typing in it.
            model.inspector_covers_centre = self.focus.last_pane() == Some(Place::Inspector);
        }
        model.is_narrow = is_narrow;
        let note =
            model.inspected_session().map(|session| panes::field_id(&session.id, Slot::Note));
        model.is_note_focused = note.is_some_and(|note| focus::has(ui, note));
    }
}

impl eframe::App for Workbench {
    /// Also runs while the window is minimised, so the title and alerts stay current.
    fn logic(&mut self, context: &Context, frame: &mut eframe::Frame) {
        let (is_focused, is_closing) =
            context.input(|input| (input.focused, input.viewport().close_requested()));
        if is_closing && !self.model.may_close() {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
        }
        context.request_repaint_after(self.model.tick(
            Timestamp::now(),
            Instant::now(),
            is_focused,
        ));
        self.perform_effects(context, frame);
        if is_focused && std::mem::take(&mut self.is_flashing) {
            context
                .send_viewport_cmd(ViewportCommand::RequestUserAttention(UserAttentionType::Reset));
        }

        let count = Some(self.model.snapshot.attention.len())
            .filter(|count| *count > 0)
            .map(|count| format!("({count})"));
        let title = crate::words::joined(
            [count, Some("repobs".into()), self.is_demo.then(|| "— demo data".into())],
            " ",
        );
        if title != self.title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
        context.set_theme(match self.model.state.theme {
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
        self.draw(ui, &mut actions);
        // Text typed in this frame belongs to what was selected when it was typed.
        actions.sort_by_key(|action| !matches!(action, Action::Type(..) | Action::TypeNew(..)));
        // After the panes, so that the row in focus has the first claim to a key.
        if self.model.dialog.is_none() {
            actions.extend(keymap::take_global(ui).chain(self.focus.next_pane(ui)));
        }
        let dropped: Vec<_> = ui.input(|input| {
            input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect()
        });
        actions.extend((!dropped.is_empty()).then_some(Action::AddRepositories(dropped)));
        if !actions.is_empty() {
            actions.into_iter().for_each(|action| self.model.update(action));
            self.perform_effects(ui, frame);
            ui.request_repaint();
        }
    }

    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        visuals.panel_fill.to_normalized_gamma_f32()
    }
}

fn claim(ui: &mut Ui) -> Rect {
    ui.allocate_space(ui.available_size()).1
}

fn within(ui: &mut Ui, name: &str, rect: Rect) -> Ui {
    let mut inner = ui.new_child(egui::UiBuilder::new().scope_id(Id::unique(name)).max_rect(rect));
    inner.set_clip_rect(rect);
    inner
}

fn measure_window(ui: &Ui, measures: Measures) -> Measures {
    let (zoom, is_maximized) =
        (ui.zoom_factor(), ui.input(|input| input.viewport().maximized).unwrap_or(false));
    let window = if is_maximized {
        measures.window
    } else {
        (ui.content_rect().size() * zoom).round().into()
    };
    Measures { zoom, window, is_maximized, ..measures }
}

fn drop_hint(ui: &Ui) {
    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        let (painter, palette) = (
            ui.layer_painter(egui::LayerId::new(egui::Order::Tooltip, Id::unique("drop"))),
            palette(ui),
        );
        let rect = Rect::from_center_size(ui.content_rect().center(), egui::vec2(360.0, 96.0));
        painter.rect(
            rect,
            0.0,
            palette.selection,
            egui::Stroke::new(2.0, palette.accent),
            egui::StrokeKind::Inside,
        );
        painter.text(
            rect.center(),
            egui::Align2::CENTER_CENTER,
            "Drop a folder to observe its repository",
            Font::Title.id(),
            palette.text,
        );
    }
}
