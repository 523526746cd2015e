//! What the user can ask of the diff viewer, and what it remembers.

use repobs_core::{
    AuthorFilter, CommentId, CommitId, Fingerprint, FlagKind, Review, Scope, TaskCommit, TaskId,
    counted, one_line,
};
use serde::{Deserialize, Serialize};

use self::DiffAction::*;
use super::authors::turn_name;
use super::marks::ReadOnStep;
use super::rows::Side;
use super::scroll::{Position, Viewport};
use super::section::FileSection;
use super::state::DiffPane;
use crate::window::shell::action::{Action, Command, Shortcut};
use crate::window::shell::commands;
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;

/// The scope menu lists this many commits. The Commits tab leads to older ones.
const COMMITS_IN_MENU: usize = 12;

/// An action of the diff viewer. One that names no place acts at the cursor.
#[derive(Clone, Debug, PartialEq)]
pub enum DiffAction {
    SetScope(DiffScope),
    /// Narrows the diff to the last turn, or widens it again.
    ToggleLastTurn,
    /// Switches between what has changed since the user looked and the whole change.
    ToggleSinceSeen,
    Toggle(Switch),

    Resize(Viewport),
    /// How high a comment turned out when it was drawn.
    Measure(CommentId, f32),
    Scroll(f32),
    /// Scrolls to a share of the diff, from 0 at the start to 1 at the end.
    ScrollTo(f32),
    /// Scrolls sideways by this many cells.
    Pan(f32),

    Point(Position),
    Movement(Movement),
    ChooseSide(Side),
    NextHunk,
    PreviousHunk,
    NextFile,
    PreviousFile,
    NextUnseen,
    NextComment,
    NextFlag,
    GoToFlag(FlagKind),
    GoToComment(CommentId),
    /// Goes back to where the user was when they last left this task.
    Return(Place),
    GoToFile(String),

    /// Shows the rest of the hunk, or once that is in view, marks it and goes to the next.
    ReadOn,
    ToggleHunkSeen,
    ToggleFileSeen,
    /// The mark on that file, or on one hunk of it, has been undone.
    MarkUndone(Fingerprint, Option<usize>),

    /// Folds or unfolds the row at the cursor, or edits it if it is a comment.
    Open,
    Reveal(GapEnd),
    MoreContext,
    WholeFile,

    Comment,
    CommentOnFile,
    TypeComment(String),
    /// Adds text that was typed before the comment's field had been drawn.
    TypeAhead(String),
    FinishComment,
    ToggleResolved,
    DeleteComment,
    CopyFeedback,
    /// Copies the feedback, and sets the task aside until its agent's next turn ends.
    RequestChanges,
    Approve,

    Find,
    TypeQuery(String),
    NextMatch,
    PreviousMatch,
    CloseFind,

    /// Starts a selection at a byte of the line on that side.
    Select(Position, Side, usize, SelectionUnit),
    ExtendTo(Position, usize),
    ExtendBy(Movement),
    SelectFile,
    Deselect,
    Copy,
    CopyPath,
    OpenInEditor,
}

/// A place in a task's diff, which outlives the viewer.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub scope: DiffScope,
    pub path: String,
    /// A line of the new text, from zero.
    pub line: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum DiffScope {
    #[default]
    All,
    SinceSeen,
    Uncommitted,
    Commit(CommitId),
    Authored(AuthorFilter),
    /// The hunks that would conflict with that task's.
    Collision(TaskId),
}

impl DiffScope {
    pub(super) fn query_scope(&self) -> Scope {
        match self {
            Self::All | Self::Collision(_) => Scope::All,
            Self::SinceSeen => Scope::SinceSeen,
            Self::Uncommitted => Scope::Uncommitted,
            Self::Commit(id) => Scope::Commit(id.clone()),
            Self::Authored(filter) => Scope::Authored(filter.clone()),
        }
    }

