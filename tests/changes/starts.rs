//! Where a task starts, and which branch is its parent.

use repobs_core::{Depth, Restack, Scan};
use repobs_fixtures::Repo;

use super::{Listing, config, folder, with_topic};
use crate::support::Product;

/// Asserts that a task is compared with the ref `with`, and has exactly these changed `files`. It
/// checks both `changes` and `status`, because they find the start separately and must agree.
#[track_caller]
pub fn starts(product: &Product, worktree: &Repo, with: Option<&str>, files: &[&str]) {
    let listing = Listing::of(product, worktree, &[]);
    assert_eq!((listing.0["start_ref"].as_str(), &listing.paths()[..]), (with, files));
    assert_eq!(product.status().worktree(&worktree.path)["changes"]["files"], files.len());
}

/// Lists each branch that is stacked on another, as `child<parent`.
pub fn parents(product: &Product) -> Vec<String> {
    let state = product.status();
    let pairs = state.all("branches").filter_map(|branch| {
        Some(format!("{}<{}", branch["full_ref"].as_str()?, branch["parent"].as_str()?))
    });
    pairs.map(|pair| pair.replace("refs/heads/", "")).collect()
}

fn restack(product: &Product, name: &str) -> Option<Restack> {
    let repo =
        Scan::take(&config(product), Depth::Everything).unwrap().snapshot().repositories[0].clone();
    repo.restack(&repo.branches().iter().find(|one| one.name.short() == name).unwrap().name)
}

pub fn stacked_on(parent: &Repo, name: &str) -> Repo {
    let child = parent.worktree(name);
    child.commit(&format!("{name}.txt"), "on top\n");
    child
}

#[test]
fn the_base_starts_at_its_upstream_and_a_task_at_whichever_copy_is_later() {
    let product = Product::new();
    let origin = product.repo("origin");
    let repo = origin.clone_to("repo", &[]);
    product.add(&repo.path);
    origin.commit("theirs.txt", "1\n");
    repo.git(&["fetch"]);
    let topic = repo.worktree_with("topic", &["-b", "topic", "origin/main"]);
    topic.commit("topic.txt", "1\n");
    repo.commit("unpushed.txt", "1\n");
    starts(&product, &repo, Some("refs/remotes/origin/main"), &["unpushed.txt"]);
    starts(&product, &topic, Some("refs/remotes/origin/main"), &["topic.txt"]);
}

#[test]
fn merged_work_is_not_listed_and_unrelated_work_is_listed_whole() {
    let (product, repo, topic) = with_topic();
    let detached = topic.worktree_with("detached", &["--detach"]);
    starts(&product, &detached, Some("refs/heads/main"), &["a.txt"]);
    repo.squash("topic");
    topic.write("after.txt", "1\n");
    starts(&product, &topic, None, &["after.txt"]);

    detached.git(&["switch", "--orphan", "pages"]);
    detached.write("index.html", "1\n");
    starts(&product, &detached, None, &["index.html"]);
    detached.commit_all("Pages", 0);
    starts(&product, &detached, None, &["index.html"]);
    assert!(Listing::of(&product, &detached, &[]).0["start"].is_null());
}

#[test]
fn a_shallow_clone_starts_where_it_can() {
    let product = Product::new();
    let origin = product.repo("origin");
    origin.commit("one.txt", "1\n").commit("two.txt", "2\n");
    let repo = origin.clone_to("repo", &["--depth=1"]);
    product.add(&repo.path);
    let topic = stacked_on(&repo, "topic");
    repo.commit("main.txt", "1\n");
    starts(&product, &topic, Some("refs/heads/main"), &["topic.txt"]);
}

#[test]
fn a_child_starts_at_its_parent_through_renames_and_rebases() {
    let (product, repo, topic) = with_topic();
    let child = stacked_on(&topic, "child");
    repo.worktree_with("named", &["-b", "named", "child"]).commit("named.txt", "1\n");
    assert_eq!(restack(&product, "child"), None);
    topic.commit("later.txt", "1\n").git(&["branch", "-m", "renamed"]);
    assert_eq!(parents(&product), ["child<renamed", "named<child"]);
    assert_eq!(restack(&product, "child"), Some(Restack::ParentMovedOn));
    starts(&product, &child, Some("refs/heads/renamed"), &["child.txt"]);

    repo.commit("main.txt", "1\n");
    topic.git(&["rebase", "main"]);
    starts(&product, &child, Some("refs/heads/main"), &["a.txt", "child.txt"]);
    child.git(&["rebase", "renamed"]);
    starts(&product, &child, Some("refs/heads/renamed"), &["child.txt"]);
}

#[test]
fn a_landed_parent_is_neither_shown_nor_counted_again() {
    let (product, repo, topic) = with_topic();
    let child = stacked_on(&topic, "child");
    topic.commit("later.txt", "1\n");
    child.git(&["rebase", "topic"]);
    repo.squash("topic").git(&["worktree", "remove", folder(&topic)]);
    repo.git(&["branch", "-D", "topic"]);
    starts(&product, &child, None, &["child.txt"]);
    assert_eq!(restack(&product, "child"), Some(Restack::ParentLanded));
    let size = serde_json::json!({"commits": 1, "files": 1, "insertions": 1, "deletions": 0});
    assert_eq!(product.status().branch("child")["merge"]["size"], size);

    repo.commit("main.txt", "1\n");
    child.git(&["merge", "main"]);
    starts(&product, &child, Some("refs/heads/main"), &["child.txt"]);
    assert_eq!(restack(&product, "child"), None);
}

#[test]
fn a_backup_is_never_the_parent_of_what_it_backs_up() {
    let (product, repo, topic) = with_topic();
    topic.worktree("backup");
    topic.commit("later.txt", "1\n");
    assert_eq!(parents(&product), ["backup<topic"]);
    repo.git(&["reflog", "expire", "--expire=all", "refs/heads/topic"]);
    starts(&product, &topic, Some("refs/heads/main"), &["a.txt", "later.txt"]);
}

#[test]
fn branches_that_name_each_other_have_no_parent() {
    let (product, repo, topic) = with_topic();
    topic.git(&["branch", "backup"]);
    topic.git(&["switch", "--detach"]);
    repo.git(&["branch", "-D", "topic"]);
    topic.git(&["switch", "-c", "topic", "backup"]);
    assert_eq!(parents(&product), [""; 0]);
}

#[test]
fn without_a_reflog_the_parent_is_the_nearest_tip_with_a_worktree() {
    let (product, repo, topic) = with_topic();
    let second = stacked_on(&topic, "second");
    let third = stacked_on(&second, "third");
    third.git(&["branch", "spare"]);
    third.commit("more.txt", "1\n");
    repo.git(&["reflog", "expire", "--expire=all", "--all"]);
    assert_eq!(parents(&product), ["second<topic", "spare<second", "third<second"]);
    starts(&product, &third, Some("refs/heads/second"), &["more.txt", "third.txt"]);
}
