//! The fields of a transcript line that matter, borrowed from the line.

use jiff::Timestamp;

use crate::agents::source::json::{Json, Text, Unparsed};
use crate::model::Tokens;

/// The openings of the `user` records that the terminal wrote and that the model will not answer.
const LOCAL_TEXT: [&str; 4] =
    ["<command-name>", "<local-command-", "<bash-", "<user-memory-input>"];
/// The opening of the record that Claude Code writes when the user presses Esc.
pub(super) const INTERRUPTION: &str = "[Request interrupted by user";

/// One line of a transcript. Every type of record shares this struct, and leaves the fields that it
/// lacks empty.
#[derive(Default)]
pub(in crate::agents) struct Record<'a> {
    pub kind: Text<'a>,
    pub subtype: Text<'a>,
    pub timestamp: Text<'a>,
    pub cwd: Text<'a>,
    pub branch: Text<'a>,
    pub version: Text<'a>,
    pub session: Text<'a>,
    pub uuid: Text<'a>,
    pub request: Text<'a>,
    pub agent: Text<'a>,
    pub requested_in: Text<'a>,
    /// The id of the session that the writing process had open. Claude Code does not document the
    /// field, so it is used only as a sign that a transcript is a fork.
    pub written_in: Text<'a>,
    pub title: Text<'a>,
    pub error: Text<'a>,
    /// Who began the turn, such as `human` or `sdk`. Old releases do not record it.
    pub turn_origin: Text<'a>,
    /// Who wrote the message, in the same words as `turn_origin`. Old releases do not record it.
    pub origin: Text<'a>,
    pub continued_in: Text<'a>,
    /// When the session was opened.
    pub opened_at: Option<Timestamp>,
    /// For how many milliseconds the session has been open.
    pub open_for: Option<u64>,
    pub was_approved: bool,
    pub was_declined: bool,
    /// Whether the user or a permission rule refused the tool call.
    pub was_denied: bool,
    /// Whether the tool call was stopped after it had begun to run.
    pub was_stopped: bool,
    /// The text of a message that waits in Claude Code's queue, such as the notice that a
    /// background command ended.
    pub queued: Text<'a>,
    pub operation: Text<'a>,
    /// The call that a `call-started` record is about.
    pub started: ToolUse<'a>,
    pub result: ToolResult<'a>,
    pub is_forked_copy: bool,
    pub is_sidechain: bool,
    pub is_first_of_chain: bool,
    /// Whether Claude Code itself wrote the record, so that no reply will follow.
    pub is_bookkeeping: bool,
    pub is_api_error: bool,
    /// Whether the record is a tool's result that ends the turn, with no reply to follow.
    pub ends_turn: bool,
    pub background_agents: u64,
    pub message: Message<'a>,
}

/// The `message` field of a `user` or `assistant` record.
#[derive(Default)]
pub(in crate::agents) struct Message<'a> {
    pub id: Text<'a>,
    pub model: Text<'a>,
    pub stop_reason: Text<'a>,
    pub usage: Option<Usage>,
    pub first_text: Text<'a>,
    pub calls: Vec<ToolUse<'a>>,
    pub outputs: Vec<ToolOutput<'a>>,
    pub has_failed_call: bool,
}

/// A `tool_use` block: the model's call of a tool.
#[derive(Default)]
pub(in crate::agents) struct ToolUse<'a> {
    pub id: Text<'a>,
    pub tool: Text<'a>,
    pub file: Text<'a>,
    command_or_question: Text<'a>,
}

/// A `tool_result` block: what a call returned to the model.
pub(in crate::agents) struct ToolOutput<'a> {
    /// The id of the call.
    pub id: Text<'a>,
    /// The output itself, which is a JSON string or a list of content blocks.
    content: Unparsed<'a>,
}

