//! Dismissing, snoozing and marking any number of things at once, so that one Undo takes it back.

use jiff::{SignedDuration, Timestamp};
use repobs_core::{Attention, Change, Edit, Review};

use crate::window::shell::data::World;
use crate::window::shell::node::Node;
use crate::window::shell::pane_actions::{Snooze, Triage};
use crate::window::shell::services::Link;
use crate::words;

impl Snooze {
    fn end(self, now: Timestamp) -> Option<Timestamp> {
        let minutes = match self {
            Self::Briefly => 15,
            Self::Hour => 60,
            Self::HalfDay => 240,
            Self::Tomorrow => return words::next_morning(now),
        };
        now.checked_add(SignedDuration::from_mins(minutes)).ok()
    }
}

pub fn apply(nodes: &[Node], triage: Triage, world: &World, link: &mut Link) {
    let named = match nodes {
        [node] => format!("“{}”", world.name_of(node)),
        _ => format!("{} items", nodes.len()),
    };
    let items: Vec<_> = nodes.iter().flat_map(|node| world.attention_on(node)).cloned().collect();
    let hide = |hidden: &dyn Fn(Attention) -> Option<Edit>| -> Vec<(Edit, Edit)> {
        let pair = |item: &Attention| Some((hidden(item.clone())?, Edit::Undismiss(item.clone())));
        items.iter().filter_map(pair).collect()
    };
    let (pairs, said) = match triage {
        Triage::Dismiss => (hide(&|item| Some(Edit::Dismiss(item))), format!("Dismissed {named}")),
        Triage::Snooze(snooze) => (
            hide(&|item| Some(Edit::Snooze(item, snooze.end(world.now)?))),
            format!("Snoozed {named} {snooze}"),
        ),
        Triage::Mark(review) => (
            nodes.iter().filter_map(|node| mark(node, review, world)).collect(),
            format!("Marked {named} as {}", words::review(review).to_lowercase()),
        ),
    };
    match (pairs.is_empty(), triage) {
        (true, Triage::Mark(_)) => link.say("Select a task, a session or a repository first"),
        (true, _) => link.say("Nothing here needs attention"),
        (false, _) => {
            let (edits, undo) = pairs.into_iter().unzip();
            link.edit_undoably(&said, edits, undo);
        }
    }
}

fn mark(node: &Node, review: Review, world: &World) -> Option<(Edit, Edit)> {
    let (owner, snapshot) = (world.owner_of(node)?, &world.snapshot);
    let undo = snapshot.annotate(&owner, snapshot.annotation(&owner)?.restore_review())?;
    Some((snapshot.annotate(&owner, Change::Review(review))?, undo))
}
