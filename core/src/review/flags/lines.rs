//! Finds the flags that changed lines raise: removed or skipped tests, secrets, conflict markers
//! and hidden text.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Match, Regex, RegexBuilder};
use xxhash_rust::xxh3::xxh3_64;

use super::{FileFacts, Finding};
use crate::model::{FileText, FlagKind, LineKind};
use crate::review::FileDelta;

/// How one language declares and skips tests. Each pattern must match from the start of a line, so
/// that comments and most strings do not count.
struct Language {
    extensions: &'static [&'static str],
    /// The pattern for the declaration of a test. The matched text identifies the test, so it
    /// should include the test's name.
    test: &'static str,
    skip: &'static str,
    /// Whether the patterns apply only to files whose path mentions tests.
    needs_test_path: bool,
}

const LANGUAGES: &[Language] = &[
    Language {
        extensions: &["rs"],
        test: r"#\[(\w+::)*(test|rstest|wasm_bindgen_test)[\](]",
        skip: r"(#\[.*\] *)?#\[(ignore\b|cfg_attr\(.*, *ignore\b)",
        needs_test_path: false,
    },
    Language {
        extensions: &["py"],
        test: r"(async +)?def test\w*\(",
        skip: r"(@|pytestmark *= *\[?)((pytest\.)?mark\.(skip|skipif|xfail)|(unittest\.)?(skip|skipIf|skipUnless|expectedFailure))\b|(pytest\.(skip|xfail)|self\.skipTest|raise (unittest\.)?SkipTest)\(",
        needs_test_path: true,
    },
    Language {
        extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
        test: r#"([xf]?it|x?test|Deno\.test)(\.(only|skip|concurrent|fails|failing|fixme|serial))*(\(\s*["'`{]|\.each\b)[^,\n]*"#,
        skip: r"(it|test|describe|suite|context)(\.\w+)*\.(skip|skipIf|only|fails?|failing|fixme)\b|(xit|xtest|xdescribe|fit|fdescribe|this\.skip)\(",
        needs_test_path: true,
    },
    Language {
        extensions: &["go"],
        test: r"func (\(\w+ \*?\w+\) )?(Test|Fuzz)[A-Z_0-9]\w*\((\w+ \*testing\.[TF])?\)",
        skip: r"(if .*\{ *)?\w+(\.T\(\))?\.Skip(f|Now)?\(",
        needs_test_path: true,
    },
    Language {
        extensions: &["cs"],
        test: r"\[(Fact|Theory|Test|TestMethod|DataTestMethod)[\](,]",
        skip: r"\[(Fact|Theory|InlineData)\(.*\bSkip *=|\[(\w+, *)*(Ignore|Explicit)[\](,]|Assert\.(Ignore|Inconclusive|Skip)\(",
        needs_test_path: false,
    },
    Language {
        extensions: &["java", "kt"],
        test: r"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest)\b",
        skip: r"(@\w+ +)?@(\w+\.)*(Disabled\w*|Ignore)\b|@Test\(.*enabled *= *false",
        needs_test_path: true,
    },
    Language {
        extensions: &["rb"],
        test: r#"def test_\w+|(x?it|test) ["'][^\n]*"#,
        skip: r"(skip|pending)($|[ (])|(xit|xdescribe|fit|fdescribe) ",
        needs_test_path: true,
    },
];

/// The pattern for keys and tokens whose format cannot be mistaken. Each alternative begins with
/// fixed text, which lets a search skip most of a file.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    compile(concat!(
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(\\n|\s|[,'\x22+])+([\w-]+: .*\s+)*[A-Za-z0-9+/]{24}",
        r"|gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{50}|glpat-[\w-]{20}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}",
        r"|xox[abprs]-\d{8,}-[\w-]{16}|hooks\.slack\.com/services/T\w+/B\w+/\w{20}|[sr]k_live_[A-Za-z0-9]{20}",
        r"|sk-(ant-|proj-|svcacct-)[\w-]{32}|sk-[A-Za-z0-9]{48}|npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40}",
        r"|hf_[A-Za-z0-9]{34}|SG\.[\w-]{22}\.[\w-]{43}|AccountKey=[A-Za-z0-9+/]{80}",
    ))
});
/// The pattern for the line that opens a private key.
static KEY_OPENING: LazyLock<Regex> =
    LazyLock::new(|| compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*$"));
/// The most lines that a private key is taken to have. One of 8,192 bits has about 100.
const MAX_KEY_LINES: usize = 200;
/// The pattern for text, such as `example` or `xxxxx`, which shows that a secret is only a
/// placeholder.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?i)example|xxxxx|00000000|your|dummy"));
/// The pattern for invisible Unicode characters that reorder or hide text: direction overrides,
/// embeddings and isolates, and tag characters. A black flag emoji before the tags is matched too,
/// so that the emoji of a region's flag can be told apart.
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"\xE2\x80[\xAA\xAB\xAD\xAE]|\xE2\x81[\xA6-\xA8]|(\xF0\x9F\x8F\xB4)?(\xF3\xA0[\x80\x81][\x80-\xBF])+",
    )
});
/// The greatest length of the emoji for a region's flag: a black flag and seven tag characters, of
/// four bytes each.
const MAX_EMOJI_BYTES: usize = 4 + 7 * 4;

