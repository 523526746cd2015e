//! The tray icon: the count, a click to show the window, and a menu to quit.

use std::error::Error;

use tray_icon::menu::{Menu, MenuEvent, MenuItem};
use tray_icon::{Icon, MouseButton, MouseButtonState, TrayIcon, TrayIconBuilder, TrayIconEvent};

use super::badge;
use crate::platform::desktop::messages::{Event, Replies};

const OPEN: &str = "open";
const QUIT: &str = "quit";
/// The resource id that the build script gives the program's icon.
const OWN_ICON: u16 = 1;

/// The tray icon. The thread that creates it must run a message loop.
pub struct Tray(TrayIcon);

impl Tray {
    pub fn show(count: usize) -> Result<Self, Box<dyn Error>> {
        let menu = Menu::with_items(&[
            &MenuItem::with_id(OPEN, "&Open repobs", true, None),
            &MenuItem::with_id(QUIT, "&Quit", true, None),
        ])?;
        let builder =
            TrayIconBuilder::new().with_menu(Box::new(menu)).with_menu_on_left_click(false);
        Ok(Self(builder.with_icon(icon(count)?).with_tooltip(tooltip(count)).build()?))
    }

    pub fn set_count(&self, count: usize) -> Result<(), Box<dyn Error>> {
        self.0.set_icon(Some(icon(count)?))?;
        Ok(self.0.set_tooltip(Some(tooltip(count)))?)
    }
}

/// Turns clicks on the icon and its menu into events. Handlers are used because Explorer's messages
/// can arrive without waking the message loop.
pub fn forward_clicks(replies: &Replies) {
    let (clicks, choices) = (replies.clone(), replies.clone());
    TrayIconEvent::set_event_handler(Some(move |event| {
        if let TrayIconEvent::Click { button, button_state, .. } = event
            && (button, button_state) == (MouseButton::Left, MouseButtonState::Up)
        {
            clicks.send(Event::ShowWindow);
        }
    }));
    MenuEvent::set_event_handler(Some(std::sync::Arc::new(move |event: MenuEvent| {
        choices.send(if event.id() == QUIT { Event::Quit } else { Event::ShowWindow });
    })));
}

fn icon(count: usize) -> Result<Icon, Box<dyn Error>> {
    let side = badge::SIDE as u32;
    if count == 0
        && let Ok(own) = Icon::from_resource(OWN_ICON, Some((side, side)))
    {
        return Ok(own);
    }
    Ok(Icon::from_rgba(badge::pixels(count)?, side, side)?)
}

pub fn tooltip(count: usize) -> String {
    match count {
        0 => "repobs: nothing needs you".into(),
        1 => "repobs: 1 thing needs you".into(),
        _ => format!("repobs: {count} things need you"),
    }
}
