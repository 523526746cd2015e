//! The palette: every command, and everything that holds the typed words.

use repobs_core::{Found, Query, Subscription, one_line};

use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::World;
use crate::window::shell::matching::has_words;
use crate::window::shell::node::Node;
use crate::window::shell::pane_actions::Emphasis;
use crate::window::shell::services::Link;
use crate::window::shell::view_state::Filter;
use crate::window::tree::state::Entry;
use crate::window::widgets::content::Mark;
use crate::words;

const MAX_PLACES: usize = 50;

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
    /// Git and the logs are still being read for more.
    pub is_searching: bool,
    emphasis: Emphasis,
    commands: Vec<Command>,
    search: Option<Subscription<Found>>,
}

impl Palette {
    pub fn open(emphasis: Emphasis, commands: Vec<Command>, world: &World) -> Self {
        let mut palette = Self { emphasis, commands, ..Self::default() };
        palette.list(world);
        palette
    }

    pub fn type_query(&mut self, query: String, world: &World, link: &mut Link) {
        self.search = (!query.trim().is_empty()).then(|| link.ask(Query::search(&query)));
        (self.query, self.is_searching) = (query, self.search.is_some());
        self.list(world);
    }

    /// Later finds go below what is listed, so that nothing moves under the user's hand.
    pub fn receive(&mut self, world: &World) {
        let Some(answer) = self.search.as_ref().and_then(Subscription::take) else { return };
        self.is_searching = answer.as_ref().is_ok_and(|found| !found.is_complete);
        let narrowing =
            self.choices.pop_if(|last| matches!(last.command.action, Action::SetFilter(_)));
        for hit in answer.map(|found| found.hits).unwrap_or_default().into_iter().take(MAX_PLACES) {
            let node = Node::from(hit.owner);
            let Some(mut choice) = world.tree.entry(&node).map(|entry| place(entry, world)) else {
                continue;
            };
            let detail = hit.detail.map(|(_, line)| one_line(&line));
            choice.remark = words::joined([Some(choice.remark), detail], " · ");
            match self.choices.iter_mut().find(|own| own.command.action == choice.command.action) {
                Some(listed) => *listed = choice,
                None => self.choices.push(choice),
            }
        }
        self.choices.extend(narrowing);
    }

    fn list(&mut self, world: &World) {
        let query = self.query.trim();
        let is_named = |command: &&Command| has_words([command.label.as_str()].into_iter(), query);
        let choice = |command: &Command| Choice {
            command: command.clone(),
            mark: None,
            remark: String::new(),
        };
        let commands: Vec<_> = self.commands.iter().filter(is_named).map(choice).collect();

        let is_place =
            |entry: &&Entry| !entry.node.is_fixed() && !matches!(entry.node, Node::Group(_));
        let mut entries: Vec<_> = match (query, self.emphasis) {
            ("", Emphasis::Commands) => Vec::new(),
            ("", Emphasis::Search) => world
                .tree
                .rows
                .iter()
                .map(|row| &world.tree.entries[row.entry])
                .filter(is_place)
                .collect(),
            _ => world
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
            (!is_named, world.tree.row_of(&entry.node).is_none())
        });
        let places = entries.iter().take(MAX_PLACES).map(|entry| place(entry, world));
        self.choices = match self.emphasis {
            Emphasis::Commands => commands.into_iter().chain(places).collect(),
            Emphasis::Search if query.is_empty() => places.collect(),
            Emphasis::Search => places.chain(commands).collect(),
        };
        if !query.is_empty() && !entries.is_empty() {
            let filter = Filter { query: query.to_owned(), ..world.state.filter.clone() };
            let label = format!("Show only what matches “{}”", one_line(query));
            self.choices.push(choice(&Command::new(label, Action::SetFilter(filter))));
        }
        self.cursor = 0;
    }
}

fn place(entry: &Entry, world: &World) -> Choice {
    let above: Vec<_> = world.tree.ancestors(&entry.node).collect();
    let task = above.first().filter(|_| entry.session.is_some());
    let names = [above.last(), task].map(|own| own.map(|own| own.label.text.clone()));
    Choice {
        command: Command::new(&entry.label.text, Action::Reveal(entry.node.clone())),
        mark: entry.label.mark.or(Some(Mark::Repository)),
        remark: words::joined(names, " · "),
    }
}
