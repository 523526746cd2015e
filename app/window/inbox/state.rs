//! The state of the inbox: which rows are listed, in what order, and which are selected.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use repobs_core::{RepoId, Review};

use super::rows;
use super::rows::{InboxRow, InboxSection};
use super::triage::Triage;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::shell::view_state::Preference;

/// A change to the inbox's cursor or selection.
#[derive(Clone, Debug, PartialEq)]
pub enum InboxAction {
    /// Selects this row alone.
    MoveTo(Node),
    /// Selects from where the selection began to this row.
    ExtendTo(Node),
    Toggle(Node),
    SelectAll,
    /// Selects these rows again, each as soon as it is back in the list.
    Restore(Vec<Node>),
}

/// An inbox row whose agent waits for the user.
pub struct WaitingRow {
    pub row: InboxRow,
    /// What the agent waits for, in words.
    pub need: String,
    /// Whether the inbox lists the row, which a filter can prevent.
    pub is_listed: bool,
}

/// The state of the inbox, which is the list of what needs the user.
#[derive(Default)]
pub struct Inbox {
    /// The rows that match the filter.
    pub rows: Vec<InboxRow>,
    /// Each group of rows, with the index of its first row.
    pub sections: Vec<(InboxSection, usize)>,
    /// The index of the row that keyboard commands act on and the inspector previews.
    pub cursor: Option<usize>,
    pub selected: BTreeSet<Node>,
    /// For each row that needs the user, even if the filter hides it: the row's node, and the node
    /// that opening the row leads to.
    queue: Vec<(Node, Node)>,
    /// The rows whose agents wait for the user, whatever the filter.
    pub waiting: Vec<WaitingRow>,
    needs_by_repository: HashMap<RepoId, usize>,
    /// The selection that an undo is bringing back.
    restored: Vec<Node>,
    anchor: Option<Node>,
    /// Whether the user is typing in the notes of the cursor's row, so that the row must stay
    /// listed.
    pub is_pinned: bool,
}

impl Inbox {
    /// Rebuilds the rows. While `is_held` is set, the rows keep their order, and only a row that
    /// changes its group moves. `is_compact` is set in compact mode.
    pub fn refresh(&mut self, data: &ViewData, is_held: bool, is_compact: bool) {
        let mut rows = rows::build(data);
        let needing_user = rows.iter().filter(|row| row.section.needs_user());
        self.queue = needing_user.map(|row| (row.node.clone(), row.target.clone())).collect();
        let need = |row: &InboxRow| {
            let item = data.attention_on(&row.node).find(|item| item.is_blocking)?;
            Some(WaitingRow { row: row.clone(), need: item.reason.clone(), is_listed: false })
        };
        self.waiting = rows
            .iter()
            .filter(|row| row.section == InboxSection::Waiting)
            .filter_map(need)
            .collect();
        self.needs_by_repository.clear();
        for (node, _) in &self.queue {
            let repo = if let Node::Repository(id) = node { Some(*id) } else { None };
            if let Some(repo) = repo.or(data.task_of(node).map(|task| task.repo())) {
                *self.needs_by_repository.entry(repo).or_default() += 1;
            }
        }

        let is_filtered = data.state.filter.is_active();
        rows.retain(|row| match row.node {
            Node::Source(_) => true,
            Node::Suggestion(_) => !is_filtered && !is_compact,
            _ if is_compact => row.section != InboxSection::Removable,
            _ => data.tree.keeps(&row.node),
        });
        if is_compact {
            let with_others = |row| {
                let others = rows::other_agents(&row, data);
                std::iter::once(row).chain(others)
            };
            rows = rows.into_iter().flat_map(with_others).collect();
        }
        if let Some(current) = self.current().filter(|_| self.is_pinned)
            && rows.iter().all(|row| row.node != current.node)
        {
            rows.insert(
                rows.partition_point(|row| row.section <= current.section),
                current.clone(),
            );
        }
        if is_held {
            let places: HashMap<_, _> =
                self.rows.iter().map(|row| (&row.node, row.section as u8)).zip(0..).collect();
            rows.sort_by_cached_key(|row| {
                let place = places.get(&(&row.node, row.section as u8));
                (row.section, place.copied().unwrap_or(usize::MAX))
            });
        }
        if is_compact {
            let session = |row: &InboxRow| data.snapshot.session(row.session.as_ref()?);
            let is_live = |row: &InboxRow| session(row).is_some_and(|it| it.is_current());
            rows.sort_by_key(|row| (!is_live(row), row.section));
        }
        if data.snapshot.repositories.is_empty() {
            rows.sort_by_key(|row| row.section != InboxSection::Suggested);
        }
        self.replace(rows);
    }

    /// Replaces the rows. The cursor follows its row, or keeps its index if that row is gone.
    fn replace(&mut self, rows: Vec<InboxRow>) {
        let (was_on, was_at) = (self.current().map(|row| row.node.clone()), self.cursor);
        self.rows = rows;
        self.sections = self.rows.iter().map(|row| row.section).zip(0..).collect();
        self.sections.dedup_by_key(|(section, _)| *section);
        let listed: BTreeSet<_> = self.rows.iter().map(|row| &row.node).collect();
        self.selected.retain(|node| listed.contains(node));
        for waiting in &mut self.waiting {
            waiting.is_listed = listed.contains(&waiting.row.node);
        }
        self.cursor = was_on.and_then(|node| self.place_of(&node));
        if let (None, Some(place)) = (self.cursor, was_at) {
            self.move_to(self.rows.len().checked_sub(1).map(|last| place.min(last)));
        }
        self.restore();
    }

