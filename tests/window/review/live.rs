//! The agent goes on while the user reads.

use eframe::egui::{Key, Modifiers, Role};
use serde_json::json;

use super::{numbered, press, review, stored, task, task_with_three_hunks};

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

    feat.write("b.txt", "b\n").commit_all("Commit it all", 0);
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
fn a_line_written_above_the_reader_is_shown_before_its_hunk_can_be_marked() {
    let (product, feat) = task();
    feat.write("new.txt", &numbered(100, &[]));
    let mut window = review(&product);
    window.keys(&[Key::End]);
    feat.write("new.txt", &numbered(100, &[(5, "row 5\nslipped in")]));
    window.is_at("Added line 101");
    while !window.shows("changed off screen") {
        assert!(window.keys(&[Key::Space]).shows("0 of 1 file seen"));
    }
    window.is_at("Added line 6: slipped in").keys(&[Key::End, Key::Space]).sees("1 of 1 file seen");
}

#[test]
fn a_file_that_is_taken_back_leaves_the_cursor_on_the_next_and_then_on_none() {
    let (product, feat) = task_with_three_hunks();
    let mut window = review(&product);
    feat.write("long.txt", &numbered(200, &[])).git(&["commit", "-am", "Take it back"]);
    window.until(|window| window.files().len() == 1).is_at("new.txt");
    std::fs::remove_file(feat.path.join("new.txt")).unwrap();
    window.sees("No changes").keys(&[Key::Space, Key::J, Key::K, Key::C, Key::V, Key::X, Key::End]);
    feat.write("again.txt", "back\n");
    window.sees_row("Added line 1: back");
}

#[test]
fn no_run_of_keys_and_edits_breaks_the_viewer_or_loses_the_cursor() {
    use Key::*;
    let plain = [
        Space, Space, N, J, K, V, X, S, W, I, F, M, R, Enter, Delete, ArrowDown, ArrowUp, PageDown,
        PageUp, Home, End, F3,
    ];
    let shifted = [J, K, V, X, ArrowDown, ArrowUp, PageDown, ArrowLeft, ArrowRight];
    let (product, feat) = task_with_three_hunks();
    let mut window = review(&product);
    let mut random = fastrand::Rng::with_seed(1);
    for step in 0..120 {
        let (modifiers, key) = match random.u8(..20) {
            0 | 1 => {
                let texts = ["", "  row 9", "two\nlines", "größe\u{202e}", &"wide ".repeat(400)];
                let edit = |_| (random.usize(1..200), random.choice(texts).unwrap());
                let edits: Vec<_> = (0..step % 7).map(edit).collect();
                let name = random.choice(["long.txt", "new.txt", "b.txt", "x.lock"]).unwrap();
                feat.write(name, &numbered(random.choice([0, 3, 190, 200]).unwrap(), &edits));
                continue;
            }
            2 => {
                window.keys(&[C]).types("a remark");
                (Modifiers::COMMAND, Enter)
            }
            3 => (Modifiers::COMMAND, Z),
            4..8 => (Modifiers::SHIFT, random.choice(shifted).unwrap()),
            _ => (Modifiers::NONE, random.choice(plain).unwrap()),
        };
        window.send(press(modifiers, key)).step();
        if key == F3 {
            window.step();
            window.types("row 1").node(Role::List, "Diff").focus();
            window.settle();
        }
        let is_lost = window.cursor().is_empty() && window.settle().cursor().is_empty();
        assert!(!is_lost || window.focused() != "Diff", "step {step}: {modifiers:?} {key:?}");
    }
}
