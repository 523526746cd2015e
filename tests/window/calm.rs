//! What the window keeps in view, and what it leaves out.

use eframe::egui::{Key, Modifiers, Role, ViewportCommand, ViewportId, vec2};
use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;

use super::driver::Window;
use crate::support::Product;

fn finished(product: &Product, repo: &Repo, name: &str) -> (Repo, ClaudeLog) {
    let task = repo.worktree(name);
    task.commit(&format!("{name}.txt"), "new\n");
    let log = ClaudeLog::new(product, &task.path);
    log.title(&format!("Work on {name}")).turn().live("idle");
    (task, log)
}

#[test]
fn the_pages_stay_in_view_and_a_task_is_one_row_with_its_agents_state() {
    let (product, repo) = Product::with_repo();
    finished(&product, &repo, "a-first");
    (0..35).for_each(|number| _ = repo.worktree(&format!("task{number:02}")));
    let mut window = Window::open(&product);
    window.sees("a-first, +1, unseen changes, Finished");
    assert!(!window.rows().contains(&"Work on a-first".to_owned()));
    window.click(Role::TreeItem, "Board").keys(&[Key::End]);
    let rows = window.rows();
    assert_eq!(rows[..3], ["Inbox", "Activity", "Board"]);
    assert!(
        rows.contains(&"task34".to_owned()) && !rows.contains(&"a-first".to_owned()),
        "{rows:?}"
    );
}

#[test]
fn a_waiting_agent_is_named_on_other_pages_and_in_its_turn() {
    let (product, repo) = Product::with_repo();
    let (_, log) = finished(&product, &repo, "topic");
    let mut window = Window::open(&product);
    window.click(Role::TreeItem, "Activity");
    log.prompt().tool_call("Bash").waiting("permission prompt");
    window.sees("Needs approval: Work on topic");
    window
        .click(Role::TreeItem, "topic")
        .click(Role::Tab, "Sessions")
        .sees("Needs approval, 1 command");
    assert!(!window.shows("Needs approval: Work on topic") && !window.shows("In progress"));
}

#[test]
fn the_inbox_is_at_its_top_again_when_an_agent_began_to_wait_meanwhile() {
    let (product, repo) = Product::with_repo();
    let logs: Vec<_> =
        (0..22).map(|number| finished(&product, &repo, &format!("t{number:02}")).1).collect();
    let mut window = Window::open(&product);
    window.needs(22).run("Go to the inbox").keys(&[Key::End]);
    let waiting =
        logs.iter().zip(0..).find(|(_, at)| !window.inbox().contains(&format!("Work on t{at:02}")));
    window.click(Role::TreeItem, "Board");
    waiting.unwrap().0.prompt().waiting("permission prompt");
    window
        .sees("Needs approval: Work on")
        .click(Role::TreeItem, "Inbox")
        .sees("Waiting for you, 1");
}

#[test]
fn a_silent_agent_says_for_how_long_and_a_merged_turn_needs_no_review() {
    let (product, repo) = Product::with_repo();
    ClaudeLog::new(&product, repo.worktree("slow").path).aged(34).prompt().live("busy");
    finished(&product, &repo, "done");
    repo.git(&["merge", "--squash", "done"]);
    repo.commit_all("Squash", 0);
    let mut window = Window::open(&product);
    window.sees("Quiet for 34m").sees("Merged, still in use").needs(0);
    window.run("Go to the board").until(|it| it.paints("Quiet for 34m"));
}

#[test]
fn the_board_leaves_out_merged_work_without_notes() {
    let (product, repo) = Product::with_repo();
    repo.worktree("open").commit("open.txt", "work\n");
    repo.squash(&repo.worktree("landed").commit("landed.txt", "work\n").head());
    let mut window = Window::open(&product);
    window.sees("Safe to delete, 1").run("Go to the board").ctrl(Key::B);
    window.until(|window| window.paints("open") && !window.paints("landed"));
}

#[test]
fn a_narrow_window_folds_the_tree_and_main_is_the_first_conflict_named() {
    let (product, repo) = Product::with_repo();
    for name in ["one", "two"] {
        finished(&product, &repo, name).0.commit("a.txt", name);
    }
    repo.commit("a.txt", "main");
    let mut window = Window::open(&product);
    window.sees("conflicts with main, conflicts with two");
    window.harness.set_size(vec2(720.0, 720.0));
    window.until(|window| window.rows().is_empty()).ctrl(Key::B);
    assert_eq!(window.rows()[0], "Inbox");
}

