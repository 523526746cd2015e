//! A review expires when the task's changes differ from those that were reviewed, and no sooner.

use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;
use serde_json::json;

use super::{annotate, with_topic};
use crate::support::{Product, Watch};

type Case = (&'static str, fn(&Repo, &Repo));

fn has_expired(product: &Product) -> bool {
    product.status().list("attention").iter().any(|item| item["kind"] == "changed_since_review")
}

/// Runs each case on a newly reviewed task, and asserts that the review expires exactly if `right`
/// is true. The task has a committed change to `a.txt` and an untracked `new.txt`.
fn check(right: bool, cases: &[Case]) {
    for (name, happen) in cases {
        let (product, main, topic) = with_topic();
        topic.write("new.txt", "new\n");
        annotate(&product, &topic, &["--review", "reviewed"]);
        happen(&main, &topic);
        assert_eq!(has_expired(&product), right, "{name}");
    }
}

fn rebase_over_an_edit(main: &Repo, topic: &Repo) {
    main.edit_line(15, "main");
    topic.commit_all("All", 0).git(&["rebase", "main"]);
}

fn remove(main: &Repo, topic: &Repo) {
    main.git(&["worktree", "remove", "--force", topic.path.to_str().unwrap()]);
}

#[test]
fn committing_and_rebasing_are_no_difference() {
    let cases: &[Case] = &[
        ("amend", |_, topic| _ = topic.commit_all("All", 0).git(&["commit", "--amend", "-m", "x"])),
        ("uncommit", |_, topic| _ = topic.git(&["reset", "main"])),
        ("rebase", rebase_over_an_edit),
        ("merge the base", |main, topic| {
            main.edit_line(15, "main");
            topic.git(&["merge", "main"]);
        }),
        ("rebase over a rename", |main, topic| {
            main.git(&["mv", "a.txt", "moved.txt"]);
            main.commit_all("Move", 0);
            topic.git(&["rebase", "main"]);
        }),
        ("commit and remove the worktree", |main, topic| remove(main, topic.commit_all("All", 0))),
    ];
    check(false, cases);
}

#[test]
fn landing_is_no_difference() {
    let cases: &[Case] = &[
        ("the commits only", |main, _| _ = main.git(&["merge", "topic"])),
        ("squash", |main, topic| {
            topic.commit_all("All", 0);
            main.edit_line(15, "main").squash("topic");
        }),
        ("rebase first", |main, topic| {
            rebase_over_an_edit(main, topic);
            main.git(&["merge", "topic"]);
        }),
        ("others rewrite the squash", |main, topic| {
            topic.commit_all("All", 0);
            main.squash("topic").edit_line(3, "main").commit("new.txt", "main\n");
            topic.git(&["reset", "--hard", "main"]);
        }),
        ("squashed by hand after a rebase", |main, topic| {
            rebase_over_an_edit(main, topic);
            topic.git(&["reset", "--soft", "main"]);
            topic.commit_all("One", 0);
            main.git(&["merge", "topic"]);
        }),
        ("later work was dropped", |main, topic| {
            topic.commit_all("All", 0).commit("b.txt", "more\n").git(&["reset", "--hard", "HEAD~"]);
            main.commit("b.txt", "main\n").git(&["merge", "topic"]);
            topic.git(&["merge", "main"]);
        }),
        ("others go on from it", |main, topic| {
            main.git(&["merge", "topic"]);
            main.edit_line(3, "main");
            topic.git(&["merge", "main"]);
        }),
    ];
    check(false, cases);
}

#[test]
fn any_other_change_is_one() {
    let cases: &[Case] = &[
        ("an edit", |_, topic| _ = topic.write("new.txt", "newer\n")),
        ("another file", |_, topic| _ = topic.commit("b.txt", "more\n")),
        ("the line moved", |_, topic| _ = topic.edit_line(3, "line 3").edit_line(9, "topic")),
        ("a file withdrawn", |_, topic| _ = topic.git(&["clean", "-f"])),
        ("the commit dropped", |_, topic| _ = topic.git(&["reset", "--hard", "main"])),
        ("withdrawn after a rebase", |main, topic| {
            rebase_over_an_edit(main, topic);
            topic.git(&["checkout", "main", "a.txt"]);
        }),
        ("an edit after landing", |main, topic| {
            main.git(&["merge", "topic"]);
            topic.write("b.txt", "more\n");
        }),
        ("uncommitted work went with the worktree", remove),
    ];
    check(true, cases);
}

#[test]
fn landing_some_hunks_of_a_file_is_no_difference() {
    let cases: &[Case] = &[
        ("fast-forward", |main, _| _ = main.git(&["merge", "topic~"])),
        ("pick and rebase", |main, topic| {
            main.edit_line(9, "main").pick("topic~");
            topic.git(&["rebase", "main"]);
        }),
    ];
    for (name, happen) in cases {
        let (product, main, topic) = with_topic();
        annotate(&product, topic.edit_line(15, "second"), &["--review", "reviewed"]);
        happen(&main, &topic);
        assert!(!has_expired(&product), "{name}");
    }
}

#[test]
fn landing_does_not_review_what_came_later() {
    let cases: &[Case] = &[
        ("a new file", |main, topic| {
            topic.commit_all("All", 0).commit("later.txt", "later\n");
            main.git(&["merge", "topic"]);
        }),
        ("a further line, squashed", |main, topic| {
            topic.commit_all("All", 0).edit_line(9, "later");
            main.squash("topic");
        }),
        ("amended after a rebase", |main, topic| {
            rebase_over_an_edit(main, topic);
            topic.write("b.txt", "later\n").git(&["commit", "-a", "--amend", "-m", "x"]);
            main.git(&["merge", "topic"]);
            remove(main, topic);
        }),
    ];
    check(true, cases);
}

#[test]
fn the_first_commit_after_a_squash_is_no_difference() {
    let (product, main, topic) = with_topic();
    main.squash("topic");
    annotate(&product, topic.write("new.txt", "new\n"), &["--review", "reviewed"]);
    topic.commit_all("All", 0);
    assert!(!has_expired(&product));
    topic.edit_line(9, "later");
    assert!(has_expired(&product));
}

#[test]
fn on_the_base_itself_a_commit_keeps_the_review_and_a_discard_does_not() {
    for (command, right) in [("commit -am All", false), ("checkout .", true)] {
        let (product, main) = Product::with_repo();
        annotate(&product, main.write("b.txt", "edited\n"), &["--review", "complete"]);
        main.git(&command.split(' ').collect::<Vec<_>>());
        assert_eq!(has_expired(&product), right, "{command}");
    }
}

#[test]
fn a_branch_without_a_worktree_expires_too() {
    let (product, main, topic) = with_topic();
    topic.git(&["switch", "--detach"]);
    annotate(&product, &main, &["--branch", "topic", "--review", "reviewed"]);
    rebase_over_an_edit(&main, &topic);
    topic.git(&["branch", "-f", "topic"]);
    assert!(!has_expired(&product));
    topic.commit("b.txt", "more\n").git(&["branch", "-f", "topic"]);
    let state = product.status();
    let item = &state.list("attention")[0];
    assert_eq!([&item["kind"], &item["branch"]], ["changed_since_review", "refs/heads/topic"]);
}

#[test]
fn it_shows_live_and_a_dismissal_holds_until_the_changes_move_again() {
    let (product, _, topic) = with_topic();
    annotate(&product, &topic, &["--review", "reviewed"]);
    let mut watch = Watch::start(&product, &[]);
    let mut until = |count| watch.until(|state| state.list("attention").len() == count);
    topic.write("b.txt", "one\n");
    until(1);
    product.run(&["dismiss", "worktree:1:topic"]);
    until(0);
    topic.commit_all("The same", 0);
    assert!(!has_expired(&product));
    topic.write("b.txt", "two\n");
    until(1);
    annotate(&product, &topic, &["--review", "reviewed"]);
    until(0);
}

#[test]
fn a_session_counts_uncommitted_edits_and_nothing_that_was_read() {
    let (product, main, topic) = with_topic();
    let log = ClaudeLog::new(&product, &topic.write("read.txt", "read\n").path);
    product.run(&["annotate", &log.turn().live("idle").id(), "--review", "reviewed"]);
    let since = || product.status().session(&log.turn().id())["since_review"].clone();
    log.turn();
    rebase_over_an_edit(&main, &topic);
    assert_eq!(since(), json!({"commits": 1, "files": 0}));
    topic.write("b.txt", "uncommitted\n");
    assert_eq!(since(), json!({"commits": 1, "files": 1}));
}

#[test]
fn a_session_on_the_base_counts_what_it_committed_there() {
    let (product, main) = Product::with_repo();
    let log = ClaudeLog::new(&product, &main.write("read.txt", "read\n").path);
    product.run(&["annotate", &log.turn().live("idle").id(), "--review", "reviewed"]);
    main.commit("b.txt", "more\n");
    let id = log.turn().id();
    assert_eq!(product.status().session(&id)["since_review"], json!({"commits": 1, "files": 1}));
}
