//! Recognises long-lived branches, such as `develop` or `release/1.2`, which do not hold a single
//! task.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use crate::git::ref_store::RefStore;
use crate::model::{CreatedFrom, Refs, TaskRef, TaskReflog};

const NAMES: [&str; 16] = [
    "main",
    "master",
    "trunk",
    "default",
    "develop",
    "development",
    "devel",
    "dev",
    "next",
    "beta",
    "stable",
    "staging",
    "production",
    "prod",
    "release",
    "gh-pages",
];
const FOLDERS: [&str; 5] = ["release", "releases", "stable", "support", "maint"];

/// Sets `is_long_lived` on each branch that has a customary name, or that is or was a default
/// branch.
pub(super) fn mark(
    repo: &gix::Repository,
    store: &RefStore,
    task_reflogs: &BTreeMap<TaskRef, Arc<TaskReflog>>,
    refs: &mut Refs,
) {
    let remote_heads = refs
        .remotes
        .iter()
        .filter_map(|remote| store.symbolic_target(&format!("refs/remotes/{}/HEAD", remote.name)));
    let first_branches = task_reflogs.iter().filter_map(|(task_ref, reflog)| {
        let source = reflog.creation.as_ref()?.source;
        task_ref
            .branch()
            .filter(|_| matches!(source, CreatedFrom::Unborn | CreatedFrom::Clone))
            .cloned()
    });
    let mut defaults: HashSet<_> = (remote_heads.chain(first_branches))
        .chain(refs.bases.iter().map(|(name, _)| name.clone()))
        .map(|name| refs.plain_name(&name).to_owned())
        .collect();
    defaults.extend(repo.config_snapshot().string("init.defaultBranch").map(|it| it.to_string()));
    for index in 0..refs.branches.len() {
        let name = refs.plain_name(&refs.branches[index].name);
        refs.branches[index].is_long_lived = defaults.contains(name) || is_customary(name);
    }
}

fn is_customary(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let version = name.strip_prefix("release-").unwrap_or(&name);
    let version = version.strip_suffix("-stable").unwrap_or(version);
    NAMES.contains(&name.as_str())
        || name.split_once('/').is_some_and(|(folder, _)| FOLDERS.contains(&folder))
        || is_version(version.strip_prefix('v').unwrap_or(version), version != name)
}

/// Whether the text is a version such as `1.2` or `3.x`. A bare number is more often a ticket's, so
/// it counts only if it is `labelled`, as in `release-12`.
fn is_version(text: &str, labelled: bool) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
        && (labelled || text.contains('.'))
        && text.bytes().all(|byte| byte.is_ascii_digit() || b".x-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn release_lines_are_kept_and_tasks_about_them_are_not() {
        for name in ["Develop", "release/2026.1", "release-4", "v1.2", "3.x", "7-1-stable"] {
            assert!(is_customary(name), "{name}");
        }
        for name in ["release-notes", "fix/release", "1234", "develop-tool", "dev/login"] {
            assert!(!is_customary(name), "{name}");
        }
    }
}
