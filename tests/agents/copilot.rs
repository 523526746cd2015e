//! What is particular to Copilot CLI.

use repobs_fixtures::any_agent::{AgentLog, OUTPUT, Step::*};
use repobs_fixtures::copilot::CopilotLog;
use repobs_fixtures::{PRIVATE, write};
use serde_json::json;

use crate::support::{Product, Watch};

#[test]
fn an_approval_is_direct_until_it_is_answered_and_a_kill_cuts_the_turn_off() {
    let (product, repo) = Product::with_repo();
    let log = CopilotLog::new(&product, &repo.path);
    let (id, lock) = (log.session_id(), log.lock());
    let request = json!({"requestId": "r", "permissionRequest": {"kind": "shell", "fullCommandText": PRIVATE}});
    log.step(Prompt);
    log.record("permission.requested", request).step(PendingCommand);
    let mut watch = Watch::start(&product, &[]);
    assert_eq!(watch.state.state(&id), "waiting_approval direct");
    log.record("permission.completed", json!({"requestId": "r", "result": {"kind": "approved"}}));
    watch.until(|state| state.state(&id) == "running inferred");
    drop(lock);
    watch.until(|state| state.state(&id) == "ended direct" && state.attention(&id) == ["cut_off"]);
}

#[test]
fn a_turn_stays_open_for_a_subagent_in_the_background() {
    let (product, repo) = Product::with_repo();
    let log = CopilotLog::new(&product, &repo.path);
    let (id, _lock) = (log.session_id(), log.lock());
    log.step(Prompt);
    log.record("subagent.started", json!({"toolCallId": "t"})).step(Answer);
    assert_eq!(product.status().state(&id), "running_subagents inferred");
    log.record("subagent.completed", json!({"toolCallId": "t"}));
    assert_eq!(product.status().state(&id), "idle_or_turn_finished direct");
}

#[test]
fn an_older_releases_tokens_count_at_its_exit_and_a_resume_undoes_the_end() {
    let (product, repo) = Product::with_repo();
    let log = CopilotLog::new(&product, &repo.path);
    let id = log.session_id();
    for runs in 1..=2 {
        log.record("session.resume", json!({})).step(Prompt);
        log.record("assistant.message", json!({"toolRequests": []}))
            .record("assistant.turn_end", json!({}));
        assert!(product.status().session(&id)["tokens"].is_null());
        let models = json!({"demo-model": {"usage": {"outputTokens": runs * OUTPUT}}});
        log.record("session.shutdown", json!({"modelMetrics": models, "eventsFileSizeBytes": 1}));
        let state = product.status();
        assert_eq!(
            (state.output_tokens(&id), state.state(&id)),
            (runs * OUTPUT, "ended direct".into())
        );
    }
    let opened = json!({&id["copilot:".len()..]: {"openedAt": jiff::Timestamp::now()}});
    write(&product.agent_home("copilot").join("open-sessions-state.json"), opened.to_string());
    assert_eq!(product.status().state(&id), "idle_or_turn_finished inferred");
}

#[test]
fn the_plan_comes_from_the_sessions_own_database() {
    let (product, repo) = Product::with_repo();
    let log = CopilotLog::new(&product, &repo.path);
    log.step(Prompt);
    log.call("sql", json!({"query": PRIVATE}));
    let fill = format!(
        "CREATE TABLE todos (title, status); INSERT INTO todos VALUES ('{PRIVATE}', 'done'), ('', 'pending')"
    );
    rusqlite::Connection::open(log.folder.join("session.db"))
        .unwrap()
        .execute_batch(&fill)
        .unwrap();
    let state = product.read_only(|| product.status());
    assert_eq!(state.session(&log.session_id())["plan"], json!({"done": 1, "total": 2}));
}
