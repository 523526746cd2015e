//! The viewer's state, and what each action does to it.

use std::collections::HashMap;
use std::sync::Arc;

use repobs_core::{
    AuthorFilter, ChangeTotals, ChangedFile, Changes, ChangesRequest, CommentId, ComparedFile,
    FileDiff, FlagKind, OrderedFile, PlacedComment, Query, Review, Seen, TaskCommit, TaskId,
    counted, one_line,
};

use super::action::{DiffAction, DiffPreferences, DiffScope, Place, Switch};
use super::comments::{CommentEditor, Feedback, ShownComment};
use super::cursor::Selection;
use super::file_list::{FileList, folder_of};
use super::flags::VisitedFlag;
use super::jumps::{JumpHistory, Target};
use super::line_map::LineMapper;
use super::rows::{RowKind, Side};
use super::scroll::{Position, Viewport};
use super::search::Search;
use super::section::{FileSection, FileSeen, PendingMarks};
use super::uses::UsesPanel;
use crate::window::inbox::triage::Triage;
use crate::window::sessions::prompt::TurnPrompt;
use crate::window::shell::action::{Action, FocusTarget};
use crate::window::shell::data::ViewData;
use crate::window::shell::loader::{Loader, Received};
use crate::window::shell::services::Services;
use crate::window::shell::view_state::Preference;

/// The most files that have a query of their own at one time. Images and files with very many lines
/// are read that way.
const MAX_LARGE_FILES: usize = 8;

/// Where the cursor goes once the rows can be drawn.
pub(super) enum Jump {
    FirstUnseen,
    File(String),
    Flag(FlagKind),
    Comment(CommentId),
    Place(Place),
    Target(Target),
}

/// The state of the diff viewer for one task: its queries, files, scroll position and cursor.
pub struct DiffPane {
    pub task: TaskId,
    pub scope: DiffScope,
    /// Whether the scope is still undecided. The first answer decides whether the task opens in the
    /// "Since I looked" scope.
    is_scope_undecided: bool,
    pub preferences: DiffPreferences,
    pub sections: Vec<FileSection>,
    /// The changed files. This query runs while the viewer is shown, unless it shows two tasks.
    pub(super) changes: Loader<(), Arc<Changes>>,
    /// The conflicts with another task, or the differences from it, while those are shown.
    compared: Loader<(), Arc<Vec<ComparedFile>>>,
    /// The file that the user opened although it has no change in this view, by its path.
    pub(super) opened: Loader<String, Arc<ComparedFile>>,
    /// Images, and files whose lines did not fit into the main answer, each asked for alone by its
    /// path. The most recently asked for is last.
    large_files: Vec<Loader<String, Arc<Changes>>>,
    pub(super) line_mapper: LineMapper,
    pub file_list: FileList,
    pub uses: Option<UsesPanel>,
    pub jumps: JumpHistory,
    pub(super) pending_jump: Option<Jump>,
    pub(super) visited_flag: Option<VisitedFlag>,
    /// The start of the shown turn's prompt, if the user has turned on showing prompts.
    pub prompt: TurnPrompt,

    pub viewport: Viewport,
    pub(super) top: Position,
    /// The height of the part of the top row that has scrolled out of view.
    pub(super) scrolled_off: f32,
    /// How far the view is scrolled sideways, in character widths. It is zero while lines wrap.
    pub pan: f32,
    pub cursor: Position,
    /// The side on which text is selected and copied, when the diff is side by side.
    pub side: Side,
    pub(super) selection: Option<Selection>,
    pub search: Option<Search>,

    pub editor: Option<CommentEditor>,
    /// Comments that were just typed, which are shown from here until a query answer includes them.
    pub(super) written: Vec<ShownComment>,
    /// A request to copy the feedback, which waits until a query answer includes the latest
    /// comment.
    pub(super) pending_feedback: Option<Feedback>,
    pub(super) comment_heights: HashMap<CommentId, f32>,
}

