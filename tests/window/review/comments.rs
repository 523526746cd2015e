//! Writing, changing and sending comments.

use eframe::egui::{Event, Key, Modifiers, Role};
use serde_json::json;

use super::{numbered, press, review, stored, task, task_with_three_hunks};

#[test]
fn comments_on_a_line_a_range_and_a_file_are_copied_as_one_message() {
    let (product, _feat) = task_with_three_hunks();
    let mut window = review(&product);
    window.keys(&[Key::ArrowDown, Key::C]).types("Name it better").ctrl(Key::Enter);
    window.is_at("Comment, Line 50: Name it better").shift(Key::J).keys(&[Key::J]);
    window.shift(Key::ArrowDown).keys(&[Key::C]).types("Join these").keys(&[Key::Escape]);
    window.is_at("Comment, Lines 1–2: Join these").shift(Key::C).types("Is it needed?");
    window.keys(&[Key::Escape]).shift(Key::Y).sees("Copied 3 comments");
    let expected = [
        "`long.txt:50`\n  ```\n  first edit\n  ```\n  Name it better",
        "`new.txt`\n  Is it",
        "`new.txt:1-2`\n  ```\n  one\n  two\n  ```\n  Join these",
    ];
    assert!(expected.iter().all(|part| window.clipboard.contains(part)), "{}", window.clipboard);
}

#[test]
fn a_comment_is_edited_resolved_reopened_deleted_and_brought_back() {
    let (product, feat) = task_with_three_hunks();
    product.run(&["comment", feat.path.to_str().unwrap(), "long.txt", "100", "Outside"]);
    let mut window = review(&product);
    window.keys(&[Key::M]).is_at("Comment, Line 100: Outside").sees_row("Line 100: row 100");
    window.keys(&[Key::Enter]).types(" every hunk").keys(&[Key::Escape, Key::R]);
    window.is_at("Resolved comment, Line 100: Outside every hunk").button("Reopen");
    window.is_at("Comment, Line 100").keys(&[Key::Delete]).until(|it| !it.has_row("Comment"));
    assert_eq!(stored(&product, &feat)["comments"], json!([]));
    window.ctrl(Key::Z).sees_row("Comment, Line 100: Outside every hunk");
}

#[test]
fn the_button_on_a_line_starts_a_comment_and_an_empty_one_leaves_nothing() {
    let (product, feat) = task_with_three_hunks();
    let mut window = review(&product);
    let over = window.place_of("Line 48").center();
    window.send([Event::PointerMoved(over)]).button("Comment on this line");
    assert_eq!(window.sees_row("Comment, Line 48").focused(), "Comment");
    window.button("Done").until(|window| !window.has_row("Comment"));
    drop(window);
    assert_eq!(stored(&product, &feat)["comments"], json!([]));
}

#[test]
fn typed_text_is_kept_however_the_writing_ends() {
    let (product, feat) = task_with_three_hunks();
    let has = |text: &str| stored(&product, &feat)["comments"].to_string().contains(text);
    let mut window = review(&product);
    window.keys(&[Key::C]).types("while typing").until(|_| has("while typing"));
    window.types(", then left").click(Role::TreeItem, "main").until(|_| has("typing, then left"));
    window.click(Role::TreeItem, "feat").button("Comment on long.txt").types("then closed");
    drop(window);
    assert!(has("then closed"));
}

#[test]
fn a_slow_frame_loses_no_letter_at_either_end_and_takes_none_for_a_command() {
    let (product, _feat) = task_with_three_hunks();
    let typing = |key, text: &str| {
        let [down, up] = press(Modifiers::NONE, key);
        [down, Event::Text(text.into()), up]
    };
    let mut window = review(&product);
    window.send([typing(Key::C, "c"), typing(Key::V, "v"), typing(Key::E, "e")].concat()).settle();
    let end = typing(Key::X, "x").into_iter().chain(press(Modifiers::NONE, Key::Escape));
    window.send(end).is_at("Comment, Deleted line 50: vex").sees("long.txt, unseen");
    window.shift(Key::C).types("second").ctrl(Key::Enter).keys(&[Key::M, Key::Enter]);
    window.ctrl(Key::Z).types("ing").ctrl(Key::Enter).is_at("Comment, Deleted line 50: vexing");
}

#[test]
fn typing_goes_on_when_the_file_leaves_the_change_and_the_comment_stays_in_reach() {
    let (product, feat) = task();
    feat.write("long.txt", &numbered(200, &[(50, "doubtful")])).write("new.txt", "one\n");
    let mut window = review(&product);
    window.keys(&[Key::ArrowDown, Key::C]).types("Take this");
    feat.write("long.txt", &numbered(200, &[]));
    window.sees("no change any more").types(" back").keys(&[Key::Escape]);
    window.sees_row("Comment, Its line is not in this view: Take this back");
}

#[test]
fn a_comment_follows_its_line_and_keeps_its_hunk_from_folding() {
    let (product, feat) = task_with_three_hunks();
    product.run(&["comment", feat.path.to_str().unwrap(), "long.txt", "150", "Follow me"]);
    let mut window = review(&product);
    window.keys(&[Key::J, Key::V]).sees_row("Hunk 2 of 2, seen").sees_row("Added line 150, seen");
    feat.write("long.txt", &numbered(200, &[(50, "first\nedit"), (150, "second edit")]));
    window.sees_row("Comment, Line 151: Follow me").narrow_to(&feat.head()[..7]);
    window.sees_row("Comment, Line 150: Follow me");
}

#[test]
fn a_comment_past_the_limit_is_refused_and_can_be_copied_out() {
    let (product, _feat) = task_with_three_hunks();
    let (mut window, text) = (review(&product), "x".repeat(100_001));
    window.keys(&[Key::C]).send([Event::Paste(text.clone())]).step();
    assert!(window.shows("Not saved: a comment"));
    window.keys(&[Key::Escape]).button("Copy the text");
    assert_eq!(window.clipboard, text);
    window.button("Discard").until(|window| !window.has_row("Comment"));
}
