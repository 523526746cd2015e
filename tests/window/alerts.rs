use eframe::egui::{Role, ViewportCommand, ViewportId};
use egui_kittest::kittest::NodeT;
use repobs::desktop::{Event, Request};
use repobs_fixtures::claude::ClaudeLog;

use super::Window;
use crate::support::Product;

fn flashes(window: &Window) -> usize {
    let is_flash =
        |command: &&ViewportCommand| matches!(command, ViewportCommand::RequestUserAttention(_));
    window.commands.iter().filter(is_flash).count()
}

/// Returns the title, body and token of each notification that the window has asked for since the
/// last call.
fn notifications(window: &Window) -> Vec<[String; 3]> {
    let notification = |request| match request {
        Request::Notify { title, body, token } => Some([title, body, token]),
        _ => None,
    };
    window.desktop.take().into_iter().filter_map(notification).collect()
}

/// Turns notifications on, and leaves Settings open.
fn notify(window: &mut Window) -> &mut Window {
    window.settings("Alerts").click(Role::CheckBox, "Desktop notif");
    window.until(|window| !window.node(Role::Button, "Test").accesskit_node().is_disabled())
}

#[test]
fn only_a_wait_that_starts_while_the_user_is_elsewhere_flashes_the_taskbar() {
    let (product, repo) = Product::with_repo();
    ClaudeLog::new(&product, &repo.path).prompt().waiting("permission prompt");
    let mut window = Window::open(&product);
    window.harness.input_mut().focused = false;
    ClaudeLog::new(&product, repo.worktree("menu").path).turn().waiting("dialog open");
    assert_eq!(flashes(window.needs(2)), 0);
    ClaudeLog::new(&product, repo.worktree("asks").path).prompt().waiting("input needed");
    assert_eq!(flashes(window.needs(3).until(|window| flashes(window) > 0)), 1);
    assert!(notifications(&window).is_empty(), "they were not turned on");
}

#[test]
fn minimised_with_the_focus_it_notifies_and_a_click_opens_the_task() {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    let mut window = Window::open(&product);
    notify(&mut window).click(Role::CheckBox, "Also alert").button("Close");
    let minimise = |window: &mut Window, is_minimised| {
        let viewport = window.harness.input_mut().viewports.entry(ViewportId::ROOT).or_default();
        viewport.minimized = Some(is_minimised);
    };
    minimise(&mut window, true);
    ClaudeLog::new(&product, &topic.path).title("Worker").turn().live("idle");
    window.until(|window| flashes(window) > 0);
    let [[title, body, token]] = &notifications(&window)[..] else {
        panic!("not one notification")
    };
    assert_eq!([title, body], ["Finished: Worker", "repo · topic"]);

    minimise(&mut window, false);
    window.desktop.answer(Event::Clicked(token.clone()));
    window.until(|window| window.selected() == "topic");
    assert!(window.commands.contains(&ViewportCommand::Focus));
}

#[test]
fn the_test_button_says_when_the_system_cannot_show_notifications() {
    let (product, _) = Product::with_repo();
    let mut window = Window::open(&product);
    notify(&mut window).button("Test notification");
    assert_eq!(notifications(&window).len(), 1);
    window.desktop.answer(Event::CannotNotify("No notification service answers.".into()));
    window.sees("No notification service answers.");
}
