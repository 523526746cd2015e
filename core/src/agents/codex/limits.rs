//! The usage windows that Codex notes beside each token count.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::agents::json::{Json, Text};
use crate::agents::{is_future, label};
use crate::model::{Provider, UsageLimit};

const MAX_WINDOWS: usize = 32;

/// One record's `rate_limits`. Both windows are null after a refusal.
#[derive(Default)]
pub(in crate::agents) struct Noted<'a> {
    name: Text<'a>,
    windows: [Option<Window>; 2],
}

#[derive(Clone, Copy, Default)]
struct Window {
    used_percent: Option<f64>,
    minutes: Option<u64>,
    resets_at: Option<Timestamp>,
    resets_in: Option<SignedDuration>,
}

impl<'a> Noted<'a> {
    pub fn read(&mut self, json: &mut Json<'a>) {
        json.object(|json, key| match key {
            b"limit_id" => self.name = json.text(),
            b"primary" => self.windows[0] = window(json),
            b"secondary" => self.windows[1] = window(json),
            _ => {}
        });
    }
}

fn window(json: &mut Json) -> Option<Window> {
    let seconds = |json: &mut Json| i64::try_from(json.number()?).ok();
    let mut window = Window::default();
    let is_object = json.object(|json, key| match key {
        b"used_percent" => window.used_percent = json.decimal(),
        b"window_minutes" => window.minutes = json.number(),
        b"resets_at" => {
            window.resets_at = seconds(json).and_then(|at| Timestamp::from_second(at).ok())
        }
        b"resets_in_seconds" => window.resets_in = seconds(json).map(SignedDuration::from_secs),
        _ => {}
    });
    is_object.then_some(window)
}

/// The last reading of each window.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Limits(Vec<Limit>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Limit {
    name: String,
    minutes: Option<u64>,
    used_percent: f64,
    resets_at: Option<Timestamp>,
    observed_at: Timestamp,
}

impl Limits {
    pub fn add(&mut self, noted: &Noted, at: Option<Timestamp>) {
        for window in noted.windows.iter().flatten() {
            let Some((used_percent, observed_at)) = window.used_percent.zip(at) else { continue };
            let name = noted.name.plain().and_then(label).unwrap_or_else(|| "codex".into());
            let resets_at =
                window.resets_at.or_else(|| observed_at.checked_add(window.resets_in?).ok());
            let limit =
                Limit { name, minutes: window.minutes, used_percent, resets_at, observed_at };
            self.put(limit, |_| true);
        }
    }

    /// Takes what is newer in another log. A reading from a wrong clock would never be replaced.
    pub fn include(&mut self, other: &Self, now: Timestamp) {
        for limit in other.0.iter().filter(|limit| !is_future(limit.observed_at, now)) {
            self.put(limit.clone(), |known| known.observed_at <= limit.observed_at);
        }
    }

    /// By name, and the shortest window first.
    pub fn sorted(&self) -> Vec<UsageLimit> {
        let usage = |limit: &Limit| UsageLimit {
            provider: Provider::Codex,
            name: limit.name.clone(),
            window_minutes: limit.minutes,
            used_percent: limit.used_percent,
            resets_at: limit.resets_at,
            observed_at: limit.observed_at,
        };
        let mut limits: Vec<_> = self.0.iter().map(usage).collect();
        limits.sort_by(|a, b| (&a.name, a.window_minutes).cmp(&(&b.name, b.window_minutes)));
        limits
    }

    fn put(&mut self, limit: Limit, replaces: impl Fn(&Limit) -> bool) {
        let is_same = |known: &Limit| known.name == limit.name && known.minutes == limit.minutes;
        match self.0.iter().position(is_same) {
            Some(place) if replaces(&self.0[place]) => self.0[place] = limit,
            None if self.0.len() < MAX_WINDOWS => self.0.push(limit),
            _ => {}
        }
    }
}
