//! Tests seen marks against a simple model that records whether each line was ever shown.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;

use super::comparison::FileComparison;
use super::view::{FileView, StoredMarks, text_content};
use crate::model::{ChangedFile, Hunk, LineKind, Mark, MarkChange, Seen};

type Lines = Vec<String>;

/// A simulated user who views one file and marks it as seen. It holds the file's stored mark.
#[derive(Default)]
struct Reviewer {
    stored: Option<Arc<[u8]>>,
}

impl Reviewer {
    fn whole(&self, start: &Lines, working: &Lines) -> ChangedFile {
        self.view([start, working], None, false)
    }

    fn view(
        &self,
        shown: [&Lines; 2],
        whole: Option<[&Lines; 2]>,
        ignores_whitespace: bool,
    ) -> ChangedFile {
        let compare = |sides: [&Lines; 2]| {
            let [old, new] = sides.map(|lines| Some(text_content(lines.concat().into_bytes())));
            FileComparison::of(old, new)
        };
        let (shown, whole) = (compare(shown), whole.map(compare));
        let view = FileView {
            path: "file".into(),
            mark_path: "file".into(),
            shown: &shown,
            whole: whole.as_ref(),
            marks: StoredMarks { own: self.stored.as_ref(), ..StoredMarks::default() },
            narrowed: None,
            seen_version: None,
            is_conflicted: false,
            ignores_whitespace,
            has_lines: true,
        };
        view.file()
    }

    fn save(&mut self, change: MarkChange) {
        self.stored = change.apply(self.stored.as_deref()).map(Arc::from);
    }

    fn having_seen(start: &Lines, working: &Lines) -> Self {
        let mut reviewer = Self::default();
        reviewer.save(reviewer.whole(start, working).mark(true));
        reviewer
    }
}

/// Makes a file with one line for each word.
fn lines(words: &str) -> Lines {
    words.split_whitespace().map(|word| format!("{word}\n")).collect()
}

fn hunks(file: &ChangedFile) -> &[Hunk] {
    &file.diff.as_ref().unwrap().hunks
}

/// Each changed line with its sign, and whether it is seen.
fn signed(file: &ChangedFile, hunks: &[Hunk]) -> Vec<(String, Option<bool>)> {
    let diff = file.diff.as_ref().unwrap();
    let lines = hunks.iter().flat_map(|hunk| &hunk.lines).filter_map(|line| match line.kind {
        LineKind::Added => Some((format!("+{}", diff.new.line(line.new? as usize)), line.seen)),
        LineKind::Deleted => Some((format!("-{}", diff.old.line(line.old? as usize)), line.seen)),
        LineKind::Context => None,
    });
    lines.collect()
}

fn with_flag(file: &ChangedFile, seen: bool) -> Vec<String> {
    let lines = signed(file, hunks(file)).into_iter();
    lines.filter(|(_, flag)| *flag == Some(seen)).map(|(line, _)| line).collect()
}

#[test]
fn only_the_lines_that_are_new_in_their_place_are_unseen() {
    let start = "a b c d e f g h i j k l";
    let cases = [
        // What was marked, what it became, and what is unseen then.
        ("a b c X d e f g h i j k l", "a b c X Y d e f g h i j k l", "+Y"),
        ("a b c X e f g h i j k l", "a b c X Y f g h i j k l", "-e +Y"),
        ("a b c X e f g h i j k l", "a b c Y e f g h i j k l", "+Y"),
        ("a b c X d e f g h i j k l", "a b c X X d e f g h i j k l", "+X"),
        ("a b c X d e f g h i j k l", "a b c d X e f g h i j k l", "+X"),
        ("a b c X d e f g h i j k l", "a b c X d e f g h i X j k l", "+X"),
        ("a b c X Y d e f g h i j k l", "a b c Y d e f g h i j k l", ""),
        ("a b f g h i j k l", "a b d f g h i j k l", ""),
        ("a b d f g h i j k l", "a b f g h i j k l", "-d"),
    ];
    for (marked, now, unseen) in cases {
        let reviewer = Reviewer::having_seen(&lines(start), &lines(marked));
        let file = reviewer.whole(&lines(start), &lines(now));
        assert_eq!((file.seen, with_flag(&file, false).join(" ")), (Seen::Changed, unseen.into()));
    }
}

