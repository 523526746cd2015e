//! Which branch the others are judged against.

use crate::support::Product;

fn verdict(product: &Product, branch: &str) -> [serde_json::Value; 2] {
    let state = product.status();
    ["base", "state"].map(|key| state.branch(branch)["merge"][key].clone())
}

#[test]
fn the_remote_base_suffices_and_the_user_can_choose_another() {
    let product = Product::new();
    let origin = product.repo("origin");
    let repo = origin.clone_to("repo", &[]);
    product.add(&repo.path);
    repo.git(&["branch", "release"]);
    repo.worktree("topic").edit_line(3, "topic").git(&["push", "origin", "topic"]);
    origin.squash("topic");
    repo.git(&["fetch"]);
    assert_eq!(verdict(&product, "topic"), ["refs/remotes/origin/main", "merged"]);
    product.run(&["configure", repo.path.to_str().unwrap(), "--base", "release"]);
    assert_eq!(verdict(&product, "topic"), ["refs/heads/release", "unmerged"]);
    assert!(
        product
            .refusal(&["configure", repo.path.to_str().unwrap(), "--base", "nowhere"])
            .contains("no branch")
    );
}

#[test]
fn a_bare_clone_takes_its_own_head_and_the_remotes_copy_of_it() {
    let product = Product::new();
    let origin = product.repo("origin");
    origin.git(&["switch", "-c", "dev"]);
    origin.worktree("topic").edit_line(3, "topic");
    let bare = origin.clone_to("repo.git", &["--bare"]);
    product.add(&bare.path);
    assert_eq!(verdict(&product, "dev"), ["refs/heads/dev", "base"]);
    origin.squash("topic");
    bare.git(&["fetch", "origin", "refs/heads/*:refs/remotes/origin/*"]);
    assert_eq!(verdict(&product, "topic"), ["refs/remotes/origin/dev", "merged"]);
    assert_eq!(verdict(&product, "dev"), ["refs/heads/dev", "base"]);
}

#[test]
fn a_fork_is_judged_against_the_upstream_and_its_own_remote() {
    let product = Product::new();
    let upstream = product.repo("upstream");
    let fork = upstream.clone_to("fork", &[]);
    let repo = fork.clone_to("repo", &[]);
    repo.git(&["remote", "add", "-f", "upstream", upstream.path.to_str().unwrap()]);

    product.add(&repo.path);
    for (name, remote) in [("theirs", &upstream), ("ours", &fork)] {
        repo.worktree(name).commit(name, name);
        remote.git(&["pull", repo.path.to_str().unwrap(), name]);
    }
    repo.git(&["fetch", "--all"]);
    assert_eq!(verdict(&product, "theirs"), ["refs/remotes/upstream/main", "merged"]);
    assert_eq!(verdict(&product, "ours"), ["refs/remotes/origin/main", "merged"]);
}

#[test]
fn a_stale_copy_of_the_base_neither_hides_a_revert_nor_outlasts_its_landing() {
    let product = Product::new();
    let origin = product.repo("origin");
    let repo = origin.clone_to("repo", &[]);
    product.add(&repo.path);
    let topic = repo.worktree("topic");
    topic.edit_line(3, "topic").revert("HEAD").git(&["push", "origin", "topic"]);
    origin.edit_line(9, "main").pick("topic~");
    repo.git(&["fetch"]);
    assert_eq!(verdict(&product, "topic"), ["refs/remotes/origin/main", "unmerged"]);
    repo.git(&["pull"]);
    origin.pick("topic");
    repo.git(&["fetch"]);
    assert_eq!(verdict(&product, "topic"), ["refs/remotes/origin/main", "merged"]);
}

#[test]
fn a_default_branch_that_was_renamed_is_the_base_under_its_new_name() {
    for (old, new, is_renamed_here) in [("master", "main", false), ("main", "trunk", true)] {
        let product = Product::new();
        let origin = product.repo("origin");
        origin.git(&["branch", "-M", old]);
        let repo = origin.clone_to("repo", &[]);
        product.add(&repo.path);
        origin.commit("since.txt", "1\n").git(&["branch", "-m", new]);
        repo.git(&["fetch"]);
        if is_renamed_here {
            repo.git(&["branch", "-m", new]);
        }
        assert!(product.status().repo()["base"].as_str().unwrap().ends_with(new), "{new}");
    }
}