fn compile(pattern: &str) -> Regex {
    let regex = RegexBuilder::new(pattern).unicode(false).multi_line(true).crlf(true).build();
    regex.expect("the patterns are fixed, and tested")
}

pub(super) fn find(file: FileFacts, delta: FileDelta, found: &mut Vec<Finding>) {
    let language = patterns_for(file.path).or_else(|| patterns_for(file.old_path?));
    for run in delta.runs {
        let sides =
            [(LineKind::Deleted, delta.old, &run.before), (LineKind::Added, delta.new, &run.after)];
        for (index, (side, text, lines)) in sides.into_iter().enumerate() {
            if !lines.is_empty() {
                let (_, other_text, other_lines) = sides[1 - index];
                let other_side = other_text.span(other_lines.clone());
                ChangedLines { side, text, lines: lines.clone(), other_side, found }.read(language);
            }
        }
    }
}

/// The patterns for the tests and the skips in a file, if it can hold tests.
fn patterns_for(path: &str) -> Option<&'static [Regex; 2]> {
    static COMPILED: [OnceLock<[Regex; 2]>; LANGUAGES.len()] =
        [const { OnceLock::new() }; LANGUAGES.len()];
    let extension = path.rsplit_once('.')?.1;
    let index = LANGUAGES.iter().position(|language| language.extensions.contains(&extension))?;
    let Language { test, skip, needs_test_path, .. } = LANGUAGES[index];
    let mentions_tests =
        || ["test", "Test", "spec", "e2e", ".cy."].iter().any(|word| path.contains(word));
    let compiled = || [test, skip].map(compile);
    (!needs_test_path || mentions_tests()).then(|| COMPILED[index].get_or_init(compiled))
}

/// Finds the matches that have only indentation before them on their line. A pattern that began
/// with the indentation would have no fixed text for the search to skip ahead to.
fn at_line_starts<'a>(pattern: &'a Regex, text: &'a [u8]) -> impl Iterator<Item = Match<'a>> {
    pattern.find_iter(text).filter(|found| {
        let before = text[..found.start()].iter().rfind(|byte| !b" \t".contains(byte));
        matches!(before, None | Some(b'\n' | b'\r'))
    })
}

/// The added or the deleted lines of one run.
struct ChangedLines<'a> {
    side: LineKind,
    text: &'a FileText,
    lines: Range<u32>,
    /// The text of the run's lines on the other side.
    other_side: &'a [u8],
    found: &'a mut Vec<Finding>,
}

