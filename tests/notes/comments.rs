//! Comments through the subcommands.

use repobs_fixtures::{PRIVATE, Repo};
use serde_json::{Value, json};

use super::with_topic;
use crate::support::Product;

fn request<'a>(name: &'a str, task: &'a Repo, rest: &[&'a str]) -> Vec<&'a str> {
    [&[name, task.path.to_str().unwrap()], rest].concat()
}

/// Adds a comment by running `repobs comment` with the arguments `what`, and returns the comment's
/// id.
fn comment(product: &Product, task: &Repo, what: [&str; 3]) -> String {
    let said = product.run(&request("comment", task, &what));
    said.split_whitespace().last().unwrap().to_owned()
}

fn listed(product: &Product, task: &Repo) -> Value {
    let changes: Value = product.run(&request("changes", task, &["--json"])).parse().unwrap();
    let comments = changes["comments"].as_array().unwrap().iter();
    comments.map(|it| json!([it["path"], it["line"], it["text"], it["resolved"]])).collect()
}

#[test]
fn feedback_follows_lines_ranges_and_renames_and_no_code_is_stored() {
    let (product, _, topic) = with_topic();
    topic.edit_line(9, PRIVATE);
    comment(&product, &topic, ["a.txt", "10-12", "- split this\r\n\r\n\tand\u{1b}[2J test"]);
    comment(&product, &topic, ["./a.txt", "4", "Why?"]);
    comment(&product, &topic, ["a.txt", "17", "Gone soon"]);
    comment(&product, &topic, ["src\\c.txt", "all", "Unused"]);
    topic.edit_line(10, "inside\nthe range").edit_line(17, "rewritten").edit_line(0, "one\ntwo");
    topic.git(&["mv", "a.txt", "z`.txt"]);
    let right = "Review comments on `topic`:\n\n\
        - `src/c.txt`\n  Unused\n\n\
        - `` z`.txt:5 ``\n  ```\n  topic\n  ```\n  Why?\n\n\
        - `` z`.txt:11-14 ``\n  ```\n  PRIVATE-MARKER\n  line 10\n  line 11\n  ```\n  \
        - split this\n\n  \tand\u{fffd}[2J test\n\n\
        - `` z`.txt `` (the line has changed since, near line 19)\n  ```\n  line 16\n  ```\n  Gone soon\n";
    let printed = product.attempt(&request("feedback", &topic, &[])).stdout;
    assert_eq!(String::from_utf8(printed).unwrap(), right);
    product.status();
}

#[test]
fn one_follows_a_file_that_the_task_added_and_moved_but_not_to_a_stranger() {
    let (product, _, topic) = with_topic();
    comment(&product, topic.write("new.txt", "one\ntwo\nthree\n"), ["new.txt", "2", "Why?"]);
    std::fs::remove_file(topic.path.join("new.txt")).unwrap();
    topic.write("stranger.txt", "one\ntwo\nother\n");
    assert_eq!(listed(&product, &topic), json!([["new.txt", null, "Why?", false]]));
    topic.commit("moved.txt", "zero\none\ntwo\nthree\n");
    assert_eq!(listed(&product, &topic), json!([["moved.txt", 3, "Why?", false]]));
}

#[test]
fn one_follows_a_rename_that_is_part_of_the_start() {
    let (product, main, topic) = with_topic();
    comment(&product, &topic, ["a.txt", "4", "Why?"]);
    main.git(&["mv", "a.txt", "moved.txt"]);
    main.commit_all("Move", 0).commit("b.txt", "later\n");
    topic.git(&["rebase", "main"]);
    assert_eq!(listed(&product, &topic), json!([["moved.txt", 4, "Why?", false]]));
    topic.git(&["mv", "moved.txt", "again.txt"]);
    assert_eq!(listed(&product, &topic), json!([["again.txt", 4, "Why?", false]]));
}

#[test]
fn seen_and_comment_take_a_file_however_it_is_typed() {
    let (product, _, topic) = with_topic();
    let whole = topic.write("src/c.txt", "edited\n").path.join("src/c.txt").display().to_string();
    let names = ["./src//c.txt", ".\\src\\c.txt", "docs/../src/c.txt", &whole];
    for name in names {
        assert_eq!(product.run(&request("seen", &topic, &[name])).trim(), "Marked 1 file as seen");
        comment(&product, &topic, [name, "1", "Why?"]);
    }
    assert_eq!(listed(&product, &topic), json!(names.map(|_| ("src/c.txt", 1, "Why?", false))));
    assert!(product.refusal(&["changes", &whole]).contains("is not a folder"));
}

