//! Draws the open dialog or menu over the rest of the window.

use eframe::egui::{
    Align, Align2, Area, Color32, Context, Frame, Id, Layout, Margin, Modal, Order, Role,
    ScrollArea, Ui, vec2,
};
use lucide_icons::Icon;
use repobs_core::{Edit, RefName, one_line};

use super::state::{BranchFor, Dialog, PathForm, PathPurpose};
use crate::diagnostics;
use crate::window::diff::action::COMMAND_KEYS;
use crate::window::notes::drafts::SaveState;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::keymap;
use crate::window::shell::matching::find_ignoring_case;
use crate::window::shell::model::Model;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::{Button, checkbox};
use crate::window::widgets::content::{Cell, Mark, Property, Tone};
use crate::window::widgets::field::{Field, Typed};
use crate::window::widgets::text::{Line, paragraph};
use crate::window::widgets::{blocks, focus, menu, scroll};
use crate::window::{notes, palette, settings};

const MENU_WIDTH: f32 = 264.0;
const LISTED_CHOICES: usize = 8;

pub fn show(context: &Context, model: &Model, actions: &mut Vec<Action>) {
    let Some(dialog) = &model.dialogs.dialog else { return menu::reset(context) };
    let frame = Frame::popup(&context.global_style());
    let should_close = match dialog {
        Dialog::Menu { commands, at } => {
            let middle = context.content_rect().center() - vec2(MENU_WIDTH / 2.0, 160.0);
            let area = Area::new(Id::unique("menu"))
                .order(Order::Foreground)
                .fixed_pos(at.map_or(middle, Into::into))
                .constrain(true);
            let modal =
                Modal::new(Id::unique("menu")).area(area).backdrop_color(Color32::TRANSPARENT);
            let content = |ui: &mut Ui| {
                ui.set_width(MENU_WIDTH);
                let room = context.content_rect().height() - 16.0;
                let scrolled = ScrollArea::vertical().max_height(room).min_scrolled_height(room);
                scrolled.show(ui, |ui| menu::show(ui, commands, true, actions));
            };
            modal
                .frame(frame.inner_margin(Margin::symmetric(0, 4)))
                .show(context, content)
                .should_close()
        }
        Dialog::Palette => {
            let (id, room) = (Id::unique("palette dialog"), context.content_rect().size());
            let area = Modal::default_area(id)
                .anchor(Align2::CENTER_TOP, vec2(0.0, (room.y * 0.1).round()));
            let content = |ui: &mut Ui| {
                ui.set_width((room.x - 24.0).min(640.0));
                palette::draw::show(ui, &model.palette, actions);
            };
            Modal::new(id)
                .area(area)
                .frame(frame.inner_margin(0))
                .show(context, content)
                .should_close()
        }
        _ => {
            let (room, is_large) = (
                context.content_rect().size(),
                matches!(dialog, Dialog::Settings(_) | Dialog::Diagnostics | Dialog::Keys),
            );
            let (id, top) = (
                Id::unique(("dialog", std::mem::discriminant(dialog))),
                (room.y * if is_large { 0.06 } else { 0.18 }).round(),
            );
            let area = Modal::default_area(id).anchor(Align2::CENTER_TOP, vec2(0.0, top));
            let content = |ui: &mut Ui| {
                ui.set_width((room.x - 64.0).min(if is_large { 600.0 } else { 460.0 }));
                ui.set_max_height(room.y - 2.0 * top.min(48.0) - 32.0);
                contents(ui, dialog, model, actions);
            };
            Modal::new(id)
                .area(area)
                .frame(frame.inner_margin(16))
                .show(context, content)
                .should_close()
        }
    };
    actions.extend(should_close.then_some(Action::CloseDialog));
}

fn contents(ui: &mut Ui, dialog: &Dialog, model: &Model, actions: &mut Vec<Action>) {
    match dialog {
        Dialog::Path(form) => path_form(ui, form, model, actions),
        Dialog::Confirm { title, text, button, .. } => {
            introduce(ui, title, text);
            footer(ui, button, true, actions);
        }
        Dialog::BranchAlias { repo, branch, text } => {
            introduce(
                ui,
                "Branch alias",
                &format!(
                    "Shown in place of {} in repobs only. Leave it empty for none.",
                    one_line(branch.short())
                ),
            );
            let typed = first_field(ui, "Branch alias", text, "");
            actions.extend(typed.changed_to.map(|text| {
                Action::Open(Dialog::BranchAlias { repo: *repo, branch: branch.clone(), text })
            }));
            actions.extend(typed.is_submitted.then_some(Action::Submit));
            footer(ui, "Save", false, actions);
        }
        Dialog::Branch { wanted, query } => branch(ui, wanted, query, model, actions),
        Dialog::Unsaved => {
            let SaveState::Failed(error) = model.services.drafts.state() else { return };
            introduce(
                ui,
                "Some of your notes are not saved",
                &notes::draw::unsaved_explanation(model, &error),
            );
            ui.horizontal(|ui| {
                let stay = Button::new("Keep open").primary().show(ui);
                actions.extend(stay.clicked().then_some(Action::CloseDialog));
                if focus::is_elsewhere(ui) {
                    stay.request_focus();
                }
                blocks::buttons(
                    ui,
                    &notes::draw::unsaved_commands(model, "Discard and close"),
                    actions,
                );
            });
        }
        Dialog::Settings(topic) => sheet(ui, "Settings", actions, |ui, actions| {
            settings::draw::show(ui, *topic, model, actions)
        }),
        Dialog::Diagnostics => {
            sheet(ui, "Diagnostics", actions, |ui, actions| show_diagnostics(ui, model, actions))
        }
        Dialog::Keys => sheet(ui, "Keyboard shortcuts", actions, |ui, _| show_keys(ui, model)),
        Dialog::Menu { .. } | Dialog::Palette => {}
    }
}

