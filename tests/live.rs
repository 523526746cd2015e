//! Changes show without a request, with the watcher and without it.

use std::time::Duration;

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;

use crate::support::{Product, Watch};

fn follows_everything(flags: &[&str]) {
    let (product, repo) = Product::with_repo();
    product.run(&["settings", "--pace", "eager"]);
    let mut watch = Watch::start(&product, flags);
    let linked = repo.worktree("linked");
    linked.write("b.txt", "edited\n");
    watch.until(|state| state.worktree(&linked.path)["status"]["unstaged"] == 1);
    let head = linked.commit_all("Edit", 0).head();
    watch.until(|state| {
        state.worktree(&linked.path)["head"] == head
            && state.branch("linked")["merge"]["state"] == "unmerged"
    });

    // Neither agent's folder existed at the start.
    let (claude, codex) =
        (ClaudeLog::new(&product, &linked.path), CodexLog::new(&product, &repo.path));
    claude.prompt().waiting("permission prompt");
    let lock = codex.lock();
    codex.begin();
    watch.until(|state| {
        state.attention(&claude.id()) == ["waiting_approval"]
            && state.state(&codex.id()) == "running inferred"
    });
    drop(lock);
    watch.until(|state| state.state(&codex.id()) == "ended direct");

    product.run(&["annotate", &codex.id(), "--review", "flagged"]);
    watch.until(|state| state.attention(&codex.id()) == ["flagged"]);
    product.run(&["remove", repo.path.to_str().unwrap()]);
    watch.until(|state| state.list("repositories").is_empty());
}

#[test]
fn with_the_watcher_and_polls() {
    follows_everything(&[]);
}

#[test]
fn by_the_watcher_alone() {
    let (product, repo) = Product::with_repo();
    let (claude, codex) =
        (ClaudeLog::new(&product, &repo.path), CodexLog::new(&product, &repo.path));
    claude.turn().live("idle");
    codex.turn();
    let mut watch = Watch::without_polls(&product);
    let linked = repo.worktree("linked");
    watch.until(|state| state.worktree(&linked.path)["removal"]["verdict"] == "safe");
    linked.write("src/c.txt", "edited\n");
    watch.until(|state| state.worktree(&linked.path)["removal"]["verdict"] == "keep");
    linked.git(&["add", "-A"]);
    watch.until(|state| state.worktree(&linked.path)["status"]["staged"] == 1);
    repo.write("private.txt", "");
    watch.until(|state| state.worktree(&repo.path)["status"]["untracked"] == 1);
    repo.write(".git/info/exclude", "private.txt\n");
    watch.until(|state| state.worktree(&repo.path)["status"]["untracked"] == 0);
    claude.waiting("permission prompt");
    watch.until(|state| state.attention(&claude.id()) == ["waiting_approval"]);
    codex.turn();
    watch.until(|state| state.output_tokens(&codex.id()) == 2 * CodexLog::OUTPUT);
}

#[test]
fn by_polling_alone() {
    follows_everything(&["--poll"]);
}

#[test]
fn a_line_holds_only_what_changed_and_no_change_prints_none() {
    let (product, repo) = Product::with_repo();
    product.add(&product.repo("still").path);
    ClaudeLog::new(&product, &repo.path).turn().live("idle");
    let mut watch = Watch::start(&product, &[]);
    assert!(watch.next_line(Duration::from_secs(3)).is_none());
    repo.git(&["branch", "new"]);
    let line = watch.next_line(crate::support::TIMEOUT).unwrap();
    assert_eq!((line.list("repositories").len(), line.list("sessions").len()), (1, 0));
}

#[test]
fn git_can_collect_rebase_move_and_remove_while_repobs_watches() {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    (0..10).for_each(|line| _ = topic.edit_line(line, "topic"));
    repo.commit("main.txt", "main\n").git(&["gc"]);
    let mut command = product.command(&["watch"]);
    let mut from_inside =
        command.current_dir(&topic.path).stdout(std::process::Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(from_inside.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    let mut watch = Watch::start(&product, &[]);

    topic.git(&["rebase", "main"]);
    repo.git(&["gc", "--prune=now"]);
    let moved = product.path("moved");
    repo.git(&["worktree", "move", "topic", moved.to_str().unwrap()]);
    watch.until(|state| state.worktree(&moved)["removal"]["blockers"][0] == "unmerged");
    repo.git(&["worktree", "remove", "moved"]);
    watch.until(|state| state.all("worktrees").count() == 1);
    from_inside.kill().and_then(|()| from_inside.wait()).unwrap();
}

#[test]
fn a_failing_repository_keeps_its_last_values_but_is_never_clean_and_recovers() {
    let (product, repo) = Product::with_repo();
    let mut watch = Watch::start(&product, &["--poll"]);
    let config = std::fs::read_to_string(repo.path.join(".git/config")).unwrap();
    repo.write(".git/config", "[broken");
    watch.until(|state| state.repo()["error"].is_string());
    assert!(
        watch.state.repo()["stale_since"].is_string() && watch.state.branch("main").is_object()
    );
    assert!(watch.state.worktree(&repo.path)["status"].is_null());
    repo.write(".git/config", &config);
    watch.until(|state| {
        state.repo()["error"].is_null() && state.worktree(&repo.path)["status"].is_object()
    });
}

#[cfg(unix)]
#[test]
fn it_ends_when_its_reader_goes() {
    let product = Product::new();
    let mut process =
        product.command(&["watch"]).stdout(std::process::Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(&mut process.stdout.take().unwrap(), &mut [0]).unwrap();
    assert!(process.wait().unwrap().success());
}
