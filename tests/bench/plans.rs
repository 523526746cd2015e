//! Benchmarks of `repobs plan`, against the same merges made by Git.

use repobs_fixtures::Repo;

use crate::measure::{cost, report};
use crate::support::Product;
use crate::workloads::{commit_header, forget_cache, refresh, repo_of_files};

const SHARED_FILES: usize = 12;
const LINES: usize = 60;

fn written(file: usize, edit: Option<(usize, &str)>) -> String {
    let line = |number| match edit {
        Some((edited, word)) if edited == number => format!("{word}\n"),
        _ => format!("line {number} of {file}\n"),
    };
    let text: String = (0..LINES).map(line).collect();
    format!("M 644 inline d{file}/shared\ndata {}\n{text}\n", text.len())
}

/// Makes a repository of 2,000 files with `count` branches, named `t0`, `t1` and so on. Each branch
/// edits two of twelve shared files, and the numbers of those files are returned for each branch.
fn tasks(product: &Product, count: usize) -> (Repo, Vec<Vec<usize>>) {
    let (repo, mut rng) = (repo_of_files(product, "repo", 2_000), fastrand::Rng::with_seed(1));
    let mut stream = commit_header("refs/heads/main", 2) + "from refs/heads/main^0\n";
    stream.extend((0..SHARED_FILES).map(|file| written(file, None)));
    let edited: Vec<_> = (0..count).map(|_| rng.choose_multiple(0..SHARED_FILES, 2)).collect();
    for (number, files) in edited.iter().enumerate() {
        let name = format!("t{number}");
        stream += &(commit_header(&format!("refs/heads/{name}"), 3 + number) + "from :2\n");
        stream.extend(files.iter().map(|file| written(*file, Some((rng.usize(..LINES), &name)))));
    }
    repo.fast_import(&stream);
    repo.git(&["reset", "--hard"]);
    product.add(&repo.path);
    (repo, edited)
}

fn check_out(repo: &Repo, count: usize) {
    let names = (0..count).map(|number| format!("t{number}"));
    refresh(&names.map(|name| repo.worktree_with(&name, &[&name]).path).collect::<Vec<_>>());
}

/// Times the merge order of thirty branches. The baseline is a Git script that merges each branch
/// alone, then each pair that shares a file, and then all of them one after another.
pub fn thirty_tasks() {
    let product = Product::new();
    let (repo, edited) = tasks(&product, 30);
    let path = repo.path.to_str().unwrap();
    let mut pairs = String::new();
    for (one, files) in edited.iter().enumerate() {
        pairs += &format!("main t{one}\n");
        let shares = |other: &usize| edited[*other].iter().any(|file| files.contains(file));
        pairs.extend((0..one).filter(shares).map(|other| format!("t{other} t{one}\n")));
    }
    let script = format!(
        "export GIT_OBJECT_DIRECTORY=\"$(mktemp -d -p \"$1\")\" GIT_ALTERNATE_OBJECT_DIRECTORIES=.git/objects
         printf '{pairs}' | git merge-tree --stdin
         at=main
         for task in $(seq -f t%g 0 29); do
             tree=$(git merge-tree $at $task) || continue
             at=$(git -c user.name=a -c user.email=a commit-tree -m merge -p $at -p $task $tree)
         done"
    );
    let theirs = cost(5, || {
        let mut command = product.sandbox.command("sh");
        command.current_dir(path).args(["-ec", &script, "sh"]).arg(product.scratch(""));
        command
    });
    let plan = || (forget_cache(&product), product.command(&["plan", path, "--json"])).1;
    let ours = cost(5, plan);
    report(
        &format!("30 branches ({:.2} s) / git merge-tree", ours.wall),
        ours.wall / theirs.wall,
        1.0,
    );
    check_out(&repo, 30);
    report("seconds with a worktree for each, their scan included", cost(5, plan).wall, 1.0);
}

pub fn stale_branches() {
    let product = Product::new();
    let (repo, _) = tasks(&product, 1_005);
    check_out(&repo, 5);
    let arguments = ["plan", repo.path.to_str().unwrap(), "--json"];
    let plan: serde_json::Value = serde_json::from_str(&product.run(&arguments)).unwrap();
    assert!(plan["steps"][0]["worktree_id"].is_string());
    assert_eq!(plan["left_out"].as_array().unwrap().len(), 905);
    let ours = cost(3, || (forget_cache(&product), product.command(&arguments)).1);
    report("seconds for a plan among 1,000 stale branches, verdicts included", ours.wall, 5.0);
}
