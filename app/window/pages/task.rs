//! A task's page, which covers its branch, its worktree and its sessions.

use std::sync::Arc;

use repobs_core::*;

use super::task_facts::TaskFacts;
use super::{evidence, failures, git_state, tables};
use crate::window::comments::state::CommentsPane;
use crate::window::diff::action::{DiffAction, DiffScope};
use crate::window::diff::state::DiffPane;
use crate::window::inbox::triage::Triage;
use crate::window::sessions::state::SessionsPane;
use crate::window::shell::action::{Action, Command, Shortcut, Tab};
use crate::window::shell::commands;
use crate::window::shell::data::{ViewData, subject_of};
use crate::window::shell::loader::Loader;
use crate::window::shell::node::Node;
use crate::window::shell::services::Services;
use crate::window::widgets::content::{Block, Cell, Mark, PageHeading, Table, Tone};
use crate::words;

/// The state of a task's page: its heading, the selected tab, and the panes and queries of its
/// tabs.
pub struct TaskPage {
    pub task: TaskId,
    /// The selected session of this task, if any.
    pub session: Option<SessionId>,
    pub tab: Tab,
    pub heading: PageHeading,
    /// The Sessions tab's pane, which exists only while its tab is shown.
    pub sessions: Option<SessionsPane>,
    /// The Comments tab's pane, which exists only while its tab is shown.
    pub comments: Option<CommentsPane>,
    /// The content of a tab that has no pane of its own.
    pub blocks: Vec<Block>,
    /// The diff viewer, which is made when the Changes tab is first shown.
    pub diff: Option<DiffPane>,
    /// The query for the task's checks, which runs only while the Evidence tab is shown.
    checks: Loader<(), Arc<TaskChecks>>,
    /// The query for the commits' messages, which runs only while the Commits tab is shown.
    messages: Loader<(), Arc<Changes>>,
}

impl TaskPage {
    pub fn new(task: TaskId) -> Self {
        let (heading, blocks, checks, messages) = Default::default();
        Self {
            task,
            session: None,
            sessions: None,
            comments: None,
            diff: None,
            tab: Tab::Changes,
            heading,
            blocks,
            checks,
            messages,
        }
    }

    /// Receives the answers to the tabs' queries. Returns whether the page has to be refreshed.
    pub fn receive(&mut self) -> bool {
        self.comments.iter_mut().for_each(CommentsPane::receive);
        self.checks.receive().is_some() | self.messages.receive().is_some()
    }

    /// Runs the query of the tab that is shown, and stops the others.
    fn ask(&mut self, services: &mut Services) {
        match self.task.worktree().filter(|_| self.tab == Tab::Evidence) {
            Some(id) => self.checks.ask((), |()| Query::checks(id.clone()), services),
            None => self.checks.stop(),
        }
        if self.tab == Tab::Commits {
            let request = ChangesRequest::new(self.task.clone(), Scope::All).without_lines();
            self.messages.ask((), |()| Query::changes(request), services);
        } else {
            self.messages.stop();
        }
    }

    /// The diff viewer, or none unless the Changes tab is shown.
    pub fn shown_diff(&self) -> Option<&DiffPane> {
        self.diff.as_ref().filter(|_| self.tab == Tab::Changes)
    }

    /// Records which session is selected. When that changes, the page switches to the Sessions tab,
    /// or to the Changes tab if the task itself is now selected.
    pub fn switch_to(&mut self, session: Option<SessionId>) {
        if session != self.session {
            self.tab = if session.is_some() { Tab::Sessions } else { Tab::Changes };
            self.session = session;
        }
    }

