//! Settings that are rare, or that gix and Git read differently.

use repobs_fixtures::append;
use serde_json::Value;

use crate::git::agrees_with_git;
use crate::support::Product;

#[test]
fn a_remote_url_that_cannot_be_parsed_changes_no_answer() {
    let product = Product::new();
    let origin = product.repo("origin");
    let repo = origin.clone_to("repo", &[]);
    repo.commit("mine.txt", "1").worktree("topic").commit("topic.txt", "1");
    let sound = agrees_with_git(&product, &repo);
    for key in ["remote.origin.pushurl", "remote.origin.url"] {
        for url in ["https://example.invalid:port/a b", "ssh://[", "file://"] {
            repo.git(&["config", key, url]);
            assert_eq!(product.status().repo()["branches"], sound.repo()["branches"], "{url}");
        }
    }
}

#[test]
fn odd_upstream_settings_read_as_git_reads_them() {
    let product = Product::new();
    let origin = product.repo("origin");
    origin.create_refs(["refs/heads/other", "refs/pull/7/head"].map(String::from));
    let repo = origin.clone_to("repo", &[]);
    let upstreams = [
        ("twice", "remote = origin\nmerge = refs/heads/other\nmerge = refs/heads/main"),
        ("short", "remote = origin\nmerge = main"),
        ("local", "remote = .\nmerge = main"),
        ("pull", "remote = origin\nmerge = refs/pull/7/head"),
        ("unknown", "remote = nowhere\nmerge = refs/heads/main"),
    ];
    let config = repo.path.join(".git/config");
    append(&config, "[remote \"origin\"]\nfetch = +refs/pull/*/head:refs/remotes/pull/*\n");
    repo.git(&["fetch"]);
    for (name, settings) in upstreams {
        repo.git(&["branch", name]);
        append(&config, format!("[branch \"{name}\"]\n{settings}\n"));
    }
    assert_eq!(agrees_with_git(&product, &repo).branch("pull")["upstream"], "refs/remotes/pull/7");
}

#[test]
fn an_extension_is_refused_exactly_where_git_refuses_it() {
    let (product, repo) = Product::with_repo();
    repo.write(".git/included", "[extensions]\nfromTheFuture = true\n");
    let cases = [
        (1, "[extensions]\nfromTheFuture = true", Some("fromTheFuture")),
        (1, "[extensions \"from\"]\nfuture = true", Some("from.future")),
        (1, "[extensions]\nrefStorage = marble", Some("marble")),
        (0, "[extensions]\nrefStorage = files", Some("refStorage")),
        (0, "[extensions]\nfromTheFuture = true", None),
        (1, "[extensions]\nPreciousObjects = true\nnoop-v1 = true", None),
        (1, "[include]\npath = included", None),
    ];
    for (version, settings, refusal) in cases {
        repo.write(
            ".git/config",
            &format!("[core]\nrepositoryFormatVersion = {version}\n{settings}\n"),
        );
        assert_eq!(repo.try_git(&["rev-parse", "--git-dir"]), refusal.is_none(), "{settings}");
        let error = product.status().repo()["error"].clone();
        match refusal {
            Some(words) => assert!(error.as_str().unwrap().contains(words), "{error}"),
            None => assert_eq!(error, Value::Null, "{settings}"),
        }
    }
}

#[test]
fn a_graft_is_counted_as_git_counts_it_but_proves_no_merge() {
    let (product, repo) = Product::with_repo();
    let root = repo.head();
    let topic = repo.worktree_with("topic", &["--track", "-b", "topic", "main"]);
    topic.commit("topic.txt", "only here\n");
    repo.commit("main.txt", "1");
    let graft = format!("# A merge that never was\r\n{} {root} {}\r\n", repo.head(), topic.head());
    repo.write(".git/info/grafts", &graft);
    repo.worktree("later").commit("later.txt", "1");

    let state = agrees_with_git(&product, &repo);
    assert_eq!(state.branch("topic")["ahead"], 0);
    assert_eq!(state.branch("topic")["merge"]["state"], "unknown");
    assert_eq!(state.worktree(&topic.path)["removal"]["verdict"], "keep");
    assert_eq!(state.branch("later")["merge"]["state"], "unmerged");

    std::fs::remove_file(repo.path.join(".git/info/grafts")).unwrap();
    assert_eq!(product.status().branch("topic")["merge"]["state"], "unmerged");
}

