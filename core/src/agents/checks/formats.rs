//! The table of output formats: the lines by which each runner says how a check ended.

use std::ops::{BitOr, Range};
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::model::CheckKind::{self, Build, Format as Formatter, Lint, Test, Typecheck};
use crate::model::TestCounts;

/// The patterns for one runner's output. Each is a regular expression in which `^` and `$` are the
/// ends of a line, and an empty one matches nothing.
struct Format {
    name: &'static str,
    /// The kind of check for which a project's script, such as `make test`, may print this format.
    /// None if the format applies only to the runners that name it.
    kind: Option<CheckKind>,
    passed: &'static str,
    failed: &'static str,
    /// The pattern of a line that says that no test ran.
    no_tests: &'static str,
    /// The patterns that capture the numbers of passed tests and, in the next field, of failed
    /// tests. The numbers of all matches are added up.
    passed_count: &'static str,
    failed_count: &'static str,
    proof: Proof,
}

/// What a match of a format's `passed` pattern proves.
#[derive(Clone, Copy)]
pub(super) enum Proof {
    /// The line sums up the whole run, so it proves a pass.
    Summary,
    /// The line is about one package or target only, so it proves a pass only if no failure can
    /// have been cut from the output.
    Part {
        /// A sample of a line that every failing run prints, used to test whether a `grep` would
        /// keep it.
        failure_line: &'static str,
        /// Whether `failure_line` comes after the last line of a pass, so that `tail` keeps it.
        is_last: bool,
    },
}

const fn format(
    name: &'static str,
    kind: CheckKind,
    passed: &'static str,
    failed: &'static str,
) -> Format {
    Format {
        name,
        kind: Some(kind),
        passed,
        failed,
        no_tests: "",
        passed_count: "",
        failed_count: "",
        proof: Proof::Summary,
    }
}

/// Makes the format of a program that only reports errors, whatever kind of check started it.
const fn errors(name: &'static str, failed: &'static str) -> Format {
    Format { kind: None, ..format(name, Build, "", failed) }
}

