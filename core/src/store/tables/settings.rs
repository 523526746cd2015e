//! Stores the settings as one JSON object. It is read and changed one value at a time, so that a
//! value from a later release is kept and does not spoil the others.

use std::path::PathBuf;

use rusqlite::Connection;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use strum::VariantArray;

use super::preferences::{set_value, value};
use super::revisions::revision;
use super::row::path_text;
use crate::model::{Provider, Setting, Settings};
use crate::store::StoreError;

const NAME: &str = "settings";
const POLL_ONLY: &str = "poll_only";
const PACE: &str = "pace";
const NOTIFICATIONS: &str = "notifications";
const EDITOR: &str = "editor";
const TRAY_ICON: &str = "tray_icon";
const START_AT_SIGN_IN: &str = "start_at_sign_in";
const EXCERPTS: &str = "excerpts";
const ENABLED: &str = "enabled";
const ROOTS: &str = "extra_roots";

const EDITOR_CHARS: usize = 2_000;

type Object = Map<String, Value>;

/// The settings as read from the database, with the names of those that could not be understood.
#[derive(Default)]
pub(in crate::store) struct Stored {
    pub settings: Settings,
    /// The names of the settings whose value was not understood, and which therefore have their
    /// defaults.
    pub unreadable: Vec<String>,
}

impl Stored {
    pub fn notice(&self) -> Option<String> {
        (!self.unreadable.is_empty()).then(|| {
            format!(
                "This release cannot read what is saved for {}. It is kept, and the default is used.",
                self.unreadable.join(", ")
            )
        })
    }
}

pub(in crate::store) fn load(connection: &Connection) -> Result<Stored, StoreError> {
    let Some(json) = value(connection, NAME)? else { return Ok(Stored::default()) };
    let Ok(object) = serde_json::from_str::<Object>(&json) else {
        return Ok(Stored { unreadable: vec!["the settings".into()], ..Stored::default() });
    };
    let mut settings = Settings::default();
    let mut unreadable = Vec::new();
    let mut check = |is_understood: bool, name: &str| {
        if !is_understood {
            unreadable.push(format!("the setting {name}"));
        }
    };
    check(read(&object, POLL_ONLY, &mut settings.poll_only), POLL_ONLY);
    check(read(&object, PACE, &mut settings.pace), PACE);
    check(read(&object, NOTIFICATIONS, &mut settings.notifications), NOTIFICATIONS);
    check(read(&object, EDITOR, &mut settings.editor), EDITOR);
    check(read(&object, TRAY_ICON, &mut settings.tray_icon), TRAY_ICON);
    check(read(&object, START_AT_SIGN_IN, &mut settings.start_at_sign_in), START_AT_SIGN_IN);
    check(read(&object, EXCERPTS, &mut settings.excerpts), EXCERPTS);
    for provider in Provider::VARIANTS {
        let (name, agent) = (provider.to_string(), settings.agent_mut(*provider));
        let (mut own, mut roots) = (Object::new(), Vec::<Value>::new());
        check(read(&object, &name, &mut own), &name);
        check(read(&own, ENABLED, &mut agent.enabled), &format!("{name}.{ENABLED}"));
        let is_list = read(&own, ROOTS, &mut roots);
        agent.extra_roots = roots.iter().filter_map(Value::as_str).map(PathBuf::from).collect();
        check(is_list && agent.extra_roots.len() == roots.len(), &format!("{name}.{ROOTS}"));
    }
    Ok(Stored { settings, unreadable })
}

/// Reads one setting into `into`, which is left alone if it is absent. Returns false if the value
/// is there but not understood.
fn read<T: DeserializeOwned>(object: &Object, key: &str, into: &mut T) -> bool {
    object.get(key).is_none_or(|value| T::deserialize(value).map(|value| *into = value).is_ok())
}

pub(in crate::store) fn set(connection: &Connection, setting: &Setting) -> Result<(), StoreError> {
    let before = value(connection, NAME)?.unwrap_or_else(|| "{}".into());
    let parsed = serde_json::from_str::<Object>(&before);
    let mut draft = Draft { was_reshaped: parsed.is_err(), object: parsed.unwrap_or_default() };
    match setting {
        Setting::PollOnly(is_on) => draft.put(POLL_ONLY, *is_on),
        Setting::Pace(pace) => draft.put(PACE, serde_json::json!(pace)),
        Setting::Notifications(is_on) => draft.put(NOTIFICATIONS, *is_on),
        Setting::Editor(editor) if editor.chars().count() > EDITOR_CHARS => {
            let limit = format!("the editor can have at most {EDITOR_CHARS} characters");
            return Err(crate::Error::Refused(limit).into());
        }
        Setting::Editor(editor) => draft.put(EDITOR, editor.trim()),
        Setting::TrayIcon(is_on) => draft.put(TRAY_ICON, *is_on),
        Setting::StartAtSignIn(is_on) => draft.put(START_AT_SIGN_IN, *is_on),
        Setting::Excerpts(is_on) => draft.put(EXCERPTS, *is_on),
        Setting::Agent(provider, is_on) => {
            let mut agent = draft.take_agent(*provider);
            agent.insert(ENABLED.into(), Value::Bool(*is_on));
            draft.put(&provider.to_string(), agent);
        }
        Setting::AddRoot(provider, root) | Setting::RemoveRoot(provider, root) => {
            let mut agent = draft.take_agent(*provider);
            let mut roots: Vec<Value> = draft.shaped(agent.remove(ROOTS));
            roots.retain(|known| known.as_str().is_none_or(|known| root != known));
            if matches!(setting, Setting::AddRoot(..)) {
                roots.push(path_text(root)?.into());
            }
            agent.insert(ROOTS.into(), roots.into());
            draft.put(&provider.to_string(), agent);
        }
    }
    if draft.was_reshaped {
        let name = format!("{NAME} at revision {}", revision(connection)?.0);
        connection.execute(
            "INSERT OR IGNORE INTO preferences (name, json) VALUES (?, ?)",
            [name, before],
        )?;
    }
    set_value(connection, NAME, &Value::Object(draft.object).to_string())
}

/// The stored settings object while one setting is being changed.
struct Draft {
    object: Object,
    /// Whether a value of an unexpected shape had to be overwritten. If so, the old JSON is kept
    /// under another name.
    was_reshaped: bool,
}

impl Draft {
    fn put(&mut self, key: &str, value: impl Into<Value>) {
        self.object.insert(key.into(), value.into());
    }

    fn take_agent(&mut self, provider: Provider) -> Object {
        let agent = self.object.remove(&provider.to_string());
        self.shaped(agent)
    }

    fn shaped<T: DeserializeOwned + Default>(&mut self, value: Option<Value>) -> T {
        let Some(value) = value else { return T::default() };
        let parsed = serde_json::from_value(value);
        self.was_reshaped |= parsed.is_err();
        parsed.unwrap_or_default()
    }
}
