//! `cargo bench` measures repobs against a baseline, such as Git, that is timed in the same run. It
//! reads `/proc`, so it needs Linux. `cargo bench -- NAME` runs only the benchmarks named.

#![expect(
    clippy::disallowed_methods,
    clippy::print_stdout,
    reason = "it runs programs and prints figures"
)]

mod agents;
mod appending;
mod changes;
mod diff_frames;
mod finding;
mod folding;
mod frames;
mod measure;
mod plans;
mod reftable;
mod scale;
mod scans;
mod search;
mod stories;
#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../support/mod.rs"]
mod support;
mod verdicts;
mod watching;
mod window;
mod workloads;

use std::process::ExitCode;
use std::sync::atomic::Ordering;

fn main() -> ExitCode {
    let benchmarks: &[(&str, fn())] = &[
        ("history", scans::history),
        ("agents", agents::first_scans),
        ("opencode", agents::opencode),
        ("repositories", scans::repositories),
        ("branches", scans::branches),
        ("reftable", reftable::refs),
        ("unignored", scans::unignored),
        ("verdicts", verdicts::pull_requests),
        ("many", verdicts::many),
        ("changes", changes::large),
        ("first-answer", changes::first_answer),
        ("evidence", changes::evidence),
        ("since-seen", changes::since_seen),
        ("shuffled", changes::shuffled),
        ("moves", folding::against_git),
        ("moves-scale", folding::ten_times),
        ("uses", finding::uses),
        ("open-file", finding::file_names),
        ("plan", plans::thirty_tasks),
        ("stale", plans::stale_branches),
        ("search", search::search),
        ("append", appending::append),
        ("fork", appending::fork),
        ("story", stories::story),
        ("idle", watching::idle),
        ("latency", watching::latency),
        ("edits", watching::edits),
        ("window", window::window),
        ("frames", frames::frames),
        ("update", frames::after_update),
        ("diff", diff_frames::diff_frames),
        ("reordered", diff_frames::reordered),
        ("scale", scale::ten_times),
        ("soak", watching::soak),
    ];
    let named: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, run) in benchmarks
        .iter()
        .filter(|(name, _)| named.is_empty() || named.iter().any(|wanted| wanted == name))
    {
        println!("{name}");
        run();
    }
    ExitCode::from(u8::from(measure::HAS_MISSED.load(Ordering::Relaxed)))
}
