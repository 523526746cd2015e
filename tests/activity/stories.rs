//! A session's turns, as `repobs story` tells them.

use repobs_fixtures::claude::ClaudeLog;
use repobs_fixtures::codex::CodexLog;
use repobs_fixtures::{PRIVATE, minutes_ago, new_id, write};
use serde_json::{Value, json};

use crate::support::Product;

fn story(product: &Product, id: &str) -> Value {
    product.run(&["story", id]);
    serde_json::from_str(&product.run(&["story", id, "--json"])).unwrap()
}

/// Describes each turn of a session by its outcome, tool counts and edited files, as in
/// `finished edit=2 a.rs b.rs`.
fn turns(product: &Product, id: &str) -> Vec<String> {
    let words = |turn: &Value| {
        let tools = turn["tools"].as_object().unwrap().iter();
        let files = turn["files"].as_array().unwrap().iter();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let mut words = vec![text(&turn["outcome"])];
        words.extend(tools.map(|(kind, count)| format!("{kind}={count}")).chain(files.map(text)));
        words.join(" ")
    };
    story(product, id)["turns"].as_array().unwrap().iter().map(words).collect()
}

#[test]
fn each_claude_turn_has_its_outcome_tools_and_really_edited_files() {
    let (product, repo) = Product::with_repo();
    let mut log = ClaudeLog::new(&product, &repo.path).aged(9);
    log.prompt().tool("Read", json!({"file": {"filePath": repo.path.join("read.rs")}}));
    log.edit("src/é b.rs").edit("a.rs").edit("src/../a.rs");
    log.tool_call_with("Edit", json!({"file_path": "failed.rs"})).result_with(true, json!({}));
    log.tool("ExitPlanMode", json!({"filePath": "plan.md"})).finish();
    log.minutes_ago = 7;
    log.prompt()
        .tool("NotebookEdit", json!({"notebook_path": "n.ipynb"}))
        .tool_call("Bash")
        .interrupt();
    log.prompt().api_error("server_error");
    log.user(json!("<command-name>/model</command-name>")).prompt().tool_call("Grep");
    log.prompt().tool_call("WebFetch").live("busy");
    let right = [
        "finished edit=4 other=1 read=1 a.rs src/é b.rs",
        "interrupted edit=1 shell=1 n.ipynb",
        "error",
        "cut_off search=1",
        "open web=1",
    ];
    assert_eq!(turns(&product, &log.id()), right);
    let told = story(&product, &log.id());
    assert_eq!(told["files"], json!(["a.rs", "n.ipynb", "src/é b.rs"]));
    assert!(told["turns"][0]["ended_at"].is_string() && told["turns"][3]["ended_at"].is_null());

    std::fs::remove_file(log.live_path()).unwrap();
    assert_eq!(turns(&product, &log.id())[4], "cut_off web=1");
    assert!(product.refusal(&["story", "claude:absent"]).contains("no session"));
}

#[test]
fn a_subagents_work_belongs_to_the_turn_in_which_it_happens() {
    let (product, repo) = Product::with_repo();
    let mut log = ClaudeLog::new(&product, &repo.path).aged(9);
    log.prompt().tool("Agent", json!({"isAsync": true})).finish();
    let mut helper = log.subagent().aged(8);
    helper.prompt().edit("early.rs");
    log.minutes_ago = 6;
    log.turn();
    helper.minutes_ago = 5;
    helper.edit("late.rs").finish();
    log.minutes_ago = 4;
    let message = json!({"content": format!("<task-notification>{PRIVATE}")});
    log.record(json!({"type": "user", "message": message, "turnOrigin": "task_notification"}));
    log.tool("Bash", json!({})).finish();
    let right = ["finished agent=1 edit=1 early.rs", "finished edit=1 shell=1 late.rs"];
    assert_eq!(turns(&product, &log.id()), right);
}

