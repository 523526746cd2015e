//! Draws the inbox as a list in groups, in which several rows can be selected and acted on at once.

use eframe::egui::{
    Color32, Frame, Id, Key, Margin, Modifiers, Rect, Response, Role, ScrollArea, Ui, vec2,
};
use lucide_icons::Icon;
use repobs_core::{Edit, counted, one_line};

use super::rows::{InboxRow, InboxSection};
use super::state::InboxAction;
use crate::window::dialogs::state::{Dialog, PathPurpose};
use crate::window::shell::action::{Action, Command, FocusTarget, Shortcut};
use crate::window::shell::model::{Model, Width};
use crate::window::shell::view_state::TableId;
use crate::window::shell::{commands, keymap};
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::{Button, buttons_at_right};
use crate::window::widgets::content::Tone;
use crate::window::widgets::list::{List, Row, context_menu};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus, text};
use crate::words;

const BUTTON: f32 = 88.0;
const AGE: f32 = 32.0;

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) -> Option<TableId> {
    let snapshot = &model.data.snapshot;
    header(ui, model, actions);
    for notice in &snapshot.notices {
        let dismiss = Command::new("Dismiss", Action::Edit(Edit::DismissNotices));
        Frame::NONE.inner_margin(Margin::symmetric(16, 8)).show(ui, |ui| {
            blocks::alert(ui, Tone::Warning, &one_line(notice), &[dismiss], actions)
        });
    }
    list(ui, model, actions)
}

fn header(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let (data, inbox, palette) = (&model.data, &model.inbox, palette(ui));
    let rect = blocks::strip(ui, 44.0, Role::Heading, "Inbox");
    let (selected, mut buttons) = (inbox.selection(), Vec::new());
    let triage = commands::triage(&selected, data);
    let restore = format!("Restore {} dismissed", data.snapshot.dismissed);
    if data.snapshot.dismissed > 0 && selected.len() < 2 {
        buttons.push((Button::new(&restore).quiet(), Action::Edit(Edit::RestoreDismissed).into()));
    }
    if let [dismiss, snooze] = &triage[..] {
        buttons.push((Button::new("Dismiss").key(dismiss.key), dismiss.action.clone().into()));
        let button = Button::new("Snooze").key(snooze.key).trailing(Icon::ChevronDown);
        buttons.push((button, commands::snoozes(&selected).into()));
    }
    if selected.iter().any(|node| data.owner_of(node).is_some()) {
        let button = Button::new("Mark").trailing(Icon::ChevronDown);
        buttons.push((button, commands::marks(&selected, data).into()));
    }
    let room = buttons_at_right(ui, rect.shrink2(vec2(16.0, 0.0)), buttons, actions);
    let rest = Line::new("Inbox", Font::Title, palette.text).left(ui, room);
    let remark = match selected.len() {
        0 | 1 if !data.snapshot.is_settled || data.snapshot.repositories.is_empty() => {
            String::new()
        }
        0 | 1 => words::needs_you(inbox.count()),
        many => format!("{many} selected"),
    };
    blocks::name(ui, rest, Role::Label, &remark);
    Line::new(&remark, Font::Small, palette.muted).left(ui, rest.with_min_x(rest.left() + 10.0));
}

pub fn list(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) -> Option<TableId> {
    let (inbox, is_compact) = (&model.inbox, model.width == Width::Compact);
    let is_first_run = model.data.snapshot.repositories.is_empty();
    if inbox.rows.is_empty() || (is_first_run && !is_compact) {
        empty(ui, model, actions);
    }
    let (row_height, heading_height) = if is_compact { (28.0, 24.0) } else { (46.0, 28.0) };
    let id = focus::id_of(FocusTarget::Centre);
    let list = List::filling(ui, id, Role::ListBox, "Inbox", row_height);
    if list.has_focus {
        keys(ui, &list, model, actions);
    }
    let has_moved = list.has_moved(ui, inbox.current().map(|row| row.node.clone()));

    let mut area = ScrollArea::vertical().id_salt("inbox");
    if is_back(ui) && !inbox.waiting.is_empty() {
        area = area.vertical_scroll_offset(0.0);
    }
    list.scroll(ui, area, |ui, _| {
        let headings = inbox.sections.iter().map(|(_, first)| *first).collect();
        let rows = list.rows_with_headings(ui, inbox.rows.len(), headings, heading_height);
        if let Some(cursor) = inbox.cursor.filter(|_| has_moved) {
            rows.scroll_to(ui, cursor, heading_height, 0.0);
        }
        list.show_rows(ui, &rows, inbox.cursor, |place| {
            let row = &inbox.rows[place.index];
            if let Some(heading) = rows.heading_above(place.index) {
                section(ui, rows.heading_rect(heading), heading, model, actions);
            }
            let response = show_row(ui, &list, place, model, actions);
            actions.extend(context_menu(&response, || menu(row, model)));
        });
    });
    let has_keys = list.has_focus && ui.input(|input| input.focused);
    (has_keys || ui.rect_contains_pointer(list.view)).then_some(TableId::Inbox)
}

