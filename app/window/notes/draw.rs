//! Draws the user's review state, note, checklist, tags and alias for a task, a session or a
//! repository.

use std::sync::Arc;

use eframe::egui::{Frame, Id, Margin, Response, Role, Ui, pos2, vec2};
use lucide_icons::Icon;
use repobs_core::{Annotation, Change, ChecklistItem, Owner, Review, one_line};

use super::drafts::{NoteField, SaveState};
use super::state::{Addition, FIELDS, NoteAction};
use crate::window::dialogs::state::Dialog;
use crate::window::shell::action::{Action, Command, FocusTarget, Shortcut};
use crate::window::shell::matching::find_ignoring_case;
use crate::window::shell::model::Model;
use crate::window::shell::node::Node;
use crate::window::shell::{commands, keymap};
use crate::window::theme::{Font, palette};
use crate::window::widgets::button::{Button, buttons_at_right, checkbox, open_menu};
use crate::window::widgets::content::Tone;
use crate::window::widgets::field::Field;
use crate::window::widgets::text::{Line, paragraph};
use crate::window::widgets::{blocks, glyph};
use crate::words;

const SUGGESTED_TAGS: usize = 6;
const MAX_SHOWN_ITEMS: usize = 8;

pub fn show(ui: &mut Ui, notes: Notes, actions: &mut Vec<Action>) {
    let has_text =
        |slot| !notes.model.services.drafts.text(notes.owner, notes.stored, slot).is_empty();
    let is_shown = |field| {
        notes.model.editor.open_fields.contains(&field)
            || match field {
                FocusTarget::Note => has_text(NoteField::Note),
                FocusTarget::Alias => has_text(NoteField::Alias),
                FocusTarget::NewItem => !notes.stored.checklist.is_empty(),
                _ => !notes.stored.tags.is_empty(),
            }
    };
    let may_have_alias = matches!(notes.owner, Owner::Session(_) | Owner::Task(_));
    let fields =
        FIELDS.into_iter().filter(|(field, _)| may_have_alias || *field != FocusTarget::Alias);
    let (shown, hidden): (Vec<_>, Vec<_>) = fields.partition(|(field, _)| is_shown(*field));
    ui.horizontal(|ui| {
        review(ui, notes, actions);
        if !hidden.is_empty() {
            ui.add_space(4.0);
            let add =
                Button::new("Add").named("Add to the notes").leading(Icon::Plus).quiet().show(ui);
            let command =
                |(field, name): &(FocusTarget, &str)| Command::new(*name, Action::Focus(*field));
            open_menu(&add, || hidden.iter().map(command).collect(), actions);
        }
    });
    for kept in &notes.stored.kept_notes {
        ui.add_space(8.0);
        kept_note(ui, notes, kept, actions);
    }
    for (field, name) in shown {
        ui.add_space(8.0);
        ui.push_id(name, |ui| match field {
            FocusTarget::Note => note(ui, notes, actions),
            FocusTarget::NewItem => checklist(ui, notes, actions),
            FocusTarget::NewTag => tags(ui, notes, actions),
            _ => alias(ui, notes, actions),
        });
    }
}

fn note(ui: &mut Ui, notes: Notes, actions: &mut Vec<Action>) {
    let note =
        notes.field(NoteField::Note, "Note").hint("Note, saved as you type").lines(5).show(ui);
    actions
        .extend(note.changed_to.map(|text| Action::Note(NoteAction::Type(NoteField::Note, text))));
}

fn alias(ui: &mut Ui, notes: Notes, actions: &mut Vec<Action>) {
    let alias =
        notes.field(NoteField::Alias, "Alias").hint("Alias, shown in place of its name").show(ui);
    actions.extend(
        alias.changed_to.map(|text| Action::Note(NoteAction::Type(NoteField::Alias, text))),
    );
    actions.extend(alias.is_submitted.then_some(Action::Focus(FocusTarget::Inspector)));
}

