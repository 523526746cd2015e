//! Claude Code's situations, each as the files it leaves.

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::{PRIVATE, write};
use serde_json::json;

use crate::support::Product;

const OUTPUT: u64 = ClaudeLog::OUTPUT;
/// No process has this id.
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
    let custom = |log: &ClaudeLog, title: String| {
        _ = log
            .turn()
            .record(json!({"type": "custom-title", "customTitle": title}))
            .title("Generated")
    };
    custom(&renamed, "Mine".into());
    custom(&branched, format!("{PRIVATE} (Branch 2)"));
    custom(&automatic, PRIVATE.into());
    write(&automatic.path.with_extension("").join("custom-title.json"), r#"{"by":"auto"}"#);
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
