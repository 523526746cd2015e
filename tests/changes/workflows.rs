//! Tasks that are not simply cut from the base and landed whole.

use std::collections::BTreeSet;

use repobs_fixtures::Repo;

use super::starts::{parents, stacked_on, starts};
use super::{Listing, folder, with_topic};
use crate::support::{Product, seeds};

/// Makes a remote that has `branch` with a file of its own, and a registered clone of that remote.
/// Returns the remote's worktree for `branch`, and the clone.
fn cloned_with(product: &Product, branch: &str) -> [Repo; 2] {
    let origin = product.repo("origin");
    let theirs = origin.worktree(branch);
    theirs.commit("theirs.txt", "1\n");
    let repo = origin.clone_to("repo", &[]);
    product.add(&repo.path);
    [theirs, repo]
}

#[test]
fn a_task_starts_at_the_shared_branch_that_it_was_cut_from() {
    let product = Product::new();
    let [develop, repo] = cloned_with(&product, "develop");
    let named = repo.worktree_with("named", &["-b", "named", "origin/develop"]);
    let rebased = stacked_on(&repo, "rebased");
    repo.git(&["switch", "develop"]);
    let (plain, detached) =
        (stacked_on(&repo, "plain"), repo.worktree_with("loose", &["--detach"]));
    starts(&product, &detached, Some("refs/heads/develop"), &[]);
    starts(&product, &plain, Some("refs/heads/develop"), &["plain.txt"]);

    develop.commit("later.txt", "1\n");
    repo.git(&["fetch"]);
    named.commit("named.txt", "1\n").git(&["merge", "origin/develop"]);
    rebased.git(&["rebase", "origin/develop"]);
    starts(&product, &named, Some("refs/remotes/origin/develop"), &["named.txt"]);
    starts(&product, &rebased, Some("refs/remotes/origin/develop"), &["rebased.txt"]);
}

#[test]
fn pushing_a_task_anywhere_hides_none_of_it() {
    let product = Product::new();
    let [_, repo] = cloned_with(&product, "feature");
    let topic = stacked_on(&repo, "topic");
    for target in ["topic", "staging", "another-name"] {
        topic.git(&["push", "--set-upstream", "origin", &format!("HEAD:{target}")]);
    }
    topic.commit("more.txt", "1\n");
    starts(&product, &topic, Some("refs/heads/main"), &["more.txt", "topic.txt"]);

    let on_top = repo.worktree_with("on-top", &["-b", "on-top", "origin/feature"]);
    starts(&product, &on_top, Some("refs/heads/main"), &["theirs.txt"]);
    on_top.commit("mine.txt", "1\n");
    starts(&product, &on_top, Some("refs/remotes/origin/feature"), &["mine.txt"]);
    let own_copy = repo.worktree("feature-here");
    own_copy.git(&["switch", "feature"]);
    own_copy.commit("own.txt", "1\n");
    starts(&product, &own_copy, Some("refs/heads/main"), &["own.txt", "theirs.txt"]);
}

#[test]
fn a_parent_is_gained_by_a_rebase_a_reset_or_a_fetch() {
    let product = Product::new();
    let [api, repo] = cloned_with(&product, "api");
    stacked_on(&api, "fetched");
    repo.git(&["fetch"]);
    repo.git(&["branch", "api", "origin/api"]);
    let fetched = repo.worktree_with("fetched-here", &["fetched"]);
    let (rebased, reset) = (stacked_on(&repo, "rebased"), repo.worktree("reset"));
    rebased.git(&["rebase", "api"]);
    reset.git(&["reset", "--hard", "rebased"]);
    assert_eq!(parents(&product), ["fetched<api", "rebased<api", "reset<rebased"]);
    starts(&product, &fetched, Some("refs/heads/api"), &["fetched.txt"]);
}

#[test]
fn a_reordered_stack_has_its_new_order_and_a_backup_changes_nothing() {
    let (product, _, topic) = with_topic();
    let child = stacked_on(&topic, "child");
    child.git(&["branch", "backup"]);
    child.commit("mistake.txt", "1\n").git(&["reset", "--hard", "backup"]);
    assert_eq!(parents(&product), ["backup<child", "child<topic"]);
    child.git(&["branch", "-D", "backup"]);
    child.git(&["rebase", "--onto", "main", "topic"]);
    topic.git(&["rebase", "child"]);
    assert_eq!(parents(&product), ["topic<child"]);
}

