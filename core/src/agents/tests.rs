//! Tests that a reader which follows changes finds the same sessions as one that reads from
//! scratch.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::{CodexLog, WriterLock};
use repobs_fixtures::{PRIVATE, Sandbox, append, write};
use serde_json::{Value, json};

use super::{Evidence, Reader, Reading, ScanRequest, Scope};
use crate::model::Provider;

/// A long-lived reader of one agent's test folder, with a clock that the test advances.
struct Running {
    reader: Reader,
    provider: Provider,
    root: PathBuf,
    data_dir: PathBuf,
    now: Timestamp,
}

impl Running {
    fn new(sandbox: &Sandbox, provider: Provider) -> Self {
        let (root, data_dir) =
            (sandbox.home().join(provider.spec().default_home), sandbox.data_dir());
        fs::create_dir_all(&data_dir).unwrap();
        let reader = Reader::new(provider, &data_dir);
        Self { reader, provider, root, data_dir, now: Timestamp::now() }
    }

    fn request(&self, scope: Scope) -> ScanRequest {
        ScanRequest { roots: vec![self.root.clone()], scope, now: self.now }
    }

    fn scan(&mut self, scope: Scope) -> Reading {
        self.reader.scan(&self.request(scope), &|| false)
    }

    fn hinted(&mut self, paths: &[&Path]) -> Reading {
        let hints = paths.iter().map(|path| path.to_path_buf()).collect();
        self.scan(Scope { lists_folders: false, hints })
    }

    /// Scans with no hint from the watcher, after advancing the clock past the wait for a new
    /// title.
    fn poll(&mut self) -> Reading {
        self.now += SignedDuration::from_secs(3);
        self.hinted(&[])
    }

    /// Lists the folders and reads one log per scan until done, as when a long scan runs out of
    /// time.
    fn list_in_slices(&mut self) -> Reading {
        let mut request = self.request(Scope { lists_folders: true, hints: BTreeSet::new() });
        loop {
            let reading = self.reader.scan(&request, &|| true);
            if reading.progress.is_none() {
                return reading;
            }
            request.scope.lists_folders = false;
        }
    }

    fn restart(&mut self) {
        self.reader = Reader::new(self.provider, &self.data_dir);
    }

    fn read_from_scratch(&self) -> Reading {
        let data_dir = tempfile::tempdir().unwrap();
        Reader::new(self.provider, data_dir.path()).scan(&self.request(Scope::default()), &|| false)
    }
}

fn session<'a>(reading: &'a Reading, id: &str) -> &'a Evidence {
    reading.sessions.iter().find(|session| session.id.to_string() == id).unwrap()
}

/// Returns the evidence without its list of past processes, which a new reader cannot know.
fn from_disk(session: &Evidence) -> Evidence {
    let mut session = session.clone();
    session.continuation.processes.clear();
    session
}

/// Makes random changes, and checks after each round that a running reader agrees with a new one.
/// `change` alters the files and returns the paths that a watcher would report.
fn check_changes(
    sandbox: &Sandbox,
    provider: Provider,
    seed: u64,
    mut change: impl FnMut(&mut Rng) -> Vec<PathBuf>,
) {
    let (mut running, mut rng) = (Running::new(sandbox, provider), Rng::with_seed(seed));
    let mut before = running.poll();
    for step in 0..70 {
        let hints = (0..rng.usize(1..4)).flat_map(|_| change(&mut rng)).collect();
        let way = rng.usize(..8);
        match way {
            0 => running.restart(),
            1 => _ = running.list_in_slices(),
            _ => {}
        }
        let first = running.scan(Scope { lists_folders: false, hints });
        if way > 1 {
            check_sharing(&before, &first);
        }
        let (found, right) = (running.poll(), running.read_from_scratch());
        let context = format!("seed {seed}, step {step}");
        assert_eq!(found.sessions.len(), right.sessions.len(), "{context}");
        for (found, right) in found.sessions.iter().zip(right.sessions.iter()) {
            assert_eq!(from_disk(found), from_disk(right), "{context}");
        }
        assert!(found.folders.is_superset(&right.folders), "{context}");
        let (folders, sessions) = (right.folders.clone(), right.sessions.clone());
        assert_eq!(Reading { folders, sessions, ..found.clone() }, right, "{context}");
        before = found;
    }
    assert!(before.sessions.len() > 1 && before.sessions.is_sorted_by_key(|session| &session.id));
}

fn check_sharing(before: &Reading, after: &Reading) {
    assert_eq!(before.sessions == after.sessions, Arc::ptr_eq(&before.sessions, &after.sessions));
    assert_eq!(
        after.folders.is_subset(&before.folders),
        Arc::ptr_eq(&before.folders, &after.folders)
    );
    for new in after.sessions.iter() {
        assert!(before.sessions.iter().all(|old| old != new || Arc::ptr_eq(old, new)));
    }
}

