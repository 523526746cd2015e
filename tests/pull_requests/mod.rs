//! Pull requests, tested with a script in place of `gh`, and with the real `gh` on a mock of
//! GitHub.

#![cfg(unix)]

mod mock;
mod real_gh;
mod stand_in;

use repobs_fixtures::Repo;

use crate::support::Product;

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

/// Returns the number of the branch `topic`'s pull request, and the error from fetching pull
/// requests, which is empty if there was none.
fn outcome(product: &Product) -> (Option<u64>, String) {
    let state = product.status();
    let error = state.repo()["pull_requests"]["error"].as_str().unwrap_or_default();
    (state.branch("topic")["pull_request"]["number"].as_u64(), error.into())
}