    fn restore(&mut self) {
        let places: Vec<_> = self.restored.iter().filter_map(|node| self.place_of(node)).collect();
        if let Some(first) = places.iter().min() {
            self.move_to(Some(*first));
            self.selected = places.iter().map(|place| self.rows[*place].node.clone()).collect();
        }
        if places.len() == self.restored.len() {
            self.restored.clear();
        }
    }

    pub fn current(&self) -> Option<&InboxRow> {
        self.rows.get(self.cursor?)
    }

    /// How many rows need the user.
    pub fn count(&self) -> usize {
        self.queue.len()
    }

    pub fn count_in(&self, repo: RepoId) -> usize {
        self.needs_by_repository.get(&repo).copied().unwrap_or(0)
    }

    /// The node to open for the row that is `step` places from `from` among the rows that need the
    /// user, wrapping round. If `from` is not among those rows, the most urgent row is used.
    pub fn next_needing_user(&self, from: &Node, step: isize) -> Option<&Node> {
        let stops: Vec<_> =
            self.queue.iter().filter(|(node, _)| !matches!(node, Node::Source(_))).collect();
        let next = match stops.iter().position(|(node, _)| node == from) {
            Some(place) => (place.cast_signed() + step).rem_euclid(stops.len().cast_signed()),
            None => 0,
        };
        stops.get(next.cast_unsigned()).map(|(_, target)| target)
    }

    /// The nodes that dismissing or setting a review state applies to. If only the cursor's row is
    /// selected, this is the node that the row opens, which the inspector shows.
    pub fn selection(&self) -> Vec<Node> {
        match self.current() {
            Some(row) if self.selected.len() == 1 && self.selected.contains(&row.node) => {
                vec![row.target.clone()]
            }
            _ => self.selected.iter().cloned().collect(),
        }
    }

    /// The buttons above the repositories that agents worked in and that the user has not added.
    pub fn suggestion_commands(&self, data: &ViewData) -> Vec<Command> {
        let path = |row: &InboxRow| match &row.node {
            Node::Suggestion(path) => Some(path.clone()),
            _ => None,
        };
        let paths: Vec<PathBuf> = self.rows.iter().filter_map(path).collect();
        let hide = Action::Prefer(Preference::HideSuggestions(paths.clone()));
        let commands = [
            (!data.snapshot.repositories.is_empty()).then(|| Command::new("Hide these", hide)),
            Some(Command::new("Add all", Action::AddRepositories(paths))),
        ];
        commands.into_iter().flatten().collect()
    }

    pub fn apply(&mut self, action: InboxAction) {
        self.restored.clear();
        match action {
            InboxAction::Restore(nodes) => {
                self.restored = nodes;
                self.restore();
            }
            InboxAction::MoveTo(node) => self.move_to(self.place_of(&node)),
            InboxAction::ExtendTo(node) => {
                let Some(to) = self.place_of(&node) else { return };
                let from =
                    self.anchor.as_ref().and_then(|anchor| self.place_of(anchor)).unwrap_or(to);
                let run = &self.rows[from.min(to)..=from.max(to)];
                self.selected = run.iter().map(|row| row.node.clone()).collect();
                self.cursor = Some(to);
                self.anchor = Some(self.rows[from].node.clone());
            }
            InboxAction::Toggle(node) => {
                self.cursor = self.place_of(&node);
                self.anchor = Some(node.clone());
                if !self.selected.remove(&node) {
                    self.selected.insert(node);
                }
            }
            InboxAction::SelectAll => {
                let tasks = self.rows.iter().filter(|row| row.section != InboxSection::Suggested);
                self.selected = tasks.map(|row| row.node.clone()).collect();
            }
        }
    }

    /// Moves the cursor to the nearest unselected row, preferably below, if `triage` has dealt with
    /// the selected `nodes`.
    pub fn move_past(&mut self, nodes: &[Node], triage: Triage) {
        self.restored.clear();
        let settles = !matches!(
            triage,
            Triage::Mark(Review::Unreviewed | Review::NeedsReview | Review::Flagged)
        );
        let is_selection = nodes == self.selection();
        let Some(cursor) = self.cursor.filter(|_| settles && is_selection) else { return };
        let mut onward = (cursor..self.rows.len()).chain((0..cursor).rev());
        let next = onward.find(|place| !self.selected.contains(&self.rows[*place].node));
        self.move_to(next.or(Some(cursor)));
    }

    fn move_to(&mut self, place: Option<usize>) {
        self.cursor = place;
        self.anchor = self.current().map(|row| row.node.clone());
        self.selected = self.anchor.iter().cloned().collect();
    }

    fn place_of(&self, node: &Node) -> Option<usize> {
        self.rows.iter().position(|row| row.node == *node)
    }
}