const FORMATS: &[Format] = &[
    errors("rustc", r"^error(\[E\d+\]: |: could not compile|: .*\n *--> )"),
    errors("go", r"^(vet: )?[^\s:]+\.go:\d+:\d+: "),
    errors(
        "task",
        r"^g?make(\[\d+\])?: \*\*\* .*Error \d+$|^npm (error|ERR!) (Lifecycle script|Test failed)|ELIFECYCLE|^error Command failed with exit code|^error: (Recipe .* failed|script .* exited with code)|ERROR task failed|^task: Failed to run task|run failed: command +exited",
    ),
    Format {
        no_tests: r"^test result: ok\. 0 passed",
        passed_count: r"^test result: \w+\. (\d+) passed",
        failed_count: r"^test result: .*; (\d+) failed",
        proof: Proof::Part {
            failure_line: "error: test failed, to rerun pass `--lib`",
            is_last: true,
        },
        ..format(
            "libtest",
            Test,
            r"^test result: ok\. [1-9]",
            r"^test result: FAILED|^test .* \.\.\. FAILED$|^error: (test failed|doctest failed|\d+ targets? failed)",
        )
    },
    Format {
        no_tests: r"^error: no tests to run|^ *Summary \[.*\] 0 tests run",
        passed_count: r"^ *Summary \[.* (\d+) passed",
        failed_count: r"^ *Summary \[.* (\d+) failed",
        ..format(
            "nextest",
            Test,
            r"^ *Summary \[.*\] [1-9]\d* tests? run: \d+ passed( \(.*\))?, \d+ skipped",
            r"^ *Summary \[.* \d+ (failed|timed out)|^error: test run failed",
        )
    },
    format("cargo", Build, r"^ *Finished `?(dev|release)\b|^ *Executable ", ""),
    format("rustfmt", Formatter, "", r"^Diff in "),
    Format {
        no_tests: r"\[no test files\]$|\[no tests to run\]$",
        proof: Proof::Part { failure_line: "FAIL", is_last: true },
        ..format(
            "go-test",
            Test,
            r"^ok\s+\S+\s+(\(cached\)|[\d.]+s)(\s+coverage: ([^\[\n]*|\[no statements\]))?$",
            r"^FAIL($|\t| +\S+ +([\d.]+s|\[))|^ *--- FAIL: ",
        )
    },
    errors("gofmt", r"^[^\s:]+\.go$|^diff .*\.go$"),
    format(
        "golangci",
        Lint,
        r"^0 issues\.$",
        r"^[1-9]\d* issues:$|^[^\s:]+\.go:\d+:\d+: .* \(\w+\)$",
    ),
    Format {
        no_tests: r"^=* ?(no tests ran|\d+ (deselected|skipped)(, \d+ (deselected|warnings?))*) in [\d.]+s",
        passed_count: r"^=* ?(?:\d+ \w+, )*(\d+) passed.* in [\d.]+s",
        failed_count: r"^=* ?(?:(\d+) failed,? )?(?:\d+ \w+, )*?(?:(\d+) errors? )?(?:\d+ \w+ )?in [\d.]+s",
        ..format(
            "pytest",
            Test,
            r"^=* ?\d+ passed(, \d+ (skipped|deselected|xfailed|xpassed|warnings?|rerun|subtests passed))* in [\d.]+s",
            r"^=* ?(\d+ \w+, )*\d+ (failed|errors?)\b.* in [\d.]+s|^(FAILED|ERROR) \S+\.py\b|^\S+::\S+ FAILED|^=+ (FAILURES|ERRORS) =+$|^ImportError while loading conftest",
        )
    },
    Format {
        no_tests: r"^Ran 0 tests",
        ..format(
            "unittest",
            Test,
            r"^Ran [1-9]\d* tests? in .*\n\s*OK\b",
            r"^FAILED \((failures|errors)=|^(FAIL|ERROR): \w+ \(",
        )
    },
    format(
        "ruff",
        Lint,
        r"^All checks passed!|^Found \d+ errors? \(\d+ fixed, 0 remaining\)",
        r"^Found \d+ (errors?\.$|errors? \(\d+ fixed, [1-9]|diagnostics?$)",
    ),
    format("flake8", Lint, "", r"^\S+\.py:\d+:\d+: [A-Z]+\d+:? "),
    format(
        "black",
        Formatter,
        r"^\d+ files? (already formatted|reformatted|(would be )?left unchanged)",
        r"^\d+ files? would be reformatted|^[Ww]ould reformat|^error: (cannot format|Failed to parse)",
    ),
    format(
        "mypy",
        Typecheck,
        r"^Success: no issues found",
        r"^Found \d+ errors? in \d+ files? \(|^\S+\.pyi?:\d+(:\d+)?: error: ",
    ),
    format(
        "pyright",
        Typecheck,
        r"^0 errors, \d+ warnings?, ",
        r"^[1-9]\d* errors?, \d+ warnings?, ",
    ),
    format("pre-commit", Lint, "", r"\.{3}Failed$"),
    Format {
        no_tests: r"^ *Tests +\d+ skipped \(|^No test files found",
        passed_count: r"^ *Tests +(?:\d+ failed \| )?(\d+) passed",
        failed_count: r"^ *Tests +(\d+) failed",
        ..format(
            "vitest",
            Test,
            r"^ *Test Files +\d+ passed.*\n *Tests +\d+ passed",
            r"^ *(Test Files|Tests) +\d+ failed|^ *Errors +\d+ errors?$|^ FAIL  |Failed (Tests|Suites) \d+ ",
        )
    },
    Format {
        no_tests: r"^No tests found|^Tests: +\d+ skipped, \d+ total",
        passed_count: r"^Tests: .*?(\d+) passed",
        failed_count: r"^Tests: +(\d+) failed",
        ..format(
            "jest",
            Test,
            r"^Test Suites: (\d+ skipped, )?\d+ passed.*\nTests: +(\d+ (skipped|todo), )*\d+ passed",
            r"^(Test Suites|Tests): +\d+ failed|^ ?FAIL +\S+\.[cm]?[jt]sx?\b",
        )
    },
    Format {
        no_tests: r"^ *0 passing \(",
        passed_count: r"^ *(\d+) passing \(",
        failed_count: r"^ *(\d+) failing$",
        proof: Proof::Part { failure_line: "  1 failing", is_last: true },
        ..format("mocha", Test, r"^ *[1-9]\d* passing \(", r"^ *\d+ failing$")
    },
    Format {
        no_tests: r"^Error: No tests found",
        passed_count: r"^ *(\d+) passed \(",
        failed_count: r"^ *(\d+) failed$",
        // The failures are listed just above the passes, so only the blank line shows that none is.
        ..format(
            "playwright",
            Test,
            r"\n\n( *\d+ skipped\n)? *\d+ passed \(",
            r"^ *\d+ (failed|interrupted)$",
        )
    },
    Format {
        no_tests: r"^ *0 pass$",
        passed_count: r"^ *(\d+) pass$",
        failed_count: r"^ *(\d+) fail$",
        ..format(
            "bun",
            Test,
            r"^ *[1-9]\d* pass\n( *\d+ \w+.*\n)*? *0 fail$",
            r"^ *[1-9]\d* (fail|errors?)$|^\(fail\) ",
        )
    },
    Format {
        passed_count: r"^(?:ok|FAILED) \| (\d+) passed",
        failed_count: r"^(?:ok|FAILED) \| .* (\d+) failed",
        ..format("deno", Test, r"^ok \| [1-9]\d* passed", r"^FAILED \| \d+ passed")
    },
    Format {
        no_tests: r"^\S+ tests 0$",
        passed_count: r"^\S+ pass (\d+)$",
        failed_count: r"^\S+ fail (\d+)$",
        ..format(
            "node",
            Test,
            r"^\S+ pass [1-9]\d*\n\S+ fail 0\n\S+ cancelled 0$",
            r"^(#|\xE2\x84\xB9) (fail|cancelled) [1-9]|^not ok \d+ - ",
        )
    },
    format("tsc", Typecheck, "", r"error TS\d+: "),
    format(
        "eslint",
        Lint,
        r"^\S+ \d+ problems? \(0 errors",
        r"^\S+ \d+ problems? \([1-9]|^ +\d+:\d+ +error  |^ESLint found too many warnings",
    ),
    format("oxlint", Lint, r"^Found \d+ warnings? and 0 errors", r"^Found \d+ warnings? and [1-9]"),
    Format {
        proof: Proof::Part { failure_line: "Found 1 error.", is_last: true },
        ..format(
            "biome",
            Lint,
            r"^(Checked|Formatted) [1-9]\d* files? in ",
            r"^Found \d+ errors?\.$|Some (errors|warnings) were emitted",
        )
    },
    format(
        "prettier",
        Formatter,
        r"^All matched files use Prettier",
        r"^\[warn\] Code style issues|^\[error\] \S+: SyntaxError",
    ),
    format("vite", Build, r"^\S+ built in [\d.]+m?s$", r"^error during build:|Build failed in "),
    format(
        "markdownlint",
        Lint,
        r"^Summary: 0 error",
        r"^Summary: [1-9]\d* error|^\S+\.md:\d+(:\d+)? (error )?MD\d+",
    ),
    Format {
        no_tests: r"^No test (is available|matches)",
        passed_count: r"^(?:Passed|Failed)! +- .*Passed: +(\d+)",
        failed_count: r"^(?:Passed|Failed)! +- Failed: +(\d+)",
        proof: Proof::Part {
            failure_line: "Failed!  - Failed:     1, Passed:     1",
            is_last: false,
        },
        ..format(
            "vstest",
            Test,
            r"^Passed! +- Failed: +0|^Test summary: total: [1-9]\d*, failed: 0",
            r"^Failed! +- |^Test summary: .*failed: [1-9]|^Test Run Failed",
        )
    },
    format(
        "msbuild",
        Build,
        r"^Build succeeded",
        r"^Build (FAILED|failed with)|: error (CS|FS|BC)\d+: ",
    ),
    Format {
        no_tests: r"^Tests Passed: 0, Failed: 0",
        passed_count: r"^Tests Passed: (\d+)",
        failed_count: r"^Tests Passed: \d+, Failed: (\d+)",
        ..format(
            "pester",
            Test,
            r"^Tests Passed: [1-9]\d*, Failed: 0",
            r"^Tests Passed: \d+, Failed: [1-9]|^Container failed: [1-9]",
        )
    },
    Format {
        no_tests: r"No tests (ran|were found|match)",
        passed_count: r"\+(\d+)[-~\d ]*: (?:All|Some) tests",
        failed_count: r" -(\d+): Some tests failed",
        ..format("dart-test", Test, r": All tests passed!$", r": Some tests failed\.$")
    },
    format("dart-analyze", Lint, r"^No issues found!", r"^ *error (-|\xE2\x80\xA2) "),
    Format {
        no_tests: r"^0 examples, 0 failures$",
        ..format(
            "rspec",
            Test,
            r"^(\d+ doctests?, )?[1-9]\d* (examples?|tests?), 0 failures(, \d+ (pending|skipped|excluded))*$",
            r"^(\d+ doctests?, )?\d+ (examples?|tests?), ([1-9]\d* failures?|.* errors? occurred)",
        )
    },
    format(
        "minitest",
        Test,
        r"^[1-9]\d* runs, \d+ assertions, 0 failures, 0 errors",
        r"^\d+ runs, \d+ assertions, ([1-9]|0 failures, [1-9])",
    ),
    format(
        "rubocop",
        Lint,
        r"inspected, no offenses detected",
        r"inspected, \d+ offenses? detected(, \d+ offenses? autocorrectable)?$",
    ),
    Format {
        no_tests: r"^No tests executed!",
        ..format("phpunit", Test, r"^OK \([1-9]\d* tests?, ", r"^(FAILURES|ERRORS)!$")
    },
    Format {
        no_tests: r"^No tests were found",
        ..format("ctest", Test, r"^100% tests passed", r"% tests passed, [1-9]\d* tests? failed")
    },
    format("shellcheck", Lint, "", r"\[SC\d+\]$|\^-*\^? SC\d+"),
    Format {
        kind: None,
        ..format(
            "gradle",
            Build,
            r"^BUILD SUCCESSFUL in ",
            r"^BUILD FAILED in |^FAILURE: Build failed",
        )
    },
    Format {
        kind: None,
        no_tests: r"^\[INFO\] Tests are skipped",
        ..format(
            "maven",
            Build,
            r"^\[INFO\] BUILD SUCCESS",
            r"^\[INFO\] BUILD FAILURE|^\[ERROR\] (Failed to execute goal|Tests run: )",
        )
    },
];

