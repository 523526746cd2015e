//! Draws the visible rows of the tree. The tree is one tab stop, and the arrow keys move the
//! selection.

use eframe::egui::{Event, Id, Key, Rect, Role, ScrollArea, Ui, UiBuilder, pos2, vec2};
use lucide_icons::Icon;
use repobs_core::{Attention, AttentionKind, Review, Subject, TaskId};

use super::state::{TreeEntry, TreeRow};
use crate::window::dialogs::state::{Dialog, PathPurpose};
use crate::window::shell::action::{Action, FocusTarget, Shortcut};
use crate::window::shell::model::Model;
use crate::window::shell::node::Node;
use crate::window::shell::{commands, keymap};
use crate::window::theme::{CONTROL, CONTROL as ROW, Font, palette};
use crate::window::widgets::button::{Button, buttons_at_right};
use crate::window::widgets::content::{Mark, Tone};
use crate::window::widgets::list::{List, Row, context_menu};
use crate::window::widgets::text::Line;
use crate::window::widgets::{blocks, focus, glyph, text};
use crate::words;

const TYPE_AHEAD_SECONDS: f64 = 1.0;
/// The number of rows at the top of the tree that never scroll: Inbox, Activity and Board.
const PINNED: usize = 3;
const INDENT: f32 = 10.0;
const AGE_WIDTH: f32 = 26.0;

/// What the tree's pane remembers between frames, such as its scroll position and typed letters.
#[derive(Default)]
pub struct TreePane {
    offset: f32,
    /// The node and the index of the top visible row, which is kept still when the tree is rebuilt.
    anchor: Option<(Node, usize)>,
    pub scrolls_to_selection: bool,
    /// The row from which the arrow keys continue if the selected row disappears.
    last_row: usize,
    typed: (String, f64),
}

