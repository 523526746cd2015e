//! Draws the merge order as a graph beside its rows: numbered steps on a line from the base, and an
//! arc between each pair of steps that conflict.

use eframe::egui::epaint::CubicBezierShape;
use eframe::egui::{Align2, Color32, Pos2, Rect, Role, Stroke, StrokeKind, Ui, pos2, vec2};
use repobs_core::{Plan, StepOutcome, counted};

use super::state::{ConflictPair, PlanPane};
use crate::window::shell::action::Action;
use crate::window::shell::data::ViewData;
use crate::window::task_list;
use crate::window::task_list::draw::{FIRST_LINE, Gutter, MARGIN, TICK, empty, toolbar};
use crate::window::theme::{Font, palette};
use crate::window::widgets::blocks;
use crate::words;

const NODE: f32 = 18.0;
const ARCS: f32 = 40.0;
/// The most conflicts for which every arc is drawn. With more, only the arcs of the row under the
/// pointer or the cursor are drawn, to keep the graph readable.
const MAX_ARCS: usize = 24;

/// The graph beside the merge order's rows, with a numbered box for each step and an arc for each
/// conflict.
pub struct MergeGraph<'a> {
    plan: &'a Plan,
    conflicts: &'a [ConflictPair],
}

impl<'a> MergeGraph<'a> {
    pub fn new(pane: &'a PlanPane, plan: &'a Plan) -> Self {
        Self { plan, conflicts: &pane.conflicts }
    }

    fn room_for_arcs(&self) -> f32 {
        if self.conflicts.is_empty() { 0.0 } else { ARCS }
    }
}

impl Gutter for MergeGraph<'_> {
    fn width(&self) -> f32 {
        if self.plan.steps.is_empty() { 0.0 } else { self.room_for_arcs() + NODE + 10.0 }
    }

    /// Paints the numbered steps and the arcs between those that conflict. `places` holds the
    /// rectangle of the base's heading, and then that of each step.
    fn paint(&self, ui: &Ui, places: &[Rect], emphasised: Option<usize>) {
        let (palette, painter, steps) = (palette(ui), ui.painter(), &self.plan.steps);
        let Some(last) = places.get(steps.len()).filter(|_| !steps.is_empty()) else { return };
        let left = last.left() + MARGIN + TICK;
        let x = left + self.room_for_arcs() + NODE / 2.0;
        let node = |position: usize| pos2(x, places[position].top() + FIRST_LINE);
        let whole = Rect::from_x_y_ranges(left..=x, places[0].top()..=last.bottom());
        blocks::name(ui, whole, Role::Image, &counted(self.conflicts.len(), "conflict"));

        let last_clean = steps.iter().rposition(|step| step.outcome == StepOutcome::Clean);
        if let Some(index) = last_clean {
            painter.vline(x, node(0).y..=node(index + 1).y, Stroke::new(2.0, palette.success));
        }
        let is_own =
            |pair: &&ConflictPair| emphasised.is_some_and(|position| pair.contains(&position));
        let (own, others): (Vec<&ConflictPair>, Vec<&ConflictPair>) =
            self.conflicts.iter().partition(is_own);
        let plain = if own.is_empty() { palette.warning } else { palette.edge };
        for pair in others.into_iter().filter(|_| self.conflicts.len() <= MAX_ARCS) {
            arc(ui, pair.map(node), Stroke::new(1.0, plain));
        }
        for pair in own {
            arc(ui, pair.map(node), Stroke::new(2.0, palette.warning));
        }

        painter.rect_filled(
            Rect::from_center_size(node(0), vec2(10.0, 10.0)),
            0.0,
            palette.neutral,
        );
        for (number, step) in (1..).zip(steps) {
            let (fill, edge, foreground) = match step.outcome {
                StepOutcome::Clean => (palette.success, palette.success, palette.surface),
                StepOutcome::Conflicts => (palette.surface, palette.warning, palette.warning),
                StepOutcome::Unknown => (palette.surface, palette.edge, palette.muted),
            };
            let size = vec2(if number < 100 { NODE } else { NODE + 6.0 }, NODE);
            let square = Rect::from_center_size(node(number), size);
            if ui.is_rect_visible(square) {
                painter.rect(square, 0.0, fill, Stroke::new(1.5, edge), StrokeKind::Inside);
                painter.text(
                    node(number),
                    Align2::CENTER_CENTER,
                    number,
                    Font::Count.id(),
                    foreground,
                );
            }
        }
    }
}

/// Paints the arc for one conflict. A longer arc bulges further, so that arcs from the same step
/// can be told apart.
fn arc(ui: &Ui, [from, to]: [Pos2; 2], stroke: Stroke) {
    let span = (to.y - from.y).abs();
    let bulge = vec2(-(NODE / 2.0 + ARCS * span / (span + 90.0)) / 0.75, 0.0);
    let points = [from, from + bulge, to + bulge, to];
    ui.painter().add(CubicBezierShape::from_points_stroke(
        points,
        false,
        Color32::TRANSPARENT,
        stroke,
    ));
}

pub fn show(ui: &mut Ui, pane: &PlanPane, data: &ViewData, actions: &mut Vec<Action>) {
    let plan = match pane.plan.result() {
        None => return empty(ui, "Planning", "Merging the tasks in memory.", actions),
        Some(Err(cause)) => return empty(ui, "No merge order", cause, actions),
        Some(Ok(plan)) => plan,
    };
    let summary = words::landing::summary(plan);
    if pane.list.items.is_empty() {
        let text = "Branches with commits of their own are put in order here.";
        return empty(ui, &summary, text, actions);
    }
    toolbar(ui, &summary, &pane.commands(), Vec::new(), actions);
    task_list::draw::show(
        ui,
        "Merge order",
        &pane.list,
        Some(&MergeGraph::new(pane, plan)),
        data,
        actions,
    );
}
