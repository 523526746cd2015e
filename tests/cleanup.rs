//! `repobs cleanup`, and its script in each shell, run after the repository has moved on.

use std::process::Stdio;

use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;

use crate::support::{Product, Shell};

/// Adds a worktree whose one commit has been squashed into `main`.
fn landed(repo: &Repo, name: &str) -> Repo {
    let worktree = repo.worktree(name);
    repo.squash(&worktree.commit(name, "work").head());
    worktree
}

fn script(product: &Product, shell: Shell) -> String {
    product.read_only(|| product.run(&["cleanup", "--shell", shell.flag()]))
}

fn judges_again_when_it_runs(shell: Shell) {
    let (product, repo) = Product::with_repo();
    repo.commit(".gitignore", ".env\n");
    let names =
        ["it's$a&b%PATH%", "secret", "session", "dirty", "moved", "reset", "alone", "taken"];
    let [gone, secret, session, dirty, moved, reset, ..] = names.map(|name| landed(&repo, name));
    for name in ["alone", "taken"] {
        repo.git(&["worktree", "remove", name]);
    }
    let script = script(&product, shell);

    secret.write(".env", "KEY=1");
    ClaudeLog::new(&product, &session.path).prompt().live("busy");
    dirty.write("notes.txt", "later");
    moved.commit("later.txt", "later");
    reset.commit("dropped.txt", "later").git(&["reset", "--hard", "HEAD~"]);
    repo.worktree_with("again", &["taken"]);
    let said = shell.run(&script, &product);

    assert_eq!(repo.branches(), "dirty main moved reset secret session taken", "{said}");
    assert!(!gone.path.exists());
    assert!([&secret, &session, &dirty, &moved, &reset].iter().all(|kept| kept.path.exists()));
    for reason in ["the ignored .env", "uncommitted", "session", "checked out"] {
        assert!(said.contains(reason), "{reason}: {said}");
    }
}

fn removes_nothing_without_repobs(shell: Shell) {
    let (product, repo) = Product::with_repo();
    let task = landed(&repo, "task");
    let program = env!("CARGO_BIN_EXE_repobs");
    let script = script(&product, shell);
    assert!(script.contains(program), "{script}");
    shell.run(&script.replace(program, &product.file("uninstalled")), &product);
    assert_eq!((repo.branches().as_str(), task.path.exists()), ("main task", true));
}

#[cfg(unix)]
#[test]
fn in_sh() {
    judges_again_when_it_runs(Shell::Sh);
    removes_nothing_without_repobs(Shell::Sh);
}

#[cfg_attr(not(windows), ignore = "needs PowerShell")]
#[test]
fn in_powershell() {
    judges_again_when_it_runs(Shell::Power);
    removes_nothing_without_repobs(Shell::Power);
}

#[cfg(windows)]
#[test]
fn in_cmd() {
    judges_again_when_it_runs(Shell::Cmd);
    removes_nothing_without_repobs(Shell::Cmd);
}

#[test]
fn on_windows_the_script_allows_long_paths_and_has_the_consoles_line_ends() {
    let (product, repo) = Product::with_repo();
    landed(&repo, "task");
    let script = script(&product, Shell::Power);
    let found = ["-c core.longpaths=true", "\r\n"].map(|text| script.contains(text));
    assert_eq!(found, [cfg!(windows); 2], "{script}");
}

#[test]
fn only_finished_tasks_that_lose_nothing_are_in_the_script() {
    let (product, repo) = Product::with_repo();
    repo.commit("package.json", "{}").commit(".gitignore", "node_modules/\ntarget/\n");
    landed(&repo, "installed").write("node_modules/a/index.js", "");
    landed(&repo, "results").write("target/results.csv", "a week of measurements");
    for name in ["develop", "v2.1"] {
        landed(&repo, name);
    }
    repo.worktree("new");
    repo.worktree("open").edit_line(3, "unmerged");

    let output = product.attempt(&["cleanup", repo.path.to_str().unwrap()]);
    let [script, said] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(script.lines().count() == 1 && script.contains("installed"), "{script}");
    assert!(said.contains("results is left out") && said.contains("target/"), "{said}");
}

