//! Filters the tree's entries and flattens the open ones into rows.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use jiff::Timestamp;
use repobs_core::{AttentionKind, Provider, Review, Snapshot, State};

use super::{Cell, Filter, Mark, Node, Scope, tree_entries};
use crate::words;

#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub node: Node,
    pub parent: Option<usize>,
    pub level: usize,
    pub label: Cell,
    pub facts: Cell,
    /// The rest of its tooltip, which is searched too.
    pub detail: String,
    pub session: Option<(Provider, State, Review)>,
    pub active_at: Option<Timestamp>,
    pub is_removable: bool,
    /// Its own most urgent item.
    pub attention: Option<AttentionKind>,
    /// Items here and below.
    pub attention_count: usize,
    /// The most urgent thing below it, and that thing's rank.
    pub urgent_below: Option<(usize, Mark)>,
    pub is_kept: bool,
    /// A descendant matches the filter in its own right.
    pub holds_match: bool,
}

impl Entry {
    /// Everything that the row shows, in words, for tooltips and screen readers.
    pub fn spoken(&self) -> String {
        let mut parts = vec![Some(self.label.text.clone()), Some(self.facts.text.clone())];
        if let Some((provider, state, review)) = self.session {
            let review = (review != Review::Unreviewed).then(|| words::review(review).to_owned());
            parts.extend([
                Some(provider.name().to_owned()),
                Some(words::qualified_state(state)),
                review,
            ]);
        }
        parts.push(
            (self.attention_count > 0).then(|| format!("{} for attention", self.attention_count)),
        );
        words::joined(parts, ", ")
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub entry: usize,
    /// None when it has no children.
    pub is_open: Option<bool>,
    /// Its place among its siblings, from one, and their number.
    pub place: (usize, usize),
}

#[derive(Default)]
pub struct Tree {
    pub entries: Vec<Entry>,
    pub rows: Vec<Row>,
    entry_of: HashMap<Node, usize>,
}

impl Tree {
    pub fn new(snapshot: &Snapshot, filter: &Filter) -> Self {
        let entries = tree_entries::build(snapshot);
        let entry_of =
            entries.iter().zip(0..).map(|(entry, index)| (entry.node.clone(), index)).collect();
        let mut tree = Self { entries, rows: Vec::new(), entry_of };
        tree.mark_attention(snapshot);
        tree.apply(filter);
        tree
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
        let parent = |entry: &Entry| entry.parent.map(|index| &self.entries[index]);
        std::iter::successors(self.entry(node).and_then(parent), move |entry| parent(entry))
    }

    pub fn descendants(&self, node: &Node) -> impl Iterator<Item = &Entry> + use<'_> {
        let (first, level) = self
            .entry_of
            .get(node)
            .map_or((self.entries.len(), 0), |index| (index + 1, self.entries[*index].level));
        self.entries[first..].iter().take_while(move |entry| entry.level > level)
    }

    /// Whether a filter leaves nothing but the two fixed rows.
    pub fn has_no_match(&self) -> bool {
        self.entries.iter().filter(|entry| entry.is_kept).count() <= 2
    }

    pub fn starts_open(entry: &Entry) -> bool {
        entry.holds_match || entry.node.starts_open()
    }

    pub fn flatten(&mut self, toggled: &BTreeSet<Node>) {
        let mut children = HashMap::<Option<usize>, usize>::new();
        self.entries
            .iter()
            .filter(|entry| entry.is_kept)
            .for_each(|entry| *children.entry(entry.parent).or_default() += 1);
        let (mut shows_children, mut seen) =
            (vec![false; self.entries.len()], HashMap::<_, usize>::new());
        self.rows.clear();
        for (index, entry) in self.entries.iter().enumerate() {
            if entry.is_kept && entry.parent.is_none_or(|parent| shows_children[parent]) {
                let is_open = children
                    .contains_key(&Some(index))
                    .then(|| Self::starts_open(entry) != toggled.contains(&entry.node));
                let place = seen.entry(entry.parent).or_default();
                *place += 1;
                shows_children[index] = is_open == Some(true);
                self.rows.push(Row {
                    entry: index,
                    is_open,
                    place: (*place, children[&entry.parent]),
                });
            }
        }
    }