#[test]
fn a_plan_file_is_named_after_the_prompt_so_its_path_is_never_kept() {
    let (product, repo) = Product::with_repo();
    let log = ClaudeLog::new(&product, &repo.path);
    let call = |file: &str, slug: &str| {
        let input = json!({"file_path": file});
        let block = json!({"type": "tool_use", "id": file, "name": "Write", "input": input});
        let mut record = ClaudeLog::reply_record(block, "tool_use");
        record["slug"] = slug.into();
        log.record(record);
    };
    let (slug, plan) = ("fire-the-intern", "/elsewhere/fire-the-intern-agent-1.md");
    log.prompt().edit("plans/real.md");
    for (file, slug) in [(plan, slug), (r"C:\me\.claude\plans\fire-the-intern.md", "")] {
        call(file, slug);
        let content = json!([{"type": "tool_result", "tool_use_id": file}]);
        let (message, result) = (json!({"content": content}), json!({"filePath": file}));
        log.record(
            json!({"type": "user", "message": message, "toolUseResult": result, "slug": slug}),
        );
    }
    call(plan, slug);
    assert_eq!(turns(&product, &log.id()), ["cut_off edit=4 plans/real.md"]);
    for entry in std::fs::read_dir(product.data_dir().join("cache")).unwrap() {
        let stored = std::fs::read(entry.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&stored).contains(slug));
    }
}

#[test]
fn an_unmarked_fork_is_told_from_its_original_even_if_its_file_is_older() {
    for copy_keeps_prompts_id in [false, true] {
        let (product, repo) = Product::with_repo();
        let [fork, original] = [(); 2].map(|()| ClaudeLog::new(&product, &repo.path));
        fork.raw("");
        std::thread::sleep(std::time::Duration::from_millis(20));
        original.turn();
        for line in std::fs::read_to_string(&original.path).unwrap().lines() {
            let mut record: Value = serde_json::from_str(line).unwrap();
            if !copy_keeps_prompts_id {
                record["session_id"] = json!(original.key);
            }
            if !copy_keeps_prompts_id || record["type"] == "assistant" {
                record["sessionId"] = json!(fork.key);
            }
            fork.record(record);
        }
        fork.prompt().edit("own.rs").finish();
        assert_eq!(turns(&product, &fork.id()), ["finished edit=1 own.rs"]);
        assert_eq!(turns(&product, &original.id()), ["finished"]);
    }
}

#[test]
fn a_fork_has_only_its_own_turns_and_files() {
    let (product, repo) = Product::with_repo();
    let original = ClaudeLog::new(&product, &repo.path);
    original.prompt().edit("first.rs").finish();
    let lines = std::fs::read_to_string(&original.path).unwrap();
    let marks =
        [json!({}), json!({"forkedFrom": {"sessionId": "x"}}), json!({"requestSessionId": "x"})];
    for mark in marks {
        let fork = ClaudeLog::new(&product, &repo.path);
        for line in lines.replace(&original.key, &fork.key).lines() {
            let mut record: Value = serde_json::from_str(line).unwrap();
            if record["type"] == "assistant" {
                record.as_object_mut().unwrap().extend(mark.as_object().unwrap().clone());
            }
            fork.record(record);
        }
        fork.prompt().edit("own.rs").finish();
        assert_eq!(turns(&product, &fork.id()), ["finished edit=1 own.rs"], "{mark}");
    }
    assert_eq!(turns(&product, &original.id()), ["finished edit=1 first.rs"]);

    let parent = CodexLog::new(&product, &repo.path);
    let fork = CodexLog::new(&product, &repo.path).with_header("forked_from_id", json!(parent.key));
    for log in [&parent, &fork] {
        log.old_turn("an id with no time in it").file_change("first.rs", "completed");
    }
    fork.begin().edit("own.rs").finish();
    assert_eq!(turns(&product, &fork.id()), ["finished edit=1 own.rs"]);
}

