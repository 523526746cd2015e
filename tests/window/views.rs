use eframe::egui::{Event, Key, Modifiers, PointerButton, Role, ViewportCommand};
use repobs_fixtures::claude::ClaudeLog;

use super::Window;
use crate::support::Product;

#[test]
fn the_attention_queue_is_sorted_followed_and_dismissed() {
    let (product, repo) = Product::with_repo();
    ClaudeLog::new(&product, &repo.path).prompt().title("Zeta").waiting("permission prompt");
    ClaudeLog::new(&product, &repo.path).turn().title("Alpha").live("idle");
    let mut window = Window::open(&product);
    let first_row = |window: &mut Window| window.names(Role::Row).remove(0);
    assert!(first_row(&mut window).starts_with("Awaiting permission, Zeta, repo"));
    assert!(
        first_row(window.click(Role::ColumnHeader, "Item")).starts_with("Finished a turn, Alpha")
    );
    window.keys(&[Key::Escape, Key::Enter, Key::Tab, Key::Delete]).sees("1 needs attention");
    assert!(window.commands.contains(&ViewportCommand::Title("(1) repobs".into())));
    assert_eq!(window.keys(&[Key::Enter]).selected(), "Zeta");
    window.button("Copy resume command");
    assert!(
        window.clipboard.contains("claude --resume ")
            && window.clipboard.contains(repo.path.to_str().unwrap())
    );
    window.click(Role::TreeItem, "Overview").button("Restore 1 dismissed").sees("2 need attention");
}

#[test]
fn only_a_wait_that_starts_while_the_user_is_elsewhere_flashes_the_taskbar() {
    let (product, repo) = Product::with_repo();
    ClaudeLog::new(&product, &repo.path).prompt().waiting("permission prompt");
    let mut window = Window::open(&product);
    let flashes = |window: &Window| {
        window
            .commands
            .iter()
            .filter(|command| matches!(command, ViewportCommand::RequestUserAttention(_)))
            .count()
    };
    window.harness.input_mut().focused = false;
    ClaudeLog::new(&product, &repo.path).turn().waiting("dialog open");
    assert_eq!(flashes(window.sees("2 need attention")), 0);
    (0..3).for_each(|_| _ = ClaudeLog::new(&product, &repo.path).prompt().waiting("input needed"));
    assert_eq!(flashes(window.sees("5 need attention").until(|window| flashes(window) > 0)), 1);
}

#[test]
fn an_idle_window_asks_for_no_frames() {
    let (product, repo) = Product::with_repo();
    let mut window = Window::open(&product);
    let delay = |window: &Window| {
        window
            .harness
            .output()
            .viewport_output
            .values()
            .map(|viewport| viewport.repaint_delay)
            .min()
            .unwrap()
    };
    window.until(|window| delay(window).as_secs() >= 10 && window.shows("Live"));
    let (sender, requests) = crossbeam_channel::unbounded();
    window.harness.ctx.set_request_repaint_callback(move |request| _ = sender.send(request.delay));
    // Long enough for a poll of every source.
    assert!(requests.recv_timeout(std::time::Duration::from_secs(3)).is_err());
    repo.git(&["branch", "news"]);
    assert!(requests.recv_timeout(crate::support::PATIENCE).is_ok());
}

#[test]
fn verdicts_pulse_and_changes_are_shown_and_explained() {
    let (product, repo) = Product::with_repo();
    let [done, open] = ["done", "open"].map(|name| repo.worktree(name));
    done.edit_line(3, "done");
    repo.squash("done").write("b.txt", "main's edit");
    open.commit("b.txt", "open's edit").write("new.txt", "new");
    let mut window = Window::open(&product);
    window
        .click(Role::TreeItem, "repo")
        .sees("2 commits in twelve weeks")
        .sees("Squash done")
        .sees("done, done, clean, Safe to remove");
    window
        .click(Role::TreeItem, "open, local")
        .sees("It would merge into main cleanly (1 commit, 1 file, +1 −1)")
        .sees("Change b.txt");
    window
        .keys(&[Key::ArrowDown])
        .sees("Keep: it has uncommitted changes; its commits are not merged")
        .sees("Untracked, new.txt")
        .sees("b.txt, repo");
    window.click(Role::RadioButton, "Clean up").button("Copy command: done");
    assert!(
        window.clipboard.contains(" worktree remove ")
            && window.clipboard.contains(done.path.to_str().unwrap())
    );
    assert_eq!(window.names(Role::Row).len(), 1);
}

