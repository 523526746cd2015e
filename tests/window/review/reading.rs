//! What the diff shows, and the ways to view, search and copy it.

use eframe::egui::{
    Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, PointerButton, Role, Shape,
    TouchPhase, vec2,
};
use repobs_fixtures::claude::ClaudeLog;

use super::{numbered, press, review, task, task_with_three_hunks};
use crate::window::driver::Window;

#[test]
fn it_lists_the_files_and_narrows_to_the_uncommitted_the_unseen_or_a_commit() {
    let (product, feat) = task_with_three_hunks();
    let mut window = review(&product);
    assert_eq!(window.files(), ["long.txt, unseen, +2 −2", "new.txt, unseen, +3 −0, added"]);
    window.sees("0 of 2 files seen").sees_row("Deleted line 50: row 50").is_at("Deleted line 50");

    let only = |name: &'static str| {
        move |it: &Window| it.files().len() == 1 && it.files()[0].starts_with(name)
    };
    window.narrow_to("Uncommitted").until(only("new.txt"));
    window
        .narrow_to(&feat.head()[..7])
        .until(only("long.txt"))
        .shift(Key::V)
        .sees("1 of 1 file seen");
    window.narrow_to("Since I looked").until(only("new.txt"));
    window.narrow_to("All changes").sees("1 of 2 files seen");
}

#[test]
fn it_opens_on_the_first_line_also_when_the_answer_beats_the_first_frame() {
    let (product, feat) = task();
    feat.write("new.txt", &numbered(100, &[]));
    let mut window = Window::open(&product);
    let row = window.node(Role::TreeItem, "feat").rect().center();
    let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
    window.send([Event::PointerMoved(row)]);
    window.send([true, false].map(|pressed| Event::PointerButton {
        pos: row,
        button,
        pressed,
        modifiers,
    }));
    std::thread::sleep(std::time::Duration::from_millis(500));
    window.sees_row("Added line 1:");
    let heading = window.node(Role::Heading, "new.txt").rect();
    assert_eq!(window.place_of("Added line 1:").top(), heading.bottom());
}

#[test]
fn keys_go_by_hunk_and_by_file_and_the_list_follows() {
    let (product, _feat) = task_with_three_hunks();
    let mut window = review(&product);
    window
        .keys(&[Key::J])
        .is_at("Deleted line 150")
        .keys(&[Key::ArrowDown])
        .is_at("Added line 150");
    window
        .keys(&[Key::J])
        .is_at("Added line 1: one")
        .keys(&[Key::K, Key::K])
        .is_at("Deleted line 50");
    window.shift(Key::J).is_at("new.txt").keys(&[Key::End]).is_at("Added line 3: three");
    window.click(Role::ListBoxOption, "long.txt").is_at("long.txt");
}

#[test]
fn side_by_side_pairs_the_lines_and_is_remembered() {
    let (product, _feat) = task_with_three_hunks();
    let pair = "Deleted line 50: row 50 | Added line 50: first edit";
    let mut window = review(&product);
    window.keys(&[Key::S]).is_at(pair);
    assert_eq!(window.copies(), "first edit");
    assert_eq!(window.shift(Key::ArrowLeft).copies(), "row 50");
    drop(window);
    review(&product).sees_row(pair).click(Role::RadioButton, "Unified").is_at("Added line 50");
}

#[test]
fn side_by_side_a_line_faces_the_one_that_it_became() {
    let (product, feat) = task();
    feat.write("long.txt", &numbered(200, &[(50, "a new remark\nrow 50;")]));
    review(&product).keys(&[Key::S]).sees_row("Deleted line 50: row 50 | Added line 51: row 50;");
}

#[test]
fn a_commit_opens_from_its_tab() {
    let (product, feat) = task_with_three_hunks();
    let mut window = review(&product);
    window.click(Role::Tab, "Commits").click(Role::Row, &feat.head()[..7]).is_at("Deleted line 50");
    window.sees("Showing: Commit").sees("0 of 1 file seen");
}

