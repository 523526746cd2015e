//! Draws the inspector: the notes on the selection, and under them its details in collapsible
//! sections.

use eframe::egui::{Id, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use lucide_icons::Icon;
use repobs_core::Annotation;

use crate::window::notes;
use crate::window::notes::drafts::SaveState;
use crate::window::notes::draw::Notes;
use crate::window::shell::action::{Action, Command, FocusTarget, Shortcut};
use crate::window::shell::model::Model;
use crate::window::shell::node::Node;
use crate::window::shell::view_state::Preference;
use crate::window::shell::{commands, keymap};
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::{Button, buttons_at_right, open_menu};
use crate::window::widgets::content::Property;
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus, glyph, scroll, text};

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let (data, inspector) = (&model.data, &model.inspector);
    let owner = model.editor.owner.as_ref();
    let notes = owner
        .and_then(|owner| Some(Notes { owner, stored: data.snapshot.annotation(owner)?, model }));
    let header =
        blocks::pane_header(ui, if inspector.node.is_some() { inspector.kind } else { "Notes" });
    save_state(ui, header, model, notes.map(|notes| &**notes.stored), actions);
    let subject = inspector.node.clone().unwrap_or_default();
    scroll::pane(ui, FocusTarget::Inspector, "Inspector pane", &subject, 12, |ui| {
        let Some(node) = &inspector.node else {
            let text =
                "Select a task, a session or a repository to see it here and write notes on it.";
            text::paragraph(ui, text, Font::Body, palette(ui).muted);
            return first_keys(ui, model);
        };
        title(ui, node, model, actions);
        for line in &inspector.lines {
            let (rect, response) =
                ui.allocate_exact_size(vec2(ui.available_width(), 22.0), Sense::hover());
            response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &line.text));
            if text::facts(ui, rect, std::slice::from_ref(line)) {
                response.on_hover_text(&line.text);
            }
        }
        if let Some((task, name, stored)) = &inspector.task_notes {
            notes::draw::task_notes(ui, task, name, stored, actions);
        }
        if let Some(notes) = notes {
            ui.add_space(12.0);
            // Fields keep their cursors and undo history for each owner.
            ui.push_id(notes.owner, |ui| notes::draw::show(ui, notes, actions));
        }
        ui.add_space(12.0);
        for (title, properties) in &inspector.sections {
            fold(ui, title, properties, data.state.open_sections.contains(*title), actions);
        }
    });
}

/// Draws the few shortcuts that a new user needs in order to reach everything else.
fn first_keys(ui: &mut Ui, model: &Model) {
    use Shortcut::{GoToAgent, Keys, NextAttention, Palette};
    let is_first =
        |command: &Command| matches!(command.key, Some(NextAttention | GoToAgent | Palette | Keys));
    ui.add_space(12.0);
    for command in commands::of_window(&[], &model.data).into_iter().filter(is_first) {
        let (key, muted) = (keymap::label(ui, command.key), palette(ui).muted);
        let rect = blocks::strip(ui, CONTROL, Role::Label, &format!("{}: {key}", command.label));
        let room = Line::new(&key, Font::Count, muted).right(ui, rect);
        Line::new(&command.label, Font::Small, muted).left(ui, room);
    }
}

fn title(ui: &mut Ui, node: &Node, model: &Model, actions: &mut Vec<Action>) {
    let line =
        Rect::from_min_size(ui.cursor().min - vec2(0.0, 2.0), vec2(ui.available_width(), CONTROL));
    ui.scope(|ui| {
        ui.set_max_width(line.width() - CONTROL - 4.0);
        text::paragraph(ui, &model.inspector.title, Font::Title, palette(ui).text);
    });
    let place = line.with_min_x(line.right() - CONTROL);
    let more = Button::icon(Icon::Ellipsis, "More actions").show_at(
        ui,
        place,
        Id::unique("inspector menu"),
    );
    open_menu(&more, || commands::menu(node, &model.data), actions);
    ui.add_space(4.0);
}

fn save_state(
    ui: &Ui,
    room: Rect,
    model: &Model,
    stored: Option<&Annotation>,
    actions: &mut Vec<Action>,
) {
    let text = match model.services.drafts.state() {
        SaveState::Failed(_) => {
            let button = Button::new("Not saved · Retry").quiet().color(palette(ui).error);
            buttons_at_right(ui, room, vec![(button, Action::RetrySaves.into())], actions);
            return;
        }
        SaveState::Saving => "Saving",
        SaveState::Saved if stored.is_some_and(|stored| stored.updated_at.is_some()) => "Saved",
        SaveState::Saved => return,
    };
    Line::new(text, Font::Small, palette(ui).muted).right(ui, room);
    blocks::name(ui, room, Role::Status, text);
}

fn fold(
    ui: &mut Ui,
    title: &'static str,
    properties: &[Property],
    is_open: bool,
    actions: &mut Vec<Action>,
) {
    let (palette, (_, rect)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), 30.0)));
    let response = ui.interact(rect, Id::unique(("fold", title)), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, title));
    ui.accesskit_node_builder(response.id, |node| node.set_expanded(is_open));
    ui.painter().hline(ui.clip_rect().x_range(), rect.top() + 0.5, palette.rule());
    let foreground = if response.hovered() { palette.text } else { palette.muted };
    let chevron = if is_open { Icon::ChevronDown } else { Icon::ChevronRight };
    glyph::icon(ui, pos2(rect.left() + 6.0, rect.center().y), chevron, foreground);
    Line::new(title, Font::Header, foreground).left(ui, rect.with_min_x(rect.left() + 20.0));
    focus::show(ui, &response);
    actions.extend(
        response.clicked().then_some(Action::Prefer(Preference::OpenSection(title, !is_open))),
    );
    if is_open {
        blocks::properties(ui, properties, actions);
        ui.add_space(8.0);
    }
}