fn introduce(ui: &mut Ui, title: &str, text: &str) {
    paragraph(ui, title, Font::Title, palette(ui).text);
    ui.add_space(4.0);
    paragraph(ui, text, Font::Body, palette(ui).muted);
    ui.add_space(12.0);
}

fn first_field(ui: &mut Ui, name: &str, text: &str, hint: &str) -> Typed {
    let typed = Field::new(Id::unique(name), name, text).hint(hint).show(ui);
    if focus::is_elsewhere(ui) {
        typed.response.request_focus();
    }
    typed
}

fn footer(ui: &mut Ui, confirm: &str, takes_focus: bool, actions: &mut Vec<Action>) {
    ui.add_space(if takes_focus { 4.0 } else { 16.0 });
    ui.horizontal(|ui| {
        let (confirm, cancel) = (Button::new(confirm).primary(), Button::new("Cancel"));
        ui.add_space(
            ui.available_width() - confirm.natural_width(ui) - cancel.natural_width(ui) - 8.0,
        );
        actions.extend(confirm.show(ui).clicked().then_some(Action::Submit));
        let cancel = cancel.show(ui);
        actions.extend(cancel.clicked().then_some(Action::CloseDialog));
        if takes_focus && focus::is_elsewhere(ui) {
            cancel.request_focus();
        }
    });
}

fn path_form(ui: &mut Ui, form: &PathForm, model: &Model, actions: &mut Vec<Action>) {
    let [title, mut text, confirm] = form.purpose.words();
    if form.purpose == PathPurpose::Add && !model.is_on_wayland {
        text += " You can also drop a folder on the window.";
    }
    introduce(ui, &title, &text);
    ui.horizontal(|ui| {
        let browse = Button::new("Browse…");
        let room = vec2(ui.available_width() - browse.natural_width(ui) - 8.0, CONTROL);
        let typed = ui
            .allocate_ui(room, |ui| {
                first_field(ui, "Path", &form.text, "Type or paste the full path")
            })
            .inner;
        actions.extend(typed.changed_to.map(|text| {
            Action::Open(Dialog::Path(PathForm { text, error: None, ..form.clone() }))
        }));
        actions.extend(typed.is_submitted.then_some(Action::Submit));
        actions.extend(browse.show(ui).clicked().then_some(Action::Browse));
    });
    let waiting = if form.is_picking { "Waiting for the file picker" } else { "Working" };
    let (working, palette) = ((form.is_working || form.is_picking).then_some(waiting), palette(ui));
    if let Some((text, color)) = form
        .error
        .as_deref()
        .map(|error| (error, palette.error))
        .or(working.map(|text| (text, palette.muted)))
    {
        ui.add_space(6.0);
        paragraph(ui, text, Font::Small, color);
    }
    if let PathPurpose::Report { with_notes } = form.purpose {
        ui.add_space(8.0);
        let toggled =
            PathForm { purpose: PathPurpose::Report { with_notes: !with_notes }, ..form.clone() };
        let name = "Include my private notes";
        actions.extend(
            checkbox(ui, name, name, with_notes)
                .clicked()
                .then_some(Action::Open(Dialog::Path(toggled))),
        );
    }
    if form.purpose == PathPurpose::Add && !model.data.snapshot.suggestions.is_empty() {
        ui.add_space(8.0);
        blocks::ruled_section(ui, "Where your agents have worked");
        let suggest = |(path, _): &(std::path::PathBuf, usize)| {
            Command::new(
                crate::words::short_path(path),
                Action::AddRepositories(vec![path.clone()]),
            )
        };
        menu::show(
            ui,
            &model.data.snapshot.suggestions.iter().take(5).map(suggest).collect::<Vec<_>>(),
            false,
            actions,
        );
    }
    footer(ui, &confirm, false, actions);
}

