//! Reading a task's changes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use repobs_core::{Changes, ChangesRequest, Config, Monitor, Query, Scope, Subscription, TaskId};
use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;

use crate::measure::{bytes_read, cost, in_turns, percentile, report, seconds};
use crate::support::{Product, TIMEOUT};

const LINES: usize = 400;

/// Makes a repository of `files` files, in which the first `edited` each have ten uncommitted line
/// edits. Also returns the size of one file in bytes.
fn edited_repo(product: &Product, files: usize, edited: usize) -> (Repo, usize) {
    let (repo, mut rng) = (product.repo("repo"), fastrand::Rng::with_seed(1));
    let name = |number: usize| format!("module{}/file{number}.rs", number % 40);
    let mut line = |at| format!("    let value{at} = compute({});\n", rng.u64(..));
    let mut texts: Vec<Vec<_>> = (0..files).map(|_| (0..LINES).map(&mut line).collect()).collect();
    for (number, lines) in texts.iter().enumerate() {
        repo.write(&name(number), &lines.concat());
    }
    repo.commit_all("Add the files", 0).git(&["gc", "--quiet"]);
    // Git rereads any file that is as new as the index, so wait before refreshing the index.
    std::thread::sleep(Duration::from_millis(1_100));
    repo.git(&["status"]);
    for (number, lines) in texts.iter_mut().enumerate().take(edited) {
        for _ in 0..10 {
            lines[rng.usize(..LINES)] = format!("    changed({});\n", rng.u32(..));
        }
        repo.write(&name(number), &lines.concat());
    }
    product.add(&repo.path);
    (repo, texts[0].concat().len())
}

/// A monitor that has read everything, and the task of its first worktree.
pub struct Settled {
    pub monitor: Monitor,
    woken: Receiver<()>,
    pub task: TaskId,
}

impl Settled {
    pub fn start(product: &Product) -> Self {
        repobs_fixtures::hide_home();
        let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
        let (wake, woken) = crossbeam_channel::unbounded();
        let monitor = Monitor::start(config, move || _ = wake.send(())).unwrap();
        let update = monitor.updates().iter().find(|update| update.snapshot.is_settled).unwrap();
        let task =
            TaskId::Worktree(update.snapshot.repositories[0].worktrees[0].checkout.id.clone());
        Self { monitor, woken, task }
    }

    fn ask(&mut self) -> Subscription<Arc<Changes>> {
        let request = ChangesRequest::new(self.task.clone(), Scope::All).with_authors();
        self.monitor.ask(Query::changes(request))
    }

    pub fn answer<T: Send + 'static>(&self, subscription: &Subscription<T>) -> T {
        loop {
            if let Some(answer) = subscription.take() {
                return answer.unwrap();
            }
            self.woken.recv_timeout(TIMEOUT).unwrap();
        }
    }
}

/// Measures listing 2,000 changed files, and then the update after one more edit among them.
pub fn large() {
    const FILES: usize = 2_000;
    let product = Product::new();
    let (repo, file_bytes) = edited_repo(&product, FILES, FILES);
    let (own, ratio) = in_turns(
        31,
        || seconds(product.command(&["changes", repo.path.to_str().unwrap(), "--json"])),
        || seconds(repo.command(&["--no-optional-locks", "diff", "--numstat", "HEAD"])),
    );
    let what = format!("2,000 changed files ({own:.2} s) / git diff --numstat");
    // The diff alone takes 0.36 of Git's time, and the flags may add a quarter to that.
    report(&what, ratio, 0.45);

    let mut settled = Settled::start(&product);
    let subscription = settled.ask();
    let before = settled.answer(&subscription);
    let (bytes, start) = (bytes_read(std::process::id()), Instant::now());
    repobs_fixtures::append(&repo.path.join("module0/file0.rs"), "one more line\n");
    while settled.answer(&subscription).totals() == before.totals() {}
    report("seconds from one edit to its answer", start.elapsed().as_secs_f64(), 0.3);
    std::thread::sleep(Duration::from_millis(500));
    // The job for the totals and the query each read the file, and both read the index and
    // configuration.
    let read = bytes_read(std::process::id()) - bytes;
    report(
        "% of the changed files' bytes read for it",
        read / (FILES * file_bytes) as f64 * 100.0,
        2.0,
    );
}

