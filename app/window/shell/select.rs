//! Moving about: the selection, the tree's folds, the filter and the focus.

use repobs_core::Request;

use super::effect::{Effect, Place};
use super::model::{Model, Width};
use super::navigation::Way;
use super::node::Node;
use super::pane_actions::InboxAction;
use super::view_state::{Filter, Scope, Shape};

impl Model {
    pub(super) fn select(&mut self, node: Node, is_step: bool) {
        let node = self.listed(node);
        if node != self.world.state.selection {
            self.history.leave(self.world.state.selection.clone(), is_step);
        }
        self.show(node);
    }

    pub(super) fn reveal(&mut self, node: Node) {
        let node = self.listed(node);
        if !node.is_fixed() && !self.world.tree.keeps(&node) {
            self.set_filter(Filter::default());
        }
        if self.width == Width::Strip && node != Node::Inbox {
            self.toggle_strip();
        }
        self.select(node, false);
        self.inspector_covers_centre = false;
        let is_in_tree = self.world.state.selection != Node::CleanUp;
        let place =
            if self.world.state.shows_tree && is_in_tree { Place::Tree } else { Place::Centre };
        self.link.effects.push(Effect::Focus(place));
    }

    pub(super) fn travel(&mut self, way: Way) {
        let world = &self.world;
        let exists = |node: &Node| node.is_fixed() || world.tree.entry(node).is_some();
        if let Some(node) = self.history.go(way, &world.state.selection, exists) {
            self.show(node);
        }
    }

    pub(super) fn step_attention(&mut self, step: isize) {
        let is_strip = self.width == Width::Strip;
        let from = self.inspected().filter(|_| is_strip);
        let from = self.world.home_of(from.as_ref().unwrap_or(&self.world.state.selection));
        match self.inbox.next_needy(&from, step).cloned() {
            Some(node) if is_strip => {
                self.inbox.apply(InboxAction::MoveTo(self.world.home_of(&node)));
                self.inspect();
            }
            Some(node) => self.reveal(node),
            None => self.link.say("Nothing needs you"),
        }
    }

    pub(super) fn step_tab(&mut self, step: isize) {
        let Some((heading, current)) = self.centre.tabbed() else { return };
        let place = heading.tabs.iter().position(|(tab, _)| *tab == current).unwrap_or(0);
        let next = (place.cast_signed() + step).rem_euclid(heading.tabs.len().cast_signed());
        let (tab, _) = heading.tabs[next.cast_unsigned()];
        self.centre.set_tab(tab);
        self.refresh_page();
        self.focus(Place::Centre);
    }

    pub(super) fn set_open(&mut self, node: Node, is_open: bool) {
        let world = &mut self.world;
        let Some(entry) = world.tree.entry(&node) else { return };
        let is_filtered = world.state.filter.is_active();
        let toggled = if is_filtered { &mut self.filter_toggled } else { &mut world.state.toggled };
        match entry.is_open_at_first() == is_open {
            true => toggled.remove(&node),
            false => toggled.insert(node.clone()),
        };
        let selection = world.tree.entry(&world.state.selection);
        let hides_selection = selection
            .into_iter()
            .chain(world.tree.ancestors(&world.state.selection))
            .any(|entry| {
                let parent = entry.parent.map(|parent| &world.tree.entries[parent].node);
                parent == Some(&node) && !entry.is_pinned
            });
        if !is_open && hides_selection {
            self.select(node, false);
        }
        self.flatten();
    }

    pub(super) fn set_filter(&mut self, filter: Filter) {
        if filter.scope == Scope::CleanUp && self.world.state.filter.scope != Scope::CleanUp {
            self.link.monitor.request(Request::Refresh);
        }
        self.world.state.filter = filter;
        self.filter_toggled.clear();
        self.rebuild();
    }

    pub fn set_width(&mut self, width: Width) {
        if std::mem::replace(&mut self.width, width) != width {
            if width == Width::Strip {
                self.select(Node::Inbox, false);
                self.focus(Place::Centre);
            }
            self.rebuild();
        }
    }

    pub(super) fn toggle_strip(&mut self) {
        let measures = &mut self.world.state.measures;
        let present = Shape { size: measures.window, position: measures.position };
        let (left, wanted) = match self.width {
            Width::Strip => (&mut measures.strip, measures.full),
            Width::Narrow | Width::Full => (&mut measures.full, measures.strip),
        };
        *left = present;
        self.link.effects.push(Effect::Reshape(wanted));
    }

    pub(super) fn escape(&mut self) {
        let filter = self.world.state.filter.clone();
        if !filter.query.is_empty() {
            self.set_filter(Filter { query: String::new(), ..filter });
        }
        let has_tree = self.world.state.shows_tree && self.width != Width::Strip;
        self.focus(if has_tree { Place::Tree } else { Place::Centre });
        self.inspector_covers_centre = false;
    }

    pub(super) fn focus(&mut self, place: Place) {
        let is_in_notes = matches!(place, Place::Alias | Place::Note | Place::NewItem);
        if is_in_notes && self.editor.owner.is_none() {
            return self.link.say("Select a task or a session first");
        }
        match (place, self.width) {
            (Place::Search, _) => {}
            (Place::Centre | Place::Find | Place::Comment, _) => {
                self.inspector_covers_centre = false
            }
            (_, Width::Strip) => return self.link.say("That needs the full window"),
            (Place::Tree, _) => self.world.state.shows_tree = true,
            (_, Width::Narrow) => self.inspector_covers_centre = true,
            (_, Width::Full) => self.world.state.shows_inspector = true,
        }
        self.link.effects.push(Effect::Focus(place));
    }

    fn show(&mut self, node: Node) {
        self.link.effects.push(Effect::ScrollToSelection);
        if node != self.world.state.selection {
            let worktree = self.world.task_of(&node).and_then(|task| task.worktree().cloned());
            self.link.monitor.request(Request::Select(worktree));
            (self.world.state.selection, self.held) = (node, None);
            self.flatten();
            self.refresh_page();
        }
    }
}
