use eframe::egui::{Key, Modifiers, Role, ViewportCommand, WindowLevel, vec2};
use repobs_fixtures::claude::ClaudeLog;

use super::Window;
use crate::support::Product;

fn level(window: &Window) -> Option<WindowLevel> {
    window.commands.iter().rev().find_map(|command| match command {
        ViewportCommand::WindowLevel(level) => Some(*level),
        _ => None,
    })
}

#[test]
fn a_narrow_window_is_one_line_for_each_agent_and_can_stay_on_top() {
    let (product, repo) = Product::with_repo();
    ClaudeLog::new(&product, &repo.path).prompt().title("Asking").waiting("input needed");
    ClaudeLog::new(&product, &repo.path).prompt().title("Beside it").live("busy");
    let mut window = Window::open(&product);
    assert_eq!(window.sees("1 needs you").inbox(), ["Asking"]);
    window.chord(Modifiers::COMMAND | Modifiers::SHIFT, Key::M);
    assert!(window.commands.contains(&ViewportCommand::InnerSize(vec2(340.0, 480.0))));
    window.harness.set_size([320.0, 400.0].into());
    assert_eq!(window.settle().inbox(), ["Asking", "Beside it"]);
    assert!(window.rows().is_empty());
    assert!(
        window.names(Role::ListBoxOption).iter().all(|row| window
            .node(Role::ListBoxOption, row)
            .rect()
            .height()
            < 30.0)
    );

    assert_eq!(level(window.button("Keep on top")), Some(WindowLevel::AlwaysOnTop));
    window.click(Role::ListBoxOption, "Asking").sees("Go to agent").keys(&[Key::Enter]);
    assert!(window.commands.contains(&ViewportCommand::InnerSize(vec2(1280.0, 800.0))));
    window.harness.set_size([1280.0, 800.0].into());
    assert_eq!(
        (level(window.settle()), window.selected()),
        (Some(WindowLevel::Normal), "main".into())
    );
}

#[test]
fn live_agents_come_first_and_name_their_repository() {
    let (product, repo) = Product::with_repo();
    let log = |name| {
        let log = ClaudeLog::new(&product, &repo.worktree(name).commit(name, "work").path);
        log.title(name);
        log
    };
    log("ended").turn();
    log("finished").turn().live("idle");
    log("running").prompt().live("busy");
    let mut window = Window::open(&product);
    window.needs(2).sees("Running, 1").harness.set_size([340.0, 480.0].into());
    assert_eq!(window.settle().inbox(), ["finished", "running", "ended"]);
    assert_eq!(window.painted().iter().filter(|(text, _)| text == "repo").count(), 3);
}
