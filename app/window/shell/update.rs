//! Applies an [`Action`] to the model.

use repobs_core::{Edit, Owner, Request, TaskId};

use super::action::{Action, Command, Effect, FocusTarget, Tab};
use super::commands;
use super::model::{Model, Width};
use super::node::Node;
use super::view_state::{Filter, FilterScope};
use crate::platform::desktop;
use crate::window::clean_up::script::{RemovalCheck, RemovalScope};
use crate::window::dialogs::state::Dialog;
use crate::window::diff::action::DiffAction;
use crate::window::inbox::state::InboxAction;
use crate::window::inbox::triage;
use crate::window::journal;
use crate::window::pages::centre::Centre;
use crate::window::palette::state::{CommandPalette, PaletteAction, PaletteMode};
use crate::window::task_list::state::TaskListAction;

impl Model {
    pub fn update(&mut self, action: Action) {
        self.memory.note_change(self.services.clock);
        let is_popup = matches!(self.dialogs.dialog, Some(Dialog::Menu { .. } | Dialog::Palette));
        let is_layout = matches!(
            action,
            Action::Diff(
                DiffAction::Resize(_) | DiffAction::Measure(..) | DiffAction::MeasureProse(..)
            )
        );
        if is_popup
            && !is_layout
            && !matches!(action, Action::Measure(_) | Action::Hold(_) | Action::Palette(_))
        {
            self.dialogs.dialog = None;
            self.palette = CommandPalette::default();
        }
        self.apply(action);
        self.follow_up();
    }

    pub(super) fn follow_up(&mut self) {
        while !self.services.follow_ups.is_empty() {
            let action = self.services.follow_ups.remove(0);
            self.apply(action);
        }
    }

