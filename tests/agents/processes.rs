//! The states that only an agent's running processes can tell.

use repobs_fixtures::any_agent::{AgentLog, Step::*};
use repobs_fixtures::codex::CodexLog;
use repobs_fixtures::gemini::GeminiLog;
use repobs_fixtures::opencode::OpenCodeLog;
use repobs_fixtures::process::StandIn;
use repobs_fixtures::write;
use serde_json::json;

use crate::support::{Product, Watch};

fn becomes(watch: &mut Watch, log: &dyn AgentLog, wanted: &str) {
    watch.until(|state| state.state(&log.session_id()) == wanted);
}

#[test]
fn geminis_command_awaits_approval_until_a_shell_runs_it() {
    let (product, repo) = Product::with_repo();
    let earlier = GeminiLog::new(&product, &repo.path);
    earlier.steps(&[Prompt, Answer]);
    std::thread::sleep(std::time::Duration::from_millis(50));
    let mut gemini = StandIn::start(&product, "gemini", &repo.path);
    let log = GeminiLog::new(&product, &repo.path);
    log.steps(&[Prompt, PendingCommand]);
    let mut watch = Watch::start(&product, &[]);
    becomes(&mut watch, &log, "waiting_approval inferred");
    assert_eq!(watch.state.state(&earlier.session_id()), "ended inferred");
    gemini.start_command();
    becomes(&mut watch, &log, "running inferred");
    drop(gemini);
    becomes(&mut watch, &log, "ended inferred");
}

#[test]
fn opencodes_command_awaits_approval_until_its_output_file_appears() {
    let (product, repo) = Product::with_repo();
    let log = OpenCodeLog::new(&product, &repo.path, 2);
    let _unrelated = StandIn::start(&product, "opencode", &repo.path);
    let service = StandIn::locking(&product, "opencode", &product.home(), &log.file());
    log.steps(&[Prompt, PendingCommand]);
    let mut watch = Watch::start(&product, &[]);
    becomes(&mut watch, &log, "waiting_approval inferred");
    write(&log.file().with_file_name("shell").join("project/sh_1.out"), "");
    becomes(&mut watch, &log, "running inferred");
    drop(service);
    becomes(&mut watch, &log, "ended inferred");
}

#[test]
fn an_approved_codex_command_runs_once_codex_has_started_a_process() {
    let (product, repo) = Product::with_repo();
    let [mut earlier, mut codex] = [(); 2].map(|()| StandIn::start(&product, "codex", &repo.path));
    earlier.start_command();
    let mut stranger = StandIn::start(&product, "editor", &repo.path);
    let log = CodexLog::new(&product, &repo.path);
    let _lock = log.begin().ask_approval().lock();
    stranger.start_command();
    let mut watch = Watch::start(&product, &[]);
    assert_eq!(watch.state.state(&log.id()), "waiting_approval inferred");
    codex.start_command();
    becomes(&mut watch, &log, "running inferred");
}

#[test]
fn a_codex_thread_that_was_replaced_or_quit_stops_waiting_while_its_lock_is_still_held() {
    let (product, repo) = Product::with_repo();
    let terminal = StandIn::start(&product, "codex", &repo.path);
    let offer_plan = || {
        let log = CodexLog::new(&product, &repo.path).with_header("originator", json!("codex-tui"));
        let lock = log.begin().item(json!({"type": "Plan"})).finish().lock();
        (log, lock)
    };
    let (first, _lock) = offer_plan();
    let mut watch = Watch::start(&product, &[]);
    assert_eq!(watch.state.attention(&first.id()), ["waiting_user"]);
    let (second, _lock) = offer_plan();
    becomes(&mut watch, &first, "ended inferred");
    becomes(&mut watch, &second, "waiting_user inferred");
    drop(terminal);
    becomes(&mut watch, &second, "ended inferred");
    assert!(!watch.state.attention(&second.id()).contains(&"waiting_user"));
}

#[test]
fn in_opencode_a_command_of_the_user_opens_no_turn_and_a_call_that_says_stop_ends_none() {
    let (product, repo) = Product::with_repo();
    let log = OpenCodeLog::new(&product, &repo.path, 1);
    let _process = StandIn::locking(&product, "opencode", &repo.path, &log.file());
    let is_running = || product.status().state(&log.session_id()).starts_with("running");
    log.steps(&[Prompt, Answer]);
    log.user_command();
    assert!(!is_running());
    log.steps(&[Prompt]);
    log.call_that_says_stop();
    assert!(is_running());
}
