//! A repository's page: its merge order, the tasks that can be removed, its branches and its
//! history.

use repobs_core::*;

use super::{failures, tables};
use crate::window::clean_up::state::CleanUp;
use crate::window::merge_order::state::PlanPane;
use crate::window::shell::action::{Command, Tab};
use crate::window::shell::commands;
use crate::window::shell::commands::choose_base;
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::shell::services::Services;
use crate::window::task_list::state::TaskListAction;
use crate::window::widgets::content::{Block, Cell, PageHeading, Table, Tone};
use crate::words;

/// The state of a repository's page: its heading, the selected tab, and that tab's content.
pub struct RepositoryPage {
    pub id: RepoId,
    pub tab: Tab,
    pub heading: PageHeading,
    /// The content of a tab that has no pane of its own.
    pub blocks: Vec<Block>,
    /// The Merge order tab's pane, which exists only while its tab is shown.
    pub plan: Option<PlanPane>,
    pub clean_up: CleanUp,
}

impl RepositoryPage {
    pub fn new(id: RepoId) -> Self {
        let (heading, blocks, plan) = Default::default();
        Self { id, tab: Tab::Plan, heading, blocks, plan, clean_up: CleanUp::new(Some(id)) }
    }

    pub fn refresh(&mut self, data: &ViewData, services: &mut Services) {
        let Some(repo) = data.snapshot.repository(self.id) else { return };
        self.heading = heading(repo, data);
        self.blocks = match self.tab {
            Tab::Branches => branches(repo, data),
            Tab::History => history(repo, data),
            _ => Vec::new(),
        };
        self.plan.take_if(|_| self.tab != Tab::Plan);
        match self.tab {
            Tab::Plan => {
                let plan = self.plan.get_or_insert_with(|| PlanPane::new(self.id));
                plan.refresh(data, services);
            }
            Tab::CleanUp => self.clean_up.refresh(data, services),
            _ => {}
        }
    }

    pub fn receive(&mut self, data: &ViewData, services: &mut Services) {
        match &mut self.plan {
            Some(plan) => plan.receive(data),
            None => self.clean_up.receive(data, services),
        }
    }

    pub fn apply(&mut self, action: TaskListAction, data: &ViewData, services: &mut Services) {
        match &mut self.plan {
            Some(plan) => plan.apply(action, data, services),
            None => self.clean_up.apply(action, data, services),
        }
    }

    pub fn commands(&self) -> Vec<Command> {
        match &self.plan {
            Some(plan) => plan.commands(),
            None if self.tab == Tab::CleanUp => {
                self.clean_up.copy().into_iter().chain(self.clean_up.commands()).collect()
            }
            None => Vec::new(),
        }
    }
}

fn heading(repo: &Repository, data: &ViewData) -> PageHeading {
    let mut alerts = Vec::from_iter(failures::of_repository(repo));
    let refs = repo.refs.last_known();
    for branch in refs.iter().flat_map(|refs| &refs.damaged) {
        let text = format!("Branch {} is damaged. {}", branch.name.short(), branch.error);
        alerts.push(Block::Alert(Tone::Error, one_line(&text), None));
    }
    alerts.extend(failures::of_jobs(&repo.errors));
    alerts.extend(failures::of_pull_requests(repo));
    if refs.is_some_and(|refs| refs.base().is_none() && !refs.branches.is_empty()) {
        let text = "There is no base branch to judge the others against.".into();
        alerts.push(Block::Alert(Tone::Warning, text, Some(choose_base(repo))));
    }
    let local = repo.branches().iter().filter(|branch| branch.name.is_local()).count();
    let path = &repo.registration.location.path;
    let facts = [
        Some(words::short_path(path)),
        refs.map(|_| counted(repo.worktrees.len(), "worktree")),
        refs.and_then(|refs| refs.base()).map(|base| format!("base {}", base.short())),
        matches!(repo.refs, Fact::Pending).then(|| "reading".into()),
    ];
    PageHeading {
        title: one_line(&repo.name),
        facts: facts.into_iter().flatten().map(Cell::muted).collect(),
        menus: vec![
            ("Open", commands::openings(path)),
            ("More", commands::of_node(&Node::Repository(repo.id), data)),
        ],
        alerts,
        tabs: vec![
            (Tab::Plan, None),
            (Tab::CleanUp, Some(repo.removable_tasks().len()).filter(|count| *count > 0)),
            (Tab::Branches, refs.map(|_| local)),
            (Tab::History, None),
        ],
        ..PageHeading::default()
    }
}

fn branches(repo: &Repository, data: &ViewData) -> Vec<Block> {
    let Some(refs) = repo.refs.last_known() else { return Vec::new() };
    let remark = match refs.fetched_at {
        _ if refs.remotes.is_empty() => "No remote".into(),
        Some(at) => format!("Remote refs date from the last fetch, {}", words::ago(at, data.now)),
        None => "Remote refs date from the clone or a push; no fetch is recorded".into(),
    };
    let local = refs.branches.iter().filter(|branch| branch.name.is_local());
    let branches = tables::branches(repo, local.chain(refs.remote_only()));
    let no_worktrees =
        if refs.is_bare { "A bare repository has no worktree of its own" } else { "No worktrees" };
    vec![
        tables::worktrees(data, repo, repo.worktrees.iter()).or_say(no_worktrees),
        Table { remark, ..branches }.or_say("No commits yet"),
    ]
}

fn history(repo: &Repository, data: &ViewData) -> Vec<Block> {
    let base = repo.refs.last_known().and_then(|refs| refs.base());
    let Some((base_history, base)) = repo.base_history().zip(base) else {
        let why = if base.is_some() { "Reading" } else { "There is no base branch" };
        return vec![tables::commits("Latest", &[], data.now).or_say(why)];
    };
    let title = format!("Latest on {}", one_line(base.short()));
    vec![tables::commits(&title, &base_history.latest, data.now).or_say("No commits yet")]
}
