use eframe::egui::{Key, Modifiers, Role};
use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;

use super::Window;
use crate::support::Product;

/// Makes a task with one committed line, and a session in it that has a title but no turn yet.
fn task(product: &Product, repo: &Repo, name: &str, minutes_ago: i64) -> (Repo, ClaudeLog) {
    let worktree = repo.worktree(name);
    worktree.commit(&format!("{name}.txt"), "work\n");
    let log = ClaudeLog::new(product, &worktree.path).aged(minutes_ago);
    log.title(&format!("Agent of {name}"));
    (worktree, log)
}

/// Opens a window on three tasks whose agents have finished: `a`, which has waited longest, `b` and
/// `c`.
fn finished() -> (Product, Repo, Window) {
    let (product, repo) = Product::with_repo();
    for (name, minutes_ago) in [("a", 30), ("b", 20), ("c", 10)] {
        task(&product, &repo, name, minutes_ago).1.turn().live("idle");
    }
    let mut window = Window::open(&product);
    window.needs(3);
    (product, repo, window)
}

fn approve(product: &Product, task: &Repo) {
    product.run(&["seen", task.path.to_str().unwrap()]);
    product.run(&["annotate", task.path.to_str().unwrap(), "--review", "reviewed"]);
}

fn groups(window: &Window) -> Vec<String> {
    let is_group =
        |name: &String| name.rsplit_once(", ").is_some_and(|(_, n)| n.parse::<u8>().is_ok());
    window.names(Role::Heading).into_iter().filter(is_group).collect()
}

#[test]
fn each_task_stands_once_in_its_most_urgent_group_with_one_action() {
    let (product, repo) = Product::with_repo();
    let (asking, log) = task(&product, &repo, "asking", 5);
    log.prompt().waiting("permission prompt");
    ClaudeLog::new(&product, &asking.path).turn().live("idle");
    task(&product, &repo, "done", 5).1.turn().live("idle");
    task(&product, &repo, "busy", 0).1.prompt().tool_call("Edit").live("busy");
    let [stuck, ready, landed] = ["stuck", "ready", "landed"].map(|name| repo.worktree(name));
    stuck.edit_line(3, "stuck");
    ready.commit("ready.txt", "ready\n");
    landed.commit("landed.txt", "landed\n");
    repo.squash("landed").edit_line(3, "main");
    assert!(!stuck.try_git(&["rebase", "main"]));
    approve(&product, &ready);

    let mut window = Window::open(&product);
    let rows = ["Agent of asking", "stuck", "Agent of done", "Agent of busy", "ready", "landed"];
    window.until(|window| window.inbox() == rows);
    assert_eq!(
        groups(&window).join("; "),
        "Waiting for you, 1; Needs a decision, 1; Ready to review, 1; Running, 1; Ready to merge, 1; Safe to delete, 1"
    );
    for button in [
        "Go to agent: Agent of asking",
        "Open: stuck",
        "Review: Agent of done",
        "Merge order: ready",
        "Clean up: landed",
    ] {
        window.sees(button);
    }
    window
        .sees("Needs approval, 1 other agent")
        .sees("done, 1 file unseen, +1")
        .sees("busy, Editing");
    window.needs(3);
    window.button("Review: Agent of done").sees("done.txt");
    assert_eq!(window.selected(), "done");
}

#[test]
fn a_predicted_conflict_is_a_remark_on_both_rows_and_no_row_of_its_own() {
    let (product, repo) = Product::with_repo();
    for name in ["left", "right"] {
        let (worktree, log) = task(&product, &repo, name, 0);
        worktree.edit_line(3, name);
        log.prompt().live("busy");
    }
    let mut window = Window::open(&product);
    window.sees("left, Running, conflicts with right").sees("right, Running, conflicts with left");
    assert_eq!(groups(window.needs(0)), ["Running, 2"]);
}

#[test]
fn several_are_dismissed_snoozed_or_marked_at_once_and_undone() {
    let (product, _repo, mut window) = finished();
    window.keys(&[Key::Enter]).chord(Modifiers::SHIFT, Key::ArrowDown).sees("2 selected");
    window.keys(&[Key::Delete]).needs(1).sees("Dismissed 2 items");
    assert_eq!(groups(&window), ["Ready to review, 1", "Also open, 2"]);
    window.ctrl(Key::Z).needs(3);

    window.ctrl(Key::A).ctrl(Key::S).click(Role::MenuItem, "Snooze for an hour").needs(0);
    window.sees("Restore 3 dismissed").button("Undo").needs(3);

    let reviews = || {
        let state = product.status();
        let reviews = state.all("worktrees").map(|own| own["annotation"]["review"].clone());
        reviews.filter(|review| review == "reviewed").count()
    };
    window.keys(&[Key::Home]).chord(Modifiers::SHIFT, Key::End).ctrl(Key::Space);
    window.button("Mark").click(Role::MenuItem, "Reviewed").needs(1);
    assert_eq!(reviews(), 2);
    window.ctrl(Key::Z).needs(3).ctrl(Key::Z).sees("Nothing to undo");
    assert_eq!(reviews(), 0);
}