fn move_file(path: &mut PathBuf, folder: &Path) -> Vec<PathBuf> {
    let moved = folder.join(path.file_name().unwrap());
    fs::create_dir_all(folder).unwrap();
    _ = fs::rename(&path, &moved);
    vec![std::mem::replace(path, moved), folder.to_owned()]
}

#[test]
fn claude_read_change_by_change_equals_claude_read_from_scratch() {
    for seed in 0..2 {
        let sandbox = Sandbox::new();
        let replies: Vec<Value> = (0..4).map(|_| ClaudeLog::final_reply()).collect();
        let new_log = |age: i64| ClaudeLog::new(&sandbox, format!("/code/{age}")).aged(age);
        let mut logs = vec![new_log(0)];
        check_changes(&sandbox, Provider::Claude, seed, |rng| {
            let at = rng.usize(..logs.len());
            let log = &mut logs[at];
            match rng.usize(..16) {
                0 => _ = log.turn(),
                1 => _ = log.prompt().tool_call("Agent"),
                2..=4 => _ = log.record(replies[rng.usize(..4)].clone()),
                5 => _ = log.raw("{\"cut\n").record(json!({"type": "hologram"})),
                6 => _ = fs::remove_file(&log.path),
                7 => write(&log.path, log.line(replies[rng.usize(..4)].clone())),
                8 => return vec![log.live(["busy", "idle"][rng.usize(..2)]).live_path()],
                9 => _ = fs::remove_file(log.live_path()),
                10 => {
                    let (title, by) = (rng.u32(..).to_string(), ["user", "auto"][rng.usize(..2)]);
                    log.custom_title(&title).title_file(&title, by);
                    return vec![log.path.clone(), log.title_path()];
                }
                11 if log.path.file_stem().unwrap() == &*log.key && !log.title_path().exists() => {
                    let folder = format!("projects/-moved{}", rng.usize(..2));
                    return move_file(&mut log.path, &sandbox.claude_home().join(folder));
                }
                12 if log.path.file_stem().unwrap() == &*log.key => {
                    let child = if rng.bool() { log.subagent() } else { log.workflow_agent() };
                    let path = child.prompt().path.clone();
                    logs.push(child);
                    return vec![path];
                }
                _ => {
                    let log = new_log(rng.i64(0..5));
                    let path = log.prompt().path.clone();
                    logs.push(log);
                    return vec![path];
                }
            }
            vec![log.path.clone()]
        });
    }
}

#[test]
fn codex_read_change_by_change_equals_codex_read_from_scratch() {
    for seed in 0..2 {
        let sandbox = Sandbox::new();
        let new_log = |age: i64| CodexLog::new(&sandbox, format!("/code/{age}")).aged(age);
        let mut logs: Vec<(CodexLog, Option<WriterLock>)> = vec![(new_log(0), None)];
        check_changes(&sandbox, Provider::Codex, seed, |rng| {
            let at = rng.usize(..logs.len());
            let (log, lock) = &mut logs[at];
            let mut born = None;
            match rng.usize(..16) {
                0 => _ = log.turn(),
                1 => _ = log.begin().ask_approval(),
                2..=4 => _ = log.old_turn(&format!("turn-{}", rng.usize(..3))),
                5 => append(&log.path, "{\"cut\n"),
                6 => _ = fs::remove_file(&log.path),
                7 if lock.is_none() && !log.lock_path().exists() => *lock = Some(log.lock()),
                7 => *lock = None,
                // Forks are not named: a running reader keeps a fork's name that was judged safe
                // while its parent's log was there.
                8 if log.header["forked_from_id"].is_null() => {
                    _ = log.name(["Named", "Renamed", PRIVATE][rng.usize(..3)])
                }
                9 => {
                    return move_file(
                        &mut log.path,
                        &sandbox.codex_home().join("archived_sessions"),
                    );
                }
                10 => write(&log.path, ""),
                11 | 12 => born = Some(log.subagent()),
                13 => born = Some(new_log(0).with_header("forked_from_id", json!(log.key))),
                _ => born = Some(new_log(rng.i64(0..5))),
            }
            let Some(born) = born else { return vec![log.path.clone()] };
            let path = born.old_turn("turn-0").path.clone();
            logs.push((born, None));
            vec![path]
        });
    }
}

#[test]
fn a_hint_lists_no_more_than_it_names() {
    let sandbox = Sandbox::new();
    let [old, hinted, unannounced] = [(); 3].map(|()| ClaudeLog::new(&sandbox, "/code"));
    let mut running = Running::new(&sandbox, Provider::Claude);
    old.turn().live("busy");
    running.poll();
    unannounced.turn();
    let output = old.path.with_extension("").join("tool-results").join("output.txt");
    write(&output, PRIVATE);
    let project = old.path.parent().unwrap();
    let hints = [project, &hinted.turn().path, output.parent().unwrap(), &output];
    assert_eq!(running.hinted(&hints).health.logs, 2);
    old.live("idle");
    assert_eq!(running.poll().health.logs, 2);
    assert_eq!(running.hinted(&[project]).health.logs, 3);
}

