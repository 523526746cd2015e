//! Draws the Settings dialog, with a page for each topic. A change applies at once.

use eframe::egui::{Id, Role, Ui};
use lucide_icons::Icon;
use repobs_core::{Edit, HookSpec, Pace, Provider, Setting, Settings, UsageLimit};
use strum::VariantArray;

use crate::platform::shell::Shell;
use crate::window::dialogs::state::{Dialog, PathPurpose, SettingsPage};
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::ViewData;
use crate::window::shell::model::Model;
use crate::window::shell::view_state::{Preference, Theme};
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::blocks::{labelled, meter};
use crate::window::widgets::button::{Button, checkbox, segmented};
use crate::window::widgets::content::{Cell, Property, Tone};
use crate::window::widgets::field::Field;
use crate::window::widgets::tabs::tabs;
use crate::window::widgets::text::{Line, paragraph};
use crate::window::widgets::{blocks, text};
use crate::words;
use crate::words::activity;

const LIMIT_NAME_WIDTH: f32 = 150.0;

pub fn show(ui: &mut Ui, topic: SettingsPage, model: &Model, actions: &mut Vec<Action>) {
    let topics: Vec<_> = SettingsPage::VARIANTS.iter().map(|topic| (*topic, None)).collect();
    actions.extend(tabs(ui, &topics, topic, -8.0).map(Dialog::Settings).map(Action::Open));
    ui.add_space(14.0);
    match topic {
        SettingsPage::General => general_page(ui, &model.data, actions),
        SettingsPage::Agents => {
            agent_folders(ui, &model.data, actions);
            agent_details(ui, &model.data, actions);
        }
        SettingsPage::Alerts => alerts_page(ui, model, actions),
        SettingsPage::Desktop => desktop_page(ui, model, actions),
        SettingsPage::Data => data_page(ui, &model.data, actions),
    }
}

fn data_page(ui: &mut Ui, data: &ViewData, actions: &mut Vec<Action>) {
    let folder = Property::copyable("Data folder", words::path(data.config.data_dir()));
    blocks::properties(ui, &[folder], actions);
    let open = |label, dialog| Command::new(label, Action::Open(dialog));
    let commands = [
        open("Export notes…", Dialog::path(PathPurpose::Export)),
        open("Import notes…", Dialog::path(PathPurpose::Import)),
        open("Save report…", Dialog::path(PathPurpose::Report { with_notes: false })),
        open("Show diagnostics", Dialog::Diagnostics),
    ];
    ui.add_space(4.0);
    labelled(ui, "", |ui| blocks::buttons(ui, &commands, actions));
}

pub fn general_page(ui: &mut Ui, data: &ViewData, actions: &mut Vec<Action>) {
    let (state, settings) = (&data.state, &data.snapshot.settings);
    let theme =
        choice(ui, "Theme", Theme::OFFERED, state.theme.as_offered()).map(Preference::Theme);
    zoom(ui);
    let shell = choice(ui, "Shell", Shell::VARIANTS, state.shell).map(Preference::Shell);
    let why = "Gives a branch and its only worktree a row each.";
    let unfolds = switch(ui, "Tree", "Unfold branches and worktrees", state.unfolds_tasks, why);
    let preferences = [theme, shell, unfolds.map(Preference::UnfoldTasks)];
    actions.extend(preferences.into_iter().flatten().map(Action::Prefer));

    section(ui, "Updates");
    let pace = choice(ui, "Polling", Pace::VARIANTS, settings.pace).map(Setting::Pace);
    let why =
        "Watches no files. On Windows, watching prevents renaming the folders above a repository.";
    let polls = switch(ui, "Watching", "Poll only", settings.poll_only, why).map(Setting::PollOnly);
    actions.extend([pace, polls].into_iter().flatten().map(Edit::Set).map(Action::Edit));
}

fn zoom(ui: &mut Ui) {
    let current = (ui.zoom_factor() * 100.0).round() as u16;
    let mut picked = None;
    let steps =
        [80_u16, 90, 100, 110, 125, 150, 200].map(|percent| (percent, format!("{percent}%")));
    labelled(ui, "Zoom", |ui| picked = ui.horizontal(|ui| segmented(ui, steps, current)).inner);
    if let Some(percent) = picked {
        ui.set_zoom_factor(f32::from(percent) / 100.0);
    }
    ui.add_space(8.0);
}

pub fn agent_folders(ui: &mut Ui, data: &ViewData, actions: &mut Vec<Action>) {
    let mut settings = data.snapshot.settings.clone();
    for provider in Provider::VARIANTS {
        agent(ui, *provider, data, &mut settings, actions);
    }
    let changes = settings.changes_from(&data.snapshot.settings);
    actions.extend(changes.into_iter().map(Edit::Set).map(Action::Edit));
}

