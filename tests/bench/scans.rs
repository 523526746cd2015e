//! One scan, against the plain tools that read the same bytes.

use std::process::Command;

use crate::measure::{cost, in_turns, peak_mib, report, seconds};
use crate::support::{Product, Watch};
use crate::workloads::{self, commit_header, forget_cache};

const RUNS: u32 = 10;

pub fn history() {
    let product = Product::new();
    let sessions = workloads::history(&product, 500, 500, &[product.home()]);
    let wc = || {
        let mut command = Command::new("wc");
        command.arg("-l").args(sessions.iter().map(|session| &session.path));
        command
    };
    let (counting, status) = (|| cost(RUNS, wc).cpu, || product.command(&["status", "--json"]));
    let cold = || cost(RUNS, || (forget_cache(&product), status()).1).cpu;
    let (first, first_ratio) = in_turns(5, cold, counting);
    let (_, restart_ratio) = in_turns(5, || cost(RUNS, status).cpu, counting);
    forget_cache(&product);
    let watch = Watch::start(&product, &[]);
    assert!(
        sessions
            .iter()
            .all(|session| watch.state.output_tokens(&session.id) == session.output_tokens)
    );
    report(&format!("first scan ({first:.2} s of CPU) / wc -l"), first_ratio, 3.0);
    report("restart / wc -l", restart_ratio, 0.4);
    report("peak MiB", peak_mib(watch.process.id()), 40.0);
}

pub fn repositories() {
    let product = Product::new();
    let mut script = String::new();
    for (number, path) in workloads::fleet(&product, 10).iter().enumerate() {
        let git = format!("git --no-optional-locks -C '{}'", path.display());
        script += &format!("{git} status --porcelain=v2 --branch -z\n");
        if number % 5 == 0 {
            script += &format!(
                "{git} worktree list --porcelain -z\n{git} for-each-ref --format='%(refname) %(upstream:track)'\n"
            );
        }
    }
    let theirs = || {
        let mut command = product.sandbox.command("sh");
        command.args(["-ec", &script]);
        seconds(command)
    };
    let (ours, ratio) = in_turns(11, || quick_scan(&product), theirs);
    report(&format!("50 worktrees ({ours:.2} s) / git"), ratio, 0.6);
}

fn quick_scan(product: &Product) -> f64 {
    seconds(product.command(&["status", "--json", "--quick"]))
}

/// Times the ahead and behind counts of a thousand branches that fork at random among ten thousand
/// commits.
pub fn branches() {
    let ((product, repo), mut rng) = (Product::with_repo(), fastrand::Rng::with_seed(1));
    let mut stream: String =
        (1..=10_000).map(|mark| commit_header("refs/heads/trunk", mark)).collect();
    let mut config = String::new();
    for number in 0..1_000 {
        stream += &format!(
            "{}from :{}\n",
            commit_header(&format!("refs/heads/b{number}"), 20_000 + number),
            rng.usize(1..=10_000)
        );
        config += &format!("[branch \"b{number}\"]\nremote = .\nmerge = refs/heads/trunk\n");
    }
    repo.fast_import(&stream);
    repo.git(&["pack-refs", "--all"]);
    repobs_fixtures::append(&repo.path.join(".git/config"), config);
    let theirs = || seconds(repo.command(&["for-each-ref", "--format=%(upstream:track)"]));
    let (ours, ratio) = in_turns(7, || quick_scan(&product), theirs);
    report(&format!("ahead and behind ({ours:.2} s) / git for-each-ref"), ratio, 0.15);
}

/// Measures the JSON's size and the peak memory for twenty worktrees that each hold a folder of
/// 5,000 untracked files which is not ignored.
pub fn unignored() {
    let (product, repo) = Product::with_repo();
    for worktree in (0..20).map(|number| repo.worktree(&format!("task{number}"))) {
        for file in 0..5_000 {
            worktree.write(&format!("vendor/library{}/part{file}.js", file / 100), "");
        }
    }
    report("MB of JSON", product.run(&["status", "--json"]).len() as f64 / 1e6, 1.0);
    report("peak MiB", peak_mib(Watch::start(&product, &[]).process.id()), 80.0);
}
