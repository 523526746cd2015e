//! A damaged record in an agent's log is skipped and counted, and the other records are still read.

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;
use repobs_fixtures::{PRIVATE, write};
use serde_json::json;

use crate::support::Product;

fn turns(product: &Product, log: &ClaudeLog) -> u64 {
    product.status().output_tokens(&log.id()) / ClaudeLog::OUTPUT
}

fn reply(log: &ClaudeLog) -> String {
    log.line(ClaudeLog::final_reply())
}

type Damage = (&'static str, u64, fn(&ClaudeLog) -> String);

#[test]
fn whole_records_survive_the_damage_around_them() {
    let cases: &[Damage] = &[
        ("NULs before", 1, |log| "\0".repeat(9_000) + &reply(log)),
        ("NULs after", 1, |log| reply(log).replace('\n', "\0\0\0\n")),
        ("mark and CRLF", 1, |log| format!("\u{feff}{}", reply(log).replace('\n', "\r\n"))),
        ("lone surrogate", 1, |log| reply(log).replace(PRIVATE, r"\ud83d")),
        ("two on a line", 2, |log| reply(log).replace('\n', "") + &reply(log)),
        ("cut, then whole", 1, |log| reply(log)[..75].to_owned() + &reply(log)),
        ("cut, then two whole", 2, |log| {
            reply(log)[..75].to_owned() + &reply(log).replace('\n', "") + &reply(log)
        }),
        ("cut after a nested record", 0, |log| format!("{{\"data\":{}", reply(log))),
        ("other spacing", 1, |log| reply(log).replace("\":", "\" : ").replace(",\"", " ,\t\"")),
        ("deep nesting", 0, |_| {
            format!("{{\"type\":\"user\",\"message\":{}\n", "[".repeat(100_000))
        }),
        ("64 MB", 0, |_| {
            format!("{{\"type\":\"user\",\"message\":\"{}\"}}\n", "x".repeat(64_000_000))
        }),
        ("a record inside a tool result", 0, |log| {
            log.line(json!({"type": "user", "toolUseResult": ClaudeLog::final_reply(), "text": reply(log)}))
        }),
        ("a future record", 0, |log| log.line(json!({"type": "hologram", "message": 7}))),
    ];
    let product = Product::new();
    let logs: Vec<_> = cases.iter().map(|_| ClaudeLog::new(&product, product.home())).collect();
    cases
        .iter()
        .zip(&logs)
        .for_each(|((_, _, damage), log)| _ = log.turn().raw(damage(log)).turn());
    let state = product.status();
    for ((name, replies, _), log) in cases.iter().zip(&logs) {
        assert_eq!(state.output_tokens(&log.id()), (2 + replies) * ClaudeLog::OUTPUT, "{name}");
    }
    assert!(product.run(&["doctor"]).contains("6 damaged, 1 oversized, 1 unrecognised records"));
}

#[test]
fn a_half_written_line_is_read_once_it_is_whole() {
    let product = Product::new();
    let log = ClaudeLog::new(&product, product.home());
    let line = reply(log.turn());
    assert_eq!(turns(&product, log.raw(&line[..90])), 1);
    assert_eq!(turns(&product, log.raw(&line[90..])), 2);
}

#[test]
fn a_truncated_or_replaced_log_is_read_afresh() {
    let product = Product::new();
    let log = ClaudeLog::new(&product, product.home());
    assert_eq!(turns(&product, log.turn().turn().turn()), 3);
    write(&log.path, "");
    assert_eq!(turns(&product, log.turn()), 1);
    write(&log.path, "");
    assert_eq!(turns(&product, log.prompt().prompt().prompt().prompt().turn().turn()), 2);
}

#[test]
fn a_damaged_or_deleted_cache_does_no_harm() {
    let product = Product::new();
    let log = ClaudeLog::new(&product, product.home());
    assert_eq!(turns(&product, log.turn()), 1);
    let cache = product.data_dir().join("cache/claude.bin");
    let mut bytes = std::fs::read(&cache).unwrap();
    bytes.iter_mut().skip(40).step_by(7).for_each(|byte| *byte ^= 1);
    write(&cache, bytes);
    assert_eq!(turns(&product, &log), 1);
    std::fs::remove_dir_all(cache.parent().unwrap()).unwrap();
    assert_eq!(turns(&product, log.turn()), 2);
}

#[test]
fn an_unreadable_source_is_reported_and_takes_nothing_else_down() {
    let product = Product::new();
    let log = ClaudeLog::new(&product, product.home());
    log.turn();
    write(&product.codex_home().join("sessions/rollout-broken.jsonl.zst"), "not zstd");
    let state = product.status();
    assert_eq!(
        (state.attention("codex"), state.output_tokens(&log.id())),
        (vec!["source_error"], ClaudeLog::OUTPUT)
    );
}

#[test]
fn ordinary_records_are_not_counted_as_strange() {
    let product = Product::new();
    let claude = ClaudeLog::new(&product, product.home());
    let codex = CodexLog::new(&product, product.home());
    for kind in ["pr-link", "tag", "agent-color", "bridge-session", "task-summary"] {
        claude.record(json!({"type": kind}));
    }
    for kind in ["retained_context", "inter_agent_communication", "realtime_item", "hologram"] {
        codex.record(kind, json!({"text": PRIVATE}));
    }
    let doctor = product.run(&["doctor"]);
    assert!(doctor.contains(" 0 unrecognised") && doctor.contains(" 1 unrecognised"), "{doctor}");
}
