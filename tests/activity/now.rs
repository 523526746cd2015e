//! What a session is doing, how far its plan is, where it runs, and the usage windows.

use repobs_fixtures::PRIVATE;
use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;
use serde_json::{Value, json};

use crate::support::{Product, Watch};

#[test]
fn watch_follows_the_pending_tool_the_plan_and_the_process() {
    let product = Product::new();
    let log = ClaudeLog::new(&product, product.home());
    let id = log.id();
    log.prompt().live_with(json!({"status": "busy", "tmux": "my work:@2.%5"}));
    let mut watch = Watch::start(&product, &[]);
    let process = json!({"pid": std::process::id(), "tmux": "my work:@2.%5"});
    assert_eq!(watch.state.session(&id)["process"], process);

    // This record changes nothing else about the session.
    log.record(
        json!({"type": "call-started", "toolUseId": "call1", "name": "Edit", "input": PRIVATE}),
    );
    watch.until(|state| state.session(&id)["doing"]["tool"] == "edit");
    log.edit("a.rs").plan(&["completed", "in_progress", "pending"]);
    watch.until(|state| state.session(&id)["plan"] == json!({"done": 1, "total": 3}));
    assert_eq!(watch.state.session(&id)["doing"], Value::Null);
    log.tool_call("Bash");
    watch.until(|state| state.session(&id)["doing"]["tool"] == "shell");
    assert!(product.run(&["status"]).contains("Running a command · 1 of 3 steps"));

    std::fs::remove_file(log.live_path()).unwrap();
    watch.until(|state| state.session(&id)["process"].is_null());
    let session = watch.state.session(&id);
    assert_eq!((&session["doing"], &session["plan"]["total"]), (&Value::Null, &json!(3)));
}

#[test]
fn a_plan_counts_the_newest_steps_less_deleted_ones() {
    let product = Product::new();
    let log = ClaudeLog::new(&product, product.home());
    let create =
        |id: &str| _ = log.tool("TaskCreate", json!({"task": {"id": id, "subject": PRIVATE}}));
    let update = |id: &str, to: &str, success: bool| {
        log.tool(
            "TaskUpdate",
            json!({"taskId": id, "success": success, "statusChange": {"to": to}}),
        );
    };
    let plan = |id: &str| product.status().session(id)["plan"].clone();
    log.prompt();
    ["1", "2", "3"].into_iter().for_each(create);
    update("1", "completed", true);
    update("2", "completed", false);
    update("3", "deleted", true);
    assert_eq!(plan(&log.id()), json!({"done": 1, "total": 2}));
    update("2", "completed", true);
    log.finish().prompt();
    create("4");
    assert_eq!(plan(&log.id()), json!({"done": 0, "total": 1}));

    let codex = CodexLog::new(&product, product.home());
    let steps = json!({"plan": [{"step": PRIVATE, "status": "completed"}, {"step": PRIVATE, "status": "pending"}]});
    codex.begin().call("update_plan", &steps.to_string()).output(10);
    assert_eq!(plan(&codex.id()), json!({"done": 1, "total": 2}));
    codex.script("await tools.update_plan({plan: later})").output(10);
    assert_eq!(plan(&codex.id()), Value::Null);
}

type Situation = (&'static str, fn(&CodexLog), &'static str, &'static str);

#[test]
fn a_script_waits_for_approval_only_where_its_code_says_so() {
    const EDIT: &str = "await tools.apply_patch(patch);";
    const BOTH: &str = "await tools.apply_patch(patch); await tools.exec_command({cmd: 'make'})";
    let situations: &[Situation] = &[
        ("a pending edit", |log| _ = log.script(EDIT), "waiting_approval", "edit"),
        (
            "an applied edit",
            |log| _ = log.script(EDIT).file_change("a", "completed"),
            "running",
            "edit",
        ),
        ("an edit before a command", |log| _ = log.script(BOTH), "waiting_approval", "edit"),
        (
            "the command after it",
            |log| _ = log.script(BOTH).file_change("a", "completed"),
            "running",
            "shell",
        ),
        (
            "an edit behind a command",
            |log| _ = log.script(&format!("await tools.exec_command({{}}); {EDIT}")),
            "running",
            "shell",
        ),
        (
            "a search for an edit",
            |log| _ = log.script("tools.exec_command({cmd: 'rg tools.apply_patch('})"),
            "running",
            "shell",
        ),
        (
            "a search for the permission",
            |log| {
                let command = json!({"cmd": r#"rg '"sandbox_permissions": "require_escalated"'"#});
                log.call("exec_command", &command.to_string());
            },
            "running",
            "shell",
        ),
        (
            "a permission set up first",
            |log| {
                log.script(
                    "const it = {sandbox_permissions: 'require_escalated'}; tools.exec_command(it)",
                );
            },
            "waiting_approval",
            "shell",
        ),
    ];
    let product = Product::new();
    let logs: Vec<_> =
        situations.iter().map(|_| CodexLog::new(&product, product.home()).aged(1)).collect();
    let _locks: Vec<_> = logs.iter().map(CodexLog::lock).collect();
    for ((_, stage, ..), log) in situations.iter().zip(&logs) {
        stage(log.begin());
    }
    let state = product.status();
    for ((name, _, kind, tool), log) in situations.iter().zip(&logs) {
        assert_eq!(state.state(&log.id()), format!("{kind} inferred"), "{name}");
        assert_eq!(state.session(&log.id())["doing"]["tool"], *tool, "{name}");
    }
}

#[test]
fn a_question_that_does_not_block_needs_attention_until_it_is_answered_or_the_turn_ends() {
    let product = Product::new();
    let log = CodexLog::new(&product, product.home());
    let (id, _lock) = (log.id(), log.lock());
    log.begin().ask_without_blocking().call("exec_command", "{}");
    let state = product.status();
    assert_eq!(
        (state.state(&id), state.attention(&id)),
        ("running inferred".into(), vec!["waiting_user"])
    );
    log.item(json!({"type": "UserMessage"}));
    assert_eq!(product.status().attention(&id), [""; 0]);
    log.ask_without_blocking().finish();
    assert_eq!(product.status().attention(&id), ["turn_finished"]);
}

#[test]
fn each_usage_window_keeps_its_newest_reading() {
    let product = Product::new();
    let log = |minutes_ago| CodexLog::new(&product, product.home()).aged(minutes_ago);
    log(5).begin().limits("codex", &[(300, 12.5, -1), (10_080, 40.0, 900)]).limits("codex", &[]);
    log(9).begin().limits("codex", &[(300, 3.0, 60)]).limits("small", &[(300, 99.0, 60)]);
    log(-600).begin().limits("codex", &[(300, 1.0, 900)]);
    for state in [product.status(), product.status()] {
        let row = |row: &Value| {
            format!("{} {} {}", row["name"], row["window_minutes"], row["used_percent"])
        };
        let rows: Vec<_> = state.list("limits").iter().map(row).collect();
        assert_eq!(rows, [r#""codex" 300 12.5"#, r#""codex" 10080 40.0"#, r#""small" 300 99.0"#]);
    }
    let text = product.run(&["status"]);
    assert!(text.contains("Codex 5-hour limit: reset at") && !text.contains("12%"), "{text}");
    assert!(text.contains("Codex weekly limit: 40% used, resets"), "{text}");
}
