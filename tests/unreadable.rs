//! Whatever cannot be read or worked out is shown to the user as an error, and never as a result.

use serde_json::json;

use crate::support::Product;

#[test]
fn a_missing_object_leaves_no_task_looking_reviewed_or_clean() {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    topic.commit("src/c.txt", "reviewed\n");
    product.run(&["annotate", topic.path.to_str().unwrap(), "--review", "reviewed"]);
    topic.commit("src/c.txt", "not reviewed\n");
    repo.lose_object("main:src");

    let state = product.status();
    let worktree = state.worktree(&topic.path);
    assert_eq!(worktree["changes"], json!(null));
    assert!(worktree["errors"][0].as_str().unwrap().starts_with("Its changes cannot be read"));
    assert!(state.worktree_attention(&topic.path).contains(&"source_error"));
    assert!(product.run(&["status"]).contains("Error: Its changes cannot be read"));
    assert!(product.run(&["doctor"]).contains("Its changes cannot be read"));
}

#[test]
fn a_conflict_among_more_than_ten_thousand_files_is_found() {
    let (product, repo) = Product::with_repo();
    let [large, small] = ["large", "small"].map(|name| repo.worktree(name));
    for number in 0..10_050 {
        large.write(&format!("generated/{number}.txt"), "");
    }
    large.write("z.txt", "one\n");
    small.write("z.txt", "other\n");
    let printed = product.run(&["status", "--json"]);
    let state: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(state["overlaps"][0]["paths"], json!(["z.txt"]));
    assert_ne!(state["overlaps"][0]["conflicts"], json!([]));
}