#[test]
fn a_title_is_not_shown_before_its_file_can_say_who_wrote_it() {
    for is_watched in [true, false] {
        let sandbox = Sandbox::new();
        let log = ClaudeLog::new(&sandbox, "/code");
        let mut running = Running::new(&sandbox, Provider::Claude);
        let title = |reading: Reading| {
            let session = session(&reading, &log.id());
            (session.details.title.clone(), session.has_withdrawn_title)
        };
        log.turn().title("Generated").live("idle");
        running.poll();
        log.custom_title("From an older release");
        assert_eq!(title(running.poll()), ("Generated".into(), false));
        assert_eq!(title(running.poll()), ("From an older release".into(), false));

        log.custom_title(PRIVATE);
        running.now += SignedDuration::from_mins(2);
        assert_eq!(title(running.poll()), ("From an older release".into(), false));
        let file = log.title_file(PRIVATE, "auto").title_path();
        let reading = if is_watched { running.hinted(&[&file]) } else { running.poll() };
        assert_eq!(title(reading), ("Generated".into(), true));
        let cache = fs::read(sandbox.data_dir().join("cache").join("claude.bin")).unwrap();
        assert!(!String::from_utf8_lossy(&cache).contains(PRIVATE));

        log.custom_title("Mine").title_file("Mine", "user");
        assert_eq!(title(running.poll()), ("Mine".into(), false));
    }
}

#[test]
fn a_title_of_an_ended_session_is_withdrawn_by_the_next_listing() {
    let sandbox = Sandbox::new();
    let log = ClaudeLog::new(&sandbox, "/code");
    log.turn().custom_title(PRIVATE);
    let mut running = Running::new(&sandbox, Provider::Claude);
    assert!(!session(&running.poll(), &log.id()).has_withdrawn_title);
    log.title_file(PRIVATE, "auto");
    let reading = running.list_in_slices();
    let session = session(&reading, &log.id());
    assert!(session.has_withdrawn_title && session.details.title.starts_with("Claude session"));
}

#[test]
fn a_loaded_thread_with_no_known_folder_makes_the_reading_incomplete() {
    let sandbox = Sandbox::new();
    let log = CodexLog::new(&sandbox, "/code");
    let (mut running, lock) = (Running::new(&sandbox, Provider::Codex), log.lock());
    assert!(!running.poll().is_incomplete, "no rollout yet");
    write(&log.path, "damaged\n");
    assert!(running.hinted(&[&log.path]).is_incomplete);
    drop(lock);
    assert!(!running.poll().is_incomplete, "nothing has it loaded");
    let _lock = log.begin().lock();
    assert!(!running.hinted(&[&log.path]).is_incomplete, "a later record names the folder");
}

#[cfg(unix)]
#[test]
fn a_live_agents_unreadable_log_makes_the_reading_incomplete_until_it_is_read() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    let (codex, claude) = (CodexLog::new(&sandbox, "/code"), ClaudeLog::new(&sandbox, "/code"));
    let (_lock, subagent) = (codex.turn().lock(), claude.turn().live("busy").subagent());
    subagent.prompt();
    for (provider, path) in [(Provider::Codex, &codex.path), (Provider::Claude, &subagent.path)] {
        let set_mode = |mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        set_mode(0);
        let mut running = Running::new(&sandbox, provider);
        let reading = running.poll();
        // Root reads the file regardless.
        let is_refused = fs::File::open(path).is_err();
        assert_eq!((reading.is_incomplete, reading.errors.len()), (is_refused, is_refused.into()));
        set_mode(0o600);
        let reading = running.list_in_slices();
        assert_eq!((reading.is_incomplete, reading.errors), (false, Vec::new()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_named_fork_is_not_read_again_when_other_logs_grow() {
    const FORK_BYTES: usize = 2_000_000;
    let bytes_read = || -> usize {
        let counts = fs::read_to_string("/proc/thread-self/io").unwrap_or_default();
        counts.split_whitespace().nth(1).map_or(0, |count| count.parse().unwrap())
    };
    let sandbox = Sandbox::new();
    let parent = CodexLog::new(&sandbox, "/code");
    let forks = [parent.turn().key.as_str(), "gone"].map(|source| {
        let fork = CodexLog::new(&sandbox, "/code").with_header("forked_from_id", json!(source));
        fork.output(FORK_BYTES).turn().name("Named");
        fork
    });
    let mut running = Running::new(&sandbox, Provider::Codex);
    let reading = running.poll();
    let is_named =
        forks.each_ref().map(|fork| session(&reading, &fork.id()).details.title == "Named");
    assert_eq!(is_named, [true, false]);
    running.restart();
    let before = bytes_read();
    for log in [&parent, &forks[0], &forks[1]] {
        running.hinted(&[&log.turn().path]);
    }
    assert!(bytes_read() - before < FORK_BYTES / 4);
}
