//! Parses one line of a Codex log into the fields that repobs uses, which are borrowed from the
//! line.

use jiff::{SignedDuration, Timestamp};
use percent_encoding::percent_decode_str;

use crate::agents::checks::Dialect;
use crate::agents::events::CallStatus;
use crate::agents::label;
use crate::agents::reducer::LimitReading;
use crate::agents::source::json::{Json, Text, Unparsed};
use crate::model::{Provider, SessionId, Tokens};

/// One line of a Codex log: its type, its time and its payload.
#[derive(Default)]
pub(in crate::agents) struct Record<'a> {
    /// The type of the record. The header of the earliest log format has none.
    pub kind: Text<'a>,
    pub timestamp: Text<'a>,
    pub ordinal: Option<u64>,
    pub has_envelope: bool,
    pub payload: Payload<'a>,
}

/// The fields that repobs reads from the payload of a record of any type. Those that a record lacks
/// keep their defaults.
#[derive(Default)]
pub(in crate::agents) struct Payload<'a> {
    pub kind: Text<'a>,
    pub id: Text<'a>,
    pub thread: Text<'a>,
    pub parent: Text<'a>,
    pub forked_from: Text<'a>,
    pub turn: Text<'a>,
    pub cwd: Text<'a>,
    pub branch: Text<'a>,
    pub version: Text<'a>,
    pub originator: Text<'a>,
    pub model: Text<'a>,
    pub reviewer: Text<'a>,
    pub approval_policy: Text<'a>,
    pub tool: Text<'a>,
    pub call: Text<'a>,
    pub arguments: Text<'a>,
    pub text: Text<'a>,
    /// The parts of a call's output when that is a list of texts, as it is for a script.
    pub output_parts: Vec<Text<'a>>,
    pub role: Text<'a>,
    pub trigger: Text<'a>,
    pub item: CompletedItem<'a>,
    pub limits: RateLimits<'a>,
    pub error: Option<Text<'a>>,
    pub is_subagent: bool,
    pub is_guardian: bool,
    pub is_review: bool,
    pub has_history_base: bool,
    /// When a turn started, in seconds since 1970.
    pub started_at: Option<u64>,
    pub own_history_from: Option<u64>,
    pub context_window: Option<u64>,
    pub usage: Option<Usage>,
    pub running_total: Option<Usage>,
}

/// A message, command or patch that a turn has completed.
#[derive(Default)]
pub(in crate::agents) struct CompletedItem<'a> {
    pub kind: Text<'a>,
    pub id: Text<'a>,
    /// The files that a patch changed.
    pub files: Vec<ChangedFile<'a>>,
    pub status: CallStatus,
    /// A command's program and arguments.
    command: Unparsed<'a>,
    /// A command's folder, as a `file://` URL.
    cwd: Text<'a>,
    pub exit_code: Option<i32>,
    pub output: Text<'a>,
    /// Whether the user typed the command, and not the agent.
    pub is_users: bool,
    pub has_questions: bool,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    /// How long the command ran, without any wait for approval.
    pub ran_for: Option<SignedDuration>,
}

/// One file of a patch.
#[derive(Default)]
pub(in crate::agents) struct ChangedFile<'a> {
    pub path: Text<'a>,
    /// The kind of change: `add`, `update` or `delete`.
    pub kind: Text<'a>,
    /// The whole text of a file that was added or deleted.
    pub content: Text<'a>,
    /// The hunks of a unified diff, for a file that was updated.
    pub diff: Text<'a>,
    pub moved_to: Text<'a>,
}

/// The account's usage limits, from the `rate_limits` field of a `token_count` event. Both of their
/// periods are null after a refused request.
#[derive(Default)]
pub(in crate::agents) struct RateLimits<'a> {
    name: Text<'a>,
    windows: [Option<LimitWindow>; 2],
}

/// One period of a rate limit, such as five hours or a week.
#[derive(Clone, Copy, Default)]
struct LimitWindow {
    used_percent: Option<f64>,
    minutes: Option<u64>,
    resets_at: Option<Timestamp>,
    resets_in: Option<SignedDuration>,
}

/// The token counts in one of Codex's usage objects, by kind and as Codex's own total.
#[derive(Clone, Copy, Default)]
pub(in crate::agents) struct Usage {
    pub tokens: Tokens,
    pub total: u64,
}

pub(super) fn parse(bytes: &[u8]) -> Option<(Record<'_>, &[u8])> {
    let (mut record, mut bare) = (Record::default(), Payload::default());
    let rest = Json::record(bytes, |json, key| match key {
        b"type" => record.kind = json.text(),
        b"timestamp" => record.timestamp = json.text(),
        b"ordinal" => record.ordinal = json.number(),
        b"payload" => record.has_envelope = json.object(|json, key| record.payload.read(json, key)),
        _ => bare.read(json, key),
    })?;
    if !record.has_envelope {
        record.payload = Payload { kind: record.kind, ..bare };
    }
    Some((record, rest))
}

