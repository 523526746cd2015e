//! The state of the Comments tab, and what its actions do.

use std::sync::Arc;

use repobs_core::{Changes, ChangesRequest, CommentId, Edit, PlacedComment, Query, Scope, TaskId};

use crate::window::diff::action::DiffAction;
use crate::window::shell::action::Action;
use crate::window::shell::loader::Loader;
use crate::window::shell::services::Services;

/// Something that the user asks of the Comments tab.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CommentsAction {
    MoveTo(CommentId),
    /// Moves by this many comments, and stops at the ends.
    Step(isize),
    /// Resolves the current comment and goes to the next open one, or reopens it.
    ToggleResolved,
    ShowInDiff,
}

impl From<CommentsAction> for Action {
    fn from(action: CommentsAction) -> Self {
        Self::Comments(action)
    }
}

/// The state of a task's Comments tab: the query for its comments, and the selected comment.
pub struct CommentsPane {
    pub task: TaskId,
    pub changes: Loader<(), Arc<Changes>>,
    cursor: Option<CommentId>,
}

impl CommentsPane {
    pub fn new(task: TaskId, services: &mut Services) -> Self {
        let request = ChangesRequest::new(task.clone(), Scope::All).without_lines();
        Self { task, changes: Loader::new((), Query::changes(request), services), cursor: None }
    }

    pub fn receive(&mut self) {
        if self.changes.receive().is_some() && self.current().is_none() {
            let first = self.comments().iter().min_by_key(|placed| placed.comment.is_resolved());
            self.cursor = first.map(|placed| placed.comment.id);
        }
    }

    /// All the task's comments, sorted by path and line.
    pub fn comments(&self) -> &[PlacedComment] {
        self.changes.answer().map_or(&[], |changes| &changes.comments)
    }

    /// The index of the comment that the cursor is on.
    pub fn current(&self) -> Option<usize> {
        self.comments().iter().position(|placed| Some(placed.comment.id) == self.cursor)
    }

    pub fn apply(&mut self, action: CommentsAction, services: &mut Services) {
        let (all, Some(index)) = (self.comments(), self.current()) else { return };
        let own = &all[index].comment;
        self.cursor = Some(match action {
            CommentsAction::MoveTo(id) => id,
            CommentsAction::Step(step) => {
                all[index.saturating_add_signed(step).min(all.len() - 1)].comment.id
            }
            CommentsAction::ShowInDiff => {
                services
                    .then(Action::RevealDiff(self.task.clone(), DiffAction::GoToComment(own.id)));
                own.id
            }
            CommentsAction::ToggleResolved => {
                let resolves = !own.is_resolved();
                let said = if resolves { "Resolved the comment" } else { "Reopened the comment" };
                let [edit, undo] =
                    [resolves, !resolves].map(|state| vec![Edit::ResolveComment(own.id, state)]);
                services.edit_undoably(said, edit, undo);
                let mut later = all[index + 1..].iter().map(|placed| &placed.comment);
                later.find(|it| resolves && !it.is_resolved()).unwrap_or(own).id
            }
        });
    }
}
