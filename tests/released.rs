//! What released programs rely on keeps working. A later release may only add to the files in
//! `golden/`, which a released executable wrote: see `docs/development/testing.md`.

use std::path::{Path, PathBuf};

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;
use serde_json::Value;

use crate::support::Product;

const SUBCOMMANDS: &str = "status watch add remove locate configure annotate dismiss settings export import report doctor";

/// What the executable prints, or when the golden files are being written, the released one.
fn printed(product: &Product, arguments: &[&str]) -> String {
    match std::env::var_os("REPOBS_RELEASED") {
        Some(program) => String::from_utf8(
            product.sandbox.command(program).args(arguments).output().unwrap().stdout,
        )
        .unwrap(),
        None => product.run(arguments),
    }
}

fn golden(name: &str, present: &str) -> String {
    let file: PathBuf = [env!("CARGO_MANIFEST_DIR"), "tests", "golden", name].iter().collect();
    if std::env::var_os("REPOBS_RELEASED").is_some() {
        std::fs::write(&file, present).unwrap();
    }
    std::fs::read_to_string(file).unwrap()
}

#[test]
fn every_released_subcommand_flag_and_value_is_in_the_help() {
    let product = Product::new();
    let help = |name: &str| printed(&product, &[name, "--help"][usize::from(name.is_empty())..]);
    let pages: Vec<_> = [""].into_iter().chain(SUBCOMMANDS.split(' ')).map(help).collect();
    const BREAK: &str = "\n--------\n";
    let released = golden("help.txt", &pages.join(BREAK));
    for (released, present) in released.split(BREAK).zip(&pages) {
        let flags = released.split_whitespace().filter(|word| word.starts_with("--"));
        let lists =
            released.split("[possible values: ").skip(1).filter_map(|rest| rest.split(']').next());
        for word in flags.chain(lists.flat_map(|list| list.split(", "))) {
            assert!(present.contains(word), "{word} has gone from:\n{present}");
        }
    }
}

#[test]
fn every_released_json_field_has_the_same_value() {
    let product = Product::new();
    let repo = product.repo("origin").clone_to("repo", &[]);
    printed(&product, &["add", repo.path.to_str().unwrap()]);
    let (one, two, landed) = (repo.worktree("one"), repo.worktree("two"), repo.worktree("landed"));
    landed.commit(".gitignore", ".env\n").write(".env", "KEY=1\n");
    repo.git(&["merge", "landed"]);
    one.edit_line(3, "one").write("new.txt", "new\n");
    two.edit_line(3, "two").git(&["update-index", "--assume-unchanged", "b.txt"]);
    let (claude, codex) =
        (ClaudeLog::new(&product, &one.path).aged(5), CodexLog::new(&product, &two.path));
    claude.turn().title("A title").live("idle");
    let _lock = codex.lock();
    codex.turn().begin().call("request_user_input", "{}");
    let notes = [
        "--review", "reviewed", "--tag", "tag", "--note", "é", "--item", "item", "--alias", "Alias",
    ];
    printed(&product, &[&["annotate", &claude.id()], &notes[..]].concat());
    one.commit("new.txt", "newer\n");
    claude.record(serde_json::json!({"type": "user", "message": {"content": "-"}, "timestamp": format!("{:.3}", jiff::Timestamp::now())}));
    let claude = claude.aged(0);
    claude.record(ClaudeLog::final_reply());

    let text =
        printed(&product, &["status", "--json"]).replace(&claude.key, "1").replace(&codex.key, "2");
    let mut present: Value = serde_json::from_str(&text.replace(&codex.key[28..], "2")).unwrap();
    generalise(&mut present, &product.observed());
    let released = serde_json::from_str(&golden("status.json", &format!("{present:#}\n"))).unwrap();
    holds_all_of(&present, &released, "");
}

/// Replaces what differs from run to run, and wording, which is for people.
fn generalise(value: &mut Value, root: &Path) {
    match value {
        Value::String(text) if text.parse::<jiff::Timestamp>().is_ok() => *text = "<time>".into(),
        Value::String(text)
            if text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) =>
        {
            *text = "<commit>".into();
        }
        Value::String(text) => {
            *text = text.replace(root.to_str().unwrap(), "<root>").replace('\\', "/")
        }
        Value::Array(values) => values.iter_mut().for_each(|value| generalise(value, root)),
        Value::Object(fields) => {
            for (name, value) in fields {
                match name.as_str() {
                    "reason" if value.is_string() => *value = "<words>".into(),
                    _ => generalise(value, root),
                }
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

#[track_caller]
fn holds_all_of(present: &Value, released: &Value, place: &str) {
    match (present, released) {
        (Value::Object(present), Value::Object(released)) => {
            for (name, value) in released {
                let place = format!("{place}.{name}");
                holds_all_of(
                    present.get(name).unwrap_or_else(|| panic!("{place} has gone")),
                    value,
                    &place,
                );
            }
        }
        (Value::Array(present), Value::Array(released)) if present.len() == released.len() => {
            for (index, (present, released)) in present.iter().zip(released).enumerate() {
                holds_all_of(present, released, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(present, released, "{place}"),
    }
}
