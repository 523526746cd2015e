//! The state of the Merge order tab, which lists the order in which to land a repository's tasks.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use repobs_core::{
    Plan, PlanStep, Query, RefName, RepoId, Repository, Review, StepOutcome, TaskId, counted,
    one_line,
};

use crate::window::diff::action::{DiffAction, DiffScope};
use crate::window::pages::task_facts::TaskFacts;
use crate::window::shell::action::{Action, Command, Tab};
use crate::window::shell::data::ViewData;
use crate::window::shell::loader::Loader;
use crate::window::shell::services::Services;
use crate::window::shell::view_state::Preference;
use crate::window::task_list::state::{TaskList, TaskListAction, TaskListItem, TaskRow};
use crate::window::widgets::content::{Cell, Mark, Tone};
use crate::words;

/// The state of a repository's Merge order tab: the planned order as a list, and its conflicts.
pub struct PlanPane {
    id: RepoId,
    left_out: BTreeSet<RefName>,
    /// The query for the merge order, keyed by the branches that the user has left out.
    pub plan: Loader<BTreeSet<RefName>, Arc<Plan>>,
    pub list: TaskList,
    pub conflicts: Vec<ConflictPair>,
}

/// The positions in the list of two steps that conflict. Position 0, the first heading, stands for
/// the base.
pub type ConflictPair = [usize; 2];

impl PlanPane {
    pub fn new(id: RepoId) -> Self {
        Self {
            id,
            left_out: BTreeSet::new(),
            plan: Loader::default(),
            list: TaskList::default(),
            conflicts: Vec::new(),
        }
    }

    pub fn receive(&mut self, data: &ViewData) {
        if self.plan.receive().is_some() {
            self.arrange(data);
        }
    }

    pub fn refresh(&mut self, data: &ViewData, services: &mut Services) {
        self.left_out = left_out_of(self.id, data);
        let query = |left_out: &BTreeSet<_>| Query::plan(self.id, left_out.clone());
        self.plan.ask(self.left_out.clone(), query, services);
        self.arrange(data);
    }

    pub fn apply(&mut self, action: TaskListAction, data: &ViewData, services: &mut Services) {
        match action {
            TaskListAction::MoveTo(task) => self.list.move_to(&task),
            TaskListAction::Toggle(task) => {
                self.list.move_to(&task);
                if let Some(left_out) = self.toggled(&task, data) {
                    services.then(Action::Prefer(Preference::LeaveOut(self.id, left_out)));
                }
            }
            TaskListAction::Tick(_)
            | TaskListAction::TickSafe
            | TaskListAction::UntickAll
            | TaskListAction::ShowSizes => {}
        }
    }

    pub fn commands(&self) -> Vec<Command> {
        let everything = Action::Prefer(Preference::LeaveOut(self.id, BTreeSet::new()));
        let has_left_out =
            matches!(self.plan.result(), Some(Ok(plan)) if !plan.left_out.is_empty());
        Vec::from_iter(has_left_out.then(|| Command::new("Put all back", everything)))
    }

    /// The branches that the merge order leaves out after `task` is toggled. Including a branch
    /// again also includes the branches that it is stacked on.
    fn toggled(&self, task: &TaskId, data: &ViewData) -> Option<BTreeSet<RefName>> {
        let repo = data.snapshot.repository(self.id)?;
        let branch = &repo.task_branch(task)?.name;
        let mut left_out = self.left_out.clone();
        left_out.retain(|name| repo.branches().iter().any(|listed| listed.name == *name));
        let held: Vec<_> =
            branch_and_ancestors(repo, branch).filter(|name| left_out.contains(name)).collect();
        left_out.retain(|name| !held.contains(&name));
        if held.is_empty() {
            left_out.insert(branch.clone());
        }
        Some(left_out)
    }