    pub fn refresh(&mut self, data: &ViewData, services: &mut Services) {
        let id = self.task.clone();
        let Some(task) = TaskFacts::of(&data.snapshot, &id) else { return };
        self.heading = heading(task, self.session.as_ref(), data);
        if self.heading.tabs.iter().all(|(tab, _)| *tab != self.tab) {
            self.tab = self.heading.tabs.first().map_or(Tab::Evidence, |(tab, _)| *tab);
        }
        self.sessions.take_if(|_| self.tab != Tab::Sessions);
        self.comments.take_if(|_| self.tab != Tab::Comments);
        if let Some(diff) = &mut self.diff {
            diff.set_shown(self.tab == Tab::Changes, services);
        } else if self.tab == Tab::Changes {
            self.diff = Some(DiffPane::new(self.task.clone(), data, services));
        }
        self.ask(services);
        self.blocks = match self.tab {
            Tab::Changes | Tab::Plan | Tab::CleanUp | Tab::Branches | Tab::History => Vec::new(),
            Tab::Comments => {
                self.comments.get_or_insert_with(|| CommentsPane::new(id.clone(), services));
                Vec::new()
            }
            Tab::Commits => {
                let listed = self.messages.answer().into_iter().flat_map(|it| &it.commits);
                [commits(task, data)].into_iter().chain(messages(listed)).collect()
            }
            Tab::Evidence => {
                let checks = self.checks.result().map(|it| it.map(|it| &**it));
                let is_present = task.worktree.is_some_and(|own| !own.checkout.missing);
                let of_logs = is_present.then(|| evidence::blocks(task, checks, data));
                of_logs.into_iter().flatten().chain(git_state::blocks(task, data)).collect()
            }
            Tab::Sessions => {
                let pane = self.sessions.get_or_insert_default();
                pane.refresh(data.sessions_of(task.id), self.session.as_ref(), data, services);
                Vec::new()
            }
        };
    }
}

fn heading(task: TaskFacts, selected: Option<&SessionId>, data: &ViewData) -> PageHeading {
    let TaskFacts { repo, worktree, branch, .. } = task;
    let (node, sessions) = (Node::from(task.id.clone()), data.sessions_of(task.id));
    let parent = branch.and_then(|branch| repo.parent(&branch.name)).map(|parent| &parent.branch);
    let merge = task.merge().filter(|merge| merge.state != MergeState::Base);
    let onto = parent.or(merge.map(|merge| &merge.base));
    let selected = selected.and_then(|id| data.snapshot.session(id));
    let agent =
        selected.filter(|session| session.is_current()).or(data.most_urgent_session(task.id));
    let facts = [
        situation(task, &node, data),
        task.open_comments()
            .map(|cell| Cell { text: format!("Changes requested: {}", cell.text), ..cell }),
        task.merge_status(),
        task.task_conflicts(),
        task.restack(),
        task.behind(),
        task.pull_request(),
    ];
    let dismissed = selected.map_or(node.clone(), |session| Node::Session(session.id.clone()));
    let dismiss = data.attention_on(&dismissed).next().map(|_| {
        Command::new("Dismiss", Action::Triage(vec![dismissed.clone()], Triage::Dismiss))
            .key(Shortcut::Remove)
    });
    let present = worktree.map(|own| &own.checkout).filter(|checkout| !checkout.missing);
    let is_readable = worktree.is_some() || branch.is_some_and(|branch| branch.name.is_local());
    let tabs = [
        is_readable.then(|| (Tab::Changes, task.changes().map(|totals| totals.files))),
        (is_readable && !repo.comments(task.id).is_empty())
            .then(|| (Tab::Comments, Some(repo.open_comments(task.id)))),
        merge.map(|merge| (Tab::Commits, task.own_commits(merge).2)),
        Some((Tab::Evidence, None)),
        worktree.map(|_| (Tab::Sessions, Some(sessions.len()))),
    ];
    let go_to_agent = agent.map(|session| commands::go_to_agent(session));
    let mut actions = if is_readable { review_actions(task) } else { Vec::new() };
    // An agent that waits comes before the review, and otherwise Go to agent is in the menu.
    let is_waiting = agent.is_some_and(|it| it.state.kind.is_waiting());
    let (primary, in_menu) = if is_waiting || actions.is_empty() {
        (go_to_agent, None)
    } else if repo.is_review_current(task.id) && task.open_comments().is_none() {
        // The review is done, so no button is the obvious next step.
        (None, go_to_agent)
    } else {
        (actions.pop(), go_to_agent)
    };
    let openings = present.into_iter().flat_map(|own| commands::openings(&own.path));
    let openings: Vec<_> = in_menu.into_iter().chain(openings).collect();
    PageHeading {
        title: task.name(),
        aside: one_line(&words::joined(
            [onto.map(|onto| format!("→ {}", onto.short())), Some(repo.name.clone())],
            " · ",
        )),
        facts: facts.into_iter().flatten().collect(),
        links: evidence::links(task, data),
        primary,
        actions,
        buttons: dismiss.into_iter().collect(),
        menus: conflicts_menu(task, data)
            .into_iter()
            .chain((!openings.is_empty()).then_some(("Open", openings)))
            .collect(),
        alerts: alerts(task),
        tabs: tabs.into_iter().flatten().collect(),
    }
}

