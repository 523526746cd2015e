//! The one page of a branch, its worktree and the sessions there.

use repobs_core::*;

use super::plain::Heading;
use super::task_facts::TaskFacts;
use super::{failures, tables, task_status};
use crate::window::diff::action::{Narrowing, ReviewAction};
use crate::window::diff::state::ReviewPane;
use crate::window::sessions::state::SessionsPane;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::{World, subject_of};
use crate::window::shell::node::Node;
use crate::window::shell::node_commands;
use crate::window::shell::pane_actions::{Tab, Triage};
use crate::window::shell::services::Link;
use crate::window::shell::shortcut::Shortcut;
use crate::window::widgets::content::{Block, Cell, Mark, Table, Tone};
use crate::words;

pub struct TaskPage {
    pub task: TaskId,
    /// The one of its sessions that is selected.
    pub session: Option<SessionId>,
    pub tab: Tab,
    pub heading: Heading,
    /// Only while its tab is shown.
    pub sessions: Option<SessionsPane>,
    /// The content of a tab that has no pane of its own.
    pub blocks: Vec<Block>,
    /// Made when the Changes tab is first shown.
    pub review: Option<ReviewPane>,
}

impl TaskPage {
    pub fn new(task: TaskId) -> Self {
        let (heading, blocks) = Default::default();
        Self {
            task,
            session: None,
            sessions: None,
            review: None,
            tab: Tab::Changes,
            heading,
            blocks,
        }
    }

    /// The diff viewer, while it is the tab that is shown.
    pub fn shown_review(&self) -> Option<&ReviewPane> {
        self.review.as_ref().filter(|_| self.tab == Tab::Changes)
    }

    /// Selecting a session opens the page on it, and selecting the task again on its changes.
    pub fn turn_to(&mut self, session: Option<SessionId>) {
        if session != self.session {
            self.tab = if session.is_some() { Tab::Sessions } else { Tab::Changes };
            self.session = session;
        }
    }

    pub fn refresh(&mut self, world: &World, link: &mut Link) {
        let Some(task) = TaskFacts::of(&world.snapshot, &self.task) else { return };
        self.heading = heading(task, self.session.as_ref(), world);
        if self.heading.tabs.iter().all(|(tab, _)| *tab != self.tab) {
            self.tab = self.heading.tabs.first().map_or(Tab::Status, |(tab, _)| *tab);
        }
        self.sessions.take_if(|_| self.tab != Tab::Sessions);
        if let Some(review) = &mut self.review {
            review.set_shown(self.tab == Tab::Changes, link);
        } else if self.tab == Tab::Changes {
            self.review = Some(ReviewPane::new(self.task.clone(), world, link));
        }
        self.blocks = match self.tab {
            Tab::Changes => Vec::new(),
            Tab::Commits => vec![commits(task, world)],
            Tab::Sessions => {
                let pane = self.sessions.get_or_insert_default();
                pane.refresh(world.sessions_of(task.id), self.session.as_ref(), world, link);
                Vec::new()
            }
            _ => task_status::blocks(task, world),
        };
    }
}

fn heading(task: TaskFacts, selected: Option<&SessionId>, world: &World) -> Heading {
    let TaskFacts { repo, worktree, branch, .. } = task;
    let (node, sessions) = (Node::from(task.id.clone()), world.sessions_of(task.id));
    let parent = branch.and_then(|branch| repo.parent(&branch.name)).map(|parent| &parent.branch);
    let merge = task.merge().filter(|merge| merge.state != MergeState::Base);
    let onto = parent.or(merge.map(|merge| &merge.base));
    let selected = selected.and_then(|id| world.snapshot.session(id));
    let agent = selected.filter(|session| session.is_current()).or(world.lead_session(task.id));
    let facts = [
        situation(task, &node, world),
        task.open_comments(),
        task.rivalry(),
        task.restack(),
        task.standing(),
        task.behind(),
        task.pull_request(),
    ];
    let dismissed = selected.map_or(node.clone(), |session| Node::Session(session.id.clone()));
    let dismiss = world.attention_on(&dismissed).next().map(|_| {
        Command::new("Dismiss", Action::Triage(vec![dismissed.clone()], Triage::Dismiss))
            .key(Shortcut::Remove)
    });
    let present = worktree.map(|own| &own.checkout).filter(|checkout| !checkout.missing);
    let is_readable = worktree.is_some() || branch.is_some_and(|branch| branch.name.is_local());
    let tabs = [
        is_readable.then(|| (Tab::Changes, task.changes().map(|totals| totals.files))),
        merge.map(|merge| (Tab::Commits, task.own_commits(merge).2)),
        worktree.map(|_| (Tab::Sessions, Some(sessions.len()))),
        Some((Tab::Status, None)),
    ];
    Heading {
        title: task.name(),
        aside: onto.map(|onto| one_line(&format!("→ {}", onto.short()))).unwrap_or_default(),
        facts: facts.into_iter().flatten().collect(),
        primary: agent.map(|session| node_commands::go_to_agent(session)),
        buttons: dismiss.into_iter().collect(),
        menus: collisions(task, world)
            .into_iter()
            .chain(present.map(|own| ("Open", node_commands::openings(&own.path))))
            .collect(),
        alerts: alerts(task),
        tabs: tabs.into_iter().flatten().collect(),
    }
}

