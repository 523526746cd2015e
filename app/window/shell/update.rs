//! Applies an [`Action`] to the model.

use repobs_core::{Edit, Owner, Request, TaskId};

use super::action::{Action, Command, Dialog};
use super::effect::{Effect, Place};
use super::model::{Model, Width};
use super::node::Node;
use super::node_commands;
use super::pane_actions::{InboxAction, LandingAction, PaletteAction, Tab};
use super::view_state::{Filter, Scope};
use crate::platform::desktop;
use crate::window::clean_up::script::{Extent, RemovalCheck};
use crate::window::diff::action::ReviewAction;
use crate::window::inbox::triage;
use crate::window::pages::centre::Centre;
use crate::window::palette::state::Palette;

impl Model {
    pub fn update(&mut self, action: Action) {
        self.memory.note_change(self.link.clock);
        let is_popup = matches!(self.forms.dialog, Some(Dialog::Menu { .. } | Dialog::Palette));
        let is_layout =
            matches!(action, Action::Review(ReviewAction::Resize(_) | ReviewAction::Measure(..)));
        if is_popup
            && !is_layout
            && !matches!(action, Action::Measure(_) | Action::Hold(_) | Action::Palette(_))
        {
            self.forms.dialog = None;
            self.palette = Palette::default();
        }
        self.apply(action);
        self.follow_up();
    }

    pub(super) fn follow_up(&mut self) {
        while !self.link.follow_ups.is_empty() {
            let action = self.link.follow_ups.remove(0);
            self.apply(action);
        }
    }