fn agent(
    ui: &mut Ui,
    provider: Provider,
    data: &ViewData,
    settings: &mut Settings,
    actions: &mut Vec<Action>,
) {
    let (own, name) = (settings.agent_mut(provider), provider.name());
    let source = data.snapshot.agents.iter().find(|source| source.provider == provider);
    labelled(ui, name, |ui| {
        let reads = format!("Read {name} sessions");
        own.enabled ^= checkbox(ui, &reads, &reads, own.enabled).clicked();
        for root in source.into_iter().flat_map(|source| &source.roots) {
            let path = words::short_path(root);
            let rect = blocks::strip(ui, CONTROL, Role::Label, &path);
            text::cell(ui, rect.with_max_x(rect.right() - CONTROL), &Cell::code(&path), false);
            let (remove, place) =
                (format!("Stop reading {path}"), rect.with_min_x(rect.right() - CONTROL));
            if own.extra_roots.contains(root)
                && Button::icon(Icon::X, &remove)
                    .show_at(ui, place, ui.auto_id_with("remove"))
                    .clicked()
            {
                own.extra_roots.retain(|kept| kept != root);
            }
        }
        if own.enabled {
            ui.add_space(2.0);
            blocks::button(
                ui,
                &Command::new(
                    format!("Add a {name} folder…"),
                    Action::Open(Dialog::path(PathPurpose::AgentRoot(provider))),
                ),
                actions,
            );
        }
    });
    ui.add_space(8.0);
}

pub fn agent_details(ui: &mut Ui, data: &ViewData, actions: &mut Vec<Action>) {
    let settings = &data.snapshot.settings;
    let why = "Shows the start of a session's first prompt, its last reply and its pending command \
               or question, and the prompt of a turn. Nothing is stored. Likely secrets are masked, \
               but one can be missed, so turn this off before you share your screen.";
    let changed = switch(ui, "Privacy", "Show prompts and replies", settings.excerpts, why);
    actions.extend(changed.map(|is_on| Action::Edit(Edit::Set(Setting::Excerpts(is_on)))));
    for &agent in Provider::VARIANTS {
        let spec = agent.spec();
        if !settings.agent(agent).enabled || !(spec.logs_usage_limits || spec.hook.is_some()) {
            continue;
        }
        section(ui, spec.name);
        if spec.logs_usage_limits {
            labelled(ui, "Usage", |ui| usage(ui, agent, data));
            ui.add_space(8.0);
        }
        if let Some(spec) = &spec.hook {
            labelled(ui, "Hook", |ui| hook(ui, agent, spec, data, actions));
            ui.add_space(8.0);
        }
    }
}

fn usage(ui: &mut Ui, agent: Provider, data: &ViewData) {
    let (name, palette) = (agent.name(), palette(ui));
    let limits = data.snapshot.limits.iter().filter(|limit| limit.provider == agent);
    let Some(newest) = limits.clone().map(|limit| limit.observed_at).max() else {
        ui.add_space(3.0);
        paragraph(ui, &format!("{name} has logged no usage limit yet"), Font::Body, palette.muted);
        return;
    };
    for limit in limits {
        usage_limit(ui, limit, data);
    }
    let age = format!("As {name} last logged it, {}.", words::ago(newest, data.now));
    paragraph(ui, &age, Font::Small, palette.muted);
}

fn usage_limit(ui: &mut Ui, limit: &UsageLimit, data: &ViewData) {
    let (rect, palette) =
        (blocks::strip(ui, CONTROL, Role::Label, &activity::limit(limit, data.now)), palette(ui));
    let split = rect.left() + LIMIT_NAME_WIDTH;
    Line::new(&activity::limit_name(limit), Font::Body, palette.text)
        .left(ui, rect.with_max_x(split - 8.0));
    let share = if limit.has_reset(data.now) { 0.0 } else { limit.used_percent as f32 / 100.0 };
    let tone = if limit.is_nearly_spent(data.now) { Tone::Warning } else { Tone::Muted };
    let rest = meter(ui, rect.with_min_x(split), share, tone);
    Line::new(&activity::limit_use(limit, data.now), Font::Small, palette.tone(tone))
        .left(ui, rest);
}

fn hook(ui: &mut Ui, agent: Provider, spec: &HookSpec, data: &ViewData, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    let status = match data.snapshot.hook_reported_at {
        Some(at) => format!("The hook last reported {}", words::ago(at, data.now)),
        None => "The hook has not reported".into(),
    };
    ui.add_space(3.0);
    paragraph(ui, &status, Font::Body, palette.text);
    let name = agent.name();
    let source = data.snapshot.agents.iter().find(|source| source.provider == agent);
    let file = match source.and_then(|source| source.roots.first()) {
        Some(home) => words::short_path(&home.join(spec.config_file)),
        None => format!("{name}'s {}", spec.config_file),
    };
    let how = format!(
        "{} It cannot allow, deny or tell {name} anything. Paste the entry into {file}, after any \
         hooks already there, and trust it when {name} next starts. To remove the hook, delete the \
         entry.",
        spec.purpose
    );
    paragraph(ui, &how, Font::Small, palette.muted);
    ui.add_space(6.0);
    match &data.hook_entries[&agent] {
        Ok(entry) => blocks::button(
            ui,
            &Command::new("Copy hook entry", Action::Copy(entry.clone())),
            actions,
        ),
        Err(error) => _ = paragraph(ui, &error.to_string(), Font::Small, palette.error),
    }
}

