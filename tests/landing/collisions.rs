//! Whether two worktrees would conflict, uncommitted work included, and where.

use fastrand::Rng;
use repobs_core::{Config, Depth, LineKind, Query, Scan, TaskId};
use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;
use serde_json::{Value, json};

use super::random::change;
use super::task;
use crate::support::{Product, State, Watch, seeds};

fn conflicts<'a>(state: &'a State, one: &Repo, other: &Repo) -> Option<&'a Value> {
    let ids = [one, other].map(|worktree| &state.worktree(&worktree.path)["id"]);
    let is_theirs = |overlap: &&Value| {
        overlap["worktrees"].as_array().unwrap().iter().all(|id| ids.contains(&id))
    };
    Some(&state.list("overlaps").iter().find(is_theirs)?["conflicts"])
}

/// Returns the twenty numbered lines that `a.txt` starts with, with the given lines replaced.
fn text_with(replaced: &[(usize, &str)]) -> String {
    let line = |number| match replaced.iter().find(|(own, _)| *own == number) {
        Some((_, new)) => format!("{new}\n"),
        None => format!("line {number}\n"),
    };
    (0..20).map(line).collect()
}

#[test]
fn only_a_conflict_or_doubt_needs_attention() {
    let (product, repo) = Product::with_repo();
    let [one, far, near] = [("one", &[3][..]), ("far", &[15]), ("near", &[])]
        .map(|(name, lines)| task(&repo, name, lines));
    near.write("a.txt", &text_with(&[(3, "near")]));
    for worktree in [&one, &far] {
        ClaudeLog::new(&product, &worktree.path).live("idle");
    }
    let state = product.status();
    assert_eq!(conflicts(&state, &one, &near), Some(&json!(["a.txt"])));
    assert_eq!(conflicts(&state, &one, &far), Some(&json!([])));
    assert_eq!(state.list("attention").len(), 1);
    assert_eq!(state.list("attention")[0]["reason"], "Conflicts with near in a.txt");
    assert!(product.run(&["status"]).contains("Overlaps far, with no conflict: a.txt"));

    repo.git(&["config", "merge.own.driver", "git init ran"]);
    repo.git(&["config", "merge.default", "own"]);
    let state = product.status();
    assert_eq!(conflicts(&state, &one, &far), Some(&Value::Null));
    assert_eq!(state.worktree_attention(&far.path), ["overlap"]);
}

#[test]
fn files_count_as_git_would_store_them() {
    let (product, repo) = Product::with_repo();
    repo.git(&["config", "core.autocrlf", "true"]);
    repo.git(&["config", "filter.secret.clean", "git init ran"]);
    let [one, crlf, moves, hides] =
        ["one", "crlf", "moves", "hides"].map(|name| repo.worktree(name));
    one.edit_line(3, "one");
    crlf.write("a.txt", &text_with(&[(15, "crlf")]).replace('\n', "\r\n"));
    std::fs::rename(moves.path.join("a.txt"), moves.path.join("moved.txt")).unwrap();
    hides.write(".gitattributes", "a.txt filter=secret\n").write("a.txt", "other");
    let state = product.status();
    let found = [&crlf, &moves, &hides].map(|other| conflicts(&state, &one, other).unwrap());
    assert_eq!(found, [&json!([]), &json!([]), &Value::Null]);
    moves.write("moved.txt", &text_with(&[(3, "moves")]));
    assert_eq!(conflicts(&product.status(), &one, &moves), Some(&json!(["a.txt"])));
}

#[test]
fn a_further_edit_of_a_modified_file_is_tried_again() {
    let (product, repo) = Product::with_repo();
    let (one, two) = (task(&repo, "one", &[3]), repo.worktree("two"));
    two.write("a.txt", &text_with(&[(15, "two")]));
    let mut watch = Watch::start(&product, &[]);
    for (line, right) in [(3, json!(["a.txt"])), (9, json!([]))] {
        two.write("a.txt", &text_with(&[(line, "two")]));
        watch.until(|state| conflicts(state, &one, &two) == Some(&right));
    }
}

#[test]
fn a_collision_shows_the_colliding_lines_and_no_others() {
    repobs_fixtures::hide_home();
    let (product, repo) = Product::with_repo();
    task(&repo, "one", &[3, 10]).delete("b.txt");
    repo.worktree("two")
        .write("a.txt", &text_with(&[(10, "two"), (18, "two")]))
        .write("b.txt", "2");
    let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
    let mut scan = Scan::take(&config, Depth::Everything).unwrap();
    let [one, two] = scan.snapshot().repositories[0].overlaps[0].worktrees.clone();
    let query = Query::conflicts(TaskId::Worktree(one), TaskId::Worktree(two));
    let collisions = product.read_only(|| scan.ask(query)).unwrap();
    let diff = collisions[0].diff.as_ref().unwrap();
    let lines = diff.hunks.iter().flat_map(|hunk| &hunk.lines).filter_map(|line| match line.kind {
        LineKind::Deleted => Some(format!("-{}", diff.old.line(line.old? as usize))),
        LineKind::Added => Some(format!("+{}", diff.new.line(line.new? as usize))),
        _ => None,
    });
    assert_eq!(lines.collect::<Vec<_>>(), ["-one", "+two"]);
    assert_eq!(collisions[1].reason.as_deref(), Some("Deleted in one, changed in two"));
}

#[test]
fn random_worktrees_conflict_as_they_do_once_committed() {
    let (mut clean, mut conflicting) = (0, 0);
    for seed in seeds(3) {
        let ((product, main), mut rng) = (Product::with_repo(), Rng::with_seed(seed));
        let tasks = [0, 1, 2, 3, 4].map(|number| {
            let own = main.worktree(&format!("t{number}"));
            for part in 0..3 {
                change(&own, &format!("word {number}{part}"), &mut rng);
                match rng.u32(..3) {
                    0 => _ = own.commit_all("Change", 0),
                    1 => _ = own.git(&["add", "-A"]),
                    _ => {}
                }
            }
            own
        });
        let state = product.status();
        let heads = tasks.each_ref().map(|own| own.commit_all("The rest", 0).head());
        for (second, first) in (0..5).flat_map(|second| (0..second).map(move |n| (second, n))) {
            let Some(found) = conflicts(&state, &tasks[first], &tasks[second]) else { continue };
            let merge = ["merge-tree", "--write-tree", &heads[first], &heads[second]];
            let printed = String::from_utf8(main.command(&merge).output().unwrap().stdout).unwrap();
            let found: Vec<_> = found.as_array().unwrap().iter().flat_map(Value::as_str).collect();
            // An overlap covers only paths that both sides change, so only a conflict of content
            // has to be found.
            let is_own = |line: &str| line.starts_with("CONFLICT (content)");
            let place = format!("seed {seed}, t{first} and t{second}: {found:?}\n{printed}");
            assert!(found.is_empty() || printed.contains("CONFLICT"), "{place}");
            assert!(!found.is_empty() || !printed.lines().any(is_own), "{place}");
            *if found.is_empty() { &mut clean } else { &mut conflicting } += 1;
        }
    }
    assert!(clean > 2 && conflicting > 2, "too tame: {clean} clean, {conflicting} conflicting");
}