/// Matches output which says that a tool, script or folder was not found. It counts only if the
/// runner reported no result of its own.
pub(super) static NOT_FOUND: Pattern = Pattern::new(
    r"(?i)command not found|: not found$|no such file or directory|is not recognized as |cannot be loaded because|failed to spawn|missing script|no rule to make target|does not contain recipe|no task .* found|no module named '?(pytest|mypy|ruff|black|flake8|pylint)|no such (command|subcommand)|could not determine executable|no projects? matched|command .* not found|couldn't find a script|permission denied$|can't cd to|cannot find path|unexpected argument|unrecognized arguments|unknown (flag|option)|flag provided but not defined|did not match any packages|no test target named|^command timed out|matched no packages",
);
/// Matches output which says that the project, folder or task was not found. Unlike [`NOT_FOUND`],
/// it counts even if the runner also printed a failure.
pub(super) static PROJECT_NOT_FOUND: Pattern = Pattern::new(
    r": directory not found$|cannot find main module|does not contain main module|^no Go files in |could not find `Cargo\.toml`|^ERROR: file or directory not found|Task '.*' not found in",
);
/// Matches what is removed from an output before it is read: the escape sequences that colour a
/// terminal's text, carriage returns, and spaces that end a line.
pub(super) static DECORATION: Pattern = Pattern::new(r"\x1b\[[0-9;?]*[A-Za-z]|\r| +$");

