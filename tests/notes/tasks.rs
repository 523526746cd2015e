//! Notes on a task stay with that task, whatever Git does to its names.

use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;
use serde_json::json;

use super::{annotate, with_topic};
use crate::support::{Product, State, Watch};

/// Lists the tasks that have the note `mine`: each branch or detached worktree, and then each
/// deleted task with `†` before its name.
fn holders(state: &State) -> Vec<String> {
    let has_note = |row: &&serde_json::Value| row["annotation"]["note"] == "mine";
    let branches = state.all("branches").filter(has_note);
    let branches = branches.map(|row| row["full_ref"].as_str().unwrap().replace("refs/heads/", ""));
    let detached = state.all("worktrees").filter(has_note).filter(|row| row["detached"] == true);
    let former = state.all("former_notes").filter(has_note);
    branches
        .chain(detached.map(|_| "detached".to_owned()))
        .chain(former.map(|row| format!("†{}", row["name"].as_str().unwrap())))
        .collect()
}

/// Runs `steps`, which are Git commands separated by semicolons, in the main worktree. A step that
/// starts with `@` runs in the task's worktree, `scan` runs repobs, and `migrate` converts the refs
/// to reftable.
fn play(product: &Product, main: &Repo, task: &Repo, steps: &str) {
    for step in steps.split("; ") {
        let words: Vec<_> = step.split(' ').collect();
        match words[..] {
            ["scan"] => drop(product.run(&["status", "--quick"])),
            ["migrate"] => main.migrate_to_reftable(),
            ["@", ..] => drop(task.git(&words[1..])),
            _ => drop(main.git(&words)),
        }
    }
}

fn plain(product: &Product) -> Repo {
    product.repo("repo")
}

fn check(init: fn(&Product) -> Repo, is_detached: bool, cases: &[(&str, &str)]) {
    for (steps, right) in cases {
        let product = Product::new();
        let main = init(&product);
        product.add(&main.path);
        main.git(&["branch", "old"]);
        let task = main.worktree_with("topic", if is_detached { &["--detach"] } else { &[] });
        task.edit_line(3, "topic");
        annotate(&product, &task, &["--note", "mine"]);
        play(&product, &main, &task, steps);
        // The second look is at what the first one stored.
        for _ in 0..2 {
            assert_eq!(holders(&product.status()), [*right], "{steps}");
        }
    }
}

#[test]
fn notes_follow_a_rename_and_never_a_name() {
    let cases = [
        ("branch -m topic a; branch -m a b", "b"),
        ("branch -m topic a; scan; branch -m a topic", "topic"),
        ("branch -m topic a; branch topic a", "a"),
        ("branch -m topic swap; branch -m old topic; branch -m swap old", "old"),
        ("branch -c topic copy", "topic"),
        ("@ reset --hard main; @ commit --amend -m other", "topic"),
        ("@ switch --detach; branch -c topic copy; branch -D topic", "†topic"),
        ("@ switch --detach; branch -M old topic", "†topic"),
        ("@ switch --detach; branch -D topic; @ switch -c topic", "†topic"),
        ("worktree remove ../topic; worktree add -B topic ../topic main", "†topic"),
        ("@ switch --detach; branch -m topic a; scan; branch -D a; branch topic", "†a"),
    ];
    check(plain, false, &cases);
}

#[test]
fn an_expired_reflog_takes_no_notes_from_a_branch() {
    let cases = [
        ("reflog expire --expire=all --all", "topic"),
        ("reflog expire --expire=all --all; branch -m topic a", "a"),
        (
            "reflog expire --expire=all --all; scan; @ switch --detach; branch -D topic; branch topic",
            "†topic",
        ),
        (
            "@ switch --detach; branch -D topic; scan; -c core.logAllRefUpdates=false branch topic",
            "†topic",
        ),
    ];
    check(plain, false, &cases);
}

