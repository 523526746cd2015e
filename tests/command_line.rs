use repobs_fixtures::claude::ClaudeLog;

use crate::support::Product;

#[test]
fn exit_codes_tell_success_refusal_and_bad_usage_apart() {
    let product = Product::new();
    let code = |arguments: &[&str]| product.attempt(arguments).status.code().unwrap();
    let requests: [&[&str]; 6] = [
        &["--help"],
        &["status"],
        &["remove", "nowhere"],
        &["frobnicate"],
        &["add"],
        &["annotate", "claude:x", "--review", "meh"],
    ];
    assert_eq!(requests.map(code), [0, 0, 1, 2, 2, 2]);
    assert_eq!(product.run(&["--version"]).trim(), format!("repobs {}", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_path_that_is_no_repository_names_the_cause_and_adds_nothing() {
    let product = Product::new();
    let repo = product.repo("repo").path;
    for (path, cause) in [
        (product.home(), "nor any above it"),
        (product.path("absent"), "no such folder"),
        (repo.join("a.txt"), "is a file"),
    ] {
        assert!(
            product
                .refusal(&["add", repo.to_str().unwrap(), path.to_str().unwrap()])
                .contains(cause),
            "{cause}"
        );
    }
    assert_eq!(product.status().list("repositories").len(), 0);
}

#[test]
fn relative_and_pasted_paths_work_and_adding_again_restores_the_same_repository() {
    let product = Product::new();
    let repo = product.repo("my repo");
    assert!(
        product.command(&["add", "src"]).current_dir(&repo.path).output().unwrap().status.success()
    );
    let first = product.status().repo().clone();
    product.run(&["remove", &format!(" \"{}\" ", repo.path.join("src").display())]);
    product.add(&repo.path);
    assert_eq!(*product.status().repo(), first);
}

#[test]
fn quick_leaves_out_verdicts_and_a_title_cannot_steer_the_terminal() {
    let (product, repo) = Product::with_repo();
    ClaudeLog::new(&product, &repo.path).turn().title("red\x1b[31m\x07\u{9b}\u{202e}");
    assert!(!product.run(&["status"]).contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']));
    let quick = product.run(&["status", "--json", "--quick"]);
    assert!(quick.contains(r#""merge":null"#) && quick.contains(r#""removal":null"#), "{quick}");
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_display_the_user_is_told_why_no_window_opens() {
    let mut product = Product::new();
    // With no zenity to find, no message box waits to be closed.
    product.env.push(("PATH", product.home().into()));
    assert!(product.refusal(&[]).contains("No window could be opened"));
}
