//! Shows notifications on Windows, as toasts under repobs's own name.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use repobs_core::one_line;
use windows::Data::Xml::Dom::XmlDocument;
use windows::Foundation::TypedEventHandler;
use windows::UI::Notifications::{
    NotificationSetting, ToastNotification, ToastNotificationManager, ToastNotifier,
};
use windows::core::Result;

use super::registry::SENDER;
use crate::platform::desktop::messages::{Event, Replies};

/// How many toasts are kept alive, which is as many as the notification centre shows for one
/// program.
const MAX_KEPT: usize = 20;

/// The latest toasts. A click is reported only while its toast object is alive.
static KEPT: Mutex<VecDeque<ToastNotification>> = Mutex::new(VecDeque::new());

pub fn notify(
    title: &str,
    body: &str,
    token: String,
    replies: &Replies,
) -> std::result::Result<(), String> {
    let notifier = show(&markup(title, body), token, replies.clone()).map_err(|error| {
        log::warn!("no toast: {error}");
        format!("Windows cannot show notifications here (error {}).", error.code())
    })?;
    // Windows knows the setting only after a sender's first toast.
    match notifier.Setting() {
        Ok(NotificationSetting::Enabled) | Err(_) => Ok(()),
        Ok(NotificationSetting::DisabledByGroupPolicy) => {
            Err("A group policy turns notifications off on this computer.".into())
        }
        Ok(_) => Err("Notifications are off in Windows Settings, under System.".into()),
    }
}

fn markup(title: &str, body: &str) -> String {
    let body: Vec<_> = body.lines().map(one_line).collect();
    let toast = maud::html! {
        toast {
            visual {
                binding template="ToastGeneric" { text { (one_line(title)) } text { (body.join("\n")) } }
            }
            audio src="ms-winsoundevent:Notification.Default" {}
        }
    };
    toast.into_string()
}

fn show(markup: &str, token: String, replies: Replies) -> Result<ToastNotifier> {
    let document = XmlDocument::new()?;
    document.LoadXml(&markup.into())?;
    let toast = ToastNotification::CreateToastNotification(&document)?;
    toast.Activated(&TypedEventHandler::new(move |_, _| {
        replies.send(Event::Clicked(token.clone()));
        Ok(())
    }))?;
    let notifier = ToastNotificationManager::CreateToastNotifierWithId(&SENDER.into())?;
    notifier.Show(&toast)?;

    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.push_front(toast);
    kept.truncate(MAX_KEPT);
    Ok(notifier)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_title_stays_text_and_the_toast_has_a_sound() {
        let markup = super::markup("</text><image src=\"x\"/>\x07", "a & b\r\nc");
        assert!(
            markup.contains("<text>&lt;/text&gt;&lt;image src=&quot;x&quot;/&gt;\u{fffd}</text>")
        );
        assert!(markup.contains("<text>a &amp; b\nc</text>") && markup.contains("<audio "));
    }
}
