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

#[cfg(target_os = "linux")]
#[test]
fn a_library_that_cannot_be_loaded_is_named_with_its_package() {
    for (display, library, package) in [
        ("DISPLAY", "libXcursor.so.1", "libxcursor1"),
        ("WAYLAND_DISPLAY", "libwayland-client.so.0", "libwayland-client0"),
    ] {
        let mut product = Product::new();
        // The loader stops at this empty file, and does not go on to the system's library.
        repobs_fixtures::write(&product.scratch("libraries").join(library), "");
        product.env = vec![
            ("PATH", product.home().into()),
            ("LD_LIBRARY_PATH", product.scratch("libraries").into()),
            (display, product.scratch("no-display").into()),
        ];
        let cause = product.refusal(&[]);
        assert!(cause.contains(library) && cause.contains(package), "{cause}");
    }
}

#[cfg(unix)]
#[test]
fn a_data_folder_that_is_redirected_into_an_apps_storage_is_reported() {
    let mut product = Product::new();
    let (real, link) =
        (product.scratch("Packages/App_1/LocalCache/repobs"), product.scratch("link"));
    std::fs::create_dir_all(&real).unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();
    for (data_dir, is_redirected) in [(real, false), (link, true)] {
        product.env = vec![("REPOBS_DATA_DIR", data_dir.into())];
        let warnings = String::from_utf8(product.attempt(&["settings"]).stderr).unwrap();
        assert_eq!(warnings.contains("LocalCache"), is_redirected, "{warnings}");
        assert_eq!(product.run(&["doctor"]).contains("Redirected"), is_redirected);
    }
}

#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let product = Product::new();
    std::fs::write(product.scratch("file"), "").unwrap();
    for arguments in [&["status", "--json"][..], &["--version"], &["completions", "bash"]] {
        let read_only = std::fs::File::open(product.scratch("file")).unwrap();
        let (_, unread) = std::io::pipe().unwrap();
        for output in [std::process::Stdio::from(read_only), unread.into()] {
            let ended = product.command(arguments).stdout(output).output().unwrap();
            let cause = String::from_utf8_lossy(&ended.stderr);
            assert_eq!(ended.status.code(), Some(1), "{arguments:?}");
            assert!(cause.contains("cannot write the output"), "{cause}");
        }
    }
}

#[test]
fn completions_name_the_subcommands_and_their_flags() {
    let product = Product::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = product.run(&["completions", shell]);
        assert!(script.contains("annotate") && script.contains("poll-only"), "{shell}");
    }
}

#[test]
fn the_editor_is_kept_as_typed_until_it_is_cleared_and_a_huge_one_is_refused() {
    let product = Product::new();
    product.run(&["settings", "--editor", r#" "C:\my editor.exe" {file}:{line} "#]);
    assert!(product.refusal(&["settings", "--editor", &"x".repeat(2_001)]).contains("at most"));
    assert!(product.run(&["settings"]).contains("editor \"C:\\my editor.exe\" {file}:{line}\n"));
    assert!(!product.run(&["settings", "--editor", ""]).contains("editor"));
}

#[cfg(feature = "console-twin")]
#[test]
fn the_console_launcher_passes_on_arguments_output_and_exit_codes() {
    let product = Product::new();
    let run = |program: &std::path::Path, arguments: &[&str]| {
        product.sandbox.command(program).args(arguments).output().unwrap()
    };
    let launcher = std::path::Path::new(env!("CARGO_BIN_EXE_repobs-console"));
    for arguments in
        [&["settings", "--editor", r#"é "a b" %PATH% \"#][..], &["remove", "x"], &["?"]]
    {
        let (through, direct) = (run(launcher, arguments), product.attempt(arguments));
        assert_eq!((through.status, through.stdout), (direct.status, direct.stdout));
        assert_eq!(through.stderr.is_empty(), direct.stderr.is_empty());
    }

    let alone = product.scratch("repobs.com");
    std::fs::copy(launcher, &alone).unwrap();
    let (status, hook) = (run(&alone, &["status"]), run(&alone, &["hook", "codex"]));
    assert!(status.status.code() == Some(1) && !status.stderr.is_empty());
    assert!(hook.status.success() && hook.stdout.is_empty() && hook.stderr.is_empty());
}

#[cfg(all(unix, feature = "console-twin"))]
#[test]
fn the_console_launcher_waits_for_everything_but_the_window() {
    let product = Product::new();
    let launcher = product.scratch("repobs.com");
    std::fs::copy(env!("CARGO_BIN_EXE_repobs-console"), &launcher).unwrap();
    // `repobs.com` passes on this program's failure only if it waits for the program.
    std::os::unix::fs::symlink("/bin/false", product.scratch("repobs")).unwrap();
    let waits = |line: &str| {
        !product
            .sandbox
            .command(&launcher)
            .args(line.split_whitespace())
            .status()
            .unwrap()
            .success()
    };
    assert_eq!(["", "--renderer wgpu", "--background --renderer=glow"].map(waits), [false; 3]);
    assert_eq!(["status", "--help", "--renderer", "--renderer other"].map(waits), [true; 4]);
}
