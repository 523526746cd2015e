//! Whatever a repository or the environment says, nothing is run, written or locked.
//! `Product::status` compares every observed byte before and after.

use repobs_fixtures::Repo;
use serde_json::json;

use crate::git::touch;
use crate::support::Product;

/// Returns a shell command that shows whether it was ever run, by leaving a file behind. It passes
/// its input on unchanged.
fn tripwire(product: &Product) -> String {
    format!("sh -c 'echo ran >>\"$0\"; cat' '{}'", product.file("ran").replace('\\', "/"))
}

fn arm(product: &Product, repo: &Repo) {
    repo.write(".gitattributes", "* filter=trip diff=trip merge=trip\n")
        .commit("same.txt", "same\n");
    let keys = [
        "filter.trip.clean",
        "filter.trip.smudge",
        "diff.trip.textconv",
        "diff.trip.command",
        "merge.trip.driver",
        "core.fsmonitor",
        "core.sshCommand",
    ];
    let lines = keys.map(|key| {
        let (section, name) = key.rsplit_once('.').unwrap();
        format!("[{section}]\n{name} = {:?}\n", tripwire(product))
    });
    repobs_fixtures::append(
        &repo.path.join(repo.git(&["rev-parse", "--git-path", "config"])),
        lines.concat().replace(".trip]", " \"trip\"]"),
    );
    touch(&repo.path.join("same.txt"));
}

#[test]
fn no_filter_driver_or_monitor_runs_even_in_a_submodule() {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    topic.edit_line(3, "topic");
    repo.edit_line(3, "main").git(&[
        "submodule",
        "add",
        product.repo("library").path.to_str().unwrap(),
        "sub",
    ]);
    let sub = Repo { path: repo.path.join("sub") };
    arm(&product, &repo);
    arm(&product, &sub);

    let state = product.status();
    assert!(!product.scratch("ran").exists());
    assert_eq!(state.branch("topic")["merge"]["state"], "conflicts");
    assert!(state.worktree(&repo.path)["status"]["unverified"].as_u64() >= Some(1));
    repo.try_git(&["status"]);
    assert!(product.scratch("ran").exists(), "the tripwire does not work");
}

#[test]
fn inherited_git_variables_are_ignored_and_git_need_not_be_installed() {
    let (mut product, repo) = Product::with_repo();
    repo.commit(".gitattributes", "* filter=trip\n").write("b.txt", "edited\n");
    touch(&repo.path.join("a.txt"));
    let other = product.repo("other").path;
    product.env = vec![
        ("PATH", product.home().into()),
        ("GIT_DIR", other.join(".git").into()),
        ("GIT_WORK_TREE", other.clone().into()),
        ("GIT_INDEX_FILE", other.join(".git/index").into()),
        ("GIT_OBJECT_DIRECTORY", other.join(".git/objects").into()),
        ("GIT_CONFIG_COUNT", "1".into()),
        ("GIT_CONFIG_KEY_0", "filter.trip.clean".into()),
        ("GIT_CONFIG_VALUE_0", tripwire(&product).into()),
    ];
    let state = product.status();
    assert_eq!(
        state.worktree(&repo.path)["status"],
        json!({"staged": 0, "unstaged": 1, "untracked": 0, "conflicted": 0, "unverified": 0})
    );
    assert_eq!(state.worktree(&repo.path)["head"], repo.head());
}

#[test]
fn a_touched_lfs_file_is_judged_by_its_pointer() {
    let (product, repo) = Product::with_repo();
    let sum_of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let to_pointer = format!(
        "printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:{sum_of_abc}\\nsize 3\\n'"
    );
    repo.git(&["config", "filter.lfs.clean", &to_pointer]);
    repo.write(".gitattributes", "*.bin filter=lfs -text\n")
        .write("same.bin", "abc")
        .commit("edited.bin", "abc");
    repo.git(&["config", "filter.lfs.clean", &tripwire(&product)]);
    repo.write("edited.bin", "xyz");
    ["same.bin", "edited.bin"].iter().for_each(|name| touch(&repo.path.join(name)));
    let status = product.status().worktree(&repo.path)["status"].clone();
    assert_eq!((&status["unstaged"], &status["unverified"]), (&json!(1), &json!(0)));
    assert!(!product.scratch("ran").exists());
}

#[cfg(unix)]
#[test]
fn only_the_named_files_are_opened_and_links_are_not_followed() {
    let product = Product::new();
    let log = repobs_fixtures::claude::ClaudeLog::new(&product, product.home());
    log.turn().live("idle");
    // Opening a pipe that nobody writes to would block for ever.
    for name in [
        ".claude/sessions/1.abc.key",
        ".claude/.credentials.json",
        ".codex/auth.json",
        ".codex/history.jsonl",
        ".codex/state_5.sqlite",
        ".claude/projects/-project/pipe.jsonl",
    ] {
        std::fs::create_dir_all(product.home().join(name).parent().unwrap()).unwrap();
        assert!(
            std::process::Command::new("mkfifo")
                .arg(product.home().join(name))
                .status()
                .unwrap()
                .success()
        );
    }
    let outside =
        repobs_fixtures::claude::ClaudeLog::in_home(product.path("elsewhere"), product.home());
    std::os::unix::fs::symlink(&outside.turn().path, log.path.with_file_name("linked.jsonl"))
        .unwrap();
    assert_eq!(product.status().list("sessions").len(), 1);
}
