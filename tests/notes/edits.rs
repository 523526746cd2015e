//! Edits as the window makes them: from a snapshot that may be stale, and with an undo.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use repobs_core::{
    Change, Config, Depth, Edit, Monitor, Owner, Review, Scan, Snapshot, Store, TaskId,
};
use repobs_fixtures::claude::ClaudeLog;

use super::{annotate, with_topic};
use crate::support::{Product, TIMEOUT};

pub(super) fn config(product: &Product) -> Config {
    repobs_fixtures::hide_home();
    Config::new(product.data_dir(), |agent| product.agent_home(agent.id()))
}

fn look(product: &Product) -> Snapshot {
    Snapshot::clone(Scan::take(&config(product), Depth::Everything).unwrap().snapshot())
}

fn apply(product: &Product, edit: Edit) {
    Store::open(&product.data_dir()).unwrap().apply(&[edit]).unwrap();
}

fn topic(snapshot: &Snapshot) -> Owner {
    Owner::Task(TaskId::Worktree(snapshot.repositories[0].worktrees[1].checkout.id.clone()))
}

#[test]
fn an_edit_made_before_a_rename_or_a_deletion_lands_in_the_same_notes() {
    let (product, main, worktree) = with_topic();
    let stale = look(&product);
    let tag = |name: &str| stale.annotate(&topic(&stale), Change::Tag(name.into())).unwrap();
    main.git(&["branch", "-m", "topic", "renamed"]);
    apply(&product, tag("a"));
    worktree.commit("b.txt", "more\n");
    look(&product);
    apply(&product, tag("b"));
    let renamed = look(&product);
    assert_eq!(renamed.annotation(&topic(&renamed)).unwrap().tags.len(), 2);

    worktree.git(&["switch", "-c", "topic", "main"]);
    main.git(&["branch", "-D", "renamed"]);
    look(&product);
    apply(&product, renamed.annotate(&topic(&renamed), Change::Tag("c".into())).unwrap());
    let now = look(&product);
    assert!(now.annotation(&topic(&now)).unwrap().is_blank());
    let former = now.repositories[0].former_notes();
    let tags: Vec<_> = former.iter().map(|it| Vec::from_iter(&it.annotation.tags)).collect();
    assert_eq!(tags, [["a", "b", "c"]]);
}

#[test]
fn former_notes_can_be_edited_and_deleted() {
    let (product, main, _) = with_topic();
    main.git(&["branch", "later"]);
    annotate(&product, &main, &["--branch", "later", "--note", "mine"]);
    main.git(&["branch", "-D", "later"]);
    let before = look(&product);
    let (repo, id) = (before.repositories[0].id, before.repositories[0].former_notes()[0].id);
    let owner = Owner::Former(repo, id);
    apply(&product, before.annotate(&owner, Change::Tag("tag".into())).unwrap());
    assert_eq!(look(&product).annotation(&owner).unwrap().tags.len(), 1);
    apply(&product, Edit::DeleteFormerNotes(id));
    assert_eq!(look(&product).annotation(&owner), None);
}

#[test]
fn undoing_a_review_brings_back_its_turns_and_its_expiry() {
    let (product, _, worktree) = with_topic();
    let log = ClaudeLog::new(&product, &worktree.path);
    log.turn().live("idle");
    for expected_items in [1, 2] {
        let before = look(&product);
        assert_eq!(before.attention.len(), expected_items);
        let owner = topic(&before);
        let undo = before.annotation(&owner).unwrap().restore_review();
        let [review, undo] = [Change::Review(Review::Reviewed), undo]
            .map(|change| before.annotate(&owner, change).unwrap());
        assert!(undo.supersedes(&review));
        apply(&product, review.clone());
        assert_eq!(look(&product).attention, []);
        apply(&product, undo);
        let kinds = |it: &Snapshot| it.attention.iter().map(|item| item.kind).collect::<Vec<_>>();
        assert_eq!(kinds(&look(&product)), kinds(&before));

        apply(&product, review);
        worktree.write("b.txt", "more\n");
        log.turn();
    }
}

#[test]
fn a_snooze_outlives_a_restart_and_ends_on_time_or_with_new_evidence() {
    let (product, _, worktree) = with_topic();
    let flag = || {
        annotate(&product, &worktree, &["--review", "flagged"]);
        look(&product).attention.remove(0)
    };
    let after = |seconds| Timestamp::now() + SignedDuration::from_secs(seconds);
    apply(&product, Edit::Snooze(flag(), after(3_600)));
    assert_eq!(look(&product).dismissed, 1);
    let item = flag();
    apply(&product, Edit::Dismiss(item.clone()));
    apply(&product, Edit::Undismiss(item.clone()));

    let mut monitor = Monitor::start(config(&product), || {}).unwrap();
    let updates = monitor.updates().clone();
    let until = |count| -> Arc<Snapshot> {
        let mut snapshots =
            std::iter::repeat_with(|| updates.recv_timeout(TIMEOUT).unwrap().snapshot);
        snapshots.find(|it| it.is_settled && it.attention.len() == count).unwrap()
    };
    until(1);
    let end = after(2);
    monitor.edit(Edit::Snooze(item, end));
    until(0);
    until(1);
    assert!(Timestamp::now() >= end);
}