/// A regular expression that is compiled when it is first used.
pub(super) struct Pattern {
    text: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    const fn new(text: &'static str) -> Self {
        Self { text, compiled: OnceLock::new() }
    }

    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| compile(self.text))
    }
}

fn compile(pattern: &str) -> Regex {
    let regex = RegexBuilder::new(pattern).unicode(false).multi_line(true).build();
    regex.expect("the patterns are fixed, and tested")
}

/// What one line of a runner's output says about the result of the check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Signal {
    Passed,
    Failed,
    NoTests,
}

/// Identifies an output format by its row in the table `FORMATS`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FormatId(usize);

impl FormatId {
    pub fn proof(self) -> Proof {
        FORMATS[self.0].proof
    }

    /// The patterns of the lines that [`Self::signals`] finds.
    pub fn signal_patterns(self) -> impl Iterator<Item = &'static str> {
        let Format { passed, failed, no_tests, .. } = FORMATS[self.0];
        [passed, failed, no_tests].into_iter().filter(|pattern| !pattern.is_empty())
    }

    /// Finds the lines of this format in the output, in order.
    pub fn signals(self, output: &[u8]) -> Vec<(Range<usize>, Signal)> {
        let mut found = Vec::new();
        for (column, signal) in
            [Signal::Passed, Signal::Failed, Signal::NoTests].into_iter().enumerate()
        {
            let matches = self.regex(column).into_iter().flat_map(|regex| regex.find_iter(output));
            found.extend(matches.map(|found| (found.range(), signal)));
        }
        found.sort_by_key(|(range, _)| range.start);
        found
    }

    /// Adds up the numbers of tests that the output gives, if it gives any.
    pub fn counts(self, output: &[u8]) -> Option<TestCounts> {
        let [passed, failed] = [3, 4].map(|column| {
            let matches =
                self.regex(column).into_iter().flat_map(|regex| regex.captures_iter(output));
            let groups =
                matches.flat_map(|found| found.iter().skip(1).flatten().collect::<Vec<_>>());
            let numbers =
                groups.filter_map(|group| std::str::from_utf8(group.as_bytes()).ok()?.parse().ok());
            numbers.fold(0, u32::saturating_add)
        });
        (passed > 0 || failed > 0).then_some(TestCounts { passed, failed })
    }

    fn regex(self, column: usize) -> Option<&'static Regex> {
        static COMPILED: [[OnceLock<Regex>; 5]; FORMATS.len()] =
            [const { [const { OnceLock::new() }; 5] }; FORMATS.len()];
        let Format { passed, failed, no_tests, passed_count, failed_count, .. } = FORMATS[self.0];
        let pattern = [passed, failed, no_tests, passed_count, failed_count][column];
        (!pattern.is_empty()).then(|| COMPILED[self.0][column].get_or_init(|| compile(pattern)))
    }
}

