//! The bars above the diff.

use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{
    Align, Id, Key, Layout, Modifiers, Rect, Role, Sense, TextEdit, Ui, UiBuilder, WidgetInfo, vec2,
};
use lucide_icons::Icon;
use repobs_core::{counted, one_line};

use super::controls::button;
use super::{menu_at, seen};
use crate::window::diff::action::{Narrowing, ReviewAction, Switch};
use crate::window::diff::search::Search;
use crate::window::diff::state::ReviewPane;
use crate::window::shell::action::Action;
use crate::window::shell::data::World;
use crate::window::shell::effect::Place;
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::{Button, segmented};
use crate::window::widgets::field::Field;
use crate::window::widgets::focus;
use crate::window::widgets::text::Line;

pub const HEIGHT: f32 = 36.0;
/// Below this the choice of layout is in the menu alone.
const WIDTH_FOR_LAYOUTS: f32 = 560.0;

/// A row of controls from left to right, ruled below.
fn bar(ui: &mut Ui, name: &str, rect: Rect) -> Ui {
    ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, palette(ui).rule());
    let builder =
        UiBuilder::new().scope_id(Id::unique(name)).max_rect(rect.shrink2(vec2(8.0, 0.0)));
    let mut bar = ui.new_child(builder.layout(Layout::left_to_right(Align::Center)));
    bar.spacing_mut().item_spacing.x = 4.0;
    bar
}

/// Takes the room that the controls still to come leave over.
fn status(ui: &mut Ui, name: &str, reserved: f32) -> Rect {
    let size = vec2((ui.available_width() - reserved).max(0.0), CONTROL);
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Status, true, name));
    rect.shrink2(vec2(6.0, 0.0))
}

pub fn toolbar(
    ui: &mut Ui,
    rect: Rect,
    pane: &ReviewPane,
    world: &World,
    actions: &mut Vec<Action>,
) {
    let (ui, preferences) = (&mut bar(ui, "diff toolbar", rect), pane.preferences);
    let list = Button::icon(Icon::ListTree, "List the files").on(preferences.lists_files);
    button(ui, list, ReviewAction::Toggle(Switch::FileList), actions);
    let label = pane.scope(world);
    let name = format!("Showing: {label}");
    let scope = Button::new(&label).named(&name).trailing(Icon::ChevronDown);
    let width = scope.natural_width(ui).min(rect.width() / 3.0);
    let scope = scope.width(width).show(ui);
    if scope.clicked() {
        actions.push(menu_at(scope.rect.left_bottom(), pane.scope_menu(world)));
    }

    let comments = pane.open_comments();
    let (count, name) =
        (comments.to_string(), format!("Copy feedback: {}", counted(comments, "open comment")));
    let text = if rect.width() < 800.0 { count } else { format!("Copy feedback ({count})") };
    let feedback =
        (comments > 0).then(|| Button::new(&text).named(&name).leading(Icon::MessageSquareShare));
    let layouts = [(false, "Unified"), (true, "Split")];
    let has_layouts = rect.width() >= WIDTH_FOR_LAYOUTS;
    let reserved = 2.0 * (CONTROL + 4.0)
        + feedback.as_ref().map_or(0.0, |button| button.natural_width(ui) + 4.0)
        + f32::from(has_layouts)
            * layouts
                .iter()
                .map(|(_, text)| Button::new(text).natural_width(ui) + 2.0)
                .sum::<f32>();
    let summary = pane.summary();
    let room = status(ui, &summary, reserved);
    paint_summary(ui, room, pane, &summary);

    if let Some(feedback) = feedback {
        button(ui, feedback, ReviewAction::CopyFeedback, actions);
    }
    if has_layouts {
        let picked = segmented(
            ui,
            layouts.map(|(is_split, text)| (is_split, text.into())),
            preferences.is_split,
        );
        if picked.is_some_and(|is_split| is_split != preferences.is_split) {
            actions.push(ReviewAction::Toggle(Switch::Split).into());
        }
    }
    button(ui, Button::icon(Icon::Search, "Find in the changes"), ReviewAction::Find, actions);
    let more = Button::icon(Icon::Ellipsis, "More about the diff").show(ui);
    if more.clicked() {
        actions.push(menu_at(more.rect.left_bottom(), pane.view_menu()));
    }
}

