//! The tree's entries and visible rows, and how the filter applies to them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use repobs_core::{Annotation, AttentionKind, Provider, RepoId, Review, State};

use crate::window::shell::matching::has_words;
use crate::window::shell::node::{Group, Node};
use crate::window::shell::view_state::{Filter, FilterScope};
use crate::window::widgets::content::{Cell, Mark};
use crate::words;

/// One node of the tree with all that its row shows, whether or not the row is visible.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TreeEntry {
    pub node: Node,
    pub parent: Option<usize>,
    pub level: usize,
    pub label: Cell,
    /// Muted text that follows the label, where there is room.
    pub aside: String,
    pub facts: Cell,
    /// Further text for the entry's tooltip, such as a path. Searches match it too.
    pub detail: String,
    pub session: Option<(Provider, State)>,
    pub notes: Option<Arc<Annotation>>,
    pub active_at: Option<Timestamp>,
    pub has_unseen: bool,
    /// Whether the task or session has changed since the user reviewed it.
    pub is_review_stale: bool,
    pub is_removable: bool,
    /// The kind of the most urgent attention item on this node itself, not counting its children.
    pub attention: Option<AttentionKind>,
    /// The rank and the icon of the most urgent entry below this one.
    pub urgent_below: Option<(usize, Mark)>,
    pub starts_open: bool,
    /// Whether the entry is shown even while its parent is collapsed.
    pub is_pinned: bool,
    pub is_kept: bool,
    /// Whether a descendant matches the filter by itself, and not only through an ancestor. The
    /// entry then starts expanded.
    pub holds_match: bool,
}

impl TreeEntry {
    pub fn is_open_at_first(&self) -> bool {
        self.starts_open || self.holds_match
    }

    pub fn review(&self) -> Review {
        self.notes.as_ref().map_or(Review::Unreviewed, |notes| notes.review)
    }

    pub fn has_note(&self) -> bool {
        self.notes.as_ref().is_some_and(|notes| !notes.note.is_empty())
    }

    /// Whether the entry has a finished turn that the user has not looked at.
    pub fn is_unread(&self) -> bool {
        self.attention == Some(AttentionKind::TurnFinished)
    }

    /// Whether every word of `query` occurs in the entry's label, its detail or the user's notes on
    /// it. A session also matches by part of its id.
    pub fn has_words(&self, query: &str) -> bool {
        let written = self.notes.iter().flat_map(|notes| {
            let items = notes.checklist.iter().map(|item| &item.text);
            items.chain(&notes.tags).chain(&notes.kept_notes).chain([&notes.note])
        });
        let texts = [&self.label.text, &self.detail].into_iter().chain(written);
        let is_its_id = matches!(&self.node, Node::Session(id)
            if query.len() >= 8 && id.to_string().contains(query));
        is_its_id || has_words(texts.map(String::as_str), query)
    }

    /// Whether the entry is a repository or a task, or a session on which the user has written
    /// notes.
    pub(super) fn is_task_or_has_notes(&self) -> bool {
        self.notes.as_ref().is_some_and(|notes| self.session.is_none() || !notes.is_blank())
    }

    /// Everything that the row shows, in words, for tooltips and screen readers.
    pub fn accessible_name(&self) -> String {
        let parts = [
            Some(self.label.text.clone()),
            Some(self.facts.text.clone()),
            self.session.map(|(provider, _)| provider.name().to_owned()),
            self.session.map(|(_, state)| words::qualified_state(state)),
            self.has_unseen.then(|| "unseen changes".into()),
            (self.review() != Review::Unreviewed).then(|| words::review(self.review()).into()),
            self.is_review_stale.then(|| "changed since".into()),
            self.has_note().then(|| "has a note".into()),
            self.notes.as_deref().and_then(words::checklist_progress),
            self.attention.map(|_| "needs attention".into()),
        ];
        words::joined(parts, ", ")
    }
}

