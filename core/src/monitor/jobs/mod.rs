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
mod overlaps;
mod own_work;
mod processes;
mod pulls;
mod pushed;
mod refs;
mod reviews;
mod sessions;
mod stacks;
mod watches;

use strum::VariantArray;

use super::Depth;
use super::any_job::{AnyJob, erase};
use super::job::About;

use crate::model::Provider;

pub(super) use {
    at_risk_work::AtRisk, files::Files, folders::Folders, merges::Merges, processes::Processes,
    pulls::Pulls, refs::Refs, sessions::Sessions, watches::Watches,
};

/// The jobs about one subject that a scan of this depth runs.
pub(super) fn about(subject: &About, depth: Depth) -> Vec<Box<dyn AnyJob>> {
    let jobs = match subject {
        About::Everything => {
            let agents = Provider::VARIANTS.iter().map(|provider| erase(Sessions(*provider)));
            agents
                .chain([erase(Folders), erase(Watches)])
                .map(|job| (Depth::Places, job))
                .chain([(Depth::Everything, erase(Processes))])
                .collect()
        }
        About::Repository(id) => vec![
            (Depth::Places, erase(Refs(*id))),
            (Depth::Everything, erase(Merges(*id))),
            (Depth::Everything, erase(landed::Landed(*id))),
            (Depth::Everything, erase(stacks::Stacks(*id))),
            (Depth::Everything, erase(overlaps::Overlaps(*id))),
            (Depth::Everything, erase(conflicts::Conflicts(*id))),
            (Depth::Everything, erase(landing::Landing(*id))),
            (Depth::Everything, erase(reviews::Reviews(*id))),
            (Depth::Everything, erase(base_history::BaseHistory(*id))),
            (Depth::Everything, erase(Pulls(*id))),
        ],
        About::Worktree(id) => vec![
            (Depth::Statuses, erase(Files(id.clone()))),
            (Depth::Everything, erase(own_work::OwnWork(id.clone()))),
            (Depth::Everything, erase(changes::Changes(id.clone()))),
            (Depth::Everything, erase(pushed::Pushed(id.clone()))),
            (Depth::Everything, erase(AtRisk(id.clone()))),
        ],
        About::Agent(_) | About::Query(_) => Vec::new(),
    };
    jobs.into_iter().filter(|(least, _)| depth >= *least).map(|(_, job)| job).collect()
}