#[test]
fn a_detached_worktree_passes_its_notes_only_to_a_branch_made_there() {
    let cases = [
        ("@ commit --allow-empty -m more", "detached"),
        ("worktree move ../topic ../moved", "detached"),
        ("@ switch -c named", "named"),
        ("@ branch named; scan; @ switch named; @ branch -m other", "other"),
        ("@ switch -c named; scan; worktree remove ../topic", "named"),
        ("@ switch old", "†topic"),
        ("@ switch old; scan; @ switch --detach", "detached"),
        ("worktree remove ../topic; worktree add --detach ../topic", "†topic"),
    ];
    check(plain, true, &cases);
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn reftable_tells_the_same() {
    let reftable = |product: &Product| product.reftable_repo("repo", &[]);
    let cases = [
        ("branch -m topic a; branch topic a", "a"),
        ("@ switch --detach; branch -c topic copy; branch -D topic; branch topic", "†topic"),
        ("@ switch --detach; branch -M old topic", "†topic"),
    ];
    check(reftable, false, &cases);
    check(reftable, true, &[("@ switch -c named; @ branch -m other", "other")]);
}

/// Checks that notes stay with their branch when the refs are converted to reftable. Each case
/// removes the worktree first, because Git migrates no repository that has a linked worktree.
#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn notes_outlive_a_migration_to_reftable() {
    let cases = [
        ("worktree remove ../topic; migrate", "topic"),
        ("worktree remove ../topic; branch -m topic a; scan; migrate", "a"),
        ("worktree remove ../topic; migrate; branch -m topic a", "a"),
        (
            "worktree remove ../topic; migrate; scan; worktree add ../topic; @ commit --allow-empty -m on",
            "topic",
        ),
        ("worktree remove ../topic; migrate; scan; branch -D topic; branch topic", "†topic"),
    ];
    check(plain, false, &cases);
}

#[test]
fn a_worktree_in_mid_rebase_shows_and_takes_its_branchs_notes() {
    let (product, main, topic) = with_topic();
    main.edit_line(3, "main");
    assert!(!topic.try_git(&["rebase", "main"]));
    annotate(&product, &topic, &["--note", "mine"]);
    assert_eq!(product.status().worktree(&topic.path)["annotation"]["note"], "mine");
    topic.git(&["rebase", "--abort"]);
    assert_eq!(holders(&product.status()), ["topic"]);
}

#[test]
fn a_branch_with_no_commit_keeps_its_notes_through_the_first() {
    let product = Product::new();
    let repo = Repo::unborn(product.path("repo"), &[]);
    product.add(&repo.path);
    annotate(&product, &repo, &["--note", "mine"]);
    assert_eq!(product.status().worktree(&repo.path)["annotation"]["note"], "mine");
    repo.commit("a.txt", "a\n");
    assert_eq!(holders(&product.status()), ["main"]);
}

#[test]
fn the_notes_of_a_missing_repository_can_be_read_and_return_with_it() {
    let (product, main) = Product::with_repo();
    annotate(&product, &main, &["--note", "mine"]);
    std::fs::rename(&main.path, product.path("moved")).unwrap();
    assert_eq!(holders(&product.status()), ["†main"]);
    let [old, new] = [main.path, product.path("moved")];
    product.run(&["locate", old.to_str().unwrap(), new.to_str().unwrap()]);
    assert_eq!(holders(&product.status()), ["main"]);
}

#[test]
fn a_running_monitor_follows_a_rename_and_a_deletion() {
    let (product, main) = Product::with_repo();
    main.git(&["branch", "later"]);
    let mut watch = Watch::start(&product, &[]);
    annotate(&product, &main, &["--branch", "later", "--note", "mine", "--alias", "Later"]);
    watch.until(|state| holders(state) == ["later"]);
    main.git(&["branch", "-m", "later", "soon"]);
    watch.until(|state| holders(state) == ["soon"] && state.branch("soon")["alias"] == "Later");
    main.git(&["branch", "-D", "soon"]);
    watch.until(|state| holders(state).iter().any(|name| name.starts_with('†')));
}