pub fn alerts_page(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let (data, palette) = (&model.data, palette(ui));
    let notifies = data.snapshot.settings.notifications;
    let why = "The taskbar always flashes when an agent starts waiting while you are elsewhere.";
    let changed = switch(ui, "Notify", "Desktop notifications", notifies, why);
    actions.extend(changed.map(|is_on| Action::Edit(Edit::Set(Setting::Notifications(is_on)))));
    let why = "Not only when an agent waits for an approval or an answer.";
    let changed =
        switch(ui, "", "Also alert when a turn finishes", data.state.alerts_on_finish, why);
    actions.extend(changed.map(Preference::AlertOnFinish).map(Action::Prefer));
    labelled(ui, "", |ui| {
        let why_not = (!notifies).then_some("Turn on desktop notifications first");
        let test = Button::new("Test notification").disabled(why_not);
        actions.extend(test.show(ui).clicked().then_some(Action::TestAlert));
        let (text, color) = match &model.desktop.delivery {
            Some(Ok(())) => ("The last notification was delivered to the system.", palette.muted),
            Some(Err(why)) => (why.as_str(), palette.error),
            None => return,
        };
        ui.add_space(4.0);
        paragraph(ui, text, Font::Small, color);
    });
    ui.add_space(8.0);
}

pub fn desktop_page(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let settings = &model.data.snapshot.settings;
    let mut changes = Vec::new();
    changes.extend(editor(ui, settings.editor()).map(Setting::Editor));
    if cfg!(windows) {
        let why =
            "Shows the count. Closing the window leaves repobs running until you choose Quit.";
        let changed = switch(ui, "Tray", "Keep running in the tray", settings.has_tray_icon(), why);
        changes.extend(changed.map(Setting::TrayIcon));
    }
    // The demo's settings are thrown away, so nothing would remove its start-up entry.
    if !model.desktop.is_demo {
        let why = "Starts in the background. Turning this off removes the start-up entry.";
        let changed = switch(ui, "Start", "Start at sign-in", settings.starts_at_sign_in(), why);
        changes.extend(changed.map(Setting::StartAtSignIn));
    }
    actions.extend(changes.into_iter().map(Edit::Set).map(Action::Edit));
}

/// Draws the field for the editor command, and returns the new text if it was changed.
fn editor(ui: &mut Ui, saved: &str) -> Option<String> {
    let id = Id::unique("editor setting");
    let mut changed = None;
    labelled(ui, "Editor", |ui| {
        // While the user types, show their own text: the saved one lags behind and is trimmed.
        let is_typing = ui.memory(|memory| memory.has_focus(id));
        if !is_typing {
            ui.data_mut(|data| data.remove::<String>(id));
        }
        let text = ui.data(|data| data.get_temp(id)).unwrap_or_else(|| saved.to_owned());
        let field = Field::new(id, "Editor", &text).hint("code, zed, idea, or a full path");
        changed = field.show(ui).changed_to;
        if let Some(text) = &changed {
            ui.data_mut(|data| data.insert_temp(id, text.clone()));
        }
        ui.add_space(4.0);
        let why =
            "Opens a file at its line. For another editor, add arguments with {file} and {line}.";
        paragraph(ui, why, Font::Small, palette(ui).muted);
    });
    ui.add_space(6.0);
    changed
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(4.0);
    blocks::ruled_section(ui, title);
    ui.add_space(4.0);
}

pub fn choice<T: Copy + PartialEq + ToString>(
    ui: &mut Ui,
    label: &str,
    choices: &[T],
    current: T,
) -> Option<T> {
    let mut picked = None;
    labelled(ui, label, |ui| {
        picked = ui
            .horizontal(|ui| {
                segmented(ui, choices.iter().map(|choice| (*choice, choice.to_string())), current)
            })
            .inner
    });
    ui.add_space(8.0);
    picked
}

/// Draws an on/off setting, and returns the new value if it was changed.
pub fn switch(ui: &mut Ui, label: &str, name: &str, is_on: bool, why: &str) -> Option<bool> {
    let mut changed = None;
    labelled(ui, label, |ui| {
        changed = checkbox(ui, name, name, is_on).clicked().then_some(!is_on);
        paragraph(ui, why, Font::Small, palette(ui).muted);
    });
    ui.add_space(6.0);
    changed
}
