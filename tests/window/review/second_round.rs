use eframe::egui::{Key, Modifiers, Role};

use super::{Window, review, stored};
use crate::changes::second_round::{GUARD, code};
use crate::evidence::task;

#[test]
fn a_task_goes_through_two_rounds_by_keyboard() {
    let (product, _, feat, log) = task();
    let log = log.aged(0);
    log.prompt().write_file("steps.py", &code(GUARD)).finish().title("Work").live("idle");
    let mut window = Window::open_giving_room(&product);
    window.sees("Ready to review").keys(&[Key::F8]).is_at("Added line 1: def step_0");
    let code_area = window.node(Role::List, "Diff").rect().area();
    assert!(code_area >= 1280.0 * 720.0 / 2.0, "{code_area}");

    window.keys(&[Key::ArrowDown, Key::C]).types("Check more").keys(&[Key::Escape]);
    window.until(|_| stored(&product, &feat)["comments"][0]["text"] == "Check more");
    window.keys(&[Key::V]).until(|_| stored(&product, &feat)["files"][0]["seen"] == "seen");
    assert!(window.has_row("Added line 2"), "a hunk with an open comment was folded");
    window.keys(&[Key::Y]).until(|window| window.clipboard.contains("check_0(order)"));
    window.chord(Modifiers::ALT, Key::ArrowLeft).sees("Changes requested").needs(0);

    log.prompt().write_file("steps.py", &code("").replace("check_0", "verify_0")).finish();
    window.needs(1).keys(&[Key::F8]).sees("Showing: Since I looked");
    window
        .sees_row("Deleted line 11:     require_owner")
        .sees_row("Comment, Outdated · was line 2 · changed since");
    window.keys(&[Key::V, Key::N]).is_at("Deleted line 11");
    assert_eq!(stored(&product, &feat)["files"][0]["seen"], "changed");
    window
        .chord(Modifiers::ALT, Key::ArrowLeft)
        .chord(Modifiers::ALT, Key::ArrowRight)
        .is_at("Deleted line 11");
    window.keys(&[Key::Space]).until(|_| stored(&product, &feat)["files"][0]["seen"] == "seen");

    window.ctrl(Key::PageDown).sees("Then:     check_0(order)").sees("Now:     verify_0(order)");
    window.keys(&[Key::R]).sees("steps.py:2, resolved").ctrl(Key::PageUp);
    feat.commit_all("Add the steps", 0);
    window
        .sees("Commits 1")
        .keys(&[Key::A])
        .chord(Modifiers::ALT, Key::ArrowLeft)
        .sees("Ready to merge");
}

#[test]
fn the_whole_change_never_lets_one_key_accept_a_removed_line_that_it_does_not_show() {
    let (product, _, feat, _) = task();
    feat.write("steps.py", &code(GUARD));
    let mut window = review(&product);
    window.keys(&[Key::V]).sees("1 of 1 file seen");
    window.until(|_| stored(&product, &feat)["files"][0]["seen"] == "seen").settle();
    // No log and no commit has the seen version, so it comes from the window's memory.
    feat.write("steps.py", &code(""));
    window
        .sees("1 line removed since you looked, at line 11")
        .keys(&[Key::Space])
        .sees_row("Deleted line 11");
    assert_eq!(stored(&product, &feat)["files"][0]["seen"], "changed");

    window
        .keys(&[Key::N, Key::C])
        .types("Bring it back")
        .keys(&[Key::Escape])
        .sees_row("Comment, Deleted line 11");
    window.until(|_| stored(&product, &feat)["comments"][0]["side"] == "old");
}
