//! Repositories whose refs are stored as reftable. These tests need Git 2.46 or later.

use repobs_fixtures::{Repo, append};
use serde_json::{Value, json};

use crate::git::{agrees_with_git, dirty};
use crate::support::{Product, Watch};

fn registered() -> (Product, Repo) {
    let product = Product::new();
    let repo = product.reftable_repo("repo", &[]);
    product.add(&repo.path);
    (product, repo)
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn branches_upstreams_and_worktrees_agree_with_git_in_either_hash() {
    for hash in ["sha1", "sha256"] {
        let product = Product::new();
        let origin = product.reftable_repo("origin", &["--object-format", hash]);
        origin.git(&["branch", "done"]);
        let repo = origin.clone_to("repo", &["--ref-format=reftable"]);
        repo.git(&["branch", "--track", "done", "origin/done"]);
        origin.commit("theirs.txt", "1").git(&["branch", "-D", "done"]);
        repo.commit("mine.txt", "1").git(&["fetch", "--prune"]);
        // Loose refs cannot tell these apart on Windows.
        repo.create_refs(["refs/heads/Case", "refs/heads/case"].map(String::from));
        dirty(repo.worktree("linked").commit("more.txt", "more\n"));
        repo.worktree_with("detached", &["--detach"]);
        repo.worktree_with("orphan", &["--orphan"]).write("new.txt", "new");
        let state = agrees_with_git(&product, &repo);
        assert_eq!(state.branch("main")["behind"], 1);
        assert_eq!(state.branch("done")["upstream_gone"], true);
    }
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn operations_in_progress_are_named() {
    let (product, repo) = registered();
    let operations = [("cherry-pick", "cherry_pick"), ("revert", "revert"), ("rebase", "rebase")];
    let sides = operations.map(|(command, _)| repo.worktree(command).edit_line(3, "side").clone());
    repo.edit_line(3, "main");
    for (side, (command, _)) in sides.iter().zip(operations) {
        assert!(!side.try_git(&[command, "main"]));
    }
    assert!(!repo.try_git(&["cherry-pick", "revert"]));
    let state = agrees_with_git(&product, &repo);
    for (side, (_, name)) in sides.iter().zip(operations) {
        assert_eq!(state.worktree(&side.path)["operation"], name);
    }
    assert_eq!(state.worktree(&repo.path)["operation"], "cherry_pick");
    assert_eq!(state.worktree(&sides[2].path)["returns_to"], "refs/heads/rebase");
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn verdicts_read_the_reflogs_and_each_worktrees_own_refs() {
    let (product, repo) = registered();
    let [fresh, forwarded, left, pinned] =
        ["fresh", "forwarded", "left", "pinned"].map(|name| repo.worktree(name));
    fresh.git(&["branch", "-m", "renamed"]);
    forwarded.commit("one.txt", "1");
    repo.git(&["merge", "--ff-only", "forwarded"]);
    left.git(&["switch", "--detach"]);
    left.commit("left.txt", "1").git(&["switch", "left"]);
    pinned.commit("pinned.txt", "1").git(&["update-ref", "refs/worktree/kept", "HEAD"]);
    pinned.git(&["reset", "--hard", "HEAD~"]);
    let state = product.status();
    assert_eq!(state.branch("renamed")["merge"]["state"], "no_commits");
    assert_eq!(state.branch("forwarded")["merge"]["state"], "merged");
    let verdict = |worktree: &Repo| state.worktree(&worktree.path)["removal"]["verdict"].clone();
    assert_eq!([&fresh, &forwarded, &left, &pinned].map(verdict), ["safe", "safe", "keep", "keep"]);
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn a_bare_repository_is_judged_without_an_index() {
    let product = Product::new();
    let origin = product.repo("origin");
    origin.worktree("clashes").edit_line(3, "theirs");
    origin.worktree("fits").edit_line(15, "theirs");
    origin.edit_line(3, "ours");
    product.add(&origin.clone_to("repo.git", &["--bare", "--ref-format=reftable"]).path);
    let state = product.status();
    assert_eq!(state.branch("clashes")["merge"]["state"], "conflicts");
    assert_eq!(state.branch("fits")["merge"]["state"], "unmerged");
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn submodules_replacements_and_includes_by_branch_count() {
    let (product, repo) = registered();
    product.reftable_repo("repo/sub", &[]);
    repo.git(&["submodule", "add", "./sub", "sub"]);
    repo.commit("one.txt", "1").commit("two.txt", "2").commit("three.txt", "3");
    Repo { path: repo.path.join("sub") }.commit("moved.txt", "on");
    repo.git(&["branch", "old", "HEAD~3"]);
    repo.git(&["replace", "--graft", "HEAD", "HEAD~3"]);
    repo.write(".git/on-main", "[branch \"main\"]\nremote = .\nmerge = refs/heads/old\n");
    append(&repo.path.join(".git/config"), "[includeIf \"onbranch:main\"]\npath = on-main\n");
    let state = agrees_with_git(&product, &repo);
    assert_eq!(state.branch("main")["ahead"], 1);
    assert_eq!(state.worktree(&repo.path)["status"]["unstaged"], 1);
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn a_damaged_table_is_an_error_on_its_repository_or_worktree() {
    let (product, repo) = registered();
    let linked = repo.worktree("linked");
    let cut_newest_table = |folder: &str| {
        let folder = repo.path.join(folder);
        let list = std::fs::read_to_string(folder.join("tables.list")).unwrap();
        let table = folder.join(list.lines().last().unwrap());
        let bytes = std::fs::read(&table).unwrap();
        std::fs::write(table, &bytes[..bytes.len() - 1]).unwrap();
    };
    let names_damage = |row: &Value| row["error"].as_str().is_some_and(|it| it.contains("damaged"));

    cut_newest_table(".git/worktrees/linked/reftable");
    let state = product.status();
    assert_eq!(state.repo()["error"], Value::Null);
    assert!(names_damage(state.worktree(&linked.path)), "{}", state.0);
    assert_eq!(state.worktree(&linked.path)["removal"]["verdict"], "keep");

    cut_newest_table(".git/reftable");
    assert!(names_damage(product.status().repo()));
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn a_migration_and_the_changes_after_it_show_by_file_events_alone() {
    let (product, repo) = Product::with_repo();
    let mut watch = Watch::without_polls(&product);
    repo.migrate_to_reftable();
    for name in ["first", "second"] {
        repo.git(&["branch", name]);
        watch.until(|state| !state.branch(name).is_null());
    }
    let linked = repo.worktree("linked");
    watch.until(|state| !state.worktree(&linked.path).is_null());
    linked.git(&["symbolic-ref", "HEAD", "refs/heads/first"]);
    repo.git(&["pack-refs", "--all"]);
    watch.until(|state| state.worktree(&linked.path)["branch"] == json!("refs/heads/first"));
}
