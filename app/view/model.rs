//! The window's whole state, and how it takes in what the workers post.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use repobs_core::*;

use super::alerts::Alerts;
use super::board::Board;
use super::drafts::Drafts;
use super::tasks::Tasks;
use super::tree::Tree;
use super::{Addition, Dialog, Effect, Node, Page, SaveState, Slot, TableId, ViewState};
use crate::platform::desktop::FirstWindow;
use crate::words;

const VIEW_SAVE_DELAY: Duration = Duration::from_secs(1);
const MESSAGE_TIME: Duration = Duration::from_secs(8);

pub struct Model {
    pub config: Config,
    pub snapshot: Arc<Snapshot>,
    pub state: ViewState,
    pub now: Timestamp,
    pub tree: Tree,
    pub page: Page,
    pub inspector: Page,
    pub board: Board,
    pub card: Option<SessionId>,
    pub totals: String,
    pub failing_sources: usize,
    pub tags_in_use: BTreeSet<String>,
    pub drafts: Drafts,
    pub new_tag: String,
    pub new_item: String,
    pub shows_completed: bool,
    pub dialog: Option<Dialog>,
    /// Said in the status bar until its time is up.
    pub message: Option<(String, Instant)>,
    /// Why the new tag or item was refused.
    pub refusal: Option<(Addition, String)>,
    pub is_note_focused: bool,
    pub is_narrow: bool,
    /// In a narrow window the inspector takes the centre's place on request.
    pub inspector_covers_centre: bool,
    pub effects: Vec<Effect>,
    pub(super) monitor: Monitor,
    pub(super) tasks: Tasks,
    pub(super) clock: Instant,
    /// Expansion while a filter is on, so that clearing it restores the user's own.
    pub(super) filter_toggled: BTreeSet<Node>,
    pub held_table: Option<TableId>,
    /// Where F8 last was in the queue, for when that item has been dealt with.
    pub(super) attention_place: usize,
    pub(super) is_closing: bool,
    /// A second window neither saves its layout nor raises alerts.
    first_window: Option<FirstWindow>,
    alerts: Alerts,
    was_focused: bool,
    saved_state: ViewState,
    view_save_due: Option<Instant>,
}

impl Model {
    pub fn start(config: Config, wake: Arc<dyn Fn() + Send + Sync>) -> Result<Self, Error> {
        let tasks = Tasks::new(wake.clone());
        let monitor = Monitor::start(config.clone(), move || wake())?;
        let first_window = FirstWindow::claim(config.data_dir());
        let state = ViewState::restore(monitor.saved_view());
        let mut model = Self {
            config,
            snapshot: Arc::default(),
            saved_state: state.clone(),
            state,
            now: Timestamp::now(),
            tree: Tree::default(),
            page: Page::default(),
            inspector: Page::default(),
            board: Board::default(),
            card: None,
            totals: String::new(),
            failing_sources: 0,
            tags_in_use: BTreeSet::new(),
            drafts: Drafts::default(),
            new_tag: String::new(),
            new_item: String::new(),
            shows_completed: false,
            dialog: None,
            message: None,
            refusal: None,
            is_note_focused: false,
            attention_place: 0,
            is_narrow: false,
            inspector_covers_centre: false,
            effects: Vec::new(),
            monitor,
            tasks,
            clock: Instant::now(),
            filter_toggled: BTreeSet::new(),
            held_table: None,
            is_closing: false,
            first_window,
            alerts: Alerts::default(),
            was_focused: true,
            view_save_due: None,
        };
        model.rebuild_tree();
        Ok(model)
    }

    pub fn health(&self) -> Health {
        self.monitor.health()
    }

    /// What the inspector shows: the selection, or on the board, its card.
    pub fn inspected(&self) -> Node {
        let card = self.card.clone().filter(|_| self.state.selection == Node::Board);
        card.map_or_else(|| self.state.selection.clone(), Node::Session)
    }

    pub fn inspected_session(&self) -> Option<&Arc<Session>> {
        let Node::Session(id) = self.inspected() else { return None };
        self.snapshot.session(&id)
    }

    /// Takes in what arrived since the last frame. Returns how long nothing else will be due.
    pub fn tick(&mut self, now: Timestamp, clock: Instant, is_focused: bool) -> Duration {
        let is_new_minute = now.as_second() / 60 != self.now.as_second() / 60;
        (self.now, self.clock) = (now, clock);
        while let Ok(receipt) = self.monitor.receipts().try_recv() {
            self.drafts.receive(receipt);
        }
        match self.monitor.updates().try_recv() {
            Ok(update) => self.adopt(update.snapshot),
            Err(error) if error.is_disconnected() => {
                self.say("The monitor stopped, so nothing here is live. Restart repobs.")
            }
            Err(_) if is_new_minute => self.rebuild_pages(),
            Err(_) => {}
        }
        let session = self
            .inspected_session()
            .map(|session| session.id.clone())
            .filter(|_| is_focused && self.is_note_focused);
        self.drafts.reconcile(&self.snapshot, session.as_ref().map(|id| (id, Slot::Note)), clock);
        while let Ok(finished) = self.tasks.finished.try_recv() {
            self.finish(finished);
        }
        self.drafts.flush(&mut self.monitor, (!self.is_closing).then_some(clock));
        if self.is_closing && !self.drafts.is_busy() {
            self.is_closing = false;
            match self.drafts.state() {
                SaveState::Failed(_) => {
                    self.dialog = Some(Dialog::Unsaved);
                    self.effects.push(Effect::Raise);
                }
                _ => self.effects.push(Effect::Close),
            }
        }
        if !std::mem::replace(&mut self.was_focused, is_focused) && is_focused {
            self.monitor.request(Request::Refresh);
        }
        self.announce(is_focused);
        if self.view_save_due.take_if(|due| *due <= clock).is_some() {
            self.save_view();
        }
        self.message.take_if(|(_, until)| *until <= clock);
        self.time_to_next_deadline()
    }

