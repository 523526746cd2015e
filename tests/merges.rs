//! Is it merged? A wrong yes costs someone their work.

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
fn the_remote_base_suffices_and_the_user_can_choose_another() {
    let product = Product::new();
    let origin = product.repo("origin");
    let repo = origin.clone_to("repo", &[]);
    product.add(&repo.path);
    repo.git(&["branch", "release"]);
    repo.worktree("topic").edit_line(3, "topic").git(&["push", "origin", "topic"]);
    origin.squash("topic");
    repo.git(&["fetch"]);
    let verdict =
        || ["base", "state"].map(|key| product.status().branch("topic")["merge"][key].clone());
    assert_eq!(verdict(), ["refs/remotes/origin/main", "merged"]);
    product.run(&["configure", repo.path.to_str().unwrap(), "--base", "release"]);
    assert_eq!(verdict(), ["refs/heads/release", "unmerged"]);
    assert!(
        product
            .refusal(&["configure", repo.path.to_str().unwrap(), "--base", "nowhere"])
            .contains("no branch")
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
fn too_little_or_too_much_history_is_unknown() {
    let (product, main) = Product::with_repo();
    main.worktree("topic").edit_line(3, "topic");
    let commit =
        "commit refs/heads/main\ncommitter a <a@example.invalid> 2000000000 +0000\ndata 0\n";
    main.fast_import(&format!("{commit}from refs/heads/main^0\n{}", commit.repeat(510)));
    let state = product.status();
    assert_eq!(state.branch("topic")["merge"]["state"], "unknown");

    let (product, shallow) =
        (Product::new(), main.clone_to("shallow", &["--depth=1", "--no-single-branch"]));
    shallow.git(&["branch", "topic", "origin/topic"]);
    product.add(&shallow.path);
    assert_eq!(product.status().branch("topic")["merge"]["state"], "unknown");
}

/// Every edit writes a word of its own, so a branch holds unmerged work exactly when its tip has
/// a word that the base never had.
#[test]
fn no_random_history_makes_unmerged_work_look_merged() {
    let (mut merged, mut unmerged) = (0, 0);
    for seed in 0..6 {
        let ((product, main), mut rng) = (Product::with_repo(), fastrand::Rng::with_seed(seed));
        let mut topics = Vec::<(String, Repo)>::new();
        for step in 0..45 {
            if step % 9 == 0 {
                topics.push((format!("t{step}"), main.worktree(&format!("t{step}"))));
            }
            let ((name, topic), word) = (
                &topics[rng.usize(topics.len().saturating_sub(2)..topics.len())],
                format!("word{step}."),
            );
            let attempt = |repo: &Repo, arguments: &[&str]| match repo.try_git(arguments) {
                true => _ = repo.commit_all("Step", 0),
                false => _ = repo.git(&["reset", "--hard"]),
            };
            match rng.u32(..10) {
                0..=3 => _ = topic.edit_line(rng.usize(..20), &word),
                4 => _ = topic.commit(&format!("file{}", rng.u32(..3)), &word),
                5 => _ = main.edit_line(rng.usize(..20), &word),
                6 => attempt(&main, &["merge", "--squash", name]),
                7 => attempt(&main, &["cherry-pick", "--no-commit", name]),
                8 => attempt(&main, &["merge", "--no-commit", name]),
                _ => attempt(topic, &["merge", "--no-commit", "main"]),
            }
        }
        let (state, history) = (product.status(), main.git(&["log", "-p", "-m", "main"]));
        for (name, topic) in &topics {
            let words = String::from_utf8(
                topic.command(&["grep", "-ho", "word[0-9]*\\."]).output().unwrap().stdout,
            )
            .unwrap();
            let has_unmerged_work = words.lines().any(|word| !history.contains(word));
            let is_called_merged = ["merged", "no_commits"]
                .iter()
                .any(|verdict| state.branch(name)["merge"]["state"] == *verdict);
            assert!(
                !(has_unmerged_work && is_called_merged),
                "seed {seed}: {}",
                state.branch(name)
            );
            (merged, unmerged) =
                (merged + usize::from(is_called_merged), unmerged + usize::from(has_unmerged_work));
        }
    }
    assert!(
        merged >= 3 && unmerged >= 3,
        "the histories are too tame: {merged} merged, {unmerged} unmerged"
    );
}