/// The "Request changes" and "Approve" commands, if the task has any work to review.
fn review_actions(task: TaskFacts) -> Vec<Command> {
    if task.size().is_none() && task.changes().is_none() && task.open_comments().is_none() {
        return Vec::new();
    }
    let request = Action::RevealDiff(task.id.clone(), DiffAction::RequestChanges);
    let approve = Action::Triage(vec![task.id.clone().into()], Triage::Mark(Review::Reviewed));
    let mut actions = vec![Command::new("Request changes", request).key(Shortcut::InDiff("Y"))];
    if !task.repo.is_review_current(task.id) {
        actions.push(Command::new("Approve", approve).key(Shortcut::InDiff("A")));
    }
    // The last is the primary one.
    if task.open_comments().is_some() {
        actions.reverse();
    }
    actions
}

/// A menu of the tasks that conflict with this task. Each item opens the conflicting hunks.
fn conflicts_menu(task: TaskFacts, data: &ViewData) -> Option<(&'static str, Vec<Command>)> {
    let show = |side: ConflictSide| {
        let conflicts = DiffScope::Conflicts(TaskId::Worktree(side.worktree.clone()));
        let label = conflicts.label(data);
        Command::new(label, Action::RevealDiff(task.id.clone(), DiffAction::SetScope(conflicts)))
    };
    let commands: Vec<_> = task.repo.conflicts_of(task.id.worktree()?).map(show).collect();
    (!commands.is_empty()).then_some(("Conflicts", commands))
}

/// The task's status line: what it most needs from the user, or else what its agent is doing, or
/// else any problem with its worktree or branch.
fn situation(task: TaskFacts, node: &Node, data: &ViewData) -> Option<Cell> {
    let is_said_apart = |kind| matches!(kind, AttentionKind::Overlap | AttentionKind::TestsFailed);
    let Some(item) = data.attention_on(node).find(|item| !is_said_apart(item.kind)) else {
        let Some(session) = data.most_urgent_session(task.id) else { return task.problem() };
        let doing = words::activity::at_work(session, data.now);
        let text = doing.unwrap_or_else(|| words::qualified_state(session.state));
        return Some(Cell::text(text).mark(Mark::of(session.state)));
    };
    let state = data.tree.entry(&subject_of(item)).and_then(|entry| Some(entry.session?.1));
    let text = format!("{} {}", item.reason, words::ago(item.since, data.now));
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
        Block::Alert(Tone::Warning, one_line(&text), Some(commands::compare_with(task.id)))
    });
    failure.into_iter().chain(failures::of_jobs(errors)).chain(damage).chain(comparison).collect()
}

fn commits(task: TaskFacts, data: &ViewData) -> Block {
    let Some(merge) = task.merge() else {
        return tables::commits("Commits", &[], data.now).or_say("Reading");
    };
    let (onto, commits, count) = task.own_commits(merge);
    let title = format!("Commits that {} lacks", one_line(onto.short()));
    let all = count.filter(|all| *all > commits.len());
    let remark = all.map(|all| format!("The newest of {all}")).unwrap_or_default();
    let mut table = Table { remark, ..tables::commits(&title, commits, data.now) };
    for (row, commit) in table.rows.iter_mut().zip(commits) {
        let narrow = DiffAction::SetScope(DiffScope::Commit(commit.id.clone()));
        row.command = Some(Command::new("Read", Action::RevealDiff(task.id.clone(), narrow)));
    }
    table.or_say("None")
}

/// The messages of the newest commits that have more than a subject.
fn messages<'a>(commits: impl Iterator<Item = &'a TaskCommit>) -> impl Iterator<Item = Block> {
    const SHOWN: usize = 50;
    commits.filter(|listed| !listed.body.is_empty()).take(SHOWN).map(
        |TaskCommit { commit, body }| {
            Block::Text(
                one_line(&format!("{}  {}", commit.id.short(), commit.subject)),
                body.to_string(),
            )
        },
    )
}
