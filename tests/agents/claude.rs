//! Reading Claude Code's sessions, with each situation set up as the files that Claude Code leaves.

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::{PRIVATE, append, write};
use serde_json::{Value, json};

use crate::support::Product;

const OUTPUT: u64 = ClaudeLog::OUTPUT;
/// A process id that no running process has.
const DEAD: u32 = 0x7fff_fff0;

type Situation = (&'static str, &'static str, fn(&mut ClaudeLog));

#[test]
fn each_situation_has_its_true_state() {
    let situations: &[Situation] = &[
        ("fresh", "idle_or_turn_finished direct", |log| _ = log.live("idle")),
        ("streaming", "running direct", |log| _ = log.prompt().live("busy")),
        ("approval", "waiting_approval direct", |log| {
            _ = log.prompt().waiting("permission prompt")
        }),
        ("question", "waiting_user direct", |log| _ = log.prompt().waiting("input needed")),
        ("an unheard-of wait", "waiting_user direct", |log| _ = log.prompt().waiting(PRIVATE)),
        ("finished", "idle_or_turn_finished direct", |log| _ = log.turn().live("idle")),
        ("background shell", "idle_or_turn_finished direct", |log| _ = log.turn().live("shell")),
        ("interrupted", "idle_or_turn_finished inferred", |log| {
            log.prompt()
                .tool_call("Bash")
                .user(json!("[Request interrupted by user]"))
                .live_with(json!({}));
        }),
        ("API error", "error direct", |log| _ = log.prompt().api_error("rate_limit").live("idle")),
        ("retrying after an error", "running direct", |log| {
            _ = log.prompt().api_error("server_error").prompt().live("busy")
        }),
        ("foreground subagent", "running_subagents direct", |log| {
            _ = log.prompt().tool_call("Agent").live("busy")
        }),
        ("background subagent", "running_subagents direct", |log| {
            _ = log.live("busy").turn().subagent().prompt()
        }),
        ("background job", "idle_or_turn_finished direct", |log| {
            _ = log.turn().live_with(json!({"status": "idle", "kind": "bg"}))
        }),
        ("exited or cleared", "ended inferred", |log| _ = log.turn()),
        ("killed", "ended direct", |log| {
            _ = log.prompt().live_with(json!({"status": "waiting", "pid": DEAD}))
        }),
        ("recycled pid", "ended direct", |log| {
            _ = log.prompt().live_with(json!({"status": "busy", "startedAt": 1_000}))
        }),
        ("in a container", "running inferred", |log| {
            log.prompt().live_with(
                json!({"status": "busy", "pid": DEAD, "pidDomain": "linux:other:pid:[1]"}),
            );
        }),
        ("a future status", "unknown unknown", |log| _ = log.turn().live(PRIVATE)),
        ("approval and question alike", "waiting_approval inferred", |log| {
            log.version = "2.1.205";
            log.prompt().waiting("permission prompt");
        }),
        ("no status yet", "running inferred", |log| {
            _ = log.live_with(json!({})).prompt().tool_call("Bash")
        }),
        ("before live files", "idle_or_turn_finished inferred", |log| {
            log.version = "2.0.76";
            log.turn();
        }),
        ("before live files, long ago", "unknown unknown", |log| {
            (log.version, log.minutes_ago) = ("2.0.76", 30);
            log.prompt().tool_call("Bash");
        }),
        ("only a title", "absent ", |log| _ = log.title("Stub")),
    ];
    let product = Product::new();
    let ids = situations.iter().map(|(_, _, stage)| {
        let mut log = ClaudeLog::new(&product, product.home());
        stage(&mut log);
        log.id()
    });
    let ids: Vec<_> = ids.collect();
    // The second scan comes from the cache.
    for state in [product.status(), product.status()] {
        situations
            .iter()
            .zip(&ids)
            .for_each(|((name, right, _), id)| assert_eq!(state.state(id), *right, "{name}"));
    }
    assert!(product.run(&["doctor"]).contains("1 live file with a status from a newer release"));
}

#[test]
fn the_live_process_outranks_a_dead_one_for_the_same_session() {
    let product = Product::new();
    let (log, mut earlier) =
        (ClaudeLog::new(&product, product.home()), ClaudeLog::new(&product, product.home()));
    earlier.key = log.key.clone();
    earlier.live_with(json!({"status": "waiting", "waitingFor": "permission prompt", "pid": DEAD}));
    log.turn().live("idle");
    assert_eq!(product.status().state(&log.id()), "idle_or_turn_finished direct");
}