#[test]
fn a_brace_that_the_diff_pairs_anew_stays_seen() {
    let start = lines("a b } c d");
    let reviewer = Reviewer::having_seen(&start, &lines("a b } X Y Z } c d"));
    for (now, unseen) in [("a b X Y Z } c d", ""), ("a b N } X Y Z } M c d", "+N +M")] {
        let file = reviewer.whole(&start, &lines(now));
        assert_eq!((file.seen, with_flag(&file, false).join(" ")), (Seen::Changed, unseen.into()));
    }
}

#[test]
fn a_rebase_that_makes_the_diff_pair_other_braces_changes_nothing() {
    let (old, new) = ("p q r a b c d } e f g h s t u", "p q r A B C D } E F G H s t u");
    let reviewer = Reviewer::having_seen(&lines(old), &lines(new));
    let rebased = |text| lines(&format!("{}{text}", "} ".repeat(40)));
    let file = reviewer.whole(&rebased(old), &rebased(new));
    assert_eq!((file.seen, file.insertions, file.unseen_lines), (Seen::Seen, 9, 0));
}

#[test]
fn a_move_is_unseen_however_little_it_passes() {
    let cases = [
        ("a b c", "a X Y Z b c", "a b X Y Z c", 3),
        ("x x x x x x", "x x G x x x x", "x x x G x x x", 1),
        ("x x x x x x", "x x x G H x x x", "x x G H x x x x", 2),
    ];
    for (start, marked, now, unseen) in cases {
        let reviewer = Reviewer::having_seen(&lines(start), &lines(marked));
        let file = reviewer.whole(&lines(start), &lines(now));
        assert_eq!((file.seen, file.unseen_lines), (Seen::Changed, unseen), "{now}");
    }
}

#[test]
fn like_neighbours_hide_no_move_and_spoil_no_rebase() {
    let file = |blocks: &[&str]| lines(&blocks.join(" "));
    let (plain, guarded) = ("a b c d e f", "a b c GUARD d e f");
    let start = file(&[plain, "one", plain, "two", plain]);
    let reviewer = Reviewer::having_seen(&start, &file(&[plain, "one", guarded, "two", plain]));

    let moved = reviewer.whole(&start, &file(&[plain, "one", plain, "two", guarded]));
    assert_eq!((moved.seen, moved.unseen_lines), (Seen::Changed, 1));
    for (above, below) in [("new", ""), (plain, ""), ("", plain), (plain, plain)] {
        let with = |middle| file(&[above, plain, "one", middle, "two", plain, below]);
        assert_eq!(reviewer.whole(&with(plain), &with(guarded)).seen, Seen::Seen);
    }
}

#[test]
fn marks_from_one_answer_add_up_and_can_be_taken_back() {
    let (start, working) = (lines("a b c d e f g h i j"), lines("X b c d e f g h i Y"));
    let mut reviewer = Reviewer::default();
    let shown = reviewer.whole(&start, &working);
    reviewer.save(shown.mark_hunk(0, true));
    let partly = reviewer.whole(&start, &working);
    assert!(partly.is_partly_seen() && partly.seen == Seen::Unseen && partly.unseen_lines == 2);
    reviewer.save(shown.mark_hunk(1, true));
    assert_eq!(reviewer.whole(&start, &working).seen, Seen::Seen);
    reviewer.save(partly.restore_mark());
    assert_eq!(reviewer.whole(&start, &working), partly);
    reviewer.save(partly.mark(false));
    assert_eq!(reviewer.stored, None);
}

#[test]
fn a_stored_mark_means_the_same_in_every_build() {
    let reviewer = Reviewer::having_seen(&lines("a b c d"), &lines("a b X d"));
    let stored = reviewer.stored.unwrap();
    let hex: String = stored.iter().map(|byte| format!("{byte:02x}")).collect();
    let pinned = "01f7ccd3e7bbe8fd92fdc498fd8eaed1a5c67200010188c5c289fba4\
                  83fa24000188c5c289fba483fa24010101e09da1b320a07ce4020101";
    assert!(hex.starts_with(pinned), "{hex}");
    // Format 2 of the database stored only the pinned bytes, without the ids of the file's version.
    let released = Reviewer { stored: Some(stored[..pinned.len() / 2].into()) };
    assert_eq!(released.whole(&lines("a b c d"), &lines("a b X d")).seen, Seen::Seen);
    for length in (0..stored.len()).filter(|length| *length != pinned.len() / 2) {
        assert_eq!(Mark::from_bytes(&stored[..length]), None);
    }
}

