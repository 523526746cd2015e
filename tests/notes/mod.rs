//! What the user wrote is never lost.

mod comments;
mod edits;
mod exchange;
mod expiry;
mod read_only_folder;
mod tasks;

use std::fs;

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::{Repo, write};
use serde_json::{Value, json};

use crate::support::Product;

const NOTE: &str = "first line\n\t'); DROP TABLE annotations; -- <b>日本語</b> 🙂";

fn annotated() -> (Product, ClaudeLog) {
    let (product, repo) = Product::with_repo();
    let log = ClaudeLog::new(&product, &repo.path);
    let id = log.turn().title("First title").id();
    product.run(&[
        "annotate",
        &id,
        "--review",
        "needs_review",
        "--alias",
        "Login",
        "--tag",
        "b",
        "--tag",
        "ä",
        "--tag",
        "b",
        "--note",
        NOTE,
    ]);
    product.run(&["annotate", &id, "--item", "read", "--item", "- run", "--check", "read"]);
    (product, log)
}

/// Makes a repository, and returns its main worktree and a worktree `topic`, whose branch has
/// changed the fourth line of `a.txt`.
fn with_topic() -> (Product, Repo, Repo) {
    let (product, main) = Product::with_repo();
    let topic = main.worktree("topic");
    topic.edit_line(3, "topic");
    (product, main, topic)
}

fn annotate(product: &Product, worktree: &Repo, flags: &[&str]) {
    product.run(&[&["annotate", worktree.path.to_str().unwrap()], flags].concat());
}

fn annotation(product: &Product, log: &ClaudeLog) -> Value {
    product.status().session(&log.id())["annotation"].clone()
}

#[test]
fn notes_outlive_the_log_the_worktree_and_the_registration() {
    let (product, log) = annotated();
    log.title("Last title");
    let written = annotation(&product, &log);
    assert_eq!(
        [&written["note"], &written["tags"], &written["checklist"][0]["done"]],
        [&json!(NOTE), &json!(["b", "ä"]), &json!(true)]
    );
    product.run(&["remove", log.cwd.to_str().unwrap()]);
    assert!(log.cwd.join("a.txt").exists());
    fs::remove_file(&log.path).and_then(|()| fs::remove_dir_all(&log.cwd)).unwrap();
    let session = product.status().session(&log.id()).clone();
    assert_eq!(
        [&session["annotation"], &session["title"], &session["cwd"]],
        [&written, &json!("Last title"), &json!(log.cwd)]
    );
}

#[test]
fn a_refused_request_names_its_cause_and_changes_nothing() {
    let (product, log) = annotated();
    let (before, id) = (annotation(&product, &log), log.id());
    let long = "x".repeat(3_000);
    let refusals = [
        (["--check", "absent"], "no item"),
        (["--tag", &long], "limited to 100 characters"),
        (["--item", &long], "limited to 2000 characters"),
        (["--tag", " "], "cannot be empty"),
    ];
    for (flags, cause) in refusals {
        assert!(
            product
                .refusal(&["annotate", &id, "--note", "lost", flags[0], flags[1]])
                .contains(cause),
            "{cause}"
        );
    }
    assert!(product.refusal(&["annotate", "claude:absent", "--note", "x"]).contains("no session"));
    assert_eq!(annotation(&product, &log), before);
}

#[test]
fn many_writers_at_once_lose_nothing() {
    let (product, log) = annotated();
    let writers: Vec<_> = (0..12)
        .map(|number| {
            product
                .command(&["annotate", &log.id(), "--tag", &format!("t{number}")])
                .spawn()
                .unwrap()
        })
        .collect();
    writers.into_iter().for_each(|mut writer| assert!(writer.wait().unwrap().success()));
    assert_eq!(annotation(&product, &log)["tags"].as_array().unwrap().len(), 14);
    assert!((1..=11).contains(&product.data_dir().join("backups").read_dir().unwrap().count()));
}

#[test]
fn an_export_imports_the_same_however_a_windows_editor_saved_it() {
    let (product, log) = annotated();
    let (before, file) = (annotation(&product, &log), product.file("notes.json"));
    product.run(&["export", &file]);
    let text = format!("\u{feff}{}", fs::read_to_string(&file).unwrap().replace('\n', "\r\n"));
    for bytes in
        [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        fs::remove_dir_all(product.data_dir()).and_then(|()| fs::write(&file, bytes)).unwrap();
        (0..2).for_each(|_| _ = product.run(&["import", &file]));
        assert_eq!(annotation(&product, &log), before);
    }
}

