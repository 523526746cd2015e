//! `repobs log`, on histories that real Git made at known times.

use jiff::{SignedDuration, Timestamp};
use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;
use serde_json::Value;

use crate::support::Product;

fn events(product: &Product, since: &str) -> Vec<Value> {
    serde_json::from_str(&product.run(&["log", "--since", since, "--json"])).unwrap()
}

/// Describes each event that `repobs log` prints by its age in hours, kind, branch and text, as in
/// `3 commit topic: Fix totals`.
fn told(product: &Product, since: &str) -> Vec<String> {
    let line = |event: &Value| {
        let text = |name: &str| event[name].as_str().unwrap_or("none");
        let hours = Timestamp::now().duration_since(text("at").parse().unwrap()).as_hours();
        let branch = text("branch").trim_start_matches("refs/heads/");
        format!("{hours} {} {branch}: {}", text("kind"), text("text"))
    };
    events(product, since).iter().map(line).collect()
}

/// Runs Git with its clock set back.
fn at(hours_ago: i64, repo: &Repo, command: &str) {
    let date =
        format!("{} +0000", (Timestamp::now() - SignedDuration::from_hours(hours_ago)).as_second());
    let mut git = repo.command(&command.split(' ').collect::<Vec<_>>());
    let output =
        git.env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date).output().unwrap();
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
}

fn commit(hours_ago: i64, repo: &Repo, subject: &str) {
    repo.write(&format!("{subject}.txt"), subject).commit_all(subject, hours_ago * 60);
}

fn worktree(hours_ago: i64, repo: &Repo, name: &str, start: &str) -> Repo {
    at(hours_ago, repo, &format!("worktree add -b {name} ../{name} {start}"));
    Repo { path: repo.path.with_file_name(name) }
}

fn old_repo(product: &Product, name: &str, options: &[&str]) -> Repo {
    let repo = Repo::unborn(product.path(name), options);
    commit(1_000, &repo, "root");
    repo
}

/// Runs a check on refs in files and, as a test of its own, on reftable.
macro_rules! in_both_formats {
    ($($check:ident),*) => {$(
        mod $check {
            #[test]
            fn files() {
                super::run(super::$check, &[]);
            }

            #[test]
            #[ignore = "needs Git 2.46 or later, to write reftable"]
            fn reftable() {
                super::run(super::$check, &["--ref-format=reftable"]);
            }
        }
    )*};
}

in_both_formats!(
    a_commit_is_listed_once_under_the_branch_it_was_made_on,
    each_way_of_landing_has_its_own_time,
    a_branch_that_went_on_or_was_deleted_keeps_its_landing,
    detached_commits_go_to_the_branch_that_is_made_of_them,
    a_codex_turn_is_under_the_branch_that_was_checked_out_at_its_time
);

fn run(check: fn(&Product, &Repo), options: &[&str]) {
    let product = Product::new();
    let repo = old_repo(&product, "repo", options);
    product.add(&repo.path);
    check(&product, &repo);
}

fn a_commit_is_listed_once_under_the_branch_it_was_made_on(product: &Product, repo: &Repo) {
    let parent = worktree(20, repo, "parent", "main");
    commit(19, &parent, "first");
    let child = worktree(18, repo, "child", "parent");
    commit(17, &child, "typo");
    at(16, &child, "commit --amend -m second");
    commit(15, &child, "discarded");
    at(14, &child, "reset --hard HEAD~");
    commit(13, repo, "mainline");
    at(12, &parent, "rebase main");
    at(11, &parent, "branch -m renamed");
    at(10, repo, "branch -c child a-copy");
    let right = [
        "20 worktree_added renamed: Added the worktree parent",
        "19 commit renamed: first",
        "18 worktree_added child: Added the worktree child",
        "16 commit child: second",
        "13 commit main: mainline",
    ];
    assert_eq!(told(product, "2d"), right);
    assert_eq!(told(product, "17h"), right[3..]);
}

fn each_way_of_landing_has_its_own_time(product: &Product, repo: &Repo) {
    for name in ["forwarded", "merged", "squashed", "picked", "waiting"] {
        let topic = worktree(50, repo, name, "main");
        commit(49, &topic, &format!("{name}-one"));
        commit(48, &topic, &format!("{name}-two"));
    }
    worktree(47, repo, "untouched", "squashed");
    at(9, repo, "merge --ff-only forwarded");
    at(8, repo, "merge --no-ff -m Merge merged");
    at(7, repo, "merge --squash squashed");
    at(7, repo, "commit -m Squash");
    at(6, repo, "cherry-pick picked~ picked");
    let landings: Vec<_> =
        told(product, "1d").into_iter().filter(|line| !line.contains(" commit main")).collect();
    let right = [(9, "forwarded"), (8, "merged"), (7, "squashed"), (6, "picked")];
    assert_eq!(
        landings,
        right.map(|(hours, name)| format!("{hours} landed {name}: Landed in main"))
    );
}

