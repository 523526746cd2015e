//! The real `gh`, pointed at a mock of GitHub on a Unix socket.

use repobs_fixtures::write;
use serde_json::{Value, json};

use super::mock::Mock;
use super::{on_github, outcome, turn};
use crate::support::Product;

#[test]
#[ignore = "needs the GitHub CLI"]
fn the_real_gh_is_asked_and_every_failure_keeps_the_last_answer() {
    let mut product = Product::new();
    let (repo, mock) = (on_github(&product), Mock::start(&mut product));
    turn(&product, &repo, "on");

    let state = product.status();
    assert_eq!(state.repo()["pull_requests"]["error"], Value::Null);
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
#[ignore = "needs the GitHub CLI"]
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
#[ignore = "needs the GitHub CLI"]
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