#[test]
fn a_warning_outlasts_the_other_facts_of_a_narrow_row() {
    let (product, repo) = Product::with_repo();
    let name = "a-task-whose-name-alone-fills-most-of-a-narrow-row-in-the-inbox-and-then-some-more";
    finished(&product, &repo, name).0.commit("a.txt", "task");
    repo.commit("a.txt", "main");
    let mut window = Window::open(&product);
    window.sees("conflicts with main").harness.set_size(vec2(720.0, 720.0));
    window.until(|window| window.rows().is_empty() && window.paints("conflicts with main"));
    assert!(!window.paints("2 files unseen"));
}

#[test]
fn a_filter_does_not_hide_that_an_agent_waits() {
    let (product, repo) = Product::with_repo();
    finished(&product, &repo, "topic").1.prompt().waiting("permission prompt");
    finished(&product, &repo, "other");
    let mut window = Window::open(&product);
    assert!(!window.sees("Waiting for you, 1").shows("Needs approval: Work on topic"));
    window.ctrl(Key::F).types("other").click(Role::MenuItem, "Show only what");
    assert_eq!(window.sees("Needs approval: Work on topic").inbox(), ["Work on other"]);
}

#[test]
fn an_undone_dismissal_brings_its_selection_back() {
    let (product, repo) = Product::with_repo();
    ["a", "b", "c", "d"].iter().for_each(|name| _ = finished(&product, &repo, name));
    let mut window = Window::open(&product);
    window.needs(4).run("Go to the inbox").keys(&[Key::Home]);
    window.chord(Modifiers::SHIFT, Key::ArrowDown).chord(Modifiers::SHIFT, Key::ArrowDown);
    window.keys(&[Key::Delete]).needs(1).ctrl(Key::Z).needs(4).sees("3 selected");
    window.keys(&[Key::Delete]).needs(1);
}

#[test]
fn a_maximised_window_is_maximised_again_after_compact_mode() {
    let (product, _) = Product::with_repo();
    let mut window = Window::open(&product);
    let mut switch = |is_maximized, size| {
        let viewport = window.harness.input_mut().viewports.entry(ViewportId::ROOT).or_default();
        viewport.maximized = Some(is_maximized);
        window.harness.set_size(size);
        window.settle().run("compact mode");
        window.commands.contains(&ViewportCommand::Maximized(true))
    };
    assert_eq!(
        [switch(true, vec2(1900.0, 1000.0)), switch(false, vec2(340.0, 480.0))],
        [false, true]
    );
}

#[test]
fn empty_fields_are_behind_add_and_a_note_from_a_session_goes_on_its_task() {
    let (product, repo) = Product::with_repo();
    let (task, _) = finished(&product, &repo, "topic");
    let mut window = Window::open(&product);
    window.session("Work on topic");
    assert!(window.names(Role::MultilineTextInput).is_empty());
    window.ctrl(Key::N).types("Outlives the session").until(Window::is_saved);
    assert_eq!(product.status().worktree(&task.path)["annotation"]["note"], "Outlives the session");
    window.field("Tag").enter("urgent").sees("Remove tag urgent");
}

#[test]
fn the_stand_up_can_be_copied_from_anywhere() {
    let (product, repo) = Product::with_repo();
    finished(&product, &repo, "topic");
    finished(&product, &repo, "stuck").1.prompt().waiting("permission prompt");
    let mut window = Window::open(&product);
    window.needs(2).sees("+1").run("stand").until(|window| !window.clipboard.is_empty());
    let lines: Vec<_> = window.clipboard.lines().collect();
    let under = |heading| lines[lines.iter().position(|line| *line == heading).unwrap() + 2];
    assert!(under("## In review").ends_with("(repo · topic)"), "{lines:?}");
    assert!(under("## Blocked").ends_with("(repo · stuck): Needs approval"), "{lines:?}");
}

#[test]
fn the_stand_up_lists_a_blocked_task_on_the_base_branch_as_blocked() {
    let (product, repo) = Product::with_repo();
    repo.commit("direct.txt", "new\n");
    ClaudeLog::new(&product, &repo.path).turn().prompt().waiting("permission prompt");
    let mut window = Window::open(&product);
    window.needs(1).run("stand").until(|window| !window.clipboard.is_empty());
    let headings: Vec<_> = window.clipboard.lines().filter(|it| it.starts_with("## ")).collect();
    assert_eq!(headings, ["## Blocked"], "{}", window.clipboard);
}
