use FlagKind::*;

use super::{FileFacts, findings, flags};
use crate::git::line_diff::runs_or_replacement;
use crate::model::{FileText, Fingerprint, Flag, FlagKind};
use crate::review::FileDelta;

/// The kinds of flag on a change, given each file's path, old text and new text.
fn kinds(files: &[(&str, &str, &str)]) -> Vec<FlagKind> {
    flags_of(files).iter().map(|flag| flag.kind).collect()
}

fn flags_of(files: &[(&str, &str, &str)]) -> Vec<Flag> {
    let found = files.iter().map(|&(path, old, new)| {
        let (runs, facts) = (
            runs_or_replacement(old.as_bytes(), new.as_bytes()),
            FileFacts { path, old_path: None, is_added: old.is_empty() },
        );
        let [old, new] = [old, new].map(|text| FileText::new(text.into()));
        let delta = FileDelta {
            old: &old,
            new: &new,
            runs: &runs,
            fingerprint: Fingerprint::default(),
            metadata: 0,
            ids: [None; 2],
        };
        (path, findings(facts, delta))
    });
    let found: Vec<_> = found.collect();
    flags(found.iter().map(|(path, findings)| (*path, &findings[..])))
}

#[test]
fn a_focused_test_is_told_from_a_skipped_one() {
    let cases = [
        ("a.test.ts", "it.only('adds', () => {});\n", true),
        ("a.test.ts", "  fit('adds', () => {});\n", true),
        ("a.test.ts", "xit('adds', () => {});\n", false),
        ("a_test.go", "f.Skip()\n", false),
    ];
    for (path, line, is_focused) in cases {
        let reason = &flags_of(&[(path, "\n", line)])[0].reason;
        assert_eq!(reason.contains("focused"), is_focused, "{line}");
    }
}

#[test]
fn a_deleted_or_skipped_test_is_flagged_in_each_language_and_a_moved_one_is_not() {
    let languages = [
        ("a.rs", "#[test]\nfn adds() {}\n", "#[ignore]\n"),
        ("test_a.py", "def test_adds():\n    pass\n", "@pytest.mark.skip\n"),
        ("a.test.ts", "it('adds', () => {});\n", "describe.skip('all', () => {});\n"),
        ("a_test.go", "func TestAdds(t *testing.T) {}\n", "t.Skip()\n"),
        ("A.cs", "[Fact]\nvoid Adds() {}\n", "[Ignore]\n"),
        ("ATest.java", "@Test\nvoid adds() {}\n", "@Disabled\n"),
        ("ATest.kt", "@Test\nfun adds() {}\n", "@Ignore\n"),
        ("a_spec.rb", "it 'adds' do\nend\n", "skip\n"),
    ];
    for (path, test, skip) in languages {
        let (skipped, other) = (format!("{skip}{test}"), format!("z{path}"));
        assert_eq!(kinds(&[(path, test, "\n")]), [TestRemoved], "{path}");
        assert_eq!(kinds(&[(path, test, &skipped)]), [TestSkipped], "{path}");
        assert_eq!(kinds(&[(path, &skipped, "\n"), (&other, "", &skipped)]), [], "{path}");
    }
}

#[test]
fn each_other_rule_flags_what_is_new_and_nothing_that_resembles_it() {
    let token = format!("key = \"ghp_{}\"\n", "a1B2".repeat(9));
    let cases: &[(&str, &str, &str, &[FlagKind])] = &[
        ("a.py", "", &token, &[Secret]),
        ("a.py", &token, &format!("x = 1\n{token}"), &[]),
        ("a.md", "", "AKIAIOSFODNN7EXAMPLE\n", &[]),
        (".env", "", "A=1\n", &[Secret]),
        (".env.example", "", "A=1\n", &[]),
        (
            "Cargo.toml",
            "[dependencies]\na = \"1\"\n",
            "[dependencies]\na = \"1\"\nb = \"1\"\n",
            &[Dependency],
        ),
        ("Cargo.toml", "[dependencies]\na = \"1\"\n", "[dependencies]\na = \"2\"\n", &[]),
        ("pyproject.toml", "", "[tool.setuptools.packages.find]\nwhere = [\"src\"]\n", &[]),
        ("Pipfile", "", "[packages]\nrequests = \"*\"\n", &[Dependency]),
        ("composer.json", "{}", r#"{"repositories": [{"url": "https://a.test"}]}"#, &[Dependency]),
        ("app/opencode.jsonc", "a\n", "b\n", &[AgentRules]),
        (".claude/settings.json", "a\n", "b\n", &[AgentRules]),
        (".github/workflows/ci.yml", "on: push\n", "on: never\n", &[Automation]),
        ("AGENTS.md", "a\n", "b\n", &[AgentRules]),
        (
            "a.c",
            "a\n",
            &format!("{} HEAD\na\n=======\nb\n{} other\n", "<".repeat(7), ">".repeat(7)),
            &[ConflictMarker],
        ),
        ("a.rst", "", "Title\n=======\n", &[]),
        ("a.c", "", "if (a) /* \u{202e} */\n", &[HiddenText]),
    ];
    for &(path, old, new, right) in cases {
        assert_eq!(kinds(&[(path, old, new)]), right, "{path}: {new}");
    }
}

#[test]
fn a_skip_or_a_conflict_that_goes_does_not_hide_another_that_comes() {
    let tests = |first, second| format!("{first}fn a() {{}}\nfn b() {{}}\n{second}fn c() {{}}\n");
    let first_is_skipped = tests("#[ignore]\n", "");
    assert_eq!(kinds(&[("a.rs", &first_is_skipped, &tests("", "#[ignore]\n"))]), [TestSkipped]);
    assert_eq!(kinds(&[("a_test.go", "t.Skip(\"slow\")\n", "t.Skip(\"flaky\")\n")]), []);

    let conflict = |line| format!("{} HEAD\n{line}\n", "<".repeat(7));
    let (resolved, new) = (conflict("a"), conflict("b"));
    assert_eq!(kinds(&[("a.c", &resolved, "a\n"), ("b.c", "b\n", &new)]), [ConflictMarker]);
}

#[test]
fn a_private_key_that_replaces_another_is_flagged() {
    let block = |kind: &str, body: &str| {
        let (shared, body) = ("b3Bl".repeat(16), body.repeat(16));
        format!("-----BEGIN {kind}-----\n{shared}\n{body}\n{body}\n-----END {kind}-----\n")
    };
    for (kind, right) in [("OPENSSH PRIVATE KEY", &[Secret][..]), ("CERTIFICATE", &[])] {
        assert_eq!(kinds(&[("a.txt", &block(kind, "a1B2"), &block(kind, "c3D4"))]), right);
    }
    let key = block("PRIVATE KEY", "a1B2");
    assert_eq!(kinds(&[("a.txt", &key, &format!("{key}{}\n", "c3D4".repeat(16)))]), []);
}
