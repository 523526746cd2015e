//! Finding a word in every file, and a file by its name.

use std::sync::Arc;
use std::time::Instant;

use repobs_core::{FileList, Query};

use crate::changes::Settled;
use crate::measure::{in_turns, percentile, report, seconds};
use crate::support::Product;
use crate::workloads::refresh;

pub fn uses() {
    const FILES: usize = 50_000;
    let (product, mut rng) = (Product::new(), fastrand::Rng::with_seed(1));
    if product.sandbox.command("rg").arg("--version").output().is_err() {
        return println!("  skipped: it needs ripgrep");
    }
    let repo = product.repo("repo");
    for number in 0..FILES {
        let lines = (0..100).map(|at| format!("    let value{at} = compute({});\n", rng.u32(..)));
        let call = if number % 100 == 0 { "    checkout_total();\n" } else { "" };
        repo.write(
            &format!("module{}/file{number}.rs", number / 50),
            &(lines.collect::<String>() + call),
        );
    }
    repo.git(&["-c", "core.looseCompression=0", "add", "."]);
    repo.git(&["-c", "gc.auto=0", "commit", "--quiet", "--message", "Add the files"]);
    refresh(&[&repo.path]);
    product.add(&repo.path);

    let mut settled = Settled::start(&product);
    let ours = || {
        let start = Instant::now();
        let search =
            settled.monitor.ask(Query::uses(settled.task.clone(), "checkout_total".into()));
        assert_eq!(settled.answer(&search).uses.len(), FILES / 100);
        start.elapsed().as_secs_f64()
    };
    let ripgrep = || {
        let mut command = product.sandbox.command("rg");
        command.args(["--word-regexp", "--line-number", "checkout_total"]).arg(&repo.path);
        seconds(command)
    };
    let (own, ratio) = in_turns(9, ours, ripgrep);
    report(&format!("a word in 50,000 files ({own:.2} s) / ripgrep"), ratio, 1.5);
}

pub fn file_names() {
    const WORDS: [&str; 12] = [
        "cart", "checkout", "core", "server", "client", "model", "view", "store", "tests", "util",
        "order", "session",
    ];
    let ((product, _), mut rng) = (Product::with_repo(), fastrand::Rng::with_seed(1));
    let path = |number| {
        let [a, b, c, d, e] = [(); 5].map(|()| rng.choice(WORDS).unwrap());
        format!("packages/{a}/src/{b}/{c}/{d}_{e}_{number}.ts").into()
    };
    let files = Arc::new(FileList((0..100_000).map(path).collect()));
    let (mut settled, typed) = (Settled::start(&product), "cart/chkout_view");
    let medians = (1..=typed.len()).map(|length| {
        let times = (0..5).map(|_| {
            let start = Instant::now();
            let matches = settled.monitor.ask(Query::file_names(files.clone(), &typed[..length]));
            assert!(!settled.answer(&matches).is_empty());
            start.elapsed().as_secs_f64() * 1e3
        });
        percentile(times.collect(), 0.5)
    });
    report(
        "the slowest keystroke over 100,000 paths, ms",
        percentile(medians.collect(), 1.0),
        30.0,
    );
}
