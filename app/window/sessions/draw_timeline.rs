//! Draws the timeline, in which each session is a row (a lane) on one time axis. A tall bar is
//! work, a low bar is a wait, and a line is idle time.

use std::ops::Range;

use eframe::egui::{Color32, Rangef, Rect, Response, Role, Sense, Shape, Stroke, Ui, pos2, vec2};
use repobs_core::TurnOutcome;

use super::state::{SessionsAction, SessionsPane};
use super::timeline::{Axis, Bar, Lane};
use super::turns::TurnKey;
use crate::window::shell::action::{Action, FocusTarget};
use crate::window::shell::commands;
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::list::{List, context_menu};
use crate::window::widgets::text::Line;
use crate::window::widgets::{focus, text};

const LANE: f32 = 28.0;
const MARGIN: f32 = 16.0;
const WORK_HEIGHT: f32 = 12.0;
const WAIT_HEIGHT: f32 = 5.0;
const MIN_BAR: f32 = 3.0;

/// The range of x coordinates that the time axis covers on the screen.
#[derive(Clone, Copy)]
struct Track(Rangef);

impl Track {
    fn x(self, place: f32) -> f32 {
        (self.0.min + place * (self.0.span() - MIN_BAR)).round()
    }

    fn rect(self, places: &Range<f32>, row: Rect, height: f32) -> Rect {
        let (left, top) = (self.x(places.start), (row.center().y - height / 2.0).round());
        Rect::from_x_y_ranges(left..=self.x(places.end).max(left + MIN_BAR), top..=top + height)
    }
}

pub fn show(ui: &mut Ui, pane: &SessionsPane, data: &ViewData, actions: &mut Vec<Action>) {
    let (id, width, palette) =
        (focus::id_of(FocusTarget::Centre), ui.available_width(), palette(ui));
    let header_height = if pane.lanes.is_empty() { 0.0 } else { CONTROL };
    let (header, _) = ui.allocate_exact_size(vec2(width, header_height), Sense::hover());
    let (body, _) =
        ui.allocate_exact_size(vec2(width, LANE * pane.lanes.len() as f32), Sense::hover());
    let list = List::at(ui, body, id, Role::List, "Sessions over time", LANE);
    let Some(selected) = pane.lanes.iter().position(|lane| lane.is_selected) else { return };
    let track = Track(Rangef::new(body.left() + (width * 0.36).min(280.0), body.right() - MARGIN));
    let rows = list.rows_in_place(pane.lanes.len());
    let cursor = pane.turns.cursor.and_then(|cursor| pane.turns.rows[cursor].key.turn());

    legend(ui, header.with_min_x(header.left() + MARGIN).with_max_x(track.0.min - 8.0));
    ticks(ui, &pane.axis, track, header);
    list.show_rows(ui, &rows, Some(selected), |row| {
        let lane = &pane.lanes[row.index];
        let response = list.row(ui, row, id.with(&lane.session), || lane.accessible_name.clone());
        interact(response, lane, row.rect, track, data, actions);
        paint(ui, lane, &pane.axis, row.rect, track, cursor);
    });
    if list.has_focus {
        if let Some(index) = list.take_movement(ui, Some(selected), pane.lanes.len()) {
            actions.push(Action::Step(Node::Session(pane.lanes[index].session.clone())));
            rows.scroll_to(ui, index, LANE, LANE);
        }
        let menu = || commands::menu(&Node::Session(pane.lanes[selected].session.clone()), data);
        let at = rows.rect(selected).left_bottom() + vec2(24.0, 0.0);
        actions.extend(list.take_row_keys(ui, Some(at), menu));
    }
    if let Some(command) = pane.show_earlier() {
        ui.horizontal(|ui| {
            ui.add_space(MARGIN - 8.0);
            if Button::new(&command.label).quiet().color(palette.accent).show(ui).clicked() {
                actions.push(command.action);
            }
        });
    }
    ui.add_space(4.0);
    ui.painter().hline(body.x_range(), ui.cursor().top() - 0.5, palette.rule());
}

fn interact(
    response: Response,
    lane: &Lane,
    row: Rect,
    track: Track,
    data: &ViewData,
    actions: &mut Vec<Action>,
) {
    let Some(pointer) = response.hover_pos().or(response.interact_pointer_pos()) else { return };
    let is_pointed_at =
        |bar: &&Bar| track.rect(&bar.place, row, LANE).expand(2.0).contains(pointer);
    let (bar, node) = (lane.bars.iter().rfind(is_pointed_at), Node::Session(lane.session.clone()));
    if response.clicked() {
        actions.push(match bar {
            Some(bar) => SessionsAction::RevealTurn(bar.turn.clone()).into(),
            None => Action::Select(node),
        });
        actions.push(Action::Focus(FocusTarget::Centre));
    } else {
        actions.extend(context_menu(&response, || commands::menu(&node, data)));
    }
    response.on_hover_text_at_pointer(bar.map_or(&lane.accessible_name, |bar| &bar.words));
}

