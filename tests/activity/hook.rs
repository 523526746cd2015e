//! The Codex hook records events, and has no other effect.

use std::io::Write;
use std::process::{Command, Stdio};

use repobs_fixtures::codex::CodexLog;
use repobs_fixtures::write;
use serde_json::{Value, json};

use crate::support::{Product, Watch};

#[track_caller]
fn run_silently(mut command: Command, input: &[u8]) {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    // The write may fail, because the hook need not read input that is not an event.
    _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), output.stdout, output.stderr),
        (Some(0), vec![], vec![]),
        "{command:?}"
    );
}

fn send(product: &Product, event: &Value) {
    run_silently(product.command(&["hook", "codex"]), event.to_string().as_bytes());
}

fn report(product: &Product, log: &CodexLog, events: &[(&str, &str)]) {
    for (name, call) in events {
        send(product, &log.hook_event(name, call));
    }
}

const ASKS: &[(&str, &str)] = &[("PreToolUse", "one"), ("PermissionRequest", "")];
const WAITING: &str = "waiting_approval inferred";
const RUNNING: &str = "running inferred";

#[test]
fn an_approval_is_pending_from_its_request_until_that_tools_result() {
    let product = Product::new();
    let log = CodexLog::new(&product, product.home());
    let (id, _lock) = (log.id(), log.lock());
    let state = || product.status().state(&id);
    log.begin().script("tools.exec_command({cmd: 'rm -rf build'})");
    let mut watch = Watch::start(&product, &[]);
    assert!(product.run(&["doctor"]).contains("has not reported"));
    report(&product, &log, &[("UserPromptSubmit", ""), ("PreToolUse", "beside")]);
    report(&product, &log, ASKS);
    watch.until(|state| state.session(&id)["state"]["reason"] == "Needs approval");
    assert!(product.run(&["doctor"]).contains("last reported"));

    report(&product, &log, &[("PostToolUse", "beside")]);
    assert_eq!(state(), WAITING);
    report(&product, &log, &[("PostToolUse", "one")]);
    assert_eq!(state(), RUNNING);

    report(&product, &log, ASKS);
    log.output(10);
    assert_eq!(state(), RUNNING, "the log alone can end it");
    log.script("tools.exec_command({})");
    report(&product, &log, ASKS);
    log.event(json!({"type": "turn_aborted"}));
    assert_eq!(state(), "idle_or_turn_finished direct");
}

#[test]
fn without_the_events_of_tool_calls_the_log_ends_each_request() {
    let product = Product::new();
    let log = CodexLog::new(&product, product.home());
    let (id, _lock) = (log.id(), log.lock());
    log.begin();
    report(&product, &log, &[("UserPromptSubmit", "")]);
    for _ in 0..2 {
        log.script("tools.exec_command({cmd: 'rm -rf build'})");
        assert_eq!(product.status().state(&id), RUNNING);
        report(&product, &log, &[("PermissionRequest", "")]);
        assert_eq!(product.status().state(&id), WAITING);
        log.output(10);
        assert_eq!(product.status().state(&id), RUNNING);
    }
}

#[test]
fn in_a_reported_turn_only_the_hook_says_that_anyone_was_asked() {
    let product = Product::new();
    let log = CodexLog::new(&product, product.home());
    let (id, _lock) = (log.id(), log.lock());
    log.begin().ask_approval();
    report(&product, &log, &[("PreToolUse", "one")]);
    assert_eq!(product.status().state(&id), RUNNING);
    log.finish().begin().ask_approval();
    assert_eq!(
        product.status().state(&id),
        WAITING,
        "with the hook removed, the log decides again"
    );
    log.record("turn_context", json!({"approvals_reviewer": "auto_review"}));
    report(&product, &log, ASKS);
    assert_eq!(product.status().state(&id), RUNNING);
}

#[test]
fn a_subagents_request_makes_its_parent_wait_even_after_the_parents_turn() {
    let product = Product::new();
    let parent = CodexLog::new(&product, product.home());
    let child = parent.subagent();
    let _locks = [parent.lock(), child.lock()];
    parent.turn();
    child.begin().script("tools.exec_command({})");
    let mut request = child.hook_event("PermissionRequest", "");
    (request["session_id"], request["agent_id"]) = (json!(parent.key), json!(child.key));
    send(&product, &request);
    report(&product, &parent, &[("Stop", "")]);
    assert_eq!(product.status().state(&parent.id()), WAITING);
    child.event(json!({"type": "turn_aborted"}));
    assert_eq!(product.status().state(&parent.id()), "idle_or_turn_finished direct");
}

#[test]
fn whatever_it_is_given_it_prints_nothing_and_succeeds() {
    let mut product = Product::new();
    let event = CodexLog::new(&product, product.home()).hook_event("Stop", "").to_string();
    let astray =
        json!({"session_id": "../../x", "turn_id": "t", "hook_event_name": "Stop"}).to_string();
    for input in [&b""[..], b"{", b"[]", b"\xff\0", astray.as_bytes(), &b"[".repeat(1 << 20)] {
        run_silently(product.command(&["hook", "codex"]), input);
    }
    for arguments in [&["hook"][..], &["hook", "--help"], &["hook", "other", "-V"]] {
        run_silently(product.command(arguments), event.as_bytes());
    }
    assert!(!product.data_dir().join("codex-hook").exists());
    run_silently(
        product.command(&["hook", "codex", "--later", "--data-dir"]),
        format!("\u{feff}{event}\r\n").as_bytes(),
    );
    assert!(product.run(&["doctor"]).contains("last reported"));

    let mut unfed = product.command(&["hook", "codex"]).stdin(Stdio::piped()).spawn().unwrap();
    let _open_input = unfed.stdin.take();
    assert!(unfed.wait().unwrap().success());

    write(&product.scratch("file"), "");
    product.env.push(("REPOBS_DATA_DIR", product.scratch("file/data").into()));
    run_silently(product.command(&["hook", "codex"]), event.as_bytes());
}

#[cfg(unix)]
#[test]
fn the_printed_entry_reports_to_this_data_folder_and_outlives_the_program() {
    let mut product = Product::new();
    product.env.push(("REPOBS_DATA_DIR", product.data_dir().join("Ann's $data").into()));
    let log = CodexLog::new(&product, product.home());
    let _lock = log.lock();
    let entry: Value = serde_json::from_str(&product.run(&["settings", "--codex-hook"])).unwrap();
    assert!(!product.codex_home().join("hooks.json").exists());
    let line = entry["hooks"]["PermissionRequest"][0]["hooks"][0]["command"].as_str().unwrap();
    let request = log.begin().script("tools.exec_command({})").hook_event("PermissionRequest", "");
    for line in [
        line,
        &line.replace(" hook codex", "-gone hook codex"),
        &line.replace(" hook ", " unknown "),
    ] {
        let mut shell = product.sandbox.command("sh");
        shell.args(["-c", line]);
        run_silently(shell, request.to_string().as_bytes());
    }
    assert_eq!(product.status().state(&log.id()), WAITING);
}
