//! The user's own review state, note, tags and alias for a task, a session or a repository.

use eframe::egui::Ui;
use lucide_icons::Icon;
use repobs_core::{Change, Owner, Review, one_line};

use super::checklist;
use super::drafts::Slot;
use super::fields::{Notes, change, new_field};
use crate::window::shell::action::{Action, Command, Dialog};
use crate::window::shell::effect::Place;
use crate::window::shell::matching::find_ignoring_case;
use crate::window::shell::menus;
use crate::window::shell::pane_actions::{Addition, NoteAction};
use crate::window::theme::palette;
use crate::window::widgets::button::Button;
use crate::window::widgets::button_row::open_menu;
use crate::window::widgets::content::Tone;
use crate::window::widgets::{blocks, glyph};
use crate::words;

const SUGGESTED_TAGS: usize = 6;

pub fn show(ui: &mut Ui, notes: Notes, actions: &mut Vec<Action>) {
    review(ui, notes, actions);
    ui.add_space(8.0);
    let note = notes.field(Slot::Note, "Note").hint("Note, saved as you type").lines(5).show(ui);
    actions.extend(note.changed_to.map(|text| Action::Note(NoteAction::Type(Slot::Note, text))));
    ui.add_space(8.0);
    for kept in &notes.stored.kept_notes {
        kept_note(ui, notes, kept, actions);
        ui.add_space(8.0);
    }
    checklist::show(ui, notes, actions);
    ui.add_space(8.0);
    tags(ui, notes, actions);
    if matches!(notes.owner, Owner::Session(_) | Owner::Task(_)) {
        ui.add_space(8.0);
        let alias =
            notes.field(Slot::Alias, "Alias").hint("Alias, shown in place of its name").show(ui);
        actions
            .extend(alias.changed_to.map(|text| Action::Note(NoteAction::Type(Slot::Alias, text))));
        actions.extend(alias.is_submitted.then_some(Action::Focus(Place::Inspector)));
    }
}

fn review(ui: &mut Ui, notes: Notes, actions: &mut Vec<Action>) {
    let review = notes.stored.review;
    let is_expired = match notes.owner {
        Owner::Task(task) => {
            let repo = notes.model.world.snapshot.repository(task.repo());
            repo.is_some_and(|repo| repo.changed_since_review(task))
        }
        _ => false,
    };
    let text =
        format!("{}{}", words::review(review), if is_expired { ", but changed since" } else { "" });
    let name = format!("Review state: {text}");
    let (icon, color) = glyph::of_review(review, palette(ui));
    let button =
        Button::new(&text).named(&name).leading(icon).trailing(Icon::ChevronDown).without_tooltip();
    let button = if review == Review::Unreviewed { button } else { button.color(color) };
    let nodes = [notes.owner.clone().into()];
    open_menu(&button.show(ui), || menus::marks(&nodes, &notes.model.world), actions);
}

fn kept_note(ui: &mut Ui, notes: Notes, kept: &str, actions: &mut Vec<Action>) {
    let edit =
        notes.model.world.snapshot.annotate(notes.owner, Change::DiscardKeptNote(kept.into()));
    let discard = edit.map(|edit| Dialog::Confirm {
        title: "Discard the kept text?".into(),
        text: "Your note stays as it is.".into(),
        button: "Discard",
        edit: Box::new(edit),
    });
    let mut commands = vec![Command::new("Copy kept text", Action::Copy(kept.into()))];
    commands.extend(discard.map(|dialog| Command::new("Discard…", Action::Open(dialog))));
    blocks::alert(
        ui,
        Tone::Warning,
        &format!("Kept from another edit:\n{kept}"),
        &commands,
        actions,
    );
}

fn tags(ui: &mut Ui, notes: Notes, actions: &mut Vec<Action>) {
    let (own, model) = (&notes.stored.tags, notes.model);
    if !own.is_empty() {
        actions
            .extend(chips(ui, own.iter(), Icon::X, "Remove").map(|tag| change(Change::Untag(tag))));
        ui.add_space(4.0);
    }
    let field = new_field(ui, notes, Addition::Tag, actions);
    let query = model.editor.typed(Addition::Tag).trim();
    let is_offered =
        |tag: &&String| !own.contains(*tag) && find_ignoring_case(tag, query).is_some();
    let mut known =
        model.world.tags_in_use.iter().filter(is_offered).take(SUGGESTED_TAGS).peekable();
    if known.peek().is_some() {
        ui.add_space(4.0);
        if let Some(tag) = chips(ui, known, Icon::Plus, "Add") {
            let steps = [NoteAction::TypeNew(Addition::Tag, tag), NoteAction::Add(Addition::Tag)];
            actions.extend(steps.map(Action::Note));
            field.request_focus();
        }
    }
}

/// Returns the tag that was clicked.
fn chips<'a>(
    ui: &mut Ui,
    tags: impl Iterator<Item = &'a String>,
    icon: Icon,
    verb: &str,
) -> Option<String> {
    let mut picked = None;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = eframe::egui::vec2(4.0, 4.0);
        for tag in tags {
            let (text, name) = (one_line(tag), format!("{verb} tag {tag}"));
            if Button::new(&text).named(&name).trailing(icon).chip().show(ui).clicked() {
                picked = Some(tag.clone());
            }
        }
    });
    picked
}
