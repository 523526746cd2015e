//! Merge verdicts on many branches, against the same merges made by Git.

use std::fs::File;

use repobs_fixtures::Repo;

use crate::measure::{Cost, cost, in_turns, report};
use crate::support::Product;
use crate::workloads::{commit_header, forget_cache};

const FILES: usize = 600;
const LINES: usize = 300;

/// Makes a bare repository in which each commit on `main` edits three files, with branches `pr0`,
/// `pr1` and so on that fork all along it. Four in five branches are squashed into `main` a few
/// commits later.
fn project(product: &Product, commits: usize, branches: usize) -> Repo {
    let (repo, mut rng) =
        (Repo::unborn(product.path("origin"), &["--bare"]), fastrand::Rng::with_seed(1));
    let line = |file, line| format!("let value_{line} = part_{file}.next_after({line})?;\n");
    let mut files: Vec<Vec<_>> =
        (0..FILES).map(|file| (0..LINES).map(|number| line(file, number)).collect()).collect();
    let written = |file: usize, lines: &[String]| {
        let text = lines.concat();
        format!("M 644 inline d{}/f{file}\ndata {}\n{text}\n", file / 20, text.len())
    };
    let mut stream = commit_header("refs/heads/main", 1);
    stream.extend(files.iter().enumerate().map(|(file, lines)| written(file, lines)));
    let (mut forked, mut landing) = (0, std::collections::VecDeque::new());
    for mark in (2..commits * 2).step_by(2) {
        let mut edits = || [(); 3].map(|()| (rng.usize(..FILES), rng.usize(..LINES), rng.u32(..)));
        if mark > 2 && forked * commits * 2 < mark * branches {
            let own = edits();
            stream += &commit_header(&format!("refs/heads/pr{forked}"), mark - 1);
            stream += &format!("from :{}\n", mark - 2);
            for (file, number, word) in own {
                let mut lines = files[file].clone();
                lines[number] = format!("{word}\n");
                stream += &written(file, &lines);
            }
            if forked % 5 > 0 {
                landing.push_back((mark + 10, own));
            }
            forked += 1;
        }
        stream += &commit_header("refs/heads/main", mark);
        let due = landing.pop_front_if(|(due, _)| *due <= mark);
        for (file, number, word) in due.map_or_else(edits, |(_, own)| own) {
            files[file][number] = format!("{word}\n");
            stream += &written(file, &files[file]);
        }
    }
    repo.fast_import(&stream);
    repo.git(&["repack", "-adf"]);
    repo.git(&["pack-refs", "--all"]);
    repo
}

fn first_scan(product: &Product, runs: u32) -> Cost {
    cost(runs, || (forget_cache(product), product.command(&["status", "--json"])).1)
}

pub fn pull_requests() {
    let product = Product::new();
    let repo = project(&product, 4_000, 100);
    product.add(&repo.path);
    let pairs = product.scratch("pairs");
    let listed: String = (0..100).map(|number| format!("main pr{number}\n")).collect();
    repobs_fixtures::write(&pairs, listed);
    let merging = || {
        let mut command = repo.command(&["merge-tree", "--stdin"]);
        command.stdin(File::open(&pairs).unwrap());
        command
    };
    let theirs = || cost(2, merging).cpu;
    let (first, ratio) = in_turns(9, || first_scan(&product, 2).cpu, theirs);
    report(&format!("100 branches ({first:.2} s of CPU) / git merge-tree"), ratio, 1.5);
    let again = || cost(10, || product.command(&["status", "--json"])).cpu;
    report("restart / git merge-tree", in_turns(3, again, theirs).1, 0.2);
}

/// Checks that the cost of merge verdicts grows linearly with the number of branches, by comparing
/// 6,000 branches with 600.
pub fn many() {
    let [few, many] = [600, 6_000].map(|branches| {
        let (whole, blobless) = (Product::new(), Product::new());
        let repo = project(&whole, 6_100, branches);
        repo.git(&["config", "uploadpack.allowFilter", "true"]);
        whole.add(&repo.path);
        blobless.add(&repo.clone_to("blobless", &["--bare", "--filter=blob:none"]).path);
        [whole, blobless]
    });
    for (index, clone) in ["a whole clone", "a blobless clone"].into_iter().enumerate() {
        let cpu = |products: &[Product; 2]| first_scan(&products[index], 1).cpu;
        let (own, ratio) = in_turns(3, || cpu(&many), || cpu(&few));
        report(&format!("6,000 branches in {clone} ({own:.1} s of CPU) / 600"), ratio, 12.0);
    }
}