impl DiffPane {
    pub fn new(task: TaskId, data: &ViewData, services: &mut Services) -> Self {
        let repo = data.snapshot.repository(task.repo());
        let totals = repo.zip(task.worktree()).and_then(|(repo, id)| repo.changes(id));
        let may_be_second_round = totals.is_none_or(|totals| totals.marked_files > 0);
        let mut pane = Self {
            task,
            scope: if may_be_second_round { DiffScope::SinceSeen } else { DiffScope::All },
            is_scope_undecided: may_be_second_round,
            preferences: data.state.review,
            sections: Vec::new(),
            changes: Loader::default(),
            compared: Loader::default(),
            line_mapper: LineMapper::new(services.wake.clone()),
            large_files: Vec::new(),
            opened: Loader::default(),
            file_list: FileList::default(),
            uses: None,
            jumps: JumpHistory::default(),
            pending_jump: Some(Jump::FirstUnseen),
            visited_flag: None,
            prompt: TurnPrompt::default(),
            viewport: Viewport::default(),
            top: Position::default(),
            scrolled_off: 0.0,
            pan: 0.0,
            cursor: Position::default(),
            side: Side::New,
            selection: None,
            search: None,
            editor: None,
            written: Vec::new(),
            pending_feedback: None,
            comment_heights: HashMap::new(),
        };
        pane.ask_again(services);
        pane
    }

    /// Whether the first answer for the present scope has yet to arrive.
    pub fn is_reading(&self) -> bool {
        self.changes.is_loading() || self.compared.is_loading()
    }

    /// Why the changes could not be read. The previous answer stays in view meanwhile.
    pub fn failure(&self) -> Option<&str> {
        self.changes.failure().or(self.compared.failure())
    }