/// Times the patch of what has changed in 500 files since they were marked as seen, against the
/// patch of their whole change.
pub fn since_seen() {
    let product = Product::new();
    let (repo, _) = edited_repo(&product, 2_000, 0);
    let task = repo.worktree("task");
    let names =
        || (0..500).map(|number| task.path.join(format!("module{}/file{number}.rs", number % 40)));
    names().for_each(|file| repobs_fixtures::append(&file, "    first_round();\n    guard();\n"));
    task.commit_all("Make the first round", 0);
    let path = task.path.to_str().unwrap();
    product.run(&["seen", path]);
    for file in names() {
        let text = std::fs::read_to_string(&file).unwrap();
        repobs_fixtures::write(&file, text.replace("guard()", "second_round()"));
    }
    task.commit_all("Make the second round", 0).git(&["gc", "--quiet"]);
    let time =
        |flags: &[&str]| seconds(product.command(&[&["changes", path, "--patch"], flags].concat()));
    let (ours, ratio) = in_turns(11, || time(&["--since-seen"]), || time(&[]));
    report(&format!("500 files since seen ({ours:.2} s) / their whole change"), ratio, 1.5);
}

/// Times a query for twenty changed files among 2,000, until it is answered with every hunk.
pub fn first_answer() {
    let product = Product::new();
    edited_repo(&product, 2_000, 20);
    let mut settled = Settled::start(&product);
    let waits = (0..30).map(|_| {
        let (start, subscription) = (Instant::now(), settled.ask());
        assert!(settled.answer(&subscription).files[19].diff.is_some());
        start.elapsed().as_secs_f64() * 1e3
    });
    report("milliseconds, 90th percentile", percentile(waits.collect(), 0.9), 50.0);
}

/// Times finding the authors and the checks of a task with 3,000 logged edits and 1,000 commands.
pub fn evidence() {
    let product = Product::new();
    let (repo, _) = edited_repo(&product, 100, 0);
    let (log, mut rng) = (ClaudeLog::new(&product, &repo.path), fastrand::Rng::with_seed(1));
    let mut edit = |number: usize| {
        let file = format!("module{}/file{}.rs", number % 100 % 40, number % 100);
        let text = std::fs::read_to_string(repo.path.join(&file)).unwrap();
        let mut lines: Vec<_> = text.split_inclusive('\n').map(str::to_owned).collect();
        lines[rng.usize(..LINES)] = format!("    edit({number});\n    again({number});\n");
        log.write_file(&file, &lines.concat());
    };
    let output = "test reader::reads ... ok\n".repeat(80)
        + "test result: ok. 80 passed; 0 failed; 0 ignored\n";
    for turn in 0..100 {
        log.prompt();
        for command in 0..10 {
            (0..3).for_each(|index| edit(turn * 30 + command * 3 + index));
            log.command("cargo test 2>&1 | tail -100", 0, &output);
        }
        log.finish();
    }

    let milliseconds = |start: Instant| start.elapsed().as_secs_f64() * 1e3;
    let mut settled = Settled::start(&product);
    let (start, subscription) = (Instant::now(), settled.ask());
    let checks = settled.monitor.ask(Query::checks(settled.task.worktree().unwrap().clone()));
    let mut changes = settled.answer(&subscription);
    report("milliseconds to the first hunk", milliseconds(start), 100.0);
    while changes.turns.is_none() {
        changes = settled.answer(&subscription);
    }
    assert_eq!(settled.answer(&checks).runs.len(), 1_000);
    report("milliseconds to all authors and checks", milliseconds(start), 300.0);
    assert_eq!(changes.turns.as_ref().unwrap().len(), 100);

    log.prompt();
    edit(3_000);
    let bytes = bytes_read(std::process::id());
    while settled.answer(&subscription).turns.as_ref().is_none_or(|turns| turns.len() == 100) {}
    std::thread::sleep(Duration::from_millis(500));
    let share =
        (bytes_read(std::process::id()) - bytes) / log.path.metadata().unwrap().len() as f64;
    report("bytes read for one more edit, in % of the log", share * 100.0, 10.0);
}

/// Times listing an 8 MB file whose million lines have been shuffled, against `git diff --numstat`.
pub fn shuffled() {
    let (product, repo) = Product::with_repo();
    let mut lines: Vec<_> = (0..1_000_000).map(|number| format!("{number:07}\n")).collect();
    repo.write("data", &lines.concat()).commit_all("Add the data", 0);
    fastrand::Rng::with_seed(1).shuffle(&mut lines);
    repo.write("data", &lines.concat());
    let theirs = cost(1, || repo.command(&["--no-optional-locks", "diff", "--numstat", "HEAD"]));
    let ours = cost(3, || product.command(&["changes", repo.path.to_str().unwrap(), "--json"]));
    let what = format!("listed with its reason ({:.2} s) / git diff --numstat", ours.wall);
    report(&what, ours.wall / theirs.wall, 1.0);
}
