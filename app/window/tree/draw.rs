//! The virtualised tree: one tab stop, where selection follows the keys.

use eframe::egui::{Event, Key, Rect, Role, ScrollArea, Ui, UiBuilder, vec2};
use lucide_icons::Icon;

use super::draw_row;
use crate::window::dialogs::state::Purpose;
use crate::window::shell::action::{Action, Dialog};
use crate::window::shell::effect::Place;
use crate::window::shell::model::Model;
use crate::window::shell::node::Node;
use crate::window::shell::shortcut::Shortcut;
use crate::window::shell::{keymap, menus};
use crate::window::theme::{CONTROL as ROW, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::button_row::buttons_at_right;
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus};

const TYPE_AHEAD_SECONDS: f64 = 1.0;

#[derive(Default)]
pub struct TreePane {
    offset: f32,
    /// The top row in view and its index, which a rebuild must not move on screen.
    anchor: Option<(Node, usize)>,
    pub scrolls_to_selection: bool,
    /// Where the keys go on from when the selected row has gone.
    last_row: usize,
    typed: (String, f64),
}

impl TreePane {
    pub fn show(&mut self, ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
        let header = blocks::pane_header(ui, "Repositories").translate(vec2(6.0, 0.0));
        let add = Button::icon(Icon::Plus, "Add repository").key(Shortcut::Add);
        let open = Action::Open(Dialog::path(Purpose::Add));
        buttons_at_right(ui, header, vec![(add, open.into())], actions);
        let (tree, view, id) =
            (&model.world.tree, ui.available_rect_before_wrap(), focus::id_of(Place::Tree));
        let selected = tree.row_of(&model.world.state.selection);
        self.last_row = selected.unwrap_or(self.last_row);
        focus::stop(ui, view, id, Role::Tree, "Repositories and sessions");
        let has_focus = focus::has(ui, id);
        if has_focus {
            self.keys(ui, model, selected, view, actions);
        }

        let mut area = ScrollArea::vertical().id_salt("tree").auto_shrink(false);
        if let Some(offset) = self.wanted_offset(model, selected, view.height()) {
            area = area.vertical_scroll_offset(offset);
        }
        let shown = ui.scope_builder(UiBuilder::new().accessibility_parent(id), |ui| {
            area.show_rows(ui, ROW, tree.rows.len(), |ui, visible| {
                for index in visible {
                    let response = draw_row::show(
                        ui,
                        model,
                        tree.rows[index],
                        selected == Some(index),
                        actions,
                    );
                    if selected == Some(index) {
                        focus::announce_row(ui, id, response.id);
                        if has_focus {
                            focus::ring(ui, response.rect);
                        }
                    }
                }
            })
        });
        self.offset = shown.inner.state.clamped_offset().y;
        let top = (self.offset / ROW) as usize;
        self.anchor = tree.rows.get(top).map(|row| (tree.entries[row.entry].node.clone(), top));

        if has_focus && selected.is_none() {
            focus::ring(ui, view);
        }
        if tree.has_no_match() && model.world.state.filter.is_active() {
            let place = Rect::from_min_size(
                view.min + vec2(28.0, ROW * (tree.rows.len() as f32 + 0.5)),
                vec2(view.width() - 40.0, ROW),
            );
            let (said, clear) = menus::no_match(&model.world.state.filter);
            Line::new(&said, Font::Body, palette(ui).muted).left(ui, place);
            let button = Button::new(&clear.label);
            let below = Rect::from_min_size(
                place.left_bottom() + vec2(0.0, 4.0),
                vec2(button.natural_width(ui), ROW),
            );
            actions.extend(
                button.show_at(ui, below, id.with("clear")).clicked().then_some(clear.action),
            );
        }
    }