/// A visible row of the tree, which refers to its entry by index.
#[derive(Clone, Copy, Debug)]
pub struct TreeRow {
    pub entry: usize,
    /// Whether the row is expanded, or none if it has no children to hide.
    pub is_open: Option<bool>,
    /// The row's position among its siblings, counted from one, and the number of those siblings.
    pub place: (usize, usize),
}

/// The tree of repositories, tasks and sessions: all its entries, and the rows that are visible.
#[derive(Default)]
pub struct Tree {
    /// All the entries, with each parent before its children.
    pub entries: Vec<TreeEntry>,
    pub rows: Vec<TreeRow>,
    entry_of: HashMap<Node, usize>,
    /// For each repository, the indexes of its entries, other than its sessions and the folders
    /// that group them.
    pub(super) outlines: HashMap<RepoId, Vec<usize>>,
    /// The entries for which [`TreeEntry::is_task_or_has_notes`] holds.
    tasks_and_notes: Vec<usize>,
    /// The entries whose `urgent_below` is set.
    above_urgent: Vec<usize>,
}

impl Tree {
    pub fn new(mut entries: Vec<TreeEntry>, filter: &Filter) -> Self {
        apply_filter(&mut entries, filter);
        let mut tree = Self::default();
        let mut repository = None;
        for (index, entry) in entries.iter().enumerate() {
            tree.entry_of.insert(entry.node.clone(), index);
            if entry.is_task_or_has_notes() {
                tree.tasks_and_notes.push(index);
            }
            if entry.parent.is_none() {
                repository = if let Node::Repository(id) = entry.node { Some(id) } else { None };
            }
            let is_for_sessions = matches!(
                entry.node,
                Node::Session(_) | Node::Folder(_) | Node::Group(Group::RemovedWorktrees(_))
            );
            if let Some(id) = repository
                && !is_for_sessions
            {
                tree.outlines.entry(id).or_default().push(index);
            }
        }
        tree.entries = entries;
        tree.mark_ancestors(0..tree.entries.len());
        tree
    }

    /// Gives each entry the glyph of the most urgent entry below it, to show while it is collapsed.
    /// `candidates` must be in ascending order, and include all that need attention or are running.
    pub(super) fn mark_ancestors(&mut self, candidates: impl IntoIterator<Item = usize>) {
        for index in self.above_urgent.drain(..) {
            self.entries[index].urgent_below = None;
        }
        for index in candidates {
            let entry = &self.entries[index];
            let state = entry.session.map(|(_, state)| state);
            let (rank, mark) = match (entry.attention, state) {
                (Some(kind), _) => (kind as usize, Mark::of_attention(kind, state)),
                (None, Some(state)) if state.kind.is_running() => (usize::MAX, Mark::of(state)),
                (None, _) => continue,
            };
            let mut next = entry.parent;
            while let Some(above) = next {
                let ancestor = &mut self.entries[above];
                match ancestor.urgent_below {
                    Some((best, _)) if best <= rank => break,
                    Some(_) => {}
                    None => self.above_urgent.push(above),
                }
                ancestor.urgent_below = Some((rank, mark));
                next = ancestor.parent;
            }
        }
    }

    /// Every repository and task, and the sessions that have notes, in the tree's order. This
    /// leaves out the bulk of a long history.
    pub fn tasks_and_notes(&self) -> impl Iterator<Item = &TreeEntry> {
        self.tasks_and_notes.iter().map(|index| &self.entries[*index])
    }

    pub(super) fn index_of(&self, node: &Node) -> Option<usize> {
        self.entry_of.get(node).copied()
    }

    pub fn entry(&self, node: &Node) -> Option<&TreeEntry> {
        self.entry_of.get(node).map(|index| &self.entries[*index])
    }

    pub fn keeps(&self, node: &Node) -> bool {
        self.entry(node).is_some_and(|entry| entry.is_kept)
    }

