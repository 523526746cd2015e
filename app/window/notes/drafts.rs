//! Text being typed, and edits on their way to disk. A snapshot never replaces unsaved text.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use repobs_core::*;

const SAVE_DELAY: Duration = Duration::from_millis(200);

/// A text field in the notes on a task, a session or a repository, which is saved as it is typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NoteField {
    Note,
    Alias,
    Item(ItemId),
}

impl NoteField {
    fn stored(self, annotation: &Annotation) -> &str {
        match self {
            Self::Note => &annotation.note,
            Self::Alias => annotation.alias.as_deref().unwrap_or_default(),
            Self::Item(id) => {
                annotation.checklist.iter().find(|item| item.id == id).map_or("", |item| &item.text)
            }
        }
    }
}

/// Whether the user's edits are all saved, still being saved, or have failed with an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SaveState {
    Saved,
    Saving,
    Failed(String),
}

/// The text typed in one field of some notes, and how far saving it has got.
struct Draft {
    /// The snapshot in which typing began. It identifies the notes' owner even after the branch is
    /// renamed or deleted.
    begun_in: Arc<Snapshot>,
    text: String,
    /// The stored text that the user started editing from.
    base: String,
    due: Option<Instant>,
    sent: Option<(Ticket, String)>,
    saved_in: Option<Revision>,
    error: Option<String>,
}

/// An edit that was sent to the store, which is kept so that it can be retried if it fails.
struct Sent {
    edit: Edit,
    /// The text of the tag or checklist item that the edit adds, if it adds one.
    addition: Option<String>,
}

/// The typed text and the edits that the store has not confirmed yet, including those that failed.
#[derive(Default)]
pub struct Drafts {
    drafts: BTreeMap<(Owner, NoteField), Draft>,
    sent: BTreeMap<Ticket, Sent>,
    failed: Vec<(Sent, String)>,
    /// The revision of the last edit that was sent and saved.
    saved_in: Revision,
}

impl Drafts {
    pub fn text<'a>(&'a self, owner: &Owner, stored: &'a Annotation, slot: NoteField) -> &'a str {
        let draft = self.drafts.get(&(owner.clone(), slot));
        draft.map_or_else(|| slot.stored(stored), |draft| &draft.text)
    }

    pub fn type_text(
        &mut self,
        snapshot: &Arc<Snapshot>,
        owner: &Owner,
        slot: NoteField,
        text: String,
        now: Instant,
    ) {
        let Some(stored) = snapshot.annotation(owner) else { return };
        let draft = self.drafts.entry((owner.clone(), slot)).or_insert_with(|| Draft {
            begun_in: snapshot.clone(),
            text: String::new(),
            base: slot.stored(stored).to_owned(),
            due: None,
            sent: None,
            saved_in: None,
            error: None,
        });
        // An item that is emptied in order to be retyped keeps its old text meanwhile.
        let is_blank_item = matches!(slot, NoteField::Item(_)) && text.trim().is_empty();
        draft.due = (!is_blank_item).then(|| draft.due.unwrap_or(now + SAVE_DELAY));
        draft.text = text;
        draft.saved_in = None;
    }

    pub fn forget(&mut self, is_gone: impl Fn(&Owner, NoteField) -> bool) {
        self.drafts.retain(|(id, slot), _| !is_gone(id, *slot));
    }

    pub fn send(&mut self, monitor: &mut Monitor, edit: Edit) -> Ticket {
        self.dispatch(monitor, Sent { edit, addition: None })
    }

    pub fn annotate(
        &mut self,
        monitor: &mut Monitor,
        snapshot: &Snapshot,
        owner: &Owner,
        change: Change,
    ) {
        let addition = match &change {
            Change::Tag(text) | Change::AddItem(text) => Some(text.clone()),
            _ => None,
        };
        if let Some(edit) = snapshot.annotate(owner, change) {
            self.dispatch(monitor, Sent { edit, addition });
        }
    }

    fn dispatch(&mut self, monitor: &mut Monitor, sent: Sent) -> Ticket {
        self.failed.retain(|(earlier, _)| !sent.edit.supersedes(&earlier.edit));
        let ticket = monitor.edit(sent.edit.clone());
        self.sent.insert(ticket, sent);
        ticket
    }

    /// Sends the drafts that are due by `now`, or all drafts if `now` is none. A draft is not sent
    /// again while its previous save is unanswered.
    pub fn flush(&mut self, monitor: &mut Monitor, now: Option<Instant>) {
        for ((owner, slot), draft) in &mut self.drafts {
            if draft.sent.is_some()
                || draft.due.take_if(|due| now.is_none_or(|now| *due <= now)).is_none()
            {
                continue;
            }
            let text = draft.text.clone();
            let change = match slot {
                NoteField::Note => Change::Note { text, replaces: Some(draft.base.clone()) },
                NoteField::Alias => Change::Alias(text),
                NoteField::Item(id) => Change::RenameItem(*id, text),
            };
            let edit = draft.begun_in.annotate(owner, change);
            draft.sent = edit.map(|edit| (monitor.edit(edit), draft.text.clone()));
        }
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.drafts
            .values()
            .filter(|draft| draft.sent.is_none())
            .filter_map(|draft| draft.due)
            .min()
    }

    pub fn receive(&mut self, Receipt { ticket, outcome, .. }: Receipt) {
        if let Some(sent) = self.sent.remove(&ticket) {
            let is_superseded = self.sent.values().any(|later| later.edit.supersedes(&sent.edit));
            match outcome {
                Ok(revision) => self.saved_in = revision,
                Err(_) if is_superseded => {}
                Err(error) => self.failed.push((sent, error.to_string())),
            }
            return;
        }
        for draft in self.drafts.values_mut() {
            let Some((_, text)) = draft.sent.take_if(|(own, _)| *own == ticket) else { continue };
            draft.error = outcome.as_ref().err().map(ToString::to_string);
            if let Ok(revision) = outcome {
                draft.saved_in = (draft.text == text).then_some(revision);
                draft.base = text;
            }
        }
    }

