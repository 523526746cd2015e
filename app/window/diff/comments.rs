//! Places comments in the diff, and lets the user write, edit and resolve them.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use repobs_core::{
    Comment, CommentId, CommentSince, Edit, PlacedComment, Scope, counted, feedback,
};

use super::action::DiffScope;
use super::rows::{RowKind, Side};
use super::scroll::Position;
use super::section::FileSection;
use super::state::DiffPane;
use super::wording::span;
use crate::window::inbox::triage::Triage;
use crate::window::notes::drafts::SaveState;
use crate::window::pages::evidence::copy_failure;
use crate::window::shell::action::{Action, FocusTarget};
use crate::window::shell::data::ViewData;
use crate::window::shell::services::Services;
use crate::words;

const SAVE_DELAY: Duration = Duration::from_millis(300);
/// The height that a comment is taken to have until it has been drawn.
const USUAL_HEIGHT: f32 = 64.0;

/// The purpose for which a task's open comments are copied to the clipboard.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feedback {
    Copy,
    /// A request for changes, which also dismisses the task's review items until its agent's next
    /// turn ends.
    Request,
}

impl ShownComment {
    /// Describes where the comment is, and what has happened to its lines since it was written.
    pub fn place(&self) -> String {
        let place = match (&self.lines, self.deleted_line, self.line_then) {
            _ if self.stored.is_on_whole_file() => "Whole file".into(),
            (Some(lines), ..) => span(lines.clone()),
            (_, Some(line), _) => format!("Deleted line {}", line + 1),
            _ if self.is_on_deleted => "Deleted lines".into(),
            (.., Some(line)) => format!("Outdated · was line {line}"),
            _ => "Its line is not in this view".into(),
        };
        words::joined([Some(place), self.since.map(str::to_owned)], " · ")
    }

    /// The comment's lines in the new text or, if they are gone, the line that is now in their
    /// place.
    pub fn new_lines(&self) -> Option<RangeInclusive<u32>> {
        self.lines.clone().or(self.near_line.map(|line| line..=line))
    }

    fn of(placed: &PlacedComment) -> Self {
        let lines = placed.lines.clone().filter(|_| !placed.is_on_deleted);
        let has_changed = placed.since != Some(CommentSince::Untouched);
        Self {
            stored: placed.comment.clone(),
            path: placed.path.clone(),
            lines: lines.map(from_zero),
            near_line: placed.near_line.map(|line| line as u32 - 1),
            deleted_line: None,
            is_on_deleted: placed.is_on_deleted,
            line_then: placed.line_then,
            since: words::comment_since(placed).filter(|_| has_changed),
        }
    }

    pub fn id(&self) -> CommentId {
        self.stored.id
    }

    pub fn is_open(&self) -> bool {
        !self.stored.is_resolved()
    }

    pub(super) fn is_blank(&self) -> bool {
        self.stored.text.trim().is_empty()
    }

    /// Places a stored comment by finding its lines in a section's own text, which may differ from
    /// the working file.
    fn within(stored: Comment, section: &FileSection) -> Self {
        let is_on_deleted = stored.is_on_deleted_lines();
        let text = section.text(Side::New).filter(|_| !is_on_deleted);
        let lines = text.and_then(|text| stored.locate(text.bytes())).map(from_zero);
        let (path, near_line, deleted_line, line_then, since) =
            (section.path.clone(), None, None, None, None);
        Self { stored, path, lines, near_line, deleted_line, is_on_deleted, line_then, since }
    }

    /// Finds the deleted line that the comment is on, if the section shows that line.
    fn find_deleted_line(mut self, section: &FileSection) -> Self {
        let text = section.text(Side::Old).filter(|_| self.is_on_deleted);
        let lines = text.and_then(|text| self.stored.locate(text.bytes()));
        self.deleted_line = lines.map(|lines| *from_zero(lines).end());
        self
    }
}

fn from_zero(lines: RangeInclusive<usize>) -> RangeInclusive<u32> {
    *lines.start() as u32 - 1..=*lines.end() as u32 - 1
}

/// A stored comment, with the lines of the diff at which it is shown.
#[derive(Clone, PartialEq)]
pub struct ShownComment {
    pub stored: Comment,
    pub(super) path: String,
    /// The comment's lines in the new text, counted from zero.
    pub lines: Option<RangeInclusive<u32>>,
    /// The line of the new text that is now where the comment's lines were, counted from zero.
    near_line: Option<u32>,
    /// For a comment on deleted lines, the last of those lines in the old text, counted from zero.
    pub(super) deleted_line: Option<u32>,
    is_on_deleted: bool,
    /// The comment's first line at the time when it was written, counted from one.
    line_then: Option<usize>,
    /// What has happened to the comment's lines, or none if they are unchanged.
    since: Option<&'static str>,
}

