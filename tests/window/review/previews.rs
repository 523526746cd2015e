//! Files that are not code: Markdown, lock files, images, other binary files and long lines.

use eframe::egui::{Key, Role};

use super::*;

/// Makes a black BMP file of 24 bits a pixel, with at most 9,000 bytes of pixel data. Its rows need
/// no padding if the width is a multiple of 4.
fn bitmap(width: u32, height: u32) -> Vec<u8> {
    let header =
        [0, 0, 54, 40, width, height, 24 << 16 | 1, 0, 0, 0, 0, 0, 0].map(u32::to_le_bytes);
    [b"BM", header.as_flattened(), &vec![0; (3 * width * height).min(9_000) as usize]].concat()
}

#[test]
fn markdown_is_rendered_with_its_changed_blocks_and_can_be_commented_on() {
    let (product, repo) = Product::with_repo();
    let old = "# Guide\n\nRun **the tests**\nbefore you push.\n\n```\nmake\n```\n";
    repo.commit("guide.md", old);
    let feat = repo.worktree("feat");
    feat.write("guide.md", &old.replace("you push", "[a merge](https://a.invalid)"));
    let mut window = review(&product);
    window.is_at("Old text, lines 3–4: Run the tests before you push.");
    window.sees_row("Text, line 1: Guide").sees_row("Line 7: make");
    window
        .keys(&[Key::ArrowDown])
        .is_at("New text, lines 3–4: Run the tests before a merge (https://a.invalid).");
    window.keys(&[Key::C]).types("Which?").keys(&[Key::Escape]).sees_row("Comment, Lines 3–4");
    window.keys(&[Key::D]).sees_row("Added line 4: before [a merge]");
    window.keys(&[Key::D, Key::V]).until(|_| stored(&product, &feat)["files"][0]["seen"] == "seen");
}

#[test]
fn a_lock_file_lists_its_packages_until_it_is_unfolded() {
    let (product, repo) = Product::with_repo();
    let package =
        |name, version| format!("[[package]]\nname = \"{name}\"\nversion = \"{version}\"\n");
    repo.commit("Cargo.lock", &(package("log", "0.4.0") + &package("old", "1.0.0")));
    repo.worktree("feat")
        .write("Cargo.lock", &(package("log", "0.3.9") + &package("new", "2.0.0")));
    let mut window = review(&product);
    let right = ["Added new 2.0.0", "Downgraded log 0.4.0 → 0.3.9", "Removed old 1.0.0"];
    window.until(|window| window.names(Role::Note) == right);
    assert!(!window.has_row("Added line"));
    window.keys(&[Key::Enter]).sees_row("Added line 3");
}

#[test]
fn an_image_shows_both_sides_and_another_binary_file_its_sizes() {
    let (product, repo) = Product::with_repo();
    repobs_fixtures::write(&repo.path.join("a.bmp"), bitmap(8, 4));
    repo.write("c.bin", "\0").commit_all("Start", 0);
    let feat = repo.worktree("feat");
    repobs_fixtures::write(&feat.path.join("a.bmp"), bitmap(16, 6));
    repobs_fixtures::write(&feat.path.join("b.bmp"), bitmap(8_000, 8_000));
    feat.write("c.bin", &"\0".repeat(2_500));
    let mut window = review(&product);
    window.sees("Before: 8 × 4").sees("After: 16 × 6");
    window.sees("After: At 8000 × 8000 it has over 40 million pixels");
    window.sees("It is a binary file: 1 byte before, 2.5 kB now.");
}

#[test]
fn an_image_that_leaves_the_diff_is_shown_when_it_returns() {
    let (product, feat) = task();
    let image = feat.write("z.txt", "one\n").path.join("a.bmp");
    repobs_fixtures::write(&image, bitmap(8, 4));
    let mut window = review(&product);
    window.sees("8 × 4");
    std::fs::remove_file(&image).unwrap();
    window.sees("0 of 1 file");
    repobs_fixtures::write(&image, bitmap(16, 6));
    window.sees("0 of 2 files").keys(&[Key::Home]).sees("16 × 6");
}

#[test]
fn a_very_long_line_hides_only_itself() {
    let (product, feat) = task();
    feat.write("data.js", &format!("{}\nshort();\n", "x ".repeat(150_000)));
    let mut window = review(&product);
    window.sees_row("Added line 2: short();").until(|it| it.cursor().ends_with("‹long line›"));
    window.keys(&[Key::Enter]).until(|window| window.shows("‹cut›"));
}
