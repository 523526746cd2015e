use super::*;

fn located(old: &str, lines: RangeInclusive<usize>, new: &str) -> Option<RangeInclusive<usize>> {
    let stored = Anchor::new(&Lines::of(old.as_bytes()), lines).to_bytes();
    Anchor::from_bytes(&stored).unwrap().locate(&Lines::of(new.as_bytes()))
}

/// In these cases each word is a line, and a star marks the commented line and where it should be
/// found.
#[test]
fn a_line_is_followed_and_a_look_alike_is_not() {
    let cases = [
        ("a *b c", "x y a *b c"),
        ("a *b c", "a x *b y c"),
        ("a *return c", "x *return y"),
        ("a *b c d e f", "d e f a *b c"),
        ("a } b *} c }", "x } a } b *} c }"),
        ("a *} b }", "a *} x } b }"),
        ("a *} b } c }", "a *} c }"),
        ("a *} b", "a x *} y b"),
        ("@ a } *@ b }", "@ a } @ x } *@ b }"),
        ("a } b *} c }", "a } B *} c }"),
        ("@ a b } *@ c d }", "@ a b } @ x y }"),
        ("} *} }", "} *} }"),
        ("a b *i++ c d", "a B *i++ C d"),
        ("a } *} } b", "a x } *} } y b"),
        ("a f *} g b", "a F } G b"),
        ("a *b c", "a B c"),
        ("a } b *} c }", "a } c }"),
        ("a *return b c d", "a b c return d"),
        ("a return b *return c", "a return c"),
        ("a f *} b", "a g } h b"),
        ("a *return b", "a return x return b"),
        ("a *b", ""),
    ];
    for (old, new) in cases {
        let starred = |text: &str| text.split(' ').position(|word| word.starts_with('*'));
        let file = |text: &str| text.replace('*', "").replace(' ', "\n");
        let line = starred(old).unwrap();
        let right = starred(new).map(|line| line..=line);
        assert_eq!(located(&file(old), line..=line, &file(new)), right, "{old} to {new}");
    }
}

const PAY: &str = "def pay():\n    cart = load()\n    charge(cart)\n    return cart\n";

#[test]
fn a_line_is_followed_into_a_block_and_out_of_it() {
    let guarded = PAY.replace("    charge", "    if cart:\n        charge");
    assert_eq!(located(PAY, 2..=2, &guarded), Some(3..=3));
    assert_eq!(located(&guarded, 3..=4, PAY), Some(2..=3));
    assert_eq!(located(PAY, 1..=3, &PAY.replace("    ", "\t")), Some(1..=3));
    let method: String = PAY.lines().map(|line| format!("    {line}\n")).collect();
    assert_eq!(located(PAY, 3..=3, &format!("class Till:\n{method}")), Some(4..=4));
}

#[test]
fn a_look_alike_in_another_function_is_not_the_line() {
    let empty = "def empty(cart):\n    cart.clear()\n    return cart\n";
    for (above, below) in
        [("", ""), ("", "\ndef size():\n    return 0\n"), ("import os\n\n", "\nmain()\n")]
    {
        let line = above.lines().count() + 3;
        let [old, new] = [PAY, empty].map(|function| format!("{above}{function}{below}"));
        assert_eq!(located(&old, line..=line, &new), None, "{new}");
    }
}

#[test]
fn a_comment_does_not_go_with_a_copy_of_its_function() {
    let first = "def load():\n    return read()\n\n";
    let (copy, original) = (PAY.replace("pay", "renew"), PAY.replace("    return cart\n", ""));
    let found = located(&format!("{first}{PAY}"), 5..=5, &format!("{copy}\n{first}{original}"));
    assert!(found.clone().is_none_or(|lines| lines == (10..=10)), "{found:?}");
}

#[test]
fn line_endings_and_a_byte_order_mark_make_no_difference() {
    assert_eq!(located("a\nb\nb", 0..=2, "\u{feff}a\r\nb\r\nb\r\n"), Some(0..=2));
}

#[test]
fn a_range_ends_at_the_last_of_its_lines_that_is_left() {
    let old = "a\nb\nc\nd\ne\n";
    assert_eq!(located(old, 1..=3, "a\nb\nx\nc\nd\ne\n"), Some(1..=4));
    assert_eq!(located(old, 1..=3, "a\nb\nc\nD\ne\n"), Some(1..=2));
    assert_eq!(located(old, 1..=3, "a\nB\nc\nd\ne\n"), None);
}

#[test]
fn damaged_bytes_never_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    let (old, new) = (Lines::of(b"a\n}\nb\n}\nc\n"), Lines::of(b"x\na\n}\n}\nc\n"));
    let sound = Anchor::new(&old, 1..=3).to_bytes();
    for _ in 0..5_000 {
        let mut bytes = sound.clone();
        bytes[rng.usize(..sound.len())] = rng.u8(..);
        let found = Anchor::from_bytes(&bytes).and_then(|anchor| anchor.locate(&new));
        assert!(found.is_none_or(|lines| *lines.end() < new.count()));
    }
}

/// Every function ends in the same two lines, and the test tracks which function each belongs to.
#[test]
fn when_functions_come_and_go_a_comment_is_on_its_own_line_or_on_none() {
    let (mut rng, mut serial) = (fastrand::Rng::with_seed(11), 0..);
    let mut function = || {
        let name = serial.next().unwrap();
        let texts =
            [format!("fn f{name}() {{"), format!("step({name});"), "Ok(())".into(), "}".into()];
        texts.into_iter().enumerate().map(|(nth, text)| ((name, nth), text)).collect::<Vec<_>>()
    };
    let text =
        |lines: &[(_, String)]| lines.iter().map(|it| format!("{}\n", it.1)).collect::<String>();
    for _ in 0..500 {
        let mut functions: Vec<_> = (0..8).map(|_| function()).collect();
        let old = functions.concat();
        for _ in 0..rng.usize(1..5) {
            let place = rng.usize(..functions.len());
            match rng.u8(..3) {
                0 => functions.insert(place, function()),
                1 => drop(functions.remove(place)),
                _ => functions.swap(place, 0),
            }
        }
        let (new, line) = (functions.concat(), rng.usize(..old.len()));
        let right = new.iter().position(|(id, _)| *id == old[line].0).map(|line| line..=line);
        let found = located(&text(&old), line..=line, &text(&new));
        assert_eq!(found, right, "line {line} of\n{}in\n{}", text(&old), text(&new));
    }
}
