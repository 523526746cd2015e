//! What is particular to Gemini CLI.

use repobs_fixtures::any_agent::{AgentLog, OUTPUT, Step::*};
use repobs_fixtures::gemini::GeminiLog;
use repobs_fixtures::{PRIVATE, write};
use serde_json::{Value, json};

use crate::support::Product;

fn turns(product: &Product, log: &GeminiLog) -> usize {
    let story: Value =
        serde_json::from_str(&product.run(&["story", &log.session_id(), "--json"])).unwrap();
    story["turns"].as_array().unwrap().len()
}

#[test]
fn the_copies_that_a_compaction_makes_are_no_turns() {
    let (product, repo) = Product::with_repo();
    let log = GeminiLog::new(&product, &repo.path);
    log.steps(&[Prompt, Command("ls", 0, ""), Answer]);
    log.message("user", json!([{"text": "<state_snapshot>"}]));
    log.step(Prompt);
    log.message("gemini", json!([{"text": PRIVATE}]));
    log.line(&json!({"$patch": {"removeIds": []}}));
    log.steps(&[Prompt, Answer]);
    assert_eq!(
        (turns(&product, &log), product.status().output_tokens(&log.session_id())),
        (2, 3 * OUTPUT)
    );
}

#[test]
fn a_log_of_the_old_format_reads_alike_and_survives_being_half_rewritten() {
    let (product, repo) = Product::with_repo();
    let log = GeminiLog::new(&product, &repo.path);
    log.steps(&[Prompt, Command("ls", 0, ""), Answer]);
    let (id, text) = (log.session_id(), std::fs::read_to_string(log.file()).unwrap());
    let mut records = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut whole = records.next().unwrap();
    whole["messages"] = records.filter(|record| record["id"].is_string()).collect();
    let (old_file, whole) = (log.file().with_extension("json"), format!("\u{feff}{whole:#}"));
    write(&old_file, &whole);
    assert_eq!(product.status().output_tokens(&id), 2 * OUTPUT, "a resume keeps both files");
    std::fs::remove_file(log.file()).unwrap();
    assert_eq!((turns(&product, &log), product.status().output_tokens(&id)), (1, 2 * OUTPUT));
    write(&old_file, &whole[..whole.len() / 2]);
    assert_eq!(product.status().output_tokens(&id), 2 * OUTPUT);
}

#[test]
fn a_subagents_summary_is_its_answer_and_never_a_title() {
    let (product, repo) = Product::with_repo();
    let log = GeminiLog::new(&product, &repo.path);
    log.steps(&[Prompt, Answer]);
    let id = log.session_id();
    let records =
        [json!({"sessionId": "own", "kind": "subagent"}), json!({"$set": {"summary": PRIVATE}})];
    let path = log.file().with_file_name(&id["gemini:".len()..]).join("own.jsonl");
    write(&path, records.map(|record| format!("{record}\n")).concat());
    let state = product.read_only(|| product.status());
    assert_eq!((state.list("sessions").len(), &state.session(&id)["subagents"]), (1, &json!(1)));
}
