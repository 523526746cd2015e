//! The inbox: a virtualised list in groups, where several rows can be selected and dealt with.

use eframe::egui::{Frame, Key, Margin, Modifiers, Rect, Role, ScrollArea, Ui, UiBuilder, vec2};
use lucide_icons::Icon;
use repobs_core::{Edit, counted, one_line};

use super::draw_row;
use super::rows::{InboxRow, Section};
use super::state::Inbox;
use crate::window::dialogs::state::Purpose;
use crate::window::shell::action::{Action, Command, Dialog};
use crate::window::shell::effect::Place;
use crate::window::shell::model::{Model, Width};
use crate::window::shell::pane_actions::InboxAction;
use crate::window::shell::shortcut::Shortcut;
use crate::window::shell::sorting::TableId;
use crate::window::shell::{keymap, menus};
use crate::window::theme::{Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::button_row::buttons_at_right;
use crate::window::widgets::content::Tone;
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus};
use crate::words;

/// Where each row and heading lies, worked out without visiting the rows.
#[derive(Clone, Copy)]
struct Geometry<'a> {
    inbox: &'a Inbox,
    row: f32,
    heading: f32,
}

impl Geometry<'_> {
    fn top_of(self, row: usize) -> f32 {
        let headings = self.inbox.sections.iter().filter(|(_, first)| *first <= row).count();
        row as f32 * self.row + headings as f32 * self.heading
    }

    fn rows_in(self, view: Rect) -> std::ops::Range<usize> {
        let headings = self.inbox.sections.len() as f32 * self.heading;
        let first = ((view.top() - headings).max(0.0) / self.row) as usize;
        first..((view.bottom() / self.row) as usize + 1).min(self.inbox.rows.len())
    }
}

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) -> Option<TableId> {
    let snapshot = &model.world.snapshot;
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
    let (world, inbox, palette) = (&model.world, &model.inbox, palette(ui));
    let rect = blocks::strip(ui, 44.0, Role::Heading, "Inbox");
    let (selected, mut buttons) = (inbox.selection(), Vec::new());
    let triage = menus::triage(&selected, world);
    let restore = format!("Restore {} dismissed", world.snapshot.dismissed);
    if world.snapshot.dismissed > 0 && selected.len() < 2 {
        buttons.push((Button::new(&restore).quiet(), Action::Edit(Edit::RestoreDismissed).into()));
    }
    if let [dismiss, snooze] = &triage[..] {
        buttons.push((Button::new("Dismiss").key(dismiss.key), dismiss.action.clone().into()));
        let button = Button::new("Snooze").key(snooze.key).trailing(Icon::ChevronDown);
        buttons.push((button, menus::snoozes(&selected).into()));
    }
    if selected.iter().any(|node| world.owner_of(node).is_some()) {
        let button = Button::new("Mark").trailing(Icon::ChevronDown);
        buttons.push((button, menus::marks(&selected, world).into()));
    }
    let room = buttons_at_right(ui, rect.shrink2(vec2(16.0, 0.0)), buttons, actions);
    let rest = Line::new("Inbox", Font::Title, palette.text).left(ui, room);
    let remark = match selected.len() {
        0 | 1 if !world.snapshot.is_settled || world.snapshot.repositories.is_empty() => {
            String::new()
        }
        0 | 1 => words::needs_you(inbox.count()),
        many => format!("{many} selected"),
    };
    blocks::name(ui, rest, Role::Label, &remark);
    Line::new(&remark, Font::Small, palette.muted).left(ui, rest.with_min_x(rest.left() + 10.0));
}

pub fn list(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) -> Option<TableId> {
    let (inbox, is_strip) = (&model.inbox, model.width == Width::Strip);
    let is_first_run = model.world.snapshot.repositories.is_empty();
    if inbox.rows.is_empty() || (is_first_run && !is_strip) {
        empty(ui, model, actions);
    }
    let (view, id) = (ui.available_rect_before_wrap(), focus::id_of(Place::Centre));
    let geometry = Geometry {
        inbox,
        row: if is_strip { 28.0 } else { 46.0 },
        heading: if is_strip { 24.0 } else { 28.0 },
    };
    focus::stop(ui, view, id, Role::ListBox, "Inbox");
    let has_focus = focus::has(ui, id);
    if has_focus {
        keys(ui, model, (view.height() / geometry.row) as usize, actions);
    }
    let on = inbox.current().map(|row| row.node.clone());
    let has_moved =
        ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id), on.clone())) != on;

    let area = ScrollArea::vertical().id_salt("inbox").auto_shrink(false);
    ui.scope_builder(UiBuilder::new().accessibility_parent(id), |ui| {
        area.show_viewport(ui, |ui, visible| {
            let (_, whole) =
                ui.allocate_space(vec2(ui.available_width(), geometry.top_of(inbox.rows.len())));
            let band = |top: f32, height| {
                Rect::from_min_size(whole.min + vec2(0.0, top), vec2(whole.width(), height))
            };
            if let Some(cursor) = inbox.cursor.filter(|_| has_moved) {
                let top = geometry.top_of(cursor) - geometry.heading;
                ui.scroll_to_rect(band(top, geometry.row + geometry.heading), None);
            }
            for place in geometry.rows_in(visible) {
                let (row, top) = (&inbox.rows[place], geometry.top_of(place));
                if let Some(index) = inbox.sections.iter().position(|(_, first)| *first == place) {
                    let end =
                        inbox.sections.get(index + 1).map_or(inbox.rows.len(), |(_, first)| *first);
                    let rect = band(top - geometry.heading, geometry.heading);
                    section(ui, rect, row.section, end - place, model, actions);
                }
                let (rect, is_cursor) = (band(top, geometry.row), inbox.cursor == Some(place));
                let response = draw_row::show(ui, rect, row, is_cursor, model, actions);
                if let Some(at) =
                    response.interact_pointer_pos().filter(|_| response.secondary_clicked())
                {
                    actions.push(Action::Open(Dialog::Menu {
                        commands: menu(row, model),
                        at: Some(at.into()),
                    }));
                }
                if is_cursor && has_focus {
                    focus::announce_row(ui, id, response.id);
                    focus::ring(ui, rect);
                }
            }
        })
    });
    let is_used = ui.rect_contains_pointer(view) || (has_focus && ui.input(|input| input.focused));
    is_used.then_some(TableId::Inbox)
}