fn a_branch_that_went_on_or_was_deleted_keeps_its_landing(product: &Product, repo: &Repo) {
    let continued = worktree(50, repo, "continued", "main");
    commit(49, &continued, "before");
    at(20, repo, "merge --squash continued");
    at(20, repo, "commit -m Squash");
    commit(19, &continued, "after");

    at(18, repo, "switch -c gone");
    commit(17, repo, "remembered");
    at(16, repo, "switch main");
    at(15, repo, "merge --squash gone");
    at(15, repo, "commit -m Again");
    at(14, repo, "branch -D gone");

    commit(13, &worktree(14, repo, "removed", "main"), "brought");
    at(12, repo, "merge removed");
    at(11, repo, "worktree remove ../removed");
    at(11, repo, "branch -d removed");
    let right = [
        "20 commit main: Squash",
        "20 landed continued: Landed in main",
        "19 commit continued: after",
        "17 commit gone: remembered",
        "15 commit main: Again",
        "15 landed gone: Landed in main",
        "13 commit removed: brought",
        "12 landed removed: Landed in main",
    ];
    assert_eq!(told(product, "1d"), right);
}

fn detached_commits_go_to_the_branch_that_is_made_of_them(product: &Product, repo: &Repo) {
    at(9, repo, "worktree add --detach ../managed");
    let managed = Repo { path: product.path("managed") };
    commit(8, &managed, "nameless");
    at(7, &managed, "switch -c named");
    at(6, repo, "merge named");
    let right = [
        "9 worktree_added named: Added the worktree managed",
        "8 commit named: nameless",
        "6 landed named: Landed in main",
    ];
    assert_eq!(told(product, "1d"), right);
}

fn a_codex_turn_is_under_the_branch_that_was_checked_out_at_its_time(
    product: &Product,
    repo: &Repo,
) {
    at(9, repo, "switch -c first");
    CodexLog::new(product, &repo.path).aged(8 * 60).turn();
    at(7, repo, "switch -c second");
    at(6, repo, "switch main");
    CodexLog::new(product, &repo.path).aged(5 * 60).turn();
    let branches: Vec<_> = events(product, "1d").iter().map(|it| it["branch"].clone()).collect();
    assert_eq!(branches, ["refs/heads/first", "refs/heads/main"]);
}

#[test]
fn a_worktree_of_a_bare_repository_is_added_too() {
    let product = Product::new();
    at(900, &old_repo(&product, "origin", &[]), "clone --bare . ../bare.git");
    let bare = Repo { path: product.path("bare.git") };
    product.add(&bare.path);
    worktree(5, &bare, "topic", "main");
    assert_eq!(told(&product, "1d"), ["5 worktree_added topic: Added the worktree topic"]);
}

#[test]
fn what_arrives_from_a_remote_is_not_your_commit_and_lands_once() {
    let product = Product::new();
    let origin = old_repo(&product, "origin", &[]);
    at(900, &origin, "clone . ../repo");
    let repo = Repo { path: product.path("repo") };
    product.add(&repo.path);
    let topic = worktree(50, &repo, "topic", "main");
    commit(10, &topic, "mine");
    at(9, &topic, "push origin topic");
    commit(8, &origin, "theirs");
    at(7, &origin, "merge --no-ff -m Merge topic");
    at(5, &repo, "fetch");
    at(2, &repo, "merge origin/main");
    assert_eq!(told(&product, "1d"), ["10 commit topic: mine", "7 landed topic: Landed in main"]);
    assert_eq!(told(&product, "3h"), [""; 0]);
}

#[test]
fn without_reflogs_commits_come_from_history() {
    let product = Product::new();
    let repo = old_repo(&product, "repo", &[]);
    product.add(&repo.path);
    commit(9, &repo, "mainline");
    for (hours, name) in [(8, "parent"), (7, "child")] {
        at(hours, &repo, &format!("switch -c {name}"));
        commit(hours, &repo, name);
    }
    std::fs::remove_dir_all(repo.path.join(".git/logs")).unwrap();
    commit(3, &repo, "logged");
    let right = [
        "9 commit main: mainline",
        "8 commit parent: parent",
        "7 commit child: child",
        "3 commit child: logged",
    ];
    assert_eq!(told(&product, "1d"), right);
}

