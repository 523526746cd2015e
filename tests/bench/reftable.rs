//! Times a scan of ten thousand branches in reftable, each at a commit of its own.

use std::time::Instant;

use repobs_core::{Config, Depth, Scan};

use crate::measure::{in_turns, report, seconds};
use crate::support::Product;
use crate::workloads::commit_header;

const REFS: usize = 10_000;
const RUNS: usize = 41;

pub fn refs() {
    compare("10,000 refs", "refs/remotes/origin", &[&["for-each-ref"]]);
    // Notes follow a local branch by its reflog, so a scan reads those too.
    let with_logs: [&[&str]; 2] = [&["for-each-ref"], &["reflog", "list"]];
    compare("10,000 local branches", "refs/heads", &with_logs);
}

fn compare(what: &str, place: &str, commands: &[&[&str]]) {
    let product = Product::new();
    let repo = product.reftable_repo("repo", &[]);
    let commit = |mark| commit_header("refs/heads/trunk", mark);
    repo.fast_import(&(1..=REFS).map(commit).collect::<String>());
    let commits = repo.git(&["rev-list", "trunk"]);
    repo.create_refs_at(commits.lines().map(|id| (format!("{place}/task-{}", &id[..12]), id)));
    repo.git(&["pack-refs", "--all"]);
    product.add(&repo.path);

    let theirs = || commands.iter().map(|own| seconds(repo.command(own))).sum();
    repobs_fixtures::hide_home();
    let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
    let ours = || {
        let start = Instant::now();
        let snapshot = Scan::take(&config, Depth::Places).unwrap().snapshot().clone();
        assert_eq!(snapshot.repositories[0].branches().len(), REFS + 2);
        drop(snapshot);
        start.elapsed().as_secs_f64()
    };
    let (ours, ratio) = in_turns(RUNS, ours, theirs);
    let names: Vec<_> = commands.iter().map(|own| own[0]).collect();
    let row = format!("a scan of {what} ({:.0} ms) / git {}", ours * 1e3, names.join(" and "));
    report(&row, ratio, 1.0);
}
