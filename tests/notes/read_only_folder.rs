//! A data folder that cannot be written can still be read.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Output;

use serde_json::json;

use super::exchange::document;
use crate::formats::with_database;
use crate::support::Product;

/// Runs repobs so that file permissions apply to it. Root can write anywhere, so under root the
/// command gives up its capabilities.
fn as_plain_user(product: &Product, arguments: &[&str]) -> Output {
    if product.home().metadata().unwrap().uid() != 0 {
        return product.attempt(arguments);
    }
    let mut command = product.sandbox.command("setpriv");
    command.args(["--bounding-set=-all", "--inh-caps=-all", env!("CARGO_BIN_EXE_repobs")]);
    command.args(arguments).output().unwrap()
}

fn chmod(product: &Product, flags: &[&str], name: &str) {
    let mut command = product.sandbox.command("chmod");
    assert!(command.args(flags).arg(product.data_dir().join(name)).status().unwrap().success());
}

/// Makes an installation with one stored note, whose data folder has only the `repobs.db` files
/// with these `suffixes`, such as `-wal`, as a killed process leaves them.
fn left_with(suffixes: &[&str]) -> Product {
    let (source, product) = (Product::new(), Product::new());
    let _keeps_the_log =
        (suffixes.len() > 1).then(|| repobs_core::Store::open(&source.data_dir()).unwrap());
    let file = document(&source, json!([{"id": "claude:a", "note": "my text"}]), json!([]));
    source.run(&["import", &file]);
    copy_database(&source, &product, suffixes);
    product
}

fn copy_database(source: &Product, product: &Product, suffixes: &[&str]) {
    fs::create_dir(product.data_dir()).unwrap();
    for name in suffixes.iter().map(|suffix| format!("repobs.db{suffix}")) {
        fs::copy(source.data_dir().join(&name), product.data_dir().join(name)).unwrap();
    }
}

#[test]
fn status_report_and_export_work_and_an_edit_is_refused() {
    let cases: [(&[&str], &[&str], &str); 5] = [
        (&[""], &["-R", "a-w"], ""),
        (&["", "-wal"], &["-R", "a-w"], ""),
        (&["", "-wal", "-shm"], &["-R", "a-w"], ""),
        (&[""], &["a-w"], ""),
        (&[""], &["a-w"], "repobs.db"),
    ];
    for (suffixes, flags, name) in cases {
        let product = left_with(suffixes);
        chmod(&product, flags, name);
        let (export, report) = (product.file("out.json"), product.file("out.md"));
        let outputs = [
            &["status", "--json"][..],
            &["export", &export],
            &["report", &report, "--notes"],
            &["settings", "--pace", "eager"],
        ]
        .map(|request| as_plain_user(&product, request));
        chmod(&product, &["-R", "u+w"], "");
        let codes = outputs.each_ref().map(|output| output.status.code().unwrap());
        assert_eq!(codes, [0, 0, 0, 1], "{suffixes:?} {flags:?} {name}: {outputs:?}");
        let [status, ..] = outputs;
        for bytes in [status.stdout, fs::read(export).unwrap(), fs::read(report).unwrap()] {
            assert!(String::from_utf8(bytes).unwrap().contains("my text"), "{suffixes:?}");
        }
    }
}

#[test]
fn the_first_format_is_read_where_it_cannot_be_migrated() {
    for suffixes in [&[""][..], &["", "-wal"], &["", "-wal", "-shm"]] {
        let (source, product) = (with_database("1/repobs.db"), Product::new());
        let writer = rusqlite::Connection::open(source.data_dir().join("repobs.db")).unwrap();
        let mode = if suffixes.len() > 1 { "WAL" } else { "DELETE" };
        let edit = format!("PRAGMA journal_mode = {mode}; UPDATE annotations SET note = 'my text'");
        writer.execute_batch(&edit).unwrap();
        copy_database(&source, &product, suffixes);
        chmod(&product, &["-R", "a-w"], "");
        let [status, edit] = [&["status", "--json"][..], &["settings", "--pace", "eager"]]
            .map(|request| as_plain_user(&product, request));
        chmod(&product, &["-R", "u+w"], "");
        assert!(
            String::from_utf8_lossy(&status.stdout).contains("my text"),
            "{suffixes:?}: {status:?}"
        );
        assert_eq!(edit.status.code(), Some(1));
    }
}

#[test]
#[ignore = "needs the right to make a mount namespace"]
fn notes_are_read_and_exported_from_a_full_disk() {
    let (source, product) = (left_with(&[""]), Product::new());
    let steps = r#"mkdir "$REPOBS_DATA_DIR" && mount -t tmpfs -o size=1m none "$REPOBS_DATA_DIR" &&
        cp "$1/repobs.db" "$REPOBS_DATA_DIR" && ! cat /dev/zero >"$REPOBS_DATA_DIR/filler" &&
        "$0" export "$2" && "$0" status --json"#;
    let mut command = product.sandbox.command("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", steps, env!("CARGO_BIN_EXE_repobs")]);
    let output = command.arg(source.data_dir()).arg(product.file("out.json")).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("my text"), "{output:?}");
    assert!(fs::read_to_string(product.file("out.json")).unwrap().contains("my text"));
}
