use eframe::egui::{Event, Key, Modifiers, PointerButton, Role};
use repobs_fixtures::claude::ClaudeLog;

use super::Window;
use crate::support::Product;

fn is_at_rest(window: &Window) -> bool {
    let mut viewports = window.harness.output().viewport_output.values();
    viewports.all(|viewport| viewport.repaint_delay.as_secs() >= 10)
}

#[test]
fn an_idle_window_asks_for_no_frames() {
    let (product, repo) = Product::with_repo();
    let mut window = Window::open(&product);
    window.sees("Live").until(is_at_rest);
    let (sender, requests) = crossbeam_channel::unbounded();
    window.harness.ctx.set_request_repaint_callback(move |request| _ = sender.send(request.delay));
    // Long enough for a poll of every source.
    assert!(requests.recv_timeout(std::time::Duration::from_secs(3)).is_err());
    repo.git(&["branch", "news"]);
    assert!(requests.recv_timeout(crate::support::TIMEOUT).is_ok());
}

#[test]
fn only_a_change_that_shows_asks_for_a_frame() {
    let (product, repo) = Product::with_repo();
    let log = ClaudeLog::new(&product, &repo.path);
    log.prompt().tool("Bash", serde_json::json!({})).title("Busy").live("busy");
    let mut window = Window::open(&product);
    window.sees("Running, 1").until(is_at_rest);
    let (sender, requests) = crossbeam_channel::unbounded();
    window.harness.ctx.set_request_repaint_callback(move |request| _ = sender.send(request.delay));
    log.tool("Bash", serde_json::json!({}));
    assert!(requests.recv_timeout(std::time::Duration::from_secs(2)).is_err());
    log.waiting("permission prompt");
    assert!(requests.recv_timeout(crate::support::TIMEOUT).is_ok());
}

#[test]
fn verdicts_and_history_are_shown_and_explained() {
    let (product, repo) = Product::with_repo();
    let [done, open] = ["done", "open"].map(|name| repo.worktree(name));
    done.edit_line(3, "done");
    repo.squash("done").write("b.txt", "main's edit");
    open.commit("b.txt", "open's edit").write("new.txt", "new");
    let mut window = Window::open(&product);
    window.click(Role::TreeItem, "repo").click(Role::Tab, "History");
    window.sees("Squash done");
    window.click(Role::Tab, "Branches").sees("done, clean, Safe to delete");
    window.click(Role::TreeItem, "open").click(Role::Tab, "Commits").sees("Change b.txt");
    window
        .click(Role::Tab, "Evidence")
        .sees("It would merge into main cleanly (1 commit, 1 file, +1 −1)")
        .sees("Keep: it has uncommitted changes; its commits are not merged")
        .sees("Untracked, new.txt")
        .sees("b.txt, main, Conflicts");
    window.click(Role::TreeItem, "done").click(Role::Tab, "Evidence").button("Copy remove command");
    window.until(|window| window.clipboard.contains(" worktree remove "));
    assert!(window.clipboard.contains(done.path.to_str().unwrap()));
}

#[test]
fn a_branch_gets_an_alias_and_a_repository_another_base() {
    let (product, repo) = Product::with_repo();
    repo.worktree("x7f3").edit_line(3, "own");
    repo.git(&["branch", "old-x7f3"]);
    let mut window = Window::open(&product);
    window.click(Role::TreeItem, "x7f3").keys(&[Key::Escape, Key::F2]).enter("Login work");
    window.until(|window| window.selected() == "Login work");
    window.click(Role::TreeItem, "repo").run("choose base").enter("x7f3");
    window.button("Details").sees("x7f3 (your choice)").sees("main, merged");
    window
        .run("turn on pull")
        .sees("sends this repository's name")
        .chord(Modifiers::SHIFT, Key::Tab)
        .keys(&[Key::Enter]);
    window
        .sees("No remote of this repository is on GitHub")
        .run("turn off pull")
        .until(|window| !window.shows("No remote of this repository"));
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
    let [moving, _] = ["Moving", "Staying"].map(|name| repo.worktree(name));
    ClaudeLog::new(&product, &moving.write("new.txt", "new\n").path).turn().live("idle");
    ClaudeLog::new(&product, &repo.path).aged(600).turn().title("Old history");
    let mut window = Window::open(&product);
    window.click(Role::TreeItem, "Board").sees("Moving, repo, Finished, +1");
    assert_eq!(window.names(Role::ListItem).len(), 2);
    window.keys(&[Key::Enter, Key::ArrowDown]).chord(Modifiers::ALT, Key::ArrowRight);
    window.sees("Needs review, 1").chord(Modifiers::ALT, Key::ArrowLeft).sees("Needs review, 0");
    assert_eq!(window.selected(), "Board", "on a card, Alt+Left is not Back");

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
    assert_eq!(product.status().worktree(&moving.path)["annotation"]["review"], "complete");
    window.ctrl(Key::F).types("stay").click(Role::MenuItem, "Show only");
    assert_eq!(window.names(Role::ListItem).len(), 1);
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
        .settings("Agents")
        .button("Add a Claude folder")
        .enter(product.path("profile").to_str().unwrap())
        .sees("From the profile");
    window
        .click(Role::Tab, "General")
        .click(Role::CheckBox, "Poll only")
        .sees("Polling only")
        .click(Role::RadioButton, "Eager");
    window
        .until(|_| product.run(&["settings"]).contains("pace eager"))
        .click(Role::Tab, "Agents")
        .click(Role::CheckBox, "Read Claude");
    window.until(|window| !window.shows("From the profile")).button("Close");
    window.run("save report").enter(&product.file("report.md")).sees("Saved ");
    assert!(std::fs::read_to_string(product.file("report.md")).unwrap().contains("## repo"));
}

#[test]
fn a_table_is_sorted_and_its_keys_stay_with_their_row_while_others_come_and_go() {
    let (product, repo) = Product::with_repo();
    ["first", "second", "third"].iter().for_each(|name| _ = repo.git(&["branch", name]));
    let mut window = Window::open(&product);
    window.click(Role::TreeItem, "Other branches").keys(&[Key::F6, Key::Tab, Key::ArrowDown]);
    repo.git(&["branch", "-D", "first"]);
    window.sees("Other branches, 2").send([Event::Copy]);
    assert_eq!(window.clipboard, "refs/heads/second");
    window.click(Role::ColumnHeader, "Branch").click(Role::ColumnHeader, "Branch");
    assert!(window.names(Role::Row)[0].starts_with("third"));
}