    fn wanted_offset(
        &mut self,
        model: &Model,
        selected: Option<usize>,
        height: f32,
    ) -> Option<f32> {
        let shift = self
            .anchor
            .as_ref()
            .and_then(|(node, was)| Some(model.world.tree.row_of(node)? as f32 - *was as f32));
        let mut offset = self.offset + shift.unwrap_or(0.0) * ROW;
        if let Some(top) =
            selected.filter(|_| self.scrolls_to_selection).map(|row| row as f32 * ROW)
        {
            self.scrolls_to_selection = false;
            offset = offset.max(top + ROW - height).min(top);
        }
        (offset != self.offset).then_some(offset)
    }

    fn keys(
        &mut self,
        ui: &Ui,
        model: &Model,
        selected: Option<usize>,
        view: Rect,
        actions: &mut Vec<Action>,
    ) {
        let (tree, node) = (&model.world.tree, &model.world.state.selection);
        let node_at = |row: usize| tree.entries[tree.rows[row].entry].node.clone();
        let moved = keymap::take_movement(
            ui,
            selected.or(self.last_row.checked_sub(1)),
            tree.rows.len(),
            (view.height() / ROW - 1.0) as usize,
        );
        actions.extend(
            moved
                .or_else(|| self.type_ahead(ui, model, selected))
                .map(|row| Action::Step(node_at(row))),
        );
        let Some(index) = selected else { return };
        let row = tree.rows[index];
        let parent = tree.entries[row.entry].parent;
        let has_event =
            |is_it: fn(&Event) -> bool| ui.input(|input| input.events.iter().any(is_it));
        if has_event(|event| matches!(event, Event::Text(text) if text == "*")) {
            let siblings = tree.rows.iter().filter(|other| {
                other.is_open == Some(false) && tree.entries[other.entry].parent == parent
            });
            actions
                .extend(siblings.map(|sibling| {
                    Action::SetOpen(tree.entries[sibling.entry].node.clone(), true)
                }));
        }
        actions.extend(match () {
            _ if keymap::take_plain(ui, Key::ArrowRight) => {
                let next = tree.rows.get(index + 1).map(|next| &tree.entries[next.entry]);
                let child = next.filter(|next| next.parent == Some(row.entry));
                match row.is_open {
                    Some(false) => Some(Action::SetOpen(node.clone(), true)),
                    _ => child.map(|child| Action::Step(child.node.clone())),
                }
            }
            _ if keymap::take_plain(ui, Key::ArrowLeft) => match row.is_open {
                Some(true) => Some(Action::SetOpen(node.clone(), false)),
                _ => parent.map(|parent| Action::Step(tree.entries[parent].node.clone())),
            },
            _ if keymap::take_plain(ui, Key::Enter) => {
                Some(Action::Focus(if node.is_fixed() { Place::Centre } else { Place::Inspector }))
            }
            _ if keymap::take_menu_key(ui) => {
                let bottom = (view.top() + (index + 1) as f32 * ROW - self.offset)
                    .clamp(view.top(), view.bottom());
                Some(Action::Open(Dialog::Menu {
                    commands: menus::menu(node, &model.world),
                    at: Some([view.left() + 48.0, bottom]),
                }))
            }
            _ => keymap::take_command(ui, || menus::menu(node, &model.world)),
        });
    }

    /// The next row whose name starts with the letters typed in quick succession.
    fn type_ahead(&mut self, ui: &Ui, model: &Model, selected: Option<usize>) -> Option<usize> {
        let letters = |event: &Event| {
            if let Event::Text(text) = event { Some(text.to_lowercase()) } else { None }
        };
        let (new, now): (String, _) =
            ui.input(|input| (input.events.iter().filter_map(letters).collect(), input.time));
        if new.is_empty() || new == "*" {
            return None;
        }
        let is_continued = now - self.typed.1 < TYPE_AHEAD_SECONDS && self.typed.0 != new;
        self.typed = (if is_continued { self.typed.0.clone() + &new } else { new }, now);
        let (tree, first) =
            (&model.world.tree, selected.map_or(0, |row| row + usize::from(!is_continued)));
        let mut order = (first..tree.rows.len()).chain(0..first);
        order.find(|row| {
            tree.entries[tree.rows[*row].entry].label.text.to_lowercase().starts_with(&self.typed.0)
        })
    }
}
