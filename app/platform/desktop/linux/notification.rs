//! Shows desktop notifications on Linux, over the D-Bus session bus.

use std::sync::atomic::{AtomicUsize, Ordering};

use notify_rust::Notification;

use crate::platform::desktop::messages::{Event, Replies};

/// The most notifications that can wait for a click at once. Each needs a thread, and some desktops
/// keep a notification until it is dismissed.
const MAX_AWAITED: usize = 64;
const CLICK: &str = "default";

static AWAITED: AtomicUsize = AtomicUsize::new(0);

pub fn notify(title: &str, body: &str, token: String, replies: &Replies) -> Result<(), String> {
    let unavailable = |error: notify_rust::error::Error| {
        log::warn!("no desktop notification: {error}");
        "This desktop cannot show notifications: no notification service answers.".to_owned()
    };
    let abilities = notify_rust::get_capabilities().map_err(unavailable)?;
    let can = |ability: &str| abilities.iter().any(|own| own == ability);
    let body = if can("body-markup") { maud::html!((body)).into_string() } else { body.to_owned() };

    let mut notification = Notification::new();
    notification.appname("repobs").summary(title).body(&body).sound_name("message-new-instant");
    let is_awaited = can("actions") && AWAITED.load(Ordering::Relaxed) < MAX_AWAITED;
    if is_awaited {
        notification.action(CLICK, "Open");
    }
    let shown = notification.show().map_err(unavailable)?;
    if is_awaited {
        replies.in_background("notification click", move |replies| {
            AWAITED.fetch_add(1, Ordering::Relaxed);
            shown.wait_for_action(|action| {
                if action == CLICK {
                    replies.send(Event::Clicked(token));
                }
            });
            AWAITED.fetch_sub(1, Ordering::Relaxed);
        });
    }
    Ok(())
}
