//! Files that are written for the user, and read back.

use std::fs;

use repobs_core::Store;
use repobs_fixtures::write;
use serde_json::{Value, json};

use crate::support::Product;

pub fn document(product: &Product, sessions: Value, branch_aliases: Value) -> String {
    let all = json!({"format": "repobs-annotations", "version": 1, "sessions": sessions, "branch_aliases": branch_aliases});
    write(&product.scratch("in.json"), all.to_string());
    product.file("in.json")
}

#[test]
fn an_export_of_many_parts_comes_back_the_same() {
    let (one, other) = (Product::new(), Product::new());
    let item = json!({"text": "twice", "created_at": "2026-01-01T00:00:00Z"});
    let sessions = (0..3_000).map(|number| {
        json!({"id": format!("codex:{}", number % 3), "note": format!("note {number}"), "checklist": [item, item]})
    });
    let aliases = (0..3_000).map(|number| {
        let path = format!("/code/{}", number / 2);
        json!({"repository": path, "git_dir": path, "branch": format!("refs/heads/{number}"), "alias": "a"})
    });
    one.run(&["import", &document(&one, sessions.collect(), aliases.collect())]);
    one.run(&["export", &one.file("out.json")]);
    for _ in 0..2 {
        other.run(&["import", &one.file("out.json")]);
    }
    other.run(&["export", &other.file("out.json")]);
    let [first, second] = [one, other].map(|side| fs::read(side.file("out.json")).unwrap());
    assert!(first == second);
    let all: Value = serde_json::from_slice(&first).unwrap();
    let lists = [
        &all["branch_aliases"],
        &all["sessions"][0]["kept_notes"],
        &all["sessions"][0]["checklist"],
    ];
    assert_eq!(lists.map(|list| list.as_array().unwrap().len()), [3_000, 999, 2]);
}

#[test]
fn an_import_names_the_keys_that_it_passed_over() {
    let product = Product::new();
    let item = json!({"text": "a", "created_at": "2026-01-01T00:00:00Z", "due": 1});
    let sessions = json!([{"id": "claude:a", "notes": "misspelt", "checklist": [item]}]);
    let file = document(&product, sessions, json!([]));
    let mut store = Store::open(&product.data_dir()).unwrap();
    let imported = store.import(file.as_ref()).unwrap();
    assert_eq!(imported.sessions, 1);
    assert!(imported.unknown_keys.unwrap().to_string().ends_with(": due, notes."));
    store.export(file.as_ref()).unwrap();
    assert_eq!(store.import(file.as_ref()).unwrap().unknown_keys, None);
}

#[test]
fn a_refusal_is_one_short_line_whatever_it_quotes() {
    let product = Product::new();
    let long = "語\n".repeat(20_000);
    let bad_id = document(&product, json!([{"id": long}]), json!([]));
    let huge = product.file("huge.json");
    fs::File::create(&huge).unwrap().set_len((512 << 20) + 1).unwrap();
    let long = &long[..4_000];
    for (request, cause) in [
        (&["import", &bad_id][..], "not a session id"),
        (&["import", &huge], "limited to 512 MiB"),
        (&["annotate", long, "--tag", "a"], "not a session id"),
        (&["report", long], ".html or .md"),
        (&["export", long], "cannot use"),
    ] {
        let said = product.refusal(request);
        assert!(said.len() < 520 && said.lines().count() == 1 && said.contains(cause), "{said}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let product = Product::new();
    for (command, name) in [("export", "out.json"), ("report", "out.md")] {
        let (link, target) = (product.scratch(name), product.scratch(&format!("real-{name}")));
        symlink(target.file_name().unwrap(), &link).unwrap();
        product.run(&[command, &product.file(name)]);
        fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
        fs::write(&target, "old").unwrap();
        product.run(&[command, &product.file(name)]);
        assert!(link.is_symlink() && fs::read_to_string(&target).unwrap().contains("repobs"));
        assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
    symlink(product.data_dir().join("repobs.db"), product.scratch("own.json")).unwrap();
    assert!(product.refusal(&["export", &product.file("own.json")]).contains("own files"));
}