impl<'a> Payload<'a> {
    pub fn is_prompt(&self) -> bool {
        self.kind.raw() == b"user_message" || self.item.kind.raw() == b"UserMessage"
    }

    fn read(&mut self, json: &mut Json<'a>, key: &[u8]) {
        match key {
            b"type" => self.kind = json.text(),
            b"id" => self.id = json.text(),
            b"thread_id" => self.thread = json.text(),
            b"parent_thread_id" if !json.is_null() => self.parent = json.text(),
            b"forked_from_id" => self.forked_from = json.text(),
            b"turn_id" => self.turn = json.text(),
            b"cli_version" => self.version = json.text(),
            b"originator" => self.originator = json.text(),
            b"name" => self.tool = json.text(),
            b"call_id" => self.call = json.text(),
            b"arguments" | b"input" => self.arguments = json.text(),
            b"message" => self.text = json.text(),
            b"output" => {
                self.text = json.text();
                if !self.text.is_present() {
                    json.array(|part| {
                        _ = part.field(b"text", |json| self.output_parts.push(json.text()))
                    });
                }
            }
            b"content" => self.read_content(json),
            b"role" => self.role = json.text(),
            b"turn_attribution" => {
                _ = json.field(b"turn_trigger", |json| self.trigger = json.text())
            }
            b"rate_limits" => self.limits.read(json),
            b"started_at_ms" => self.item.started_at = json.time(),
            b"completed_at_ms" => self.item.completed_at = json.time(),
            // Versions that log no completed items put these fields in the event itself.
            b"changes" | b"success" | b"command" | b"exit_code" | b"aggregated_output"
            | b"status" | b"duration" => self.item.read(json, key),
            b"subagent_history_start_ordinal" => self.own_history_from = json.number(),
            b"history_base" => self.has_history_base = !json.is_null(),
            b"started_at" => self.started_at = json.number(),
            b"model_context_window" => self.context_window = json.number(),
            b"usage" => self.usage = usage(json),
            b"git" => drop(json.field(b"branch", |json| self.branch = json.text())),
            b"source" => {
                if !json.field(b"subagent", |json| self.read_subagent(json)) {
                    self.item.read(json, key);
                }
            }
            b"thread_settings" => drop(json.object(|json, key| self.read_setting(json, key))),
            b"error" if !json.is_null() => {
                let code = self.error.insert(Text::default());
                json.field(b"codex_error_info", |json| *code = json.text());
            }
            b"item" => drop(json.object(|json, key| match key {
                b"content" => self.read_content(json),
                _ => self.item.read(json, key),
            })),
            b"info" => drop(json.object(|json, key| match key {
                b"last_token_usage" => self.usage = usage(json),
                b"total_token_usage" => self.running_total = usage(json),
                b"model_context_window" => self.context_window = json.number(),
                _ => {}
            })),
            _ => self.read_setting(json, key),
        }
    }

    fn read_setting(&mut self, json: &mut Json<'a>, key: &[u8]) {
        match key {
            b"cwd" => self.cwd = json.text(),
            b"model" => self.model = json.text(),
            b"approvals_reviewer" => self.reviewer = json.text(),
            b"approval_policy" => self.approval_policy = json.text(),
            _ => {}
        }
    }

    fn read_subagent(&mut self, json: &mut Json<'a>) {
        self.is_subagent = true;
        let word = json.text();
        if word.is_present() {
            self.is_review = word.raw() == b"review";
            return;
        }
        json.object(|json, key| match key {
            b"other" => self.is_guardian = json.text().raw() == b"guardian",
            b"thread_spawn" => {
                _ = json.field(b"parent_thread_id", |json| self.parent = json.text())
            }
            _ => {}
        });
    }

    fn read_content(&mut self, json: &mut Json<'a>) {
        json.array(|json| {
            if !self.text.is_present() {
                json.field(b"text", |json| self.text = json.text());
            }
        });
    }
}

impl<'a> CompletedItem<'a> {
    pub fn has_succeeded(&self) -> bool {
        self.status == CallStatus::Succeeded
    }

    /// Returns the command line that the shell was given, which is the last of the logged
    /// arguments.
    pub fn command_line(&self) -> Option<String> {
        let mut last = Text::default();
        self.command.json().array(|json| last = json.text());
        last.decode()
    }