#[test]
fn a_worktree_that_was_moved_by_hand_is_not_taken_for_the_one_around_it() {
    let (product, main, topic) = with_topic();
    let moved = main.path.join("inside");
    std::fs::rename(&topic.path, &moved).unwrap();
    let refusal = product.refusal(&["comment", moved.to_str().unwrap(), "a.txt", "4", "Why?"]);
    assert!(refusal.contains("git worktree repair"), "{refusal}");
    assert_eq!(listed(&product, &main), json!([]));
}

#[test]
fn one_is_reworded_resolved_reopened_and_deleted_in_its_own_task_only() {
    let (product, main, topic) = with_topic();
    let id = comment(&product, &topic, ["a.txt", "4", "Why?"]);
    let change = |flags: &[&str]| {
        product.run(&request("comment", &topic, flags));
        listed(&product, &topic)
    };
    assert!(product.refusal(&request("comment", &main, &["--delete", &id])).contains("no comment"));
    assert_eq!(change(&["--resolve", &id]), json!([["a.txt", 4, "Why?", true]]));
    assert_eq!(product.run(&request("feedback", &topic, &[])), "");
    assert_eq!(change(&["--edit", &id, "-How?"]), json!([["a.txt", 4, "-How?", true]]));
    assert_eq!(change(&["--reopen", &id]), json!([["a.txt", 4, "-How?", false]]));
    assert_eq!(change(&["--delete", &id]), json!([]));
}

#[test]
fn they_outlive_the_worktree_and_then_the_branch() {
    let (product, main, topic) = with_topic();
    comment(&product, &topic, ["a.txt", "4", "Why?"]);
    main.git(&["worktree", "remove", topic.path.to_str().unwrap()]);
    assert!(product.run(&request("feedback", &main, &["--branch", "topic"])).contains("a.txt:4"));
    main.git(&["branch", "-D", "topic"]);
    let former = product.status().repo()["former_notes"][0].clone();
    assert_eq!(former["comments"][0]["text"], "Why?");
    assert!(product.refusal(&["forget", "topic"]).contains("no former notes"));
    product.run(&["forget", former["id"].as_str().unwrap()]);
    assert_eq!(product.status().repo()["former_notes"], json!([]));
}

#[test]
fn an_import_keeps_both_wordings() {
    let (product, _, topic) = with_topic();
    let (id, file) = (comment(&product, &topic, ["a.txt", "4", "Old"]), product.file("notes.json"));
    product.run(&["export", &file]);
    product.run(&request("comment", &topic, &["--edit", &id, "New"]));
    assert!(product.run(&["import", &file]).contains("kept beside yours"));
    product.run(&["import", &file]);
    let message = product.run(&request("feedback", &topic, &[]));
    assert_eq!(["Old", "New", "a.txt:4"].map(|it| message.matches(it).count()), [1, 1, 2]);
}

#[test]
fn a_bad_request_names_its_cause_and_changes_nothing() {
    let (product, main, topic) = with_topic();
    topic.write("image.png", "\0\n").write("empty", "");
    let outside = main.path.join("a.txt").display().to_string();
    let cases: [(&[&str], &str); 11] = [
        (&["a.txt", "21", "x"], "has 20 lines"),
        (&["a.txt", "0", "x"], "no line 0"),
        (&["a.txt", "5-3", "x"], "no lines 5-3"),
        (&["empty", "1", "x"], "has 0 lines"),
        (&["a.txt", "1", " "], "cannot be empty"),
        (&["src", "all", "x"], "no such file"),
        (&["../repo/a.txt", "1", "x"], "leads out"),
        (&[&outside, "1", "x"], "leads out"),
        (&[".git", "all", "x"], "leads out"),
        (&["image.png", "1", "x"], "binary"),
        (&["--resolve", "7"], "no comment"),
    ];
    for (rest, cause) in cases {
        let refusal = product.refusal(&request("comment", &topic, rest));
        assert!(refusal.contains(cause), "{refusal}");
    }
    for rest in [&[][..], &["a.txt", "1"], &["a.txt", "one", "x"], &["a.txt", "--delete", "7"]] {
        assert_eq!(product.attempt(&request("comment", &topic, rest)).status.code(), Some(2));
    }
    assert_eq!(listed(&product, &topic), json!([]));
}
