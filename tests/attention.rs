//! Attention items: a dismissal ends with the item's cause, an item's age survives a restart, and a
//! wrong clock hides no item.

use repobs_fixtures::claude::ClaudeLog;

use crate::support::Product;

#[test]
fn a_dismissed_trouble_shows_when_it_comes_again() {
    let (product, repo) = Product::with_repo();
    let (one, other) = (ClaudeLog::new(&product, &repo.path), ClaudeLog::new(&product, &repo.path));
    one.prompt().live("busy");
    other.prompt().live("busy");
    product.run(&["dismiss", "worktree:1"]);
    product.run(&["status", "--quick"]);
    assert_eq!(product.status().attention("worktree:1"), [""; 0]);
    other.live("idle");
    product.status();
    other.live("busy");
    assert_eq!(product.status().attention("worktree:1"), ["shared_worktree"]);
}

#[test]
fn a_dismissal_outlasts_a_spell_in_which_its_repository_cannot_be_read() {
    let (product, repo) = Product::with_repo();
    repo.git(&["bisect", "start"]);
    product.run(&["dismiss", "worktree:1"]);
    std::fs::rename(&repo.path, product.path("away")).unwrap();
    assert_eq!(product.status().attention("repo:1"), ["source_error"]);
    std::fs::rename(product.path("away"), &repo.path).unwrap();
    assert_eq!(product.status().list("attention").len(), 0);
}

#[test]
fn an_age_outlives_a_restart_and_ends_with_its_item() {
    let (product, repo) = Product::with_repo();
    let since = || product.status().list("attention").first().map(|item| item["since"].clone());
    let away = product.path("away");
    std::fs::rename(&repo.path, &away).unwrap();
    let first = since().unwrap();
    assert_eq!(since().unwrap(), first);
    std::fs::rename(&away, &repo.path).unwrap();
    assert_eq!(since(), None);
    std::fs::rename(&repo.path, &away).unwrap();
    assert_ne!(since().unwrap(), first);
}

#[test]
fn a_turn_dated_tomorrow_can_be_reviewed_and_hides_no_later_one() {
    let (product, repo) = Product::with_repo();
    let log = ClaudeLog::new(&product, &repo.path).aged(-24 * 60);
    log.turn();
    let log = log.aged(0);
    log.live("idle");
    assert_eq!(product.status().attention(&log.id()), ["turn_finished"]);
    product.run(&["annotate", &log.id(), "--review", "reviewed"]);
    assert_eq!(product.status().attention(&log.id()), [""; 0]);
    log.turn();
    assert_eq!(product.status().attention(&log.id()), ["turn_finished", "changed_since_review"]);
}

#[test]
fn unseen_work_with_no_session_needs_review_once_it_is_quiet_and_while_it_is_recent() {
    let (product, repo) = Product::with_repo();
    let task = repo.aged_worktree("task", &[], 3_000);
    let after = |minutes: i64| {
        repobs_fixtures::set_age(
            &task.write("a.txt", "by some agent\n").path.join("a.txt"),
            minutes,
        );
        product.status().worktree_attention(&task.path).join(" ")
    };
    assert_eq!([1, 25 * 60, 3].map(after), ["", "", "unseen_work"]);
    assert!(product.status().list("sessions").is_empty());

    let log = ClaudeLog::new(&product, &task.path).aged(200);
    log.turn();
    assert_eq!(
        [3, 190].map(after),
        ["unseen_work", ""],
        "a session accounts only for its own time"
    );
    product.run(&["seen", task.path.to_str().unwrap()]);
    assert_eq!(after(3), "");
}
