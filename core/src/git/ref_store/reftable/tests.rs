//! Tests the reader on tables that Git wrote, both intact and damaged.

use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::hash::Kind;
use repobs_fixtures::{Repo, Sandbox};

use super::block::Cursor;
use super::{RefValue, Stack};
use crate::error::JobResult;
use crate::git::open::open;
use crate::git::ref_store::RefStore;

fn branch(number: usize) -> String {
    format!("refs/heads/agent/task-{number:05}")
}

fn repo_with(sandbox: &Sandbox, branches: usize, block_size: usize, options: &[&str]) -> Repo {
    let repo = sandbox.reftable_repo("repo", options);
    repo.git(&["config", "reftable.blockSize", &block_size.to_string()]);
    repo.git(&["tag", "-a", "-m", "Release", "v1"]);
    repo.create_refs((0..branches).map(branch));
    repo.git(&["pack-refs", "--all"]);
    repo
}

fn tables(repo: &Repo) -> Vec<PathBuf> {
    let folder = repo.path.join(".git/reftable");
    let list = std::fs::read_to_string(folder.join("tables.list")).unwrap();
    list.lines().map(|name| folder.join(name)).collect()
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn every_ref_and_log_is_found_through_indexes_of_any_depth() {
    let layouts =
        [(4096, "sha1", Kind::Sha1), (256, "sha1", Kind::Sha1), (384, "sha256", Kind::Sha256)];
    for (block_size, format, hash) in layouts {
        let sandbox = Sandbox::new();
        let repo = repo_with(&sandbox, 1_200, block_size, &["--object-format", format]);
        repo.commit("b.txt", "later\n").git(&["update-ref", &branch(7), "HEAD"]);
        repo.git(&["update-ref", "-d", &branch(600)]);
        assert!(tables(&repo).len() > 1);

        let stack = Stack::open(&repo.path.join(".git"), hash).unwrap();
        let listing = repo.git(&["for-each-ref", "--format=%(refname) %(objectname)"]);
        let right = listing.lines().map(|line| line.split_once(' ').unwrap());
        let right: Vec<_> = right
            .map(|(name, id)| (name.into(), RefValue::Object(id.parse::<ObjectId>().unwrap())))
            .collect();
        assert_eq!(stack.refs(b"refs/").unwrap(), right);
        for (name, value) in right.iter().step_by(3) {
            assert_eq!(stack.find(name).unwrap().as_ref(), Some(value), "{name}");
        }
        for absent in ["A", "refs/heads/agent", &branch(600), "refs/heads/agent/task-0", "zz"] {
            assert_eq!(stack.find(absent.as_bytes()).unwrap(), None);
        }
        assert_eq!(stack.refs(b"refs/heads/agent/task-011").unwrap().len(), 100);
        let all = stack.logs(b"refs/heads/").unwrap();
        assert_eq!(all.of(b"refs/heads/agent/task-0000"), []);
        for (number, entries) in [(0, 1), (7, 2), (599, 1), (600, 0), (601, 1), (1_199, 1)] {
            let log = stack.log(branch(number).as_bytes()).unwrap();
            assert_eq!(log.len(), entries, "{number}");
            assert_eq!(all.of(branch(number).as_bytes()), log);
        }
    }
}

#[test]
fn a_varint_has_one_spelling_and_cannot_overflow() {
    let read = |bytes: &[u8]| Cursor(bytes).varint().ok();
    assert_eq!(read(&[0x7f]), Some(127));
    assert_eq!(read(&[0x80, 0x00]), Some(128));
    assert_eq!(read(&[0xff, 0x7f]), Some(16_511));
    assert_eq!(read(&[0x80]), None);
    assert_eq!(read(&[[0xff; 10].as_slice(), &[0x7f]].concat()), None);
}

/// Makes every kind of ref read that repobs makes, and returns the number of branches.
fn count_branches(repo: &gix::Repository) -> JobResult<usize> {
    let store = RefStore::of(repo);
    _ = (store.head(repo.git_dir()), store.head_log(repo.git_dir()));
    _ = (store.log(&crate::git::ref_name(branch(3))), store.own_targets(repo.git_dir()));
    Ok(store.list("refs/heads/")?.len())
}

fn damaged(table: &Path, bytes: &[u8], repo: &gix::Repository) -> JobResult<usize> {
    std::fs::write(table, bytes).unwrap();
    count_branches(repo)
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn a_cut_or_flipped_table_is_an_error_or_keeps_its_branches() {
    repobs_fixtures::hide_home();
    let mut rng = fastrand::Rng::with_seed(19);
    // One block, and many under an index of two levels.
    for (branches, block_size) in [(4, 4096), (150, 256)] {
        let sandbox = Sandbox::new();
        let fixture = repo_with(&sandbox, branches, block_size, &[]);
        let repo = open(&fixture.path).unwrap().repo;
        let [table] = &tables(&fixture)[..] else { panic!("Git left several tables") };
        let sound = std::fs::read(table).unwrap();
        assert_eq!(count_branches(&repo), Ok(branches + 1));

        for _ in 0..100 {
            let size = rng.usize(..sound.len());
            assert!(damaged(table, &sound[..size], &repo).is_err(), "cut at {size}");
        }
        // The first bytes hold the start that all the names share.
        let places: Vec<_> = (0..160).chain((0..600).map(|_| rng.usize(..sound.len()))).collect();
        for place in places {
            let mut bytes = sound.clone();
            bytes[place] ^= if rng.bool() { 1 << rng.u8(..8) } else { rng.u8(1..) };
            let found = damaged(table, &bytes, &repo);
            // Up to sixteen names share a start, which no checksum covers.
            let least = (branches + 1).saturating_sub(16).max(1);
            assert!(found.as_ref().ok().is_none_or(|found| *found >= least), "{place}: {found:?}");
        }
    }
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn a_missing_table_or_an_emptied_list_is_named() {
    repobs_fixtures::hide_home();
    let sandbox = Sandbox::new();
    let fixture = repo_with(&sandbox, 1, 4096, &[]);
    let repo = open(&fixture.path).unwrap().repo;
    let list = fixture.path.join(".git/reftable/tables.list");
    let lists =
        [("gone.ref\n", "gone.ref is missing"), ("", "no HEAD"), ("../config\n", "outside")];
    for (text, words) in lists {
        let failure = damaged(&list, text.as_bytes(), &repo).unwrap_err();
        assert!(failure.0.contains(words), "{failure:?}");
    }
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn no_ref_goes_missing_while_git_compacts() {
    let sandbox = Sandbox::new();
    let repo = repo_with(&sandbox, 1_200, 4096, &[]);
    let held = Stack::open(&repo.path.join(".git"), Kind::Sha1).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for number in 0..15 {
                repo.git(&["tag", &format!("t{number}")]);
                repo.git(&["pack-refs", "--all"]);
            }
        });
        while !writer.is_finished() {
            let stack = Stack::open(&repo.path.join(".git"), Kind::Sha1).unwrap();
            assert!(stack.find(branch(1_000).as_bytes()).unwrap().is_some());
        }
    });
    assert_eq!(held.refs(b"refs/heads/").unwrap().len(), 1_201);
}