    fn arrange(&mut self, data: &ViewData) {
        let (Some(Ok(plan)), Some(repo)) = (self.plan.result(), data.snapshot.repository(self.id))
        else {
            self.conflicts.clear();
            return self.list.replace(Vec::new());
        };
        let is_in = |name| branch_and_ancestors(repo, name).all(|one| !self.left_out.contains(one));
        let steps = plan
            .steps
            .iter()
            .map(|step| TaskRow { is_ticked: Some(is_in(&step.branch)), ..step_row(repo, step) });
        let left_out = plan.left_out.iter().map(|name| {
            let why = if self.left_out.contains(name) { "" } else { "with its parent" };
            TaskRow { is_ticked: Some(is_in(name)), ..row(repo, name, Cell::muted(why)) }
        });
        let onto = format!("Onto {}", one_line(plan.base.short()));
        self.list.replace(vec![
            (onto, "A clean merge says nothing about tests".into(), steps.collect()),
            ("Left out".into(), String::new(), left_out.collect()),
        ]);
        if !plan.omitted.is_empty() {
            self.list.items.push(TaskListItem::Heading {
                title: format!("{} did not fit", counted(plan.omitted.len(), "branch")),
                remark: format!(
                    "The order holds {}: worktrees first, then the newest",
                    Plan::STEPS
                ),
            });
        }

        let positions: HashMap<_, _> =
            plan.steps.iter().map(|step| &step.branch).zip(1..).collect();
        let with_base = plan.steps.iter().filter(|step| step.with.contains(&plan.base));
        self.conflicts = with_base.map(|step| [0, positions[&step.branch]]).collect();
        self.conflicts.extend(
            plan.conflicting_pairs.iter().map(|pair| pair.each_ref().map(|one| positions[one])),
        );
    }
}

fn left_out_of(id: RepoId, data: &ViewData) -> BTreeSet<RefName> {
    let own = data.state.left_out_of_plans.iter().filter(|(repo, _)| *repo == id);
    own.map(|(_, branch)| branch.clone()).collect()
}

/// The branch and then each branch that it is stacked on, nearest first.
fn branch_and_ancestors<'a>(
    repo: &'a Repository,
    branch: &'a RefName,
) -> impl Iterator<Item = &'a RefName> {
    std::iter::successors(Some(branch), |child| Some(&repo.parent(child)?.branch))
}

fn step_row(repo: &Repository, step: &PlanStep) -> TaskRow {
    let with: Vec<_> = step.with.iter().map(|name| words::branch_name(repo, name)).collect();
    let (status, detail) = match step.outcome {
        StepOutcome::Clean => (Cell::text("clean").tone(Tone::Success), None),
        StepOutcome::Conflicts => {
            let names: Vec<_> = with.iter().map(|name| words::last_part(name).to_owned()).collect();
            let text = format!("conflicts with {}", words::some_of(&names, 2));
            (Cell::text(text).tone(Tone::Warning), Some(words::some_of(&step.paths, 2)))
        }
        StepOutcome::Unknown => (Cell::muted("unknown"), step.doubt.clone()),
    };
    let mut row = row(repo, &step.branch, status);
    row.facts.splice(..0, detail.map(|detail| Cell::text(detail).tone(row.status.tone)));
    let show = |(other, name): (&RefName, &String)| {
        let conflicts = DiffScope::Conflicts(repo.task_of(other));
        let action = Action::RevealDiff(row.task.clone(), DiffAction::SetScope(conflicts));
        Command::new(format!("Conflicts with {name}"), action)
    };
    let choices: Vec<_> = step.with.iter().zip(&with).map(show).collect();
    match &choices[..] {
        [] => {}
        [only] => row.command = Command::new("Conflicts", only.action.clone()),
        _ => row.command = Command::new("Conflicts", Action::OpenChoices(choices)),
    }
    row
}

fn row(repo: &Repository, branch: &RefName, status: Cell) -> TaskRow {
    let task = repo.task_of(branch);
    let facts = TaskFacts::within(repo, &task);
    let uncommitted = repo.has_uncommitted_work(branch);
    let parent = repo.parent(branch).map(|parent| words::branch_name(repo, &parent.branch));
    let cells = [
        Some(review(repo, &task)),
        facts.test_run(),
        facts.flags(),
        uncommitted.then(|| Cell::text("uncommitted work").tone(Tone::Warning)),
        facts.open_comments(),
        facts.unseen(),
        facts.pull_request(),
        facts.restack(),
        parent.map(|name| Cell::muted(format!("on {}", words::last_part(&name)))),
        facts.size().map(Cell::muted),
        facts.behind(),
    ];
    TaskRow {
        is_ticked: None,
        title: facts.name(),
        status,
        facts: cells.into_iter().flatten().collect(),
        command: Command::new("Review", Action::RevealTab(task.clone().into(), Tab::Changes)),
        task,
    }
}

fn review(repo: &Repository, task: &TaskId) -> Cell {
    if repo.open_comments(task) > 0 {
        return Cell::text("changes requested").tone(Tone::Warning);
    }
    if repo.changed_since_review(task) {
        return Cell::text("changed since review").tone(Tone::Accent);
    }
    let review = repo.task_annotation(task).map_or(Review::Unreviewed, |notes| notes.review);
    let cell = Cell::muted(words::review(review).to_lowercase());
    if review == Review::Unreviewed { cell } else { cell.mark(Mark::Review(review)) }
}