/// The `toolUseResult` field of a record, which holds the details of what a tool did.
#[derive(Default)]
pub(in crate::agents) struct ToolResult<'a> {
    pub file: Text<'a>,
    /// Whether the edit created the file, in which case `content` is set and there are no hunks.
    pub is_creation: bool,
    pub content: Text<'a>,
    /// The hunks of an edit.
    pub patch: Option<Unparsed<'a>>,
    /// A notebook's whole text before and after an edit.
    pub notebook: [Text<'a>; 2],
    /// A command's standard output and standard error.
    pub streams: [Text<'a>; 2],
    /// The file that holds a command's output, if that was too long for the log.
    pub saved_output: Text<'a>,
    pub was_interrupted: bool,
    /// Whether the command's exit status was not zero, but Claude Code did not count that as a
    /// failure, as when `grep` finds nothing.
    pub has_excused_status: bool,
    /// The id under which a command continues in the background.
    pub background_task: Text<'a>,
    /// The id of a background command that this call stopped.
    pub stopped_task: Text<'a>,
    /// The files that changed while a command ran.
    pub shell_edits: Vec<ToolResult<'a>>,
    pub is_deletion: bool,
    pub created_task: Text<'a>,
    pub updated_task: Text<'a>,
    pub new_status: Text<'a>,
    /// The status of each step of a plan that was written whole.
    pub todos: Option<Vec<Text<'a>>>,
    pub has_failed: bool,
}

/// The tokens that one reply spent.
#[derive(Clone, Copy, Default)]
pub(in crate::agents) struct Usage {
    /// The tokens that the session's own model spent, over all the iterations of the reply.
    pub own: Tokens,
    /// The tokens that the reply spent in other kinds of iteration, such as asking an advisor
    /// model.
    pub others: Tokens,
    pub last_own_iteration: Option<Tokens>,
}

pub(super) fn parse(bytes: &[u8]) -> Option<(Record<'_>, &[u8])> {
    let (mut record, mut slug) = (Record::default(), Text::default());
    let rest = Json::record(bytes, |json, key| match key {
        b"type" => record.kind = json.text(),
        b"subtype" => record.subtype = json.text(),
        b"timestamp" => record.timestamp = json.text(),
        b"cwd" | b"relocatedCwd" => record.cwd = json.text(),
        b"gitBranch" => record.branch = json.text(),
        b"version" => record.version = json.text(),
        b"sessionId" => record.session = json.text(),
        b"uuid" => record.uuid = json.text(),
        b"requestId" => record.request = json.text(),
        b"agentId" => record.agent = json.text(),
        b"toolEndsTurn" => record.ends_turn = json.is_true(),
        b"requestSessionId" => record.requested_in = json.text(),
        b"session_id" => record.written_in = json.text(),
        b"slug" => slug = json.text(),
        b"aiTitle" | b"customTitle" => record.title = json.text(),
        b"error" => record.error = json.text(),
        b"forkedFrom" => record.is_forked_copy = !json.is_null(),
        b"isSidechain" => record.is_sidechain = json.is_true(),
        b"parentUuid" => record.is_first_of_chain = json.is_null(),
        b"isMeta" | b"isCompactSummary" => record.is_bookkeeping |= json.is_true(),
        b"isApiErrorMessage" => record.is_api_error = json.is_true(),
        b"pendingBackgroundAgentCount" => record.background_agents = json.number().unwrap_or(0),
        b"message" => record.message.read(json),
        b"turnOrigin" => record.turn_origin = json.text(),
        b"origin" => _ = json.field(b"kind", |json| record.origin = json.text()),
        b"continuedInSessionId" => record.continued_in = json.text(),
        b"startTime" => record.opened_at = json.time(),
        b"totalDuration" => record.open_for = json.number(),
        b"toolDenialKind" => record.was_denied = !json.is_null(),
        b"toolCallEnded" => record.was_stopped = json.text().raw() == b"stopped_during_run",
        b"content" => record.queued = json.text(),
        b"operation" => record.operation = json.text(),
        b"toolDenialByPerson" => record.was_declined = json.is_true(),
        b"permissionDecision" => {
            json.field(b"source", |json| {
                record.was_approved = json.text().raw().starts_with(b"user")
            });
        }
        b"toolUseId" => record.started.id = json.text(),
        b"name" => record.started.tool = json.text(),
        b"toolUseResult" => record.result.read(json, 0),
        _ => {}
    })?;
    let called = record.message.calls.iter_mut().map(|call| &mut call.file);
    for file in called.chain([&mut record.result.file]).filter(|file| is_plan(**file, slug)) {
        *file = Text::default();
    }
    Some((record, rest))
}

/// Whether a path is that of a plan file. Plan mode names the file after the first words of the
/// prompt, so the path is private.
fn is_plan(file: Text, slug: Text) -> bool {
    let parts = file.raw().rsplit(|byte| matches!(byte, b'/' | b'\\'));
    let mut parts = parts.filter(|part| !part.is_empty());
    parts.next().is_some_and(|name| {
        (!slug.raw().is_empty() && name.starts_with(slug.raw()))
            || parts.take(2).eq([&b"plans"[..], b".claude"])
    })
}

impl Record<'_> {
    /// Whether the record was copied from another session: it has a fork's mark, or is a reply that
    /// another session asked for.
    pub fn is_copy(&self) -> bool {
        self.is_forked_copy
            || (self.requested_in.is_present() && self.requested_in.raw() != self.session.raw())
    }

    /// Whether the message's first text starts with `text`.
    pub fn begins(&self, text: &str) -> bool {
        self.message.first_text.raw().starts_with(text.as_bytes())
    }

    /// Whether the terminal wrote the message about something that the model is not asked about.
    pub fn is_local_text(&self) -> bool {
        LOCAL_TEXT.into_iter().any(|text| self.begins(text))
    }

    /// Whether this is a slash or shell command that does not say if it was sent to the model.
    pub fn is_command(&self) -> bool {
        (self.begins("<command-") || self.begins("<bash-input>")) && !self.is_prompt()
    }

    /// Whether the user, or a program in the user's place, wrote the message.
    pub fn is_prompt(&self) -> bool {
        if self.kind.raw() != b"user"
            || !self.message.outputs.is_empty()
            || self.begins(INTERRUPTION)
        {
            return false;
        }
        let origin = if self.turn_origin.is_present() { self.turn_origin } else { self.origin };
        if origin.is_present() {
            return matches!(origin.raw(), b"human" | b"sdk");
        }
        !(self.is_local_text() || self.begins("<command-") || self.begins("<task-notification>"))
    }
}