/// A set of output formats, with one bit for each row of the table `FORMATS`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct FormatSet(u64);

const _: () = assert!(FORMATS.len() <= u64::BITS as usize);

impl FormatSet {
    pub const ALL: Self = Self(u64::MAX);

    /// The formats with these names, which are separated by spaces.
    pub fn named(names: &str) -> Self {
        let row = |name| FORMATS.iter().position(|format| format.name == name);
        let rows = names.split_whitespace().map(|name| row(name).expect("the names are tested"));
        Self(rows.fold(0, |set, row| set | 1 << row))
    }

    /// The formats that a project's script of this kind, such as `npm run lint`, may print. A
    /// script that lints often checks types and formatting too, and one that builds checks types.
    pub fn of_kind(kind: CheckKind) -> Self {
        Self::matching(|FormatId(row)| match (kind, FORMATS[row].kind) {
            (Lint, Some(Typecheck | Formatter)) | (Build, Some(Typecheck)) => true,
            (Lint | Typecheck, _) if FORMATS[row].name == "cargo" => true,
            (_, own) => own == Some(kind),
        })
    }

    pub fn matching(is_wanted: impl Fn(FormatId) -> bool) -> Self {
        Self(Self::ALL.iter().filter(|id| is_wanted(*id)).fold(0, |set, id| set | 1 << id.0))
    }

    pub fn contains(self, format: FormatId) -> bool {
        self.0 & 1 << format.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = FormatId> {
        (0..FORMATS.len()).map(FormatId).filter(move |format| self.contains(*format))
    }
}

impl BitOr for FormatSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