    pub fn row_of(&self, node: &Node) -> Option<usize> {
        self.rows.binary_search_by_key(self.entry_of.get(node)?, |row| row.entry).ok()
    }

    /// The entries above a node, starting with its parent.
    pub fn ancestors(&self, node: &Node) -> impl Iterator<Item = &TreeEntry> + use<'_> {
        self.self_and_ancestors(node).skip(1).map(|index| &self.entries[index])
    }

    pub fn descendants(&self, node: &Node) -> impl Iterator<Item = &TreeEntry> + use<'_> {
        let (first, level) = self
            .entry_of
            .get(node)
            .map_or((self.entries.len(), 0), |index| (index + 1, self.entries[*index].level));
        self.entries[first..].iter().take_while(move |entry| entry.level > level)
    }

    /// Whether the filter hides every entry except Inbox, Activity and Board.
    pub fn has_no_match(&self) -> bool {
        self.entries.iter().all(|entry| !entry.is_kept || entry.node.is_fixed())
    }

    /// Builds the visible rows from the entries. The selection gets a row even if its parent is
    /// collapsed, so that selecting a node never has to expand anything permanently.
    pub fn flatten(&mut self, toggled: &BTreeSet<Node>, selection: &Node) {
        let selected: Vec<_> = self.self_and_ancestors(selection).collect();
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
                self.rows.push(TreeRow { entry: index, is_open, place: (*place, 0) });
            }
        }
        for row in &mut self.rows {
            row.place.1 = siblings[&self.entries[row.entry].parent];
        }
    }

    /// The indexes of the node's entry and of its ancestors, nearest first.
    fn self_and_ancestors(&self, node: &Node) -> impl Iterator<Item = usize> + use<'_> {
        std::iter::successors(self.entry_of.get(node).copied(), |index| self.entries[*index].parent)
    }
}

/// The filter conditions that an entry meets, either itself or through one of its ancestors.
#[derive(Clone, Copy, Default)]
struct Inherited {
    has_query: bool,
    is_removable: bool,
}

pub fn apply_filter(entries: &mut [TreeEntry], filter: &Filter) {
    if !filter.is_active() {
        return entries.iter_mut().for_each(|entry| entry.is_kept = true);
    }
    let query = filter.query.trim();
    let mut inherited = vec![Inherited::default(); entries.len()];
    for index in 0..entries.len() {
        let entry = &mut entries[index];
        let above = entry.parent.map(|parent| inherited[parent]).unwrap_or_default();
        let is_named = !matches!(entry.node, Node::Group(_)) && entry.has_words(query);
        let own = Inherited {
            has_query: query.is_empty() || is_named || above.has_query,
            is_removable: entry.is_removable || above.is_removable,
        };
        inherited[index] = own;
        let is_in_scope = match filter.scope {
            FilterScope::All => true,
            FilterScope::Attention => entry.attention.is_some(),
            FilterScope::CleanUp => own.is_removable,
        };
        let agent = entry.session.map(|(provider, _)| provider);
        let is_match = own.has_query
            && is_in_scope
            && filter.provider.is_none_or(|wanted| agent == Some(wanted))
            && filter.review.is_none_or(|wanted| entry.notes.is_some() && entry.review() == wanted);
        let only_ancestor_matches = match filter.scope {
            FilterScope::All => !is_named,
            FilterScope::Attention => false,
            FilterScope::CleanUp => above.is_removable,
        };
        let is_direct = !only_ancestor_matches || filter.narrows_sessions();
        if matches!(entry.node, Node::Group(_) | Node::Folder(_)) {
            // The count is of all its members, most of which the filter hides.
            entry.facts = Cell::default();
        }
        entry.is_kept = is_match || entry.node.is_fixed();
        let mut next = entry.parent.filter(|_| is_match);
        while let Some(ancestor) = next.map(|parent| &mut entries[parent]) {
            ancestor.is_kept = true;
            ancestor.holds_match = ancestor.holds_match || is_direct;
            next = ancestor.parent;
        }
    }
}
