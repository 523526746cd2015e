//! Reaching past the window: alerts, the taskbar, an agent's terminal, the editor.

use std::path::PathBuf;
use std::time::Instant;

use repobs_core::SessionId;

use super::alerts;
use super::alerts::Alerts;
use super::tray::Tray;
use crate::platform::desktop::{Desktop, Event, Presence, Request};
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::World;
use crate::window::shell::effect::Effect;
use crate::window::shell::node::Node;
use crate::window::shell::services::Link;
use crate::words;

pub struct Outside {
    pub desktop: Desktop,
    /// What became of the latest notification: shown, or why not.
    pub delivery: Option<Result<(), String>>,
    pub tray: Tray,
    pub is_demo: bool,
    alerts: Alerts,
    presence: Option<Presence>,
    badge: usize,
}

impl Outside {
    pub fn new(desktop: Desktop) -> Self {
        Self {
            desktop,
            delivery: None,
            tray: Tray::default(),
            is_demo: false,
            alerts: Alerts::default(),
            presence: None,
            badge: 0,
        }
    }

    /// For a settled snapshot, in the first window only.
    pub fn observe(&mut self, world: &World, needy: usize, now: Instant) {
        self.alerts.watch(world, now);
        let presence = Presence::of(&world.snapshot.settings);
        self.tray.hides_when_shown &= presence.tray_icon;
        if self.presence.replace(presence) != Some(presence) {
            self.desktop.ask(Request::Keep(presence));
        }
        if std::mem::replace(&mut self.badge, needy) != needy {
            self.desktop.ask(Request::Badge(needy));
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.alerts.due()
    }

    pub fn tick(&mut self, is_focused: bool, world: &World, link: &mut Link) {
        let news = self.alerts.take(link.clock, is_focused);
        if let Some((title, body, node)) = alerts::notice(&news, world) {
            link.effects.push(Effect::FlashTaskbar);
            self.desktop.ask(Request::Flash);
            if world.snapshot.settings.notifications {
                self.notify(title, body, &node);
            }
        }
        while let Some(event) = self.desktop.next_event() {
            self.receive(event, link);
        }
    }

    pub fn test_alert(&mut self) {
        self.delivery = None;
        let body = "This is how you will hear that an agent waits for you.";
        self.notify("A test from repobs".into(), body.into(), &Node::Inbox);
    }

    pub fn go_to_agent(&self, id: &SessionId, world: &World, link: &mut Link) {
        let Some(session) = world.snapshot.session(id) else { return };
        let folder = session.details.cwd.as_deref();
        let Some(process) = world.snapshot.session(id).and_then(|it| it.activity.process.as_ref())
        else {
            let place = folder.map_or("a folder that is not known".into(), words::short_path);
            let agent = id.provider().product_name();
            return link.say(format!(
                "{agent} does not say which terminal it is in. It works in {place}."
            ));
        };
        let name =
            folder.and_then(|folder| Some(folder.file_name()?.to_string_lossy().into_owned()));
        let hints = [session.details.title.clone()].into_iter().chain(name).collect();
        self.desktop.ask(Request::GoToAgent {
            pid: process.pid,
            tmux: process.tmux.clone(),
            hints,
        });
    }

    pub fn open_in_editor(&self, worktree: PathBuf, at: Option<(PathBuf, u32)>, world: &World) {
        let (editor, (file, line)) = (world.snapshot.settings.editor().to_owned(), at.unzip());
        self.desktop.ask(Request::OpenInEditor { editor, worktree, file, line });
    }

    fn notify(&self, title: String, body: String, opens: &Node) {
        let token = serde_json::to_string(opens).unwrap_or_default();
        self.desktop.ask(Request::Notify { title, body, token });
    }

    fn receive(&mut self, event: Event, link: &mut Link) {
        match event {
            Event::Notified => self.delivery = Some(Ok(())),
            Event::CannotNotify(why) => {
                link.say(&why);
                self.delivery = Some(Err(why));
            }
            Event::Clicked(token) => {
                link.effects.push(Effect::Raise);
                link.then(Action::Reveal(serde_json::from_str(&token).unwrap_or_default()));
            }
            Event::Agent { words, command, .. } => {
                let copy =
                    command.map(|text| Command::new("Copy tmux command", Action::Copy(text)));
                link.offer(&words, copy);
            }
            Event::Failed(why) => link.say(why),
            Event::TrayShown(is_shown) => self.tray.set_shown(is_shown, link),
            Event::ShowWindow => link.effects.push(Effect::Raise),
            Event::Quit => self.tray.quit(link),
        }
    }
}