    pub fn label(&self, data: &ViewData) -> String {
        match self {
            Self::All => "All changes".into(),
            Self::SinceSeen => "Since I looked".into(),
            Self::Uncommitted => "Uncommitted".into(),
            Self::Commit(id) => format!("Commit {}", id.short()),
            Self::Authored(AuthorFilter::LastTurn) => "Last turn".into(),
            Self::Authored(AuthorFilter::Turn(id)) => turn_name(id, data),
            Self::Authored(AuthorFilter::Session(id)) => {
                format!("All of “{}”", data.name_of(&Node::Session(id.clone())))
            }
            Self::Authored(AuthorFilter::Unexplained) => "What no log explains".into(),
            Self::Collision(other) => {
                format!("Conflicts with {}", data.name_of(&other.clone().into()))
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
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
pub struct DiffPreferences {
    pub is_split: bool,
    pub wraps: bool,
    pub ignores_whitespace: bool,
    pub lists_files: bool,
}

impl Default for DiffPreferences {
    /// Lines wrap by default, so that nothing lies out of sight beyond the edge.
    fn default() -> Self {
        Self { is_split: false, wraps: true, ignores_whitespace: false, lists_files: true }
    }
}

impl DiffPreferences {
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

pub struct Binding {
    /// The keys as they are shown, such as `Shift+J`.
    pub keys: &'static str,
    pub label: &'static str,
    pub action: DiffAction,
}

const fn bind(keys: &'static str, label: &'static str, action: DiffAction) -> Binding {
    Binding { keys, label, action }
}

pub static COMMAND_KEYS: [Binding; 33] = [
    bind("Space", "Mark seen and go on", ReadOn),
    bind("N", "Next unseen hunk", NextUnseen),
    bind("G", "Next flag", NextFlag),
    bind("L", "Show only the last turn", ToggleLastTurn),
    bind("U", "Show what changed since I looked", ToggleSinceSeen),
    bind("J", "Next hunk", NextHunk),
    bind("K", "Previous hunk", PreviousHunk),
    bind("Shift+J", "Next file", NextFile),
    bind("Shift+K", "Previous file", PreviousFile),
    bind("V", "Mark or unmark the hunk", ToggleHunkSeen),
    bind("Shift+V", "Mark or unmark the file", ToggleFileSeen),
    bind("Enter", "Fold, unfold or edit", Open),
    bind("X", "More context", MoreContext),
    bind("Shift+X", "Show the whole file", WholeFile),
    bind("C", "Comment on the lines", Comment),
    bind("Shift+C", "Comment on the file", CommentOnFile),
    bind("M", "Next open comment", NextComment),
    bind("R", "Resolve or reopen the comment", ToggleResolved),
    bind("Delete", "Delete the comment", DeleteComment),
    bind("A", "Approve", Approve),
    bind("Y", "Request changes", RequestChanges),
    bind("Shift+Y", "Copy feedback", CopyFeedback),
    bind("Ctrl+F", "Find in the changes", Find),
    bind("F3", "Next match", NextMatch),
    bind("Shift+F3", "Previous match", PreviousMatch),
    bind("Ctrl+C", "Copy the lines", Copy),
    bind("Ctrl+A", "Select the file's lines", SelectFile),
    bind("P", "Copy the path and line", CopyPath),
    bind("E", "Open the line in the editor", OpenInEditor),
    bind("S", "Side by side", Toggle(Switch::Split)),
    bind("W", "Wrap long lines", Toggle(Switch::Wrap)),
    bind("I", "Ignore whitespace", Toggle(Switch::Whitespace)),
    bind("F", "List the files", Toggle(Switch::FileList)),
];

pub static MOVEMENT_KEYS: [Binding; 14] = [
    bind("Down", "Next line", Movement(Movement::Down)),
    bind("Up", "Previous line", Movement(Movement::Up)),
    bind("PageDown", "Next screen", Movement(Movement::PageDown)),
    bind("PageUp", "Previous screen", Movement(Movement::PageUp)),
    bind("Home", "First file", Movement(Movement::Start)),
    bind("End", "Last line", Movement(Movement::End)),
    bind("Shift+Down", "Select down", ExtendBy(Movement::Down)),
    bind("Shift+Up", "Select up", ExtendBy(Movement::Up)),
    bind("Shift+PageDown", "Select a screen down", ExtendBy(Movement::PageDown)),
    bind("Shift+PageUp", "Select a screen up", ExtendBy(Movement::PageUp)),
    bind("Right", "Scroll right", Pan(8.0)),
    bind("Left", "Scroll left", Pan(-8.0)),
    bind("Shift+Left", "Go to the old side", ChooseSide(Side::Old)),
    bind("Shift+Right", "Go to the new side", ChooseSide(Side::New)),
];

pub fn binding_of(action: &DiffAction) -> Option<&'static Binding> {
    COMMAND_KEYS.iter().find(|binding| binding.action == *action)
}

impl From<DiffAction> for Action {
    fn from(action: DiffAction) -> Self {
        Self::Diff(action)
    }
}

impl DiffPane {
    fn command(&self, action: DiffAction) -> Option<Command> {
        let is_for_own_changes = matches!(
            action,
            ReadOn | NextUnseen | ToggleHunkSeen | ToggleFileSeen | Comment | CommentOnFile
        );
        let applies = match action {
            ToggleResolved | DeleteComment => self.comment().is_some(),
            CopyFeedback | RequestChanges | NextComment => self.open_comments() > 0,
            Approve | ToggleSinceSeen => true,
            NextMatch | PreviousMatch => self.search.is_some(),
            Toggle(Switch::Whitespace) => !self.is_collision(),
            Toggle(_) => true,
            NextFlag => self.has_flags() && !self.is_collision(),
            ToggleLastTurn => self.task.worktree().is_some(),
            _ => !(self.sections.is_empty() || is_for_own_changes && self.is_collision()),
        };
        let binding = binding_of(&action).filter(|_| applies)?;
        let command = Command::new(binding.label, action.clone().into());
        let command = command.key(Shortcut::InDiff(binding.keys));
        Some(if let Toggle(switch) = action {
            command.checked(self.preferences.is_on(switch))
        } else {
            command
        })
    }

    fn menu(&self, groups: &[&[DiffAction]]) -> Vec<Command> {
        let commands = |group: &&[DiffAction]| {
            group.iter().filter_map(|action| self.command(action.clone())).collect()
        };
        commands::grouped(groups.iter().map(commands))
    }

    pub fn line_menu(&self) -> Vec<Command> {
        self.menu(&[
            &[Comment, ToggleResolved, DeleteComment],
            &[Copy, CopyPath, SelectFile, OpenInEditor],
            &[MoreContext, WholeFile],
            &[ToggleHunkSeen, ToggleFileSeen],
        ])
    }

    pub fn view_menu(&self) -> Vec<Command> {
        self.menu(&[
            &[Switch::Split, Switch::Wrap, Switch::Whitespace, Switch::FileList].map(Toggle),
            &[MoreContext, WholeFile],
            &[NextFile, PreviousFile, NextComment, NextFlag],
            &[CommentOnFile, CopyFeedback],
        ])
    }

    pub fn scope_menu(&self, data: &ViewData) -> Vec<Command> {
        let compare = Command { starts_group: true, ..commands::compare_with(&self.task) };
        self.scope_choices(data).into_iter().chain([compare]).collect()
    }

    fn scope_choices(&self, data: &ViewData) -> Vec<Command> {
        let choice = |label: String, scope: DiffScope| {
            let is_chosen = self.scope == scope;
            Command::new(label, SetScope(scope).into()).checked(is_chosen)
        };
        let plain = |scope: DiffScope| choice(scope.label(data), scope);
        let uncommitted = self.task.worktree().map(|_| DiffScope::Uncommitted);
        let parts = [DiffScope::All, DiffScope::SinceSeen].into_iter().chain(uncommitted);
        let own = data.snapshot.repository(self.task.repo()).zip(self.task.worktree());
        let rivals = own.into_iter().flat_map(|(repo, id)| repo.rivals(id));
        let rivals =
            rivals.map(|rival| DiffScope::Collision(TaskId::Worktree(rival.worktree.clone())));
        let commits = self
            .changes
            .answer()
            .into_iter()
            .flat_map(|changes| &changes.commits)
            .take(COMMITS_IN_MENU);
        let last_turn = self
            .task
            .worktree()
            .map(|_| plain(DiffScope::Authored(AuthorFilter::LastTurn)).key(Shortcut::InDiff("L")));
        let authors =
            self.author_scopes(data).into_iter().map(|(label, scope)| choice(label, scope));
        let commits = commits.map(|TaskCommit { commit, .. }| {
            let label = format!("{}  {}", commit.id.short(), one_line(&commit.subject));
            choice(label, DiffScope::Commit(commit.id.clone()))
        });
        commands::grouped([
            parts.map(plain).collect(),
            last_turn.into_iter().chain(authors).collect(),
            rivals.map(plain).collect(),
            commits.collect(),
        ])
    }

    /// The keys that matter now, the most useful first, in few words.
    pub fn hints(&self) -> Vec<(&'static str, DiffAction)> {
        let mut hints = match self.read_on_step() {
            ReadOnStep::ShowRest => vec![("Read on", ReadOn), ("Mark file seen", ToggleFileSeen)],
            ReadOnStep::MarkHunk => vec![("Mark hunk seen", ReadOn)],
            ReadOnStep::MarkFile => vec![("Mark file seen", ReadOn)],
            ReadOnStep::ShowWithdrawn => vec![("Show removed lines", ReadOn)],
            ReadOnStep::NextUnseen if self.has_unseen_in_view() || self.is_collision() => {
                Vec::new()
            }
            ReadOnStep::NextUnseen if self.open_comments() > 0 => Vec::new(),
            ReadOnStep::NextUnseen => vec![("Approve", Approve)],
        };
        hints.extend(self.has_unseen_in_view().then_some(("Next unseen", NextUnseen)));
        hints.extend(self.command(NextFlag).map(|_| ("Next flag", NextFlag)));
        let is_last_turn = self.scope == DiffScope::Authored(AuthorFilter::LastTurn);
        let other_view = if is_last_turn { "All changes" } else { "Last turn" };
        hints.extend(self.command(ToggleLastTurn).map(|_| (other_view, ToggleLastTurn)));
        if let Some(comment) = self.comment() {
            let verb = if comment.is_open() { "Resolve" } else { "Reopen" };
            hints.extend([("Edit", Open), (verb, ToggleResolved)]);
        } else if self.section().is_some_and(FileSection::is_folded) {
            hints.push(("Unfold", Open));
        } else if !self.is_collision() {
            hints.push(("Comment", Comment));
        }
        if self.open_comments() > 0 && !self.is_collision() {
            hints.extend([("Next comment", NextComment), ("Request changes", RequestChanges)]);
        }
        hints.extend([("Next hunk", NextHunk), ("Previous", PreviousHunk)]);
        hints.extend([("More context", MoreContext), ("Editor", OpenInEditor)]);
        hints
    }

    /// The commands that the viewer adds to the palette.
    pub fn commands(&self, data: &ViewData) -> Vec<Command> {
        let keyed = COMMAND_KEYS.iter().filter_map(|binding| self.command(binding.action.clone()));
        let show =
            |command: Command| Command { label: format!("Show: {}", command.label), ..command };
        keyed.chain(self.scope_choices(data).into_iter().map(show)).collect()
    }

    /// What stands under the last file: how far the review is, and what can follow.
    pub fn conclusion(&self, data: &ViewData) -> (String, Vec<Command>) {
        let all_changes = Command::new("Show all changes", SetScope(DiffScope::All).into());
        if self.is_collision() {
            return ("Everything else in the two tasks merges cleanly.".into(), vec![all_changes]);
        }
        let (seen, files) = self.progress();
        if self.has_unseen_in_view() {
            let words = format!("{} still to read.", counted(files - seen, "file"));
            return (words, self.command(NextUnseen).into_iter().collect());
        }
        let mut commands: Vec<_> = self.command(RequestChanges).into_iter().collect();
        if !matches!(self.scope, DiffScope::All | DiffScope::SinceSeen) {
            commands.push(all_changes);
            return ("You have seen everything in this view.".into(), commands);
        }
        if seen < files && !self.preferences.ignores_whitespace {
            commands.push(all_changes);
            return ("Some unseen lines show only in the whole change.".into(), commands);
        }
        if seen < files {
            commands
                .push(Command::new("Show whitespace changes", Toggle(Switch::Whitespace).into()));
            return ("Only changes of whitespace are left unseen.".into(), commands);
        }
        let node = Node::from(self.task.clone());
        let has_expired = (data.snapshot.repository(self.task.repo()))
            .is_some_and(|repo| repo.changed_since_review(&self.task));
        let review = data.annotation_of(&node).map(|notes| notes.review);
        if has_expired || !matches!(review, Some(Review::Reviewed | Review::Complete)) {
            commands.extend(self.command(Approve));
        }
        ("You have seen every change.".into(), commands)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectionUnit {
    Character,
    Word,
    Line,
}
