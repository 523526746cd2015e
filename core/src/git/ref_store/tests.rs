//! Tests that the same Git commands give the same refs and reflogs with files and with reftable.

use repobs_fixtures::{Repo, Sandbox};

use super::RefStore;
use crate::git::open::open;
use crate::git::ref_name;

/// Runs a series of Git commands, and returns everything that [`RefStore`] then reads. Commits are
/// named by their subjects, because their ids depend on the time.
fn account(repo: &Repo) -> Vec<String> {
    let linked = repo.worktree("linked");
    linked.commit("one.txt", "1").commit("two.txt", "2");
    linked.git(&["commit", "--amend", "-m", "Reworded"]);
    linked.git(&["update-ref", "refs/worktree/kept", "HEAD~"]);
    linked.git(&["branch", "-m", "renamed"]);
    repo.git(&["branch", "-c", "renamed", "copied"]);
    repo.git(&["branch", "gone"]);
    repo.git(&["branch", "-D", "gone"]);
    repo.git(&["tag", "-a", "-m", "Release", "v1"]);
    repo.git(&["symbolic-ref", "refs/heads/alias", "refs/heads/renamed"]);
    repo.git(&["update-ref", "refs/bisect/bad", "HEAD"]);
    repo.git(&["checkout", "--detach"]);

    let opened = open(&repo.path).unwrap().repo;
    let store = RefStore::of(&opened);
    let subject = |id| match opened.find_commit(id) {
        Ok(commit) => commit.message_raw_sloppy().to_string(),
        Err(_) => "none".into(),
    };
    let told = |log: Vec<super::LogEntry>| {
        assert!(log.iter().all(|entry| entry.at.as_second() > 1_700_000_000));
        let entries =
            log.iter().map(|entry| (subject(entry.old), subject(entry.new), &entry.message));
        format!("{:?}", entries.collect::<Vec<_>>())
    };
    let mut lines = Vec::new();
    for (name, id) in store.list("refs/").unwrap().into_iter().flatten() {
        lines.push(format!(
            "{name:?} {} {:?}",
            subject(id),
            store.resolve(name.full()).map(subject)
        ));
    }
    // The names are repeated so that the later lookups are answered from one pass over all logs.
    for name in ["main", "linked", "renamed", "copied", "gone"].repeat(5) {
        lines.push(told(store.log(&ref_name(format!("refs/heads/{name}"))).unwrap()));
    }
    lines.push(format!("{:?}", store.symbolic_target("refs/heads/alias")));
    for git_dir in [opened.git_dir().to_owned(), opened.git_dir().join("worktrees/linked")] {
        let head = store.head(&git_dir);
        lines.push(format!("{:?} {:?}", head.branch, head.commit.unwrap().map(subject)));
        lines.extend(store.own_targets(&git_dir).unwrap().into_iter().map(subject));
        // Releases of Git differ in what else they log for HEAD.
        let mut log = store.head_log(&git_dir).unwrap();
        log.retain(|entry| entry.message.starts_with(b"commit"));
        lines.push(told(log));
    }
    lines
}

#[test]
#[ignore = "needs Git 2.46 or later, to write reftable"]
fn refs_heads_and_logs_read_alike_from_files_and_tables() {
    repobs_fixtures::hide_home();
    let (one, other) = (Sandbox::new(), Sandbox::new());
    let from_files = account(&one.repo("repo"));
    assert!(from_files.iter().any(|line| line.contains("Branch: renamed")));
    assert_eq!(account(&other.reftable_repo("repo", &[])), from_files);
}