#[test]
fn a_task_shows_its_repository_and_the_bodies_of_its_commits() {
    let (product, feat) = task();
    feat.write("new.txt", "one\n").commit_all("Subject\n\nWhy it was done.", 0);
    let mut window = review(&product);
    assert!(window.paints("→ main · repo"), "{:?}", window.painted());
    window.click(Role::Tab, "Commits").until(|window| window.paints("Why it was done."));
}

#[test]
fn the_file_list_follows_to_a_late_first_unseen_file() {
    let (product, feat) = task();
    (0..50).for_each(|number| _ = feat.write(&format!("f{number:02}.txt"), &format!("{number}\n")));
    product.run(&["seen", feat.path.to_str().unwrap()]);
    feat.write("f50.txt", "the last\n");
    let mut window = review(&product);
    let lists = |window: &Window, name| window.files().iter().any(|row| row.starts_with(name));
    window.narrow_to("All changes").sees("50 of 51 files seen").is_at("Added line 1: the last");
    window.until(|window| lists(window, "f50.txt") && !lists(window, "f00.txt"));
}

#[test]
fn back_returns_to_the_line_that_was_left() {
    let (product, _feat) = task_with_three_hunks();
    let mut window = review(&product);
    window.keys(&[Key::J, Key::J]).is_at("Added line 1: one").run("Go to the inbox");
    window.chord(Modifiers::ALT, Key::ArrowLeft).is_at("Added line 1: one");
}

#[test]
fn the_hints_name_only_keys_that_work_where_the_focus_is() {
    let (product, _feat) = task_with_three_hunks();
    let mut window = Window::open(&product);
    window.click(Role::TreeItem, "Board").keys(&[Key::End, Key::Home]).types("feat");
    assert!(!window.sees("Start reviewing (Enter)").shows("(Space)"));
    window.keys(&[Key::Enter]).sees("(Space)").keys(&[Key::J]).is_at("Deleted line 150");
}

#[test]
fn more_context_comes_on_request_without_moving_the_line() {
    let (product, _feat) = task_with_three_hunks();
    let mut window = review(&product);
    assert!(window.has_row("Line 47") && !window.has_row("Line 46") && !window.has_row("Line 54"));
    let before = window.place_of("Deleted line 50");
    window.keys(&[Key::X]).sees_row("Line 46: row 46").sees_row("Line 54: row 54");
    assert_eq!(window.place_of("Deleted line 50"), before);
    window.shift(Key::X).keys(&[Key::Home]).sees_row("Line 1: row 1");
    window.shift(Key::X).button("Show the last hidden lines").sees_row("Line 27: row 27");
    assert!(!window.has_row("Line 26"));
}

#[test]
fn whitespace_can_be_ignored_but_is_then_not_marked() {
    let (product, feat) = task();
    feat.write("long.txt", &numbered(200, &[(10, "    row 10"), (100, "edited")]));
    let mut window = review(&product);
    window.sees_row("Added line 10:").keys(&[Key::I]).until(|it| !it.has_row("Added line 10:"));
    window.keys(&[Key::N]).is_at("Deleted line 100").keys(&[Key::Space]);
    window.sees("Only changes of whitespace are left unseen").sees("leaves out 2 unseen lines");
    window.button("Show whitespace changes").sees_row("Hunk 1 of 2, unseen");
}

#[test]
fn a_long_line_wraps_or_scrolls_sideways() {
    let (product, feat) = task();
    feat.write("wide.txt", &format!("{}finish\n", "word ".repeat(60)));
    let mut window = review(&product);
    let shows_end = |window: &Window| window.paints("finish");
    assert!(window.place_of("Added line 1").height() > 50.0 && shows_end(&window));
    window.keys(&[Key::W]);
    assert!(window.place_of("Added line 1").height() < 20.0 && !shows_end(&window));
    for _ in 0..40 {
        window.send(press(Modifiers::NONE, Key::ArrowRight));
    }
    assert!(shows_end(window.settle()));
}

