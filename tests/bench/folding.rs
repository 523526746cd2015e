//! Finding moved and reformatted lines.

use repobs_fixtures::Repo;
use serde_json::Value;

use crate::measure::{in_turns, report, seconds};
use crate::support::Product;
use crate::workloads::refresh;

const LINES: usize = 400;
const MOVED: usize = 40;

/// Makes a repository in which each file has a block moved to another file, five lines edited and
/// five reformatted. If `kinds` is given, the files are made from only that many different lines.
fn changed(files: usize, kinds: Option<u64>) -> (Product, Repo) {
    let (product, mut rng) = (Product::new(), fastrand::Rng::with_seed(1));
    let (repo, name) =
        (product.repo("repo"), |number| format!("module{}/file{number}.rs", number % 40));
    let mut line =
        |_| format!("    let value = compute({});\n", rng.u64(..kinds.unwrap_or(u64::MAX)));
    let mut texts: Vec<Vec<_>> = (0..files).map(|_| (0..LINES).map(&mut line).collect()).collect();
    texts
        .iter()
        .enumerate()
        .for_each(|(number, lines)| _ = repo.write(&name(number), &lines.concat()));
    repo.commit_all("Add the files", 0).git(&["gc", "--quiet"]);
    refresh(&[&repo.path]);

    let mut blocks: Vec<Vec<_>> =
        texts.iter_mut().map(|lines| lines.drain(20..20 + MOVED).collect()).collect();
    blocks.rotate_left(1);
    for (number, (mut lines, block)) in texts.into_iter().zip(blocks).enumerate() {
        for at in (100..350).step_by(50) {
            lines[at] = format!("    changed({});\n", rng.u32(..));
            lines[at + 25] = lines[at + 25].replace('(', "(\n        ");
        }
        repo.write(&name(number), &[lines, block].concat().concat());
    }
    product.add(&repo.path);
    let listing: Value =
        serde_json::from_slice(&listing(&product, &repo).output().unwrap().stdout).unwrap();
    let sum = |field| {
        listing["files"].as_array().unwrap().iter().flat_map(|it| it[field].as_u64()).sum::<u64>()
    };
    assert!(
        sum("moved_lines") >= (files * MOVED) as u64
            && sum("reformatted_lines") >= files as u64 * 10
    );
    (product, repo)
}

fn listing(product: &Product, repo: &Repo) -> std::process::Command {
    product.command(&["changes", repo.path.to_str().unwrap(), "--json"])
}

pub fn against_git() {
    let (product, repo) = changed(2_000, None);
    let git = || {
        seconds(repo.command(&["--no-optional-locks", "diff", "--color=always", "--color-moved"]))
    };
    let (ours, ratio) = in_turns(31, || seconds(listing(&product, &repo)), git);
    report(&format!("2,000 files ({ours:.2} s) / git diff --color-moved"), ratio, 0.5);
}

pub fn ten_times() {
    for (what, kinds) in [("different lines", None), ("three kinds of line", Some(3))] {
        let [few, many] = [200, 2_000].map(|files| changed(files, kinds));
        let time = |(product, repo): &(Product, Repo)| seconds(listing(product, repo));
        let (own, ratio) = in_turns(7, || time(&many), || time(&few));
        report(&format!("{what}: 2,000 files ({own:.2} s) / 200"), ratio, 12.0);
    }
}