#[test]
fn an_item_about_a_task_names_it_and_its_dismissal_follows_it() {
    let (product, main, topic) = with_topic();
    main.git(&["branch", "later"]);
    annotate(&product, &topic, &["--review", "needs_review"]);
    annotate(&product, &main, &["--branch", "later", "--review", "flagged"]);
    annotate(&product, &main, &["--repository", "--review", "flagged"]);
    let items = || -> Vec<_> {
        let state = product.status();
        state.list("attention").iter().map(|it| json!([it["subject"], it["branch"]])).collect()
    };
    let [later, own] = [json!(["repo:1", "refs/heads/later"]), json!(["repo:1", null])];
    assert_eq!(items(), [later.clone(), own, json!(["worktree:1:topic", null])]);
    assert!(product.run(&["status"]).contains("You flagged it · later · repo"));

    product.run(&["dismiss", "repo:1"]);
    product.run(&["dismiss", "worktree:1:topic"]);
    main.git(&["worktree", "remove", topic.path.to_str().unwrap()]);
    assert_eq!(items(), [later]);
    assert!(product.refusal(&["dismiss", "repo:1", "--branch", "absent"]).contains("no branch"));
    product.run(&["dismiss", "repo:1", "--branch", "later"]);
    main.git(&["branch", "-m", "later", "soon"]);
    assert_eq!(items().len(), 0);
}

#[test]
fn a_reviewed_task_settles_the_turns_so_far_whatever_it_is_marked_next() {
    let (product, main, topic) = with_topic();
    let [log, elsewhere] = [&topic, &main].map(|place| ClaudeLog::new(&product, &place.path));
    log.turn().live("idle");
    elsewhere.turn().live("idle");
    annotate(&product, &topic, &["--review", "flagged"]);
    assert_eq!(product.status().attention(&log.id()), ["turn_finished"]);
    annotate(&product, &topic, &["--review", "reviewed"]);
    annotate(&product, &topic, &["--review", "needs_review"]);
    let state = product.status();
    assert_eq!(state.attention(&log.id()), [""; 0]);
    assert_eq!(state.attention(&elsewhere.id()), ["turn_finished"]);
    assert_eq!(state.session(&log.id())["annotation"]["review"], "unreviewed");
    log.turn();
    assert_eq!(product.status().attention(&log.id()), ["turn_finished"]);
}

#[test]
fn an_import_joins_what_was_written_here_meanwhile() {
    let (product, main, topic) = with_topic();
    let (path, file) = (topic.path.to_str().unwrap(), product.file("notes.json"));
    annotate(&product, &topic, &["--note", "there", "--tag", "a", "--item", "run it"]);
    product.run(&["comment", path, "a.txt", "4", "Why?"]);
    product.run(&["seen", path]);
    assert!(product.run(&["export", &file]).contains("0 sessions and 1 task"));
    std::fs::remove_dir_all(product.data_dir()).unwrap();
    product.add(&main.path);
    main.git(&["branch", "-m", "topic", "renamed"]);
    annotate(&product, &topic, &["--note", "here", "--tag", "b"]);
    for _ in 0..2 {
        product.run(&["import", &file]);
        let state = product.status();
        let (row, former) = (state.worktree(&topic.path), &state.repo()["former_notes"]);
        let own = &row["annotation"];
        assert_eq!(
            json!([own["note"], own["kept_notes"], own["tags"], own["checklist"][1], former]),
            json!(["here", ["there"], ["a", "b"], null, []])
        );
        assert_eq!(row["changes"]["unseen_files"], 0);
        assert_eq!(product.run(&["feedback", path]).matches("Why?").count(), 1);
    }
}

