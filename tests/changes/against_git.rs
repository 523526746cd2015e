//! Git is the oracle: it counts the same lines, and it rebuilds the working files from the patch.

use fastrand::Rng;
use repobs_fixtures::Repo;

use super::{Listing, folder, with_topic};
use crate::support::Product;

/// Asserts that Git counts the same changed lines as repobs, and that repobs's patch rebuilds the
/// working files. It stages everything, so a test must call it last.
#[track_caller]
fn git_agrees(product: &Product, worktree: &Repo) {
    // Unseen commits would be listed beside what Git compares.
    product.run(&["seen", folder(worktree)]);
    let listing = Listing::of(product, worktree, &[]);
    let patch = product.attempt(&["changes", folder(worktree), "--patch"]);
    assert_eq!(String::from_utf8_lossy(&patch.stderr), "");
    let start = listing.0["start"].as_str().unwrap();
    let rows = listing.files().map(|file| {
        let from = file["old_path"].as_str().map(|old| format!("\0{old}\0")).unwrap_or_default();
        let path = file["path"].as_str().unwrap();
        format!("{}\t{}\t{from}{path}\0", file["insertions"], file["deletions"])
    });
    worktree.git(&["add", "-A"]);
    let counted = worktree.git(&["diff", "--cached", "--numstat", "-z", "-M", start]);
    assert_eq!(rows.collect::<String>(), counted);
    assert_eq!(Listing::of(product, worktree, &[]).0, listing.0, "staging made a difference");

    let tree = worktree.git(&["write-tree"]);
    repobs_fixtures::write(&product.scratch("patch"), patch.stdout);
    worktree.git(&["read-tree", start]);
    worktree.git(&["apply", "--cached", "--allow-empty", &product.file("patch")]);
    assert_eq!(worktree.git(&["write-tree"]), tree);
}

#[test]
fn odd_files_and_names() {
    let (product, _, topic) = with_topic();
    topic.write("no end.txt", "end").write("grüße/日本.txt", "x\r\ny\r\n").write("empty", "");
    topic.write("marked.txt", "\u{feff}-- a\n++ b\n\\ c\n").write("b.txt", "b");
    repobs_fixtures::write(&topic.path.join("latin1.txt"), b"caf\xe9\n");
    std::fs::remove_dir_all(topic.path.join("src")).unwrap();
    topic.write("src", "a file where a folder was\n");
    git_agrees(&product, &topic);
}

#[cfg(unix)]
#[test]
fn modes_links_and_names_that_only_unix_allows() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (product, _, topic) = with_topic();
    topic.write("q\"uo\\te\t\n.txt", "q\n");
    std::fs::set_permissions(topic.path.join("a.txt"), PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::remove_file(topic.path.join("b.txt")).unwrap();
    symlink("a.txt", topic.path.join("b.txt")).unwrap();
    // What lies behind a link is not the worktree's.
    repobs_fixtures::write(&product.scratch("outside/c.txt"), repobs_fixtures::PRIVATE);
    std::fs::remove_dir_all(topic.path.join("src")).unwrap();
    symlink(product.scratch("outside"), topic.path.join("src")).unwrap();
    git_agrees(&product, &topic);
}

#[cfg(unix)]
#[test]
fn a_file_system_without_modes_and_links_changes_nothing() {
    let (product, repo) = Product::with_repo();
    std::os::unix::fs::symlink("a.txt", repo.path.join("link")).unwrap();
    repo.commit_all("Link", 0).git(&["update-index", "--chmod=+x", "b.txt"]);
    repo.git(&["commit", "-m", "Mode"]);
    repo.git(&["config", "core.fileMode", "false"]);
    repo.git(&["config", "core.symlinks", "false"]);
    std::fs::remove_file(repo.path.join("link")).unwrap();
    repo.write("link", "b.txt").write("b.txt", "edited\n");
    assert_eq!(Listing::of(&product, &repo, &[]).file("b.txt")["new_mode"], "executable");
    git_agrees(&product, &repo);
}

#[test]
fn line_endings_and_encodings_are_as_git_stores_them() {
    let (product, repo) = Product::with_repo();
    repo.commit("kept.txt", "one\r\ntwo\r\n");
    repo.commit(".gitattributes", "*.ps1 working-tree-encoding=UTF-16LE\n");
    repo.git(&["config", "core.autocrlf", "true"]);
    let utf16 = "é\r\nx\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    repobs_fixtures::write(&repo.path.join("run.ps1"), utf16.collect::<Vec<_>>());
    repo.write("b.txt", "b\r\n").write("src/c.txt", "c\r\nd\r\n").write("kept.txt", "one\r\n2\r\n");
    git_agrees(&product, &repo);
}

#[test]
fn random_edits_moves_and_commits() {
    for seed in 0..6 {
        let ((product, repo), mut rng) = (Product::with_repo(), Rng::with_seed(seed));
        let line =
            |rng: &mut Rng| format!("{}let x = {};\n", " ".repeat(rng.usize(..9)), rng.u32(..));
        let mut files: Vec<(String, Vec<String>)> = (0..12)
            .map(|n| (format!("d{}/f{n}", n % 3), (0..30).map(|_| line(&mut rng)).collect()))
            .collect();
        for (path, lines) in &files {
            repo.write(path, &lines.concat());
        }
        let topic = repo.commit_all("Files", 0).worktree("topic");
        for step in 0..30 {
            let chosen = rng.usize(..files.len());
            let (path, lines) = &mut files[chosen];
            _ = std::fs::remove_file(topic.path.join(&path));
            match rng.u8(..8) {
                0 => *path = format!("moved/{step}"),
                1 => *path = format!("to{step}/{}", path.rsplit('/').next().unwrap()),
                2 => continue,
                3 => lines.fill_with(|| line(&mut rng)),
                _ => {
                    let at = rng.usize(..lines.len() - 2);
                    let new: Vec<_> = (0..rng.usize(..4)).map(|_| line(&mut rng)).collect();
                    lines.splice(at..at + rng.usize(..3), new);
                }
            }
            topic.write(path, &lines.concat());
            match rng.u8(..12) {
                0 => _ = topic.commit_all("Step", 0),
                1 => _ = topic.git(&["add", "-A"]),
                _ => {}
            }
        }
        git_agrees(&product, &topic);
    }
}

#[test]
fn what_git_leaves_out_is_no_change() {
    let (product, _, topic) = with_topic();
    topic.git(&["sparse-checkout", "set", "--sparse-index", "docs"]);
    topic.worktree(".nested/inner").write("inner.txt", "its own\n");
    // Staged, and then taken back on disk.
    topic.write("b.txt", "staged\n").git(&["add", "b.txt"]);
    topic.write("b.txt", "b\n");
    assert!(!topic.path.join("src").exists());
    assert_eq!(Listing::of(&product, &topic, &[]).paths(), ["a.txt"]);
}

#[test]
fn a_conflicted_file_is_shown_as_it_is_on_disk() {
    let (product, repo, topic) = with_topic();
    repo.edit_line(3, "theirs");
    assert!(!topic.try_git(&["merge", "main"]));
    assert_eq!(Listing::of(&product, &topic, &[]).file("a.txt")["change"], "conflicted");
    assert!(product.run(&["changes", folder(&topic), "--patch"]).contains("\n+<<<<<<< HEAD\n"));
}
