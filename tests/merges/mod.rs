//! Verdicts on whether a branch is merged. Wrongly calling a branch merged can lose someone's work.

mod bases;
mod in_parts;
mod random;
mod reverts;

use repobs_fixtures::Repo;

use crate::support::Product;

type Case = (&'static str, &'static str, fn(&Repo, &Repo));

#[test]
fn each_way_to_merge_or_not_is_recognised() {
    let cases: &[Case] = &[
        ("untouched", "unmerged", |main, _| _ = main.edit_line(9, "main")),
        ("same line", "conflicts", |main, _| _ = main.edit_line(3, "main")),
        ("fast-forward", "merged", |main, _| _ = main.git(&["merge", "topic"])),
        ("squash", "merged", |main, _| _ = main.edit_line(9, "main").squash("topic")),
        ("squash, then edited", "merged", |main, _| {
            _ = main.edit_line(9, "main").squash("topic").edit_line(3, "later")
        }),
        ("rebased, then edited", "merged", |main, _| {
            main.edit_line(9, "main").git(&["cherry-pick", "main..topic"]);
            main.edit_line(15, "later");
        }),
        ("squash, then continued", "unmerged", |main, topic| {
            _ = (main.squash("topic"), topic.commit("more.txt", "more\n"))
        }),
        ("squash, then partly undone", "unmerged", |main, topic| {
            _ = (main.squash("topic"), topic.edit_line(15, "line 15"))
        }),
        ("one file landed apart, then a squash and an edit", "merged", |main, topic| {
            topic.commit("b.txt", "the same fix\n");
            main.commit("b.txt", "the same fix\n").squash("topic").edit_line(3, "later");
        }),
        ("squashed with other work, then edited", "merged", |main, _| {
            main.git(&["merge", "--squash", "topic"]);
            main.commit("other.txt", "more\n").edit_line(3, "later");
        }),
        ("reverted on both sides, then applied again", "unmerged", |main, topic| {
            topic.revert("HEAD");
            main.edit_line(9, "main").pick("main..topic");
            topic.revert("HEAD");
        }),
        ("half picked", "unmerged", |main, _| {
            _ = main.edit_line(9, "main").git(&["cherry-pick", "topic~"])
        }),
    ];
    for (name, right, happen) in cases {
        let (product, main) = Product::with_repo();
        let topic = main.worktree("topic");
        happen(&main, topic.edit_line(3, "one").edit_line(15, "two"));
        assert_eq!(product.status().branch("topic")["merge"]["state"], *right, "{name}");
    }
}

#[test]
fn a_new_branch_has_no_commits_and_sizes_are_gits() {
    let (product, main) = Product::with_repo();
    main.git(&["branch", "fresh"]);
    main.worktree("topic").edit_line(3, "one").commit("new.txt", "1\n2\n");
    let rebased = main.worktree("rebased");
    main.edit_line(9, "main").git(&["-c", "core.logAllRefUpdates=false", "branch", "unlogged"]);
    rebased.git(&["rebase", "main"]);
    let state = product.status();
    assert!(
        ["rebased", "unlogged"]
            .iter()
            .all(|name| state.branch(name)["merge"]["state"] == "no_commits")
    );
    assert_eq!(
        [&state.branch("fresh")["merge"]["state"], &state.branch("main")["merge"]["state"]],
        ["no_commits", "base"]
    );
    assert_eq!(
        state.branch("topic")["merge"]["size"],
        serde_json::json!({"commits": 2, "files": 2, "insertions": 3, "deletions": 1})
    );
}

#[test]
fn the_same_line_added_at_another_place_is_not_the_same_change() {
    let (product, main) = Product::with_repo();
    main.worktree("topic").edit_line(3, "line 3\ncheck()");
    main.edit_line(15, "line 15\ncheck()");
    assert_eq!(product.status().branch("topic")["merge"]["state"], "unmerged");
}

#[test]
fn a_squash_is_found_however_many_commits_later() {
    let (product, main) = Product::with_repo();
    main.worktree("open").edit_line(9, "open");
    main.worktree("topic").edit_line(3, "topic").commit("new.txt", "new\n");
    let commit =
        "commit refs/heads/main\ncommitter a <a@example.invalid> 1700000000 +0000\ndata 0\n";
    main.fast_import(&format!("{commit}from refs/heads/main^0\n{}", commit.repeat(600)));
    main.rename("a.txt", "z.txt")
        .squash("topic")
        .delete("new.txt")
        .rename("z.txt", "a.txt")
        .edit_line(3, "later");
    let state = product.status();
    assert_eq!(
        ["open", "topic"].map(|name| &state.branch(name)["merge"]["state"]),
        ["unmerged", "merged"]
    );
}

#[test]
fn too_little_history_is_unknown() {
    let (_product, main) = Product::with_repo();
    main.worktree("topic").edit_line(3, "topic");
    main.edit_line(9, "main");
    let (product, shallow) =
        (Product::new(), main.clone_to("shallow", &["--depth=1", "--no-single-branch"]));
    shallow.git(&["branch", "topic", "origin/topic"]);
    product.add(&shallow.path);
    assert_eq!(product.status().branch("topic")["merge"]["state"], "unknown");
}

#[test]
fn the_reason_names_the_commit_that_landed_it() {
    let (product, main) = Product::with_repo();
    let [squashed, rebased, twice, undone, empty] =
        ["squashed", "rebased", "twice", "undone", "empty"].map(|name| main.worktree(name));
    squashed.edit_line(1, "one").edit_line(3, "two");
    rebased.edit_line(5, "one").edit_line(7, "two");
    twice.edit_line(9, "one").edit_line(11, "two").edit_line(13, "three");
    undone.edit_line(15, "one").revert("HEAD");
    empty.commit_all("Nothing", 0);
    let as_squash = main.squash("squashed").head();
    let as_rebase = main.pick("main..rebased").head();
    let as_second_squash = main.squash("twice~").squash("twice").head();
    main.edit_line(19, "later");
    let state = product.status();
    let reason = |name| state.branch(name)["merge"]["reason"].as_str().unwrap();
    for (name, commit) in
        [("squashed", as_squash), ("rebased", as_rebase), ("twice", as_second_squash)]
    {
        assert!(reason(name).ends_with(&commit[..7]), "{name}: {}", reason(name));
    }
    assert_eq!(
        [reason("undone"), reason("empty")],
        ["Its commits cancel out", "Its commits change no file"]
    );
}

#[test]
fn a_clone_without_the_files_is_unknown_until_they_arrive() {
    let product = Product::new();
    let origin = product.repo("origin");
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.worktree("topic").edit_line(3, "topic");
    let repo = origin.clone_to("repo", &["--filter=blob:none"]);
    repo.git(&["branch", "topic", "origin/topic"]);
    product.add(&repo.path);
    let merge = || product.status().branch("topic")["merge"].clone();
    assert_eq!(merge()["reason"], "The partial clone lacks the files to compare");
    repo.git(&["diff", "main", "topic"]);
    assert_eq!(merge()["state"], "unmerged");
}
