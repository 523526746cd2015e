//! The viewer's state, and what each action does to it.

use std::collections::HashMap;
use std::sync::Arc;

use repobs_core::{Changes, CommentId, Subscription, TaskId};

use super::action::{Narrowing, ReviewAction, ReviewPreferences, Switch};
use super::comments::ShownComment;
use super::composer::Composer;
use super::cursor::Selection;
use super::rows::{RowKind, Side};
use super::scroll::{Position, Viewport};
use super::search::Search;
use super::section::Section;
use super::source::Source;
use crate::window::shell::action::Action;
use crate::window::shell::data::World;
use crate::window::shell::effect::Place;
use crate::window::shell::services::Link;
use crate::window::shell::view_state::Preference;

pub struct ReviewPane {
    pub task: TaskId,
    pub narrowing: Narrowing,
    pub preferences: ReviewPreferences,
    pub sections: Vec<Section>,
    /// The latest answer, which stays in view while another is awaited or has failed.
    pub changes: Option<Arc<Changes>>,
    pub is_reading: bool,
    pub failure: Option<String>,
    pub(super) source: Source,
    /// Files for whose lines the answer had no room, each asked for alone. The latest is last.
    pub(super) large_files: Vec<(String, Subscription<Arc<Changes>>)>,
    /// With the next answer the cursor goes to that file, or else to the first unseen hunk.
    pub(super) arrival: Option<Option<String>>,

    pub viewport: Viewport,
    pub(super) top: Position,
    /// How much of the top row is out of view.
    pub(super) scrolled_off: f32,
    /// In cells, where lines do not wrap.
    pub pan: f32,
    pub cursor: Position,
    /// Side by side, the one that is selected in and copied from.
    pub side: Side,
    pub(super) selection: Option<Selection>,
    pub search: Option<Search>,

    pub composer: Option<Composer>,
    /// Comments as they were typed, until an answer holds them.
    pub(super) written: Vec<ShownComment>,
    /// Feedback was asked for before the last comment was in an answer.
    pub(super) owes_feedback: bool,
    pub(super) comment_heights: HashMap<CommentId, f32>,
}

impl ReviewPane {
    pub fn new(task: TaskId, world: &World, link: &mut Link) -> Self {
        let (narrowing, preferences) = (Narrowing::All, world.state.review);
        Self {
            source: Source::ask(&task, &narrowing, preferences, link),
            task,
            narrowing,
            preferences,
            sections: Vec::new(),
            changes: None,
            is_reading: true,
            failure: None,
            large_files: Vec::new(),
            arrival: Some(None),
            viewport: Viewport::default(),
            top: Position::default(),
            scrolled_off: 0.0,
            pan: 0.0,
            cursor: Position::default(),
            side: Side::New,
            selection: None,
            search: None,
            composer: None,
            written: Vec::new(),
            owes_feedback: false,
            comment_heights: HashMap::new(),
        }
    }

    pub fn apply(&mut self, action: ReviewAction, world: &World, link: &mut Link) {
        use ReviewAction::*;
        match action {
            Narrow(narrowing) => self.narrow(narrowing, link),
            Toggle(switch) => self.toggle(switch, link),

            Resize(viewport) => {
                self.resize(viewport);
                self.arrive(link);
            }
            Measure(id, height) => self.measure(id, height),
            Scroll(down) => {
                self.scroll(down);
                self.keep_cursor_in_view();
            }
            ScrollTo(share) => {
                self.scroll_to(share);
                self.keep_cursor_in_view();
            }
            Pan(cells) => self.pan_by(cells),

            Point(position) => self.point(position),
            Step(step) => {
                self.selection = None;
                self.step(step);
            }
            ChooseSide(side) => self.side = side,
            NextHunk => self.next_hunk(),
            PreviousHunk => self.previous_hunk(),
            NextFile => self.go_to_file(self.cursor.file + 1),
            PreviousFile => {
                self.go_to_file(self.cursor.file.saturating_sub(usize::from(self.cursor.row == 0)));
            }
            NextUnseen => self.next_unseen(link),
            NextComment => self.next_comment(link),
            GoToFile(path) if self.is_reading || self.arrival.is_some() => {
                self.arrival = Some(Some(path))
            }
            GoToFile(path) => self.go_to_path(&path, link),

            ReadOn => self.read_on(link),
            ToggleHunkSeen => self.toggle_hunk_seen(link),
            ToggleFileSeen => self.toggle_file_seen(link),
            MarkUndone(fingerprint, hunk) => {
                let mut files = self.sections.iter().map(|section| section.file.as_ref());
                if let Some(file) =
                    files.position(|it| it.is_some_and(|it| it.fingerprint == fingerprint))
                {
                    self.return_to(file, hunk);
                }
            }

            Open | Comment if self.comment().is_some() => self.edit_comment(world, link),
            Open => self.open(),
            Reveal(end) => self.reveal(end),
            MoreContext => self.more_context(),
            WholeFile => self.whole_file(),

            Comment => self.start_comment(self.chosen_lines(), world, link),
            CommentOnFile => self.start_comment(None, world, link),
            TypeComment(text) => self.type_comment(text, link),
            TypeAhead(text) => {
                if let Some(composer) = &self.composer {
                    self.type_comment(composer.comment.stored.text.clone() + &text, link);
                }
            }
            FinishComment => {
                self.leave(link);
                link.then(Action::Focus(Place::Centre));
            }
            ToggleResolved => self.toggle_resolved(link),
            DeleteComment => self.delete_comment(world, link),
            CopyFeedback => self.copy_feedback(world, link),

            Find => self.open_find(link),
            TypeQuery(query) => self.search_for(query),
            NextMatch | PreviousMatch if self.search.is_none() => self.open_find(link),
            NextMatch => self.go_to_match(true),
            PreviousMatch => self.go_to_match(false),
            CloseFind => {
                self.search = None;
                link.then(Action::Focus(Place::Centre));
            }

            Select(position, side, byte, grain) => self.select(position, side, byte, grain),
            ExtendTo(position, byte) => self.extend_to(position, byte),
            ExtendBy(step) => self.extend_by(step),
            SelectFile => self.select_file(),
            Deselect => self.selection = None,
            Copy => self.copy(link),
            CopyPath => self.copy_path(link),
            OpenInEditor => self.open_in_editor(world, link),
        }
    }

