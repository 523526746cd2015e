//! Moves the selection and the focus, and remembers earlier selections for Back and Forward.

use repobs_core::{Request, TaskId};

use std::collections::HashMap;

use super::action::{Action, Effect, FocusTarget, Tab};
use super::model::{Model, Width};
use super::node::Node;
use super::view_state::{Filter, FilterScope, WindowGeometry};
use crate::window::diff::action::{DiffAction, Place};
use crate::window::inbox::state::InboxAction;
use crate::window::pages::centre::Centre;

const DEPTH: usize = 200;

/// The earlier and later selections that Back and Forward go to, and where each task was left.
#[derive(Default)]
pub struct History {
    back: Vec<Node>,
    forward: Vec<Node>,
    /// Whether the selection was reached with an arrow key, so that the user may only be passing
    /// through.
    is_passing: bool,
    /// The tab and the line at which the user left each task.
    places: HashMap<TaskId, (Tab, Option<Place>)>,
}

/// The direction of a move through a history of selections or jumps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Back,
    Forward,
}

impl History {
    /// Records `from` in the Back history. Consecutive arrow-key steps through the tree make one
    /// entry.
    pub fn record(&mut self, from: Node, is_step: bool) {
        let was_passing = std::mem::replace(&mut self.is_passing, is_step);
        self.forward.clear();
        if !(was_passing && is_step) {
            if self.back.len() == DEPTH {
                self.back.remove(0);
            }
            self.back.push(from);
        }
    }

    pub fn can_go(&self, direction: Direction) -> bool {
        !if direction == Direction::Back { &self.back } else { &self.forward }.is_empty()
    }

    /// Moves back or forward in the history and returns the node to select, skipping nodes that no
    /// longer exist.
    pub fn go(
        &mut self,
        direction: Direction,
        from: &Node,
        exists: impl Fn(&Node) -> bool,
    ) -> Option<Node> {
        let (source, sink) = match direction {
            Direction::Back => (&mut self.back, &mut self.forward),
            Direction::Forward => (&mut self.forward, &mut self.back),
        };
        let to = std::iter::from_fn(|| source.pop()).find(|node| node != from && exists(node))?;
        sink.push(from.clone());
        self.is_passing = false;
        Some(to)
    }
}

impl Model {
    pub(super) fn select(&mut self, node: Node, is_step: bool) {
        let node = self.listed(node);
        if node != self.data.state.selection {
            self.history.record(self.data.state.selection.clone(), is_step);
        }
        self.show(node);
    }

    pub(super) fn reveal(&mut self, node: Node) {
        let node = self.listed(node);
        if !node.is_fixed() && !self.data.tree.keeps(&node) {
            self.set_filter(Filter::default());
        }
        if self.width == Width::Compact && node != Node::Inbox {
            self.toggle_compact();
        }
        self.select(node, false);
        self.inspector_covers_centre = false;
        let is_in_tree = self.data.state.selection != Node::CleanUp;
        if self.side_panes().tree && is_in_tree && !self.is_task_selected() {
            self.focus(FocusTarget::Tree);
        } else {
            self.enter_page();
        }
    }

    fn is_task_selected(&self) -> bool {
        matches!(self.data.state.selection, Node::Worktree(_) | Node::Branch(..))
    }

    /// Whether the diff that is shown has jumps of its own to go back or forward through.
    fn diff_can_travel(&self, direction: Direction) -> bool {
        let Centre::Task(page) = &self.centre else { return false };
        page.shown_diff().is_some_and(|diff| diff.jumps.can_go(direction))
    }

    pub fn can_travel(&self, direction: Direction) -> bool {
        self.diff_can_travel(direction) || self.history.can_go(direction)
    }

    pub(super) fn travel(&mut self, direction: Direction) {
        if self.diff_can_travel(direction) {
            return self.services.then(DiffAction::Travel(direction).into());
        }
        let data = &self.data;
        let exists = |node: &Node| node.is_fixed() || data.tree.entry(node).is_some();
        if let Some(node) = self.history.go(direction, &data.state.selection, exists) {
            self.show(node);
            let left_at =
                self.data.task_of(&self.data.state.selection).filter(|_| self.is_task_selected());
            if let Some((tab, place)) = left_at.and_then(|task| self.history.places.remove(&task)) {
                let line = place.map(|place| DiffAction::Return(place).into());
                self.services
                    .follow_ups
                    .extend(line.into_iter().chain([Action::SetTab(tab), Action::EnterPage]));
            } else if self.data.state.selection == Node::Inbox {
                self.focus(FocusTarget::Centre);
            }
        }
    }