fn paint_summary(ui: &Ui, room: Rect, pane: &ReviewPane, summary: &str) {
    let palette = palette(ui);
    let mut rest = Line::new(summary, Font::Small, palette.text).left(ui, room);
    rest.min.x += 10.0;
    if pane.preferences.ignores_whitespace && !pane.is_collision() {
        rest = Line::new("whitespace ignored", Font::Small, palette.warning).left(ui, rest);
        rest.min.x += 10.0;
    }
    let files = pane.sections.iter().filter_map(|section| section.file.as_ref());
    let (added, deleted) =
        files.fold((0, 0), |sum, file| (sum.0 + file.insertions, sum.1 + file.deletions));
    if rest.width() > 100.0 {
        rest = seen::counts(ui, rest, added, deleted);
    }
    if let Some(subject) = pane.subject().filter(|_| rest.width() > 40.0) {
        Line::new(&one_line(subject), Font::Small, palette.muted).left(ui, rest);
    }
}

pub fn find(ui: &mut Ui, rect: Rect, search: &Search, actions: &mut Vec<Action>) {
    let (ui, id) = (&mut bar(ui, "find bar", rect), focus::id_of(Place::Find));
    if focus::has(ui, id) {
        let keys = [Key::Enter, Key::F3];
        let ways = [
            (Modifiers::NONE, ReviewAction::NextMatch),
            (Modifiers::SHIFT, ReviewAction::PreviousMatch),
        ];
        for (modifiers, action) in ways {
            actions.extend(
                keys.iter().any(|key| keymap::take(ui, modifiers, *key)).then(|| action.into()),
            );
        }
    }
    let is_asked_again = focus::has(ui, id) && keymap::take(ui, Modifiers::COMMAND, Key::F);
    let field = Field::new(id, "Text to find", &search.query).hint("Find in the changes");
    let typed = field.width((rect.width() - 220.0).min(320.0)).show(ui);
    if is_asked_again || typed.response.gained_focus() {
        select_all(ui, id, &search.query);
    }
    actions.extend(typed.changed_to.map(|query| ReviewAction::TypeQuery(query).into()));
    if typed.response.lost_focus() && keymap::take_plain(ui, Key::Escape) {
        actions.push(ReviewAction::CloseFind.into());
    }
    button(
        ui,
        Button::icon(Icon::ChevronUp, "Previous match"),
        ReviewAction::PreviousMatch,
        actions,
    );
    button(ui, Button::icon(Icon::ChevronDown, "Next match"), ReviewAction::NextMatch, actions);
    let summary = search.summary();
    let room = status(ui, &summary, CONTROL + 4.0);
    Line::new(&summary, Font::Small, palette(ui).muted).left(ui, room);
    button(ui, Button::icon(Icon::X, "Stop finding"), ReviewAction::CloseFind, actions);
}

/// So that typing replaces the last query.
fn select_all(ui: &Ui, id: Id, text: &str) {
    if let Some(mut field) = TextEdit::load_state(ui, id) {
        let all = CCursorRange::two(CCursor::new(0), CCursor::end_of_str(text));
        field.cursor.set_char_range(Some(all));
        field.store(ui, id);
    }
}

/// Says whose lines are whose in a collision.
pub fn sides(ui: &mut Ui, rect: Rect, pane: &ReviewPane, world: &World) {
    let Narrowing::Collision(other) = &pane.narrowing else { return };
    let [own, other] = [&pane.task, other].map(|task| world.name_of(&task.clone().into()));
    let ui = &mut bar(ui, "collision sides", rect);
    let room = status(ui, &format!("{own} against {other}"), 0.0);
    let halves: [Rect; 2] = room.split_left_right_at_fraction(0.5).into();
    for (half, (sign, name)) in halves.into_iter().zip([("< ", own), ("> ", other)]) {
        let rest = Line::new(sign, Font::Code, palette(ui).warning).left(ui, half);
        Line::new(&name, Font::Code, palette(ui).text).left(ui, rest);
    }
}
