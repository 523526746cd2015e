//! What lies in a worktree beyond its status: live edits, and what a removal would take unseen.

use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;
use serde_json::json;

use crate::support::{Product, Watch};

fn verdict(product: &Product, worktree: &Repo) -> serde_json::Value {
    let state = product.status();
    let removal = &state.worktree(&worktree.path)["removal"];
    json!([removal["verdict"], removal["doubt"]])
}

#[test]
fn files_in_a_folder_that_a_sparse_checkout_leaves_out_count() {
    for mode in [&["--cone"][..], &["--no-cone"], &["--sparse-index"]] {
        let (product, repo) = Product::with_repo();
        repo.write("docs/a.txt", "a\n")
            .write("docs/deep/b.txt", "b\n")
            .write("docs/deep/c.txt", "c\n");
        repo.commit(".gitignore", ".env\n");
        let topic = repo.worktree("topic");
        topic.git(
            &[&["sparse-checkout", "set"], mode, &["src", ".gitignore", "--skip-checks"]].concat(),
        );
        assert_eq!(verdict(&product, &topic), json!(["safe", null]), "{mode:?}");
        topic.write("docs/deep/.env", "KEY=1\n");
        assert_eq!(verdict(&product, &topic)[0], "check_ignored", "{mode:?}");
        topic.write("docs/deep/notes.txt", "work\n");
        assert_eq!(verdict(&product, &topic)[0], "keep", "{mode:?}");
    }
}

#[test]
fn a_repository_in_a_tracked_folder_keeps_the_worktree_but_an_empty_dot_git_does_not() {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    std::fs::create_dir(topic.path.join("src/.git")).unwrap();
    assert_eq!(verdict(&product, &topic), json!(["safe", null]));
    Repo::unborn(topic.path.join("src"), &[]).commit_all("Only here", 0);
    assert_eq!(verdict(&product, &topic), json!(["keep", "another repository lies inside it"]));
}

#[test]
fn an_agent_in_another_observed_repository_inside_the_worktree_holds_it() {
    let (product, repo) = Product::with_repo();
    let topic = repo.commit(".gitignore", "vendor/\n").worktree("topic");
    let inner = Repo::init(topic.path.join("vendor"), &[]);
    product.add(&inner.path);
    ClaudeLog::new(&product, &inner.path).turn().live("busy");
    assert_eq!(product.status().worktree(&topic.path)["removal"]["blockers"][0], "live_session");
}

#[test]
fn the_base_keeps_its_worktree_in_a_bare_layout() {
    let product = Product::new();
    let main =
        product.repo("origin").clone_to("repo.git", &["--bare"]).worktree_with("main", &["main"]);
    product.add(&main.path);
    assert_eq!(verdict(&product, &main), json!(["keep", "the base branch is checked out there"]));
}

#[test]
fn a_verdict_says_that_an_agent_which_is_turned_off_was_not_asked() {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    product.run(&["settings", "--codex", "off"]);
    let doubt = "an agent that is turned off in Settings could not be asked";
    assert_eq!(verdict(&product, &topic), json!(["safe", doubt]));
    assert!(product.run(&["status"]).contains(doubt));
}

#[test]
fn a_large_untracked_folder_that_two_worktrees_share_is_one_path() {
    let (product, repo) = Product::with_repo();
    for worktree in [repo.worktree("one"), repo.worktree("two")] {
        (0..1_001)
            .for_each(|number| _ = worktree.write(&format!(".venv/{}/{number}", number % 3), ""));
        worktree.write("small/a", "").write("b.txt", "edited\n");
    }
    assert_eq!(
        product.status().list("overlaps")[0]["paths"],
        json!([".venv/", "b.txt", "small/a"])
    );
}

#[test]
fn folders_that_are_new_replaced_or_no_longer_ignored_are_watched() {
    let (product, repo) = Product::with_repo();
    repo.commit(".gitignore", "out/\n*.log\n").write("out/deep/file", "").write("logs/a.log", "");
    let mut watch = Watch::without_polls(&product);
    let mut shows = |kind: &str, count: u64| {
        watch.until(|state| state.worktree(&repo.path)["status"][kind] == count);
    };
    for file in ["new/deep/er/file", "logs/notes.txt"] {
        repo.write(file, "");
        shows("untracked", 1);
        std::fs::remove_file(repo.path.join(file)).unwrap();
        shows("untracked", 0);
    }
    repo.commit(".gitignore", "*.log\n").git(&["rm", "-r", "--cached", "--ignore-unmatch", "out"]);
    shows("untracked", 1);
    std::fs::remove_file(repo.path.join("out/deep/file")).unwrap();
    shows("untracked", 0);

    std::fs::rename(repo.path.join("src"), product.path("away")).unwrap();
    shows("unstaged", 1);
    repo.write("src/c.txt", "c\n");
    shows("unstaged", 0);
    repo.write("src/c.txt", "edited\n");
    shows("unstaged", 1);
}

#[test]
fn deleting_the_branch_that_kept_a_left_commit_ends_safe_at_once() {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    topic.detach_at("HEAD").edit_line(3, "work").git(&["branch", "rescue"]);
    let work = topic.head();
    topic.git(&["switch", "topic"]);
    let mut watch = Watch::without_polls(&product);
    let mut shows = |verdict: &str| {
        watch.until(|state| state.worktree(&topic.path)["removal"]["verdict"] == verdict);
    };
    shows("safe");
    repo.git(&["branch", "-D", "rescue"]);
    shows("keep");
    repo.git(&["branch", "rescue", &work]);
    shows("safe");
}

#[cfg(unix)]
#[test]
fn a_commit_that_is_made_and_left_between_two_reads_ends_safe_too() {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    let mut watch = Watch::without_polls(&product);
    let pid = watch.process.id().to_string();
    let signal = |name: &str| {
        let kill = format!("kill -{name} {pid}");
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    };
    watch.until(|state| state.worktree(&topic.path)["removal"]["verdict"] == "safe");
    signal("STOP");
    topic.detach_at("HEAD").edit_line(3, "work").git(&["switch", "topic"]);
    signal("CONT");
    watch.until(|state| state.worktree(&topic.path)["removal"]["verdict"] == "keep");
}
