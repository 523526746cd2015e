//! Each situation is read by repobs and by the real git, and the two must agree.

use std::path::{Path, PathBuf};

use repobs_fixtures::Repo;
use serde_json::{Value, json};

use crate::support::{Product, State};

fn git_branches(repo: &Repo) -> Vec<Value> {
    let format =
        "--format=%(refname)|%(objectname)|%(symref)|%(upstream)|%(upstream:track,nobracket)|";
    let listing = repo.git(&["for-each-ref", format, "refs/heads", "refs/remotes"]);
    let rows = listing
        .lines()
        .map(|line| line.split('|').collect::<Vec<_>>())
        .filter(|fields| fields[2].is_empty());
    rows.map(|fields| {
        let (upstream, is_gone) = (Some(fields[3]).filter(|name| !name.is_empty()), fields[4] == "gone");
        let count = |word| {
            let found = fields[4].split(", ").find_map(|part| part.strip_prefix(word)?.parse::<u64>().ok());
            upstream.filter(|_| !is_gone).map(|_| found.unwrap_or(0))
        };
        json!({"full_ref": fields[0], "tip": fields[1], "upstream": upstream, "upstream_gone": is_gone, "ahead": count("ahead "), "behind": count("behind ")})
    })
    .collect()
}

fn git_status(path: &Path) -> Value {
    let listing = Repo { path: path.to_owned() }.git(&[
        "status",
        "--porcelain=v2",
        "--untracked-files=normal",
    ]);
    let count = |is_counted: fn(&[u8]) -> bool| {
        listing.lines().filter(|line| is_counted(line.as_bytes())).count()
    };
    json!({
        "staged": count(|line| b"12".contains(&line[0]) && line[2] != b'.'),
        "unstaged": count(|line| b"12".contains(&line[0]) && line[3] != b'.'),
        "untracked": count(|line| line[0] == b'?'),
        "conflicted": count(|line| line[0] == b'u'),
        "unverified": 0,
    })
}

fn git_worktrees(repo: &Repo) -> Vec<(PathBuf, Value)> {
    let listing = repo.git(&["worktree", "list", "--porcelain"]);
    let entries = listing.split("\n\n").filter(|entry| !entry.lines().any(|line| line == "bare"));
    entries
        .map(|entry| {
            let field = |name| entry.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
            let path = PathBuf::from(field("worktree").unwrap());
            let is_missing = !path.join(".git").exists();
            let facts = json!({
                "branch": field("branch"), "head": field("HEAD").filter(|head| !head.trim_matches('0').is_empty()),
                "detached": field("detached").is_some(), "locked": field("locked").is_some(),
                "missing": is_missing, "status": (!is_missing).then(|| git_status(&path)),
            });
            (path, facts)
        })
        .collect()
}

#[track_caller]
pub fn agrees_with_git(product: &Product, repo: &Repo) -> State {
    product.add(&repo.path);
    let state = product.status();
    let only = |ours: &Value, theirs: &Value| -> Value {
        theirs.as_object().unwrap().keys().map(|key| (key.clone(), ours[key].clone())).collect()
    };
    let (branches, worktrees) = (git_branches(repo), git_worktrees(repo));
    assert_eq!(
        (state.all("branches").count(), state.all("worktrees").count()),
        (branches.len(), worktrees.len())
    );
    state
        .all("branches")
        .zip(&branches)
        .for_each(|(ours, theirs)| assert_eq!(only(ours, theirs), *theirs));
    worktrees.iter().for_each(|(path, theirs)| {
        assert_eq!(only(state.worktree(path), theirs), *theirs, "{path:?}")
    });
    state
}

pub fn dirty(repo: &Repo) -> &Repo {
    repo.write("a.txt", "staged\n").git(&["add", "a.txt"]);
    repo.write("b.txt", "unstaged\n")
        .write("new/deep/one.txt", "1")
        .write("new/two.txt", "2")
        .write("src/loose.txt", "3")
}

/// Makes a repository and a worktree `side`, in which the branches `main` and `side` have edited
/// the same line.
fn diverged(product: &Product) -> (Repo, Repo) {
    let repo = product.repo("repo");
    let side = repo.worktree("side");
    side.edit_line(3, "side").commit("later.txt", "later\n");
    repo.edit_line(3, "main");
    (repo, side)
}

pub fn touch(path: &Path) {
    let earlier = std::time::SystemTime::now() - std::time::Duration::from_secs(1_000);
    std::fs::File::options().write(true).open(path).unwrap().set_modified(earlier).unwrap();
}