fn section(
    ui: &Ui,
    rect: Rect,
    section: Section,
    count: usize,
    model: &Model,
    actions: &mut Vec<Action>,
) {
    let (palette, title) = (palette(ui), section.to_string());
    blocks::name(ui, rect, Role::Heading, &format!("{title}, {count}"));
    ui.painter().rect_filled(rect, 0.0, palette.raised);
    for y in [rect.top() - 0.5, rect.bottom() - 0.5] {
        ui.painter().hline(rect.x_range(), y.max(ui.clip_rect().top() + 0.5), palette.rule());
    }
    let mut room = rect.shrink2(vec2(if model.width == Width::Strip { 12.0 } else { 16.0 }, 0.0));
    if section == Section::Suggested {
        let commands = model.inbox.suggestion_commands(&model.world);
        let buttons = commands.iter().map(|own| {
            (Button::new(&own.label).quiet().color(palette.accent), own.action.clone().into())
        });
        room = buttons_at_right(ui, room, buttons.collect(), actions);
    }
    let rest = Line::new(&title, Font::Header, palette.muted).left(ui, room);
    Line::new(&count.to_string(), Font::Count, palette.muted)
        .left(ui, rest.with_min_x(rest.left() + 8.0));
}

fn empty(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let (snapshot, filter) = (&model.world.snapshot, &model.world.state.filter);
    let roots: Vec<_> = snapshot
        .agents
        .iter()
        .flat_map(|agent| &agent.roots)
        .map(|root| words::short_path(root))
        .collect();
    // The first snapshot always lists the agents, so none means that it has yet to arrive.
    let (title, text, command) = if snapshot.repositories.is_empty() && !snapshot.agents.is_empty()
    {
        let add = Command::new("Add repository…", Action::Open(Dialog::path(Purpose::Add)));
        let text = "Add one to see its tasks and agents. repobs only reads: it changes nothing in a repository.";
        ("No repositories yet".into(), text.into(), Some(add))
    } else if !snapshot.is_settled {
        ("Reading".into(), String::new(), None)
    } else if filter.is_active() && model.width != Width::Strip {
        let (title, clear) = menus::no_match(filter);
        (title, "The inbox lists only what the tree's filter keeps.".into(), Some(clear))
    } else {
        let text = match (snapshot.sessions.len(), roots.is_empty()) {
            (_, true) => "Both agents are turned off in Settings.".into(),
            (0, _) => format!("No sessions were found in {}.", roots.join(" or ")),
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

/// For the selection if the row is part of it, or else for the row.
fn menu(row: &InboxRow, model: &Model) -> Vec<Command> {
    let (world, selected) = (&model.world, model.inbox.selection());
    if selected.len() > 1 && selected.contains(&row.node) {
        return menus::grouped([menus::triage(&selected, world), menus::marks(&selected, world)]);
    }
    let mut menu = menus::menu(&row.target, world);
    menu.retain(|command| command.label != row.primary.label);
    menus::grouped([vec![row.primary.clone()], menu])
}

fn keys(ui: &Ui, model: &Model, page: usize, actions: &mut Vec<Action>) {
    let inbox = &model.inbox;
    let node_at = |place: usize| inbox.rows[place].node.clone();
    let moved = keymap::take_movement(ui, inbox.cursor, inbox.rows.len(), page);
    let extended =
        keymap::take_movement_with(ui, Modifiers::SHIFT, inbox.cursor, inbox.rows.len(), page);
    actions.extend(moved.map(|place| Action::Inbox(InboxAction::MoveTo(node_at(place)))));
    actions.extend(extended.map(|place| Action::Inbox(InboxAction::ExtendTo(node_at(place)))));
    if keymap::take(ui, Modifiers::COMMAND, Key::A) {
        actions.push(Action::Inbox(InboxAction::SelectAll));
    }
    let Some(row) = inbox.current() else {
        // The keys start on the most urgent row.
        let first = inbox.rows.first().filter(|_| moved.is_none() && focus::is_keyboard_in_use(ui));
        return actions
            .extend(first.map(|row| Action::Inbox(InboxAction::MoveTo(row.node.clone()))));
    };
    actions.extend(match () {
        _ if keymap::take_plain(ui, Key::Enter) => Some(row.opening()),
        _ if keymap::take_plain(ui, Key::Space) => Some(row.primary.action.clone()),
        _ if keymap::take(ui, Modifiers::COMMAND, Key::Space) => {
            Some(Action::Inbox(InboxAction::Toggle(row.node.clone())))
        }
        _ if keymap::take_menu_key(ui) => {
            let at =
                ui.read_response(draw_row::id_of(row)).map(|own| own.rect.center_bottom().into());
            Some(Action::Open(Dialog::Menu { commands: menu(row, model), at }))
        }
        // Delete dismisses here, whatever it does on the same thing's row in the tree.
        _ => keymap::take_command(ui, || {
            let is_for_row =
                |command: &Command| matches!(command.key, Some(Shortcut::Copy | Shortcut::Alias));
            menus::menu(&row.target, &model.world).into_iter().filter(is_for_row).collect()
        }),
    });
}