#[test]
fn the_users_configuration_is_the_one_that_git_would_read() {
    let (mut product, repo) = Product::with_repo();
    repo.write("notes.private", "");
    let ignored = product.file("ignored").replace('\\', "/");
    append(ignored.as_ref(), "*.private\n");
    append(&product.scratch("config"), format!("[core]\nexcludesFile = {ignored}\n"));
    let untracked =
        |product: &Product| product.status().worktree(&repo.path)["status"]["untracked"].clone();
    product.env.push(("GIT_CONFIG_SYSTEM", product.scratch("config").into()));
    assert_eq!(untracked(&product), 1, "the sandbox sets GIT_CONFIG_NOSYSTEM");
    product.env.push(("GIT_CONFIG_NOSYSTEM", "0".into()));
    assert_eq!(untracked(&product), 0);
    product.env = vec![("GIT_CONFIG_GLOBAL", product.scratch("config").into())];
    assert_eq!(untracked(&product), 0);

    repobs_fixtures::write(&product.scratch("roaming/Git/ignore"), "*.private\n");
    product.env = vec![("APPDATA", product.scratch("roaming").into())];
    let output = product.command(&["status", "--json"]).env_remove("XDG_CONFIG_HOME").output();
    let state: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let untracked = &state["repositories"][0]["worktrees"][0]["status"]["untracked"];
    assert_eq!(*untracked, u8::from(!cfg!(windows)), "only Git for Windows reads it");
}

#[test]
fn values_are_read_in_any_letter_case_and_those_that_git_passes_over_stop_nothing() {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    topic.edit_line(3, "topic").write("b.txt", "b\r\n").write("src/c.txt", "edited\r\n");
    repo.edit_line(9, "main");
    let settings = [
        "core.eol=input",
        "core.eol=false",
        "core.eol=CRLF",
        "core.autocrlf=Input",
        "core.autocrlf=TRUE",
        "core.safecrlf=Warn",
        "core.checkStat=Minimal",
        "core.logAllRefUpdates=Always",
        "core.abbrev=Auto",
        "core.disambiguate=Commit",
        "core.untrackedCache=Keep",
        "diff.algorithm=Patience",
        "diff.algorithm=Histogram",
        "diff.renames=Copies",
        "merge.renames=Copy",
        "merge.directoryRenames=Conflict",
        "merge.conflictStyle=zdiff3",
        "status.showUntrackedFiles=no",
        "push.default=upstream",
    ];
    for (key, value) in settings.map(|setting| setting.split_once('=').unwrap()) {
        repo.git(&["config", key, value]);
        let listed = product.run(&["changes", topic.path.to_str().unwrap(), "--json"]);
        let listed: Value = serde_json::from_str(&listed).unwrap();
        let paths: Vec<_> = listed["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["path"].as_str().unwrap())
            .collect();
        let by_git = topic.git(&["diff", "--numstat", "main~"]);
        let by_git: Vec<_> = by_git.lines().filter_map(|line| line.rsplit('\t').next()).collect();
        assert_eq!(paths, by_git, "{key}={value}");
        assert_eq!(product.status().branch("topic")["merge"]["state"], "unmerged", "{key}={value}");
        repo.git(&["config", "--unset", key]);
    }
}

#[test]
fn a_commit_is_read_in_the_encoding_that_its_header_names() {
    let (product, repo) = Product::with_repo();
    let messages: [(&str, &[u8], &str); 2] =
        [("ISO-8859-1", b"Gr\xf6\xdfe", "Größe"), ("EUC-JP", b"\xb9\xe7\xb7\xd7", "合計")];
    for (encoding, bytes, subject) in messages {
        repobs_fixtures::write(&product.scratch("message"), bytes);
        let setting = format!("i18n.commitEncoding={encoding}");
        repo.git(&[
            "-c",
            &setting,
            "commit",
            "--quiet",
            "--allow-empty",
            "--file",
            &product.file("message"),
        ]);
        assert!(product.run(&["log"]).contains(subject), "{encoding}");
    }
}