#[test]
fn syntax_is_coloured_and_changed_words_are_marked() {
    let (product, repo) = crate::support::Product::with_repo();
    repo.commit("Run.ps1", "if ($ready) { return 'before' }\n");
    repo.worktree("feat").write("Run.ps1", "if ($ready) { return 'after' }\n");
    let mut window = review(&product);
    window.until(|window| {
        let pieces = window.painted();
        let ink = |word: &str| pieces.iter().find(|(text, _)| text == word).map(|(_, ink)| *ink);
        ink("return").zip(ink("'after'")).is_some_and(|(keyword, text)| keyword != text)
    });
    let row = window.place_of("Added line 1");
    let fills = window.harness.output().shapes.iter().filter_map(|clipped| match &clipped.shape {
        Shape::Rect(fill) if row.contains_rect(fill.rect) => Some(fill.rect),
        _ => None,
    });
    let in_code = fills.filter(|fill| fill.left() > row.left() + 100.0);
    let widths: Vec<_> = in_code.map(|fill| (fill.width() / CELL).round() as usize).collect();
    assert_eq!(widths, ["after".len()]);
}

const CELL: f32 = 7.2;
/// The width, in characters, of the gutter before the code in a unified diff of a file with fewer
/// than 1,000 lines.
const GUTTER: f32 = 11.0;

#[test]
fn find_goes_through_every_file_and_unfolds_what_it_needs() {
    let (product, feat) = task_with_three_hunks();
    feat.write("yarn.lock", "an Edit of the lock\n");
    let mut window = review(&product);
    let says =
        |count: &'static str| move |it: &Window| it.names(Role::Status).contains(&count.into());
    window
        .ctrl(Key::F)
        .types("edit")
        .until(says("1 of 3"))
        .keys(&[Key::Enter])
        .until(says("2 of 3"));
    window
        .keys(&[Key::Enter])
        .sees_row("Added line 1: an Edit")
        .keys(&[Key::Enter])
        .until(says("1 of 3"));
    window.ctrl(Key::F).types("Edit").until(says("1 of 1")).types("ion").until(says("No matches"));
    window.keys(&[Key::Escape]).is_at("Added line 1: an Edit");
    assert!(!window.shows("Text to find"));
}

#[test]
fn code_is_selected_by_pointer_or_keys_and_copied_bare() {
    let (product, feat) = task();
    feat.write("new.txt", "alpha beta\n\tgamma δέλτα\nomega\n");
    let mut window = review(&product);
    let [first, second] =
        ["Added line 1", "Added line 2"].map(|row| window.place_of(row).left_center());
    let cells = |count: f32| vec2((GUTTER + count) * CELL, 0.0);
    assert_eq!(window.drag(first + cells(6.0), second + cells(13.0)).copies(), "beta\n\tgamma δέλ");
    window.keys(&[Key::Escape]).shift(Key::ArrowDown);
    assert_eq!(window.copies(), "\tgamma δέλτα\nomega");
    assert_eq!(window.keys(&[Key::P]).clipboard, "new.txt:2-3");
    assert_eq!(window.ctrl(Key::A).copies(), "alpha beta\n\tgamma δέλτα\nomega");
}

#[test]
fn the_wheel_scrolls_and_takes_the_cursor_along() {
    let (product, feat) = task();
    feat.write("new.txt", &numbered(300, &[]));
    let mut window = review(&product);
    let (over, delta) = (window.place_of("Added line 5").center(), vec2(0.0, -100_000.0));
    let source = MouseWheelSource::Wheel;
    let (unit, phase, modifiers) = (MouseWheelUnit::Point, TouchPhase::Move, Modifiers::NONE);
    window.send([Event::PointerMoved(over)]).send([Event::MouseWheel {
        unit,
        delta,
        phase,
        source,
        modifiers,
    }]);
    window.sees_row("Added line 300").is_at("Added line 2");
    assert!(window.names(Role::Heading).iter().any(|name| name.starts_with("new.txt")));
}

#[test]
fn the_scroll_bar_reaches_both_ends() {
    let (product, feat) = task();
    feat.write("one.txt", &numbered(500, &[(1, "the start")]));
    feat.write("two.txt", &numbered(500, &[(500, "the end")]));
    let mut window = review(&product);
    let bar = window.node(Role::ScrollBar, "Scroll the diff").rect().shrink(1.0);
    window.drag(bar.center_top(), bar.center_bottom()).sees_row("Added line 500: the end");
    window.drag(bar.center_bottom(), bar.center_top()).sees_row("Added line 1: the start");
}