    /// Returns the language of the shell that ran a command.
    pub fn dialect(&self) -> Dialect {
        let mut program = None;
        self.command.json().array(|json| _ = program.get_or_insert(json.text()));
        let program = program.unwrap_or_default().raw().to_ascii_lowercase();
        let is = |name: &str| {
            program.strip_suffix(b".exe").unwrap_or(&program).ends_with(name.as_bytes())
        };
        if is("pwsh") || is("powershell") {
            Dialect::PowerShell
        } else if is("cmd") {
            Dialect::Cmd
        } else {
            Dialect::Bash
        }
    }

    /// Returns the folder in which a command ran.
    pub fn folder(&self) -> Option<String> {
        let url = self.cwd.decode()?;
        let Some(encoded) = url.strip_prefix("file://") else { return Some(url) };
        let path = percent_decode_str(encoded).decode_utf8_lossy();
        let has_drive_letter = matches!(path.as_bytes(), [b'/', _, b':', ..]);
        Some(path[usize::from(has_drive_letter)..].to_owned())
    }

    fn read(&mut self, json: &mut Json<'a>, key: &[u8]) {
        match key {
            b"type" => self.kind = json.text(),
            b"id" => self.id = json.text(),
            b"status" => {
                self.status = match json.text().raw() {
                    b"completed" => CallStatus::Succeeded,
                    b"failed" => CallStatus::Failed,
                    b"declined" => CallStatus::Declined,
                    _ => CallStatus::Unknown,
                }
            }
            b"success" if json.is_true() => self.status = CallStatus::Succeeded,
            b"success" => self.status = CallStatus::Failed,
            b"command" => self.command = json.unparsed(),
            b"cwd" => self.cwd = json.text(),
            b"source" => self.is_users = json.text().raw() == b"user_shell",
            b"exit_code" => self.exit_code = json.integer(),
            b"aggregated_output" => self.output = json.text(),
            b"questions" => _ = json.array(|_| self.has_questions = true),
            b"changes" => {
                json.entries(|json, path| self.files.push(changed_file(json, path)));
            }
            b"duration" => {
                json.field(b"secs", |json| {
                    let seconds = json.number().and_then(|seconds| seconds.try_into().ok());
                    self.ran_for = seconds.map(SignedDuration::from_secs);
                });
            }
            _ => {}
        }
    }
}

impl<'a> RateLimits<'a> {
    /// Returns a reading for each period of the limit that says how much is used.
    pub fn readings(&self, observed_at: Timestamp) -> impl Iterator<Item = LimitReading> {
        self.windows.iter().flatten().filter_map(move |window| {
            let resets_at =
                window.resets_at.or_else(|| observed_at.checked_add(window.resets_in?).ok());
            Some(LimitReading {
                used_percent: window.used_percent?,
                name: self.name.plain().and_then(label).unwrap_or_else(|| "codex".into()),
                window_minutes: window.minutes,
                resets_at,
                observed_at,
            })
        })
    }

    fn read(&mut self, json: &mut Json<'a>) {
        json.object(|json, key| match key {
            b"limit_id" => self.name = json.text(),
            b"primary" => self.windows[0] = limit_window(json),
            b"secondary" => self.windows[1] = limit_window(json),
            _ => {}
        });
    }
}

fn limit_window(json: &mut Json) -> Option<LimitWindow> {
    let seconds = |json: &mut Json| i64::try_from(json.number()?).ok();
    let mut window = LimitWindow::default();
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

fn changed_file<'a>(json: &mut Json<'a>, path: Text<'a>) -> ChangedFile<'a> {
    let mut file = ChangedFile { path, ..ChangedFile::default() };
    json.object(|json, key| match key {
        b"type" => file.kind = json.text(),
        b"content" => file.content = json.text(),
        b"unified_diff" => file.diff = json.text(),
        b"move_path" => file.moved_to = json.text(),
        _ => {}
    });
    file
}

/// Parses a token usage object. Codex's count of input tokens includes the cached ones, so those
/// are subtracted.
fn usage(json: &mut Json) -> Option<Usage> {
    let Usage { mut tokens, mut total } = Usage::default();
    let is_object = json.object(|json, key| {
        let field = match key {
            b"input_tokens" => &mut tokens.input,
            b"output_tokens" => &mut tokens.output,
            b"cached_input_tokens" => &mut tokens.cache_read,
            b"cache_write_input_tokens" => &mut tokens.cache_write,
            b"total_tokens" => &mut total,
            _ => return,
        };
        *field = json.number().unwrap_or(0);
    });
    tokens.input =
        tokens.input.saturating_sub(tokens.cache_read).saturating_sub(tokens.cache_write);
    is_object.then_some(Usage { tokens, total })
}

pub(super) fn thread_id(key: &str) -> Option<SessionId> {
    SessionId::new(Provider::Codex, key)
}
