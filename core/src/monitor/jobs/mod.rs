//! Every kind of job, and which of them a repository or a worktree has.

mod changes;
mod conflicts;
mod files;
mod folders;
mod holdings;
mod landed;
mod landing;
mod merges;
mod overlaps;
mod own_work;
mod processes;
mod pulls;
mod pulse;
mod pushed;
mod refs;
mod reviews;
mod sessions;
mod stacks;
mod watches;

use strum::VariantArray;

use super::Depth;
use super::assignment::{Assignment, assign};
use super::job::About;

use crate::model::Provider;

pub(super) use {
    files::Files, folders::Folders, holdings::Holdings, merges::Merges, processes::Processes,
    pulls::Pulls, refs::Refs, sessions::Sessions, watches::Watches,
};

/// The jobs about one subject that a scan of this depth runs.
pub(super) fn about(subject: &About, depth: Depth) -> Vec<Box<dyn Assignment>> {
    let jobs = match subject {
        About::Everything => {
            let agents = Provider::VARIANTS.iter().map(|provider| assign(Sessions(*provider)));
            agents
                .chain([assign(Folders), assign(Watches)])
                .map(|job| (Depth::Places, job))
                .chain([(Depth::Everything, assign(Processes))])
                .collect()
        }
        About::Repository(id) => vec![
            (Depth::Places, assign(Refs(*id))),
            (Depth::Everything, assign(Merges(*id))),
            (Depth::Everything, assign(landed::Landed(*id))),
            (Depth::Everything, assign(stacks::Stacks(*id))),
            (Depth::Everything, assign(overlaps::Overlaps(*id))),
            (Depth::Everything, assign(conflicts::Conflicts(*id))),
            (Depth::Everything, assign(landing::Landing(*id))),
            (Depth::Everything, assign(reviews::Reviews(*id))),
            (Depth::Everything, assign(pulse::Pulse(*id))),
            (Depth::Everything, assign(Pulls(*id))),
        ],
        About::Worktree(id) => vec![
            (Depth::Statuses, assign(Files(id.clone()))),
            (Depth::Everything, assign(own_work::OwnWork(id.clone()))),
            (Depth::Everything, assign(changes::Changes(id.clone()))),
            (Depth::Everything, assign(pushed::Pushed(id.clone()))),
            (Depth::Everything, assign(Holdings(id.clone()))),
        ],
        About::Agent(_) | About::Question(_) => Vec::new(),
    };
    jobs.into_iter().filter(|(least, _)| depth >= *least).map(|(_, job)| job).collect()
}
