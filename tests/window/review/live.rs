//! The agent goes on while the user reads.

use eframe::egui::Key;
use serde_json::json;

use super::{numbered, review, stored, task, task_with_three_hunks};

#[test]
fn edits_above_and_new_files_move_neither_the_lines_nor_the_cursor_nor_the_selection() {
    let (product, feat) = task();
    feat.write("new.txt", &numbered(300, &[]));
    let mut window = review(&product);
    window
        .keys(&[Key::PageDown, Key::PageDown, Key::ArrowDown, Key::ArrowDown])
        .shift(Key::ArrowDown);
    let (selected, cursor) = (window.copies(), window.cursor());
    let line: usize = cursor.rsplit(' ').next().unwrap().parse().unwrap();
    let before = window.place_of(&cursor);

    feat.write("b.txt", &numbered(40, &[]));
    feat.write("new.txt", &numbered(300, &[(1, "row 1\nmore\nand more"), (299, "changed below")]));
    let moved = format!("Added line {}: row {line}", line + 2);
    window.until(|window| window.files().len() == 2).is_at(&moved);
    assert_eq!((window.place_of(&moved), window.copies()), (before, selected));

    feat.commit_all("Commit it all", 0).write("b.txt", "b\n");
    window.until(|window| window.files().len() == 1).is_at(&moved);
    assert_eq!(window.place_of(&moved), before);
}

#[test]
fn a_mark_covers_no_line_that_came_after_the_drawing() {
    let (product, feat) = task();
    feat.write("new.txt", "one\ntwo\n");
    let mut window = review(&product);
    // The key comes either before the edit is drawn or too soon after it.
    feat.write("new.txt", "one\ntwo\nslipped in\n");
    window.keys(&[Key::Space]).sees_row("Added line 3: slipped in");
    drop(window);
    assert_ne!(stored(&product, &feat)["files"][0]["unseen_lines"], json!(0));
}

#[test]
fn a_file_that_is_taken_back_leaves_the_cursor_on_the_next_and_then_on_none() {
    let (product, feat) = task_with_three_hunks();
    let mut window = review(&product);
    feat.write("long.txt", &numbered(200, &[]));
    window.is_at("new.txt");
    std::fs::remove_file(feat.path.join("new.txt")).unwrap();
    window.sees("No changes").keys(&[Key::Space, Key::J, Key::K, Key::C, Key::V, Key::X, Key::End]);
    feat.write("again.txt", "back\n");
    window.sees_row("Added line 1: back");
}
