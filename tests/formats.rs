//! Every released format keeps opening. The files under `formats/` are never regenerated.

use std::path::{Path, PathBuf};

use repobs_fixtures::Repo;
use serde_json::{Value, json};

use crate::support::Product;

fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").join(name)
}

pub fn with_database(name: &str) -> Product {
    let (product, bytes) = (Product::new(), std::fs::read(released(name)).unwrap());
    repobs_fixtures::write(&product.data_dir().join("repobs.db"), bytes);
    product
}

fn holds_the_first_formats_notes(product: &Product) {
    let state = product.status();
    let session = state.session("claude:0a1b2c3d-0000-4000-8000-000000000001");
    let annotation = &session["annotation"];
    assert_eq!([&session["title"], &session["cwd"]], ["Tidy the loader", "/tmp/example/shop"]);
    assert_eq!(
        [&annotation["review"], &annotation["alias"], &annotation["note"]],
        ["flagged", "Loader", "first line\n日本語 🙂"]
    );
    assert_eq!(
        [&annotation["tags"], &annotation["kept_notes"]],
        [&json!(["auth", "später"]), &json!(["an older note"])]
    );
    let items: Vec<_> = annotation["checklist"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| json!([item["text"], item["done"]]))
        .collect();
    assert_eq!(items, [json!(["read the diff", true]), json!(["run it", false])]);
    product.run(&["export", &product.file("again.json")]);
    assert!(
        std::fs::read_to_string(product.file("again.json"))
            .unwrap()
            .contains(r#""alias": "Trunk""#)
    );
}

#[test]
fn a_database_of_format_1_opens_whole() {
    let product = with_database("1/repobs.db");
    holds_the_first_formats_notes(&product);
    let state = product.status();
    assert_eq!([&state.repo()["id"], &state.repo()["name"]], ["repo:1", "shop"]);
    assert_eq!(state.list("notices").len(), 0);
    assert!(product.run(&["settings"]).contains("pace relaxed"));
}

#[test]
fn an_export_of_format_1_imports_whole() {
    let product = Product::new();
    product.run(&["import", released("1/export.json").to_str().unwrap()]);
    holds_the_first_formats_notes(&product);
}

/// Rebuilds the repository in which the samples of the second released format were made, with the
/// same commits and reflogs.
fn shop(product: &Product) -> Repo {
    let repo = Repo::unborn(product.path("shop"), &[]);
    let git = |command: &str| {
        let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|it| (it, "1700000000 +0000"));
        let mut command = repo.command(&command.split(' ').collect::<Vec<_>>());
        assert!(command.envs(dates).output().unwrap().status.success());
    };
    repo.write("a.txt", "one\ntwo\nthree\n");
    for command in ["add .", "commit -m Begin", "switch -c topic"] {
        git(command);
    }
    repo.write("a.txt", "one\n2\nthree\n");
    git("commit -am Change");
    repo
}

/// Asserts that the notes in a sample of the second released format were all read. Their stored
/// hashes must still find the branch, its reviewed change, its mark and its lines.
fn holds_the_second_formats_notes(product: &Product, repo: &Repo) {
    holds_the_first_formats_notes(product);
    repo.git(&["branch", "-m", "renamed"]);
    let state = product.status();
    let (task, former) = (state.worktree(&repo.path), &state.repo()["former_notes"]);
    let own = &task["annotation"];
    assert_eq!(
        json!([own["review"], own["alias"], own["tags"], own["note"], own["checklist"][0]["text"]]),
        json!(["reviewed", "Cart", ["auth"], "Waits for the API", "run it"])
    );
    assert_eq!(state.repo()["annotation"]["note"], "About the shop");
    assert_eq!([&former[0]["name"], &former[0]["annotation"]["note"]], ["dropped", "A dead end"]);
    assert_eq!([&task["changes"]["files"], &task["changes"]["unseen_files"]], [1, 0]);
    assert_eq!(state.worktree_attention(&repo.path), [""; 0]);
    repo.write("a.txt", "zero\none\n2\nthree\n");
    assert!(
        product
            .run(&["feedback", repo.path.to_str().unwrap()])
            .contains("`a.txt:3-4`\n  ```\n  2\n  three\n  ```\n  Why?")
    );
}

/// Opens a sample database, and points it at a new copy of its repository.
fn with_database_and_shop(name: &str) -> (Product, Repo) {
    let product = with_database(name);
    let repo = shop(&product);
    let mut store = repobs_core::Store::open(&product.data_dir()).unwrap();
    let (id, location) = (store.repositories().unwrap()[0].id, repobs_core::locate(&repo.path));
    store.apply(&[repobs_core::Edit::Relocate(id, location.unwrap())]).unwrap();
    (product, repo)
}

#[test]
fn a_database_of_format_2_opens_whole() {
    let (product, repo) = with_database_and_shop("2/repobs.db");
    holds_the_second_formats_notes(&product, &repo);
}

#[test]
fn a_database_of_format_3_opens_whole() {
    let (product, repo) = with_database_and_shop("3/repobs.db");
    holds_the_second_formats_notes(&product, &repo);
    let journal = product.run(&["log", "--since", "2026-12-01"]);
    assert!(journal.contains("Add x") && journal.contains("Landed in main"), "{journal}");
    let store = repobs_core::Store::open(&product.data_dir());
    let muted = &store.unwrap().repositories().unwrap()[0].muted_flags;
    assert!(muted.contains(&repobs_core::FlagKind::Secret));
}

#[test]
fn an_export_of_format_2_imports_whole() {
    let product = Product::new();
    let (repo, file) = (shop(&product), product.scratch("notes.json"));
    let mut document: Value =
        serde_json::from_slice(&std::fs::read(released("2/export.json")).unwrap()).unwrap();
    for task in document["tasks"].as_array_mut().unwrap() {
        (task["repository"], task["git_dir"]) = (json!(repo.path), json!(repo.path.join(".git")));
    }
    repobs_fixtures::write(&file, document.to_string());
    assert!(!product.run(&["import", file.to_str().unwrap()]).contains("Not imported"));
    product.add(&repo.path);
    holds_the_second_formats_notes(&product, &repo);
}

#[test]
fn each_format_is_migrated_with_a_backup_that_still_restores() {
    for old in [1, 2] {
        let product = with_database(&format!("{old}/repobs.db"));
        product.status();
        let format = |name: &str| -> i64 {
            let connection = rusqlite::Connection::open(product.data_dir().join(name)).unwrap();
            connection.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
        };
        assert_eq!([format("repobs.db"), format(&format!("backups/format-{old}.db"))], [3, old]);
        std::fs::remove_file(product.data_dir().join("repobs.db")).unwrap();
        holds_the_first_formats_notes(&product);
    }
}
