//! The window's whole state, and how it takes in what the workers post.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use repobs_core::{Config, Error, Health, Monitor, Request};

use super::action::{Command, Dialog};
use super::commands;
use super::data::World;
use super::effect::Effect;
use super::navigation::History;
use super::node::Node;
use super::pane_actions::Tab;
use super::repaint::{Gaze, Relay, Wake};
use super::services::Link;
use super::sorting::TableId;
use super::view_memory::ViewMemory;
use super::view_state::ViewState;
use crate::platform::desktop::Desktop;
use crate::platform::first_window::FirstWindow;
use crate::window::clean_up::script::RemovalCheck;
use crate::window::desktop::state::Outside;
use crate::window::dialogs::background::Errands;
use crate::window::dialogs::forms::Forms;
use crate::window::inbox::state::Inbox;
use crate::window::inspector::state::Inspector;
use crate::window::notes::drafts::{SaveState, Slot};
use crate::window::notes::state::Editor;
use crate::window::pages::centre::Centre;
use crate::window::palette::state::Palette;
use crate::window::tree::build;
use crate::window::tree::rows::Tree;

pub struct Model {
    pub world: World,
    pub link: Link,
    pub inbox: Inbox,
    pub centre: Centre,
    pub inspector: Inspector,
    pub editor: Editor,
    pub forms: Forms,
    pub palette: Palette,
    pub outside: Outside,
    pub width: Width,
    /// In a narrow window the inspector takes the centre's place on request.
    pub inspector_covers_centre: bool,
    pub held: Option<TableId>,
    pub history: History,
    /// Expansion while a filter is on, so that clearing it restores the user's own.
    pub(super) filter_toggled: BTreeSet<Node>,
    pub(super) removal: Option<RemovalCheck>,
    pub(super) memory: ViewMemory,
    pub(super) is_closing: bool,
    relay: Relay,
    was_focused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// The inbox alone.
    Strip,
    /// The inspector gives way.
    Narrow,
    Full,
}

/// Whether the user can be looking at the window.
#[derive(Clone, Copy)]
pub struct Sight {
    pub is_focused: bool,
    pub is_minimised: bool,
}

impl Sight {
    pub fn is_looking(self) -> bool {
        self.is_focused && !self.is_minimised
    }
}

impl Model {
    pub fn start(config: Config, wake: Wake, desktop: Desktop) -> Result<Self, Error> {
        let waker = wake.clone();
        let monitor = Monitor::start(config.clone(), move || waker())?;
        let relay = Relay::start(monitor.updates().clone(), wake.clone())
            .map_err(|error| Error::Refused(error.to_string()))?;
        let state = ViewState::restore(monitor.saved_view());
        let mut model = Self {
            memory: ViewMemory::new(FirstWindow::claim(config.data_dir()), state.clone()),
            world: World::new(config, state),
            forms: Forms::new(Errands::new(monitor.store(), wake)),
            link: Link::new(monitor),
            inbox: Inbox::default(),
            centre: Centre::default(),
            inspector: Inspector::default(),
            editor: Editor::default(),
            palette: Palette::default(),
            outside: Outside::new(desktop),
            width: Width::Full,
            inspector_covers_centre: false,
            held: None,
            history: History::default(),
            filter_toggled: BTreeSet::new(),
            removal: None,
            is_closing: false,
            relay,
            was_focused: true,
        };
        model.rebuild();
        Ok(model)
    }

    pub fn health(&self) -> Health {
        self.link.monitor.health()
    }

    /// What the inspector shows: the selection, or the row or card that is picked on its page.
    pub fn inspected(&self) -> Option<Node> {
        match &self.centre {
            _ if self.shows_inbox() => self.inbox.current().map(|row| row.target.clone()),
            Centre::Activity(page) => page.inspected(),
            Centre::Board(board) => board.cursor.clone(),
            _ => Some(self.world.state.selection.clone()),
        }
    }

    /// What a dismissal or a mark is for.
    pub fn selected(&self) -> Vec<Node> {
        if self.shows_inbox() {
            self.inbox.selection()
        } else {
            self.inspected().into_iter().collect()
        }
    }

    /// A strip shows it whatever is selected, as when the system refuses to make the window larger.
    pub(super) fn shows_inbox(&self) -> bool {
        matches!(self.centre, Centre::Inbox) || self.width == Width::Strip
    }

    pub fn window_commands(&self) -> Vec<Command> {
        commands::of_window(&self.selected(), &self.world)
    }

    /// Takes in what arrived since the last frame. Returns how long nothing else will be due.
    pub fn tick(&mut self, now: Timestamp, clock: Instant, sight: Sight) -> Duration {
        let is_focused = sight.is_looking();
        let is_new_minute = now.as_second() / 60 != self.world.now.as_second() / 60;
        (self.world.now, self.link.clock) = (now, clock);
        self.relay.look(self.gaze(sight));
        while let Ok(receipt) = self.link.monitor.receipts().try_recv() {
            self.link.drafts.receive(receipt);
        }
        match self.relay.take() {
            Some(update) => self.adopt(update),
            None if is_new_minute => self.rebuild(),
            None => {}
        }
        if self.relay.has_stopped() {
            self.link.say("The monitor stopped, so nothing here is live. Restart repobs.");
        }

        self.follow_journal(is_focused);
        let (world, link) = (&self.world, &mut self.link);
        let typing_in =
            self.editor.owner.as_ref().filter(|_| is_focused && self.editor.is_note_focused);
        link.drafts.reconcile(&world.snapshot, typing_in.map(|owner| (owner, Slot::Note)), clock);
        self.forms.receive(world, link);
        self.centre.receive(world, link);
        self.palette.receive(world);
        self.removal.take_if(|check| check.finish(world, link));
        self.outside.tick(is_focused, world, link);
        link.drafts.flush(&mut link.monitor, (!self.is_closing).then_some(clock));
        link.message.take_if(|message| message.until <= clock);
        if !std::mem::replace(&mut self.was_focused, is_focused) && is_focused {
            link.monitor.request(Request::Refresh);
        }
        if self.memory.due.is_some_and(|due| due <= clock) {
            self.memory.save(&world.state, &mut link.monitor);
        }
        self.follow_up();
        self.close_once_saved();
        self.time_to_next_deadline()
    }

