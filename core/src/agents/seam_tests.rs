//! Checks that the events suit a new sink, and that the reader suits a source that is not JSONL.

#![expect(clippy::disallowed_types, reason = "the example source is an agent's own database")]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use repobs_fixtures::write;
use rusqlite::Connection;
use serde_json::{Value, json};

use super::events::{CommandEnd, Event, EventSink, Events, FileChange, PrivateText, TurnEnd};
use super::reader::Agent;
use super::reducer::Summary;
use super::replay::ReplayCache;
use super::session_index::Assembled;
use super::source::{Focus, OtherChanges, Source};
use super::{LogId, Process, Provider, Reader, Reading, ScanRequest, Scope, Turn};
use crate::cache::CacheFile;
use crate::model::{SessionId, Tokens};

/// Describes each command, result and edit, which is what a sink for test runs or authors needs.
#[derive(Default)]
struct WorkList(Vec<String>);

fn shown(text: PrivateText) -> String {
    text.read().unwrap_or_default().expose().to_owned()
}

impl EventSink for WorkList {
    fn accept(&mut self, _: Option<Timestamp>, event: &Event, _: &Summary) {
        self.0.push(match event {
            Event::CommandStarted { command, .. } => format!("start {}", shown(command.text)),
            Event::CommandEnded { end: CommandEnd::Exited(exit), .. } => {
                let command =
                    exit.command.map(|it| format!(" {} in {:?}", shown(it.text), it.folder));
                let output = exit.output.map(shown).unwrap_or_default();
                format!("end{} {:?}: {output}", command.unwrap_or_default(), exit.code)
            }
            Event::FileEdited(edit) => match edit.change {
                FileChange::Created(text) => format!("created {}: {}", edit.path, shown(text)),
                FileChange::Replaced { .. } | FileChange::Hashed(_) => {
                    format!("replaced {}", edit.path)
                }
                FileChange::Unknown => format!("edited {}", edit.path),
                FileChange::Patched(text) => format!("patched {}: {}", edit.path, shown(text)),
                FileChange::Written(text) => format!("wrote {}: {}", edit.path, shown(text)),
                FileChange::Deleted(text) => format!("deleted {}: {}", edit.path, shown(text)),
                FileChange::MovedFrom(path) => format!("moved {} to {}", shown(path), edit.path),
            },
            _ => return,
        });
    }

    fn reset(&mut self) {
        self.0.clear();
    }

    fn heap_bytes(&self) -> usize {
        0
    }
}

fn work_in(provider: Provider, records: &[Value]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.jsonl");
    write(&path, records.iter().map(|record| format!("{record}\n")).collect::<String>());
    let mut cache = ReplayCache::<WorkList>::default();
    let (work, outcome) = cache.replay(provider, &LogId::of_file(path.into()), &|| false);
    outcome.unwrap();
    work.0.clone()
}

#[test]
fn claude_events_carry_commands_results_and_edits() {
    let call = |name: &str, input: Value| {
        let block = json!({"type": "tool_use", "id": "T", "name": name, "input": input});
        json!({"type": "assistant", "message": {"content": [block]}})
    };
    let result = |content: Value, is_error: bool, result: Value| {
        let block = json!({
            "type": "tool_result", "tool_use_id": "T", "content": content, "is_error": is_error,
        });
        json!({"type": "user", "cwd": "/r", "message": {"content": [block]}, "toolUseResult": result})
    };
    let hunk =
        json!({"oldStart": 3, "oldLines": 1, "newStart": 3, "newLines": 1, "lines": ["-a", "+b"]});
    let records = [
        call("Bash", json!({"command": "cargo test"})),
        result(json!("Exit code 101\nFAILED"), true, json!("Error")),
        call("Edit", json!({"file_path": "a"})),
        result(json!([{"text": "ok"}]), false, json!({"filePath": "a", "structuredPatch": [hunk]})),
        call("Write", json!({"file_path": "/r/b"})),
        result(json!("ok"), false, json!({"type": "create", "content": "new\n"})),
    ];
    let right = [
        "start cargo test",
        "end Some(101): FAILED",
        "patched /r/a: @@ -3,1 +3,1 @@\n-a\n+b\n",
        "created /r/b: new\n",
    ];
    assert_eq!(work_in(Provider::Claude, &records), right);
}

