//! Random histories, with Git and the files on disk as the judges.
//!
//! Every piece of work holds a word of its own, so it can be looked for wherever it went.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use repobs_fixtures::Repo;

use crate::support::{Product, seeds};

/// A branch in a random history, with the unique words that its steps have used.
struct Topic {
    name: String,
    worktree: Repo,
    written: BTreeSet<String>,
}

fn words(text: &str) -> BTreeSet<String> {
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric());
    pieces.filter(|piece| piece.starts_with("word")).map(Into::into).collect()
}

fn words_at(repo: &Repo, commit: &str) -> BTreeSet<String> {
    let found = repo.command(&["grep", "-h", "word", commit]).output().unwrap();
    words(&String::from_utf8_lossy(&found.stdout))
}

fn attempt(repo: &Repo, arguments: &[&str]) {
    if !repo.try_git(arguments) {
        repo.try_git(&[arguments[0], "--abort"]);
        repo.git(&["reset", "--hard"]);
    } else if arguments.contains(&"--squash") {
        repo.commit_all("Squash", 0);
    }
}

/// Returns the present name of the file of numbered lines, `a.txt` or `z.txt`, and then the other
/// name, to which it can be renamed.
fn long_file(repo: &Repo) -> [&'static str; 2] {
    if repo.path.join("a.txt").exists() { ["a.txt", "z.txt"] } else { ["z.txt", "a.txt"] }
}

fn edit(repo: &Repo, word: &str, rng: &mut Rng) {
    let [name, _] = long_file(repo);
    let text = std::fs::read_to_string(repo.path.join(name)).unwrap();
    let mut lines: Vec<_> = text.lines().collect();
    let place = rng.usize(..lines.len());
    lines.splice(place..place + rng.usize(..2), [word]);
    repo.commit(name, &(lines.join("\n") + "\n"));
}

fn step(main: &Repo, topic: &mut Topic, word: String, rng: &mut Rng) {
    let (name, own) = (topic.name.as_str(), &topic.worktree);
    let has_commits = !main.git(&["rev-list", &format!("main..{name}")]).is_empty();
    match rng.u32(..if has_commits { 19 } else { 4 }) {
        0..=2 => edit(own, &word, rng),
        3 => _ = own.commit(&format!("file{}", rng.u32(..3)), &word),
        4 | 5 => return edit(main, &word, rng),
        6 | 7 => attempt(main, &["merge", "--squash", name]),
        8 | 9 => attempt(main, &["cherry-pick", &format!("main..{name}")]),
        10 => attempt(main, &["merge", "--no-edit", name]),
        11 => attempt(own, &["merge", "--no-edit", "main"]),
        12 => attempt(own, &["rebase", "main"]),
        13..=15 => attempt(own, &["revert", "--no-edit", "HEAD"]),
        // The branch lands in one commit with other work, or only its last commit lands.
        16 if main.try_git(&["merge", "--squash", name]) => return edit(main, &word, rng),
        16 => _ = main.git(&["reset", "--hard"]),
        17 => attempt(main, &["cherry-pick", name]),
        _ => {
            let side = if rng.bool() { main } else { own };
            let [from, to] = long_file(side);
            side.rename(from, to);
        }
    }
    topic.written.insert(word);
}

#[test]
fn no_history_makes_new_work_or_a_revert_look_merged() {
    let (mut merged, mut added, mut reverted) = (0, 0, 0);
    for seed in seeds(4) {
        let ((product, main), mut rng) = (Product::with_repo(), Rng::with_seed(seed));
        let mut topics = Vec::<Topic>::new();
        for number in 0..56 {
            if number % 7 == 0 {
                let name = format!("t{number}");
                let worktree = main.worktree(&name);
                topics.push(Topic { name, worktree, written: BTreeSet::new() });
            }
            let index = topics.len().saturating_sub(1 + usize::from(rng.u32(..5) == 0));
            step(&main, &mut topics[index], format!("word{number}"), &mut rng);
        }
        let state = product.status();
        let (ever, now) = (words(&main.git(&["log", "-p", "-m"])), words_at(&main, "main"));
        for Topic { name, written, .. } in &topics {
            let at_tip = words_at(&main, name);
            let adds = !at_tip.is_subset(&ever);
            let takes_back = !main.try_git(&["merge-base", "--is-ancestor", name, "main"])
                && written.difference(&at_tip).any(|word| now.contains(word));
            let merge = &state.branch(name)["merge"];
            let is_called_merged = merge["state"] == "merged" || merge["state"] == "no_commits";
            assert!(!(is_called_merged && (adds || takes_back)), "seed {seed}, {name}: {merge}");
            merged += usize::from(is_called_merged);
            added += usize::from(adds);
            reverted += usize::from(takes_back && !adds);
        }
    }
    assert!(merged > 2 && added > 2 && reverted > 0, "too tame: {merged}, {added}, {reverted}");
}

