//! Promises about the project itself.

use std::path::Path;

#[test]
fn no_browser_webview_http_or_inspection_crate_is_in_the_dependency_tree() {
    let banned = [
        "webbrowser",
        "open",
        "opener",
        "wry",
        "tauri-runtime",
        "webview",
        "webview2",
        "webkit2gtk",
        "cef",
        "egui_inspection",
        "http",
        "hyper",
        "h2",
        "reqwest",
        "ureq",
        "curl",
        "isahc",
        "attohttpc",
        "minreq",
        "ehttp",
        "tiny_http",
        "axum",
        "tungstenite",
        "rustls",
        "native-tls",
    ];
    let names = include_str!("../Cargo.lock")
        .lines()
        .filter_map(|line| line.strip_prefix("name = \"")?.strip_suffix('"'));
    let names: Vec<_> = names.collect();
    let is_banned = |name: &&&str| {
        banned.iter().any(|banned| {
            name.strip_prefix(banned).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        })
    };
    assert!(names.contains(&"eframe"));
    assert_eq!(names.iter().find(is_banned), None);
}

#[test]
fn every_test_file_is_compiled() {
    for (folder, root) in [("tests", "main.rs"), ("tests/window", "mod.rs")] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let modules = std::fs::read_to_string(folder.join(root)).unwrap();
        for name in folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        {
            let module = name.strip_suffix(".rs").filter(|_| name != root);
            assert!(
                module.is_none_or(|module| modules.contains(&format!("mod {module};"))),
                "{name} is left out"
            );
        }
    }
}
