//! The Sessions tab, and the settings for excerpts, the Codex hook and usage.

use std::io::Write;
use std::process::Stdio;

use eframe::egui::{Event, Key, Modifiers, PointerButton, Role, pos2};
use repobs::desktop::Request;
use repobs_fixtures::PRIVATE;
use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;
use serde_json::{Value, json};

use super::Window;
use crate::support::Product;

fn open_on(product: &Product, session: &str) -> Window {
    let mut window = Window::open(product);
    window.session(session).until(|window| window.shows(" turn"));
    window
}

/// The names of the list items in view that contain `holding`: the timeline's lanes, and then the
/// turns.
fn items(window: &Window, holding: &str) -> Vec<String> {
    let mut names = window.names(Role::ListItem);
    names.retain(|name| name.contains(holding));
    names
}

#[test]
fn a_running_session_shows_its_present_and_its_turns_as_they_happen() {
    let (product, repo) = Product::with_repo();
    let mut log = ClaudeLog::new(&product, &repo.path).aged(30);
    log.title("Retry").prompt().edit("src/pay.rs");
    log.minutes_ago = 26;
    log.tool("Bash", json!({})).finish();
    log.minutes_ago = 3;
    log.prompt().plan(&["completed", "pending", "pending"]).tool_call("Bash");
    log.live_with(json!({"status": "busy", "tmux": "work:@2.%5"}));
    let mut window = open_on(&product, "Retry");
    window
        .sees("Retry, Running, 2 turns")
        .sees("Finished, 1 command, 1 edit, 4m")
        .sees("src/pay.rs");
    window
        .sees("Now: Running a command for 3m")
        .sees("Plan: 1 of 3 steps")
        .sees("Context: 25.3k tokens");
    window.sees(&format!("Process: {} · tmux work:@2.%5", std::process::id()));

    log.tool_result(10).edit("src/late.rs").api_error("rate_limit").live("idle");
    window
        .sees("src/late.rs")
        .until(|window| items(window, "Rate or usage limit reached").len() == 1);
    assert!(!window.shows("In progress") && !window.shows("Running a command"));
}

#[test]
fn the_sessions_of_one_process_share_a_lane_and_a_list() {
    let (product, repo) = Product::with_repo();
    let mut first = ClaudeLog::new(&product, &repo.path).aged(20);
    first.title("Before").prompt().edit("before.rs").finish().live("idle");
    let mut window = open_on(&product, "Before");
    first.minutes_ago = 5;
    let second = first.cleared();
    second.title("After").prompt().edit("after.rs").finish().live("idle");
    window.sees("2 sessions of one process, 2 turns").sees("2 turns · 2 files edited");
    assert_eq!(items(&window, ".rs"), ["after.rs", "before.rs"]);
    window.click(Role::ListItem, "After, continued");
    assert_eq!(window.selected(), "After");
}

#[test]
fn lanes_turns_and_files_are_reached_by_keys() {
    let (product, repo) = Product::with_repo();
    for number in 1..=7 {
        let log = ClaudeLog::new(&product, &repo.path).aged(number * 60);
        log.title(&format!("Old {number}")).prompt();
        for file in 0..6 {
            log.edit(&format!("{number}/{file}.rs"));
        }
        log.finish();
    }
    ClaudeLog::new(&product, &repo.path).title("Live").turn().live("idle");
    let mut window = open_on(&product, "Live");
    assert_eq!(items(&window, "Old ").len(), 5);
    window.button("Show 2 earlier sessions").sees("Old 7, Ended (inferred), 1 turn");

    window.click(Role::ListItem, "Live").keys(&[Key::ArrowDown, Key::ArrowDown]).sees("2/0.rs");
    assert_eq!(
        (window.selected(), window.focused()),
        ("Old 2".into(), "Sessions over time".into())
    );
    window.keys(&[Key::Tab, Key::Tab]);
    assert_eq!(window.focused(), "Turns");
    window.sees("Show 2 more files").keys(&[Key::End, Key::Enter, Key::End]).sees("2/5.rs");
    window.send([Event::Copy]).settle();
    assert_eq!(window.clipboard, "2/5.rs");
    window.desktop.take();
    window.chord(Modifiers::SHIFT, Key::F10).click(Role::MenuItem, "Open in the editor");
    let requests = window.desktop.take();
    let is_it = |request: &Request| matches!(request, Request::OpenInEditor { file: Some(file), .. } if file.ends_with("2/5.rs"));
    assert!(requests.iter().any(is_it), "{requests:?}");
    repo.write("2/5.rs", "the agent's line\n");
    window.click(Role::ListItem, "2/5.rs").keys(&[Key::Enter]).sees("the agent's line");
}

