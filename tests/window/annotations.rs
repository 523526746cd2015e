use eframe::egui::{Key, Modifiers, Role, ViewportCommand};
use repobs_fixtures::claude::ClaudeLog;
use serde_json::{Value, json};

use super::Window;
use crate::support::Product;

/// Opens a window with the first of two sessions selected.
fn on_a_session() -> (Product, ClaudeLog, Window) {
    let (product, repo) = Product::with_repo();
    let [log, other] = ["Mine", "Other"]
        .map(|title| (ClaudeLog::new(&product, &repo.path), title))
        .map(|(log, title)| {
            log.turn().title(title).live("idle");
            log
        });
    product.run(&["annotate", &other.id(), "--tag", "payments"]);
    let mut window = Window::open(&product);
    window.unfold("main").click(Role::TreeItem, "Mine");
    (product, log, window)
}

fn stored(product: &Product, log: &ClaudeLog) -> Value {
    product.status().session(&log.id())["annotation"].clone()
}

#[test]
fn typing_goes_on_undisturbed_while_updates_arrive() {
    let (product, log, mut window) = on_a_session();
    window.field("Note").types("ad").keys(&[Key::ArrowLeft]).types("b");
    log.prompt().waiting("input needed");
    product.run(&["annotate", &log.id(), "--tag", "outside"]);
    window.sees("Asked a question").sees("Remove tag outside").types("c");
    std::fs::remove_file(log.live_path()).unwrap();
    window.sees("Mine, Claude, Ended").types("!").settle().until(Window::is_saved);
    assert_eq!(
        (window.selected(), stored(&product, &log)["note"].clone()),
        ("Mine".into(), json!("abc!d"))
    );
}

#[test]
fn a_note_changed_elsewhere_in_mid_edit_is_kept_beside_the_typed_one() {
    let (product, log, mut window) = on_a_session();
    window.field("Note").types("typed here");
    product.run(&["annotate", &log.id(), "--note", "from a script"]);
    window.sees("Kept from another edit:\nfrom a script");
    assert_eq!(window.note(), "typed here");
    window
        .button("Discard…")
        .chord(Modifiers::SHIFT, Key::Tab)
        .keys(&[Key::Enter])
        .until(|window| !window.shows("Kept from"));
}

#[test]
fn changing_the_selection_or_closing_saves_first() {
    let (product, log, mut window) = on_a_session();
    window.field("Note").types("before leaving").click(Role::TreeItem, "Other");
    assert_eq!(window.note(), "");
    window.click(Role::TreeItem, "Mine").field("Note").types(", before closing").request_close();
    window.until(|window| window.commands.contains(&ViewportCommand::Close));
    assert!(window.commands.contains(&ViewportCommand::CancelClose));
    assert_eq!(stored(&product, &log)["note"], "before leaving, before closing");

    window.field("Checklist item").types("never entered");
    drop(window);
    assert_eq!(stored(&product, &log)["checklist"][0]["text"], "never entered");
}

#[test]
fn a_failed_save_keeps_the_text_stops_the_close_and_can_be_retried() {
    let (product, log, mut window) = on_a_session();
    let database = rusqlite::Connection::open(product.data_dir().join("repobs.db")).unwrap();
    database.execute_batch("CREATE TRIGGER full BEFORE INSERT ON annotations BEGIN SELECT RAISE(FAIL, 'disk is full'); END").unwrap();
    window.field("Note").types("precious").sees("Not saved · Retry").sees("disk is full");
    window.click(Role::TreeItem, "Other").button("Copy the text").click(Role::TreeItem, "Mine");
    assert_eq!([window.note(), window.clipboard.clone()], ["precious", "precious"]);
    window.request_close().sees("Some of your notes are not saved").button("Keep open");
    assert!(!window.commands.contains(&ViewportCommand::Close));

    database.execute_batch("DROP TRIGGER full").unwrap();
    window.button("Not saved · Retry").until(Window::is_saved);
    assert_eq!(stored(&product, &log)["note"], "precious");
}

