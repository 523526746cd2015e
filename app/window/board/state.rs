//! The board: a column for each review state, and a card for each task.

use jiff::Timestamp;
use repobs_core::{Review, TaskId, one_line};
use strum::VariantArray;

use crate::window::pages::task_facts::TaskFacts;
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::tree::state::TreeEntry;
use crate::window::widgets::content::{Cell, Mark};
use crate::words;

/// What the board shows for one task, or for a session that has notes.
pub struct Card {
    pub node: Node,
    pub title: String,
    pub place: String,
    /// What the task's agent is doing, or the state of its branch.
    pub state: Cell,
    pub size: String,
    pub active_at: Option<Timestamp>,
    pub tags: String,
    pub progress: String,
}

/// The state of the board: a column of cards for each review state, and the selected card.
#[derive(Default)]
pub struct Board {
    pub columns: Vec<(Review, Vec<Card>)>,
    pub cursor: Option<Node>,
    /// The index of the selected card's column, and the card's index in that column.
    pub place: Option<(usize, usize)>,
}

impl Board {
    pub fn refresh(&mut self, data: &ViewData) {
        self.columns = Review::VARIANTS.iter().map(|review| (*review, Vec::new())).collect();
        for entry in data.tree.tasks_and_notes().filter(|entry| entry.is_kept) {
            let column = self.columns.iter_mut().find(|(review, _)| *review == entry.review());
            if let Some(((_, cards), card)) = column.zip(card(entry, data)) {
                cards.push(card);
            }
        }
        self.place = self.cursor.as_ref().and_then(|card| self.find(card));
    }

    pub fn select(&mut self, card: Node) {
        self.place = self.find(&card);
        self.cursor = Some(card);
    }

    fn find(&self, node: &Node) -> Option<(usize, usize)> {
        let place = |(column, (_, cards)): (usize, &(Review, Vec<Card>))| {
            Some((column, cards.iter().position(|card| card.node == *node)?))
        };
        self.columns.iter().enumerate().find_map(place)
    }
}

/// Makes the card for a tree entry, if the entry belongs on the board. A session, a merged task or
/// a branch without a worktree gets a card only if the user has notes on it.
fn card(entry: &TreeEntry, data: &ViewData) -> Option<Card> {
    let notes = entry.notes.as_ref()?;
    let is_noted = !notes.is_blank();
    let (title, place, state, size, active_at) = match &entry.node {
        Node::Session(id) if is_noted => {
            let session = data.snapshot.session(id)?;
            let state = Cell::muted("Session").mark(Mark::of(session.state));
            let place = words::place(&data.snapshot, session);
            (one_line(session.name()), place, state, None, entry.active_at)
        }
        Node::Worktree(_) | Node::Branch(..)
            if is_noted || matches!(entry.node, Node::Worktree(_)) =>
        {
            let id: TaskId = data.task_of(&entry.node)?;
            let (task, lead) = (TaskFacts::of(&data.snapshot, &id)?, data.most_urgent_session(&id));
            let is_main = id.worktree().is_some_and(|worktree| worktree.is_main());
            let has_no_work = (is_main || task.is_merged()) && task.size().is_none();
            if has_no_work && !is_noted && lead.is_none() {
                return None;
            }
            let agent = lead.map(|lead| {
                let quiet = words::activity::quiet(lead, data.now);
                let text = quiet.unwrap_or_else(|| words::brief_state(lead.state).to_owned());
                Cell::muted(text).mark(Mark::of(lead.state))
            });
            let state = agent.or_else(|| task.problem()).or_else(|| task.merge_status());
            let active_at = data.last_activity_in(&id);
            (
                task.name(),
                one_line(&task.repo.name),
                state.unwrap_or_default(),
                task.size(),
                active_at,
            )
        }
        _ => return None,
    };
    let tags = notes.tags.iter().take(8).map(|tag| Some(format!("#{}", one_line(tag))));
    Some(Card {
        node: entry.node.clone(),
        title,
        place,
        state,
        size: size.unwrap_or_default(),
        active_at,
        tags: words::joined(tags, " "),
        progress: words::checklist_fraction(notes).unwrap_or_default(),
    })
}
