//! The real `gh`, pointed at a mock of GitHub on a Unix socket.

#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use repobs_fixtures::{Repo, write};
use serde_json::{Value, json};

use crate::support::{Product, Watch};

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

/// Ours is the 120th of 130, past `gh`'s default limit and its first page. The first is a fork's `main`.
fn pull(number: usize) -> Value {
    let (owner, head) = match number {
        1 => ("stranger", "main".into()),
        120 => ("acme", "topic".into()),
        _ => ("stranger", format!("other{number}")),
    };
    let checks = json!([{"__typename": "CheckRun", "status": "COMPLETED", "conclusion": "SUCCESS"}, {"__typename": "StatusContext", "state": "FAILURE"}]);
    json!({
        "number": number, "title": format!("Pull {number}"), "url": format!("https://github.com/acme/shop/pull/{number}"), "isDraft": true,
        "baseRefName": "main", "headRefName": head, "headRepository": {"name": "shop"}, "headRepositoryOwner": {"login": owner},
        "reviewDecision": "APPROVED", "statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": checks}}}}]},
    })
}

fn answer(mut stream: UnixStream, is_limited: bool) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut body =
        vec![0; head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    let variables = serde_json::from_slice::<Value>(&body).ok()?["variables"].take();
    let from = variables["endCursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let to = (from + variables["limit"].as_u64().unwrap_or(0) as usize).min(130);
    let page = json!({"totalCount": 130, "nodes": (from + 1..=to).map(pull).collect::<Vec<_>>(), "pageInfo": {"hasNextPage": to < 130, "endCursor": to.to_string()}});
    let (status, body) = match is_limited {
        true => ("403 Forbidden", json!({"message": "API rate limit exceeded"}).to_string()),
        false => ("200 OK", json!({"data": {"repository": {"pullRequests": page}}}).to_string()),
    };
    write!(stream, "HTTP/1.1 {status}\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len()).ok()
}

#[test]
fn the_real_gh_is_asked_and_every_failure_keeps_the_last_answer() {
    let mut product = Product::new();
    let (repo, socket, settings) =
        (on_github(&product), product.scratch("github.sock"), product.scratch("gh"));
    write(
        &settings.join("config.yml"),
        format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display()),
    );
    let (listener, is_limited) =
        (UnixListener::bind(&socket).unwrap(), Arc::new(AtomicBool::new(false)));
    let limit = is_limited.clone();
    std::thread::spawn(move || {
        listener
            .incoming()
            .flatten()
            .for_each(|stream| _ = answer(stream, limit.load(Ordering::SeqCst)))
    });
    product.env = vec![
        ("GH_CONFIG_DIR", settings.into()),
        ("XDG_STATE_HOME", product.scratch("state").into()),
        ("GH_TOKEN", "made-up".into()),
    ];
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
        json!([120, "main", true, "approved", "failing"])
    );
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
    is_limited.store(true, Ordering::SeqCst);
    fails_with(&product, "rate limit");
    std::fs::remove_file(socket).unwrap();
    fails_with(&product, "offline");
    product.env.pop();
    fails_with(&product, "signed out");
    product.env.push(("PATH", product.home().into()));
    fails_with(&product, "not installed");
}

#[test]
fn nothing_is_started_while_they_are_off() {
    let mut product = Product::new();
    let (repo, program, trace) =
        (on_github(&product), product.scratch("bin/gh"), product.scratch("started"));
    write(&program, format!("#!/bin/sh\necho \"$@\" >>'{}'\necho []\n", trace.display()));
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
            .starts_with("pr list --repo=github.com/acme/shop ")
    );
    turn(&product, &repo, "off");
    std::fs::remove_file(&trace).unwrap();
    run_everything();
    assert!(!trace.exists());
}
