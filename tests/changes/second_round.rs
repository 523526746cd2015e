//! What differs from the version that was seen, and what became of comments.

use repobs_core::{Changes, ChangesRequest, Config, Depth, Query, Scan, Scope, TaskId};
use repobs_fixtures::{PRIVATE, Repo};
use serde_json::{Value, json};

use crate::evidence::task;
use crate::support::Product;

pub const GUARD: &str = "    require_owner(order)\n";

/// Returns the source of eight three-line Python functions, with `extra` inserted into the fourth.
pub fn code(extra: &str) -> String {
    let step = |n| {
        format!(
            "def step_{n}(order):\n{}    check_{n}(order)\n    return save_{n}(order)\n",
            if n == 3 { extra } else { "" }
        )
    };
    (0..8).map(step).collect()
}

fn run(product: &Product, command: &str, task: &Repo, rest: &[&str]) -> String {
    product.read_only(|| product.run(&[&[command, task.path.to_str().unwrap()], rest].concat()))
}

fn changes(product: &Product, task: &Repo, flags: &[&str]) -> Value {
    serde_json::from_str(&run(product, "changes", task, &[&["--json"], flags].concat())).unwrap()
}

/// Returns the added and deleted lines of the patch that `changes --since-seen` prints.
fn since_seen(product: &Product, task: &Repo) -> String {
    let patch = run(product, "changes", task, &["--since-seen", "--patch"]);
    let lines = patch
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("+++") && !line.starts_with("---"));
    lines.filter(|line| line.starts_with(['+', '-'])).collect()
}

#[test]
fn a_line_that_an_amend_withdrew_is_shown_without_what_a_rebase_brought_in() {
    let (product, repo, feat, _) = task();
    repo.commit("steps.py", &code(""));
    feat.git(&["rebase", "main"]);
    feat.commit("steps.py", &code(GUARD).replace("save_7", "store_7"));
    run(&product, "seen", &feat, &[]);
    feat.write("steps.py", &code("").replace("save_7", "store_7")).git(&[
        "commit",
        "--amend",
        "-a",
        "--no-edit",
    ]);
    repo.commit("steps.py", &code("").replace("check_0", "verify_0"));
    feat.git(&["rebase", "main"]);
    assert_eq!(since_seen(&product, &feat), format!("-{GUARD}"));
    assert_eq!(changes(&product, &feat, &[])["files"][0]["withdrawn_lines"], 1);
}

#[test]
fn an_uncommitted_version_is_rebuilt_from_the_log_only_if_that_gives_its_very_id() {
    let (product, _, feat, log) = task();
    log.prompt().write_file("steps.py", &code(GUARD));
    run(&product, "seen", &feat, &[]);
    // This text lies only in the log, between the seen version and the present one.
    log.write_file("steps.py", &code(&format!("    {PRIVATE}\n")))
        .write_file("steps.py", &code(""));
    assert_eq!(since_seen(&product, &feat), format!("-{GUARD}"));

    run(&product, "seen", feat.write("steps.py", &code("    typed_and_seen()\n")), &[]);
    feat.write("steps.py", &(code("") + "typed_by_hand()\n"));
    let file = &changes(&product, &feat, &["--since-seen"])["files"][0];
    assert_eq!(
        json!([file["seen_version"], file["insertions"], file["withdrawn_lines"]]),
        json!(["lost", 25, 1])
    );
}

#[test]
fn a_file_with_no_change_left_stays_unseen_until_its_withdrawn_lines_are_marked() {
    let (product, repo, feat, _) = task();
    let unseen = || product.status().worktree(&feat.path)["changes"]["unseen_files"].clone();
    feat.commit("b.txt", "b\nguard\n").commit("new.txt", "new\n").commit("landed.txt", "landed\n");
    run(&product, "seen", &feat, &[]);
    feat.commit("b.txt", "b\n").delete("new.txt");
    assert_eq!((unseen(), since_seen(&product, &feat)), (json!(2), "-guard\n-new\n".into()));
    run(&product, "seen", &feat, &[]);
    assert_eq!(unseen(), 0);
    repo.git(&["merge", "feat"]);
    assert_eq!(unseen(), 0);
}