    fn apply(&mut self, action: Action) {
        let (data, services) = (&mut self.data, &mut self.services);
        match action {
            Action::Select(node) => self.select(node, false),
            Action::Step(node) => self.select(node, true),
            Action::Reveal(node) => self.reveal(node),
            Action::RevealTab(node, tab) => {
                self.reveal(node);
                self.apply(Action::SetTab(tab));
                self.enter_page();
            }
            Action::EnterPage => self.enter_page(),
            Action::RevealInbox => {
                self.reveal(Node::Inbox);
                self.focus(FocusTarget::Centre);
            }
            Action::Travel(direction) => self.travel(direction),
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
                let filter = data.state.filter.clone();
                let is_on = filter.scope == FilterScope::Attention;
                let scope = if is_on { FilterScope::All } else { FilterScope::Attention };
                self.set_filter(Filter { scope, ..filter });
            }
            Action::Sort(table, sort) => {
                match sort {
                    Some(sort) => data.state.sorts.insert(table, sort),
                    None => data.state.sorts.remove(&table),
                };
                self.refresh_page();
            }
            Action::Hold(list) => {
                if std::mem::replace(&mut self.held, list).is_some() {
                    self.refresh_panes();
                }
            }

            Action::Inbox(action) => {
                self.inbox.apply(action);
                self.inspect();
            }
            Action::TaskList(action) => match &mut self.centre {
                Centre::Repository(page) => page.apply(action, data, services),
                Centre::CleanUp(pane) => pane.apply(action, data, services),
                _ => {}
            },
            Action::Journal(action) => {
                if let Centre::Activity(page) = &mut self.centre {
                    page.apply(action, data, services);
                }
                self.inspect();
            }
            Action::Palette(PaletteAction::Open(mode)) => {
                let task = self.inspected().and_then(|node| self.data.task_of(&node));
                if mode == PaletteMode::Files && task.is_none() {
                    return self.services.show_message("Select a task to open one of its files");
                }
                self.palette = CommandPalette::open(mode, self.every_command(), task);
                self.palette.type_query(String::new(), &self.data, &mut self.services);
                self.dialogs.dialog = Some(Dialog::Palette);
            }
            Action::Palette(PaletteAction::Type(query)) => {
                self.palette.type_query(query, data, services)
            }
            Action::Palette(PaletteAction::MoveTo(place)) => self.palette.cursor = place,
            Action::Palette(PaletteAction::Choose) if self.palette.is_listing_files() => {
                self.palette.chooses_when_listed = true;
            }
            Action::Palette(PaletteAction::Choose) => {
                if let Some(choice) = self.palette.choices.get(self.palette.cursor) {
                    self.update(choice.command.action.clone());
                }
            }
            Action::Sessions(action) => {
                if let Some(pane) = self.centre.sessions() {
                    pane.apply(action, data, services);
                }
            }
            Action::Comments(action) => {
                if let Centre::Task(page) = &mut self.centre
                    && let Some(pane) = &mut page.comments
                {
                    pane.apply(action, services);
                }
            }
            Action::Diff(action) => {
                if let Some(diff) = self.centre.diff() {
                    diff.apply(action, data, services);
                }
            }
            Action::RevealDiff(task, action) => {
                self.apply(Action::RevealTab(task.into(), Tab::Changes));
                self.apply(Action::Diff(action));
            }
            Action::Note(action) => self.editor.apply(action, data, services),
            Action::EditNotes(node, place) => self.edit_notes(node, place),
            Action::Triage(nodes, what) => {
                triage::apply(&nodes, what, data, services);
                if self.shows_inbox() {
                    self.inbox.move_past(&nodes, what);
                    self.inspect();
                }
            }
            Action::Undo => services.undo(),
            Action::Edit(edit) => self.edit(edit),
            Action::RetrySaves | Action::DiscardUnsaved => {
                match action {
                    Action::RetrySaves => {
                        services.drafts.retry(&mut services.monitor, services.clock)
                    }
                    _ => services.drafts.discard_failed(),
                }
                let dialog = self.dialogs.dialog.take_if(|dialog| *dialog == Dialog::Unsaved);
                self.is_closing = dialog.is_some();
            }

            Action::Open(dialog) => self.dialogs.dialog = Some(dialog),
            Action::OpenChoices(commands) => {
                self.dialogs.dialog = Some(Dialog::Menu { commands, at: None })
            }
            Action::Browse => services.effects.push(Effect::Browse),
            Action::Submit => self.dialogs.submit(data, services),
            Action::CloseDialog => self.dialogs.close(),
            Action::AddRepositories(paths) => self.dialogs.add(paths, data),
            Action::Copy(text) => services.copy(text),
            Action::CopyRemoval(id) => {
                let tasks = vec![TaskId::Worktree(id)];
                self.removal =
                    Some(RemovalCheck::begin(tasks, RemovalScope::Worktree, data, services));
            }
            Action::CleanUp(task) => {
                self.reveal(Node::CleanUp);
                self.apply(Action::TaskList(TaskListAction::Tick(task)));
            }
            Action::CopyCleanUp(tasks) => {
                self.removal =
                    Some(RemovalCheck::begin(tasks, RemovalScope::WithBranch, data, services));
            }
            Action::GoToAgent(id) => self.desktop.go_to_agent(&id, data, services),
            Action::OpenFolder(path) => self.desktop.system.ask(desktop::Request::OpenFolder(path)),
            Action::OpenInEditor(folder, at) => self.desktop.open_in_editor(folder, at, data),
            Action::CopyStandUp => {
                self.stand_up.restart((), journal::state::stand_up_query(data), services)
            }
            Action::TestAlert => self.desktop.test_alert(),
            Action::Rescan => {
                services.monitor.request(Request::Rescan);
                services.show_message("Reading everything again");
            }
            Action::Say(text) => services.show_message(text),

            Action::Prefer(preference) => {
                data.state.prefer(preference);
                self.rebuild();
            }
            Action::Measure(measures) => data.state.measures = measures,
            Action::ToggleTree => self.toggle_tree(),
            Action::ToggleInspector if self.width == Width::Narrow => {
                self.inspector_covers_centre ^= true
            }
            Action::ToggleInspector => self.toggle_inspector(),
            Action::ToggleCompact => self.toggle_compact(),
            Action::Focus(place) => self.focus(place),
            Action::Escape => self.escape(),
            Action::Quit => self.desktop.tray.quit(services),
        }
    }

    /// The commands of the page, the selection and the window, without duplicates.
    fn every_command(&self) -> Vec<Command> {
        let mut all = self.centre.commands(&self.data);
        let own = self.inspected().map(|node| commands::of_node(&node, &self.data));
        // The keys of a row's own commands work only in its list.
        let own = own.into_iter().flatten().map(|command| Command { key: None, ..command });
        for command in self.window_commands().into_iter().chain(own) {
            if all.iter().all(|listed| listed.label != command.label) {
                all.push(command);
            }
        }
        all
    }

    fn edit_notes(&mut self, node: Node, place: FocusTarget) {
        if self.inspected().as_ref() != Some(&node) {
            match self.centre {
                Centre::Inbox if self.inbox.rows.iter().any(|row| row.target == node) => {
                    let row = self.data.task_or_self(&node);
                    self.apply(Action::Inbox(InboxAction::MoveTo(row)));
                }
                _ => self.reveal(node),
            }
        }
        self.focus(place);
    }

    fn edit(&mut self, edit: Edit) {
        match &edit {
            Edit::DeleteAnnotation(id) => {
                self.services
                    .drafts
                    .forget(|owner, _| matches!(owner, Owner::Session(own) if own == id));
            }
            Edit::Unregister(id) if self.data.state.selection == Node::Repository(*id) => {
                self.select(Node::Inbox, false);
            }
            Edit::ChooseBase(..) | Edit::CompareWith(..) => self.dialogs.dialog = None,
            _ => {}
        }
        self.services.edit(edit);
    }
}
