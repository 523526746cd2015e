//! The review board: a column for each review state and a card for each session.

use std::cmp::Reverse;
use std::sync::Arc;

use repobs_core::{Review, Session, SessionId, Snapshot};
use strum::VariantArray;

use super::Node;
use super::tree::Tree;

pub type Card = Arc<Session>;

#[derive(Default)]
pub struct Board {
    pub columns: Vec<(Review, Vec<Card>)>,
}

impl Board {
    pub fn new(snapshot: &Snapshot, tree: &Tree) -> Self {
        let mut cards: Vec<_> = snapshot
            .sessions
            .iter()
            .filter(|session| tree.keeps(&Node::Session(session.id.clone())))
            .collect();
        cards.sort_by_key(|session| {
            (!session.is_current(), Reverse(session.details.first_activity_at))
        });
        let column = |review| {
            cards
                .iter()
                .filter(|card| card.annotation.review == review)
                .map(|card| Arc::clone(card))
                .collect()
        };
        Self { columns: Review::VARIANTS.iter().map(|review| (*review, column(*review))).collect() }
    }

    /// A card's column and its place there.
    pub fn find(&self, id: &SessionId) -> Option<(usize, usize)> {
        let place = |(column, (_, cards)): (usize, &(Review, Vec<Card>))| {
            Some((column, cards.iter().position(|card| card.id == *id)?))
        };
        self.columns.iter().enumerate().find_map(place)
    }
}