/// Whether the list was not drawn in the previous pass.
fn is_back(ui: &Ui) -> bool {
    let (id, pass) = (Id::unique("inbox last drawn"), ui.cumulative_pass_nr());
    ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default::<u64>(id), pass)) + 1 < pass
}

/// Draws the heading of the inbox's group with this `number`, counted from zero.
fn section(ui: &Ui, rect: Rect, number: usize, model: &Model, actions: &mut Vec<Action>) {
    let (section, first) = model.inbox.sections[number];
    let next = model.inbox.sections.get(number + 1);
    let count = next.map_or(model.inbox.rows.len(), |(_, first)| *first) - first;
    let (palette, title) = (palette(ui), section.to_string());
    // In compact mode a group can appear twice.
    let id = Id::unique(("inbox group", number));
    blocks::name_with_id(ui, rect, id, Role::Heading, &format!("{title}, {count}"));
    let (fill, color) = match section {
        InboxSection::Waiting => (palette.waiting_fill, palette.text),
        _ => (palette.raised, palette.muted),
    };
    ui.painter().rect_filled(rect, 0.0, fill);
    for y in [rect.top() - 0.5, rect.bottom() - 0.5] {
        ui.painter().hline(rect.x_range(), y.max(ui.clip_rect().top() + 0.5), palette.rule());
    }
    let mut room = rect.shrink2(vec2(if model.width == Width::Compact { 12.0 } else { 16.0 }, 0.0));
    if section == InboxSection::Suggested {
        let commands = model.inbox.suggestion_commands(&model.data);
        let buttons = commands.iter().map(|own| {
            (Button::new(&own.label).quiet().color(palette.accent), own.action.clone().into())
        });
        room = buttons_at_right(ui, room, buttons.collect(), actions);
    }
    let rest = Line::new(&title, Font::Header, color).left(ui, room);
    Line::new(&count.to_string(), Font::Count, color).left(ui, rest.with_min_x(rest.left() + 8.0));
}

fn empty(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let (snapshot, filter) = (&model.data.snapshot, &model.data.state.filter);
    let roots: Vec<_> = snapshot
        .agents
        .iter()
        .filter(|agent| agent.is_used || snapshot.sessions.is_empty())
        .flat_map(|agent| &agent.roots)
        .map(|root| words::short_path(root))
        .collect();
    // The first snapshot always lists the agents, so none means that it has yet to arrive.
    let (title, text, command) = if snapshot.repositories.is_empty() && !snapshot.agents.is_empty()
    {
        let add = Command::new("Add repository…", Action::Open(Dialog::path(PathPurpose::Add)));
        let text = "Add one to see its tasks and agents. repobs only reads: it changes nothing in a repository.";
        ("No repositories yet".into(), text.into(), Some(add))
    } else if !snapshot.is_settled {
        ("Reading".into(), String::new(), None)
    } else if filter.is_active() && model.width != Width::Compact {
        let (title, clear) = commands::no_match(filter);
        (title, "The inbox lists only what the tree's filter keeps.".into(), Some(clear))
    } else {
        let text = match (snapshot.sessions.len(), roots.is_empty()) {
            (_, true) => "All agents are turned off in Settings.".into(),
            (0, _) => format!("No sessions were found in {}.", roots.join(", ")),
            (count, _) => {
                format!("No agent is open. The tree holds {}.", counted(count, "earlier session"))
            }
        };
        ("Nothing needs you".into(), text, None)
    };
    ui.add_space(if model.inbox.rows.is_empty() {
        (ui.available_height() / 3.0 - 60.0).max(16.0)
    } else {
        24.0
    });
    blocks::empty_state(ui, &title, &text, command.as_ref(), actions);
}

/// A row's context menu, which acts on the whole selection if the row is part of it.
fn menu(row: &InboxRow, model: &Model) -> Vec<Command> {
    let (data, selected) = (&model.data, model.inbox.selection());
    if selected.len() > 1 && selected.contains(&row.node) {
        return commands::grouped([
            commands::triage(&selected, data),
            commands::marks(&selected, data),
        ]);
    }
    let mut menu = commands::menu(&row.target, data);
    menu.retain(|command| command.label != row.primary.label);
    commands::grouped([vec![row.primary.clone()], menu])
}