    fn apply(&mut self, action: Action) {
        let (world, link) = (&mut self.world, &mut self.link);
        match action {
            Action::Select(node) => self.select(node, false),
            Action::Step(node) => self.select(node, true),
            Action::Reveal(node) => self.reveal(node),
            Action::RevealTab(node, tab) => {
                self.reveal(node);
                self.apply(Action::SetTab(tab));
                self.focus(Place::Centre);
            }
            Action::RevealInbox => {
                self.reveal(Node::Inbox);
                self.focus(Place::Centre);
            }
            Action::Travel(way) => self.travel(way),
            Action::SetOpen(node, is_open) => self.set_open(node, is_open),
            Action::SetTab(tab) => {
                self.centre.set_tab(tab);
                self.refresh_page();
            }
            Action::StepTab(step) => self.step_tab(step),
            Action::SelectCard(node) => {
                if let Centre::Board(board) = &mut self.centre {
                    board.select(node);
                }
                self.inspect();
            }
            Action::NextAttention => self.step_attention(1),
            Action::PreviousAttention => self.step_attention(-1),
            Action::SetFilter(filter) => self.set_filter(filter),
            Action::ToggleAttention => {
                let filter = world.state.filter.clone();
                let is_on = filter.scope == Scope::Attention;
                let scope = if is_on { Scope::All } else { Scope::Attention };
                self.set_filter(Filter { scope, ..filter });
            }
            Action::Sort(table, sort) => {
                match sort {
                    Some(sort) => world.state.sorts.insert(table, sort),
                    None => world.state.sorts.remove(&table),
                };
                self.refresh_page();
            }
            Action::Hold(list) => {
                if std::mem::replace(&mut self.held, list).is_some() {
                    self.rebuild();
                }
            }

            Action::Inbox(action) => {
                self.inbox.apply(action);
                self.inspect();
            }
            Action::Landing(action) => match &mut self.centre {
                Centre::Repository(page) => page.apply(action, world, link),
                Centre::CleanUp(pane) => pane.apply(action, world, link),
                _ => {}
            },
            Action::Journal(action) => {
                if let Centre::Activity(page) = &mut self.centre {
                    page.apply(action, world, link);
                }
                self.inspect();
            }
            Action::Palette(PaletteAction::Open(emphasis)) => {
                self.palette = Palette::open(emphasis, self.every_command(), &self.world);
                self.forms.dialog = Some(Dialog::Palette);
            }
            Action::Palette(PaletteAction::Type(query)) => {
                self.palette.type_query(query, world, link)
            }
            Action::Palette(PaletteAction::MoveTo(place)) => self.palette.cursor = place,
            Action::Palette(PaletteAction::Choose) => {
                if let Some(choice) = self.palette.choices.get(self.palette.cursor) {
                    self.update(choice.command.action.clone());
                }
            }
            Action::Sessions(action) => {
                if let Some(pane) = self.centre.sessions() {
                    pane.apply(action, world, link);
                }
            }
            Action::Review(action) => {
                if let Some(review) = self.centre.review() {
                    review.apply(action, world, link);
                }
            }
            Action::RevealDiff(task, action) => {
                self.apply(Action::RevealTab(task.into(), Tab::Changes));
                self.apply(Action::Review(action));
            }
            Action::Note(action) => self.editor.apply(action, world, link),
            Action::EditNotes(node, place) => self.edit_notes(node, place),
            Action::Triage(nodes, what) => {
                triage::apply(&nodes, what, world, link);
                if self.shows_inbox() {
                    self.inbox.move_past(&nodes, what);
                    self.inspect();
                }
            }
            Action::Undo => link.undo(),
            Action::Edit(edit) => self.edit(edit),
            Action::RetrySaves | Action::DiscardUnsaved => {
                match action {
                    Action::RetrySaves => link.drafts.retry(&mut link.monitor, link.clock),
                    _ => link.drafts.discard_failed(),
                }
                let dialog = self.forms.dialog.take_if(|dialog| *dialog == Dialog::Unsaved);
                self.is_closing = dialog.is_some();
            }

            Action::Open(dialog) => self.forms.dialog = Some(dialog),
            Action::OpenChoices(commands) => {
                self.forms.dialog = Some(Dialog::Menu { commands, at: None })
            }
            Action::Browse => link.effects.push(Effect::Browse),
            Action::Submit => self.forms.submit(world, link),
            Action::CloseDialog => self.forms.close(),
            Action::AddRepositories(paths) => self.forms.add(paths, world),
            Action::Copy(text) => link.copy(text),
            Action::CopyRemoval(id) => {
                let tasks = vec![TaskId::Worktree(id)];
                self.removal = Some(RemovalCheck::begin(tasks, Extent::Worktree, world, link));
            }
            Action::CleanUp(task) => {
                self.reveal(Node::CleanUp);
                self.apply(Action::Landing(LandingAction::Tick(task)));
            }
            Action::CopyCleanUp(tasks) => {
                self.removal = Some(RemovalCheck::begin(tasks, Extent::WithBranch, world, link));
            }
            Action::GoToAgent(id) => self.outside.go_to_agent(&id, world, link),
            Action::OpenFolder(path) => {
                self.outside.desktop.ask(desktop::Request::OpenFolder(path))
            }
            Action::OpenInEditor(folder, at) => self.outside.open_in_editor(folder, at, world),
            Action::TestAlert => self.outside.test_alert(),
            Action::Rescan => {
                link.monitor.request(Request::Rescan);
                link.say("Reading everything again");
            }
            Action::Say(text) => link.say(text),

            Action::Prefer(preference) => {
                world.state.prefer(preference);
                self.rebuild();
            }
            Action::Measure(measures) => world.state.measures = measures,
            Action::ToggleTree => world.state.shows_tree ^= true,
            Action::ToggleInspector if self.width == Width::Narrow => {
                self.inspector_covers_centre ^= true
            }
            Action::ToggleInspector => world.state.shows_inspector ^= true,
            Action::ToggleStrip => self.toggle_strip(),
            Action::Focus(place) => self.focus(place),
            Action::Escape => self.escape(),
            Action::Quit => self.outside.tray.quit(link),
        }
    }

    /// The page's, the selection's and the window's, each once.
    fn every_command(&self) -> Vec<Command> {
        let mut all = self.centre.commands(&self.world);
        let own = self.inspected().map(|node| node_commands::of_node(&node, &self.world));
        // The keys of a row's own commands work only in its list.
        let own = own.into_iter().flatten().map(|command| Command { key: None, ..command });
        for command in self.window_commands().into_iter().chain(own) {
            if all.iter().all(|listed| listed.label != command.label) {
                all.push(command);
            }
        }
        all
    }

    fn edit_notes(&mut self, node: Node, place: Place) {
        if self.inspected().as_ref() != Some(&node) {
            match self.centre {
                Centre::Inbox if self.inbox.rows.iter().any(|row| row.target == node) => {
                    let home = self.world.home_of(&node);
                    self.apply(Action::Inbox(InboxAction::MoveTo(home)));
                }
                _ => self.reveal(node),
            }
        }
        self.focus(place);
    }

    fn edit(&mut self, edit: Edit) {
        match &edit {
            Edit::DeleteAnnotation(id) => {
                self.link
                    .drafts
                    .forget(|owner, _| matches!(owner, Owner::Session(own) if own == id));
            }
            Edit::Unregister(id) if self.world.state.selection == Node::Repository(*id) => {
                self.select(Node::Inbox, false);
            }
            Edit::ChooseBase(..) | Edit::CompareWith(..) => self.forms.dialog = None,
            _ => {}
        }
        self.link.edit(edit);
    }
}