    pub fn is_collision(&self) -> bool {
        matches!(self.narrowing, Narrowing::Collision(_))
    }

    fn narrow(&mut self, narrowing: Narrowing, link: &mut Link) {
        self.leave(link);
        self.narrowing = narrowing;
        self.rearrange(|pane| pane.sections.clear());
        self.search_again();
        (self.arrival, self.viewport.has_rows) = (Some(None), false);
        self.ask_again(link);
    }

    fn toggle(&mut self, switch: Switch, link: &mut Link) {
        self.rearrange(|pane| {
            *pane.preferences.value(switch) ^= true;
            if switch == Switch::Split {
                for section in &mut pane.sections {
                    section.prefers_split = pane.preferences.is_split;
                    section.forget_layout();
                }
            }
        });
        self.pan = 0.0;
        // Here the user expects the lines to make way.
        self.viewport.has_rows &= switch != Switch::FileList;
        if switch == Switch::Whitespace {
            self.arrival = (!self.has_unseen_in_view()).then_some(None);
            self.ask_again(link);
        }
        link.then(Action::Prefer(Preference::Review(self.preferences)));
    }

    fn resize(&mut self, viewport: Viewport) {
        if !self.viewport.has_rows {
            self.viewport = viewport;
            self.jump(self.top, -self.scrolled_off);
        } else {
            // The lines stay where they are on the screen when what is above the diff grows.
            let down = viewport.top - self.viewport.top;
            self.rearrange(|pane| pane.viewport = viewport);
            self.put(self.top, -self.scrolled_off - down);
        }
        self.keep_cursor_in_view();
    }

    pub(super) fn go_to_path(&mut self, path: &str, link: &mut Link) {
        match self.sections.iter().position(|it| it.path == path || it.file_path() == path) {
            Some(file) => self.go_to_file(file),
            None => link.say(format!("{path} has no change in this view")),
        }
    }

    fn open_find(&mut self, link: &mut Link) {
        let selected =
            self.chosen_text().filter(|text| self.has_selection() && !text.contains('\n'));
        match selected {
            Some(text) => self.search_for(text),
            None => _ = self.search.get_or_insert_default(),
        }
        link.then(Action::Focus(Place::Find));
    }

    fn copy(&self, link: &mut Link) {
        match self.chosen_text().or_else(|| Some(self.comment()?.stored.text.clone())) {
            Some(text) => link.copy(text),
            None => self.copy_path(link),
        }
    }

    fn copy_path(&self, link: &mut Link) {
        let Some(section) = self.section() else { return };
        link.copy(match self.chosen_lines().map(|lines| (lines.start() + 1, lines.end() + 1)) {
            Some((first, last)) if first < last => {
                format!("{}:{first}-{last}", section.file_path())
            }
            Some((line, _)) => format!("{}:{line}", section.file_path()),
            None => section.file_path().to_owned(),
        });
    }

    fn open_in_editor(&self, world: &World, link: &mut Link) {
        let (Some(section), Some(row)) = (self.section(), self.row(self.cursor)) else { return };
        let Some((_, worktree)) = self.task.worktree().and_then(|id| world.snapshot.worktree(id))
        else {
            return link.say("No worktree has this branch checked out");
        };
        if section.file.as_ref().is_some_and(|file| file.new_mode.is_none()) {
            return link.say(format!("{} was deleted", section.path));
        }
        let line = match row.kind {
            RowKind::Break { hidden, .. } => row.at + hidden,
            RowKind::File => section.hunks().first().map_or(0, |hunk| hunk.new.start as u32),
            _ => row.at,
        };
        let file = Some((section.file_path().into(), line + 1));
        link.then(Action::OpenInEditor(worktree.checkout.path.clone(), file));
    }
}