/// The comment that the user is typing, and how much of it has been saved.
pub struct CommentEditor {
    pub comment: ShownComment,
    /// The reason why the typed text cannot be saved, if there is one.
    pub refusal: Option<String>,
    /// The edit that saves the comment. It is made when writing begins, so that checking out
    /// another branch meanwhile cannot attach the comment to another task.
    pub(super) save: Edit,
    /// The version of the comment that is in the store, if it has been saved.
    pub(super) saved: Option<Edit>,
    pub(super) due: Option<Instant>,
}

impl CommentEditor {
    pub fn time_to_save(&self) -> Option<Duration> {
        self.due.map(|due| due.saturating_duration_since(Instant::now()))
    }

    pub(super) fn send(&mut self, services: &mut Services) {
        if let Edit::SaveComment(_, comment) = &mut self.save {
            comment.text.clone_from(&self.comment.stored.text);
        }
        if self.saved.as_ref() != Some(&self.save) {
            services.edit(self.save.clone());
            self.saved = Some(self.save.clone());
        }
    }
}

impl DiffPane {
    /// The comment that the cursor is on.
    pub fn comment(&self) -> Option<&ShownComment> {
        let RowKind::Comment(index) = self.row(self.cursor)?.kind else { return None };
        self.section()?.comments.get(index)
    }

    pub fn open_comments(&self) -> usize {
        let placed = self.changes.answer().into_iter().flat_map(|changes| &changes.comments);
        placed.filter(|placed| !placed.comment.is_resolved()).count()
    }

    pub fn comment_height(&self, id: CommentId) -> f32 {
        self.comment_heights.get(&id).copied().unwrap_or(USUAL_HEIGHT)
    }

    pub fn position_of_comment(&self, id: CommentId) -> Option<Position> {
        let mut files = self.sections.iter().enumerate();
        files.find_map(|(file, section)| Some(Position { file, row: section.row_of_comment(id)? }))
    }

    pub(super) fn measure(&mut self, id: CommentId, height: f32) {
        self.rearrange(|pane| _ = pane.comment_heights.insert(id, height));
        if self.comment().is_some_and(|comment| comment.id() == id) {
            self.bring_into_view(self.cursor);
        }
    }

    /// Gives each file's section its comments, and adds a section for a file that has open comments
    /// but is not in the diff.
    pub(super) fn attach_comments(&mut self) {
        let Some(changes) = self.changes.answer().cloned().filter(|_| !self.is_between_tasks())
        else {
            return;
        };
        let own = self.editor.iter().map(|editor| &editor.comment).chain(&self.written);
        let mut all: Vec<_> = changes.comments.iter().map(ShownComment::of).collect();
        let mut unplaced = Vec::new();
        // The text being typed comes last, and so wins.
        for own in own.rev() {
            match all.iter_mut().find(|known| known.id() == own.id()) {
                Some(known) => known.stored.text.clone_from(&own.stored.text),
                None => {
                    unplaced.push(own.id());
                    all.push(own.clone());
                }
            }
        }
        self.sections.retain(|section| section.file.is_some() || section.is_opened);
        for comment in all.iter().filter(|comment| comment.is_open()) {
            let is_being_written =
                self.editor.as_ref().is_some_and(|it| it.comment.id() == comment.id());
            if (matches!(self.scope, DiffScope::All | DiffScope::SinceSeen) || is_being_written)
                && self.file_at(&comment.path).is_none()
            {
                let mut section = self.new_section(&comment.path);
                section.reason = Some("It has no change any more, but open comments".into());
                self.sections.push(section);
            }
        }
        let is_working_file = !matches!(changes.scope, Scope::Commit(_));
        for section in &mut self.sections {
            let shown = |comment: &ShownComment| {
                let is_placed = is_working_file && !unplaced.contains(&comment.id());
                if is_placed && section.diff.is_some() {
                    comment.clone()
                } else {
                    ShownComment::within(comment.stored.clone(), section)
                }
            };
            let own = all.iter().filter(|comment| comment.path == section.path);
            let comments: Vec<_> = own.map(shown).map(|it| it.find_deleted_line(section)).collect();
            if comments != section.comments {
                section.comments = comments;
                section.forget_layout();
            }
        }
    }