#[test]
fn turns_and_detached_commits_name_their_session_or_worktree() {
    let product = Product::new();
    let repo = old_repo(&product, "repo", &[]);
    product.add(&repo.path);
    at(50, &repo, "worktree add --detach ../loose");
    let loose = Repo { path: product.path("loose") };
    commit(6, &loose, "adrift");
    let topic = worktree(50, &repo, "topic", "main");
    let codex = CodexLog::new(&product, &topic.path).aged(5 * 60);
    codex.turn();
    let failed = ClaudeLog::new(&product, product.home()).aged(4 * 60);
    failed.prompt().api_error("server_error");
    ClaudeLog::new(&product, &topic.path).aged(30 * 60).turn();

    let state = product.status();
    let printed: Vec<Value> = serde_json::from_str(&product.run(&["log", "--json"])).unwrap();
    let fields =
        |event: &Value| ["kind", "subject", "branch", "repository_id"].map(|it| event[it].clone());
    let repo_id = &state.repo()["id"];
    let right: [[Value; 4]; 3] = [
        ["commit".into(), state.worktree(&loose.path)["id"].clone(), Value::Null, repo_id.clone()],
        ["turn_finished".into(), codex.id().into(), "refs/heads/topic".into(), repo_id.clone()],
        ["session_error".into(), failed.id().into(), printed[2]["branch"].clone(), Value::Null],
    ];
    assert_eq!(printed.iter().map(fields).collect::<Vec<_>>(), right);
}

#[test]
fn the_stand_up_summary_groups_by_task_and_keeps_text_as_text() {
    let product = Product::new();
    let repo = old_repo(&product, "repo", &[]);
    product.add(&repo.path);
    let topic = worktree(9, &repo, "topic", "main");
    topic.write("x.txt", "x").commit_all("Quote <b> and *stars*\u{1b}[2J", 8 * 60);
    CodexLog::new(&product, &topic.path).aged(7 * 60).turn().turn().name("Round the totals");
    at(6, &repo, "merge topic");

    let summary = product.run(&["log", "--markdown"]);
    let right = "\n## Landed\n\n- Quote &lt;b&gt; and \\*stars\\*\u{fffd}\\[2J (repo · topic)\n";
    assert!(summary.starts_with("# Since ") && summary.ends_with(right), "{summary}");
    let text = product.run(&["log"]);
    assert!(
        text.contains("Landed    Landed in main · repo · topic") && !text.contains('\u{1b}'),
        "{text}"
    );
    assert!(product.run(&["log", "--since", "1h"]).starts_with("Nothing happened since"));
}

#[test]
fn a_detached_commit_has_not_landed_in_a_repository_without_a_base() {
    let product = Product::new();
    let repo = old_repo(&product, "repo", &[]);
    product.add(&repo.path);
    at(10, &repo, "switch --detach");
    at(10, &repo, "branch -D main");
    commit(9, &repo, "work");
    let summary = product.run(&["log", "--markdown"]);
    assert!(summary.contains("## In review\n\n- work") && !summary.contains("Landed"), "{summary}");
}

#[test]
fn an_unreadable_repository_is_named_and_bad_usage_is_refused() {
    let (product, repo) = Product::with_repo();
    std::fs::rename(&repo.path, product.path("moved")).unwrap();
    let output = product.attempt(&["log", "--json"]);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"[]\n"[..]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("repo is left out"));
    for flags in [["--since", "soonish"], ["--json", "--markdown"]] {
        assert_eq!(product.attempt(&[&["log"], &flags[..]].concat()).status.code(), Some(2));
    }
}

#[test]
fn a_landing_and_its_commits_stay_after_the_clean_up() {
    let product = Product::new();
    let repo = old_repo(&product, "repo", &[]);
    product.add(&repo.path);
    commit(9, &worktree(10, &repo, "topic", "main"), "work");
    at(8, &repo, "merge --squash topic");
    at(8, &repo, "commit -m Squash");
    product.run(&["cleanup"]);
    repo.git(&["worktree", "remove", "../topic"]);
    repo.git(&["branch", "-D", "topic"]);
    repo.git(&["prune", "--expire=now"]);
    let right = ["9 commit topic: work", "8 commit main: Squash", "8 landed topic: Landed in main"];
    assert_eq!(told(&product, "1d"), right);
}

#[test]
fn the_stand_up_lists_a_squash_once_and_a_stuck_task_but_no_mere_question() {
    let product = Product::new();
    let repo = old_repo(&product, "repo", &[]);
    product.add(&repo.path);
    commit(9, &worktree(10, &repo, "my_topic", "main"), "work");
    at(8, &repo, "merge --squash my_topic");
    at(8, &repo, "commit -m Squash");
    let [asked, stuck] = ["asked", "stuck"].map(|name| worktree(40, &repo, name, "main"));
    ClaudeLog::new(&product, &asked.path).aged(60).turn();
    ClaudeLog::new(&product, &stuck.path).aged(30 * 60).prompt().waiting("permission prompt");
    let summary = product.run(&["log", "--markdown"]);
    let lines: Vec<_> = summary.lines().filter(|line| line.starts_with("- ")).collect();
    assert_eq!(lines, ["- work (repo · my_topic)", "- repo · stuck: Needs approval"]);
}
