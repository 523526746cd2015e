use eframe::egui::{Key, Role, Theme};
use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;

use super::Window;
use crate::support::Product;

#[test]
fn a_new_user_adds_annotates_sees_a_commit_and_finds_it_all_again() {
    let product = Product::new();
    let (shop, api) = (product.repo("my shop"), product.repo("origin").clone_to("api", &[]));
    let topic = shop.worktree("topic");
    ClaudeLog::new(&product, &topic.path)
        .prompt()
        .title("Fix the login")
        .waiting("permission prompt");
    let codex = CodexLog::new(&product, &api.path);
    let _lock = codex.turn().name("Audit handlers").lock();

    let mut window = Window::open(&product);
    window
        .sees("No repositories yet")
        .ctrl(Key::O)
        .enter(product.home().to_str().unwrap())
        .sees("nor any above it");
    window
        .keys(&[Key::Escape])
        .button("Add repository…")
        .enter(&format!("  \"{}\" ", shop.path.display()));
    window
        .sees("1 repository")
        .ctrl(Key::O)
        .click(Role::MenuItem, api.path.to_str().unwrap())
        .sees("2 repositories");
    let rows = ["my shop", "main", "topic", "api", "main"];
    window.until(|window| window.tree() == rows).sees("Fix the login").sees("Needs approval");

    window.keys(&[Key::F8]).ctrl(Key::N).types("Check the redirect").until(Window::is_saved);
    window.button("Theme").click(Role::MenuItem, "Dark");
    api.commit("new.txt", "new\n");
    window
        .sees("main, +1")
        .click(Role::TreeItem, "api")
        .keys(&[Key::ArrowLeft])
        .click(Role::TreeItem, "topic")
        .ctrl(Key::Plus);
    drop(window);

    let mut window = Window::open(&product);
    window.settle();
    assert_eq!((window.harness.ctx.theme(), window.harness.ctx.zoom_factor()), (Theme::Dark, 1.1));
    assert_eq!(window.harness.ctx.options(|options| options.theme_preference), Theme::Dark.into());
    assert_eq!((window.selected(), window.note()), ("topic".into(), "Check the redirect".into()));
    assert_eq!(window.tree(), rows[..4]);
}

#[test]
fn a_first_run_offers_the_agents_repositories_and_a_dropped_folder_is_added() {
    #[derive(Debug)]
    struct Dropped(std::path::PathBuf);
    impl eframe::egui::DroppedFile for Dropped {
        fn path(&self) -> &std::path::Path {
            &self.0
        }
        fn bytes(&self) -> Result<Vec<u8>, String> {
            Err("a folder".into())
        }
    }
    let product = Product::new();
    let [first, second, third, live] =
        ["first", "second", "third", "live"].map(|name| product.repo(name));
    for folder in [first.worktree("linked").path, second.path, third.path] {
        ClaudeLog::new(&product, folder).aged(60).turn();
    }
    ClaudeLog::new(&product, &live.path).prompt().title("At work").live("busy");
    let mut window = Window::open(&product);
    window.button("Add: first").sees("1 repository · 2 worktrees");
    window.sees("Where your agents have worked, 3").button("Add repository: At work");
    window.sees("2 repositories").button("Add all").sees("4 repositories");
    assert_eq!(window.inbox(), ["At work"]);

    ClaudeLog::new(&product, product.repo("unwanted").path).aged(60).turn();
    window.button("Hide these");
    assert_eq!(window.inbox(), ["At work"]);
    for path in [product.path("no-repository"), product.repo("dropped").path] {
        window.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(path)));
    }
    window.sees("5 repositories").sees("Any folder inside it will do");
}

#[test]
fn removing_asks_first_and_touches_no_file() {
    let (product, repo) = Product::with_repo();
    let mut window = Window::open(&product);
    window
        .click(Role::TreeItem, "repo")
        .keys(&[Key::Delete])
        .sees("No file is touched")
        .keys(&[Key::Enter]);
    assert_eq!(
        (window.selected(), window.focused()),
        ("repo".into(), "Repositories and sessions".into())
    );
    window
        .keys(&[Key::Delete])
        .chord(eframe::egui::Modifiers::SHIFT, Key::Tab)
        .keys(&[Key::Enter])
        .sees("No repositories yet");
    assert!(repo.path.join("a.txt").exists());
}

#[test]
fn a_second_window_shares_the_notes_but_not_the_layout() {
    let (product, repo) = Product::with_repo();
    ClaudeLog::new(&product, &repo.path).turn().title("Shared").live("idle");
    let (mut first, mut second) = (Window::open(&product), Window::open(&product));
    first.session("Shared");
    second.session("Shared").field("Note").types("from the second").click(Role::TreeItem, "Board");
    first.until(|window| window.note() == "from the second");
    drop((first, second));
    assert_eq!(Window::open(&product).selected(), "Shared");
}
