//! Add, search, filters, and the window's own controls.

use eframe::egui::{Align, Key, Layout, Response, Ui};
use lucide_icons::Icon;

use crate::ui::keymap;
use crate::ui::theme::{Font, palette};
use crate::ui::widgets::{Button, Field, focus, segmented, text};
use crate::view::{Action, Command, Dialog, Filter, Model, Place, Purpose, Scope, Shortcut};
use crate::words;

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let (filter, room) = (&model.state.filter, ui.available_width());
    let is_roomy = room >= 1000.0;
    ui.horizontal_centered(|ui| {
        if room >= 700.0 {
            ui.label(
                eframe::egui::RichText::new("repobs")
                    .font(Font::Title.id())
                    .color(palette(ui).text),
            );
            ui.add_space(4.0);
        }
        let add = if is_roomy {
            Button::new("Add repository").leading(Icon::Plus)
        } else {
            Button::icon(Icon::Plus, "Add repository")
        };
        actions.extend(
            add.key(Shortcut::Add)
                .show(ui)
                .clicked()
                .then(|| Action::Open(Dialog::path(Purpose::Add))),
        );
        search(
            ui,
            filter,
            if is_roomy { 280.0 } else { (room - 560.0).clamp(80.0, 280.0) },
            actions,
        );

        let attention = words::joined(
            [
                Some("Attention".into()),
                Some(model.snapshot.attention.len())
                    .filter(|count| *count > 0)
                    .map(|count| count.to_string()),
            ],
            " ",
        );
        let scopes = [
            (Scope::All, "All".into()),
            (Scope::Attention, attention),
            (Scope::CleanUp, "Clean up".into()),
        ];
        actions.extend(
            segmented(ui, scopes, filter.scope)
                .map(|scope| Action::SetFilter(Filter { scope, ..filter.clone() })),
        );
        let narrowed = words::joined(
            [
                filter.provider.map(|provider| provider.name().into()),
                filter.review.map(|review| words::review(review).into()),
            ],
            ", ",
        );
        let button = if narrowed.is_empty() || !is_roomy {
            Button::icon(Icon::ListFilter, "Filter")
        } else {
            Button::new(&narrowed).leading(Icon::ListFilter).named("Filter").quiet()
        };
        open_menu(&button.on(filter.narrows_sessions()).show(ui), || model.filter_menu(), actions);

        // Laid out left to right, so that Tab goes the way the eye does.
        let shown = ((ui.available_width() + 4.0) / 28.0).clamp(2.0, 6.0) as usize;
        ui.add_space((ui.available_width() - shown as f32 * 28.0 + 4.0).max(0.0));
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            let buttons = [
                (
                    Icon::PanelLeft,
                    "Show or hide the tree",
                    Some(Shortcut::Tree),
                    Action::ToggleTree,
                ),
                (
                    Icon::PanelRight,
                    "Show or hide the inspector",
                    Some(Shortcut::Inspector),
                    Action::ToggleInspector,
                ),
                (
                    Icon::FileText,
                    "Save report",
                    None,
                    Action::Open(Dialog::path(Purpose::Report { with_notes: false })),
                ),
                (Icon::Keyboard, "Keys", Some(Shortcut::Keys), Action::Open(Dialog::Keys)),
            ];
            for (icon, name, key, action) in buttons.into_iter().take(shown - 2) {
                actions
                    .extend(Button::icon(icon, name).key(key).show(ui).clicked().then_some(action));
            }
            open_menu(
                &Button::icon(Icon::SunMoon, "Theme").show(ui),
                || model.theme_menu(),
                actions,
            );
            actions.extend(
                Button::icon(Icon::Settings, "Settings")
                    .key(Shortcut::Settings)
                    .show(ui)
                    .clicked()
                    .then_some(Action::Open(Dialog::Settings)),
            );
        });
    });
}

fn search(ui: &mut Ui, filter: &Filter, width: f32, actions: &mut Vec<Action>) {
    let id = focus::id_of(Place::Search);
    let goes_down = focus::has(ui, id) && keymap::take_plain(ui, Key::ArrowDown);
    let typed = Field::new(id, "Search", &filter.query).hint("Search").width(width).show(ui);
    if filter.query.is_empty() && width > 120.0 {
        text::Line::new(&keymap::label(ui, Some(Shortcut::Search)), Font::Count, palette(ui).muted)
            .right(ui, typed.response.rect.shrink(6.0));
    }
    actions.extend(
        typed.changed_to.map(|query| Action::SetFilter(Filter { query, ..filter.clone() })),
    );
    actions.extend((typed.is_submitted || goes_down).then_some(Action::FirstMatch));
}

fn open_menu(
    button: &Response,
    commands: impl FnOnce() -> Vec<Command>,
    actions: &mut Vec<Action>,
) {
    if button.clicked() {
        actions.push(Action::Open(Dialog::Menu {
            commands: commands(),
            at: [button.rect.left(), button.rect.bottom() + 4.0],
        }));
    }
}
