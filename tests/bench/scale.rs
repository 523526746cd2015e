//! Measures how the costs grow with ten times as many repositories and sessions, and then with one
//! huge log and one huge worktree added.

use std::io::Write;
use std::time::Instant;

use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;

use crate::measure::{cost, in_turns, peak_mib, report};
use crate::support::{Product, Watch};
use crate::watching::waits;
use crate::workloads::{self, forget_cache};

pub fn ten_times() {
    let (small, large) = (Product::new(), Product::new());
    let [(small_mib, _), (large_mib, worktree)] =
        [(&small, 1), (&large, 10)].map(|(product, times)| {
            let worktrees = workloads::fleet(product, 10 * times);
            workloads::history(product, 500 * times, 50 * times, &worktrees);
            let watch = Watch::start(product, &[]);
            (peak_mib(watch.process.id()), Repo { path: worktrees[1].clone() })
        });
    let first_scan = |product: &Product, runs| {
        cost(runs, || (forget_cache(product), product.command(&["status", "--json"])).1).cpu
    };
    let (cpu, ratio) = in_turns(3, || first_scan(&large, 1), || first_scan(&small, 5));
    report(&format!("CPU at ten times the size ({cpu:.2} s) / at one"), ratio, 11.0);
    report(
        &format!("memory at ten times the size ({large_mib:.0} MiB) / at one"),
        large_mib / small_mib,
        10.0,
    );

    let huge = workloads::repo_of_files(&large, "huge", 100_000);
    workloads::refresh(&[&huge.path]);
    large.add(&huge.path);
    let log = ClaudeLog::new(&large, &huge.path);
    let block = std::fs::read(&log.tool_call("Bash").tool_result(1_000_000).path).unwrap();
    let mut file = std::fs::File::options().append(true).open(&log.path).unwrap();
    (0..5_000_000_000 / block.len()).for_each(|_| file.write_all(&block).unwrap());
    log.turn().live("busy");
    let start = Instant::now();
    let mut watch = Watch::start(&large, &[]);
    assert_eq!(watch.state.output_tokens(&log.id()), 2 * ClaudeLog::OUTPUT);
    let (seconds, mib) = (start.elapsed().as_secs_f64(), peak_mib(watch.process.id()));
    println!(
        "  with a 5 GB log and 100,000 files besides: settled in {seconds:.1} s, {mib:.0} MiB"
    );

    let is_done = std::sync::atomic::AtomicBool::new(false);
    std::thread::scope(|scope| {
        // A rewritten index keeps the huge worktree's status running.
        scope.spawn(|| {
            let index =
                std::fs::File::options().write(true).open(huge.path.join(".git/index")).unwrap();
            while !is_done.load(std::sync::atomic::Ordering::Relaxed) {
                index.set_modified(std::time::SystemTime::now()).unwrap();
                std::thread::sleep(std::time::Duration::from_millis(200));
            }
        });
        report(
            "seconds to an update elsewhere meanwhile, 90th percentile",
            waits(&large, &worktree, &mut watch),
            0.25,
        );
        is_done.store(true, std::sync::atomic::Ordering::Relaxed);
    });
}