/// Ways to leave work where the removal of a worktree could lose it, such as in an ignored file or
/// a detached commit. Each takes the main worktree, the task's worktree and the word to write.
const HIDING_PLACES: [fn(&Repo, &Repo, &str); 14] = [
    |_, own, word| _ = own.write(&format!("src/{word}"), word),
    |_, own, word| _ = own.write("src/.env", word),
    |_, own, word| _ = own.write(&format!("vendor/{word}"), word),
    |_, own, word| {
        own.git(&["sparse-checkout", "set", "src"]);
        own.write("docs/.env", word);
    },
    |_, own, word| {
        own.git(&["sparse-checkout", "set", "src"]);
        own.write(&format!("docs/{word}"), word);
    },
    |_, own, word| _ = own.write("b.txt", word).git(&["update-index", "--skip-worktree", "b.txt"]),
    |_, own, word| _ = commit(own.detach_at("HEAD"), word).detach_at("main"),
    |_, own, word| {
        commit(own, word).git(&["update-ref", &format!("refs/worktree/{word}"), "HEAD"]);
        own.git(&["reset", "--keep", "HEAD~"]);
    },
    |_, own, word| _ = commit(&Repo::unborn(own.path.join("vendor").join(word), &[]), word),
    |_, own, word| _ = commit(&Repo::unborn(own.path.join("src"), &[]), word).delete(word),
    |_, own, word| _ = commit(own, word),
    |main, own, word| _ = main.squash(&commit(own, word).head()),
    |main, own, word| {
        main.squash(&commit(own.detach_at("HEAD"), word).head());
        own.detach_at("main");
    },
    |_, own, word| {
        commit(own.detach_at("HEAD"), word).git(&["tag", word]);
        own.detach_at("main");
    },
];

/// Commits one file that is named `word` and holds `word`, and leaves other unstaged changes alone.
fn commit<'a>(repo: &'a Repo, word: &str) -> &'a Repo {
    repo.write(word, word).git(&["add", word]);
    repo.git(&["commit", "-m", word]);
    repo
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn removing_a_worktree_loses_only_the_ignored_files_that_were_listed() {
    let (mut removed, mut kept) = (0, 0);
    for seed in seeds(2) {
        let ((product, main), mut rng) = (Product::with_repo(), Rng::with_seed(seed));
        main.write("docs/guide", "guide").commit(".gitignore", ".env\nvendor/\n");
        let mut worktrees = Vec::new();
        for (number, first) in HIDING_PLACES.into_iter().enumerate() {
            let own = main.worktree(&format!("t{number}"));
            let second = rng.choice(HIDING_PLACES).filter(|_| rng.bool());
            let mut hidden = BTreeSet::new();
            for (hide, letter) in [first].into_iter().chain(second).zip(['a', 'b']) {
                // The same place twice would overwrite the first word.
                if letter == 'a' || !std::ptr::fn_addr_eq(hide, first) {
                    let word = format!("word{number}{letter}");
                    hide(&main, &own, &word);
                    hidden.insert(word);
                }
            }
            worktrees.push((own, hidden));
        }
        let state = product.status();
        for (own, mut hidden) in worktrees {
            let removal = &state.worktree(&own.path)["removal"];
            if removal["verdict"] == "keep" {
                kept += 1;
                continue;
            }
            let listed = removal["ignored"].as_array().unwrap().iter();
            let listed: Vec<_> = listed.map(|path| own.path.join(path.as_str().unwrap())).collect();
            assert_eq!(listed.is_empty(), removal["verdict"] == "safe");
            for file in files(&own.path) {
                if listed.iter().any(|entry| file.starts_with(entry)) {
                    assert!(!file.ends_with(".git/HEAD"), "seed {seed}: {file:?} would go");
                    hidden.remove(&String::from_utf8(std::fs::read(file).unwrap()).unwrap());
                }
            }
            main.git(&["worktree", "remove", own.path.to_str().unwrap()]);
            let in_logs = main.git(&["log", "-g", "-p", "--branches"]);
            let left = words(&(main.git(&["log", "-p", "--branches", "--tags"]) + &in_logs));
            assert!(hidden.is_subset(&left), "seed {seed}: lost one of {hidden:?}, {removal}");
            removed += 1;
        }
    }
    assert!(removed > 4 && kept > 4, "too tame: {removed} removed, {kept} kept");
}
