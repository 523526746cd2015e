//! The diff viewer's actions, options, keys and menus.

use repobs_core::{
    AuthorFilter, CommentId, CommitId, Fingerprint, FlagKind, Review, Scope, TaskCommit, TaskId,
    counted, one_line,
};
use serde::{Deserialize, Serialize};

use self::DiffAction::*;
use super::authors::turn_name;
use super::file_list::FileListAction;
use super::jumps::Target;
use super::read_on::ReadOnStep;
use super::rows::Side;
use super::scroll::{Position, Viewport};
use super::section::FileSection;
use super::state::DiffPane;
use super::uses::UsesAction;
use crate::window::shell::action::{Action, Command, Shortcut};
use crate::window::shell::commands;
use crate::window::shell::data::ViewData;
use crate::window::shell::navigation::Direction;
use crate::window::shell::node::Node;

/// The most commits that the scope menu lists. The Commits tab leads to older ones.
const COMMITS_IN_MENU: usize = 12;
/// The most other tasks that the scope menu offers for comparison. The palette has them all.
const TASKS_IN_MENU: usize = 6;

/// An action of the diff viewer. An action that names no position applies at the cursor.
#[derive(Clone, Debug, PartialEq)]
pub enum DiffAction {
    SetScope(DiffScope),
    /// Narrows the diff to the last turn, or widens it again.
    ToggleLastTurn,
    /// Switches between what has changed since the user looked and the whole change.
    ToggleSinceSeen,
    Toggle(Switch),

    Resize(Viewport),
    /// Records the height that a comment had when it was drawn.
    Measure(CommentId, f32),
    /// Records the height that a rendered block of Markdown had when it was drawn.
    MeasureProse(Position, f32),
    Scroll(f32),
    /// Scrolls to a share of the diff, from 0 at the start to 1 at the end.
    ScrollTo(f32),
    /// Scrolls sideways by this many character widths.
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
    /// Goes to any file or line of the task, in a way that Back can undo.
    JumpTo(Target),
    /// Goes back or forward among this diff's jumps.
    Travel(Direction),
    /// Goes to where the moved lines at the cursor came from or went to, or lists the places of a
    /// repeated change.
    FollowFold,
    Uses(UsesAction),
    Files(FileListAction),

    /// Scrolls to the rest of the current hunk. If its end is already in view, marks the hunks in
    /// view as seen and moves to the next unseen one.
    ReadOn,
    ToggleHunkSeen,
    ToggleFileSeen,
    /// Reports that the seen marks on these files were undone. The number is the hunk of the first
    /// file at which those marks began.
    MarkUndone(Vec<Fingerprint>, Option<usize>),

    /// Folds or unfolds the row at the cursor, or edits it if it is a comment.
    Open,
    Reveal(GapEnd),
    MoreContext,
    WholeFile,
    /// Switches a Markdown file between its rendered form and its source.
    ToggleSource,

    Comment,
    CommentOnFile,
    TypeComment(String),
    /// Adds text that was typed before the comment's field had been drawn.
    TypeAhead(String),
    FinishComment,
    ToggleResolved,
    DeleteComment,
    CopyFeedback,
    /// Copies the open comments as feedback for the agent, and dismisses the task's review items
    /// until the agent's next turn ends.
    RequestChanges,
    Approve,

    Find,
    TypeQuery(String),
    NextMatch,
    PreviousMatch,
    CloseFind,

    /// Starts a selection in the given row and side, at the given byte offset in the line.
    Select(Position, Side, usize, SelectionUnit),
    ExtendTo(Position, usize),
    ExtendBy(Movement),
    SelectFile,
    Deselect,
    Copy,
    CopyPath,
    OpenInEditor,
}

/// A position in a task's diff, in a form that stays valid after the viewer is closed.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub scope: DiffScope,
    pub path: String,
    /// The line of the file's new version at which the cursor was, counted from zero.
    pub line: u32,
    /// The side and number of the first line that the cursor's row showed, if it showed any.
    pub shown: Option<(Side, u32)>,
    /// The distance from the top of the view to the cursor's row.
    pub top: f32,
    /// Whether the file has no change in the scope, and was shown only because the user opened it.
    pub is_opened: bool,
}

