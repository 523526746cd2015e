//! The window's whole state, and how it takes in what the workers post.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use repobs_core::{Config, Error, Health, Journal, Monitor, Request, Update};

use super::action::{Command, Effect, Tab};
use super::commands;
use super::data::ViewData;
use super::loader::Loader;
use super::navigation::History;
use super::node::Node;
use super::panes::SidePanes;
use super::repaint::{RepaintFilter, Visibility, Wake};
use super::services::Services;
use super::view_state::{TableId, ViewState, ViewStateSaver};
use crate::platform::desktop::Desktop;
use crate::platform::first_window::FirstWindow;
use crate::window::clean_up::script::RemovalCheck;
use crate::window::desktop::state::DesktopState;
use crate::window::dialogs::state::{BackgroundTasks, Dialog, Dialogs};
use crate::window::inbox::state::Inbox;
use crate::window::inspector::state::Inspector;
use crate::window::journal;
use crate::window::notes::drafts::{NoteField, SaveState};
use crate::window::notes::state::NotesEditor;
use crate::window::pages::centre::Centre;
use crate::window::palette::state::CommandPalette;
use crate::window::tree::build;

/// The whole state of the window, which drawing reads and actions change.
pub struct Model {
    pub data: ViewData,
    pub services: Services,
    pub inbox: Inbox,
    pub centre: Centre,
    pub inspector: Inspector,
    pub editor: NotesEditor,
    pub dialogs: Dialogs,
    pub palette: CommandPalette,
    pub desktop: DesktopState,
    pub width: Width,
    /// Whether the inspector is shown in place of the centre page, which the user can ask for in a
    /// narrow window.
    pub inspector_covers_centre: bool,
    /// Whether the user has opened the tree in a window too narrow to show it by default. It is
    /// none while the window is wide enough.
    pub(super) tree_if_narrow: Option<bool>,
    /// Whether the window is on Wayland, where it cannot stay on top or receive a dropped folder.
    pub is_on_wayland: bool,
    /// The query for the journal entries of a stand-up summary, which is copied when they arrive.
    pub(super) stand_up: Loader<(), Arc<Journal>>,
    pub held: Option<TableId>,
    pub history: History,
    /// Which side panes are shown during a review, when they may be hidden to widen a task's page.
    pub(super) review_panes: Option<SidePanes>,
    /// The nodes that were expanded or collapsed while a filter is on. They are kept apart, so that
    /// clearing the filter restores the tree as it was.
    pub(super) filter_toggled: BTreeSet<Node>,
    pub(super) removal: Option<RemovalCheck>,
    pub(super) memory: ViewStateSaver,
    pub(super) is_closing: bool,
    updates: RepaintFilter,
    was_focused: bool,
}

/// The layout that the window's width allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Compact mode, in which the window shows only the inbox.
    Compact,
    /// The window is too narrow to show the inspector beside the page.
    Narrow,
    Full,
}

/// Whether the window has the focus and whether it is minimised, which together tell if the user
/// can be looking at it.
#[derive(Clone, Copy)]
pub struct WindowFocus {
    pub is_focused: bool,
    pub is_minimised: bool,
}

impl WindowFocus {
    pub fn is_looking(self) -> bool {
        self.is_focused && !self.is_minimised
    }
}

impl Model {
    pub fn start(config: Config, wake: Wake, desktop: Desktop) -> Result<Self, Error> {
        let waker = wake.clone();
        let monitor = Monitor::start(config.clone(), move || waker())?;
        let updates = RepaintFilter::start(monitor.updates().clone(), wake.clone())
            .map_err(|error| Error::Refused(error.to_string()))?;
        let state = ViewState::restore(monitor.saved_view());
        let mut model = Self {
            memory: ViewStateSaver::new(FirstWindow::claim(config.data_dir()), state.clone()),
            data: ViewData::new(config, state),
            dialogs: Dialogs::new(BackgroundTasks::new(monitor.store(), wake.clone())),
            services: Services::new(monitor, wake),
            inbox: Inbox::default(),
            centre: Centre::default(),
            inspector: Inspector::default(),
            editor: NotesEditor::default(),
            palette: CommandPalette::default(),
            desktop: DesktopState::new(desktop),
            width: Width::Full,
            inspector_covers_centre: false,
            tree_if_narrow: None,
            is_on_wayland: false,
            stand_up: Loader::default(),
            held: None,
            history: History::default(),
            review_panes: None,
            filter_toggled: BTreeSet::new(),
            removal: None,
            is_closing: false,
            updates,
            was_focused: true,
        };
        model.rebuild();
        Ok(model)
    }

