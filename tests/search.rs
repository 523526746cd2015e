//! Search finds what the user can see, and nothing that an agent was told or said.

use repobs_core::{Config, Monitor, Query};
use repobs_fixtures::PRIVATE;
use repobs_fixtures::claude::ClaudeLog;
use serde_json::{Value, json};

use crate::support::{Product, TIMEOUT};

/// Runs `repobs find`, and describes each hit by its subject and the fields that matched, as in
/// `subject: field field`.
fn find(product: &Product, words: &str) -> Vec<String> {
    let request: Vec<_> = ["find", "--json"].into_iter().chain(words.split(' ')).collect();
    let rows: Vec<Value> = serde_json::from_str(&product.run(&request)).unwrap();
    let describe = |row: &Value| {
        let fields = row["matched"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let subject = row["subject"].as_str().unwrap();
        let subject = if subject.starts_with("former:") { "former" } else { subject };
        format!("{subject}: {}", fields.collect::<Vec<_>>().join(" "))
    };
    rows.iter().map(describe).collect()
}

#[test]
fn each_field_finds_its_own_holder() {
    let (product, main) = Product::with_repo();
    let topic = main.worktree("topic");
    topic.write("src/cart/totals.ts", "x\n").commit_all("Round the Übertrag", 0);
    topic.git(&["switch", "-c", "parked", "main"]);
    topic.write("docs/parking.md", "x\n").commit_all("Straße", 0).git(&["switch", "topic"]);
    topic.write("draft.rs", "x\n");
    let log = ClaudeLog::new(&product, &topic.path);
    let (edited, id) = (topic.path.join("banner.tsx"), log.id());
    let call =
        json!({"type": "tool_use", "id": "t", "name": "Write", "input": {"file_path": edited}});
    log.prompt().record(ClaudeLog::reply_record(call, "tool_use"));
    log.record(json!({
        "type": "user", "toolUseResult": {"type": "create", "filePath": edited},
        "message": {"content": [{"type": "tool_result", "tool_use_id": "t", "content": PRIVATE}]},
    }));
    log.turn().title("Retry at checkout");
    let [main_path, topic_path] = [&main, &topic].map(|it| it.path.to_str().unwrap());
    main.git(&["branch", "dropped"]);
    product.run(&["annotate", &id, "--note", "Ask about refunds", "--tag", "topical"]);
    product.run(&["annotate", main_path, "--repository", "--item", "Rotate the keys"]);
    product.run(&["annotate", main_path, "--branch", "dropped", "--note", "A dead end"]);
    product.run(&["comment", topic_path, "a.txt", "1", "Handle the empty case"]);
    main.git(&["branch", "-D", "dropped"]);

    let cases: [(&str, &[&str]); 12] = [
        ("REFUND retry", &["session: title note"]),
        ("banner", &["session: files"]),
        ("topic", &["worktree:1:topic: name", "session: tags"]),
        ("u\u{308}bertrag cart\\totals", &["worktree:1:topic: commits paths"]),
        ("draft empty", &["worktree:1:topic: comments paths"]),
        ("STRASSE parking", &["refs/heads/parked: commits paths"]),
        ("keys", &["repo:1: checklist"]),
        ("dead dropped", &["former: name note"]),
        ("checkout totals", &[]),
        ("a.txt", &[]),
        ("%", &[]),
        (&PRIVATE[..6], &[]),
    ];
    for (words, right) in cases {
        let right: Vec<_> = right.iter().map(|hit| hit.replace("session", &id)).collect();
        assert_eq!(find(&product, words), right, "{words}");
    }
    let printed = product.run(&["find", "empty"]);
    assert_eq!(printed, "topic · repo · worktree:1:topic\n  comments: Handle the empty case\n");
    assert!(product.refusal(&["find", &"x".repeat(1_001)]).contains("limited to 1000"));
}

#[test]
fn a_standing_search_completes_and_then_follows_new_commits() {
    let (product, main) = Product::with_repo();
    let topic = main.worktree("topic");
    topic.write("b.txt", "one\n").commit_all("Needle", 0);
    repobs_fixtures::hide_home();
    let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
    let (sender, woken) = crossbeam_channel::unbounded();
    let mut monitor = Monitor::start(config, move || _ = sender.send(())).unwrap();
    let subscription = monitor.ask(Query::search("needle"));
    let until = |count| {
        let is_right = |found: repobs_core::Found| found.is_complete && found.hits.len() == count;
        while !subscription.take().is_some_and(|answer| is_right(answer.unwrap())) {
            woken.recv_timeout(TIMEOUT).unwrap();
        }
    };
    until(1);
    main.worktree("other").write("c.txt", "two\n").commit_all("Another needle", 0);
    until(2);
}

#[test]
fn a_search_says_when_a_repository_could_not_be_read() {
    let (product, repo) = Product::with_repo();
    let warning = || String::from_utf8(product.attempt(&["find", "word"]).stderr).unwrap();
    assert_eq!(warning(), "");
    std::fs::rename(&repo.path, product.path("elsewhere")).unwrap();
    assert!(warning().contains("1 source could not be searched in full"));
}