/// What the diff shows: all or part of a task's change, or a comparison with another task.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum DiffScope {
    #[default]
    All,
    SinceSeen,
    Uncommitted,
    Commit(CommitId),
    Authored(AuthorFilter),
    /// The hunks that would conflict with the given task's changes.
    Conflicts(TaskId),
    /// The differences between this task's files and the given task's.
    Comparison(TaskId),
}

impl DiffScope {
    pub(super) fn query_scope(&self) -> Scope {
        match self {
            Self::All | Self::Conflicts(_) | Self::Comparison(_) => Scope::All,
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
            Self::Comparison(other) => {
                format!("Differences from {}", data.name_of(&other.clone().into()))
            }
            Self::Conflicts(other) => {
                format!("Conflicts with {}", data.name_of(&other.clone().into()))
            }
        }
    }
}

/// A move of the diff's cursor by a row, by a page, or to either end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    Up,
    Down,
    PageUp,
    PageDown,
    Start,
    End,
}

/// Which part of a gap of hidden lines to reveal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapEnd {
    First,
    Last,
    All,
}

/// An option of the diff that the user can turn on or off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    Split,
    Wrap,
    Whitespace,
    FileList,
    Folding,
    Markdown,
}

/// The user's options for how diffs are shown, which are saved between runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DiffPreferences {
    pub is_split: bool,
    pub wraps: bool,
    pub ignores_whitespace: bool,
    pub lists_files: bool,
    /// Whether moved, reformatted and repeated lines fold.
    pub folds: bool,
    pub renders_markdown: bool,
}

impl Default for DiffPreferences {
    /// The default preferences. Lines wrap, so that no code is hidden beyond the right edge.
    fn default() -> Self {
        Self {
            is_split: false,
            wraps: true,
            ignores_whitespace: false,
            lists_files: true,
            folds: true,
            renders_markdown: true,
        }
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
            Switch::Folding => &mut self.folds,
            Switch::Markdown => &mut self.renders_markdown,
        }
    }
}

/// A keyboard shortcut of the diff, with its label and its action.
pub struct Binding {
    /// The keys as they are shown, such as `Shift+J`.
    pub keys: &'static str,
    pub label: &'static str,
    pub action: DiffAction,
}

const fn bind(keys: &'static str, label: &'static str, action: DiffAction) -> Binding {
    Binding { keys, label, action }
}

pub const FIND_USES: DiffAction = Uses(UsesAction::Find);
const TOGGLE_GROUP: DiffAction = Files(FileListAction::ToggleGroupSeen);
const FILTER_FILES: DiffAction = Files(FileListAction::StartFilter);

pub static COMMAND_KEYS: [Binding; 40] = [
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
    bind("B", "Mark or unmark the group of files", TOGGLE_GROUP),
    bind("Enter", "Fold, unfold or edit", Open),
    bind("T", "Go to the other end of the move, or list the repeats", FollowFold),
    bind("O", "Find the uses of the word", FIND_USES),
    bind("D", "Switch the file between rendered and source", ToggleSource),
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
    bind("Z", "Fold moved, reformatted and repeated lines", Toggle(Switch::Folding)),
    bind("Shift+D", "Render Markdown", Toggle(Switch::Markdown)),
    bind("F", "List the files", Toggle(Switch::FileList)),
    bind("Shift+F", "Filter the files", FILTER_FILES),
];

