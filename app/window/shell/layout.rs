//! Divides the window among the panes, and draws them.

use eframe::egui;
use eframe::egui::{CentralPanel, Frame, Id, Margin, Panel, Rect, Ui};

use super::action::{Action, FocusTarget};
use super::model::{Model, Width};
use super::view_state::{Dimensions, TableId};
use super::{compact, status_bar, toolbar};
use crate::window::theme::{Font, palette};
use crate::window::tree::draw::TreePane;
use crate::window::{dialogs, inbox, inspector, pages};

pub fn width_of(ui: &Ui) -> Width {
    // Zooming in must not switch a full window to compact mode.
    match ui.content_rect().width() {
        width if width * ui.zoom_factor().max(1.0) < 600.0 => Width::Compact,
        ..1040.0 => Width::Narrow,
        _ => Width::Full,
    }
}

/// Draws the window's panes and bars, and holds the tree's drawing state between frames.
pub struct Layout {
    pub tree: TreePane,
    is_demo: bool,
}

/// What drawing a frame found out: where the panes are, their sizes, and which list is in use.
pub struct Drawn {
    /// The panes that are shown, from left to right.
    pub panes: Vec<(FocusTarget, Rect)>,
    /// The list that the pointer or the keyboard focus is in, whose rows must keep their order.
    pub held: Option<TableId>,
    pub measures: Dimensions,
}

impl Layout {
    pub fn new(is_demo: bool) -> Self {
        let mut tree = TreePane::default();
        tree.scrolls_to_selection = true;
        Self { tree, is_demo }
    }

    pub fn draw(&mut self, ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) -> Drawn {
        let mut drawn =
            Drawn { panes: Vec::new(), held: None, measures: model.data.state.measures };
        match model.width {
            Width::Compact => compact(ui, model, &mut drawn, actions),
            Width::Narrow | Width::Full => self.workbench(ui, model, &mut drawn, actions),
        }
        dialogs::draw::show(ui, model, actions);
        drop_hint(ui);
        drawn
    }

    fn workbench(
        &mut self,
        ui: &mut Ui,
        model: &Model,
        drawn: &mut Drawn,
        actions: &mut Vec<Action>,
    ) {
        let (state, pane) = (&model.data.state, Frame::NONE.fill(palette(ui).surface));
        Panel::top("toolbar")
            .exact_size(36.0)
            .frame(bar(ui, 8, 8))
            .show(ui, |ui| toolbar::show(ui, model, actions));
        // The status bar and inspector only claim their room here. They are filled after the
        // centre, so that Tab goes through the panes from left to right.
        let status_bar =
            Panel::bottom("status").exact_size(25.0).frame(bar(ui, 12, 4)).show(ui, claim).inner;
        let room = ui.available_width();
        if model.side_panes().tree {
            let natural = (room * 0.22).clamp(300.0, 420.0).min(room * 0.36).round();
            let wanted = state.measures.tree.unwrap_or(natural);
            let max = (room * 0.4).max(natural);
            // egui remembers a panel's width by its id, so a new id lets it grow with the window.
            let panel = Panel::left(Id::unique(("tree", natural as u32)))
                .default_size(wanted)
                .size_range(200.0..=max)
                .resizable(true)
                .frame(pane);
            let rect = panel.show(ui, |ui| self.tree.show(ui, model, actions)).response.rect;
            if ui.dragged_id().is_some() && (rect.width() - wanted.min(max)).abs() > 1.0 {
                drawn.measures.tree = Some(rect.width().round());
            }
            drawn.panes.push((FocusTarget::Tree, rect));
        }
        let mut inspector = None;
        if model.side_panes().inspector
            && model.width == Width::Full
            && model.centre.has_inspector()
        {
            let panel = Panel::right("inspector")
                .default_size(state.measures.inspector)
                .size_range(280.0..=440.0)
                .resizable(true);
            let shown = panel.frame(pane).show(ui, claim);
            drawn.measures.inspector = shown.response.rect.width().round();
            inspector = Some(shown.inner);
        }
        CentralPanel::default().frame(pane).show(ui, |ui| {
            if model.width == Width::Narrow && model.inspector_covers_centre {
                inspector = Some(claim(ui));
            } else {
                drawn.panes.push((FocusTarget::Centre, ui.max_rect()));
                drawn.held = pages::draw::show(ui, model, actions);
            }
        });
        if let Some(rect) = inspector {
            inspector::draw::show(&mut within(ui, "inspector content", rect), model, actions);
            drawn.panes.push((FocusTarget::Inspector, rect));
        }
        let ui = &mut within(ui, "status content", status_bar);
        status_bar::show(ui, model, self.is_demo, actions);
    }
}

fn compact(ui: &mut Ui, model: &Model, drawn: &mut Drawn, actions: &mut Vec<Action>) {
    Panel::top("compact toolbar")
        .exact_size(32.0)
        .frame(bar(ui, 12, 4))
        .show(ui, |ui| compact::toolbar(ui, model, actions));
    Panel::bottom("compact status")
        .resizable(false)
        .frame(bar(ui, 12, 4))
        .show(ui, |ui| compact::status(ui, model, actions));
    CentralPanel::default().frame(Frame::NONE.fill(palette(ui).surface)).show(ui, |ui| {
        drawn.panes.push((FocusTarget::Centre, ui.max_rect()));
        drawn.held = inbox::draw::list(ui, model, actions);
    });
}

fn bar(ui: &Ui, left: i8, right: i8) -> Frame {
    Frame::NONE.fill(palette(ui).raised).inner_margin(Margin { left, right, ..Margin::ZERO })
}

fn claim(ui: &mut Ui) -> Rect {
    ui.allocate_space(ui.available_size()).1
}

fn within(ui: &mut Ui, name: &str, rect: Rect) -> Ui {
    let mut inner = ui.new_child(egui::UiBuilder::new().scope_id(Id::unique(name)).max_rect(rect));
    inner.set_clip_rect(rect);
    inner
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