#[test]
fn tokens_count_once_across_blocks_subagents_and_forks() {
    let product = Product::new();
    let [log, marked, unmarked] =
        [9, 5, 5].map(|age| ClaudeLog::new(&product, product.home()).aged(age));
    let reply = ClaudeLog::final_reply();
    let mut partial = reply.clone();
    partial["message"]["usage"]["output_tokens"] = json!(1);
    log.prompt()
        .record(partial)
        .record(reply.clone())
        .record(reply.clone())
        .tool_call("Bash")
        .tool_result(500)
        .subagent()
        .turn();
    unmarked.record(reply).turn();
    let mut copy = ClaudeLog::final_reply();
    copy["forkedFrom"] = json!({"sessionId": "gone"});
    marked.record(copy).turn();
    let state = product.status();
    assert_eq!(
        [&log, &marked, &unmarked].map(|log| state.output_tokens(&log.id())),
        [3 * OUTPUT, OUTPUT, OUTPUT]
    );
    assert_eq!(
        (state.list("sessions").len(), &state.session(&log.id())["subagents"]),
        (3, &json!(1))
    );
}

#[test]
fn a_title_is_never_the_prompt_in_disguise() {
    let product = Product::new();
    let [renamed, branched, automatic] = [(); 3].map(|()| ClaudeLog::new(&product, product.home()));
    let custom =
        |log: &ClaudeLog, title: String| _ = log.turn().custom_title(&title).title("Generated");
    custom(&renamed, "Mine".into());
    custom(&branched, format!("{PRIVATE} (Branch 2)"));
    custom(&automatic, PRIVATE.into());
    write(&automatic.title_path(), r#"{"by":"auto"}"#);
    let state = product.status();
    assert_eq!(
        [renamed, branched, automatic].map(|log| state.session(&log.id())["title"].clone()),
        ["Mine", "Generated", "Generated"]
    );
}

#[test]
fn a_transcript_that_moves_stays_one_session_and_follows_its_folder() {
    let (product, repo) = Product::with_repo();
    let (mut log, linked) =
        (ClaudeLog::new(&product, &repo.path), repo.worktree(".claude/worktrees/entered"));
    log.turn();
    assert_eq!(product.status().place(&log.id()), Some(repo.path.clone()));
    let moved = product.claude_home().join("projects/-other").join(log.path.file_name().unwrap());
    std::fs::create_dir_all(moved.parent().unwrap()).unwrap();
    std::fs::rename(&log.path, &moved).unwrap();
    (log.path, log.cwd) = (moved, linked.path.clone());
    log.turn();
    repo.git(&["switch", "-c", "elsewhere"]);
    let state = product.status();
    assert_eq!(
        (state.list("sessions").len(), state.place(&log.id()), state.output_tokens(&log.id())),
        (1, Some(linked.path), 2 * OUTPUT)
    );
}

#[test]
fn extra_roots_are_read_and_a_provider_can_be_turned_off() {
    let product = Product::new();
    let (usual, extra) = (
        ClaudeLog::new(&product, product.home()),
        ClaudeLog::in_home(product.path("work-profile"), product.home()),
    );
    [&usual, &extra].iter().for_each(|log| _ = log.turn());
    let sessions_after = |flags: &[&str]| {
        product.run(&[&["settings"], flags].concat());
        product.status().list("sessions").len()
    };
    assert_eq!(sessions_after(&[]), 1);
    assert_eq!(
        sessions_after(&["--add-claude-root", product.path("work-profile").to_str().unwrap()]),
        2
    );
    assert_eq!(sessions_after(&["--claude", "off"]), 0);
}

#[test]
fn presence_says_whether_a_process_has_the_session_open() {
    let product = Product::new();
    let [open, exited, elsewhere] = [(); 3].map(|()| ClaudeLog::new(&product, product.home()));
    open.turn().live("idle");
    exited.turn();
    elsewhere.turn().live_with(json!({"status": "idle", "pidDomain": "linux:other:pid:[1]"}));
    let state = product.status();
    assert_eq!(
        [open, exited, elsewhere].map(|log| state.session(&log.id())["presence"].clone()),
        ["alive", "gone", "unknown"]
    );
}

#[test]
fn a_workflows_agent_counts_and_works_only_until_it_has_finished() {
    let endings: &[Situation] = &[
        ("at work", "running_subagents", |agent| _ = agent.tool_call("Bash").tool_result(0)),
        ("a last reply", "running", |agent| _ = agent.record(ClaudeLog::final_reply())),
        ("handed in", "running", |agent| _ = agent.tool_call("StructuredOutput").tool_result(0)),
        ("handed in and refused", "running_subagents", |agent| {
            let refusal =
                json!([{"type": "tool_result", "tool_use_id": "call1", "is_error": true}]);
            agent.tool_call("StructuredOutput").user(refusal);
        }),
        ("a result that ends the turn", "running", |agent| {
            let message = json!({"content": [{"type": "tool_result", "tool_use_id": "call1"}]});
            let result = json!({"type": "user", "message": message, "toolEndsTurn": true});
            agent.tool_call("Other").record(result);
        }),
        ("marked finished", "running", |agent| {
            write(&agent.tool_call("Bash").path.with_extension("meta.json"), r#"{"finished":true}"#)
        }),
        ("in the journal", "running", |agent| {
            let name = agent.tool_call("Bash").path.file_stem().unwrap().to_str().unwrap();
            for kind in ["started", "result"] {
                let entry =
                    json!({"type": kind, "agentId": name["agent-".len()..], "result": PRIVATE});
                append(&agent.path.with_file_name("journal.jsonl"), format!("{entry}\n"));
            }
        }),
    ];
    let product = Product::new();
    let logs: Vec<_> = endings.iter().map(|_| ClaudeLog::new(&product, product.home())).collect();
    for ((_, _, end), log) in endings.iter().zip(&logs) {
        let mut agent = log.live("busy").turn().workflow_agent();
        agent.prompt();
        end(&mut agent);
    }
    let state = product.status();
    for ((name, right, _), log) in endings.iter().zip(&logs) {
        let session = state.session(&log.id());
        assert_eq!(session["state"]["kind"], *right, "{name}");
        assert_eq!(session["subagents"], 1, "{name}");
        assert_eq!(state.output_tokens(&log.id()), 2 * OUTPUT, "{name}");
    }
    assert_eq!(product.run(&["doctor"]).matches(" 0 unrecognised").count(), 1);
}

#[test]
fn an_advisors_tokens_are_spent_but_fill_no_context() {
    let product = Product::new();
    let log = ClaudeLog::new(&product, product.home());
    let own = |cached| json!({"type": "message", "input_tokens": 3, "cache_read_input_tokens": cached, "output_tokens": 20});
    let advice = json!({"type": "advisor_message", "input_tokens": 500, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 9, "output_tokens": 60});
    let mut reply = ClaudeLog::final_reply();
    reply["message"]["usage"] = json!({
        "input_tokens": 6, "cache_read_input_tokens": 3_000, "output_tokens": 40, "iterations": [own(1_000), advice, own(2_000)],
    });
    log.prompt().record(reply.clone()).record(reply);
    let state = product.status();
    let session = state.session(&log.id());
    assert_eq!(
        session["tokens"],
        json!({"input": 506, "output": 100, "cache_read": 3_007, "cache_write": 9})
    );
    assert_eq!(session["context"]["used"], 2_023);
}

#[test]
fn a_gateway_that_reuses_one_message_id_loses_no_tokens() {
    let product = Product::new();
    let [first, second, with_requests] = [(); 3].map(|()| ClaudeLog::new(&product, product.home()));
    let reply = |cached: u64, request: Value| {
        let mut reply = ClaudeLog::final_reply();
        reply["message"]["id"] = json!("constant");
        reply["message"]["usage"]["cache_read_input_tokens"] = json!(cached);
        reply["requestId"] = request;
        reply
    };
    for cached in [10, 10, 20, 30, 30] {
        first.record(reply(cached, Value::Null));
        second.record(reply(cached, json!("")));
        with_requests.record(reply(20, json!(cached.to_string())));
    }
    let state = product.status();
    for log in [first, second, with_requests] {
        assert_eq!(state.output_tokens(&log.id()), 3 * OUTPUT);
        assert_eq!(state.session(&log.id())["tokens"]["cache_read"], 60);
    }
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_read_and_counts_once_however_often_it_is_linked() {
    use std::os::unix::fs::symlink;

    let product = Product::new();
    let log = ClaudeLog::new(&product, product.home());
    log.turn().subagent().turn();
    let (project, target) = (log.path.parent().unwrap(), product.path("dotfiles"));
    std::fs::rename(project, &target).unwrap();
    symlink(&target, project).unwrap();
    symlink(&target, project.with_file_name("-renamed")).unwrap();
    symlink(".", project.with_file_name("loop")).unwrap();
    symlink("itself", project.with_file_name("itself")).unwrap();
    symlink("nowhere", project.with_file_name("dangling")).unwrap();
    let state = product.status();
    assert_eq!((state.list("sessions").len(), state.output_tokens(&log.id())), (1, 2 * OUTPUT));
    assert_eq!(state.session(&log.id())["subagents"], 1);
    assert!(state.attention("claude").is_empty());
}

#[test]
fn a_record_from_the_future_hides_neither_the_state_nor_the_last_activity() {
    const TOMORROW: i64 = -24 * 60;
    for ages in [[5, TOMORROW, 0], [TOMORROW, 5, 0], [5, 0, TOMORROW]] {
        let product = Product::new();
        let mut log = ClaudeLog::new(&product, product.home());
        log.version = "2.0.76";
        for age in ages {
            log.minutes_ago = age;
            log.prompt();
        }
        let state = product.status();
        assert_eq!(state.state(&log.id()), "running inferred", "{ages:?}");
        let last = state.session(&log.id())["last_activity_at"].as_str().unwrap();
        let age = jiff::Timestamp::now().duration_since(last.parse().unwrap());
        assert!((0..4).contains(&age.as_mins()), "{ages:?}: {last}");
    }
}
