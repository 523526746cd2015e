//! The cost of laying out one frame, without painting it.

use std::time::{Duration, Instant};

use eframe::egui::{Key, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{Queryable, by};
use repobs::desktop::Desktop;
use repobs::{Launch, Workbench};
use repobs_core::{Change, Config, Depth, Review, Scan, Store};
use repobs_fixtures::Repo;
use repobs_fixtures::claude::ClaudeLog;

use crate::measure::{in_turns, own_milliseconds, report};
use crate::support::Product;

const ROUNDS: usize = 9;
const FRAMES: u32 = 100;

type Window = Harness<'static, Workbench>;

pub fn frames() {
    let products = [100, 10_000].map(with_sessions);
    let mut windows = products.each_ref().map(open);
    let views: [(_, fn(&mut Window), _); 3] = [
        ("inbox", show_inbox, Role::ListBoxOption),
        ("board", show_board, Role::ListItem),
        ("tree and table", show_table, Role::Row),
    ];
    for (view, show, row) in views {
        for window in &mut windows {
            show(window);
            window.run_steps(20);
            assert!(window.query_all(by().role(row)).count() > 4, "{view}");
        }
        let [few, many] = &mut windows;
        let (many, ratio) = in_turns(ROUNDS, || milliseconds(many), || milliseconds(few));
        report(&format!("{view}: 10,000 rows ({many:.2} ms) / 100"), ratio, 1.5);
    }
}

/// Sets up `count` sessions outside any worktree, each marked as needing review, so that each has a
/// row of its own in every view.
fn with_sessions(count: usize) -> (Product, Config) {
    let (product, _) = Product::with_repo();
    for number in 0..count {
        ClaudeLog::new(&product, product.home())
            .aged(600)
            .turn()
            .title(&format!("Session {number}"));
    }
    repobs_fixtures::hide_home();
    let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
    let snapshot = Scan::take(&config, Depth::Places).unwrap().snapshot().clone();
    let owners =
        snapshot.sessions.iter().map(|session| repobs_core::Owner::Session(session.id.clone()));
    let marks =
        owners.filter_map(|owner| snapshot.annotate(&owner, Change::Review(Review::NeedsReview)));
    Store::open(config.data_dir()).unwrap().apply(&marks.collect::<Vec<_>>()).unwrap();
    (product, config)
}

fn open((_, config): &(Product, Config)) -> Window {
    let launch = Launch::with_desktop(config.clone(), Desktop::recorded().0).unwrap();
    let builder = Harness::builder().with_size([1280.0, 800.0]).allow_missing_glyphs();
    let mut window = builder.build_eframe(|creation| Workbench::new(&creation.egui_ctx, launch));
    while window.query_by_label_contains("checked ").is_none() {
        window.step();
    }
    window
}

fn show_inbox(window: &mut Window) {
    press(window, (Role::ListBox, "Inbox"), &[Key::End]);
}

fn show_board(window: &mut Window) {
    press(window, TREE, &[Key::Home, Key::ArrowDown, Key::ArrowDown]);
    press(window, (Role::Grid, "Review board cards"), &[Key::ArrowDown, Key::End]);
}

/// Expands the tree's group of sessions, whose page lists the same sessions in a table.
fn show_table(window: &mut Window) {
    press(window, TREE, &[Key::End, Key::ArrowRight, Key::End, Key::ArrowRight]);
    assert!(window.query_all(by().role(Role::TreeItem)).count() > 20);
}

const TREE: (Role, &str) = (Role::Tree, "Repositories and sessions");

fn press(window: &mut Window, (role, name): (Role, &str), keys: &[Key]) {
    window.get_by_role_and_label(role, name).focus();
    window.run_steps(4);
    for key in keys {
        window.key_press(*key);
        window.run_steps(4);
    }
}

fn milliseconds(window: &mut Window) -> f64 {
    let before = own_milliseconds();
    window.run_steps(FRAMES as usize);
    (own_milliseconds() - before) / f64::from(FRAMES)
}

/// Measures the frame that first shows a small change, which must not cost more beside 20,000 ended
/// sessions than beside 50.
pub fn after_update() {
    let mut scenes = [50, 20_000].map(Scene::new);
    // The task is unfolded, so that the running session has a row whose change can be seen.
    for scene in &mut scenes {
        press(&mut scene.window, TREE, &[Key::End, Key::ArrowRight]);
    }
    let views: [(_, &[Key]); 3] = [
        ("inbox", &[Key::Home]),
        ("board", &[Key::ArrowDown, Key::ArrowDown]),
        ("a task's changes", &[Key::ArrowDown, Key::ArrowDown]),
    ];
    type Change = fn(&mut Scene) -> f64;
    let changes: [(_, Change); 2] =
        [("a session appends", Scene::append), ("a worktree is edited", Scene::edit)];
    for (view, keys) in views {
        for scene in &mut scenes {
            press(&mut scene.window, TREE, keys);
        }
        for (what, change) in changes {
            let [few, many] = &mut scenes;
            let (own, ratio) = in_turns(ROUNDS, || change(many), || change(few));
            report(
                &format!("{view}, {what}: beside 20,000 sessions ({own:.2} ms) / 50"),
                ratio,
                1.5,
            );
        }
    }
}

/// A window on one worktree that has one running session and many ended ones.
struct Scene {
    window: Window,
    repo: Repo,
    log: ClaudeLog,
    changes: usize,
    _product: Product,
}

impl Scene {
    fn new(ended_sessions: usize) -> Self {
        let (product, repo) = Product::with_repo();
        for _ in 0..ended_sessions {
            ClaudeLog::new(&product, &repo.path).aged(100_000).turn();
        }
        let log = ClaudeLog::new(&product, &repo.path);
        log.prompt().live("busy");
        repobs_fixtures::hide_home();
        let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
        let profile = (product, config);
        Self { window: open(&profile), repo, log, changes: 0, _product: profile.0 }
    }

    fn append(&mut self) -> f64 {
        self.changes += 1;
        let title = format!("Change {}.", self.changes);
        self.log.custom_title(&title);
        self.frame_that_shows(&title)
    }

    fn edit(&mut self) -> f64 {
        self.changes += 1;
        self.repo.write("edited.txt", &"a line\n".repeat(self.changes));
        self.frame_that_shows(&format!("+{},", self.changes))
    }

    /// Runs frames until a row of the tree contains `text`, and returns the processor time of that
    /// last frame in milliseconds.
    fn frame_that_shows(&mut self, text: &str) -> f64 {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let cost = one_frame(&mut self.window);
            let row = by().role(Role::TreeItem).label_contains(text);
            if self.window.query_all(row).next().is_some() {
                return cost;
            }
            assert!(Instant::now() < deadline, "the tree never showed {text}");
        }
    }
}

/// The processor time of one frame, in milliseconds, after a pause in which updates can arrive.
pub fn one_frame(window: &mut Window) -> f64 {
    // The kernel brings a thread's processor time up to date when the thread sleeps.
    std::thread::sleep(Duration::from_millis(20));
    let before = own_milliseconds();
    window.step();
    std::thread::sleep(Duration::from_micros(100));
    own_milliseconds() - before
}