    pub fn health(&self) -> Health {
        self.services.monitor.health()
    }

    /// What the inspector shows: the selection, or the row or card that is picked on its page.
    pub fn inspected(&self) -> Option<Node> {
        match &self.centre {
            _ if self.shows_inbox() => self.inbox.current().map(|row| row.target.clone()),
            Centre::Activity(page) => page.inspected(),
            Centre::Board(board) => board.cursor.clone(),
            _ => Some(self.data.state.selection.clone()),
        }
    }

    /// The nodes that dismissing or setting a review state applies to.
    pub fn selected(&self) -> Vec<Node> {
        if self.shows_inbox() {
            self.inbox.selection()
        } else {
            self.inspected().into_iter().collect()
        }
    }

    /// Whether the inbox is shown. Compact mode shows it whatever is selected, for example when the
    /// system refuses to make the window larger.
    pub(super) fn shows_inbox(&self) -> bool {
        matches!(self.centre, Centre::Inbox) || self.width == Width::Compact
    }

    pub fn window_commands(&self) -> Vec<Command> {
        commands::of_window(&self.selected(), &self.data)
    }

    /// Receives what has arrived since the last frame, and does the work that is due. Returns the
    /// time until something is next due.
    pub fn tick(&mut self, now: Timestamp, clock: Instant, window_focus: WindowFocus) -> Duration {
        let is_focused = window_focus.is_looking();
        let is_new_minute = now.as_second() / 60 != self.data.now.as_second() / 60;
        self.data.now = now;
        self.services.clock = clock;
        self.updates.set_visibility(self.visibility(window_focus));
        while let Ok(receipt) = self.services.monitor.receipts().try_recv() {
            self.services.drafts.receive(receipt);
        }
        match self.updates.take() {
            Some(update) => self.apply_update(update),
            None if is_new_minute => self.refresh_panes(),
            None => {}
        }
        if self.updates.has_stopped() {
            self.services
                .show_message("The monitor stopped, so nothing here is live. Restart repobs.");
        }

        self.follow_journal(is_focused);
        let (data, services) = (&self.data, &mut self.services);
        let typing_in =
            self.editor.owner.as_ref().filter(|_| is_focused && self.editor.is_note_focused);
        services.drafts.reconcile(
            &data.snapshot,
            typing_in.map(|owner| (owner, NoteField::Note)),
            clock,
        );
        self.dialogs.receive(data, services);
        self.centre.receive(data, services);
        self.palette.receive(data, services);
        journal::state::copy_stand_up_once_read(&mut self.stand_up, data, services);
        self.removal.take_if(|check| check.finish(data, services));
        self.desktop.tick(is_focused, data, services);
        services.drafts.flush(&mut services.monitor, (!self.is_closing).then_some(clock));
        services.message.take_if(|message| message.until <= clock);
        if !std::mem::replace(&mut self.was_focused, is_focused) && is_focused {
            services.monitor.request(Request::Refresh);
        }
        if self.memory.due.is_some_and(|due| due <= clock) {
            self.memory.save(&data.state, &mut services.monitor);
        }
        self.follow_up();
        self.close_once_saved();
        self.time_to_next_deadline()
    }

    /// Saves what is typed, and returns whether the window may close at once. If not, the window
    /// either closes itself once saving is done, or hides in the tray.
    pub fn may_close(&mut self) -> bool {
        self.save_typing();
        self.is_closing = self.services.drafts.state() != SaveState::Saved;
        !self.is_closing && !self.desktop.tray.hides_on_close(&mut self.services)
    }

    /// Builds the tree anew, and then everything that is made from it.
    pub(super) fn rebuild(&mut self) {
        self.data.tree = build::build(&self.data);
        // A branch that gets a worktree becomes that task.
        self.data.state.selection = self.listed(self.data.state.selection.clone());
        self.flatten();
        self.refresh_panes();
    }

    /// Brings the inbox, the centre page and the inspector up to date with the tree and the time.
    pub(super) fn refresh_panes(&mut self) {
        // The order in which the first results arrive is not worth keeping.
        let is_held = self.held == Some(TableId::Inbox) && self.data.snapshot.is_settled;
        self.inbox.refresh(&self.data, is_held, self.width == Width::Compact);
        self.refresh_page();
    }

    pub(super) fn flatten(&mut self) {
        let ViewData { tree, state, .. } = &mut self.data;
        let toggled = if state.filter.is_active() { &self.filter_toggled } else { &state.toggled };
        tree.flatten(toggled, &state.selection);
    }

