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
    for group in ["main", "Other branches", "Remote-only", "Outside your repositories"] {
        window.click(Role::TreeItem, group).keys(&[Key::Escape, Key::ArrowRight]);
    }
    window.keys(&[Key::End, Key::ArrowRight]);
    let home = product.home().display().to_string();
    let right = [
        "repo",
        "main",
        "Old",
        "side",
        "Detached",
        "loose",
        "Other branches",
        "idea",
        "Remote-only",
        "origin/theirs",
        "Outside your repositories",
        &home,
        "Stray",
    ];
    assert_eq!(window.tree(), right);
    assert!(window.shows("side, 1 conflict"));
}

#[test]
fn keys_move_open_jump_copy_reorder_and_change_panes() {
    let (product, _) = Product::with_repo();
    let zebra = product.repo("zebra");
    product.add(&zebra.path);
    let mut window = Window::open(&product);
    let mut after = |keys: &[Key]| window.keys(keys).selected();
    assert_eq!(after(&[Key::ArrowUp]), "Inbox");
    assert_eq!(
        after(&[Key::End, Key::ArrowUp, Key::ArrowUp, Key::ArrowUp, Key::ArrowRight]),
        "main"
    );
    assert_eq!(after(&[Key::ArrowLeft, Key::ArrowLeft]), "repo");
    assert_eq!(window.tree(), ["repo", "zebra", "main"]);
    assert_eq!(window.types("*").settle().tree(), ["repo", "main", "zebra", "main"]);
    assert_eq!(window.types("ze").settle().selected(), "zebra");
    window
        .send([Event::Copy])
        .chord(Modifiers::ALT, Key::ArrowUp)
        .until(|window| window.tree()[0] == "zebra");
    assert_eq!(window.clipboard, zebra.path.to_str().unwrap());

    window.click(Role::Tab, "Branches").keys(&[Key::Escape]);
    let panes = [(); 4].map(|()| window.keys(&[Key::F6]).focused());
    assert_eq!(panes, ["Selection", "Inspector pane", "Search", "Repositories and sessions"]);
    assert_eq!(window.keys(&[Key::F6, Key::Tab]).focused(), "Worktrees");
    window.keys(&[Key::F1]).sees("Ctrl+O: Add repository").keys(&[Key::Escape]);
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
    let mut narrowed_to = |query: &str| {
        let rows = window.ctrl(Key::F).types(query).click(Role::MenuItem, "Show only what").tree();
        window.keys(&[Key::Escape]);
        rows.join(" > ")
    };
    assert_eq!(
        ["GRÖ", "ändern billing", "TOPIC"].map(&mut narrowed_to),
        ["repo > main > Größe ändern", "repo > main > Größe ändern", "repo > topic"]
    );
    window.ctrl(Key::F).types(PRIVATE).sees("Nothing matches").keys(&[Key::Escape]);
    assert_eq!(window.rows(), everything);

    assert_eq!(
        window.chord(Modifiers::COMMAND | Modifiers::SHIFT, Key::A).tree(),
        ["repo", "topic", "Other work"]
    );
    window.button("Stop filtering").button("Filter").click(Role::MenuItem, "Complete");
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
    window.session("Mine").harness.set_size([900.0, 480.0].into());
    assert!(!window.keys(&[Key::End]).shows("Review state"));
    assert!(window.keys(&[Key::Enter]).shows("Review state"));
    assert!(!window.keys(&[Key::Escape]).shows("Review state"));
}