    fn mark_attention(&mut self, snapshot: &Snapshot) {
        for item in &snapshot.attention {
            if let Some(index) = Node::of(&item.subject).and_then(|node| self.entry_of.get(&node)) {
                let entry = &mut self.entries[*index];
                entry.attention.get_or_insert(item.kind);
                entry.attention_count += 1;
            }
        }
        for index in (0..self.entries.len()).rev() {
            let entry = &self.entries[index];
            let state = entry.session.map(|(_, state, _)| state);
            let own = match entry.attention {
                Some(kind) => Some((kind as usize, attention_mark(kind, state))),
                None => state
                    .filter(|state| state.kind.is_running())
                    .map(|state| (usize::MAX, Mark::of(state))),
            };
            let (offers, count) = ([own, entry.urgent_below], entry.attention_count);
            if let Some(parent) = entry.parent.map(|parent| &mut self.entries[parent]) {
                parent.urgent_below = offers
                    .into_iter()
                    .chain([parent.urgent_below])
                    .flatten()
                    .min_by_key(|(rank, _)| *rank);
                parent.attention_count += count;
            }
        }
    }

    /// A match keeps its ancestors, and whatever lies below it.
    fn apply(&mut self, filter: &Filter) {
        let (query, is_active) = (filter.query.trim(), filter.is_active());
        let mut inherited = vec![(false, false); self.entries.len()];
        for index in 0..self.entries.len() {
            let entry = &self.entries[index];
            let (under_query, under_removable) =
                entry.parent.map_or((false, false), |parent| inherited[parent]);
            let is_id = matches!(&entry.node, Node::Session(id) if query.len() >= 8 && id.to_string().contains(query));
            let is_named = [&entry.label.text, &entry.detail]
                .iter()
                .any(|text| find_ignoring_case(text, query).is_some());
            let has_query = query.is_empty()
                || is_id
                || (is_named
                    && !matches!(entry.node, Node::Overview | Node::Board | Node::Group(_)));
            inherited[index] = (has_query || under_query, entry.is_removable || under_removable);
            let is_in_scope = match filter.scope {
                Scope::All => true,
                Scope::Attention => entry.attention.is_some(),
                Scope::CleanUp => inherited[index].1,
            };
            let is_right_session = !filter.narrows_sessions()
                || entry.session.is_some_and(|(provider, _, review)| {
                    filter.provider.is_none_or(|wanted| wanted == provider)
                        && filter.review.is_none_or(|wanted| wanted == review)
                });
            let is_match = inherited[index].0 && is_in_scope && is_right_session;
            let is_inherited = (!query.is_empty() && under_query && filter.scope == Scope::All)
                || (filter.scope == Scope::CleanUp && under_removable);
            let is_direct = is_active && is_match && (!is_inherited || filter.narrows_sessions());
            let mut above = entry.parent.filter(|_| is_match);
            if is_active && matches!(entry.node, Node::Group(_) | Node::Folder(_)) {
                // The count is of all its members, most of which the filter hides.
                self.entries[index].facts = Cell::default();
            }
            self.entries[index].is_kept =
                is_match || matches!(self.entries[index].node, Node::Overview | Node::Board);
            while let Some(ancestor) = above.map(|parent| &mut self.entries[parent]) {
                (ancestor.is_kept, ancestor.holds_match) =
                    (true, ancestor.holds_match || is_direct);
                above = ancestor.parent;
            }
        }
    }
}

/// A waiting or failed session keeps its own glyph, which also says how sure it is.
pub fn attention_mark(kind: AttentionKind, state: Option<State>) -> Mark {
    let is_its_state = kind <= AttentionKind::WaitingUser;
    state
        .filter(|state| is_its_state && state.kind <= repobs_core::StateKind::WaitingUser)
        .map_or(Mark::Attention(kind), Mark::of)
}

/// Where `query` first occurs in `text`. None for an empty query.
pub fn find_ignoring_case(text: &str, query: &str) -> Option<Range<usize>> {
    let folded = |c: char| if c == '\\' { '/' } else { c.to_lowercase().next().unwrap_or(c) };
    let end_from = |start: usize| {
        let mut rest = text[start..].chars();
        let matches = query.chars().all(|wanted| rest.next().map(folded) == Some(folded(wanted)));
        matches.then(|| start..text.len() - rest.as_str().len())
    };
    text.char_indices().take_while(|_| !query.is_empty()).find_map(|(start, _)| end_from(start))
}

#[cfg(test)]
mod tests {
    use super::find_ignoring_case;

    #[test]
    fn search_ignores_case_and_the_kind_of_slash() {
        assert_eq!(find_ignoring_case("İx GRÖẞE", "größe"), Some(4..12));
        assert_eq!(find_ignoring_case(r"C:\Code\app", "code/A"), Some(3..9));
        assert_eq!(find_ignoring_case("abc", "abcd"), None);
    }
}
