//! Benchmarks of the readers of Copilot's, Gemini's and OpenCode's sessions.

use std::process::Command;
use std::time::Duration;

use repobs_fixtures::any_agent::{AGENTS, AgentLog, OUTPUT, Step};
use repobs_fixtures::opencode::OpenCodeLog;
use repobs_fixtures::tool_output;

use crate::measure::{cost, cpu_seconds, in_turns, peak_mib, report};
use crate::support::{Product, Watch};
use crate::workloads::{COMMANDS, TOOL_OUTPUT_BYTES, forget_cache};

fn fill(log: &dyn AgentLog, calls: usize) {
    let output = tool_output(TOOL_OUTPUT_BYTES);
    log.step(Step::Prompt);
    COMMANDS
        .iter()
        .cycle()
        .take(calls)
        .for_each(|command| log.step(Step::Command(command, 0, &output)));
    log.step(Step::Answer);
}

/// Measures a first scan of 200 sessions with 100 commands each, for Copilot and Gemini, which the
/// `history` benchmark leaves out.
pub fn first_scans() {
    for (name, new_log) in
        AGENTS.into_iter().filter(|(name, _)| ["copilot", "gemini"].contains(name))
    {
        let product = Product::new();
        let logs: Vec<_> = (0..200).map(|_| new_log(&product, &product.home())).collect();
        logs.iter().for_each(|log| fill(&**log, 100));
        let wc = || {
            let mut command = Command::new("wc");
            command.arg("-l").args(logs.iter().map(|log| log.file()));
            command
        };
        let cold =
            || cost(10, || (forget_cache(&product), product.command(&["status", "--json"])).1).cpu;
        let (own, ratio) = in_turns(5, cold, || cost(10, wc).cpu);
        let state = product.status();
        assert!(logs.iter().all(|log| state.output_tokens(&log.session_id()) == 101 * OUTPUT));
        report(&format!("{name} ({own:.2} s of CPU) / wc -l"), ratio, 4.0);
    }
}

pub fn opencode() {
    let [(small, _), (large, peak)] = [20, 2_000].map(seconds_per_message);
    let figures = format!("2 GB ({:.1} ms) / 20 MB ({:.1} ms)", large * 1e3, small * 1e3);
    report(&format!("CPU for one more message, {figures}"), large / small, 2.0);
    report("peak MiB, with the first scan", peak, 40.0);
}

/// Returns the processor seconds that `watch` spends on one new message in an OpenCode database of
/// this size, and its peak memory in MiB. Each session holds about a megabyte, and has twice as
/// much in the table of events, which is most of a real database.
fn seconds_per_message(megabytes: u64) -> (f64, f64) {
    const MESSAGES: u32 = 60;
    let (product, repo) = Product::with_repo();
    let log = OpenCodeLog::new(&product, &repo.path, 2);
    while log.file().metadata().unwrap().len() < megabytes * 1_000_000 {
        fill(&log.another(10_000, None), 1_000_000 / TOOL_OUTPUT_BYTES);
        let events =
            "CREATE TABLE IF NOT EXISTS event (data); INSERT INTO event VALUES (zeroblob(2000000))";
        log.database.execute_batch(events).unwrap();
    }
    log.step(Step::Prompt);
    let mut watch = Watch::start(&product, &[]);
    std::thread::sleep(Duration::from_secs(3));
    let before = cpu_seconds(watch.process.id());
    for count in 1..=u64::from(MESSAGES) {
        log.step(Step::Command("ls", 0, ""));
        watch.until(|state| state.output_tokens(&log.session_id()) == count * OUTPUT);
    }
    let seconds = cpu_seconds(watch.process.id()) - before;
    (seconds / f64::from(MESSAGES), peak_mib(watch.process.id()))
}
