//! Removal, overlap and the attention queue.

use repobs_fixtures::claude::ClaudeLog;
use serde_json::json;

use crate::support::Product;

const NOTHING: [&str; 0] = [];
const DAY: i64 = 24 * 60;

#[test]
fn removal_names_every_blocker_and_the_ignored_files() {
    let (product, repo) = Product::with_repo();
    repo.commit(".gitignore", ".env\ntarget/\n");
    let [safe, secret, busy, hidden, helped] =
        ["safe", "secret", "busy", "hidden", "helped"].map(|name| repo.worktree(name));
    secret.write(".env", "KEY=1").write("target/debug/x", "x");
    busy.edit_line(3, "own").write("new.txt", "new").git(&["worktree", "lock", "busy"]);
    ClaudeLog::new(&product, busy.path.join("src")).turn().live("idle");
    hidden.write("a.txt", "unseen").git(&["update-index", "--assume-unchanged", "a.txt"]);
    let parent = ClaudeLog::new(&product, &repo.path);
    let mut subagent = parent.live("busy").prompt().subagent();
    subagent.cwd = helped.path.clone();
    subagent.prompt();
    let detached = repo.worktree_with("detached", &["--detach"]);
    detached.edit_line(5, "only here");

    let state = product.status();
    let removal = |worktree: &repobs_fixtures::Repo| {
        ["verdict", "blockers", "ignored"]
            .map(|key| state.worktree(&worktree.path)["removal"][key].clone())
    };
    let keep = |blockers| [json!("keep"), blockers, json!([])];
    assert_eq!(removal(&safe), [json!("safe"), json!([]), json!([])]);
    assert_eq!(removal(&secret), [json!("check_ignored"), json!([]), json!([".env", "target/"])]);
    assert_eq!(removal(&busy), keep(json!(["uncommitted", "unmerged", "locked", "live_session"])));
    assert_eq!(removal(&hidden), keep(json!(["unknown"])));
    assert_eq!(removal(&helped), keep(json!(["live_session"])));
    assert_eq!(removal(&detached), keep(json!(["unmerged"])));
    assert_eq!(removal(&repo), keep(json!(["main_worktree", "live_session"])));
    let text = product.run(&["status"]);
    assert!(
        text.contains("Safe to delete: ")
            && text.contains("Check ignored files: Deletes .env, target/"),
        "{text}"
    );
}

#[test]
fn overlap_counts_uncommitted_files_but_not_merged_or_shared_commits() {
    let (product, repo) = Product::with_repo();
    let [one, other, merged] = ["one", "other", "merged"].map(|name| repo.worktree(name));
    one.edit_line(3, "one").commit("new/same.txt", "1").write("new/mine.txt", "1");
    other.write("new/same.txt", "2").write("new/theirs.txt", "2");
    merged.edit_line(15, "merged");
    repo.squash("merged");
    one.worktree("stacked").commit("own.txt", "stacked");
    let state = product.status();
    let pairs: Vec<_> = state
        .list("overlaps")
        .iter()
        .map(|overlap| json!([overlap["worktrees"], overlap["paths"]]))
        .collect();
    let pair = |a: &str, b: &str| {
        json!([[format!("worktree:1:{a}"), format!("worktree:1:{b}")], ["new/same.txt"]])
    };
    assert_eq!(pairs, [pair("one", "other"), pair("other", "stacked")]);
    assert_eq!(state.worktree_attention(&one.path), NOTHING);
    ClaudeLog::new(&product, &one.path).live("idle");
    assert_eq!(product.status().worktree_attention(&one.path), ["overlap"]);
    assert!(product.run(&["status"]).contains("Conflicts with other: new/same.txt"));
}

