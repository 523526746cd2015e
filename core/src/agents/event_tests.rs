//! Checks the commands, results and edits that decoders emit, as a new sink would get them.

use jiff::Timestamp;
use repobs_fixtures::write;
use serde_json::{Value, json};

use super::events::{CommandEnd, Event, EventSink, FileChange, PrivateText};
use super::reducer::Summary;
use super::replay::ReplayCache;
use super::{LogId, Provider};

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

#[test]
fn copilot_events_carry_each_file_of_a_patch() {
    let part = |old: &str, new: &str, lines: &str| {
        format!("\ndiff --git a/x b/x\n--- a/{old}\n+++ b/{new}\n@@ -1 +1 @@\n{lines}\n")
    };
    let diff = part("r/a", "r/b", "-a\n+b\n \n")
        + &part("dev/null", "r/c", "+new\n")
        + &part("r/d", "dev/null", "-old\n");
    let edits = ["/r/a", "/r/b", "/r/c", "/r/d", "/r/e"].map(|path| json!({"path": path}));
    let data = json!({"success": true, "fileEdits": edits, "result": {"detailedContent": diff}});
    let right = [
        "patched /r/a: @@ -1 +1 @@\n-a\n+b\n",
        "moved /r/a to /r/b",
        "created /r/c: new\n",
        "deleted /r/d: old\n",
        "edited /r/e",
    ];
    assert_eq!(
        work_in(Provider::Copilot, &[json!({"type": "tool.execution_complete", "data": data})]),
        right
    );
}
