//! A session's text is returned only by the query for excerpts, and appears in no other output.

use repobs_core::{Config, Depth, Error, Excerpt, Query, Scan};
use repobs_fixtures::PRIVATE;
use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;
use serde_json::json;

use crate::support::{Product, Watch};

/// Queries a session's excerpts, and returns its first prompt, last reply and pending request.
fn excerpts(product: &Product, id: &str) -> Result<[String; 3], Error> {
    let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
    let found = Scan::take(&config, Depth::Places)?.ask(Query::excerpts(id.parse()?, None))?;
    assert!(!format!("{found:?}").contains(PRIVATE));
    let text = |it: Option<Excerpt>| it.map(|it| it.reveal().to_owned()).unwrap_or_default();
    Ok([found.first_prompt, found.last_reply, found.pending].map(text))
}

#[test]
fn excerpts_are_short_masked_and_only_given_once_turned_on() {
    let product = Product::new();
    let log = ClaudeLog::new(&product, product.home());
    log.user(json!("<command-name>/model</command-name>"));
    log.user(json!(format!("Use\u{1b} API_TOKEN=hunter2\r\n\r\n{}", "é".repeat(900)))).finish();
    log.prompt().tool("Bash", json!({})).tool_call_with("Bash", json!({"command": "make all"}));
    log.live("busy");
    assert!(excerpts(&product, &log.id()).is_err());

    product.run(&["settings", "--excerpts", "on"]);
    let [prompt, reply, pending] = excerpts(&product, &log.id()).unwrap();
    assert!(
        prompt.starts_with("Use\u{fffd} API_TOKEN=••••\néé") && prompt.ends_with("é…"),
        "{prompt}"
    );
    assert_eq!((prompt.chars().count(), &*reply, &*pending), (400, PRIVATE, "make all"));
    log.interrupt().live("idle");
    assert_eq!(excerpts(&product, &log.id()).unwrap()[2], "");
}

#[test]
fn a_call_that_never_got_its_result_is_not_pending_once_the_work_goes_on() {
    let product = Product::new();
    product.run(&["settings", "--excerpts", "on"]);
    let log = ClaudeLog::new(&product, product.home());
    log.prompt().tool_call_with("Bash", json!({"command": "make old"}));
    log.user(json!("<task-notification>done</task-notification>"));
    log.tool_call_with("Bash", json!({"command": "make new"})).live("busy");
    assert_eq!(excerpts(&product, &log.id()).unwrap()[2], "make new");
}

#[test]
fn codex_shows_the_command_or_question_and_not_the_code_around_it() {
    let product = Product::new();
    product.run(&["settings", "--excerpts", "on"]);
    let log = CodexLog::new(&product, product.home());
    let (helper, _lock) = (log.subagent(), log.lock());
    let pending = || excerpts(&product, &log.id()).unwrap()[2].clone();
    log.begin().script(r#"text(await tools.exec_command({"cmd": "rm -rf \"a b\""}))"#);
    assert_eq!(pending(), "rm -rf \"a b\"");
    log.output(10).script(r#"tools.apply_patch("*** Begin Patch\n*** Add File: a.rs\n+text")"#);
    assert_eq!(pending(), "a.rs");
    log.output(10).ask_without_blocking();
    assert_eq!(pending(), PRIVATE);
    log.item(json!({"type": "AgentMessage", "content": [{"text": "Done"}]})).finish();
    let _helper_lock = helper.lock();
    helper.begin().call("shell", r#"{"command": ["git", "push"]}"#);
    let right = [format!("{PRIVATE}  and\nmore"), "Done".into(), "git push".into()];
    assert_eq!(excerpts(&product, &log.id()).unwrap(), right);
}

/// Checks that transcript text is never printed or stored. `Product::run` looks for the `PRIVATE`
/// marker in what was printed, and `Product::status` also looks in the data folder.
#[test]
fn no_output_holds_transcript_text_with_excerpts_on_or_off() {
    let (product, repo) = Product::with_repo();
    repo.write("a.rs", "new\n");
    let (claude, codex) =
        (ClaudeLog::new(&product, &repo.path), CodexLog::new(&product, &repo.path));
    claude
        .prompt()
        .edit("a.rs")
        .plan(&["pending"])
        .finish()
        .prompt()
        .tool_call("Bash")
        .live("busy");
    let _lock = codex.lock();
    codex.begin().edit("a.rs").finish().begin().ask_without_blocking().ask_approval();
    let ids = [claude.id(), codex.id()];
    for switch in ["off", "on"] {
        product.run(&["settings", "--excerpts", switch]);
        let folder = repo.path.to_str().unwrap();
        let mut requests = vec![vec!["status"], vec!["log"], vec!["find", "a.rs"]];
        requests.extend([vec!["changes", folder], vec!["plan", folder]]);
        for id in &ids {
            assert_eq!(excerpts(&product, id).is_ok_and(|all| all[2] == PRIVATE), switch == "on");
            requests.push(vec!["story", id]);
        }
        for request in requests {
            product.run(&request);
            product.run(&[&request[..], &["--json"]].concat());
        }
        for request in
            [&["doctor"][..], &["log", "--markdown"], &["feedback", folder], &["settings"]]
        {
            product.run(request);
        }
        assert_eq!(product.run(&["find", &PRIVATE[1..], "--json"]).trim(), "[]");
        assert!(!Watch::start(&product, &[]).state.0.to_string().contains(PRIVATE));
        for (command, name) in [("report", "a.html"), ("report", "a.md"), ("export", "a.json")] {
            product.run(&[command, &product.file(name)]);
            assert!(!std::fs::read_to_string(product.scratch(name)).unwrap().contains(PRIVATE));
        }
        product.status();
    }
}
