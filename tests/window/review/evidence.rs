use eframe::egui::{Event, Key, Role, vec2};
use repobs_fixtures::PRIVATE;

use super::{Window, review, stored};
use crate::evidence::{FAILED, TEST, task};

#[test]
fn one_key_narrows_to_the_last_turn_and_a_mark_there_covers_only_its_lines() {
    let (product, _, feat, log) = task();
    let first = "written_in_the_first_turn()\n";
    log.prompt().write_file("one.py", first).write_file("two.py", first).finish().title("Work");
    let log = log.aged(20);
    log.prompt().write_file("one.py", &format!("{first}written_in_the_second_turn()\n")).finish();
    feat.write("typed.py", "typed_by_hand()\n");
    let mut window = review(&product);
    for (row, author) in [
        ("Added line 2: written", "Turn 2 of “Work”"),
        ("Added line 1: typed", "No log explains this"),
    ] {
        let gutter = window.sees_row(row).place_of(row).left_center() + vec2(20.0, 0.0);
        window.send([Event::PointerMoved(gutter)]).sees(author);
    }

    window.keys(&[Key::L]).until(|window| window.files().len() == 1);
    window.is_at("Added line 2: written_in_the_second_turn");
    assert!(!window.shows(PRIVATE));
    window.keys(&[Key::Space]).until(|_| stored(&product, &feat)["files"][0]["unseen_lines"] == 1);
    product.run(&["settings", "--excerpts", "on"]);
    window.sees(PRIVATE).narrow_to("What no log explains");
    window.until(|window| {
        window.files() == ["typed.py, unseen, +1 −0, added"] && !window.shows(PRIVATE)
    });

    window.click(Role::Tab, "Sessions").click(Role::ListItem, "Show this turn's changes");
    window.sees("Showing: Turn 2 of “Work”");
}

#[test]
fn a_flag_links_to_its_line_and_one_key_goes_to_the_next() {
    let (product, _, feat, _) = task();
    feat.write("test_a.py", "import pytest\n@pytest.mark.skip\ndef test_a():\n    pass\n");
    feat.write("z.c", &format!("int a;\n\n{} HEAD\n", "<".repeat(7)));
    let mut window = review(&product);
    window
        .sees("No test run seen")
        .click(Role::Link, "1 conflict marker")
        .is_at("Added line 3: <<<");
    window
        .keys(&[Key::G])
        .is_at("Added line 2: @pytest")
        .keys(&[Key::G])
        .is_at("Added line 3: <<<");

    window
        .click(Role::TreeItem, "repo")
        .run("Choose flags")
        .click(Role::MenuItem, "Conflict markers");
    window.until(|_| stored(&product, &feat)["flags"].as_array().unwrap().len() == 1);
}

#[test]
fn failed_tests_lead_the_page_and_keep_a_task_from_ready_to_merge_until_dismissed() {
    let (product, _, feat, log) = task();
    log.prompt().write_file("app.py", "x = 1\n");
    log.aged(20).command(TEST, 0, FAILED).finish();
    feat.commit_all("Add the app\n\nIt has one variable.", 0);
    let path = feat.path.to_str().unwrap();
    product.run(&["seen", path]);
    product.run(&["annotate", path, "--review", "reviewed"]);

    let mut window = Window::open(&product);
    window.sees("Needs a decision").sees("Tests failed: 2 of 41").click(Role::TreeItem, "feat");
    window
        .click(Role::Link, "Tests failed: 2 of 41, pytest, 20m ago")
        .sees("Tests failed: 2 of 41, pytest, Nothing");
    window.ctrl(Key::T);
    assert!(
        window.clipboard.contains("failed (pytest, with 2 failing tests)"),
        "{}",
        window.clipboard
    );
    window.click(Role::Tab, "Commits").sees("It has one variable.");
    window.button("Dismiss").click(Role::TreeItem, "Inbox").sees("Ready to merge");
}
