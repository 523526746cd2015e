//! A branch has landed if it is part of a tip that has.

use repobs_fixtures::Repo;
use serde_json::Value;

use crate::support::Product;

fn merge_of(product: &Product, name: &str) -> Value {
    product.status().branch(name)["merge"].clone()
}

/// Adds the worktree `topic`, and a worktree `child` that is stacked on it and rewrites the line
/// that `topic` changed.
fn stack(main: &Repo) -> [Repo; 2] {
    let topic = main.worktree("topic");
    let child = topic.edit_line(3, "topic").worktree("child");
    child.edit_line(3, "child");
    [topic, child]
}

#[test]
fn the_bottom_of_a_stack_lands_with_its_top_and_stays_landed_once_that_is_deleted() {
    let (product, main) = Product::with_repo();
    stack(&main);
    assert_eq!(merge_of(&product, "topic")["state"], "unmerged");
    let squash = main.squash("child").head();
    assert_eq!(
        merge_of(&product, "topic")["reason"],
        format!("Merged as part of child, in {}", &squash[..7])
    );
    main.git(&["worktree", "remove", "../child"]);
    main.git(&["branch", "-D", "child"]);
    assert_eq!(merge_of(&product, "topic")["state"], "merged");
}

#[test]
fn a_branch_that_went_on_or_that_the_top_undid_has_not_landed() {
    let (product, main) = Product::with_repo();
    let [topic, _] = stack(&main);
    let draft = main.worktree("draft");
    draft.edit_line(9, "draft").worktree("final").revert("HEAD").edit_line(15, "final");
    main.squash("child").squash("final");
    topic.commit("more.txt", "more\n");
    assert_eq!(
        ["topic", "draft"].map(|it| merge_of(&product, it)["state"].clone()),
        ["conflicts", "unmerged"]
    );
}

#[test]
fn a_branch_lands_with_its_remote_copy() {
    let product = Product::new();
    let origin = product.repo("origin");
    let repo = origin.clone_to("repo", &[]);
    product.add(&repo.path);
    repo.worktree("topic").edit_line(3, "topic").git(&["push", "origin", "topic"]);
    origin.worktree_with("on-server", &["topic"]).edit_line(3, "as suggested");
    origin.squash("topic");
    repo.git(&["fetch"]);
    assert_eq!(merge_of(&product, "topic")["state"], "merged");
}

#[test]
fn a_child_that_was_squashed_into_its_parent_lands_with_it() {
    let (product, main) = Product::with_repo();
    let [topic, _] = stack(&main);
    topic.squash("child").edit_line(3, "touched up");
    assert_eq!(merge_of(&product, "child")["state"], "unmerged");
    main.squash("topic");
    assert_eq!(merge_of(&product, "child")["state"], "merged");
}

#[test]
fn a_child_that_its_parent_took_and_then_reverted_does_not_land_with_it() {
    let (product, main) = Product::with_repo();
    let [topic, _] = stack(&main);
    topic.squash("child").revert("HEAD");
    main.squash("topic");
    assert_ne!(merge_of(&product, "child")["state"], "merged");
}
