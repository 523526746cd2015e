use fastrand::Rng;

use super::{Attribution, LineEdit, attribute};
use crate::git::line_diff::runs_or_replacement;
use crate::model::FileText;

fn attributed(old: &str, new: &str, edits: &[LineEdit]) -> Attribution {
    let runs = runs_or_replacement(old.as_bytes(), new.as_bytes());
    let [old, new] = [old, new].map(|text| FileText::new(text.into()));
    attribute(&old, &new, &runs, &edits.iter().collect::<Vec<_>>())
}

#[test]
fn a_brace_takes_its_author_from_its_place() {
    let first = "fn first_function() {\n}\n";
    let second = format!("{first}fn second_function() {{\n}}\n");
    let typed = format!("{second}fn typed_by_hand() {{\n}}\n");
    let edits = [LineEdit::created(first), LineEdit::replaced(first, &second)];
    assert_eq!(
        attributed("", &typed, &edits).added,
        [Some(0), Some(0), Some(1), Some(1), None, None]
    );
}

#[test]
fn authors_hold_through_a_formatter() {
    let written = "let total = add(first_value, second_value);\n";
    let formatted = "let total = add(\n    first_value,\n    second_value\n);\n";
    assert_eq!(attributed("", formatted, &[LineEdit::created(written)]).added, [Some(0); 4]);
}

#[test]
fn lines_that_are_gone_with_no_edit_count_as_lost() {
    let (old, new) = (
        "first line here\nlast line here\n",
        "first line here\nadded by the agent\nlast line here\n",
    );
    assert_eq!(attributed(old, old, &[LineEdit::replaced(old, new)]).losses, [(1, 1)]);
    assert_eq!(attributed(old, new, &[LineEdit::replaced(old, new)]).losses, [(1, 0)]);
}

/// A line in the test's model of a file, with its true author and its number in the file's first
/// version.
#[derive(Clone)]
struct Line {
    text: String,
    author: Option<u32>,
    original: Option<usize>,
}

fn text(lines: &[Line]) -> String {
    lines.iter().map(|line| line.text.clone() + "\n").collect()
}

#[test]
fn authors_agree_with_a_model_that_knows_who_wrote_each_line() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        // With edits that no log shows, a line may lose its author, but never get a wrong one.
        let has_unlogged = seed % 2 == 1;
        let original = |index| Line {
            text: format!("original_line({index});"),
            author: None,
            original: Some(index),
        };
        let mut file: Vec<_> = (0..rng.usize(..30)).map(original).collect();
        let (old, mut deleted, mut edits) = (text(&file), vec![None; file.len()], Vec::new());
        for step in 0..rng.usize(1..12) {
            let author = (!has_unlogged || rng.usize(..4) > 0).then_some(edits.len() as u32);
            let (before, start) = (text(&file), rng.usize(..=file.len()));
            let end = file.len().min(start + rng.usize(..3));
            let added = (0..rng.usize(..4)).map(|index| Line {
                text: format!("added_line({step}, {index});"),
                author,
                original: None,
            });
            for index in file.splice(start..end, added).filter_map(|line| line.original) {
                deleted[index] = author;
            }
            edits.extend(author.map(|_| LineEdit::replaced(&before, &text(&file))));
        }
        let found = attributed(&old, &text(&file), &edits);
        let added = found.added.iter().zip(file.iter().map(|line| &line.author));
        for (found, right) in added.chain(found.deleted.iter().zip(&deleted)) {
            assert!(
                found == right || has_unlogged && found.is_none(),
                "seed {seed}: {found:?} for {right:?}"
            );
        }
    }
}
