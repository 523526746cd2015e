//! A revert of landed work is unmerged, however the work landed and whatever it was.

use repobs_fixtures::Repo;

use crate::support::Product;

type Work = fn(&Repo) -> &Repo;
/// A function that acts out one case's history, given the worktrees of the base and of the branch.
type Scenario = fn(&Repo, &Repo);

const WORKS: [(&str, Work); 8] = [
    ("a changed line", |topic| topic.edit_line(15, "two")),
    ("an added line", |topic| topic.edit_line(15, "line 15\ntwo")),
    ("a deleted line", |topic| {
        let text = std::fs::read_to_string(topic.path.join("a.txt")).unwrap();
        topic.commit("a.txt", &text.replace("line 15\n", ""))
    }),
    ("an added file", |topic| topic.commit("new.txt", "new\n")),
    ("a deleted file", |topic| topic.delete("b.txt")),
    ("a renamed file", |topic| topic.rename("b.txt", "moved.txt")),
    ("a binary file", |topic| topic.commit("b.txt", "\0binary")),
    ("a mode", |topic| {
        topic.git(&["update-index", "--chmod=+x", "b.txt"]);
        topic.git(&["commit", "-m", "Executable"]);
        topic.git(&["reset", "--hard"]);
        topic
    }),
];

const LANDINGS: [(&str, Work); 5] = [
    ("squash", |main| main.squash("topic")),
    ("rebase", |main| main.pick("main..topic")),
    ("two squashes", |main| main.squash("topic~").squash("topic")),
    ("squash, then a rename", |main| main.squash("topic").rename("a.txt", "z.txt")),
    ("a rename, then rebase", |main| main.rename("a.txt", "z.txt").pick("main..topic")),
];

fn is_merged(product: &Product) -> bool {
    let state = product.status();
    match state.branch("topic")["merge"]["state"].as_str().unwrap() {
        "merged" => true,
        "unmerged" | "conflicts" => false,
        other => panic!("{other}: {}", state.branch("topic")),
    }
}

#[test]
fn a_revert_is_unmerged_until_it_lands_too() {
    for (work_name, work) in WORKS {
        for (landing_name, land) in LANDINGS {
            let (product, main) = Product::with_repo();
            let topic = main.worktree("topic");
            work(topic.edit_line(3, "one"));
            land(main.edit_line(9, "main"));
            topic.revert("HEAD");
            assert!(!is_merged(&product), "{work_name}, by {landing_name}");
            main.pick("topic");
            assert!(is_merged(&product), "{work_name} and its revert, by {landing_name}");
        }
    }
}

#[test]
fn what_was_tried_and_undone_before_the_squash_is_no_work() {
    for (name, work) in WORKS {
        let (product, main) = Product::with_repo();
        work(main.worktree("topic").edit_line(3, "one")).revert("HEAD");
        main.edit_line(15, "main").squash("topic").edit_line(3, "later");
        assert!(is_merged(&product), "{name}");
    }
}

#[test]
fn later_edits_on_either_side_do_not_hide_a_revert() {
    let cases: [(&str, Scenario); 5] = [
        ("beside the line", |main, _| _ = main.pick("main..topic").edit_line(16, "later")),
        ("of the line", |main, _| _ = main.pick("main..topic").edit_line(15, "later")),
        ("the new file moved", |main, topic| {
            topic.commit("new.txt", "new\n");
            main.pick("main..topic").rename("new.txt", "moved.txt");
        }),
        ("in a file that the branch moved", |main, topic| {
            topic
                .rename("a.txt", "z.txt")
                .commit("z.txt", &(main.git(&["show", "topic:z.txt"]) + "\nmore\n"));
            main.pick("main..topic");
        }),
        ("a revert that landed once before", |main, _| {
            main.pick("topic").revert("HEAD").git(&["merge", "topic"]);
        }),
    ];
    for (name, happen) in cases {
        let (product, main) = Product::with_repo();
        let topic = main.worktree("topic");
        happen(main.edit_line(9, "main"), topic.edit_line(3, "one").edit_line(15, "two"));
        topic.revert("HEAD");
        assert!(!is_merged(&product), "{name}");
    }
}

#[test]
fn a_squash_that_the_base_reverted_was_still_merged() {
    let (product, main) = Product::with_repo();
    main.worktree("topic").edit_line(3, "draft").edit_line(3, "final").edit_line(15, "two");
    main.squash("topic").revert("HEAD");
    assert!(is_merged(&product));
}

#[test]
fn the_base_may_later_do_what_the_branch_gave_up() {
    const MONTH: i64 = 30 * 24 * 60;
    for (landed_with_it, right) in [(false, true), (true, false)] {
        let (product, main) = Product::with_repo();
        let topic = main.worktree("topic");
        topic.write("b.txt", "kept\n").commit_all("Kept", 2 * MONTH);
        topic.write("new.txt", "given up\n").commit_all("Given up", 2 * MONTH);
        std::fs::remove_file(topic.path.join("new.txt")).unwrap();
        topic.commit_all("Give up", 2 * MONTH);
        main.git(&["merge", "--squash", if landed_with_it { "topic~" } else { "topic" }]);
        main.commit_all("Squash", 30).commit("new.txt", "given up\n");
        assert_eq!(is_merged(&product), right);
    }
}
