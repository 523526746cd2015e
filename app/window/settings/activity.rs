//! What repobs may learn of the agents beyond their states: excerpts, hooks and usage limits.

use eframe::egui::{Role, Ui};
use repobs_core::{Edit, HookSpec, Provider, Setting, UsageLimit};
use strum::VariantArray;

use super::controls::{section, switch};
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::World;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::blocks;
use crate::window::widgets::blocks::labelled;
use crate::window::widgets::content::Tone;
use crate::window::widgets::meter::meter;
use crate::window::widgets::text::{Line, paragraph};
use crate::words;
use crate::words::activity;

const LIMIT_NAME_WIDTH: f32 = 150.0;

pub fn show(ui: &mut Ui, world: &World, actions: &mut Vec<Action>) {
    let settings = &world.snapshot.settings;
    let why = "Shows the start of a session's first prompt, its last reply and its pending command \
               or question, on the Sessions tab only. Nothing is stored. Likely secrets are masked, \
               but one can be missed, so turn this off before you share your screen.";
    let changed = switch(ui, "Excerpts", "Show excerpts", settings.excerpts, why);
    actions.extend(changed.map(|is_on| Action::Edit(Edit::Set(Setting::Excerpts(is_on)))));
    for &agent in Provider::VARIANTS {
        let spec = agent.spec();
        if !settings.agent(agent).enabled || !(spec.logs_usage_limits || spec.hook.is_some()) {
            continue;
        }
        section(ui, spec.name);
        if spec.logs_usage_limits {
            labelled(ui, "Usage", |ui| usage(ui, agent, world));
            ui.add_space(8.0);
        }
        if let Some(spec) = &spec.hook {
            labelled(ui, "Hook", |ui| hook(ui, agent, spec, world, actions));
            ui.add_space(8.0);
        }
    }
}

fn usage(ui: &mut Ui, agent: Provider, world: &World) {
    let (name, palette) = (agent.name(), palette(ui));
    let limits = world.snapshot.limits.iter().filter(|limit| limit.provider == agent);
    let Some(newest) = limits.clone().map(|limit| limit.observed_at).max() else {
        ui.add_space(3.0);
        paragraph(ui, &format!("{name} has logged no usage limit yet"), Font::Body, palette.muted);
        return;
    };
    for limit in limits {
        window(ui, limit, world);
    }
    let age = format!("As {name} last logged it, {}.", words::ago(newest, world.now));
    paragraph(ui, &age, Font::Small, palette.muted);
}

fn window(ui: &mut Ui, limit: &UsageLimit, world: &World) {
    let (rect, palette) =
        (blocks::strip(ui, CONTROL, Role::Label, &activity::limit(limit, world.now)), palette(ui));
    let split = rect.left() + LIMIT_NAME_WIDTH;
    Line::new(&activity::limit_name(limit), Font::Body, palette.text)
        .left(ui, rect.with_max_x(split - 8.0));
    let share = if limit.has_reset(world.now) { 0.0 } else { limit.used_percent as f32 / 100.0 };
    let tone = if limit.is_nearly_spent(world.now) { Tone::Warning } else { Tone::Muted };
    let rest = meter(ui, rect.with_min_x(split), share, tone);
    Line::new(&activity::limit_use(limit, world.now), Font::Small, palette.tone(tone))
        .left(ui, rest);
}

fn hook(ui: &mut Ui, agent: Provider, spec: &HookSpec, world: &World, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    let status = match world.snapshot.hook_reported_at {
        Some(at) => format!("The hook last reported {}", words::ago(at, world.now)),
        None => "The hook has not reported".into(),
    };
    ui.add_space(3.0);
    paragraph(ui, &status, Font::Body, palette.text);
    let name = agent.name();
    let source = world.snapshot.agents.iter().find(|source| source.provider == agent);
    let file = match source.and_then(|source| source.roots.first()) {
        Some(home) => words::short_path(&home.join(spec.config_file)),
        None => format!("{name}'s {}", spec.config_file),
    };
    let how = format!(
        "{name}'s logs miss some approvals, and this optional hook reports them all. It cannot allow, \
         deny or tell {name} anything. Paste the entry into {file}, after any hooks already there, and \
         trust it when {name} next starts. To remove the hook, delete the entry."
    );
    paragraph(ui, &how, Font::Small, palette.muted);
    ui.add_space(6.0);
    match &world.hook_entries[&agent] {
        Ok(entry) => blocks::button(
            ui,
            &Command::new("Copy hook entry", Action::Copy(entry.clone())),
            actions,
        ),
        Err(error) => _ = paragraph(ui, &error.to_string(), Font::Small, palette.error),
    }
}
