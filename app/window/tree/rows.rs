//! The tree: every node once, filtered, and flattened into the rows that are in sight.

use std::collections::{BTreeSet, HashMap};

use super::state::Entry;
use super::{filter, state};
use crate::window::shell::node::Node;
use crate::window::shell::view_state::Filter;

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub entry: usize,
    /// None when it has nothing to fold away.
    pub is_open: Option<bool>,
    /// Its place among its siblings, from one, and their number.
    pub place: (usize, usize),
}

#[derive(Default)]
pub struct Tree {
    /// A parent comes before its children.
    pub entries: Vec<Entry>,
    pub rows: Vec<Row>,
    entry_of: HashMap<Node, usize>,
}

impl Tree {
    pub fn new(mut entries: Vec<Entry>, filter: &Filter) -> Self {
        state::gather_urgency(&mut entries);
        filter::apply(&mut entries, filter);
        let entry_of = entries.iter().map(|entry| entry.node.clone()).zip(0..).collect();
        Self { entries, rows: Vec::new(), entry_of }
    }

    pub fn entry(&self, node: &Node) -> Option<&Entry> {
        self.entry_of.get(node).map(|index| &self.entries[*index])
    }

    pub fn keeps(&self, node: &Node) -> bool {
        self.entry(node).is_some_and(|entry| entry.is_kept)
    }

    pub fn row_of(&self, node: &Node) -> Option<usize> {
        self.rows.binary_search_by_key(self.entry_of.get(node)?, |row| row.entry).ok()
    }

    /// The parent first.
    pub fn ancestors(&self, node: &Node) -> impl Iterator<Item = &Entry> + use<'_> {
        self.lineage(node).skip(1).map(|index| &self.entries[index])
    }

    pub fn descendants(&self, node: &Node) -> impl Iterator<Item = &Entry> + use<'_> {
        let (first, level) = self
            .entry_of
            .get(node)
            .map_or((self.entries.len(), 0), |index| (index + 1, self.entries[*index].level));
        self.entries[first..].iter().take_while(move |entry| entry.level > level)
    }

    /// Whether a filter leaves nothing but the fixed rows.
    pub fn has_no_match(&self) -> bool {
        self.entries.iter().all(|entry| !entry.is_kept || entry.node.is_fixed())
    }

    /// The selection is a row even where its parent is closed, so a visit opens nothing for good.
    pub fn flatten(&mut self, toggled: &BTreeSet<Node>, selection: &Node) {
        let selected: Vec<_> = self.lineage(selection).collect();
        let mut folds = vec![false; self.entries.len()];
        for entry in self.entries.iter().filter(|entry| entry.is_kept && !entry.is_pinned) {
            if let Some(parent) = entry.parent {
                folds[parent] = true;
            }
        }
        // By entry: None while it is out of sight, or else whether it is open.
        let mut shown = vec![None; self.entries.len()];
        let mut siblings = HashMap::<_, usize>::new();
        self.rows.clear();
        for (index, entry) in self.entries.iter().enumerate() {
            let is_offered = entry.parent.is_none_or(|parent| {
                shown[parent].is_some_and(|is_open| is_open || entry.is_pinned)
            });
            if entry.is_kept && (is_offered || selected.contains(&index)) {
                let is_open = entry.is_open_at_first() != toggled.contains(&entry.node);
                let place = siblings.entry(entry.parent).or_default();
                *place += 1;
                shown[index] = Some(is_open);
                let is_open = folds[index].then_some(is_open);
                self.rows.push(Row { entry: index, is_open, place: (*place, 0) });
            }
        }
        for row in &mut self.rows {
            row.place.1 = siblings[&self.entries[row.entry].parent];
        }
    }

    /// The node's own entry, then each above it.
    fn lineage(&self, node: &Node) -> impl Iterator<Item = usize> + use<'_> {
        std::iter::successors(self.entry_of.get(node).copied(), |index| self.entries[*index].parent)
    }
}
