use eframe::egui::{Key, Role};
use repobs_fixtures::claude::ClaudeLog;

use super::Window;
use crate::support::Product;

#[test]
fn it_lists_the_windows_and_the_selections_commands_and_runs_one() {
    let (product, repo) = Product::with_repo();
    let mut window = Window::open(&product);
    window
        .ctrl(Key::K)
        .sees("Next item that needs you, F8")
        .types("path copy")
        .sees("Nothing matches");
    window.keys(&[Key::Escape]).click(Role::TreeItem, "main").run("path copy");
    assert_eq!(window.clipboard, repo.path.to_str().unwrap());
    assert_eq!(window.focused(), "Diff");
    window.ctrl(Key::K).types("show or hide").settle().keys(&[Key::ArrowDown, Key::Enter]);
    assert!(!window.shows("Inspector pane") && !window.rows().is_empty());
}

#[test]
fn it_finds_notes_checklists_files_and_commits_by_words_in_any_order() {
    let (product, repo) = Product::with_repo();
    let [noted, worked] = ["noted", "worked"].map(|name| repo.worktree(name));
    let flags = ["--note", "Ask about the refund window", "--item", "Ping legal"];
    product.run(&[&["annotate", noted.path.to_str().unwrap()], &flags[..]].concat());
    worked.write("src/ledger.rs", "ledger\n").commit_all("Balance the books", 5);
    ClaudeLog::new(&product, &repo.path)
        .aged(60)
        .prompt()
        .edit("docs/tariffs.md")
        .finish()
        .title("Writer");
    let mut window = Window::open(&product);
    for (query, found) in [
        ("WINDOW refund", "noted"),
        ("legal refund", "noted"),
        ("books bal", "worked"),
        ("tariffs", "Writer"),
    ] {
        window
            .click(Role::TreeItem, "Inbox")
            .ctrl(Key::F)
            .types(query)
            .settle()
            .click(Role::MenuItem, found);
        assert_eq!(window.selected(), found, "{query}");
    }
}
