//! The window's frame loop: take in updates, draw the panes, apply what they asked for.

use std::time::Instant;

use eframe::egui::{
    self, CentralPanel, Context, Frame, Id, Key, Margin, Modifiers, Panel, Rect, Ui,
    ViewportCommand,
};
use jiff::Timestamp;

use super::keymap;
use super::panes::{self, tree::TreePane};
use super::theme::{self, Font, palette};
use super::widgets::focus;
use crate::Launch;
use crate::view::{Action, Effect, Measures, Model, Place, Slot, TableId, Theme};

/// Below this width the inspector gives way.
const NARROW: f32 = 1040.0;

pub struct Workbench {
    model: Model,
    is_demo: bool,
    title: String,
    tree: TreePane,
    held_table: Option<TableId>,
    panes: Vec<(Place, Rect)>,
    /// Where the focus returns when a dialog closes.
    focus_before_dialog: Option<Id>,
}

impl Workbench {
    pub fn new(context: &Context, Launch { model, context: sleeper, is_demo }: Launch) -> Self {
        sleeper.get_or_init(|| context.clone());
        theme::install(context);
        context.set_zoom_factor(model.state.measures.zoom.clamp(0.5, 3.0));
        let mut tree = TreePane::default();
        tree.scrolls_to_selection = true;
        let focus_before_dialog =
            Some(focus::id_of(Place::Tree)).filter(|_| model.state.shows_tree);
        Self {
            model,
            is_demo,
            title: String::new(),
            tree,
            held_table: None,
            panes: Vec::new(),
            focus_before_dialog,
        }
    }

    fn draw(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let (model, palette) = (&self.model, palette(ui));
        let bar = |left, right| {
            Frame::NONE.fill(palette.raised).inner_margin(Margin { left, right, ..Margin::ZERO })
        };
        let pane = Frame::NONE.fill(palette.surface);
        let mut measures = model.state.measures;
        self.panes.clear();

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
            self.panes.push((Place::Tree, rect));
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
        self.panes.extend(
            (inspector != Some(centre.response.rect))
                .then_some((Place::Centre, centre.response.rect)),
        );
        if let Some(rect) = inspector {
            panes::inspector::show(&mut within(ui, "inspector content", rect), model, actions);
            self.panes.push((Place::Inspector, rect));
        }
        panes::status_bar::show(
            &mut within(ui, "status content", status_bar),
            model,
            self.is_demo,
            actions,
        );
        panes::dialogs::show(ui, model, actions);
        drop_hint(ui);

        if std::mem::replace(&mut self.held_table, centre.inner) != centre.inner {
            actions.insert(0, Action::HoldTable(centre.inner));
        }
        let measures = measure_window(ui, measures);
        actions.extend((measures != model.state.measures).then_some(Action::Measure(measures)));
    }

    fn next_pane(&self, context: &Context) -> Option<Action> {
        let is_back = keymap::take(context, Modifiers::SHIFT, Key::F6);
        if !is_back && !keymap::take_plain(context, Key::F6) {
            return None;
        }
        let focused =
            context.memory(|memory| memory.focused()).and_then(|id| context.read_response(id));
        let current = focused.and_then(|focused| {
            self.panes.iter().position(|(_, rect)| rect.contains(focused.interact_rect.center()))
        });
        let places: Vec<_> =
            [Place::Search].into_iter().chain(self.panes.iter().map(|(place, _)| *place)).collect();
        let next = current.map_or(0, |pane| pane + 1) + if is_back { places.len() - 1 } else { 1 };
        Some(Action::Focus(places[next % places.len()]))
    }

    fn perform_effects(&mut self, context: &Context) {
        for effect in std::mem::take(&mut self.model.effects) {
            match effect {
                Effect::Copy(text) => context.copy_text(text),
                Effect::ScrollToSelection => self.tree.scrolls_to_selection = true,
                Effect::FlashTaskbar => context.send_viewport_cmd(
                    ViewportCommand::RequestUserAttention(egui::UserAttentionType::Informational),
                ),
                Effect::Close => context.send_viewport_cmd(ViewportCommand::Close),
                Effect::Focus(place) => {
                    let field = |slot| {
                        self.model
                            .inspected_session()
                            .map(|session| panes::field_id(&session.id, slot))
                    };
                    self.focus_before_dialog = match place {
                        Place::Note => field(Slot::Note),
                        Place::Alias => field(Slot::Alias),
                        _ => Some(focus::id_of(place)),
                    };
                }
            }
        }
    }

    /// Remembers the focus while a dialog has it, and gives it back or to where an effect sent it.
    fn settle_focus(&mut self, context: &Context) {
        match self.model.dialog {
            Some(_) => {
                self.focus_before_dialog =
                    self.focus_before_dialog.or_else(|| context.memory(|memory| memory.focused()))
            }
            // egui lets nothing below a modal take the focus until a frame after it has gone.
            None if context.memory(|memory| memory.top_modal_layer()).is_some() => {
                context.request_repaint()
            }
            None => self
                .focus_before_dialog
                .take()
                .into_iter()
                .for_each(|id| context.memory_mut(|memory| memory.request_focus(id))),
        }
    }
}

impl eframe::App for Workbench {
    /// Also runs while the window is minimised, so the title and alerts stay current.
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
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
        self.perform_effects(context);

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

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        focus::note_input(ui);
        self.settle_focus(ui);
        self.model.is_narrow = ui.content_rect().width() < NARROW;
        let mut shortcuts = Vec::new();
        if self.model.dialog.is_none() {
            shortcuts.extend(keymap::pressed_shortcuts(ui).chain(self.next_pane(ui)));
        }
        let dropped: Vec<_> = ui.input(|input| {
            input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect()
        });
        shortcuts.extend((!dropped.is_empty()).then_some(Action::AddRepositories(dropped)));

        let mut actions = Vec::new();
        self.draw(ui, &mut actions);
        // Text typed in this frame belongs to what was selected when it was typed.
        actions.sort_by_key(|action| {
            !matches!(action, Action::Type(..) | Action::TypeNewTag(_) | Action::TypeNewItem(_))
        });
        actions.append(&mut shortcuts);
        if !actions.is_empty() {
            actions.into_iter().for_each(|action| self.model.update(action));
            self.perform_effects(ui);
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
