//! One node of the tree, with all that its row shows.

use std::sync::Arc;

use jiff::Timestamp;
use repobs_core::{Annotation, AttentionKind, Provider, Review, State};

use crate::window::shell::matching::has_words;
use crate::window::shell::node::Node;
use crate::window::widgets::content::{Cell, Mark};
use crate::words;

#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub node: Node,
    pub parent: Option<usize>,
    pub level: usize,
    pub label: Cell,
    /// Muted, after the label, where there is room.
    pub aside: String,
    pub facts: Cell,
    /// The rest of its tooltip, which is searched too.
    pub detail: String,
    pub session: Option<(Provider, State)>,
    pub notes: Option<Arc<Annotation>>,
    pub active_at: Option<Timestamp>,
    pub has_unseen: bool,
    /// Its changes have moved since it was reviewed.
    pub is_review_stale: bool,
    pub is_removable: bool,
    /// Its own most urgent item.
    pub attention: Option<AttentionKind>,
    /// The most urgent thing below it, and that thing's rank.
    pub urgent_below: Option<(usize, Mark)>,
    pub starts_open: bool,
    /// A row even while its parent is closed.
    pub is_pinned: bool,
    pub is_kept: bool,
    /// A descendant matches the filter in its own right.
    pub holds_match: bool,
}

impl Entry {
    pub fn is_open_at_first(&self) -> bool {
        self.starts_open || self.holds_match
    }

    pub fn review(&self) -> Review {
        self.notes.as_ref().map_or(Review::Unreviewed, |notes| notes.review)
    }

    pub fn has_note(&self) -> bool {
        self.notes.as_ref().is_some_and(|notes| !notes.note.is_empty())
    }

    /// A finished turn that has not been looked at.
    pub fn is_unread(&self) -> bool {
        self.attention == Some(AttentionKind::TurnFinished)
    }

    /// Whether its names or the user's notes on it hold every word.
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

    /// Everything that the row shows, in words, for tooltips and screen readers.
    pub fn spoken(&self) -> String {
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

/// Hands each entry's most urgent glyph up to its ancestors.
pub fn gather_urgency(entries: &mut [Entry]) {
    for index in (0..entries.len()).rev() {
        let entry = &entries[index];
        let state = entry.session.map(|(_, state)| state);
        let running = state.filter(|state| state.kind.is_running());
        let own = match entry.attention {
            Some(kind) => Some((kind as usize, Mark::of_attention(kind, state))),
            None => running.map(|state| (usize::MAX, Mark::of(state))),
        };
        let below = entry.urgent_below;
        if let Some(parent) = entry.parent.map(|parent| &mut entries[parent]) {
            let offers = [own, below, parent.urgent_below].into_iter().flatten();
            parent.urgent_below = offers.min_by_key(|(rank, _)| *rank);
        }
    }
}