fn branch(ui: &mut Ui, wanted: &BranchFor, query: &str, model: &Model, actions: &mut Vec<Action>) {
    let (id, title, text) = match wanted {
        BranchFor::Base(id) => (
            *id,
            "Choose the base",
            "Every local branch is judged merged or not against the base and its upstream.",
        ),
        BranchFor::Comparing(task) => (
            task.repo(),
            "Compare this task with",
            "Its changes will start at its merge base with that branch.",
        ),
    };
    let Some(repo) = model.data.snapshot.repository(id) else {
        return actions.push(Action::CloseDialog);
    };
    introduce(ui, title, text);
    let typed = first_field(ui, "Find a branch", query, "Find a branch");
    let again = |query| Action::Open(Dialog::Branch { wanted: wanted.clone(), query });
    actions.extend(typed.changed_to.map(again));
    let choose = |label: &str, name: Option<&RefName>| {
        let (edit, present) = match wanted {
            BranchFor::Base(_) => {
                (Edit::ChooseBase(id, name.cloned()), repo.registration.chosen_base.as_ref())
            }
            BranchFor::Comparing(task) => {
                (repo.compare_with(task, name)?, repo.compared_with(task))
            }
        };
        Some(Command::new(one_line(label), Action::Edit(edit)).checked(present == name))
    };
    let query = query.trim();
    let found = repo.branches().iter().filter(|branch| {
        query.is_empty() || find_ignoring_case(branch.name.short(), query).is_some()
    });
    let mut found: Vec<_> = found.collect();
    // Enter chooses the first, which must be the branch of that very name if there is one.
    found.sort_by_key(|branch| branch.name.short() != query);
    let found =
        found.into_iter().filter_map(|branch| choose(branch.name.short(), Some(&branch.name)));
    let automatic = choose("Automatic", None).filter(|_| query.is_empty());
    let commands: Vec<_> = automatic.into_iter().chain(found.take(LISTED_CHOICES)).collect();
    actions
        .extend(commands.first().filter(|_| typed.is_submitted).map(|first| first.action.clone()));
    ui.add_space(8.0);
    menu::show(ui, &commands, false, actions);
    if commands.is_empty() {
        paragraph(ui, "No branch has that in its name", Font::Body, palette(ui).muted);
    }
    ui.add_space(12.0);
    ui.with_layout(Layout::top_down(Align::Max), |ui| {
        blocks::button(ui, &Command::new("Cancel", Action::CloseDialog), actions)
    });
}

pub fn sheet(
    ui: &mut Ui,
    title: &str,
    actions: &mut Vec<Action>,
    content: impl FnOnce(&mut Ui, &mut Vec<Action>),
) {
    let rect = blocks::strip(ui, CONTROL, Role::Heading, title);
    Line::new(title, Font::Title, palette(ui).text).left(ui, rect);
    let close = Button::icon(Icon::X, "Close").show_at(
        ui,
        rect.with_min_x(rect.right() - CONTROL),
        Id::unique("close sheet"),
    );
    actions.extend(close.clicked().then_some(Action::CloseDialog));
    if focus::is_elsewhere(ui) {
        close.request_focus();
    }
    let height = ui.available_height();
    ScrollArea::vertical()
        .max_height(height)
        .min_scrolled_height(height)
        .auto_shrink([false, true])
        .show(ui, |ui| {
            scroll::by_pages(ui, height);
            Frame::NONE
                .inner_margin(Margin { right: 10, ..Margin::ZERO })
                .show(ui, |ui| content(ui, actions));
        });
}

pub fn show_diagnostics(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let data = &model.data;
    let topics = diagnostics::topics(&data.config, &data.snapshot, &model.health());
    ui.add_space(8.0);
    blocks::buttons(
        ui,
        &[
            Command::new("Read everything again", Action::Rescan),
            Command::new("Copy all", Action::Copy(diagnostics::plain_text(&topics))),
        ],
        actions,
    );
    for topic in topics {
        ui.add_space(8.0);
        blocks::ruled_section(ui, &topic.title);
        let property = |line: &diagnostics::Line| {
            if line.is_problem {
                Property::new(
                    &line.label,
                    Cell::text(&line.text)
                        .tone(Tone::Error)
                        .mark(Mark::Attention(repobs_core::AttentionKind::SourceError)),
                )
            } else {
                Property::text(&line.label, &line.text)
            }
        };
        blocks::properties(ui, &topic.lines.iter().map(property).collect::<Vec<_>>(), actions);
    }
}

pub fn show_keys(ui: &mut Ui, model: &Model) {
    let commands = model.window_commands().into_iter().filter(|command| command.key.is_some());
    let anywhere: Vec<_> = commands.map(|own| (keymap::label(ui, own.key), own.label)).collect();
    key_list(ui, "Anywhere", anywhere.iter().map(|(key, label)| (key.as_str(), label.as_str())));
    key_list(ui, "In a diff", COMMAND_KEYS.iter().map(|binding| (binding.keys, binding.label)));
    for (title, keys) in keymap::LOCAL_HELP {
        key_list(ui, title, keys.iter().copied());
    }
}

fn key_list<'a>(ui: &mut Ui, title: &str, keys: impl Iterator<Item = (&'a str, &'a str)>) {
    let palette = palette(ui);
    blocks::ruled_section(ui, title);
    for (key, effect) in keys {
        let rect = blocks::strip(ui, 22.0, Role::Label, &format!("{key}: {effect}"));
        Line::new(key, Font::Code, palette.muted).left(ui, rect);
        Line::new(effect, Font::Body, palette.text).left(ui, rect.with_min_x(rect.left() + 168.0));
    }
    ui.add_space(6.0);
}