/// A generator of test lines. Most differ from all others in more than whitespace, and a few are a
/// repeated `}`.
struct Author {
    rng: Rng,
    written: usize,
}

impl Author {
    fn line(&mut self) -> String {
        self.written += 1;
        match self.rng.u8(..5) {
            0 => "}\n".into(),
            _ => format!("line {}\n", self.written),
        }
    }

    fn text(&mut self, max: usize) -> Lines {
        (0..self.rng.usize(..=max)).map(|_| self.line()).collect()
    }

    fn edit(&mut self, text: &mut Lines) {
        let at = self.rng.usize(..=text.len());
        let span = at..(at + self.rng.usize(1..4)).min(text.len());
        match self.rng.u8(..5) {
            0 => drop(text.drain(span)),
            1 => drop(text.splice(at..at, self.text(4))),
            2 => drop(text.splice(span, self.text(3))),
            3 => text[span].iter_mut().for_each(|line| line.insert(0, ' ')),
            _ => {
                let moved: Lines = text.drain(span).collect();
                let to = self.rng.usize(..=text.len());
                text.splice(to..to, moved);
            }
        }
    }
}

#[test]
fn a_mark_never_covers_a_line_that_was_not_shown() {
    let mut covered = 0;
    for seed in 0..250 {
        let mut author = Author { rng: Rng::with_seed(seed), written: 0 };
        let mut start = author.text(40);
        let (mut parent, mut head, mut working) = (start.clone(), start.clone(), start.clone());
        let (mut reviewer, mut shown, mut drawn) = (Reviewer::default(), BTreeSet::new(), None);
        let mut braces_shown = 0;
        for step in 0..30 {
            let before = reviewer.whole(&start, &working);
            match author.rng.u8(..10) {
                0..=2 => author.edit(&mut working),
                3 => parent = std::mem::replace(&mut head, working.clone()),
                4 => author.edit(&mut start),
                5..=7 => {
                    let scopes = [[&start, &working], [&head, &working], [&parent, &head]];
                    let (scope, ignores_whitespace) =
                        (author.rng.usize(..3), author.rng.u8(..3) == 0);
                    let whole = (scope > 0).then_some(scopes[0]);
                    drawn = Some(reviewer.view(scopes[scope], whole, ignores_whitespace));
                }
                // What was drawn may be several edits old by now.
                _ => {
                    let Some(file) = &drawn else { continue };
                    let (change, read) = match author.rng.usize(..=hunks(file).len()) {
                        all if all == hunks(file).len() => (file.mark(true), hunks(file)),
                        one => (file.mark_hunk(one, true), &hunks(file)[one..=one]),
                    };
                    reviewer.save(change);
                    for (line, _) in signed(file, read) {
                        braces_shown += usize::from(line.ends_with('}'));
                        shown.insert(line);
                    }
                }
            }
            let now = reviewer.whole(&start, &working);
            let seen = with_flag(&now, true);
            let case = format!("seed {seed}, step {step}: {seen:?}");
            assert!(seen.iter().all(|line| shown.contains(line)), "{case}");
            assert!(
                seen.iter().filter(|line| line.ends_with('}')).count() <= braces_shown,
                "{case}"
            );
            assert_eq!(now.unseen_lines, with_flag(&now, false).len(), "{case}");
            if before.seen == Seen::Seen && now.seen == Seen::Seen {
                assert_eq!(with_flag(&before, true), seen, "{case}");
            }
            assert!(now.seen != Seen::Seen || now.unseen_lines == 0, "{case}");
            covered += seen.len();
        }
    }
    assert!(covered > 3_000, "only {covered} lines were ever seen");
}

