//! Words for review states, checklists, and the contents of an export or import.

use repobs_core::{Annotation, Imported, Review, counted};

use super::joined;

pub fn review(review: Review) -> &'static str {
    match review {
        Review::Unreviewed => "Unreviewed",
        Review::NeedsReview => "Needs review",
        Review::Reviewed => "Reviewed",
        Review::Complete => "Complete",
        Review::Flagged => "Flagged",
    }
}

/// Counts a checklist's ticked items, as in `2 of 5`. Returns None if there is no checklist.
pub fn checklist_progress(annotation: &Annotation) -> Option<String> {
    let done = annotation.checklist.iter().filter(|item| item.is_done()).count();
    (!annotation.checklist.is_empty()).then(|| format!("{done} of {}", annotation.checklist.len()))
}

/// Counts a checklist's ticked items, as in `2/5`. Returns None if there is no checklist.
pub fn checklist_fraction(annotation: &Annotation) -> Option<String> {
    checklist_progress(annotation).map(|progress| progress.replace(" of ", "/"))
}

/// Says what an export or import held, as in `3 sessions and 2 tasks`. A repository's own notes
/// count as a task's.
pub fn exchanged(sessions: usize, tasks: usize) -> String {
    joined(
        [Some(counted(sessions, "session")), (tasks > 0).then(|| counted(tasks, "task"))],
        " and ",
    )
}

pub fn imported(imported: &Imported) -> String {
    let some =
        |count: usize, noun, rest| (count > 0).then(|| format!("{} {rest}", counted(count, noun)));
    let parts = [
        Some(format!("Imported {}.", exchanged(imported.sessions, imported.tasks))),
        some(
            imported.kept_both,
            "session",
            "had a different note or alias; the imported text is kept beside yours.",
        ),
        some(
            imported.tasks_kept_both,
            "task",
            "had a different note, alias or comment; the imported text is kept beside yours.",
        ),
        some(
            imported.tasks_unobserved,
            "task",
            "will show once you add the repository, or run `repobs locate` if it has moved.",
        ),
        some(imported.branch_aliases_skipped, "branch", "already had another alias, which stays."),
    ];
    joined(parts, " ")
}
