use eframe::egui::{Event, Key, Modifiers, Role};
use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;
use repobs_fixtures::{PRIVATE, Repo};

use super::Window;
use crate::support::Product;

fn with_branches(count: usize) -> (Product, Repo) {
    let (product, repo) = Product::with_repo();
    let head = repo.head();
    repo.write(
        ".git/packed-refs",
        &(0..count)
            .map(|number| format!("{head} refs/remotes/old/m{number:05}\n"))
            .collect::<String>(),
    );
    (product, repo)
}

#[test]
fn the_tree_has_the_whole_grammar_and_shows_no_branch_twice() {
    let product = Product::new();
    let origin = product.repo("origin");
    origin.git(&["branch", "theirs"]);
    let repo = origin.clone_to("repo", &[]);
    let rebasing = repo.worktree("side");
    rebasing.edit_line(3, "side");
    repo.edit_line(3, "main").worktree_with("loose", &["--detach"]);
    assert!(!rebasing.try_git(&["rebase", "main"]));
    repo.git(&["branch", "idea"]);
    product.add(&repo.path);
    ClaudeLog::new(&product, &repo.path).aged(600).turn().title("Old");
    ClaudeLog::new(&product, product.home()).turn().title("Stray");
    let mut window = Window::open(&product);
    for group in ["Earlier", "Other branches", "Remote-only", "Unassigned"] {
        window.click(Role::TreeItem, group).keys(&[Key::ArrowRight]);
    }
    window.keys(&[Key::End, Key::ArrowRight]);
    let home = product.home().display().to_string();
    let right = [
        "repo",
        "main",
        "repo",
        "Earlier sessions",
        "Old",
        "side",
        "side",
        "Detached",
        "loose",
        "Other branches",
        "idea",
        "Remote-only",
        "origin/theirs",
        "Unassigned",
        &home,
        "Stray",
    ];
    assert_eq!(window.rows()[2..], right);
    assert!(window.shows("side, 1 conflict"));
}

#[test]
fn keys_move_open_jump_copy_reorder_and_change_panes() {
    let (product, _) = Product::with_repo();
    let zebra = product.repo("zebra");
    product.add(&zebra.path);
    let mut window = Window::open(&product);
    let mut after = |keys: &[Key]| window.keys(keys).selected();
    assert_eq!(after(&[Key::ArrowUp]), "Overview");
    assert_eq!(after(&[Key::ArrowDown, Key::ArrowDown, Key::ArrowRight]), "main");
    assert_eq!(after(&[Key::ArrowLeft, Key::ArrowLeft]), "repo");
    assert_eq!(window.rows().len(), 7);
    assert_eq!(window.keys(&[Key::ArrowLeft]).types("*").settle().rows().len(), 7);
    assert_eq!(window.types("ze").settle().selected(), "zebra");
    window
        .send([Event::Copy])
        .chord(Modifiers::ALT, Key::ArrowUp)
        .until(|window| window.rows()[2] == "zebra");
    assert_eq!(window.clipboard, zebra.path.to_str().unwrap());

    let panes = [(); 4].map(|()| window.keys(&[Key::F6]).focused());
    assert_eq!(panes, ["Selection", "Inspector pane", "Search", "Repositories and sessions"]);
    let stops = [(); 4].map(|()| window.keys(&[Key::Tab]).focused());
    assert_eq!(stops, ["Resize panel", "Resize panel", "Selection", "Worktrees"]);
    window.keys(&[Key::F1]).sees("Ctrl+O: Add a repository").keys(&[Key::Escape]);
    assert_eq!(window.focused(), "Worktrees");
}

#[test]
fn ten_thousand_rows_draw_one_screenful_and_updates_do_not_move_them() {
    let (product, repo) = with_branches(10_000);
    let mut window = Window::open(&product);
    window.click(Role::TreeItem, "Remote-only");
    assert!(window.names(Role::Row).len() < 40);
    window.keys(&[Key::ArrowRight, Key::End, Key::PageUp, Key::PageUp]);
    let (selected, rows) = (window.selected(), window.rows());
    assert!(rows.len() < 40 && selected.starts_with("old/m099"), "{selected}");
    repo.worktree("arrives-above");
    window.sees("2 worktrees");
    assert_eq!((window.selected(), window.rows()), (selected, rows));
}

#[test]
fn search_and_filters_narrow_the_tree_and_clearing_restores_it() {
    let (product, repo) = Product::with_repo();
    let (claude, codex) = (
        ClaudeLog::new(&product, &repo.path).aged(600),
        CodexLog::new(&product, repo.worktree("topic").path),
    );
    claude.turn().title("Größe ändern");
    let _lock = codex.begin().ask_approval().name("Other work").lock();
    product.run(&["annotate", &claude.id(), "--tag", "Billing", "--review", "complete"]);
    let mut window = Window::open(&product);
    let everything = window.rows();
    let mut last_row_for = |query: &str| {
        let last = window.ctrl(Key::F).types(query).settle().rows().pop().unwrap();
        window.keys(&[Key::Escape]);
        last
    };
    assert_eq!(
        ["GRÖ", "billing", "TOPIC", PRIVATE].map(&mut last_row_for),
        ["Größe ändern", "Größe ändern", "Other work", "Review board"]
    );
    window.ctrl(Key::F).types("zzz").sees("Nothing matches “zzz”").button("Clear search");
    assert_eq!(window.rows(), everything);

    assert_eq!(
        window.chord(Modifiers::COMMAND | Modifiers::SHIFT, Key::A).rows()[2..],
        ["repo", "topic", "topic", "Other work"]
    );
    window.click(Role::RadioButton, "All").button("Filter").click(Role::MenuItem, "Complete");
    assert_eq!(window.rows().pop().unwrap(), "Größe ändern");
    window.button("Filter").click(Role::MenuItem, "Codex").sees("Nothing matches the filter");
    drop(window);
    Window::open(&product).sees("Nothing matches the filter");
}

#[test]
fn in_a_narrow_window_the_inspector_opens_over_the_centre_on_request() {
    let (product, repo) = Product::with_repo();
    ClaudeLog::new(&product, &repo.path).turn().title("Mine").live("idle");
    let mut window = Window::open(&product);
    window.harness.set_size([760.0, 480.0].into());
    assert!(!window.keys(&[Key::End]).shows("Your notes"));
    assert!(window.keys(&[Key::Enter]).shows("Your notes"));
    assert!(!window.keys(&[Key::Escape]).shows("Your notes"));
}
