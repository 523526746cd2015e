//! The state of the Sessions tab: a task's timeline, and the selected session's status and turns.

use std::collections::BTreeSet;
use std::sync::Arc;

use repobs_core::{
    Changes, ChangesRequest, Excerpts, Query, Scope, Session, SessionId, Story, TaskId, WorktreeId,
};

use super::status::SessionStatus;
use super::timeline;
use super::timeline::{Axis, Lane};
use super::turns::{Listing, RowKey, Stories, TurnKey, Turns};
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::ViewData;
use crate::window::shell::loader::Loader;
use crate::window::shell::node::Node;
use crate::window::shell::services::Services;

/// How many sessions are shown at first. Showing a session means reading its logs, so older ones
/// are shown only on request.
const SHOWN_AT_FIRST: usize = 6;
const SHOWN_PER_REQUEST: usize = 20;

/// Something that the user asks of the Sessions tab.
#[derive(Clone, Debug, PartialEq)]
pub enum SessionsAction {
    ShowEarlier,
    MoveTo(RowKey),
    /// Selects the turn's session, and goes to the turn in the list.
    RevealTurn(TurnKey),
    ShowAllFiles(TurnKey),
}

impl From<SessionsAction> for Action {
    fn from(action: SessionsAction) -> Self {
        Self::Sessions(action)
    }
}

/// The state of the Sessions tab: the timeline, and the selected session's status and turns.
#[derive(Default)]
pub struct SessionsPane {
    pub lanes: Vec<Lane>,
    pub axis: Axis,
    /// The number of older sessions that the timeline does not show yet.
    pub earlier: usize,
    pub present: Option<SessionStatus>,
    pub turns: Turns,

    /// Counts the jumps from the timeline to a turn, so that each jump scrolls the list exactly
    /// once.
    pub jumps: u64,
    /// The task's sessions, newest first.
    sessions: Vec<Arc<Session>>,
    selected: Option<SessionId>,
    shown_on_request: usize,
    cursor: Option<RowKey>,
    unfolded: BTreeSet<TurnKey>,
    /// The turns of the sessions that have a lane.
    story_loader: Loader<Vec<SessionId>, Vec<Arc<Story>>>,
    /// The latest answer of `story_loader`, by session.
    stories: Stories,
    /// The query for prompts and replies from the selected session's log, which runs only if the
    /// user has turned on showing them.
    excerpts: Loader<SessionId, Excerpts>,
    /// The query for the changes in the selected session's worktree, which show how much of each
    /// turn's work remains.
    changes: Loader<WorktreeId, Arc<Changes>>,
}

impl SessionsPane {
    /// Replaces the pane's sessions with `sessions`, which are newest first. If none is selected or
    /// already shown, it shows the one that most needs the user.
    pub fn refresh(
        &mut self,
        sessions: &[Arc<Session>],
        selected: Option<&SessionId>,
        data: &ViewData,
        services: &mut Services,
    ) {
        let open = sessions.iter().filter(|session| session.is_current());
        let lead = open.min_by_key(|session| session.state.kind).or(sessions.first());
        // The shown session stays, so that the pane does not switch when another session changes
        // state.
        let wanted = selected.or(self.selected.as_ref());
        let shown = sessions.iter().find(|session| Some(&session.id) == wanted).or(lead);
        self.selected = shown.map(|session| session.id.clone());
        self.sessions = sessions.to_vec();
        self.rebuild(data, services);
    }

    pub fn receive(&mut self, data: &ViewData, services: &mut Services) {
        let has_stories = self.story_loader.receive().is_some();
        if has_stories && let Some(stories) = self.story_loader.answer() {
            self.stories =
                stories.iter().map(|story| (story.session.clone(), story.clone())).collect();
        }
        if self.excerpts.receive().is_some() | self.changes.receive().is_some() | has_stories {
            self.rebuild(data, services);
        }
    }

    /// The message to show if the sessions' logs could not be read.
    pub fn failure(&self) -> Option<String> {
        self.story_loader.failure().map(|error| format!("The logs could not be read: {error}"))
    }

