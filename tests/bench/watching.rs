//! Benchmarks of a running `repobs watch`: its idle cost, its delays, and its memory over time.

use std::time::{Duration, Instant};

use repobs_fixtures::Repo;
use repobs_fixtures::any_agent::{AGENTS, AgentLog, Step};
use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::copilot::CopilotLog;
use repobs_fixtures::gemini::GeminiLog;
use repobs_fixtures::opencode::OpenCodeLog;
use repobs_fixtures::process::StandIn;

use crate::measure::{cpu_seconds, percentile, report, status_field};
use crate::support::{Product, State, Watch};
use crate::workloads;

fn ordinary_set_up() -> (Product, Repo) {
    let product = Product::new();
    let worktrees = workloads::fleet(&product, 10);
    workloads::history(&product, 500, 20, &worktrees);
    (product, Repo { path: worktrees[1].clone() })
}

pub fn idle() {
    const SECONDS: u32 = 60;
    let (product, repo) = ordinary_set_up();
    // Every agent has a history, and each of the three that the set-up lacks has a session open.
    let copilot = CopilotLog::new(&product, &repo.path);
    let opencode = OpenCodeLog::new(&product, &repo.path, 2);
    let _open = (
        copilot.lock(),
        StandIn::start(&product, "gemini", &repo.path),
        StandIn::locking(&product, "opencode", &repo.path, &opencode.file()),
    );
    let history =
        AGENTS.iter().cycle().take(300).map(|(_, new_log)| new_log(&product, &product.home()));
    let open: [Box<dyn AgentLog>; 3] =
        [Box::new(copilot), Box::new(GeminiLog::new(&product, &repo.path)), Box::new(opencode)];
    history.chain(open).for_each(|log| log.steps(&[Step::Prompt, Step::Answer]));
    let watch = Watch::start(&product, &[]);
    let before = cpu_seconds(watch.process.id());
    std::thread::sleep(Duration::from_secs(SECONDS.into()));
    report(
        "% of a core",
        (cpu_seconds(watch.process.id()) - before) / f64::from(SECONDS) * 100.0,
        0.8,
    );
}

pub fn latency() {
    let (product, repo) = ordinary_set_up();
    report(
        "seconds, 90th percentile",
        waits(&product, &repo, &mut Watch::start(&product, &[])),
        0.25,
    );
}

/// Measures the time from an edit in one of fifty worktrees until `watch` prints it.
pub fn edits() {
    let product = Product::new();
    let worktrees = workloads::fleet(&product, 10);
    let (mut watch, mut waits) = (Watch::start(&product, &[]), Vec::new());
    std::thread::sleep(Duration::from_secs(5));
    for path in worktrees.iter().step_by(2) {
        let unstaged = |state: &State| state.worktree(path)["status"]["unstaged"].as_u64();
        let before = unstaged(&watch.state);
        Repo { path: path.clone() }.write("d2/f200", "edited\n");
        let start = Instant::now();
        watch.until(|state| unstaged(state) > before);
        waits.push(start.elapsed().as_secs_f64());
        while watch.next_line(Duration::from_millis(300)).is_some() {}
    }
    report("seconds, 90th percentile", percentile(waits, 0.9), 0.3);
}

/// Returns the 90th percentile of the seconds from a new branch or a changed agent state until
/// `watch` prints it.
pub fn waits(product: &Product, repo: &Repo, watch: &mut Watch) -> f64 {
    let (log, mut waits) = (ClaudeLog::new(product, &repo.path), Vec::new());
    for number in 0..15 {
        let (branch, status) = (format!("new{number}"), ["busy", "idle"][number % 2]);
        for is_branch in [true, false] {
            while watch.next_line(Duration::from_millis(300)).is_some() {}
            if is_branch {
                _ = repo.git(&["branch", &branch])
            } else {
                _ = log.live(status)
            }
            let start = Instant::now();
            watch.until(|state| {
                if is_branch {
                    state.branch(&branch).is_object()
                } else {
                    state.state(&log.id()).starts_with("running") == (status == "busy")
                        && state.session(&log.id()).is_object()
                }
            });
            waits.push(start.elapsed().as_secs_f64());
        }
    }
    percentile(waits, 0.9)
}

/// Checks that the memory of `watch` stays level through ten minutes of commits and new log
/// records.
pub fn soak() {
    let (product, repo) = ordinary_set_up();
    let (log, mut watch) = (ClaudeLog::new(&product, &repo.path), Watch::start(&product, &[]));
    log.live("busy");
    let (pid, start, mut commits) = (watch.process.id(), Instant::now(), 0);
    let mut sizes = Vec::new();
    for minute in 1..=10 {
        while start.elapsed() < Duration::from_secs(60 * minute) {
            commits += 1;
            repo.commit("busy.txt", &commits.to_string());
            log.tool_call("Bash").tool_result(5_000);
            while watch.next_line(Duration::from_millis(200)).is_some() {}
        }
        let handles = std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
        let (mib, threads) = (status_field(pid, "VmRSS") / 1024.0, status_field(pid, "Threads"));
        println!(
            "  minute {minute}: {commits} commits, {mib:.1} MiB, {threads} threads, {handles} handles"
        );
        sizes.push(mib);
    }
    report("MiB at the end", sizes[9], 60.0);
    report("memory at the end / at minute two", sizes[9] / sizes[1], 1.25);
}