impl<'a> ToolUse<'a> {
    /// Returns the command, question or file that the user would be asked about.
    pub fn request(&self) -> Text<'a> {
        if self.command_or_question.is_present() { self.command_or_question } else { self.file }
    }

    fn read_input(&mut self, json: &mut Json<'a>) {
        json.object(|json, key| match key {
            b"file_path" | b"notebook_path" => self.file = json.text(),
            b"command" | b"plan" | b"url" if !self.command_or_question.is_present() => {
                self.command_or_question = json.text();
            }
            b"questions" => {
                json.array(|json| {
                    if !self.command_or_question.is_present() {
                        json.field(b"question", |json| self.command_or_question = json.text());
                    }
                });
            }
            _ => {}
        });
    }
}

impl<'a> ToolOutput<'a> {
    /// Returns the output, or its first block of text.
    pub fn text(&self) -> Text<'a> {
        let mut text = self.content.text();
        if !text.is_present() {
            self.content.json().array(|block| {
                if !text.is_present() {
                    block.field(b"text", |json| text = json.text());
                }
            });
        }
        text
    }

    /// Returns the exit status of a command that failed, which is logged only as a first line.
    pub fn exit_code(&self) -> Option<i32> {
        let rest = self.text().raw().strip_prefix(b"Exit code ")?;
        let digits = rest.split(|byte| !byte.is_ascii_digit()).next()?;
        std::str::from_utf8(digits).ok()?.parse().ok()
    }
}

impl<'a> ToolResult<'a> {
    /// Writes the edit's hunks as a unified diff. Claude Code logs a leading tab as two spaces.
    pub fn unified_diff(&self) -> Option<String> {
        let mut diff = String::new();
        self.patch?.json().array(|hunk| {
            let [mut old_start, mut old_lines, mut new_start, mut new_lines] = [0; 4];
            let mut lines = String::new();
            hunk.object(|json, key| match key {
                b"oldStart" => old_start = json.number().unwrap_or(0),
                b"oldLines" => old_lines = json.number().unwrap_or(0),
                b"newStart" => new_start = json.number().unwrap_or(0),
                b"newLines" => new_lines = json.number().unwrap_or(0),
                b"lines" => {
                    json.array(|line| lines.extend(line.text().decode().map(|line| line + "\n")));
                }
                _ => {}
            });
            diff += &format!("@@ -{old_start},{old_lines} +{new_start},{new_lines} @@\n{lines}");
        });
        Some(diff)
    }

