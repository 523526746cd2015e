//! Every kind of job, and which of them a repository or a worktree has.

mod at_risk_work;
mod base_history;
mod changes;
mod conflicts;
mod files;
mod folders;
mod landed;
mod landing;
mod merges;
mod outside_edits;
mod overlaps;
mod own_work;
mod processes;
mod pulls;
mod pushed;
mod refs;
mod reviews;
mod sessions;
mod stacks;
mod tests_state;
mod watches;
mod work;

use super::Depth;
use super::job::About;
use super::registry::{AnyJob, boxed};

pub(super) use {
    at_risk_work::AtRisk, files::Files, folders::Folders, merges::Merges, processes::Processes,
    pulls::Pulls, refs::Refs, sessions::Sessions, watches::Watches,
};

/// The jobs about one subject that a scan of this depth runs.
pub(super) fn about(subject: &About, depth: Depth) -> Vec<Box<dyn AnyJob>> {
    let jobs = match subject {
        About::Everything => vec![
            (Depth::Places, boxed(Folders)),
            (Depth::Places, boxed(Watches)),
            (Depth::Places, boxed(work::Work)),
            (Depth::Everything, boxed(Processes)),
        ],
        About::Agent(provider) => vec![(Depth::Places, boxed(Sessions(*provider)))],
        About::Repository(id) => vec![
            (Depth::Places, boxed(Refs(*id))),
            (Depth::Everything, boxed(Merges(*id))),
            (Depth::Everything, boxed(landed::Landed(*id))),
            (Depth::Everything, boxed(stacks::Stacks(*id))),
            (Depth::Everything, boxed(overlaps::Overlaps(*id))),
            (Depth::Everything, boxed(conflicts::Conflicts(*id))),
            (Depth::Everything, boxed(landing::Landing(*id))),
            (Depth::Everything, boxed(reviews::Reviews(*id))),
            (Depth::Everything, boxed(base_history::BaseHistory(*id))),
            (Depth::Everything, boxed(Pulls(*id))),
        ],
        About::Worktree(id) => vec![
            (Depth::Statuses, boxed(Files(id.clone()))),
            (Depth::Everything, boxed(own_work::OwnWork(id.clone()))),
            (Depth::Everything, boxed(changes::Changes(id.clone()))),
            (Depth::Everything, boxed(tests_state::TestsState(id.clone()))),
            (Depth::Everything, boxed(outside_edits::OutsideEdits(id.clone()))),
            (Depth::Everything, boxed(pushed::Pushed(id.clone()))),
            (Depth::Everything, boxed(AtRisk(id.clone()))),
        ],
        About::Query(_) => Vec::new(),
    };
    jobs.into_iter().filter(|(least, _)| depth >= *least).map(|(_, job)| job).collect()
}