fn review(ui: &mut Ui, notes: Notes, actions: &mut Vec<Action>) {
    let review = notes.stored.review;
    let is_expired = match notes.owner {
        Owner::Task(task) => {
            let repo = notes.model.data.snapshot.repository(task.repo());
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
    open_menu(&button.show(ui), || commands::marks(&nodes, &notes.model.data), actions);
}

fn kept_note(ui: &mut Ui, notes: Notes, kept: &str, actions: &mut Vec<Action>) {
    let edit =
        notes.model.data.snapshot.annotate(notes.owner, Change::DiscardKeptNote(kept.into()));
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
        model.data.tags_in_use.iter().filter(is_offered).take(SUGGESTED_TAGS).peekable();
    if known.peek().is_some() {
        ui.add_space(4.0);
        if let Some(tag) = chips(ui, known, Icon::Plus, "Add") {
            let steps = [NoteAction::TypeNew(Addition::Tag, tag), NoteAction::Add(Addition::Tag)];
            actions.extend(steps.map(Action::Note));
            field.request_focus();
        }
    }
}

/// Draws tags as clickable chips, and returns the tag that was clicked.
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

/// The notes being drawn: what they belong to, their stored version, and the model with any drafts.
#[derive(Clone, Copy)]
pub struct Notes<'a> {
    pub owner: &'a Owner,
    pub stored: &'a Arc<Annotation>,
    pub model: &'a Model,
}

impl<'a> Notes<'a> {
    pub fn field(self, slot: NoteField, name: &'a str) -> Field<'a> {
        let text = self.model.services.drafts.text(self.owner, self.stored, slot);
        Field::new(field_id(self.owner, slot), name, text)
    }
}

/// The widget id of a field of the notes. It differs for each owner, so that undo in the field
/// cannot bring back text from another owner's notes.
pub fn field_id(owner: &Owner, slot: NoteField) -> Id {
    Id::unique((owner, slot))
}

pub fn new_field_id(owner: &Owner, kind: Addition) -> Id {
    Id::unique((owner, "new", kind))
}

pub fn change(change: Change) -> Action {
    Action::Note(NoteAction::Change(change))
}

/// Draws the field for a new tag or checklist item, and the reason if the text was refused.
pub fn new_field(ui: &mut Ui, notes: Notes, kind: Addition, actions: &mut Vec<Action>) -> Response {
    let editor = &notes.model.editor;
    let (name, hint) = match kind {
        Addition::Tag => ("New tag", "Add a tag"),
        Addition::Item => ("New checklist item", "Add a checklist item"),
    };
    let typed =
        Field::new(new_field_id(notes.owner, kind), name, editor.typed(kind)).hint(hint).show(ui);
    actions.extend(typed.changed_to.map(|text| Action::Note(NoteAction::TypeNew(kind, text))));
    if typed.is_submitted {
        actions.push(Action::Note(NoteAction::Add(kind)));
        typed.response.request_focus();
    }
    if let Some((_, cause)) = editor.refusal.as_ref().filter(|(refused, _)| *refused == kind) {
        paragraph(ui, &format!("Not added: {cause}"), Font::Small, palette(ui).error);
    }
    typed.response
}

pub fn checklist(ui: &mut Ui, notes: Notes, actions: &mut Vec<Action>) {
    let model = notes.model;
    let items = &notes.stored.checklist;
    let in_use_id = ui.scope_id().with("checklist in use");
    let was_in_use = ui.data(|data| data.get_temp(in_use_id)).unwrap_or(false);
    let is_finished = !items.is_empty() && items.iter().all(ChecklistItem::is_done);
    let mut is_in_use = was_in_use && model.dialogs.dialog.is_some();
    if is_finished && (model.editor.shows_completed || !was_in_use) {
        let (verb, icon) = if model.editor.shows_completed {
            ("Hide", Icon::ChevronDown)
        } else {
            ("Show", Icon::ChevronRight)
        };
        let text = format!("{verb} completed ({})", items.len());
        let clicked = ui
            .push_id("fold", |ui| Button::new(&text).leading(icon).quiet().show(ui).clicked())
            .inner;
        actions.extend(
            clicked
                .then_some(Action::Note(NoteAction::ShowCompleted(!model.editor.shows_completed))),
        );
    }
    if !is_finished || model.editor.shows_completed || was_in_use {
        for (place, item) in items.iter().enumerate() {
            // An item keeps its widgets, and so its focus, when it moves.
            let builder = eframe::egui::UiBuilder::new()
                .scope_id(field_id(notes.owner, NoteField::Item(item.id)).with("row"));
            is_in_use |= ui
                .scope_builder(builder, |ui| {
                    ui.horizontal_top(|ui| checklist_row(ui, notes, item, place, actions)).inner
                })
                .inner;
        }
    }
    if is_in_use != was_in_use {
        ui.data_mut(|data| data.insert_temp(in_use_id, is_in_use));
        ui.request_repaint();
    }
    ui.add_space(if items.is_empty() { 0.0 } else { 4.0 });
    new_field(ui, notes, Addition::Item, actions);
}

/// Draws one checklist item, and returns whether the keyboard focus is in its row.
fn checklist_row(
    ui: &mut Ui,
    notes: Notes,
    item: &ChecklistItem,
    place: usize,
    actions: &mut Vec<Action>,
) -> bool {
    let (slot, palette) = (NoteField::Item(item.id), palette(ui));
    ui.spacing_mut().item_spacing.x = 0.0;
    let times = words::joined(
        [("Added", Some(item.created_at)), ("done", item.completed_at)]
            .map(|(what, at)| Some(format!("{what} {}", words::date_time(at?)))),
        ", ",
    );
    let tick = checkbox(ui, &item.text, "", item.is_done()).on_hover_text(&times);
    if tick.clicked() {
        tick.request_focus();
        actions.push(change(Change::CheckItem(item.id, !item.is_done())));
    }
    let name = format!("Checklist item {}", place + 1);
    let field = notes.field(slot, &name);
    let typed = field
        .bare(if item.is_done() { palette.muted } else { palette.text })
        .width(ui.available_width() - 24.0)
        .show(ui);
    actions.extend(typed.changed_to.map(|text| Action::Note(NoteAction::Type(slot, text))));
    let field = typed.response.on_hover_text(&times);

    let moved = |label, key, to: Option<usize>| {
        let to = to.filter(|to| *to < notes.stored.checklist.len())?;
        Some(Command::new(label, change(Change::MoveItem(item.id, to))).key(key))
    };
    let (up, down) = (
        moved("Move up", Shortcut::MoveUp, place.checked_sub(1)),
        moved("Move down", Shortcut::MoveDown, Some(place + 1)),
    );
    let more = Button::icon(Icon::Ellipsis, &format!("Move or delete {}", item.text)).show(ui);
    let has_focus = tick.has_focus() || field.has_focus() || more.has_focus();
    if has_focus {
        actions.extend(keymap::take_command(ui, || {
            [up.clone(), down.clone()].into_iter().flatten().collect()
        }));
    }
    if more.clicked() {
        let commands =
            [up, down, Some(Command::new("Delete item", change(Change::RemoveItem(item.id))))];
        actions.push(Action::Open(Dialog::Menu {
            commands: commands.into_iter().flatten().collect(),
            at: Some(more.rect.left_bottom().into()),
        }));
    }
    has_focus
}

pub fn task_notes(
    ui: &mut Ui,
    task: &Node,
    name: &str,
    stored: &Annotation,
    actions: &mut Vec<Action>,
) {
    let (palette, title) = (palette(ui), format!("On {name}"));
    ui.add_space(8.0);
    let line = blocks::strip(ui, 28.0, Role::Heading, &title);
    let label = if stored.is_blank() { "Write" } else { "Edit" };
    let button = Button::new(label).named("Edit the task's notes").quiet().color(palette.accent);
    let edit = Action::EditNotes(task.clone(), FocusTarget::Note);
    let room = buttons_at_right(
        ui,
        line.with_max_x(line.right() + 8.0),
        vec![(button, edit.into())],
        actions,
    );
    Line::new(&title, Font::Header, palette.muted).left(ui, room);
    Frame::NONE.fill(palette.raised).inner_margin(Margin::symmetric(8, 6)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        task_note_summary(ui, stored);
    });
    ui.add_space(8.0);
    let line = blocks::strip(ui, 20.0, Role::Heading, "On this session");
    Line::new("On this session", Font::Header, palette.muted)
        .left(ui, line.translate(vec2(0.0, 6.0)));
}

fn task_note_summary(ui: &mut Ui, stored: &Annotation) {
    let palette = palette(ui);
    let review = (stored.review != Review::Unreviewed).then(|| words::review(stored.review).into());
    let tags = stored.tags.iter().map(|tag| Some(format!("#{}", one_line(tag))));
    let labels = words::joined([review].into_iter().chain(tags), "  ");
    if labels.is_empty() && stored.note.is_empty() && stored.checklist.is_empty() {
        paragraph(ui, "Notes on the task outlive its sessions.", Font::Small, palette.muted);
    }
    if !stored.note.is_empty() {
        paragraph(ui, &stored.note, Font::Body, palette.text);
    }
    for item in stored.checklist.iter().take(MAX_SHOWN_ITEMS) {
        let (icon, color, state) = if item.is_done() {
            (Icon::Check, palette.muted, "done")
        } else {
            (Icon::Minus, palette.text, "to do")
        };
        let text = one_line(&item.text);
        let rect = blocks::strip(ui, 22.0, Role::Label, &format!("{text}, {state}"));
        glyph::icon(ui, pos2(rect.left() + 7.0, rect.center().y), icon, palette.muted);
        Line::new(&text, Font::Body, color).left(ui, rect.with_min_x(rect.left() + 20.0));
    }
    if stored.checklist.len() > MAX_SHOWN_ITEMS {
        let more = format!("and {} more", stored.checklist.len() - MAX_SHOWN_ITEMS);
        paragraph(ui, &more, Font::Small, palette.muted);
    }
    if !labels.is_empty() {
        paragraph(ui, &labels, Font::Small, palette.accent);
    }
}

/// Draws a banner about edits that could not be saved. It appears on every page, because the
/// unsaved text may belong to something other than the selection.
pub fn unsaved_banner(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    if let SaveState::Failed(error) = model.services.drafts.state() {
        let (text, commands) =
            (unsaved_explanation(model, &error), unsaved_commands(model, "Discard"));
        blocks::alert(ui, Tone::Error, &text, &commands, actions);
    }
}

pub fn unsaved_explanation(model: &Model, error: &str) -> String {
    format!(
        "Not saved: {}. {}",
        model.services.drafts.unsaved_things(|owner| model.data.name_of(&owner.into())).join(", "),
        repobs_core::one_line(error)
    )
}

pub fn unsaved_commands(model: &Model, discard: &str) -> Vec<Command> {
    let text = Some(model.services.drafts.unsaved_text()).filter(|text| !text.is_empty());
    let copy = text.map(|text| Command::new("Copy the text", Action::Copy(text)));
    [
        Some(Command::new("Retry saving", Action::RetrySaves)),
        copy,
        Some(Command::new(discard, Action::DiscardUnsaved)),
    ]
    .into_iter()
    .flatten()
    .collect()
}
