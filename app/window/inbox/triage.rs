//! Dismisses, snoozes or sets the review state of several nodes at once, as one undo step.

use jiff::{SignedDuration, Timestamp};
use repobs_core::{Attention, AttentionKind, Change, Edit, Review};

use super::state::InboxAction;
use crate::window::shell::action::Action;
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::shell::services::Services;
use crate::words;

/// A way of dealing with inbox rows: hiding their attention items, or setting their review state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triage {
    Dismiss,
    Snooze(Snooze),
    Mark(Review),
    /// Hides the attention items that the last turn raised, so that the task returns after the next
    /// turn.
    RequestChanges,
}

/// How long snoozed attention items stay hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Snooze {
    #[strum(to_string = "for 15 minutes")]
    Briefly,
    #[strum(to_string = "for an hour")]
    Hour,
    #[strum(to_string = "for 4 hours")]
    HalfDay,
    #[strum(to_string = "until tomorrow morning")]
    Tomorrow,
}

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

pub fn apply(nodes: &[Node], triage: Triage, data: &ViewData, services: &mut Services) {
    let named = match nodes {
        [node] => format!("“{}”", data.name_of(node)),
        _ => format!("{} items", nodes.len()),
    };
    let items: Vec<_> = nodes.iter().flat_map(|node| data.attention_on(node)).cloned().collect();
    let hide = |hidden: &dyn Fn(Attention) -> Option<Edit>| -> Vec<(Edit, Edit)> {
        let pair = |item: &Attention| Some((hidden(item.clone())?, Edit::Undismiss(item.clone())));
        items.iter().filter_map(pair).collect()
    };
    let (pairs, said) = match triage {
        Triage::Dismiss => (hide(&|item| Some(Edit::Dismiss(item))), format!("Dismissed {named}")),
        Triage::Snooze(snooze) => (
            hide(&|item| Some(Edit::Snooze(item, snooze.end(data.now)?))),
            format!("Snoozed {named} {snooze}"),
        ),
        Triage::RequestChanges => (
            hide(&|item| answered_by_request(item, data.now)),
            format!("Requested changes to {named}. Paste the copied feedback to the agent"),
        ),
        Triage::Mark(review) => (
            nodes.iter().filter_map(|node| mark(node, review, data)).collect(),
            format!("Marked {named} as {}", words::review(review).to_lowercase()),
        ),
    };
    match (pairs.is_empty(), triage) {
        (true, Triage::Mark(_)) => {
            services.show_message("Select a task, a session or a repository first")
        }
        (true, Triage::RequestChanges) => services.show_message(said),
        (true, _) => services.show_message("Nothing here needs attention"),
        (false, _) => {
            let (edits, undo) = pairs.into_iter().unzip();
            services.edit_undoably(&said, edits, undo);
            let rows = nodes.iter().map(|node| data.task_or_self(node)).collect();
            services.after_undo(Action::Inbox(InboxAction::Restore(rows)));
        }
    }
}

/// The edit that hides `item` when the user requests changes, or none if such a request does not
/// deal with that kind of item.
fn answered_by_request(item: Attention, now: Timestamp) -> Option<Edit> {
    use AttentionKind::{ChangedSinceReview, NeedsReview, TestsFailed, TurnFinished, UnseenWork};
    match item.kind {
        TurnFinished | UnseenWork | ChangedSinceReview | NeedsReview => Some(Edit::Dismiss(item)),
        // A dismissal would also accept the failure, and let the task be ready to merge.
        TestsFailed => {
            Some(Edit::Snooze(item, now.checked_add(SignedDuration::from_hours(365 * 24)).ok()?))
        }
        _ => None,
    }
}

fn mark(node: &Node, review: Review, data: &ViewData) -> Option<(Edit, Edit)> {
    let (owner, snapshot) = (data.owner_of(node)?, &data.snapshot);
    let undo = snapshot.annotate(&owner, snapshot.annotation(&owner)?.restore_review())?;
    Some((snapshot.annotate(&owner, Change::Review(review))?, undo))
}
