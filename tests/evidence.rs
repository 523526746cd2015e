//! Checks, authors, flags and edits outside the worktree, through the command line.

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::{PRIVATE, Repo};
use serde_json::{Value, json};

use crate::support::{Product, Watch};

pub const TEST: &str = "pytest 2>&1 | tail -3";
pub const FAILED: &str = "===== 2 failed, 39 passed in 0.31s =====\n";
pub const PASSED: &str = "===== 41 passed in 0.29s =====\n";

/// Makes a repository, a task in it whose files are an hour old, and a session in that task.
pub fn task() -> (Product, Repo, Repo, ClaudeLog) {
    let (product, repo) = Product::with_repo();
    let feat = repo.aged_worktree("feat", &[], 60);
    let log = ClaudeLog::new(&product, &feat.path).aged(30);
    (product, repo, feat, log)
}

/// Runs a subcommand on a task, and proves that it printed and stored no private text.
fn ask(product: &Product, command: &str, task: &Repo, flags: &[&str]) -> Value {
    let arguments = [&[command, task.path.to_str().unwrap(), "--json"], flags].concat();
    serde_json::from_str(&product.read_only(|| product.run(&arguments))).unwrap()
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[test]
fn a_failure_behind_a_pipe_needs_attention_until_a_run_passes_and_an_edit_makes_that_stale() {
    let (product, _, feat, log) = task();
    assert_eq!(product.status().worktree(&feat.path)["tests"], "none");
    log.prompt().write_file("app.py", "x = 1\n");
    let log = log.aged(20);
    log.command(TEST, 0, FAILED).finish();
    let checks = ask(&product, "checks", &feat, &[]);
    let run = &checks["runs"][0];
    assert_eq!(
        json!([checks["tests"], run["runner"], run["failed"], run["turn"]]),
        json!(["failed", "pytest", 2, 1])
    );
    assert_eq!(product.status().worktree_attention(&feat.path), ["tests_failed"]);
    let path = feat.path.to_str().unwrap();
    for arguments in [
        &["checks", path][..],
        &["status"],
        &["plan", path],
        &["story", &log.id()],
        &["log", "--markdown"],
    ] {
        feat.commit_all("Add the app", 0);
        assert!(product.run(arguments).contains("Tests failed: 2 of 41"), "{arguments:?}");
    }
    product.run(&["report", &product.file("report.md")]);
    assert!(
        std::fs::read_to_string(product.file("report.md"))
            .unwrap()
            .contains("Tests failed: 2 of 41")
    );

    let log = log.aged(10);
    log.prompt().command(TEST, 0, PASSED).finish();
    let mut watch = Watch::without_polls(&product);
    watch.until(|state| state.worktree(&feat.path)["tests"] == "passed");
    assert!(watch.state.worktree_attention(&feat.path).is_empty());
    feat.write("app.py", "x = 2\n");
    watch.until(|state| state.worktree(&feat.path)["tests"] == "stale");
    assert_eq!(ask(&product, "checks", &feat, &[])["runs"][1]["changed_since"], json!(["app.py"]));
}

#[test]
fn each_line_has_its_turn_through_a_commit_and_a_review_narrows_to_one_turn() {
    let (product, _, feat, log) = task();
    let first = "written_in_the_first_turn()\n";
    log.prompt().write_file("one.py", first).write_file("b.txt", "").finish();
    let log = log.aged(20);
    log.prompt().write_file("one.py", &format!("{first}written_in_the_second_turn()\n")).finish();
    feat.commit("typed.py", "typed_by_hand()\n");

    let files = &ask(&product, "changes", &feat, &[])["files"];
    assert_eq!(column(files, "path"), json!(["b.txt", "one.py", "typed.py"]));
    assert_eq!(column(&files[0]["deleted_by"], "turn"), json!([1]));
    assert_eq!(column(&files[1]["authors"], "turn"), json!([1, 2]));
    assert_eq!(files[2]["authors"], json!([]));
    let last = &ask(&product, "changes", &feat, &["--turn", "last"])["files"];
    assert_eq!([column(last, "path"), column(last, "insertions")], [json!(["one.py"]), json!([1])]);
    let earlier = ask(&product, "changes", &feat, &["--turn", &format!("{}:1", log.id())]);
    assert_eq!(column(&earlier["files"], "path"), json!(["b.txt", "one.py"]));
}

#[test]
fn lines_keep_their_turn_when_detached_work_gets_a_branch_or_a_rebase_has_nothing_to_do() {
    let (product, repo) = Product::with_repo();
    let task = repo.aged_worktree("feat", &["--detach"], 60);
    let log = ClaudeLog::new(&product, &task.path).aged(30);
    log.prompt().write_file("one.py", "written_in_the_first_turn()\n").finish();
    task.commit_all("Add one", 20);
    for command in [&["switch", "-c", "named"][..], &["rebase", "main", "named"]] {
        task.git(command);
        let files = &ask(&product, "changes", &task, &[])["files"];
        assert_eq!(column(&files[0]["authors"], "turn"), json!([1]), "{command:?}");
    }
}

#[test]
fn a_turn_says_when_its_lines_have_vanished_and_their_text_is_never_stored() {
    let (product, _, feat, log) = task();
    log.prompt().write_file("b.txt", &format!("b\nadded_by_the_agent({PRIVATE})\n")).finish();
    assert_eq!(ask(&product, "changes", &feat, &[])["turns"][0]["lines"], 1);
    feat.git(&["reset", "--hard"]);
    assert_eq!(
        ask(&product, "changes", &feat, &[])["turns"][0]["vanished_files"],
        json!(["b.txt"])
    );
}

#[test]
fn a_flag_counts_until_it_is_seen_or_its_kind_is_turned_off() {
    let (product, _, feat, _) = task();
    let (path, token) = (feat.path.to_str().unwrap(), format!("ghp_{}", "a1B2".repeat(9)));
    feat.write("AGENTS.md", "Be brief.\n").write("key.py", &format!("\nKEY = '{token}'\n"));
    let changes = ask(&product, "changes", &feat, &[]);
    assert_eq!(column(&changes["flags"], "kind"), json!(["agent_rules", "secret"]));
    assert_eq!(column(&changes["flags"], "line"), json!([null, 2]));
    assert!(!changes.to_string().contains(&token));

    let count = || product.status().worktree(&feat.path)["changes"]["flags"].clone();
    assert_eq!(count(), 2);
    product.run(&["seen", path, "key.py"]);
    assert_eq!(count(), 1);
    product.run(&["configure", path, "--flag", "agent_rules=off"]);
    assert_eq!(count(), 0);
    product.run(&["configure", path, "--flag", "agent_rules=on"]);
    assert_eq!(count(), 1);
}

#[test]
fn an_edit_in_another_worktree_needs_attention_there_while_that_holds_it() {
    let (product, repo, _, log) = task();
    log.prompt().write_file(repo.path.join("b.txt"), "edited from elsewhere\n").finish();
    assert_eq!(product.status().worktree_attention(&repo.path), ["edited_elsewhere"]);
    let story: Value = serde_json::from_str(&product.run(&["story", &log.id(), "--json"])).unwrap();
    assert_eq!(story["outside"].as_array().unwrap().len(), 1);
    repo.git(&["reset", "--hard"]);
    assert!(product.status().worktree_attention(&repo.path).is_empty());
}
