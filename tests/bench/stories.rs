//! The story of one large log, against counting its lines.

use std::process::Command;

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;
use serde_json::Value;

use crate::measure::{in_turns, report, seconds};
use crate::support::Product;

const RUNS: usize = 21;
const TURNS: usize = 500;
const COMMANDS: usize = 10;
/// The size of each command's output, chosen so that the whole log comes to 100 MB.
const OUTPUT_BYTES: usize = 17_000;

pub fn story() {
    let product = Product::new();
    let (claude, codex) =
        (ClaudeLog::new(&product, product.home()), CodexLog::new(&product, product.home()));
    for turn in 0..TURNS {
        let file = format!("src/file{turn}.rs");
        claude.prompt().edit(&file);
        codex.begin().edit(&file);
        for _ in 0..COMMANDS {
            claude.tool_call("Bash").tool_result(OUTPUT_BYTES);
            codex
                .script("text(await tools.exec_command({cmd: 'cargo test'}))")
                .output(OUTPUT_BYTES);
        }
        claude.finish();
        codex.finish();
    }
    for (agent, id, path) in
        [("Claude", claude.id(), &claude.path), ("Codex", codex.id(), &codex.path)]
    {
        let story: Value = serde_json::from_str(&product.run(&["story", &id, "--json"])).unwrap();
        assert_eq!(story["files"].as_array().unwrap().len(), TURNS);
        let counting = || {
            let mut command = Command::new("wc");
            command.arg("-l").arg(path);
            seconds(command)
        };
        let (ours, ratio) =
            in_turns(RUNS, || seconds(product.command(&["story", &id, "--json"])), counting);
        let megabytes = path.metadata().unwrap().len() / 1_000_000;
        report(&format!("{agent}, {megabytes} MB ({ours:.2} s) / wc -l"), ratio, 4.0);
    }
}