    /// Fills in the fields from a tool's result. `depth` is 0 for the result itself, and 1 for a
    /// file change that is nested in a shell command's result.
    fn read(&mut self, json: &mut Json<'a>, depth: usize) {
        json.object(|json, key| match key {
            b"filePath" | b"notebook_path" => self.file = json.text(),
            b"original_file" => self.notebook[0] = json.text(),
            b"updated_file" => self.notebook[1] = json.text(),
            b"stdout" => self.streams[0] = json.text(),
            b"stderr" => self.streams[1] = json.text(),
            b"persistedOutputPath" => self.saved_output = json.text(),
            b"interrupted" => self.was_interrupted = json.is_true(),
            b"returnCodeInterpretation" => self.has_excused_status = !json.is_null(),
            b"backgroundTaskId" => self.background_task = json.text(),
            b"task_id" | b"shell_id" => self.stopped_task = json.text(),
            b"deleted" => self.is_deletion = json.is_true(),
            b"bashEditDiff" if depth == 0 => {
                json.field(b"files", |json| {
                    json.array(|json| self.shell_edits.push_mut(Self::default()).read(json, 1));
                });
            }
            b"type" => self.is_creation = json.text().raw() == b"create",
            b"content" => self.content = json.text(),
            b"structuredPatch" | b"hunks" => self.patch = Some(json.unparsed()),
            b"task" => _ = json.field(b"id", |json| self.created_task = json.text()),
            b"taskId" => self.updated_task = json.text(),
            b"statusChange" => _ = json.field(b"to", |json| self.new_status = json.text()),
            b"success" => self.has_failed = !json.is_true(),
            b"newTodos" => {
                let todos = self.todos.insert(Vec::new());
                json.array(|json| _ = json.field(b"status", |json| todos.push(json.text())));
            }
            _ => {}
        });
    }
}

impl<'a> Message<'a> {
    fn read(&mut self, json: &mut Json<'a>) {
        json.object(|json, key| match key {
            b"id" => self.id = json.text(),
            b"model" => self.model = json.text(),
            b"stop_reason" => self.stop_reason = json.text(),
            b"usage" => self.usage = usage(json),
            b"content" if !json.array(|json| self.read_block(json)) => {
                self.first_text = json.text()
            }
            _ => {}
        });
    }

    fn read_block(&mut self, json: &mut Json<'a>) {
        let [mut kind, mut text] = [Text::default(); 2];
        let (mut call, mut content) = (ToolUse::default(), Unparsed::default());
        json.object(|json, key| match key {
            b"type" => kind = json.text(),
            b"id" | b"tool_use_id" => call.id = json.text(),
            b"name" => call.tool = json.text(),
            b"input" => call.read_input(json),
            b"text" => text = json.text(),
            b"content" => content = json.unparsed(),
            b"is_error" => self.has_failed_call |= json.is_true(),
            _ => {}
        });
        match kind.raw() {
            b"tool_use" => self.calls.push(call),
            b"tool_result" => self.outputs.push(ToolOutput { id: call.id, content }),
            b"text" if !self.first_text.is_present() => self.first_text = text,
            _ => {}
        }
    }
}

fn usage(json: &mut Json) -> Option<Usage> {
    let mut usage = Usage::default();
    let is_object = json.object(|json, key| match key {
        b"iterations" => _ = json.array(|json| read_iteration(json, &mut usage)),
        _ => read_count(json, key, &mut usage.own),
    });
    is_object.then_some(usage)
}

fn read_iteration(json: &mut Json, usage: &mut Usage) {
    let (mut kind, mut tokens) = (Text::default(), Tokens::default());
    json.object(|json, key| match key {
        b"type" => kind = json.text(),
        _ => read_count(json, key, &mut tokens),
    });
    match kind.raw() {
        b"message" => usage.last_own_iteration = Some(tokens),
        b"" => {}
        _ => usage.others += tokens,
    }
}

fn read_count(json: &mut Json, key: &[u8], tokens: &mut Tokens) {
    let field = match key {
        b"input_tokens" => &mut tokens.input,
        b"output_tokens" => &mut tokens.output,
        b"cache_read_input_tokens" => &mut tokens.cache_read,
        b"cache_creation_input_tokens" => &mut tokens.cache_write,
        _ => return,
    };
    *field = json.number().unwrap_or(0);
}

/// Whether `/branch` made this title, from the prompt followed by `(Branch)` or `(Branch 2)`.
pub(super) fn is_branch_title(title: &str) -> bool {
    let unnumbered =
        title.trim_end().trim_end_matches(|c: char| c == ')' || c == ' ' || c.is_ascii_digit());
    unnumbered.ends_with("(Branch")
}
