//! Which worktree a session belongs to.

use std::path::{Path, PathBuf};

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;

use crate::support::Product;

/// Makes a symbolic link to `target`, or on Windows a junction, and returns the link's path.
pub fn link_to(product: &Product, target: &Path) -> PathBuf {
    let link = product.path("link");
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, &link).unwrap();
    #[cfg(windows)]
    assert!(
        std::process::Command::new("cmd")
            .args(["/c", "mklink", "/J"])
            .args([&link, target])
            .output()
            .unwrap()
            .status
            .success()
    );
    link
}

fn places_of(product: &Product, folders: &[PathBuf]) -> Vec<Option<PathBuf>> {
    let ids: Vec<_> =
        folders.iter().map(|folder| ClaudeLog::new(product, folder).turn().id()).collect();
    let state = product.status();
    assert!(ids.iter().all(|id| state.session(id)["cwd"].is_string()));
    ids.iter().map(|id| state.place(id)).collect()
}

#[test]
fn the_longest_root_wins_by_whole_components_and_through_links() {
    let (product, repo) = Product::with_repo();
    let nested = repo.worktree(".claude/worktrees/one").path;
    let folders = [
        repo.path.join("src"),
        nested.join("src"),
        link_to(&product, &nested).join("src"),
        product.repo("repo-old").path,
    ];
    assert_eq!(
        places_of(&product, &folders),
        [Some(repo.path), Some(nested.clone()), Some(nested), None]
    );
}

#[test]
fn a_deleted_nested_worktree_or_another_checkout_does_not_count_for_the_parent() {
    let (product, repo) = Product::with_repo();
    let [deleted, removed] = [".claude/worktrees/deleted", ".claude/worktrees/removed"]
        .map(|name| repo.worktree(name).path);
    std::fs::remove_dir_all(&deleted).unwrap();
    repo.git(&["worktree", "remove", removed.to_str().unwrap()]);
    assert_eq!(
        places_of(&product, &[deleted, removed, product.repo("repo/vendored").path]),
        [None, None, None]
    );
}

#[test]
fn several_sessions_of_both_agents_share_a_worktree() {
    let (product, repo) = Product::with_repo();
    let claude = [(); 2].map(|()| ClaudeLog::new(&product, &repo.path).turn().id());
    let codex = [(); 2].map(|()| CodexLog::new(&product, &repo.path).turn().id());
    let state = product.status();
    assert!(claude.iter().chain(&codex).all(|id| state.place(id).as_ref() == Some(&repo.path)));
}

#[cfg(windows)]
#[test]
fn windows_spellings_and_short_names_of_one_folder_agree() {
    use std::os::windows::process::CommandExt;
    let product = Product::new();
    let repo = product.repo("A Long Folder Name");
    product.add(&repo.path);
    let text = repo.path.to_str().unwrap();
    let short = std::process::Command::new("cmd")
        .raw_arg(format!("/c for %I in (\"{text}\") do @echo %~sI"))
        .output()
        .unwrap()
        .stdout;
    let spellings = [
        text.to_lowercase(),
        text.replace('\\', "/"),
        format!(r"\\?\{text}"),
        String::from_utf8(short).unwrap().trim().to_owned(),
    ];
    assert_eq!(
        places_of(&product, &spellings.map(PathBuf::from)),
        vec![Some(repo.path.clone()); 4]
    );
}
