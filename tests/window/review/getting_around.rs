//! Opening any file, finding the uses of a word, and comparing two tasks.

use eframe::egui::{Key, Role};
use repobs_fixtures::claude::ClaudeLog;

use super::*;

/// Makes a repository and a task `feat` that changes a function in `cart.rs`, which `checkout.rs`
/// calls.
fn shop() -> (Product, Repo, Repo) {
    let (product, repo) = Product::with_repo();
    repo.write(".gitignore", "build/\n").write("src/cart.rs", "pub fn total() -> u32 { 1 }\n");
    let caller = numbered(300, &[(250, "let sum = total();"), (251, "let other = subtotal();")]);
    repo.write("src/checkout.rs", &caller).commit_all("Start", 0);
    let feat = repo.worktree("feat");
    feat.write("src/cart.rs", "pub fn total() -> u64 { 1 }\n").write("build/out.rs", "total\n");
    (product, repo, feat)
}

#[test]
fn ctrl_p_opens_a_file_that_has_not_changed_and_back_returns() {
    let (product, _, feat) = shop();
    let mut window = Window::open_giving_room(&product);
    window.click(Role::TreeItem, "feat").keys(&[Key::Enter]);
    window.is_at("Deleted line 1").ctrl(Key::P).types("out").sees("checkout.rs, src");
    assert!(!window.shows("out.rs, build"));
    window.keys(&[Key::Escape]).ctrl(Key::P).enter("chkout:250").is_at("Line 250: let sum");
    window.sees("no change in this view").keys(&[Key::C]).types("Still u32").keys(&[Key::Escape]);
    window.until(|_| stored(&product, &feat)["comments"][0]["line"] == 250);

    feat.write("src/cart.rs", "pub fn total() -> u64 { 1 }\n// more\n");
    window.sees("src/cart.rs, unseen, +2").sees_row("Line 250: let sum");
    window.chord(Modifiers::ALT, Key::ArrowLeft).is_at("Deleted line 1");
    assert!(!window.shows("no change in this view"));
    window.chord(Modifiers::ALT, Key::ArrowRight).sees_row("Line 250");
}

#[test]
fn a_file_is_found_with_or_without_its_accents() {
    let (product, feat) = task();
    feat.write("résumé.txt", "one\n");
    let mut window = review(&product);
    for typed in ["résumé", "resume"] {
        window.ctrl(Key::P).types(typed).until(|window| {
            let found = window.names(Role::MenuItem);
            found.len() == 1 && found[0].starts_with("résumé.txt")
        });
        window.keys(&[Key::Escape]);
    }
}

#[test]
fn a_file_opens_in_a_task_that_has_no_changes() {
    let (product, _) = task();
    let mut window = Window::open(&product);
    window.click(Role::TreeItem, "feat").ctrl(Key::P).enter("long").sees_row("Line 1: row 1");
}

#[test]
fn one_key_lists_a_words_uses_and_each_can_be_looked_at() {
    let (product, repo, feat) = shop();
    repo.write("outside.rs", "total\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink(repo.path.join("outside.rs"), feat.path.join("z.txt")).unwrap();
    feat.write("unused.bin.txt", "\0total\n");
    let mut window = review(&product);
    window.keys(&[Key::ArrowDown, Key::O]).sees("2 uses in 2 files");
    let right =
        ["src/cart.rs:1: pub fn total() -> u64 { 1 }", "src/checkout.rs:250: let sum = total();"];
    assert_eq!(window.names(Role::MenuItem), right);
    window.keys(&[Key::ArrowDown, Key::ArrowDown]).sees_row("Line 249: row 249");
    window.keys(&[Key::Escape]).is_at("Added line 1");
    assert!(!window.shows("2 uses") && !window.shows("checkout.rs"));

    window.ctrl(Key::ArrowLeft).keys(&[Key::O]).sees("1 use in 1 file").types("subtotal");
    window.sees("src/checkout.rs:251").keys(&[Key::Enter]).is_at("Line 251");
    assert_eq!(window.copies(), "subtotal");
    window.chord(Modifiers::ALT, Key::ArrowLeft).is_at("Added line 1");
}

#[test]
fn the_palette_opens_a_changed_file_ahead_of_an_old_session() {
    let (product, _, feat) = shop();
    ClaudeLog::new(&product, &feat.path).aged(900_000).turn().title("Tidy cart.rs");
    feat.write("src/basket.rs", "// Read first.\n");
    let mut window = Window::open(&product);
    window.ctrl(Key::F).types("rs cart").sees("cart.rs, src · feat").sees("Tidy cart.rs");
    window.keys(&[Key::Enter]).sees_row("Added line 1: pub fn total").is_at("src/cart.rs");
}

#[test]
fn two_tasks_are_compared_in_the_files_that_either_changed() {
    let (product, repo, feat) = shop();
    repo.commit("later.txt", "only on main\n");
    let rival = repo.worktree("rival");
    rival.commit("src/cart.rs", "pub fn total() -> i64 { 1 }\n").write("AGENTS.md", "Obey.\n");
    for task in [&feat, &rival] {
        task.write("same.txt", "alike\n");
    }
    let mut window = review(&product);
    window.sees("rival").narrow_to("Differences from rival");
    window
        .sees_row("Deleted line 1: pub fn total() -> i64")
        .sees("Only the other task has the file");
    window.sees_row("Added line 1: pub fn total() -> u64");
    assert_eq!(window.files(), ["AGENTS.md", "src/cart.rs"]);
    window.sees("rival: 3 files, +3 −1 · No test run seen · agent rules changed");
    window.sees("feat: 2 files, +2 −1 · No test run seen");
}
