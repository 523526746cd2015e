//! What `plan --json` prints.

use repobs_core::{self as model, RefName, Repository};
use serde::Serialize;

/// The order in which a repository's unmerged branches can land, as `plan --json` prints it.
#[derive(Serialize)]
pub struct Plan<'a> {
    base: &'a str,
    steps: Vec<Step<'a>>,
    clashes: Vec<[&'a str; 2]>,
    left_out: Vec<&'a str>,
}

/// One branch in the merge order, with the outcome of merging it at that point.
#[derive(Serialize)]
struct Step<'a> {
    branch: &'a str,
    tip: &'a str,
    parent: Option<&'a str>,
    behind: Option<usize>,
    worktree_id: Option<String>,
    uncommitted: bool,
    outcome: &'static str,
    paths: &'a [String],
    with: Vec<&'a str>,
    doubt: Option<&'a str>,
}

impl<'a> Plan<'a> {
    pub fn of(plan: &'a model::Plan, repo: &'a Repository) -> Self {
        let step = |step: &'a model::PlanStep| {
            let task = repo.task_of(&step.branch);
            Step {
                branch: step.branch.full(),
                tip: step.tip.full(),
                parent: repo.parent(&step.branch).map(|parent| parent.branch.full()),
                behind: repo.behind(&task),
                worktree_id: task.worktree().map(ToString::to_string),
                uncommitted: repo.has_uncommitted_work(&step.branch),
                outcome: step.outcome.into(),
                paths: &step.paths,
                with: step.with.iter().map(RefName::full).collect(),
                doubt: step.doubt.as_deref(),
            }
        };
        Self {
            base: plan.base.full(),
            steps: plan.steps.iter().map(step).collect(),
            clashes: plan
                .conflicting_pairs
                .iter()
                .map(|pair| pair.each_ref().map(RefName::full))
                .collect(),
            left_out: plan.left_out.iter().chain(&plan.omitted).map(RefName::full).collect(),
        }
    }
}