#[test]
fn each_codex_turn_has_its_outcome_tools_and_really_edited_files() {
    let (product, repo) = Product::with_repo();
    let mut log = CodexLog::new(&product, &repo.path).aged(9);
    let path = |name: &str| repo.path.join(name).to_str().unwrap().to_owned();
    let changes =
        json!({path("old.rs"): {"move_path": path("new.rs")}, path("gone.rs"): {"type": "delete"}});
    log.begin().script("tools.apply_patch(a); tools.exec_command({cmd: 'rg tools.view_image('})");
    log.item(json!({"type": "FileChange", "changes": changes, "status": "completed"})).output(10);
    log.script("tools.apply_patch(a)").file_change("unwritable.rs", "failed").output(10);
    log.script("tools.apply_patch(mismatch)").output(10).finish();

    log.event(json!({"type": "task_started", "turn_id": new_id()}));
    log.record("compacted", json!({"message": PRIVATE})).finish();

    log.minutes_ago = 7;
    log.begin().script("for (const cmd of all) await tools.exec_command({cmd})");
    log.item(json!({"type": "CommandExecution"}))
        .item(json!({"type": "CommandExecution"}))
        .output(10);
    log.call("spawn_agent", "{}").output(10).event(json!({"type": "turn_aborted"}));
    log.subagent().aged(6).begin().edit("by_helper.rs").finish();

    log.minutes_ago = 5;
    log.begin()
        .call("apply_patch", &format!("*** Begin Patch\n*** Add File: plain.rs\n+{PRIVATE}"));
    let output = "Success. Updated the following files:";
    log.record(
        "response_item",
        json!({"type": "function_call_output", "call_id": "call", "output": output}),
    );
    log.event(json!({"type": "task_complete", "error": {"codex_error_info": "other"}}));
    let right = [
        "finished edit=3 shell=1 gone.rs new.rs old.rs",
        "interrupted agent=1 edit=1 shell=2 by_helper.rs",
        "error edit=1 plain.rs",
    ];
    assert_eq!(turns(&product, &log.id()), right);
}

#[test]
fn a_wait_for_the_user_is_timed() {
    let product = Product::new();
    let mut claude = ClaudeLog::new(&product, product.home()).aged(9);
    claude.prompt().tool_call("Bash");
    claude.minutes_ago = 6;
    claude.record(json!({"type": "call-started", "toolUseId": claude.last_call(), "name": "Bash"}));
    claude.minutes_ago = 1;
    claude.result_with(false, json!({"permissionDecision": {"source": "user_temporary"}})).finish();

    let codex = CodexLog::new(&product, product.home());
    let [started, completed] = [9, 1].map(|ago| minutes_ago(ago).as_millisecond());
    let item = json!({"type": "CommandExecution", "duration": {"secs": 300}});
    codex.begin().event(json!({"type": "item_completed", "item": item, "started_at_ms": started, "completed_at_ms": completed}));
    for id in [claude.id(), codex.id()] {
        let wait = &story(&product, &id)["turns"][0]["waits"][0];
        let time = |name: &str| wait[name].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        assert_eq!(time("ended_at").duration_since(time("started_at")).as_mins(), 3, "{id}");
    }
}

#[test]
fn a_damaged_record_costs_the_story_only_itself() {
    let (product, repo) = Product::with_repo();
    let log = ClaudeLog::new(&product, &repo.path);
    let cut = |record: Value| format!("{}\n", &log.line(record)[..60]);
    log.prompt().raw("\0\0\0{\"type\":\n").edit("a.rs").finish();
    log.raw(cut(json!({"type": "user", "message": {"content": PRIVATE}}))).edit("b.rs").finish();
    log.prompt().raw(cut(ClaudeLog::final_reply()));
    log.result_with(false, json!({"toolUseResult": {"filePath": "c.rs"}})).finish();
    log.raw("{\"type\":\"user\",\"mess");
    let right = ["finished edit=1 a.rs", "finished edit=1 b.rs", "finished c.rs"];
    assert_eq!(turns(&product, &log.id()), right);

    let codex = CodexLog::new(&product, &repo.path);
    codex.turn().begin().edit("a.rs").finish();
    let text = std::fs::read_to_string(&codex.path).unwrap();
    let (before, after) = text.rsplit_once("task_started").unwrap();
    write(&codex.path, format!("{before}\"{after}").replace('\n', "\r\n"));
    assert_eq!(turns(&product, &codex.id()), ["finished", "finished edit=1 a.rs"]);
}

