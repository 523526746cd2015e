//! `repobs plan`, case by case.

use repobs_core::{Config, Monitor, RefName, Repository};
use serde_json::{Value, json};

use super::{plan, short, steps, task};
use crate::support::Product;

/// Describes a plan's steps by branch and outcome, as in `one clean, two conflicts`.
fn outline(plan: &Value) -> String {
    let step = |step: &Value| format!("{} {}", short(&step["branch"]), short(&step["outcome"]));
    steps(plan).iter().map(step).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_one_that_blocks_most_goes_last_and_can_be_given_way() {
    let (product, repo) = Product::with_repo();
    task(&repo, "a-hub", &[2, 9]);
    task(&repo, "left", &[2]).write("b.txt", "not committed");
    task(&repo, "right", &[9]);
    task(&repo, "stale", &[16]);
    repo.edit_line(16, "main");
    let whole = plan(&product, &repo, &[]);
    assert_eq!(outline(&whole), "left clean, right clean, a-hub conflicts, stale conflicts");
    let field = |name| Value::from_iter(steps(&whole).iter().map(|step| step[name].clone()));
    let with = json!([[], [], ["refs/heads/left", "refs/heads/right"], ["refs/heads/main"]]);
    assert_eq!(field("with"), with);
    assert_eq!(field("paths"), json!([[], [], ["a.txt"], ["a.txt"]]));
    assert_eq!(field("uncommitted"), json!([true, false, false, false]));
    assert_eq!(field("behind"), json!([1, 1, 1, 1]));
    assert_eq!(whole["clashes"].as_array().unwrap().len(), 2);

    let less = plan(&product, &repo, &["--without", "left", "--without", "right"]);
    assert_eq!(outline(&less), "a-hub clean, stale conflicts");
    assert_eq!(less["left_out"], json!(["refs/heads/left", "refs/heads/right"]));
    let path = repo.path.to_str().unwrap();
    let text = product.run(&["plan", path]);
    assert!(text.starts_with("2 of 4 tasks land cleanly on main\n"), "{text}");
    assert!(text.contains("3. a-hub · conflicts with left, right · 1 behind\n     in a.txt"));
    assert!(product.refusal(&["plan", path, "--without", "nowhere"]).contains("no branch"));
    let other = product.repo("other");
    assert!(product.refusal(&["plan", other.path.to_str().unwrap()]).contains("not in an obs"));
}

#[test]
fn a_reviewed_task_wins_a_tie() {
    let (product, repo) = Product::with_repo();
    let (_, two) = (task(&repo, "one", &[3]), task(&repo, "two", &[3]));
    product.run(&["annotate", two.path.to_str().unwrap(), "--review", "reviewed"]);
    assert_eq!(outline(&plan(&product, &repo, &[])), "two clean, one conflicts");
}

#[test]
fn a_stack_lands_from_the_bottom_and_is_left_out_together() {
    let (product, repo) = Product::with_repo();
    task(&task(&repo, "parent", &[3]), "child", &[3]);
    assert_eq!(outline(&plan(&product, &repo, &[])), "parent clean, child clean");
    assert_eq!(outline(&plan(&product, &repo, &["--without", "parent"])), "");
}

#[test]
fn of_two_that_get_along_in_one_order_only_that_is_taken() {
    let (product, repo) = Product::with_repo();
    task(&repo, "older", &[3, 15]);
    task(repo.edit_line(9, "main").edit_line(3, "older"), "newer", &[3]);
    assert_eq!(outline(&plan(&product, &repo, &[])), "older clean, newer clean");
}

#[test]
fn a_moved_folder_collides_with_a_file_added_to_it() {
    let (product, repo) = Product::with_repo();
    repo.worktree("adds").commit("src/new.txt", "new\n");
    repo.worktree("moves").rename("src", "lib");
    let plan = plan(&product, &repo, &[]);
    assert_eq!(outline(&plan), "adds clean, moves conflicts");
    assert_eq!(plan["clashes"], json!([["refs/heads/adds", "refs/heads/moves"]]));
}

#[test]
fn it_begins_at_the_upstream_only_if_that_is_simply_ahead() {
    let product = Product::new();
    let origin = product.repo("origin");
    let repo = origin.clone_to("repo", &[]);
    product.add(&repo.path);
    task(&repo, "topic", &[3]);
    origin.edit_line(3, "theirs");
    repo.git(&["fetch"]);
    let ahead = plan(&product, &repo, &[]);
    assert_eq!(steps(&ahead)[0]["with"], json!(["refs/remotes/origin/main"]));
    assert_eq!(steps(&ahead)[0]["behind"], 1);
    let diverged = plan(&product, repo.edit_line(9, "ours"), &[]);
    assert_eq!((short(&diverged["base"]), &*outline(&diverged)), ("main", "topic clean"));
}

#[test]
fn attributes_are_the_bases_and_a_driver_makes_a_step_unknown() {
    let (product, repo) = Product::with_repo();
    repo.commit("src/.gitattributes", "c.txt merge=union\n");
    repo.commit(".gitattributes", "a.txt merge=own\n");
    for (name, line) in [("one", 3), ("two", 15)] {
        task(&repo, name, &[line]).commit("src/c.txt", name);
    }
    repo.detach_at("main~2");
    assert_eq!(outline(&plan(&product, &repo, &[])), "one clean, two clean");
    repo.git(&["config", "merge.own.driver", "git init ran"]);
    let plan = plan(&product, &repo, &[]);
    assert_eq!(outline(&plan), "one clean, two unknown");
    assert_eq!(steps(&plan)[1]["doubt"], "Only the merge driver \"own\" can merge a.txt");
}

#[test]
fn what_git_would_refuse_is_unknown_and_no_base_is_no_plan() {
    let (product, repo) = Product::with_repo();
    repo.git(&["branch", "foreign", &repo.git(&["commit-tree", "-m", "Foreign", "HEAD:src"])]);
    assert_eq!(outline(&plan(&product, &repo, &[])), "foreign unknown");
    repo.git(&["branch", "-m", "main", "nameless"]);
    assert!(product.refusal(&["plan", repo.path.to_str().unwrap()]).contains("no base"));
}

#[test]
fn a_partial_clone_says_what_it_lacks() {
    let product = Product::new();
    let origin = product.repo("origin");
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    task(&origin, "topic", &[3]);
    let repo = origin.edit_line(9, "main").clone_to("repo", &["--bare", "--filter=blob:none"]);
    product.add(&repo.path);
    let plan = plan(&product, &repo, &[]);
    assert_eq!(steps(&plan)[0]["doubt"], "The partial clone lacks the files to merge it");
}

#[test]
fn among_too_many_branches_a_worktree_comes_first_and_the_oldest_are_named() {
    let (product, repo) = Product::with_repo();
    let stale = (0..105).map(|number| {
        let file = if number < 103 { format!("f{number}") } else { "shared".into() };
        format!(
            "commit refs/heads/old{number}\ncommitter a <a@example.invalid> {} +0000\ndata 0\n\
             from refs/heads/main^0\nM 644 inline {file}\ndata 3\nold\n",
            1_600_000_000 + number
        )
    });
    repo.fast_import(&stale.collect::<String>());
    repo.worktree("topic").commit("shared", "new");
    let plan = plan(&product, &repo, &[]);
    assert!(outline(&plan).starts_with("topic clean, "));
    assert!(outline(&plan).ends_with(" clean, old103 conflicts, old104 conflicts"));
    let left_out: Vec<_> = plan["left_out"].as_array().unwrap().iter().map(short).collect();
    assert_eq!(left_out, ["old5", "old4", "old3", "old2", "old1", "old0"]);
}

#[test]
fn a_running_monitor_knows_who_lands_cleanly() {
    repobs_fixtures::hide_home();
    let (product, repo) = Product::with_repo();
    let (one, _) = (task(&repo, "one", &[3]), task(&repo, "two", &[3]));
    let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
    let monitor = Monitor::start(config, || {}).unwrap();
    let lands = |repo: &Repository| -> Vec<_> {
        let names = repo.branches().iter().map(|branch| &branch.name);
        names.map(|name: &RefName| repo.lands_cleanly(&repo.task_of(name))).collect()
    };
    let wait_for = |right: [Option<bool>; 3]| loop {
        let update = monitor.updates().recv_timeout(std::time::Duration::from_secs(60)).unwrap();
        if update.snapshot.repositories.first().is_some_and(|repo| lands(repo) == right) {
            return;
        }
    };
    wait_for([None, Some(true), Some(false)]);
    one.edit_line(3, "two");
    wait_for([None, Some(true), Some(true)]);
}