#[test]
fn shared_worktrees_and_stranded_work_need_attention_but_pushed_work_does_not() {
    let product = Product::new();
    let repo = product.repo("origin").clone_to("repo", &[]);
    product.add(&repo.path);
    let [left, pushed, recent] = ["left", "pushed", "recent"].map(|name| repo.worktree(name));
    for (worktree, age) in [(&left, 3 * DAY), (&pushed, 3 * DAY), (&recent, 60)] {
        worktree.commit(&format!("{age}-{}", worktree.path.file_name().unwrap().display()), "own");
        ClaudeLog::new(&product, &worktree.path).aged(age).turn();
    }
    pushed.git(&["push", "origin", "pushed"]);
    (0..2).for_each(|_| _ = ClaudeLog::new(&product, &repo.path).prompt().live("busy"));
    let state = product.status();
    let right: [&[&str]; 4] = [&["stranded"], &[], &[], &["shared_worktree"]];
    assert_eq!(
        [left, pushed, recent, repo].map(|worktree| state.worktree_attention(&worktree.path)),
        right
    );
}

#[test]
fn history_is_no_flood_and_a_dismissal_lasts_until_the_evidence_changes() {
    let (product, repo) = Product::with_repo();
    ClaudeLog::new(&product, &repo.path).aged(DAY).turn();
    ClaudeLog::new(&product, &repo.path).aged(DAY).prompt().api_error("server_error");
    assert_eq!(product.status().list("attention").len(), 0);
    let log = ClaudeLog::new(&product, &repo.path);
    log.turn();
    assert_eq!(product.status().attention(&log.id()), ["turn_finished"]);
    product.run(&["dismiss", &log.id()]);
    assert_eq!(product.status().attention(&log.id()), NOTHING);
    log.prompt().api_error("rate_limit");
    assert_eq!(product.status().attention(&log.id()), ["session_error"]);
}

#[test]
fn a_review_expires_and_says_what_moved() {
    let (product, repo) = Product::with_repo();
    let log = ClaudeLog::new(&product, &repo.path);
    log.turn().live("idle");
    product.run(&["annotate", &log.id(), "--review", "reviewed"]);
    log.user(json!("<command-name>/exit</command-name>"));
    assert_eq!(product.status().attention(&log.id()), NOTHING);
    repo.commit("one.txt", "1").write("two.txt", "2").commit("three.txt", "3");
    log.turn();
    let state = product.status();
    assert_eq!(
        state.list("attention").last().unwrap()["reason"],
        "Active again: 2 commits, 3 files since your review"
    );
    assert_eq!(state.session(&log.id())["annotation"]["review"], "reviewed");
}

#[test]
fn a_worktree_is_kept_whenever_its_use_or_content_cannot_be_seen() {
    let (product, repo) = Product::with_repo();
    let [resumed, foreign, plain] = ["resumed", "foreign", "plain"].map(|name| repo.worktree(name));
    ClaudeLog::new(&product, &repo.path)
        .turn()
        .live_with(json!({"status": "idle", "cwd": resumed.path}));
    ClaudeLog::new(&product, &foreign.path)
        .aged(3 * DAY)
        .turn()
        .live_with(json!({"status": "idle", "pidDomain": "linux:other:pid:[1]"}));
    repo.git(&["submodule", "add", product.repo("library").path.to_str().unwrap(), "sub"]);
    let holder = repo.commit_all("Add a submodule", 0).worktree("holder");
    holder.write("sub/unseen.txt", "status does not list this");
    let blockers = |path| product.status().worktree(path)["removal"]["blockers"].clone();
    let right = [json!(["live_session"]), json!(["unknown"]), json!(["unknown"]), json!([])];
    assert_eq!(
        [&resumed.path, &foreign.path, &holder.path, &plain.path].map(|path| blockers(path)),
        right
    );
    repobs_fixtures::write(
        &product.claude_home().join(format!("sessions/{}.json", std::process::id())),
        "",
    );
    assert_eq!(blockers(&plain.path), json!(["unknown"]));
}

#[test]
fn an_agent_that_dies_in_mid_turn_needs_attention_until_it_is_resumed() {
    let (product, repo) = Product::with_repo();
    let [died, quit] = [(); 2].map(|()| ClaudeLog::new(&product, &repo.path));
    died.prompt().tool_call("Bash");
    quit.prompt().interrupt();
    let state = product.status();
    assert_eq!([died.id(), quit.id()].map(|id| state.attention(&id)), [vec!["cut_off"], vec![]]);
    died.prompt().live("busy");
    assert_eq!(product.status().attention(&died.id()), NOTHING);
}