fn paint(ui: &Ui, lane: &Lane, axis: &Axis, row: Rect, track: Track, cursor: Option<&TurnKey>) {
    let (painter, palette) = (ui.painter(), palette(ui));
    let label = row.with_min_x(row.left() + MARGIN).with_max_x(track.0.min - 12.0);
    Line::new(&lane.title, Font::Body, palette.text)
        .left(ui, text::mark(ui, label, Some(lane.mark)));
    for fold in axis.folds() {
        let x = track.x(fold.start.midpoint(fold.end)) + 0.5;
        let ends = [pos2(x, row.top()), pos2(x, row.bottom())];
        painter.extend(Shape::dashed_line(&ends, palette.rule(), 4.0, 3.0));
    }
    if let Some(life) = &lane.life {
        paint_span(ui, track.rect(life, row, 1.0), palette.edge);
    }
    for bar in &lane.bars {
        let color = match bar.outcome {
            _ if cursor == Some(&bar.turn) => palette.accent,
            TurnOutcome::Open => palette.success,
            TurnOutcome::Error => palette.error,
            TurnOutcome::Finished | TurnOutcome::Interrupted | TurnOutcome::CutOff => palette.edge,
        };
        let mut from = bar.place.start;
        for wait in &bar.waits {
            painter.rect_filled(track.rect(wait, row, WAIT_HEIGHT), 0.0, palette.warning);
            paint_span(ui, track.rect(&(from..wait.start), row, WORK_HEIGHT), color);
            from = from.max(wait.end);
        }
        if bar.waits.is_empty() || from < bar.place.end {
            paint_span(ui, track.rect(&(from..bar.place.end), row, WORK_HEIGHT), color);
        }
    }
    for place in &lane.breaks {
        let (x, y) = (track.x(*place), row.center().y);
        painter.line_segment(
            [pos2(x - 2.5, y + 7.0), pos2(x + 2.5, y - 7.0)],
            Stroke::new(1.5, palette.text),
        );
    }
}

/// Paints one bar of the timeline, a pixel short so that consecutive turns do not merge.
fn paint_span(ui: &Ui, rect: Rect, color: Color32) {
    let right = (rect.right() - 1.0).max(rect.left() + MIN_BAR);
    ui.painter().rect_filled(rect.with_max_x(right), 0.0, color);
}

fn legend(ui: &Ui, mut room: Rect) {
    let palette = palette(ui);
    let entries =
        [("work", 8.0, palette.edge), ("wait", 4.0, palette.warning), ("idle", 1.0, palette.edge)];
    for (name, height, color) in entries {
        let line = Line::new(name, Font::Count, palette.muted);
        if room.width() < 14.0 + line.width(ui) {
            return;
        }
        let top = (room.center().y - height / 2.0).round();
        ui.painter().rect_filled(
            Rect::from_min_size(pos2(room.left(), top), vec2(10.0, height)),
            0.0,
            color,
        );
        room = line.left(ui, room.with_min_x(room.left() + 14.0));
        room.min.x += 12.0;
    }
}

/// Paints the axis's ticks and labels.
fn ticks(ui: &Ui, axis: &Axis, track: Track, header: Rect) {
    let palette = palette(ui);
    let line = |label| Line::new(label, Font::Count, palette.muted);
    let all = axis.ticks.iter().map(|(place, label)| (track.x(*place), label.as_str()));
    for (x, label) in that_fit(all, header.right(), |label| line(label).width(ui)) {
        ui.painter().vline(x + 0.5, header.center().y - 5.0..=header.bottom(), palette.rule());
        line(label).left(ui, header.with_min_x(x + 4.0));
    }
}

/// Chooses the ticks to paint, from right to left. One whose label would reach the next painted
/// tick is left out, because the label would seem to apply to that tick too.
fn that_fit<'a>(
    ticks: impl DoubleEndedIterator<Item = (f32, &'a str)>,
    mut free_until: f32,
    width: impl Fn(&'a str) -> f32,
) -> impl Iterator<Item = (f32, &'a str)> {
    ticks.rev().filter(move |&(x, label)| {
        let fits = x + 4.0 + width(label) <= free_until;
        if fits {
            free_until = x - 6.0;
        }
        fits
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_label_never_runs_over_the_next_tick() {
        let ticks = [(0.0, "22:30"), (100.0, "22:46"), (120.0, "23:54"), (290.0, "00:30")];
        let painted: Vec<_> = super::that_fit(ticks.into_iter(), 300.0, |_| 35.0).collect();
        assert_eq!(painted, [(120.0, "23:54"), (0.0, "22:30")]);
    }
}