/// A menu of the tasks that it conflicts with, each leading to the colliding hunks.
fn collisions(task: TaskFacts, world: &World) -> Option<(&'static str, Vec<Command>)> {
    let show = |rival: ConflictSide| {
        let collision = Narrowing::Collision(TaskId::Worktree(rival.worktree.clone()));
        let label = collision.label(world);
        Command::new(label, Action::RevealDiff(task.id.clone(), ReviewAction::Narrow(collision)))
    };
    let commands: Vec<_> = task.repo.rivals(task.id.worktree()?).map(show).collect();
    (!commands.is_empty()).then_some(("Conflicts", commands))
}

/// What it most needs from the user, or else what its agent is doing.
fn situation(task: TaskFacts, node: &Node, world: &World) -> Option<Cell> {
    let Some(item) = world.attention_on(node).find(|item| item.kind != AttentionKind::Overlap)
    else {
        let Some(session) = world.lead_session(task.id) else { return task.trouble() };
        let doing = words::activity::at_work(&session.activity, world.now);
        let text = doing.unwrap_or_else(|| words::qualified_state(session.state));
        return Some(Cell::text(text).mark(Mark::of(session.state)));
    };
    let state = world.tree.entry(&subject_of(item)).and_then(|entry| Some(entry.session?.1));
    let text = format!("{} {}", item.reason, words::ago(item.since, world.now));
    Some(Cell::text(text).mark(Mark::of_attention(item.kind, state)))
}

fn alerts(task: TaskFacts) -> Vec<Block> {
    let name = if let TaskId::Branch(_, name) = task.id { Some(name) } else { None };
    let mut damaged = task.repo.refs.last_known().into_iter().flat_map(|refs| &refs.damaged);
    let damage = damaged.find(|damaged| Some(&damaged.name) == name).map(|damaged| {
        Block::Alert(
            Tone::Error,
            one_line(&format!("This branch is damaged. {}", damaged.error)),
            None,
        )
    });
    let failure =
        failures::of_repository(task.repo).or_else(|| failures::of_worktree(task.worktree?));
    let errors = task.worktree.filter(|_| failure.is_none()).map_or(&[][..], |own| &own.errors);
    let is_gone =
        |name: &&RefName| task.repo.refs.ready().is_some_and(|refs| refs.branch(name).is_none());
    let comparison = task.repo.compared_with(task.id).filter(is_gone).map(|name| {
        let text = format!("{} is gone, so this task is compared as usual.", name.short());
        Block::Alert(Tone::Warning, one_line(&text), Some(node_commands::compare_with(task.id)))
    });
    failure.into_iter().chain(failures::of_jobs(errors)).chain(damage).chain(comparison).collect()
}

fn commits(task: TaskFacts, world: &World) -> Block {
    let Some(merge) = task.merge() else {
        return tables::commits("Commits", &[], world.now).or_say("Reading");
    };
    let (onto, commits, count) = task.own_commits(merge);
    let title = format!("Commits that {} lacks", one_line(onto.short()));
    let all = count.filter(|all| *all > commits.len());
    let remark = all.map(|all| format!("The newest of {all}")).unwrap_or_default();
    let mut table = Table { remark, ..tables::commits(&title, commits, world.now) };
    for (row, commit) in table.rows.iter_mut().zip(commits) {
        let narrow = ReviewAction::Narrow(Narrowing::Commit(commit.id.clone()));
        row.command = Some(Command::new("Read", Action::RevealDiff(task.id.clone(), narrow)));
    }
    table.or_say("None")
}