#[test]
fn what_a_stopped_merge_brings_in_is_not_the_tasks_work() {
    let (product, repo, topic) = with_topic();
    repo.commit("b.txt", "main\n").edit_line(3, "main");
    repo.worktree("other").commit("b.txt", "other\n");
    assert!(!topic.try_git(&["merge", "main"]));
    starts(&product, &topic, Some("refs/heads/main"), &["a.txt"]);
    let state = product.status();
    assert!(state.list("overlaps").iter().all(|it| it["conflicts"] == serde_json::json!([])));
}

#[test]
fn landed_work_is_left_out_unless_it_would_land_again() {
    let (product, repo, topic) = with_topic();
    let child = stacked_on(&topic, "child");
    topic.edit_line(3, "after review");
    repo.squash("topic");
    topic.commit("more.txt", "1\n");
    starts(&product, &topic, None, &["more.txt"]);
    repo.revert("HEAD");
    starts(&product, &topic, Some("refs/heads/main"), &["a.txt", "more.txt"]);
    starts(&product, &child, Some("refs/heads/topic"), &["child.txt"]);
}

#[test]
fn a_revert_of_landed_work_is_shown() {
    let (product, repo) = Product::with_repo();
    let topic = stacked_on(&repo, "topic");
    repo.squash("topic");
    starts(&product, topic.revert("HEAD"), None, &["topic.txt"]);
}

#[test]
fn the_user_can_choose_what_a_task_is_compared_with() {
    let (product, repo, topic) = with_topic();
    let child = stacked_on(&topic, "child");
    let compare = |with| ["configure", folder(&child), "--compare-with", with];
    product.run(&compare("main"));
    child.git(&["branch", "-m", "renamed"]);
    product.run(&["export", &product.file("notes.json")]);
    std::fs::remove_dir_all(product.data_dir()).unwrap();
    product.add(&repo.path);
    product.run(&["import", &product.file("notes.json")]);
    starts(&product, &child, Some("refs/heads/main"), &["a.txt", "child.txt"]);

    assert!(product.refusal(&compare("renamed")).contains("itself"));
    assert!(product.refusal(&compare("nowhere")).contains("no branch"));
    product.run(&compare(""));
    starts(&product, &child, Some("refs/heads/topic"), &["child.txt"]);
}

/// Checks on random histories that a task shows all of its own unlanded work and no other. Each
/// commit adds a file, so the listed files tell whose commits were counted.
#[test]
fn random_workflows_show_all_unlanded_work_and_nobody_elses() {
    for seed in seeds(6) {
        let (product, mut rng) = (Product::new(), fastrand::Rng::with_seed(seed));
        let [develop, repo] = cloned_with(&product, "develop");
        let is_on_develop = seed % 2 == 1;
        let main = Repo { path: product.path("origin") };
        let (shared, source) =
            if is_on_develop { (&develop, "origin/develop") } else { (&main, "origin/main") };
        let topic = repo.worktree_with("topic", &["-b", "topic", source]);
        let (mut own, mut steps) = (BTreeSet::new(), Vec::new());
        for step in 0..10 {
            let (name, choice) = (format!("file{step}"), rng.u8(..8));
            steps.push(choice);
            match choice {
                0..=2 => _ = (topic.commit(&name, &name), own.insert(name)),
                3 => _ = shared.commit(&name, &name),
                4 => _ = topic.git(&["merge", "--no-edit", source]),
                5 if !own.is_empty() => _ = topic.git(&["rebase", source]),
                6 => _ = topic.git(&["push", "--force", "origin", "HEAD:topic", "HEAD:staging"]),
                7 if !is_on_develop && !own.is_empty() => {
                    main.git(&["fetch", "--force", folder(&repo), "topic:incoming"]);
                    main.squash("incoming");
                    own.clear();
                }
                _ => {}
            }
            repo.git(&["fetch"]);
            let listing = Listing::of(&product, &topic, &[]);
            assert_eq!(listing.paths(), Vec::from_iter(&own), "seed {seed}, steps {steps:?}");
        }
    }
}
