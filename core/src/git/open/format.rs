//! Checks a repository's `extensions.*` settings. Git requires a reader to understand them all or
//! else leave the repository alone.

use gix::bstr::{BString, ByteSlice};
use gix::config::Source;
use gix::config::file::Metadata;

use crate::error::{JobError, JobResult};

/// The extensions that Git honours at any `core.repositoryFormatVersion`.
const OF_VERSION_0: [&str; 4] = ["noop", "preciousobjects", "partialclone", "worktreeconfig"];
const OF_VERSION_1: [&str; 6] = [
    "noop-v1",
    "objectformat",
    "compatobjectformat",
    "refstorage",
    "relativeworktrees",
    "submodulepathconfig",
];

/// How a repository stores its refs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::git) enum RefFormat {
    Files,
    Reftable,
}

impl RefFormat {
    /// The format of a repository that has passed [`check`].
    pub fn of(repo: &gix::Repository) -> Self {
        let is_reftable = ref_storage(repo).is_some_and(|storage| storage == "reftable");
        if is_reftable && version(repo).is_some() { Self::Reftable } else { Self::Files }
    }
}

/// Fails for a repository whose extensions Git would refuse, or whose ref storage repobs cannot
/// read.
pub(in crate::git) fn check(repo: &gix::Repository) -> JobResult<()> {
    // Without a version, Git reads no extension.
    let Some(version) = version(repo) else { return Ok(()) };
    let config = repo.config_snapshot();
    let sections = config.sections_by_name_and_filter("extensions", is_own_file);
    for section in sections.into_iter().flatten() {
        for key in section.value_names() {
            let name = match section.header().subsection_name() {
                Some(subsection) => format!("{subsection}.{key}"),
                None => key,
            };
            let is_among = |names: &[&str]| names.contains(&name.to_ascii_lowercase().as_str());
            if version == 0 && is_among(&OF_VERSION_1) {
                return Err(JobError(format!(
                    "It sets extensions.{name}, which Git refuses while \
                     core.repositoryFormatVersion is 0."
                )));
            }
            if version > 0 && !is_among(&OF_VERSION_0) && !is_among(&OF_VERSION_1) {
                return Err(JobError(format!(
                    "It uses the unknown repository extension extensions.{name}, \
                     so it may not mean what it seems to."
                )));
            }
        }
    }
    match ref_storage(repo) {
        Some(storage) if storage != "files" && storage != "reftable" => Err(JobError(format!(
            "Its extensions.refStorage is {:?}, and repobs reads only \"files\" and \"reftable\".",
            storage.to_str_lossy()
        ))),
        _ => Ok(()),
    }
}

fn version(repo: &gix::Repository) -> Option<i64> {
    repo.config_snapshot().integer_filter("core.repositoryFormatVersion", is_own_file).ok()?
}

fn ref_storage(repo: &gix::Repository) -> Option<BString> {
    repo.config_snapshot().string_filter("extensions.refStorage", is_own_file)
}

/// Whether a setting comes from the repository's `config` file itself. Git ignores format settings
/// in included files.
fn is_own_file(origin: &Metadata) -> bool {
    origin.source == Source::Local && origin.level == 0
}
