use repobs_fixtures::{Repo, Sandbox, hide_home};

use super::*;
use crate::git::layout::checkouts;
use crate::git::locate;
use crate::model::RepoId;

/// A test case: its name, and a function that acts on the main worktree and on a linked worktree
/// that has the branch `topic`.
type Case = (&'static str, fn(&Repo, &Repo));

fn check(right: Option<AtRiskWork>, cases: &[Case]) {
    hide_home();
    for (name, happen) in cases {
        let sandbox = Sandbox::new();
        let main = sandbox.repo("repo");
        happen(&main, &main.worktree("topic"));
        let location = locate(&main.path).unwrap();
        let repo = open::open_registered(&location).unwrap();
        let (checkout, _) =
            checkouts::list(&repo, &crate::git::ref_store::RefStore::of(&repo), RepoId(1))
                .unwrap()
                .remove(1);
        let bases = [(RefName::new("refs/heads/main"), CommitId(main.head().into()))];
        let ignored = ["vendor/".to_owned(), ".env".to_owned()];
        let found =
            read_at_risk_work(&location, &checkout, &bases, &ignored, &AtomicBool::new(false));
        assert_eq!(found.map(|found| found.at_risk), Ok(right.clone()), "{name}");
    }
}

fn detached_work(topic: &Repo) -> &Repo {
    topic.detach_at("HEAD").edit_line(3, "work")
}

fn amend(topic: &Repo) -> &Repo {
    topic.write("b.txt", "amended\n").git(&["commit", "-a", "--amend", "--no-edit"]);
    topic
}

#[test]
fn commits_left_on_a_detached_head_are_held() {
    check(
        Some(AtRiskWork::LeftCommits),
        &[
            ("for a commit", |_, topic| _ = detached_work(topic).detach_at("main")),
            ("for a branch", |_, topic| _ = detached_work(topic).git(&["switch", "topic"])),
            ("by a reset", |_, topic| _ = detached_work(topic).git(&["reset", "--hard", "main"])),
            ("after an amend", |_, topic| _ = amend(detached_work(topic)).detach_at("main")),
            ("after a rebase", |main, topic| {
                main.edit_line(9, "main");
                detached_work(topic).git(&["rebase", "main"]);
                topic.detach_at("main");
            }),
            ("to rebase a branch", |main, topic| {
                main.edit_line(9, "main");
                detached_work(topic).git(&["rebase", "main", "topic"]);
            }),
            ("for a branch that needs no rebase", |_, topic| {
                _ = detached_work(topic).git(&["rebase", "main", "topic"])
            }),
            ("in a bisection", |_, topic| {
                topic.git(&["bisect", "start"]);
                detached_work(topic).git(&["bisect", "reset"]);
            }),
            ("half landed", |main, topic| {
                main.edit_line(9, "main").pick(&detached_work(topic).head());
                topic.edit_line(15, "more").detach_at("main");
            }),
        ],
    );
}

#[test]
fn rewritten_landed_kept_and_visited_commits_are_not() {
    check(
        None,
        &[
            ("amended and squashed", |main, topic| {
                main.squash(&amend(detached_work(topic)).head());
                topic.detach_at("main");
            }),
            ("rebased and merged", |main, topic| {
                main.edit_line(9, "main");
                detached_work(topic).git(&["rebase", "main"]);
                main.git(&["merge", &topic.head()]);
                topic.git(&["switch", "topic"]);
            }),
            ("given a branch, then amended", |_, topic| {
                detached_work(topic).git(&["switch", "-c", "kept"]);
                amend(topic).detach_at("main");
            }),
            ("tagged", |_, topic| {
                detached_work(topic).git(&["tag", "-m", "Kept", "kept"]);
                topic.detach_at("main");
            }),
            ("reset on a branch", |_, topic| {
                _ = topic.edit_line(3, "work").git(&["reset", "--hard", "main"])
            }),
            ("an aborted rebase", |main, topic| {
                main.edit_line(3, "main");
                assert!(
                    !topic
                        .edit_line(15, "clean")
                        .edit_line(3, "clash")
                        .try_git(&["rebase", "main"])
                );
                topic.git(&["rebase", "--abort"]);
            }),
            ("only visited", |main, topic| {
                let foreign = main.git(&["commit-tree", "-m", "Foreign", "HEAD:src"]);
                topic.edit_line(3, "work").detach_at(&foreign).git(&["switch", "topic"]);
            }),
            ("an own ref to the base", |_, topic| {
                _ = topic.git(&["update-ref", "refs/worktree/mark", "main"])
            }),
            ("an empty .git", |_, topic| _ = topic.write("vendor/cache/.git", "")),
            #[cfg(unix)]
            ("a link to a repository", |main, topic| {
                topic.write("vendor/file", "");
                std::os::unix::fs::symlink(&main.path, topic.path.join("vendor/link")).unwrap();
            }),
        ],
    );
}

#[test]
fn own_refs_and_repositories_are_held() {
    check(
        Some(AtRiskWork::OwnRefs),
        &[("a commit", |_, topic| {
            topic.edit_line(3, "work").git(&["update-ref", "refs/worktree/deep/saved", "HEAD"]);
            topic.git(&["reset", "--hard", "main"]);
        })],
    );
    check(
        Some(AtRiskWork::InnerRepository),
        &[
            ("a clone", |_, topic| _ = Repo::init(topic.path.join("vendor/deep/lib"), &[])),
            ("a bare one", |_, topic| {
                _ = Repo::unborn(topic.path.join("vendor/lib.git"), &["--bare"])
            }),
            ("another's worktree", |main, _| {
                _ = main.clone_to("other", &[]).worktree("topic/vendor/tree")
            }),
        ],
    );
    check(
        Some(AtRiskWork::SubmoduleRepositories),
        &[("emptied", |main, topic| {
            topic.git(&["submodule", "add", main.path.to_str().unwrap(), "libs/lib"]);
            topic.commit_all("Add a submodule", 0).git(&["submodule", "deinit", "libs/lib"]);
        })],
    );
}