#[test]
fn codex_events_carry_commands_results_and_edits() {
    let completed = |item: Value| json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}});
    let records = [
        completed(json!({
            "type": "CommandExecution", "id": "1", "command": ["/bin/bash", "-lc", "cargo test"],
            "cwd": "file:///my%20r", "status": "failed", "exit_code": -1, "aggregated_output": "FAILED",
        })),
        completed(json!({"type": "FileChange", "id": "2", "status": "completed", "changes": {
            "/r/a": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n", "move_path": "/r/b"},
            "/r/c": {"type": "delete", "content": "old\n"},
        }})),
    ];
    let right = [
        "end cargo test in Some(\"/my r\") Some(-1): FAILED",
        "patched /r/a: @@ -1 +1 @@\n-a\n+b\n",
        "moved /r/a to /r/b",
        "deleted /r/c: old\n",
    ];
    assert_eq!(work_in(Provider::Codex, &records), right);
}

/// A source for one database that holds many sessions, in rows that are updated in place.
#[derive(Default)]
struct Rows {
    summaries: BTreeMap<String, Summary>,
}

impl Source for Rows {
    fn open(_: CacheFile) -> Self {
        Self::default()
    }

    fn refresh(&mut self, request: &ScanRequest, _: &Focus, _: &dyn Fn() -> bool) -> OtherChanges {
        let database = Connection::open(request.roots[0].join("agent.db")).unwrap();
        let mut query = database.prepare("SELECT session, is_done, tokens FROM turns").unwrap();
        let mut rows = query.query([]).unwrap();
        self.summaries.clear();
        while let Some(row) = rows.next().unwrap() {
            let mut events = Events::new(
                &request.roots[0],
                self.summaries.entry(row.get_unwrap(0)).or_default(),
                None,
            );
            events.at = Some(request.now);
            events.emit(Event::TurnStarted);
            let tokens = Tokens { output: row.get_unwrap::<_, u32>(2).into(), ..Tokens::default() };
            events.emit(Event::Usage { reply: None, tokens });
            if row.get_unwrap(1) {
                events.emit(Event::TurnEnded(TurnEnd::Finished));
            }
        }
        OtherChanges::default()
    }

    fn describe(&self, _: &dyn Fn(&Path) -> bool, reading: &mut Reading) {
        reading.health.logs = self.summaries.len();
    }

    fn save_if_due(&mut self, _: Timestamp) {}
}

struct RowAgent;

impl Agent for RowAgent {
    type Source = Rows;

    fn probe(&mut self, _: &[PathBuf]) -> bool {
        false
    }

    fn is_live(&self, _: &Path) -> bool {
        false
    }

    fn assemble(&mut self, rows: &mut Rows, now: Timestamp) -> Vec<(SessionId, Option<Assembled>)> {
        let mut sessions = Vec::new();
        for (key, summary) in &rows.summaries {
            let id = SessionId::new(Provider::Codex, key).unwrap();
            let evidence = summary.evidence(&id, summary.details(&id, now), Process::Unknown);
            sessions.push((id, Some(Assembled::new(evidence, summary, Vec::new(), Vec::new()))));
        }
        sessions
    }

    fn describe(&self, _: &Rows, _: &mut Reading) {}
}

#[test]
fn a_database_whose_rows_change_can_be_a_source() {
    let folder = tempfile::tempdir().unwrap();
    let database = Connection::open(folder.path().join("agent.db")).unwrap();
    let mut reader = Reader::of(RowAgent, CacheFile::new(folder.path(), "rows"));
    let mut after = |statements: &str| -> Vec<_> {
        database.execute_batch(statements).unwrap();
        let roots = vec![folder.path().to_owned()];
        let request = ScanRequest { roots, scope: Scope::default(), now: Timestamp::now() };
        let sessions = reader.scan(&request, &|| false).sessions;
        sessions.iter().map(|own| (own.turn, own.details.tokens.unwrap().output)).collect()
    };
    let fill = "CREATE TABLE turns (session, is_done, tokens);
                INSERT INTO turns VALUES ('a', 1, 5), ('a', 0, 0), ('b', 1, 7)";
    assert_eq!(after(fill), [(Turn::Generating, 5), (Turn::Finished, 7)]);
    let finish = "UPDATE turns SET is_done = 1, tokens = 3 WHERE NOT is_done";
    assert_eq!(after(finish), [(Turn::Finished, 8), (Turn::Finished, 7)]);
}