    /// The selected lines of the new text, or those of the old text if only deleted lines are
    /// selected.
    pub(super) fn commented_lines(&self) -> Option<(Side, RangeInclusive<u32>)> {
        let lines: Vec<_> =
            self.chosen_rows().into_iter().filter_map(|row| self.line_at(row)).collect();
        match (lines.first(), lines.last()) {
            (Some(first), Some(last))
                if lines.iter().all(|it| it.side == Side::Old && it.run.is_some()) =>
            {
                Some((Side::Old, first.index..=last.index))
            }
            (None, _) => {
                let (side, lines) = self.section()?.lines_behind(self.row(self.cursor)?)?;
                Some((side, lines.start..=lines.end - 1))
            }
            _ => Some((Side::New, self.chosen_lines()?)),
        }
    }

    /// Opens the field for a new comment on `lines`, counted from zero, or else on the whole file.
    pub(super) fn start_comment(
        &mut self,
        lines: Option<(Side, RangeInclusive<u32>)>,
        data: &ViewData,
        services: &mut Services,
    ) {
        if self.is_between_tasks() {
            return services.show_message("Comments go on a task's own changes");
        }
        let Some(section) = self.section() else { return };
        // Comments attach to lines of the working file, which lacks committed-only lines.
        let lines = lines.filter(|_| !section.is_committed_only());
        let path = section.file_path().to_owned();
        let stored = match lines.and_then(|(side, lines)| Some((side, lines, section.text(side)?)))
        {
            Some((side, lines, text)) => {
                let begin =
                    if side == Side::Old { Comment::on_deleted_lines } else { Comment::on_lines };
                begin(
                    &path,
                    text.bytes(),
                    *lines.start() as usize + 1..=*lines.end() as usize + 1,
                    data.now,
                )
            }
            None => Ok(Comment::on_file(&path, data.now)),
        };
        match stored {
            Ok(mut stored) => {
                stored.start_path = section.file.as_ref().and_then(|file| file.old_path.clone());
                let comment = ShownComment::within(stored, section).find_deleted_line(section);
                self.compose(ShownComment { path, ..comment }, data, services)
            }
            Err(error) => services.show_message(error.to_string()),
        }
    }

    pub(super) fn edit_comment(&mut self, data: &ViewData, services: &mut Services) {
        let Some(comment) = self.comment().cloned() else { return };
        match &self.editor {
            Some(open) if open.comment.id() == comment.id() => {
                services.then(Action::Focus(FocusTarget::Comment))
            }
            _ => self.compose(comment, data, services),
        }
    }

    fn save_edit(&self, comment: &ShownComment, data: &ViewData) -> Option<Edit> {
        data.snapshot.repository(self.task.repo())?.save_comment(&self.task, &comment.stored)
    }

    fn compose(&mut self, comment: ShownComment, data: &ViewData, services: &mut Services) {
        self.close_comment_editor(services);
        let Some(save) = self.save_edit(&comment, data) else {
            return services
                .show_message("This task cannot take a comment until its repository can be read");
        };
        let (id, saved) = (comment.id(), (!comment.is_blank()).then(|| save.clone()));
        self.editor = Some(CommentEditor { comment, refusal: None, save, saved, due: None });
        self.rearrange(Self::attach_comments);
        self.go_to_comment(id);
        services.then(Action::Focus(FocusTarget::Comment));
    }

    pub(super) fn go_to_comment(&mut self, id: CommentId) {
        let has_it =
            |section: &FileSection| section.comments.iter().any(|comment| comment.id() == id);
        if let Some(file) =
            self.sections.iter().position(has_it).filter(|it| self.sections[*it].is_folded())
        {
            self.change_file(file, |section| section.set_folded(false));
        }
        if let Some(position) = self.position_of_comment(id) {
            let is_near = self.before(position).is_some_and(|above| self.placed(above).is_some());
            self.point(position);
            if is_near {
                self.bring_into_view(position)
            } else {
                self.scroll_into_context(position)
            }
        }
    }

    pub(super) fn type_comment(&mut self, text: String, services: &Services) {
        let Some(editor) = &mut self.editor else { return };
        editor.comment.stored.text = text;
        let refusal = editor.comment.stored.check().err().filter(|_| !editor.comment.is_blank());
        editor.refusal = refusal.map(|refusal| format!("Not saved: {refusal}"));
        editor.due.get_or_insert(services.clock + SAVE_DELAY);
    }

