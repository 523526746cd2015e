//! Lists the worktrees and branches that the user can tick for removal by one script. The list
//! serves both a repository's Clean up tab and the page for all repositories.

use std::collections::BTreeMap;

use repobs_core::{
    Blocker, Ignored, MergeState, Query, Removal, RemovalVerdict, RepoId, Repository, StateKind,
    TaskId, Worktree, WorktreeId, counted,
};

use crate::window::pages::task_facts::TaskFacts;
use crate::window::shell::action::{Action, Command, Tab};
use crate::window::shell::commands;
use crate::window::shell::data::ViewData;
use crate::window::shell::loader::Loader;
use crate::window::shell::node::Node;
use crate::window::shell::services::Services;
use crate::window::task_list::state::{TaskList, TaskListAction, TaskRow};
use crate::window::widgets::content::{Cell, Tone};
use crate::words;

type IgnoredEntries = BTreeMap<WorktreeId, Vec<Ignored>>;

/// The key of the query for ignored files: the worktrees to read, and whether to measure sizes.
type Wanted = (Vec<WorktreeId>, bool);

/// The state of a list of removable tasks, in which the user ticks those to clean up.
pub struct CleanUp {
    /// The repository to clean up, or none for all of them.
    repository: Option<RepoId>,
    /// The ticked tasks, each with the paths that Git ignored in its worktree when it was ticked.
    ticked: BTreeMap<TaskId, Vec<String>>,
    /// The tasks that are finished and would lose nothing that a build cannot make again.
    safe: Vec<TaskId>,
    /// Whether there are other repositories, which this list leaves out.
    has_others: bool,
    wants_sizes: bool,
    /// The ignored files and folders in each worktree that is listed.
    ignored: Loader<Wanted, IgnoredEntries>,
    pub list: TaskList,
    pub summary: String,
}

impl CleanUp {
    pub fn new(repository: Option<RepoId>) -> Self {
        Self {
            repository,
            ticked: BTreeMap::new(),
            safe: Vec::new(),
            has_others: false,
            wants_sizes: false,
            ignored: Loader::default(),
            list: TaskList::default(),
            summary: String::new(),
        }
    }

    pub fn receive(&mut self, data: &ViewData, services: &mut Services) {
        if self.ignored.receive().is_none() {
            return;
        }
        if let Some(error) = self.ignored.failure() {
            services.show_message(format!("The ignored files were not read: {error}"));
        }
        self.refresh(data, services);
    }

    pub fn refresh(&mut self, data: &ViewData, services: &mut Services) {
        let repos: Vec<_> = self.repositories(data).collect();
        self.has_others = repos.len() < data.snapshot.repositories.len();
        let tasks: Vec<_> = (repos.iter())
            .flat_map(|repo| repo.removable_tasks().into_iter().map(move |task| (*repo, task)))
            .collect();
        let listed: BTreeMap<_, _> = tasks.iter().map(|(repo, task)| (task, *repo)).collect();
        // A task loses its tick if it has gained an ignored path since the user ticked it.
        self.ticked.retain(|task, seen| {
            let is_as_seen =
                |repo| ignored_in(repo, task).iter().all(|path| seen.binary_search(path).is_ok());
            listed.get(task).copied().is_some_and(is_as_seen)
        });

        let worktrees = tasks.iter().filter_map(|(_, task)| task.worktree()).cloned().collect();
        let query =
            |(worktrees, with_sizes): &Wanted| Query::ignored(worktrees.clone(), *with_sizes);
        self.ignored.ask((worktrees, self.wants_sizes), query, services);
        let is_safe = |(repo, task): &&(&Repository, TaskId)| {
            let facts = TaskFacts::within(repo, task);
            let is_judged = facts.worktree.is_none() || facts.is_removable();
            is_judged && repo.is_finished(task) && self.ignored_by_kind(repo, task).0.is_empty()
        };
        self.safe = tasks.iter().filter(is_safe).map(|(_, task)| task.clone()).collect();

        let rows = tasks.iter().map(|(repo, task)| self.placed(repo, self.row(repo, task)));
        let (worktrees, branches): (Vec<_>, Vec<_>) =
            rows.partition(|row| row.task.worktree().is_some());
        let mut held = Vec::new();
        for repo in repos {
            let rows = merged_but_in_use(repo, data).into_iter();
            held.extend(
                rows.map(|(task, why)| self.placed(repo, in_use_row(repo, task, &why, data))),
            );
        }
        self.list.replace(vec![
            ("Worktrees".into(), "Their branches are deleted too".into(), worktrees),
            ("Branches without a worktree".into(), String::new(), branches),
            ("Merged, still in use".into(), String::new(), held),
        ]);
        self.summary = self.summarise(tasks.len());
    }

