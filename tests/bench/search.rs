//! How soon a search answers while its words are being typed.

use std::time::Instant;

use repobs_core::{Config, Monitor, Query};

use crate::measure::{percentile, report};
use crate::support::Product;
use crate::workloads::{fleet, history};

pub fn search() {
    let product = Product::new();
    history(&product, 500, 500, &fleet(&product, 4));
    repobs_fixtures::hide_home();
    let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
    let (sender, woken) = crossbeam_channel::unbounded();
    let mut monitor = Monitor::start(config, move || _ = sender.send(())).unwrap();
    monitor.updates().iter().find(|update| update.snapshot.is_settled).unwrap();

    let (typed, mut asking, mut first, mut whole) = ("session 42", vec![], vec![], vec![]);
    for length in 1..=typed.len() {
        let start = Instant::now();
        let milliseconds = || start.elapsed().as_secs_f64() * 1_000.0;
        let subscription = monitor.ask(Query::search(&typed[..length]));
        asking.push(milliseconds());
        let mut answers = woken.iter().filter_map(|()| subscription.take()).map(Result::unwrap);
        let found = answers.next().unwrap();
        first.push(milliseconds());
        assert!(!found.hits.is_empty());
        if !found.is_complete {
            answers.find(|found| found.is_complete).unwrap();
        }
        whole.push(milliseconds());
    }
    report("first results over 500 sessions in 500 MB, worst ms", percentile(first, 1.0), 100.0);
    report("all results, worst ms", percentile(whole, 1.0), 1_000.0);
    report("a frame's share of asking, worst ms", percentile(asking, 1.0), 4.0);
}
