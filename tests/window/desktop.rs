//! The tray, start at sign-in and the editor setting, against a recorded desktop.

use std::cell::RefCell;

use eframe::egui::{Key, Role, ViewportCommand};
use repobs::desktop::{DesktopSettings, Event, Request};
use repobs_core::{Edit, Setting, Store};
use repobs_fixtures::claude::ClaudeLog;

use super::driver::Window;
use crate::support::Product;

/// Waits until the window sends the desktop a request that `pick` accepts, and returns what `pick`
/// made of it.
fn asked<T>(window: &mut Window, pick: impl Fn(Request) -> Option<T>) -> T {
    let found = RefCell::new(None);
    window.until(|window| {
        found.replace(window.desktop.take().into_iter().filter_map(&pick).last());
        found.borrow().is_some()
    });
    found.into_inner().unwrap()
}

fn kept(window: &mut Window) -> DesktopSettings {
    asked(
        window,
        |request| if let Request::ApplySettings(kept) = request { Some(kept) } else { None },
    )
}

/// Runs `cause`, and returns the commands that the window then sends to show, hide or close itself,
/// or to cancel closing.
fn reaction(window: &mut Window, cause: impl FnOnce(&mut Window)) -> Vec<ViewportCommand> {
    use ViewportCommand::{CancelClose, Close, Visible};
    window.commands.clear();
    cause(window);
    let commands = window.settle().commands.drain(..);
    commands.filter(|command| matches!(command, Visible(_) | Close | CancelClose)).collect()
}

fn on_event(window: &mut Window, event: Event) -> Vec<ViewportCommand> {
    reaction(window, |window| window.desktop.answer(event))
}

fn on_close(window: &mut Window) -> Vec<ViewportCommand> {
    reaction(window, |window| _ = window.request_close())
}

#[test]
fn closing_goes_to_the_tray_only_while_its_icon_is_there_and_quit_ends_it() {
    use ViewportCommand::{CancelClose, Close, Visible};
    let product = Product::new();
    let window = &mut Window::open(&product);
    assert_eq!(on_close(window), []);

    assert_eq!(on_event(window, Event::TrayShown(true)), []);
    assert_eq!(on_close(window), [CancelClose, Visible(false)]);
    assert_eq!(on_event(window, Event::ShowWindow), [Visible(true)]);
    on_close(window);
    assert_eq!(on_event(window, Event::Clicked(String::new())), [Visible(true)]);
    on_close(window);
    assert_eq!(on_event(window, Event::TrayShown(false)), [Visible(true)], "never out of reach");

    on_event(window, Event::TrayShown(true));
    on_close(window);
    assert_eq!(on_event(window, Event::Quit), [Close]);
    assert_eq!(on_close(window), []);
}

#[test]
fn a_window_in_the_tray_still_counts_and_notifies() {
    let (product, repo) = Product::with_repo();
    let settings = [Setting::TrayIcon(true), Setting::Notifications(true)].map(Edit::Set);
    Store::open(&product.data_dir()).unwrap().apply(&settings).unwrap();
    let window = &mut Window::open(&product);
    assert!(kept(window).tray_icon);
    on_event(window, Event::TrayShown(true));
    on_close(window);

    ClaudeLog::new(&product, &repo.path).turn().title("Mend the totals").live("waiting");
    let requests = RefCell::new(Vec::new());
    window.until(|window| {
        requests.borrow_mut().extend(window.desktop.take());
        requests.borrow().iter().any(|request| matches!(request, Request::Notify { .. }))
    });
    assert!(requests.borrow().contains(&Request::Badge(1)), "{requests:?}");
}

#[test]
fn a_start_in_the_background_hides_only_if_the_tray_was_on_then() {
    for is_on in [true, false] {
        let product = Product::new();
        let setting = Edit::Set(Setting::TrayIcon(is_on));
        Store::open(&product.data_dir()).unwrap().apply(&[setting]).unwrap();
        let window = &mut Window::open_as(&product, repobs::Launch::in_background);
        assert_eq!(kept(window).tray_icon, is_on);
        let hides = on_event(window, Event::TrayShown(true)) == [ViewportCommand::Visible(false)];
        assert_eq!(hides, is_on);
    }
}

#[test]
fn settings_save_the_editor_as_it_is_typed_and_turn_start_at_sign_in_on_and_off() {
    let product = Product::new();
    let window = &mut Window::open(&product);
    assert!(!kept(window).start_at_sign_in);
    window.settings("Desktop");
    window.node(Role::TextInput, "Editor").focus();
    let saved = |editor: &str| {
        Store::open(&product.data_dir()).unwrap().settings().unwrap().editor() == editor
    };
    window.settle().types("code ").until(|_| saved("code"));
    window.types("-r").until(|_| saved("code -r"));

    window.node(Role::CheckBox, "Start at sign-in").focus();
    for is_on in [true, false] {
        window.settle().keys(&[Key::Space]);
        assert_eq!(kept(window).start_at_sign_in, is_on);
    }
    assert_eq!(window.node(Role::TextInput, "Editor").value().unwrap(), "code -r");
}
