//! What the user can ask of the diff viewer, and what it remembers.

use repobs_core::{CommentId, CommitId, Fingerprint, Scope, TaskId};
use serde::{Deserialize, Serialize};

use super::cursor::Grain;
use super::rows::Side;
use super::scroll::{Position, Viewport};

/// Those that name no place act at the cursor.
#[derive(Clone, Debug, PartialEq)]
pub enum ReviewAction {
    Narrow(Narrowing),
    Toggle(Switch),

    Resize(Viewport),
    /// How high a comment turned out when it was drawn.
    Measure(CommentId, f32),
    Scroll(f32),
    /// From 0 at the start to 1 at the end.
    ScrollTo(f32),
    /// Sideways, in cells.
    Pan(f32),

    Point(Position),
    Step(Step),
    ChooseSide(Side),
    NextHunk,
    PreviousHunk,
    NextFile,
    PreviousFile,
    NextUnseen,
    NextComment,
    GoToFile(String),

    /// Shows the rest of the hunk, or once that is in view, marks it and goes to the next.
    ReadOn,
    ToggleHunkSeen,
    ToggleFileSeen,
    /// The mark on that file, or on one hunk of it, has been undone.
    MarkUndone(Fingerprint, Option<usize>),

    /// Unfolds or folds what is there, or edits a comment.
    Open,
    Reveal(GapEnd),
    MoreContext,
    WholeFile,

    Comment,
    CommentOnFile,
    TypeComment(String),
    /// Typed before the comment's field had been drawn.
    TypeAhead(String),
    FinishComment,
    ToggleResolved,
    DeleteComment,
    CopyFeedback,

    Find,
    TypeQuery(String),
    NextMatch,
    PreviousMatch,
    CloseFind,

    /// From a byte of the line on that side.
    Select(Position, Side, usize, Grain),
    ExtendTo(Position, usize),
    ExtendBy(Step),
    SelectFile,
    Deselect,
    Copy,
    CopyPath,
    OpenInEditor,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Narrowing {
    #[default]
    All,
    Unseen,
    Uncommitted,
    Commit(CommitId),
    /// The hunks that would conflict with that task's.
    Collision(TaskId),
}

impl Narrowing {
    pub(super) fn scope(&self) -> Scope {
        match self {
            Self::All | Self::Unseen | Self::Collision(_) => Scope::All,
            Self::Uncommitted => Scope::Uncommitted,
            Self::Commit(id) => Scope::Commit(id.clone()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Up,
    Down,
    PageUp,
    PageDown,
    Start,
    End,
}

/// Which of a run of hidden lines to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapEnd {
    First,
    Last,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    Split,
    Wrap,
    Whitespace,
    FileList,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReviewPreferences {
    pub is_split: bool,
    pub wraps: bool,
    pub ignores_whitespace: bool,
    pub lists_files: bool,
}

impl Default for ReviewPreferences {
    /// It wraps, so that nothing lies out of sight beyond the edge.
    fn default() -> Self {
        Self { is_split: false, wraps: true, ignores_whitespace: false, lists_files: true }
    }
}

impl ReviewPreferences {
    pub fn is_on(mut self, switch: Switch) -> bool {
        *self.value(switch)
    }

    pub(super) fn value(&mut self, switch: Switch) -> &mut bool {
        match switch {
            Switch::Split => &mut self.is_split,
            Switch::Wrap => &mut self.wraps,
            Switch::Whitespace => &mut self.ignores_whitespace,
            Switch::FileList => &mut self.lists_files,
        }
    }
}
