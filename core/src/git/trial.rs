//! Merges in memory as `git merge` would. New objects stay in the open repository's memory, and no
//! merge driver is run.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice, ByteVec};
use gix::diff::blob::Algorithm;
use gix::index::State;
use gix::index::entry::{Flags, Mode};
use gix::merge::blob::builtin_driver::text::Labels;
use gix::merge::plumbing::{submodule, tree};
use gix::merge::tree::{Conflict, Resolution, TreatAsUnresolved};
use gix::objs::Write;
use gix::worktree::stack::state::attributes::Source;

use super::display_path;
use super::open::{self, Opened};
use super::patch::Version;
use crate::error::JobResult;
use crate::model::Location;

const OBJECT_CACHE_BYTES: usize = 8 << 20;

/// Opens a repository for many merges. The handle does not look for packs that arrive later,
/// because every object that a partial clone lacks would then cause the packs to be listed again.
pub(super) fn open_for_merging(location: &Location) -> JobResult<Opened> {
    let mut opened = open::open_main(location)?;
    opened.repo.object_cache_size_if_unset(OBJECT_CACHE_BYTES);
    opened.repo.objects.refresh_never();
    Ok(opened)
}

pub(super) fn is_partial_clone(repo: &gix::Repository) -> bool {
    let config = repo.config_snapshot();
    let mut remotes = config.sections_by_name("remote").into_iter().flatten();
    config.string("extensions.partialClone").is_some()
        || remotes.any(|remote| remote.value("promisor").is_some())
}

pub(super) fn tree_of(repo: &gix::Repository, commit: ObjectId) -> JobResult<ObjectId> {
    Ok(repo.find_commit(commit)?.tree_id()?.detach())
}

/// The tree to use as the common ancestor in a merge, given at least one merge base. Several merge
/// bases are merged into a virtual one, as Git does.
pub(super) fn ancestor_of(repo: &gix::Repository, fork_points: &[ObjectId]) -> JobResult<ObjectId> {
    if let [only] = fork_points {
        return tree_of(repo, *only);
    }
    let options = options(repo)?.into();
    Ok(repo.virtual_merge_base(fork_points.iter().copied(), options)?.tree_id.detach())
}

/// The result of a merge in memory, which may have conflicts.
pub(super) struct Merged<'r> {
    repo: &'r gix::Repository,
    outcome: tree::Outcome<'r>,
    attributes: gix::worktree::Stack,
}

impl<'r> Merged<'r> {
    /// Merges three trees: the ancestor's, ours and theirs. Git adds `their_name` to the name of a
    /// file that is in the way of a folder.
    pub fn of(
        repo: &'r gix::Repository,
        trees: [ObjectId; 3],
        their_name: &str,
    ) -> JobResult<Self> {
        Self::with(repo, trees, their_name, options(repo)?)
    }

    /// Like [`Self::of`], with other options. gix's high-level merge is not used, because it would
    /// take attributes from whatever the main worktree has checked out, and would list every file
    /// of a bare repository for each merge.
    pub fn with(
        repo: &'r gix::Repository,
        [ancestor, ours, theirs]: [ObjectId; 3],
        their_name: &str,
        options: tree::Options,
    ) -> JobResult<Self> {
        let attributes = attributes_where_trees_differ(repo, ours, theirs)?;
        let to_git = gix::diff::blob::pipeline::Mode::ToGit;
        let mut renames =
            gix::diff::resource_cache(repo, to_git, attributes.clone(), Default::default())?;
        let labels =
            Labels { ancestor: None, current: Some("HEAD".into()), other: Some(their_name.into()) };
        let outcome = gix::merge::plumbing::tree(
            &ancestor,
            &ours,
            &theirs,
            labels,
            &repo.objects,
            |bytes| repo.objects.write_buf(gix::objs::Kind::Blob, bytes),
            &mut Default::default(),
            &mut renames,
            &mut blob_merger(repo, attributes.clone())?,
            tree::Context {
                submodule: Some(&mut |path, query| Ok(answer_submodule_query(repo, path, query))),
            },
            options,
        )?;
        Ok(Self { repo, outcome, attributes })
    }

