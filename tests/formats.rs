//! Every released format keeps opening. The files under `formats/` are never regenerated.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::Product;

fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").join(name)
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
    let product = Product::new();
    repobs_fixtures::write(
        &product.data_dir().join("repobs.db"),
        std::fs::read(released("1/repobs.db")).unwrap(),
    );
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