    /// Whether every repository that this pane covers has been read.
    pub fn is_read(&self, data: &ViewData) -> bool {
        data.snapshot.is_settled && self.repositories(data).all(|repo| repo.refs.ready().is_some())
    }

    fn repositories<'a>(
        &self,
        data: &'a ViewData,
    ) -> impl Iterator<Item = &'a Repository> + use<'a> {
        let (all, only) = (data.snapshot.repositories.iter(), self.repository);
        all.map(AsRef::as_ref).filter(move |repo: &&Repository| only.is_none_or(|id| id == repo.id))
    }

    /// Adds the repository's name to a row, on the page for all repositories.
    fn placed(&self, repo: &Repository, mut row: TaskRow) -> TaskRow {
        if self.repository.is_none() {
            row.facts.insert(0, Cell::muted(&repo.name));
        }
        row
    }

    pub fn apply(&mut self, action: TaskListAction, data: &ViewData, services: &mut Services) {
        let seen = |task: &TaskId| {
            let repo = data.snapshot.repository(task.repo());
            (task.clone(), repo.map(|repo| ignored_in(repo, task).to_vec()).unwrap_or_default())
        };
        match action {
            TaskListAction::MoveTo(task) => return self.list.move_to(&task),
            TaskListAction::Toggle(task) => {
                self.list.move_to(&task);
                if self.ticked.remove(&task).is_none() {
                    self.ticked.extend([seen(&task)]);
                }
            }
            TaskListAction::Tick(task) => {
                self.list.move_to(&task);
                self.ticked.extend([seen(&task)]);
            }
            TaskListAction::TickSafe => self.ticked.extend(self.safe.iter().map(seen)),
            TaskListAction::UntickAll => self.ticked.clear(),
            TaskListAction::ShowSizes => self.wants_sizes = true,
        }
        self.refresh(data, services);
    }

    /// The command that copies the script, or none while nothing is ticked.
    pub fn copy(&self) -> Option<Command> {
        let tasks: Vec<_> = self.ticked.keys().cloned().collect();
        (!tasks.is_empty()).then(|| Command::new("Copy script", Action::CopyCleanUp(tasks)))
    }

    /// The pane's commands that would do something now, apart from copying the script.
    pub fn commands(&self) -> Vec<Command> {
        let has_ignored = self
            .ignored
            .answer()
            .is_some_and(|all| all.values().any(|entries| !entries.is_empty()));
        let has_safe = self.safe.iter().any(|task| !self.ticked.contains_key(task));
        let commands = [
            (has_ignored && !self.wants_sizes, "Show sizes", TaskListAction::ShowSizes),
            (has_safe, "Tick safe ones", TaskListAction::TickSafe),
            (!has_safe && !self.ticked.is_empty(), "Untick all", TaskListAction::UntickAll),
        ];
        let offered = commands.into_iter().filter(|(applies, ..)| *applies);
        let offered =
            offered.map(|(_, label, action)| Command::new(label, Action::TaskList(action)));
        let all = Command::new("All repositories", Action::Reveal(Node::CleanUp));
        self.has_others.then_some(all).into_iter().chain(offered).collect()
    }

    /// The one-line summary above the list. `all` is the number of removable tasks.
    fn summarise(&self, all: usize) -> String {
        let safe = format!("{} safe to delete", counted(self.safe.len(), "task"));
        let doubtful = all - self.safe.len();
        let count = match self.ticked.len() {
            0 if doubtful == 0 => safe,
            0 => format!("{safe} · {doubtful} to check first"),
            ticked => format!("{ticked} of {all} ticked"),
        };
        let entries =
            self.ticked.keys().filter_map(|task| self.ignored.answer()?.get(task.worktree()?));
        let bytes: u64 = entries.flatten().filter_map(|entry| entry.bytes).sum();
        match bytes {
            _ if self.wants_sizes && self.ignored.is_loading() => format!("{count} · measuring"),
            0 => count,
            _ => format!("{count} · {} ignored", words::byte_size(bytes)),
        }
    }

    /// Splits a task's ignored files and folders into two lists: those that removal would lose, and
    /// those that a build can make again. An entry that has not been examined yet counts as lost.
    fn ignored_by_kind(&self, repo: &Repository, task: &TaskId) -> (Vec<String>, Vec<String>) {
        let known = task.worktree().and_then(|id| self.ignored.answer()?.get(id));
        let known = known.map_or(&[][..], Vec::as_slice);
        let (mut lost, mut rebuilt) = (Vec::new(), Vec::new());
        for path in ignored_in(repo, task) {
            let entry =
                known.binary_search_by(|entry| entry.path.cmp(path)).ok().map(|at| &known[at]);
            let name = match entry.and_then(|entry| entry.bytes) {
                Some(bytes) => format!("{path} ({})", words::byte_size(bytes)),
                None => path.clone(),
            };
            let is_rebuildable = entry.is_some_and(|entry| entry.is_rebuildable);
            if is_rebuildable { &mut rebuilt } else { &mut lost }.push(name);
        }
        (lost, rebuilt)
    }

    fn row(&self, repo: &Repository, task: &TaskId) -> TaskRow {
        let facts = TaskFacts::within(repo, task);
        let removal = facts.worktree.and_then(|worktree| worktree.removal.as_ref());
        let (lost, rebuilt) = self.ignored_by_kind(repo, task);
        let some = |names: &[String]| (!names.is_empty()).then(|| words::some_of(names, 3));
        let status = match (some(&lost), facts.merge().map(|merge| merge.state)) {
            _ if facts.worktree.is_some() && removal.is_none() => Cell::muted("checking"),
            (Some(lost), _) => Cell::text(format!("Deletes {lost}")).tone(Tone::Warning),
            (None, _) if facts.branch.is_some_and(|branch| branch.is_long_lived) => {
                Cell::text("long-lived branch").tone(Tone::Warning)
            }
            (None, Some(MergeState::Merged)) => Cell::text("merged").tone(Tone::Success),
            (None, _) => Cell::muted("no commits yet"),
        };
        let cells = [
            removal
                .and_then(|one| one.doubt.as_ref())
                .map(|doubt| Cell::text(doubt).tone(Tone::Warning)),
            some(&rebuilt).map(|names| Cell::muted(format!("{names} can be rebuilt"))),
            facts.merge().map(|merge| Cell::muted(&merge.reason)),
            facts.worktree.map(|one| Cell::muted(words::short_path(&one.checkout.path))),
        ];
        TaskRow {
            task: task.clone(),
            is_ticked: Some(self.ticked.contains_key(task)),
            title: facts.name(),
            status,
            facts: cells.into_iter().flatten().collect(),
            command: Command::new("Open", Action::RevealTab(task.clone().into(), Tab::Evidence)),
        }
    }
}

