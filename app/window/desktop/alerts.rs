//! Decides when to alert a user who is not looking at the window.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use repobs_core::{Attention, AttentionKind, Subject, counted};

use crate::window::shell::data::{ViewData, subject_of};
use crate::window::shell::node::Node;
use crate::words;

/// The delay before an alert, so that sessions which start waiting at about the same time share one
/// alert.
const ALERT_DELAY: Duration = Duration::from_secs(1);
const MIN_GAP: Duration = Duration::from_secs(15);

/// The subject of an attention item, usually a session, and the time since which it has waited for
/// the user.
type Wait = (Subject, Timestamp);

/// Tracks which waits are new, and when the next alert about them is due.
#[derive(Default)]
pub struct Alerts {
    /// The waits in the previous snapshot, by which new ones are recognised. It is none until
    /// start-up reading has finished, so that waits from before then raise no alert.
    known: Option<BTreeSet<Wait>>,
    unannounced: BTreeSet<Wait>,
    due: Option<Instant>,
    last_at: Option<Instant>,
}

impl Alerts {
    pub fn watch(&mut self, data: &ViewData, now: Instant) {
        let is_wanted = |item: &&Attention| {
            item.is_blocking || (data.state.alerts_on_finish && item.kind.is_finished_work())
        };
        let items = data.snapshot.attention.iter().filter(is_wanted);
        self.observe(items.map(|item| (item.subject.clone(), item.since)).collect(), now);
    }

    fn observe(&mut self, waits: BTreeSet<Wait>, now: Instant) {
        self.unannounced.retain(|wait| waits.contains(wait));
        if let Some(known) = &self.known {
            self.unannounced.extend(waits.difference(known).cloned());
        }
        let earliest = self.last_at.map_or(now, |last| last + MIN_GAP).max(now + ALERT_DELAY);
        self.due = (!self.unannounced.is_empty()).then(|| self.due.unwrap_or(earliest));
        self.known = Some(waits);
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    /// Takes the subjects whose alert is due. If the window has the focus they are discarded
    /// instead, because the user can already see them.
    pub fn take(&mut self, now: Instant, is_focused: bool) -> Vec<Subject> {
        if self.due.take_if(|due| is_focused || *due <= now).is_none() {
            return Vec::new();
        }
        self.last_at = if is_focused { self.last_at } else { Some(now) };
        std::mem::take(&mut self.unannounced)
            .into_iter()
            .filter(|_| !is_focused)
            .map(|(subject, _)| subject)
            .collect()
    }
}

/// A notification's title and body, and what a click on it opens.
pub fn notice(subjects: &[Subject], data: &ViewData) -> Option<(String, String, Node)> {
    let items = data.snapshot.attention.iter().filter(|item| subjects.contains(&item.subject));
    let (waiting, finished): (Vec<_>, Vec<_>) = items
        .filter(|item| item.is_blocking || item.kind.is_finished_work())
        .partition(|item| item.is_blocking);
    let (items, verb) =
        if waiting.is_empty() { (finished, "finished") } else { (waiting, "waiting for you") };
    let names: Vec<_> = items.iter().map(|item| data.name_of(&subject_of(item))).collect();
    if let [item] = items[..] {
        let node = subject_of(item);
        let task = data.task_of(&node);
        let repo = task.as_ref().and_then(|task| data.snapshot.repository(task.repo()));
        let place = [repo.map(|it| it.name.clone()), task.map(|it| data.name_of(&it.into()))];
        let title = format!("{}: {}", item.reason, names[0]);
        return Some((title, words::joined(place, " · "), data.task_or_self(&node)));
    }
    let title = if items.iter().any(|item| item.kind == AttentionKind::UnseenWork) {
        format!("{} ready to review", counted(names.len(), "task"))
    } else {
        format!("{} {verb}", counted(names.len(), "agent"))
    };
    Some((title, words::some_of(&names, 3), data.task_or_self(&subject_of(items.first()?))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(names: &[&str]) -> BTreeSet<Wait> {
        names
            .iter()
            .map(|name| {
                (Subject::Session(format!("claude:{name}").parse().unwrap()), Timestamp::UNIX_EPOCH)
            })
            .collect()
    }

    #[test]
    fn only_new_unseen_waits_are_announced_and_a_burst_is_one_alert() {
        let (mut alerts, start) = (Alerts::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        alerts.observe(waits(&["old"]), at(0));
        assert_eq!(alerts.take(at(9), false).len(), 0, "there at start-up");

        alerts.observe(waits(&["old", "a"]), at(10));
        alerts.observe(waits(&["old", "a", "b"]), at(10));
        assert_eq!([alerts.take(at(10), false).len(), alerts.take(at(11), false).len()], [0, 2]);

        alerts.observe(waits(&["c", "answered"]), at(12));
        alerts.observe(waits(&["c"]), at(13));
        assert_eq!([alerts.take(at(14), false).len(), alerts.take(at(26), false).len()], [0, 1]);

        alerts.observe(waits(&["seen"]), at(60));
        assert_eq!([alerts.take(at(60), true).len(), alerts.take(at(99), false).len()], [0, 0]);
    }
}
