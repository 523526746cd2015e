//! A shell script in place of `gh`, which notes how it was started and prints what it was given.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use repobs_fixtures::write;
use serde_json::{Value, json};

use super::{on_github, outcome, turn};
use crate::support::{Product, Watch};

/// The script that is installed as `gh`. It runs no other program, so `PATH` needs only the
/// script's folder.
const SCRIPT: &str = r#"#!/bin/sh
here=${0%/*}
echo "$GH_TELEMETRY $GH_ENTERPRISE_TOKEN $*" >>"$here/started"
if [ -e "$here/complaint" ]; then read -r text <"$here/complaint"; echo "$text" >&2; exit 1; fi
read -r text <"$here/$2" && echo "$text"
"#;

/// A fake `gh`, as the folder that holds its script, its prepared replies and the record of its
/// calls.
struct StandIn(PathBuf);

impl StandIn {
    fn install(product: &mut Product) -> Self {
        let own = Self(product.scratch("bin"));
        write(&own.0.join("gh"), SCRIPT);
        std::fs::set_permissions(own.0.join("gh"), std::fs::Permissions::from_mode(0o755)).unwrap();
        product.env.push(("PATH", own.0.clone().into()));
        own.prints("list", json!([pull(7, "acme", "topic"), pull(8, "stranger", "main")]));
        own.prints(
            "view",
            json!({"statusCheckRollup": [{"name": "test", "conclusion": "FAILURE"}]}),
        );
        own
    }

    /// Sets the reply that the fake `gh` prints for `gh pr <action>`.
    fn prints(&self, action: &str, reply: Value) {
        write(&self.0.join(action), format!("{reply}\n"));
    }

    fn take_starts(&self) -> String {
        let starts = std::fs::read_to_string(self.0.join("started")).unwrap_or_default();
        write(&self.0.join("started"), "");
        starts
    }
}

fn pull(number: u64, owner: &str, head: &str) -> Value {
    json!({
        "number": number, "title": "A pull", "url": "https://github.com/acme/shop/pull/7",
        "isDraft": false, "baseRefName": "main", "headRefName": head, "reviewDecision": "APPROVED",
        "headRepository": {"name": "shop"}, "headRepositoryOwner": {"login": owner},
        "isCrossRepository": owner != "acme",
    })
}

#[test]
fn a_branch_gets_its_own_pull_request_and_a_failure_keeps_the_last_answer() {
    let mut product = Product::new();
    let (repo, gh) = (on_github(&product), StandIn::install(&mut product));
    turn(&product, &repo, "on");
    let state = product.status();
    let ours = &state.branch("topic")["pull_request"];
    assert_eq!(
        json!([ours["number"], ours["review"], ours["checks"]]),
        json!([7, "approved", "failing"])
    );
    assert_eq!(state.branch("main")["pull_request"], Value::Null);

    gh.prints("list", json!({"not": "a list"}));
    assert_eq!(outcome(&product), (Some(7), "The GitHub CLI's answer was not understood.".into()));
    write(&gh.0.join("complaint"), "HTTP 403: API rate limit exceeded for token abc\n");
    assert_eq!(outcome(&product), (Some(7), "GitHub's rate limit was reached.".into()));
    std::fs::remove_file(gh.0.join("gh")).unwrap();
    assert!(outcome(&product).1.contains("not installed"));
}

#[test]
fn a_host_that_the_user_did_not_choose_is_never_asked() {
    let mut product = Product::new();
    let (repo, gh) = (on_github(&product), StandIn::install(&mut product));
    product.env.push(("GH_ENTERPRISE_TOKEN", "made-up".into()));
    turn(&product, &repo, "on");
    repo.git(&["remote", "set-url", "origin", "https://stranger.test/acme/shop.git"]);
    assert!(outcome(&product).1.contains("not signed in to stranger.test"));
    assert_eq!(gh.take_starts(), "false  auth token --hostname=stranger.test\n");
}

#[test]
fn nothing_is_started_while_they_are_off() {
    let mut product = Product::new();
    let (repo, gh) = (on_github(&product), StandIn::install(&mut product));
    let run_everything = || {
        drop(Watch::start(&product, &[]));
        for command in [&["status"][..], &["doctor"], &["report", &product.file("r.md")]] {
            product.run(command);
        }
        gh.take_starts()
    };
    assert_eq!(run_everything(), "");
    turn(&product, &repo, "on");
    product.status();
    assert!(gh.take_starts().starts_with("false  pr list --repo=github.com/acme/shop "));
    turn(&product, &repo, "off");
    assert_eq!(run_everything(), "");
}

#[test]
fn a_renamed_repository_and_a_branch_that_is_pushed_to_a_fork_show_their_pull_requests() {
    let mut product = Product::new();
    let (repo, gh) = (on_github(&product), StandIn::install(&mut product));
    turn(&product, &repo, "on");
    let mut renamed = pull(7, "acme", "topic");
    renamed["headRepository"]["name"] = "store".into();
    gh.prints("list", json!([renamed, pull(8, "me", "topic"), pull(9, "team", "topic")]));
    assert_eq!(outcome(&product).0, Some(7));

    for (key, owner, right) in
        [("remote.pushDefault", "me", 8), ("branch.topic.pushRemote", "team", 9)]
    {
        repo.git(&["remote", "add", owner, &format!("https://github.com/{owner}/shop")]);
        repo.git(&["config", key, owner]);
        assert_eq!(outcome(&product).0, Some(right), "{key}");
    }
}