    /// Saves what is typed. Returns whether the window may close at once; if not, it closes itself,
    /// or goes to the tray.
    pub fn may_close(&mut self) -> bool {
        self.save_typing();
        self.is_closing = self.link.drafts.state() != SaveState::Saved;
        !self.is_closing && !self.outside.tray.takes_window(&mut self.link)
    }

    /// Everything that is made from the world.
    pub(super) fn rebuild(&mut self) {
        self.world.tree = Tree::new(build::build(&self.world), &self.world.state.filter);
        // A branch that gets a worktree becomes that task.
        self.world.state.selection = self.listed(self.world.state.selection.clone());
        self.flatten();
        // The order in which the first results arrive is not worth keeping.
        let is_held = self.held == Some(TableId::Inbox) && self.world.snapshot.is_settled;
        self.inbox.refresh(&self.world, is_held, self.width == Width::Strip);
        self.refresh_page();
    }

    pub(super) fn flatten(&mut self) {
        let World { tree, state, .. } = &mut self.world;
        let toggled = if state.filter.is_active() { &self.filter_toggled } else { &state.toggled };
        tree.flatten(toggled, &state.selection);
    }

    pub(super) fn refresh_page(&mut self) {
        self.centre.refresh(&self.world, &mut self.link, self.held);
        self.inspect();
    }

    pub(super) fn inspect(&mut self) {
        let node = self.inspected();
        let owner = node.as_ref().and_then(|node| self.world.owner_of(node));
        self.editor.turn_to(owner, &self.world, &mut self.link);
        self.inspector = Inspector::new(node, self.centre.tabbed().is_none(), &self.world);
    }

    /// The node that the tree lists in its place.
    pub(super) fn listed(&self, node: Node) -> Node {
        if self.world.tree.entry(&node).is_some() { node } else { self.world.home_of(&node) }
    }

    fn adopt(&mut self, update: repobs_core::Update) {
        self.world.adopt(update);
        self.rebuild();
        let notes = self.world.tree.entries.iter().filter_map(|entry| entry.notes.as_ref());
        self.world.tags_in_use = notes.flat_map(|notes| notes.tags.iter().cloned()).collect();
        if self.world.snapshot.is_settled && self.memory.is_first_window() {
            self.outside.observe(&self.world, self.inbox.count(), self.link.clock);
        }
    }

    fn follow_journal(&mut self, is_looking: bool) {
        let Centre::Activity(page) = &mut self.centre else { return };
        let (cursor, seen) = (page.cursor, self.world.state.journal_seen_until);
        self.world.state.journal_seen_until = page.receive(is_looking, &self.world, &self.link);
        if page.cursor != cursor {
            self.inspect();
        }
        if self.world.state.journal_seen_until != seen {
            self.memory.note_change(self.link.clock);
        }
    }

    fn gaze(&self, sight: Sight) -> Gaze {
        let session = match &self.inspector.node {
            Some(Node::Session(id)) => Some(id.clone()),
            _ => None,
        };
        match &self.centre {
            _ if sight.is_minimised => Gaze::Away,
            _ if self.width == Width::Strip => Gaze::Rows,
            Centre::Task(page) if page.tab == Tab::Sessions => {
                Gaze::Details(page.task.worktree().cloned(), session)
            }
            _ => Gaze::Details(None, session),
        }
    }

    fn save_typing(&mut self) {
        self.centre.leave(&mut self.link);
        self.editor.save(&self.world, &mut self.link);
    }

    fn close_once_saved(&mut self) {
        if self.is_closing && !self.link.drafts.is_busy() {
            self.is_closing = false;
            if let SaveState::Failed(_) = self.link.drafts.state() {
                self.forms.dialog = Some(Dialog::Unsaved);
                self.link.effects.push(Effect::Raise);
            } else {
                self.link.effects.push(Effect::Close);
            }
        }
    }

    fn time_to_next_deadline(&self) -> Duration {
        let into_minute = self.world.now.as_millisecond().rem_euclid(60_000).unsigned_abs();
        let deadlines = [
            self.link.drafts.next_due(),
            self.outside.due(),
            self.memory.due,
            self.link.message.as_ref().map(|message| message.until),
        ];
        let waits =
            deadlines.into_iter().flatten().map(|at| at.saturating_duration_since(self.link.clock));
        waits.fold(Duration::from_millis(60_000 - into_minute), Duration::min)
    }
}

impl Drop for Model {
    /// However the window went away, what was typed is saved before the monitor stops.
    fn drop(&mut self) {
        self.save_typing();
        let unsaved = self.link.drafts.drain(&mut self.link.monitor);
        let name = format!("unsaved-{}.txt", self.world.now.as_second());
        let rescue = self.world.config.data_dir().join(name);
        if !unsaved.is_empty()
            && let Err(error) = std::fs::write(&rescue, unsaved)
        {
            log::error!("{}: {error}", rescue.display());
        }
        self.memory.save(&self.world.state, &mut self.link.monitor);
    }
}