#[test]
fn a_file_is_named_from_the_worktree_however_the_log_reached_it() {
    let (product, repo) = Product::with_repo();
    repo.write("src/a.rs", "");
    let mut folders = vec![repo.path.join("src")];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&repo.path, product.path("link")).unwrap();
        folders.push(product.path("link/src"));
    }
    let outside = product.path("repo-other").join("b.rs");
    for folder in folders.drain(..) {
        let log = ClaudeLog::new(&product, folder);
        log.prompt().edit("a.rs").edit(outside.to_str().unwrap()).finish();
        assert_eq!(story(&product, &log.id())["files"], json!([outside, "src/a.rs"]));
    }
}

#[test]
fn a_session_knows_the_one_that_its_process_left_for_it() {
    let product = Product::new();
    let mut watched = ClaudeLog::new(&product, product.home()).aged(30);
    watched.turn().live("idle");
    product.status();
    watched.minutes_ago = 20;
    let after_watched = watched.cleared();
    after_watched.turn().live("idle");

    let mut unwatched = ClaudeLog::new(&product, product.home()).aged(15);
    unwatched.turn();
    unwatched.minutes_ago = 10;
    let after_unwatched = unwatched.cleared();
    let opened = minutes_ago(16).as_millisecond();
    unwatched
        .record(json!({"type": "cost-state", "startTime": opened, "totalDuration": 6 * 60_000}));

    let continues = |log: &ClaudeLog| story(&product, &log.id())["continues"].clone();
    assert_eq!(continues(&after_watched), watched.id());
    assert_eq!(continues(&after_unwatched), unwatched.id());
    assert_eq!([continues(&watched), continues(&unwatched)], [Value::Null, Value::Null]);
}

#[test]
fn a_changed_file_names_the_sessions_that_edited_it_in_this_task_the_newest_first() {
    let (product, repo) = Product::with_repo();
    ClaudeLog::new(&product, product.path("task")).aged(90).prompt().edit("by_hand.rs").finish();
    let an_hour_ago = format!("{} +0000", repobs_fixtures::minutes_ago(60).as_second());
    repo.command(&["worktree", "add", "../task"])
        .env("GIT_COMMITTER_DATE", an_hour_ago)
        .output()
        .unwrap();
    let task = repobs_fixtures::Repo { path: product.path("task") };
    task.write("both.rs", "new\n").write("by_hand.rs", "new\n").git(&["mv", "a.txt", "moved.txt"]);
    let inside = ClaudeLog::new(&product, &task.path).aged(9);
    inside.prompt().edit("both.rs").edit("a.txt").finish();
    let outside = CodexLog::new(&product, &repo.path).aged(5);
    outside.begin().edit(task.path.join("both.rs").to_str().unwrap()).edit("by_hand.rs").finish();
    // The second answer comes from the cache.
    for _ in 0..2 {
        let changes = product.run(&["changes", task.path.to_str().unwrap(), "--json"]);
        let changes: Value = serde_json::from_str(&changes).unwrap();
        let files = changes["files"].as_array().unwrap().iter();
        let sessions: Value = files.map(|file| file["sessions"].clone()).collect();
        assert_eq!(sessions, json!([[outside.id(), inside.id()], [], [inside.id()]]));
    }
}
