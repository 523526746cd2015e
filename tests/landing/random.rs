//! Random plans, carried out with the real Git.

use fastrand::Rng;
use repobs_fixtures::Repo;

use super::{plan, short, steps};
use crate::support::{Product, seeds};

/// Makes one random change: it edits lines, or adds, deletes or moves a file or a folder.
pub(super) fn change(repo: &Repo, word: &str, rng: &mut Rng) {
    let listed = repo.git(&["ls-files"]);
    let files: Vec<_> = listed.lines().filter(|file| repo.path.join(file).is_file()).collect();
    let file = rng.choice(&files).unwrap();
    let free = |name: &str| !repo.path.join(name).exists();
    match rng.u32(..14) {
        0 if files.len() > 2 => std::fs::remove_file(repo.path.join(file)).unwrap(),
        1 => _ = repo.try_git(&["mv", file, &format!("moved{}", rng.u32(..2))]),
        2 => _ = repo.try_git(&["mv", "src", "lib"]),
        3 => _ = repo.write(&format!("src/new{}", rng.u32(..2)), word),
        4 if free("place") => _ = repo.write(rng.choice(["place", "place/inner"]).unwrap(), word),
        _ => {
            let file = if free("a.txt") || rng.u32(..4) == 0 { file } else { "a.txt" };
            let text = std::fs::read_to_string(repo.path.join(file)).unwrap();
            let mut lines: Vec<_> = text.lines().collect();
            let place = rng.usize(..lines.len());
            lines.splice(place..place + rng.usize(..2), [word]);
            repo.write(file, &(lines.join("\n") + "\n"));
        }
    }
}

#[test]
fn each_outcome_is_what_git_then_does() {
    let (mut clean, mut conflicts) = (0, 0);
    for seed in seeds(4) {
        let ((product, main), mut rng) = (Product::with_repo(), Rng::with_seed(seed));
        let mut tasks = Vec::<Repo>::new();
        for number in 0..10 {
            let from = rng.choice(&tasks).filter(|_| rng.u32(..4) == 0).unwrap_or(&main);
            tasks.push(from.worktree(&format!("t{}{number}", rng.lowercase())));
            let other = rng.choice(&tasks).filter(|_| rng.bool()).unwrap_or(&main);
            for (repo, part) in [(&tasks[number], 'a'), (other, 'b')] {
                change(repo, &format!("word {number}{part}"), &mut rng);
                repo.commit_all("Change", 0);
            }
            let (taker, given) = (rng.choice(&tasks).unwrap(), rng.choice(&tasks).unwrap());
            let given = if rng.bool() { &main } else { given };
            if rng.u32(..5) == 0 && !taker.try_git(&["merge", "--no-edit", &given.head()]) {
                taker.git(&["reset", "--hard"]);
            }
        }
        let mut landed = vec!["main"];
        let plan = plan(&product, &main, &[]);
        for (position, step) in steps(&plan).iter().enumerate() {
            let later = &steps(&plan)[position..];
            assert!(later.iter().all(|later| later["branch"] != step["parent"]), "seed {seed}");
            let is_clean = main.try_git(&["merge", "--no-edit", short(&step["branch"])]);
            let unmerged = main.git(&["diff", "--name-only", "--diff-filter=U"]);
            let outcome = if is_clean { "clean" } else { "conflicts" };
            assert_eq!(step["outcome"], outcome, "seed {seed}: {step}");
            if !unmerged.is_empty() {
                let paths = serde_json::Value::from_iter(unmerged.lines());
                assert_eq!(step["paths"], paths, "seed {seed}: {step}");
            }
            let with = step["with"].as_array().unwrap();
            assert_eq!(with.is_empty(), is_clean, "seed {seed}: {step}");
            assert!(with.iter().all(|other| landed.contains(&short(other))), "seed {seed}: {step}");
            if is_clean {
                landed.push(short(&step["branch"]));
                clean += 1;
            } else {
                main.git(&["reset", "--hard"]);
                conflicts += 1;
            }
        }
    }
    assert!(clean > 5 && conflicts > 5, "too tame: {clean} clean, {conflicts} conflicts");
}
