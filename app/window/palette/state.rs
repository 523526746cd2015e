//! The palette's state: it lists the commands, nodes and task files that match the typed words.

use std::sync::Arc;

use repobs_core::{FileList, Found, Owner, Query, SearchField, TaskId, one_line};

use crate::window::diff::action::DiffAction;
use crate::window::diff::file_list::folder_of;
use crate::window::diff::jumps::Target;

use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::ViewData;
use crate::window::shell::loader::Loader;
use crate::window::shell::matching::has_words;
use crate::window::shell::node::Node;
use crate::window::shell::services::Services;
use crate::window::shell::view_state::Filter;
use crate::window::tree::state::TreeEntry;
use crate::window::widgets::content::Mark;
use crate::words;

const MAX_PLACES: usize = 50;
/// The most files of the selected task that are listed when the palette also lists commands and
/// nodes.
const MAX_FILES: usize = 5;

/// Something that the user asks of the command palette.
#[derive(Clone, Debug, PartialEq)]
pub enum PaletteAction {
    Open(PaletteMode),
    Type(String),
    MoveTo(usize),
    /// Runs the choice that the cursor is on. If the matching files are still being listed, it
    /// waits for them first.
    Choose,
}

/// What the palette lists first: commands, the nodes that match a search, or only files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PaletteMode {
    #[default]
    Commands,
    Search,
    /// Lists only the files of the selected task, by a fuzzy match.
    Files,
}

/// One row of the palette, with the command that choosing it runs.
pub struct Choice {
    pub command: Command,
    pub mark: Option<Mark>,
    /// The text after the label, which says where the choice is found or which part of it matched.
    pub remark: String,
    /// Whether the choice is a session that has ended. Files are listed above such sessions.
    is_history: bool,
}

/// The state of the command palette: the typed text, the matching choices and their queries.
#[derive(Default)]
pub struct CommandPalette {
    pub query: String,
    pub choices: Vec<Choice>,
    pub cursor: usize,

    pub mode: PaletteMode,
    /// Whether Enter was pressed before the files that match had been found.
    pub chooses_when_listed: bool,

    /// The task whose files can be opened.
    task: Option<TaskId>,
    files: Loader<(), Arc<FileList>>,
    /// The task's files that best match the typed text, keyed by that text.
    matches: Loader<String, Vec<String>>,
    commands: Vec<Command>,
    /// The search through changed files and commits, which only the monitor can do.
    search: Loader<(), Found>,
}

impl CommandPalette {
    pub fn open(mode: PaletteMode, commands: Vec<Command>, task: Option<TaskId>) -> Self {
        Self { mode, commands, task, ..Self::default() }
    }

    pub fn type_query(&mut self, query: String, data: &ViewData, services: &mut Services) {
        self.query = query;
        if self.mode != PaletteMode::Files {
            self.search = Loader::default();
            if !self.query.trim().is_empty() {
                self.search.restart((), Query::search(&self.query), services);
            }
            self.list(data);
        }
        self.matches.stop();
        self.match_files(services);
    }

    /// Splits typed text such as `main.rs:12` into the file's name and the line, counted from zero.
    fn typed_place(&self) -> (&str, Option<u32>) {
        let typed = self.query.trim().trim_matches('"');
        match typed.rsplit_once(':') {
            Some((name, line)) if line.bytes().all(|byte| byte.is_ascii_digit()) => {
                (name, line.parse::<u32>().ok().map(|line| line.saturating_sub(1)))
            }
            _ => (typed, None),
        }
    }

    /// Starts the query for the task's files and, once those have arrived, the query for the ones
    /// that match the typed text.
    fn match_files(&mut self, services: &mut Services) {
        let typed = self.typed_place().0.to_owned();
        let is_wanted = self.mode == PaletteMode::Files || !typed.is_empty();
        let Some(task) = self.task.as_ref().filter(|_| is_wanted) else { return };
        self.files.ask((), |()| Query::file_list(task.clone()), services);
        if let Some(files) = self.files.answer() {
            self.matches.ask(typed, |typed| Query::file_names(files.clone(), typed), services);
        }
    }

    /// Whether the palette lists only files, and is still waiting for those that match the typed
    /// text.
    pub fn is_listing_files(&self) -> bool {
        self.mode == PaletteMode::Files && (self.files.is_loading() || self.matches.is_loading())
    }

    /// The error, if the palette lists only files and they could not be listed.
    pub fn failure(&self) -> Option<&str> {
        self.files.failure().or(self.matches.failure()).filter(|_| self.mode == PaletteMode::Files)
    }

    pub fn receive(&mut self, data: &ViewData, services: &mut Services) {
        if self.files.receive().is_some() {
            self.match_files(services);
        }
        if self.matches.receive().is_some() {
            self.list_files(data);
        }
        if self.search.receive().is_some() {
            self.list_hits(data);
        }
        if !self.is_listing_files() && std::mem::take(&mut self.chooses_when_listed) {
            services.then(Action::Palette(PaletteAction::Choose));
        }
    }

    fn list_files(&mut self, data: &ViewData) {
        let (Some(task), (typed, line)) = (&self.task, self.typed_place()) else { return };
        let paths = self.matches.result().and_then(Result::ok).into_iter().flatten();
        if self.mode == PaletteMode::Files {
            self.choices = paths.map(|path| file(task, path, line, None)).collect();
            self.cursor = 0;
            return;
        }
        let named =
            paths.filter(|path| has_words([path.as_str()].into_iter(), typed)).take(MAX_FILES);
        let choices: Vec<_> = named.map(|path| file(task, path, line, Some(data))).collect();
        choices.into_iter().for_each(|choice| self.add_file(choice));
    }