#[test]
fn local_tracking_remote_only_and_gone_branches() {
    let product = Product::new();
    let origin = product.repo("origin");
    ["done", "theirs"].iter().for_each(|name| _ = origin.git(&["branch", name]));
    let repo = origin.clone_to("repo", &[]);
    repo.git(&["branch", "--track", "done", "origin/done"]);
    repo.git(&["branch", "scratch/größe"]);
    repo.git(&["branch", "--track", "stacked", "main"]);
    repo.commit("mine.txt", "1").commit("mine.txt", "2");
    origin.commit("theirs.txt", "1").git(&["branch", "-D", "done"]);
    repo.git(&["fetch", "--prune"]);
    repo.git(&["pack-refs", "--all"]);
    let state = agrees_with_git(&product, &repo);
    assert_eq!(
        (&state.branch("main")["ahead"], &state.branch("main")["behind"]),
        (&json!(2), &json!(1))
    );
    assert!(state.repo()["fetched_at"].is_string());
}

#[test]
fn ahead_and_behind_on_a_tangled_history_with_wrong_clocks() {
    let (product, mut rng) = (Product::new(), fastrand::Rng::with_seed(5));
    let repo = product.repo("repo");
    let (mut stream, mut config) = (String::new(), String::new());
    for mark in 1..=1_500 {
        let time = 1_600_000_000 + mark * 60 + rng.i64(-9_000..9_000);
        stream += &format!(
            "commit refs/heads/b{}\nmark :{mark}\ncommitter a <a@example.invalid> {time} +0000\ndata 0\n",
            rng.u32(..80)
        );
        for word in ["from", "merge"].iter().take(if mark == 1 { 0 } else { rng.usize(1..=2) }) {
            stream += &format!("{word} :{}\n", rng.i64((mark - 40).max(1)..mark));
        }
    }
    repo.fast_import(&stream);
    (0..80).for_each(|branch| {
        config +=
            &format!("[branch \"b{branch}\"]\nremote = .\nmerge = refs/heads/b{}\n", rng.u32(..80))
    });
    repobs_fixtures::append(&repo.path.join(".git/config"), config);
    agrees_with_git(&product, &repo);
}

#[test]
fn linked_detached_locked_deleted_and_forced_worktrees() {
    let product = Product::new();
    let repo = product.repo("my répo 日本");
    dirty(&repo.worktree_with("wörk tree", &["-b", "one"]));
    repo.worktree_with("detached", &["--detach"]);
    repo.worktree_with("held", &["--lock"]);
    repo.worktree_with("twin", &["--force", "main"]).commit("more.txt", "more\n");
    std::fs::remove_dir_all(repo.worktree("gone").path).unwrap();
    std::fs::rename(repo.worktree("before").path, product.path("after")).unwrap();
    (0..30).for_each(|number| _ = repo.git(&["branch", &format!("idle/{number}")]));
    agrees_with_git(&product, &repo);
}

#[test]
fn renames_deletions_and_ignored_files_in_a_large_worktree() {
    let product = Product::new();
    let repo = product.repo("repo");
    (0..5_200).for_each(|number| {
        _ = repo.write(&format!("d{}/f{number}", number % 40), &number.to_string())
    });
    repo.commit(".gitignore", "*.log\n")
        .write("only/x.log", "x")
        .write("d1/f1", "edit")
        .write("two words é", "x");
    repo.git(&["mv", "a.txt", "moved.txt"]);
    repo.git(&["rm", "--cached", "-r", "src"]);
    std::fs::remove_file(repo.path.join("b.txt")).unwrap();
    agrees_with_git(&product, &repo);
}

#[test]
fn every_operation_in_progress() {
    let operations: [(&[&str], _); 6] = [
        (&["merge", "main"], "merge"),
        (&["rebase", "main"], "rebase"),
        (&["rebase", "--apply", "main"], "rebase"),
        (&["cherry-pick", "main"], "cherry_pick"),
        (&["revert", "main"], "revert"),
        (&["bisect", "start", "HEAD", "HEAD~2"], "bisect"),
    ];
    for (command, name) in operations {
        let product = Product::new();
        let (repo, side) = diverged(&product);
        side.try_git(command);
        let state = agrees_with_git(&product, &repo);
        let worktree = state.worktree(&side.path);
        assert_eq!(worktree["operation"], name);
        assert!(
            [&worktree["branch"], &worktree["returns_to"]].contains(&&json!("refs/heads/side")),
            "{worktree}"
        );
        assert!(state.worktree_attention(&side.path).contains(&"operation"));
    }
}

#[test]
fn bare_unborn_shallow_partial_sparse_and_sha256() {
    let layouts: [fn(&Repo) -> Repo; 6] = [
        |origin| {
            let bare = origin.clone_to("repo.git", &["--bare"]);
            dirty(&bare.worktree("one"));
            bare
        },
        |origin| {
            Repo::unborn(origin.path.with_file_name("repo"), &[]).write("new.txt", "new").clone()
        },
        |origin| dirty(origin.clone_to("repo", &["--depth=1"]).commit("mine.txt", "1")).clone(),
        |origin| {
            origin.git(&["config", "uploadpack.allowFilter", "true"]);
            dirty(&origin.clone_to("repo", &["--filter=blob:none"])).clone()
        },
        |origin| {
            origin.commit("docs/d.txt", "d").git(&[
                "sparse-checkout",
                "set",
                "--sparse-index",
                "src",
            ]);
            dirty(origin).clone()
        },
        |origin| {
            dirty(
                &Repo::init(origin.path.with_file_name("repo"), &["--object-format=sha256"])
                    .worktree("linked"),
            )
            .clone()
        },
    ];
    for layout in layouts {
        let product = Product::new();
        agrees_with_git(&product, &layout(product.repo("origin").commit("more.txt", "more\n")));
    }
}