    fn time_to_next_deadline(&self) -> Duration {
        let next_minute = Duration::from_millis(
            60_000 - self.now.as_millisecond().rem_euclid(60_000).unsigned_abs(),
        );
        let deadlines = [
            self.drafts.next_due(),
            self.alerts.due(),
            self.view_save_due,
            self.message.as_ref().map(|(_, until)| *until),
        ];
        deadlines
            .into_iter()
            .flatten()
            .map(|at| at.saturating_duration_since(self.clock))
            .fold(next_minute, Duration::min)
    }

    /// Saves what is typed. Returns whether the window may close at once; if not, it closes itself.
    pub fn may_close(&mut self) -> bool {
        self.leave_session();
        self.is_closing = self.drafts.state() != SaveState::Saved;
        !self.is_closing
    }

    pub(super) fn say(&mut self, text: impl Into<String>) {
        self.message = Some((text.into(), self.clock + MESSAGE_TIME));
    }

    pub(super) fn note_view_change(&mut self) {
        self.view_save_due.get_or_insert(self.clock + VIEW_SAVE_DELAY);
    }

    pub(super) fn rebuild_tree(&mut self) {
        let was_shown = self.tree.row_of(&self.state.selection).is_some();
        self.tree = Tree::new(&self.snapshot, &self.state.filter);
        self.flatten();
        // A session that ends moves into a closed group, and the selection must not vanish with it.
        if was_shown
            && self.tree.row_of(&self.state.selection).is_none()
            && self.tree.keeps(&self.state.selection)
        {
            self.open_ancestors(&self.state.selection.clone());
        }
        self.rebuild_pages();
    }

    pub(super) fn flatten(&mut self) {
        self.tree.flatten(if self.state.filter.is_active() {
            &self.filter_toggled
        } else {
            &self.state.toggled
        });
    }

    pub(super) fn rebuild_pages(&mut self) {
        let mut page = self.page_for(&self.state.selection);
        let held = self.page.tables().find(|table| Some(table.id) == self.held_table);
        for table in page.tables() {
            table.sort_by(self.state.sorts.get(&table.id).copied());
            if let Some(held) =
                held.as_ref().filter(|held| held.id == table.id && held.sort == table.sort)
            {
                table.keep_order_of(held);
            }
        }
        self.page = page;
        self.board = Board::default();
        if self.state.selection == Node::Board {
            self.board = Board::new(&self.snapshot, &self.tree);
            if self.card.as_ref().is_some_and(|card| self.board.find(card).is_none())
                && !self.is_note_focused
            {
                self.leave_session();
                self.card = None;
            }
        }
        self.inspector = self.inspector_for(&self.inspected());
    }

    fn adopt(&mut self, snapshot: Arc<Snapshot>) {
        if snapshot.is_settled && self.first_window.is_some() {
            let blocking = snapshot.attention.iter().filter(|item| item.is_blocking);
            self.alerts.observe(
                blocking.map(|item| (item.subject.clone(), item.since)).collect(),
                self.clock,
            );
        }
        self.totals = words::totals(&snapshot);
        let failing = snapshot
            .repositories
            .iter()
            .filter(|repo| !crate::diagnostics::failures(repo).is_empty());
        self.failing_sources = failing.count()
            + snapshot.agents.iter().filter(|agent| !agent.errors.is_empty()).count();
        self.tags_in_use = snapshot
            .sessions
            .iter()
            .flat_map(|session| session.annotation.tags.iter().cloned())
            .collect();
        if !self.snapshot.is_settled {
            // The order in which the first results arrived is not worth keeping.
            self.page = Page::default();
        }
        self.snapshot = snapshot;
        self.rebuild_tree();
    }

    fn announce(&mut self, is_focused: bool) {
        let waiting = self.alerts.take(self.clock, is_focused);
        if waiting.is_empty() {
            return;
        }
        self.effects.push(Effect::FlashTaskbar);
        if self.snapshot.settings.notifications {
            let names: Vec<_> =
                waiting.iter().map(|subject| words::subject(&self.snapshot, subject).0).collect();
            self.tasks.notify(
                format!("{} waiting for you", counted(names.len(), "agent")),
                words::some_of(&names, 3),
            );
        }
    }

    fn save_view(&mut self) {
        if self.first_window.is_some()
            && self.state != self.saved_state
            && let Ok(json) = serde_json::to_string(&self.state)
        {
            self.saved_state = self.state.clone();
            self.monitor.edit(Edit::SaveView(json));
        }
    }
}

impl Drop for Model {
    /// However the window went away, what was typed is saved before the monitor stops.
    fn drop(&mut self) {
        self.leave_session();
        self.drafts.retry(&mut self.monitor, self.clock);
        self.drafts.flush(&mut self.monitor, None);
        while self.drafts.is_busy() {
            let Ok(receipt) = self.monitor.receipts().recv() else { break };
            self.drafts.receive(receipt);
            self.drafts.flush(&mut self.monitor, None);
        }
        let unsaved = self.drafts.unsaved_text();
        let rescue = self.config.data_dir().join(format!("unsaved-{}.txt", self.now.as_second()));
        if !unsaved.is_empty()
            && let Err(error) = std::fs::write(&rescue, unsaved)
        {
            log::error!("{}: {error}", rescue.display());
        }
        self.save_view();
    }
}