#[test]
fn a_branch_is_held_by_commits_that_only_its_reflog_reaches() {
    let (product, repo) = Product::with_repo();
    let [reset, forced, amended, redone] =
        ["reset", "forced", "amended", "redone"].map(|name| repo.worktree(name));
    reset.commit("reset.txt", "a day's work").git(&["reset", "--hard", "main"]);
    forced.commit("forced.txt", "a day's work");
    repo.git(&["worktree", "remove", "forced"]);
    repo.git(&["branch", "-f", "forced", "main"]);
    amended.commit("amended.txt", "draft").write("amended.txt", "final");
    amended.git(&["commit", "-a", "--amend", "-m", "Final"]);
    repo.squash("amended").squash(&redone.commit("redone.txt", "work").head());
    redone.git(&["reset", "--hard", "main"]);

    let can_remove = |arguments: &[&str]| {
        product.attempt(&[&["can-remove"], arguments].concat()).stdout == b"safe\n"
    };
    let folders = [&reset, &amended, &redone].map(|it| can_remove(&[it.path.to_str().unwrap()]));
    assert_eq!(folders, [false, true, true]);
    assert!(!can_remove(&[repo.path.to_str().unwrap(), "--branch", "forced"]));
    let state = product.status();
    let reason = state.branch("reset")["merge"]["reason"].as_str().unwrap();
    assert!(reason.contains("reflog"), "{reason}");
}

#[test]
fn any_process_holds_the_worktree_that_it_works_in() {
    let (product, repo) = Product::with_repo();
    let task = landed(&repo, "task");
    let mut command = product.sandbox.command("sort");
    command.current_dir(task.path.join("src")).stdin(Stdio::piped());
    let mut process = command.spawn().unwrap();
    let removal = product.run(&["status"]);
    process.kill().and_then(|()| process.wait()).unwrap();
    assert!(removal.contains(&format!("(process {})", process.id())), "{removal}");
    assert_eq!(product.status().worktree(&task.path)["removal"]["verdict"], "safe");
}

#[test]
fn an_open_turn_holds_a_worktree_that_it_edits_from_elsewhere() {
    let (product, repo) = Product::with_repo();
    let task = landed(&repo, "task");
    let log = ClaudeLog::new(&product, &repo.path);
    log.prompt().edit(task.path.join("a.txt").to_str().unwrap()).live("busy");
    let verdict = || product.status().worktree(&task.path)["removal"]["verdict"].clone();
    assert_eq!(verdict(), "keep");
    log.finish().live("idle");
    assert_eq!(verdict(), "safe");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the right to make a mount namespace"]
fn a_mount_holds_its_worktree() {
    let (product, repo) = Product::with_repo();
    repo.commit("package.json", "{}").commit(".gitignore", "node_modules/\n");
    let task = landed(&repo, "task");
    task.write("node_modules/my lib/.keep", "");
    let steps = r#"mount --bind "$1" "$2/node_modules/my lib" && "$0" can-remove "$2""#;
    let mut command = product.sandbox.command("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", steps, env!("CARGO_BIN_EXE_repobs")]);
    let output = command.args([product.home(), task.path]).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains("mounted inside it at node_modules/my lib"), "{said}");
}

#[cfg(windows)]
#[test]
fn an_ignored_junction_is_not_untracked_and_keeps_its_worktree() {
    let (product, repo) = Product::with_repo();
    repo.commit("package.json", "{}").commit(".gitignore", "node_modules/\n");
    let task = landed(&repo, "task");
    let link = crate::places::link_to(&product, &product.home());
    std::fs::rename(link, task.path.join("node_modules")).unwrap();
    assert_eq!(product.status().worktree(&task.path)["status"]["untracked"], 0);
    let said = product.refusal(&["can-remove", task.path.to_str().unwrap()]);
    assert!(said.contains("node_modules leads out of it"), "{said}");
}

#[test]
fn a_branch_that_is_checked_out_in_another_letter_case_stays() {
    let (product, repo) = Product::with_repo();
    let task = repo.worktree_with("task", &["-b", "Feature/login"]);
    repo.squash(&task.commit("login.txt", "work").head());
    task.write("notes.txt", "uncommitted");
    repo.git(&["config", "core.ignoreCase", "true"]);
    task.git(&["symbolic-ref", "HEAD", "refs/heads/feature/login"]);
    assert_eq!(product.run(&["cleanup"]), "");
    let branch = ["can-remove", repo.path.to_str().unwrap(), "--branch", "Feature/login"];
    assert!(product.refusal(&branch).contains("checked out"));
}