    pub(super) fn refresh_page(&mut self) {
        self.centre.refresh(&self.data, &mut self.services, self.held);
        self.inspect();
    }

    pub(super) fn inspect(&mut self) {
        let node = self.inspected();
        let owner = node.as_ref().and_then(|node| self.data.owner_of(node));
        self.editor.switch_to(owner, &self.data, &mut self.services);
        self.inspector = Inspector::new(node, self.centre.tabbed().is_none(), &self.data);
    }

    /// Returns `node` if the tree has an entry for it, and otherwise the node's task, if it has
    /// one.
    pub(super) fn listed(&self, node: Node) -> Node {
        if self.data.tree.entry(&node).is_some() { node } else { self.data.task_or_self(&node) }
    }

    /// Applies a new snapshot. The tree is patched if its shape stays the same, and rebuilt
    /// otherwise.
    fn apply_update(&mut self, Update { snapshot, diff }: Update) {
        let previous = self.data.snapshot.clone();
        let sessions_stayed = self.data.set_snapshot(snapshot, &diff);
        let mut tree = std::mem::take(&mut self.data.tree);
        if sessions_stayed && build::patch(&mut tree, &self.data, &previous, &diff) {
            debug_assert!(
                tree.entries == build::build(&self.data).entries,
                "the tree is out of date"
            );
            self.data.tree = tree;
            self.refresh_panes();
        } else {
            self.rebuild();
        }
        let notes = self.data.tree.tasks_and_notes().filter_map(|entry| entry.notes.as_ref());
        self.data.tags_in_use = notes.flat_map(|notes| notes.tags.iter().cloned()).collect();
        if self.data.snapshot.is_settled && self.memory.is_first_window() {
            self.desktop.observe(&self.data, self.inbox.count(), self.services.clock);
        }
    }

    fn follow_journal(&mut self, is_looking: bool) {
        let Centre::Activity(page) = &mut self.centre else { return };
        let (cursor, seen) = (page.cursor, self.data.state.journal_seen_until);
        self.data.state.journal_seen_until = page.receive(is_looking, &self.data, &self.services);
        if page.cursor != cursor {
            self.inspect();
        }
        if self.data.state.journal_seen_until != seen {
            self.memory.note_change(self.services.clock);
        }
    }

    fn visibility(&self, window_focus: WindowFocus) -> Visibility {
        let session = match &self.inspector.node {
            Some(Node::Session(id)) => Some(id.clone()),
            _ => None,
        };
        match &self.centre {
            _ if window_focus.is_minimised => Visibility::Minimised,
            _ if self.width == Width::Compact => Visibility::Rows,
            Centre::Task(page) if page.tab == Tab::Sessions => {
                Visibility::Details(page.task.worktree().cloned(), session)
            }
            _ => Visibility::Details(None, session),
        }
    }

    fn save_typing(&mut self) {
        self.centre.close_comment_editor(&mut self.services);
        self.editor.save(&self.data, &mut self.services);
    }

    fn close_once_saved(&mut self) {
        if self.is_closing && !self.services.drafts.is_busy() {
            self.is_closing = false;
            if let SaveState::Failed(_) = self.services.drafts.state() {
                self.dialogs.dialog = Some(Dialog::Unsaved);
                self.services.effects.push(Effect::Raise);
            } else {
                self.services.effects.push(Effect::Close);
            }
        }
    }

    fn time_to_next_deadline(&self) -> Duration {
        let into_minute = self.data.now.as_millisecond().rem_euclid(60_000).unsigned_abs();
        let deadlines = [
            self.services.drafts.next_due(),
            self.desktop.due(),
            self.memory.due,
            self.services.message.as_ref().map(|message| message.until),
        ];
        let waits = deadlines
            .into_iter()
            .flatten()
            .map(|at| at.saturating_duration_since(self.services.clock));
        waits.fold(Duration::from_millis(60_000 - into_minute), Duration::min)
    }
}

impl Drop for Model {
    /// Saves what was typed before the monitor stops, however the window was closed. Text that
    /// cannot be saved is written to a file in the data folder.
    fn drop(&mut self) {
        self.save_typing();
        let unsaved = self.services.drafts.drain(&mut self.services.monitor);
        let name = format!("unsaved-{}.txt", self.data.now.as_second());
        let rescue = self.data.config.data_dir().join(name);
        if !unsaved.is_empty()
            && let Err(error) = std::fs::write(&rescue, unsaved)
        {
            log::error!("{}: {error}", rescue.display());
        }
        self.memory.save(&self.data.state, &mut self.services.monitor);
    }
}