fn ignored_in<'a>(repo: &'a Repository, task: &TaskId) -> &'a [String] {
    let removal = repo.task_worktree(task).and_then(|worktree| worktree.removal.as_ref());
    removal.map_or(&[], |removal| &removal.ignored)
}

fn in_use_row(repo: &Repository, task: TaskId, why: &str, data: &ViewData) -> TaskRow {
    let removal = repo.task_worktree(&task).and_then(|worktree| worktree.removal.as_ref());
    let open = |label, tab| Command::new(label, Action::RevealTab(task.clone().into(), tab));
    let command =
        match (removal.and_then(|one| one.blockers.first()), data.most_urgent_session(&task)) {
            (Some(Blocker::LiveSession), Some(session)) => commands::go_to_agent(session),
            (Some(Blocker::Uncommitted), _) => open("Review", Tab::Changes),
            _ => open("Open", Tab::Evidence),
        };
    TaskRow {
        is_ticked: None,
        title: TaskFacts::within(repo, &task).name(),
        status: Cell::default(),
        facts: vec![Cell::muted(format!("merged; {why}"))],
        command,
        task,
    }
}

/// The merged worktrees that must be kept, each with the reason why it cannot be removed.
pub fn merged_but_in_use(repo: &Repository, data: &ViewData) -> Vec<(TaskId, String)> {
    let held = repo.worktrees.iter().filter_map(|worktree| {
        let task = TaskId::Worktree(worktree.checkout.id.clone());
        let removal =
            worktree.removal.as_ref().filter(|one| one.verdict == RemovalVerdict::Keep)?;
        let is_merged = TaskFacts::within(repo, &task).is_merged();
        is_merged.then(|| (task.clone(), blocker_text(&task, worktree, removal, data)))
    });
    held.collect()
}

fn blocker_text(task: &TaskId, worktree: &Worktree, removal: &Removal, data: &ViewData) -> String {
    let only = match removal.blockers[..] {
        _ if worktree.checkout.missing => {
            return "its folder is gone, and git worktree prune would forget it".into();
        }
        [Blocker::LiveSession] => match data.most_urgent_session(task).map(|one| one.state.kind) {
            Some(StateKind::Running | StateKind::RunningSubagents) => "for a running session",
            _ => "for an open session",
        },
        [Blocker::Uncommitted] => "for its uncommitted changes",
        [Blocker::Locked] => "because it is locked",
        [Blocker::MainWorktree] => "because the main worktree has it checked out",
        _ => return words::removal_reason(removal),
    };
    format!("kept only {only}")
}
