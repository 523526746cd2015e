//! Seen marks, from the command line to the database and back.

use repobs_core::{ChangesRequest, Edit, Scope, Seen, Store};
use repobs_fixtures::{PRIVATE, Repo};

use super::{Listing, ask, folder, scoped, task, with_topic};
use crate::support::{Product, Watch};

/// Describes each changed file by its path, its seen state and its number of unseen lines, with
/// spaces between.
fn states(product: &Product, worktree: &Repo) -> Vec<String> {
    let listing = Listing::of(product, worktree, &[]);
    let rows = listing
        .files()
        .map(|file| format!("{} {} {}", file["path"], file["seen"], file["unseen_lines"]));
    rows.map(|row| row.replace('"', "")).collect()
}

fn seen(product: &Product, worktree: &Repo, arguments: &[&str]) -> String {
    product.run(&[&["seen", folder(worktree)], arguments].concat())
}

fn save(product: &Product, edit: Edit) {
    Store::open(&product.data_dir()).unwrap().apply(&[edit]).unwrap();
}

#[test]
fn marks_hold_no_code_and_survive_a_commit_an_amend_and_a_rebase() {
    let (product, repo, topic) = with_topic();
    topic.write("new.txt", PRIVATE).write("image.png", "\0a");
    assert_eq!(seen(&product, &topic, &[]), "Marked 3 files as seen\n");
    topic.commit_all("More", 0).git(&["commit", "--amend", "-m", "Reworded"]);
    let lines = std::fs::read_to_string(repo.path.join("a.txt")).unwrap();
    repo.commit("a.txt", &format!("above\n{}", lines.replace("line 9\n", "between\n")));
    topic.git(&["rebase", "main"]);
    assert_eq!(states(&product, &topic), ["a.txt seen 0", "image.png seen 0", "new.txt seen 0"]);
    assert_eq!(product.status().worktree(&topic.path)["changes"]["unseen_files"], 0);

    topic.write("image.png", "\0b").edit_line(10, "third");
    seen(&product, &topic, &["--undo", "./new.txt"]);
    assert_eq!(
        states(&product, &topic),
        ["a.txt changed 2", "image.png changed 0", "new.txt unseen 1"]
    );
    seen(&product, &topic, &["image.png"]);
    assert_eq!(Listing::of(&product, &topic, &["--unseen"]).paths(), ["a.txt", "new.txt"]);
}

#[test]
fn a_renamed_file_needs_only_its_new_name_seen() {
    let (product, _, topic) = with_topic();
    seen(&product, &topic, &[]);
    topic.git(&["mv", "a.txt", "src/z.txt"]);
    assert_eq!(states(&product, &topic), ["src/z.txt changed 0"]);
    seen(&product, &topic, &["--undo", "src\\z.txt"]);
    assert_eq!(states(&product, &topic), ["src/z.txt unseen 4"]);
}

#[test]
fn commits_from_before_a_rename_mark_the_renamed_file() {
    let (product, _, topic) = with_topic();
    topic.git(&["mv", "a.txt", "z.txt"]);
    topic.commit_all("Rename", 0);
    for commit in &scoped(&product, "topic", Scope::All).commits {
        let shown = scoped(&product, "topic", Scope::Commit(commit.commit.id.clone()));
        save(&product, shown.edit(vec![shown.files[0].mark(true)]));
    }
    assert_eq!(states(&product, &topic), ["z.txt seen 0"]);
}

#[test]
fn a_bad_request_marks_nothing() {
    let (product, _, topic) = with_topic();
    let fingerprint = |flags| {
        Listing::of(&product, &topic, flags).file("a.txt")["fingerprint"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let stale = fingerprint(&[]);
    repobs_fixtures::append(&topic.path.join("a.txt"), "slipped in\n");
    let (narrow, whole) = (fingerprint(&["--uncommitted"]), fingerprint(&[]));
    let requests: [(&[&str], &str); 5] = [
        (&["a.txt", "--as", &stale], "not the fingerprint"),
        (&["a.txt", "--as", &narrow], "not the fingerprint"),
        (&["--as", &whole], "exactly one FILE"),
        (&["a.txt", "b.txt"], "not among the changed files"),
        (&["../topic/a.txt"], "not among the changed files"),
    ];
    for (arguments, cause) in requests {
        let refusal = product.refusal(&[&["seen", folder(&topic)], arguments].concat());
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(states(&product, &topic), ["a.txt unseen 5"]);
    seen(&product, &topic, &["a.txt", "--as", &whole]);
    assert_eq!(states(&product, &topic), ["a.txt seen 0"]);
}

#[test]
fn narrower_views_add_up_to_the_whole() {
    let (product, _, topic) = with_topic();
    repobs_fixtures::append(&topic.path.join("a.txt"), "last\n");
    let commits = scoped(&product, "topic", Scope::All).commits.clone();
    let [second, first] = [0, 1].map(|at| Scope::Commit(commits[at].commit.id.clone()));
    for (scope, left) in [(Scope::Uncommitted, "unseen 4"), (first, "unseen 2"), (second, "seen 0")]
    {
        let shown = scoped(&product, "topic", scope.clone());
        assert_eq!(shown.files[0].seen, Seen::Unseen);
        save(&product, shown.edit(vec![shown.files[0].mark(true)]));
        assert_eq!(scoped(&product, "topic", scope).files[0].seen, Seen::Seen);
        assert_eq!(states(&product, &topic), [format!("a.txt {left}")]);
    }
}

#[test]
fn ignored_whitespace_stays_unseen() {
    let (product, _, topic) = with_topic();
    topic.edit_line(9, "    line 9");
    let request = ChangesRequest::new(task(&product, "topic"), Scope::All);
    let shown = ask(&product, request.ignoring_whitespace(true));
    save(&product, shown.edit(vec![shown.files[0].mark(true)]));
    assert_eq!(states(&product, &topic), ["a.txt unseen 2"]);
    save(&product, shown.edit(vec![shown.files[0].restore_mark()]));
    assert_eq!(states(&product, &topic), ["a.txt unseen 6"]);
}

#[test]
fn the_count_of_unseen_files_is_live() {
    let (product, _, topic) = with_topic();
    let mut watch = Watch::start(&product, &[]);
    let mut shows = |files: u64| {
        watch.until(|state| state.worktree(&topic.path)["changes"]["unseen_files"] == files);
    };
    shows(1);
    seen(&product, &topic, &[]);
    shows(0);
    topic.write("a.txt", "rewritten\n");
    shows(1);
}