#[test]
fn an_import_keeps_both_notes_and_is_all_or_nothing() {
    let (product, log) = annotated();
    let file = product.file("notes.json");
    product.run(&["export", &file]);
    product.run(&["annotate", &log.id(), "--note", "newer"]);
    let mut document: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let mut refused = |change: fn(&mut Value), cause| {
        change(&mut document);
        write(&product.scratch("bad.json"), document.to_string());
        assert!(product.refusal(&["import", &product.file("bad.json")]).contains(cause), "{cause}");
    };
    refused(
        |all| {
            all["sessions"]
                .as_array_mut()
                .unwrap()
                .push(json!({"id": "codex:x", "note": "x".repeat(100_001)}))
        },
        "limited to 100000",
    );
    refused(|all| all["version"] = json!(3), "newer");
    refused(|all| *all = json!([]), "not a repobs export");
    assert_eq!(annotation(&product, &log)["kept_notes"], json!([]));

    assert!(product.run(&["import", &file]).contains("kept beside yours"));
    product.run(&["import", &file]);
    let merged = annotation(&product, &log);
    assert_eq!([&merged["note"], &merged["kept_notes"]], [&json!("newer"), &json!([NOTE])]);
}

#[test]
fn a_damaged_emptied_or_deleted_database_comes_back_from_the_newest_sound_backup() {
    let (product, log) = annotated();
    let (before, database) = (annotation(&product, &log), product.data_dir().join("repobs.db"));
    write(&product.data_dir().join("backups/notes-000000000999.db"), "a damaged backup");
    let mut inner_damage = fs::read(&database).unwrap();
    inner_damage[4_096..].fill(7);
    for damage in [Some(b"not a database".repeat(500)), Some(inner_damage), Some(Vec::new()), None]
    {
        damage
            .as_ref()
            .map_or_else(|| fs::remove_file(&database), |bytes| fs::write(&database, bytes))
            .unwrap();
        let state = product.status();
        assert_eq!(state.session(&log.id())["annotation"], before);
        assert!(state.list("notices").last().unwrap().as_str().unwrap().contains("was restored"));
        let mut kept = product
            .data_dir()
            .read_dir()
            .unwrap()
            .map(|entry| fs::read(entry.unwrap().path()).ok());
        assert!(kept.any(|content| content == damage), "the damaged file was not kept");
    }
    product.run(&["dismiss", "notices"]);
    assert_eq!(product.status().list("notices").len(), 0);
}

#[test]
fn a_database_from_a_newer_release_is_refused_untouched() {
    let (product, _) = annotated();
    let database = product.data_dir().join("repobs.db");
    rusqlite::Connection::open(&database).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = fs::read(&database).unwrap();
    assert!(product.refusal(&["status"]).contains("newer repobs"));
    assert!(fs::read(&database).unwrap() == before);
}

#[test]
fn a_data_folder_that_cannot_be_made_is_named() {
    let product = Product::new();
    write(&product.data_dir(), "a file is in the way");
    assert!(product.refusal(&["status"]).contains(product.data_dir().to_str().unwrap()));
}

#[cfg(unix)]
#[test]
fn the_data_is_private_and_a_folder_that_was_there_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let (product, _) = annotated();
    let shared = |path: std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o077;
    assert_eq!(shared(product.data_dir()), 0);

    let named = Product::new();
    fs::create_dir(named.data_dir()).unwrap();
    fs::set_permissions(named.data_dir(), fs::Permissions::from_mode(0o755)).unwrap();
    named.run(&["settings", "--pace", "eager"]);
    assert_eq!([named.data_dir(), named.data_dir().join("repobs.db")].map(shared), [0o055, 0]);
}

#[test]
fn a_backup_made_after_starting_afresh_outranks_the_damaged_ones() {
    let (product, log) = annotated();
    let damage = || {
        write(
            &product.data_dir().join("repobs.db"),
            "not a database, and long enough to have a header".repeat(9),
        )
    };
    fs::remove_dir_all(product.data_dir().join("backups")).unwrap();
    (50..62).for_each(|number| {
        write(&product.data_dir().join(format!("backups/notes-{number:012}.db")), "damaged")
    });
    damage();
    product.run(&["annotate", &log.id(), "--note", "written afterwards"]);
    damage();
    assert_eq!(annotation(&product, &log)["note"], "written afterwards");
}

#[test]
fn an_edit_is_kept_after_the_database_was_read_as_a_plain_file() {
    use repobs_core::{Edit, Setting, Store};
    let product = Product::new();
    let mut store = Store::open(&product.data_dir()).unwrap();
    store.apply(&[Edit::Set(Setting::Excerpts(true))]).unwrap();
    std::fs::read(product.data_dir().join("repobs.db")).unwrap();
    product.run(&["settings", "--pace", "eager"]);
    store.apply(&[Edit::Set(Setting::PollOnly(true))]).unwrap();
    let settings = product.run(&["settings"]);
    for line in ["excerpts on", "pace eager", "poll-only on"] {
        assert!(settings.contains(line), "{settings}");
    }
}

#[test]
fn a_worktree_that_holds_the_data_folder_lists_the_database_unread() {
    let (product, repo) = Product::with_repo();
    let run = |arguments: &[&str]| {
        let mut command = product.command(arguments);
        command.env("REPOBS_DATA_DIR", repo.path.join("data")).output().unwrap().stdout
    };
    let path = repo.path.to_str().unwrap();
    run(&["add", path]);
    let _in_use = repobs_core::Store::open(&repo.path.join("data")).unwrap();
    let listed = String::from_utf8(run(&["changes", path, "--json"])).unwrap();
    assert_eq!(listed.matches("repobs is using it as its database").count(), 2, "{listed}");
}
