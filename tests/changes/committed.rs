//! Committed lines that the working file lacks would land, so they have to be seen too.

use repobs_fixtures::Repo;
use serde_json::json;

use super::{Listing, folder, with_topic};
use crate::support::{Product, seeds};

fn unseen_files(product: &Product, worktree: &Repo) -> u64 {
    let listed = Listing::of(product, worktree, &["--unseen"]).paths().len() as u64;
    assert_eq!(product.status().worktree(&worktree.path)["changes"]["unseen_files"], listed);
    listed
}

#[test]
fn a_line_that_was_committed_and_then_taken_out_keeps_its_file_unseen() {
    let (product, _, topic) = with_topic();
    product.run(&["seen", folder(&topic)]);
    let seen = std::fs::read_to_string(topic.path.join("a.txt")).unwrap();
    topic.edit_line(9, "never shown").write("a.txt", &seen);
    let listing = Listing::of(&product, &topic, &[]);
    let file = listing.file("a.txt");
    assert_eq!(json!([file["seen"], file["unseen_committed_lines"]]), json!(["changed", 2]));
    assert_eq!(unseen_files(&product, &topic), 1);

    product.run(&["seen", folder(&topic), "a.txt"]);
    assert_eq!(unseen_files(&product, &topic), 0);
    topic.commit_all("Take it out", 0);
    assert_eq!(unseen_files(&product, &topic), 0);
}

#[test]
fn so_does_a_committed_file_that_is_gone_from_disk() {
    let (product, _, topic) = with_topic();
    product.run(&["seen", folder(&topic)]);
    topic.commit("secret.txt", "KEY=1\n");
    std::fs::remove_file(topic.path.join("secret.txt")).unwrap();
    assert_eq!(Listing::of(&product, &topic, &["--unseen"]).paths(), ["secret.txt"]);
    assert!(!product.run(&["changes", folder(&topic), "--patch"]).contains("secret.txt"));
}

#[test]
fn random_edits_leave_a_file_unseen_exactly_while_a_new_line_is_committed_or_on_disk() {
    for seed in seeds(4) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (product, _, topic) = with_topic();
        product.run(&["seen", folder(&topic)]);
        let seen = std::fs::read_to_string(topic.path.join("a.txt")).unwrap();
        let (mut is_on_disk, mut is_committed) = (false, false);
        for step in 0..6 {
            if rng.bool() {
                topic.commit_all("Step", 0);
                is_committed = is_on_disk;
            }
            is_on_disk = rng.bool();
            let (mut lines, new) = (seen.lines().collect::<Vec<_>>(), format!("new {step}"));
            if is_on_disk {
                lines.insert(rng.usize(..=lines.len()), &new);
            }
            topic.write("a.txt", &(lines.join("\n") + "\n"));
            let right = u64::from(is_on_disk || is_committed);
            assert_eq!(unseen_files(&product, &topic), right, "seed {seed}, step {step}");
        }
    }
}
