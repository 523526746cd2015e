use eframe::egui::{Key, Modifiers, Role};
use repobs::desktop::{Event, Request};
use repobs_fixtures::claude::ClaudeLog;

use super::Window;
use crate::support::Product;

#[test]
fn a_task_is_one_row_unless_unfolded_with_stacks_nested_and_merged_ones_last() {
    let (product, repo) = Product::with_repo();
    repo.worktree("done").commit("done.txt", "done\n");
    repo.squash("done");
    let lower = repo.worktree("lower");
    lower.commit("lower.txt", "1\n2\n");
    repo.worktree_with("elsewhere", &["-b", "an-upper"]);
    let upper = lower.worktree_with("upper", &["-b", "child"]);
    upper.commit("upper.txt", "1\n");
    let mut window = Window::open(&product);
    window.until(|window| window.tree() == ["repo", "main", "an-upper", "lower", "child", "done"]);
    window.sees("lower, +2, unseen changes").sees("child, +1, unseen changes").sees("done, merged");
    assert_eq!(
        window.click(Role::TreeItem, "child").keys(&[Key::Escape, Key::ArrowLeft]).selected(),
        "lower"
    );
    window.click(Role::TreeItem, "child").click(Role::Tab, "Commits 1").sees("that lower lacks");
    lower.commit("lower.txt", "1\n2\n3\n");
    window.sees("child, needs rebase");

    window.button("Settings").click(Role::CheckBox, "Unfold").button("Close");
    assert_eq!(window.tree()[..5], ["repo", "main", "repo", "an-upper", "elsewhere"]);
}

#[test]
fn old_sessions_stay_out_of_the_way_also_after_a_search_has_visited_one() {
    let (product, repo) = Product::with_repo();
    for title in ["Ancient", "Bygone"] {
        ClaudeLog::new(&product, &repo.path).aged(600).turn().title(title);
    }
    ClaudeLog::new(&product, &repo.path).prompt().title("Present").live("busy");
    let mut window = Window::open(&product);
    assert_eq!(window.tree(), ["repo", "main"]);
    assert_eq!(window.ctrl(Key::F).enter("bygone").tree(), ["repo", "main", "Bygone"]);
    assert_eq!(window.click(Role::TreeItem, "main").tree(), ["repo", "main"]);
    assert_eq!(window.keys(&[Key::Escape, Key::ArrowRight]).tree().len(), 5);
}

#[test]
fn a_tasks_notes_show_on_its_sessions_follow_a_rename_and_outlive_the_branch() {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    topic.commit("own.txt", "own\n");
    ClaudeLog::new(&product, &topic.path).prompt().title("Worker").live("busy");
    let mut window = Window::open(&product);
    window.click(Role::TreeItem, "topic").ctrl(Key::N).types("mind the cache");
    window.field("Checklist item").enter("try it").until(Window::is_saved);
    window.sees("has a note, 0 of 1").session("Worker").sees("mind the cache");
    assert_eq!(window.note(), "");

    topic.git(&["branch", "-m", "renamed"]);
    window.sees("On renamed").button("Edit the task's notes").types("!").until(Window::is_saved);
    assert_eq!(window.note().replace('!', ""), "mind the cache");

    repo.git(&["worktree", "remove", topic.path.to_str().unwrap()]);
    repo.git(&["branch", "-D", "renamed"]);
    window.sees("Former notes, 1").ctrl(Key::F).enter("cache mind").sees("This task is gone");
    assert!(window.note().contains("mind the cache"));
    window.button("Delete notes").chord(Modifiers::SHIFT, Key::Tab).keys(&[Key::Enter]);
    window.until(|window| !window.shows("Former notes, 1"));
}

#[test]
fn a_repository_has_notes_of_its_own() {
    let (product, _) = Product::with_repo();
    let mut window = Window::open(&product);
    window
        .click(Role::TreeItem, "repo")
        .ctrl(Key::N)
        .types("release on Friday")
        .until(Window::is_saved);
    assert_eq!(product.status().repo()["annotation"]["note"], "release on Friday");
}

#[test]
fn one_page_shows_committed_work_and_opens_on_a_selected_session() {
    let (product, repo) = Product::with_repo();
    let topic = repo.worktree("topic");
    topic.commit("own.txt", "own\n");
    repo.commit("other.txt", "other\n");
    ClaudeLog::new(&product, &topic.path).turn().title("Worker").live("idle");
    let mut window = Window::open(&product);
    let open_tab = |window: &Window| {
        let is_on = |name: &String| {
            use egui_kittest::kittest::NodeT;
            let tab = window.node(Role::Tab, name).accesskit_node();
            tab.is_selected() == Some(true)
                || tab.toggled() == Some(eframe::egui::accesskit::Toggled::True)
        };
        window.names(Role::Tab).into_iter().find(is_on).unwrap()
    };
    window.click(Role::TreeItem, "topic").sees("Clean on main · 1 behind").sees("own.txt");
    assert_eq!(open_tab(&window), "Changes 1");
    assert_eq!(open_tab(window.ctrl(Key::PageDown)), "Commits 1");
    assert_eq!(open_tab(window.session("Worker")), "Sessions 1");
}

#[test]
fn resume_is_offered_only_once_a_session_has_ended() {
    let (product, repo) = Product::with_repo();
    let log = ClaudeLog::new(&product, &repo.path);
    log.turn().title("Worker").live("idle");
    let mut window = Window::open(&product);
    window.session("Worker").button("More actions").sees("Copy id");
    assert!(!window.shows("Copy resume command"));
    std::fs::remove_file(log.live_path()).unwrap();
    window.keys(&[Key::Escape]).sees("Worker, Claude, Ended").run("resume");
    assert!(window.clipboard.contains("claude --resume "));
    assert!(window.clipboard.contains(repo.path.to_str().unwrap()));
}

#[test]
fn go_to_agent_and_open_reach_the_desktop_and_its_answer_is_shown() {
    let (product, repo) = Product::with_repo();
    let live = serde_json::json!({"status": "busy", "tmux": "work:@1.%2"});
    ClaudeLog::new(&product, &repo.path).prompt().title("Worker").live_with(live);
    let mut window = Window::open(&product);
    window.click(Role::TreeItem, "main").desktop.take();
    let asked =
        window.ctrl(Key::G).button("Open").click(Role::MenuItem, "Open in the file").desktop.take();
    assert!(
        matches!(&asked[..], [Request::GoToAgent { pid, tmux: Some(tmux), .. }, Request::OpenFolder(folder)]
            if *pid == std::process::id() && tmux == "work:@1.%2" && *folder == repo.path),
        "{asked:?}"
    );
    let command = Some("tmux switch-client".into());
    window.desktop.answer(Event::Agent {
        is_raised: false,
        words: "It is in tmux.".into(),
        command,
    });
    window.sees("It is in tmux.").button("Copy tmux command");
    assert_eq!(window.clipboard, "tmux switch-client");
}
