//! What must hold for every agent, on synthetic logs.

use repobs_core::{Config, Depth, Provider, Query, Scan};
use repobs_fixtures::any_agent::{AGENTS, AgentLog, Step::*};
use repobs_fixtures::{PRIVATE, Repo};
use serde_json::{Value, json};
use strum::VariantArray;

use crate::evidence::{FAILED, PASSED, TEST};
use crate::support::{Product, Watch};

/// Runs a test once for each agent, with a session in a task of its own.
#[expect(clippy::print_stderr, reason = "a failure must say which agent it is about")]
fn for_each_agent(test: impl Fn(&Product, &Repo, &dyn AgentLog)) {
    for (name, new_log) in AGENTS {
        eprintln!("With {name}:");
        let (product, repo) = Product::with_repo();
        let task = repo.aged_worktree("task", &[], 60);
        test(&product, &task, &*new_log(&product, &task.path));
    }
}

/// Runs a subcommand, and proves that it changed nothing and printed and stored no private text.
fn ask(product: &Product, arguments: &[&str]) -> Value {
    serde_json::from_str(&product.read_only(|| product.run(&[arguments, &["--json"]].concat())))
        .unwrap()
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[test]
fn every_agent_in_the_table_is_tested() {
    for agent in Provider::VARIANTS {
        assert!(AGENTS.iter().any(|(name, _)| name.starts_with(agent.id())), "{agent}");
    }
}

#[test]
fn a_session_has_its_worktree_title_model_and_tokens_also_from_the_cache() {
    for_each_agent(|product, task, log| {
        log.steps(&[Prompt, Answer]);
        let id = log.session_id();
        let first = product.read_only(|| product.status());
        let session = first.session(&id);
        assert_eq!(
            (first.place(&id), &session["model"]),
            (Some(task.path.clone()), &json!("demo-model"))
        );
        assert!(session["title"].as_str().unwrap().contains(" session "), "{session}");
        assert!(
            session["state"]["source"].is_string() && first.output_tokens(&id) > 0,
            "{session}"
        );
        assert_eq!(product.status().session(&id), session);

        log.steps(&[Prompt, Answer, Title("It's \"done\": at last")]);
        let second = product.read_only(|| product.status());
        assert_eq!(second.session(&id)["title"], "It's \"done\": at last");
        assert_eq!(second.output_tokens(&id), 2 * first.output_tokens(&id));
    });
}

#[test]
fn a_story_has_each_turn_with_its_outcome_and_files() {
    for_each_agent(|product, _, log| {
        log.steps(&[
            Prompt,
            Edit("a.txt", "changed"),
            Answer,
            Prompt,
            Interruption,
            Prompt,
            Failure,
        ]);
        let story = ask(product, &["story", &log.session_id()]);
        assert_eq!(column(&story["turns"], "outcome"), json!(["finished", "interrupted", "error"]));
        assert_eq!(story["files"], json!(["a.txt"]));
        assert!(product.status().attention(&log.session_id()).contains(&"session_error"));
    });
}

#[test]
fn lines_have_their_turns_and_checks_their_outcomes() {
    for_each_agent(|product, task, log| {
        log.steps(&[
            Prompt,
            Edit("a.txt", "from_the_first_turn()"),
            Command(TEST, 0, FAILED),
            Answer,
        ]);
        log.steps(&[
            Prompt,
            Edit("b.txt", "from_the_second_turn()"),
            Command("cargo clippy", 1, ""),
        ]);
        log.steps(&[Command(TEST, 0, PASSED), Answer]);
        let path = task.path.to_str().unwrap();
        let files = &ask(product, &["changes", path])["files"];
        let authors = [0, 1].map(|file| {
            [column(&files[file]["authors"], "session_id"), column(&files[file]["authors"], "turn")]
        });
        let own = json!([log.session_id()]);
        assert_eq!(authors, [[own.clone(), json!([1])], [own, json!([2])]]);
        let runs = &ask(product, &["checks", path])["runs"];
        assert_eq!(column(runs, "outcome"), json!(["failed", "failed", "passed"]));
    });
}

#[test]
#[expect(clippy::disallowed_methods, reason = "it checks the one way by which text may leave")]
fn private_text_leaves_only_as_an_excerpt() {
    for_each_agent(|product, _, log| {
        log.steps(&[Prompt, Command("ls", 0, ""), Answer, Prompt, PendingCommand]);
        for arguments in [&["status"][..], &["doctor"], &["log"], &["story", &log.session_id()]] {
            assert!(!product.read_only(|| product.run(arguments)).contains(PRIVATE));
        }
        product.run(&["settings", "--excerpts", "on"]);
        let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
        let mut scan = Scan::take(&config, Depth::Places).unwrap();
        let excerpts = scan.ask(Query::excerpts(log.session_id().parse().unwrap(), None)).unwrap();
        assert!(excerpts.first_prompt.as_ref().is_some_and(|it| it.reveal().starts_with(PRIVATE)));
    });
}

#[test]
fn a_session_is_followed_as_it_grows_and_goes_when_its_agent_is_turned_off() {
    for_each_agent(|product, _, log| {
        let (id, mut watch) = (log.session_id(), Watch::start(product, &[]));
        for _ in 0..2 {
            let before = watch.state.output_tokens(&id);
            log.steps(&[Prompt, Answer]);
            watch.until(|state| {
                state.output_tokens(&id) > before && state.attention(&id) == ["turn_finished"]
            });
        }
        product.run(&["settings", &format!("--{}", id.split(':').next().unwrap()), "off"]);
        assert!(product.status().list("sessions").is_empty());
    });
}

#[test]
fn a_turn_that_nothing_works_on_is_never_surely_running() {
    for_each_agent(|product, _, log| {
        log.steps(&[Prompt, PendingCommand]);
        let state = product.status().state(&log.session_id());
        assert!(
            ["ended direct", "ended inferred", "running inferred"].contains(&&*state),
            "{state}"
        );
    });
}

#[test]
fn an_agent_that_is_not_installed_raises_nothing_and_gains_no_folder() {
    let (product, _) = Product::with_repo();
    let state = product.read_only(|| product.status());
    assert!(state.list("sessions").is_empty() && state.list("attention").is_empty());
    assert_eq!(product.run(&["doctor"]).matches("no sessions").count(), Provider::VARIANTS.len());
}