/// Checks that seen lines stay seen, since marks that covered nothing would pass the test above.
/// The repeated braces let the diff group the same changed lines differently once a block is added.
#[test]
fn after_a_mark_only_a_new_block_is_unseen() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let start: Lines = (0..12).flat_map(|block| lines(&format!("old{block} }}"))).collect();
        let mut working = start.clone();
        for block in 0..rng.usize(1..6) {
            let at = rng.usize(..working.len() - 2);
            working.splice(at..at + rng.usize(..2), lines(&format!("new{block} }} more{block}")));
        }
        let reviewer = Reviewer::having_seen(&start, &working);
        assert_eq!(reviewer.whole(&start, &working).seen, Seen::Seen);
        let at = rng.usize(..=working.len());
        working.splice(at..at, lines("later }"));
        let mut unseen = with_flag(&reviewer.whole(&start, &working), false);
        assert!(unseen.iter().filter(|line| *line == "+}").count() <= 1, "seed {seed}");
        unseen.retain(|line| !line.ends_with('}'));
        assert_eq!(unseen, ["+later"], "seed {seed}");
    }
}

/// Reviews a file hunk by hunk, both as its whole change and as a diff from the seen version.
#[test]
fn no_line_that_was_added_or_withdrawn_unseen_ever_reads_as_seen() {
    let mut rounds_seen = 0;
    for seed in 0..300 {
        let mut author = Author { rng: Rng::with_seed(seed), written: 0 };
        let start = author.text(30);
        let (mut working, mut reviewer) = (start.clone(), Reviewer::default());
        author.edit(&mut working);
        reviewer.save(reviewer.whole(&start, &working).mark(true));
        let (mut seen_text, mut shown) = (working.clone(), BTreeSet::new());
        for step in 0..25 {
            let choice = author.rng.u8(..5);
            if choice == 0 {
                author.edit(&mut working);
            } else {
                let file = if choice == 1 {
                    reviewer.whole(&start, &working)
                } else {
                    reviewer.since([&start, &seen_text, &working])
                };
                if let Some(hunk) = author.rng.choice(0..hunks(&file).len()) {
                    shown.extend(
                        signed(&file, &hunks(&file)[hunk..=hunk]).into_iter().map(|(line, _)| line),
                    );
                    reviewer.save(file.mark_hunk(hunk, true));
                }
            }
            if reviewer.whole(&start, &working).seen == Seen::Seen && working != seen_text {
                for (sign, from, to) in [('-', &seen_text, &working), ('+', &working, &seen_text)] {
                    for line in
                        from.iter().filter(|line| line.contains("line") && !to.contains(line))
                    {
                        let line = format!("{sign}{}", line.trim_end());
                        assert!(shown.contains(&line), "seed {seed}, step {step}: {line}");
                    }
                }
                (seen_text, shown) = (working.clone(), BTreeSet::new());
                rounds_seen += 1;
            }
        }
    }
    assert!(rounds_seen > 300, "only {rounds_seen} rounds were ever finished");
}

#[test]
fn a_line_that_was_seen_only_as_a_hunk_and_then_removed_is_not_covered_by_another_hunk() {
    let with =
        |first: &str, last: &str| lines(&format!("a {first} b c d e f g h i j k l {last} m own"));
    let (start, seen) = (lines("a b c d e f g h i j k l m"), with("", ""));
    let mut reviewer = Reviewer::having_seen(&start, &seen);
    reviewer.save(reviewer.since([&start, &seen, &with("GUARD", "later")]).mark_hunk(0, true));
    for working in [with("", "later"), seen.clone()] {
        let file = reviewer.since([&start, &seen, &working]);
        assert!(file.hides_withdrawn());
        reviewer.save(file.mark_hunk(0, true));
        assert_eq!(reviewer.whole(&start, &working).seen, Seen::Changed);
    }
}

impl Reviewer {
    fn since(&self, [start, seen, working]: [&Lines; 3]) -> ChangedFile {
        let content = |lines: &Lines| Some(text_content(lines.concat().into_bytes()));
        let [shown, whole] =
            [seen, start].map(|old| FileComparison::of(content(old), content(working)));
        let view = FileView {
            path: "file".into(),
            mark_path: "file".into(),
            shown: &shown,
            whole: Some(&whole),
            narrowed: None,
            seen_version: Some(crate::model::SeenVersion::Found),
            marks: StoredMarks { own: self.stored.as_ref(), ..StoredMarks::default() },
            is_conflicted: false,
            ignores_whitespace: false,
            has_lines: true,
        };
        view.file()
    }
}