    pub fn apply(&mut self, action: SessionsAction, data: &ViewData, services: &mut Services) {
        match action {
            SessionsAction::ShowEarlier => self.shown_on_request += SHOWN_PER_REQUEST,
            SessionsAction::MoveTo(row) => self.cursor = Some(row),
            SessionsAction::RevealTurn(turn) => {
                services.then(Action::Select(Node::Session(turn.session.clone())));
                self.selected = Some(turn.session.clone());
                self.cursor = Some(RowKey::Turn(turn));
                self.jumps += 1;
            }
            SessionsAction::ShowAllFiles(turn) => _ = self.unfolded.insert(turn),
        }
        self.rebuild(data, services);
    }

    pub fn show_earlier(&self) -> Option<Command> {
        let count = repobs_core::counted(self.earlier.min(SHOWN_PER_REQUEST), "earlier session");
        (self.earlier > 0)
            .then(|| Command::new(format!("Show {count}"), SessionsAction::ShowEarlier.into()))
    }

    fn rebuild(&mut self, data: &ViewData, services: &mut Services) {
        let shown = self.shown();
        self.earlier = self.sessions.len() - shown.len();
        self.ask(&shown, data, services);

        let threads = timeline::threads(&shown, &self.stories);
        let selected = shown.iter().find(|session| Some(&session.id) == self.selected.as_ref());
        let is_selected =
            |thread: &&Vec<Arc<Session>>| selected.is_some_and(|it| thread.contains(it));
        let (lanes, axis) =
            timeline::lay_out(&threads, self.selected.as_ref(), &self.stories, data.now);
        self.lanes = lanes;
        self.axis = axis;
        self.present =
            selected.map(|session| SessionStatus::new(session, self.excerpts.result(), data));
        let place = selected.and_then(|session| data.snapshot.worktree(session.worktree.as_ref()?));
        if let Some((_, worktree)) = place {
            let query = |id: &WorktreeId| {
                let request = ChangesRequest::new(TaskId::Worktree(id.clone()), Scope::All);
                Query::changes(request.without_lines().with_authors())
            };
            self.changes.ask(worktree.checkout.id.clone(), query, services);
        }
        let listing = Listing {
            changes: self.changes.answer().filter(|_| !self.changes.is_loading()).map(|it| &**it),
            thread: threads.iter().find(is_selected).map_or(&[], Vec::as_slice),
            stories: &self.stories,
            unfolded: &self.unfolded,
            checkout: place.map(|(_, worktree)| &worktree.checkout),
            now: data.now,
        };
        self.turns = listing.turns(self.cursor.as_ref());
    }

    /// The sessions to show: the newest few, any that is open or selected, and the earlier sessions
    /// that those continue.
    fn shown(&self) -> Vec<Arc<Session>> {
        let (mut shown, mut continued) = (Vec::new(), BTreeSet::new());
        for (place, session) in self.sessions.iter().enumerate() {
            if place < SHOWN_AT_FIRST + self.shown_on_request
                || session.is_current()
                || self.selected.as_ref() == Some(&session.id)
                || continued.contains(&session.id)
            {
                continued
                    .extend(self.stories.get(&session.id).and_then(|own| own.continues.as_ref()));
                shown.push(session.clone());
            }
        }
        shown
    }

    #[expect(clippy::disallowed_methods, reason = "the Sessions tab shows excerpts")]
    fn ask(&mut self, shown: &[Arc<Session>], data: &ViewData, services: &mut Services) {
        let ids: Vec<_> = shown.iter().map(|session| session.id.clone()).collect();
        self.story_loader.ask(ids, |ids| Query::story(ids.clone()), services);
        let quoted = self.selected.as_ref().filter(|_| data.snapshot.settings.excerpts);
        if self.excerpts.key() != quoted {
            // One session's text must never be shown under another's name, so no answer is kept.
            self.excerpts = match quoted {
                Some(id) => Loader::new(id.clone(), Query::excerpts(id.clone(), None), services),
                None => Loader::default(),
            };
        }
    }
}
