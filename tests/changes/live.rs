//! A query for a task's changes that stays open, and is answered again as the agent edits.

use std::sync::Arc;

use crossbeam_channel::Receiver;
use repobs_core::{Changes, Error, Monitor, Query, Scope, Subscription};

use super::{config, folder, sizes, task, with_topic};
use crate::support::{Product, TIMEOUT, Watch};

type Answer = Result<Arc<Changes>, Error>;

/// A running monitor with an open query for the changes of the task `topic`.
struct Reader {
    subscription: Subscription<Arc<Changes>>,
    woken: Receiver<()>,
    _monitor: Monitor,
}

impl Reader {
    fn of_topic(product: &Product) -> Self {
        let (wake, woken) = crossbeam_channel::unbounded();
        let mut monitor = Monitor::start(config(product), move || _ = wake.send(())).unwrap();
        let subscription = monitor.ask(Query::changes(repobs_core::ChangesRequest::new(
            task(product, "topic"),
            Scope::All,
        )));
        Self { subscription, woken, _monitor: monitor }
    }

    #[track_caller]
    fn answer(&self, holds: impl Fn(&Answer) -> bool) -> Answer {
        loop {
            if let Some(answer) = self.subscription.take().filter(&holds) {
                return answer;
            }
            self.woken.recv_timeout(TIMEOUT).expect("no such answer came");
        }
    }

    #[track_caller]
    fn until(&self, holds: impl Fn(&Changes) -> bool) -> Arc<Changes> {
        self.answer(|answer| answer.as_deref().is_ok_and(&holds)).unwrap()
    }
}

#[test]
fn an_edit_or_a_commit_leaves_the_other_files_as_they_were() {
    let (product, repo, topic) = with_topic();
    topic.write("b.txt", "one\n");
    let reader = Reader::of_topic(&product);
    let first = reader.until(|_| true);
    // Neither the status nor the size tells this edit from the last.
    topic.write("b.txt", "two\n");
    let second = reader.until(|changes| {
        changes.file("b.txt").is_some_and(|file| file.diff.as_ref().unwrap().new.line(0) == "two")
    });
    assert!(Arc::ptr_eq(&first.files[0], &second.files[0]));

    topic.commit_all("Two", 0);
    let third = reader.until(|changes| changes.commits.len() == 3);
    assert_eq!(sizes(&third), [("a.txt", 2, 2), ("b.txt", 1, 1)]);
    assert!(second.files.iter().zip(&third.files).all(|(old, new)| Arc::ptr_eq(old, new)));

    repo.git(&["worktree", "remove", folder(&topic)]);
    _ = reader
        .answer(|answer| answer.as_ref().is_err_and(|error| error.to_string().contains("gone")));
}

#[test]
fn a_file_that_was_not_edited_is_not_read_again() {
    let (product, repo, topic) = with_topic();
    topic.write("b.txt", "edited\n").write("new.txt", "1\n");
    std::fs::remove_file(topic.path.join("src/c.txt")).unwrap();
    // A file that has only just been written is not trusted to be as it was.
    let an_hour_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(3_600);
    let file = std::fs::File::options().write(true).open(topic.path.join("b.txt")).unwrap();
    file.set_modified(an_hour_ago).unwrap();
    let reader = Reader::of_topic(&product);
    reader.until(|_| true);

    // Whatever reads either of these again can no longer compare it.
    for path in ["b.txt", "src/c.txt"] {
        repo.lose_object(&format!("HEAD:{path}"));
    }
    topic.write("new.txt", "1\n2\n");
    let changes = reader.until(|all| all.file("new.txt").is_some_and(|file| file.insertions == 2));
    assert_eq!(
        sizes(&changes),
        [("a.txt", 2, 2), ("b.txt", 1, 1), ("new.txt", 2, 0), ("src/c.txt", 0, 1)]
    );
}

#[test]
fn totals_follow_the_watcher() {
    let (product, _, topic) = with_topic();
    let mut watch = Watch::without_polls(&product);
    let mut shows = |files: u64, insertions: u64| {
        watch.until(|state| {
            let totals = &state.worktree(&topic.path)["changes"];
            totals["files"] == files && totals["insertions"] == insertions
        });
    };
    shows(1, 2);
    topic.write("new/d.txt", "1\n");
    shows(2, 3);
    topic.write("new/d.txt", "1\n2\n");
    shows(2, 4);
    topic.write(".gitattributes", "d.txt -diff\n");
    shows(3, 3);
    std::fs::rename(topic.path.join("b.txt"), topic.path.join("moved.txt")).unwrap();
    shows(4, 3);
}
