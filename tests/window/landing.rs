//! A repository's Plan and Clean up tabs, and the script that the second one copies.

use eframe::egui::{Key, Role};

use repobs_fixtures::claude::ClaudeLog;

use super::Window;
use crate::support::{Product, Shell};

fn open(product: &Product, tab: &str) -> Window {
    let mut window = Window::open(product);
    window.click(Role::TreeItem, "repo").click(Role::Tab, tab);
    window
}

fn row(window: &Window, task: &str) -> String {
    let mut rows = window.names(Role::ListBoxOption).into_iter();
    rows.find(|row| row.starts_with(&format!("{task}, "))).unwrap_or_default()
}

#[test]
fn a_task_is_left_out_of_the_plan_by_key_and_stays_out() {
    let (product, repo) = Product::with_repo();
    repo.worktree("hub").edit_line(2, "hub").edit_line(9, "hub");
    repo.worktree("left").edit_line(2, "left").write("b.txt", "uncommitted");
    repo.worktree("right").edit_line(9, "right");
    let mut window = open(&product, "Merge order");
    window.sees("2 of 3 tasks land cleanly on main").sees("2 conflicts").sees("2 files unseen");
    assert!(row(&window, "hub").starts_with("hub, conflicts with left, right, a.txt, unreviewed"));
    assert!(row(&window, "left").starts_with("left, clean, unreviewed, uncommitted work"));

    window.click(Role::ListBoxOption, "left").keys(&[Key::Space]).sees("1 of 2 tasks lands");
    window.click(Role::CheckBox, "right").sees("1 task lands cleanly");
    assert!(row(&window, "hub").starts_with("hub, clean"));
    drop(window);
    let mut window = open(&product, "Merge order");
    window.sees("1 task lands cleanly").button("Put all back").sees("2 of 3 tasks");
    repo.squash("left");
    window.sees("hub, conflicts with main").click(Role::ListBoxOption, "right");
    window.keys(&[Key::Enter]).until(|window| window.selected() == "right");
}

#[test]
fn a_conflicting_step_leads_to_the_colliding_lines() {
    let (product, repo) = Product::with_repo();
    repo.worktree("one").edit_line(2, "first's line");
    repo.worktree("two").edit_line(2, "second's line");
    repo.git(&["worktree", "remove", "two"]);
    open(&product, "Merge order")
        .button("Conflicts: two")
        .sees("two against one")
        .sees("first's line")
        .sees("second's line");
}

#[test]
fn the_script_removes_what_was_ticked_and_spares_what_has_moved_on() {
    let (product, repo) = Product::with_repo();
    repo.commit("package.json", "{}").commit(".gitignore", ".env\nnode_modules/\ncache/\n");
    let [built, secret, held, moves, dirties, _] =
        ["it's$built", "secret", "held", "moves", "dirties", "alone"].map(|name| {
            let worktree = repo.worktree(name);
            repo.squash(&worktree.commit(name, "work").head());
            worktree
        });
    repo.git(&["worktree", "remove", "alone"]);
    repo.worktree("open").edit_line(3, "unmerged");
    built.write("node_modules/a/b.js", &"x".repeat(2_000)).write("cache/CACHEDIR.TAG", "");
    secret.write(".env", "KEY=1");
    ClaudeLog::new(&product, &held.path).turn().live("idle");

    let mut window = open(&product, "Clean up");
    window
        .sees("4 tasks safe to delete · 1 to check first")
        .sees("cache/, node_modules/ can be rebuilt");
    window.sees("merged; kept only for an open session");
    assert!(row(&window, "secret").starts_with("secret, Deletes .env"));
    window.button("Show sizes").sees("node_modules/ (2.0 kB)");
    window.button("Tick safe ones").sees("4 of 5 ticked · 2.0 kB ignored");
    window.button("Copy script").sees("Copied a script for 4 tasks");

    let left = moves.detach_at("HEAD").commit("later.txt", "after the copy").head();
    repo.git(&["branch", "-f", "moves", &left]);
    dirties.write("notes.txt", "after the copy");
    let said = Shell::USUAL.run(&window.clipboard, &product);
    assert_eq!(repo.branches(), "dirties held main moves open secret", "{said}");
    assert_eq!(
        [built, secret, moves, dirties].map(|own| own.path.exists()),
        [false, true, true, true]
    );
    window.sees("0 tasks safe to delete · 1 to check first");
}

#[test]
fn a_file_that_the_window_has_not_shown_keeps_its_worktree_out_of_the_script() {
    let (product, repo) = Product::with_repo();
    repo.commit(".gitignore", ".env\n");
    product.run(&["settings", "--poll-only", "on", "--pace", "relaxed"]);
    let [_, gains] = ["plain", "gains"].map(|name| repo.worktree(name));
    let mut window = open(&product, "Clean up");
    window.sees("gains, no commits yet").sees("plain, no commits yet");
    window.click(Role::CheckBox, "gains").click(Role::CheckBox, "plain").sees("2 of 2 ticked");
    gains.write(".env", "KEY=1");
    window.button("Copy script").sees("Copied a script for 1 task");
    let said = Shell::USUAL.run(&window.clipboard, &product);
    assert_eq!(repo.branches(), "gains main", "{said}");
    assert!(gains.path.join(".env").exists());
}

#[test]
fn one_script_covers_every_repository_and_an_accepted_loss_must_stay_as_it_was() {
    let (product, repo) = Product::with_repo();
    let other = product.repo("other");
    product.add(&other.path);
    let [first, _, accepted, rewritten] =
        [(&repo, "first"), (&repo, "develop"), (&other, "accepted"), (&other, "rewritten")].map(
            |(repo, name)| {
                let worktree = repo.commit(".gitignore", ".env\n").worktree(name);
                repo.squash(&worktree.commit(name, "work").head());
                worktree
            },
        );
    accepted.write(".env", "KEY=1");
    rewritten.write(".env", "KEY=1");

    let mut window = Window::open(&product);
    window.sees("Clean up: first").button("Clean up: first").sees("1 of 4 ticked");
    window.sees("develop, long-lived branch").sees("accepted, Deletes .env");
    window.click(Role::CheckBox, "accepted").click(Role::CheckBox, "rewritten");
    window.button("Copy script").sees("Copied a script for 3 tasks");
    rewritten.write(".env", "KEY=a new one");
    let said = Shell::USUAL.run(&window.clipboard, &product);
    assert_eq!([repo.branches(), other.branches()], ["develop main", "main rewritten"], "{said}");
    assert!(!first.path.exists());
}