    /// Discards the drafts whose save the snapshot includes, so that the stored text is shown
    /// again. The note that is being typed in keeps its draft. If another writer changed that note,
    /// the draft is saved again, and the store keeps the other text beside it.
    pub fn reconcile(
        &mut self,
        snapshot: &Snapshot,
        typing_in: Option<(&Owner, NoteField)>,
        now: Instant,
    ) {
        self.drafts.retain(|(id, slot), draft| {
            let is_caught_up = draft.saved_in.is_some_and(|revision| revision <= snapshot.revision);
            let stored = snapshot.annotation(id).map(|annotation| slot.stored(annotation));
            // The store trims a one-line text, which must not eat the space just typed.
            let is_only_trimmed = *slot != NoteField::Note
                && stored != Some(&draft.text)
                && stored == Some(draft.text.trim());
            let is_held = typing_in == Some((id, *slot))
                && *slot == NoteField::Note
                && branch_of(snapshot, id) == branch_of(&draft.begun_in, id);
            if is_held && is_caught_up && stored != Some(&draft.text) {
                draft.due = Some(now);
                draft.saved_in = None;
            }
            !is_caught_up || is_only_trimmed || is_held
        });
    }

    /// Discards the drafts that have nothing to save as of `revision`, including items left blank.
    pub fn discard_saved(&mut self, revision: Revision) {
        self.drafts.retain(|_, draft| {
            draft.due.is_some()
                || draft.sent.is_some()
                || draft.error.is_some()
                || draft.saved_in > Some(revision)
        });
    }

    pub fn retry(&mut self, monitor: &mut Monitor, now: Instant) {
        for draft in self.drafts.values_mut() {
            draft.due = draft.error.take().map(|_| now).or(draft.due);
        }
        for (sent, _) in std::mem::take(&mut self.failed) {
            self.dispatch(monitor, sent);
        }
    }

    /// Retries the failed edits, sends all drafts, and waits for the store's answers. Returns the
    /// text that could not be saved.
    pub fn drain(&mut self, monitor: &mut Monitor) -> String {
        self.retry(monitor, Instant::now());
        self.flush(monitor, None);
        while self.is_busy() {
            let Ok(receipt) = monitor.receipts().recv() else { break };
            self.receive(receipt);
            self.flush(monitor, None);
        }
        self.unsaved_text()
    }

    pub fn discard_failed(&mut self) {
        self.drafts.retain(|_, draft| draft.error.is_none());
        self.failed.clear();
    }

    /// Whether data that was read at `revision` includes every edit that has been sent.
    pub fn are_all_in(&self, revision: Revision) -> bool {
        self.sent.is_empty() && self.failed.is_empty() && self.saved_in <= revision
    }

    pub fn is_busy(&self) -> bool {
        !self.sent.is_empty()
            || self.drafts.values().any(|draft| draft.due.is_some() || draft.sent.is_some())
    }

    pub fn state(&self) -> SaveState {
        let errors = self.drafts.values().filter_map(|draft| draft.error.as_ref());
        match errors.chain(self.failed.iter().map(|(_, error)| error)).next() {
            Some(error) => SaveState::Failed(error.clone()),
            None if self.is_busy() => SaveState::Saving,
            None => SaveState::Saved,
        }
    }

    /// Names each thing that could not be saved.
    pub fn unsaved_things(&self, name_of: impl Fn(Owner) -> String) -> Vec<String> {
        let on = |what: &str, owner: Owner| format!("{what} on “{}”", name_of(owner));
        let unsaved = self.drafts.iter().filter(|(_, draft)| draft.error.is_some());
        let typed = unsaved.map(|((owner, slot), _)| match slot {
            NoteField::Note => on("the note", owner.clone()),
            NoteField::Alias => on("the alias", owner.clone()),
            NoteField::Item(_) => on("a checklist item", owner.clone()),
        });
        let others = self.failed.iter().map(|(sent, _)| match &sent.edit {
            Edit::Annotate(target, _) if let Some(id) = target.session() => {
                on("a change", Owner::Session(id.clone()))
            }
            Edit::Set(_) => "a setting".into(),
            Edit::SaveComment(_, comment) => format!("a comment on {}", one_line(&comment.path)),
            _ => "a change".into(),
        });
        typed.chain(others).collect()
    }

    /// Everything typed that could not be saved, for the clipboard.
    pub fn unsaved_text(&self) -> String {
        let unsaved = self.drafts.values().filter(|draft| draft.error.is_some());
        let added = self.failed.iter().filter_map(|(sent, _)| match &sent.edit {
            Edit::AliasBranch(_, _, text) => Some(text.as_str()),
            Edit::SaveComment(_, comment) => Some(comment.text.as_str()),
            _ => sent.addition.as_deref(),
        });
        unsaved.map(|draft| draft.text.as_str()).chain(added).collect::<Vec<_>>().join("\n\n")
    }
}

/// The branch of the worktree that `owner` names. When a worktree checks out another branch, the
/// same `owner` refers to different notes.
fn branch_of<'a>(snapshot: &'a Snapshot, owner: &Owner) -> Option<&'a RefName> {
    let Owner::Task(task) = owner else { return None };
    snapshot.worktree(task.worktree()?)?.1.checkout.home_branch()
}
