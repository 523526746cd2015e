use super::*;

fn foldable_of(files: &[(&str, &str, &str)]) -> Vec<Foldable> {
    let hashed = files.iter().map(|(path, old, new)| {
        let [old, new] = [old, new].map(|text| FileText::new(text.as_bytes().to_vec()));
        HashedChange::of(path, &old, &new, &hunks::runs(&old, &new).unwrap())
    });
    let hashed: Vec<_> = hashed.collect();
    let files = files.iter().zip(&hashed);
    let files = files.map(|((path, ..), change)| FileToFold { path, change, may_repeat: true });
    foldable(&files.collect::<Vec<_>>())
}

fn is_formatting(path: &str, old: &str, new: &str) -> bool {
    foldable_of(&[(path, old, new)])[0].reformatted_lines > 0
}

fn block(name: &str, lines: usize) -> String {
    (0..lines).map(|line| format!("let {name}_{line} = compute({line});\n")).collect()
}

#[test]
fn white_space_without_meaning_is_formatting() {
    for (path, old, new) in [
        ("a.rs", "call(first,second);\n", "call(\n    first,\n    second\n);\n"),
        ("a.rs", "fn f<'a>(x:&'a str) { g('\"',x) }\n", "fn f<'a>(x: &'a str) { g('\"', x) }\n"),
        ("a.rs", "a(); // note\nb();\n", "a();  // note\n\nb();\n"),
        ("a.rs", "a();\r\nb();", "a();\nb();\n"),
        ("a.rs", "if a { b(\nc\n) }\n", "if a {\nb(\nc\n)\n}\n"),
        ("a.py", "x=f(a,\n  b)\n", "x = f(\n    a, b\n)\n"),
        ("a.py", "def f():\n    pass\ny = 1\n", "def f():\n    pass  \n\n\ny = 1\n"),
        ("a.ts", "const a = b.c().d(e / f);\n", "const a = b\n  .c()\n  .d(e/f);\n"),
        ("a.tsx", "<p>\nText\n</p>\n", "<p>\n  Text\n</p>\n"),
        ("a.go", "x := a+b\n", "x := a +\n\tb\n"),
        ("a.cs", "if (a) {\n}\n", "if (a)\n{\n}\n"),
        ("a.json", "{\"a\":[1,2]}\n", "{\n  \"a\": [1, 2]\n}\n"),
        ("a.css", "a{color: red;}\n", "a {\n  color: red;\n}\n"),
        ("a.toml", "a=1\n", "a = 1\n"),
        ("a.sh", "if a; then\nb # it's\nfi\n", "if a; then\n  b # it's\nfi\n"),
        ("a.md", "One two\nthree.\n", "One two three.\n"),
    ] {
        assert!(is_formatting(path, old, new), "{path}: {old:?}");
        assert!(is_formatting(path, new, old), "{path}: {new:?}");
    }
}