#[test]
fn converted_line_endings_are_no_change_and_a_dirty_submodule_is_one() {
    let product = Product::new();
    let repo = product.repo("repo");
    repo.git(&["submodule", "add", product.repo("library").path.to_str().unwrap(), "sub"]);
    repo.write(".gitattributes", "*.bat text eol=crlf\n")
        .commit("run.bat", "one\r\n")
        .write("sub/new.txt", "new");
    repobs_fixtures::append(
        &repo.path.join(".git/config"),
        "[core]\nautocrlf = true\nsafecrlf = true\n",
    );
    ["run.bat", "a.txt"].iter().for_each(|name| touch(&repo.path.join(name)));
    assert_eq!(agrees_with_git(&product, &repo).worktree(&repo.path)["status"]["unstaged"], 1);
}

#[test]
fn its_own_nested_worktrees_are_not_untracked_files() {
    let (product, repo) = Product::with_repo();
    let nested = repo.worktree(".claude/worktrees/one");
    dirty(&nested);
    let state = product.status();
    assert_eq!(state.worktree(&repo.path)["status"]["untracked"], 0);
    assert_eq!(state.worktree(&nested.path)["status"], git_status(&nested.path));
}

#[test]
fn damage_is_an_error_on_that_row_alone() {
    let (product, repo) = Product::with_repo();
    let [sound, cut, headless] = ["sound", "cut", "headless"].map(|name| repo.worktree(name));
    repo.write(".git/worktrees/cut/index", "DIRC")
        .write(".git/refs/heads/headless", &"\0".repeat(41));
    let state = product.status();
    assert_eq!(state.repo()["error"], Value::Null);
    assert_eq!(state.repo()["damaged_branches"][0]["full_ref"], "refs/heads/headless");
    assert_eq!(state.worktree(&sound.path)["status"], git_status(&sound.path));
    for worktree in [cut, headless].map(|damaged| state.worktree(&damaged.path)) {
        assert!(worktree["status"].is_null() && worktree["error"].is_string(), "{worktree}");
        assert_eq!(worktree["removal"]["verdict"], "keep");
    }
}

#[test]
fn one_clone_is_one_repository_and_two_clones_are_two() {
    let (product, repo) = Product::with_repo();
    let ways = [
        repo.path.join("src"),
        repo.path.join(".git"),
        repo.worktree("linked").path,
        crate::places::link_to(&product, &repo.path),
    ];
    ways.iter().for_each(|path| product.add(path));
    if cfg!(windows) {
        product.add(Path::new(&repo.path.to_str().unwrap().to_uppercase()));
    }
    assert_eq!(product.status().list("repositories").len(), 1);
    product.add(&repo.clone_to("second", &[]).path);
    product.add(&product.repo("unrelated").path);
    assert_eq!(product.status().list("repositories").len(), 3);
}

#[test]
fn a_dot_git_that_is_no_repository_is_passed_over() {
    let (product, repo) = Product::with_repo();
    std::fs::create_dir(repo.path.join("src/.git")).unwrap();
    product.add(&repo.path.join("src"));
    assert_eq!(agrees_with_git(&product, &repo).list("repositories").len(), 1);
    let plain = product.path("plain");
    std::fs::create_dir_all(plain.join(".git")).unwrap();
    assert!(product.refusal(&["add", plain.to_str().unwrap()]).contains("Neither this folder"));
}

#[test]
fn the_work_tree_is_where_the_configuration_says() {
    let product = Product::new();
    let repo = product.repo("repo");
    let elsewhere = product.path("elsewhere");
    repobs_fixtures::write(&elsewhere.join("new.txt"), "new");
    repo.git(&["config", "core.worktree", elsewhere.to_str().unwrap()]);
    product.add(&repo.path);
    let state = product.status();
    assert_eq!(state.worktree(&elsewhere)["missing"], false);
    assert_eq!(state.worktree(&elsewhere)["status"], git_status(&repo.path));
}

#[test]
fn a_moved_repository_is_missing_until_located_and_keeps_its_identity() {
    let (product, repo) = Product::with_repo();
    let log = repobs_fixtures::claude::ClaudeLog::new(&product, repo.path.join("src"));
    log.turn();
    let (id, moved) = (product.status().repo()["id"].clone(), product.path("moved"));
    std::fs::rename(&repo.path, &moved).unwrap();
    assert_eq!(product.status().repo()["missing"], true);
    product.run(&["locate", repo.path.to_str().unwrap(), moved.to_str().unwrap()]);
    let state = product.status();
    assert_eq!((&state.repo()["id"], &state.repo()["error"]), (&id, &Value::Null));
    assert_eq!(state.place(&log.id()), Some(moved));
}
