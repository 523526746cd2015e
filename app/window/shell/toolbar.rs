//! Draws the toolbar: Back and Forward, search, the filter, and the window's own controls.

use eframe::egui::{Id, Rect, Role, Sense, StrokeKind, Ui, WidgetInfo, pos2, vec2};
use lucide_icons::Icon;
use repobs_core::one_line;

use super::action::{Action, FocusTarget, Shortcut};
use super::model::Model;
use super::navigation::Direction;
use super::view_state::{Filter, FilterScope};
use super::{commands, keymap};
use crate::window::dialogs::state::{Dialog, SettingsPage};
use crate::window::palette::state::{PaletteAction, PaletteMode};
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::{Button, buttons_at_right, open_menu};
use crate::window::widgets::text::Line;
use crate::window::widgets::{focus, glyph};
use crate::words;

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let (data, bar) = (&model.data, ui.max_rect());
    ui.horizontal_centered(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let directions = [
            (Direction::Back, Icon::ArrowLeft, "Back", Shortcut::Back),
            (Direction::Forward, Icon::ArrowRight, "Forward", Shortcut::Forward),
        ];
        for (direction, icon, name, key) in directions {
            let why_not =
                (!model.can_travel(direction)).then_some("There are no more pages in the history");
            let button = Button::icon(icon, name).key(key).disabled(why_not);
            actions.extend(button.show(ui).clicked().then_some(Action::Travel(direction)));
        }
        ui.add_space(4.0);
        search(ui, (bar.width() - 420.0).clamp(120.0, 340.0), actions);
        ui.add_space(4.0);
        filter(ui, model, actions);
    });
    let plain =
        |icon, name, key, action: Action| (Button::icon(icon, name).key(key), action.into());
    let buttons = vec![
        plain(Icon::PanelLeft, "Show or hide the tree", Shortcut::Tree, Action::ToggleTree),
        plain(
            Icon::PanelRight,
            "Show or hide the inspector",
            Shortcut::Inspector,
            Action::ToggleInspector,
        ),
        plain(Icon::PictureInPicture2, "Compact mode", Shortcut::Compact, Action::ToggleCompact),
        (Button::icon(Icon::SunMoon, "Theme"), commands::theme_menu(data).into()),
        plain(
            Icon::Settings,
            "Settings",
            Shortcut::Settings,
            Action::Open(Dialog::Settings(SettingsPage::General)),
        ),
    ];
    buttons_at_right(ui, bar, buttons, actions);
}

/// Draws a button that looks like a search field and opens the palette.
fn search(ui: &mut Ui, width: f32, actions: &mut Vec<Action>) {
    let (palette, (_, rect)) = (palette(ui), ui.allocate_space(vec2(width, CONTROL)));
    let response = ui.interact(rect, focus::id_of(FocusTarget::Search), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, "Search"));
    let fill = if response.hovered() { palette.hover } else { palette.surface };
    ui.painter().rect(rect, 0.0, fill, palette.rule(), StrokeKind::Inside);
    glyph::icon(ui, pos2(rect.left() + 14.0, rect.center().y), Icon::Search, palette.muted);
    let inner: Rect = rect.shrink2(vec2(8.0, 0.0)).with_min_x(rect.left() + 28.0);
    let room = Line::new(&keymap::label(ui, Some(Shortcut::Palette)), Font::Count, palette.muted)
        .right(ui, inner);
    Line::new("Search or run a command", Font::Small, palette.muted)
        .left(ui, room.with_max_x(room.right() - 4.0));
    focus::show(ui, &response);
    actions.extend(
        response.clicked().then_some(Action::Palette(PaletteAction::Open(PaletteMode::Commands))),
    );
}

fn filter(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let filter = &model.data.state.filter;
    let button = Button::new("Filter").leading(Icon::ListFilter).quiet();
    open_menu(&button.show(ui), || commands::filter_menu(&model.data), actions);
    let parts = [
        Some(filter.query.trim())
            .filter(|query| !query.is_empty())
            .map(|query| format!("“{}”", one_line(query))),
        (filter.scope != FilterScope::All).then(|| filter.scope.words().into()),
        filter.provider.map(|provider| provider.name().into()),
        filter.review.map(|review| words::review(review).into()),
    ];
    let text = words::joined(parts, ", ");
    if !text.is_empty() {
        let name = format!("Stop filtering by {text}");
        let chip = Button::new(&text).named(&name).trailing(Icon::X).chip();
        let width = chip.natural_width(ui).min(ui.available_width() - 160.0).max(CONTROL * 2.0);
        let (_, rect) = ui.allocate_space(vec2(width, CONTROL));
        let is_clicked = chip.show_at(ui, rect, Id::unique("filter chip")).clicked();
        actions.extend(is_clicked.then(|| Action::SetFilter(Filter::default())));
    }
}
