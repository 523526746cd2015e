//! What one more record costs beside a long history.

use std::time::Duration;

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;
use serde_json::json;

use crate::measure::{bytes_read, cpu_seconds, report};
use crate::support::{Product, Watch};

const TURNS: u32 = 200;
/// The least processor time per turn that is used in a ratio. A smaller time is mostly noise,
/// because the kernel counts processor time in steps of 10 ms.
const MIN_SECONDS_PER_TURN: f64 = 0.001;

pub fn append() {
    let [few, many] = [500, 5_000].map(seconds_per_turn);
    report(
        &format!(
            "CPU per turn beside 5,000 sessions ({:.1} ms) / 500 ({:.1} ms)",
            many * 1_000.0,
            few * 1_000.0
        ),
        many.max(MIN_SECONDS_PER_TURN) / few.max(MIN_SECONDS_PER_TURN),
        2.5,
    );
}

fn seconds_per_turn(old_sessions: usize) -> f64 {
    let (product, repo) = Product::with_repo();
    for _ in 0..old_sessions {
        let old = ClaudeLog::new(&product, &repo.path).aged(10_000);
        let replies: String = (0..20).map(|_| old.line(ClaudeLog::final_reply())).collect();
        old.prompt().raw(replies);
    }
    let log = ClaudeLog::new(&product, &repo.path);
    log.live("busy");
    let mut watch = Watch::start(&product, &[]);
    std::thread::sleep(Duration::from_secs(2));
    let before = cpu_seconds(watch.process.id());
    for turn in 1..=u64::from(TURNS) {
        log.turn();
        watch.until(|state| state.output_tokens(&log.id()) == turn * ClaudeLog::OUTPUT);
    }
    (cpu_seconds(watch.process.id()) - before) / f64::from(TURNS)
}

/// Measures the bytes that are read when a Codex session grows beside two large forks. A fork's
/// name is checked against its first prompt, which here lies 30 MB into its log.
pub fn fork() {
    let product = Product::new();
    let parent = CodexLog::new(&product, product.home());
    let _lock = parent.turn().lock();
    for source in [parent.key.as_str(), "deleted"] {
        let fork =
            CodexLog::new(&product, product.home()).with_header("forked_from_id", json!(source));
        for _ in 0..30 {
            fork.output(1_000_000);
        }
        fork.turn().name("A fork");
    }
    let mut watch = Watch::start(&product, &[]);
    let before = bytes_read(watch.process.id());
    for replies in 2..=11 {
        parent.spend();
        watch.until(|state| state.output_tokens(&parent.id()) == replies * CodexLog::OUTPUT);
    }
    let megabytes = (bytes_read(watch.process.id()) - before) / 1e6;
    report("MB read for ten appends beside two named 30 MB forks", megabytes, 1.0);
}