#[test]
fn white_space_that_could_change_meaning_is_not() {
    for (path, old, new) in [
        ("a.rs", "let a = \"one two\";\n", "let a = \"one  two\";\n"),
        ("a.rs", "let a = \"\nb\nc\nd\ne\nf( g\n\";\n", "let a = \"\nb\nc\nd\ne\nf(g\n\";\n"),
        ("a.rs", "let a = r#\"x\"( y\"#;\n", "let a = r#\"x\"(y\"#;\n"),
        ("a.rs", "f(' ');\n", "f('\t');\n"),
        ("a.rs", "let mut x = 1;\n", "let mutx = 1;\n"),
        ("a.rs", "// note;\nrun();\n", "// note; run();\n"),
        ("a.rs", "a & &b\n", "a &&b\n"),
        ("a.c", "#define F (x)\n", "#define F(x)\n"),
        ("a.c", "#define A 1;\nb();\n", "#define A 1; b();\n"),
        ("a.c", "a = b - -c;\n", "a = b--c;\n"),
        ("a.cs", "var a = @\"x\"\"( y\";\n", "var a = @\"x\"\"(y\";\n"),
        ("a.js", "return x;\n", "return\nx;\n"),
        ("a.js", "a\n++b\n", "a++\nb\n"),
        ("a.js", "a = /, b/;\n", "a = /,b/;\n"),
        ("a.js", "a = `${b ? `, c` : d}`;\n", "a = `${b ? `,c` : d}`;\n"),
        ("a.jsx", "a = <p><b>x</b> <i>y</i></p>;\n", "a = <p><b>x</b><i>y</i></p>;\n"),
        ("a.go", "return f(x)\n", "return\nf(x)\n"),
        ("a.go", "//go:build x\n", "// go:build x\n"),
        ("a.kt", "val a = b - c\n", "val a = b\n- c\n"),
        ("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n"),
        ("a.py", "a = b\n(c)\n", "a = b(c)\n"),
        ("a.py", "a = \"\"\"\nb\n\"\"\"\n", "a = \"\"\"\nb\n\n\"\"\"\n"),
        ("a.py", "a = f\"{\", \".join(b)}\"\n", "a = f\"{\",\".join(b)}\"\n"),
        ("a.css", "a :hover {}\n", "a:hover {}\n"),
        ("a.sh", "rm -rf /tmp/x\n", "rm -rf / tmp/x\n"),
        ("a.sh", "a \\\nb\n", "a \\ \nb\n"),
        ("a.sh", "cat <<E\nb\nE\n", "cat <<E\n  b\nE\n"),
        ("a.sh", "a\n", "a\r\n"),
        ("a.yml", "a:\n  b: 1\nc: 2\n", "a:\n  b: 1\n  c: 2\n"),
        ("Makefile", "a:\n\tb\n", "a:\n    b\n"),
        ("a.md", "- a\n- b\n", "- a\n  - b\n"),
        ("a.md", "One.\nTwo.\n", "One.\n\nTwo.\n"),
        ("a.md", "```\na b\n```\n", "```\na  b\n```\n"),
        ("data.tsv", "a\t\tb\n", "a\tb\n"),
    ] {
        assert!(!is_formatting(path, old, new), "{path}: {old:?}");
        assert!(!is_formatting(path, new, old), "{path}: {new:?}");
    }
}

#[test]
fn respacing_code_is_formatting_until_it_touches_a_string() {
    let mut rng = fastrand::Rng::with_seed(28);
    for _ in 0..300 {
        let words = ["name", "\"a, b\"", "'\"'", "r#\"\" (\"#", "/* \" */", "12", "\"\\\" ;\n\""];
        let tokens: Vec<_> = (0..rng.usize(2..12)).map(|_| rng.choice(words).unwrap()).collect();
        let mut write = |tokens: &[&str]| {
            let mut gap = || rng.choice(["", " ", "\n", "\n\t"]).unwrap();
            let listed: String =
                tokens.iter().map(|it| format!("{it}{},{}", gap(), gap())).collect();
            format!("f({listed});\n")
        };
        let (old, new) = (write(&tokens), write(&tokens));
        assert_eq!(is_formatting("a.rs", &old, &new), old != new, "{old:?} {new:?}");
        let (single, edited) =
            (old.replace('\n', " "), old.replace('\n', " ").replace("a, b", "a,b"));
        assert!(!is_formatting("a.rs", &single, &edited), "{edited:?}");
    }
}

#[test]
fn a_move_links_both_ends_and_leaves_its_edit_to_read() {
    let (moved, rest) = (block("moved", 8), block("rest", 30));
    let edited = moved.replace("compute(4)", "compute(40)").replace("let", "  let");
    let found = foldable_of(&[("a.rs", &(moved + &rest), &rest), ("b.rs", "", &edited)]);
    assert_eq!(found.iter().map(|it| it.folded_lines).collect::<Vec<_>>(), [7, 7]);
    let other = |lines| crate::model::OtherEnd { path: "a.rs".into(), lines };
    let kinds: Vec<_> = found[1].blocks[1].iter().map(|block| block.kind.clone()).collect();
    let moved = |lines| BlockKind::Moved { other: other(lines), indent: 0 };
    assert_eq!(kinds, [moved(0..4), BlockKind::Edited(other(4..5)), moved(5..8)]);
}

