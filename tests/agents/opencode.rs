//! What is particular to OpenCode.

use repobs_fixtures::any_agent::{AgentLog, OUTPUT, Step::*};
use repobs_fixtures::opencode::OpenCodeLog;
use repobs_fixtures::{PRIVATE, tool_output, write};

use crate::support::{Product, Watch};

#[test]
fn a_title_that_begins_the_prompt_is_neither_shown_nor_stored() {
    for generation in [1, 2] {
        let (product, repo) = Product::with_repo();
        let log = OpenCodeLog::new(&product, &repo.path, generation);
        for title in [format!("\"{PRIVATE}\""), format!("{PRIVATE}... (fork #2)")] {
            log.step(Title(&title));
            for steps in [&[][..], &[Prompt, Answer]] {
                log.steps(steps);
                let state = product.read_only(|| product.status());
                let title = state.session(&log.session_id())["title"].as_str().unwrap();
                assert!(title.starts_with("OpenCode session "), "{title}");
            }
        }
    }
}

#[test]
fn a_subagent_counts_for_its_parent_and_a_long_session_is_read_in_pages() {
    let (product, repo) = Product::with_repo();
    let log = OpenCodeLog::new(&product, &repo.path, 1);
    log.step(Prompt);
    log.another(0, Some(&log.key)).steps(&[Prompt, Answer]);
    log.steps(&[Command("ls", 0, &tool_output(100_000)); 50]);
    let state = product.read_only(|| product.status());
    assert_eq!(
        (state.list("sessions").len(), state.output_tokens(&log.session_id())),
        (1, 51 * OUTPUT)
    );
}

#[test]
fn reverted_messages_and_deleted_sessions_go() {
    let (product, repo) = Product::with_repo();
    let log = OpenCodeLog::new(&product, &repo.path, 2);
    let old = log.another(10_000, None);
    old.steps(&[Prompt, Answer]);
    log.steps(&[Prompt, Answer, Prompt, Answer]);
    let (id, mut watch) = (log.session_id(), Watch::start(&product, &[]));
    assert_eq!(watch.state.output_tokens(&id), 2 * OUTPUT);
    log.database.execute("DELETE FROM session_message WHERE seq > 3", []).unwrap();
    watch.until(|state| state.output_tokens(&id) == OUTPUT);
    log.database.execute("DELETE FROM session_v2 WHERE id = ?", [&old.key]).unwrap();
    watch.until(|state| state.list("sessions").len() == 1);
}

#[test]
fn a_broken_database_is_named_and_makes_no_worktree_safe() {
    let (product, repo) = Product::with_repo();
    let task = repo.worktree("landed");
    task.commit("new.txt", "new\n");
    repo.git(&["merge", "landed"]);
    assert_eq!(product.status().worktree(&task.path)["removal"]["verdict"], "safe");
    write(&product.agent_home("opencode").join("opencode.db"), [0xff; 9_000]);
    let state = product.read_only(|| product.status());
    assert_eq!(state.attention("opencode"), ["source_error"]);
    assert_ne!(state.worktree(&task.path)["removal"]["verdict"], "safe");
}