    pub fn has_conflicts(&self) -> bool {
        self.outcome.has_unresolved_conflicts(TreatAsUnresolved::git())
    }

    pub fn tree(&mut self) -> JobResult<ObjectId> {
        Ok(self.outcome.tree.write(|tree| self.repo.objects.write(tree))?)
    }

    /// The paths that `git status` would list as unmerged, sorted.
    pub fn conflicted_paths(&self) -> JobResult<Vec<String>> {
        let is_within_one_file = |conflict: &Conflict| {
            matches!(
                conflict.resolution,
                Ok(Resolution::OursModifiedTheirsModifiedThenBlobContentMerge { .. })
            ) && paths_of(conflict).iter().all(|path| *path == conflict.ours.location())
        };
        // The merged index gives the exact answer, but building it lists every file of the tree.
        let paths: BTreeSet<BString> = if self.unresolved().all(is_within_one_file) {
            self.unresolved().map(|conflict| conflict.ours.location().to_owned()).collect()
        } else {
            self.stages()?.into_keys().collect()
        };
        if paths.is_empty() {
            return Ok(self.involved_paths(|_| true).into_iter().collect());
        }
        Ok(paths.iter().map(|path| display_path(path.as_ref())).collect())
    }

    /// The old and new paths, on both sides, of each conflict for which `matters` accepts at least
    /// one path.
    pub fn involved_paths(&self, matters: impl Fn(&str) -> bool) -> BTreeSet<String> {
        let names = self.unresolved().map(|conflict| paths_of(conflict).map(display_path));
        names.filter(|names| names.iter().any(|name| matters(name))).flatten().collect()
    }

    /// The ancestor's, our and their version of each conflicted file.
    pub fn stages(&self) -> JobResult<BTreeMap<BString, [Version; 3]>> {
        let lenient = gix::validate::path::component::Options {
            protect_windows: false,
            protect_hfs: false,
            protect_ntfs: false,
        };
        let how = TreatAsUnresolved::git();
        let index = self.outcome.index.to_index(how, None, &self.repo.objects, lenient)?;
        let mut stages = BTreeMap::<BString, [Version; 3]>::new();
        for entry in index.entries() {
            if let Some(side) = (entry.stage_raw() as usize).checked_sub(1) {
                stages.entry(entry.path(&index).to_owned()).or_default()[side] =
                    entry.mode.to_tree_entry_mode().map(|mode| (mode, entry.id));
            }
        }
        Ok(stages)
    }

    /// A sentence saying why the result is uncertain, if Git would have merged a file with one of
    /// these merge drivers, which repobs does not run.
    pub fn unrun_driver_reason(
        &mut self,
        drivers: &BTreeSet<BString>,
    ) -> JobResult<Option<String>> {
        if drivers.is_empty() {
            return Ok(None);
        }
        let default = self.repo.config_snapshot().string("merge.default");
        let mut found = self.attributes.selected_attribute_matches(["merge"]);
        let merged = self.outcome.conflicts.iter().filter(|one| one.content_merge().is_some());
        for path in merged.flat_map(|one| [one.ours.location(), one.theirs.location()]) {
            let place = self.attributes.at_entry(path, None, &self.repo.objects)?;
            place.matching_attributes(&mut found);
            let Some(state) = found.iter_selected().next().map(|one| one.assignment.state) else {
                continue;
            };
            let unspecified = default.as_ref().filter(|_| state.is_unspecified());
            let name = state.as_bstr().or(unspecified.map(|name| name.as_bstr()));
            if let Some(name) = name.filter(|name| drivers.contains(*name)) {
                let path = display_path(path);
                return Ok(Some(format!("Only the merge driver {name:?} can merge {path}")));
            }
        }
        Ok(None)
    }