impl TreePane {
    pub fn show(&mut self, ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
        let header = blocks::pane_header(ui, "Repositories").translate(vec2(6.0, 0.0));
        let add = Button::icon(Icon::Plus, "Add repository").key(Shortcut::Add);
        let open = Action::Open(Dialog::path(PathPurpose::Add));
        buttons_at_right(ui, header, vec![(add, open.into())], actions);
        let (tree, id) = (&model.data.tree, focus::id_of(FocusTarget::Tree));
        let selected = tree.row_of(&model.data.state.selection);
        self.last_row = selected.unwrap_or(self.last_row);
        let mut list = List::filling(ui, id, Role::Tree, "Repositories and sessions", ROW);
        list.page = list.page.saturating_sub(1);
        let view = list.view;
        if list.has_focus {
            self.keys(ui, &list, model, selected, actions);
        }

        // The first rows stay in place while the others scroll.
        let builder = UiBuilder::new().accessibility_parent(id);
        ui.scope_builder(builder, |ui| {
            let rows = list.rows(ui, PINNED.min(tree.rows.len()));
            let cursor = selected.filter(|row| *row < PINNED);
            list.show_rows(ui, &rows, cursor, |row| show_row(ui, &list, row, model, actions));
        });
        ui.painter().hline(view.x_range(), ui.cursor().top() + 0.5, palette(ui).rule());
        let cursor = selected.and_then(|row| row.checked_sub(PINNED));
        let mut area = ScrollArea::vertical().id_salt("tree");
        if let Some(offset) = self.wanted_offset(model, cursor, ui.available_height()) {
            area = area.vertical_scroll_offset(offset);
        }
        let shown = list.scroll(ui, area, |ui, _| {
            let rows = list.rows(ui, tree.rows.len().saturating_sub(PINNED));
            list.show_rows(ui, &rows, cursor, |row| {
                show_row(ui, &list, Row { index: row.index + PINNED, ..row }, model, actions);
            });
        });
        self.offset = shown.state.clamped_offset().y;
        let top = PINNED + (self.offset / ROW) as usize;
        self.anchor = tree.rows.get(top).map(|row| (tree.entries[row.entry].node.clone(), top));

        if selected.is_none() {
            list.ring(ui, view);
        }
        if tree.has_no_match() && model.data.state.filter.is_active() {
            let place = Rect::from_min_size(
                view.min + vec2(28.0, ROW * (tree.rows.len() as f32 + 0.5)),
                vec2(view.width() - 40.0, ROW),
            );
            let (said, clear) = commands::no_match(&model.data.state.filter);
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
            .and_then(|(node, was)| Some(model.data.tree.row_of(node)? as f32 - *was as f32));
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
        list: &List,
        model: &Model,
        selected: Option<usize>,
        actions: &mut Vec<Action>,
    ) {
        let (tree, node) = (&model.data.tree, &model.data.state.selection);
        let node_at = |row: usize| tree.entries[tree.rows[row].entry].node.clone();
        let moved =
            list.take_movement(ui, selected.or(self.last_row.checked_sub(1)), tree.rows.len());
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
        actions.extend(if keymap::take_plain(ui, Key::ArrowRight) {
            let next = tree.rows.get(index + 1).map(|next| &tree.entries[next.entry]);
            let child = next.filter(|next| next.parent == Some(row.entry));
            match row.is_open {
                Some(false) => Some(Action::SetOpen(node.clone(), true)),
                _ => child.map(|child| Action::Step(child.node.clone())),
            }
        } else if keymap::take_plain(ui, Key::ArrowLeft) {
            match row.is_open {
                Some(true) => Some(Action::SetOpen(node.clone(), false)),
                _ => parent.map(|parent| Action::Step(tree.entries[parent].node.clone())),
            }
        } else if keymap::take_plain(ui, Key::Enter) {
            let has_page = node.is_fixed() || matches!(node, Node::Worktree(_) | Node::Branch(..));
            Some(if has_page { Action::EnterPage } else { Action::Focus(FocusTarget::Inspector) })
        } else {
            let view = list.view;
            let bottom = view.top() + (index + 1) as f32 * ROW - self.offset;
            let at = pos2(view.left() + 48.0, bottom.clamp(view.top(), view.bottom()));
            list.take_row_keys(ui, Some(at), || commands::menu(node, &model.data))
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
            (&model.data.tree, selected.map_or(0, |row| row + usize::from(!is_continued)));
        let mut order = (first..tree.rows.len()).chain(0..first);
        order.find(|row| {
            tree.entries[tree.rows[*row].entry].label.text.to_lowercase().starts_with(&self.typed.0)
        })
    }
}

pub fn show_row(ui: &Ui, list: &List, place: Row, model: &Model, actions: &mut Vec<Action>) {
    let (row, rect) = (model.data.tree.rows[place.index], place.rect);
    let (entry, palette) = (&model.data.tree.entries[row.entry], palette(ui));
    let agent = agent_of(entry, model);
    let accessible_name = || {
        let needs =
            Some(attention_count(entry, model)).filter(|count| *count > 0).map(words::needs_you);
        let agent = agent.as_ref().map(|(_, words)| words.clone());
        words::joined([Some(entry.accessible_name()), agent, needs], ", ")
    };
    let response = list.row(ui, place, Id::unique(("tree row", &entry.node)), accessible_name);
    ui.accesskit_node_builder(response.id, |node| {
        node.set_level(entry.level);
        node.set_position_in_set(row.place.0 - 1);
        node.set_size_of_set(row.place.1);

        if let Some(is_open) = row.is_open {
            node.set_expanded(is_open);
        }
    });

    if entry.level == 0 && !entry.node.is_fixed() {
        ui.painter().hline(rect.x_range(), rect.top() + 0.5, palette.rule());
    }
    let inner = rect.shrink2(vec2(8.0, 0.0)).with_min_x(rect.left() + 6.0);
    let chevron = Rect::from_min_size(
        pos2(inner.left() + INDENT * entry.level as f32, rect.top()),
        vec2(glyph::SIZE, CONTROL),
    );
    if let Some(is_open) = row.is_open {
        glyph::icon(
            ui,
            chevron.center() - vec2(1.0, 0.0),
            if is_open { Icon::ChevronDown } else { Icon::ChevronRight },
            palette.muted,
        );
    }
    let room = trailing_facts(
        ui,
        model,
        entry,
        row,
        text::mark(
            ui,
            inner.with_min_x(if entry.node.is_fixed() {
                chevron.left() + 3.0
            } else {
                chevron.right()
            }),
            agent.as_ref().map(|(mark, _)| *mark).or(entry.label.mark),
        ),
    );
    label(ui, model, entry, room);

    let is_on_chevron = response
        .interact_pointer_pos()
        .is_some_and(|at| at.x <= chevron.right() && at.x >= chevron.left() - 4.0);
    let toggle = row.is_open.map(|is_open| Action::SetOpen(entry.node.clone(), !is_open));
    if response.clicked() && is_on_chevron && toggle.is_some() {
        actions.extend(toggle);
    } else if response.clicked() || response.secondary_clicked() {
        let opens_review =
            response.clicked() && matches!(entry.node, Node::Worktree(_) | Node::Branch(..));
        let keys = if opens_review { Action::EnterPage } else { Action::Focus(FocusTarget::Tree) };
        actions.extend([Action::Select(entry.node.clone()), keys]);
        actions.extend(toggle.filter(|_| response.double_clicked()));
    }
    actions.extend(context_menu(&response, || commands::menu(&entry.node, &model.data)));
    if focus::is_keyboard_in_use(ui)
        && ui.input(|input| input.pointer.time_since_last_movement() > 2.0)
    {
        return;
    }
    response.on_hover_ui(|ui| {
        _ = ui.label(words::joined([Some(accessible_name()), Some(entry.detail.clone())], "\n"))
    });
}

/// The icon and the description of a task's most urgent agent, or none for other kinds of row.
fn agent_of(entry: &TreeEntry, model: &Model) -> Option<(Mark, String)> {
    let (data, Node::Worktree(id)) = (&model.data, &entry.node) else { return None };
    let of_session = |item: &Attention| match &item.subject {
        Subject::Session(id) => Some((
            Mark::of_attention(item.kind, Some(data.snapshot.session(id)?.state)),
            item.reason.clone(),
        )),
        _ => None,
    };
    data.attention_on(&entry.node).find_map(of_session).or_else(|| {
        let session = data.most_urgent_session(&TaskId::Worktree(id.clone()))?;
        Some((Mark::of(session.state), words::activity::quiet_or_state(session, data.now)))
    })
}

fn label(ui: &Ui, model: &Model, entry: &TreeEntry, room: Rect) {
    let palette = palette(ui);
    let is_strong = matches!(entry.node, Node::Repository(_)) || entry.is_unread();
    let font = if is_strong { Font::Strong } else { text::font_of(&entry.label) };
    let query = model.data.state.filter.query.split_whitespace().next().unwrap_or_default();
    let rest = Line::new(&entry.label.text, font, palette.tone(entry.label.tone))
        .keeping_ends(entry.label.mark == Some(Mark::Branch))
        .underlining(query)
        .left(ui, room);
    if rest.width() > 48.0 {
        Line::new(&entry.aside, Font::Small, palette.muted)
            .left(ui, rest.with_min_x(rest.left() + 6.0));
    }
}

/// Paints a row's facts from its right end, and returns the space that is left for the label.
fn trailing_facts(ui: &Ui, model: &Model, entry: &TreeEntry, row: TreeRow, mut room: Rect) -> Rect {
    let palette = palette(ui);
    let attention_count = attention_count(entry, model);
    if entry.session.is_some() {
        let age = entry.active_at.map(|at| words::age(at, model.data.now)).unwrap_or_default();
        Line::new(&age, Font::Count, palette.muted).right(ui, room);
        room.max.x -= AGE_WIDTH;
    } else if attention_count > 0 {
        room = fact(ui, room, &attention_count.to_string(), Tone::Warning);
    } else {
        room = fact(ui, room, &entry.facts.text, entry.facts.tone);
    }
    if entry.has_unseen && entry.facts.tone == Tone::Muted {
        glyph::paint(ui, pos2(room.right() - 2.0, room.center().y), Mark::Unseen);
        room.max.x -= 10.0;
    }
    let review = match entry.review() {
        Review::Unreviewed => None,
        _ if entry.is_review_stale => Some(Mark::Attention(AttentionKind::ChangedSinceReview)),
        review => Some(Mark::Review(review)),
    };
    let is_said = |kind: &AttentionKind| {
        use AttentionKind::{ChangedSinceReview, Flagged, NeedsReview};
        matches!(kind, ChangedSinceReview | Flagged | NeedsReview)
            || entry.session.is_some()
            || entry.facts.tone != Tone::Muted
    };
    let is_folded = row.is_open == Some(false) && entry.label.mark != Some(Mark::Branch);
    let marks = [
        entry.session.map(|(provider, _)| Mark::Agent(provider)),
        review,
        entry.attention.filter(|kind| !is_said(kind)).map(Mark::Attention),
        entry.urgent_below.filter(|_| is_folded).map(|(_, mark)| mark),
    ];
    for mark in marks.into_iter().flatten() {
        glyph::paint(ui, pos2(room.right() - glyph::SIZE / 2.0, room.center().y), mark);
        room.max.x -= glyph::SIZE + 2.0;
    }
    note_marks(ui, entry, room)
}

/// Paints a row's note icon and checklist progress, if the name leaves room, and returns the space
/// that is left. The row's tooltip always mentions both.
fn note_marks(ui: &Ui, entry: &TreeEntry, mut room: Rect) -> Rect {
    let progress = entry.notes.as_deref().and_then(words::checklist_fraction);
    if !entry.has_note() && progress.is_none() {
        return room;
    }
    let name = Line::new(&entry.label.text, Font::Body, palette(ui).text).width(ui);
    let least = if entry.session.is_some() { 0.0 } else { name };
    if entry.has_note() && room.width() - glyph::SIZE >= least {
        glyph::paint(ui, pos2(room.right() - glyph::SIZE / 2.0, room.center().y), Mark::Note);
        room.max.x -= glyph::SIZE;
    }
    match progress.filter(|_| room.width() - AGE_WIDTH >= least) {
        Some(progress) => fact(ui, room.with_max_x(room.right() - 2.0), &progress, Tone::Muted),
        None => room,
    }
}

fn fact(ui: &Ui, room: Rect, text: &str, tone: Tone) -> Rect {
    if text.is_empty() {
        return room;
    }
    let share = room.with_min_x(room.left() + room.width() * 0.4);
    let start = Line::new(text, Font::Count, palette(ui).tone(tone)).right(ui, share).right();
    room.with_max_x(start - 6.0)
}

/// The number of inbox rows that need the user: all of them for the Inbox entry, and a repository's
/// own for a repository that shows no other facts. It is zero for other entries.
fn attention_count(entry: &TreeEntry, model: &Model) -> usize {
    match entry.node {
        Node::Inbox => model.inbox.count(),
        Node::Repository(id) if entry.facts.text.is_empty() => model.inbox.count_in(id),
        _ => 0,
    }
}