#[test]
fn a_branch_gets_an_alias_and_a_repository_another_base() {
    let (product, repo) = Product::with_repo();
    repo.worktree("x7f3").edit_line(3, "own");
    let mut window = Window::open(&product);
    window
        .click(Role::TreeItem, "x7f3")
        .keys(&[Key::F2])
        .enter("Login work")
        .sees("Login work, local");
    window
        .click(Role::TreeItem, "repo")
        .button("Choose base")
        .enter("x7")
        .sees("x7f3 (your choice)")
        .sees("main, merged");
    window
        .button("Turn on pull requests")
        .sees("sends this repository's name")
        .chord(Modifiers::SHIFT, Key::Tab)
        .keys(&[Key::Enter]);
    window
        .sees("No remote of this repository is on GitHub")
        .button("Turn off pull requests")
        .sees("Turn on pull requests");
}

#[test]
fn a_missing_repository_shows_its_stale_values_and_can_be_located() {
    let (product, repo) = Product::with_repo();
    product.run(&["settings", "--poll-only", "on"]);
    let mut window = Window::open(&product);
    window.sees("Polling only").click(Role::TreeItem, "repo");
    std::fs::rename(&repo.path, product.path("moved")).unwrap();
    window
        .keys(&[Key::F5])
        .sees("What is shown is as of")
        .button("1 source failing")
        .sees("Diagnostics")
        .button("Copy all");
    assert!(window.clipboard.contains("The repository is missing"));
    window
        .button("Close")
        .button("Locate")
        .enter(product.path("moved").to_str().unwrap())
        .until(|window| window.selected() == "moved");
}

#[test]
fn cards_move_by_key_and_by_drag_and_follow_the_search() {
    let (product, repo) = Product::with_repo();
    let log = ClaudeLog::new(&product, &repo.path);
    log.turn().title("Moving").live("idle");
    ClaudeLog::new(&product, &repo.path).aged(60).turn().title("Staying");
    let mut window = Window::open(&product);
    window
        .keys(&[Key::ArrowDown, Key::Enter, Key::ArrowDown])
        .chord(Modifiers::ALT, Key::ArrowRight)
        .sees("Needs review, 1");

    let (from, to) = (
        window.node(Role::ListItem, "Moving").rect().center(),
        window.node(Role::List, "Complete").rect().center(),
    );
    let press = |pos, pressed| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    };
    for event in [
        Event::PointerMoved(from),
        press(from, true),
        Event::PointerMoved(from.lerp(to, 0.5)),
        Event::PointerMoved(to),
        press(to, false),
    ] {
        window.send([event]).step();
    }
    window.sees("Complete, 1");
    let state = product.status();
    assert_eq!(
        (&state.session(&log.id())["annotation"]["review"], state.state(&log.id())),
        (&"complete".into(), "idle_or_turn_finished direct".into())
    );
    assert_eq!(window.ctrl(Key::F).types("stay").settle().names(Role::ListItem).len(), 1);
}

#[test]
fn settings_take_effect_and_a_report_is_saved() {
    let (product, repo) = Product::with_repo();
    ClaudeLog::in_home(product.path("profile"), &repo.path)
        .turn()
        .title("From the profile")
        .live("idle");
    let mut window = Window::open(&product);
    window
        .button("Settings")
        .button("Add a Claude folder")
        .enter(product.path("profile").to_str().unwrap())
        .sees("From the profile");
    window
        .click(Role::CheckBox, "Poll only")
        .sees("Polling only")
        .click(Role::RadioButton, "Eager");
    window
        .until(|_| product.run(&["settings"]).contains("pace eager"))
        .click(Role::CheckBox, "Read Claude");
    window.until(|window| !window.shows("From the profile")).button("Close");
    window.button("Save report").enter(&product.file("report.md")).sees("Saved ");
    assert!(std::fs::read_to_string(product.file("report.md")).unwrap().contains("## repo"));
}

#[test]
fn a_tables_keys_stay_with_their_row_while_others_come_and_go() {
    let (product, repo) = Product::with_repo();
    let ids = ["First", "Second", "Third"]
        .map(|title| ClaudeLog::new(&product, &repo.path).aged(600).turn().title(title).id());
    ids.iter().for_each(|id| _ = product.run(&["annotate", id, "--review", "flagged"]));
    let mut window = Window::open(&product);
    window.keys(&[Key::Enter, Key::Tab, Key::ArrowDown]);
    product.run(&["annotate", &ids[0], "--review", "complete"]);
    window.sees("2 need attention").send([Event::Copy]).ctrl(Key::Num3).sees("1 needs attention");
    assert_eq!(
        (&window.clipboard, &product.status().session(&ids[1])["annotation"]["review"]),
        (&ids[1], &"reviewed".into())
    );
}