#[test]
fn a_click_on_a_bar_goes_to_that_turn_however_far_down_it_is() {
    let (product, repo) = Product::with_repo();
    let mut long = ClaudeLog::new(&product, &repo.path).aged(700);
    long.title("Long").prompt().edit("first.rs");
    for turn in (0..60).rev() {
        long.minutes_ago = 10 + turn * 5;
        long.finish().prompt();
    }
    long.finish();
    ClaudeLog::new(&product, &repo.path).title("Live").turn().live("idle");
    let mut window = open_on(&product, "Live");
    window.sees("Long, Ended (inferred), 61 turns");
    let lane = window.node(Role::ListItem, "Long").rect();
    let pos = pos2(lane.left() + lane.width() * 0.5, lane.center().y);
    let press = |pressed| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Default::default(),
    };
    window
        .send([Event::PointerMoved(pos)])
        .send([press(true)])
        .send([press(false)])
        .sees("first.rs");
    assert_eq!(window.selected(), "Long");
    assert!(items(&window, "Finished").len() < 40, "only the rows in view are drawn");
}

#[test]
fn a_session_in_no_worktree_has_its_story_too() {
    let (product, _repo) = Product::with_repo();
    let log = CodexLog::new(&product, product.home());
    let _lock = log.lock();
    log.begin()
        .edit("notes.md")
        .spend()
        .finish()
        .begin()
        .call("request_user_input", "{}")
        .name("Stray");
    let mut window = Window::open(&product);
    window.click(Role::TreeItem, "Outside your repositories").click(Role::Row, "Stray");
    window.sees("in no observed worktree").sees("notes.md").sees("Context: 8% of 258.4k tokens");
    assert!(window.names(Role::Button).contains(&"Go to agent".into()));
}

#[test]
fn excerpts_show_only_while_they_are_turned_on_and_only_on_the_tab() {
    let (product, repo) = Product::with_repo();
    let log = CodexLog::new(&product, &repo.path);
    let _lock = log.lock();
    let command =
        json!({"cmd": "deploy --token hunter2", "sandbox_permissions": "require_escalated"});
    log.begin().call("exec_command", &command.to_string()).name("Deploy");
    let mut window = open_on(&product, "Deploy");
    assert!(!window.shows(PRIVATE) && !window.shows("deploy --"));

    window
        .button("Show prompts and replies in Settings")
        .click(Role::CheckBox, "Show prompts and replies")
        .keys(&[Key::Escape]);
    window.sees(PRIVATE).sees("deploy --token ••••");
    assert!(!window.shows("hunter2") && !format!("{:?}", window.desktop.take()).contains(PRIVATE));
    window.click(Role::TreeItem, "Inbox");
    assert!(!window.shows(PRIVATE));

    window.session("Deploy").sees(PRIVATE);
    product.run(&["settings", "--excerpts", "off"]);
    window.until(|window| !window.shows(PRIVATE));
    drop(window);
    product.status();
}

#[test]
fn settings_show_the_usage_windows_and_the_hook() {
    let (product, repo) = Product::with_repo();
    let log = CodexLog::new(&product, &repo.path);
    let _lock = log.lock();
    log.begin()
        .limits("codex", &[(300, 97.0, -5), (10_080, 85.0, 600)])
        .script("tools.exec_command({})");
    let mut window = Window::open(&product);
    window
        .settings("Agents")
        .sees("Codex 5-hour limit: reset at")
        .sees("Codex weekly limit: 85% used, resets");
    window.sees("The hook has not reported").sees("delete the entry");
    window.node(Role::Button, "Copy hook entry").focus();
    window.settle().keys(&[Key::Enter]);
    let entry: Value = serde_json::from_str(&window.clipboard).unwrap();
    assert!(entry["hooks"]["PermissionRequest"].to_string().contains("hook codex"));

    let mut hook = product.command(&["hook", "codex"]).stdin(Stdio::piped()).spawn().unwrap();
    write!(hook.stdin.take().unwrap(), "{}", log.hook_event("PermissionRequest", "")).unwrap();
    hook.wait().unwrap();
    window.sees("The hook last reported").keys(&[Key::Escape]).sees("Needs approval");
    window.ctrl(Key::K).enter("diagnostics").sees("last reported 20");
}
