//! The cost of laying out one frame, without painting it.

use std::time::Instant;

use eframe::egui::{Key, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{Queryable, by};
use repobs::{Launch, Workbench};
use repobs_core::Config;
use repobs_fixtures::claude::ClaudeLog;

use crate::measure::{percentile, report};
use crate::support::Product;

pub fn frames() {
    let [few, many] = [100, 10_000].map(milliseconds);
    for (index, view) in ["tree and table", "board"].into_iter().enumerate() {
        report(
            &format!("{view}: 10,000 rows ({:.2} ms) / 100", many[index]),
            many[index] / few[index],
            1.5,
        );
    }
}

fn milliseconds(sessions: usize) -> [f64; 2] {
    let (product, repo) = Product::with_repo();
    (0..sessions).for_each(|number| {
        _ = ClaudeLog::new(&product, &repo.path)
            .aged(600)
            .turn()
            .title(&format!("Session {number}"))
    });
    repobs_fixtures::hide_home();
    let launch =
        Launch::new(Config::new(product.data_dir(), product.claude_home(), product.codex_home()))
            .unwrap();
    let builder = Harness::builder().with_size([1280.0, 800.0]).allow_missing_glyphs();
    let mut harness = builder.build_eframe(|creation| Workbench::new(&creation.egui_ctx, launch));
    while harness.query_by_label_contains("checked ").is_none() {
        harness.step();
    }
    [([Key::End, Key::ArrowRight], Role::Row), ([Key::Home, Key::ArrowDown], Role::ListItem)].map(
        |(keys, role)| {
            for key in keys {
                harness.run_steps(4);
                harness.key_press(key);
            }
            harness.run_steps(20);
            assert!(harness.query_all(by().role(role)).count() > 4);
            let frame = |_| {
                let start = Instant::now();
                harness.step();
                start.elapsed().as_secs_f64() * 1_000.0
            };
            percentile((0..500).map(frame).collect(), 0.5)
        },
    )
}