#[test]
fn generated_files_start_folded_and_others_say_why_they_have_no_lines() {
    let (product, feat) = task();
    feat.write(".gitattributes", "*.gen linguist-generated\n").write("api.gen", "made\n");
    feat.write("Cargo.lock", "locked\n").write("image.bin", "\0\x01").write("empty.txt", "");
    let mut window = review(&product);
    window
        .sees("Cargo.lock, unseen, +1 −0, added, folded")
        .sees("api.gen, unseen, +1 −0, added, folded");
    window.sees("It is empty.").sees("It is a binary file: 2 bytes now.");
    assert!(!window.shows("locked"));
    window.click(Role::Heading, "Cargo.lock").sees_row("Added line 1: locked");
}

#[test]
fn nothing_in_a_line_or_at_its_end_can_hide() {
    let (product, feat) = task();
    feat.write("b.txt", "b\r\n").write("trick.js", "ok\u{202e} = a\u{200b}b\x1b\rc");
    let mut window = review(&product);
    window.sees_row("Added line 1: b‹CRLF›");
    window.sees_row("Added line 1: ok‹U+202E› = a‹U+200B›b‹ESC›‹CR›c‹no EOL›");
    let pieces = window.painted();
    assert!(pieces.iter().any(|(text, _)| text == "U+202E"));
    assert!(pieces.iter().all(|(text, _)| !text.contains(['\u{202e}', '\u{200b}', '\x1b'])));
}

#[test]
fn a_file_names_the_session_that_edited_it_and_opens_in_the_editor_at_the_line() {
    let (product, feat) = task_with_three_hunks();
    ClaudeLog::new(&product, &feat.path).prompt().edit("long.txt").finish().title("Edit the rows");
    let mut window = review(&product);
    window.sees("edited by “Edit the rows”").keys(&[Key::J, Key::E]);
    let opened = window.desktop.take().into_iter().find_map(|request| match request {
        repobs::desktop::Request::OpenInEditor { file, line, .. } => file.zip(line),
        _ => None,
    });
    assert_eq!(opened, Some(("long.txt".into(), 150)));
}

#[test]
fn a_branch_without_a_worktree_can_be_read() {
    let (product, repo) = crate::support::Product::with_repo();
    repo.git(&["switch", "-c", "parked"]);
    repo.commit("parked.txt", "set aside\n").git(&["switch", "main"]);
    let mut window = Window::open(&product);
    window.ctrl(Key::K).types("parked").sees("parked").keys(&[Key::Enter]);
    window.sees_row("Added line 1: set aside").keys(&[Key::Space]).sees("1 of 1 file seen");
}

#[test]
fn two_tasks_show_their_colliding_hunks_and_no_others() {
    let (product, feat) = task();
    feat.worktree("rival").commit("long.txt", &numbered(200, &[(50, "their way"), (90, "theirs")]));
    feat.write("long.txt", &numbered(200, &[(50, "our way"), (150, "ours alone")]));
    let mut window = review(&product);
    window
        .button("Conflicts")
        .click(Role::MenuItem, "Conflicts with rival")
        .sees("feat against rival");
    window.sees_row("This task's line 50: our way").sees_row("The other task's line 50: their way");
    assert!(window.has_row("Hunk 1 of 1") && !window.shows("Seen: "));
    window.keys(&[Key::C]).sees("Comments go on a task's own changes");
}

#[test]
fn the_page_says_what_the_task_is_compared_with_and_offers_another_branch() {
    let (product, repo) = crate::support::Product::with_repo();
    let api = repo.worktree("api");
    api.commit("api.txt", "1\n").worktree("feat").commit("feat.txt", "1\n");
    let mut window = review(&product);
    window.sees("Showing: All changes since api").narrow_to("Compare with…");
    window.enter("main").sees("Showing: All changes since main");
    window.until(|window| window.files().len() == 2);
}
