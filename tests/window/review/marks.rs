//! Marking what has been read.

use eframe::egui::{Key, Role};
use serde_json::json;

use super::{numbered, review, stored, task, task_with_three_hunks};

#[test]
fn space_marks_and_goes_on_across_files_until_all_is_seen() {
    let (product, feat) = task_with_three_hunks();
    let mut window = review(&product);
    window.keys(&[Key::V]).sees_row("Hunk 1 of 2, seen, folded");
    assert!(!window.has_row("Added line 50") && window.files()[0].contains("partly seen"));
    window.keys(&[Key::Space]).is_at("Deleted line 150");
    window
        .keys(&[Key::Space])
        .sees("long.txt, seen, +2 −2, folded")
        .sees("2 of 2 files seen")
        .sees("You have seen every change");
    window.until(|_| stored(&product, &feat)["files"][1]["seen"] == json!("seen"));
    window
        .button("Approve (A)")
        .until(|_| product.status().branch("feat")["annotation"]["review"] == "reviewed");
    window.until(|window| !window.paints("Approve"));
    drop(window);
    review(&product).sees("2 of 2 files seen").keys(&[Key::Enter]).sees_row("Added line 50");
}

#[test]
fn space_marks_no_hunk_before_its_end_has_been_on_screen() {
    let (product, feat) = task();
    feat.write("new.txt", &numbered(100, &[]));
    let mut window = review(&product);
    let mut shown = std::collections::BTreeSet::new();
    for _ in 0..10 {
        shown.extend(
            window.names(Role::ListItem).into_iter().filter(|row| row.starts_with("Added")),
        );
        if window.keys(&[Key::Space]).shows("1 of 1 file seen") {
            break;
        }
    }
    assert!(window.shows("1 of 1 file seen"));
    assert_eq!(shown.len(), 100);
}

#[test]
fn next_unseen_passes_over_what_is_seen_and_goes_round() {
    let (product, feat) = task_with_three_hunks();
    feat.write("picture.txt", "\0");
    let mut window = review(&product);
    window.keys(&[Key::J, Key::V]).is_at("Hunk 2 of 2, seen, folded");
    window.keys(&[Key::N]).is_at("Added line 1: one").keys(&[Key::N]).is_at("picture.txt");
    window.keys(&[Key::Space]).is_at("Deleted line 50").keys(&[Key::N]).is_at("Added line 1: one");
    window
        .sees("picture.txt, seen")
        .click(Role::ListItem, "Hunk 2 of 2")
        .sees_row("Added line 150");
}

#[test]
fn undo_takes_back_one_mark_at_a_time_and_returns_to_it() {
    let (product, feat) = task_with_three_hunks();
    let mut window = review(&product);
    window.keys(&[Key::V, Key::N, Key::V]).sees("1 of 2 files seen");
    window.ctrl(Key::Z).is_at("Deleted line 150").sees_row("Hunk 2 of 2, unseen");
    window.sees_row("Hunk 1 of 2, seen").ctrl(Key::Z).is_at("Deleted line 50");
    window.until(|_| stored(&product, &feat)["files"][0]["unseen_lines"] == json!(4));
}

#[test]
fn the_boxes_mark_and_unmark_by_pointer() {
    let (product, _feat) = task_with_three_hunks();
    let mut window = review(&product);
    window.click(Role::CheckBox, "Seen: Hunk 2 of 2").sees("long.txt, partly seen");
    window.click(Role::CheckBox, "Seen: long.txt").sees("long.txt, seen");
    window.click(Role::CheckBox, "Seen: long.txt").sees_row("Hunk 2 of 2, unseen");
}

#[test]
fn when_the_agent_goes_on_only_its_new_lines_are_left_to_read() {
    let (product, feat) = task();
    feat.write("new.txt", &numbered(300, &[]));
    product.run(&["seen", feat.path.to_str().unwrap()]);
    feat.commit("new.txt", &numbered(300, &[(200, "row 200\nan afterthought")]));
    let mut window = review(&product);
    window.is_at("Added line 201: an afterthought").sees_row("Hunk 1 of 1, 1 unseen line");
    window.sees_row("197 lines that you have seen").sees_row("Added line 200, seen");
    assert_eq!(window.files(), ["new.txt, changed since seen, +301 −0, added"]);
    window.keys(&[Key::Space]).sees("1 of 1 file seen");
}

#[test]
fn a_change_that_was_partly_taken_back_needs_a_look_though_no_line_is_new() {
    let (product, feat) = task_with_three_hunks();
    product.run(&["seen", feat.path.to_str().unwrap()]);
    feat.write("long.txt", &numbered(200, &[(50, "first edit")]));
    review(&product).is_at("Deleted line 150: second edit").keys(&[Key::Space]);
    assert_eq!(stored(&product, &feat)["files"][0]["seen"], json!("seen"));
}

#[test]
fn committed_lines_that_the_working_file_lacks_have_a_section_of_their_own() {
    let (product, feat) = task();
    feat.commit("long.txt", &numbered(200, &[(50, "kept edit"), (150, "hidden edit")]));
    feat.write("long.txt", &numbered(200, &[(50, "kept edit")]));
    let mut window = review(&product);
    window.until(|window| window.files().len() == 2).sees("long.txt (committed)");
    window.sees("hidden edit").keys(&[Key::V]);
    window.until(|_| stored(&product, &feat)["files"][0]["unseen_lines"] == 0);
    assert_ne!(stored(&product, &feat)["files"][0]["seen"], "seen");
    window
        .keys(&[Key::N, Key::Space])
        .until(|_| stored(&product, &feat)["files"][0]["seen"] == "seen");
}
