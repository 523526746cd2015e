//! The cost of one frame of the diff viewer, and the time until it shows its first hunk.

use std::time::Instant;

use eframe::egui::{Event, Key, Modifiers, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{Queryable, by};
use repobs::desktop::Desktop;
use repobs::{Launch, Workbench};
use repobs_core::Config;
use repobs_fixtures::Repo;

use crate::frames::one_frame;
use crate::measure::{in_turns, own_milliseconds, report};
use crate::support::Product;

const FRAMES: u32 = 120;
const VIEWS: [(&str, Option<Key>); 3] =
    [("wrapped", None), ("side by side", Some(Key::S)), ("not wrapped", Some(Key::W))];

type Window = Harness<'static, Workbench>;

pub fn diff_frames() {
    let products = [(1, 100), (1, 100_000), (1_000, 100)].map(with_change);
    let [(first_hunk, mut few), (_, one_file), (_, many_files)] = products.each_ref().map(open);
    report("from selecting a task to its first hunk, s", first_hunk, 0.1);
    let again = with_change((1, 100));
    let task = Repo { path: again.path("feat") };
    again.run(&["seen", task.commit_all("Change the code", 0).path.to_str().unwrap()]);
    repobs_fixtures::append(&task.path.join("code/0000.rs"), "let second_round = true;\n");
    report("the same for Since I looked, s", open(&again).0, 0.1);
    let mut large = [("one file", one_file), ("1,000 files", many_files)];
    for (view, switch) in VIEWS {
        for window in large.iter_mut().map(|(_, window)| window).chain([&mut few]) {
            for key in switch.into_iter().chain([Key::End]) {
                window.key_press(key);
                window.run_steps(4);
            }
            // Wait for the syntax colours, which make a frame cost more.
            milliseconds(window);
            std::thread::sleep(std::time::Duration::from_millis(500));
        }
        for (shape, many) in &mut large {
            let (own, ratio) = in_turns(5, || milliseconds(many), || milliseconds(&mut few));
            report(&format!("{view}: 100,000 lines in {shape} ({own:.2} ms) / 100"), ratio, 1.5);
        }
    }
}

fn with_change((files, changed_lines_each): (usize, usize)) -> Product {
    // Five lines in every twelve are replaced, and make a hunk.
    let source = |word: &str| -> String {
        let line = |number: usize| {
            let word = if number % 12 < 5 { word } else { "same" };
            format!(
                "let total_{number:06} = price(\"{word}\", {number:06}) * rate; // a remark long enough to wrap\n"
            )
        };
        (0..changed_lines_each * 12 / 10).map(line).collect()
    };
    let (product, repo) = Product::with_repo();
    let write = |repo: &Repo, text: String| {
        for file in 0..files {
            repo.write(&format!("code/{file:04}.rs"), &text);
        }
    };
    write(&repo, source("old"));
    write(&repo.commit_all("Add the code", 0).worktree("feat"), source("new"));
    product
}

/// Opens a window on the diff of the task `feat`. Returns the seconds from selecting the task to
/// its first hunk, and the window.
fn open(product: &Product) -> (f64, Window) {
    repobs_fixtures::hide_home();
    let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
    let launch = Launch::with_desktop(config, Desktop::recorded().0).unwrap();
    let builder = Harness::builder().with_size([1280.0, 800.0]).allow_missing_glyphs();
    let mut harness = builder.build_eframe(|creation| Workbench::new(&creation.egui_ctx, launch));

    let task = || {
        by().role(Role::TreeItem)
            .label_contains("feat")
            .predicate(|row| row.label().is_some_and(|it| it.contains('+')))
    };
    while harness.query(task()).is_none() {
        harness.step();
    }
    let start = Instant::now();
    harness.get(task()).click();
    while harness.query_all_by_label_contains("Added line").next().is_none() {
        harness.step();
    }
    let first_hunk = start.elapsed().as_secs_f64();

    harness.get_by_role_and_label(Role::List, "Diff").focus();
    harness.remove_cursor();
    (first_hunk, harness)
}

/// Returns the mean processor time of a frame, in milliseconds, while the cursor goes up from the
/// end of the diff and back.
fn milliseconds(window: &mut Window) -> f64 {
    let before = own_milliseconds();
    for number in 0..FRAMES {
        let key = if number < FRAMES / 2 { Key::ArrowUp } else { Key::ArrowDown };
        let modifiers = Modifiers::NONE;
        let press = Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
        window.input_mut().events.push(press);
        window.step();
    }
    (own_milliseconds() - before) / f64::from(FRAMES)
}

/// Checks that no frame computes a diff. The slowest frame after the lines of an open file were
/// reordered is compared with the slowest frame of opening that file, which lays out just as many
/// rows.
pub fn reordered() {
    let (product, repo) = Product::with_repo();
    let task = repo.worktree("feat");
    task.write("a.txt", "A small file, so that the task opens at once\n");
    let (_, mut window) = open(&product);
    let mut lines: Vec<_> = (0..600_000).map(|number| format!("{number:06}\n")).collect();
    let mut slowest_frame = |lines: &[String]| {
        let (text, first_line) = (lines.concat(), format!("Added line 1: {}", lines[0].trim()));
        // Renaming it into place keeps repobs from seeing a half-written file.
        let draft = product.home().join("draft");
        std::fs::write(&draft, text).unwrap();
        std::fs::rename(&draft, task.path.join("b.txt")).unwrap();
        let (start, mut slowest) = (Instant::now(), 0.0_f64);
        while window.query_all_by_label_contains(&first_line).next().is_none() {
            slowest = slowest.max(one_frame(&mut window));
            assert!(start.elapsed().as_secs() < 120, "the diff never showed {first_line}");
        }
        slowest
    };
    let opening = slowest_frame(&lines);
    fastrand::Rng::with_seed(1).shuffle(&mut lines[1..]);
    lines[0] = "edited\n".into();
    let own = slowest_frame(&lines);
    let what = format!("600,000 lines reordered: dearest frame ({own:.0} ms) / when first shown");
    report(&what, own / opening, 3.0);
}
