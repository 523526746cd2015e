//! The real `gh`, pointed at a mock of GitHub on a Unix socket.

#![cfg(unix)]

mod mock;

use std::os::unix::fs::PermissionsExt;

use repobs_fixtures::{Repo, write};
use serde_json::{Value, json};

use crate::support::{Product, Watch};
use mock::Mock;

fn on_github(product: &Product) -> Repo {
    let repo = product.repo("repo");
    repo.git(&["remote", "add", "origin", "git@github.com:Acme/shop.git"]);
    repo.git(&["branch", "topic"]);
    product.add(&repo.path);
    repo
}

fn turn(product: &Product, repo: &Repo, switch: &str) {
    product.run(&["configure", repo.path.to_str().unwrap(), "--pull-requests", switch]);
}

/// The number of `topic`'s pull request, and the source's error.
fn outcome(product: &Product) -> (Option<u64>, String) {
    let state = product.status();
    let error = state.repo()["pull_requests"]["error"].as_str().unwrap_or_default();
    (state.branch("topic")["pull_request"]["number"].as_u64(), error.into())
}

#[test]
fn the_real_gh_is_asked_and_every_failure_keeps_the_last_answer() {
    let mut product = Product::new();
    let (repo, mock) = (on_github(&product), Mock::start(&mut product));
    turn(&product, &repo, "on");

    let state = product.status();
    assert_eq!(
        state.repo()["pull_requests"]["error"],
        Value::Null,
        "this test needs the GitHub CLI"
    );
    let ours = &state.branch("topic")["pull_request"];
    assert_eq!(
        json!([ours["number"], ours["base"], ours["draft"], ours["review"], ours["checks"]]),
        json!([120, "main", true, "approved", "passing"])
    );
    let with_checks: Vec<_> = mock.take_requests().iter().filter_map(|sent| sent.number).collect();
    assert_eq!(with_checks, [120]);
    assert_eq!(state.branch("main")["pull_request"], Value::Null);
    assert!(product.run(&["status"]).contains("PR #120 → main"));

    let fails_with = |product: &Product, cause: &str| {
        let state = product.status();
        let source = &state.repo()["pull_requests"];
        assert!(
            source["error"].as_str().unwrap().contains(cause) && source["stale"] == true,
            "{cause}: {source}"
        );
        assert_eq!(state.branch("topic")["pull_request"]["url"], ours["url"]);
    };
    mock.fail(|sent| sent.number.map(|_| ("502 Bad Gateway", "")));
    fails_with(&product, "checks of #120 are unknown");
    mock.fail(|_| Some(("504 Gateway Timeout", "timeout")));
    fails_with(&product, "took too long");
    mock.fail(|_| Some(("403 Forbidden", "API rate limit exceeded")));
    fails_with(&product, "rate limit");
    std::fs::remove_file(product.scratch("github.sock")).unwrap();
    fails_with(&product, "offline");
    product.env.pop();
    fails_with(&product, "signed out");
    product.env.push(("PATH", product.home().into()));
    fails_with(&product, "not installed");
}

#[test]
fn a_token_goes_only_to_a_host_that_the_user_chose() {
    let mut product = Product::new();
    let (repo, mock) = (on_github(&product), Mock::start(&mut product));
    turn(&product, &repo, "on");
    product.env.push(("GH_HOST", "Named.test".into()));
    product.env.push(("GH_ENTERPRISE_TOKEN", "for-named".into()));
    write(&product.scratch("gh/hosts.yml"), "known.test:\n  user: me\n  oauth_token: for-known\n");
    let ran = product.scratch("ran");
    let ssh = format!(
        "Match exec \"touch {}\"\nHost work\n HostName ssh.github.com\nHost known.test\n HostName route.test\n\
         Host away\n HostName stranger.test\n",
        ran.display()
    );
    write(&product.home().join(".ssh/config"), ssh);
    for (start, wanted) in [
        ("https://stranger.test/", None),
        ("https://github.com.stranger.test/", None),
        ("git@away:", None),
        ("git@work:", Some(("api.github.com", "made-up"))),
        ("https://named.test/", Some(("named.test", "for-named"))),
        ("git@known.test:", Some(("known.test", "for-known"))),
    ] {
        repo.git(&["remote", "set-url", "origin", &format!("{start}acme/shop.git")]);
        let (number, error) = outcome(&product);
        let requests = mock.take_requests();
        let mut reached: Vec<_> = requests.iter().map(|sent| (&*sent.host, &*sent.token)).collect();
        reached.dedup();
        assert_eq!(reached, Vec::from_iter(wanted), "{start}: {error}");
        assert_eq!(number, wanted.map(|_| 120), "{start}: {error}");
        assert_eq!(error.contains("not signed in"), wanted.is_none(), "{start}: {error}");
    }
    assert!(!ran.exists());
}

#[test]
fn one_failing_remote_costs_the_other_nothing() {
    let mut product = Product::new();
    let (repo, mock) = (on_github(&product), Mock::start(&mut product));
    turn(&product, &repo, "on");
    repo.git(&["remote", "add", "upstream", "https://github.com/big/shop"]);
    mock.fail(|sent| (sent.owner == "acme").then_some(("404 Not Found", "Not Found")));
    let (number, error) = outcome(&product);
    assert!(number == Some(120) && error.starts_with("origin: "), "{number:?} {error}");

    mock.fail(|_| None);
    repo.git(&["remote", "set-url", "upstream", "https://elsewhere.test/big/shop"]);
    assert_eq!(outcome(&product), (Some(120), String::new()));
}

#[test]
fn nothing_is_started_while_they_are_off() {
    let mut product = Product::new();
    let (repo, program, trace) =
        (on_github(&product), product.scratch("bin/gh"), product.scratch("started"));
    write(
        &program,
        format!("#!/bin/sh\necho \"$GH_TELEMETRY $@\" >>'{}'\necho []\n", trace.display()),
    );
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    product.env.push(("PATH", product.scratch("bin").into()));
    let run_everything = || {
        drop(Watch::start(&product, &[]));
        [&["status"][..], &["doctor"], &["report", &product.file("r.md")]]
            .iter()
            .for_each(|command| _ = product.run(command));
    };
    run_everything();
    assert!(!trace.exists());
    turn(&product, &repo, "on");
    product.status();
    assert!(
        std::fs::read_to_string(&trace)
            .unwrap()
            .starts_with("false pr list --repo=github.com/acme/shop ")
    );
    turn(&product, &repo, "off");
    std::fs::remove_file(&trace).unwrap();
    run_everything();
    assert!(!trace.exists());
}
