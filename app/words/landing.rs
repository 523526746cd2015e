//! Words for the merge order and for conflicts between tasks.

use repobs_core::{
    Overlap, Plan, PlanStep, RefName, Repository, StepOutcome, WorktreeId, counted, one_line,
};

use super::some_of;

/// Sums up a merge order, as in `3 of 4 tasks land cleanly on main`.
pub fn summary(plan: &Plan) -> String {
    let clean = plan.steps.iter().filter(|step| step.outcome == StepOutcome::Clean).count();
    let base = one_line(plan.base.short());
    match plan.steps.len() {
        0 => format!("Nothing is waiting to land on {base}"),
        1 if clean == 1 => format!("1 task lands cleanly on {base}"),
        all if all == clean => format!("All {all} tasks land cleanly on {base}"),
        all => {
            let verb = if clean == 1 { "lands" } else { "land" };
            format!("{clean} of {} {verb} cleanly on {base}", counted(all, "task"))
        }
    }
}

pub fn outcome(step: &PlanStep) -> String {
    match step.outcome {
        StepOutcome::Clean => "clean".into(),
        StepOutcome::Conflicts => format!("conflicts with {}", branches(&step.with, 3)),
        StepOutcome::Unknown => {
            format!("unknown: {}", one_line(step.doubt.as_deref().unwrap_or_default()))
        }
    }
}

pub fn branches(names: &[RefName], max: usize) -> String {
    some_of(&names.iter().map(|name| name.short().to_owned()).collect::<Vec<_>>(), max)
}

/// Remarks that matter when landing a branch, such as how far it is behind.
pub fn remarks(repo: &Repository, branch: &RefName) -> Vec<String> {
    let behind = repo.behind(&repo.task_of(branch)).filter(|count| *count > 0);
    let remarks = [
        repo.parent(branch).map(|parent| format!("on {}", one_line(parent.branch.short()))),
        repo.restack(branch).map(|why| why.words().to_lowercase()),
        behind.map(|count| format!("{count} behind")),
        repo.has_uncommitted_work(branch).then(|| "uncommitted work would stay behind".into()),
    ];
    let evidence = super::evidence::tests_and_flags(repo, &repo.task_of(branch));
    evidence.into_iter().chain(remarks.into_iter().flatten()).collect()
}

/// Describes an overlap from the side of the worktree `own`, or returns none if `own` is not one of
/// its two worktrees.
pub fn overlap(repo: &Repository, own: &WorktreeId, overlap: &Overlap) -> Option<String> {
    let other = repo.worktree(overlap.other(own)?)?;
    let (name, shared) = (one_line(&other.checkout.name), some_of(&overlap.paths, 5));
    let side = || repo.conflicts_of(own).find(|side| *side.worktree == other.checkout.id);
    Some(match repo.conflicts(overlap) {
        Some([]) => format!("Overlaps {name}, with no conflict: {shared}"),
        Some(paths) => format!("Conflicts with {name}: {}", some_of(paths, 5)),
        None => match side().and_then(|side| side.doubt) {
            Some(doubt) => format!("May conflict with {name}: {shared} ({})", one_line(doubt)),
            None => format!("Overlaps {name}: {shared}"),
        },
    })
}
