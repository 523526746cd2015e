//! The Activity page.

use std::time::Duration;

use eframe::egui::{Event, Key, Role};
use egui_kittest::kittest::Queryable;
use repobs_fixtures::Repo;
use repobs_fixtures::codex::CodexLog;

use super::Window;
use crate::support::Product;

const DAY: i64 = 24 * 60;

fn open_activity(product: &Product) -> Window {
    let mut window = Window::open(product);
    window.click(Role::TreeItem, "Activity");
    window
}

/// The kind and text of each event on the Activity page, from the top.
fn events(window: &Window) -> Vec<String> {
    let rows = window.names(Role::ListBoxOption);
    let events = rows.iter().filter(|row| !row.contains("earlier days"));
    events.map(|row| row.split(", ").next().unwrap().to_owned()).collect()
}

fn registered() -> (Product, Repo) {
    let product = Product::new();
    let repo = Repo::unborn(product.path("repo"), &[]);
    repo.commit_all("Begin", 400 * DAY);
    product.add(&repo.path);
    (product, repo)
}

/// Stays on the Activity page for long enough that its events count as read.
fn look(window: &mut Window) {
    std::thread::sleep(Duration::from_millis(1_100));
    window.settle();
}

#[test]
fn events_come_newest_first_and_lead_to_their_session_or_task() {
    let (product, repo) = registered();
    let topic = repo.worktree("topic");
    topic.write("totals.ts", "round()\n").commit_all("Round the totals", 30);
    CodexLog::new(&product, &topic.path).aged(20).turn().name("Fix rounding");
    let mut window = open_activity(&product);
    window.sees("Finished: Fix rounding, repo · topic");
    let right = [
        "Worktree: Added the worktree topic",
        "Finished: Fix rounding",
        "Commit: Round the totals",
    ];
    assert_eq!(events(&window), right);

    window.click(Role::ListBoxOption, "Worktree").keys(&[Key::ArrowDown, Key::Enter]);
    assert_eq!(window.selected(), "Fix rounding");
    window.click(Role::TreeItem, "Activity").click(Role::ListBoxOption, "Commit");
    window.button("Read the commit").sees("totals.ts");
    assert_eq!(window.selected(), "topic");

    window.click(Role::TreeItem, "Activity").sees("Commit: Round the totals");
    topic.commit_all("Arrive live", 0);
    window.sees("Commit: Arrive live");
}

#[test]
fn the_line_of_the_last_look_survives_a_restart() {
    let (product, repo) = registered();
    repo.commit_all("Seen before", 30);
    let mut window = open_activity(&product);
    look(window.sees("Commit: Seen before"));
    assert!(!window.shows("last looked"));
    drop(window);

    repo.commit_all("While closed", 20).commit_all("Also while closed", 10);
    let mut window = open_activity(&product);
    window.sees("2 new since you last looked");
    let top = |role, name| window.node(role, name).rect().top();
    let line = window.harness.get_by_label("New since you last looked").rect().top();
    assert!(top(Role::ListBoxOption, "Commit: While closed") < line);
    assert!(line < top(Role::ListBoxOption, "Commit: Seen before"));

    look(&mut window);
    window.click(Role::TreeItem, "Inbox").click(Role::TreeItem, "Activity");
    window.sees("Nothing new since you last looked");
}

#[test]
fn earlier_days_come_on_request_and_a_day_is_copied_alone() {
    let (product, repo) = registered();
    repo.commit_all("Long ago", 15 * DAY).commit_all("Last week", 8 * DAY);
    let mut window = open_activity(&product);
    window.sees("Nothing since").button("Show earlier days").sees("Commit: Last week");
    assert_eq!(events(&window), ["Commit: Last week"]);
    window.click(Role::ListBoxOption, "Commit").keys(&[Key::End, Key::Enter]).sees("Long ago");

    window.send([Event::Copy]).settle();
    assert!(
        window.clipboard.contains("## Landed\n\n- Long ago (repo · main)"),
        "{}",
        window.clipboard
    );
    window.button("Copy stand-up summary");
    assert!(window.clipboard.contains("Last week") && !window.clipboard.contains("Long ago"));
}

#[test]
fn a_repository_that_cannot_be_read_is_named() {
    let (product, repo) = registered();
    std::fs::rename(&repo.path, product.path("moved")).unwrap();
    open_activity(&product).sees("repo is left out");
}