impl ChangedLines<'_> {
    fn read(&mut self, language: Option<&[Regex; 2]>) {
        let bytes = self.text.span(self.lines.clone());
        if let Some([test, skip]) = language {
            for found in at_line_starts(test, bytes) {
                let line = self.text.line_at(self.lines.start, found.start());
                // An attribute says nothing of its test, whose name is on the next line.
                let key = if is_attribute(found.as_bytes()) {
                    self.name_from(line + 1)
                } else {
                    digest(found.as_bytes())
                };
                self.add(
                    FlagKind::TestRemoved,
                    "A test is deleted, and the change leaves fewer",
                    line,
                    key,
                );
            }
            // Both sides have a skip when only its reason or its test's name changed.
            let other_side = self.other_side;
            let edits_skip = LazyCell::new(|| skip.is_match(other_side));
            for found in at_line_starts(skip, bytes) {
                let line = self.text.line_at(self.lines.start, found.start());
                let is_only = found.as_bytes().ends_with(b".only")
                    || matches!(found.as_bytes(), b"fit(" | b"fdescribe(");
                let reason = if is_only {
                    "A focused test shuts out the others"
                } else {
                    "A test is skipped or expected to fail"
                };
                // A skip that is taken off one test does not make up for one that is put on another.
                let test = if *edits_skip { 0 } else { self.name_from(line) };
                self.add(FlagKind::TestSkipped, reason, line, digest(found.as_bytes()) ^ test);
            }
        }
        for found in SECRET.find_iter(bytes) {
            let is_in_word = bytes[..found.start()].last().is_some_and(u8::is_ascii_alphanumeric);
            if !is_in_word && !PLACEHOLDER.is_match(found.as_bytes()) {
                let line = self.text.line_at(self.lines.start, found.start());
                self.add_secret(line, found.as_bytes());
            }
        }
        if self.starts_inside_private_key() {
            self.add_secret(self.lines.start, self.text.raw_line(self.lines.start as usize));
        }
        for marker in [b"<<<<<<< ", b">>>>>>> "] {
            for start in memchr::memchr_iter(marker[0], bytes) {
                if (start == 0 || bytes[start - 1] == b'\n') && bytes[start..].starts_with(marker) {
                    self.add_marker(self.text.line_at(self.lines.start, start), marker[0]);
                }
            }
        }
        if !bytes.is_ascii() {
            for found in HIDDEN.find_iter(bytes) {
                if !found.as_bytes().starts_with(b"\xF0") || found.len() > MAX_EMOJI_BYTES {
                    let line = self.text.line_at(self.lines.start, found.start());
                    let reason = "Invisible characters hide or reorder some text";
                    self.add(FlagKind::HiddenText, reason, line, digest(found.as_bytes()));
                }
            }
        }
    }

    /// Whether the first line is part of a private key whose opening line did not change, as when
    /// one key replaces another.
    fn starts_inside_private_key(&self) -> bool {
        let first = self.lines.start as usize;
        let line = self.text.raw_line(first).trim_ascii();
        let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
        if line.len() < 24 || !line.iter().all(is_base64) || PLACEHOLDER.is_match(line) {
            return false;
        }
        let mut above = (0..first).rev().take(MAX_KEY_LINES).map(|line| self.text.raw_line(line));
        above
            .find(|line| memchr::memmem::find(line, b"-----").is_some())
            .is_some_and(|line| KEY_OPENING.is_match(line))
    }

    fn add_secret(&mut self, line: u32, secret: &[u8]) {
        let reason = "It adds what looks like a key or a token";
        self.add(FlagKind::Secret, reason, line, digest(secret));
    }

    /// Adds a finding for a conflict marker. A closing `>>>>>>>` counts only if no marker was found
    /// before it on this side of the file, so that a conflict is flagged once.
    fn add_marker(&mut self, line: u32, sign: u8) {
        let is_opening = |it: &Finding| {
            it.kind == FlagKind::ConflictMarker
                && it.line.is_some_and(|(side, _)| side == self.side)
        };
        if sign == b'<' || !self.found.iter().any(is_opening) {
            // Markers look alike, so the line below tells one conflict from another.
            let key = digest(self.text.raw_line(line as usize + 1));
            self.add(FlagKind::ConflictMarker, "A conflict marker is left in the file", line, key);
        }
    }

    fn add(&mut self, kind: FlagKind, reason: &'static str, line: u32, key: u64) {
        let raising_side =
            if kind == FlagKind::TestRemoved { LineKind::Deleted } else { LineKind::Added };
        let finding = Finding {
            cancels: self.side != raising_side,
            key,
            line: Some((self.side, line)),
            ..Finding::new(kind, reason)
        };
        if self.found.last().is_none_or(|last| (last.kind, last.line) != (kind, finding.line)) {
            self.found.push(finding);
        }
    }

    /// A hash of the line that names a test: the first line from `line` on that is not an
    /// attribute.
    fn name_from(&self, line: u32) -> u64 {
        let mut below = (line..line + 8).map(|line| self.text.raw_line(line as usize).trim_ascii());
        below.find(|line| !is_attribute(line)).map_or(0, digest)
    }
}

fn is_attribute(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [b'#' | b'[' | b'@', ..])
}

fn digest(text: &[u8]) -> u64 {
    xxh3_64(text.trim_ascii())
}