    pub fn apply(&mut self, action: DiffAction, data: &ViewData, services: &mut Services) {
        use DiffAction::*;
        match action {
            SetScope(scope) => self.set_scope(scope, services),
            Toggle(switch) => self.toggle(switch, services),
            ToggleLastTurn if self.task.worktree().is_none() => {
                services.show_message("Only a worktree has turns")
            }
            ToggleSinceSeen if self.scope == DiffScope::SinceSeen => {
                self.set_scope(DiffScope::All, services)
            }
            ToggleSinceSeen => self.set_scope(DiffScope::SinceSeen, services),
            ToggleLastTurn => {
                let last_turn = DiffScope::Authored(AuthorFilter::LastTurn);
                self.set_scope(
                    if self.scope == last_turn { DiffScope::All } else { last_turn },
                    services,
                );
            }

            Resize(viewport) => {
                self.resize(viewport);
                self.jump_if_ready(services);
            }
            Measure(id, height) => self.measure(id, height),
            MeasureProse(position, height) => self.measure_prose(position, height),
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
            Movement(step) => {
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
            NextUnseen => self.next_unseen(services),
            NextComment => self.next_comment(services),
            NextFlag => self.next_flag(services),
            GoToFlag(kind) => self.go_to_flag(kind, services),
            GoToComment(id) => {
                if self.position_of_comment(id).is_none() && self.scope != DiffScope::All {
                    self.set_scope(DiffScope::All, services);
                }
                self.pending_jump = Some(Jump::Comment(id));
                self.jump_if_ready(services);
            }
            Return(place) => {
                self.set_scope(place.scope.clone(), services);
                self.pending_jump = Some(Jump::Place(place));
            }
            JumpTo(target) => self.jump_to(target, services),
            Travel(direction) => {
                self.travel(direction, services);
                services.then(Action::Focus(FocusTarget::Centre));
            }
            FollowFold => self.follow_fold(services),
            Uses(action) => self.apply_to_uses(action, services),
            Files(action) => self.apply_to_file_list(action, services),
            GoToFile(path) if self.is_reading() || self.pending_jump.is_some() => {
                self.pending_jump = Some(Jump::File(path))
            }
            GoToFile(path) => self.go_to_path(&path, services),

            ReadOn => self.read_on(services),
            ToggleHunkSeen => self.toggle_hunk_seen(services),
            ToggleFileSeen => self.toggle_file_seen(services),
            MarkUndone(fingerprints, hunk) => {
                let files = self.sections.iter().enumerate();
                let files = files.filter_map(|(at, it)| Some((it.file.as_ref()?.fingerprint, at)));
                let mut files: Vec<_> =
                    files.filter(|(own, _)| fingerprints.contains(own)).collect();
                files.sort_by_key(|(own, _)| Some(own) != fingerprints.first());
                self.return_to(&files.into_iter().map(|(_, at)| at).collect::<Vec<_>>(), hunk);
            }

            Open | Comment if self.comment().is_some() => self.edit_comment(data, services),
            Open => self.open(),
            Reveal(end) => self.reveal(end),
            MoreContext => self.more_context(),
            WholeFile => self.whole_file(),
            ToggleSource => self.toggle_source(),

            Comment => self.start_comment(self.commented_lines(), data, services),
            CommentOnFile => self.start_comment(None, data, services),
            TypeComment(text) => self.type_comment(text, services),
            TypeAhead(text) => {
                if let Some(editor) = &self.editor {
                    self.type_comment(editor.comment.stored.text.clone() + &text, services);
                }
            }
            FinishComment => {
                self.close_comment_editor(services);
                services.then(Action::Focus(FocusTarget::Centre));
            }
            ToggleResolved => self.toggle_resolved(services),
            DeleteComment => self.delete_comment(data, services),
            CopyFeedback => self.copy_feedback(Feedback::Copy, data, services),
            RequestChanges => self.copy_feedback(Feedback::Request, data, services),
            Approve => {
                let task = vec![self.task.clone().into()];
                services.then(Action::Triage(task, Triage::Mark(Review::Reviewed)));
            }

            Find => self.open_find(services),
            TypeQuery(query) => self.search_for(query),
            NextMatch | PreviousMatch if self.search.is_none() => self.open_find(services),
            NextMatch => self.go_to_match(true),
            PreviousMatch => self.go_to_match(false),
            CloseFind => {
                self.search = None;
                services.then(Action::Focus(FocusTarget::Centre));
            }

            Select(position, side, byte, unit) => self.select(position, side, byte, unit),
            ExtendTo(position, byte) => self.extend_to(position, byte),
            ExtendBy(step) => self.extend_by(step),
            SelectFile => self.select_file(),
            Deselect => self.selection = None,
            Copy => self.copy(services),
            CopyPath => self.copy_path(services),
            OpenInEditor => self.open_in_editor(data, services),
        }
    }

    /// Where the cursor is, if there is any file.
    pub fn place(&self) -> Option<Place> {
        let (section, row) = (self.section()?, self.row(self.cursor)?);
        let shown = self.line_at(self.cursor).map(|line| (line.side, line.index));
        Some(Place {
            scope: self.scope.clone(),
            path: section.path.clone(),
            line: row.at,
            shown: shown
                .or_else(|| section.lines_behind(row).map(|(side, lines)| (side, lines.start))),
            top: self.placed(self.cursor).map_or(0.0, |row| row.top),
            is_opened: section.is_opened,
        })
    }

    /// Whether the viewer compares two tasks. Nothing can be marked or commented on then.
    pub fn is_between_tasks(&self) -> bool {
        matches!(self.scope, DiffScope::Conflicts(_) | DiffScope::Comparison(_))
    }

    pub fn shows_conflicts(&self) -> bool {
        matches!(self.scope, DiffScope::Conflicts(_))
    }

    pub(super) fn set_scope(&mut self, scope: DiffScope, services: &mut Services) {
        self.close_comment_editor(services);
        self.scope = scope;
        self.is_scope_undecided = false;
        self.opened = Loader::default();
        self.rearrange(|pane| pane.sections.clear());
        self.search_again();
        self.pending_jump = Some(Jump::FirstUnseen);
        self.viewport.has_rows = false;
        self.ask_again(services);
    }

    pub(super) fn toggle(&mut self, switch: Switch, services: &mut Services) {
        self.rearrange(|pane| {
            *pane.preferences.value(switch) ^= true;
            if matches!(switch, Switch::Split | Switch::Folding | Switch::Markdown) {
                for section in &mut pane.sections {
                    section.preferences = pane.preferences;
                    section.folds.shows_source.take_if(|_| switch == Switch::Markdown);
                    section.forget_layout();
                }
            }
        });
        self.pan = 0.0;
        // When the file list is toggled the user expects the lines to move, so they are not held
        // still.
        self.viewport.has_rows &= switch != Switch::FileList;
        if switch == Switch::Whitespace {
            self.pending_jump = (!self.has_unseen_in_scope()).then_some(Jump::FirstUnseen);
            self.ask_again(services);
        }
        services.then(Action::Prefer(Preference::Diff(self.preferences)));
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

    pub(super) fn go_to_path(&mut self, path: &str, services: &mut Services) {
        match self.sections.iter().position(|it| it.path == path || it.file_path() == path) {
            Some(file) => self.go_to_file(file),
            None => services.show_message(format!("{path} has no change in this view")),
        }
    }

    fn open_find(&mut self, services: &mut Services) {
        let selected =
            self.chosen_text().filter(|text| self.has_selection() && !text.contains('\n'));
        match selected {
            Some(text) => self.search_for(text),
            None => _ = self.search.get_or_insert_default(),
        }
        services.then(Action::Focus(FocusTarget::Find));
    }

    fn copy(&self, services: &mut Services) {
        match self.chosen_text().or_else(|| Some(self.comment()?.stored.text.clone())) {
            Some(text) => services.copy(text),
            None => self.copy_path(services),
        }
    }

    fn copy_path(&self, services: &mut Services) {
        let Some(section) = self.section() else { return };
        services.copy(
            match self.chosen_lines().map(|lines| (lines.start() + 1, lines.end() + 1)) {
                Some((first, last)) if first < last => {
                    format!("{}:{first}-{last}", section.file_path())
                }
                Some((line, _)) => format!("{}:{line}", section.file_path()),
                None => section.file_path().to_owned(),
            },
        );
    }

    fn open_in_editor(&self, data: &ViewData, services: &mut Services) {
        let (Some(section), Some(row)) = (self.section(), self.row(self.cursor)) else { return };
        let Some((_, worktree)) = self.task.worktree().and_then(|id| data.snapshot.worktree(id))
        else {
            return services.show_message("No worktree has this branch checked out");
        };
        if section.file.as_ref().is_some_and(|file| file.new_mode.is_none()) {
            return services.show_message(format!("{} was deleted", section.path));
        }
        let line = match row.kind {
            RowKind::Break { hidden, .. } => row.at + hidden,
            RowKind::File => section.hunks().first().map_or(0, |hunk| hunk.new.start as u32),
            _ => row.at,
        };
        let file = Some((section.file_path().into(), line + 1));
        services.then(Action::OpenInEditor(worktree.checkout.path.clone(), file));
    }

    /// Starts the query for the present scope, in place of any that is running.
    fn ask_again(&mut self, services: &mut Services) {
        self.stop_queries();
        let task = self.task.clone();
        match self.scope.clone() {
            DiffScope::Conflicts(other) => {
                self.compared.restart((), Query::conflicts(task, other), services)
            }
            DiffScope::Comparison(other) => {
                self.compared.restart((), Query::comparison(task, other), services)
            }
            _ => self.changes.restart((), Query::changes(self.request()), services),
        }
    }

    fn request(&self) -> ChangesRequest {
        let request = ChangesRequest::new(self.task.clone(), self.scope.query_scope());
        request
            .with_authors()
            .with_previews()
            .ignoring_whitespace(self.preferences.ignores_whitespace)
    }

    fn stop_queries(&mut self) {
        self.changes.stop();
        self.compared.stop();
        self.large_files.clear();
        self.line_mapper.clear();
    }

    fn is_paused(&self) -> bool {
        self.changes.key().is_none() && self.compared.key().is_none()
    }

    /// Pauses or resumes the viewer. While another tab is shown it keeps its place but runs no
    /// query.
    pub fn set_shown(&mut self, is_shown: bool, services: &mut Services) {
        if is_shown && self.is_paused() {
            self.ask_again(services);
        } else if !is_shown && !self.is_paused() {
            self.close_comment_editor(services);
            self.stop_queries();
        }
    }

    /// Receives new query answers, and saves the comment being typed if that is due. It is called
    /// before every frame.
    pub fn receive(&mut self, data: &ViewData, services: &mut Services) {
        if self.is_paused() {
            return;
        }
        self.notice_lines_in_view();
        self.receive_changes(services);
        self.receive_compared(services);
        self.read_large_files(services);
        self.receive_opened(services);
        if let Some(uses) = &mut self.uses {
            uses.receive();
        }
        self.prompt.follow(self.shown_turn().map(|turn| turn.id.clone()), data, services);
        let is_holding = self.changes.is_holding()
            || self.compared.is_holding()
            || self.opened.is_holding()
            || self.large_files.iter().any(Loader::is_holding);
        if !is_holding {
            self.line_mapper.clear();
        }
        self.drop_confirmed_edits(services);
        self.save_comment_if_due(services);
        if let Some(feedback) = self.pending_feedback.filter(|_| self.editor.is_none()) {
            self.copy_feedback(feedback, data, services);
        }
    }

    fn receive_changes(&mut self, services: &mut Services) {
        let received = self.changes.receive_when(|changes| {
            let mut diffs = Vec::new();
            for (_, file) in parts_of(changes) {
                let paths = [Some(FileSection::key_of(file)), file.old_path.clone()];
                diffs.extend(paths.into_iter().flatten().map(|path| (path, &file.diff)));
            }
            are_lines_mapped(&mut self.line_mapper, &self.sections, diffs)
        });
        if let (Some(Received::Answer { .. }), Some(changes)) =
            (received, self.changes.answer().cloned())
        {
            // Only a task that was read before, and has something new, opens on what is new.
            let ChangeTotals { marked_files, unseen_files, .. } = changes.totals();
            if std::mem::take(&mut self.is_scope_undecided) && marked_files.min(unseen_files) == 0 {
                self.scope = DiffScope::All;
                return self.ask_again(services);
            }
            self.rearrange(|pane| pane.take_changes(&changes, services));
            self.search_again();
            self.jump_if_ready(services);
        }
    }

    fn receive_compared(&mut self, services: &mut Services) {
        let received = self.compared.receive_when(|compared| {
            let diffs = compared.iter().map(|one| (one.path.clone(), &one.diff));
            are_lines_mapped(&mut self.line_mapper, &self.sections, diffs)
        });
        if let (Some(Received::Answer { .. }), Some(compared)) =
            (received, self.compared.answer().cloned())
        {
            self.rearrange(|pane| pane.take_compared(&compared, services));
            self.search_again();
            self.jump_if_ready(services);
        }
    }

    /// Moves the cursor to the pending destination, but only once the rows have been drawn, since
    /// the scrolling depends on the size of the view.
    pub(super) fn jump_if_ready(&mut self, services: &mut Services) {
        // A file can be opened where the diff has no rows at all.
        let is_opening =
            self.sections.is_empty() && matches!(self.pending_jump, Some(Jump::Target(_)));
        let is_ready = (self.viewport.has_rows || is_opening)
            && !self.is_reading()
            && !self.opened.is_loading();
        match self.pending_jump.take_if(|_| is_ready) {
            Some(Jump::File(path)) => self.go_to_path(&path, services),
            Some(Jump::Flag(kind)) => self.go_to_flag(kind, services),
            Some(Jump::Comment(id)) => self.go_to_comment(id),
            Some(Jump::Place(place)) => self.show_place(place, services),
            Some(Jump::Target(target)) => self.show_target(target, services),
            Some(Jump::FirstUnseen) => self.go_to_first_unseen(),
            None => {}
        }
    }

    /// Discards the viewer's own copies of new marks and comments, once the query's answer includes
    /// every edit that was sent.
    fn drop_confirmed_edits(&mut self, services: &Services) {
        let is_pending = |section: &FileSection| section.pending.file.is_some();
        let is_current =
            self.changes.answer().is_some_and(|it| services.drafts.are_all_in(it.revision));
        if is_current && (!self.written.is_empty() || self.sections.iter().any(is_pending)) {
            self.rearrange(|pane| {
                for section in pane.sections.iter_mut().filter(|section| is_pending(section)) {
                    section.pending = PendingMarks::default();
                    section.forget_layout();
                }
                pane.written.clear();
                pane.attach_comments();
            });
        }
    }

    fn former_sections(&mut self) -> HashMap<String, FileSection> {
        self.sections.drain(..).map(|section| (section.path.clone(), section)).collect()
    }

    pub(super) fn new_section(&self, path: &str) -> FileSection {
        FileSection::new(path, self.preferences)
    }

    fn take_changes(&mut self, changes: &Changes, services: &Services) {
        let opened = self.take_opened();
        let mut former = self.former_sections();
        former.retain(|_, section| section.file.is_some());
        for (place, file) in parts_of(changes) {
            let key = FileSection::key_of(file);
            let old_path = file.old_path.as_ref().filter(|_| !file.is_committed_only);
            let own = former.remove(&key).or_else(|| former.remove(old_path?));
            // A file that has just been marked stays, folded, so that nothing jumps.
            let hides_seen = self.scope == DiffScope::SinceSeen || file.is_committed_only;
            let is_open = |it: &PlacedComment| it.path == key && !it.comment.is_resolved();
            if own.is_none()
                && hides_seen
                && file.seen == Seen::Seen
                && !changes.comments.iter().any(is_open)
            {
                continue;
            }
            let mut section = own.unwrap_or_else(|| self.new_section(&key));
            // A large file keeps the lines that its own query brought, unless it has left the diff
            // since.
            self.large_files.retain(|large| section.file.is_some() || large.key() != Some(&key));
            if !self.large_files.iter().any(|large| large.key() == Some(&key)) {
                section.take_file(file, &self.line_mapper, services.clock);
            }
            section.take_evidence(changes, file);
            section.listed_in =
                Some((place.group, folder_of(&changes.files[place.beside].path).into()));
            self.sections.push(section);
        }
        self.put_back(opened);
        self.attach_comments();
    }

    fn take_compared(&mut self, files: &[ComparedFile], services: &Services) {
        let opened = self.take_opened();
        let mut former = self.former_sections();
        for file in files {
            let mut section =
                former.remove(&file.path).unwrap_or_else(|| self.new_section(&file.path));
            section.take_compared(file, &self.line_mapper, services.clock);
            self.sections.push(section);
        }
        self.put_back(opened);
    }

    fn take_opened(&mut self) -> Option<FileSection> {
        let index = self.sections.iter().position(|section| section.is_opened)?;
        Some(self.sections.remove(index))
    }

    /// Restores the section of the unchanged file that the user opened, unless that file now has a
    /// section as a changed file.
    fn put_back(&mut self, opened: Option<FileSection>) {
        let opened = opened.filter(|opened| self.file_at(&opened.path).is_none());
        self.sections.extend(opened);
    }

    /// Queries and receives the lines of large files near the cursor, and the images in view. They
    /// are read only on demand, because each may hold many megabytes.
    fn read_large_files(&mut self, services: &mut Services) {
        let near =
            self.sections.iter().skip(self.cursor.file).take(2).filter(|it| it.awaits_lines());
        let in_view = self.rows_in_view().into_iter().map(|row| row.position);
        let images =
            in_view.filter(|at| self.row(*at).is_some_and(|row| row.kind == RowKind::Images));
        let wanted: Vec<_> =
            near.chain(images.map(|at| &self.sections[at.file])).take(MAX_LARGE_FILES).collect();
        for section in wanted.iter().filter(|it| it.awaits_lines() || it.awaits_image()) {
            let is_asked = self.large_files.iter().any(|large| large.key() == Some(&section.path));
            if let Some(file) = section.file.as_ref().filter(|_| !is_asked) {
                let query = Query::changes(self.request().only(file));
                self.large_files.push(Loader::new(section.path.clone(), query, services));
            }
        }
        let is_unwanted =
            |large: &Loader<_, _>| wanted.iter().all(|it| large.key() != Some(&it.path));
        let oldest = self.large_files.iter().position(is_unwanted);
        let mut answers = Vec::new();
        for large in &mut self.large_files {
            let Some(path) = large.key().cloned() else { continue };
            let received = large.receive_when(|changes| {
                let diff = changes.file(&path).map(|file| (path.clone(), &file.diff));
                are_lines_mapped(&mut self.line_mapper, &self.sections, diff)
            });
            if let (Some(_), Some(result)) = (received, large.result()) {
                answers.push((path, result.cloned().map_err(str::to_owned)));
            }
        }
        // The oldest large file goes back to its entry in the main answer, which has no lines.
        if self.large_files.len() > MAX_LARGE_FILES
            && let Some(changes) = self.changes.answer()
            && let Some(oldest) = oldest
            && let Some(path) = self.large_files.remove(oldest).key()
        {
            answers.push((path.clone(), Ok(changes.clone())));
        }
        for (path, answer) in answers {
            let Some(index) = self.file_at(&path) else { continue };
            self.rearrange(|pane| {
                let section = &mut pane.sections[index];
                match answer.as_ref().map(|changes| changes.file(&path)) {
                    Ok(Some(file)) => section.take_file(file, &pane.line_mapper, services.clock),
                    Ok(None) => {}
                    Err(error) => section.reason = Some(error.clone()),
                }
                section.forget_layout();
            });
            self.search_again();
        }
    }

    /// The label of the scope. For the whole task, it also names what the task is compared with.
    pub fn scope_label(&self, data: &ViewData) -> String {
        let label = self.scope.label(data);
        let Some(changes) = self.changes.answer().filter(|_| self.scope == DiffScope::All) else {
            return label;
        };
        match (&changes.start_ref, &changes.start) {
            (Some(branch), _) => format!("{label} since {}", one_line(branch.short())),
            (None, Some(commit)) => format!("{label} since {}", commit.short()),
            (None, None) => label,
        }
    }

    /// The number of files that are seen, and the number of changed files in the diff.
    pub fn progress(&self) -> (usize, usize) {
        let files = self.sections.iter().filter_map(FileSection::seen);
        files.fold((0, 0), |(seen, all), file| (seen + usize::from(file == FileSeen::Yes), all + 1))
    }

    pub fn summary(&self) -> String {
        match self.progress() {
            _ if self.is_reading() => "reading".into(),
            _ if self.sections.is_empty() => String::new(),
            _ if self.is_between_tasks() => counted(self.sections.len(), "file"),
            (seen, all) => format!("{seen} of {} seen", counted(all, "file")),
        }
    }

    /// The text that says how many lines are left to read, if folds have reduced that number.
    pub fn left_to_read(&self) -> Option<String> {
        let is_shown = self.preferences.folds && !self.is_reading() && !self.is_between_tasks();
        crate::words::left_to_read(self.changes.answer().filter(|_| is_shown)?)
    }

    /// The commit that the diff is narrowed to, once it has been read.
    pub fn shown_commit(&self) -> Option<&TaskCommit> {
        let DiffScope::Commit(id) = &self.scope else { return None };
        self.changes.answer()?.commits.iter().find(|listed| listed.commit.id == *id)
    }

    /// The title and the sentence that are shown when the scope has no changed files.
    pub fn empty_message(&self) -> (&'static str, String) {
        let start = self.changes.answer().and_then(|changes| changes.start_ref.as_ref());
        match &self.scope {
            DiffScope::All => {
                let start = start.map_or("its last commit", |start| start.short());
                ("No changes", format!("Nothing here differs from {start}."))
            }
            DiffScope::SinceSeen => {
                ("Nothing unseen", "You have seen every change of this task.".into())
            }
            DiffScope::Uncommitted => {
                ("Nothing uncommitted", "All of this task's work is committed.".into())
            }
            DiffScope::Authored(AuthorFilter::Unexplained) => {
                ("Nothing unexplained", "A log explains every changed line.".into())
            }
            DiffScope::Authored(AuthorFilter::LastTurn) => {
                ("No turn to show", "No log shows a turn that wrote any of these changes.".into())
            }
            DiffScope::Authored(AuthorFilter::Turn(_) | AuthorFilter::Session(_)) => {
                ("No lines to show", "It changed nothing here, or later work replaced it.".into())
            }
            DiffScope::Commit(_) => ("An empty commit", "It changes no file.".into()),
            DiffScope::Comparison(_) => {
                ("No differences", "The two tasks made the same changes.".into())
            }
            DiffScope::Conflicts(_) => ("No conflicts", "The two tasks merge cleanly.".into()),
        }
    }
}

/// Each changed file in reading order. If a file has committed lines that the working file no
/// longer has, a second entry for those lines follows it.
fn parts_of(changes: &Changes) -> impl Iterator<Item = (&OrderedFile, &Arc<ChangedFile>)> {
    changes.order.iter().flat_map(|place| {
        let file = &changes.files[place.file];
        std::iter::once(file).chain(&file.committed_only).map(move |part| (place, part))
    })
}

/// Returns whether the line maps from the shown files to their new `diffs` are ready, and starts
/// work on those that are missing. Each new diff comes with the path of the section it replaces.
pub(super) fn are_lines_mapped<'a>(
    mapper: &mut LineMapper,
    sections: &[FileSection],
    diffs: impl IntoIterator<Item = (String, &'a Option<Arc<FileDiff>>)>,
) -> bool {
    let shown: HashMap<_, _> =
        sections.iter().map(|section| (section.path.as_str(), &section.diff)).collect();
    let mut texts = Vec::new();
    for (path, later) in diffs {
        if let (Some(Some(earlier)), Some(later)) = (shown.get(path.as_str()), later) {
            texts.extend([(&earlier.old, &later.old), (&earlier.new, &later.new)]);
        }
    }
    mapper.prepare(texts)
}
