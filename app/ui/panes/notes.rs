//! The user's own review state, alias, tags and note for one session.

use eframe::egui::{Id, Rect, Response, Role, Sense, Ui, WidgetInfo, vec2};
use lucide_icons::Icon;
use repobs_core::{Change, Review, Session, SessionId, one_line};
use strum::VariantArray;

use super::checklist;
use crate::ui::theme::{Font, palette};
use crate::ui::widgets::text::{Line, paragraph};
use crate::ui::widgets::{Button, Field, blocks};
use crate::view::{
    Action, Addition, Command, Model, Place, SaveState, Shortcut, Slot, Tone, find_ignoring_case,
};
use crate::words;

const SUGGESTED_TAGS: usize = 6;

/// Each session's field is its own widget, so that undo cannot bring in another session's text.
pub fn field_id(session: &SessionId, slot: Slot) -> Id {
    Id::unique((session, slot))
}

pub fn show(ui: &mut Ui, model: &Model, session: &Session, actions: &mut Vec<Action>) {
    let header = blocks::ruled_section(ui, "Your notes");
    save_state(ui, header, model, session, actions);
    ui.add_space(4.0);
    review(ui, session, actions);
    ui.add_space(8.0);
    let mut saved_field = |ui: &mut Ui, slot, name, shape: fn(Field<'_>) -> Field<'_>| {
        let field = Field::new(field_id(&session.id, slot), name, model.drafts.text(session, slot));
        let typed = shape(field).show(ui);
        actions.extend(typed.changed_to.map(|text| Action::Type(slot, text)));
        actions.extend(typed.is_submitted.then_some(Action::Focus(Place::Note)));
        ui.add_space(8.0);
    };
    saved_field(ui, Slot::Alias, "Alias", |field| field.hint("Alias, shown in place of the title"));
    saved_field(ui, Slot::Note, "Note", |field| field.hint("Note, saved as you type").lines(6));
    for kept in &session.annotation.kept_notes {
        let commands = [
            Command::new("Copy kept text", Action::Copy(kept.clone())),
            Command::new(
                "Discard…",
                Action::Open(crate::view::Dialog::Confirm {
                    title: "Discard the kept text?".into(),
                    text: "Your note stays as it is.".into(),
                    button: "Discard",
                    edit: Box::new(repobs_core::Edit::Annotate(
                        model.snapshot.target(session),
                        Change::DiscardKeptNote(kept.clone()),
                    )),
                }),
            ),
        ];
        blocks::alert(
            ui,
            Tone::Warning,
            &format!("Kept from another edit:\n{kept}"),
            &commands,
            actions,
        );
        ui.add_space(8.0);
    }
    tags(ui, model, session, actions);
    ui.add_space(8.0);
    checklist::show(ui, model, session, actions);
}

fn save_state(
    ui: &mut Ui,
    room: Rect,
    model: &Model,
    session: &Session,
    actions: &mut Vec<Action>,
) {
    let palette = palette(ui);
    let text = match model.drafts.state() {
        SaveState::Failed(_) => {
            let button = Button::new("Not saved · Retry").quiet().color(palette.error);
            let place =
                room.with_min_x(room.right() - button.natural_width(ui)).shrink2(vec2(0.0, 2.0));
            return actions.extend(
                button
                    .show_at(ui, place, Id::unique("retry"))
                    .clicked()
                    .then_some(Action::RetrySaves),
            );
        }
        SaveState::Saving => "Saving",
        SaveState::Saved if session.annotation.updated_at.is_some() => "Saved",
        SaveState::Saved => return,
    };
    Line::new(text, Font::Small, palette.muted).right(ui, room);
    ui.interact(room, Id::unique("save state"), Sense::hover())
        .widget_info(|| WidgetInfo::labeled(Role::Status, true, text));
}

/// Five choices in two ruled rows.
fn review(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let (open, settled) = Review::VARIANTS.split_at(2);
    let room = ui.available_width();
    ui.vertical(|ui| {
        ui.spacing_mut().item_spacing = vec2(-1.0, -1.0);
        for row in [open, settled] {
            ui.horizontal(|ui| {
                for review in row {
                    let button = Button::new(words::review(*review))
                        .radio(session.annotation.review == *review)
                        .key(Shortcut::Review(*review));
                    if button.width((room - 1.0) / row.len() as f32 + 1.0).show(ui).clicked() {
                        actions.push(Action::Annotate(session.id.clone(), Change::Review(*review)));
                    }
                }
            });
        }
    });
}

fn tags(ui: &mut Ui, model: &Model, session: &Session, actions: &mut Vec<Action>) {
    let own = &session.annotation.tags;
    let chips = |ui: &mut Ui, tags: &mut dyn Iterator<Item = &String>, icon, verb: &str| {
        let mut picked = None;
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(4.0, 4.0);
            for tag in tags {
                let (text, name) = (one_line(tag), format!("{verb} tag {tag}"));
                picked = Button::new(&text)
                    .named(&name)
                    .trailing(icon)
                    .chip()
                    .show(ui)
                    .clicked()
                    .then(|| tag.clone())
                    .or(picked.take());
            }
        });
        picked
    };
    if !own.is_empty() {
        actions.extend(
            chips(ui, &mut own.iter(), Icon::X, "Remove")
                .map(|tag| Action::Annotate(session.id.clone(), Change::Untag(tag))),
        );
        ui.add_space(4.0);
    }
    let field = new_field(ui, model, session, Addition::Tag, actions);
    let query = model.new_tag.trim();
    let known = model
        .tags_in_use
        .iter()
        .filter(|tag| !own.contains(*tag) && find_ignoring_case(tag, query).is_some());
    let mut known = known.take(SUGGESTED_TAGS).peekable();
    let mut completed = None;
    if known.peek().is_some() {
        ui.add_space(4.0);
        completed = chips(ui, &mut known, Icon::Plus, "Add");
    }
    if let Some(tag) = completed {
        actions.extend([Action::TypeNew(Addition::Tag, tag), Action::Add(Addition::Tag)]);
        field.request_focus();
    }
}

pub fn new_field_id(session: &SessionId, kind: Addition) -> Id {
    Id::unique((session, "new", kind))
}

/// The field in which a tag or an item is typed, with the reason if it was refused.
pub fn new_field(
    ui: &mut Ui,
    model: &Model,
    session: &Session,
    kind: Addition,
    actions: &mut Vec<Action>,
) -> Response {
    let (name, hint, text) = match kind {
        Addition::Tag => ("New tag", "Add a tag", &model.new_tag),
        Addition::Item => ("New checklist item", "Add a checklist item", &model.new_item),
    };
    let typed = Field::new(new_field_id(&session.id, kind), name, text).hint(hint).show(ui);
    actions.extend(typed.changed_to.map(|text| Action::TypeNew(kind, text)));
    if typed.is_submitted {
        actions.push(Action::Add(kind));
        typed.response.request_focus();
    }
    if let Some((_, cause)) = model.refusal.as_ref().filter(|(refused, _)| *refused == kind) {
        paragraph(ui, &format!("Not added: {cause}"), Font::Small, palette(ui).error);
    }
    typed.response
}