    pub(super) fn step_attention(&mut self, step: isize) {
        let is_compact = self.width == Width::Compact;
        let from = self.inspected().filter(|_| is_compact);
        let from = self.data.task_or_self(from.as_ref().unwrap_or(&self.data.state.selection));
        match self.inbox.next_needing_user(&from, step).cloned() {
            Some(node) if is_compact => {
                self.inbox.apply(InboxAction::MoveTo(self.data.task_or_self(&node)));
                self.inspect();
            }
            Some(node) => self.reveal(node),
            None => self.services.show_message("Nothing needs you"),
        }
    }

    pub(super) fn step_tab(&mut self, step: isize) {
        let Some((heading, current)) = self.centre.tabbed() else { return };
        let place = heading.tabs.iter().position(|(tab, _)| *tab == current).unwrap_or(0);
        let next = (place.cast_signed() + step).rem_euclid(heading.tabs.len().cast_signed());
        let (tab, _) = heading.tabs[next.cast_unsigned()];
        self.centre.set_tab(tab);
        self.refresh_page();
        self.focus(FocusTarget::Centre);
    }

    pub(super) fn set_open(&mut self, node: Node, is_open: bool) {
        let data = &mut self.data;
        let Some(entry) = data.tree.entry(&node) else { return };
        let is_filtered = data.state.filter.is_active();
        let toggled = if is_filtered { &mut self.filter_toggled } else { &mut data.state.toggled };
        if entry.is_open_at_first() == is_open {
            toggled.remove(&node)
        } else {
            toggled.insert(node.clone())
        };
        let selection = data.tree.entry(&data.state.selection);
        let hides_selection =
            selection.into_iter().chain(data.tree.ancestors(&data.state.selection)).any(|entry| {
                let parent = entry.parent.map(|parent| &data.tree.entries[parent].node);
                parent == Some(&node) && !entry.is_pinned
            });
        if !is_open && hides_selection {
            self.select(node, false);
        }
        self.flatten();
    }

    pub(super) fn set_filter(&mut self, filter: Filter) {
        if filter.scope == FilterScope::CleanUp
            && self.data.state.filter.scope != FilterScope::CleanUp
        {
            self.services.monitor.request(Request::Refresh);
        }
        self.data.state.filter = filter;
        self.filter_toggled.clear();
        self.rebuild();
    }

    pub fn set_width(&mut self, width: Width) {
        if std::mem::replace(&mut self.width, width) != width {
            if width == Width::Compact {
                self.select(Node::Inbox, false);
                self.focus(FocusTarget::Centre);
            }
            self.rebuild();
        }
    }

    pub(super) fn toggle_compact(&mut self) {
        let measures = &mut self.data.state.measures;
        let present = WindowGeometry {
            size: measures.window,
            position: measures.position,
            is_maximized: measures.is_maximized,
        };
        let (left, wanted) = match self.width {
            Width::Compact => (&mut measures.compact, measures.full),
            Width::Narrow | Width::Full => (&mut measures.full, measures.compact),
        };
        *left = present;
        self.services.effects.push(Effect::Reshape(wanted));
    }

    pub(super) fn escape(&mut self) {
        let filter = self.data.state.filter.clone();
        if !filter.query.is_empty() {
            self.set_filter(Filter { query: String::new(), ..filter });
        }
        let has_tree = self.tree_if_narrow.unwrap_or(self.data.state.shows_tree)
            && self.width != Width::Compact;
        self.focus(if has_tree { FocusTarget::Tree } else { FocusTarget::Centre });
        self.inspector_covers_centre = false;
    }

    pub(super) fn focus(&mut self, place: FocusTarget) {
        let is_in_notes = self.editor.open_field(place);
        if is_in_notes && self.editor.owner.is_none() {
            return self.services.show_message("Select a task or a session first");
        }
        match (place, self.width) {
            (FocusTarget::Search, _) => {}
            (
                FocusTarget::Centre
                | FocusTarget::Find
                | FocusTarget::Comment
                | FocusTarget::Uses
                | FocusTarget::FileFilter,
                _,
            ) => self.inspector_covers_centre = false,
            (_, Width::Compact) => return self.services.show_message("That needs the full window"),
            (FocusTarget::Tree, _) => self.open_pane(place),
            (_, Width::Narrow) => self.inspector_covers_centre = true,
            (_, Width::Full) => self.open_pane(place),
        }
        self.services.effects.push(Effect::Focus(place));
    }

    fn show(&mut self, node: Node) {
        self.services.effects.push(Effect::ScrollToSelection);
        if node != self.data.state.selection {
            let worktree = self.data.task_of(&node).and_then(|task| task.worktree().cloned());
            self.services.monitor.request(Request::Select(worktree));
            if let Centre::Task(page) = &self.centre {
                let place = page.diff.as_ref().and_then(|diff| diff.place());
                self.history.places.insert(page.task.clone(), (page.tab, place));
            }
            if self.data.task_of(&node) != self.data.task_of(&self.data.state.selection) {
                self.review_panes = None;
            }
            self.data.state.selection = node;
            self.held = None;
            self.flatten();
            self.refresh_page();
        }
    }
}