    fn unresolved(&self) -> impl Iterator<Item = &Conflict> {
        self.outcome.conflicts.iter().filter(|one| one.is_unresolved(TreatAsUnresolved::git()))
    }
}

fn paths_of(Conflict { ours, theirs, .. }: &Conflict) -> [&BStr; 4] {
    [ours.location(), ours.source_location(), theirs.location(), theirs.source_location()]
}

pub(super) fn options(repo: &gix::Repository) -> JobResult<tree::Options> {
    let mut options: tree::Options = repo.tree_merge_options()?.into();
    // Git's default for merges differs from its default for diffs.
    if repo.config_snapshot().string("diff.algorithm").is_none() {
        options.blob_merge.text.diff_algorithm = Algorithm::Histogram;
    }
    Ok(options)
}

fn blob_merger(
    repo: &gix::Repository,
    attributes: gix::worktree::Stack,
) -> JobResult<gix::merge::blob::Platform> {
    use gix::merge::blob::{Pipeline, Platform, pipeline::Mode, platform::Options};
    let config = repo.config_snapshot();
    let renormalizes = config.boolean("merge.renormalize").unwrap_or(false);
    let conversions = gix::filter::plumbing::Pipeline::new(
        repo.command_context()?,
        repo.object_hash(),
        gix::filter::Pipeline::options(repo)?,
    );
    Ok(Platform::new(
        Pipeline::new(Default::default(), conversions, Default::default()),
        if renormalizes { Mode::Renormalize } else { Mode::ToGit },
        attributes,
        Vec::new(),
        Options { default_driver: config.string("merge.default") },
    ))
}

/// Answers gix's questions about a submodule that both sides moved. Git takes the later commit if
/// the submodule's checkout shows that one descends from the other.
fn answer_submodule_query(
    repo: &gix::Repository,
    path: &BStr,
    query: submodule::Query,
) -> Option<bool> {
    let inner = open::open(&repo.workdir_path(path)?).ok()?.repo;
    Some(match query {
        submodule::Query::CommitsAvailable(ids) => ids.iter().all(|id| inner.has_object(id)),
        submodule::Query::IsAncestor { ancestor, descendant } => {
            inner.merge_base(ancestor, descendant).ok()?.is_some_and(|base| base == *ancestor)
        }
    })
}

/// Loads the attributes for a merge, which come from the side that is merged into. Only folders in
/// which the two trees differ are searched.
fn attributes_where_trees_differ(
    repo: &gix::Repository,
    ours: ObjectId,
    theirs: ObjectId,
) -> JobResult<gix::worktree::Stack> {
    let mut files = State::new(repo.object_hash());
    let mut folders = vec![(BString::default(), ours, Some(theirs))];
    while let Some((folder, ours, theirs)) = folders.pop() {
        let ours = repo.find_tree(ours)?;
        let theirs = theirs.map(|id| repo.find_tree(id)).transpose()?;
        let theirs = theirs.as_ref().map(|tree| tree.decode()).transpose()?;
        for entry in ours.decode()?.entries {
            let path = || {
                let mut path = folder.clone();
                path.push_str(entry.filename);
                path
            };
            if entry.mode.is_tree() {
                let counterpart =
                    theirs.as_ref().and_then(|tree| tree.bisect_entry(entry.filename, true));
                if counterpart.is_none_or(|counterpart| counterpart.oid != entry.oid) {
                    let mut inner = path();
                    inner.push_byte(b'/');
                    folders.push((
                        inner,
                        entry.oid.into(),
                        counterpart.map(|counterpart| counterpart.oid.into()),
                    ));
                }
            } else if entry.mode.is_blob() && entry.filename == ".gitattributes" {
                let (stat, id) = (Default::default(), entry.oid.into());
                files.dangerously_push_entry(stat, id, Flags::empty(), Mode::FILE, path().as_ref());
            }
        }
    }
    files.sort_entries();
    Ok(repo.attributes_only(&files, Source::IdMapping)?.detach())
}