#[test]
fn a_checklist_is_edited_reordered_and_folds_away_when_finished() {
    let (product, log, mut window) = on_a_session();
    window.field("Checklist item").enter("read").enter("run");
    window
        .click(Role::MultilineTextInput, "Checklist item 2")
        .types(" it")
        .chord(Modifiers::ALT, Key::ArrowUp);
    window.until(|window| window.names(Role::CheckBox) == ["run it", "read"]);
    window.click(Role::CheckBox, "run it").click(Role::CheckBox, "read").until(Window::is_saved);
    assert_eq!(window.names(Role::CheckBox).len(), 2, "it folded under the user's hand");
    window.keys(&[Key::Escape]).sees("Show completed (2)");
    assert_eq!(window.names(Role::CheckBox).len(), 0);
    assert!(
        stored(&product, &log)["checklist"]
            .as_array()
            .unwrap()
            .iter()
            .all(|item| item["completed_at"].is_string())
    );
    window
        .button("Show completed")
        .button("Move or delete read")
        .click(Role::MenuItem, "Delete item");
    window.until(|window| window.names(Role::CheckBox) == ["run it"]);
}

#[test]
fn review_alias_and_tags_by_keyboard_and_deletion_only_after_asking() {
    let (product, log, mut window) = on_a_session();
    window
        .ctrl(Key::Num5)
        .keys(&[Key::F2])
        .types("My ")
        .until(Window::is_saved)
        .types("name")
        .sees("My name, Claude, Finished, Flagged");
    window
        .field("Tag")
        .enter("own")
        .types("PAY")
        .button("Add tag payments")
        .sees("Remove tag payments");
    assert_eq!(stored(&product, &log)["tags"], json!(["own", "payments"]));

    std::fs::remove_file(&log.path).and_then(|()| std::fs::remove_file(log.live_path())).unwrap();
    window
        .sees("Its log is gone")
        .keys(&[Key::Escape])
        .chord(Modifiers::SHIFT, Key::F10)
        .keys(&[Key::End, Key::Enter])
        .sees("Delete your notes on");
    assert_eq!(stored(&product, &log)["alias"], "My name");
    window.chord(Modifiers::SHIFT, Key::Tab).keys(&[Key::Enter]).sees("No longer there");
}

#[test]
fn notes_travel_through_export_and_import_in_settings() {
    let (product, log, mut window) = on_a_session();
    let file = product.file("notes.json");
    window
        .field("Note")
        .types("exported")
        .until(Window::is_saved)
        .settings("Your data")
        .button("Export notes")
        .enter(&file)
        .sees("Exported 2 sessions");
    window.button("Export notes").enter(&file).sees("That file exists").keys(&[Key::Escape]);
    product.run(&["annotate", &log.id(), "--note", ""]);
    window
        .until(|window| window.note().is_empty())
        .button("Import notes")
        .enter(&file)
        .until(|window| window.note() == "exported");
}

#[test]
fn a_pause_in_typing_does_not_let_another_writer_take_the_field() {
    let (product, log, mut window) = on_a_session();
    window.field("Note").types("one").until(Window::is_saved);
    product.run(&["annotate", &log.id(), "--note", "from a script"]);
    window.sees("Kept from another edit:\nfrom a script").types(" two").settle();
    window.harness.set_size([900.0, 600.0].into());
    window.settle().types(" three").until(Window::is_saved);
    assert_eq!(stored(&product, &log)["note"], "one two three");
}

#[test]
fn a_refused_tag_stays_in_its_field_and_enter_adds_only_its_own() {
    let (product, log, mut window) = on_a_session();
    window.field("Tag").enter(&"x".repeat(101)).sees("Not added: a tag is limited to 100");
    window.field("Checklist item").enter("item").until(Window::is_saved);
    assert_eq!(window.node(Role::TextInput, "New tag").value().unwrap().len(), 101);
    assert_eq!(
        (stored(&product, &log)["tags"].clone(), window.names(Role::CheckBox).len()),
        (json!([]), 1)
    );
}

#[test]
fn a_later_choice_replaces_a_failed_one_and_text_that_cannot_be_saved_is_left_in_a_file() {
    let (product, log, mut window) = on_a_session();
    let database = rusqlite::Connection::open(product.data_dir().join("repobs.db")).unwrap();
    let refuse =
        "WHEN NEW.review = 'flagged' OR NEW.note <> '' BEGIN SELECT RAISE(FAIL, 'no'); END";
    database
        .execute_batch(&format!("CREATE TRIGGER refuse BEFORE INSERT ON annotations {refuse}"))
        .unwrap();
    window
        .ctrl(Key::Num5)
        .sees("Not saved: a change on “Mine”")
        .ctrl(Key::Num4)
        .until(Window::is_saved);
    window.field("Note").types("last words");
    drop(window);
    assert_eq!(stored(&product, &log)["review"], "complete");
    let mut files = product
        .data_dir()
        .read_dir()
        .unwrap()
        .map(|file| std::fs::read(file.unwrap().path()).unwrap_or_default());
    assert!(files.any(|content| content == b"last words"));
}