fn keys(ui: &Ui, list: &List, model: &Model, actions: &mut Vec<Action>) {
    let inbox = &model.inbox;
    let node_at = |place: usize| inbox.rows[place].node.clone();
    let moved = list.take_movement(ui, inbox.cursor, inbox.rows.len());
    let extended =
        keymap::take_movement_with(ui, Modifiers::SHIFT, inbox.cursor, inbox.rows.len(), list.page);
    actions.extend(moved.map(|place| Action::Inbox(InboxAction::MoveTo(node_at(place)))));
    actions.extend(extended.map(|place| Action::Inbox(InboxAction::ExtendTo(node_at(place)))));
    if keymap::take(ui, Modifiers::COMMAND, Key::A) {
        actions.push(Action::Inbox(InboxAction::SelectAll));
    }
    let Some(row) = inbox.current() else {
        // With no cursor yet, keyboard use starts on the most urgent row.
        let first = inbox.rows.first().filter(|_| moved.is_none() && focus::is_keyboard_in_use(ui));
        return actions
            .extend(first.map(|row| Action::Inbox(InboxAction::MoveTo(row.node.clone()))));
    };
    actions.extend(if keymap::take_plain(ui, Key::Enter) {
        Some(row.opening())
    } else if keymap::take_plain(ui, Key::Space) {
        Some(row.primary.action.clone())
    } else if keymap::take(ui, Modifiers::COMMAND, Key::Space) {
        Some(Action::Inbox(InboxAction::Toggle(row.node.clone())))
    } else if keymap::take_menu_key(ui) {
        let at = ui.read_response(row_id(row)).map(|own| own.rect.center_bottom().into());
        Some(Action::Open(Dialog::Menu { commands: menu(row, model), at }))
    } else {
        // Delete is left out, so that it always dismisses here, whatever it does in the tree.
        keymap::take_command(ui, || {
            let is_for_row =
                |command: &Command| matches!(command.key, Some(Shortcut::Copy | Shortcut::Alias));
            commands::menu(&row.target, &model.data).into_iter().filter(is_for_row).collect()
        })
    });
}

pub fn row_id(row: &InboxRow) -> Id {
    Id::unique(("inbox row", &row.node))
}

pub fn show_row(
    ui: &Ui,
    list: &List,
    place: Row,
    model: &Model,
    actions: &mut Vec<Action>,
) -> Response {
    let Row { rect, is_cursor, .. } = place;
    let row = &model.inbox.rows[place.index];
    let (palette, is_compact) = (palette(ui), model.width == Width::Compact);
    let is_selected = model.inbox.selected.contains(&row.node);
    let place = Row { is_selected, has_button: true, ..place };
    let response = list.row(ui, place, row_id(row), || row.accessible_name());

    let inner = rect.shrink2(vec2(if is_compact { 10.0 } else { 14.0 }, 0.0));
    let first = if is_compact {
        inner
    } else {
        inner.with_min_y(inner.top() + 4.0).with_max_y(inner.top() + 24.0)
    };
    let mut first = text::mark(ui, first, Some(row.mark));
    let mut is_cut = is_compact;
    if !is_compact {
        let second = first.translate(vec2(0.0, 18.0));
        first.max.x =
            row_button(ui, inner, row, is_cursor, response.contains_pointer(), actions) - 10.0;
        is_cut = text::facts(ui, second.with_max_x(first.right()), &row.remarks);
    }
    let age = row.since.map(|at| words::age(at, model.data.now)).unwrap_or_default();
    Line::new(&age, Font::Count, palette.muted).right(ui, first);
    let mut room = first.with_max_x(first.right() - AGE);
    // Compact mode has no second line, so the repository takes the place of the size.
    let (aside, font) = match row.remarks.first() {
        Some(place) if is_compact => (&place.text, Font::Small),
        _ => (&row.size, Font::Count),
    };
    let share = room.with_min_x(room.right() - room.width() * 0.3);
    room.max.x = Line::new(aside, font, palette.muted).right(ui, share).right() - 8.0;
    let font = if row.section.needs_user() && !is_compact { Font::Strong } else { Font::Body };
    let title = Line::new(&row.title, font, palette.text);
    title.left(ui, room);
    is_cut |= title.width(ui) > room.width();

    if response.clicked() || (response.secondary_clicked() && !is_selected) {
        let (node, modifiers) = (row.node.clone(), ui.input(|input| input.modifiers));
        actions.push(Action::Inbox(if modifiers.shift {
            InboxAction::ExtendTo(node)
        } else if modifiers.command {
            InboxAction::Toggle(node)
        } else {
            InboxAction::MoveTo(node)
        }));
        actions.push(Action::Focus(FocusTarget::Centre));
    }
    if response.double_clicked() {
        actions.push(if is_compact { row.primary.action.clone() } else { row.opening() });
    }
    if !is_cut {
        return response;
    }
    response.on_hover_ui(|ui| {
        _ = ui.label(row.accessible_name().replacen(
            &format!("{}, ", row.title),
            &format!("{}\n", row.title),
            1,
        ))
    })
}

/// Draws a row's button and returns its left edge. The button is visible only while the cursor or
/// the pointer is on the row, but a screen reader always finds it.
fn row_button(
    ui: &Ui,
    room: Rect,
    row: &InboxRow,
    is_cursor: bool,
    is_hovered: bool,
    actions: &mut Vec<Action>,
) -> f32 {
    let name = format!("{}: {}", row.primary.label, row.title);
    let button = Button::new(&row.primary.label).named(&name).without_tab_stop().without_tooltip();
    let button = match (is_cursor, is_hovered) {
        (true, _) => button.primary(),
        (false, true) => button,
        (false, false) => button.quiet().color(Color32::TRANSPARENT),
    };
    let size = vec2(button.natural_width(ui).max(BUTTON), CONTROL);
    let rect = Rect::from_min_size(room.right_center() - vec2(size.x + 2.0, CONTROL / 2.0), size);
    if button.show_at(ui, rect, row_id(row).with("primary")).clicked() {
        actions.push(row.primary.action.clone());
    }
    rect.left()
}
