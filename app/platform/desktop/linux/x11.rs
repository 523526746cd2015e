//! Asks an X11 window manager which windows there are, and to bring one to the front.

use std::time::Duration;

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ClientMessageEvent, ConnectionExt, EventMask, GetPropertyReply,
};
use x11rb::rust_connection::RustConnection;

const MAX_WORDS: u32 = 4096;
/// Marks an activation request as coming from a pager. Window managers obey a pager, but may only
/// flash the window when an application asks.
const AS_PAGER: u32 = 2;

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST_STACKING,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_NORMAL,
    }
}

/// A connection to the X server, through which windows are listed and brought to the front.
pub struct Display {
    connection: RustConnection,
    root: u32,
    atoms: Atoms,
}

/// A top-level X11 window, with the process that owns it.
pub struct Window {
    pub id: u32,
    pub pid: i32,
    pub title: String,
}

impl Display {
    pub fn connect() -> Option<Self> {
        let (connection, screen) = RustConnection::connect(None).ok()?;
        let root = connection.setup().roots.get(screen)?.root;
        let atoms = Atoms::new(&connection).ok()?.reply().ok()?;
        Some(Self { connection, root, atoms })
    }

    /// Lists the ordinary windows, the topmost first. The desktop and its panels are left out.
    pub fn windows(&self) -> Vec<Window> {
        let stacked = self.numbers(self.root, self.atoms._NET_CLIENT_LIST_STACKING);
        stacked.into_iter().rev().filter_map(|id| self.window(id)).collect()
    }

    fn window(&self, id: u32) -> Option<Window> {
        let types = self.numbers(id, self.atoms._NET_WM_WINDOW_TYPE);
        if !(types.is_empty() || types.contains(&self.atoms._NET_WM_WINDOW_TYPE_NORMAL)) {
            return None;
        }
        let pid = self.numbers(id, self.atoms._NET_WM_PID).first()?.cast_signed();
        let names = [self.atoms._NET_WM_NAME, AtomEnum::WM_NAME.into()];
        let title = names
            .into_iter()
            .filter_map(|name| Some(self.property(id, name)?.value))
            .find(|title| !title.is_empty());
        Some(Window { id, pid, title: String::from_utf8_lossy(&title.unwrap_or_default()).into() })
    }

    /// Asks the window manager to bring a window to the front, and returns whether it did so within
    /// a second.
    pub fn activate(&self, window: u32) -> bool {
        let active = self.atoms._NET_ACTIVE_WINDOW;
        let message = ClientMessageEvent::new(32, window, active, [AS_PAGER, 0, 0, 0, 0]);
        let manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        self.connection.send_event(false, self.root, manager, message).is_ok()
            && (0..50).any(|_| {
                std::thread::sleep(Duration::from_millis(20));
                self.numbers(self.root, active).first() == Some(&window)
            })
    }

    fn property(&self, window: u32, name: Atom) -> Option<GetPropertyReply> {
        let asked = self.connection.get_property(false, window, name, AtomEnum::ANY, 0, MAX_WORDS);
        asked.ok()?.reply().ok()
    }

    fn numbers(&self, window: u32, name: Atom) -> Vec<u32> {
        let reply = self.property(window, name);
        reply.and_then(|reply| Some(reply.value32()?.collect())).unwrap_or_default()
    }
}