pub static MOVEMENT_KEYS: [Binding; 16] = [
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
    bind("Ctrl+Right", "Select the next name", Uses(UsesAction::StepWord(1))),
    bind("Ctrl+Left", "Select the previous name", Uses(UsesAction::StepWord(-1))),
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
            ReadOn
                | NextUnseen
                | ToggleHunkSeen
                | ToggleFileSeen
                | Comment
                | CommentOnFile
                | Files(FileListAction::ToggleGroupSeen)
        );
        let applies = match action {
            ToggleResolved | DeleteComment => self.comment().is_some(),
            CopyFeedback | RequestChanges | NextComment => self.open_comments() > 0,
            Approve | ToggleSinceSeen => true,
            NextMatch | PreviousMatch => self.search.is_some(),
            FollowFold => self.linked_fold().is_some(),
            ToggleSource => self.section().is_some_and(FileSection::is_markdown),
            Uses(_) => true,
            Toggle(Switch::Whitespace | Switch::Folding) => !self.is_between_tasks(),
            Toggle(_) => true,
            NextFlag => self.has_flags() && !self.is_between_tasks(),
            ToggleLastTurn => self.task.worktree().is_some(),
            _ => !(self.sections.is_empty() || is_for_own_changes && self.is_between_tasks()),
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
            &[FIND_USES, FollowFold],
            &[MoreContext, WholeFile, ToggleSource],
            &[ToggleHunkSeen, ToggleFileSeen, TOGGLE_GROUP],
        ])
    }

    pub fn view_menu(&self) -> Vec<Command> {
        self.menu(&[
            &[
                Switch::Split,
                Switch::Wrap,
                Switch::Whitespace,
                Switch::Folding,
                Switch::Markdown,
                Switch::FileList,
            ]
            .map(Toggle),
            &[FIND_USES, FILTER_FILES],
            &[MoreContext, WholeFile],
            &[NextFile, PreviousFile, NextComment, NextFlag],
            &[CommentOnFile, CopyFeedback],
        ])
    }

    pub fn scope_menu(&self, data: &ViewData) -> Vec<Command> {
        let compare = Command { starts_group: true, ..commands::compare_with(&self.task) };
        self.scope_choices(data, TASKS_IN_MENU).into_iter().chain([compare]).collect()
    }

    /// The other worktrees of the repository that have changes, those with most files in common
    /// first.
    fn other_tasks(&self, data: &ViewData) -> Vec<TaskId> {
        let Some(repo) = data.snapshot.repository(self.task.repo()) else { return Vec::new() };
        let ids = repo.worktrees.iter().map(|worktree| &worktree.checkout.id);
        let others = ids.filter(|id| self.task.worktree() != Some(id));
        let mut others: Vec<_> =
            others.filter(|id| repo.changes(id).is_some_and(|it| it.files > 0)).collect();
        others.sort_by_cached_key(|id| {
            let overlap = repo
                .overlaps
                .iter()
                .find(|it| it.other(id).is_some() && it.other(id) == self.task.worktree());
            std::cmp::Reverse(overlap.map(|overlap| overlap.paths.len()))
        });
        others.into_iter().cloned().map(TaskId::Worktree).collect()
    }

    fn scope_choices(&self, data: &ViewData, max_tasks: usize) -> Vec<Command> {
        let choice = |label: String, scope: DiffScope| {
            let is_chosen = self.scope == scope;
            Command::new(label, SetScope(scope).into()).checked(is_chosen)
        };
        let plain = |scope: DiffScope| choice(scope.label(data), scope);
        let uncommitted = self.task.worktree().map(|_| DiffScope::Uncommitted);
        let parts = [DiffScope::All, DiffScope::SinceSeen].into_iter().chain(uncommitted);
        let own = data.snapshot.repository(self.task.repo()).zip(self.task.worktree());
        let conflicting = own.into_iter().flat_map(|(repo, id)| repo.conflicts_of(id));
        let conflicting =
            conflicting.map(|side| DiffScope::Conflicts(TaskId::Worktree(side.worktree.clone())));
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
            conflicting.map(plain).collect(),
            self.other_tasks(data)
                .into_iter()
                .take(max_tasks)
                .map(DiffScope::Comparison)
                .map(plain)
                .collect(),
            commits.collect(),
        ])
    }

    /// The shortcut hints for the present state, each a short label with its action, the most
    /// useful first.
    pub fn hints(&self, data: &ViewData) -> Vec<(&'static str, DiffAction)> {
        let repo = data.snapshot.repository(self.task.repo());
        let is_approved = repo.is_some_and(|repo| repo.is_review_current(&self.task));
        let mut hints = match self.read_on_step() {
            ReadOnStep::ShowRest => {
                vec![("Scroll down", ReadOn), ("Mark file seen", ToggleFileSeen)]
            }
            ReadOnStep::MarkHunks(stops) if stops.len() == 1 => vec![("Mark hunk seen", ReadOn)],
            ReadOnStep::MarkHunks(_) => vec![("Mark these hunks seen", ReadOn)],
            ReadOnStep::MarkFile => vec![("Mark file seen", ReadOn)],
            ReadOnStep::ShowWithdrawn => vec![("Show removed lines", ReadOn)],
            ReadOnStep::NextUnseen if self.has_unseen_in_scope() || self.is_between_tasks() => {
                Vec::new()
            }
            ReadOnStep::NextUnseen if is_approved || self.open_comments() > 0 => Vec::new(),
            ReadOnStep::NextUnseen => vec![("Approve", Approve)],
        };
        hints.extend(self.is_in_generated_group().then_some(("Mark group seen", TOGGLE_GROUP)));
        hints.extend(self.has_unseen_in_scope().then_some(("Next unseen", NextUnseen)));
        hints.extend(self.command(NextFlag).map(|_| ("Next flag", NextFlag)));
        let is_last_turn = self.scope == DiffScope::Authored(AuthorFilter::LastTurn);
        let other_view = if is_last_turn { "All changes" } else { "Last turn" };
        hints.extend(self.command(ToggleLastTurn).map(|_| (other_view, ToggleLastTurn)));
        if let Some(comment) = self.comment() {
            let verb = if comment.is_open() { "Resolve" } else { "Reopen" };
            hints.extend([("Edit", Open), (verb, ToggleResolved)]);
        } else if let Some(fold) = self.fold() {
            hints.push((if fold.is_open { "Fold" } else { "Unfold" }, Open));
            let link = self.section().and_then(|section| section.fold_words(&fold).1);
            hints.extend(link.map(|label| (label, FollowFold)));
        } else if self.long_line().is_some() {
            hints.push(("Show or hide the line", Open));
        } else if self.section().is_some_and(FileSection::is_folded) {
            hints.push(("Unfold", Open));
        } else if !self.is_between_tasks() {
            hints.push(("Comment", Comment));
        }
        if self.open_comments() > 0 && !self.is_between_tasks() {
            hints.extend([("Next comment", NextComment), ("Request changes", RequestChanges)]);
        }
        hints.extend([
            ("Find uses", FIND_USES),
            ("Next hunk", NextHunk),
            ("Previous", PreviousHunk),
        ]);
        hints.extend([("More context", MoreContext), ("Editor", OpenInEditor)]);
        hints
    }

    /// The commands that the viewer adds to the palette.
    pub fn commands(&self, data: &ViewData) -> Vec<Command> {
        let keyed = COMMAND_KEYS.iter().filter_map(|binding| self.command(binding.action.clone()));
        let show =
            |command: Command| Command { label: format!("Show: {}", command.label), ..command };
        keyed.chain(self.scope_choices(data, usize::MAX).into_iter().map(show)).collect()
    }

    /// The text and commands shown under the last file: the progress of the review, and what the
    /// user can do next.
    pub fn conclusion(&self, data: &ViewData) -> (String, Vec<Command>) {
        let all_changes = Command::new("Show all changes", SetScope(DiffScope::All).into());
        if self.is_between_tasks() {
            let rest = if self.shows_conflicts() {
                "merges cleanly"
            } else {
                "that they changed is the same"
            };
            return (format!("Everything else in the two tasks {rest}."), vec![all_changes]);
        }
        let (seen, files) = self.progress();
        if self.has_unseen_in_scope() {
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

/// How much text a click selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectionUnit {
    Character,
    Word,
    Line,
}
