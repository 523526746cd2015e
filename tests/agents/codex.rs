//! Reading Codex's sessions, with each situation set up as the files that Codex leaves.

use repobs_fixtures::codex::CodexLog;
use repobs_fixtures::{PRIVATE, write};
use serde_json::json;

use crate::support::Product;

const OUTPUT: u64 = CodexLog::OUTPUT;

fn log(product: &Product) -> CodexLog {
    CodexLog::new(product, product.home())
}

/// Makes a turn's id: a UUIDv7 dated `milliseconds` after the session began, with `digit` in place
/// of its random digits.
fn turn_id(thread: &CodexLog, milliseconds: i64, digit: char) -> String {
    let born = i64::from_str_radix(&thread.key[..13].replace('-', ""), 16).unwrap();
    let (time, fill) = (format!("{:012x}", born + milliseconds), digit.to_string());
    format!("{}-{}-7{2}-8{2}-{3}", &time[..8], &time[8..], fill.repeat(3), fill.repeat(12))
}

type Situation = (&'static str, &'static str, fn(&CodexLog));

#[test]
fn each_situation_of_a_loaded_thread_has_its_true_state() {
    let situations: &[Situation] = &[
        ("no prompt yet", "absent ", |_| {}),
        ("streaming", "running inferred", |log| _ = log.begin()),
        ("tool running", "running inferred", |log| _ = log.begin().call("exec_command", "{}")),
        ("approval", "waiting_approval inferred", |log| _ = log.begin().ask_approval()),
        ("a search for the words", "running inferred", |log| {
            _ = log.begin().call("exec_command", r#"{"cmd":"rg require_escalated"}"#)
        }),
        ("approval in code", "waiting_approval inferred", |log| {
            _ = log
                .begin()
                .call("exec", "tools.exec_command({sandbox_permissions:\n'require_escalated'})")
        }),
        ("approved and done", "running inferred", |log| _ = log.begin().ask_approval().output(10)),
        ("automatic review", "running inferred", |log| {
            log.begin()
                .record("turn_context", json!({"approvals_reviewer": "auto_review"}))
                .ask_approval();
        }),
        ("question", "waiting_user direct", |log| _ = log.begin().call("request_user_input", "{}")),
        ("plan", "waiting_user inferred", |log| {
            _ = log
                .begin()
                .event(json!({"type": "item_completed", "item": {"type": "Plan"}}))
                .finish()
        }),
        ("finished", "idle_or_turn_finished direct", |log| _ = log.turn()),
        ("interrupted", "idle_or_turn_finished direct", |log| {
            _ = log.begin().ask_approval().event(json!({"type": "turn_aborted"}))
        }),
        ("usage limit", "error direct", |log| {
            log.begin().event(json!({"type": "task_complete", "error": {"message": PRIVATE, "codex_error_info": "usage_limit_exceeded"}}));
        }),
        ("a future turn event", "unknown unknown", |log| {
            _ = log.begin().event(json!({"type": "task_suspended"}))
        }),
    ];
    let product = Product::new();
    let logs: Vec<_> = situations.iter().map(|_| log(&product)).collect();
    let _locks: Vec<_> = logs.iter().map(CodexLog::lock).collect();
    situations.iter().zip(&logs).for_each(|((_, _, stage), log)| stage(log));
    for state in [product.status(), product.status()] {
        situations.iter().zip(&logs).for_each(|((name, right, _), log)| {
            assert_eq!(state.state(&log.id()), *right, "{name}")
        });
    }
}

#[test]
fn the_lock_tells_quit_killed_and_resumed_apart() {
    let product = Product::new();
    let (quit, killed, mut resumed) = (log(&product), log(&product), log(&product).aged(30));
    let before_locks = log(&product).with_header("cli_version", json!("0.139.0"));
    quit.turn();
    drop(killed.begin().lock());
    resumed.begin();
    resumed.minutes_ago = 0;
    let _lock = resumed.lock();
    before_locks.begin();
    let state = product.status();
    let right =
        ["ended direct", "ended direct", "idle_or_turn_finished inferred", "running inferred"];
    assert_eq!([quit, killed, resumed, before_locks].map(|log| state.state(&log.id())), right);
}

#[test]
fn a_subagent_that_waits_makes_its_parent_wait_and_replayed_history_counts_for_nothing() {
    let product = Product::new();
    let parent = log(&product);
    let child = parent.subagent().with_header("subagent_history_start_ordinal", json!(6));
    let guardian = log(&product)
        .with_header("source", json!({"subagent": {"other": "guardian"}}))
        .with_header("parent_thread_id", json!(parent.key));
    let _locks = [parent.turn().lock(), child.lock(), guardian.begin().lock()];
    child.turn().begin();
    assert_eq!(product.status().state(&parent.id()), "running_subagents inferred");
    child.ask_approval();
    let state = product.status();
    assert_eq!(
        (state.state(&parent.id()), state.attention(&parent.id())),
        ("waiting_approval inferred".into(), vec!["waiting_approval"])
    );
    assert_eq!(
        (state.list("sessions").len(), &state.session(&parent.id())["subagents"]),
        (1, &json!(1))
    );
    assert_eq!(state.output_tokens(&parent.id()), 2 * OUTPUT);
}

#[test]
fn a_rewind_continues_the_thread_and_an_old_fork_copies_no_tokens() {
    let product = Product::new();
    let first = log(&product).aged(5);
    first.turn().begin().spend().rewound().turn();
    let fork = log(&product)
        .with_header("cli_version", json!("0.139.0"))
        .with_header("forked_from_id", json!(first.key));
    let count = |total: u64| json!({"type": "token_count", "info": {"last_token_usage": CodexLog::usage(), "total_token_usage": {"total_tokens": total}}});
    fork.record("session_meta", first.header.clone())
        .event(json!({"type": "task_started", "turn_id": turn_id(&fork, -1, 'f')}))
        .event(count(1));
    fork.begin().event(count(1)).event(count(2)).event(count(2)).finish();
    let state = product.status();
    assert_eq!(
        (state.output_tokens(&first.id()), state.output_tokens(&fork.id())),
        (3 * OUTPUT, OUTPUT)
    );
    assert_eq!(state.session(&first.id())["tokens"]["input"], 3 * 1_000);
    assert_eq!(state.session(&first.id())["tokens"]["cache_read"], 3 * 20_000);
    assert_eq!(state.session(&first.id())["context"], json!({"used": 21_300, "window": 258_400}));
}

#[test]
fn archived_compressed_and_earliest_logs_are_read() {
    let product = Product::new();
    let (archived, packed, earliest) = (log(&product), log(&product), log(&product));
    let take = |log: &CodexLog| {
        (
            std::fs::read(&log.turn().name("Named").path).unwrap(),
            std::fs::remove_file(&log.path).unwrap(),
        )
            .0
    };
    write(
        &product.codex_home().join("archived_sessions").join(archived.path.file_name().unwrap()),
        take(&archived),
    );
    let level = ruzstd::encoding::CompressionLevel::Fastest;
    write(
        &packed.path.with_extension("jsonl.zst"),
        ruzstd::encoding::compress_to_vec(&take(&packed)[..], level),
    );
    let environment = json!({"type": "message", "content": [{"text": "<environment_context>\n<cwd>/old/place</cwd>"}]});
    write(
        &earliest.path,
        format!(
            "{}\n{environment}\n",
            json!({"id": earliest.key, "timestamp": "2025-08-01T00:00:00Z"})
        ),
    );
    let state = product.status();
    for id in [archived.id(), packed.id()] {
        assert_eq!(
            (state.state(&id), state.output_tokens(&id), &state.session(&id)["title"]),
            ("ended direct".into(), OUTPUT, &json!("Named"))
        );
    }
    assert_eq!(
        (state.state(&earliest.id()), &state.session(&earliest.id())["cwd"]),
        ("unknown unknown".into(), &json!("/old/place"))
    );
}

#[test]
fn a_name_that_is_the_prompt_is_dropped_also_for_a_fork() {
    let product = Product::new();
    let parent = log(&product);
    let fork = log(&product).with_header("forked_from_id", json!(parent.key));
    parent.turn().name(&format!("{PRIVATE} and mo…"));
    fork.event(json!({"type": "user_message", "message": "another"}))
        .name(&format!("{PRIVATE} and more"));
    let titles = || {
        let state = product.status();
        [&parent, &fork].map(|log| {
            state.session(&log.id())["title"].as_str().unwrap().starts_with("Codex session")
        })
    };
    assert_eq!(titles(), [true, true]);
    parent.name("Renamed");
    assert_eq!(titles(), [false, true]);
}

#[test]
fn a_damaged_header_or_first_prompt_neither_hides_the_session_nor_shows_the_prompt() {
    let product = Product::new();
    let (headless, promptless) = (log(&product), log(&product));
    let _lock = headless.begin().ask_approval().lock();
    write(&headless.path, &std::fs::read(&headless.path).unwrap()[9..]);
    promptless.turn().event(json!({"type": "user_message", "message": "second"})).name(PRIVATE);
    write(
        &promptless.path,
        std::fs::read_to_string(&promptless.path).unwrap().replacen("\"UserMessage\"", "", 1),
    );
    let state = product.status();
    assert_eq!(
        (state.state(&headless.id()), state.output_tokens(&headless.id())),
        ("waiting_approval inferred".into(), OUTPUT)
    );
    assert!(
        state.session(&promptless.id())["title"].as_str().unwrap().starts_with("Codex session")
    );
}

#[test]
fn a_leftover_lock_means_a_kill_only_in_mid_turn() {
    let product = Product::new();
    let (quit, killed) = (log(&product), log(&product));
    drop([quit.turn().lock(), killed.begin().lock()]);
    let state = product.status();
    let sessions = [&quit, &killed].map(|log| state.session(&log.id()));
    assert_eq!(sessions.map(|session| &session["presence"]), ["gone", "gone"]);
    assert_eq!(
        sessions.map(|session| &session["state"]["reason"]),
        ["No process has the thread open", "Cut off in mid-turn"]
    );

    // The lock file is older than the turn, as it stays when a running daemon takes it again.
    let _lock = killed.lock();
    assert_eq!(product.status().state(&killed.id()), "idle_or_turn_finished inferred");
    killed.begin();
    let state = product.status();
    assert_eq!(state.state(&killed.id()), "running inferred");
    assert_eq!(state.session(&killed.id())["presence"], "alive");
}

#[test]
fn copied_turns_are_told_from_own_ones_whatever_their_ids() {
    const RANDOM: [&str; 2] =
        ["f7c1d2aa-93b0-4c55-9a01-5d0e6b7f8c11", "00c1d2aa-93b0-4c55-9a01-5d0e6b7f8c11"];
    /// A function that gives the ids of the turns that a forked session copied from its parent, and
    /// then the ids of its own turns.
    type Turns = fn(&CodexLog) -> [Vec<String>; 2];
    let cases: [Turns; 6] = [
        |fork| [vec![turn_id(fork, -9, 'f')], vec![turn_id(fork, 0, '0')]],
        |fork| [vec![turn_id(fork, 0, 'f')], vec![turn_id(fork, 5, '0')]],
        |fork| [vec![RANDOM[0].into(), turn_id(fork, -9, '0')], vec![turn_id(fork, 5, '0')]],
        |fork| [vec![turn_id(fork, -9, '0'), RANDOM[0].into()], vec![RANDOM[1].into()]],
        |_| [vec![RANDOM[0].into()], vec![]],
        |_| [vec![], RANDOM.map(String::from).into()],
    ];
    let product = Product::new();
    let mut forks = Vec::new();
    for (turns, copies_header) in cases.iter().flat_map(|case| [(case, true), (case, false)]) {
        let parent = log(&product);
        let fork = log(&product)
            .with_header("cli_version", json!("0.139.0"))
            .with_header("forked_from_id", json!(parent.key));
        if copies_header {
            fork.record("session_meta", parent.header.clone());
        }
        let [copied, own] = turns(&fork);
        for turn in &copied {
            parent.old_turn(turn);
        }
        for turn in copied.iter().chain(&own) {
            fork.old_turn(turn);
        }
        forks.push((fork.id(), copied, own));
    }
    let state = product.status();
    for (id, copied, own) in forks {
        assert_eq!(state.output_tokens(&id), own.len() as u64 * OUTPUT, "{copied:?} {own:?}");
        let has_turn = state.session(&id)["state"]["reason"] == "Finished";
        assert_eq!(has_turn, !own.is_empty(), "{copied:?} {own:?}");
    }
}

#[test]
fn every_frame_of_a_packed_log_is_read_up_to_any_damage() {
    const SKIPPABLE: &[u8] = b"\x50\x2a\x4d\x18\x03\0\0\0abc";
    let product = Product::new();
    let (whole, cut) = (log(&product), log(&product));
    for (log, ending) in [(&whole, SKIPPABLE), (&cut, b"\x28\xb5")] {
        let text = std::fs::read(&log.turn().turn().turn().path).unwrap();
        let mut packed = Vec::new();
        for part in text.chunks(700).chain([&[][..]]) {
            let level = ruzstd::encoding::CompressionLevel::Fastest;
            packed.extend([SKIPPABLE, &ruzstd::encoding::compress_to_vec(part, level)].concat());
        }
        write(&log.path.with_extension("jsonl.zst"), [&packed, ending].concat());
        std::fs::remove_file(&log.path).unwrap();
    }
    let state = product.status();
    assert_eq!([&whole, &cut].map(|log| state.output_tokens(&log.id())), [3 * OUTPUT; 2]);
    let doctor = product.run(&["doctor"]);
    assert_eq!([&whole, &cut].map(|log| doctor.contains(&log.key)), [false, true]);
    let story = product.attempt(&["story", &cut.id()]);
    assert!(String::from_utf8_lossy(&story.stdout).contains("3 turns"));
    assert!(String::from_utf8_lossy(&story.stderr).contains("some turns may be missing"));
}
