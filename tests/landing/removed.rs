//! What is left once a worktree is gone.

use repobs_core::{Config, Depth, Edit, Scan, Store};
use repobs_fixtures::claude::ClaudeLog;

use crate::support::Product;

#[test]
fn sessions_of_a_removed_worktree_stay_with_its_repository() {
    repobs_fixtures::hide_home();
    let (product, repo) = Product::with_repo();
    let beside = repo.worktree("beside");
    product.status();
    let unseen = repo.worktree(".trees/unseen");
    let foreign = repobs_fixtures::Repo::init(repo.path.join("vendor"), &[]);
    let folders = [&beside.path.join("src"), &unseen.path, &foreign.path, &product.path("other")];
    let logs = folders.map(|folder| ClaudeLog::new(&product, folder));
    for log in &logs {
        log.turn();
    }
    for worktree in [beside, unseen] {
        repo.git(&["worktree", "remove", worktree.path.to_str().unwrap()]);
    }
    std::fs::remove_dir_all(product.data_dir().join("cache")).unwrap();
    let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
    let snapshot = Scan::take(&config, Depth::Places).unwrap().snapshot().clone();
    let homes = logs.map(|log| {
        let session = snapshot.session(&log.id().parse().unwrap()).unwrap();
        snapshot.former_repository(session).map(|repo| repo.name.as_str())
    });
    assert_eq!(homes, [Some("repo"), Some("repo"), None, None]);
}

#[test]
fn they_follow_when_another_registration_takes_the_repository_over() {
    repobs_fixtures::hide_home();
    let (product, repo) = Product::with_repo();
    let beside = repo.worktree("beside");
    product.status();
    let log = ClaudeLog::new(&product, &beside.path);
    log.turn();
    repo.git(&["worktree", "remove", beside.path.to_str().unwrap()]);
    product.run(&["remove", repo.path.to_str().unwrap()]);
    product.add(&repobs_fixtures::Repo::init(product.path("other"), &[]).path);
    let mut store = Store::open(&product.data_dir()).unwrap();
    let id = store.repositories().unwrap()[0].id;
    store.apply(&[Edit::Relocate(id, repobs_core::locate(&repo.path).unwrap())]).unwrap();

    let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
    let snapshot = Scan::take(&config, Depth::Places).unwrap().snapshot().clone();
    let session = snapshot.session(&log.id().parse().unwrap()).unwrap();
    assert_eq!(snapshot.former_repository(session).map(|repo| repo.id), Some(id));
}
