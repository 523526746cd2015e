//! The viewer's commands, for its menus and the palette.

use repobs_core::{Review, TaskId, counted, one_line};

use super::action::ReviewAction::*;
use super::action::{Narrowing, ReviewAction, Switch};
use super::keys::{COMMAND_KEYS, binding_of};
use super::marks::Onward;
use super::section::Section;
use super::state::ReviewPane;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::World;
use crate::window::shell::node::Node;
use crate::window::shell::node_commands;
use crate::window::shell::pane_actions::Triage;
use crate::window::shell::shortcut::Shortcut;

/// The Commits tab leads to the older ones.
const COMMITS_IN_MENU: usize = 12;

impl From<ReviewAction> for Action {
    fn from(action: ReviewAction) -> Self {
        Self::Review(action)
    }
}

impl ReviewPane {
    fn command(&self, action: ReviewAction) -> Option<Command> {
        let is_for_own_changes = matches!(
            action,
            ReadOn | NextUnseen | ToggleHunkSeen | ToggleFileSeen | Comment | CommentOnFile
        );
        let applies = match action {
            ToggleResolved | DeleteComment => self.comment().is_some(),
            CopyFeedback | NextComment => self.open_comments() > 0,
            NextMatch | PreviousMatch => self.search.is_some(),
            Toggle(Switch::Whitespace) => !self.is_collision(),
            Toggle(_) => true,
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

    fn menu(&self, groups: &[&[ReviewAction]]) -> Vec<Command> {
        let commands = |group: &&[ReviewAction]| {
            group.iter().filter_map(|action| self.command(action.clone())).collect()
        };
        grouped(groups.iter().map(commands))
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
            &[NextFile, PreviousFile, NextComment],
            &[CommentOnFile, CopyFeedback],
        ])
    }

    pub fn scope_menu(&self, world: &World) -> Vec<Command> {
        let compare = Command { starts_group: true, ..node_commands::compare_with(&self.task) };
        self.narrowings(world).into_iter().chain([compare]).collect()
    }

    fn narrowings(&self, world: &World) -> Vec<Command> {
        let choice = |label: String, narrowing: Narrowing| {
            let is_chosen = self.narrowing == narrowing;
            Command::new(label, Narrow(narrowing).into()).checked(is_chosen)
        };
        let plain = |narrowing: Narrowing| choice(narrowing.label(world), narrowing);
        let uncommitted = self.task.worktree().map(|_| Narrowing::Uncommitted);
        let parts = [Narrowing::All, Narrowing::Unseen].into_iter().chain(uncommitted);
        let own = world.snapshot.repository(self.task.repo()).zip(self.task.worktree());
        let rivals = own.into_iter().flat_map(|(repo, id)| repo.rivals(id));
        let rivals =
            rivals.map(|rival| Narrowing::Collision(TaskId::Worktree(rival.worktree.clone())));
        let commits =
            self.changes.iter().flat_map(|changes| &changes.commits).take(COMMITS_IN_MENU);
        let commits = commits.map(|commit| {
            let label = format!("{}  {}", commit.id.short(), one_line(&commit.subject));
            choice(label, Narrowing::Commit(commit.id.clone()))
        });
        grouped([parts.map(plain).collect(), rivals.map(plain).collect(), commits.collect()])
    }

    /// The keys that matter now, the most useful first, in few words.
    pub fn hints(&self) -> Vec<(&'static str, ReviewAction)> {
        let mut hints = match self.onward() {
            Onward::ShowRest => vec![("Read on", ReadOn), ("Mark file seen", ToggleFileSeen)],
            Onward::MarkHunk => vec![("Mark hunk seen", ReadOn)],
            Onward::MarkFile => vec![("Mark file seen", ReadOn)],
            Onward::NextUnseen => Vec::new(),
        };
        hints.extend(self.has_unseen_in_view().then_some(("Next unseen", NextUnseen)));
        if let Some(comment) = self.comment() {
            let verb = if comment.is_open() { "Resolve" } else { "Reopen" };
            hints.extend([("Edit", Open), (verb, ToggleResolved)]);
        } else if self.section().is_some_and(Section::is_folded) {
            hints.push(("Unfold", Open));
        } else if !self.is_collision() {
            hints.push(("Comment", Comment));
        }
        hints.extend([("Next hunk", NextHunk), ("Previous", PreviousHunk)]);
        hints.extend([("More context", MoreContext), ("Editor", OpenInEditor)]);
        if self.open_comments() > 0 && !self.is_collision() {
            hints.extend([("Next comment", NextComment), ("Copy feedback", CopyFeedback)]);
        }
        hints
    }

    /// For the palette.
    pub fn commands(&self, world: &World) -> Vec<Command> {
        let keyed = COMMAND_KEYS.iter().filter_map(|binding| self.command(binding.action.clone()));
        let show =
            |command: Command| Command { label: format!("Show: {}", command.label), ..command };
        keyed.chain(self.narrowings(world).into_iter().map(show)).collect()
    }

    /// What stands under the last file: how far the review is, and what can follow.
    pub fn conclusion(&self, world: &World) -> (String, Vec<Command>) {
        let all_changes = Command::new("Show all changes", Narrow(Narrowing::All).into());
        if self.is_collision() {
            return ("Everything else in the two tasks merges cleanly.".into(), vec![all_changes]);
        }
        let (seen, files) = self.progress();
        if self.has_unseen_in_view() {
            let words = format!("{} still to read.", counted(files - seen, "file"));
            return (words, self.command(NextUnseen).into_iter().collect());
        }
        let mut commands: Vec<_> = self.command(CopyFeedback).into_iter().collect();
        if !matches!(self.narrowing, Narrowing::All | Narrowing::Unseen) {
            commands.push(all_changes);
            return ("You have seen everything in this view.".into(), commands);
        }
        if seen < files {
            commands
                .push(Command::new("Show whitespace changes", Toggle(Switch::Whitespace).into()));
            return ("Only changes of whitespace are left unseen.".into(), commands);
        }
        let node = Node::from(self.task.clone());
        let has_expired = (world.snapshot.repository(self.task.repo()))
            .is_some_and(|repo| repo.changed_since_review(&self.task));
        let review = world.annotation_of(&node).map(|notes| notes.review);
        if has_expired || !matches!(review, Some(Review::Reviewed | Review::Complete)) {
            let mark = Action::Triage(vec![node], Triage::Mark(Review::Reviewed));
            commands.push(
                Command::new("Mark the task reviewed", mark)
                    .key(Shortcut::Review(Review::Reviewed)),
            );
        }
        ("You have seen every change.".into(), commands)
    }
}

fn grouped(groups: impl IntoIterator<Item = Vec<Command>>) -> Vec<Command> {
    let mut commands = Vec::new();
    for mut group in groups {
        if let Some(first) = group.first_mut() {
            first.starts_group = !commands.is_empty();
        }
        commands.extend(group);
    }
    commands
}