#[test]
fn copies_short_blocks_and_lines_indented_in_place_have_not_moved() {
    let (own, rest) = (block("own", 4), block("rest", 30));
    let moved = |files: &[(&str, &str, &str)]| {
        foldable_of(files).iter().map(|it| it.moved_lines).sum::<usize>()
    };
    assert_eq!(moved(&[("a.rs", &own, ""), ("b.rs", "", &own), ("c.rs", "", &own)]), 8);
    for small in [&*block("own", 2), "}\n}\n}\n}\n"] {
        assert_eq!(moved(&[("a.rs", small, ""), ("b.rs", "", small)]), 0);
    }
    let indented = format!("if ready:\n{}{rest}", own.replace("let", "    let"));
    assert_eq!(moved(&[("a.py", &(own.clone() + &rest), &indented)]), 0);
}

#[test]
fn indentation_that_has_meaning_shows_in_a_move() {
    let old = "def total(cart):\n    for item in cart:\n        add(item)\n    finish(cart)\n";
    let new = old
        .replace("    finish", "        finish")
        .lines()
        .map(|it| format!("    {it}\n"))
        .collect::<String>();
    let found = foldable_of(&[("a.py", old, ""), ("b.py", "", &new)]);
    let kinds: Vec<_> = found[1].blocks[1].iter().map(|block| &block.kind).collect();
    assert!(matches!(kinds[..], [BlockKind::Moved { indent: 4, .. }, BlockKind::Reindented(_)]));
    assert_eq!((found[1].moved_lines, found[1].folded_lines), (4, 3));
}

#[test]
fn a_repeated_hunk_is_read_in_its_first_place() {
    let same = |path| (path, "use old::Cart;\n", "use new::Cart;\n");
    assert!(foldable_of(&[same("a.rs"), same("b.rs")]).iter().all(|it| it.repeats.is_empty()));
    let other = ("d.rs", "use old::Cart;\n", "use new::Card;\n");
    let found = foldable_of(&[same("a.rs"), same("b.rs"), same("c.rs"), other]);
    assert_eq!(found.iter().map(|it| it.folded_lines).collect::<Vec<_>>(), [0, 2, 2, 0]);
    let paths = found[2].repeats[0].places.iter().map(|place| &*place.path);
    assert_eq!(paths.collect::<Vec<_>>(), ["a.rs", "b.rs", "c.rs"]);
}

#[test]
fn every_moved_line_has_one_equal_line_at_the_other_end() {
    let mut rng = fastrand::Rng::with_seed(28);
    for _ in 0..200 {
        let kinds = rng.usize(2..40);
        let mut blocks: Vec<String> = Vec::new();
        for _ in 0..8 {
            let lines =
                (0..rng.usize(1..45)).map(|_| format!("statement_{}();\n", rng.usize(..kinds)));
            blocks.push(lines.collect());
        }
        let old = [blocks[..4].concat(), blocks[4..].concat()];
        rng.shuffle(&mut blocks);
        let new = [blocks[..3].concat(), blocks[3..7].concat()];
        let found = foldable_of(&[("0", &old[0], &new[0]), ("1", &old[1], &new[1])]);
        let lines = |text: &str, at: &Range<u32>| -> String {
            text.lines().skip(at.start as usize).take(at.len()).collect()
        };
        let mut balance = 0;
        for (file, own) in found.iter().enumerate() {
            for (side, [texts, others]) in [[&old, &new], [&new, &old]].into_iter().enumerate() {
                let blocks = &own.blocks[side];
                assert!(blocks.is_sorted_by(|one, next| one.lines.end <= next.lines.start));
                for block in blocks {
                    let BlockKind::Moved { other, .. } = &block.kind else { continue };
                    let source = &others[other.path.parse::<usize>().unwrap()];
                    assert_eq!(lines(&texts[file], &block.lines), lines(source, &other.lines));
                    balance += block.lines.len() as isize * [1, -1][side];
                }
            }
        }
        assert_eq!(balance, 0);
    }
}
