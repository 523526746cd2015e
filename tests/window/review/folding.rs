//! Moved, reformatted and repeated lines, and the order and groups of files.

use eframe::egui::{Key, Role};

use super::*;

fn block(name: &str, lines: usize) -> String {
    (0..lines).map(|line| format!("let {name}_{line} = compute({line});\n")).collect()
}

fn task_with(files: &[(&str, &str)]) -> (Product, Repo) {
    let (product, repo) = Product::with_repo();
    for (path, text) in files {
        repo.write(path, text);
    }
    repo.commit_all("Start", 0);
    (product, repo.worktree("feat"))
}

fn seen_files(product: &Product, task: &Repo) -> Vec<String> {
    let files = stored(product, task)["files"].as_array().unwrap().clone();
    let seen = files.iter().filter(|file| file["seen"] == "seen");
    seen.map(|file| file["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_move_folds_to_a_row_that_leads_to_its_other_end_and_back() {
    let (moved, rest) = (block("moved", 9), block("rest", 30));
    let (product, feat) = task_with(&[("a.rs", &(moved.clone() + &rest))]);
    feat.write("a.rs", &rest).write("b.rs", &moved.replace("compute(4)", "compute(40)"));
    let mut window = review(&product);
    window.sees("2 lines to read of 18").is_at("4 lines moved to b.rs:1");
    window.sees_row("Added line 5: let moved_4 = compute(40);");
    assert!(!window.has_row("Added line 1") && !window.has_row("Deleted line 1"));
    assert_eq!(stored(&product, &feat)["files"][1]["moved_lines"], 8);

    window.keys(&[Key::T]).is_at("4 lines moved from a.rs:1");
    window.keys(&[Key::Enter]).sees_row("Added line 1: let moved_0");
    window.keys(&[Key::Enter]).until(|window| !window.has_row("Added line 1"));
    window.chord(Modifiers::ALT, Key::ArrowLeft).is_at("4 lines moved to b.rs:1");

    window.ctrl(Key::F).types("moved_7").sees_row("Deleted line 8").keys(&[Key::Escape]);
    window.keys(&[Key::Z]).sees_row("Deleted line 1:");
    assert!(!window.shows("to read of"));
}

#[test]
fn formatting_folds_unless_a_comment_is_on_it() {
    let (product, feat) = task_with(&[("a.rs", "call(first,second);\n")]);
    feat.write("a.rs", "call(\n    first,\n    second\n);\n");
    let mut window = review(&product);
    window.is_at("5 lines reformatted").sees("0 lines to read of 5");
    assert!(!window.has_row("Added line"));
    window.keys(&[Key::C]).types("Why?").keys(&[Key::Escape]).sees_row("Added line 2");
    window.sees_row("Comment, Lines 1–4: Why?");
}

#[test]
fn a_repeated_hunk_is_read_once_and_marked_everywhere() {
    let paths = ["a.rs", "b.rs", "c.rs"];
    let texts = paths.map(|path| format!("use old::Cart;\n// {path}\n"));
    let (product, feat) = task_with(&[0, 1, 2].map(|at| (paths[at], &*texts[at])));
    for (path, text) in paths.iter().zip(&texts) {
        feat.write(path, &text.replace("old", "new"));
    }
    let mut window = review(&product);
    window.is_at("The same change is in 2 more places").sees_row("The same change as at a.rs:1");
    assert_eq!(window.names(Role::ListItem).iter().filter(|it| it.contains("new::")).count(), 1);
    window.keys(&[Key::T]);
    assert_eq!(window.names(Role::MenuItem), ["a.rs:1", "b.rs:1", "c.rs:1"]);
    window.keys(&[Key::Escape]).node(Role::List, "Diff").focus();

    window.settle().keys(&[Key::V]).sees("and the same change in 2 more places");
    window.until(|_| seen_files(&product, &feat) == paths);
    window.ctrl(Key::Z).until(|_| seen_files(&product, &feat).is_empty());
}

#[test]
fn files_come_in_groups_that_can_be_filtered_closed_and_marked_at_once() {
    let (product, feat) = task_with(&[("src/old.ts", "gone\n")]);
    std::fs::remove_file(feat.path.join("src/old.ts")).unwrap();
    for path in ["README.md", "a/one.snap", "a/two.snap", "src/cart.ts", "test/cart.test.ts"] {
        feat.write(path, &format!("{path}\n"));
    }
    feat.write(".github/workflows/ci.yml", "on: push\n");
    let mut window = Window::open_giving_room(&product);
    window.click(Role::TreeItem, "feat").keys(&[Key::Enter]).until(|it| it.files().len() == 7);
    let paths = |window: &Window| -> Vec<_> {
        window.files().iter().map(|name| name.split(", ").next().unwrap().to_owned()).collect()
    };
    let order = [
        ".github/workflows/ci.yml",
        "src/cart.ts",
        "test/cart.test.ts",
        "src/old.ts",
        "README.md",
        "a/one.snap",
        "a/two.snap",
    ];
    assert_eq!(paths(&window), order);
    assert!(window.files()[1].ends_with("added") && window.files()[3].ends_with("deleted"));
    window.click(Role::DisclosureTriangle, "src, 3 files").until(|it| it.files().len() == 4);

    window.shift(Key::F).types("two").settle();
    assert_eq!(paths(&window), ["a/two.snap"]);
    window.keys(&[Key::Enter]).is_at("a/two.snap").keys(&[Key::B]).sees("Marked 2 files as seen");
    window.until(|_| seen_files(&product, &feat) == ["a/one.snap", "a/two.snap"]);
}

#[test]
fn space_marks_the_hunks_in_view_and_no_other() {
    let (product, feat) = task();
    let edits: Vec<_> = (1..10).map(|hunk| (hunk * 20, format!("edit {hunk}"))).collect();
    let edits: Vec<_> = edits.iter().map(|(line, text)| (*line, text.as_str())).collect();
    feat.write("long.txt", &numbered(200, &edits));
    let mut window = review(&product);
    let unseen = || stored(&product, &feat)["files"][0]["unseen_lines"].as_u64().unwrap();
    let mut presses = 0;
    while !window.shows("You have seen every change") {
        let (before, rows) = (unseen(), window.names(Role::ListItem));
        let shown =
            rows.iter().filter(|row| row.starts_with("Added") || row.starts_with("Deleted"));
        window.keys(&[Key::Space]).until(|_| unseen() < before);
        assert!(before - unseen() <= shown.count() as u64);
        presses += 1;
    }
    assert!((2..9).contains(&presses) && unseen() == 0, "{presses}");
}