    pub(super) fn save_comment_if_due(&mut self, services: &mut Services) {
        if let Some(editor) = &mut self.editor
            && editor.due.take_if(|due| *due <= services.clock).is_some()
            && editor.comment.stored.check().is_ok()
        {
            editor.send(services);
        }
    }

    /// Closes the comment editor and saves its text, or deletes the comment if the text is blank.
    /// Text that the store will refuse is still sent, so that the window keeps it as unsaved text.
    pub fn close_comment_editor(&mut self, services: &mut Services) {
        let Some(mut editor) = self.editor.take() else { return };
        let id = editor.comment.id();
        self.written.retain(|own| own.id() != id);
        if !editor.comment.is_blank() {
            editor.send(services);
            self.written.push(editor.comment);
        } else if let Some(saved) = editor.saved {
            services.edit_undoably(
                "Deleted the comment",
                vec![Edit::DeleteComment(id)],
                vec![saved],
            );
        }
        self.rearrange(Self::attach_comments);
    }

    pub(super) fn toggle_resolved(&mut self, services: &mut Services) {
        let Some(comment) = self.comment() else {
            return services.show_message("The cursor is on no comment");
        };
        let (id, resolves) = (comment.id(), comment.is_open());
        self.close_comment_editor(services);
        let said = if resolves { "Resolved the comment" } else { "Reopened the comment" };
        let [edit, undo] = [resolves, !resolves].map(|state| vec![Edit::ResolveComment(id, state)]);
        services.edit_undoably(said, edit, undo);
    }

    pub(super) fn delete_comment(&mut self, data: &ViewData, services: &mut Services) {
        let Some(id) = self.comment().map(ShownComment::id) else { return };
        self.close_comment_editor(services);
        let comment = self.comment().filter(|comment| comment.id() == id);
        let Some(undo) = comment.and_then(|comment| self.save_edit(comment, data)) else { return };
        services.edit_undoably("Deleted the comment", vec![Edit::DeleteComment(id)], vec![undo]);
        self.written.retain(|own| own.id() != id);
        self.rearrange(Self::attach_comments);
    }

    /// Goes to the next open comment, and after the last to the first.
    pub(super) fn next_comment(&mut self, services: &mut Services) {
        let mut open = Vec::new();
        for (file, section) in self.sections.iter().enumerate() {
            for comment in section.comments.iter().filter(|comment| comment.is_open()) {
                let row = section.row_of_comment(comment.id()).unwrap_or(1);
                open.push((Position { file, row }, comment.id()));
            }
        }
        open.sort_by_key(|(position, _)| *position);
        match open.iter().find(|(position, _)| *position > self.cursor).or(open.first()) {
            Some((_, id)) => self.go_to_comment(*id),
            None => services.show_message("There is no open comment here"),
        }
    }

    /// Copies the open comments to the clipboard as feedback for the agent. If a comment was just
    /// typed, copying is put off until the query's answer includes that comment.
    pub(super) fn copy_feedback(
        &mut self,
        purpose: Feedback,
        data: &ViewData,
        services: &mut Services,
    ) {
        self.close_comment_editor(services);
        let has_failed = matches!(services.drafts.state(), SaveState::Failed(_));
        let is_awaited = self.is_reading() || !self.written.is_empty() && !has_failed;
        self.pending_feedback = (is_awaited && !self.is_between_tasks()).then_some(purpose);
        let (Some(changes), Some(repo)) =
            (self.changes.answer(), data.snapshot.repository(self.task.repo()))
        else {
            return;
        };
        let open = self.open_comments();
        let failure = repo.tests(&self.task).and_then(|tests| tests.failure());
        let failure =
            failure.filter(|_| purpose == Feedback::Request).map(words::evidence::failure_message);
        if self.pending_feedback.is_some() {
            return;
        }
        if open == 0 {
            return match copy_failure(repo, &self.task).filter(|_| failure.is_some()) {
                Some(copy) => services.then(copy.action),
                None => services
                    .show_message("There is no open comment. Press C on a line to write one."),
            };
        }
        let comments = feedback(repo.task_name(&self.task), &changes.comments);
        services.copy(words::joined([Some(comments), failure], "\n"));
        services.show_message(format!("Copied {} to paste to the agent", counted(open, "comment")));
        if purpose == Feedback::Request {
            services.then(Action::Triage(vec![self.task.clone().into()], Triage::RequestChanges));
        }
    }
}