#[test]
fn imported_notes_find_a_repository_that_moved_since_the_export() {
    let (product, main) = Product::with_repo();
    let (file, moved) = (product.file("notes.json"), product.path("moved"));
    annotate(&product, &main, &["--note", "mine"]);
    product.run(&["export", &file]);
    std::fs::remove_dir_all(product.data_dir()).unwrap();
    std::fs::rename(&main.path, &moved).unwrap();
    product.add(&moved);
    assert!(product.run(&["import", &file]).contains("1 task will show once"));
    product.run(&["locate", main.path.to_str().unwrap(), moved.to_str().unwrap()]);
    assert!(!product.run(&["import", &file]).contains("will show"));
    assert_eq!(holders(&product.status()), ["main"]);
}

#[test]
fn notes_survive_removal_of_a_repository_that_was_located_where_a_removed_one_was() {
    let product = Product::new();
    let (first, second) = (product.repo("first"), product.repo("second"));
    let [from, to] = [&second, &first].map(|repo| repo.path.to_str().unwrap());
    product.add(&first.path);
    product.run(&["remove", to]);
    product.add(&second.path);
    annotate(&product, &second, &["--repository", "--note", "mine"]);
    std::fs::rename(to, product.path("elsewhere")).unwrap();
    std::fs::rename(from, to).unwrap();
    product.run(&["locate", from, to]);
    product.run(&["remove", to]);
    product.add(&first.path);
    assert_eq!(product.status().repo()["annotation"]["note"], "mine");
}

#[test]
fn a_report_has_the_checklists_of_tasks_and_their_notes_only_on_request() {
    let (product, main, topic) = with_topic();
    main.git(&["branch", "later"]);
    annotate(&product, &topic, &["--note", "secret one", "--item", "ship it", "--tag", "auth"]);
    annotate(&product, &main, &["--branch", "later", "--note", "secret two"]);
    annotate(&product, &main, &["--repository", "--note", "secret three"]);
    product.run(&["comment", topic.path.to_str().unwrap(), "a.txt", "4", "secret four"]);
    main.git(&["branch", "-D", "later"]);
    for (flags, secrets) in [(&[][..], 0), (&["--notes"], 4)] {
        product.run(&[&["report", &product.file("r.html")], flags].concat());
        let page = std::fs::read_to_string(product.file("r.html")).unwrap();
        assert!(["repo · topic", "ship it", "auth"].iter().all(|it| page.contains(it)), "{page}");
        assert_eq!(page.matches("secret").count(), secrets);
    }
}

#[test]
fn what_is_no_task_is_refused_by_name() {
    let (product, main, topic) = with_topic();
    let inner = Repo::init(topic.path.join("inner"), &[]);
    let [main, inner, home] =
        [main.path, inner.path, product.home()].map(|it| it.display().to_string());
    let cases: [(&[&str], &str); 6] = [
        (&[&home], "not in an observed repository"),
        (&[&inner], "not in an observed repository"),
        (&[&format!("{main}/absent")], "absent"),
        (&[&main, "--branch", "absent"], "no branch"),
        (&["claude:a", "--repository"], "not a folder"),
        (&["cloud:a"], "not a session id"),
    ];
    for (subject, cause) in cases {
        let refusal = product.refusal(&[&["annotate"], subject, &["--note", "mine"]].concat());
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(holders(&product.status()), [""; 0]);
}

#[test]
fn a_branch_made_again_in_a_bare_clone_inherits_nothing() {
    let product = Product::new();
    let origin = product.repo("origin");
    origin.git(&["branch", "topic"]);
    let bare = origin.clone_to("bare.git", &["--bare"]);
    product.add(&bare.path);
    let topic = bare.worktree("topic");
    annotate(&product, topic.edit_line(3, "first use"), &["--note", "mine"]);
    play(&product, &bare, &topic, "worktree remove ../topic; branch -D topic");
    bare.worktree("topic").edit_line(9, "second use");
    assert_eq!(holders(&product.status()), ["†topic"]);
}
