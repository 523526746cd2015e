//! A task's changes, checked against `git diff` and `git apply`.

mod against_git;
mod committed;
mod hindered;
mod live;
pub mod second_round;
mod seen;
mod starts;
mod workflows;

use std::sync::Arc;

use repobs_core::{Changes, ChangesRequest, Config, Depth, Query, Scan, Scope, TaskId};
use repobs_fixtures::Repo;
use serde_json::Value;

use crate::support::Product;

/// What `changes --json` printed.
struct Listing(Value);

impl Listing {
    fn of(product: &Product, worktree: &Repo, flags: &[&str]) -> Self {
        let printed = product.run(&[&["changes", folder(worktree), "--json"], flags].concat());
        Self(serde_json::from_str(&printed).unwrap())
    }

    fn files(&self) -> impl Iterator<Item = &Value> {
        self.0["files"].as_array().unwrap().iter()
    }

    fn paths(&self) -> Vec<&str> {
        self.files().map(|file| file["path"].as_str().unwrap()).collect()
    }

    fn file(&self, path: &str) -> &Value {
        self.files().find(|file| file["path"] == path).unwrap_or(&Value::Null)
    }
}

fn folder(worktree: &Repo) -> &str {
    worktree.path.to_str().unwrap()
}

/// Makes a repository and a worktree `topic`, whose branch has changed lines 3 and 15 of `a.txt` in
/// two commits. Returns the main worktree before `topic`.
fn with_topic() -> (Product, Repo, Repo) {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    topic.edit_line(3, "first").edit_line(15, "second");
    (product, repo, topic)
}

fn config(product: &Product) -> Config {
    repobs_fixtures::hide_home();
    Config::new(product.data_dir(), |agent| product.agent_home(agent.id()))
}

fn task(product: &Product, branch: &str) -> TaskId {
    let scan = Scan::take(&config(product), Depth::Places).unwrap();
    let repo = &scan.snapshot().repositories[0];
    repo.task_of(&repo.branches().iter().find(|one| one.name.short() == branch).unwrap().name)
}

fn ask(product: &Product, request: ChangesRequest) -> Arc<Changes> {
    let mut scan = Scan::take(&config(product), Depth::Places).unwrap();
    scan.ask(Query::changes(request)).unwrap()
}

fn scoped(product: &Product, branch: &str, scope: Scope) -> Arc<Changes> {
    ask(product, ChangesRequest::new(task(product, branch), scope))
}

fn sizes(changes: &Changes) -> Vec<(&str, usize, usize)> {
    changes.files.iter().map(|file| (&*file.path, file.insertions, file.deletions)).collect()
}

#[test]
fn each_scope_shows_its_part() {
    let (product, _, topic) = with_topic();
    topic.write("b.txt", "staged\n").git(&["add", "b.txt"]);
    topic.write("new/d.txt", "1\n2\n").write(".gitignore", "*.log\n").write("x.log", "x\n");
    let all = scoped(&product, "topic", Scope::All);
    let uncommitted = [(".gitignore", 1, 0), ("b.txt", 1, 1), ("new/d.txt", 2, 0)];
    assert_eq!(sizes(&all), [uncommitted[0], ("a.txt", 2, 2), uncommitted[1], uncommitted[2]]);
    assert_eq!(sizes(&scoped(&product, "topic", Scope::Uncommitted)), uncommitted);

    let [second, first] = &all.commits[..] else { panic!("{:?}", all.commits) };
    let one = scoped(&product, "topic", Scope::Commit(second.commit.id.clone()));
    assert_eq!((sizes(&one), &one.start), (vec![("a.txt", 1, 1)], &Some(first.commit.id.clone())));
    assert_eq!(one.files[0].unseen_elsewhere, 2);

    let totals = serde_json::json!({"files": 4, "insertions": 6, "deletions": 3, "unseen_files": 4, "flags": 0, "open_comments": 0});
    assert_eq!(product.status().worktree(&topic.path)["changes"], totals);
}

#[test]
fn a_branch_without_a_worktree_has_its_own_attributes() {
    let (product, repo, topic) = with_topic();
    topic.write(".gitattributes", "*.gen linguist-generated\nown.lock -linguist-generated\n");
    topic.write("own.lock", "1\n").write("web/package-lock.json", "{}\n").commit("x.gen", "1\n");
    repo.git(&["worktree", "remove", folder(&topic)]);
    let changes = scoped(&product, "topic", Scope::All);
    assert_eq!((changes.files.len(), changes.commits.len()), (5, 3));
    let folded = changes.files.iter().filter(|file| file.starts_folded).map(|file| &file.path);
    assert_eq!(folded.collect::<Vec<_>>(), ["web/package-lock.json", "x.gen"]);
    assert_eq!(scoped(&product, "topic", Scope::Uncommitted).files, []);
}

#[test]
fn a_file_that_came_without_lines_can_be_asked_for_alone() {
    let (product, _, topic) = with_topic();
    topic.write("b.txt", "  b\nc\n");
    let request = ChangesRequest::new(task(&product, "topic"), Scope::All);
    let list = ask(&product, request.clone().without_lines());
    assert!(list.files.iter().all(|file| file.diff.is_none()));
    let alone = ask(&product, request.only(&list.files[1]).ignoring_whitespace(true));
    assert_eq!(sizes(&alone), [("b.txt", 1, 0)]);
    assert_eq!(alone.files[0].diff.as_ref().unwrap().new.line(1), "c");
}

#[test]
fn the_list_is_for_people_and_a_folder_must_be_in_a_worktree() {
    let (product, repo, topic) = with_topic();
    topic.git(&["mv", "b.txt", "moved.txt"]);
    let start = &repo.head()[..7];
    assert_eq!(
        product.run(&["changes", topic.path.join("src").to_str().unwrap()]),
        format!(
            "2 files since {start} (main): +2 -2, 2 unseen\n  \
             unseen   modified    +2 -2  a.txt\n  \
             unseen   renamed     +0 -0  moved.txt  (From b.txt)\n"
        )
    );
    assert_eq!(product.run(&["changes", folder(&repo)]), format!("No changes since {start}\n"));
    let stranger = Repo::init(topic.path.join("vendored"), &[]);
    for outside in [&stranger.path, &product.home()] {
        let refusal = product.refusal(&["changes", outside.to_str().unwrap()]);
        assert!(refusal.contains("is not in an observed"), "{refusal}");
    }
}