    /// Inserts a file's choice above the sessions that have ended, unless it is listed already. A
    /// cursor that the user has moved stays on its choice.
    fn add_file(&mut self, choice: Choice) {
        if self.choices.iter().all(|listed| listed.command.action != choice.command.action) {
            let is_later =
                |it: &Choice| it.is_history || matches!(it.command.action, Action::SetFilter(_));
            let place = self.choices.iter().position(is_later).unwrap_or(self.choices.len());
            self.choices.insert(place, choice);
            self.cursor += usize::from(self.cursor > 0 && self.cursor >= place);
        }
    }

    /// Whether the monitor is still searching, so that more choices may arrive.
    pub fn is_searching(&self) -> bool {
        self.search.is_loading()
            || matches!(self.search.result(), Some(Ok(found)) if !found.is_complete)
    }

    /// Adds the results of the monitor's search below the existing choices, so that no choice moves
    /// while the user is picking one.
    fn list_hits(&mut self, data: &ViewData) {
        let Some(Ok(found)) = self.search.result() else { return };
        let mut files = Vec::new();
        let filter_choice =
            self.choices.pop_if(|last| matches!(last.command.action, Action::SetFilter(_)));
        for hit in found.hits.iter().take(MAX_PLACES) {
            if let (Owner::Task(task), Some((SearchField::Paths, path))) = (&hit.owner, &hit.detail)
            {
                files.push(file(task, path, None, Some(data)));
                continue;
            }
            let node = Node::from(hit.owner.clone());
            let Some(mut choice) = data.tree.entry(&node).map(|entry| place(entry, data)) else {
                continue;
            };
            let detail = hit.detail.as_ref().map(|(_, line)| one_line(line));
            choice.remark = words::joined([Some(choice.remark), detail], " · ");
            match self.choices.iter_mut().find(|own| own.command.action == choice.command.action) {
                Some(listed) => *listed = choice,
                None => self.choices.push(choice),
            }
        }
        self.choices.extend(filter_choice);
        files.into_iter().for_each(|choice| self.add_file(choice));
    }

    fn list(&mut self, data: &ViewData) {
        let query = self.query.trim();
        let is_named = |command: &&Command| has_words([command.label.as_str()].into_iter(), query);
        let choice = |command: &Command| Choice {
            command: command.clone(),
            mark: None,
            remark: String::new(),
            is_history: false,
        };
        let commands: Vec<_> = self.commands.iter().filter(is_named).map(choice).collect();

        let is_place =
            |entry: &&TreeEntry| !entry.node.is_fixed() && !matches!(entry.node, Node::Group(_));
        let mut entries: Vec<_> = match (query, self.mode) {
            ("", PaletteMode::Commands) => Vec::new(),
            ("", PaletteMode::Search) => data
                .tree
                .rows
                .iter()
                .map(|row| &data.tree.entries[row.entry])
                .filter(is_place)
                .collect(),
            _ => data
                .tree
                .entries
                .iter()
                .filter(is_place)
                .filter(|entry| entry.has_words(query))
                .collect(),
        };
        // Matches in a name come before other matches, and visible rows before collapsed ones.
        entries.sort_by_cached_key(|entry| {
            let is_named = has_words([entry.label.text.as_str()].into_iter(), query);
            (!is_named, data.tree.row_of(&entry.node).is_none())
        });
        let places = entries.iter().take(MAX_PLACES).map(|entry| place(entry, data));
        self.choices = match self.mode {
            PaletteMode::Commands => commands.into_iter().chain(places).collect(),
            PaletteMode::Search if query.is_empty() => places.collect(),
            PaletteMode::Search | PaletteMode::Files => places.chain(commands).collect(),
        };
        if !query.is_empty() && !entries.is_empty() {
            let filter = Filter { query: query.to_owned(), ..data.state.filter.clone() };
            let label = format!("Show only what matches “{}”", one_line(query));
            self.choices.push(choice(&Command::new(label, Action::SetFilter(filter))));
        }
        self.cursor = 0;
    }
}

fn place(entry: &TreeEntry, data: &ViewData) -> Choice {
    let above: Vec<_> = data.tree.ancestors(&entry.node).collect();
    let task = above.first().filter(|_| entry.session.is_some());
    let names = [above.last(), task].map(|own| own.map(|own| own.label.text.clone()));
    Choice {
        command: Command::new(&entry.label.text, Action::Reveal(entry.node.clone())),
        mark: entry.label.mark.or(Some(Mark::Repository)),
        remark: words::joined(names, " · "),
        is_history: matches!(&entry.node, Node::Session(id) if data.snapshot.session(id).is_none_or(|it| !it.is_current())),
    }
}

/// The choice that opens a file. With `data`, it also names the task.
fn file(task: &TaskId, path: &str, line: Option<u32>, data: Option<&ViewData>) -> Choice {
    let target = line.map_or_else(|| Target::file(path), |line| Target::line(path, line));
    let open = Action::RevealDiff(task.clone(), DiffAction::JumpTo(target));
    let owner = data.map(|data| data.name_of(&task.clone().into()));
    Choice {
        command: Command::new(one_line(words::last_part(path)), open),
        mark: Some(Mark::File),
        remark: words::joined([Some(one_line(folder_of(path))), owner], " · "),
        is_history: false,
    }
}
