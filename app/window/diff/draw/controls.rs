//! Draws the diff's small buttons and marks, and turns key presses into the diff's actions.

use eframe::egui::{
    Color32, Event, Id, Key, Modifiers, Pos2, Rect, Shape, Stroke, Ui, Vec2, pos2, vec2,
};
use lucide_icons::Icon;

use crate::window::dialogs::state::Dialog;
use crate::window::diff::action::{COMMAND_KEYS, DiffAction, MOVEMENT_KEYS, binding_of};
use crate::window::diff::scroll::Position;
use crate::window::diff::section::{FileSection, FileSeen};
use crate::window::shell::action::{Action, Command, Shortcut};
use crate::window::shell::keymap::chord;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::content::Mark;
use crate::window::widgets::glyph;
use crate::window::widgets::text::Line;

pub fn menu_at(at: Pos2, commands: Vec<Command>) -> Action {
    Action::Open(Dialog::Menu { at: Some(at.into()), commands })
}

pub fn key_of(action: &DiffAction) -> Option<Shortcut> {
    binding_of(action).map(|binding| Shortcut::InDiff(binding.keys))
}

pub fn button(ui: &mut Ui, button: Button, action: DiffAction, actions: &mut Vec<Action>) {
    if button.key(key_of(&action)).show(ui).clicked() {
        actions.push(action.into());
    }
}

/// The buttons of one row of the diff, which the keyboard reaches through the row.
pub struct RowButtons<'a> {
    pub position: Position,
    /// The part of the row that no button has taken yet.
    pub room: Rect,
    pub actions: &'a mut Vec<Action>,
}

impl RowButtons<'_> {
    pub fn left(&mut self, ui: &Ui, button: Button, action: DiffAction) {
        let (left, width) = (self.room.left(), button.natural_width(ui));
        self.room.min.x += width;
        self.place(ui, left, width, button, action);
    }

    pub fn right(&mut self, ui: &Ui, button: Button, action: DiffAction) {
        let width = button.natural_width(ui);
        self.room.max.x -= width;
        self.place(ui, self.room.right(), width, button, action);
    }

    fn place(&mut self, ui: &Ui, left: f32, width: f32, button: Button, action: DiffAction) {
        let rect = Rect::from_min_size(
            pos2(left, self.room.center().y - CONTROL / 2.0),
            vec2(width, CONTROL),
        );
        let id = Id::unique(("diff button", self.position, &action_name(&action)));
        if button.key(key_of(&action)).without_tab_stop().show_at(ui, rect, id).clicked() {
            self.actions.extend([DiffAction::Point(self.position), action].map(Action::from));
        }
    }
}

fn action_name(action: &DiffAction) -> String {
    format!("{action:?}")
}

/// Paints a file's seen state: a disc for unseen, a half disc for partly seen, a ringed dot for
/// changed since it was seen, and a tick for seen.
pub fn seen_mark(ui: &Ui, center: Pos2, seen: FileSeen) {
    const RADIUS: f32 = 4.0;
    let (palette, painter) = (palette(ui), ui.painter());
    let ring =
        |color| painter.circle(center, RADIUS, Color32::TRANSPARENT, Stroke::new(1.25, color));
    match seen {
        FileSeen::No => _ = painter.circle_filled(center, RADIUS, palette.accent),
        FileSeen::Partly => {
            let on_arc = |step: u8| {
                center + RADIUS * Vec2::angled((90.0 + 22.5 * f32::from(step)).to_radians())
            };
            painter.add(Shape::convex_polygon(
                (0..=8).map(on_arc).collect(),
                palette.accent,
                Stroke::NONE,
            ));
            ring(palette.accent);
        }
        FileSeen::Changed => {
            painter.circle_filled(center, 1.75, palette.warning);
            ring(palette.warning);
        }
        FileSeen::Yes => glyph::icon(ui, center, Icon::Check, palette.neutral),
    }
}

/// Paints `+3 −1` at the right of `rect`, and returns the rest of it.
pub fn line_counts(ui: &Ui, mut rect: Rect, added: usize, deleted: usize) -> Rect {
    let palette = palette(ui);
    for (sign, count, color) in [('−', deleted, palette.error), ('+', added, palette.success)] {
        if count > 0 {
            rect = Line::new(&format!("{sign}{count}"), Font::Count, color).right(ui, rect);
            rect.max -= vec2(6.0, 0.0);
        }
    }
    rect
}

/// Paints a flag icon at the right of `rect` if the file has an unseen flag, and returns the rest
/// of `rect`.
pub fn flag_mark(ui: &Ui, mut rect: Rect, section: &FileSection) -> Rect {
    if section.has_unseen_flag() {
        rect.max.x -= glyph::SIZE + 2.0;
        glyph::paint(ui, pos2(rect.right() + glyph::SIZE / 2.0, rect.center().y), Mark::Flag);
    }
    rect
}

fn action_of(event: &Event) -> Option<&'static DiffAction> {
    let pressed = match event {
        Event::Key { key, pressed: true, modifiers, .. } => (*modifiers, *key),
        // egui reports Ctrl+C as a copy event, and not as a key press.
        Event::Copy => (Modifiers::COMMAND, Key::C),
        _ => return None,
    };
    let is_it =
        |(modifiers, key): (Modifiers, Key)| key == pressed.1 && pressed.0.matches_exact(modifiers);
    let mut bindings = COMMAND_KEYS.iter().chain(&MOVEMENT_KEYS);
    bindings.find(|binding| chord(binding.keys).is_some_and(is_it)).map(|binding| &binding.action)
}

/// Consumes the diff's key presses and turns them into actions. Delete is consumed only on a
/// comment, because elsewhere it dismisses the task.
pub fn take_keys(ui: &Ui, is_on_comment: bool, actions: &mut Vec<Action>) {
    let mut events = ui.input_mut(|input| std::mem::take(&mut input.events)).into_iter();
    let (mut others, mut has_moved) = (Vec::new(), false);
    while let Some(event) = events.next() {
        let is_taken =
            |action: &&DiffAction| is_on_comment || **action != DiffAction::DeleteComment;
        let Some(action) = action_of(&event).filter(is_taken) else {
            others.push(event);
            continue;
        };
        // A held key, or one behind another in the same frame, would mark lines that nobody saw.
        let is_blind = has_moved || matches!(event, Event::Key { repeat: true, .. });
        if !(is_blind && *action == DiffAction::ReadOn) {
            actions.push(action.clone().into());
        }
        has_moved = true;
        if matches!(action, DiffAction::Comment | DiffAction::CommentOnFile) {
            // Text typed later in this frame starts the comment. The first letter is the shortcut's
            // own.
            let text_of = |event| if let Event::Text(text) = event { Some(text) } else { None };
            let typed: String = events.by_ref().filter_map(text_of).skip(1).collect();
            actions.extend((!typed.is_empty()).then(|| DiffAction::TypeAhead(typed).into()));
        }
    }
    ui.input_mut(|input| input.events = others);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_binding_has_keys_of_its_own() {
        let bindings = COMMAND_KEYS.iter().chain(&MOVEMENT_KEYS);
        let chords: Vec<_> = bindings.map(|it| chord(it.keys).expect(it.keys)).collect();
        assert!(chords.iter().enumerate().all(|(index, chord)| !chords[..index].contains(chord)));
    }
}
