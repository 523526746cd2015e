//! The state behind the features that work outside the window: alerts, the taskbar, and opening an
//! agent's terminal or the editor.

use std::path::PathBuf;
use std::time::Instant;

use repobs_core::SessionId;

use super::alerts;
use super::alerts::Alerts;
use crate::platform::desktop::{Desktop, DesktopSettings, Event, Request};
use crate::window::shell::action::{Action, Command, Effect};
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::shell::services::Services;
use crate::words;

/// The window's link to the operating system, with its pending alerts, badge and tray icon.
pub struct DesktopState {
    pub system: Desktop,
    /// Whether the latest notification was shown, or else why not. It is none until there is a
    /// result.
    pub delivery: Option<Result<(), String>>,
    pub tray: Tray,
    pub is_demo: bool,
    alerts: Alerts,
    presence: Option<DesktopSettings>,
    badge: usize,
}

impl DesktopState {
    pub fn new(desktop: Desktop) -> Self {
        Self {
            system: desktop,
            delivery: None,
            tray: Tray::default(),
            is_demo: false,
            alerts: Alerts::default(),
            presence: None,
            badge: 0,
        }
    }

    /// Updates the taskbar's badge and the desktop settings, and schedules alerts. If several
    /// windows are open, only the first calls this, and only after start-up reading has finished.
    pub fn observe(&mut self, data: &ViewData, attention_count: usize, now: Instant) {
        self.alerts.watch(data, now);
        let presence = DesktopSettings::of(&data.snapshot.settings);
        self.tray.hides_when_shown &= presence.tray_icon;
        if self.presence.replace(presence) != Some(presence) {
            self.system.ask(Request::ApplySettings(presence));
        }
        if std::mem::replace(&mut self.badge, attention_count) != attention_count {
            self.system.ask(Request::Badge(attention_count));
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.alerts.due()
    }

    pub fn tick(&mut self, is_focused: bool, data: &ViewData, services: &mut Services) {
        let news = self.alerts.take(services.clock, is_focused);
        if let Some((title, body, node)) = alerts::notice(&news, data) {
            services.effects.push(Effect::FlashTaskbar);
            self.system.ask(Request::Flash);
            if data.snapshot.settings.notifications {
                self.notify(title, body, &node);
            }
        }
        while let Some(event) = self.system.next_event() {
            self.receive(event, services);
        }
    }

    pub fn test_alert(&mut self) {
        self.delivery = None;
        let body = "This is how you will hear that an agent waits for you.";
        self.notify("A test from repobs".into(), body.into(), &Node::Inbox);
    }

    pub fn go_to_agent(&self, id: &SessionId, data: &ViewData, services: &mut Services) {
        let Some(session) = data.snapshot.session(id) else { return };
        let folder = session.details.cwd.as_deref();
        let Some(process) = data.snapshot.session(id).and_then(|it| it.activity.process.as_ref())
        else {
            let place = folder.map_or("a folder that is not known".into(), words::short_path);
            let agent = id.provider().product_name();
            return services.show_message(format!(
                "{agent} does not say which terminal it is in. It works in {place}."
            ));
        };
        let name =
            folder.and_then(|folder| Some(folder.file_name()?.to_string_lossy().into_owned()));
        let hints = [session.details.title.clone()].into_iter().chain(name).collect();
        self.system.ask(Request::GoToAgent { pid: process.pid, tmux: process.tmux.clone(), hints });
    }

    pub fn open_in_editor(&self, worktree: PathBuf, at: Option<(PathBuf, u32)>, data: &ViewData) {
        let (editor, (file, line)) = (data.snapshot.settings.editor().to_owned(), at.unzip());
        self.system.ask(Request::OpenInEditor { editor, worktree, file, line });
    }

    fn notify(&self, title: String, body: String, opens: &Node) {
        let token = serde_json::to_string(opens).unwrap_or_default();
        self.system.ask(Request::Notify { title, body, token });
    }

    fn receive(&mut self, event: Event, services: &mut Services) {
        match event {
            Event::Notified => self.delivery = Some(Ok(())),
            Event::CannotNotify(why) => {
                services.show_message(&why);
                self.delivery = Some(Err(why));
            }
            Event::Clicked(token) => {
                services.effects.push(Effect::Raise);
                services.then(Action::Reveal(serde_json::from_str(&token).unwrap_or_default()));
            }
            Event::Agent { words, command, .. } => {
                let copy =
                    command.map(|text| Command::new("Copy tmux command", Action::Copy(text)));
                services.offer(&words, copy);
            }
            Event::Failed(why) => services.show_message(why),
            Event::TrayShown(is_shown) => self.tray.set_shown(is_shown, services),
            Event::ShowWindow => services.effects.push(Effect::Raise),
            Event::Quit => self.tray.quit(services),
        }
    }
}

/// The state of the tray icon, which decides whether closing the window hides it or quits.
#[derive(Default)]
pub struct Tray {
    /// Whether the tray icon is actually shown, so that the user can bring a hidden window back.
    pub is_shown: bool,
    /// Whether repobs was started in the background and will hide its window once the tray icon
    /// appears.
    pub hides_when_shown: bool,
    is_quitting: bool,
}

impl Tray {
    pub fn start_in_background(&mut self, services: &mut Services) {
        self.hides_when_shown = true;
        services.effects.push(Effect::Minimise);
    }

    pub fn set_shown(&mut self, is_shown: bool, services: &mut Services) {
        self.is_shown = is_shown;
        if std::mem::take(&mut self.hides_when_shown) && is_shown {
            services.effects.push(Effect::Hide);
        }
    }

    /// Hides the window instead of closing it, if the tray icon is shown and the user is not
    /// quitting. Returns whether the window was hidden.
    pub fn hides_on_close(&self, services: &mut Services) -> bool {
        let keeps_running = self.is_shown && !self.is_quitting;
        if keeps_running {
            services.effects.push(Effect::Hide);
        }
        keeps_running
    }

    pub fn quit(&mut self, services: &mut Services) {
        self.is_quitting = true;
        services.effects.push(Effect::Close);
    }
}
