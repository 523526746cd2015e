//! The palette: every command, and everything that holds the typed words.

use repobs_core::{Found, Query, one_line};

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

#[derive(Clone, Debug, PartialEq)]
pub enum PaletteAction {
    Open(PaletteMode),
    Type(String),
    MoveTo(usize),
    /// Takes the choice that the cursor is on once what is typed has been listed.
    Choose,
}

/// What comes first in the list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PaletteMode {
    #[default]
    Commands,
    Search,
}

pub struct Choice {
    pub command: Command,
    pub mark: Option<Mark>,
    /// Where it is, or what in it matched.
    pub remark: String,
}

#[derive(Default)]
pub struct Palette {
    pub query: String,
    pub choices: Vec<Choice>,
    pub cursor: usize,

    mode: PaletteMode,
    commands: Vec<Command>,
    /// The search through changed files and commits, which only the monitor can do.
    search: Loader<(), Found>,
}

impl Palette {
    pub fn open(mode: PaletteMode, commands: Vec<Command>, data: &ViewData) -> Self {
        let mut palette = Self { mode, commands, ..Self::default() };
        palette.list(data);
        palette
    }

    pub fn type_query(&mut self, query: String, data: &ViewData, services: &mut Services) {
        self.search = if query.trim().is_empty() {
            Loader::default()
        } else {
            Loader::new((), Query::search(&query), services)
        };
        self.query = query;
        self.list(data);
    }

    /// Whether the monitor is still searching, so that more choices may arrive.
    pub fn is_searching(&self) -> bool {
        self.search.is_loading()
            || matches!(self.search.result(), Some(Ok(found)) if !found.is_complete)
    }

    /// Later finds go below what is listed, so that nothing moves under the user's hand.
    pub fn receive(&mut self, data: &ViewData) {
        if self.search.receive().is_none() {
            return;
        }
        let Some(Ok(found)) = self.search.result() else { return };
        let filter_choice =
            self.choices.pop_if(|last| matches!(last.command.action, Action::SetFilter(_)));
        for hit in found.hits.iter().take(MAX_PLACES) {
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
    }

    fn list(&mut self, data: &ViewData) {
        let query = self.query.trim();
        let is_named = |command: &&Command| has_words([command.label.as_str()].into_iter(), query);
        let choice = |command: &Command| Choice {
            command: command.clone(),
            mark: None,
            remark: String::new(),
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
        // What is named so before what only mentions it, and what is in sight before old history.
        entries.sort_by_cached_key(|entry| {
            let is_named = has_words([entry.label.text.as_str()].into_iter(), query);
            (!is_named, data.tree.row_of(&entry.node).is_none())
        });
        let places = entries.iter().take(MAX_PLACES).map(|entry| place(entry, data));
        self.choices = match self.mode {
            PaletteMode::Commands => commands.into_iter().chain(places).collect(),
            PaletteMode::Search if query.is_empty() => places.collect(),
            PaletteMode::Search => places.chain(commands).collect(),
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
    }
}
