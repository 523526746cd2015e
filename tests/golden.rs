//! Pins the help and the JSON of every subcommand.
//!
//! `golden/present` holds exactly what is printed now, so any change to it is a deliberate one.
//! `golden/released` holds what the last release printed, which later ones may only add to.
//! `docs/development/testing.md` says how to write both again.

use std::path::{Path, PathBuf};

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;
use serde_json::Value;

use crate::support::Product;

const PAGE_BREAK: &str = "\n--------\n";

/// Runs the program under test, or the one that `REPOBS_GOLDEN_FROM` names.
fn printed(product: &Product, arguments: &[&str]) -> String {
    let Some(program) = std::env::var_os("REPOBS_GOLDEN_FROM") else {
        return product.run(arguments);
    };
    let output = product.sandbox.command(program).args(arguments).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

/// Reads a golden file. If `REPOBS_GOLDEN_WRITE` is set, it returns `text` instead, and writes
/// `text` to the file if the variable names `folder`.
fn golden(folder: &str, name: &str, text: &str) -> String {
    let file: PathBuf =
        [env!("CARGO_MANIFEST_DIR"), "tests", "golden", folder, name].iter().collect();
    let Ok(wanted) = std::env::var("REPOBS_GOLDEN_WRITE") else {
        return std::fs::read_to_string(file).unwrap();
    };
    if wanted == folder {
        repobs_fixtures::write(&file, text);
    }
    text.to_owned()
}

/// Lists the flags and the possible values that a page of help mentions, which scripts may rely on.
fn flags_and_values(page: &str) -> Vec<&str> {
    let words = page.split(|c: char| c.is_whitespace() || ",.;[]|".contains(c));
    let lists = page.split("[possible values: ").skip(1).filter_map(|it| it.split(']').next());
    words.filter(|word| word.starts_with("--")).chain(lists.flat_map(|it| it.split(", "))).collect()
}

#[test]
fn the_help_is_as_pinned_and_has_every_released_flag() {
    let product = Product::new();
    let top = printed(&product, &["--help"]);
    let listed = top.split("Commands:\n").nth(1).unwrap().lines().take_while(|it| !it.is_empty());
    let names = listed.filter_map(|line| line.split_whitespace().next()).filter(|it| *it != "help");
    let page = |name| format!("{name}\n{}", printed(&product, &[name, "--help"]));
    let pages: Vec<_> = [format!("repobs\n{top}")].into_iter().chain(names.map(page)).collect();
    let text = pages.join(PAGE_BREAK);

    for released in golden("released", "help.txt", &text).split(PAGE_BREAK) {
        let name = released.lines().next();
        let present = pages.iter().find(|page| page.lines().next() == name);
        let present = present.unwrap_or_else(|| panic!("{name:?} has gone"));
        for word in flags_and_values(released) {
            assert!(flags_and_values(present).contains(&word), "{word} has gone from:\n{present}");
        }
    }
    // On Windows the program's name and the default shell differ.
    if cfg!(unix) {
        assert_eq!(text, golden("present", "help.txt", &text));
    }
}

#[test]
fn the_json_is_as_pinned_and_holds_all_that_was_released() {
    let product = Product::new();
    let run = |arguments: &[&str]| printed(&product, arguments);
    let repo = product.repo("origin").clone_to("repo", &[]);
    run(&["add", repo.path.to_str().unwrap()]);
    let (one, two, landed) = (repo.worktree("one"), repo.worktree("two"), repo.worktree("landed"));
    landed.commit(".gitignore", ".env\n").write(".env", "KEY=1\n");
    repo.git(&["merge", "landed"]);
    one.edit_line(3, "one").write("new.txt", "new\n");
    two.edit_line(3, "two").git(&["update-index", "--assume-unchanged", "b.txt"]);
    let task = one.path.to_str().unwrap();

    let claude = ClaudeLog::new(&product, &one.path);
    claude
        .prompt()
        .edit("a.txt")
        .plan(&["completed", "pending"])
        .finish()
        .title("A title")
        .live("idle");
    let codex = CodexLog::new(&product, &two.path);
    let _lock = codex.lock();
    codex.turn().begin().call("request_user_input", "{}");
    let notes = ["--tag", "tag", "--note", "é", "--item", "item", "--alias", "Alias"];
    run(&[&["annotate", &claude.id(), "--review", "reviewed"], &notes[..]].concat());
    run(&[&["annotate", task, "--review", "flagged"], &notes[..]].concat());
    run(&["comment", task, "a.txt", "4", "Why?"]);
    run(&["seen", task, "a.txt"]);
    one.commit("new.txt", "newer\n");
    claude.turn();

    run(&["export", &product.file("export.json")]);
    let outputs = [
        ("status", run(&["status", "--json"])),
        ("status-quick", run(&["status", "--json", "--quick"])),
        ("changes", run(&["changes", task, "--json"])),
        ("plan", run(&["plan", task, "--json"])),
        ("log", run(&["log", "--json"])),
        ("find", run(&["find", "tag", "--json"])),
        ("story", run(&["story", &claude.id(), "--json"])),
        ("export", std::fs::read_to_string(product.file("export.json")).unwrap()),
    ];
    for (name, text) in outputs {
        let text =
            text.replace(&claude.key, "1").replace(&codex.key, "2").replace(&codex.key[28..], "2");
        let mut present: Value = serde_json::from_str(&text).unwrap();
        generalise(&mut present, &product.observed());
        // These are sorted by time, and here all happen within a second or two.
        if let Value::Array(entries) = &mut present {
            entries.sort_by_key(|it| ["kind", "subject", "text"].map(|key| it[key].to_string()));
        }
        let (file, text) = (format!("{name}.json"), format!("{present:#}\n"));
        let released = serde_json::from_str(&golden("released", &file, &text)).unwrap();
        holds_all_of(&present, &released, name);
        assert_eq!(text, golden("present", &file, &text), "{name}");
    }
}

#[test]
fn the_json_of_checks_authors_and_flags_is_as_pinned() {
    let (product, _, feat, log) = crate::evidence::task();
    log.prompt().write_file("AGENTS.md", "Be brief.\n").write_file("b.txt", "");
    let log = log.aged(20);
    log.command(crate::evidence::TEST, 0, crate::evidence::FAILED).finish();
    let (task, id) = (feat.path.to_str().unwrap(), log.id());
    let printed = [["checks", task], ["changes", task], ["story", &id]]
        .map(|[name, subject]| product.run(&[name, subject, "--json"]).replace(&log.key, "1"));
    let mut present: Value = serde_json::from_str(&format!("[{}]", printed.join(","))).unwrap();
    generalise(&mut present, &product.observed());
    let text = format!("{present:#}\n");
    assert_eq!(text, golden("present", "evidence.json", &text));
}

#[test]
fn a_line_of_watch_is_the_status_with_two_more_fields() {
    let (product, _) = Product::with_repo();
    let mut line = crate::support::Watch::start(&product, &[]).state.0.clone();
    let fields = line.as_object_mut().unwrap();
    assert_eq!(
        [fields.remove("version"), fields.remove("removed")],
        [Some(1.into()), Some(Value::Array(Vec::new()))]
    );
    assert_eq!(line, product.status().0);
}

/// Puts placeholders into JSON for whatever differs from run to run, such as times and hashes, and
/// for the wording of reasons, which is meant for people and may change.
fn generalise(value: &mut Value, root: &Path) {
    let is_hash = |text: &str| text.len() >= 12 && text.bytes().all(|it| it.is_ascii_hexdigit());
    match value {
        Value::String(text) if text.parse::<jiff::Timestamp>().is_ok() => *text = "<time>".into(),
        Value::String(text) if is_hash(text) => *text = "<hash>".into(),
        Value::String(text) => {
            *text = text.replace(root.to_str().unwrap(), "<root>").replace('\\', "/");
        }
        Value::Array(values) => values.iter_mut().for_each(|value| generalise(value, root)),
        Value::Object(fields) => {
            for (name, value) in fields {
                match name.as_str() {
                    "reason" if value.is_string() => *value = "<words>".into(),
                    "pid" => *value = "<pid>".into(),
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
