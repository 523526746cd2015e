//! Files that are listed with a reason in place of their lines.

use repobs_core::Changes;

use super::{Listing, folder, with_topic};
use crate::support::Product;

fn reason<'a>(listing: &'a Listing, path: &str) -> &'a str {
    let file = listing.file(path);
    assert_eq!((&file["insertions"], &file["deletions"]), (&0.into(), &0.into()), "{path}");
    file["not_shown"].as_str().unwrap()
}

#[test]
fn binary_and_oversized_files_say_why() {
    let (product, _, topic) = with_topic();
    topic
        .write("image.png", "\0\x01")
        .write(".gitattributes", "*.map -diff\n")
        .write("a.map", "x\n");
    topic.write("long.js", &format!("{}\nshort\n", "x".repeat(200_000)));
    std::fs::File::create(topic.path.join("dump"))
        .unwrap()
        .set_len(Changes::FILE_BYTES + 1)
        .unwrap();
    let listing = Listing::of(&product, &topic, &[]);
    assert_eq!(reason(&listing, "image.png"), "It is a binary file");
    assert_eq!(listing.file("a.map")["binary"], true);
    assert_eq!(reason(&listing, "dump"), "It is larger than 16 MiB");
    assert_eq!(listing.file("long.js")["insertions"], 2);

    let patch = product.attempt(&["changes", folder(&topic), "--patch"]);
    assert!(patch.status.success());
    assert_eq!(String::from_utf8(patch.stderr).unwrap().matches("is not in the patch").count(), 3);
}

#[test]
fn a_large_file_in_another_order_says_why() {
    let (product, _, topic) = with_topic();
    let mut lines: Vec<_> =
        (0..Changes::REORDERED_LINES + 100).map(|number| format!("{number}\n")).collect();
    topic.write("data.csv", &lines.concat()).commit_all("Add the data", 0);
    lines.reverse();
    topic.write("data.csv", &lines.concat());
    let listing = Listing::of(&product, &topic, &["--uncommitted"]);
    assert_eq!(reason(&listing, "data.csv"), "Over 100,000 lines changed their order");
}

#[cfg(unix)]
#[test]
fn no_filter_or_diff_program_runs_and_a_commit_changes_no_fingerprint() {
    let (product, repo, topic) = with_topic();
    repo.git(&["config", "filter.x.clean", "tr a-z A-Z"]);
    topic.write(".gitattributes", "*.txt diff=x\nb.txt filter=x\n").write("b.txt", "edited\n");
    let before = Listing::of(&product, &topic, &[]);
    topic.commit_all("Filter", 0);
    let tripwire = format!("touch '{}'; cat", product.file("ran"));
    for key in ["filter.x.clean", "diff.x.textconv", "diff.x.command", "diff.external"] {
        repo.git(&["config", key, &tripwire]);
    }
    let after = Listing::of(&product, &topic, &[]);
    assert!(reason(&after, "b.txt").contains("the filter \"x\""));
    assert_eq!(after.0["files"], before.0["files"]);
    assert_eq!(product.status().worktree(&topic.path)["changes"]["files"], 3);
    assert!(!product.scratch("ran").exists());
}

#[test]
fn a_submodule_is_listed_for_its_commit_and_for_its_working_files() {
    let (product, repo) = Product::with_repo();
    repo.git(&["submodule", "add", folder(&product.repo("library")), "library"]);
    repo.commit_all("Add a library", 0);
    let inner = repobs_fixtures::Repo { path: repo.path.join("library") };
    assert_eq!(Listing::of(&product, &repo, &[]).paths(), [""; 0]);
    let old = inner.write("b.txt", "dirty\n").head();
    assert!(reason(&Listing::of(&product, &repo, &[]), "library").contains("uncommitted"));
    product.run(&["seen", folder(&repo)]);
    assert_eq!(Listing::of(&product, &repo, &["--unseen"]).paths(), [""; 0]);
    inner.write("b.txt", "other\n");
    assert_eq!(Listing::of(&product, &repo, &["--unseen"]).paths(), ["library"]);
    let new = inner.commit_all("Move on", 0).head();
    assert_eq!(
        reason(&Listing::of(&product, &repo, &[]), "library"),
        format!("It is a submodule, moved from {} to {}", &old[..7], &new[..7])
    );
}

#[test]
fn a_missing_blob_spoils_only_its_own_file() {
    let (product, repo, topic) = with_topic();
    topic.write("b.txt", "edited\n");
    repo.lose_object("HEAD:b.txt");
    let listing = Listing::of(&product, &topic, &[]);
    assert!(reason(&listing, "b.txt").starts_with("It cannot be read"));
    assert_eq!(listing.file("a.txt")["insertions"], 2);
}

#[test]
fn a_large_file_is_unseen_again_when_its_content_changes_and_only_then() {
    let (product, _, topic) = with_topic();
    let dump = |filler: &str| filler.repeat(Changes::FILE_BYTES as usize + 1);
    let unseen = || Listing::of(&product, &topic, &["--unseen"]).paths().len();
    topic.write("dump", &dump("a"));
    product.run(&["seen", folder(&topic)]);
    topic.commit_all("Add a dump", 0);
    assert_eq!(unseen(), 0);

    let time = topic.path.join("dump").metadata().unwrap().modified().unwrap();
    topic.commit("dump", &dump("b"));
    let file = std::fs::File::options().write(true).open(topic.path.join("dump")).unwrap();
    file.set_modified(time).unwrap();
    assert_eq!(unseen(), 1);
}
