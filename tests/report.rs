use repobs_fixtures::PRIVATE;
use repobs_fixtures::claude::ClaudeLog;

use crate::support::Product;

#[test]
fn text_stays_text_notes_stay_private_and_a_failed_source_is_a_notice() {
    let (product, repo) = Product::with_repo();
    let log = ClaudeLog::new(&product, repo.worktree("topic").edit_line(3, "topic").path.clone());
    log.turn().title("<script>x</script> | ![](http://x.invalid)").waiting("input needed");
    product.run(&["annotate", &log.id(), "--note", "secret <img src=x>", "--item", "ship *it*"]);
    let gone = product.repo("gone").path;
    product.add(&gone);
    std::fs::remove_dir_all(gone).unwrap();

    let page = |name: &str, flags: &[&str]| {
        product.run(&[&["report", &product.file(name)], flags].concat());
        std::fs::read_to_string(product.file(name)).unwrap()
    };
    for name in ["r.html", "r.md"] {
        let (plain, with_notes) = (page(name, &[]), page(name, &["--notes"]));
        for wanted in [
            "Asked a question",
            "Unmerged",
            "its commits are not merged",
            "25.3k",
            "ship ",
            "The repository is missing",
        ] {
            assert!(plain.contains(wanted), "{name} lacks {wanted}");
        }
        assert!(!plain.contains("secret") && with_notes.contains("secret &lt;img"));
        assert!(
            ["<script", "<img", "<link", PRIVATE]
                .iter()
                .all(|unwanted| !with_notes.contains(unwanted))
        );
    }
    assert!(page("r.md", &[]).contains(r"\| !\[\](http\://x.invalid)"));
    assert!(product.refusal(&["report", &product.file("r.pdf")]).contains(".html or .md"));
}

#[test]
fn a_note_keeps_its_shape() {
    let (product, repo) = Product::with_repo();
    let id = ClaudeLog::new(&product, &repo.path).turn().id();
    product.run(&["annotate", &id, "--note", "plan:\r\n  - one\n\n\n\tab\tc\n1."]);
    let page = |name: &str| {
        product.run(&["report", &product.file(name), "--notes"]);
        std::fs::read_to_string(product.file(name)).unwrap()
    };
    let lines = ["plan:", r"~~\- one", "~", "~", "~~~~ab~ c", r"1\."];
    let quoted = lines.map(|line| format!("> {}  \n", line.replace('~', "&nbsp;"))).concat();
    assert!(page("r.md").contains(&quoted), "{}", page("r.md"));
    assert!(page("r.html").contains("plan:\n  - one\n\n\n    ab  c\n1.\n"));
}