#[test]
fn the_cursor_previews_a_task_and_goes_on_after_a_dismissal() {
    let (product, repo, mut window) = finished();
    window.keys(&[Key::Enter, Key::Delete]).needs(2).ctrl(Key::N).types("about b");
    window.until(Window::is_saved).keys(&[Key::Delete]).needs(2);
    assert_eq!(product.status().branch("b")["annotation"]["note"], "about b");

    // The row no longer needs attention, but must not vanish while the user is on it.
    repo.squash("b");
    product.run(&["annotate", product.path("b").to_str().unwrap(), "--review", "complete"]);
    window.needs(1).types(", still");
    window.until(|_| product.status().branch("b")["annotation"]["note"] == "about b, still");
}

#[test]
fn f8_goes_on_from_the_selection_or_to_the_most_urgent_and_delete_dismisses_there() {
    let (product, repo, mut window) = finished();
    assert_eq!([(); 2].map(|()| window.keys(&[Key::F8]).selected()), ["a", "b"]);
    assert_eq!(window.chord(Modifiers::SHIFT, Key::F8).selected(), "a");
    window.unfold("b").click(Role::TreeItem, "Agent of b");
    assert_eq!(window.keys(&[Key::F8]).selected(), "c");

    task(&product, &repo, "urgent", 0).1.prompt().waiting("input needed");
    window.needs(4);
    window.keys(&[Key::Delete]).needs(3);
    assert_eq!(window.keys(&[Key::F8]).selected(), "urgent");
    assert_eq!(window.keys(&[Key::F6, Key::Delete]).needs(2).title(), "(2) repobs");
}

#[test]
fn back_and_forward_pass_over_steps_through_the_tree() {
    let (_product, _repo, mut window) = finished();
    window
        .click(Role::TreeItem, "a")
        .keys(&[Key::Escape, Key::ArrowUp, Key::ArrowDown, Key::ArrowDown])
        .click(Role::TreeItem, "c");
    let mut after = |key| window.chord(Modifiers::ALT, key).selected();
    assert_eq!([Key::ArrowLeft; 4].map(&mut after), ["b", "a", "Inbox", "Inbox"]);
    assert_eq!(after(Key::ArrowRight), "a");
    assert_eq!(window.button("Forward").selected(), "b");
}

#[test]
fn a_long_inbox_draws_one_screenful() {
    let (product, _) = Product::with_repo();
    for number in 0..100 {
        ClaudeLog::new(&product, product.home())
            .aged(200 - number)
            .turn()
            .title(&format!("S{number}"))
            .live("idle");
    }
    let mut window = Window::open(&product);
    let rows = window.needs(100).keys(&[Key::Enter, Key::End]).inbox();
    assert!(rows.len() < 20 && rows.ends_with(&["S99".into()]), "{rows:?}");
}

#[test]
fn a_flag_on_a_session_is_taken_off_from_its_row() {
    let (product, repo) = Product::with_repo();
    let log = ClaudeLog::new(&product, &repo.path).aged(600);
    product.run(&["annotate", &log.turn().id(), "--review", "flagged"]);
    let mut window = Window::open(&product);
    window.needs(1).keys(&[Key::Enter]).field("Note").ctrl(Key::S);
    assert!(!window.shows("Snooze for"), "Ctrl+S in a note is only habit");
    window.ctrl(Key::Num4).needs(0);
    assert_eq!(product.status().session(&log.id())["annotation"]["review"], "complete");
}

#[test]
fn open_comments_unseen_lines_and_an_unready_parent_keep_a_task_from_ready_to_merge() {
    let (product, repo) = Product::with_repo();
    let [commented, unread] = ["commented", "unread"].map(|name| repo.worktree(name));
    let folder = commented.commit("one.txt", "work\n").path.to_str().unwrap();
    let id = product.run(&["comment", folder, "one.txt", "1", "Why?"]);
    approve(&product, &commented);
    unread.commit("two.txt", "work\n");
    product.run(&["annotate", unread.path.to_str().unwrap(), "--review", "reviewed"]);
    approve(&product, commented.worktree("child").commit("three.txt", "work\n"));

    let mut window = Window::open(&product);
    window.until(|window| {
        groups(window) == ["Changes requested, 1", "Reviewed, not ready to merge, 2"]
    });
    window.sees("1 open comment").sees("1 file unseen").sees("waits for commented");
    window.click(Role::TreeItem, "repo").sees("changes requested").run("Go to the inbox");
    product.run(&["comment", folder, "--resolve", id.split_whitespace().last().unwrap()]);
    window
        .until(|window| groups(window) == ["Ready to merge, 2", "Reviewed, not ready to merge, 1"]);
}

#[test]
fn an_approved_task_that_cannot_merge_stays_listed_with_the_reason() {
    let (product, repo) = Product::with_repo();
    approve(&product, repo.worktree("dirty").commit("one.txt", "work\n").write("two.txt", "x\n"));
    approve(&product, repo.worktree("unsaved").write("three.txt", "x\n"));
    for name in ["first", "second"] {
        approve(&product, repo.worktree(name).commit("shared.txt", name));
    }
    approve(&product, repo.worktree("stale").commit("a.txt", "task"));
    repo.commit("a.txt", "main");

    let mut window = Window::open(&product);
    window
        .until(|window| groups(window) == ["Ready to merge, 1", "Reviewed, not ready to merge, 4"]);
    window.sees("dirty, repo, uncommitted work").sees("unsaved, repo, uncommitted work");
    window.sees("conflicts in the merge order").sees("stale, repo, conflicts with main, +1");
}
