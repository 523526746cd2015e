//! Ten thousand branches in reftable, each at a commit of its own.

use std::time::Instant;

use repobs_core::{Config, Depth, scan};

use crate::measure::{cost, report};
use crate::support::Product;
use crate::workloads::commit_header;

const REFS: usize = 10_000;
const RUNS: u32 = 20;

pub fn refs() {
    let product = Product::new();
    let repo = product.reftable_repo("repo", &[]);
    let branch = |mark| commit_header(&format!("refs/heads/agent/task-{mark:05}"), mark);
    repo.fast_import(&(1..=REFS).map(branch).collect::<String>());
    repo.git(&["pack-refs", "--all"]);
    product.add(&repo.path);

    let theirs = cost(RUNS, || repo.command(&["for-each-ref"]));
    repobs_fixtures::hide_home();
    let config = Config::new(product.data_dir(), product.claude_home(), product.codex_home());
    let start = Instant::now();
    for _ in 0..RUNS {
        let (snapshot, _) = scan(&config, Depth::Places).unwrap();
        assert_eq!(snapshot.repositories[0].branches().len(), REFS + 1);
    }
    let ours = start.elapsed().as_secs_f64() / f64::from(RUNS);
    let what = format!("a scan of 10,000 refs ({:.0} ms) / git for-each-ref", ours * 1e3);
    report(&what, ours / theirs.wall, 1.0);
}
