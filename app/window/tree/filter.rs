//! Decides which entries a filter keeps: a match, its ancestors, and whatever lies below it.

use super::state::Entry;
use crate::window::shell::node::Node;
use crate::window::shell::view_state::{Filter, Scope};
use crate::window::widgets::content::Cell;

/// What holds of an entry or of one above it.
#[derive(Clone, Copy, Default)]
struct Inherited {
    has_query: bool,
    is_removable: bool,
}

pub fn apply(entries: &mut [Entry], filter: &Filter) {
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
            Scope::All => true,
            Scope::Attention => entry.attention.is_some(),
            Scope::CleanUp => own.is_removable,
        };
        let agent = entry.session.map(|(provider, _)| provider);
        let is_match = own.has_query
            && is_in_scope
            && filter.provider.is_none_or(|wanted| agent == Some(wanted))
            && filter.review.is_none_or(|wanted| entry.notes.is_some() && entry.review() == wanted);
        let merely_lies_below = match filter.scope {
            Scope::All => !is_named,
            Scope::Attention => false,
            Scope::CleanUp => above.is_removable,
        };
        let is_direct = !merely_lies_below || filter.narrows_sessions();
        if matches!(entry.node, Node::Group(_) | Node::Folder(_)) {
            // The count is of all its members, most of which the filter hides.
            entry.facts = Cell::default();
        }
        entry.is_kept = is_match || entry.node.is_fixed();
        let mut next = entry.parent.filter(|_| is_match);
        while let Some(ancestor) = next.map(|parent| &mut entries[parent]) {
            (ancestor.is_kept, ancestor.holds_match) = (true, ancestor.holds_match || is_direct);
            next = ancestor.parent;
        }
    }
}