#[test]
fn lines_that_landed_are_not_withdrawn_whatever_the_base_does_with_them() {
    let (product, repo, feat, _) = task();
    let ending = "    Ok(())\n}\n}\n";
    repo.commit("lib.rs", &format!("fn first() {{\n{ending}"));
    feat.git(&["rebase", "main"]);
    feat.commit("lib.rs", &format!("fn first() {{\n{ending}fn second() {{\n{ending}"))
        .commit("new.txt", "new\n");
    run(&product, "seen", &feat, &[]);
    repo.git(&["merge", "feat"]);
    repo.delete("new.txt");
    feat.git(&["merge", "main"]);
    assert_eq!(changes(&product, &feat, &[])["files"], json!([]));
}

#[test]
fn a_line_of_the_base_that_a_rebase_dropped_is_not_passed_off_as_seen() {
    let (product, repo, feat, _) = task();
    repo.commit("steps.py", &code(""));
    feat.git(&["rebase", "main"]);
    run(&product, "seen", feat.commit("steps.py", &code("    own()\n")), &[]);
    repo.commit("steps.py", &code(GUARD));
    feat.git(&["rebase", "-X", "theirs", "main"]);
    repobs_fixtures::hide_home();
    let mut scan = Scan::take(
        &Config::new(product.data_dir(), |it| product.agent_home(it.id())),
        Depth::Places,
    )
    .unwrap();
    let task = TaskId::Worktree(scan.snapshot().repositories[0].worktrees[1].checkout.id.clone());
    let since = scan.ask(Query::changes(ChangesRequest::new(task, Scope::SinceSeen))).unwrap();
    assert_eq!(since.files[0].unseen_elsewhere, 1);
}

#[test]
fn each_comment_keeps_its_place_and_the_feedback_quotes_its_code_as_text() {
    let (product, repo, feat, _) = task();
    repo.commit("steps.py", &code(GUARD));
    feat.git(&["rebase", "main"]);
    let first = code("").replace("check_0(order)", "check_0(order) # ``` \x1b[2J");
    feat.commit("steps.py", &first);
    for (line, text) in [("2", "fixed"), ("8", "removed"), ("17", "beside"), ("23", "ignored")] {
        run(&product, "comment", &feat, &["steps.py", line, text]);
    }
    run(&product, "comment", &feat, &["steps.py", "11", "deleted", "--old"]);
    let kept = ["comment", feat.path.to_str().unwrap(), "steps.py", "12", "kept", "--old"];
    assert!(product.refusal(&kept).contains("did not delete line 12"));
    let second = code("")
        .replace("check_0", "verify_0")
        .replace("    check_2(order)\n", "")
        .replace("save_5", "store_5");
    feat.write("steps.py", &second);

    let states = || {
        let all = changes(&product, &feat, &[]);
        let state = |it: &Value| json!([it["text"], it["since"], it["line"], it["near_line"]]);
        all["comments"].as_array().unwrap().iter().map(state).collect::<Value>()
    };
    let right = json!([
        ["fixed", "changed", null, 2],
        ["removed", "gone", null, 8],
        ["deleted", "untouched", 11, 10],
        ["beside", "changed_nearby", 16, null],
        ["ignored", "untouched", 22, null],
    ]);
    assert_eq!(states(), right);
    let feedback = run(&product, "feedback", &feat, &[]);
    for quoted in [
        "  ````\n      check_0(order) # ```",
        "check_2(order)\n  ```\n  removed",
        "(on deleted lines, near line 10)",
        GUARD,
    ] {
        assert!(feedback.contains(quoted) && !feedback.contains('\x1b'), "{feedback}");
    }
    feat.write("steps.py", &code(GUARD));
    assert_eq!(states()[2], json!(["deleted", "changed", 11, 11]));

    feat.write("steps.py", &"#".repeat(Changes::FILE_BYTES as usize + 1));
    assert_eq!(states()[0], json!(["fixed", null, null, null]), "unreadable is not gone");
}
